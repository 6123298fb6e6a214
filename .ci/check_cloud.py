"""Uploads a corpus to SeaweedFS, and checks that it is read and written there as on a disk."""

import argparse
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from s3_server import KEY_ID, SECRET_KEY, Server, environment, seaweedfs

URL = "s3://corpus"
OUTAGE_SECONDS = 60


class Checks:
    def __init__(self, server: Server, corpus: Path, built: Path, scratch: Path) -> None:
        self.corpus, self.scratch = corpus, scratch
        self.cli, self.bucket = built / "patchframe", built / "examples/bucket"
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

    def killed_saves(self) -> str:
        """The `bucket` example does nothing but save until it is killed. In the last rounds, two race."""
        command, edition = [str(self.bucket), f"{URL}/editions"], 0
        for turn, count in enumerate([1, 1, 1, 1, 1, 1, 2, 2]):
            writers = [subprocess.Popen([*command, "1000000"], env=self.env, stdout=subprocess.PIPE, text=True)
                       for _ in range(count)]
            have_saved = [any(line.startswith("saved") for line in writer.stdout or []) for writer in writers]
            time.sleep(0.023 * turn + 0.5 * (count - 1))
            for writer in writers:
                writer.kill()
                writer.communicate()
            expect(all(have_saved) and all(it.returncode == -signal.SIGKILL for it in writers), "a writer failed")
            said, _, number = self.output(*command, "0").rpartition(" ")
            expect(said == "loaded 1000 rows, the last of pixel 181, in edition" and int(number) > edition, said)
            edition = int(number)
        self.output(self.cli, "verify", f"{URL}/editions")
        return f"the dataset is whole after each of {turn + 1} kills, and in edition {edition}"

    def archive(self) -> str:
        """Of the digits, which are more files than one page of a listing holds."""
        for folder, out in (self.corpus, "local.tiles"), (URL, f"{URL}/digits.tiles"):
            self.output(self.cli, "scan", f"{folder}/digits", "--along", "time", "--out", out)
        self.output(self.cli, "read", f"{URL}/digits.tiles", "--out", "remote.npy")
        self.output(self.cli, "read", "local.tiles", "--out", "local.npy")
        slip = [str(self.cli), "scan", f"{URL}/digits", "--along", "time", "--out", f"{URL}/README.md"]
        refusal = subprocess.run(slip, env=self.env, capture_output=True, text=True, check=False).stderr
        expect("will not be replaced" in refusal, refusal)
        samples = (self.scratch / "local.npy").read_bytes()
        expect((self.scratch / "remote.npy").read_bytes() == samples, "the archive of the digits")
        return f"the same {len(samples)} bytes"

    def wrong_key(self) -> str:
        env = self.env | {"AWS_SECRET_ACCESS_KEY": f"not-{SECRET_KEY}"}
        command = [str(self.cli), "show", f"{URL}/README.md"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        expect("403" in done.stderr and KEY_ID not in done.stderr and SECRET_KEY not in done.stderr, done.stderr)
        return done.stderr.strip()


def outage(weed: Path, aerial: Path, scenes: Path) -> str:
    """An epoch of the `aerial` example, from a server of its own that is killed after the first batch."""
    local = [line for line in subprocess.check_output([aerial, scenes], text=True).splitlines() if "digest" in line]
    with seaweedfs(weed) as server:
        server.upload(scenes, "corpus/aerial")
        # The cache is too small to hold the epoch.
        env = environment(server.port) | {"PATCHFRAME_CACHE_BYTES": str(1 << 20)}
        with subprocess.Popen([aerial, f"{URL}/aerial"], env=env, stdout=subprocess.PIPE, text=True) as epoch:
            remote = (line.strip() for line in epoch.stdout or [] if "digest" in line)
            first = next(remote)
            epoch.send_signal(signal.SIGSTOP)
            server.kill()
            epoch.send_signal(signal.SIGCONT)
            time.sleep(OUTAGE_SECONDS)
            expect(epoch.poll() is None, "the epoch should be waiting for its server")
            server.start()
            expect([first, *remote] == local and epoch.wait() == 0, "the epoch after the outage")
    return f"{len(local)} batches have the same digests, after {OUTAGE_SECONDS} s with no server"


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
    built = arguments.built.resolve()
    with ThreadPoolExecutor(1) as aside, tempfile.TemporaryDirectory() as scratch:
        waiting = aside.submit(outage, arguments.weed, built / "examples/aerial", corpus / "aerial")
        with seaweedfs(arguments.weed) as server, ThreadPoolExecutor(2) as pool:
            server.upload(corpus, "corpus")
            checks = Checks(server, corpus, built, Path(scratch))
            all_checks = [checks.arrays, checks.tables, checks.archive, checks.killed_saves, checks.wrong_key]
            for line in pool.map(lambda check: f"{check.__name__}: {check()}", all_checks):
                print(line, flush=True)
        print(f"outage: {waiting.result()}")


if __name__ == "__main__":
    main()
