//! Where each file of a scan lies along the dimension that they are joined in.

use super::grid::Division;
use super::ground::APART;
use super::rates::Rates;
use super::record::{Record, describe};
use crate::dims::Scale;
use crate::error::{Result, bail, error};
use crate::source::Overlap;
use crate::source::gaps::Placer;
use std::collections::BinaryHeap;
use std::ops::Range;

/// The samples of a file that are used, and where the first of them lies. No file is a gap.
pub struct Segment {
    pub at: usize,
    pub file: Option<usize>,
    pub used: Range<usize>,
}

/// Where each file begins, and the marks of a dimension that has no edges but its first.
type Placing = (Vec<usize>, Division);

pub fn by_start(
    records: &[Record],
    clock: Scale,
    rates: &Rates,
    overlap: Overlap,
) -> Result<Placing> {
    let (mut placer, mut places, mut furthest) = (Placer::new(clock), Vec::new(), &records[0]);
    for record in records {
        let (reach, with_context) =
            (placer.end(), |error: crate::Error| error.in_file(describe(&record.key)));
        let at = match record.len {
            0 => reach,
            len => {
                placer
                    .place_drifting(record.start, len, rates.drift(record))
                    .map_err(with_context)?
                    .at
            }
        };
        if at < reach && overlap == Overlap::Error {
            let (shared, other) = (record.len.min(reach - at), describe(&furthest.key));
            return Err(with_context(error!(
                Conflict,
                "it overlaps {other} by {shared} samples; keep the first or the last to allow it"
            )));
        }
        furthest = if placer.end() > reach { record } else { furthest };
        places.push(at);
    }
    let (mut breaks, overlaps) = placer.finish();
    breaks.retain(Range::is_empty);
    Ok((places, Division { breaks, overlaps, ..Division::whole(0) }))
}

/// Rasters, whose starts are in pixels. A hole may be the place of a file that is lost.
pub fn by_place(records: &[Record], overlap: Overlap, allows_holes: bool) -> Result<Placing> {
    let (mut places, mut division) = (Vec::new(), Division::whole(0));
    let (mut reach, mut furthest) = (0, &records[0]);
    for record in records {
        let (at, names) =
            (record.start.max(0) as usize, || [&furthest.key, &record.key].map(describe));
        let end = at.saturating_add(record.len);
        if record.len > 0 && at > reach && !allows_holes {
            let ([one, other], hole) = (names(), at - reach);
            bail!(Conflict, "there is a hole of {hole} pixels between {one} and {other}; {APART}");
        }
        if at < reach.min(end) {
            if overlap == Overlap::Error {
                let ([one, other], shared) = (names(), reach.min(end) - at);
                bail!(
                    Conflict,
                    "{other} overlaps {one} by {shared} pixels; keep the first or the last to allow it"
                );
            }
            division.overlaps.push(at..reach.min(end));
        }
        if record.len > 0 && end > reach {
            (reach, furthest) = (end, record);
        }
        places.push(at);
    }
    Ok((places, division))
}

/// `lost` has the number of files before each break.
pub fn end_to_end(records: &[Record], lost: &[usize]) -> Result<Placing> {
    let (mut places, mut end) = (Vec::new(), 0_usize);
    for record in records {
        places.push(end);
        let next = end.checked_add(record.len).filter(|&end| end <= isize::MAX as usize);
        end = next.ok_or_else(|| error!(Limit, "the tile array would be too long"))?;
    }
    let breaks = lost.iter().filter_map(|&before| places.get(before)).map(|&at| at..at).collect();
    Ok((places, Division { breaks, ..Division::whole(0) }))
}

/// Gives every sample to one file or to a gap.
pub fn resolve(records: &[Record], places: &[usize], overlap: Overlap) -> Vec<Segment> {
    let mut coming: Vec<_> = (0..records.len()).filter(|&file| records[file].len > 0).collect();
    coming.sort_by_key(|&file| places[file]);
    let mut coming = coming.into_iter().peekable();
    let end_of = |file: usize| places[file] + records[file].len;
    // The files that have begun, with the one to keep on top.
    let mut begun = BinaryHeap::new();
    let (mut segments, mut at) = (Vec::<Segment>::new(), 0);
    loop {
        while let Some(file) = coming.next_if(|&file| places[file] <= at) {
            begun.push((if overlap == Overlap::Last { file } else { !file }, file));
        }
        while begun.peek().is_some_and(|&(_, file)| end_of(file) <= at) {
            begun.pop();
        }
        let file = begun.peek().map(|&(_, file)| file);
        let ends = file.map(end_of).into_iter().chain(coming.peek().map(|&next| places[next]));
        let Some(end) = ends.min() else { return segments };
        let first = file.map_or(0, |file| at - places[file]);
        match segments.last_mut().filter(|last| last.file == file) {
            Some(last) => last.used.end += end - at,
            None => segments.push(Segment { at, file, used: first..first + end - at }),
        }
        at = end;
    }
}
