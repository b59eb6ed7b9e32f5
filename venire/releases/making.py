"""Making a release of a study."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from venire.accounts.access import Access
from venire.analytics.report.build import ReportInput
from venire.annotation.people.withdrawal import finish_withdrawals
from venire.problems import InputError, Problem
from venire.progress import Progress
from venire.releases import demographics
from venire.releases.bundle import DATA, Bundle, data_file, figures_file
from venire.releases.checksums import write_checksums
from venire.releases.documents import documents_with_figures
from venire.releases.documents.citation import citation, citation_file
from venire.releases.documents.croissant import croissant
from venire.releases.documents.data_card import data_card
from venire.releases.documents.instructions import instructions
from venire.releases.figures import COUNTS, compute_figures
from venire.releases.frozen_study import FrozenStudy
from venire.releases.item_changes import describe_changes, item_changes
from venire.releases.licences import LICENCES, NO_LICENCE
from venire.releases.manifest import (
    MANIFEST,
    AnalysisEntry,
    Manifest,
    Previous,
    QuestionEntry,
    read_manifest,
    software,
)
from venire.releases.models import Release
from venire.releases.publishable import Publishable
from venire.releases.storage import latest_release, store_release, unpack_release
from venire.releases.table_files import read_csv, write_csv, write_parquet_copy
from venire.spec.study.dumping import plain_data, study_yaml
from venire.stats.corrections import CORRECTIONS

MAX_AUTHORS, MAX_AUTHOR_LENGTH, MAX_NOTE_LENGTH, MAX_SLICINGS = 200, 200, 5000, 10
MAX_URL_LENGTH = 500
_WEB_ADDRESS = re.compile(r"https?://[!-~]+")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class ReleaseDetails:
    """What the researcher decides about a release. Raises InputError if any of it is invalid."""

    licence: str = NO_LICENCE
    authors: list[str] = field(default_factory=list)
    note: str = ""
    by: list[str] = field(default_factory=list)
    with_free_text: bool = False
    url: str = ""

    def __post_init__(self) -> None:
        if problems := list(self._problems()):
            raise InputError(map(Problem, problems))

    def _problems(self) -> Iterator[str]:
        if self.licence not in LICENCES:
            yield f"There is no licence {self.licence!r}. Choose from {', '.join(LICENCES)}."
        if len(self.authors) > MAX_AUTHORS:
            yield f"A release has at most {MAX_AUTHORS} authors."
        if not all(0 < len(name.strip()) <= MAX_AUTHOR_LENGTH for name in self.authors):
            yield f"An author's name has 1 to {MAX_AUTHOR_LENGTH} characters."
        if len(self.note) > MAX_NOTE_LENGTH:
            yield f"The note may have {MAX_NOTE_LENGTH:,} characters at most."
        if len(self.by) > MAX_SLICINGS:
            yield f"A release can be sliced by {MAX_SLICINGS} columns at most."
        if self.url and not (len(self.url) <= MAX_URL_LENGTH and _WEB_ADDRESS.fullmatch(self.url)):
            yield "The release's address must be like https://doi.org/10.5281/zenodo.1234."
        if _CONTROL.search("".join([*self.authors, *self.by, *self.note.split()])):
            yield "Remove the control characters from the authors, the note and the columns."


def make_release(
    access: Access, details: ReleaseDetails, progress: Progress = lambda *_: None
) -> Release:
    """Freezes the study as its next version, stores the zip, and records that in the log."""
    study, previous = access.study, latest_release(access.study)
    release = Release(
        study=study, version=previous.version + 1 if previous else 1, **asdict(details)
    )
    progress("Reading the study", 0, 0)
    finish_withdrawals(study, wait=True)
    frozen = FrozenStudy(study.pk)
    public = Publishable(frozen, with_free_text=details.with_free_text)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        images: dict[str, dict[str, str]] = {}
        people = _people_tables(release, previous, frozen, public)
        for item, files in public.write_images(folder):
            progress("Copying the items", len(images), len(frozen.images))
            images[item] = files
        items = public.items(images)
        changes, release.item_changes = _compare_items(previous, items)
        tables = {
            "items": items,
            "ratings": public.ratings(),
            "judgments": public.judgments(),
            "judges": public.judges(),
            "norms": public.norms(),
            "picked_items": public.picked_items(),
            "item_changes": changes,
            **people,
        }
        release.simulated = any(tables[t]["simulated"].any() for t in ("ratings", "judgments"))
        release.items = len(items)
        release.judgments = len(tables["judgments"].drop_duplicates(["item", "judge"]))
        release.ratings = len(frozen.inputs.ratings.drop_duplicates(["item", "pool", "rater"]))
        manifest = _manifest(release, previous, frozen, public)
        bundle = _write_bundle(folder, manifest, tables, public, lambda step: progress(step, 0, 0))
        progress("Storing the release", 0, 0)
        release.citation = citation(manifest)
        store_release(release, bundle, frozen.refuse_if_withdrawn)
    access.record("made a release", f"version {release.version}")
    return release


def _people_tables(
    release: Release, previous: Release | None, frozen: FrozenStudy, public: Publishable
) -> dict[str, pd.DataFrame]:
    spec, people = frozen.study.spec, public.counted_people
    attribute = _rater_attribute(release.by, frozen, previous)
    earlier = previous.cohorts if previous else []
    release.cohorts = demographics.add_cohorts(earlier, people, spec, release.version)
    release.rater_attribute = attribute or (previous.rater_attribute if previous else "")
    cells = {}
    if attribute:
        asked = demographics.countable_attributes(spec)[attribute]
        if not (cells := demographics.cell_by_person(release.cohorts, people, asked)):
            raise InputError(
                f"Slicing by {attribute!r} would give people away: no pool has two groups of five"
                " or more, or its people have changed since the release that counted them."
            )
    rows = demographics.demographic_rows(release.cohorts)
    return {
        "raters": public.raters(attribute, cells),
        "demographics": pd.DataFrame(rows, columns=list(demographics.DEMOGRAPHIC_COLUMNS)),
    }


def _rater_attribute(by: Sequence[str], frozen: FrozenStudy, previous: Release | None) -> str:
    """Returns the one annotator attribute to slice by. Two together could single someone out."""
    columns = list(frozen.inputs.items.columns) if frozen.inputs.items is not None else []
    offered = list(demographics.countable_attributes(frozen.study.spec))
    attributes = [name for name in dict.fromkeys(by) if name not in columns]
    if unknown := [name for name in attributes if name not in offered]:
        choices = ", ".join([*columns[1:], *offered])
        raise InputError(f"A release cannot be sliced by {unknown[0]!r}. Choose from: {choices}.")
    both = list(dict.fromkeys(filter(None, [previous and previous.rater_attribute, *attributes])))
    if len(both) > 1:
        raise InputError(
            f"The releases of a study can be sliced by only one thing that annotators said of"
            f" themselves: {both[0]!r} and {both[1]!r} together could single a person out."
        )
    return "".join(attributes)


def _manifest(
    release: Release, previous: Release | None, frozen: FrozenStudy, public: Publishable
) -> Manifest:
    earlier = None
    if previous:
        earlier = Previous(version=previous.version, fingerprint=previous.fingerprint)
    return Manifest(
        study=frozen.study.name,
        title=public.redactor.prose(frozen.inputs.title),
        version=release.version,
        url=release.url,
        released=release.created_at.date(),
        licence=release.licence,
        authors=release.authors,
        note=public.redactor.text(release.note),
        simulated=release.simulated,
        previous=earlier,
        item_changes=release.item_changes,
        made_with=software(),
        corrections=len(CORRECTIONS),
        analysis=_analysis_entry(replace(frozen.inputs, by=release.by), public.redactor.text),
        data={},
        figures={},
    )


def _compare_items(previous: Release | None, items: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Returns the item changes as rows and as a sentence, even if the previous file is lost."""
    none = item_changes(items[:0], items[:0])
    if previous is None:
        return none, "This is the first release."
    try:
        with unpack_release(previous, MANIFEST, data_file("items")) as folder:
            entry = read_manifest(folder).data["items"]
            before = read_csv(folder, data_file("items"), entry).to_pandas()
    except InputError:
        return none, f"Version {previous.version} could not be read, so changes are not known."
    changes = item_changes(before, items)
    return changes, f"Items since version {previous.version}: {describe_changes(changes)}."


