//! Orders the files of a scan, and lays them along one dimension.

use super::catalog::Catalog;
use super::grid::{Cell, Division, GridBuilder, Walk};
use super::kind::Kind;
use super::lost;
use super::manifest::{Header, Manifest};
use super::paths::by_name;
use super::record::{Record, describe};
use super::seen::Seen;
use crate::array::{Shape, for_each_index};
use crate::dims::Scale;
use crate::error::{Error, Result, Warning, WarningKind, bail, error};
use crate::source::gaps::Placer;
use crate::source::{ArrayInfo, Discontinuity, ItemKey, Opener, Overlap};
use crate::util::parallel;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

/// The files found so far, all alike.
#[derive(Default)]
pub struct Joiner {
    pub records: Vec<Record>,
    kinds: Vec<Kind>,
    sources: Vec<Arc<dyn Opener>>,
    /// What they share, and how the first is named in messages.
    shared: Option<(Header, String)>,
    /// The files that are unreadable or cut.
    pub lost: Vec<ItemKey>,
}

/// The samples of a file that are used, and where the first of them lies. No file is a gap.
struct Segment {
    at: usize,
    file: Option<usize>,
    used: Range<usize>,
}

impl Joiner {
    /// Begins with the files of an archive.
    pub fn resume(archive: &Manifest, along: &str) -> Result<Self> {
        let (Some(_), [catalog]) = (archive.header.scanned, &archive.catalogs[..]) else {
            bail!(InvalidArgument, "files can be added to a scanned archive, but not to a view");
        };
        let (kinds, sources) = (catalog.listing.kinds.clone(), catalog.sources.clone());
        let joined = kinds.first().and_then(|kind| Some(&kind.dims[kind.along?]));
        let joined = joined.ok_or_else(|| catalog.body.damaged())?;
        if joined != along {
            bail!(InvalidArgument, "the archive was scanned along `{joined}`, not `{along}`");
        }
        let mut records = Vec::new();
        for block in 0..catalog.listing.rows.blocks() {
            records.extend(catalog.block(block)?);
        }
        let mut header = archive.header.clone();
        let lost =
            header.lost.iter().map(|key| lost::absolute(key, &catalog.listing.root)).collect();
        // A file that is still unreadable is reported again.
        header.warnings.retain(|warning| warning.kind() != WarningKind::LeftOut);
        Ok(Self { records, kinds, sources, lost, shared: Some((header, "the archive".into())) })
    }

    pub fn add(
        &mut self,
        source: &Arc<dyn Opener>,
        key: ItemKey,
        seen: Seen,
        info: &ArrayInfo,
        along: &str,
    ) -> Result {
        let with_context = |error: crate::Error| error.in_file(describe(&key));
        let along = info.dim(along).map_err(with_context)?;
        let ((found, start), len) =
            (Kind::of(source.descriptor(), info, Some(along)), info.shape[along]);
        let (header, first) = self.shared.get_or_insert_with(|| (Header::of(info), describe(&key)));
        self.kinds
            .first()
            .unwrap_or(&found)
            .check_alike(&found, len, first)
            .map_err(with_context)?;
        header.keep_shared(info.nodata.map(f64::to_bits), &info.attributes);
        info.warnings().iter().for_each(|warning| header.warn(warning));
        self.lost.extend(info.condition.is_cut.then(|| key.clone()));
        let kind = self.kinds.iter().position(|kind| kind.source.id() == found.source.id());
        let kind = kind.unwrap_or_else(|| {
            self.kinds.push(found);
            self.sources.push(Arc::clone(source));
            self.kinds.len() - 1
        });
        let is_along = |flaw: &&Discontinuity| flaw.dim == along;
        let gap_count = info.gaps().iter().filter(is_along).count();
        let flaws = info.gaps().iter().chain(info.overlaps()).filter(is_along);
        let flaws = flaws.map(Discontinuity::samples).collect();
        self.records.push(Record { key, kind, len, start, seen, flaws, gap_count });
        Ok(())
    }

    /// Notes a file that cannot be read. At least one has been added.
    pub fn leave_out(&mut self, key: ItemKey, error: &Error) {
        let warning = Warning::new(WarningKind::LeftOut, format!("left out {error}"));
        self.shared.iter_mut().for_each(|(header, _)| header.warn(&warning));
        self.lost.push(key);
    }

