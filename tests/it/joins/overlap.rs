use super::pairs;
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, SchemaMismatch};
use patchframe::dims::Axes;
use patchframe::join::{all_pairs, overlap};
use patchframe::prelude::*;
use std::ops::Range;

#[derive(Schema)]
struct Region<A: Axes> {
    tile: Option<u8>,
    area: Option<Slice<A>>,
}

fn regions<A: Axes>(
    areas: impl IntoIterator<Item = Result<Slice<A>>>,
) -> Result<Dataset<Region<A>>> {
    let areas = areas.into_iter().collect::<Result<Vec<_>>>()?;
    Dataset::from_rows(areas.into_iter().map(|area| Region { tile: Some(0), area: Some(area) }))
}

fn span(range: Range<i64>) -> Result<Slice<X>> {
    Slice::new(X(range.start)..X(range.end))
}

#[test]
fn touching_is_not_overlap() -> Result {
    let (left, right) = (regions([span(0..5)])?, regions([span(5..9), span(4..9)])?);
    let plan = left.join(&right, |l, r| overlap(l.area, r.area))?;
    assert_eq!((pairs(&plan)?, plan.column(|p| p.overlap)?.to_vec()), ("0:1".into(), vec![1.0]));
    assert_eq!(pairs(&right.join(&left, |l, r| r.area.overlaps(l.area))?)?, "1:0");
    Ok(())
}

#[test]
fn an_instant_overlaps_the_window_that_holds_it() -> Result {
    let seconds = |start: f64, end: f64| Slice::new(Seconds(start)..Seconds(end));
    let windows = regions([0.0, 1.0, 2.0].map(|at| seconds(at, at + 1.0)))?;
    let calls = regions([1.5, 2.0, 3.0].map(|at| seconds(at, at)))?;
    let plan = windows.join(&calls, |w, call| overlap(w.area, call.area))?;
    assert_eq!(
        (pairs(&plan)?, plan.column(|p| p.overlap)?.to_vec()),
        ("1:0 2:1".into(), vec![0.0; 2])
    );
    assert_eq!(pairs(&calls.join(&calls, |a, b| a.area.overlaps(b.area))?)?, "0:0 1:1 2:2");
    assert_eq!(calls.filter(|c| c.area.overlaps(Seconds(1.0)..Seconds(2.0)))?.labels()?, [0]);
    Ok(())
}

#[test]
fn what_two_slices_do_not_share_is_no_instant() -> Result {
    let events = regions([span(0..2), span(3..5), span(4..4), span(6..6), span(8..9), span(4..7)])?;
    let seen = events.assign(|c| c.area.set(c.area.intersect(X(5)..X(8))))?;
    let seen_again = seen.assign(|c| c.area.set(c.area.intersect(X(0)..X(9))))?;
    let file = tempfile::Builder::new().suffix(".csv").tempfile()?;
    seen.write_csv(file.path())?;
    for seen in [seen, seen_again, Region::read_csv(file.path())?] {
        let plan = seen.join(&regions([span(0..9)])?, |l, r| l.area.overlaps(r.area))?;
        assert_eq!(pairs(&plan)?, "3:0 5:0");
        assert_eq!(seen.filter(|c| c.area.overlaps(X(0)..X(9)))?.len(), 2);
        assert_eq!(seen.row(0)?.area, Some(span(5..5)?));
    }
    Ok(())
}

#[test]
fn a_condition_that_does_not_relate_the_sides_is_refused() -> Result {
    let rows = regions([span(0..5), span(3..9)])?;
    let words = ["itself", "`all_pairs`"];
    fails(rows.join(&rows, |l, _| l.tile.eq(l.tile)), InvalidArgument, &words);
    fails(
        rows.semi_join(&rows, |l, r| r.tile.eq(r.tile) & l.area.overlaps(r.area)),
        InvalidArgument,
        &words,
    );
    fails(
        rows.join(&rows, |l, r| l.tile.eq(r.tile) & l.area.overlaps(l.area)),
        InvalidArgument,
        &words,
    );
    fails(
        rows.join(&rows, |l, r| overlap(l.area, r.area).within(l.tile.eq(l.tile))),
        InvalidArgument,
        &words,
    );
    fails(rows.defer().joined(&rows, |l, _| l.tile.eq(l.tile)), InvalidArgument, &words);
    fails(rows.join(&rows, |l, r| l.tile.eq(0) & r.tile.eq(0)), InvalidArgument, &["every pair"]);
    assert_eq!(rows.join(&rows, |l, _| all_pairs(l.tile.eq(0)))?.len(), 4);
    Ok(())
}

