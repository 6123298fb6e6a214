//! Orders the files of a scan, and lays them along one dimension.

use super::bands::Bands;
use super::catalog::Catalog;
use super::grid::{Cell, Division, GridBuilder, Walk};
use super::ground::Ground;
use super::kind::Kind;
use super::manifest::{Header, Manifest};
use super::order::{Order, sorted_as_text};
use super::paths::by_name;
use super::placing::{Segment, by_place, by_start, end_to_end, resolve};
use super::rates::Rates;
use super::record::{Record, describe};
use super::seen::Seen;
use super::shared::Shared;
use super::{dates, lost, meaning};
use crate::array::{Shape, for_each_index};
use crate::error::{Error, Result, Warning, WarningKind, bail};
use crate::source::{ArrayInfo, Discontinuity, Item, ItemKey, Opener, Overlap};
use crate::util::parallel;
use foldhash::HashMap;
use std::sync::Arc;

/// The files found so far, all alike.
#[derive(Default)]
pub struct Joiner {
    pub records: Vec<Record>,
    kinds: Vec<Kind>,
    sources: Vec<Arc<dyn Opener>>,
    shared: Option<Shared>,
    /// What each file says of its bands, if they are joined along those.
    bands: HashMap<ItemKey, Bands>,
    /// The last date of each new file whose steps are uneven.
    last_dates: HashMap<ItemKey, i64>,
    order: Order,
    rates: Rates,
    /// Two files that seem to be out of order only because a shell listed them.
    misordered: Option<[String; 2]>,
    /// The files that are unreadable or cut.
    pub lost: Vec<ItemKey>,
}

impl Joiner {
    /// Begins with the files of an archive.
    pub fn resume(archive: &Manifest, along: &str) -> Result<Self> {
        let (Some(_), [catalog]) = (archive.header.scanned, &archive.catalogs[..]) else {
            bail!(InvalidArgument, "files can be added to a scanned archive, but not to a view");
        };
        let (mut kinds, sources) = (catalog.listing.kinds.clone(), catalog.sources.clone());
        kinds.iter_mut().for_each(|kind| kind.set_shared_rate(None));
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
        let lost: Vec<_> =
            header.lost.iter().map(|key| lost::absolute(key, &catalog.listing.root)).collect();
        // A file that is still unreadable is reported again.
        header.warnings.retain(|warning| warning.kind() != WarningKind::LeftOut);
        let mut bands = HashMap::default();
        if header.band_axis() == kinds[0].along {
            let (all, mut first) = (Bands::of(&header.attributes), 0);
            for record in &records {
                bands.insert(record.key.clone(), all.after(first));
                first = first.saturating_add(record.len);
            }
        }
        let order = match kinds[0].timed {
            true => Order::default(),
            false => Order::of(&records, &lost, &header.lost_places),
        };
        let shared = Some(Shared::new(header, archive.outline(), "the archive".into()));
        let rates = Rates::of_archive(&kinds[0]);
        Ok(Self { records, kinds, sources, lost, shared, bands, order, rates, ..Self::default() })
    }

    /// Notes the order in which files were listed, and folders that cannot be.
    pub fn list(&mut self, keys: &[ItemKey]) {
        let here = self.records.iter().map(|record| &record.key).chain(&self.lost);
        self.order.extend(here, keys);
        self.misordered = sorted_as_text(keys).map(|pair| pair.each_ref().map(describe));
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
        let last = dates::last_of(info, along).map_err(with_context)?;
        self.last_dates.extend(last.map(|last| (key.clone(), last)));
        let ((mut found, start), len) =
            (Kind::of(source.descriptor(), info, Some(along)), info.shape[along]);
        self.rates.add(&key, &mut found);
        let first = || Shared::new(Header::of(info), info.clone(), describe(&key));
        let shared = self.shared.get_or_insert_with(first);
        self.kinds.iter().take(1).for_each(|due| found.adopt_steps(due, len == 0));
        let are_empty = || self.records.iter().all(|record| record.len == 0);
        let are_empty = found.dating != self.kinds.first().and_then(|it| it.dating) && are_empty();
        self.kinds.iter_mut().for_each(|kind| kind.adopt_steps(&found, are_empty));
        let due = self.kinds.first().unwrap_or(&found);
        due.check_alike(&found, len, &shared.name).map_err(with_context)?;
        meaning::check_alike([&shared.first, info], along, || {
            [shared.name.clone(), describe(&key)]
        })?;
        let offset = shared.place(&key, info, along)?;
        let start = offset.filter(|_| found.clock.is_none()).unwrap_or(start);
        let header = &mut shared.header;
        header.keep_shared(info.epsg, &info.attributes);
        if header.band_axis() == Some(along) {
            self.bands.insert(key.clone(), Bands::of(&info.attributes));
        }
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
        self.shared.iter_mut().for_each(|shared| shared.header.warn(&warning));
        self.lost.push(key);
    }

