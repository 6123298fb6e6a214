"""A real S3 server on loopback, for the benchmark and for `.ci/cloud`: SeaweedFS."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

HOST, KEY_ID, SECRET_KEY = "127.0.0.1", "local-key-id", "local-secret-key"
START_SECONDS, PUT_ATTEMPTS = 90, 10


@dataclass
class Server:
    port: int
    filer_port: int
    command: list[str]
    folder: Path
    process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """With all that it held before."""
        with (self.folder / "log").open("a") as out:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=out, stderr=out)
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                socket.create_connection((HOST, self.port)).close()
                return self.put("ready/ready", b"ready")
            except OSError:
                time.sleep(0.2)
        raise RuntimeError(f"SeaweedFS did not start:\n{(self.folder / 'log').read_text()[-2000:]}")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def put(self, key: str, body: bytes) -> None:
        """`key` begins with its bucket."""
        # Just after its start, the server drops some of its own inner connections.
        for _ in range(PUT_ATTEMPTS):
            with closing(HTTPConnection(HOST, self.filer_port, timeout=60)) as filer:
                filer.request("PUT", quote(f"/buckets/{key}"), body)
                answer = filer.getresponse()
                text = answer.read().decode()
            if answer.status < 300:
                return
            time.sleep(0.5)
        raise OSError(f"{key} was refused: {text}")

    def upload(self, folder: Path, prefix: str) -> None:
        def put(file: Path) -> None:
            self.put(f"{prefix}/{file.relative_to(folder).as_posix()}", file.read_bytes())

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put, (path for path in folder.rglob("*") if path.is_file())))


def environment(port: int) -> dict[str, str]:
    """Sends a client to this port with explicit keys, so that it looks nowhere else for either."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    return others | {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        # GDAL's spelling of the same endpoint.
        "AWS_S3_ENDPOINT": f"{HOST}:{port}",
        "AWS_HTTPS": "NO",
        "AWS_VIRTUAL_HOSTING": "FALSE",
    }


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def seaweedfs(weed: Path) -> Iterator[Server]:
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    keys = {"accessKey": KEY_ID, "secretKey": SECRET_KEY}
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "s3.json")
        user = {"name": "user", "credentials": [keys], "actions": ["Read", "List", "Write"]}
        config.write_text(json.dumps({"identities": [user]}))
        options = ports | {
            "ip": HOST,
            "ip.bind": HOST,
            "dir": folder,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "master.electionTimeout": "500ms",
            "volume.max": 64,
            "volume.minFreeSpace": 0,
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": config,
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [str(weed.resolve()), "server", *(f"-{name}={value}" for name, value in options.items())]
        server = Server(ports["s3.port"], ports["filer.port"], command, Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.kill()
