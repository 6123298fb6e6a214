"""Compares the codecs of TIFF, HDF5 and Zarr, and SAC and SEG-Y, with the libraries that write them."""

import itertools
import shutil
import warnings
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import imagecodecs.numcodecs
import netCDF4
import numcodecs
import numpy as np
import obspy
import rasterio
import segyio
import tifffile
import zarr
from comparison import Comparison
from numpy.typing import NDArray
from PIL import Image
from zarr.codecs import BytesCodec
from zarr.codecs import numcodecs as wrapped

warnings.simplefilter("ignore")
check = Comparison()


def fresh(name: str) -> Path:
    path = check.folder / name
    shutil.rmtree(path, ignore_errors=True)
    return path


def scene(bands: int, dtype: str) -> NDArray[Any]:
    """Smooth values with some noise, and a flat corner."""
    y, x = np.mgrid[:70, :90]
    waves = np.stack([60 + 50 * np.sin(x / (9 + band)) * np.cos(y / 11) for band in range(bands)])
    waves += check.random.random(waves.shape) * 4
    waves[:, :35, :40] = 7
    return (waves - 60 * (np.dtype(dtype).kind != "u")).astype(dtype)


def by_gdal(name: str, values: NDArray[Any], **options: object) -> None:
    path, (count, height, width) = fresh(f"{name}.tif"), values.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=values.dtype, **options) as file:
        file.write(values)
    with rasterio.open(path) as file:
        check.array(path, file.read(), windows=1)


def tiff() -> None:
    tiles = {"tiled": True, "blockxsize": 32, "blockysize": 48}
    layouts: list[dict[str, Any]] = [{"blockysize": 16}, tiles, {"interleave": "band", "endianness": "big"}]
    kinds = zip(["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"], itertools.cycle(layouts))
    for (dtype, layout), codec in zip(kinds, itertools.cycle(["lerc", "lerc_deflate", "lerc_zstd", "lerc"])):
        by_gdal(f"{codec}_{dtype}", scene(3, dtype), compress=codec, **layout)
        by_gdal(f"lossy_{codec}_{dtype}", scene(1, dtype), compress=codec, max_z_error=1.5, **tiles)
        by_gdal(f"lzma_{dtype}", scene(2, dtype), compress="lzma", predictor=2 + (dtype[0] == "f"), **layout)
    for bands, is_shared in [(1, True), (3, True), (3, False)]:
        holed = scene(bands, "f4")
        holed[: bands if is_shared else 1, 10:50, 20:30] = np.nan
        by_gdal(f"lerc_holes_{bands}_{is_shared}", holed, compress="lerc", **tiles)
    for name, alpha in {"opaque": 255, "binary": (scene(1, "u1")[0] > 50) * 255, "graded": scene(1, "u1")[0]}.items():
        clear = scene(4, "u1")
        clear[3] = alpha
        for codec in ("lerc", "webp"):
            by_gdal(f"{codec}_{name}", clear, compress=codec, photometric="rgb", alpha="yes", **tiles)
    by_gdal("webp_strips", scene(3, "u1"), compress="webp", blockysize=16)
    by_gdal("webp_lossless", scene(3, "u1"), compress="webp", webp_lossless=True, **tiles)

    bits = scene(1, "u1") % 8 > 3
    for codec, layout in itertools.product(["ccittrle", "ccittfax3", "ccittfax4"], layouts[:2]):
        by_gdal(f"{codec}_{len(layout)}", bits.astype("u1"), compress=codec, nbits=1, **layout)
    faxes = [("group3", {292: 1}), ("group3", {292: 4}), ("group3", {292: 5, 266: 2}), ("group4", {266: 2})]
    for number, (codec, tags) in enumerate(faxes):
        path = fresh(f"pillow_{number}.tif")
        Image.fromarray(bits[0]).save(path, compression=codec, tiffinfo=tags)
        with rasterio.open(path) as file:
            check.array(path, file.read(), windows=1)
    for codec, dtype in [("lerc", "f4"), ("lerc", "u2"), ("lzma", "i2"), ("webp", "u1")]:
        path, values = fresh(f"tifffile_{codec}_{dtype}.tif"), scene(3, dtype).transpose(1, 2, 0)
        tifffile.imwrite(path, values, compression=codec, photometric="rgb", rowsperstrip=32)
        check.array(path, tifffile.imread(path).transpose(2, 0, 1), windows=1)


