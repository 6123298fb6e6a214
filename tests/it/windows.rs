//! Grids of windows, and exploding plans.

use crate::support::{fails, seeded};
use patchframe::ndarray::{Array1, Array2, array, s};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use patchframe::{ErrorKind, WarningKind};
use proptest::prelude::*;

#[derive(Schema)]
struct Stretch {
    #[patchframe(index)]
    name: String,
    start: i64,
    stop: Option<i64>,
}

fn stretches(bounds: &[(i64, Option<i64>)]) -> Result<Dataset<Stretch>> {
    let row = |(name, &(start, stop))| Stretch { name: String::from(name), start, stop };
    Dataset::from_rows(('a'..).zip(bounds).map(row))
}

fn plan(rows: &Dataset<Stretch>, grid: Grid<Time>) -> Result<Dataset<WindowPlan<Stretch, Time>>> {
    rows.windows(|c| Time::between(c.start, c.stop), grid)
}

fn spans(start: i64, stop: i64, grid: Grid<Time>) -> Result<Vec<(i64, i64)>> {
    let windows = plan(&stretches(&[(start, Some(stop))])?, grid)?.column(|c| c.window)?;
    Ok(windows.iter().map(|window| (window.start().0, window.end().0)).collect())
}

fn size(size: i64) -> Grid<Time> {
    Grid::new(Time(size))
}

#[test]
fn windows_start_at_the_offset_and_follow_the_stride() -> Result {
    assert_eq!(spans(0, 10, size(4).stride(Time(3)))?, [(0, 4), (3, 7), (6, 10)]);
    assert_eq!(spans(5, 15, size(4).offset(Time(1)))?, [(6, 10), (10, 14)]);
    assert_eq!(spans(0, 10, size(4))?, [(0, 4), (4, 8)]);
    Ok(())
}

#[test]
fn an_edge_window_is_added_only_where_the_end_is_uncovered() -> Result {
    for (edge, third) in [(Edge::Clip, (8, 10)), (Edge::Pad, (8, 12)), (Edge::Shift, (6, 10))] {
        assert_eq!(spans(0, 10, size(4).edge(edge))?, [(0, 4), (4, 8), third]);
    }
    for edge in [Edge::Drop, Edge::Clip, Edge::Pad, Edge::Shift] {
        let overlapping = spans(0, 10, size(4).stride(Time(2)).edge(edge))?;
        assert_eq!(overlapping, [(0, 4), (2, 6), (4, 8), (6, 10)]);
        assert_eq!(spans(0, 10, size(2).stride(Time(5)).edge(edge))?, [(0, 2), (5, 7)]);
        assert_eq!(spans(3, 3, size(4).edge(edge))?, []);
    }
    Ok(())
}

#[test]
fn an_extent_smaller_than_the_window_is_counted_or_refused() -> Result {
    let rows = stretches(&[(0, Some(8)), (0, Some(3))])?;
    let dropped = plan(&rows, size(4))?;
    assert_eq!((dropped.len(), dropped.rows_without_windows()), (2, 1));
    assert_eq!(dropped.warnings()[0].kind(), WarningKind::NoWindow);
    assert_eq!(spans(0, 3, size(4).edge(Edge::Clip))?, [(0, 3)]);
    assert_eq!(spans(0, 3, size(4).edge(Edge::Pad))?, [(0, 4)]);
    fails(plan(&rows, size(4).edge(Edge::Shift)), ErrorKind::Shape, &["row \"b\""]);
    Ok(())
}

#[derive(Schema)]
struct Clip {
    seg: Option<Slice<Time>>,
    #[patchframe(slice_by = seg)]
    audio: Option<Lazy<i32, Time>>,
}

fn clip(seg: Option<Slice<Time>>) -> Clip {
    Clip { seg, audio: Some(Lazy::from_array(Array1::from_iter(0..10))) }
}

