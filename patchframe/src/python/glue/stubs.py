"""Type stubs for what the user exported."""

import textwrap
from typing import NamedTuple

from .records import Form, classes, identifiers
from .tensors import has_torch

PRELUDE = """\
# Written by write_stubs(). Run that again when the exported functions change.
# ruff: noqa
import os
import pathlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy
{array}
_Batch = TypeVar("_Batch", covariant=True)

class Error(Exception):
    kind: str
    file: pathlib.Path | None
    row: str | None
    field: str | None

class DataWarning(UserWarning): ...

class _ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...

class Table:
    def __len__(self) -> int: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

class Loader(Generic[_Batch]):
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[_Batch]: ...
    @property
    def epoch(self) -> int: ...
    @property
    def sampler(self) -> Loader[_Batch]: ...
    def set_epoch(self, epoch: int) -> None: ...
    def state_dict(self) -> dict[str, Any]: ...
    def load_state_dict(self, state: dict[str, Any]) -> None: ...
    def numpy(self) -> Loader[Any]: ...
    def skipped(self) -> Table: ...

def write_stubs(folder: str | os.PathLike[str] = ".") -> pathlib.Path: ...
"""
TORCH = "import torch\n\nArray: TypeAlias = torch.Tensor"
NUMPY = "\nArray: TypeAlias = numpy.ndarray[Any, Any]"


class Export(NamedTuple):
    name: str
    doc: str
    parameters: list[tuple[str, Form]]
    returns: Form

    def named_parameters(self) -> list[tuple[str, Form, bool]]:
        """Each with its name in Python, and whether it may be left out."""
        forms = [form for _, form in self.parameters]
        names = identifiers(name for name, _ in self.parameters)
        return [(name, forms[at], all(form[0] == "optional" for form in forms[at:])) for at, name in enumerate(names)]


def annotation(form: Form) -> str:
    kind, name, parts = form
    if kind == "record":
        return str(classes[form].__name__)
    inner = ", ".join(annotation(part) for _, part in parts)
    return {"plain": name, "optional": f"{inner} | None", "tuple": f"tuple[{inner}]", "generic": f"{name}[{inner}]"}[
        kind
    ]


def record(form: Form) -> str:
    lines = [f"class {annotation(form)}(NamedTuple):"]
    for field, (_, part) in zip(classes[form]._fields, form[2], strict=True):
        hides_method = "  # type: ignore[assignment]" if hasattr(tuple, field) else ""
        lines.append(f"    {field}: {annotation(part)}{hides_method}")
    return "\n".join(lines) + "\n"


def function(export: Export) -> str:
    parameters = [
        f"{name}: {annotation(form)}{' = None' if is_optional else ''}"
        for name, form, is_optional in export.named_parameters()
    ]
    head = f"def {export.name}({', '.join(parameters)}) -> {annotation(export.returns)}:"
    if not export.doc:
        return f"{head} ...\n"
    doc = export.doc.replace("\\", "\\\\").replace('"', '\\"')
    return f"{head}\n" + textwrap.indent(f'"""{doc}"""\n', "    ")


def stubs(exports: list[Export], records: list[Form]) -> str:
    prelude = PRELUDE.format(array=TORCH if has_torch() else NUMPY)
    return "\n".join([prelude, *map(record, records), *map(function, exports)])
