#!/usr/bin/env python3
"""Empties and cuts each file of a corpus, and reads it through the `patchframe` command.

Within 4 GB and ten seconds, every read must give right data or an error that names the file.
"""

import argparse
import ast
import json
import math
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

MEMORY = 4_000_000_000
SECONDS = 10
REFUSED, WHOLE, PART = "refused", "read whole", "read up to the cut"


@dataclass
class Item:
    """A table or an array, and the flags that read it."""

    path: Path
    flags: tuple[str, ...] = ()
    is_table: bool = False


def items(corpus: Path, thorough: bool) -> Iterator[Item]:
    for entry in json.loads((corpus / "formats/manifest.json").read_text()):
        flags = ("--fill", "0") if "segments" in entry else ()
        choice = next((key for key in ("dialect", "variable") if entry.get(key)), None)
        chosen = (f"--{choice}", entry[choice]) if choice else ()
        yield Item(corpus / "formats" / entry["path"], (*flags, *chosen))
    yield from map(Item, sorted(corpus.glob("aerial/*/*.tif")))
    yield from map(Item, sorted(corpus.glob("digits/**/*.wav"))[:: 1 if thorough else 500])
    for pattern in ("tables/*.parquet", "labels/*", "digits/*.csv"):
        yield from (Item(path, is_table=True) for path in sorted(corpus.glob(pattern)))


def lengths(size: int, thorough: bool) -> list[int]:
    wanted = {0, size // 2, size - 1}
    if thorough:
        wanted |= {5, 40, size // 10, size * 9 // 10}
    return sorted(length for length in wanted if 0 <= length < size)


def read(cli: Path, item: Item, path: Path) -> tuple[int, bytes, str]:
    """The exit status, the data, and what went to standard error."""
    out = path.parent / "out.npy"
    words = ["show", "--json"] if item.is_table else ["read", "--out", str(out), *item.flags]
    command = [str(cli), *words, str(path)]
    done = subprocess.run(command, capture_output=True, timeout=SECONDS, check=False)
    data = done.stdout if item.is_table or done.returncode else out.read_bytes()
    return done.returncode, data, done.stderr.decode()


def lines(npy: bytes) -> tuple[tuple[int, ...], list[bytes]]:
    """The shape, and the bytes along the last dimension for each place along the others."""
    header, data = npy[10:].split(b"\n", 1)
    shape = ast.literal_eval(header.decode())["shape"]
    count = math.prod(shape[:-1])
    size = len(data) // max(count, 1)
    return shape, [data[at * size : (at + 1) * size] for at in range(count)]


def begins(item: Item, whole: bytes, part: bytes, warnings: str) -> bool:
    """Whether `part` is the start of `whole`, and says so if its format can tell."""
    if item.is_table:
        # Text has no end mark, so its last row may be a part of one.
        rows = [list(map(json.loads, text.splitlines())) for text in (whole, part)]
        return item.path.suffix != ".parquet" and rows[1][:-1] == rows[0][: len(rows[1])][:-1]
    (shape, old), (new_shape, new) = lines(whole), lines(part)
    if item.path.suffix.startswith(".mseed"):
        # Any run of whole records is a sound file. It may lack channels, or fill their ends.
        return all(any(line.strip(b"\0") in known for known in old) for line in new)
    if "silixa" in item.flags:
        # Time comes first.
        return "warning" in warnings and new_shape[1:] == shape[1:] and new == old[: len(new)]
    pairs = zip(old, new, strict=True)
    return "warning" in warnings and all(known.startswith(line) for known, line in pairs)


def judge(cli: Path, item: Item, path: Path, whole: bytes) -> str:
    try:
        status, data, said = read(cli, item, path)
    except subprocess.TimeoutExpired:
        return f"took over {SECONDS} s"
    if status == 0:
        return WHOLE if data == whole else PART if begins(item, whole, data, said) else "wrong data"
    is_named = status == 1 and path.name in said and "panicked" not in said
    return REFUSED if is_named else f"exit status {status}: {said.strip()}"


def outcomes(cli: Path, thorough: bool, item: Item) -> list[str]:
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, item.path.name)
        if item.path.is_dir():
            shutil.copytree(item.path, copy, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(item.path, copy)
        status, whole, said = read(cli, item, copy)
        if status:
            return [f"{item.path}: {said}"]
        files = [file for file in (copy, *sorted(copy.rglob("*"))) if file.is_file()]
        for file in files if thorough else {files[0], files[-1]}:
            intact = file.read_bytes()
            for length in lengths(len(intact), thorough):
                file.write_bytes(intact[:length])
                outcome = judge(cli, item, copy, whole)
                place = f"{file.relative_to(scratch)} cut to {length} bytes"
                found.append(outcome if outcome in (REFUSED, WHOLE, PART) else f"{place}: {outcome}")
            file.write_bytes(intact)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, required=True, help="the patchframe command")
    parser.add_argument("--thorough", action="store_true", help="every file, at more lengths")
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        every = items(arguments.corpus, arguments.thorough)
        found = pool.map(partial(outcomes, arguments.cli.resolve(), arguments.thorough), every)
        counts = Counter(outcome for some in found for outcome in some)
    print("\n".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return 1 if counts.keys() - {REFUSED, WHOLE, PART} else 0


if __name__ == "__main__":
    sys.exit(main())