#[test]
fn a_senseless_grid_is_refused_even_with_no_rows() -> Result {
    let none = stretches(&[])?;
    for grid in [
        size(0),
        size(-1),
        size(4).stride(Time(0)),
        size(4).stride(Time(-1)),
        size(4).offset(Time(-1)),
    ] {
        fails(plan(&none, grid), ErrorKind::InvalidArgument, &["`time`"]);
    }
    let erased = Dataset::<Clip>::from_rows([])?.erase()?;
    let unknown =
        erased.windows(|c| c.col::<patchframe::source::AnyLazy>("audio"), Grid::new(X(4)));
    fails(unknown, ErrorKind::SchemaMismatch, &["`x`"]);
    let open = Dataset::from_rows([clip(Some(Slice::new(Time(0)..)?))])?;
    fails(open.windows(|c| c.seg, size(4)), ErrorKind::InvalidArgument, &["row 0", "no end"]);
    fails(plan(&stretches(&[(0, Some(1 << 50))])?, size(1)), ErrorKind::Limit, &["limit"]);
    Ok(())
}

#[test]
fn a_null_slice_is_skipped_and_a_null_bound_is_an_error() -> Result {
    let clips = Dataset::from_rows([clip(Some(Slice::new(Time(0)..Time(4))?)), clip(None)])?;
    assert_eq!(clips.windows(|c| c.seg, size(4))?.len(), 1);
    fails(
        plan(&stretches(&[(0, Some(4)), (0, None)])?, size(4)),
        ErrorKind::Null,
        &["\"b\"", "`stop`"],
    );
    Ok(())
}

#[test]
fn padding_begins_where_the_extent_ends() -> Result {
    let clips = Dataset::from_rows([clip(Some(Slice::new(Time(0)..Time(6))?))])?;
    for plan in [
        clips.windows(|c| c.seg, size(4).edge(Edge::Pad))?,
        clips.windows(|c| c.audio, size(4).edge(Edge::Pad))?,
    ] {
        let windows =
            clips.explode(&plan)?.column(|(c, p)| c.audio.slice(p.window).fill(-1).required())?;
        assert_eq!(windows, array![[0, 1, 2, 3], [4, 5, -1, -1]]);
    }
    Ok(())
}

#[derive(Schema)]
struct Scene {
    image: Lazy<u8, (Y, X)>,
}

#[test]
fn the_last_axis_runs_fastest_and_edge_policies_cover_the_raster() -> Result {
    let scenes = Dataset::from_rows([Scene { image: Lazy::from_array(Array2::ones((45, 70))) }])?;
    let grid = Grid::new((Y(32), X(32))).stride((Y(24), X(24)));
    let corners = |edge| -> Result<Vec<_>> {
        let windows = scenes.windows(|c| c.image, grid.edge(edge))?.column(|c| c.window)?;
        Ok(windows.iter().map(|window| (window.start().0.0, window.start().1.0)).collect())
    };
    assert_eq!(corners(Edge::Drop)?, [(0, 0), (0, 24)]);
    assert_eq!(corners(Edge::Shift)?, [(0, 0), (0, 24), (0, 38), (13, 0), (13, 24), (13, 38)]);
    assert_eq!(corners(Edge::Pad)?, [(0, 0), (0, 24), (0, 48), (24, 0), (24, 24), (24, 48)]);
    let labels = scenes.windows(|c| c.image.extent(), grid)?.labels()?;
    assert_eq!(labels, [0, 1]);

    for edge in [Edge::Shift, Edge::Pad] {
        let mut covered = Array2::<u32>::zeros((45, 70));
        for window in scenes.windows(|c| c.image, grid.edge(edge))?.column(|c| c.window)? {
            let ((Y(top), X(left)), (Y(bottom), X(right))) = (window.start(), window.real_end());
            let [top, left, bottom, right] = [top, left, bottom, right].map(|at| at as usize);
            covered.slice_mut(s![top..bottom, left..right]).fill(1);
        }
        assert_eq!(covered.sum(), 3150);
    }
    Ok(())
}

