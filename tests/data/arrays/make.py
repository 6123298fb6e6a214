"""Writes the files beside it with NumPy and libsndfile. The tests compute the same signals."""

from pathlib import Path

import numpy as np
import soundfile

HERE = Path(__file__).parent


def sweep(channels: int, frames: int) -> np.ndarray:
    """A rising tone that differs between channels, so that a shift or a swap shows."""
    at, channel = np.arange(frames)[:, None], np.arange(channels)
    return 0.5 * np.sin(at * (0.02 + 0.01 * channel) + at * at * 5e-7)


def pattern(frames: int) -> np.ndarray:
    at, channel = np.arange(frames)[:, None], np.arange(2)
    return (abs(at * 37 % 4000 - 2000) + (at * at + channel * at) % 7).astype("i2")


if __name__ == "__main__":
    soundfile.write(HERE / "pattern.flac", pattern(10_000), 8000)
    soundfile.write(HERE / "stereo.mp3", sweep(2, 70_001), 44_100)
    soundfile.write(HERE / "mono.mp3", sweep(1, 70_001), 16_000)
    soundfile.write(HERE / "stereo.ogg", sweep(2, 70_001), 16_000)
    soundfile.write(HERE / "surround.ogg", sweep(6, 3001), 16_000)
    soundfile.write(HERE / "short.ogg", sweep(1, 700), 8000)
    clicks = sweep(3, 36_000) / 2
    clicks[::3000] = 0.9
    soundfile.write(HERE / "clicks.ogg", clicks, 44_100)
    np.save(HERE / "clicks.npy", soundfile.read(HERE / "clicks.ogg", dtype="float32")[0][::53].T)
    grid = np.arange(600, dtype="i2").reshape(20, 30)
    np.savez(HERE / "stored.npz", grid=grid, turned=np.asfortranarray(grid.astype(">f4")))
    np.savez_compressed(HERE / "compressed.npz", grid=grid)
