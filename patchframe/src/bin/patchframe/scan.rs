//! `patchframe scan`

use crate::input::{Keep, Selection};
use crate::output::{print_facts, warn};
use clap::Args;
use patchframe::formats::with_write_lock;
use patchframe::source::{ArrayInfo, Discontinuity};
use patchframe::tiles::{self, TileArray};
use patchframe::{Error, ErrorKind, Result, WarningKind};
use serde_json::json;
use std::path::PathBuf;

/// The most gaps, or overlaps, that are printed. `inspect` lists them all.
const SHOWN: usize = 20;

/// Joins files into one tile archive, by their own start times or places, or else in the order given
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe scan recordings/ --along time --out fibre.tiles
  patchframe scan 'recordings/2024-03-*/*.h5' --along time --out fibre.tiles --add
  patchframe scan parts/ --along dim_0 --out parts.tiles      files that name no dimensions")]
pub struct Scan {
    /// Files, folders or globs. Quote a glob, so that f9 comes before f10
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The dimension to join them along
    #[arg(long, value_name = "DIM")]
    along: String,
    /// The archive to write
    #[arg(long, value_name = "ARCHIVE")]
    out: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Which file to read where two overlap, which is otherwise an error
    #[arg(long)]
    overlap: Option<Keep>,
    /// Keep the files already in the archive, and add those that are new
    #[arg(long)]
    add: bool,
}

impl Scan {
    pub fn run(self) -> Result {
        // Of two that add to one archive, the second must start from what the first saved.
        if self.add { with_write_lock(self.out.clone(), || self.scan()) } else { self.scan() }
    }

    fn scan(self) -> Result {
        // A slip of the hand must not put an archive in the place of a recording.
        let taken = self.out.metadata().is_ok_and(|out| out.len() > 0) || is_object(&self.out)?;
        if taken && !TileArray::is_archive(&self.out) {
            let message = "this is not a tile archive, so it will not be replaced";
            return Err(Error::new(ErrorKind::InvalidArgument, message).in_file(&self.out));
        }
        let mut scan =
            tiles::Scan::along(self.along).options(self.selection.options()).progress(true);
        if let Some(keep) = self.overlap {
            scan = scan.overlap(keep.into());
        }
        if self.add && taken {
            scan = scan.adding_to(&TileArray::open(&self.out)?);
        }
        let scanned = scan.files(&self.paths)?;
        scanned.unreadable().iter().for_each(|error| warn(format_args!("left out {error}")));
        let (archive, info) = (scanned.array(), scanned.array().info()?);
        info.warnings().iter().filter(|it| it.kind() != WarningKind::LeftOut).for_each(warn);
        archive.save(&self.out)?;
        let facts = [
            ("archive", json!(archive.to_string())),
            ("gaps", json!(listed(info, info.gaps()))),
            ("overlaps", json!(listed(info, info.overlaps()))),
            ("unreadable", json!(scanned.unreadable().len())),
        ];
        print_facts(facts.map(|(name, value)| (name.into(), value)).into(), false)
    }
}

/// Whether it is the URL of an object that holds anything.
#[cfg_attr(not(feature = "cloud"), expect(unused_variables))]
fn is_object(path: &std::path::Path) -> Result<bool> {
    #[cfg(feature = "cloud")]
    if path.to_string_lossy().contains("://") {
        use std::error::Error as _;
        use std::io;
        let is_missing = |error: &Error| {
            let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
            cause.is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound)
        };
        return match patchframe::cloud::ObjectReader::open(path) {
            Err(error) if is_missing(&error) => Ok(false),
            object => Ok(object?.size() > 0),
        };
    }
    Ok(false)
}

fn listed(info: &ArrayInfo, all: &[Discontinuity]) -> Vec<String> {
    let dims: Vec<_> = info.dims().collect();
    let shown = all.iter().take(SHOWN).map(|it| format!("{}={:?}", dims[it.dim()], it.samples()));
    shown.chain((all.len() > SHOWN).then(|| format!("and {} more", all.len() - SHOWN))).collect()
}