#[test]
fn windows_follow_the_rows_and_then_the_axes_as_listed() -> Result {
    let scene = |_| Scene { image: Lazy::from_array(Array2::ones((4, 4))) };
    let scenes = Dataset::from_rows([0, 1].map(scene))?.take([1, 0])?;
    let by_row = scenes.windows(|c| c.image, Grid::new((Y(2), X(2))))?;
    let (sources, ys, xs) =
        by_row.column(|p| (p.source.label(), p.window.start(Y), p.window.start(X)))?;
    assert_eq!(sources, [1, 1, 1, 1, 0, 0, 0, 0]);
    assert_eq!((ys, xs), (array![0, 0, 2, 2, 0, 0, 2, 2], array![0, 2, 0, 2, 0, 2, 0, 2]));
    assert_eq!(by_row.labels()?, [0, 1, 2, 3, 4, 5, 6, 7]);

    let by_column = scenes.head(1)?.windows(|c| c.image, Grid::new((X(2), Y(2))))?;
    let corners = by_column.column(|p| (p.window.start(Y), p.window.start(X)))?;
    assert_eq!(corners, (array![0, 2, 0, 2], array![0, 0, 2, 2]));
    Ok(())
}

#[derive(Schema)]
struct Recording {
    audio: Lazy<i32, Time>,
}

fn recordings(rate: u32, lengths: &[usize]) -> Result<Dataset<Recording>> {
    let mut source = InMemory::new();
    for &len in lengths {
        source = source
            .with_info(Array1::from_iter(0..len as i32), ItemInfo::new(len).rate(rate, Seconds)?)?;
    }
    let source = Handle::new(source)?;
    Dataset::from_rows((0..lengths.len() as u64).map(|item| Recording { audio: source.item(item) }))
}

fn cut(rows: &Dataset<Recording>, grid: Grid<Seconds>) -> Result<Vec<(i32, usize)>> {
    let windows = rows.explode(&rows.windows(|c| c.audio, grid)?)?;
    windows
        .values(|(c, p)| c.audio.slice(p.window))?
        .map(|audio| audio.map(|a| (a[0], a.len())))
        .collect()
}

#[test]
fn windows_in_seconds_are_exact_and_equally_long() -> Result {
    let hundredths = Grid::new(Seconds(0.01));
    assert_eq!(cut(&recordings(22_050, &[662])?, hundredths)?, [(0, 221), (220, 221), (441, 221)]);
    assert_eq!(cut(&recordings(10, &[3])?, Grid::new(Seconds(0.1)))?.len(), 3);
    for len in 222..300 {
        let last = cut(&recordings(22_050, &[len])?, hundredths.edge(Edge::Shift))?.pop();
        assert!(last.is_some_and(|(first, read)| read == 221 && first as usize + read <= len));
    }
    let five = Grid::new(Seconds(5.0));
    let starts: Vec<_> =
        cut(&recordings(1, &[15, 17])?, five.edge(Edge::Shift))?.iter().map(|w| w.0).collect();
    assert_eq!(starts, [0, 5, 10, 0, 5, 10, 12]);
    fails(cut(&recordings(1, &[15, 2])?, five.edge(Edge::Shift)), ErrorKind::Shape, &["row 1"]);
    assert_eq!(cut(&recordings(1, &[2])?, five.edge(Edge::Clip))?, [(0, 2)]);
    Ok(())
}

#[test]
fn padding_in_seconds_begins_where_the_extent_ends() -> Result {
    let rows = recordings(10, &[10])?;
    let grid = Grid::new(Seconds(0.4)).edge(Edge::Pad);
    let windows = rows.explode(&rows.windows(|_| Seconds::between(0.0, 0.6), grid)?)?;
    let read = windows.column(|(c, p)| c.audio.slice(p.window).fill(-1))?;
    assert_eq!(read, array![[0, 1, 2, 3], [4, 5, -1, -1]]);
    Ok(())
}

