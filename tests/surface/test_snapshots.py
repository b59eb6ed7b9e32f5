import pytest

from tests.surface.comparing import breaks
from tests.surface.public import SURFACES
from tests.surface.record import SNAPSHOTS, recorded


@pytest.mark.django_db
@pytest.mark.parametrize("name", SURFACES)
def test_what_is_public_is_recorded_and_keeps_working(name):
    old, new = recorded(name), dict(SURFACES[name]())
    if broken := "\n  ".join(breaks(old, new)):
        advice = "Keep the old way working beside the new: see docs/compatibility.md."
        pytest.fail(f"This change breaks the public {name}:\n  {broken}\n{advice}", pytrace=False)
    if added := "\n  ".join(" > ".join(path) for path in new if old.get(path) != new[path]):
        advice = "If it is to stay for ever, run: python -m tests.surface.record"
        pytest.fail(f"Nothing breaks, but this is new:\n  {added}\n{advice}", pytrace=False)


def test_no_snapshot_has_lost_its_check():
    assert {path.stem for path in SNAPSHOTS.iterdir()} == set(SURFACES)
