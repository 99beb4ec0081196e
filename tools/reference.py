"""Write docs/reference.md: the outline beside this script, filled in from the docstrings.

Each line `::: burnaby.name` of the outline becomes that name's signature and docstring, followed by
the example under the line, and then by its attributes and methods.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[1]
OUTLINE, PAGE = ROOT / "tools/reference_outline.md", ROOT / "docs/reference.md"
ENTRY = re.compile(r"(?ms)^::: burnaby\.(\S+)\n(\n```python\n.*?^```\n)?")
Kind = griffe.DocstringSectionKind
# What other layers use, and so has no underscore, but no user should call.
INTERNAL = (  # as paths within the package
    "Analysis.better_blend",
    "Analysis.plain",
    "Directions.rows",
    "Model.identifier",
    "Model.needed",
    "inference.permutation.PermutationTest.finished",
)


def default(parameter: griffe.Parameter) -> object:
    """A named constant gives way to its value."""
    value = parameter.default
    if isinstance(value, griffe.ExprName) and "." in value.canonical_path:
        return parameter.function.modules_collection[value.canonical_path].value
    return value


def signature(name: str, parameters: griffe.Parameters) -> str:
    """Without types, which are mostly aliases that would tell a reader nothing."""
    parts = []
    for each in parameters:
        if each.kind is griffe.ParameterKind.keyword_only and not any("*" in x for x in parts):
            parts.append("*")
        if stars := {"variadic positional": "*", "variadic keyword": "**"}.get(each.kind.value):
            parts.append(stars + each.name)
        elif each.name != "self":
            parts.append(each.name if each.default is None else f"{each.name}={default(each)}")
    call = f"{name}({', '.join(parts)})"
    return textwrap.fill(call, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)


def table(heading: str, rows: dict[str, str]) -> str:
    cells = {name: " ".join(text.split()).replace("|", r"\|") for name, text in rows.items()}
    lines = [f"| `{name}` | {text} |" for name, text in cells.items()]
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines]) if rows else ""


def sections(item: griffe.Object) -> list[griffe.DocstringSection]:
    return item.docstring.parse("google", warnings=False) if item.docstring else []


def described(item: griffe.Object) -> Iterator[str]:
    """The docstring, less its attributes."""
    for section in sections(item):
        match section.kind:
            case Kind.text:
                yield section.value
            case Kind.parameters:
                yield table("Argument", {each.name: each.description for each in section.value})
            case Kind.returns:
                yield "Returns: " + "\n".join(each.description for each in section.value)
            case Kind.raises | Kind.warns:
                for each in section.value:
                    yield f"{section.kind.value.title()} `{each.annotation}`: {each.description}"
            case Kind.attributes:
                pass
            case _:
                raise ValueError(f"{item.path}: cannot write a section of {section.kind.value}.")


def members(item: griffe.Object) -> list[griffe.Object]:
    """Those that are public and documented. A module's imports are not its own."""
    if item.is_module:
        found = [each for each in item.members.values() if not each.is_alias]
    else:
        found = list(item.all_members.values()) if item.is_class else []
    package = item.modules_collection["burnaby"]
    hidden = {package[name].canonical_path for name in INTERNAL}  # a stale name is a KeyError
    public = [each for each in found if not each.name.startswith("_") and each.docstring]
    return [each for each in public if each.canonical_path not in hidden]


def entry(
    item: griffe.Object, name: str, shown: dict[str, str], example: str = "", level: int = 3
) -> Iterator[str]:
    """`shown` holds the name under which each member was given, so that none is given twice."""
    yield f"{'#' * level} `{name}`"
    # A class's constructor is shown only if its example calls it: the rest are results.
    if item.is_function or f"bb.{name}(" in example:
        yield signature(name, item.parameters)
    yield from described(item)
    yield example
    own, shared = [], defaultdict(list)
    for each in members(item):
        if (owner := shown.setdefault(each.canonical_path, name)) == name:
            own.append(each)
        else:
            shared[owner].append(f"`{each.name}`")
    for owner, names in shared.items():
        yield textwrap.fill(f"As in `{owner}`: {', '.join(names)}.", 100)
    listed = [x for part in sections(item) if part.kind is Kind.attributes for x in part.value]
    attributes = {each.name: each.description for each in listed}
    attributes |= {each.name: each.docstring.value for each in own if each.is_attribute}
    yield table("Attribute", attributes)
    for each in own:
        if not each.is_attribute:
            yield from entry(each, f"{name}.{each.name}", shown, level=level + 1)


def page() -> str:
    package, shown = griffe.load("burnaby", search_paths=[ROOT / "src"]), {}

    def filled(match: re.Match[str]) -> str:
        path, example = match[1], (match[2] or "").strip()
        item = package[path]
        blocks = entry(item, item.name if item.is_class else path, shown, example)
        return "\n\n".join(filter(None, blocks)) + "\n"

    notice = "<!-- Written by `make reference`, from tools/reference_outline.md. Do not edit. -->"
    return f"{notice}\n\n{ENTRY.sub(filled, OUTLINE.read_text(encoding='utf-8'))}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
