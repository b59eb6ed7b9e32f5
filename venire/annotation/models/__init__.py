from venire.annotation.models.people import Annotator, Consent, ConsentText, PanelIdentity
from venire.annotation.models.studies import FormVersion, Item, Pool, Slot, Study, new_secret
from venire.annotation.models.work import Assignment, CheckAnswer, Norm, Rating

__all__ = [
    "Annotator",
    "Assignment",
    "CheckAnswer",
    "Consent",
    "ConsentText",
    "FormVersion",
    "Item",
    "Norm",
    "PanelIdentity",
    "Pool",
    "Rating",
    "Slot",
    "Study",
    "new_secret",
]
