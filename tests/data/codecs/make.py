"""Writes the files beside it, in which the element at position `n` is `n * n // 50 % 100`."""

import shutil
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numcodecs
import numpy as np
import tifffile
import zarr
from PIL import Image

HERE = Path(__file__).parent
VALUES = (np.arange(12 * 25) ** 2 // 50 % 100).reshape(12, 25)

FILTERS: dict[str, Any] = {
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(64, "lz4"),
    "bitshuffle-zstd": hdf5plugin.Bitshuffle(cname="zstd"),
    "blosc-snappy": hdf5plugin.Blosc("snappy"),
    "bzip2": hdf5plugin.BZip2(),
    "lz4": hdf5plugin.LZ4(nbytes=500),
    "scale-offset": {"scaleoffset": 0},
    "szip": {"compression": "szip"},
    "zstd": hdf5plugin.Zstd(),
}
for name, options in FILTERS.items():
    with h5py.File(HERE / f"{name}.h5", "w", libver="v110", meta_block_size=0) as file:
        file.create_dataset("data", data=VALUES.astype(">i4"), chunks=VALUES.shape, **options)

CODECS: dict[str, tuple[str, list[Any]]] = {
    "casts": ("i4", [numcodecs.AsType("f8", "i4"), numcodecs.Delta("f8", "f4"), numcodecs.LZMA(preset=0)]),
    "checksums": ("u1", [numcodecs.Adler32(), numcodecs.CRC32(), numcodecs.JenkinsLookup3(), numcodecs.Fletcher32()]),
    "scaled": ("f4", [numcodecs.FixedScaleOffset(50, 2, "f4", ">i2"), numcodecs.Delta(">i2"), numcodecs.Base64()]),
    "bits": ("?", [numcodecs.PackBits()]),
}
for name, (dtype, codecs) in CODECS.items():
    store, values = HERE / f"{name}.zarr", (VALUES % 2 if dtype == "?" else VALUES).astype(dtype)
    shutil.rmtree(store, ignore_errors=True)
    zarr.create_array(store, data=values, chunks=VALUES.shape, filters=codecs, compressors=None, zarr_format=2)
    (store / ".zattrs").unlink()

pixels = VALUES.astype("u1")
plain: dict[str, Any] = {"metadata": None, "software": False, "rowsperstrip": 8}
tifffile.imwrite(HERE / "lerc.tif", pixels, compression="lerc", compressionargs={"compression": "zstd"}, **plain)
tifffile.imwrite(HERE / "lzma.tif", pixels, compression="lzma", compressionargs={"level": 0}, predictor=True, **plain)
tifffile.imwrite(HERE / "webp.tif", np.dstack([pixels] * 3), compression="webp", **plain)
for name, tags in {"tiff_ccitt": {}, "group3": {292: 1, 266: 2}, "group4": {278: 8}}.items():
    Image.fromarray(VALUES % 2 == 1).save(HERE / f"fax-{name}.tif", compression=name, tiffinfo=tags)
