#!/usr/bin/env python3
"""`write FOLDER` saves what pyproj, GDAL and pycocotools make of made-up maps, for a test to compare.

`check FOLDER` then has GDAL read the files that the test wrote.
"""

import argparse
import json
import warnings
from pathlib import Path

import geopandas
import numpy as np
import pycocotools.mask
import pyproj
import rasterio
import shapely
from rasterio.features import rasterize
from rasterio.warp import Resampling, reproject
from rasterio.windows import Window
from rio_cogeo.cogeo import cog_validate

MODIS = "+proj=sinu +R=6371007.181 +units=m"
ALBERS = "+proj=aea +lat_0=23 +lon_0=-96 +lat_1=29.5 +lat_2=45.5 +datum=WGS84"
# Each system, with a longitude and a latitude at which it is used.
SYSTEMS = {
    "EPSG:32632": (9, 48),
    "EPSG:32755": (147, -37),
    "EPSG:32601": (-179.5, 60),
    "EPSG:3857": (140, 36),
    "EPSG:3395": (-60, -30),
    "EPSG:4258": (10, 50),
    "EPSG:25832": (9, 51),
    "EPSG:26914": (-99, 31),
    "EPSG:2154": (2.5, 47),
    "EPSG:28992": (5.4, 52.2),
    "EPSG:2056": (8.2, 46.8),
    "EPSG:27700": (-2, 53),
    "EPSG:3067": (26, 63),
    "EPSG:2193": (173, -42),
    "EPSG:7855": (147, -35),
    "EPSG:2263": (-73.5, 40.8),
    "EPSG:3006": (15.5, 59.8),
    "EPSG:6677": (139.8, 36),
    "EPSG:31983": (-45, -20),
    "EPSG:3347": (-95, 55),
    "EPSG:3031": (60, -80),
    "EPSG:3413": (-40, 75),
    "EPSG:5041": (120, 85),
    "EPSG:3976": (-120, -72),
    "EPSG:3035": (15, 52),
    "EPSG:5070": (-100, 40),
    "EPSG:3577": (135, -25),
    "EPSG:6933": (100, -45),
    "EPSG:6931": (20, 70),
    "EPSG:8857": (-70, 20),
    "ESRI:54009": (110, 55),
    "ESRI:54008": (-50, 65),
    MODIS: (30, 10),
    ALBERS: (-110, 35),
}
# The test asks for the formula here, since the exact shift needs a grid file.
APPROXIMATE = ["EPSG:27700"]
UTM, CORNER = "EPSG:32632", rasterio.Affine(10, 0, 500_000, 0, -10, 5_300_000)
DRIVERS = {"geojson": "GeoJSON", "shp": "ESRI Shapefile", "fgb": "FlatGeobuf", "gpkg": "GPKG"}


def save(path: Path, pixels: np.ndarray, crs: str, transform: rasterio.Affine, nodata: float | None = None) -> None:
    count, height, width = pixels.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, pixels.dtype, nodata) as out:
        out.write(pixels)


def points(folder: Path, rng: np.random.Generator) -> None:
    cases = []
    for number, (system, middle) in enumerate(SYSTEMS.items()):
        degrees = np.array(middle) + rng.uniform(-0.3, 0.3, (12, 2))
        placed = np.transpose(pyproj.Transformer.from_crs(4326, system, always_xy=True).transform(*degrees.T))
        crs = pyproj.CRS(system)
        spellings = [system, crs.to_wkt("WKT1_ESRI") if crs.to_epsg() != 8857 else system]
        save(folder / f"system_{number}.tif", np.zeros((1, 2, 2), "u1"), system, CORNER)
        case = {"spellings": spellings, "degrees": degrees.tolist(), "placed": placed.tolist()}
        cases.append(case | {"is_approximate": system in APPROXIMATE, "is_in_degrees": crs.is_geographic})
    (folder / "points.json").write_text(json.dumps(cases))


def shapes(folder: Path, rng: np.random.Generator) -> None:
    def star(radius: float, centre: np.ndarray) -> shapely.Polygon:
        turns = np.exp(1j * np.sort(rng.uniform(0, 2 * np.pi, 9))) * rng.uniform(0.4, 1, 9) * radius
        return shapely.Polygon(centre + np.transpose([turns.real, turns.imag])).buffer(0)

    def places(count: int) -> np.ndarray:
        return np.array(CORNER * (0, 0)) + rng.uniform(-100, 3100, (count, 2)) * [1, -1]

    rings = [star(300, at).difference(star(90, at)).union(star(80, at + 600)) for at in places(40)]
    lines = [shapely.LineString(places(4)) for _ in range(12)]
    kinds = {"polygons": rings, "lines": lines, "points": list(shapely.points(places(200)))}
    save(folder / "scene.tif", np.zeros((1, 300, 300), "u1"), UTM, CORNER)
    for kind, drawn in kinds.items():
        numbers = np.arange(1, len(drawn) + 1)
        columns = {"number": numbers, "name": [f"Æ {it}" if it % 3 else None for it in numbers], "half": numbers / 2}
        table = geopandas.GeoDataFrame(columns | {"big": numbers + 2**53}, geometry=drawn, crs=UTM)
        degrees = table.to_crs(4326)
        for suffix, driver in DRIVERS.items():
            options = {"SPATIAL_INDEX": "NO"} if suffix == "fgb" else {}
            (degrees if suffix == "geojson" else table).to_file(folder / f"{kind}.{suffix}", driver=driver, **options)
        table.to_crs(3035).to_parquet(folder / f"{kind}.parquet", write_covering_bbox=True)
        np.save(
            folder / f"{kind}.npy",
            rasterize(zip(drawn, numbers, strict=True), (300, 300), 0, transform=CORNER, dtype="u1"),
        )


