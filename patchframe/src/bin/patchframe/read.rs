//! `patchframe read`

use crate::input::{Keep, Selection};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ValueEnum};
use patchframe::array::Fill;
use patchframe::dims::AnySlice;
use patchframe::formats::{write_atomically, write_npy, write_png, write_wav};
use patchframe::geo::write_geotiff;
use patchframe::source::{AnyLazy, OutOfBounds};
use patchframe::{Error, ErrorKind, Metres, Result, Seconds};
use std::path::{Path, PathBuf};
use std::str::FromStr;

type Writer = fn(&Path, &AnyLazy) -> Result;

/// What can be written, by suffix.
const WRITERS: &[(&str, Writer)] = &[
    ("npy", |path, array| write_atomically(path, |out| write_npy(out, &array.load()?))),
    ("png", |path, array| write_atomically(path, |out| write_png(out, &array.load()?))),
    ("tif", |path, array| write_geotiff(path, array)),
    ("tiff", |path, array| write_geotiff(path, array)),
    ("wav", |path, array| write_atomically(path, |out| write_wav(out, array))),
];

/// Writes an array, or a part of it, to a new file
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe read scene.tif --slice y=0:256 --slice x=512:768 --out patch.npy
  patchframe read scene.tif --slice x=512: --out east.tif
  patchframe read dawn.flac --slice time=1.5s:2s --out call.wav
  patchframe read grid.npy --slice dim_0=-8:56:2 --bounds pad --fill -1 --out padded.npy")]
pub struct Read {
    /// The file or folder to read
    path: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Which miniSEED record or Febus block to read where two overlap, which is otherwise an error
    #[arg(long)]
    overlap: Option<Keep>,
    /// A half-open range in samples, seconds (1.5s) or metres (20m); a bound may be left out
    #[arg(long, value_name = "DIM=START:STOP[:STEP]", value_parser = parse_slice)]
    slice: Vec<AnySlice>,
    /// What to do with a slice that passes either end, which is otherwise an error
    #[arg(long)]
    bounds: Option<Bounds>,
    /// The value for padding, and for gaps in a recording
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    fill: Option<Fill>,
    /// The file to write, whose suffix picks its format
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(with_writer))]
    out: (PathBuf, Writer),
}

#[derive(Clone, Copy, ValueEnum)]
enum Bounds {
    /// Keep the part inside
    Clip,
    /// Keep the shape, and fill the part outside
    Pad,
}

impl Read {
    pub fn run(mut self) -> Result {
        self.selection.overlap_in_file = self.overlap;
        let mut array = self.selection.open(&self.path)?.out_of_bounds(match self.bounds {
            None => OutOfBounds::Error,
            Some(Bounds::Clip) => OutOfBounds::Clip,
            Some(Bounds::Pad) => OutOfBounds::Pad,
        });
        if let Some(fill) = self.fill {
            array = array.fill(fill);
        }
        for slice in &self.slice {
            array = array.slice(slice)?;
        }
        let (path, write) = self.out;
        write(&path, &array)
    }
}

fn wrong_call(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

fn with_writer(path: PathBuf) -> Result<(PathBuf, Writer)> {
    let suffix = path.extension().unwrap_or_default();
    let Some(&(_, writer)) = WRITERS.iter().find(|known| suffix.eq_ignore_ascii_case(known.0))
    else {
        let known: Vec<_> = WRITERS.iter().map(|(suffix, _)| format!(".{suffix}")).collect();
        return Err(wrong_call(format!("the name must end in one of {}", known.join(", "))));
    };
    Ok((path, writer))
}

fn parse_slice(text: &str) -> Result<AnySlice> {
    let malformed = || wrong_call("expected DIM=START:STOP[:STEP], such as y=0:256".into());
    let (dim, range) = text.rsplit_once('=').ok_or_else(malformed)?;
    let (dim, parts) = (dim.trim(), range.split(':').map(str::trim).collect::<Vec<_>>());
    let (start, stop, step) = match parts[..] {
        [start, stop] => (start, stop, ""),
        [start, stop, step] => (start, stop, step),
        _ => return Err(malformed()),
    };
    let given_in = |unit| start.ends_with(unit) || stop.ends_with(unit);
    let slice = if given_in("s") {
        let seconds = |text| parse_bound(text, "s").map(|bound| bound.map(Seconds));
        AnySlice::new().measured(dim, seconds(start)?, seconds(stop)?)?
    } else if given_in("m") {
        let metres = |text| parse_bound(text, "m").map(|bound| bound.map(Metres));
        AnySlice::new().measured(dim, metres(start)?, metres(stop)?)?
    } else {
        AnySlice::new().samples(dim, parse_bound(start, "")?, parse_bound(stop, "")?)?
    };
    match parse_bound(step, "")? {
        Some(step) => slice.step(dim, step),
        None => Ok(slice),
    }
}

/// A number that ends in `unit`, which zero may leave out.
fn parse_bound<N: FromStr>(text: &str, unit: &str) -> Result<Option<N>> {
    if text.is_empty() {
        return Ok(None);
    }
    let number = if text == "0" { Some(text) } else { text.strip_suffix(unit) };
    number.and_then(|number| number.parse().ok()).map(Some).ok_or_else(|| {
        wrong_call(match unit {
            "" => format!("{text:?} is not a whole number of samples; write seconds as 1.5s"),
            _ => format!("{text:?} is not a number such as 1.5{unit}; both bounds need the unit"),
        })
    })
}
