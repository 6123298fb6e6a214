"""Compares Opus, AAC, AIFF, ADPCM, SPHERE and irregular files of older formats with ffmpeg and libsndfile."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import soundfile
from comparison import Comparison
from mutagen.mp4 import MP4, MP4FreeForm
from numpy.typing import NDArray

Samples = NDArray[np.float32]
C = Comparison()
LIBOPUS = ("-c:a", "libopus", "-request_sample_fmt", "flt")
# ffmpeg puts surround sound in WAV's order, and we keep the file's.
OGG_ORDER = [0, 2, 1, 4, 5, 3]


def ffmpeg(*arguments: object, feed: bytes | None = None) -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=feed, check=True, stdout=subprocess.PIPE).stdout


def sound(frames: int, channels: int, rate: int) -> Samples:
    """Rising tones and bursts of noise, so that a shift of one sample or a swap of channels shows."""
    time, channel = np.arange(frames)[:, None] / rate, np.arange(channels)
    bursts = (np.sin(2 * np.pi * 3 * time) > 0.97) * C.random.uniform(-1, 1, (frames, channels))
    return (0.24 * np.sin(2 * np.pi * (200 + 90 * channel + 60 * time) * time) + 0.16 * bursts).astype("f4")


def encoded(name: str, options: str, frames: int = 9001, channels: int = 2, rate: int = 48_000) -> Path:
    path, samples = C.folder / name, sound(frames, channels, rate).tobytes()
    ffmpeg("-f", "f32le", "-ar", rate, "-ac", channels, "-i", "-", *options.split(), path, feed=samples)
    return path


def copied(name: str, source: Path, before: str = "", after: str = "") -> Path:
    ffmpeg(*before.split(), "-i", source, *after.split(), "-c", "copy", C.folder / name)
    return C.folder / name


def written(name: str, content: bytes) -> Path:
    (C.folder / name).write_bytes(content)
    return C.folder / name


def decoded(path: Path, channels: int = 2, decoder: tuple[str, ...] = ()) -> Samples:
    return np.frombuffer(ffmpeg(*decoder, "-i", path, "-f", "f32le", "-"), "f4").reshape(-1, channels).T


def by_libsndfile(name: str, kind: str, coding: str, order: str = "FILE", channels: int = 2) -> Path:
    soundfile.write(C.folder / name, sound(9001, channels, 16_000), 16_000, coding, order, kind)
    return C.folder / name


def libsndfile(path: Path) -> Samples:
    return soundfile.read(path, dtype="float32", always_2d=True)[0].T


def opus() -> None:
    music = encoded("music.opus", "-c:a libopus", 150_001)
    content = bytearray(encoded("quiet.opus", "-c:a libopus").read_bytes())
    struct.pack_into("<h", content, 44, -1500)
    content[22:26] = bytes(4)
    struct.pack_into("<I", content, 22, ogg_checksum(bytes(content[:47])))
    for path, channels, tolerance in [
        (music, 2, 1e-4),
        (copied("cut.opus", music, "-ss 1.5", "-t 1"), 2, 1e-4),
        (copied("remuxed.opus", copied("music.webm", music), "", "-t 1"), 2, 1e-4),
        (written("gain.opus", bytes(content)), 2, 1e-4),
        (encoded("voice.ogg", "-c:a libopus -b:a 16k -application voip", 70_001, 1, 16_000), 1, 0.02),
        (encoded("short_frames.opus", "-c:a libopus -frame_duration 2.5"), 2, 1e-4),
        (encoded("long_frames.opus", "-c:a libopus -frame_duration 120 -b:a 24k", 20_001), 2, 1e-4),
        (encoded("native.opus", "-c:a opus -strict -2"), 2, 1e-4),
        (encoded("array.opus", "-c:a libopus -mapping_family 255", channels=4), 4, 1e-4),
        (by_libsndfile("libsndfile.ogg", "OGG", "OPUS"), 2, 1e-4),
    ]:
        C.array(path, decoded(path, channels, LIBOPUS), tolerance=tolerance, windows=1)
    path = encoded("surround.opus", "-c:a libopus", channels=6)
    C.array(path, decoded(path, 6, LIBOPUS)[OGG_ORDER], tolerance=1e-4, windows=1)
    C.expect(C.inspect(music)["shape"] == [2, 150_001], "Opus has the recording's length")


def ogg_checksum(page: bytes) -> int:
    value = 0
    for byte in page:
        value ^= byte << 24
        for _ in range(8):
            value = value << 1 ^ (0x104C11DB7 if value >> 31 else 0)
    return value


def aac() -> None:
    """Some versions of ffmpeg keep the padding of the last packet, so each length is given.

    A copy may state its length in whole milliseconds.
    """
    exact, fragments = "-c:a aac -aac_pns 0", "-frag_duration 300000"
    plain = encoded("plain.m4a", exact, 70_560, rate=44_100)
    tagged = copied("tagged.m4a", plain, "", "-use_editlist 0")
    tags = MP4(tagged)
    tags["----:com.apple.iTunes:iTunSMPB"] = MP4FreeForm(b" 00000000 00000840 000001CA %016X" % 60_003)
    tags.save()
    movie = C.folder / "movie.mp4"
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32:d=1.5", "-i", plain, "-c:v", "mpeg4", "-c:a", "copy", movie)
    for path, channels, frames in [
        (plain, 2, 70_560),
        (tagged, 2, 60_003),
        (movie, 2, 70_560),
        (copied("quicktime.mov", plain), 2, 70_560),
        (copied("cut.m4a", plain, "-ss 0.5"), 2, 70_560 - 22_050),
        (copied("fragments.m4a", plain, "", f"{fragments} -movflags empty_moov+default_base_moof"), 2, 70_560 + 1024),
        (encoded("stereo.m4a", exact), 2, 9001),
        (encoded("mono.m4a", f"{exact} -movflags faststart", 9001, 1, 8000), 1, 9001),
    ]:
        right = decoded(path, channels)
        C.expect(right.shape[1] >= frames, f"ffmpeg gives all of {path.name}")
        C.array(path, right[:, :frames], tolerance=1e-4, windows=1)
    # ffmpeg itself loses a fragment of this one.
    path = copied("later_fragments.m4a", plain, "", f"{fragments} -use_editlist 1")
    C.array(path, decoded(plain)[:, :70_560], tolerance=1e-4, windows=1)
    path = encoded("noise.m4a", "-c:a aac -b:a 96k", 70_001)
    got, right = C.read(path), decoded(path)[:, :70_001]
    C.same(got[:, :32_768], right[:, :32_768], 1e-4, "the first chunk of noise.m4a")
    # Later chunks draw other noise, of the same level.
    levels = [np.diff(it, axis=1).reshape(2, 35, -1).std(axis=2) for it in (got, right)]
    C.expect(np.allclose(levels[0], levels[1], rtol=0.1), "the levels of noise.m4a")


def aiff_and_sphere() -> None:
    for codec in ["s8", "u8", "s16be", "s16le", "s24be", "s32be", "f32be", "f64be", "alaw", "mulaw"]:
        path = encoded(f"{codec}.aiff", f"-c:a pcm_{codec}", channels=3, rate=44_100)
        C.array(path, decoded(path, 3), tolerance=1e-7, windows=1)
    piped = written("piped.aiff", ffmpeg("-i", C.folder / "s16be.aiff", "-f", "aiff", "-"))
    C.array(piped, decoded(C.folder / "s16be.aiff", 3), windows=1)
    for kind, coding, order in [
        ("AIFF", "PCM_24", "LITTLE"),
        ("AIFF", "PCM_32", "BIG"),
        ("AIFF", "FLOAT", "FILE"),
        ("NIST", "PCM_S8", "FILE"),
        ("NIST", "PCM_16", "LITTLE"),
        ("NIST", "PCM_16", "BIG"),
        ("NIST", "PCM_24", "BIG"),
        ("NIST", "ULAW", "FILE"),
        ("NIST", "ALAW", "FILE"),
    ]:
        path = by_libsndfile(f"{kind}_{coding}_{order}.WAV", kind, coding, order)
        C.array(path, libsndfile(path), tolerance=1e-7, windows=1)
    for name in ["sox.sph", "sox.aifc"]:
        subprocess.run(["sox", C.folder / "s16be.aiff", C.folder / name], check=True)
        C.array(C.folder / name, decoded(C.folder / name, 3), windows=1)


def adpcm() -> None:
    for channels in [1, 2]:
        for codec, coding in [("ima_wav", "IMA_ADPCM"), ("ms", "MS_ADPCM")]:
            for path in [
                encoded(f"{codec}_{channels}.wav", f"-c:a adpcm_{codec}", 40_001, channels),
                by_libsndfile(f"{coding}_{channels}.wav", "WAV", coding, channels=channels),
            ]:
                # ffmpeg keeps the padding of the last block, even where the file counts its frames.
                right, frames = decoded(path, channels), C.inspect(path)["shape"][1]
                C.expect(frames in (40_001, 9001, right.shape[1]), f"{path.name} has {frames} frames")
                C.array(path, right[:, :frames], windows=1)
    # A block's header has only the top 9 bits of its first prediction, and ffmpeg carries the others over.
    path = encoded("ima4.aifc", "-c:a adpcm_ima_qt")
    C.array(path, decoded(path), tolerance=0.01, windows=1)


def irregular() -> None:
    flac = encoded("whole.flac", "-sample_fmt s16 -frame_size 1024", 48_001)
    content = flac.read_bytes()
    for path in [
        copied("start.flac", flac, "", "-t 0.5"),
        copied("middle.flac", flac, "-ss 0.5", "-t 0.1"),
        written("least_block.flac", content[:8] + b"\0\x10" + content[10:]),
        written("too_few.flac", content[:22] + struct.pack(">I", 5000) + content[26:]),
        written("too_many.flac", content[:22] + struct.pack(">I", 2**31) + content[26:]),
    ]:
        C.array(path, decoded(path), windows=1)
    vorbis = copied("remuxed.ogg", encoded("vorbis.mka", "-c:a libvorbis", 150_001, 1, 22_050))
    C.array(vorbis, libsndfile(vorbis), tolerance=1e-4)


if __name__ == "__main__":
    for group in [opus, aac, aiff_and_sphere, adpcm, irregular]:
        group()
    C.finish()
