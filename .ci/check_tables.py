#!/usr/bin/env python3
"""Checks the `patchframe` command on the tables and labels of a corpus.

Each file must have the rows and columns that its manifest gives, or that Python's own CSV reader
finds, and the struct that `patchframe schema` prints for it must compile and read it.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

WORKSPACE = Path(__file__).resolve().parent.parent


@dataclass
class Table:
    """What a file is known to hold."""

    path: Path
    rows: int
    nulls: dict[str, int]
    cells: list[list[str]] | None = None


def parquet_tables(folder: Path) -> list[Table]:
    manifest = json.loads((folder / "manifest.json").read_text())
    return [
        Table(folder / it["path"], it["rows"], {c["name"]: c["nulls"] for c in it["columns"]})
        for it in manifest
    ]


def label_table(path: Path) -> Table:
    lines = path.read_text(encoding="utf-8").splitlines()
    # AudioSet's header is the last of its comments.
    comments = sum(line.startswith("#") for line in lines)
    lines = [line.removeprefix("# ") for line in lines[max(comments - 1, 0) :]]
    delimiter = "\t" if "\t" in lines[0] else ","
    cells = [row for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True) if row]
    if path.name.startswith("dcase"):
        names = [f"column_{at + 1}" for at in range(len(cells[0]))]
    else:
        names = cells.pop(0)
    nulls = {name: sum(not row[at] for row in cells) for at, name in enumerate(names)}
    return Table(path, len(cells), nulls, cells)


def output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def same(shown: object, cell: str) -> bool:
    return shown == float(cell) if isinstance(shown, int | float) else (shown or "") == cell


def faults(cli: Path, table: Table) -> list[str]:
    facts = json.loads(output(cli, "inspect", table.path, "--json"))
    rows = [json.loads(line) for line in output(cli, "show", table.path, "--json").splitlines()]
    nulls = list(table.nulls.items())
    checks = {
        "rows": facts["rows"] == len(rows) == table.rows,
        "columns": [(c["name"], c["nulls"]) for c in facts["columns"]] == nulls,
        "nulls": all(sum(row.get(name) is None for row in rows) == n for name, n in nulls),
        "values": all(
            same(shown, cell)
            for row, cells in zip(rows, table.cells or [], strict=False)
            for shown, cell in zip(row.values(), cells, strict=False)
        ),
    }
    return [f"{table.path.name}: wrong {name}" for name, holds in checks.items() if not holds]


def read_as_structs(cli: Path, tables: list[Table], cargo: str) -> list[int]:
    """How many rows each table gives as the struct printed for it, all from one scratch crate."""
    modules = [
        f"pub mod t{at} {{\n{output(cli, 'schema', t.path)}}}" for at, t in enumerate(tables)
    ]
    calls = [f"count::<t{at}::Row>(&paths[{at + 1}])?;" for at in range(len(tables))]
    program = f"""
        use patchframe::prelude::*;
        {" ".join(modules)}
        fn count<S: Load>(path: &str) -> Result {{
            println!("{{}}", S::read_table(path)?.rows()?.collect::<Result<Vec<_>>>()?.len());
            Ok(())
        }}
        fn main() -> Result {{
            let paths: Vec<_> = std::env::args().collect();
            {" ".join(calls)}
            Ok(())
        }}"""
    # The workspace's profiles, lock file and target folder, so that its dependencies are reused.
    workspace = (WORKSPACE / "Cargo.toml").read_text()
    manifest = f"""
        [package]
        name = "printed-structs"
        edition = "2024"
        [dependencies]
        patchframe = {{ path = {json.dumps(str(WORKSPACE / "patchframe"))}, features = ["cli"] }}
        [workspace]
        {workspace[workspace.index("[profile") :]}"""
    target = os.environ.get("CARGO_TARGET_DIR", WORKSPACE / "target")
    with tempfile.TemporaryDirectory() as scratch:
        crate = Path(scratch)
        (crate / "src").mkdir()
        (crate / "src/main.rs").write_text(program, encoding="utf-8")
        (crate / "Cargo.toml").write_text(manifest, encoding="utf-8")
        shutil.copy(WORKSPACE / "Cargo.lock", crate)
        places = ["--manifest-path", str(crate / "Cargo.toml"), "--target-dir", str(target)]
        counts = output(cargo, "run", *places, "--", *(table.path for table in tables))
    return [int(count) for count in counts.split()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", type=Path, required=True, help="the patchframe command")
    parser.add_argument("corpus", type=Path, help="a folder that holds tables/ and labels/")
    arguments = parser.parse_args()
    cli, corpus = arguments.cli.resolve(), arguments.corpus.resolve()

    tables = parquet_tables(corpus / "tables")
    tables += [label_table(path) for path in sorted((corpus / "labels").iterdir())]
    found = [fault for table in tables for fault in faults(cli, table)]
    counts = read_as_structs(cli, tables, os.environ.get("CARGO", "cargo"))
    for table, count in zip(tables, counts, strict=True):
        if count != table.rows:
            found.append(f"{table.path.name}: its struct reads {count} rows, not {table.rows}")
    print("\n".join([*found, f"{len(tables)} tables, {len(found)} faults"]))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
