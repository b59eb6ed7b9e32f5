"""The parts that a report's page is made of."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape

from django.utils.safestring import SafeString

from venire.analytics.report.charts.canvas import Canvas
from venire.analytics.report.embedded_files import EmbeddedFile, file_stem
from venire.analytics.report.pools_and_judges import SIMULATED_NOTE, PoolOrJudge
from venire.analytics.report.tables import ReportTable
from venire.analytics.report.text import bidi_safe

NUMBER = r"−?\d[\d.,]*[%+]?"
FIGURE = re.compile(rf"(?<![\w.])({NUMBER}) (\[{NUMBER}, {NUMBER}\])")


@dataclass(frozen=True)
class Finding:
    """A claim in one sentence, with the figures that support it."""

    headline: str
    evidence: str
    about: Sequence[PoolOrJudge]
    #: Short names of the warnings that bear on it.
    warnings: Sequence[str] = ()
    #: False for a finding on each pool by itself, which warnings on two pools do not touch.
    compares: bool = True
    #: The question that it answers, if that is one of the report's main ones.
    asks: str = ""

    @property
    def evidence_html(self) -> SafeString:
        """The evidence with its figures in bold, each kept on one line with its interval."""
        marked = FIGURE.sub(
            r'<span class="report-figure"><b>\1</b> \2</span>', escape(self.evidence)
        )
        return SafeString(marked)

    @property
    def simulated(self) -> bool:
        return any(party.simulated for party in self.about)


@dataclass(frozen=True)
class Chart:
    question: str
    title: str
    explanation: str
    #: Called only if the chart is shown: a short file leaves most of them out.
    draw: Callable[[], Canvas]
    about: Sequence[PoolOrJudge]

    @property
    def simulated(self) -> bool:
        return any(party.simulated for party in self.about)

    @property
    def caption(self) -> str:
        return f"{self.explanation} {SIMULATED_NOTE}" if self.simulated else self.explanation

    @cached_property
    def canvas(self) -> Canvas:
        return self.draw()

    @cached_property
    def svg(self) -> SafeString:
        return SafeString(self.canvas.inline(f"{self.title}. {self.caption}"))

    @property
    def downloads(self) -> list[EmbeddedFile]:
        drawing = self.canvas.saved(f"{self.title} ({bidi_safe(self.question)})", self.caption)
        return [EmbeddedFile(f"{file_stem(self.question, self.title)}.svg", drawing)]


@dataclass(frozen=True)
class GalleryItem:
    """A contested item: its image, if it has one, and each pool's figure."""

    item: str
    url: str
    prompt: str
    image: str
    #: The answer whose shares the figures are, or else they are means.
    answer: str
    figures: Sequence[tuple[PoolOrJudge, str]]


@dataclass(frozen=True)
class Gallery:
    title: str
    caption: str
    items: Sequence[GalleryItem]
    simulated: bool


@dataclass(frozen=True)
class Section:
    title: str
    charts: Sequence[Chart] = ()
    tables: Sequence[ReportTable] = ()
    galleries: Sequence[Gallery] = ()
    remark: str = ""
    #: How many of the charts, from the first, a short file keeps.
    main_charts: int = 1

    def shortened(self) -> "Section":
        """Returns what a short file keeps: the main charts, the first gallery, the open tables."""
        charts, tables = self.charts[: self.main_charts], [t for t in self.tables if not t.folded]
        return replace(self, charts=charts, tables=tables, galleries=self.galleries[:1])