#[test]
fn every_plan_has_an_identity_of_its_own() -> Result {
    let rows = stretches(&[(0, Some(8))])?;
    let joined = || rows.join(&rows, |l, r| l.start.eq(r.start)).map(|plan| plan.identity());
    let cut = || plan(&rows, size(4)).map(|plan| plan.identity());
    let all = [rows.identity(), cut()?, cut()?, joined()?, joined()?];
    assert!((0..all.len()).all(|at| !all[..at].contains(&all[at])));
    Ok(())
}

#[test]
fn planning_over_a_plan_warns_and_keeps_absolute_coordinates() -> Result {
    let coarse = plan(&stretches(&[(0, Some(8))])?, size(4))?.tail(1)?;
    let fine = coarse.windows(|c| c.window, size(2))?;
    assert_eq!(fine.warnings()[0].kind(), WarningKind::PlanOverPlan);
    let (sources, starts) = fine.column(|c| (c.source.label(), c.window.start(Time)))?;
    assert_eq!((sources, starts), (vec![1.into(), 1.into()], array![4, 6]));
    Ok(())
}

#[test]
fn a_plan_holds_labels_of_one_identity() -> Result {
    let bounds = [(0, Some(4)), (4, Some(12)), (12, Some(16))];
    let rows = stretches(&bounds)?;
    let windows = plan(&rows, size(4))?.filter(|c| c.window.start(Time).ne(8))?;
    let sorted = rows.sort_by(|c| c.name.desc())?.explode(&windows)?;
    assert_eq!(sorted.column(|(c, _)| c.name)?, ["a", "b", "c"]);
    assert_eq!(
        (sorted.identity(), sorted.labels()?),
        (windows.identity(), vec![0.into(), 1.into(), 3.into()])
    );
    fails(stretches(&bounds)?.explode(&windows), ErrorKind::ForeignPlan, &[]);

    let fewer = rows.filter(|c| c.name.ne("b"))?;
    fails(fewer.explode(&windows), ErrorKind::MissingRow, &["\"b\""]);
    assert_eq!(fewer.explode(&windows.tail(1)?)?.len(), 1);
    assert_eq!(rows.explode(&plan(&fewer, size(4))?)?.len(), 2);
    Ok(())
}

#[test]
fn explode_overlays_the_plan_and_keeps_the_couplings_of_the_rows() -> Result {
    #[derive(Schema)]
    struct Pick {
        source: Ref<Clip>,
        seg: Option<Slice<Time>>,
    }
    let clips = Dataset::from_rows([clip(Some(Slice::new(Time(0)..Time(8))?))])?;
    let picks = Dataset::from_rows([Pick { source: Ref::new(0), seg: None }])?;
    let picks = picks.couple(|p| p.seg.set(Time::between(4, 8)))?;
    let exploded = clips.explode(&picks)?;
    assert_eq!(exploded.select::<Clip>()?.column(|c| c.audio)?, [Some(array![4, 5, 6, 7])]);
    assert_eq!(exploded.warnings()[0].kind(), WarningKind::PlanCouplings);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn windows_agree_with_a_walk_along_the_extent(
        (start, len) in (-5..5_i64, 0..20_i64),
        (width, stride, offset) in (1..8_i64, 1..8_i64, 0..4_i64),
        edge in prop::sample::select(&[Edge::Drop, Edge::Clip, Edge::Pad, Edge::Shift][..]),
    ) {
        let (stop, mut next, mut expected) = (start + len, start + offset, Vec::new());
        while next + width <= stop {
            expected.push((next, next + width));
            next += stride;
        }
        let uncovered = next < stop && expected.last().is_none_or(|last| last.1 < stop);
        let found = spans(start, stop, size(width).stride(Time(stride)).offset(Time(offset)).edge(edge));
        match edge {
            Edge::Shift if uncovered && expected.is_empty() => {
                prop_assert!(found.is_err());
                return Ok(());
            }
            Edge::Shift if uncovered => expected.push((stop - width, stop)),
            Edge::Clip if uncovered => expected.push((next, stop)),
            Edge::Pad if uncovered => expected.push((next, next + width)),
            _ => {}
        }
        prop_assert_eq!(found?, expected);
    }
}
