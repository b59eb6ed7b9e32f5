"""Statistics for pools of raters and the judges that stand in for them: tables in, tables out."""

from venire.stats.analysis import Analysis, analyze, analyze_in_full
from venire.stats.errors import DataError
from venire.stats.results import RESULT_COLUMNS
from venire.stats.scale import Scale

__all__ = ["RESULT_COLUMNS", "Analysis", "DataError", "Scale", "analyze", "analyze_in_full"]
