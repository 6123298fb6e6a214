//! `patchframe inspect`

use crate::input::Selection;
use crate::output::{Facts, print_facts, warn};
use crate::table::{self, TableOptions};
use clap::Args;
use indicatif::BinaryBytes;
use patchframe::Result;
use patchframe::formats::{Formats, OpenOptions};
use patchframe::source::{ArrayInfo, Discontinuity};
use patchframe::store::Saved;
use patchframe::tiles::TileArray;
use serde_json::{Value, json};
use std::path::PathBuf;

/// Describes a file, reading as little of it as possible
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe inspect scene.tif
  patchframe inspect labels.csv
  patchframe inspect climate.nc                  list the arrays in a container
  patchframe inspect climate.nc --variable tmax --json")]
pub struct Inspect {
    /// The file or folder to describe
    path: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    table: TableOptions,
}

impl Inspect {
    pub fn run(self) -> Result {
        if Saved::is_saved(&self.path) {
            return print_facts(
                table::saved_facts(&Saved::open(&self.path)?, self.json),
                self.json,
            );
        }
        if let Some(format) = table::format_of(&self.path) {
            let facts = table::table_facts(&self.table.read(&self.path)?, format, self.json);
            return print_facts(facts, self.json);
        }
        if let Some(archive) = self.selection.archive(&self.path)? {
            archive.info()?.warnings().iter().for_each(warn);
            return print_facts(archive_facts(&archive, self.json)?, self.json);
        }
        let facts = match self.selection.open(&self.path) {
            Ok(array) => array_facts(array.source().name(), array.info()?, self.json),
            Err(error) => self.container_facts().ok_or(error)?,
        };
        print_facts(facts, self.json)
    }

    /// The arrays to choose from, if there are several and none was chosen.
    fn container_facts(&self) -> Option<Facts> {
        if self.selection.options() != OpenOptions::new() {
            return None;
        }
        let names = Formats::new().variables(&self.path).ok().filter(|names| names.len() > 1)?;
        Some(vec![("variables".into(), json!(names))])
    }
}

fn archive_facts(archive: &TileArray, json: bool) -> Result<Facts> {
    let mut facts = array_facts("tiles", archive.info()?, json);
    let volume = archive.volume();
    facts.extend([
        ("tiles".into(), json!(archive.tile_count())),
        (
            "volume".into(),
            if json { json!(volume) } else { json!(BinaryBytes(volume).to_string()) },
        ),
        ("root".into(), json!(archive.root()?.map(|root| root.display().to_string()))),
    ]);
    Ok(facts)
}

fn array_facts(format: &str, info: &ArrayInfo, json: bool) -> Facts {
    let rate = info.sample_rate().map(|rate| match rate.units() {
        1 => json!(rate.samples()),
        _ => json!(rate.to_f64()),
    });
    let known = [
        ("format", json!(format)),
        ("dims", info.dims().collect()),
        ("shape", json!(info.shape())),
        ("dtype", json!(info.dtype())),
        ("chunks", json!(info.chunks())),
        ("absent_chunks", json!(info.absent_chunks())),
        ("sample_rate", json!(rate)),
        ("start_time", json!(info.start_time().map(|start| start.to_string()))),
        ("geotransform", json!(info.geotransform())),
        ("epsg", json!(info.epsg())),
        ("nodata", json!(info.nodata().map(number))),
    ];
    let known = known.into_iter().filter(|(_, value)| !value.is_null());
    let mut facts: Facts = known.map(|(name, value)| (name.into(), value)).collect();
    if matches!(format, "miniseed" | "tiles") || info.gaps().len() + info.overlaps().len() > 0 {
        facts.push(("gaps".into(), discontinuities(info, info.gaps())));
        facts.push(("overlaps".into(), discontinuities(info, info.overlaps())));
    }
    if let Some(palette) = info.palette().filter(|_| !json) {
        facts.push(("palette".into(), format!("{} colours", palette.len()).into()));
    }
    for (name, value) in info.attributes() {
        if facts.iter().all(|(taken, _)| taken != name) {
            facts.push((name.clone(), value.clone()));
        }
    }
    facts
}

fn discontinuities(info: &ArrayInfo, list: &[Discontinuity]) -> Value {
    let describe = |found: &Discontinuity| {
        let (dim, samples) = (info.dims().nth(found.dim()), found.samples());
        let mut fact = json!({ "dim": dim, "start": samples.start, "end": samples.end });
        if let Some(channel) = found.channel() {
            fact["channel"] = channel.into();
        }
        fact
    };
    list.iter().map(describe).collect()
}

/// JSON has no NaN or infinity, so those are text.
fn number(value: f64) -> Value {
    if value.is_finite() { json!(value) } else { json!(value.to_string().to_lowercase()) }
}
