"""Epochs, checkpoints, and PyTorch's DataLoader."""

import copy
import io
import itertools
import pickle

import fixture
import pytest
import torch
from torch.utils.data import DataLoader


def rows(batches):
    return [(ids.tolist(), draws.tolist()) for _, ids, draws in batches]


def joined(lists):
    return [item for items in lists for item in items]


def counting():
    return fixture.counting(10, 4)


def epochs(count):
    loader = counting()
    return [rows(loader) for _ in range(count)]


def test_each_pass_is_the_next_epoch_unless_one_is_set():
    loader, expected = counting(), epochs(4)
    assert len(loader) == 3
    assert all(sorted(joined(ids for ids, _ in epoch)) == list(range(10)) for epoch in expected)
    assert all(a != b for a, b in itertools.combinations(expected, 2))
    for number in (2, 2, 0):
        loader.set_epoch(number)
        assert rows(loader) == expected[number]
    iter(loader)
    assert (loader.epoch, rows(itertools.islice(loader, 1))) == (1, expected[1][:1])
    assert rows(copy.deepcopy(loader)) == rows(loader) == expected[2]
    with pytest.raises(ValueError):
        loader.set_epoch(-1)


@pytest.mark.parametrize("sets_epochs", [False, True])
def test_a_state_resumes_from_anywhere(sets_epochs):
    def run(loader):
        for epoch in range(loader.epoch, 3):
            if sets_epochs:
                loader.set_epoch(epoch)
            yield [], loader.state_dict()
            for batch in loader:
                yield rows([batch]), loader.state_dict()
        yield [], loader.state_dict()

    unbroken = list(run(counting()))
    assert joined(batch for batch, _ in unbroken) == joined(epochs(3))
    for at, (_, state) in enumerate(unbroken):
        torch.save(state, file := io.BytesIO())
        loader = counting()
        loader.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
        assert loader.state_dict() == state
        assert joined(batch for batch, _ in run(loader)) == joined(batch for batch, _ in unbroken[at + 1 :])


def test_the_state_of_another_loader_is_refused():
    with pytest.raises(fixture.Error, match="batch size is 5, but the loader's is 4"):
        counting().load_state_dict(fixture.counting(10, 5).state_dict())
    with pytest.raises(fixture.Error, match="other rows"):
        counting().load_state_dict(fixture.counting(11, 4).state_dict())
    with pytest.raises(fixture.Error, match="not what a loader's `state_dict` gave"):
        counting().load_state_dict({"weights": 1})


def test_a_data_loader_without_workers_gives_the_same_epochs():
    wrapped = DataLoader(counting(), batch_size=None)
    assert (len(wrapped), [rows(wrapped), rows(wrapped)]) == (3, epochs(2))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loader_with_workers_refuses(start):
    with pytest.raises((fixture.Error, TypeError), match="num_workers=0"):
        list(DataLoader(counting(), batch_size=None, num_workers=2, multiprocessing_context=start))
    with pytest.raises(TypeError, match="state_dict"):
        pickle.dumps(counting())
