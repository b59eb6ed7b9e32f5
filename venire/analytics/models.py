"""What a worker has computed from a study. Any of it can be erased and computed again."""

import io
import json
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from venire.annotation.models import Annotator, Study
from venire.problems import InputError

if TYPE_CHECKING:
    import pandas as pd


class Snapshot(models.Model):
    """A study's report as of one moment. The plain variant also has the data of other pages."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="snapshots", db_index=False)
    variant = models.CharField(max_length=64, blank=True, help_text="Empty for the plain report.")
    fingerprint = models.CharField(max_length=64, help_text="Of the data that it was made from.")
    ratings = models.PositiveIntegerField(help_text="How many had been given.")
    as_of = models.DateTimeField(help_text="It holds everything that was stored before this.")
    finished_at = models.DateTimeField()
    error = models.TextField(blank=True, help_text="Why the data cannot be analysed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "variant"], name="one_snapshot")]

    def __str__(self) -> str:
        return f"{self.study} as of {self.as_of:%Y-%m-%d %H:%M:%S}"

    def read(self, part: str) -> bytes:
        content = self.parts.filter(name=part).values_list("content", flat=True).first()
        if content is None:
            raise InputError(self.error or "These figures are being computed anew. Ask again.")
        return bytes(content)

    def read_json(self, part: str) -> Any:
        return json.loads(self.read(part))

    def read_frame(self, part: str) -> "pd.DataFrame":
        import pandas as pd  # slow to import, and every command loads the models

        return pd.read_parquet(io.BytesIO(self.read(part)))


class SnapshotPart(models.Model):
    """A whole table or page in one row, so that storing or erasing it holds no annotator up."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="parts", db_index=False)
    name = models.CharField(max_length=250)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["snapshot", "name"], name="one_part")]

    def __str__(self) -> str:
        return self.name


@receiver(pre_delete, sender=Annotator)
def erase_snapshots(instance: Annotator, **_: Any) -> None:
    """Deletes the snapshots of a study when one of its annotators is erased.

    Withdrawal lies in a layer that knows nothing of reports, and no key can cascade from one
    person to figures that they only contributed to. A hidden person is in no snapshot.
    """
    pool = Annotator.objects.filter(pk=instance.pk).values("pool")
    Snapshot.objects.filter(study__pools__in=pool).delete()
