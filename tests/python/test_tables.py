"""Datasets to and from Polars, pandas and pyarrow."""

import fixture
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

LABELS = {"id": [1, 2, 3], "weight": [0.5, 1.5, 2.5], "note": ["a", None, "c"], "unused": [7, 8, 9]}


@pytest.mark.parametrize("read", [pa.table, pl.DataFrame, pd.DataFrame.from_arrow])
def test_plain_columns_open(read):
    calls = fixture.calls()
    table = pa.table(read(calls))
    assert (len(calls), "sound" in repr(calls), "sound" in table.column_names) == (2, True, False)
    assert table.select(["name", "class", "heard"]).to_pydict() == {
        "name": ["dawn", "dusk"],
        "class": ["Wren", "Owl"],
        "heard": [None, "Owl"],
    }


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pd.DataFrame])
def test_a_table_comes_in_as_its_struct(make):
    heavy = fixture.heavy(make(LABELS), from_=1)
    assert pa.table(heavy).to_pydict() == {"id": [2, 3], "weight": [1.5, 2.5], "note": [None, "c"]}
    assert len(fixture.heavy(heavy, 2)) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [({"weight": ["x", "y", "z"]}, "weight"), ({"weight": [1.0, None, 2.0]}, "weight"), ({"id": [1, 1, 2]}, "1")],
)
def test_a_table_that_does_not_fit_is_refused(change, message):
    with pytest.raises(fixture.Error, match=f"(?s)argument `labels` of `heavy`.*{message}"):
        fixture.heavy(pl.DataFrame(LABELS | change), 0)


def test_other_things_are_refused():
    with pytest.raises(TypeError, match="expected a table.*found dict"):
        fixture.heavy(LABELS, 0)
    with pytest.raises(fixture.Error, match="weight"):
        fixture.heavy(fixture.calls(), 0)
    with pytest.raises(fixture.Error, match="cannot hold the field `sound"):
        fixture.windows(pa.table(fixture.calls()), 2)
