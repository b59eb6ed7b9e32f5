"""Statistics for pools of raters and the judges that stand in for them: tables in, tables out."""

from venire.stats.analysis import Analysis, analyze, analyze_in_full
from venire.stats.benchmark.scores import score_systems
from venire.stats.errors import DataError
from venire.stats.scale import Scale
from venire.stats.simulation.design import TWO_CULTURES, Design, JudgeDesign, PoolDesign
from venire.stats.simulation.pilot import design_from_pilot
from venire.stats.simulation.planning import plan
from venire.stats.simulation.study import SimulatedStudy, simulate

__all__ = [
    "TWO_CULTURES",
    "Analysis",
    "DataError",
    "Design",
    "JudgeDesign",
    "PoolDesign",
    "Scale",
    "SimulatedStudy",
    "analyze",
    "analyze_in_full",
    "design_from_pilot",
    "plan",
    "score_systems",
    "simulate",
]
