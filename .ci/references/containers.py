"""Arrays in tar, zip and Parquet files, and tables in workbooks and gzipped text, from their usual writers."""

import datetime
import io
import json
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
import tifffile
import zarr
from comparison import Comparison
from numpy.typing import NDArray
from PIL import Image

Arrays = dict[str, NDArray[Any]]


def loose_files(check: Comparison, folder: Path) -> Arrays:
    pixels = check.random.integers(0, 256, (3, 40, 48), "u1")
    sound = check.random.integers(-9000, 9000, (2, 3000)) / 32768
    long = "é" * 70 + "/b.flac"
    (folder / long).parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(
        folder / "a.tif", pixels, tile=(16, 16), compression="zlib", planarconfig="separate", photometric="rgb"
    )
    Image.fromarray(pixels.transpose(1, 2, 0)).save(folder / "a.png")
    soundfile.write(folder / "b.wav", sound.T, 8000)
    soundfile.write(folder / long, sound.T, 8000)
    sound = soundfile.read(folder / "b.wav")[0].T
    return {"a.tif": pixels, "a.png": pixels, "b.wav": sound, long: soundfile.read(folder / long)[0].T}


def archives(check: Comparison, folder: Path, arrays: Arrays) -> None:
    written = [check.folder / name for name in ("command.tar", "gnu.tar", "pax.tar", "stored.zip", "deflated.zip")]
    subprocess.run(["tar", "-cf", written[0], "-C", folder, "."], check=True)
    for path, dialect in zip(written[1:3], (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT), strict=True):
        with tarfile.open(path, "w", format=dialect) as tar:
            tar.add(folder, "")
    for path, method in zip(written[3:], (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), strict=True):
        with zipfile.ZipFile(path, "w", method) as archive:
            for name in arrays:
                with archive.open(name, "w", force_zip64=name == "b.wav") as member:
                    member.write((folder / name).read_bytes())
    for path in written:
        for name, right in arrays.items():
            check.array(path / name, right, windows=1)

    with zarr.storage.ZipStore(check.folder / "a.zarr.zip", mode="w") as store:
        zarr.create_array(store, data=arrays["a.tif"], chunks=(1, 16, 16))
    check.array(check.folder / "a.zarr.zip", arrays["a.tif"])


def columns(check: Comparison, folder: Path, arrays: Arrays) -> None:
    """Laid out as Hugging Face does, and as plain bytes."""
    files = [{"bytes": (folder / name).read_bytes(), "path": name} for name in arrays]
    table = pa.table({"file": files, "raw": pa.array([file["bytes"] for file in files], pa.large_binary())})
    ways: list[dict[str, Any]] = [
        {"compression": "snappy"},
        {"compression": "none", "use_dictionary": False, "data_page_size": 1, "write_batch_size": 1},
        {"compression": "zstd", "data_page_version": "2.0"},
    ]
    for number, way in enumerate(ways):
        pq.write_table(table, check.folder / f"{number}.pq", row_group_size=3, **way)
        for row, right in enumerate(arrays.values()):
            check.array(check.folder / f"{number}.pq/{('file', 'raw')[(row + number) % 2]}/{row}", right, windows=1)


def tables(check: Comparison) -> None:
    day = datetime.date(2024, 2, 29)
    frame = pd.DataFrame(
        {"id": ["007", 'a, "b"\né'], "gain": [0.1 + 0.2, None], "n": [2**40, -1], "ok": [True, False], "day": day}
    )
    right: list[dict[str, Any]] = [
        {"id": "007", "gain": 0.1 + 0.2, "n": 2**40, "ok": True, "day": "2024-02-29"},
        {"id": 'a, "b"\né', "gain": None, "n": -1, "ok": False, "day": "2024-02-29"},
    ]
    frame.to_csv(check.folder / "t.csv.gz", index=False)
    frame.to_excel(check.folder / "openpyxl.xlsx", index=False, engine="openpyxl")
    frame.to_excel(check.folder / "xlsxwriter.xlsx", index=False, engine="xlsxwriter", startrow=2, startcol=1)
    old = openpyxl.load_workbook(io.BytesIO((check.folder / "openpyxl.xlsx").read_bytes()))
    old.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    old.create_sheet("Hidden").append(["x"])
    old["Hidden"].sheet_state = "hidden"
    old.save(check.folder / "1904.xlsx")
    for name in ("t.csv.gz", "openpyxl.xlsx", "xlsxwriter.xlsx", "1904.xlsx"):
        rows = [json.loads(line) for line in check.run("show", "--json", check.folder / name).splitlines()]
        # A workbook's writer rounds to 16 digits.
        stored = right[0]["gain"] if name.endswith("gz") else 0.3
        check.expect(rows == [right[0] | {"gain": stored}, right[1]], f"{name} gives {rows}")


def main() -> None:
    check = Comparison()
    folder = check.folder / "loose"
    shutil.rmtree(folder, ignore_errors=True)
    arrays = loose_files(check, folder)
    archives(check, folder, arrays)
    columns(check, folder, arrays)
    tables(check)
    check.finish()


if __name__ == "__main__":
    main()
