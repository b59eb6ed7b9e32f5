"""Ensembles that answer only where their members agree.

Their judgments are derived each time that they are read, so they are never stale.
"""

from venire.judges.ensembles.judgments import ensemble_judgments, ensemble_notices

__all__ = ["ensemble_judgments", "ensemble_notices"]
