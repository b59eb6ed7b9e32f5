"""Venire shows whose taste an AI judge has."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from venire.analytics.report.from_frames import report

__all__ = ["report"]


def __getattr__(name: str) -> Any:
    """Imports `report` at its first use, since every command imports this package."""
    if name != "report":
        raise AttributeError(f"module 'venire' has no attribute {name!r}")
    from venire.analytics.report.from_frames import report

    return report
