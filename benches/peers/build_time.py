"""Time a user's clean build of the default features, and `cargo check` after an edit."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TYPES = ("i64", "f64", "String", "Option<f32>", "bool")
MANIFEST = f"""[package]
name = "user"
edition = "2024"

[dependencies]
patchframe = {{ path = '{ROOT / "patchframe"}' }}
"""


def program(fields: int, edit: int) -> str:
    """Each edit renames a field, so that the derive's output changes too."""
    columns = "".join(f"    field{at}: {TYPES[at % len(TYPES)]},\n" for at in range(fields - 1))
    return f"""use patchframe::prelude::*;

#[derive(Schema)]
struct Row {{
{columns}    edit{edit}: i64,
}}

fn main() -> Result {{
    let rows = Row::read_csv("rows.csv")?.filter(|c| c.field0.gt({edit}))?.sort_by(|c| c.field1)?;
    for batch in rows.batches(32, |c| (c.field1, c.edit{edit})).shuffle(0).epoch(0) {{
        println!("{{:?}}", batch?);
    }}
    Ok(())
}}
"""


def cargo(crate: Path, *arguments: str) -> float:
    usual = {name: value for name, value in os.environ.items() if not name.startswith(("CARGO_PROF", "CARGO_INCR"))}
    start = time.perf_counter()
    command = ["cargo", *arguments, "--quiet"]
    subprocess.run(command, cwd=crate, env=usual | {"CARGO_TARGET_DIR": str(crate / "target")}, check=True)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        crate, source = Path(folder), Path(folder, "src/main.rs")
        source.parent.mkdir()
        source.write_text(program(10, 0))
        (crate / "Cargo.toml").write_text(MANIFEST)
        shutil.copy(ROOT / "Cargo.lock", crate)
        cargo(crate, "fetch")
        for arguments in (["check"], ["build"], ["build", "--release"]):
            shutil.rmtree(crate / "target", ignore_errors=True)
            print(f"clean `cargo {' '.join(arguments)}`: {cargo(crate, *arguments):.0f} s", flush=True)
            for fields in (10, 100, 300) if arguments == ["check"] else ():
                times = []
                for edit in range(6):
                    source.write_text(program(fields, edit))
                    times.append(cargo(crate, "check"))
                print(f"`cargo check` after an edit, {fields} fields: {statistics.median(times[1:]):.2f} s", flush=True)
            source.write_text(program(10, 0))


if __name__ == "__main__":
    main()