#[test]
fn null_intervals_overlap_nothing_and_open_ones_are_errors() -> Result {
    let left = Dataset::from_rows([Region::<X> { tile: None, area: None }])?;
    let right = regions([span(0..9)])?;
    assert!(left.join(&right, |l, r| l.area.overlaps(r.area))?.is_empty());
    assert!(right.join(&left, |l, r| l.area.overlaps(r.area))?.is_empty());

    let open = regions([span(0..1), Slice::new(X(0)..)])?;
    fails(right.join(&open, |l, r| l.area.overlaps(r.area)), InvalidArgument, &["row 1"]);
    fails(open.filter(|c| c.area.overlaps(X(0)..X(9))), InvalidArgument, &["row 1"]);
    let reversed = right.join(&right, |l, r| X::between(l.area.end(X), 0).overlaps(r.area));
    fails(reversed, InvalidArgument, &["starts after it stops"]);
    Ok(())
}

#[test]
fn every_dimension_must_overlap_and_the_lengths_multiply() -> Result {
    let area = |y: i64, x: i64, end: i64| Slice::new((Y(y)..Y(end), X(x)..X(end)));
    let (left, right) = (regions([area(0, 0, 4)])?, regions([area(2, 4, 9), area(2, 3, 9)])?);
    let plan = left.outer_join(&right, |l, r| overlap(l.area, r.area))?;
    assert_eq!(pairs(&plan)?, "0:1 null:0");
    assert_eq!(plan.column(|p| p.overlap)?, [Some(2.0), None]);
    Ok(())
}

#[test]
fn scope_keys_must_be_equal_and_present() -> Result {
    let area = Some(span(0..5)?);
    let rows =
        Dataset::from_rows([Some(1), Some(2), None, None].map(|tile| Region { tile, area }))?;
    let plan = rows.join(&rows, |l, r| l.tile.eq(r.tile) & l.area.overlaps(r.area))?;
    assert_eq!(pairs(&plan)?, "0:0 1:1");
    Ok(())
}

#[test]
fn seconds_compare_exactly_and_never_with_samples() -> Result {
    let seconds = |start: f64, end: f64| Slice::new(Seconds(start)..Seconds(end));
    let left = regions([seconds(0.0, 0.1 + 0.2)])?;
    let plan = left
        .join(&regions([seconds(0.3, 1.0), seconds(0.05, 1.0)])?, |l, r| overlap(l.area, r.area))?;
    assert_eq!((pairs(&plan)?, plan.column(|p| p.overlap)?[0]), ("0:1".into(), 0.25));

    let samples = regions([Slice::new(Time(0)..Time(9))])?.erase()?;
    let mixed = left.join(&samples, |l, r| l.area.overlaps(r.col::<Slice<Seconds>>("area")));
    fails(mixed, SchemaMismatch, &["Slice<time>"]);
    Ok(())
}

#[test]
fn the_padding_of_a_window_overlaps_nothing() -> Result {
    let windows = regions([span(0..6)])?.windows(|c| c.area, Grid::new(X(4)).edge(Edge::Pad))?;
    let plan =
        windows.join(&regions([span(5..8), span(6..8)])?, |w, r| overlap(w.window, r.area))?;
    assert_eq!((pairs(&plan)?, plan.column(|p| p.overlap)?[0]), ("1:0".into(), 1.0));
    Ok(())
}

/// Testing every pair would take 900 million steps.
#[test]
fn one_scope_with_one_very_long_interval_is_searched() -> Result {
    let len = 30_000;
    let left = regions((0..len).map(|at| span(10 * at..10 * at + 5)))?;
    let right = regions(
        [span(0..i64::MAX - 1)]
            .into_iter()
            .chain((0..len).rev().map(|at| span(10 * at + 4..10 * at + 9))),
    )?;
    let plan = left.join(&right, |l, r| l.tile.eq(r.tile) & l.area.overlaps(r.area))?;
    assert_eq!(plan.len() as i64, 2 * len);
    assert_eq!(pairs(&plan.tail(2)?)?, "29999:0 29999:1");
    Ok(())
}
