"""Time an epoch over the `deflate` scenes in S3, 20 ms away, beside rasterio; then again with faults."""

import argparse
import json
import multiprocessing
import random
import statistics
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import rasterio
from make_data import PATCH, SCENES, SIDE, make
from s3_server import HOST, environment, seaweedfs

DELAY_SECONDS, FAULT_SHARE = 0.020, 0.05
TARGET_RATIO, MOST_BYTES = 5.0, 1.5
WORKERS, BATCH, CACHE_BYTES, BUCKET = 2, 32, 256 << 20, "bench"
GDAL = {
    "GDAL_CACHEMAX": CACHE_BYTES // WORKERS,
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_HTTP_MERGE_CONSECUTIVE_RANGES": "YES",
    # Room for every fetched byte, as patchframe has on disk.
    "CPL_VSIL_CURL_CACHE_SIZE": 1 << 30,
}
# Parallel ranges bypass GDAL's cache of fetched bytes, so both ways are tried.
PEERS = {"rasterio": "YES", "rasterio-cached": "SERIAL"}


class Line(ThreadingHTTPServer):
    """Stands between a client and the server: delays each request, fails some, and counts."""

    request_queue_size = 256

    def __init__(self, upstream: int, fault_share: float) -> None:
        super().__init__((HOST, 0), Relay)
        self.upstream, self.fault_share = upstream, fault_share
        self.lock, self.dice = threading.Lock(), random.Random(0)
        self.requests = self.sent = self.faults = 0

    def next_fault(self) -> str | None:
        """Failed requests and cut connections each take their share of all requests."""
        with self.lock:
            throw = self.dice.random()
            fault = "fail" if throw < self.fault_share else "cut" if throw < 2 * self.fault_share else None
            self.requests += 1
            self.faults += fault is not None
            return fault


class Relay(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: Line

    def handle(self) -> None:
        self.upstream = HTTPConnection(HOST, self.server.upstream)
        with suppress(ConnectionError):
            super().handle()
        self.upstream.close()

    def do_GET(self) -> None:
        time.sleep(DELAY_SECONDS)
        fault = self.server.next_fault()
        if fault == "fail":
            return self.send_error(503)
        self.upstream.request(self.command, self.path, headers=dict(self.headers))
        answer = self.upstream.getresponse()
        body = answer.read()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        if answer.getheader("Content-Length") is None:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault == "cut":
            body, self.close_connection = body[: len(body) // 2], True
        with self.server.lock:
            self.server.sent += len(body)
        self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def line_to(port: int, fault_share: float) -> Iterator[Line]:
    with Line(port, fault_share) as line:
        threading.Thread(target=line.serve_forever).start()
        try:
            yield line
        finally:
            line.shutdown()


def rasterio_worker(job: tuple[str, np.ndarray]) -> int:
    peer, rows = job
    for name, value in (GDAL | {"GDAL_HTTP_MULTIRANGE": PEERS[peer]}).items():
        rasterio.env.set_gdal_config(name, value)
    scene = cache(lambda s: rasterio.open(f"/vsis3/{BUCKET}/deflate/{s}.tif"))
    batch, total = np.empty((BATCH, 3, PATCH, PATCH), "u1"), 0
    for at, (s, y, x) in enumerate(rows.tolist()):
        total += zlib.crc32(scene(s).read(out=batch[at % BATCH], window=((y, y + PATCH), (x, x + PATCH))))
    return total


def rasterio_epoch(peer: str) -> None:
    """The epoch of `tiff_epoch` in `peers.py`, in one pass."""
    starts = np.arange(0, SIDE - PATCH + 1, PATCH // 2)
    grid = np.stack(np.meshgrid(np.arange(SCENES), starts, starts, indexing="ij"), -1).reshape(-1, 3)
    rows, began = np.random.default_rng(0).permutation(grid), time.perf_counter()
    with multiprocessing.get_context("fork").Pool(WORKERS) as pool:
        check = sum(pool.map(rasterio_worker, [(peer, rows[worker::WORKERS]) for worker in range(WORKERS)]))
    print(json.dumps({"seconds": time.perf_counter() - began, "check": check}))


@dataclass
class Run:
    seconds: float
    check: int
    fetched: float
    """In times the files' bytes."""


def run(name: str, command: list[str], port: int, size: int, fault_share: float = 0) -> Run:
    with line_to(port, fault_share) as line:
        done = subprocess.run(command, env=environment(line.server_port), stdout=subprocess.PIPE, check=True)
    result = Run(**json.loads(done.stdout.splitlines()[-1]), fetched=line.sent / size)
    traffic = f"{line.requests} requests, {line.faults} faults, {result.fetched:.2f}x the files' bytes"
    print(f"{name}: {result.seconds:.2f} s, {traffic}", flush=True)
    return result


def compare(data: Path, weed: Path, runner: Path, rounds: int) -> bool:
    size = sum(file.stat().st_size for file in (data / "deflate").iterdir())
    ours = [str(runner.resolve()), "cloud_epoch", f"s3://{BUCKET}"]
    commands = {peer: [sys.executable, __file__, "--peer", peer] for peer in PEERS} | {"patchframe": ours}
    with seaweedfs(weed) as server:
        server.upload(data / "deflate", f"{BUCKET}/deflate")
        runs = [{name: run(name, it, server.port, size) for name, it in commands.items()} for _ in range(rounds)]
        faulty = run("patchframe with faults", ours, server.port, size, FAULT_SHARE)
    seconds = {name: statistics.median(each[name].seconds for each in runs) for name in commands}
    ratio = min(seconds[peer] for peer in PEERS) / seconds["patchframe"]
    fetched = max(faulty.fetched, *(each["patchframe"].fetched for each in runs))
    agree = all(result.check == faulty.check for each in runs for result in each.values())
    print(f"{ratio:.2f}x the fastest peer (target {TARGET_RATIO}x); {fetched:.2f}x the bytes (at most {MOST_BYTES}x)")
    print("every checksum agrees" if agree else "ANSWERS DIFFER")
    return agree and ratio >= TARGET_RATIO and fetched <= MOST_BYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="folder of inputs, written on first use")
    parser.add_argument("--weed", type=Path, help="SeaweedFS's executable")
    parser.add_argument("--ours", type=Path, default=Path("benches/run"), help="the product's runner")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peer", choices=PEERS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer:
        rasterio_epoch(args.peer)
        return 0
    if not (args.data and args.weed):
        parser.error("--data and --weed are required")
    if not (args.data / "complete").exists():
        make(args.data)
    return 0 if compare(args.data, args.weed, args.ours, args.rounds) else 1


if __name__ == "__main__":
    sys.exit(main())
