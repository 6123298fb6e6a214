//! Febus files, which hold a stack of blocks that overlap in time.

use super::header::{Header, unix_time};
use super::shape_of;
use crate::array::{Run, Target};
use crate::dims::{Scale, Unit};
use crate::error::{Result, ensure, error};
use crate::formats::OpenOptions;
use crate::formats::fibre::{Fibre, sample_rate};
use crate::formats::hdf5::container::Container;
use crate::formats::hdf5::describe::split_path;
use crate::formats::hdf5::options::Hdf5Options;
use crate::formats::hdf5::stored::Stored;
use crate::formats::timeline::Timeline;
use crate::formats::variables::only_variable;
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::time::Timestamp;

/// The one group of a Febus file, which is named after the instrument.
pub fn device(container: &Container<'_>) -> Result<Option<String>> {
    let [(name, _)] = &container.links(&container.object(container.superblock.root)?, None)?[..]
    else {
        return Ok(None);
    };
    Ok(container.find(&format!("{name}/Source1/Zone1"))?.map(|_| name.clone()))
}

pub fn open(file: DataFile, header: &Header<'_>, options: &OpenOptions) -> Result<Box<dyn Reader>> {
    let path = match &options.variable {
        Some(path) => path.clone(),
        None => {
            device(&header.container)?.ok_or_else(|| header.lacks("Source1/Zone1"))?;
            let mut arrays = header.container.variables()?;
            arrays.retain(|path| split_path(split_path(path).0).1.starts_with("Zone"));
            only_variable(arrays)?
        }
    };
    let stored = header.array(&path)?.1;
    let [blocks, rows, loci] = shape_of(&path, &stored)?;
    let zone_path = split_path(&path).0;
    let zone = header.object(zone_path)?;
    let rate = sample_rate(1000.0 / header.attribute(&zone, "Spacing", 1)?)?;
    let step = header.attribute(&zone, "Spacing", 0)?;
    let first =
        header.attribute(&zone, "Extent", 0)? * step + header.attribute(&zone, "Origin", 0)?;

    let own = Hdf5Options::of(options)?;
    let (skipped, kept) = match own.febus_trim {
        Some((before, after)) => (before, rows.saturating_sub(before).saturating_sub(after)),
        None => {
            let older = header.optional(&zone, "FreqRes", 0)?;
            let millihertz = header.optional(&zone, "BlockRate", 0)?.or(older);
            let millihertz = millihertz.ok_or_else(|| header.lacks("BlockRate"))?;
            let kept = (rate.to_f64() * 1000.0 / millihertz).round() as usize;
            (rows.saturating_sub(kept) / 2, kept)
        }
    };
    ensure!(
        (1..=rows).contains(&kept),
        Format,
        "blocks of {rows} rows cannot be trimmed to {kept}"
    );

    // A block's stamp is the time of one of its rows, and its first kept row may be another.
    let stamped = own.febus_stamped_row.unwrap_or(rows / 2);
    ensure!(stamped < rows, InvalidArgument, "blocks of {rows} rows have no row {stamped}");
    let stamps_path = format!("{}/time", split_path(zone_path).0);
    let stamps = header.array(&stamps_path)?.1;
    let one_each = stamps.shape[..] == [blocks] && blocks as u64 <= file.len();
    ensure!(one_each, Format, "{stamps_path:?} lacks a stamp for each of {blocks} blocks");
    let clock = |origin| Scale::new(Unit::UTC, rate, origin);
    let start =
        |seconds| clock(unix_time(seconds)?.unix_nanos()).position(skipped as i64 - stamped as i64);
    let starts = stamps.numbers(header.container.file, 0, blocks)?.into_iter().map(start);
    let starts = starts.collect::<Result<Vec<_>>>()?;
    let origin = *starts.iter().min().ok_or_else(|| error!(Format, "the file holds no block"))?;
    let pieces = starts.iter().map(|&start| (start, kept));
    let (timeline, placer) = Timeline::new(clock(origin), pieces, options.overlap)?;

    let fibre =
        Fibre { rate, start: Timestamp::from_unix_nanos(origin), loci: Some((first, step)) };
    let mut info = fibre.info(header.dialect, [placer.end(), loci], stored.dtype)?;
    info.add_discontinuities(0, None, placer);
    if info.gaps.is_empty() && info.overlaps.is_empty() {
        info.chunks = stored.chunks().map(|chunks| [kept, chunks[2]][..].into());
    }
    Ok(Box::new(BlockReader { file, stored, skipped, timeline, info }))
}

struct BlockReader {
    file: DataFile,
    stored: Stored,
    /// The rows at the start of each block that the block before holds too.
    skipped: usize,
    timeline: Timeline,
    info: ArrayInfo,
}

impl Reader for BlockReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        self.stored.decode_unit().and(self.info.chunks())
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.timeline.pieces(region[0]).try_for_each(|(block, rows)| {
            let rows = Run { start: self.skipped + rows.start, ..rows };
            self.stored.want(&self.file, &[(block..block + 1).into(), rows, region[1]], wanted)
        })
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let file = self.file.acquire()?;
        self.timeline.read(region[0], 0, out, context, |block, rows, out| {
            let rows = Run { start: self.skipped + rows.start, ..rows };
            self.stored.read(
                &file,
                &[(block..block + 1).into(), rows, region[1]],
                &mut out.stacked(),
            )
        })
    }
}
