"""Whole training pipelines, each written as an expert would. `pipelines.py WORKLOAD PEER DATA`.

Every peer is a torch `DataLoader` with two workers. The clock covers its index of files or labels, the start
of the workers, and one epoch up to the main process. It covers no imports.
"""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import torch  # Before PyPI's wheels load a C++ runtime too old for conda-forge's build.

# isort: split
import numpy as np
import pyarrow.parquet as pq
import soundfile
from pipeline_data import CLIP_SECONDS, CROP, RATE, Row
from sketch import sketch
from torch import Tensor
from torch.utils.data import DataLoader

WORKERS, BATCH = 2, 32
Batch = tuple[Tensor, ...]
Load = Callable[[list[Row]], Batch]  # Runs in a worker.
Peer = Callable[[Path], Load]  # Runs in the main process.


def shared(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """Zeros in shared memory, where `default_collate` puts a batch. Filling them in place saves its copy."""
    storage = torch.UntypedStorage._new_shared(math.prod(shape) * dtype.itemsize)
    return torch.empty(0, dtype=dtype).set_(storage).view(shape)


# jpeg_classify: [3, 224, 224] f32, and a label. Crop, then resize as Pillow's bilinear filter does, then flip.

MEAN, STD = np.array([0.485, 0.456, 0.406], "f4"), np.array([0.229, 0.224, 0.225], "f4")
SCALE, OFFSET = 1 / (255 * STD), -MEAN / STD


def photos(fill: Callable[[Tensor, Row], None]) -> Load:
    def load(rows: list[Row]) -> Batch:
        images = shared(len(rows), 3, CROP, CROP)
        for out, row in zip(images, rows, strict=True):
            fill(out, row)
        return images, torch.tensor([row["label"] for row in rows])

    return load


def photos_with_torchvision(root: Path) -> Load:
    from torchvision.io import ImageReadMode, decode_jpeg, read_file
    from torchvision.transforms.v2.functional import horizontal_flip, resized_crop

    scale, offset = (torch.from_numpy(each).view(3, 1, 1) for each in (SCALE, OFFSET))

    def fill(out: Tensor, row: Row) -> None:
        image = decode_jpeg(read_file(root / row["path"]), ImageReadMode.RGB)
        image = resized_crop(image, row["y"], row["x"], row["height"], row["width"], [CROP, CROP], antialias=True)
        out.copy_(horizontal_flip(image) if row["flip"] else image).mul_(scale).add_(offset)

    return photos(fill)


def photos_with_opencv(root: Path) -> Load:
    import cv2

    cv2.setNumThreads(0)

    def blur(side: int) -> np.ndarray:
        """OpenCV's bilinear filter has no antialiasing. This adds the variance that it lacks."""
        edge = max((side / CROP) ** 2 - 1, 0) / 12
        return np.array([edge, 1 - 2 * edge, edge], "f4")

    def fill(out: Tensor, row: Row) -> None:
        image: Any = cv2.imread(root / row["path"], cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
        image = image[row["y"] : row["y"] + row["height"], row["x"] : row["x"] + row["width"]]
        if max(image.shape) > CROP:
            image = cv2.sepFilter2D(image, -1, blur(row["width"]), blur(row["height"]))
        image = cv2.resize(image, (CROP, CROP), interpolation=cv2.INTER_LINEAR)
        planes = cv2.split(cv2.flip(image, 1) if row["flip"] else image)
        for plane, target, scale, offset in zip(planes, out.numpy(), SCALE.tolist(), OFFSET.tolist(), strict=True):
            cv2.addWeighted(plane, scale, plane, 0, offset, dst=target, dtype=cv2.CV_32F)

    return photos(fill)


# log_mel: [80, 1000] f32, as Whisper defines it: centred frames with reflected ends, less the last; a periodic
# Hann window; Slaney's mel scale and norm; log10 of the power, at least the clip's greatest less 8; (x + 4) / 4.

FFT, HOP, MELS = 400, 160, 80


def mels_with_torchaudio(root: Path) -> Load:
    """A clip at a time stays in the cache, and `MelSpectrogram` would take a square root only to undo it."""
    from torchaudio.functional import melscale_fbanks
    from torchaudio.transforms import Spectrogram

    transform = Spectrogram(FFT, hop_length=HOP, power=None)
    filters = melscale_fbanks(FFT // 2 + 1, 0, RATE / 2, MELS, RATE, norm="slaney", mel_scale="slaney").T

    def load(rows: list[Row]) -> Batch:
        mels = shared(len(rows), MELS, RATE * CLIP_SECONDS // HOP)
        for out, row in zip(mels, rows, strict=True):
            samples, _ = soundfile.read(root / row["path"], dtype="float32")
            squares = torch.view_as_real(transform(torch.from_numpy(samples))[:, :-1]).square_()
            torch.matmul(filters, squares[..., 0] + squares[..., 1], out=out).clamp_(min=1e-10).log10_()
            out.clamp_(min=out.max() - 8).add_(4).div_(4)
        return (mels,)

    return load


def mels_with_lhotse(root: Path) -> Load:
    from lhotse import AudioSource, CutSet, Recording, WhisperFbank
    from lhotse.dataset import OnTheFlyFeatures

    features = OnTheFlyFeatures(WhisperFbank(), use_batch_extract=False)

    def recording(path: str) -> Recording:
        """As a manifest lists it, so that no header is read for it."""
        source = AudioSource("file", [0], str(root / path))
        return Recording(path, [source], RATE, RATE * CLIP_SECONDS, CLIP_SECONDS)

    return lambda rows: (features(CutSet([recording(row["path"]).to_cut() for row in rows]))[0].mT,)


# resample_speech: [longest] f32 padded with zeros, and a length. Mono is the mean of the channels.


def utterances(read: Callable[[Path], Tensor], root: Path) -> Load:
    def load(rows: list[Row]) -> Batch:
        sounds = [read(root / row["path"]) for row in rows]
        lengths = [len(sound) for sound in sounds]
        padded = shared(len(rows), max(lengths))
        for out, sound in zip(padded, sounds, strict=True):
            out[: len(sound)] = sound
        return padded, torch.tensor(lengths)

    return load


def speech_with_soxr(root: Path) -> Load:
    import soxr

    def read(path: Path) -> Tensor:
        samples, rate = soundfile.read(path, dtype="float32")
        mono = samples if samples.ndim == 1 else (samples[:, 0] + samples[:, 1]) / 2
        return torch.from_numpy(soxr.resample(mono, rate, RATE))

    return utterances(read, root)


def speech_with_torchaudio(root: Path) -> Load:
    import torchaudio

    resampler = cache(lambda rate: torchaudio.transforms.Resample(rate, RATE))

    def read(path: Path) -> Tensor:
        samples, rate = torchaudio.load(path)
        return resampler(rate)(samples.mean(0))

    return utterances(read, root)


def speech_with_torchcodec(root: Path) -> Load:
    from torchcodec.decoders import AudioDecoder

    def read(path: Path) -> Tensor:
        decoder = AudioDecoder(path, sample_rate=RATE, num_channels=1)
        mono = decoder.get_all_samples().data[0]
        return mono.div_(decoder.metadata.num_channels**0.5)  # FFmpeg's mix keeps the power, not the mean.

    return utterances(read, root)


PEERS: dict[str, dict[str, Peer]] = {
    "jpeg_classify": {"torchvision": photos_with_torchvision, "opencv": photos_with_opencv},
    "log_mel": {"torchaudio": mels_with_torchaudio, "lhotse": mels_with_lhotse},
    "resample_speech": {
        "soundfile-soxr": speech_with_soxr,
        "torchaudio": speech_with_torchaudio,
        "torchcodec": speech_with_torchcodec,
    },
}


def epoch(peer: Peer, root: Path, rows: list[Row]) -> Iterator[Batch]:
    dataset: Any = rows
    yield from DataLoader(dataset, BATCH, num_workers=WORKERS, collate_fn=peer(root), multiprocessing_context="fork")


def measure(workload: str, peer: Peer, root: Path) -> tuple[float, list[float]]:
    torch.set_num_threads(1)
    rows = pq.read_table(root / f"{workload}.parquet", use_threads=False).to_pylist()
    peer(root)(rows[:1])  # What a library imports on first use, the workers now inherit.
    check = sketch([output.numpy() for output in batch] for batch in epoch(peer, root, rows))
    start = time.perf_counter()
    for _ in epoch(peer, root, rows):
        pass
    return time.perf_counter() - start, check


if __name__ == "__main__":
    workload, peer, data = sys.argv[1:]
    seconds, check = measure(workload, PEERS[workload][peer], Path(data).resolve())
    print(json.dumps({"seconds": seconds, "check": check}))
