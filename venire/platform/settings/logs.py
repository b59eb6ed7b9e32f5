import os
import sys

_level = os.environ.get("VENIRE_LOG_LEVEL", "").upper() or "WARNING"
if _level not in ("INFO", "WARNING", "ERROR"):
    raise ValueError("VENIRE_LOG_LEVEL must be info, warning or error")
_lines = "PlainLines" if sys.stderr and sys.stderr.isatty() else "JsonLines"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"impersonal": {"()": f"venire.platform.operations.logs.{_lines}"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "impersonal"}},
    # Libraries say too much below a warning, such as the addresses that they call.
    "root": {"handlers": ["stderr"], "level": "ERROR" if _level == "ERROR" else "WARNING"},
    "loggers": {
        "venire": {"level": _level},
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
