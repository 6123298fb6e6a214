"""Time a user's clean build of the default features, and `cargo check` after an edit."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

TYPES = ("i64", "f64", "String", "Option<f32>", "bool")
MANIFEST = """[package]
name = "user"
edition = "2024"

[dependencies]
patchframe = {{ path = '{library}' }}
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


def cargo(crate: Path, *arguments: str) -> tuple[float, float]:
    """The elapsed seconds, and those of all cores together."""
    usual = {name: value for name, value in os.environ.items() if not name.startswith(("CARGO_PROF", "CARGO_INCR"))}
    start, before = time.perf_counter(), os.times()
    command = ["cargo", *arguments, "--quiet"]
    subprocess.run(command, cwd=crate, env=usual | {"CARGO_TARGET_DIR": str(crate / "target")}, check=True)
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - start, used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", nargs="?", type=Path, default=Path(__file__).parents[2], help="default: this one")
    root = parser.parse_args().checkout.resolve()
    with tempfile.TemporaryDirectory() as folder:
        crate, source = Path(folder), Path(folder, "src/main.rs")
        source.parent.mkdir()
        source.write_text(program(10, 0))
        (crate / "Cargo.toml").write_text(MANIFEST.format(library=root / "patchframe"))
        shutil.copy(root / "Cargo.lock", crate)
        cargo(crate, "fetch")
        for arguments in (["check"], ["build"], ["build", "--release"]):
            shutil.rmtree(crate / "target", ignore_errors=True)
            elapsed, used = cargo(crate, *arguments)
            print(f"clean `cargo {' '.join(arguments)}`: {elapsed:.0f} s, and {used:.0f} CPU seconds", flush=True)
            for fields in (10, 100, 300) if arguments == ["check"] else ():
                times = []
                for edit in range(6):
                    source.write_text(program(fields, edit))
                    times.append(cargo(crate, "check")[0])
                print(f"`cargo check` after an edit, {fields} fields: {statistics.median(times[1:]):.2f} s", flush=True)
            source.write_text(program(10, 0))


if __name__ == "__main__":
    main()
