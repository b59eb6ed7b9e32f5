"""The charts and tables on a question, one module for each section."""

from venire.analytics.report.blocks import Section
from venire.analytics.report.question import Question
from venire.analytics.report.sections.all_pools import many_pools, sources_of_variance
from venire.analytics.report.sections.between import between_pools
from venire.analytics.report.sections.comparisons import between_judges
from venire.analytics.report.sections.judges import ensembles, judges_against_pools
from venire.analytics.report.sections.labels import finding_labels
from venire.analytics.report.sections.pairwise import across_criteria, order_and_length
from venire.analytics.report.sections.slices import by_slice
from venire.analytics.report.sections.systems import self_agreement
from venire.analytics.report.sections.taste import judges_between_pools
from venire.analytics.report.sections.within import within_pools

SECTIONS = (
    across_criteria,
    between_pools,
    many_pools,
    sources_of_variance,
    judges_between_pools,
    judges_against_pools,
    finding_labels,
    between_judges,
    order_and_length,
    ensembles,
    self_agreement,
    within_pools,
    by_slice,
)


def sections(question: Question) -> list[Section]:
    made = (section(question) for section in SECTIONS)
    return [section for section in made if section.charts or section.tables]
