"""The charts and tables on a question, one module for each section."""

from venire.analytics.report.blocks import Section
from venire.analytics.report.question import Question
from venire.analytics.report.sections.abstaining import where_members_agree
from venire.analytics.report.sections.between import between_pools
from venire.analytics.report.sections.judges import judges_against_pools
from venire.analytics.report.sections.pairwise import across_criteria, order_and_length
from venire.analytics.report.sections.slices import by_slice
from venire.analytics.report.sections.systems import systems_against_themselves
from venire.analytics.report.sections.taste import whose_taste
from venire.analytics.report.sections.within import within_pools

SECTIONS = (
    across_criteria,
    between_pools,
    whose_taste,
    judges_against_pools,
    order_and_length,
    where_members_agree,
    systems_against_themselves,
    within_pools,
    by_slice,
)


def sections(question: Question) -> list[Section]:
    made = (section(question) for section in SECTIONS)
    return [section for section in made if section.charts or section.tables]
