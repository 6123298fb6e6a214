#!/usr/bin/env python3
"""Writes each photo of a corpus, and what Pillow's filters make of it, as NPY files for a test to compare."""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

PHOTOS = ("formats/jpeg/rocket.jpg", "formats/png/chelsea.png", "formats/png/camera.png", "aerial/images/rio_50.tif")
SIZES = ((224, 224), (61, 97), (700, 333))
FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "area": Image.Resampling.BOX,
}


def save(path: Path, picture: Image.Image) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.ascontiguousarray(np.atleast_3d(np.asarray(picture)).transpose(2, 0, 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("results", type=Path)
    args = parser.parse_args()
    for photo in PHOTOS:
        picture, folder = Image.open(args.corpus / photo), args.results / Path(photo).stem
        save(folder / "photo.npy", picture)
        for name, method in FILTERS.items():
            for height, width in SIZES:
                save(folder / name / f"{height}x{width}.npy", picture.resize((width, height), method))


if __name__ == "__main__":
    main()
