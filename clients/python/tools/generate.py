"""Writes the package's `_wire.py` from the protocol's schema.

flatc's Python code has no verifier, and trusts every offset and length. So this makes plain classes and a
table of their layouts instead, which `_frames.py` reads with checks.
"""

import re
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
SCHEMA = PACKAGE.parent.parent / "protocol/schema/wire.fbs"
OUTPUT = PACKAGE / "src/worldd_client/_wire.py"

HEAD = '''\
"""The messages of the protocol. tools/generate.py made this from wire.fbs, so do not edit it."""

# fmt: off
from dataclasses import dataclass
from typing import Any
'''

# Each scalar's code in the `struct` module.
SCALARS = {
    **{"bool": "?", "byte": "b", "ubyte": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I"},
    **{"long": "q", "ulong": "Q", "float": "f", "double": "d"},
}
ZEROS = {"?": ("bool", "False"), "f": ("float", "0.0"), "d": ("float", "0.0")}


def generate() -> str:
    """The text of the module."""
    schema = re.sub(r"//.*", "", SCHEMA.read_text())
    scalars, structs, tables = dict(SCALARS), dict[str, str](), set[str]()
    classes, layouts, lists = [], [], []
    for sort, name, base, body in re.findall(r"(\w+) (\w+)(?: : (\w+))? \{(.*?)\}", schema, re.DOTALL):
        fields = re.findall(r"(\w+): ([\w\[\]:]+)(?: = (\w+))?( \(required\))?;", body)
        if len(fields) != body.count(";") or "=" in body.replace("= null", ""):
            raise SystemExit(f"{name} uses a part of the schema language that this script does not know")
        members = re.findall(r"\w+", body)
        if sort == "enum":
            scalars[name] = scalars[base]
            lists.append(constant(name, "tuple[str, ...]", [f'"{snake(member)}"' for member in members]))
        elif sort == "union":
            lists.append(constant(name, "tuple[type[Any], ...]", members))
        elif sort == "struct":
            codes = scalars | structs
            structs[name] = "".join(codes.get(kind) or f"{int(kind[7:-1])}s" for _, kind, _, _ in fields)
        elif not name.endswith("Frame"):
            classes.append(f"\n@dataclass(slots=True, kw_only=True)\nclass {name}:")
            layouts.append(f"    {name}: (")
            for field, kind, null, required in fields:
                form, detail, annotation, default = describe(kind, scalars, structs, tables)
                if null or (default is None and not required):
                    annotation, default = f"{annotation} | None", "None"
                classes.append(f"    {field}: {annotation}" + (f" = {default}" if default else ""))
                layouts.append(f'        ("{field}", "{form}", {detail}, {default or "..."}),')
            classes.append("")
            layouts.append("    ),")
            tables.add(name)
    legend = "# Each field's name, form, `struct` format or table, and default. A required one has `...`."
    opening = "LAYOUTS: dict[type[Any], tuple[tuple[str, str, Any, Any], ...]] = {"
    return "\n".join([HEAD, *classes, "", *lists, legend, opening, *layouts, "}", ""])


def describe(
    kind: str, scalars: dict[str, str], structs: dict[str, str], tables: set[str]
) -> tuple[str, str, str, str | None]:
    """A field's form and its detail, then its Python type and its default."""
    item = kind.strip("[]")
    if kind in scalars:
        return "scalar", f'"<{scalars[kind]}"', *ZEROS.get(scalars[kind], ("int", "0"))
    if kind in structs:
        return "struct", f'"<{structs[kind]}"', "tuple[Any, ...]", None
    if item in structs:
        return "structs", f'"<{structs[item]}"', "list[tuple[Any, ...]]", None
    plain = {"string": ("text", "str"), "[string]": ("texts", "list[str]"), "[ubyte]": ("bytes", "bytes")}
    if kind in plain:
        return plain[kind][0], "None", plain[kind][1], None
    if item not in tables:
        raise SystemExit(f"this script does not know fields of the type {kind}")
    return ("table", item, item, None) if item == kind else ("tables", item, f"list[{item}]", None)


def constant(name: str, annotation: str, items: list[str]) -> str:
    return f"{snake(name).upper()}: {annotation} = (\n" + "".join(f"    {item},\n" for item in items) + ")\n"


def snake(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


if __name__ == "__main__":
    OUTPUT.write_text(generate())
