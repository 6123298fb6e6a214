"""Uploads a corpus to SeaweedFS, and checks that it reads from there as it does from disk."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from s3_server import KEY_ID, SECRET_KEY, Server, environment, seaweedfs

URL = "s3://corpus"


class Checks:
    def __init__(self, server: Server, corpus: Path, built: Path, scratch: Path) -> None:
        self.server, self.corpus, self.scratch = server, corpus, scratch
        self.cli, self.aerial = built / "patchframe", built / "examples/aerial"
        self.env = environment(server.port)

    def output(self, *command: str | Path) -> str:
        done = subprocess.run(command, env=self.env, cwd=self.scratch, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def arrays(self) -> str:
        """The corpus's own check, through a command that swaps its folder for the bucket."""
        swap = self.scratch / "patchframe"
        folder, cli = shlex.quote(str(self.corpus)), shlex.quote(str(self.cli))
        swap.write_text(f'#!/usr/bin/env bash\nfolder={folder}\npath=${{2#"$folder"}}\n'
                        f'exec {cli} "$1" "{URL}$path" "${{@:3}}"\n')
        swap.chmod(0o755)
        return self.output(sys.executable, self.corpus / "check.py", "--cli", swap).strip()

    def tables(self) -> str:
        files = [*self.corpus.glob("tables/**/*.parquet"), *self.corpus.glob("labels/*")]
        for file in files:
            url = f"{URL}/{file.relative_to(self.corpus)}"
            expect(self.output(self.cli, "show", url, "--json") == self.output(self.cli, "show", file, "--json"), url)
        return f"{len(files)} have the same rows"

    def batches(self) -> str:
        def lines(folder: str | Path) -> list[str]:
            return [line for line in self.output(self.aerial, folder).splitlines() if "digest" in line]

        local = lines(self.corpus / "aerial")
        expect(bool(local) and lines(f"{URL}/aerial") == local, "the `aerial` example")
        return f"{len(local)} of `aerial` have the same digests"

    def archive(self) -> str:
        """Of more files than one page of a listing holds."""
        samples = b"\x93NUMPY\x01\x00v\x00" + b"{'descr': '<u2', 'fortran_order': False, 'shape': (1,)}".ljust(117)
        count, archive, out = 1100, self.scratch / "a.tiles", self.scratch / "a.npy"
        values = [at.to_bytes(2, "little") for at in range(count)]
        for at, value in enumerate(values):
            self.server.put(f"corpus/parts/{at}.npy", samples + b"\n" + value)
        self.output(self.cli, "scan", f"{URL}/parts/*.npy", "--along", "dim_0", "--out", archive)
        self.server.put("corpus/a.tiles", archive.read_bytes())
        self.output(self.cli, "read", f"{URL}/a.tiles", "--out", out)
        expect(out.read_bytes().endswith(b"".join(values)), "the archive")
        return self.output(self.cli, "verify", f"{URL}/a.tiles").strip()

    def wrong_key(self) -> str:
        env = self.env | {"AWS_SECRET_ACCESS_KEY": f"not-{SECRET_KEY}"}
        done = subprocess.run([self.cli, "show", f"{URL}/README.md"], env=env, capture_output=True, text=True)
        expect("403" in done.stderr and KEY_ID not in done.stderr and SECRET_KEY not in done.stderr, done.stderr)
        return done.stderr.strip()


def expect(holds: bool, subject: str) -> None:
    if not holds:
        sys.exit(f"not as expected: {subject}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weed", type=Path, required=True, help="SeaweedFS's executable")
    parser.add_argument("--built", type=Path, required=True, help="cargo's folder of debug builds")
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()
    corpus = arguments.corpus.resolve()
    with seaweedfs(arguments.weed) as server, tempfile.TemporaryDirectory() as scratch:
        server.upload(corpus, "corpus")
        checks = Checks(server, corpus, arguments.built.resolve(), Path(scratch))
        all_checks = [checks.arrays, checks.tables, checks.batches, checks.archive, checks.wrong_key]
        with ThreadPoolExecutor(2) as pool:
            for line in pool.map(lambda check: f"{check.__name__}: {check()}", all_checks):
                print(line, flush=True)


if __name__ == "__main__":
    main()