def run_lengths(folder: Path, rng: np.random.Generator) -> None:
    mask = (rng.random((12, 9)) < 0.5).repeat(25, 0).repeat(34, 1)[:, :300].astype("u1")
    runs = pycocotools.mask.encode(np.asfortranarray(mask))
    label = {"image_id": 1, "category_id": 1, "segmentation": runs | {"counts": runs["counts"].decode()}}
    named = {"images": [{"id": 1, "file_name": "scene.tif"}], "categories": [{"id": 1, "name": "roof"}]}
    (folder / "coco.json").write_text(json.dumps(named | {"annotations": [label]}))
    np.save(folder / "coco.npy", mask)


def warps(folder: Path, rng: np.random.Generator) -> None:
    """Waves of 40 to 90 pixels that span 1, around a hole, and fields of classes."""
    y, x = np.mgrid[:300, :300]
    waves = (2 + np.sin(x / 6.5 + y / 19) * np.cos(y / 14) / 2).astype("f4")[None]
    waves[:, 100:140, 180:230] = -1
    classes = rng.integers(1, 9, (1, 15, 15), dtype="u1").repeat(20, 1).repeat(20, 2)
    save(folder / "waves.tif", waves, UTM, CORNER, nodata=-1)
    save(folder / "classes.tif", classes, UTM, CORNER, nodata=0)
    weighs_votes = rasterio.env.GDALVersion.runtime().at_least("3.11")
    grids = [
        (UTM, 8),
        (UTM, 30),
        (UTM, 47),
        ("EPSG:32633", 10),
        ("EPSG:3035", 35),
        ("EPSG:3857", 15),
        ("EPSG:4326", 3e-4),
    ]
    for number, (crs, size) in enumerate(grids):
        west, south, east, north = rasterio.warp.transform_bounds(UTM, crs, 500_000, 5_297_000, 503_000, 5_300_000)
        transform = rasterio.Affine(size, 0, west - 2.3 * size, 0, -size, north + 1.2 * size)
        shape = 1, int((north - south) / size) + 4, int((east - west) / size) + 4
        for how in ["nearest", "bilinear", "cubic", "average"] + ["mode"] * weighs_votes:
            source, nodata = (classes, 0) if how in ("nearest", "mode") else (waves, -1)
            result = np.full(shape, nodata, source.dtype)
            places = {"src_transform": CORNER, "src_crs": UTM, "dst_transform": transform, "dst_crs": crs}
            reproject(source, result, src_nodata=nodata, resampling=Resampling[how], tolerance=0, **places)
            save(folder / f"warp_{how}_{number}.tif", result, crs, transform, nodata=nodata)


def rasters(folder: Path, rng: np.random.Generator) -> None:
    """The test writes the part of each from row 7 and column 11 on."""
    turned = CORNER * rasterio.Affine.rotation(20)
    kinds = (
        ("u1", 3, UTM, CORNER, None),
        ("u2", 5, "EPSG:4326", rasterio.Affine(0.01, 0, 3, 0, -0.01, 50), 0),
        ("i2", 1, ALBERS, CORNER, -9999),
        ("f4", 2, MODIS, turned, -3.4e38),
        ("f8", 1, "ESRI:54009", CORNER, None),
    )
    for number, (dtype, bands, crs, transform, nodata) in enumerate(kinds):
        pixels = rng.integers(1, 200, (bands, 700, 1101)).astype(dtype)
        pixels[:, 50:300, 70:90] = nodata or 0
        save(folder / f"raster_{number}.tif", pixels, crs, transform, nodata=nodata)
        with rasterio.open(folder / f"raster_{number}.tif", "r+") as file:
            if number == 0:
                file.write_mask(pixels[0] > 0)
            if number == 1:
                file.scales, file.offsets, file.descriptions = [1e-4] * 5, [-0.1] * 5, ["a", "b & <c>", "d", "e", "f"]


def check(folder: Path) -> None:
    sources = sorted(folder.glob("raster_?.tif"))
    assert sources
    for source in sources:
        written = source.with_suffix(".written.tif")
        with rasterio.open(source) as due, rasterio.open(written) as found:
            window = Window(11, 7, due.width - 11, due.height - 7)
            assert np.array_equal(found.read(), due.read(window=window)), written
            assert np.array_equal(found.read_masks(), due.read_masks(window=window)), written
            assert found.transform.almost_equals(due.window_transform(window), 1e-7), written
            for name in ("crs", "nodata", "scales", "offsets", "descriptions"):
                assert getattr(found, name) == getattr(due, name), (written, name)
            assert found.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG" and len(found.overviews(1)) == 3, written
        assert cog_validate(written, strict=True, quiet=True) == (True, [], []), written
    for number, system in enumerate(SYSTEMS):
        with rasterio.open(folder / f"system_{number}.written.tif") as found:
            there = pyproj.Transformer.from_crs(4326, found.crs, always_xy=True).transform(*SYSTEMS[system])
            here = pyproj.Transformer.from_crs(4326, system, always_xy=True).transform(*SYSTEMS[system])
            assert np.allclose(there, here, rtol=0, atol=1e-3), system
    found, due = geopandas.read_file(folder / "written.geojson"), geopandas.read_file(folder / "polygons.geojson")
    assert found.crs == due.crs and found.normalize().geom_equals_exact(due.normalize(), 1e-9).all()
    assert found[["number", "name", "half", "big"]].equals(due[["number", "name", "half", "big"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "check"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.action == "check":
        check(arguments.folder)
        return
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for seed, part in enumerate((points, shapes, run_lengths, warps, rasters)):
        part(arguments.folder, np.random.default_rng(seed))


if __name__ == "__main__":
    main()
