"""Writes the files beside it with pyarrow, in forms that patchframe does not write."""

from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent


def write(name: str, columns: dict[str, object], **options: bool) -> None:
    path = HERE / f"{name}.parquet"
    pq.write_table(pa.table(columns), path, compression="none", write_statistics=False, **options)


if __name__ == "__main__":
    time, usual = pa.timestamp("us"), datetime(2020, 1, 1, tzinfo=UTC)
    times = {
        "from": pa.array([usual, datetime(1969, 12, 31, 23, 59, 59, 500_000, tzinfo=UTC)], time),
        "to": pa.array([None, datetime(9999, 12, 31, tzinfo=UTC)], time),
        "all": pa.array([[usual], [usual, datetime(1, 1, 1, tzinfo=UTC)]], pa.list_(time)),
    }
    write("int96", times, use_deprecated_int96_timestamps=True, store_schema=False)
    plain = {"use_dictionary": False, "store_schema": False}
    write("checksums", {"n": [0x1111, 0x2222, 0x3333]}, write_page_checksum=True, **plain)
    write("lines", {"text": [f"old is the word of line {at}" for at in range(50)]}, **plain)
    write("narrow", {"name": pa.array(["a"], pa.string()), "n": pa.array([1], pa.int32())})
    write("wide", {"n": [2**40], "name": pa.array(["b"], pa.large_string())})
