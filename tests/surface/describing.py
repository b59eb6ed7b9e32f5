"""Schemas, commands and Python objects as surfaces. Help texts and internal names are left out.

Each function yields (path, traits), a parent before its children.
"""

import dataclasses
import inspect
import types
import typing
from functools import cached_property

import click

_SCHEMA_LIMITS = {
    **{"minimum": "min", "exclusiveMinimum": "above", "maximum": "max"},
    **{"exclusiveMaximum": "below", "minLength": "min_size", "maxLength": "max_size"},
    **{"minItems": "min_size", "maxItems": "max_size"},
}


def _traits(**traits):
    """Without those that are not set. A default of False is set."""
    return {
        name: value
        for name, value in traits.items()
        if value is not None and (value is not False or name == "default")
    }


def names(path, listed):
    yield path, {}
    yield from (((*path, name), {}) for name in listed)


def columns(path, listed):
    yield path, {}
    yield from (((*path, name), {"position": n}) for n, name in enumerate(listed, 1))


def schema(path, node, root, *, is_input, is_required=False):
    """A JSON Schema, with references into `root`."""
    forms = list(_forms(node, root))
    merged = {key: value for form in forms for key, value in form.items()}
    kinds = {form.get("type", "any") for form in forms} | {*["null"] * merged.get("nullable", 0)}
    if "number" in kinds:
        kinds.add("integer")
    choices = merged.get("enum", [merged["const"]] if "const" in merged else None)
    choices = choices and sorted(choices, key=str)
    shape = merged["format"] if merged.get("format") in ("binary", "date", "date-time") else None
    if is_input:
        traits = _traits(
            takes=sorted(kinds),
            format=shape,
            required=is_required,
            only=choices,
            **{_SCHEMA_LIMITS[key]: merged[key] for key in sorted(merged.keys() & _SCHEMA_LIMITS)},
            # Some versions of pydantic give the text form of a decimal one.
            pattern=None if "number" in kinds else merged.get("pattern"),
            default=None if "properties" in merged else merged.get("default"),
        )
    else:
        traits = _traits(gives=sorted(kinds), format=shape, always=is_required, values=choices)
    yield path, traits
    inner = {"[]": merged.get("items"), "{key}": merged.get("propertyNames")}
    inner |= {"{}": merged.get("additionalProperties"), **merged.get("properties", {})}
    for name, child in inner.items():
        if isinstance(child, dict):
            needed = name in merged.get("required", ())
            yield from schema((*path, name), child, root, is_input=is_input, is_required=needed)


def _forms(node, root):
    """The alternatives that a value may take."""
    own = {k: v for k, v in node.items() if k not in ("$ref", "allOf", "anyOf", "oneOf")}
    if "$ref" in node:
        parts = [root]
        for step in node["$ref"].split("/")[1:]:
            parts = [parts[0][step]]
    else:
        parts = node.get("allOf") or node.get("anyOf") or node.get("oneOf")
    if parts:
        yield from (form | own for part in parts for form in _forms(part, root))
    else:
        yield own


def openapi(document):
    for route, operations in document["paths"].items():
        for method, operation in operations.items():
            path = (f"{method.upper()} {route}",)
            yield path, {"id": operation["operationId"]}
            for given in operation.get("parameters", ()):
                if (given["in"], given["name"]) == ("path", "name"):
                    continue  # the study's, in nearly every route
                name, needed = f"{given['in']} {given['name']}", given.get("required", False)
                yield from schema(
                    (*path, name), given["schema"], document, is_input=True, is_required=needed
                )
            body = operation.get("requestBody", {})
            for media, content in body.get("content", {}).items():
                yield from schema(
                    (*path, f"send {media}"),
                    content["schema"],
                    document,
                    is_input=True,
                    is_required=body.get("required", False),
                )
            for status, response in operation["responses"].items():
                if not status.startswith("4"):  # all errors have one shape
                    yield from _response(path, status, response, document)


def _response(path, status, response, document):
    if "content" not in response:
        yield (*path, status), {}
    for media, content in response.get("content", {}).items():
        name = f"{status} {media.partition(';')[0]}"
        yield from schema((*path, name), content["schema"], document, is_input=False)


def command(path, given):
    yield path, {}
    arguments = [each for each in given.params if isinstance(each, click.Argument)]
    for number, argument in enumerate(arguments, 1):
        yield (*path, f"argument {number}"), _parameter(argument)
    for option in given.params:
        if option not in arguments:
            for flag in (*option.opts, *option.secondary_opts):
                yield (*path, flag), _parameter(option)
    if isinstance(given, click.Group):
        for name in sorted(given.list_commands(None)):
            yield from command((*path, name), given.get_command(None, name))