    /// Files with no start or place are put in the order of their [`list`](Self::list) if `sorts`, and
    /// else stay as they were added. There is a break wherever samples are lost among them.
    pub fn finish(self, overlap: Overlap, sorts: bool) -> Result<Manifest> {
        let Self {
            mut records,
            mut kinds,
            sources,
            shared,
            mut lost,
            bands,
            last_dates,
            order,
            mut rates,
            misordered,
        } = self;
        rates.give_commonest(&records, &mut kinds);
        let rate = kinds.first().and_then(|kind| dates::shared_rate(kind, &records));
        kinds.iter_mut().for_each(|kind| kind.set_shared_rate(rate));
        lost.sort_by(|a, b| order.compare(a, b));
        lost.dedup();
        let (Some(Shared { mut header, .. }), Some(kind), Some(first)) =
            (shared, kinds.first(), records.first())
        else {
            bail!(InvalidArgument, "there are no files to join");
        };
        let (kind, along) = (kind.clone(), kind.along.unwrap_or(0));
        let ground = header.geotransform.map(Ground).zip(header.ground_step(along));
        let timed = kind.timed
            || (ground.is_some() && kind.clock.is_none())
            || records.iter().any(|record| record.start != first.start);
        kinds.iter_mut().for_each(|kind| kind.timed = timed);
        if timed {
            parallel::sort_unstable_by(&mut records, |a, b| {
                a.start.cmp(&b.start).then_with(|| by_name(&a.key, &b.key))
            });
        } else if sorts {
            parallel::sort_unstable_by(&mut records, |a, b| order.compare(&a.key, &b.key));
        }
        rates.check(&records, timed)?;
        if let Some([one, other]) = misordered.filter(|_| !timed) {
            let cure = "to order them by their numbers, give their folder or a glob in quotes";
            let message = format!("{one} is joined before {other}, as they were listed; {cure}");
            header.warn(&Warning::new(WarningKind::Order, message));
        }
        let origin = records.iter().find(|record| record.len > 0).unwrap_or(&records[0]).start;
        let (mut scales, mut clock) = (kind.scales.clone(), None);
        for (dim, scale) in &mut scales {
            if *dim == along && kind.clock.as_ref() == Some(&scale.unit) {
                scale.origin = origin;
                clock = timed.then(|| scale.clone());
            }
        }
        let is_by_place = ground.is_some() && kind.clock.is_none();
        header.geotransform = match ground {
            Some((ground, step)) => is_by_place.then(|| ground.moved(step, origin as f64, 1.0).0),
            None => header.geotransform,
        };
        lost.retain(|_| clock.is_none());
        let before = |key| records.partition_point(|it| order.compare(&it.key, key).is_le());
        let mut lost_places: Vec<_> = lost.iter().filter(|_| !timed).map(before).collect();
        let is_new = |it: &Record| it.len < 2 || last_dates.contains_key(&it.key);
        let (places, mut division) = match (clock, kind.dating) {
            (Some(clock), _) => by_start(&records, clock, &rates, overlap)?,
            (None, Some(dating)) => {
                dates::place(&records, dating, (overlap, &lost), |record, next| {
                    let known = last_dates.get(&record.key).copied();
                    // Two files of an archive have been compared before.
                    if known.is_some() || record.len < 2 || !is_new(next) {
                        return Ok(known);
                    }
                    let item = Item::new(Arc::clone(&sources[record.kind]), record.key.clone());
                    dates::last_of(item.info()?, along)
                })?
            }
            _ if is_by_place => {
                records
                    .iter_mut()
                    .for_each(|record| record.start = record.start.saturating_sub(origin));
                by_place(&records, overlap, !lost.is_empty())?
            }
            _ => end_to_end(&records, &lost_places)?,
        };
        lost_places.retain(|_| !order.is_by_name());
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

        if header.band_axis() == Some(along) {
            let parts: Vec<_> = records.iter().map(|record| bands[&record.key].clone()).collect();
            let each = segments
                .iter()
                .flat_map(|it| it.used.clone().map(|band| (it.file.unwrap_or(0), band)));
            header.set_bands(&parts, each)?;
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
            header: Header { scales, scanned: Some(overlap), lost, lost_places, ..header },
            grid: Arc::new(grid.finish()),
            catalogs: vec![Arc::new(catalog)],
        })
    }
}
