"""One description for every kind of public thing, and what may change in it.

A surface is a tree of names with traits. As text, it has a line for each name, under its parent:

    export
      --format: takes=["text"]; only=["csv", "jsonl"]; default="csv"
"""

import json
import operator


def _within(some, others):
    return all(each in others for each in some)


# Limits on what a caller may send. One may go, or loosen as said here, and none may appear.
LIMITS = {
    **dict.fromkeys(["required", "existing", "unnamed", "pattern"], operator.eq),
    "only": _within,
    **dict.fromkeys(["min", "above", "min_size"], operator.ge),
    **dict.fromkeys(["max", "below", "max_size"], operator.le),
}
# Any other trait is a promise. One may appear, and none may go, or change but as said here.
PROMISES = {
    "takes": lambda old, new: "any" in new or _within(old, new),
    "gives": lambda old, new: "any" in old or _within(new, old),
    **dict.fromkeys(["values", "bases"], _within),
}


def breaks(old, new):
    """What would stop a program written against `old`. Both are {path: traits}."""
    for path in old | new:
        if len(path) > 1 and not (path[:-1] in old and path[:-1] in new):
            continue  # it came or went with its parent
        name = " > ".join(path)
        if path not in new:
            yield f"{name}: removed or renamed"
        elif path in old:
            yield from (f"{name}: {change}" for change in _changes(old[path], new[path]))
        elif new[path].get("required"):
            yield f"{name}: new, and required"


def _changes(old, new):
    for trait in old | new:
        if trait in LIMITS:
            holds = trait not in new or (trait in old and LIMITS[trait](old[trait], new[trait]))
        elif trait in old:
            holds = trait in new and PROMISES.get(trait, _same)(old[trait], new[trait])
        else:
            holds = trait != "default" or "required" in old
        if not holds:
            before, after = (_json(t[trait]) if trait in t else "not set" for t in (old, new))
            yield f"`{trait}` was {before}, and is now {after}"


def _same(old, new):
    return old == new and isinstance(old, bool) == isinstance(new, bool)


def _json(value):
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # libraries' versions differ in which they give
    return json.dumps(value, ensure_ascii=False, sort_keys=True).replace(";", r"\u003b")


def to_text(surface):
    """Each name must follow its parent."""
    lines = []
    for path, traits in surface.items():
        written = "; ".join(
            trait if value is True and trait != "default" else f"{trait}={_json(value)}"
            for trait, value in traits.items()
        )
        lines.append("  " * (len(path) - 1) + path[-1] + (f": {written}" if written else ""))
    return "".join(f"{line}\n" for line in lines)


def from_text(text):
    surface, path = {}, ()
    for line in text.splitlines():
        name, _, written = line.lstrip().partition(": ")
        path = (*path[: (len(line) - len(line.lstrip())) // 2], name)
        traits = (trait.partition("=") for trait in written.split("; ") if trait)
        surface[path] = {key: json.loads(value or "true") for key, _, value in traits}
    return surface
