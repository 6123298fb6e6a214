//! Plans other than a plain grid.

use crate::joins::with_threads;
use crate::support::fails;
use patchframe::ErrorKind::{ForeignPlan, InvalidArgument, Limit, MissingRow, Shape};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use proptest::prelude::*;
use std::ops::Range;

#[derive(Schema, Clone)]
struct Clip {
    #[patchframe(index)]
    name: String,
    span: Option<Slice<Time>>,
    audio: Lazy<i32, Time>,
}

/// Clips named a, b and so on, each of the samples 0 to 9.
fn clips(spans: &[Option<Range<i64>>]) -> Result<Dataset<Clip>> {
    let clip = |(name, span): (char, &Option<Range<i64>>)| {
        let span =
            span.clone().map(|span| Slice::new(Time(span.start)..Time(span.end))).transpose()?;
        Ok(Clip { name: name.into(), span, audio: Lazy::from_array(Array1::from_iter(0..10)) })
    };
    Dataset::from_rows(('a'..).zip(spans).map(clip).collect::<Result<Vec<_>>>()?)
}

/// A plan's rows as `"a0..4 b2..6"`.
fn listed<P: Contains<WindowPlan<Clip, Time>>>(plan: &Dataset<P>) -> Result<String> {
    let text = |row: WindowPlan<Clip, Time>| {
        format!("{}{}..{}", row.source.label(), row.window.start().0, row.window.end().0)
    };
    let rows = plan.select::<WindowPlan<Clip, Time>>()?.rows()?.map(|row| row.map(text));
    Ok(rows.collect::<Result<Vec<_>>>()?.join(" "))
}

