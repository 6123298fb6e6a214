"""Write the inputs of `conditions.py` (about 1.5 GB, seeded) beside the benchmark's own."""

from pathlib import Path
from typing import Any

import make_data
import numpy as np
import polars as pl
import rasterio
import soundfile
from make_data import CLIP_SECONDS, PATCH, RATE, SCENES
from scipy import signal

CROP, STEREO_CLIPS = 2048, 200
# Each folder's number of patches, and how its files are stored.
LAYOUTS: dict[str, tuple[int, dict[str, Any]]] = {
    "16_bit": (4096, {}),
    "13_bands": (512, {"tiled": True, "compress": "deflate", "predictor": 2}),
    "lzw": (1024, {"tiled": True, "compress": "lzw", "predictor": 2}),
    "strips": (1024, {"compress": "lzw", "predictor": 2}),
    "zstd": (1024, {"tiled": True, "compress": "zstd", "predictor": 2}),
}


def write(path: Path, pixels: np.ndarray, layout: dict[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    count, height, width = pixels.shape
    place = {"crs": "EPSG:26914", "transform": rasterio.Affine(0.3, 0, 616_500, 0, -0.3, 3_345_000)}
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=pixels.dtype, **place, **layout) as out:
        out.write(pixels)


def rasters(root: Path, rng: np.random.Generator) -> None:
    for scene in range(SCENES):
        with rasterio.open(root / "raw" / f"{scene}.tif") as file:
            pixels = file.read()
        mask = (pixels[:1] > 150).astype("u1")
        write(root / "mask" / f"{scene}.tif", mask, {"tiled": True, "compress": "deflate"})
        crop = pixels[:, :CROP, :CROP]
        deep = crop[np.arange(13) % 3].astype("u2") * 16 + rng.integers(0, 16, (13, CROP, CROP), dtype="u2")
        for name, (_, layout) in LAYOUTS.items():
            write(root / name / f"{scene}.tif", {"16_bit": deep[:3], "13_bands": deep}.get(name, crop), layout)
    for name, (rows, _) in LAYOUTS.items():
        y, x = rng.integers(0, CROP - PATCH + 1, (2, rows))
        pl.DataFrame({"scene": rng.integers(0, SCENES, rows), "y": y, "x": x}).write_parquet(root / f"{name}.parquet")


def audio(root: Path, rng: np.random.Generator) -> None:
    for suffix, rows in (("wav", 16_000), ("flac", 3_200)):
        (root / f"stereo_{suffix}").mkdir(exist_ok=True)
        for clip in range(STEREO_CLIPS):
            samples = signal.lfilter([1], [1, -0.95], rng.normal(0, 0.01, (2, RATE * CLIP_SECONDS)))
            soundfile.write(root / f"stereo_{suffix}" / f"{clip}.{suffix}", samples.T, RATE, "PCM_24")
        start = rng.integers(0, RATE * (CLIP_SECONDS - 1) + 1, rows)
        table = pl.DataFrame({"clip": rng.integers(0, STEREO_CLIPS, rows), "start": start})
        table.write_parquet(root / f"stereo_{suffix}_segments.parquet")


def make(root: Path) -> None:
    if not (root / "complete").exists():
        make_data.make(root)
    if not (root / "conditions_complete").exists():
        for seed, part in enumerate((rasters, audio)):
            part(root, np.random.default_rng(seed))
        (root / "conditions_complete").touch()
