"""Compares JPEG 2000, WebP, TIFF stacks, OME-Zarr and the files beside a TIFF with their reference readers."""

import warnings
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import rasterio
import tifffile
import zarr
from comparison import Comparison
from numpy.typing import NDArray
from PIL import Image

warnings.simplefilter("ignore")
check = Comparison()
UTM = rasterio.Affine(10, 0, 5e5, 0, -10, 4e6)
DIMS = {"T": "time", "C": "band", "Z": "z", "Y": "y", "X": "x"}


def picture(bands: int, dtype: str = "u1", gain: int = 1, rows: int = 70, columns: int = 90) -> NDArray[Any]:
    y, x = np.mgrid[:rows, :columns]
    waves = np.stack([120 + 100 * np.sin(x / (9 + 3 * b) + b) * np.cos(y / (11 + b)) for b in range(bands)])
    return ((waves + check.random.integers(8, size=waves.shape)) * gain).astype(dtype)


def noise(*shape: int) -> NDArray[Any]:
    return check.random.integers(1 << 16, size=shape, dtype="u2")


def facts(path: Path, *options: object, **right: object) -> None:
    got = check.inspect(path, *options)
    for name, value in right.items():
        if name == "geotransform":
            is_right = name in got and np.allclose(got[name], np.array(value), rtol=1e-12, atol=1e-12)
        else:
            is_right = got.get(name) == value
        check.expect(is_right, f"{path.name} has the {name} {got.get(name)}, not {value}")


def by_gdal(name: str, pixels: NDArray[Any], **options: object) -> Path:
    path, (count, height, width) = check.folder / name, pixels.shape
    with rasterio.open(path, "w", count=count, height=height, width=width, dtype=pixels.dtype, **options) as file:
        file.write(pixels)
    return path


def like_gdal(path: Path, level: int = 0, tolerance: float = 0) -> None:
    with rasterio.open(path, **({"overview_level": level - 1} if level else {})) as file:
        check.array(path, file.read(), "--overview", level, tolerance=tolerance, windows=1)
        epsg = file.crs and file.crs.to_epsg()
        facts(path, "--overview", level, geotransform=file.transform.to_gdal(), epsg=epsg)


def jpeg2000_by_gdal() -> None:
    lossless, tiles = {"reversible": True, "quality": 100}, {"blockxsize": 32, "blockysize": 32}
    turned, degrees = rasterio.Affine(10, 1, 4e6, 2, -20, 3e6), rasterio.Affine(0.1, 0, 5, 0, -0.2, 40)
    cases: dict[str, tuple[NDArray[Any], dict[str, object]]] = {
        "sentinel": (picture(1, "u2", 100), {**lossless, **tiles, "nbits": 15, "geojp2": False, "plt": True}),
        "listed": (picture(3), {**lossless, **tiles, "tlm": True, "tileparts": "RESOLUTIONS", "resolutions": 3}),
        "signed": (picture(2, "i2", -100), {**lossless, "gmljp2": False, "progression": "CPRL"}),
        "deep": (picture(1, "u4", 4000), {**lossless, "nbits": 20, "progression": "RPCL", **tiles}),
        "lossy": (picture(3), {"quality": 40}),
        "lossy_tiles": (picture(4, "u2", 50), {"quality": "10,30", **tiles}),
        "degrees": (picture(1), {**lossless, "geojp2": False, "crs": "EPSG:4326", "transform": degrees}),
        "north_first": (picture(1), {**lossless, "geojp2": False, "crs": "EPSG:3035", "transform": turned}),
        "gml_2": (picture(1), {**lossless, "geojp2": False, "gmljp2v2_def": True}),
        "trailing": (picture(1), {**lossless, "geoboxes_after_jp2c": True}),
    }
    for name, (pixels, options) in cases.items():
        usual = {"driver": "JP2OpenJPEG", "crs": "EPSG:32633", "transform": UTM}
        like_gdal(by_gdal(f"{name}.jp2", pixels, **(usual | options)), tolerance="lossy" in name)
    large = picture(1, "u2", 100, rows=256, columns=320)
    options = {**lossless, "blockxsize": 128, "blockysize": 128, "resolutions": 4}
    like_gdal(by_gdal("levels.jp2", large, driver="JP2OpenJPEG", crs="EPSG:32633", transform=UTM, **options), 1)

    path = check.folder / "palette.jp2"
    with rasterio.open(path, "w", "JP2OpenJPEG", 9, 7, 1, dtype="uint8", **lossless) as file:
        file.write(picture(1, rows=7, columns=9) % 2)
        file.write_colormap(1, {0: (1, 2, 3), 1: (4, 5, 6)})
    with rasterio.open(path) as file:
        check.array(path, file.read(), windows=0)
    check.expect(check.inspect(path)["palette"][:2] == [[1, 2, 3, 255], [4, 5, 6, 255]], "the palette")


