"""Run the contestants of one workload in turn, and take their times and their memory."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

OURS, BARE = "patchframe", "bare loop"
Command = list[str]


class AnswersDiffer(Exception):
    pass


def run(command: Command) -> dict[str, float]:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def seconds(commands: dict[str, Command], rounds: int, before: Callable[[], None] = lambda: None) -> dict[str, float]:
    """Each contestant's median time. All must give one checksum."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    checks = set()
    for _ in range(rounds):
        for name, command in commands.items():
            before()
            result = run(command)
            times[name].append(result["seconds"])
            checks.add((name, result["check"]))
    if len({check for _, check in checks}) > 1:
        raise AnswersDiffer(f"ANSWERS DIFFER {sorted(checks)}")
    return {name: statistics.median(each) for name, each in times.items()}


def peak_megabytes(command: Command) -> float:
    """The most memory that a process and its children hold, without mapped files. Linux only.

    Sampling slows the process, so this is a run of its own.
    """
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, held_bytes(process.pid))
            time.sleep(0.002)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6


def held_bytes(pid: int) -> int:
    with suppress(OSError, IndexError):  # it has just ended
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss_Anon:")[1].split()[0]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return 1024 * int(own) + sum(held_bytes(int(child)) for child in children)
    return 0


def drop_from_page_cache(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def build(binary: str, features: str) -> Path:
    """Builds one of our binaries, so that cargo is in no measurement."""
    manifest = Path(__file__).parents[1] / "Cargo.toml"
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    command += ["--manifest-path", str(manifest), "--features", features, "--bin", binary]
    messages = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return next(Path(path) for message in messages if (path := json.loads(message).get("executable")))
