"""The parts that a report's page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.safestring import SafeString

from venire.analytics.report.charts.canvas import Canvas
from venire.analytics.report.downloads import Download, file_stem
from venire.analytics.report.parties import SIMULATED_NOTE, Party
from venire.analytics.report.tables import Table
from venire.analytics.report.text import quoted


@dataclass(frozen=True)
class Finding:
    headline: str
    evidence: str
    about: Sequence[Party]
    #: Short names of the warnings that bear on it.
    warnings: Sequence[str] = ()

    @property
    def simulated(self) -> bool:
        return any(party.simulated for party in self.about)


@dataclass(frozen=True)
class Chart:
    question: str
    title: str
    explanation: str
    canvas: Canvas
    about: Sequence[Party]

    @property
    def simulated(self) -> bool:
        return any(party.simulated for party in self.about)

    @property
    def caption(self) -> str:
        return f"{self.explanation} {SIMULATED_NOTE}" if self.simulated else self.explanation

    @property
    def svg(self) -> SafeString:
        return SafeString(self.canvas.inline(f"{self.title}. {self.caption}"))

    @property
    def downloads(self) -> list[Download]:
        drawing = self.canvas.saved(f"{self.title} ({quoted(self.question)})", self.caption)
        return [Download(f"{file_stem(self.question, self.title)}.svg", drawing)]


@dataclass(frozen=True)
class Exhibit:
    """A contested item: its picture, if it has one, and each pool's figure."""

    item: str
    prompt: str
    picture: str
    figures: Sequence[tuple[Party, str]]


@dataclass(frozen=True)
class Gallery:
    title: str
    caption: str
    exhibits: Sequence[Exhibit]
    simulated: bool


@dataclass(frozen=True)
class Section:
    title: str
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    galleries: Sequence[Gallery] = ()
    remark: str = ""
