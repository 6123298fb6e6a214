//! National Instruments' TDMS files: single channels, and Silixa's fibre-optic recordings.
//!
//! The format is described in NI's note "TDMS File Format Internal Structure".

mod rows;
mod scales;
mod segments;
mod types;

use super::fibre::{Fibre, sample_rate};
use super::variables::{no_such_variable, only_variable};
use super::{Dialect, Files, Format, OpenOptions};
use crate::array::{Run, Target};
use crate::dims::{Dimension, Distance, Position, Time};
use crate::error::{Result, ensure, error};
use crate::io::file::FileAccess;
use crate::io::file::{DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::source::indexes::Index;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::time::Timestamp;
use crate::util::sealed::Sealed;
use rows::Rows;
use segments::{INCREMENT, Object, START_OFFSET, START_TIME};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;
use types::Property;

const SILIXA_RATE: &str = "SamplingFrequency[Hz]";
const SILIXA_SPACING: &str = "SpatialResolution[m]";

/// One channel of each TDMS file, as stored. Its `info()` has its linear scale and its unit.
///
/// If a file has several, [`OpenOptions::variable`] picks one, as `Group/Channel` or as
/// `/'Group'/'Channel'`.
///
/// ```no_run
/// use patchframe::formats::{OpenOptions, Tdms};
/// use patchframe::prelude::*;
/// use patchframe::source::Handle;
///
/// let files = Tdms::<f64>::with(OpenOptions::new().variable("Rig/Torque"));
/// let second = Handle::new(files)?.item("run.tdms").slice(Seconds(4.0)..Seconds(5.0))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Tdms<T> = Files<TdmsFormat, T, Time>;

/// Silixa's fibre-optic recordings in TDMS files, with each channel as one locus.
pub type Silixa<T> = Files<TdmsFormat, T, (Time, Distance)>;

/// The format of [`Tdms`] and [`Silixa`].
#[derive(Debug)]
pub enum TdmsFormat {}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TdmsOptions {
    dialect: Option<Dialect>,
}

impl Sealed for TdmsFormat {}
impl Format for TdmsFormat {
    const NAME: &'static str = "tdms";
    const OPTIONS: &'static [&'static str] = &["variable"];
    type Options = TdmsOptions;

    fn recognises(head: &[u8]) -> bool {
        head.starts_with(segments::TAG)
    }

    fn variables(path: &Path) -> Result<Vec<String>> {
        let file = DataFile::open(path, FileAccess::default())?;
        Ok(variables(&segments::walk(&file.acquire()?, |_| Ok(()))?))
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let (rows, info) = read(&file, options)?;
        Ok(Box::new(TdmsReader { file, options: options.clone(), rows: Index::of(rows), info }))
    }
}

/// Walks all the segments.
fn read(file: &DataFile, options: &OpenOptions) -> Result<(Rows, ArrayInfo)> {
    let TdmsOptions { dialect } = options.own()?;
    dialect.map_or(Ok(()), |dialect| dialect.check(TdmsFormat::NAME))?;
    let suits = dialect.is_none() || options.variable.is_none();
    ensure!(suits, InvalidArgument, "the dialect `silixa` takes no `variable`");
    let (open, path) = (file.acquire()?, file.path());
    let objects = segments::walk(&open, |_| Ok(()))?;
    let root = objects.iter().find(|object| object.path == "/");
    let silixa =
        root.filter(|root| root.number(SILIXA_RATE).and(root.number(SILIXA_SPACING)).is_some());
    let (rows, mut info) = match (&options.variable, silixa) {
        (Some(name), _) => channel(path, &open, &objects, name)?,
        (None, Some(root)) => recording(&open, &objects, root)?,
        (None, None) if dialect.is_some() => return Err(lacks(SILIXA_RATE)),
        (None, None) => channel(path, &open, &objects, &only_variable(variables(&objects))?)?,
    };
    info.condition.is_cut = rows.is_cut;
    if rows.is_cut {
        info.warn(path, "the file is cut short inside a segment, and is read up to there");
    }
    if let Some(bytes) = rows.unfinished {
        info.warn(
            path,
            format_args!("the file was never closed; its last {bytes} bytes are left out"),
        );
    }
    Ok((rows, info))
}

fn variables(objects: &[Object]) -> Vec<String> {
    let numeric = |object: &&Object| object.share.is_some_and(|share| share.sample.dtype().is_ok());
    objects.iter().filter(numeric).map(|object| object.path.clone()).collect()
}

