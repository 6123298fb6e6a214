"""Fills the user's module. Rust calls all that `__all__` names."""

import os
from collections.abc import Callable
from inspect import Parameter, Signature
from pathlib import Path
from types import ModuleType
from typing import Any

from .faults import DataWarning, Error, give_warnings, name_argument, take_warnings_with
from .loader import Loader
from .records import assemble, classes, declare, identifiers
from .stubs import Export, stubs
from .tensors import predict, to_tensor

__all__ = ["Error", "Loader", "assemble", "install", "name_argument", "predict"]


def function(export: Export, run: Callable[[list[object], object], object]) -> Callable[..., object]:
    signature = Signature(
        [
            Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None if is_optional else Parameter.empty)
            for name, _, is_optional in export.named_parameters()
        ]
    )

    def call(*args: object, **kwargs: object) -> object:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        try:
            return run(list(bound.arguments.values()), to_tensor)
        finally:
            give_warnings()

    call.__name__ = export.name
    call.__doc__ = export.doc or None
    vars(call)["__signature__"] = signature
    return call


def install(module: ModuleType, natives: list[Any], table: type, take_warnings: Callable[[], list[str]]) -> None:
    take_warnings_with(take_warnings)
    # maturin puts the library in a package of the same name, which is what users import.
    package, _, short = module.__name__.rpartition(".")
    public = package if package == short else module.__name__

    def write_stubs(folder: str | os.PathLike[str] = ".") -> Path:
        """Writes this module's type stubs. Beside `Cargo.toml`, editors find them and maturin packs them."""
        path = Path(folder, f"{short}.pyi")
        path.write_text(stubs(exports, records), encoding="utf-8")
        return path

    names: dict[str, Any] = {it.__name__: it for it in (DataWarning, Error, Loader, table, write_stubs)}
    exports = []
    for native in sorted(natives, key=lambda native: native.describe()[0]):
        name, doc, parameters, returns = native.describe()
        export = Export(identifiers([name])[0], doc, parameters, returns)
        if export.name in names:
            raise ImportError(f"`{public}` would have two things called `{export.name}`; rename the function")
        names[export.name] = function(export, native.call)
        exports.append(export)
    for export in exports:
        declare(export.returns, names)
    records = list(classes)

    for name, value in names.items():
        value.__module__, value.__qualname__ = public, name
    vars(module).update(names, __all__=list(names))
