"""Gives a batch's arrays and lists the shape that it had in Rust."""

import collections
import keyword
from collections.abc import Collection, Iterable, Iterator
from typing import Any

# A kind, a name, and the forms of its parts after their names. `form.rs` writes these.
Form = tuple[str, str, tuple[tuple[str, "Form"], ...]]

# The named tuple of each struct that an exported function can give.
classes: dict[Form, Any] = {}


def identifiers(names: Iterable[str], taken: Collection[str] = ()) -> list[str]:
    """Rust's names as Python allows them: `class` is `class_`, and `_id` is `id_`."""
    found: list[str] = []
    for name in names:
        if name.startswith("_"):
            name = name.lstrip("_") + "_"
            name = name if name[0].isalpha() else f"field_{name}"
        while keyword.iskeyword(name) or name in found or name in taken:
            name += "_"
        found.append(name)
    return found


def declare(form: Form, namespace: dict[str, Any]) -> None:
    """Adds a class for each struct in `form` that has none."""
    kind, name, parts = form
    for _, part in parts:
        declare(part, namespace)
    if kind == "record" and form not in classes:
        [name] = identifiers([name], {*namespace, "Any", "Array", "Callable", "Generic", "Sequence"})
        fields = identifiers(field for field, _ in parts)
        make: Any = collections.namedtuple
        namespace[name] = classes[form] = make(name, fields, module=namespace.get("__name__"))


def assemble(form: Form, leaves: Iterable[object]) -> object:
    return build(form, iter(leaves))


def build(form: Form, leaves: Iterator[object]) -> object:
    kind, name, parts = form
    if kind not in ("tuple", "record"):
        return None if name == "None" else next(leaves)
    items = [build(part, leaves) for _, part in parts]
    if kind == "tuple":
        return tuple(items)
    # No signature shows the struct that a model is given.
    if form not in classes:
        declare(form, {})
    return classes[form](*items)
