"""Write the inputs of `pipelines.py`, seeded. Every random choice of an epoch is a Parquet column."""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
from PIL import Image
from scipy import fft

PHOTOS, CLASSES, CROP = 3072, 64, 224
RATE, CLIP_SECONDS, CLIPS, UTTERANCES = 16_000, 10, 1536, 1024
RECORDINGS = 128  # Other sound files are copies of these, since MP3 is slow to encode.

Row = dict[str, Any]


def write_rows(path: Path, rows: list[Row]) -> None:
    pq.write_table(pa.Table.from_pylist(rows), path)


def texture(rng: np.random.Generator, side: int, slope: float) -> np.ndarray:
    """Noise of unit variance, whose amplitude falls with frequency as that of natural images does."""
    frequency = np.hypot(fft.fftfreq(side)[:, None], fft.rfftfreq(side)).astype("f4")
    spectrum = fft.rfft2(rng.standard_normal((side, side), "f4")) / np.maximum(frequency, 1 / 400) ** slope
    noise = fft.irfft2(spectrum)
    return (noise - noise.mean()) / noise.std()


def colours(rng: np.random.Generator, side: int, slope: float) -> np.ndarray:
    """A y, x, colour picture, with most of its detail in its brightness."""
    light, red, blue = 45 * texture(rng, side, slope), 12 * texture(rng, side, 2), 12 * texture(rng, side, 2)
    return np.clip(np.stack([light + red, light, light + blue], -1) + 120, 0, 255).astype("u1")


def random_crop(rng: np.random.Generator, height: int, width: int) -> Row:
    """As `RandomResizedCrop` draws it: 8 to 100% of the area, and sides in a ratio of 3:4 to 4:3."""
    while True:
        area, ratio = height * width * rng.uniform(0.08, 1), (4 / 3) ** rng.uniform(-1, 1)
        h, w = round((area / ratio) ** 0.5), round((area * ratio) ** 0.5)
        if h <= height and w <= width:
            return {"y": rng.integers(height - h + 1), "x": rng.integers(width - w + 1), "height": h, "width": w}


def photos(root: Path, rng: np.random.Generator) -> None:
    source, rows = colours(rng, 3072, 1.1), []
    for photo in range(PHOTOS):
        short = int(rng.choice([333, 375, 375, 400]))
        height, width = (500, short) if rng.random() < 0.25 else (short, 500)
        y, x = rng.integers(len(source) - 500, size=2)
        label = int(rng.integers(CLASSES))
        path = f"photos/{label}/{photo}.jpg"
        (root / path).parent.mkdir(exist_ok=True)
        picture = Image.fromarray(source[y : y + height, x : x + width])
        picture.save(root / path, quality=92, subsampling=("4:2:0", "4:4:4")[photo % 2])
        rows.append({"path": path, "label": label, **random_crop(rng, height, width), "flip": rng.random() < 0.5})
    write_rows(root / "jpeg_classify.parquet", rows)


def voice(rng: np.random.Generator, rate: int, samples: int) -> np.ndarray:
    """Syllables of noise with the slope of speech.

    Above 16 kHz sampling there is a gap from 6 to 10 kHz, where good resamplers differ. What lies above it
    is loud enough to expose a bad one.
    """
    hertz = fft.rfftfreq(samples, 1 / rate)
    gain = 1 / np.hypot(1, hertz / 500)
    if rate > RATE:
        gain *= np.interp(hertz, [5500, 6000, 10_000, 10_500], [1, 0, 0, 1])
    noise = fft.irfft(fft.rfft(rng.standard_normal(samples)) * gain, samples)
    knots = rng.random(8 * samples // rate + 2) ** 3 + 0.01
    return 0.15 * noise / noise.std() * np.interp(np.linspace(0, len(knots) - 1, samples), range(len(knots)), knots)


def clips(root: Path, rng: np.random.Generator) -> None:
    for clip in range(CLIPS):
        if clip < RECORDINGS:
            soundfile.write(root / f"clips/{clip}.flac", voice(rng, RATE, RATE * CLIP_SECONDS), RATE)
        else:
            shutil.copy(root / f"clips/{clip % RECORDINGS}.flac", root / f"clips/{clip}.flac")
    write_rows(root / "log_mel.parquet", [{"path": f"clips/{clip}.flac"} for clip in rng.permutation(CLIPS)])


def utterances(root: Path, rng: np.random.Generator) -> None:
    kinds = [("mp3", 48_000, 1), ("mp3", 44_100, 2), ("flac", 48_000, 1), ("flac", 44_100, 2)]
    rows: list[Row] = []
    for utterance in range(UTTERANCES):
        extension, rate, channels = kinds[utterance % len(kinds)]
        path = f"utterances/{utterance}.{extension}"
        if utterance < RECORDINGS:
            samples = rate // 100 * int(rng.integers(200, 1201))  # A whole number at 16 kHz too.
            sound = np.column_stack([voice(rng, rate, samples) for _ in range(channels)])
            soundfile.write(root / path, sound, rate)
        else:
            shutil.copy(root / rows[utterance % RECORDINGS]["path"], root / path)
        rows.append({"path": path})
    write_rows(root / "resample_speech.parquet", [rows[i] for i in rng.permutation(UTTERANCES)])


def make(root: Path) -> None:
    for seed, part in enumerate((photos, clips, utterances)):
        (root / part.__name__).mkdir(parents=True, exist_ok=True)
        part(root, np.random.default_rng(seed))
    (root / "complete").touch()


if __name__ == "__main__":
    make(Path(sys.argv[1]))