/// `channels` are numbers of objects that have samples, in order.
fn index(file: &OpenFile, objects: &[Object], channels: Vec<usize>) -> Result<Rows> {
    let mut types = channels.iter().filter_map(|&number| objects[number].share).map(|it| it.sample);
    let sample = types.next().ok_or_else(|| error!(Format, "the file holds no samples"))?;
    ensure!(types.all(|other| other == sample), Format, "the channels differ in type");
    let mut rows = Rows::new(channels, sample.dtype()?);
    segments::walk(file, |segment| rows.add(&segment))?;
    Ok(rows)
}

fn channel(
    path: &Path,
    file: &OpenFile,
    objects: &[Object],
    name: &str,
) -> Result<(Rows, ArrayInfo)> {
    let quoted = |(group, channel): (&str, &str)| {
        format!("/'{}'/'{}'", group.replace('\'', "''"), channel.replace('\'', "''"))
    };
    let short = name.trim_start_matches('/').split_once('/').map(quoted);
    let named = |object: &Object| object.path == name || Some(&object.path) == short.as_ref();
    let number = objects.iter().position(|object| object.share.is_some() && named(object));
    let number = number.ok_or_else(|| no_such_variable(name, &variables(objects)))?;
    let (rows, object) = (index(file, objects, vec![number])?, &objects[number]);

    let mut info = ArrayInfo::new([Time::NAME], &[rows.len], rows.dtype);
    let properties = object.properties.iter().map(|(name, value)| (name.clone(), value.to_json()));
    info.attributes.extend(properties.filter(|(_, value)| !value.is_null()));
    scales::describe(path, objects, object, &mut info);
    // A waveform may run along something else, such as frequency.
    let unit = info.attributes.get("wf_xunit_string").and_then(|unit| unit.as_str());
    let unit = unit.unwrap_or_default().trim().to_lowercase();
    let in_seconds = matches!(&*unit, "" | "s" | "sec" | "secs" | "second" | "seconds");
    let rate = object.number(INCREMENT).and_then(|step| sample_rate(step.recip()).ok());
    if let Some(rate) = rate.filter(|_| in_seconds) {
        let offset = object.number(START_OFFSET).unwrap_or(0.0).to_ticks().ok();
        let start = instant(object, START_TIME).filter(|_| !object.changes_start);
        let start = start.and_then(|at| at.unix_nanos().checked_add(offset?));
        if !object.changes_rate {
            info.set_clock(0, rate, start.map(Timestamp::from_unix_nanos));
        }
        if object.changes_rate || object.changes_start {
            let lost = if object.changes_rate { "rate" } else { "start" };
            let channel = &object.path;
            info.warn(
                path,
                format_args!("{channel} has no {lost}, since its segments state different ones"),
            );
        }
    }
    Ok((rows, info))
}

fn instant(object: &Object, name: &str) -> Option<Timestamp> {
    match object.properties.get(name)? {
        Property::Instant(instant) => Some(*instant),
        Property::Value(_) => None,
    }
}

fn lacks(property: &str) -> crate::Error {
    error!(Format, "the dialect `silixa` needs {property:?}, which this file lacks")
}

fn recording(file: &OpenFile, objects: &[Object], root: &Object) -> Result<(Rows, ArrayInfo)> {
    let number = |name| root.number(name).ok_or_else(|| lacks(name));
    let step = number(SILIXA_SPACING)? * number("Fibre Length Multiplier")?;
    let fibre = Fibre {
        rate: sample_rate(number(SILIXA_RATE)?)?,
        start: instant(root, "GPSTimeStamp").ok_or_else(|| lacks("GPSTimeStamp"))?,
        loci: Some((number("Start Distance (m)")?, step)),
    };
    let channels: Vec<_> = (0..objects.len()).filter(|&n| objects[n].share.is_some()).collect();
    let loci = channels.len();
    let rows = index(file, objects, channels)?;
    let info = fibre.info(Dialect::Silixa, [rows.len, loci], rows.dtype)?;
    Ok((rows, info))
}

struct TdmsReader {
    file: DataFile,
    options: OpenOptions,
    rows: Index<Rows>,
    info: ArrayInfo,
}

impl TdmsReader {
    fn rows(&self) -> Result<Arc<Rows>> {
        self.rows.page(0, || Ok(read(&self.file, &self.options)?.0))
    }
}

impl Reader for TdmsReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.rows()?.ranges(region, &mut |range| self.file.want(range, wanted))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        self.rows()?.read(&self.file.acquire()?, region, out)
    }
}
