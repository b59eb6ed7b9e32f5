"""Computing what is too costly for a request, and telling when it is out of date."""

from venire.analytics.snapshots.fingerprint import StudyState, state_of
from venire.analytics.snapshots.taking import PLAIN, Variant, stored_snapshot, take_snapshot

__all__ = ["PLAIN", "StudyState", "Variant", "state_of", "stored_snapshot", "take_snapshot"]
