"""Time the product beside a peer on files and settings that the twelve workloads leave out."""

import argparse
import json
import multiprocessing
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measure
import numpy as np
import soundfile
from condition_data import make
from make_data import PATCH, RATE
from measure import OURS
from peers import PEERS, Reader, Result, load, patches, rows_of, with_rasterio, with_tiff_memmap
from report import markdown
from rules import RULES

MEANS, DEVIATIONS = (np.array(values, "f4")[:, None, None] for values in ([110, 120, 100], [64, 32, 64]))


def rasters(opener: Callable[[Path], Reader], folder: str, bands: int, dtype: str, root: Path) -> Result:
    rows = rows_of(root / f"{folder}.parquet")
    return load(rows, (bands, PATCH, PATCH), dtype, partial(opener, root / folder), True)


def image_and_mask(root: Path) -> Result:
    def opener() -> Reader:
        image, mask = with_rasterio(root / "deflate"), with_rasterio(root / "mask")
        return lambda out, *row: image(out[:3], *row) or mask(out[3:], *row)

    return load(rows_of(root / "patches.parquet"), (4, PATCH, PATCH), "u1", opener, True)


def normalized(root: Path) -> Result:
    def opener() -> Reader:
        image, pixels = with_rasterio(root / "raw"), np.empty((3, PATCH, PATCH), "u1")

        def read(out: np.ndarray, *row: int) -> None:
            image(pixels, *row)
            np.multiply(np.subtract(pixels, MEANS, out=out), 1 / DEVIATIONS, out=out)

        return read

    return load(rows_of(root / "patches.parquet"), (3, PATCH, PATCH), "f4", opener, True)


def stereo(suffix: str, root: Path) -> Result:
    frames = np.empty((RATE, 2), "f4")

    def read(out: np.ndarray, clip: int, start: int) -> None:
        out[:] = soundfile.read(f"{root}/stereo_{suffix}/{clip}.{suffix}", start=start, out=frames)[0].T

    return load(rows_of(root / f"stereo_{suffix}_segments.parquet"), (2, RATE), "f4", lambda: read, True)


ALL_PEERS: dict[str, dict[str, Callable[[Path], Result]]] = PEERS | {
    "tiff_16_bit": {
        "rasterio": partial(rasters, with_rasterio, "16_bit", 3, "u2"),
        "numpy-memmap": partial(rasters, with_tiff_memmap, "16_bit", 3, "u2"),
    },
    "tiff_13_bands": {"rasterio": partial(rasters, with_rasterio, "13_bands", 13, "u2")},
    "tiff_lzw": {"rasterio": partial(rasters, with_rasterio, "lzw", 3, "u1")},
    "tiff_strips": {"rasterio": partial(rasters, with_rasterio, "strips", 3, "u1")},
    "tiff_zstd": {"rasterio": partial(rasters, with_rasterio, "zstd", 3, "u1")},
    "wav_stereo": {"soundfile": partial(stereo, "wav")},
    "flac_stereo": {"soundfile": partial(stereo, "flac")},
    "image_and_mask": {"rasterio": image_and_mask},
    "normalized": {"rasterio": normalized},
    "raw_rows": {"rasterio": partial(patches, with_rasterio, "raw")},
    "deflate_rows": {"rasterio": partial(patches, with_rasterio, "deflate")},
}

# A workload, and the rules that are changed for it.
CONDITIONS = {
    "16-bit, uncompressed": "tiff_16_bit",
    "13 bands of 16 bits, deflate": "tiff_13_bands",
    "LZW tiles": "tiff_lzw",
    "LZW strips": "tiff_strips",
    "zstd tiles": "tiff_zstd",
    "24-bit stereo WAV": "wav_stereo",
    "24-bit stereo FLAC": "flac_stereo",
    "Image with mask, deflate": "image_and_mask",
    "Normalised to `f32`": "normalized",
    "Patches in batches of 1": "tiff_raw batch=1",
    "Patches in batches of 512": "tiff_raw batch=512",
    "WAV in batches of 1": "wav_segments batch=1",
    "Cold page cache, uncompressed": "tiff_raw cold=1",
    "Cold page cache, deflate": "tiff_deflate cold=1",
    "Cold page cache, WAV": "wav_segments cold=1",
    "Cold page cache, DAS": "das_windows cold=1",
    "600 MB of tiles, a 16 MiB cache, listed": "tiff_deflate cache_mib=16",
    "One row at a time, uncompressed": "raw_rows workers=1 batch=1",
    "One row at a time, deflate": "deflate_rows workers=1 batch=1 cache_mib=128",
}
# Far behind h5py, and slow to run.
LEFT_OUT = {"xdas"}


def compare(condition: str, data: Path, ours: Path, rounds: int) -> list[str]:
    workload, *changes = CONDITIONS[condition].split()
    peers = [peer for peer in ALL_PEERS[workload] if peer not in LEFT_OUT]
    commands = {peer: [sys.executable, __file__, "peer", workload, peer, str(data), *changes] for peer in peers}
    commands[OURS] = [str(ours), workload, str(data), *changes]
    before = partial(measure.drop_from_page_cache, data) if "cold=1" in changes else lambda: None
    seconds = measure.seconds(commands, rounds, before)
    best = min(peers, key=seconds.__getitem__)
    cells = [f"{seconds[OURS]:.3g} s", f"{best} {seconds[best]:.3g} s", f"{seconds[best] / seconds[OURS]:.1f}"]
    print(condition, *cells, sep="; ", flush=True)
    return [condition, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the conditions whose names hold one of these")
    parser.add_argument("--data", type=Path, required=True, help="folder of inputs, written on first use")
    parser.add_argument("--ours", type=Path, help="the product's runner; default: build it")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    make(args.data)
    ours = (args.ours or measure.build("runner", "runner")).resolve()
    chosen = [name for name in CONDITIONS if any(word in name for word in args.words or [""])]
    rows = [compare(condition, args.data.resolve(), ours, args.rounds) for condition in chosen]
    print("\n" + markdown(["Condition", OURS, "Fastest peer", "Ratio"], rows))


def run_peer(workload: str, peer: str, data: str, *changes: str) -> None:
    multiprocessing.set_start_method("fork")
    RULES.change(list(changes))
    seconds, check = ALL_PEERS[workload][peer](Path(data))
    print(json.dumps({"seconds": seconds, "check": check}))


if __name__ == "__main__":
    run_peer(*sys.argv[2:]) if sys.argv[1:2] == ["peer"] else main()
