from venire.annotation.models.hidden import HiddenRange, VisibleManager, is_visible
from venire.annotation.models.people import (
    Annotator,
    Consent,
    ConsentText,
    Erasure,
    PanelIdentity,
    Payment,
    PaymentKind,
    PaymentLine,
)
from venire.annotation.models.studies import (
    FormVersion,
    Item,
    OutdatedTranslation,
    Pool,
    Slot,
    Study,
    new_secret,
)
from venire.annotation.models.work import Assignment, CheckAnswer, Norm, Rating, StatusChange

__all__ = [
    "Annotator",
    "Assignment",
    "CheckAnswer",
    "Consent",
    "ConsentText",
    "Erasure",
    "FormVersion",
    "HiddenRange",
    "Item",
    "Norm",
    "OutdatedTranslation",
    "PanelIdentity",
    "Payment",
    "PaymentKind",
    "PaymentLine",
    "Pool",
    "Rating",
    "Slot",
    "StatusChange",
    "Study",
    "VisibleManager",
    "is_visible",
    "new_secret",
]