def bands_first(pixels: NDArray[Any] | Image.Image) -> NDArray[Any]:
    return np.atleast_3d(np.array(pixels)).transpose(2, 0, 1)


def by_pillow(name: str, pixels: NDArray[Any], options: dict[str, Any]) -> Path:
    Image.fromarray(pixels.transpose(1, 2, 0).squeeze()).save(check.folder / name, **options)
    return check.folder / name


def jpeg2000_by_pillow() -> None:
    shifted = {"offset": (7, 5), "tile_offset": (3, 2), "tile_size": (35, 27), "num_resolutions": 3}
    cases: dict[str, tuple[NDArray[Any], dict[str, Any]]] = {
        "grey.j2k": (picture(1, "u2", 250), {}),
        "colour.jp2": (picture(3), {"mct": 1, "tile_size": (50, 33), "num_resolutions": 3}),
        "alpha.jp2": (picture(4), {"irreversible": True, "quality_layers": [20, 5]}),
        "shifted.jp2": (picture(2), {**shifted, "progression": "PCRL"}),
        "lossy.j2k": (picture(3), {**shifted, "irreversible": True, "mct": 1}),
    }
    for name, (pixels, options) in cases.items():
        path = by_pillow(name, pixels, options)
        right = bands_first(imagecodecs.jpeg2k_decode(path.read_bytes()))
        check.array(path, right, tolerance="irreversible" in options, windows=1)
    facts(check.folder / "alpha.jp2", alpha_band=3)
    with Image.open(check.folder / "colour.jp2") as half:
        half.reduce = 1  # type: ignore[method-assign, assignment]
        half.load()
        check.array(check.folder / "colour.jp2", bands_first(half), "--overview", 1)


def webp() -> None:
    kinds: dict[str, dict[str, Any]] = {"lossless": {"lossless": True}, "lossy": {"quality": 70}}
    for bands in (3, 4):
        for kind, options in kinds.items():
            path = by_pillow(f"{kind}_{bands}.webp", picture(bands, rows=71, columns=93), options)
            check.array(path, bands_first(Image.open(path)), windows=1)
    path = by_gdal("gdal.webp", picture(3), driver="WEBP")
    with rasterio.open(path) as file:
        check.array(path, file.read(), windows=1)


def like_tifffile(path: Path, series: int = 0, level: int = 0) -> None:
    with tifffile.TiffFile(path) as file:
        found = file.series[series].levels[level]
        pixels, axes = found.asarray(), found.axes.replace("S", "C")
    if "C" not in axes:
        pixels, axes = pixels[None], "C" + axes
    order = [letter for letter in DIMS if letter in axes]
    options = ("--variable", series, "--overview", level)
    check.array(path, pixels.transpose([axes.index(letter) for letter in order]), *options, windows=1)
    facts(path, *options, dims=[DIMS[letter] for letter in order])