def _parameter(parameter):
    kind, default = parameter.type, parameter.default
    default = default if isinstance(default, str | int | float | list | tuple) else None
    if getattr(parameter, "is_flag", False):
        return _traits(takes=["nothing"], default=default or None)
    if isinstance(kind, click.Path):
        takes = ["file"] * kind.file_okay + ["folder"] * kind.dir_okay
    else:
        numbers = {"integer": ["integer"], "float": ["integer", "number"]}
        takes = numbers.get(kind.name.removesuffix(" range"), ["text"])
    return _traits(
        takes=takes,
        required=parameter.required,
        repeats=parameter.multiple or parameter.nargs == -1,
        existing=getattr(kind, "exists", False),
        only=sorted(kind.choices) if isinstance(kind, click.Choice) else None,
        **{"above" if getattr(kind, "min_open", False) else "min": getattr(kind, "min", None)},
        **{"below" if getattr(kind, "max_open", False) else "max": getattr(kind, "max", None)},
        default=None if default == () else default,
    )


def python(path, thing):
    if typing.get_origin(thing):
        yield path, {"alias": _types(thing)}
    elif inspect.isclass(thing):
        yield from _class(path, thing)
    elif callable(thing):
        signature = inspect.signature(thing)
        is_abstract = getattr(thing, "__isabstractmethod__", False)
        yield path, _traits(gives=_types(signature.return_annotation), required=is_abstract)
        yield from _arguments(path, signature)
    else:
        yield path, _traits(gives=[type(thing).__name__], value=_plain(thing))


def _class(path, given):
    """Its arguments, and as `.name` what it or a base class in its package defines."""
    package = given.__module__.partition(".")[0]
    own = [base for base in given.__mro__ if base.__module__.partition(".")[0] == package]
    bases = [b for b in given.__mro__[1:-1] if b in own or issubclass(b, Exception)]
    yield path, _traits(bases=[base.__name__ for base in bases] or None)
    if any("__init__" in vars(base) for base in own):
        yield from _arguments(path, inspect.signature(given))
    members = {name: member for base in reversed(own) for name, member in vars(base).items()}
    fields = dataclasses.fields(given) if dataclasses.is_dataclass(given) else ()
    members |= {field.name: field for field in fields}
    for name, member in sorted(members.items()):
        inner = (*path, f".{name}")
        if name.startswith(("_", "model_")):  # the latter are pydantic's
            continue
        if isinstance(member, dataclasses.Field):
            yield inner, {"gives": _types(member.type)}
        elif isinstance(member, property | cached_property):
            getter = member.fget if isinstance(member, property) else member.func
            returned = _types(inspect.signature(getter).return_annotation)
            is_abstract = getattr(getter, "__isabstractmethod__", False)
            yield inner, _traits(gives=returned, required=is_abstract)
        else:
            yield from python(inner, getattr(given, name))


def _arguments(path, signature):
    given = [each for each in signature.parameters.values() if each.name != "self"]
    for number, each in enumerate(given, 1):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind)
        traits = _traits(
            takes=_types(each.annotation),
            position=number if each.kind <= each.POSITIONAL_OR_KEYWORD else None,
            unnamed=each.kind == each.POSITIONAL_ONLY,
            required=each.default is each.empty and not stars,
            default=_plain(each.default),
        )
        yield (*path, stars or each.name), traits


def _plain(value):
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    if dataclasses.is_dataclass(value):
        return f"a {type(value).__name__}"
    return value if isinstance(value, str | int | float) else None


def _types(annotation):
    """A union's members by their bare names, which every version of Python writes alike."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation in (inspect.Signature.empty, typing.Any):
        return ["any"]
    if annotation in (None, types.NoneType):
        return ["None"]
    if origin in (typing.Union, types.UnionType):
        return sorted({name for each in arguments for name in _types(each)})
    if origin is typing.Literal:
        return sorted(map(repr, arguments))
    if origin is typing.Annotated:
        return _types(arguments[0])
    if origin or isinstance(annotation, list):
        inner = ", ".join(" | ".join(_types(each)) for each in arguments or annotation)
        return [f"{origin.__name__ if origin else ''}[{inner}]"]
    name = getattr(annotation, "__forward_arg__", None) or getattr(annotation, "__name__", None)
    return [name or ("..." if annotation is ... else str(annotation))]
