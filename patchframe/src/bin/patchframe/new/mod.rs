//! `patchframe new`

mod array_type;
mod arrays;
mod project;
mod rows;
mod survey;

use crate::schema::KEYWORDS;
use clap::Args;
use patchframe::{Error, ErrorKind, Result};
use project::Project;
use rows::Rows;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// What cargo, Python or the project's own files would take for something else.
const RESERVED: &str = "alloc and assert build class core def del deps elif except examples finally \
    from global import incremental is lambda nonlocal not numpy or pass patchframe proc_macro \
    raise std test torch train with";

/// Writes a project that builds and runs
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe new birds
  patchframe new birds --data recordings           with structs that fit those files
  patchframe new birds --data recordings --python  as a module for PyTorch")]
pub struct New {
    /// The folder to make, which also names the crate
    name: PathBuf,
    /// Write structs that fit the arrays and tables in this folder
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// Make a Python module, and a script that loops over its batches
    #[arg(long)]
    python: bool,
    /// The checkout or git URL of patchframe to depend on [default: what this command was built from]
    #[arg(long, value_name = "PLACE")]
    library: Option<String>,
}

impl New {
    pub fn run(self) -> Result {
        let name = self.name.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        check_name(name).map_err(|error| error.in_file(&self.name))?;
        if self.name.symlink_metadata().is_ok() {
            return Err(invalid("this exists already; choose another name").in_file(&self.name));
        }
        let library = self.library()?;
        let data = self.data.as_deref().map(absolute).transpose()?;
        let rows = match &data {
            Some(folder) => Rows::fitting(folder.as_ref(), self.python)?,
            None => Rows::made_up(self.python),
        };
        let project = Project { name, library, data, rows, is_python: self.python };
        write(&self.name, project.files()).map_err(|error| error.in_file(&self.name))?;
        let place = crate::output::one_line(&self.name.display().to_string());
        Ok(write!(io::stdout(), "Wrote {place}. In that folder, run:\n\n{}", project.commands())?)
    }

    /// As a key of `Cargo.toml`, and its value.
    fn library(&self) -> Result<(&'static str, String)> {
        let place = self.library.as_deref().unwrap_or(env!("CARGO_MANIFEST_DIR"));
        if place.contains("://") {
            return Ok(("git", place.into()));
        }
        let folders = [Path::new(place).join("patchframe"), place.into()];
        let found = folders.iter().find(|folder| folder.join("src/loader/mod.rs").is_file());
        let missing = "patchframe's source is not here; give --library a checkout or a git URL";
        Ok(("path", absolute(found.ok_or_else(|| invalid(missing).in_file(place))?)?))
    }
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

fn check_name(name: &str) -> Result {
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c))
        && !name.ends_with(['-', '_']);
    if !is_plain {
        return Err(invalid("name the project in lower-case letters and digits, as in bird-song"));
    }
    let mut reserved = KEYWORDS.split_whitespace().chain(RESERVED.split_whitespace());
    match reserved.any(|word| word == name.replace('-', "_")) {
        true => Err(invalid("Rust or Python has a use for this name; choose another")),
        false => Ok(()),
    }
}

fn absolute(folder: &Path) -> Result<String> {
    let whole = folder.canonicalize().map_err(|cause| Error::from(cause).in_file(folder))?;
    if !whole.is_dir() {
        return Err(invalid("this is not a folder").in_file(folder));
    }
    let text = whole.into_os_string().into_string();
    text.map_err(|_| invalid("the path is not valid Unicode").in_file(folder))
}

/// The folder appears whole, or not at all.
fn write(folder: &Path, files: Vec<(&str, String)>) -> Result {
    let parent = std::path::absolute(folder)?.with_file_name("");
    fs::create_dir_all(&parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    let staged = staging.path().join("project");
    fs::create_dir_all(staged.join("src"))?;
    files.into_iter().try_for_each(|(name, text)| fs::write(staged.join(name), text))?;
    Ok(fs::rename(staged, folder)?)
}
