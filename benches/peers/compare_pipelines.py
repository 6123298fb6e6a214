"""Time whole pipelines, in turn, and check that each gives the answer of its workload's first peer."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from pipelines import PEERS

# isort: split
from pipeline_data import make
from sketch import distances

# For each output, the RMS difference per value that is allowed, in that output's units.
TOLERANCES = {"jpeg_classify": (0.035, 1e-9), "log_mel": (1e-4,), "resample_speech": (2e-4, 1e-6)}
# Times faster than the fastest peer.
TARGETS = {"jpeg_classify": 1.8, "log_mel": 2.5, "resample_speech": 1.5}
OURS = "patchframe"


def run(command: list[str]) -> dict[str, Any]:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def compare(workload: str, data: Path, ours: Path | None, rounds: int) -> bool:
    script = str(Path(__file__).with_name("pipelines.py"))
    commands = {peer: [sys.executable, script, workload, peer, str(data)] for peer in PEERS[workload]}
    if ours:
        commands[OURS] = [str(ours.resolve()), workload, str(data)]
    runs = [{name: run(command) for name, command in commands.items()} for _ in range(rounds)]
    reference, agreed = runs[0][next(iter(commands))]["check"], True
    seconds = {name: statistics.median(each[name]["seconds"] for each in runs) for name in commands}
    for name in commands:
        errors = [distances(each[name]["check"], reference) for each in runs]
        close = all(error <= limit for each in errors for error, limit in zip(each, TOLERANCES[workload], strict=True))
        listed = ", ".join(f"{error:.2g}" for error in max(errors))
        print(f"{workload}: {name} {seconds[name]:.3f} s; error {listed}{'' if close else '; ANSWERS DIFFER'}")
        agreed &= close
    if ours:
        ratio = min(seconds[peer] for peer in PEERS[workload]) / seconds[OURS]
        print(f"{workload}: {ratio:.2f}x the fastest peer (target {TARGETS[workload]}x)")
        agreed &= ratio >= TARGETS[workload]
    sys.stdout.flush()
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"default: {' '.join(PEERS)}")
    parser.add_argument("--data", type=Path, required=True, help="folder of inputs, written on first use")
    parser.add_argument("--ours", type=Path, help="the product's runner; without it only the peers run")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(PEERS):
        parser.error(f"unknown workloads: {', '.join(sorted(unknown))}")
    if not (args.data / "complete").exists():
        make(args.data)
    met = [compare(workload, args.data.resolve(), args.ours, args.rounds) for workload in args.workloads or PEERS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
