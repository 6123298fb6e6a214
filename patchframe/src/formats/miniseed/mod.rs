//! Seismic records in miniSEED 2 and 3.
//!
//! The formats: the SEED Reference Manual 2.4, and <https://docs.fdsn.org/projects/miniseed3>.

mod leaps;
mod record;
mod samples;

use super::timeline::Timeline;
use super::variables::no_such_variable;
use super::{Files, Format, OpenOptions};
use crate::array::{DType, Run, Target};
use crate::codec::scratch::Spare;
use crate::dims::{Channel, Dimension, Rate, Scale, Time, Unit};
use crate::error::{Result, bail, ensure, error};
use crate::io::file::FileAccess;
use crate::io::file::{DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::source::indexes::{Index, IndexPage};
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::time::Timestamp;
use crate::util::sealed::Sealed;
use record::{Header, Record};
use samples::Encoding;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// Records that lie within so many bytes are kept as one. A read then walks their headers.
const RUN_BYTES: u64 = 16 << 10;

/// miniSEED files, with their channels in order of id and time from the earliest sample.
///
/// Integers of every encoding are read as `i32`. [`OpenOptions::variable`] picks channels by an id
/// such as `IU.COLA.00.BHZ` or a pattern such as `*.BH?`, and the attribute `channels` lists them.
/// Reading into one of the [`gaps`](ArrayInfo::gaps) is an error unless a fill is given.
/// A leap second that the records tell of counts as any other second.
///
/// ```no_run
/// use patchframe::formats::MiniSeed;
/// use patchframe::prelude::*;
///
/// let day = MiniSeed::<i32>::open("station.mseed")?;
/// let minute = day.slice(Seconds(3600.0)..Seconds(3660.0))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type MiniSeed<T> = Files<MiniSeedFormat, T, (Channel, Time)>;

/// The format of [`MiniSeed`].
#[derive(Debug)]
pub enum MiniSeedFormat {}

impl Sealed for MiniSeedFormat {}
impl Format for MiniSeedFormat {
    const NAME: &'static str = "miniseed";
    const OPTIONS: &'static [&'static str] = &["variable", "overlap"];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        record::begins_record(head)
    }

    fn variables(path: &Path) -> Result<Vec<String>> {
        let mut ids = BTreeSet::new();
        let file = DataFile::open(path, FileAccess::default())?.acquire()?;
        record::walk(&file, 0..file.len(), |header| {
            ids.extend(series_rate(&header).map(|_| header.id));
            Ok(())
        })?;
        Ok(ids.into_iter().collect())
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let (channels, info) = read(&file, options)?;
        let (options, channels) = (options.clone(), Index::of(channels));
        Ok(Box::new(MiniSeedReader { file, options, channels, info }))
    }
}

/// Walks all the records.
fn read(file: &DataFile, options: &OpenOptions) -> Result<(Channels, ArrayInfo)> {
    let wanted = options.variable.as_deref().unwrap_or("*");
    let pattern = glob::Pattern::new(wanted).map_err(|cause| {
        error!(InvalidArgument, "{wanted:?} cannot pick channels: {}", cause.msg)
    })?;
    let (mut index, path) = (Records::default(), file.path());
    let cut = record::walk(&file.acquire()?, 0..file.len(), |header| {
        match pattern.matches(&header.id) {
            true => index.add(header),
            false => Ok(()),
        }
    })?;
    let Some((rate, dtype, _)) = index.first else {
        ensure!(options.variable.is_some(), Format, "the file holds no miniSEED samples");
        return Err(no_such_variable(wanted, &MiniSeedFormat::variables(path)?));
    };

    let has_leap = leaps::count_in(&mut index.channels, rate);
    let starts = index.channels.values().flatten().map(|record| record.start);
    let clock = Scale::new(Unit::UTC, rate, starts.min().unwrap_or(0));
    let (mut channels, mut placers) = (Vec::new(), Vec::new());
    for (id, records) in index.channels {
        let pieces = records.iter().map(|record| (record.start, record.samples as usize));
        let (timeline, placer) = Timeline::new(clock.clone(), pieces, options.overlap)?;
        channels.push(Series::new(id, &records, timeline));
        placers.push(placer);
    }
    let len = placers.iter().map(|placer| placer.end()).max().unwrap_or(0);
    let mut info = ArrayInfo::new([Channel::NAME, Time::NAME], &[channels.len(), len], dtype);
    info.set_clock(1, rate, Some(Timestamp::from_unix_nanos(clock.origin)));
    info.attributes.insert("channels".into(), channels.iter().map(|it| &*it.id).collect());
    for (channel, placer) in placers.into_iter().enumerate() {
        info.add_discontinuities(1, Some(channel), placer);
    }
    if has_leap {
        info.warn(
            path,
            "it runs through a leap second, after which its clock is a second from UTC",
        );
    }
    info.condition.is_cut = cut.is_some();
    if let Some(bytes) = cut {
        info.warn(
            path,
            format_args!("the file is cut short inside a record, whose {bytes} bytes are left out"),
        );
    }
    if let Some(id) = index.log {
        info.warn(path, format_args!("{id} is not a series in time, and is left out"));
    }
    Ok((Channels(channels), info))
}