def _analysis_entry(inputs: ReportInput, redact: Callable[[str], str]) -> AnalysisEntry:
    questions = {}
    for name, text in inputs.question_texts.items():
        scale = inputs.scales.get(name)
        questions[name] = QuestionEntry(
            text=redact(text),
            level=scale.level if scale else None,
            values=list(scale.values) if scale and scale.values else None,
            labels=list(inputs.answer_labels.get(name, {}).items()),
        )
    settings = AnalysisEntry.model_fields.keys() - {"questions"}
    return AnalysisEntry(questions=questions, **{key: getattr(inputs, key) for key in settings})


def _write_bundle(
    folder: Path,
    manifest: Manifest,
    tables: Mapping[str, pd.DataFrame],
    public: Publishable,
    step: Callable[[str], None],
) -> Bundle:
    """Writes the tables, figures and documents into `folder`, and lists them in the manifest.

    The figures come from the tables as written, just as a verifier's do.
    """
    step("Writing the tables")
    data = {
        name: write_csv(folder, data_file(name), table, answers=name in ("ratings", "judgments"))
        for name, table in tables.items()
    }
    bundle = Bundle(folder, manifest.model_copy(update={"data": data}))
    for name, table in bundle.data.items():
        write_parquet_copy(folder, data_file(name, "parquet"), table)

    step("Computing the figures")
    figures = compute_figures(bundle)
    if not figures.tables:
        raise InputError("There is nothing to release yet. Collect or import ratings first.")
    entries = {
        name: write_csv(folder, figures_file(name), table, answers=name == COUNTS)
        for name, table in figures.tables.items()
    }
    manifest = bundle.manifest.model_copy(update={"figures": entries})

    step("Writing the report and the data card")
    texts = {
        **documents_with_figures(figures),
        MANIFEST: manifest.model_dump_json(indent=1) + "\n",
        "README.md": data_card(manifest, tables, public.spec),
        "instructions.md": instructions(public.spec),
        "CITATION.cff": citation_file(manifest),
        "croissant.json": croissant(manifest, folder),
        f"{DATA}/study.yaml": study_yaml(plain_data(public.spec)),
        **{f"{DATA}/{path}": text for path, text in public.judge_files.values()},
    }
    for file, text in texts.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_bytes(text.encode())
    write_checksums(folder)
    return Bundle(folder, manifest)
