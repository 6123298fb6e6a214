"""Writes the Opus, AAC, ADPCM and SPHERE files beside it. The tests compute the same signals."""

import subprocess

import soundfile
from make import HERE, sweep


def write(name: str, channels: int, frames: int, rate: int, options: str) -> None:
    source = f"-v error -y -f f32le -ar {rate} -ac {channels} -i - -bitexact"
    command = ["ffmpeg", *source.split(), *options.split(), str(HERE / name)]
    subprocess.run(command, input=sweep(channels, frames).astype("f4").tobytes(), check=True)


if __name__ == "__main__":
    write("stereo.opus", 2, 140_001, 48_000, "-c:a libopus -b:a 48k -application lowdelay -page_duration 100000")
    write("three.opus", 3, 2001, 48_000, "-c:a libopus -mapping_family 255")
    write("short.opus", 1, 700, 48_000, "-c:a libopus -b:a 16k")
    write("stereo.m4a", 2, 70_001, 44_100, "-c:a aac -aac_pns 0 -aac_tns 0 -aac_is 0 -aac_ms 0 -aac_coder fast -b:a 80k -movflags faststart")
    write("short.m4a", 1, 700, 8000, "-c:a aac -b:a 8k")
    write("fragments.m4a", 1, 4001, 8000, "-c:a aac -aac_pns 0 -b:a 24k -frag_duration 200000 -use_editlist 1")
    write("ima.wav", 2, 2001, 8000, "-c:a adpcm_ima_wav -block_size 256")
    write("microsoft.wav", 1, 2001, 8000, "-c:a adpcm_ms -block_size 128")
    write("ima4.aifc", 2, 2001, 8000, "-c:a adpcm_ima_qt")
    soundfile.write(HERE / "short.sph", sweep(2, 20), 8000, format="NIST")
