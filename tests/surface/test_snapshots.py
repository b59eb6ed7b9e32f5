"""Golden files of all that is public. `pytest tests/surface --update-snapshots` rewrites them."""

import difflib
import importlib
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from django.test import Client, override_settings
from drf_spectacular.generators import SchemaGenerator

import venire
from tests.support.full_study import routes
from tests.surface import outlines
from tests.surface.outlines import schema_outline, section
from venire import cli, client, stats
from venire.crowd import payments
from venire.exports import changes as feed
from venire.exports.serializers import ROWS
from venire.exports.table_names import TABLE_NAMES
from venire.judges import providers
from venire.perception import statistics as perception
from venire.perception import table as cases
from venire.platform.operations.metrics import meter
from venire.spec import strings
from venire.spec.questions import QUESTION_TYPES, Form
from venire.spec.study import items, ready_made
from venire.spec.study.document import Document
from venire.spec.study.schema import StudySpec
from venire.stats import metrics as known_metrics
from venire.stats.benchmark.scores import BENCHMARK_COLUMNS
from venire.taxonomy.reading import SORTED_COLUMNS

SNAPSHOTS = Path(__file__).with_name("snapshots")
PYTHON_NAMES = {
    "venire": ("report",),
    "venire.client": client.__all__,
    "venire.fitting": ("load_judge",),
    "venire.fitting.scoring": ("FittedJudge",),
    "venire.stats": stats.__all__,
    "venire.spec.questions": (
        *("Question", "ScaleField", "ChoiceField", "TextField", "Option", "Options", "Text"),
    ),
    "venire.judges.providers.base": (
        *("Provider", "Request", "Reply", "Example", "Token"),
        *("CallError", "TransientError", "SetupError"),
    ),
}
# Routes whose addresses are kept by people, panels and other programs.
PUBLIC_ROUTES = (
    *("annotation:entry", "annotation:personal", "annotation:rate", "annotation:finish"),
    *("annotation:withdraw", "sign-in", "sign-in-link", "invitation", "health", "metrics"),
    *("api:schema", "api:docs"),
)


def api():
    document = SchemaGenerator().get_schema(public=True)
    yield from schema_outline("any error", document["components"]["schemas"]["Error"], document)
    for route, operations in sorted(document["paths"].items()):
        for method, operation in sorted(operations.items()):
            title = f"{method.upper()} {route} ({operation['operationId']})"
            yield from section(title, outlines.operation_outline(operation, document))


def commands():
    return outlines.command_outline("venire", cli.venire)


def study_file():
    schema = StudySpec.model_json_schema()
    for model in schema["$defs"].values():
        model.get("properties", {}).pop("strings", None)  # only the study's own is public
    yield from schema_outline("study", schema, schema)
    for name, question_type in sorted(QUESTION_TYPES.items()):
        if question_type.__module__.startswith("venire"):
            schema = question_type.model_json_schema()
            for model in (schema, *schema.get("$defs", {}).values()):
                model.get("properties", {}).pop("strings", None)
            yield from schema_outline(f"question type {name}", schema, schema)
    for form in ready_made.FORMS:
        yield from section(f"form {form}", ready_made_fields("questions", form=form))
    standard = ready_made_fields("questionnaire", questionnaire="standard")
    yield from section("questionnaire standard", standard)
    yield from section("item table", (*items.IMAGE_COLUMNS, *items.TEXT_COLUMNS))


def ready_made_fields(key, **keys):
    """Yields each field with its answers, which end up in the tables."""
    document = Document("study.yaml", keys, {})
    ready_made.expand_forms(document)
    form = Form([QUESTION_TYPES[q["type"]].model_validate(q) for q in document.data[key]])
    for field in form.fields.values():
        yield f"{field.name}: {list(field.values)}" if field.options else field.name


