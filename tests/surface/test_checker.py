"""Deliberate breaks of each kind must be named, and harmless changes must pass."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal

import click
import pydantic
import pytest

from tests.surface import describing
from tests.surface.comparing import breaks, from_text, to_text
from tests.surface.record import record, recorded


def check(old, new, expected):
    """The old side goes through its text, as a snapshot does."""
    found = list(breaks(from_text(to_text(dict(old))), dict(new)))
    assert any(expected in line for line in found) if expected else not found, found


def shape(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
ROW = shape(["pool"], pool=TEXT, n=INTEGER, state={**TEXT, "enum": ["open", "closed"]})
ORDER = shape(["name"], name=TEXT, size={**INTEGER, "maximum": 9, "default": 3}, note=TEXT)


def api(row=ROW, order=ORDER, route="/pools/", status="200", component="Row", **parameter):
    def body(schema):
        return {"content": {"application/json": {"schema": schema}}}

    operation = {
        "operationId": "pools",
        "parameters": [{"in": "query", "name": "search", "schema": TEXT} | parameter],
        "requestBody": body(order),
        "responses": {status: body({"$ref": f"#/components/schemas/{component}"})},
    }
    paths = {route: {"post": operation}}
    return describing.openapi({"paths": paths, "components": {"schemas": {component: row}}})


def edited(schema, required=None, **properties):
    schema = copy.deepcopy(schema) | ({} if required is None else {"required": required})
    schema["properties"] = {k: v for k, v in (schema["properties"] | properties).items() if v}
    return schema


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"route": "/groups/"}, "POST /pools/: removed or renamed"),
        ({"status": "201"}, "200 application/json: removed"),
        ({"name": "find"}, "query search: removed"),
        ({"required": True}, "query search: `required` was not set, and is now true"),
        ({"schema": TEXT | {"enum": ["a"]}}, "query search: `only` was not set"),
        ({"schema": TEXT | {"maxLength": 5}}, "query search: `max_size` was not set"),
        ({"schema": TEXT | {"default": "a"}}, "query search: `default` was not set"),
        ({"row": edited(ROW, n=None)}, "> n: removed"),
        ({"row": edited(ROW, n=TEXT)}, 'n: `gives` was ["integer"], and is now ["string"]'),
        ({"row": edited(ROW, n={"type": "number"})}, "n: `gives`"),
        ({"row": edited(ROW, n=INTEGER | {"nullable": True})}, "n: `gives`"),
        ({"row": edited(ROW, required=[])}, "pool: `always` was true"),
        ({"row": edited(ROW, state=TEXT | {"enum": ["open", "shut"]})}, "state: `values`"),
        ({"order": edited(ORDER, ["name", "note"])}, "note: `required`"),
        ({"order": edited(ORDER, ["name", "why"], why=TEXT)}, "why: new, and required"),
        ({"order": edited(ORDER, note=INTEGER)}, "note: `takes`"),
        ({"order": edited(ORDER, size=INTEGER | {"maximum": 8, "default": 3})}, "`max` was 9"),
        ({"order": edited(ORDER, size=INTEGER | {"default": 4})}, "`default` was 3, and is now 4"),
        ({"component": "Renamed", "description": "Other words"}, None),
        ({"row": edited(ROW, ["pool", "n", "new"], new=TEXT)}, None),
        ({"row": edited(ROW, state=TEXT | {"enum": ["paused", "open", "closed"]})}, None),
        ({"order": edited(ORDER, [], name=TEXT | {"default": "", "nullable": True})}, None),
        ({"order": edited(ORDER, size={"type": "number", "default": 3.0})}, None),
        ({"order": edited(ORDER, more=shape(["inner"], inner=TEXT))}, None),
    ],
)
def test_an_api(change, expected):
    check(api(), api(**change), expected)


def command(flags=("--format",), arguments=1, name="export", **option):
    option = {"type": click.Choice(["csv", "json"]), "default": "csv", "help": "Words."} | option
    parameters = [click.Argument([f"a{n}"]) for n in range(arguments)]
    inner = click.Command(name, params=[*parameters, click.Option(flags, **option)])
    return describing.command(("venire",), click.Group(commands=[inner]))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"name": "dump"}, "venire > export: removed or renamed"),
        ({"flags": ["--as"]}, "export > --format: removed"),
        ({"arguments": 0}, "argument 1: removed"),
        ({"arguments": 2}, "argument 2: new, and required"),
        ({"type": click.Choice(["csv"])}, "--format: `only`"),
        ({"type": int}, "--format: `takes`"),
        ({"default": "json"}, '`default` was "csv", and is now "json"'),
        ({"required": True}, "--format: `required`"),
        ({"flags": ["--format", "-f"], "help": "Other words."}, None),
        ({"type": click.Choice(["xlsx", "json", "csv"])}, None),
        ({"type": str}, None),
    ],
)
def test_a_command(change, expected):
    check(command(), command(**change), expected)


def study_file(**keys):
    keys = {"quota": (Annotated[int, pydantic.Field(ge=1)], 3), "kind": (str, "a; b: c")} | keys
    pool = pydantic.create_model("Pool", **{name: key for name, key in keys.items() if key})
    schema = pydantic.create_model("Study", pools=(list[pool] | None, None)).model_json_schema()
    return describing.schema(("study",), schema, schema, is_input=True)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"quota": None}, "study > pools > [] > quota: removed"),
        ({"quota": (int, 5)}, "`default` was 3, and is now 5"),
        ({"quota": (int, ...)}, "quota: `required`"),
        ({"quota": (Annotated[int, pydantic.Field(ge=2)], 3)}, "`min` was 1, and is now 2"),
        ({"kind": (Literal["a; b: c"], "a; b: c")}, "kind: `only`"),
        ({"language": (str, ...)}, "language: new, and required"),
        ({"quota": (int | str, 3), "language": (str, "en")}, None),
    ],
)
def test_a_study_file(change, expected):
    check(study_file(), study_file(**change), expected)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("rater item", "ratings > item: `position` was 1, and is now 2"),
        ("item pool rater", "rater: `position` was 2, and is now 3"),
        ("item annotator", "rater: removed or renamed"),
        ("item rater pool", None),
    ],
)
def test_a_table(columns, expected):
    old = describing.columns(("ratings",), ["item", "rater"])
    check(old, describing.columns(("ratings",), columns.split()), expected)


@pytest.mark.parametrize(
    ("signature", "expected"),
    [
        ("(table: list[int], by: str = '', *, seed: int = 0) -> float", "ratings: removed"),
        ("(ratings: list[int], *, by: str = '', seed: int = 0) -> float", "by: `position`"),
        ("(ratings: list[int], /, by: str = '', *, seed: int = 0) -> float", "`unnamed`"),
        ("(ratings: list[str], by: str = '', *, seed: int = 0) -> float", "ratings: `takes`"),
        ("(ratings: list[int], by: str = '', *, seed: int = 1) -> float", "seed: `default`"),
        ("(ratings: list[int], by: str = '', *, seed: int = False) -> float", "seed: `default`"),
        ("(ratings: list[int], by: str = '', *, seed: int) -> float", "seed: `required`"),
        ("(ratings: list[int], by: str = '', *, seed: int = 0, n) -> float", "n: new, and"),
        ("(ratings: list[int], by: str = '', *, seed: int = 0) -> float | None", "f: `gives`"),
        ("(ratings: None | list[int] = None, by: str = '', seed: int = 0, n=1) -> float", None),
    ],
)
def test_a_function(signature, expected):
    def function(text):
        exec(f"def f{text}: ...", found := {})
        return describing.python(("f",), found["f"])

    old = function("(ratings: list[int], by: str = '', *, seed: int = 0) -> float")
    check(old, function(signature), expected)


def test_a_class():
    def provider(base=ValueError, **members):
        members = {"__annotations__": {"name": str}, "ask": lambda self: None} | members
        made = type(ABC)("P", (base, ABC), {"__module__": __name__} | members)
        return describing.python(("P",), dataclass(made))

    check(provider(), provider(close=lambda self: None, _private=1), None)
    check(
        provider(), provider(close=abstractmethod(lambda self: None)), ".close: new, and required"
    )
    check(provider(), provider(__annotations__={}), "P > .name: removed")
    check(provider(), provider(ask=lambda self, request: None), "request: new, and required")
    check(provider(), provider(base=Exception), "P: `bases`")


def test_a_changed_file_or_a_lost_name():
    check({("0001",): {"content": "ab"}}, {("0001",): {"content": "cd"}}, "0001: `content`")
    check({("VENIRE_HOME",): {}}, {("VENIRE_DIR",): {}}, "VENIRE_HOME: removed or renamed")


def test_recording_adds_and_refuses_a_break_unless_told(tmp_path):
    one, two = {("a",): {}}, {("a",): {}, ("b",): {"default": True}}
    record({"first": one, "second": one}, tmp_path)
    record({"second": two}, tmp_path)
    with pytest.raises(click.ClickException, match="second: b: removed"):
        record({"first": two, "second": one}, tmp_path)
    assert (recorded("first", tmp_path), recorded("second", tmp_path)) == (one, two)
    assert record({"second": one}, tmp_path, allow_breaks=True) == ["second: b: removed or renamed"]
    assert recorded("second", tmp_path) == one
