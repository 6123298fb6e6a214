#!/usr/bin/env python3
"""Writes recordings of a corpus, and what SciPy, librosa and Kaldi make of them, as NPY files for a test to compare."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
from scipy import signal

RATE = 16_000
Results = Iterator[tuple[str, np.ndarray]]
Border = Literal["constant", "reflect"]


def from_kaldi(samples: np.ndarray, bands: int, coefficients: int | None = None) -> np.ndarray:
    options = kaldi.MfccOptions() if coefficients else kaldi.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins, options.use_energy = 0, bands, False
    if coefficients:
        options.num_ceps = coefficients
    features = kaldi.OnlineMfcc(options) if coefficients else kaldi.OnlineFbank(options)
    features.accept_waveform(RATE, samples.tolist())
    features.input_finished()
    return np.stack([features.get_frame(frame) for frame in range(features.num_frames_ready)], axis=1)


def spectra(samples: np.ndarray) -> Results:
    def mel(bands: int, size: int, hop: int, window: int, border: Border = "constant") -> np.ndarray:
        powers = abs(librosa.stft(samples, n_fft=size, hop_length=hop, win_length=window, pad_mode=border)) ** 2
        return librosa.feature.melspectrogram(S=powers, sr=RATE, n_mels=bands)

    stft = librosa.stft(samples, n_fft=512, hop_length=128)
    yield "stft", np.stack([stft.real, stft.imag])
    yield "istft", librosa.istft(stft, hop_length=128, length=len(samples))
    yield "spectrogram", abs(librosa.stft(samples, n_fft=400, hop_length=160, win_length=300, pad_mode="reflect")) ** 2
    powers = mel(128, 2048, 512, 2048)
    yield "mel_spectrogram", powers
    yield "decibels", librosa.power_to_db(powers, top_db=None)
    yield "log_mel librosa", librosa.power_to_db(powers)
    yield "mfcc librosa", librosa.feature.mfcc(y=samples, sr=RATE)
    yield "pcen", librosa.pcen(powers, sr=RATE, hop_length=512)
    yield "log_mel", np.log(np.maximum(mel(80, 512, 160, 400), 1e-10))
    levels = np.log10(np.maximum(mel(80, 400, 160, 400, "reflect")[:, :-1], 1e-10))
    yield "log_mel whisper", (np.maximum(levels, levels.max() - 8) + 4) / 4
    yield "log_mel kaldi", from_kaldi(samples, 80)
    yield "mfcc kaldi", from_kaldi(samples, 23, 13)


def filters(samples: np.ndarray) -> Results:
    corners = {"lowpass": 900, "highpass": 40, "bandpass": [160, 3000], "bandstop": [400, 700]}
    for kind, corner in corners.items():
        for order in (1, 4, 5):
            sections = signal.butter(order, corner, kind, fs=RATE, output="sos")
            yield f"{kind} {order}", signal.sosfilt(sections, samples)
            yield f"{kind} {order} zero_phase", signal.sosfiltfilt(sections, samples)
    yield "decimate", signal.decimate(samples, 5, ftype="fir")
    yield "detrend", signal.detrend(samples)
    yield "demean", signal.detrend(samples, type="constant")
    yield "taper", samples * signal.windows.tukey(len(samples), 0.1)
    yield "pre_emphasis", signal.lfilter([1, -0.97], 1, samples)
    yield "difference", np.diff(samples, prepend=samples[0])
    yield "convolve", signal.fftconvolve(samples, samples[2000:2300])[: len(samples)]
    yield "peak", 0.5 * samples / abs(samples).max()
    yield "rms", 0.1 * samples / np.sqrt(np.mean(samples**2))


def read(cli: Path, path: Path) -> np.ndarray:
    """Its first channel. Every recording is taken to have one rate, so that one set of corners suits all."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([cli, "read", path, "--out", f"{folder}/all.npy"], check=True, capture_output=True)
        return np.load(f"{folder}/all.npy")[0, :40_007].astype("f4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, required=True)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("results", type=Path)
    args = parser.parse_args()
    speech = max((args.corpus / "digits/recordings").iterdir(), key=lambda path: (path.stat().st_size, path))
    others = ("formats/wav/LOCA_2021_09_24_652_3.wav", "formats/miniseed/NL_HGN_BHZ.mseed")
    for path in (speech, *(args.corpus / name for name in others)):
        samples, folder = read(args.cli, path), args.results / path.stem
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "samples.npy", samples)
        for name, result in (*spectra(samples.astype("f8")), *filters(samples.astype("f8"))):
            np.save(folder / f"{name}.npy", result.astype("f4").ravel())


if __name__ == "__main__":
    main()