def tables():
    """The stored installation's tests show that exports have the columns of `ROWS`."""
    study = stats.simulate(replace(stats.TWO_CULTURES, items=120))
    # Some metrics appear only where items are judged and not rated.
    rated = study.ratings[study.ratings["item"].isin(study.items["item"][:100])]
    analysis = stats.analyze_in_full(
        rated, study.judgments, items=study.items, judges=study.judges, resamples=20
    )
    listed = {
        **{f"export {name}": ROWS[name] for name in TABLE_NAMES},
        "changes": feed.COLUMNS,
        "payments": payments.COLUMNS,
        "sorted answers": SORTED_COLUMNS,
        "benchmark": BENCHMARK_COLUMNS,
        "audit": perception.RESULT_COLUMNS,
        "cases": cases.COLUMNS,
        **frames_in(study, "simulated"),
        "simulated truth": study.truth,
        **frames_in(analysis, "analysis"),
    }
    for name, columns in listed.items():
        yield from section(name, columns)
    found = {*analysis.results["metric"], *known_metrics.RANGES, *known_metrics.NULLS}
    yield from section("metrics", sorted(found))


def frames_in(result, kind):
    return {f"{kind} {n}": t for n, t in vars(result).items() if isinstance(t, pd.DataFrame)}


def python():
    for module, names in PYTHON_NAMES.items():
        yield module
        for name in sorted(names):
            value = getattr(importlib.import_module(module), name)
            yield from outlines.indented(outlines.python_outline(name, value))
    yield from section("entry points", [providers.ENTRY_POINT_GROUP])


def variables():
    source = "".join(path.read_text("utf-8") for path in Path(venire.__file__).parent.rglob("*.py"))
    found = set(re.findall(r'"(VENIRE_[A-Z0-9_]+|[A-Z_]+_(?:URL|KEY))"', source))
    found |= {providers.variable_of("<name>", part) for part in ("URL", "KEY", "RPM")}
    return sorted(found - {"VENIRE_PARENT_PID"})  # one process tells it to another


def links():
    return [re.sub(r"<(\w+):\w+>", r"<\1>", url) for name, url in routes() if name in PUBLIC_ROUTES]


def locale_keys():
    """Yields each key with the placeholders that a study's own wording may use."""
    for key, text in sorted(strings.catalogues()["en"].items()):
        yield from section(key, sorted(set(re.findall(r"\{\w+\}", text))))


def prometheus():
    meter.count("health", 200, 0.1)
    client = Client(headers={"Authorization": "Bearer token"})
    with override_settings(METRICS_TOKEN=""):
        client.handler.load_middleware()  # one that counted would start a thread
    with override_settings(METRICS_TOKEN="token"):
        text = client.get("/metrics").text
    for name, kind in sorted(re.findall(r"(?m)^# TYPE (\w+) (\w+)", text)):
        labelled = " ".join(re.findall(rf"(?m)^{name}\w*{{(.*)}}", text))
        labels = {*re.findall(r'(\w+)="', labelled), *re.findall(r'state="\w+"', labelled)}
        yield from section(f"{name}: {kind}", sorted(labels))


@pytest.mark.django_db
@pytest.mark.parametrize(
    "describe",
    [api, commands, study_file, tables, python, variables, links, locale_keys, prometheus],
)
def test_what_is_public_matches_its_snapshot(describe, pytestconfig):
    path = SNAPSHOTS / f"{describe.__name__.replace('_', '-')}.txt"
    lines = [f"{line}\n" for line in describe()]
    if pytestconfig.getoption("--update-snapshots"):
        path.write_text("".join(lines), "utf-8", newline="\n")
    recorded = path.read_text("utf-8").splitlines(keepends=True)
    if diff := "".join(difflib.unified_diff(recorded, lines, path.name, "now")):
        pytest.fail(
            f"{diff}\nIf this change is meant, run `pytest tests/surface --update-snapshots`,"
            " and tell users of it in CHANGELOG.md.",
            pytrace=False,
        )
