//! The components of one instrument, side by side on one clock.

use super::TileArray;
use super::grid::{Cell, Division, GridBuilder, Walk};
use super::manifest::Manifest;
use super::rates;
use super::splice::{Piece, rewritten};
use crate::dims::{Scale, Unit};
use crate::error::{Result, Warning, WarningKind, ensure, error};
use serde_json::Value;
use std::sync::Arc;

const CHANNEL: usize = 0;
const TIME: usize = 1;
/// The most samples by which a clock may jump without ending a run.
const SLIP: usize = 1;

impl TileArray {
    /// Scans of one channel each, after their names, from the earliest sample of any to the latest.
    pub(crate) fn of_components(components: &[(String, Self)]) -> Result<Self> {
        let (first_name, first) = &components[0];
        let mut clocks = Vec::<&Scale>::new();
        for (name, array) in components {
            let count = array.shape()[CHANNEL];
            ensure!(count == 1, Shape, "the files of {name} hold {count} channels, and not one");
            let clock = array.manifest().header.scale(TIME, &Unit::UTC);
            let clock = clock.ok_or_else(|| error!(SchemaMismatch, "{name} has no start time"))?;
            let first_clock = clocks.first().unwrap_or(&clock);
            let (rate, usual) = (clock.rate, first_clock.rate);
            ensure!(
                rates::agree(clock, first_clock, array.shape()[TIME])
                    && array.dtype() == first.dtype(),
                SchemaMismatch,
                "{name} has {} at {rate} Hz, but {first_name} has {} at {usual} Hz; pick components \
                 that agree with a glob",
                array.dtype(),
                first.dtype()
            );
            clocks.push(clock);
        }
        let origin = clocks.iter().map(|clock| clock.origin).min().unwrap_or_default();
        let clock = Scale { origin, ..clocks[0].clone() };
        let (mut starts, mut len) = (Vec::new(), 0);
        for (own, (_, array)) in clocks.iter().zip(components) {
            let start = clock.nearest_sample(own.origin)? as usize;
            len = len.max(start + array.shape()[TIME]);
            starts.push(start);
        }
        let mut rows = Vec::new();
        for ((name, array), start) in components.iter().zip(starts) {
            rows.push(row(name, array.manifest(), start, len)?);
        }
        let pieces = Vec::from_iter((0..rows.len()).map(|row| Piece::of(row, 0..1)));
        let mut whole = rewritten(&Vec::from_iter(&rows), CHANNEL, &pieces)?.0;
        let seconds = Scale::new(Unit::SECONDS, clock.rate, 0);
        whole.header.scales = vec![(TIME, seconds), (TIME, clock)];
        let names = Value::from_iter(components.iter().map(|(name, _)| name.as_str()));
        whole.header.attributes.insert("channels".into(), names);
        Self::new(whole, None)
    }
}

/// One component from `start` on in `len` samples, with its slips mended.
///
/// The sample before a slip is repeated, so every other stays where its clock puts it.
fn row(name: &str, scan: &Manifest, start: usize, len: usize) -> Result<Manifest> {
    let own = scan.grid.shape()[TIME];
    let (mut pieces, mut done) = (vec![Piece::of(1, 0..start)], 0);
    for gap in scan.grid.gaps(TIME)?.into_iter().filter(|gap| gap.len() <= SLIP && gap.start > 0) {
        pieces.push(Piece::of(0, done..gap.start));
        pieces.extend(gap.clone().map(|_| Piece::of(0, gap.start - 1..gap.start)));
        done = gap.end;
    }
    pieces.extend([Piece::of(0, done..own), Piece::of(1, 0..len - start - own)]);
    let mut row = rewritten(&[scan, &nothing(scan, len)?], TIME, &pieces)?.0;

    let overlaps = scan.grid.marks(TIME, 0..own)?.overlaps;
    let doubled: usize = overlaps.iter().map(|it| it.len()).filter(|&len| len > SLIP).sum();
    if doubled > 0 {
        let message =
            format!("{name}: {doubled} samples were recorded twice, and the first are kept");
        row.header.warn(&Warning::new(WarningKind::Header, message));
    }
    Ok(row)
}

/// A gap of `len` samples that can be spliced to `like`.
fn nothing(like: &Manifest, len: usize) -> Result<Manifest> {
    let mut grid = GridBuilder::new(vec![Division::whole(1), Division::whole(len)], 0)?;
    let walk = grid.number_of(Walk::Gap(Some(TIME)));
    grid.push(&[0, 0], &Cell { walk, file: 0, origin: Default::default() });
    Ok(Manifest {
        header: like.header.clone(),
        grid: Arc::new(grid.finish()),
        catalogs: Vec::new(),
    })
}
