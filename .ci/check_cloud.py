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
        """Of the digits, which are more files than one page of a listing holds."""
        for name, folder in ("local", self.corpus), ("remote", URL):
            self.output(self.cli, "scan", f"{folder}/digits", "--along", "time", "--out", f"{name}.tiles")
        self.server.put("corpus/digits.tiles", (self.scratch / "remote.tiles").read_bytes())
        self.output(self.cli, "read", f"{URL}/digits.tiles", "--out", "remote.npy")
        self.output(self.cli, "read", "local.tiles", "--out", "local.npy")
        samples = (self.scratch / "local.npy").read_bytes()
        expect((self.scratch / "remote.npy").read_bytes() == samples, "the archive of the digits")
        return f"the same {len(samples)} bytes"

    def wrong_key(self) -> str:
        env = self.env | {"AWS_SECRET_ACCESS_KEY": f"not-{SECRET_KEY}"}
        command = [str(self.cli), "show", f"{URL}/README.md"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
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