#[test]
fn a_written_plan_carries_its_fields_and_is_tied_to_its_dataset() -> Result {
    #[derive(Schema)]
    struct Call {
        class: u8,
    }
    let rows = clips(&[None, None])?;
    let calls = || [("b", 7), ("a", 8), ("b", 9)].map(|(name, class)| (name, Call { class }));
    let plan = rows.make_plan(calls())?;
    let picked = rows.explode(&plan)?.column(|(clip, call)| (clip.name, call.class))?;
    assert_eq!(picked, (["b", "a", "b"].map(String::from).to_vec(), array![7, 8, 9]));
    fails(clips(&[None, None])?.explode(&plan), ForeignPlan, &["`rebind`"]);
    fails(rows.plan_rows(["a", "z"]), MissingRow, &[r#""z""#]);
    assert!(rows.explode(&rows.plan_rows([""; 0])?)?.is_empty());

    let sorted = rows.defer().sort_by(|c| c.name.desc())?;
    let deferred = sorted.explode(&sorted.make_plan(calls())?)?.collect()?;
    assert_eq!(deferred.column(|(clip, call)| (clip.name, call.class))?, picked);
    Ok(())
}

#[test]
fn random_windows_are_pinned_and_depend_only_on_seed_label_and_extent() -> Result {
    let rows = clips(&[Some(0..1000), Some(0..3), None, Some(0..1000)])?;
    let plan = rows.random_windows(|c| c.span, Time(4), 2, 7)?;
    assert_eq!(listed(&plan)?, "a938..942 a367..371 d898..902 d472..476");
    assert_eq!(plan.rows_without_windows(), 2);
    let alone = rows.tail(1)?.defer().random_windows(|c| c.span, Time(4), 5, 7)?.collect()?;
    assert_eq!(listed(&alone.head(2)?)?, listed(&plan.tail(2)?)?);
    assert_ne!(listed(&rows.random_windows(|c| c.span, Time(4), 2, 8)?)?, listed(&plan)?);
    fails(rows.random_windows(|c| c.span, Time(0), 2, 7), InvalidArgument, &["positive"]);
    fails(rows.random_windows(|c| c.span, Time(4), usize::MAX, 7), Limit, &["limit"]);
    Ok(())
}

#[test]
fn random_windows_cover_every_place_evenly() -> Result {
    let plan = clips(&[None])?.random_windows(|c| c.audio, Time(7), 4000, 1)?;
    let starts = plan.column(|p| p.window.start(Time))?;
    let counts = [0, 1, 2, 3].map(|start| starts.iter().filter(|&&own| own == start).count());
    assert_eq!(counts.iter().sum::<usize>(), 4000);
    assert!(counts.iter().all(|count| (900..1100).contains(count)), "{counts:?}");
    Ok(())
}

#[test]
fn windows_are_centred_on_boxes_and_instants() -> Result {
    let rows = clips(&[Some(4..6), Some(4..7), None, Some(0..0), Some(-9..-2)])?;
    let plan = rows.windows_around(|c| c.span, Time(4))?;
    assert_eq!(listed(&plan)?, "a3..7 b3..7 d-2..2 e-8..-4");
    assert_eq!(plan.rows_without_windows(), 1);
    assert!(plan.warnings()[0].to_string().ends_with(r#"the first is row "c""#));
    Ok(())
}

#[test]
fn a_centred_window_stays_in_its_extent_by_the_edge_policy() -> Result {
    let rows = clips(&[Some(0..1), Some(5..5), Some(9..9), Some(12..13)])?;
    let around = |rows: &Dataset<Clip>, size, edge| {
        rows.windows_around_within(|c| (c.span, c.audio), Time(size), edge)
    };
    assert_eq!(listed(&around(&rows, 4, Edge::Drop)?)?, "b3..7");
    assert_eq!(listed(&around(&rows, 4, Edge::Clip)?)?, "a0..2 b3..7 c7..10");
    assert_eq!(listed(&around(&rows, 4, Edge::Shift)?)?, "a0..4 b3..7 c6..10");
    fails(around(&rows, 11, Edge::Shift), Shape, &[r#"row "a""#]);
    assert_eq!(listed(&around(&rows, 4, Edge::Pad)?)?, "a0..4 b3..7 c7..11");
    let short = rows.explode(&around(&rows.head(1)?, 12, Edge::Pad)?)?;
    let short = short.column(|(clip, plan)| clip.audio.slice(plan.window).padded(Time))?;
    assert_eq!(short.values, array![[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0]]);
    assert_eq!(short.lengths, array![10]);
    let padded = rows.explode(&around(&rows.tail(2)?, 4, Edge::Pad)?)?;
    assert_eq!(padded.column(|(clip, plan)| clip.audio.slice(plan.window))?, array![[7, 8, 9, 0]]);
    Ok(())
}

#[test]
fn a_refined_plan_still_points_at_the_first_source() -> Result {
    let rows = clips(&[None, None])?;
    let coarse = rows.windows(|c| c.audio, Grid::new(Time(4)))?.take([1, 2])?;
    let fine = coarse.refine(Grid::new(Time(2)))?;
    assert_eq!(listed(&fine)?, "a4..6 a6..8 b0..2 b2..4");
    assert_eq!(fine.column(|p| p.parent.label())?, [1, 1, 2, 2]);
    assert!(fine.warnings().is_empty());
    let row = format!("{:?}", coarse.row(0)?);
    assert!(row.starts_with(r#"WindowPlan { source: Ref("a"), window: "#), "{row}");

    let finest = fine.tail(1)?.defer().refine(Grid::new(Time(1)))?.collect()?;
    assert_eq!(rows.explode(&finest)?.column(|(c, p)| c.audio.slice(p.window))?, array![[2], [3]]);
    assert_eq!(listed(&fine.referenced_by(&finest, |p| p.parent)?)?, "b2..4");
    Ok(())
}

#[derive(Schema)]
struct Scene {
    height: i64,
    width: i64,
}

fn whole(c: Cols<Scene>) -> Expr<Slice<(Y, X)>> {
    Y::between(0, c.height).cross(X::between(0, c.width))
}

#[test]
fn refining_along_one_axis_keeps_the_other() -> Result {
    let scenes = Dataset::from_rows([Scene { height: 8, width: 4 }])?;
    let strips = scenes.windows(whole, Grid::new((Y(4), X(4))))?.refine(Grid::new(X(2)))?;
    assert_eq!(strips.len(), 4);
    assert_eq!(strips.row(3)?.0.window, Slice::new((Y(4)..Y(8), X(2)..X(4)))?);
    Ok(())
}

#[test]
fn a_plan_past_the_limit_comes_only_in_pieces() -> Result {
    let scenes = Dataset::from_rows([Scene { height: 1 << 20, width: 1 << 20 }])?;
    let grid = Grid::new((Y(1), X(1)));
    fails(scenes.windows(whole, grid), Limit, &["limit"]);
    fails(scenes.windows_in_pieces(whole, grid, 0), InvalidArgument, &["at least one"]);
    let mut pieces = scenes.windows_in_pieces(whole, grid, 4)?;
    let last = pieces.nth((1 << 38) - 1).expect("the last piece")?;
    assert_eq!(last.get((1 << 40) - 1)?.window.end(), (Y(1 << 20), X(1 << 20)));
    assert_eq!(scenes.explode(&last)?.len(), 4);
    assert!(pieces.next().is_none());
    Ok(())
}

fn check_pieces(sizes: &[(i64, i64)], stride: i64, rows: usize) -> Result {
    let scenes = Dataset::from_rows(sizes.iter().map(|&(height, width)| Scene { height, width }))?;
    let grid = Grid::new((Y(3), X(2))).stride((Y(stride), X(2)));
    let mut expected = Vec::new();
    for &(height, width) in sizes {
        for y in (0..=height - 3).step_by(stride as usize) {
            expected.extend((0..=width - 2).step_by(2).map(|x| (Y(y), X(x))));
        }
    }
    let corners = |plan: &Dataset<WindowPlan<Scene, (Y, X)>>| -> Result<_> {
        Ok(plan.column(|p| p.window)?.iter().map(Slice::start).collect::<Vec<_>>())
    };
    let plan = with_threads(3, || scenes.windows(whole, grid))?;
    assert_eq!(corners(&plan)?, expected);

    let pieces = scenes.windows_in_pieces(whole, grid, rows)?.collect::<Result<Vec<_>>>()?;
    assert_eq!(pieces.len(), expected.len().div_ceil(rows));
    if let [first, others @ ..] = &pieces[..] {
        let stacked = first.concat_rows(others)?;
        assert_eq!((corners(&stacked)?, stacked.labels()?), (expected, plan.labels()?));
        assert_eq!(stacked.column(|p| p.source)?, plan.column(|p| p.source)?);
        assert_eq!(stacked.identity(), first.identity());
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::support::seeded(64))]

    #[test]
    fn pieces_add_up_to_the_whole_plan(
        sizes in prop::collection::vec((0..12_i64, 0..12_i64), 0..5),
        stride in 1..5_i64,
        rows in 1..20_usize,
    ) {
        check_pieces(&sizes, stride, rows).unwrap();
    }
}
