"""The real settings, in a scratch installation."""

import atexit
import os
import shutil
import tempfile

for _variable in [*os.environ]:
    is_ours = _variable.startswith("VENIRE_") and not _variable.startswith("VENIRE_TEST_")
    if is_ours or _variable.startswith(("OPENAI_", "DATABASE_URL", "REDIS_URL")):
        del os.environ[_variable]
os.environ["VENIRE_HOME"] = tempfile.mkdtemp(prefix="venire-test-")
atexit.register(shutil.rmtree, os.environ["VENIRE_HOME"], ignore_errors=True)
os.environ["VENIRE_GROUPING"] = "words"  # only the tests of grouping by meaning load its model
os.environ["DATABASE_URL"] = os.environ.get("VENIRE_TEST_DATABASE_URL", "")

from venire.platform.settings import *  # noqa: E402, F403
from venire.platform.settings import DATABASES, HOME  # noqa: E402

if not os.environ.pop("DATABASE_URL"):
    # A file, as in use, so that threads share it and wait for each other.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    # It is thrown away, so no commit need wait for the disk.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
