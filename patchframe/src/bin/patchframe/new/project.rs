//! The files of a new project.

use super::rows::Rows;
use serde_json::json;

pub struct Project<'a> {
    pub name: &'a str,
    /// A key of `Cargo.toml` that says where patchframe is, and its value.
    pub library: (&'static str, String),
    pub data: Option<String>,
    pub rows: Rows,
    pub is_python: bool,
}

impl Project<'_> {
    pub fn files(&self) -> Vec<(&'static str, String)> {
        let mut files = vec![
            (".gitignore", "target/\n".into()),
            ("Cargo.toml", self.manifest()),
            ("src/rows.rs", self.rows.code()),
        ];
        if self.is_python {
            files.push(("pyproject.toml", self.python_manifest()));
            files.extend([("src/lib.rs", self.library()), ("train.py", self.script())]);
        } else {
            files.push(("src/main.rs", self.program()));
        }
        files
    }

    pub fn commands(&self) -> String {
        let module = self.module();
        let stubs = format!("python -c \"import {module}; {module}.write_stubs()\"");
        match self.is_python {
            true => format!(
                "    pip install .\n    python train.py\n    {stubs}    # for your editor\n"
            ),
            false => "    cargo run --release\n".into(),
        }
    }

    fn module(&self) -> String {
        self.name.replace('-', "_")
    }

    /// `text`, if the rows come from a folder.
    fn with_data(&self, text: &'static str) -> &'static str {
        if self.data.is_some() { text } else { "" }
    }

    fn loader(&self) -> String {
        let (rows, folder) = (&self.rows, self.with_data("folder"));
        let (reader, calls) = (&rows.readers[0], &rows.loader);
        format!("    let loader = rows::{reader}({folder})?\n        {calls}\n        .shuffle(7);")
    }

    /// JSON's strings are also TOML's and Python's.
    fn manifest(&self) -> String {
        let (name, (key, place)) = (self.name, &self.library);
        let kind = if self.is_python { "[lib]\ncrate-type = [\"cdylib\"]\n\n" } else { "" };
        let (place, features) = (json!(place), Vec::from_iter(&self.rows.features));
        format!(
            r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

{kind}[dependencies]
patchframe = {{ {key} = {place}, features = {features:?} }}

# It is no part of a workspace that lies around it.
[workspace]
"#
        )
    }

    fn python_manifest(&self) -> String {
        format!(
            r#"[build-system]
requires = ["maturin>=1.9,<2"]
build-backend = "maturin"

[project]
name = "{}"
version = "0.1.0"
requires-python = ">=3.10"
dependencies = ["numpy", "torch"]

[tool.maturin]
bindings = "pyo3"
"#,
            self.name
        )
    }

    fn program(&self) -> String {
        let (folder, loader) = (self.with_data("folder"), self.loader());
        let mut start = self.data.as_ref().map_or(String::new(), |data| {
            format!(
                "    let folder = std::env::args_os().nth(1).unwrap_or({data:?}.into());\n    \
                 let folder = std::path::Path::new(&folder);\n"
            )
        });
        for reader in &self.rows.readers {
            start += &format!(
                "    println!(\"{reader}: {{}} rows\", rows::{reader}({folder})?.len());\n"
            );
        }
        format!(
            r#"mod rows;

use patchframe::prelude::*;

fn main() -> Result {{
{start}
{loader}
    for batch in loader.epoch(0) {{
        let _train_on = batch?;
    }}
    println!("{{}}", loader.counters());
    Ok(())
}}
"#
        )
    }

    fn library(&self) -> String {
        let (module, loader) = (self.module(), self.loader());
        let (import, folder) =
            (self.with_data("use std::path::Path;\n"), self.with_data("folder: &Path, "));
        format!(
            r#"mod rows;

use patchframe::loader::Batches;
use patchframe::prelude::*;
use patchframe::python::{{self, PythonBatch}};
{import}
python::module!({module});

/// One process's share of the batches, in a new order each epoch.
#[python::export]
fn train({folder}rank: usize, ranks: usize) -> Result<Batches<impl PythonBatch>> {{
{loader}
    Ok(loader.shard(rank, ranks))
}}
"#
        )
    }

    fn script(&self) -> String {
        let (module, import) = (self.module(), self.with_data("import sys\n"));
        let start = self.data.as_ref().map_or(String::new(), |data| {
            format!("folder = sys.argv[1] if sys.argv[1:] else {}\n", json!(data))
        });
        let folder = self.with_data("folder, ");
        format!(
            r#""""Loops over the batches that src/lib.rs makes, alone or under torchrun."""

import os
{import}
import {module}

{start}rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
loader = {module}.train({folder}rank, ranks)

for epoch in range(2):
    loader.set_epoch(epoch)
    for step, batch in enumerate(loader):
        # Train on the batch here.
        if step == 0:
            parts = [getattr(part, "shape", type(part).__name__) for part in batch]
            print(f"epoch {{epoch}}: {{len(loader)}} batches of {{parts}}")
"#
        )
    }
}