def hdf5() -> None:
    plugin = hdf5plugin
    filters: list[Any] = [plugin.Zstd(), plugin.LZ4(), plugin.LZ4(nbytes=200), plugin.BZip2()]
    filters += [plugin.Bitshuffle(block, name) for block in (0, 64) for name in ("none", "lz4", "zstd")]
    inner: list[Any] = ["blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"]
    filters += [plugin.Blosc(name, shuffle=shuffle) for name in inner for shuffle in range(3)]
    filters += [{**plugin.Zstd(), "shuffle": True, "fletcher32": True}]
    cases = list(zip(filters, itertools.cycle(["u1", ">i2", "f4", "f8", "<u2"])))
    szip = itertools.product([("nn", 8), ("ec", 32), ("nn", 10)], ["u1", ">i2", "i4", "f8"])
    cases += [({"compression": "szip", "compression_opts": options}, dtype) for options, dtype in szip]
    cases += [({"scaleoffset": 0}, dtype) for dtype in ("u1", "i1", ">i2", "u4", "i8")]
    cases += [({"scaleoffset": 2, "fillvalue": -53}, dtype) for dtype in ("f4", ">f8")]
    cases += [({"scaleoffset": 12, "fillvalue": -53, "compression": "gzip", "shuffle": True}, "i4")]
    path = fresh("filters.h5")
    with h5py.File(path, "w") as file:
        for number, (options, dtype) in enumerate(cases):
            chunks = (41, 53) if number % 2 else (64, 64)
            file.create_dataset(str(number), data=scene(1, dtype)[0], chunks=chunks, **options)
    with h5py.File(path) as file:
        for name in file:
            check.array(path, file[name][()], "--variable", name, windows=int(name) % 3 // 2)


def zarr_2() -> None:
    n, images = numcodecs, imagecodecs.numcodecs
    images.register_codecs(verbose=False)
    chained = [{"id": 3, "dist": 4}, {"id": 0x21, "preset": 1}]
    cases: list[tuple[str, list[Any], Any]] = [
        ("i4", [], n.BZ2()),
        ("i4", [], n.LZMA()),
        ("i4", [], n.LZMA(format=2)),
        ("i4", [], n.LZMA(format=3, filters=chained)),
        ("i4", [], n.LZMA(format=3, filters=chained[1:])),
        ("u2", [n.Adler32(), n.CRC32("end"), n.CRC32C("start")], n.CRC32()),
        ("u1", [n.Fletcher32(), n.JenkinsLookup3(5), n.Zlib()], n.Base64()),
        ("?", [n.PackBits()], n.Zstd()),
        (">i4", [n.Delta(">i4")], None),
        ("i8", [n.Delta("i8", "i1"), n.Shuffle(0)], n.LZ4()),
        ("f2", [n.Delta("f2")], None),
        ("f4", [n.Delta("f4")], None),
        ("f8", [n.Delta("f8", "f4")], n.Blosc()),
        ("f4", [n.FixedScaleOffset(-60.1, 1.7, "f4", "u1")], n.GZip()),
        ("f8", [n.FixedScaleOffset(0.3, 100, "f8", ">i2"), n.Delta(">i2")], n.Zstd()),
        ("f4", [n.FixedScaleOffset(0.1, 3.3, "f4")], None),
        ("i4", [n.FixedScaleOffset(3, 0.3, "i4", "i1")], None),
        ("f8", [n.Quantize(2, "f8", "f2")], None),
        ("i1", [n.AsType("f8", "i1")], n.Zlib()),
        ("u2", [], images.Lzw()),
        ("u1", [], images.Packbits()),
        ("f4", [images.Bitshuffle(itemsize=4)], n.LZ4()),
        ("f4", [], images.Lerc()),
        ("u1", [], images.Webp(lossless=True)),
    ]
    for number, (dtype, filters, compressor) in enumerate(cases):
        path, values = fresh(f"two_{number}.zarr"), scene(3, "i1" if dtype == "?" else dtype).transpose(1, 2, 0)
        values = values > 0 if dtype == "?" else values
        options: dict[str, Any] = {"filters": filters, "compressors": compressor, "zarr_format": 2}
        zarr.create_array(path, data=np.ascontiguousarray(values), chunks=(41, 53, 3), **options)
        check.array(path, np.asarray(zarr.open_array(path)), windows=number % 2)
    path = fresh("netcdf.zarr")
    with netCDF4.Dataset(f"file://{path}#mode=zarr,file", "w") as file:
        file.createDimension("x", 8)
        file.createVariable("v", "i4", ("x",), zlib=True, shuffle=True)[:] = range(8)
    check.array(path, np.arange(8), "--variable", "v")


def zarr_3() -> None:
    w, big = wrapped, BytesCodec(endian="big")
    cases: list[tuple[str, dict[str, Any]]] = [
        ("i4", {"compressors": [w.BZ2(), w.CRC32(), w.Adler32()]}),
        ("i4", {"compressors": [w.LZMA(), w.Fletcher32(), w.JenkinsLookup3()], "shards": (82, 53)}),
        ("i4", {"filters": [w.Delta(dtype="i4", astype="i2")], "serializer": big}),
        ("f4", {"filters": [w.FixedScaleOffset(offset=-60, scale=2, dtype="f4", astype="u1")]}),
        ("f8", {"filters": [w.FixedScaleOffset(offset=0, scale=9, dtype="f8", astype="i2")], "serializer": big}),
        ("f8", {"filters": [w.AsType(encode_dtype="f4", decode_dtype="f8")], "shards": (82, 53)}),
        ("f4", {"filters": [w.BitRound(keepbits=3)], "serializer": big}),
        ("?", {"filters": [w.PackBits()]}),
    ]
    for number, (dtype, options) in enumerate(cases):
        path = fresh(f"three_{number}.zarr")
        values = scene(1, "i1")[0] > 0 if dtype == "?" else scene(1, dtype)[0]
        zarr.create_array(path, data=values, chunks=(41, 53), **options)
        # zarr-python misreads what it writes with a filter before big-endian bytes.
        options.pop("serializer", None)
        check.array(path, np.asarray(zarr.create_array({}, data=values, chunks=(41, 53), **options)), windows=1)


def sac() -> None:
    start = obspy.UTCDateTime("2020-02-29T23:59:58.123456")
    for rate, order in zip([100, 0.1, 25, 62.5, 2000, 1 / 60], itertools.cycle("<>")):
        path = fresh(f"{rate}.sac")
        header = {"network": "IU", "station": "COLA", "location": "00", "channel": "BHZ", "sampling_rate": rate}
        trace = obspy.Trace(scene(1, "f4").ravel(), {**header, "starttime": start, "sac": {"stla": 64.5, "t1": 3}})
        trace.write(str(path), "SAC", byteorder=order)
        [trace] = obspy.read(path)
        check.array(path, trace.data[None], windows=1)
        found = check.inspect(path)
        check.expect(obspy.UTCDateTime(found["start_time"]) == trace.stats.starttime, f"the start of {path.name}")
        check.expect(abs(found["sample_rate"] / trace.stats.sampling_rate - 1) < 1e-12, f"the rate of {path.name}")
        named = [found[name] for name in ("channels", "stla", "t1")]
        check.expect(named == [[trace.id], 64.5, 3], f"the attributes of {path.name}")


def segy() -> None:
    formats = {1: "f4", 2: "i4", 3: "i2", 5: "f4", 6: "f8", 8: "i1", 9: "i8", 10: "u4", 11: "u2", 12: "u8", 16: "u1"}
    for (code, dtype), endian in itertools.product(formats.items(), ["big", "little"]):
        path, values, spec = fresh(f"{code}_{endian}.sgy"), scene(1, dtype)[0], segyio.spec()
        spec.format, spec.samples, spec.tracecount = code, np.arange(90) * 2, 70
        spec.endian, spec.ext_headers = endian, code % 3
        with segyio.create(path, spec) as file:
            file.trace = values * 10.0 ** check.random.integers(-20, 20, values.shape) if code == 1 else values
        with segyio.open(path, ignore_geometry=True, endian=endian) as file:
            check.array(path, file.trace.raw[:], windows=1)
            found, text = check.inspect(path), bytes(file.text[0][:80]).decode()
            check.expect(found["sample_rate"] == 1e6 / segyio.dt(file), f"the rate of {path.name}")
            check.expect(found["text"].split("\n")[0] == text.rstrip(), f"the text of {path.name}")
    for (code, dtype), order in itertools.product([(1, "f4"), (2, "i4"), (3, "i2"), (5, "f4")], "<>"):
        path = fresh(f"obspy_{code}_{order == '<'}.segy")
        traces = [obspy.Trace(row, {"sampling_rate": 250}) for row in scene(1, dtype)[0]]
        obspy.Stream(traces).write(path, "SEGY", data_encoding=code, byteorder=order)
        check.array(path, np.stack([trace.data for trace in obspy.read(path)]), windows=1)


tiff()
hdf5()
zarr_2()
zarr_3()
sac()
segy()
check.finish()
