"""What editors are told."""

import inspect
import subprocess
import sys
from pathlib import Path

import fixture
import pipeline

PROGRAM = """
import fixture
for batch in fixture.windows(fixture.calls(), 2):
    name: str = batch.name[0]
    heard: int | None = batch.heard[0]
    batch.nam
fixture.counting(10, "four")
images, ids, draws = next(iter(fixture.counting(10, 4, ranks=2)))
next(iter(fixture.ragged())).sounds.length
"""


def test_mypy_finds_the_slips_and_no_others(tmp_path):
    fixture.write_stubs(tmp_path)
    (tmp_path / "program.py").write_text(PROGRAM)
    # Following the imports of PyTorch would take minutes.
    options = ["--no-site-packages", "--ignore-missing-imports", "--no-error-summary"]
    command = [sys.executable, "-m", "mypy", *options, "program.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    places = [line.split(": ")[0] for line in done.stdout.decode().splitlines()]
    assert places == ["program.py:6", "program.py:7", "program.py:9"], done.stdout


def test_functions_have_their_signatures_and_documentation():
    assert str(inspect.signature(fixture.counting)) == "(rows, size, rank=None, ranks=None)"
    assert fixture.counting.__doc__ == 'Shuffled "images" and their numbers, with a random number for each.'


def test_the_examples_stubs_are_up_to_date(tmp_path):
    kept = Path(__file__).parents[2] / "examples/pytorch/pipeline.pyi"
    assert pipeline.write_stubs(tmp_path).read_text() == kept.read_text()
