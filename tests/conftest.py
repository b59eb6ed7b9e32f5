import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def real_data():
    """The folder of public rating sets, which are not part of the repository."""
    folder = Path(os.environ.get("VENIRE_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public rating sets are absent; set VENIRE_TEST_DATA to their folder")
    return folder