    /// Files with no start are ordered by name if `sorts`, and else stay in their order. There is a
    /// break wherever samples are lost among them.
    pub fn finish(self, overlap: Overlap, sorts: bool) -> Result<Manifest> {
        let Self { mut records, mut kinds, sources, shared, mut lost } = self;
        lost.sort_by(by_name);
        lost.dedup();
        let (Some((header, _)), Some(kind), Some(first)) = (shared, kinds.first(), records.first())
        else {
            bail!(InvalidArgument, "there are no files to join");
        };
        let (kind, along) = (kind.clone(), kind.along.unwrap_or(0));
        let timed = kind.timed || records.iter().any(|record| record.start != first.start);
        kinds.iter_mut().for_each(|kind| kind.timed = timed);
        if timed || sorts {
            parallel::sort_unstable_by(&mut records, |a, b| {
                a.start.cmp(&b.start).then_with(|| by_name(&a.key, &b.key))
            });
        }
        let origin = records.iter().find(|record| record.len > 0).unwrap_or(&records[0]).start;
        let (mut scales, mut clock) = (kind.scales.clone(), None);
        for (dim, scale) in &mut scales {
            if *dim == along && kind.clock.as_ref() == Some(&scale.unit) {
                scale.origin = origin;
                clock = timed.then(|| scale.clone());
            }
        }
        lost.retain(|_| clock.is_none());
        let (places, mut division) = match clock {
            Some(clock) => by_start(&records, clock, overlap)?,
            None => end_to_end(&records, &lost)?,
        };
        let segments = resolve(&records, &places, overlap);
        for Segment { at, file, used } in &segments {
            division.edges.push(at + used.len());
            let Some(Record { flaws, gap_count, .. }) = file.map(|file| &records[file]) else {
                continue;
            };
            for (number, flaw) in flaws.iter().enumerate() {
                if flaw.start < used.end && flaw.end > used.start {
                    let place =
                        |sample: usize| at + sample.clamp(used.start, used.end) - used.start;
                    let marks = if number < *gap_count {
                        &mut division.breaks
                    } else {
                        &mut division.overlaps
                    };
                    marks.push(place(flaw.start)..place(flaw.end));
                }
            }
        }

        let mut divisions: Vec<_> = kind.shape(0).into_iter().map(Division::whole).collect();
        divisions[along] = division;
        let rank = divisions.len();
        let mut grid = GridBuilder::new(divisions, rank)?;
        let steps = (0..rank).map(|dim| Some((dim, 1))).collect();
        let [tile, gap] =
            [Walk::Tile { catalog: 0, steps }, Walk::Gap(Some(along))].map(|it| grid.number_of(it));
        for_each_index(&grid.counts(), |index| {
            let Segment { file, used, .. } = &segments[index[along]];
            let origin: Shape =
                (0..rank).map(|dim| if dim == along { used.start } else { 0 }).collect();
            grid.push(
                index,
                &Cell { walk: file.map_or(gap, |_| tile), file: file.unwrap_or(0), origin },
            );
            Ok(())
        })?;
        let catalog = Catalog::pack(&records, kinds, sources)?;
        let lost = lost.iter().map(|key| lost::relative(key, &catalog.listing.root)).collect();
        Ok(Manifest {
            header: Header { scales, scanned: Some(overlap), lost, ..header },
            grid: Arc::new(grid.finish()),
            catalogs: vec![Arc::new(catalog)],
        })
    }
}

/// Where each file begins, and the marks of a dimension that has no edges but its first.
type Placing = (Vec<usize>, Division);

fn by_start(records: &[Record], clock: Scale, overlap: Overlap) -> Result<Placing> {
    let (mut placer, mut places, mut furthest) = (Placer::new(clock), Vec::new(), &records[0]);
    for record in records {
        let (reach, with_context) =
            (placer.end(), |error: crate::Error| error.in_file(describe(&record.key)));
        let at = match record.len {
            0 => reach,
            len => placer.place(record.start, len).map_err(with_context)?.at,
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

fn end_to_end(records: &[Record], lost: &[ItemKey]) -> Result<Placing> {
    let (mut places, mut end) = (Vec::new(), 0_usize);
    for record in records {
        places.push(end);
        let next = end.checked_add(record.len).filter(|&end| end <= isize::MAX as usize);
        end = next.ok_or_else(|| error!(Limit, "the tile array would be too long"))?;
    }
    let place_of = |key| places.get(records.partition_point(|it| by_name(&it.key, key).is_le()));
    let breaks = lost.iter().filter_map(place_of).map(|&at| at..at).collect();
    Ok((places, Division { breaks, ..Division::whole(0) }))
}

/// Gives every sample to one file or to a gap.
fn resolve(records: &[Record], places: &[usize], overlap: Overlap) -> Vec<Segment> {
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
