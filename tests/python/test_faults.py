"""Errors, panics, warnings, Ctrl-C and forks."""

import _thread
import multiprocessing
import pickle
import signal
import threading

import fixture
import numpy as np
import pyarrow as pa
import pytest


@pytest.mark.parametrize(("fault", "message"), [("error", "row 1: row one is bad"), ("panic", "row one is cursed")])
def test_a_failed_batch_raises_and_the_epoch_goes_on(fault, message):
    loader = fixture.faulty(fault)
    batches = iter(loader)
    assert next(batches).item() == 0
    with pytest.raises(fixture.Error, match=message):
        next(batches)
    assert loader.state_dict()["batches"] == 2
    assert [batch.item() for batch in batches] == [2, 3]


def test_skipped_rows_are_listed():
    loader = fixture.faulty("skipped")
    assert [batch.tolist() for batch in loader] == [[0], [], [2], [3]]
    assert pa.table(loader.skipped())["cause"].to_pylist() == ["row one is bad"]


@pytest.mark.filterwarnings("error")
def test_an_error_names_its_file(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros(3, "f4"))
    with pytest.raises(fixture.Error, match="a.npy.*float32") as raised:
        fixture.files(tmp_path)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.kind, error.file) == ("SchemaMismatch", tmp_path / "a.npy")


def test_bad_arguments_and_settings_raise_at_the_call():
    with pytest.raises(TypeError, match="argument `size` of `counting`"):
        fixture.counting(10, "four")
    with pytest.raises(OverflowError, match="argument `rank` of `counting`"):
        fixture.counting(10, 4, rank=-1)
    with pytest.raises(TypeError, match="missing.*size"):
        fixture.counting(10)
    with pytest.raises(fixture.Error, match="no rank 2 among 2"):
        fixture.counting(10, 4, 2, 2)
    with pytest.raises(fixture.Error, match="panicked.*negative"):
        fixture.sleep(-1)


def test_warnings_are_pythons_and_point_at_the_caller():
    with pytest.warns(fixture.DataWarning, match="window") as caught:
        fixture.windows(fixture.calls(), 3)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("wait", [lambda: list(fixture.faulty("slow")), lambda: fixture.sleep(600)])
def test_other_threads_run_during_a_wait_and_ctrl_c_ends_it(wait):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in a shell's background ignores it.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        wait()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_in_an_epoch_harms_neither_process():
    def ids(batches):
        return [int(id) for *_, own in batches for id in own]

    def child():
        with pytest.raises(fixture.Error, match="parent process"):
            next(batches)
        loader.set_epoch(0)
        assert ids(loader) == ids(fixture.large().numpy()) == expected

    expected, loader = ids(fixture.large()), fixture.large().numpy()
    batches = iter(loader)
    first = next(batches)
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert (process.exitcode, ids([first, *batches])) == (0, expected)
