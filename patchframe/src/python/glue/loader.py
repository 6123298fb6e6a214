"""A loader, with the ways of PyTorch's."""

import copy
import json
import operator
import sys
import types
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from .faults import DataWarning, Error, give_warnings
from .records import Form, assemble
from .tensors import has_torch, to_numpy

OWN_THREADS = "a patchframe loader has threads of its own, so use it as it is, or give a DataLoader num_workers=0"


@dataclass
class Place:
    """An epoch of a loader in Rust, and how many of its batches have been delivered."""

    native: Any
    epoch: int
    batches: int = 0
    is_begun: bool = False


class Loader:
    """Each pass over it is the next epoch, unless `set_epoch` or `load_state_dict` has chosen one."""

    __class_getitem__: Any = classmethod(types.GenericAlias)

    def __init__(self, native: object, form: Form, count: int, ranks: int, tensor: Callable[[object], object]) -> None:
        self._native: Any = native
        self._form, self._count, self._ranks, self._tensor = form, count, ranks, tensor
        self._place = Place(native, 0)
        if has_torch():
            from torch.utils.data import IterableDataset

            IterableDataset.register(Loader)

    def __len__(self) -> int:
        """The batches in a whole epoch, which are as many on every rank."""
        return self._count

    def __iter__(self) -> "Pass":
        data = sys.modules.get("torch.utils.data")
        if data and data.get_worker_info():
            raise Error(f"each worker would give every row; {OWN_THREADS}", "Unsupported")
        group = sys.modules.get("torch.distributed")
        if (
            self._ranks == 1
            and group
            and group.is_available()
            and group.is_initialized()
            and group.get_world_size() > 1
        ):
            message = "every process that runs this loader gets all its rows; to divide them, call `shard` in Rust"
            warnings.warn(message, DataWarning, stacklevel=2)
        return Pass(self)

    @property
    def epoch(self) -> int:
        """The epoch that is under way, or else the one that comes next."""
        return self._place.epoch

    @property
    def sampler(self) -> "Loader":
        """The loader itself, since Lightning and many loops call `loader.sampler.set_epoch`."""
        return self

    @property
    def batch_sampler(self) -> None:
        """Lightning looks for this wherever it finds a sampler."""

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass that epoch. A state that was loaded in that epoch still holds."""
        if not 0 <= (epoch := operator.index(epoch)) < 2**64:
            raise ValueError(f"there is no epoch {epoch}")
        if self._place.is_begun or self._place.epoch != epoch:
            self._place = Place(self._native, epoch)

    def state_dict(self) -> dict[str, Any]:
        """Where the loader stands. It names no rank, so one rank's state resumes all."""
        place = self._place
        state: dict[str, Any] = json.loads(place.native.checkpoint(place.epoch, place.batches))
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Makes the next pass the rest of the state's epoch. The state of other rows or settings is an error."""
        self._place = Place(*self._native.resume(json.dumps(state)))

    def numpy(self) -> "Loader":
        """A loader of the same batches, as NumPy arrays."""
        other = copy.copy(self)
        other._tensor = to_numpy
        return other

    def skipped(self) -> object:
        """A table of the rows that `skip_bad_rows` has left out."""
        return self._native.skipped(self._tensor)

    def __copy__(self) -> "Loader":
        other = Loader(self._native, self._form, self._count, self._ranks, self._tensor)
        other._place = replace(self._place)
        return other

    def __deepcopy__(self, _: object) -> "Loader":
        return copy.copy(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a loader cannot be pickled: make it in each process, and save its state_dict; {OWN_THREADS}")

    def __repr__(self) -> str:
        return f"<Loader of {self._count} batches, at batch {self._place.batches} of epoch {self.epoch}>"


class Pass:
    """One epoch. It can go on after a batch that failed, and its workers stop when it is dropped."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._native: Any = None

    def __iter__(self) -> "Pass":
        return self

    def __next__(self) -> object:
        loader = self._loader
        # Not in `iter`, which Lightning calls before it sets the epoch.
        if self._native is None:
            if loader._place.is_begun:
                loader._place = Place(loader._native, loader._place.epoch + 1)
            self._place = loader._place
            self._place.is_begun = True
            self._native = self._place.native.start(self._place.epoch, self._place.batches)
        try:
            leaves = self._native.next(loader._tensor)
        except Error:
            self._place.batches = self._native.position()
            raise
        finally:
            give_warnings()
        if leaves is None:
            if loader._place is self._place:
                loader._place = Place(loader._native, self._place.epoch + 1)
            raise StopIteration
        batch = assemble(loader._form, leaves)
        self._place.batches = self._native.position()
        return batch
