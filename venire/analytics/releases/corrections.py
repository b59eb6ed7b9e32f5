"""The estimators that have changed since releases were first made.

Whoever changes how a figure is computed adds an entry at the end, and never removes one. Verifying
an older release then reports that figure as corrected, with the reason, instead of failing it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Correction:
    figures: frozenset[str]
    """Metrics, or for a table without a metric column its name, such as `contested`."""
    reason: str
    """A sentence for researchers, which names the version of Venire that made the change."""


CORRECTIONS: list[Correction] = []