def stacks() -> None:
    path = check.folder / "pillow.tif"
    pages = [Image.fromarray(page) for page in picture(5)]
    pages[0].save(path, save_all=True, append_images=pages[1:], compression="tiff_lzw")
    check.array(path, tifffile.imread(path))

    path = check.folder / "appended.tif"
    for number, page in enumerate(noise(4, 9, 11)):
        tifffile.imwrite(path, page, append=number > 0)
    check.array(path, tifffile.imread(path, key=range(4)))

    for kind, axes, shape in [("ome", "ZTCYX", (2, 3, 4)), ("shaped", "CZYX", (2, 5)), ("imagej", "TZCYX", (2, 4, 3))]:
        for truncate in [False] if kind == "ome" else [False, True]:
            path = check.folder / f"{kind}_{truncate}.tif"
            sizes = {"spacing": 3, "unit": "um", "PhysicalSizeZ": 3, "PhysicalSizeY": 0.25, "PhysicalSizeX": 0.5}
            options: dict[str, Any] = {kind: True, "truncate": truncate, "photometric": "minisblack"}
            tifffile.imwrite(path, noise(*shape, 9, 11), resolution=(2, 4), metadata={"axes": axes, **sizes}, **options)
            like_tifffile(path)
            facts(path, voxel_size=None if kind == "shaped" else {"x": 0.5, "y": 0.25, "z": 3})

    path = check.folder / "pyramid.ome.tif"
    with tifffile.TiffWriter(path, bigtiff=True, byteorder=">") as writer:
        options = {"tile": (16, 16), "compression": "zlib", "photometric": "minisblack"}
        metadata = {"axes": "CZYX", "Channel": {"Name": ["DAPI", "GFP"]}}
        writer.write(noise(2, 3, 40, 48), subifds=2, metadata=metadata, **options)
        for times in (2, 4):
            writer.write(noise(2, 3, 40 // times, 48 // times), subfiletype=1, **options)
        writer.write(noise(2, 9, 11, 3), photometric="rgb", metadata={"axes": "TYXS"})
    for series, level in [(0, 0), (0, 2), (1, 0)]:
        like_tifffile(path, series, level)
    facts(path, band_names=["DAPI", "GFP"], overviews=2)


def ome_zarr() -> None:
    axes = [{"name": "c", "type": "channel"}] + [{"name": n, "type": "space", "unit": "nanometer"} for n in "zyx"]
    scales = [[{"type": "scale", "scale": [1, 2000, 500 << n, 500 << n]}] for n in range(2)]
    datasets = [{"path": str(n), "coordinateTransformations": scale} for n, scale in enumerate(scales)]
    image = {"multiscales": [{"axes": axes, "datasets": datasets}]}
    layouts: dict[str, tuple[Any, Any, dict[str, Any]]] = {
        "0.4": (2, image, {"chunk_key_encoding": {"name": "v2", "separator": "/"}}),
        "0.5": (3, {"ome": {"version": "0.5", **image}}, {"dimension_names": list("czyx"), "shards": (1, 4, 16, 16)}),
    }
    for version, (number, attributes, options) in layouts.items():
        path = check.folder / f"{version}.ome.zarr"
        group = zarr.open_group(path, mode="w", zarr_format=number, attributes=attributes)
        for level in range(2):
            pixels = noise(2, 5, 20 >> level, 24 >> level)
            group.create_array(str(level), data=pixels, chunks=(1, 2, 8, 8), **options)
            check.array(path, pixels, "--overview", level, windows=1)
        facts(path, "--overview", 1, dims=["band", "z", "y", "x"], voxel_size={"x": 1, "y": 1, "z": 2})


def beside() -> None:
    path = by_gdal("plain.tif", picture(2, rows=150, columns=190), profile="BASELINE", tfw=True, transform=UTM)
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(path, "r+") as file:
        file.build_overviews([2, 4], rasterio.enums.Resampling.average)
    check.expect(path.with_suffix(".tif.ovr").exists(), "GDAL writes an .ovr file")
    for level in range(3):
        like_gdal(path, level)


if __name__ == "__main__":
    for compare in (jpeg2000_by_gdal, jpeg2000_by_pillow, webp, stacks, ome_zarr, beside):
        compare()
    check.finish()
