"""Time `jpeg_classify` with its photos in tar shards and as files, from the disk and from S3, 20 ms away."""

import argparse
import io
import json
import statistics
import subprocess
import sys
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
from cloud import BUCKET, line_to
from report import markdown
from s3_server import environment, seaweedfs

SHARD_ROWS, TARGET = 512, 0.9
WORKLOADS = {"files": "jpeg_classify", "shards": "jpeg_shards"}


def pack(data: Path) -> None:
    rows = pq.read_table(data / "jpeg_classify.parquet").to_pylist()
    (data / "shards").mkdir(exist_ok=True)
    for first in range(0, len(rows), SHARD_ROWS):
        with tarfile.open(data / f"shards/{first // SHARD_ROWS:03}.tar", "w") as shard:
            for key, row in enumerate(rows[first : first + SHARD_ROWS], first):
                for suffix, content in {
                    "jpg": (data / row["path"]).read_bytes(),
                    "json": json.dumps(row).encode(),
                }.items():
                    member = tarfile.TarInfo(f"{key:06}.{suffix}")
                    member.size = len(content)
                    shard.addfile(member, io.BytesIO(content))


def compare(ours: Path, place: str, rounds: int, port: int | None = None) -> dict[str, float]:
    """The median time of each workload's first pass, which finds nothing listed or fetched."""
    runs: dict[str, list[float]] = {name: [] for name in WORKLOADS}
    checks = []
    for name, workload in list(WORKLOADS.items()) * rounds:
        command = [str(ours), workload, place, "cold=1"]
        done = subprocess.run(command, env=environment(port) if port else None, stdout=subprocess.PIPE, check=True)
        result = json.loads(done.stdout.splitlines()[-1])
        runs[name].append(result["seconds"])
        checks.append(result["check"])
    if any(check != checks[0] for check in checks):
        sys.exit("ANSWERS DIFFER")
    return {name: statistics.median(seconds) for name, seconds in runs.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the inputs that compare_pipelines.py wrote")
    parser.add_argument("--weed", type=Path, required=True, help="SeaweedFS's executable")
    parser.add_argument("--ours", type=Path, default=Path("benches/run"), help="the product's runner")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    data, ours = args.data.resolve(), args.ours.resolve()
    pack(data)
    times = {"Disk": compare(ours, str(data), args.rounds)}
    with seaweedfs(args.weed) as server:
        photos = Path(pq.read_table(data / "jpeg_classify.parquet")["path"][0].as_py()).parts[0]
        for name in (photos, "shards"):
            server.upload(data / name, f"{BUCKET}/{name}")
        server.put(f"{BUCKET}/jpeg_classify.parquet", (data / "jpeg_classify.parquet").read_bytes())
        with line_to(server.port, 0) as line:
            times["S3"] = compare(ours, f"s3://{BUCKET}", args.rounds, line.server_port)
    kept = {place: own["files"] / own["shards"] for place, own in times.items()}
    rows = [
        [place, f"{own['files']:.3g} s", f"{own['shards']:.3g} s", f"{kept[place]:.2f}"] for place, own in times.items()
    ]
    print(markdown(["From", "Files", "Tar shards", "Speed kept"], rows))
    return int(min(kept.values()) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
