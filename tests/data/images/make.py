"""Writes the files beside it with GDAL, OpenJPEG and libwebp. The tests compute the same pixels."""

from pathlib import Path

import numpy as np
import rasterio
from PIL import Image

HERE = Path(__file__).parent


def gradient(bands: int, rows: int, columns: int) -> np.ndarray:
    band, row, column = np.mgrid[:bands, :rows, :columns]
    return 20 + 30 * band + row + 2 * column


def picture(bands: int, rows: int, columns: int) -> Image.Image:
    return Image.fromarray(gradient(bands, rows, columns).astype("u1").transpose(1, 2, 0).squeeze())


def scene(name: str, pixels: np.ndarray, crs: str, transform: rasterio.Affine, **options: object) -> None:
    count, height, width = pixels.shape
    shape = {"count": count, "height": height, "width": width, "dtype": pixels.dtype}
    options |= {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100, "crs": crs, "transform": transform}
    with rasterio.Env(GDAL_PAM_ENABLED=False), rasterio.open(HERE / name, "w", **shape, **options) as file:
        file.write(pixels)


if __name__ == "__main__":
    utm, degrees = rasterio.Affine(10, 0, 5e5, 0, -10, 4e6), rasterio.Affine(0.25, 0, 5, 0, -0.5, 40)
    tiles = {"blockxsize": 32, "blockysize": 32, "resolutions": 3}
    red = (100 * gradient(1, 40, 70)).astype("u2")
    scene("gml.jp2", red, "EPSG:32633", utm, geojp2=False, nbits=15, tlm=True, **tiles)
    scene("degrees.jp2", gradient(1, 8, 8).astype("u1"), "EPSG:4326", degrees, geojp2=False)
    scene("geotiff.jp2", (gradient(2, 8, 8) - 60).astype("i2"), "EPSG:32633", utm, gmljp2=False)
    grid = {"offset": (5, 3), "tile_offset": (2, 1), "tile_size": (13, 10), "num_resolutions": 2}
    picture(3, 18, 22).save(HERE / "shifted.j2k", mct=1, **grid)
    picture(4, 9, 12).save(HERE / "lossy.jp2", irreversible=True)

    turned = Image.Exif()
    turned[274] = 6
    picture(4, 9, 12).save(HERE / "alpha.webp", lossless=True)
    picture(3, 9, 12).save(HERE / "turned.webp", lossless=True, exif=turned)
    picture(3, 18, 22).save(HERE / "lossy.webp", quality=95)
    picture(3, 9, 12).save(
        HERE / "moving.webp", lossless=True, append_images=[Image.new("RGB", (12, 9))], save_all=True
    )
