"""Time the product on one worker and on two, at ten times each workload's rows, and on twenty million windows."""

import argparse
from pathlib import Path

import measure
import polars as pl
from compare import LOADING, TARGETS
from make_data import SCENES, make
from report import markdown

TIMES = 10
REPEATED = ("patches", "wav_segments", "flac_segments", "das_windows", "scenes", "ticks")


def enlarge(data: Path, large: Path) -> None:
    """The same arrays, and tables ten times as long whose joins match ten times as often."""

    def stack(name: str, copies: list[list[pl.Expr]]) -> None:
        table = pl.scan_parquet(data / f"{name}.parquet")
        stacked = pl.concat([table.with_columns(changes) for changes in copies])
        stacked.sink_parquet(large / f"{name}.parquet", compression="snappy")

    (large / "deflate").mkdir(parents=True)
    for folder in ("raw", "zarr", "wav", "flac", "das"):
        (large / folder).symlink_to(data / folder)
    for scene in range(SCENES * TIMES):
        (large / "deflate" / f"{scene}.tif").symlink_to(data / "deflate" / f"{scene % SCENES}.tif")
    for name in REPEATED:
        stack(name, [[]] * TIMES)
    for name in ("windows", "boxes"):
        stack(name, [[pl.col("id", "scene") * TIMES + copy] for copy in range(TIMES)])
    for name in ("left", "right"):
        stack(name, [[pl.col("clip") + str(copy)] for copy in range(TIMES)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", default=list(TARGETS))
    parser.add_argument("--data", type=Path, required=True, help="folder of inputs, written on first use")
    parser.add_argument("--ours", type=Path, help="the product's runner; default: build it")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    data, large = args.data.resolve(), args.data.resolve() / "large"
    if not (data / "complete").exists():
        make(data)
    if not large.exists():
        enlarge(data, large)
    ours = str(args.ours or measure.build("runner", "query" if "query" in args.workloads else "runner"))

    def seconds(command: measure.Command) -> float:
        return measure.seconds({"": command}, args.rounds)[""]

    rows = []
    for workload in args.workloads:
        usual, tenfold = [ours, workload, str(data)], [ours, workload, str(large), f"scale={TIMES}"]
        workers = {"two": usual} | ({"one": [*usual, "workers=1"]} if workload in LOADING else {})
        time = measure.seconds(workers, args.rounds)
        gain = f"{time['one'] / time['two']:.2f}" if "one" in time else ""
        memory = " to ".join(f"{measure.peak_megabytes(command):.0f}" for command in (usual, tenfold))
        rows.append([f"`{workload}`", gain, f"{seconds(tenfold) / time['two']:.1f}", f"{memory} MB"])
        print(*rows[-1], sep="; ", flush=True)
    print("\n" + markdown(["Workload", "Two workers over one", "Time at ten times the rows", "Memory"], rows))
    for workload in ("many_windows", "many_windows_wide", "many_windows_by_chunk"):
        command = [ours, workload, str(data)]
        print(f"{workload}: first batch in {seconds(command):.2f} s, {measure.peak_megabytes(command):.0f} MB")


if __name__ == "__main__":
    main()
