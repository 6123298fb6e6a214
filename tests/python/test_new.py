"""The projects that `patchframe new` writes, compiled against the library that cargo has built."""

import os
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest

BUILT = Path(os.environ["PATCHFRAME_BUILT"])


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build_and_run(folder, *options):
    run(BUILT / "patchframe", "new", "bird-song", *options, cwd=folder)
    rustc = ["rustc", "--edition=2024", "-Dwarnings", f"-Ldependency={BUILT / 'deps'}"]
    rustc += ["--extern", f"patchframe={BUILT / 'libpatchframe.rlib'}"]
    project = folder / "bird-song"
    if "--python" in options:
        run(*rustc, "--crate-type=cdylib", "src/lib.rs", "-o", "bird_song.so", cwd=project)
        return run(sys.executable, "train.py", cwd=project)
    run(*rustc, "src/main.rs", "-o", "program", cwd=project)
    return run(project / "program")


def write_sounds(data):
    for name, samples in [("wren/a", 5), ("wren/b", 3), ("owl/a", 4)]:
        (data / name).parent.mkdir(exist_ok=True)
        with wave.open(str(data / f"{name}.wav"), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(2 * samples))
    (data / 'the "labels".csv').write_text("file,type,2nd\nwren/a.wav,song,\n")


def write_layers(data):
    for folder, dtype in [("source", "f4"), ("masks", "u1")]:
        (data / folder).mkdir()
        for name in "abc":
            np.save(data / folder / name, np.zeros((2, 3), dtype))


def write_containers(data):
    for name in "ab":
        np.savez(data / name, type=np.zeros((2, 3), "i2"), depth=np.zeros((2, 3)), x=np.zeros(3))


def test_a_project_without_data_runs(tmp_path):
    assert "clips: 100 rows" in build_and_run(tmp_path)


@pytest.mark.parametrize(
    ("write", "options", "printed"),
    [
        (write_sounds, [], "recordings: 3 rows\nthe_labels_table: 1 rows"),
        (write_containers, [], "scenes: 2 rows"),
        (write_layers, ["--python"], "epoch 1: 1 batches of [torch.Size([3, 2, 3]), torch.Size([3, 2, 3]), 'list']"),
    ],
)
def test_a_project_reads_its_data(tmp_path, write, options, printed):
    (data := tmp_path / 'a "quoted" {folder}\\').mkdir()
    write(data)
    assert printed in build_and_run(tmp_path, "--data", data, *options)