/// The rate of a record that holds samples in time.
fn series_rate(Header { rate, record, .. }: &Header) -> Option<Rate> {
    rate.filter(|_| record.samples > 0 && record.encoding != Encoding::Text)
}

#[derive(Default)]
struct Records {
    channels: BTreeMap<String, Vec<Record>>,
    /// The rate, type and id of the first record, which all others must agree with.
    first: Option<(Rate, DType, String)>,
    /// The id of a channel that holds something other than samples.
    log: Option<String>,
}

impl Records {
    fn add(&mut self, header: Header) -> Result {
        let Some(rate) = series_rate(&header) else {
            if header.record.samples > 0 {
                self.log = Some(header.id);
            }
            return Ok(());
        };
        let Header { id, record, .. } = header;
        let dtype = record.encoding.dtype().map_err(|error| error.about(&id))?;
        let (usual_rate, usual_dtype, first) =
            self.first.get_or_insert_with(|| (rate, dtype, id.clone()));
        // A measured rate wavers. That is harmless while it moves no sample of the record.
        let excess = (rate.to_f64() / usual_rate.to_f64() - 1.0).abs();
        if dtype != *usual_dtype || excess >= 1e-4 || excess * f64::from(record.samples) >= 0.5 {
            bail!(
                SchemaMismatch,
                "{id} has {dtype} at {rate} Hz at byte {}, but {first} has {usual_dtype} at \
                 {usual_rate} Hz; pick channels that agree with `variable`",
                record.at
            );
        }
        self.channels.entry(id).or_default().push(record);
        Ok(())
    }
}

/// One channel.
struct Series {
    id: String,
    /// The bytes of each run of its records. Those of other channels may lie between them.
    runs: Vec<Range<u64>>,
    timeline: Timeline,
}

impl Series {
    fn new(id: String, records: &[Record], mut timeline: Timeline) -> Self {
        let end = |number: usize| records[number].at + u64::from(records[number].len);
        let runs = timeline.join(|first, next, offset| {
            let samples = records[first..next].iter().map(|record| record.samples as usize);
            end(next) - records[first].at <= RUN_BYTES && samples.sum::<usize>() == offset
        });
        let runs = runs.iter().map(|run| records[run.start].at..end(run.end - 1)).collect();
        Self { id, runs, timeline }
    }

    /// Fills `out` with the `wanted` samples of a run of records.
    fn read(&self, file: &OpenFile, run: usize, wanted: Run, out: &mut Target<'_>) -> Result {
        let (mut scratch, mut integers, mut end) = (Spare::take(), Vec::new(), 0);
        record::walk(file, self.runs[run].clone(), |header| {
            if header.id != self.id || series_rate(&header).is_none() {
                return Ok(());
            }
            let record @ Record { at, len, samples, .. } = &header.record;
            let held = end..end + *samples as usize;
            end = held.end;
            let Some((place, inside)) = wanted.within(held) else { return Ok(()) };
            let bytes = file.bytes(*at..at + u64::from(*len), &mut scratch)?;
            let out = &mut out.part_along(1, place);
            (record.payload(bytes))
                .and_then(|payload| samples::decode(record, payload, inside, out, &mut integers))
                .map_err(|error| error.about(format_args!("the record at byte {at}")))
        })?;
        ensure!(end >= wanted.bounds().end, Changed, "a record has moved");
        Ok(())
    }
}

struct Channels(Vec<Series>);

impl IndexPage for Channels {
    fn bytes(&self) -> usize {
        let of =
            |it: &Series| size_of::<Series>() + size_of_val(&it.runs[..]) + it.timeline.bytes();
        self.0.iter().map(of).sum()
    }
}

struct MiniSeedReader {
    file: DataFile,
    options: OpenOptions,
    channels: Index<Channels>,
    info: ArrayInfo,
}

impl MiniSeedReader {
    fn channels(&self) -> Result<Arc<Channels>> {
        self.channels.page(0, || Ok(read(&self.file, &self.options)?.0))
    }
}

impl Reader for MiniSeedReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        let channels = self.channels()?;
        for row in 0..region[0].len {
            let Series { runs, timeline, .. } = &channels.0[region[0].at(row)];
            timeline
                .pieces(region[1])
                .for_each(|(run, _)| self.file.want(runs[run].clone(), wanted));
        }
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let (channels, file) = (self.channels()?, self.file.acquire()?);
        (0..region[0].len).try_for_each(|row| {
            let series = &channels.0[region[0].at(row)];
            let mut out = out.part_along(0, row..row + 1);
            let read = series.timeline.read(region[1], 1, &mut out, context, |run, wanted, out| {
                series.read(&file, run, wanted, out)
            });
            read.map_err(|error| error.about(&series.id))
        })
    }
}
