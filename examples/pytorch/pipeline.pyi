# Written by write_stubs(). Run that again when the exported functions change.
# ruff: noqa
import os
import pathlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy
import torch

Array: TypeAlias = torch.Tensor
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

def test(folder: str | os.PathLike[str], rank: int, ranks: int) -> Loader[tuple[Array, Array]]:
    """The same for the test clips."""

def train(folder: str | os.PathLike[str], rank: int, ranks: int) -> Loader[tuple[Array, Array]]:
    """This rank's share of the training clips, as features of 32 bands by 32 frames, and digits."""
