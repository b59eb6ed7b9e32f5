"""A report's page, shown inside a notebook or saved as a file."""

import html
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from venire.atomic_files import atomic_path

# The frame keeps the report's styles and the notebook's apart. It runs no script.
FRAME = (
    '<div style="height:75vh;min-height:32rem;resize:vertical;overflow:hidden;padding-bottom:12px">'
    '<iframe title="{title}" sandbox="allow-downloads" srcdoc="{page}"'
    ' style="width:100%;height:100%;border:1px solid #8884;box-sizing:border-box"></iframe></div>'
)
# Without this, a link to a section would load the notebook's own address into the frame.
OWN_LINKS = '<head><base href="about:srcdoc">'


@dataclass(frozen=True, repr=False, eq=False)
class ReportPage:
    """A report as one HTML file that needs no other."""

    title: str
    html: str

    def __repr__(self) -> str:
        return f"<Report {self.title!r}: show it in a notebook, or save() it>"

    def _repr_html_(self) -> str:
        page = self.html.replace("<head>", OWN_LINKS, 1)
        return FRAME.format(title=html.escape(f"Report: {self.title}"), page=html.escape(page))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the report to a file that any browser opens."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"A report is saved as HTML, so end its name in .html, not {path}.")
        with atomic_path(Path(path).expanduser()) as draft:
            draft.write_text(self.html, "utf-8", errors="backslashreplace")
