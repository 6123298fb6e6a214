"""What the comparisons with reference readers share. Each script here is run as `SCRIPT CLI FOLDER`."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Comparison:
    """Reads files through the `patchframe` command, and counts those that differ from a reference."""

    def __init__(self) -> None:
        self.cli, self.folder = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.random = np.random.default_rng(0)
        self.passed = self.failed = 0

    def run(self, *arguments: object) -> str:
        done = subprocess.run(
            [self.cli, *map(str, arguments)], capture_output=True, text=True, timeout=120, check=False
        )
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        return done.stdout

    def inspect(self, path: Path, *options: object) -> dict[str, Any]:
        return json.loads(self.run("inspect", "--json", path, *options))

    def read(self, path: Path, *options: object) -> NDArray[Any]:
        out = self.folder / "read.npy"
        out.unlink(missing_ok=True)
        self.run("read", path, *options, "--out", out)
        return np.load(out)

    def expect(self, is_right: bool, what: str) -> None:
        self.passed += is_right
        self.failed += not is_right
        if not is_right:
            print(f"wrong: {what}", flush=True)

    def array(self, path: Path, right: NDArray[Any], *options: object, tolerance: float = 0, windows: int = 2) -> None:
        """Compares the whole array, and then some random windows of it."""
        try:
            dims = self.inspect(path, *options)["dims"]
            self.same(self.read(path, *options), right, tolerance, f"{path.name} {options}")
            for _ in range(windows):
                starts = [int(self.random.integers(size)) for size in right.shape]
                cuts = [slice(a, int(self.random.integers(a, n)) + 1) for a, n in zip(starts, right.shape, strict=True)]
                window = [f"--slice={dim}={cut.start}:{cut.stop}" for dim, cut in zip(dims, cuts, strict=True)]
                self.same(self.read(path, *options, *window), right[tuple(cuts)], tolerance, f"{path.name} {window}")
        except RuntimeError as error:
            self.expect(False, f"{path.name} is refused: {error}")

    def same(self, got: NDArray[Any], right: NDArray[Any], tolerance: float, what: str) -> None:
        if got.shape != right.shape:
            self.expect(False, f"{what} has the shape {got.shape}, not {right.shape}")
        elif np.array_equal(got, right, equal_nan=True):
            self.expect(True, what)
        else:
            largest = np.abs(got.astype(complex) - right).max()
            self.expect(bool(0 < tolerance and largest <= tolerance), f"{what} differs by up to {largest:.4g}")

    def finish(self) -> None:
        print(f"{self.passed} passed, {self.failed} failed")
        sys.exit(self.failed > 0 or self.passed == 0)
