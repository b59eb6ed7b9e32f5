"""The charts and tables on a question, one module for each section."""

from venire.analytics.report.blocks import Section
from venire.analytics.report.question import Question
from venire.analytics.report.sections.between import between_pools
from venire.analytics.report.sections.judges import judges_against_pools
from venire.analytics.report.sections.slices import by_slice
from venire.analytics.report.sections.taste import whose_taste
from venire.analytics.report.sections.within import within_pools

SECTIONS = (between_pools, whose_taste, judges_against_pools, within_pools, by_slice)


def sections(question: Question) -> list[Section]:
    made = (section(question) for section in SECTIONS)
    return [section for section in made if section.charts or section.tables]
