"""What a batch looks like in Python, and whose memory it is."""

import gc
import pickle
import subprocess
import sys
from pathlib import Path

import fixture
import numpy as np
import pytest
import torch


def test_arrays_are_tensors_in_the_memory_that_rust_wrote():
    for [address], images, ids in fixture.large():
        assert (images.dtype, images.shape, ids.dtype) == (torch.float32, (4, 256, 256), torch.int64)
        assert images.data_ptr() == address
        assert (images == ids[:, None, None]).all()


def test_numpy_arrays_are_not_copied_and_can_be_written():
    for [address], images, ids in fixture.large().numpy():
        assert images.ctypes.data == address
        assert (images == ids[:, None, None]).all()
        images += 1


def test_without_torch_arrays_are_numpys():
    code = """
import sys
sys.modules["torch"] = None
import fixture, numpy
assert isinstance(next(iter(fixture.large()))[1], numpy.ndarray)
assert fixture.stitch(lambda images: images + 1)[4, 6] == 35
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_type_and_layout_keeps_its_values():
    signed, unsigned, floats, complexes, flags, (turned, part, empty) = fixture.of_each_type()
    for bits, low, high in zip((8, 16, 32, 64), signed, unsigned, strict=True):
        assert (str(low.dtype), low.item()) == (f"torch.int{bits}", -(2 ** (bits - 1)))
        assert (str(high.dtype), high.numpy()[0]) == (f"torch.uint{bits}", 2**bits - 1)
    assert [(it.dtype, it.item()) for it in floats] == [(torch.half, 1), (torch.float, 0.5), (torch.double, 0.1)]
    assert [(it.dtype, it.item()) for it in complexes] == [(torch.cfloat, 1 + 2j), (torch.cdouble, 1 + 2j)]
    assert (flags.dtype, flags.tolist()) == (torch.bool, [True, False])
    assert (turned.tolist(), part.tolist(), empty.shape) == ([[1, 3], [2, 4]], [8], (0, 3))


def test_a_schema_arrives_as_named_fields():
    [batch] = fixture.windows(fixture.calls(), 2)
    assert isinstance(batch, fixture.Call)
    assert (batch.name, batch.class_.tolist(), batch.heard) == (["dawn", "dusk"], [0, 1], [None, 1])
    assert (batch.day[0], batch.at[0]) == (np.datetime64("2024-03-01"), np.datetime64("2024-03-01T06:00:00.000000001"))
    assert (batch.span[0], batch.window[0]) == ({"time": slice(0.5, 2.0)}, {"time": slice(0, 2)})
    assert (batch.sound.tolist(), batch.source) == ([[1, 2], [4, 5]], ["dawn", "dusk"])
    assert pickle.loads(pickle.dumps(batch)).name == batch.name


def test_fields_have_names_after_steps():
    found = [(batch.name, batch.sound.dtype, batch.sound.tolist()) for batch in fixture.after_steps()]
    assert found == [(["dawn"], torch.float32, [[1, 2, 3]]), (["dusk"], torch.float32, [[4, 5]])]


def test_padded_listed_boxed_and_mixed_batches():
    [speech] = fixture.ragged()
    assert [it.tolist() for it in speech.sounds] == [[[1, 2, 3], [4, 5, 0]], [3, 2], [0, 0]]
    assert (speech.sounds.lengths.dtype, [it.tolist() for it in speech.each]) == (torch.int64, [[1, 2, 3], [4, 5]])

    [boxes], [mixed] = fixture.boxed_and_mixed()
    assert (boxes.coordinates[1].tolist(), boxes.values.tolist()) == ([[1, 0, 2, 1]], [[0], [0.5]])
    assert (boxes.visible.tolist(), boxes.counts.tolist()) == ([[False], [True]], [0, 1])
    blend = mixed.weights * torch.arange(2) + (1 - mixed.weights) * mixed.partners
    assert torch.allclose(mixed.inputs[:, 0, 0], blend) and torch.allclose(mixed.targets[:, 1], blend)


def test_kept_tensors_outlive_later_epochs_and_the_loader():
    loader = fixture.large()
    kept = [(images[1:], ids[1:]) for _, images, ids in loader]
    for _ in range(3):
        for _, images, _ in loader:
            images.fill_(-1)
    del loader
    gc.collect()
    assert len(list(fixture.large())) == 8
    assert all((images == ids[:, None, None]).all() for images, ids in kept)


def test_memory_returns_to_the_pool():
    loader = fixture.large()
    batches = list(loader)
    addresses = {address for [address], *_ in batches}
    del batches
    # These would get the memory if it had been freed.
    others = [np.ones(2**20, "u1") for _ in range(32)]
    [address], *_ = next(iter(loader))
    assert address in addresses and not addresses & {it.ctypes.data for it in others}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat_over_a_hundred_epochs():
    def resident_mib():
        return int(Path("/proc/self/statm").read_text().split()[1]) / 256

    loader, sizes = fixture.large(), []
    for _ in range(110):
        assert sum(len(ids) for *_, ids in loader) == 32
        next(iter(loader))
        sizes.append(resident_mib())
    assert max(sizes[10:]) - sizes[10] < 24
