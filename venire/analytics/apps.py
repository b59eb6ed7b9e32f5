from django.apps import AppConfig
from django.db.models.signals import pre_delete


class AnalyticsConfig(AppConfig):
    name = "venire.analytics"

    def ready(self) -> None:
        from venire.analytics.models import erase_snapshots
        from venire.annotation.models import Annotator

        # Withdrawal lies in a layer that knows nothing of reports, and no key can cascade from
        # one person to figures that they only contributed to.
        pre_delete.connect(erase_snapshots, sender=Annotator)
