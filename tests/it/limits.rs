//! Work up to each limit runs on a usual stack, and work past it is refused before it begins.

use crate::support::{fails, on_a_usual_stack};
use patchframe::ErrorKind::Limit;
use patchframe::expr::if_else;
use patchframe::ndarray::{Array1, ArrayD, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, ItemInfo, Runtime};
use patchframe::tiles::TileArray;
use patchframe::{Chain, Registry, bundle, limits};

#[derive(Schema)]
pub struct Number {
    pub n: i64,
}

pub fn numbers(count: i64) -> Dataset<Number> {
    Dataset::from_rows((0..count).map(|n| Number { n })).unwrap()
}

#[test]
fn the_deepest_expressions_are_run_printed_compared_saved_and_dropped() -> Result {
    fn sum(c: Cols<Number>, steps: usize) -> Expr<i64> {
        (0..steps).fold(c.n, |sum, _| sum + 1)
    }
    fn choice(c: Cols<Number>, steps: usize) -> Expr<i64> {
        (0..steps).fold(c.n, |inner, _| if_else(c.n.ge(0), inner, -1))
    }
    on_a_usual_stack(|| {
        let (sums, choices) =
            (limits::EXPRESSION_DEPTH - 1, (limits::EXPRESSION_DEPTH - 2) / limits::CHOICE_LEVELS);
        let cases: [(fn(_, _) -> _, _, i64); 2] = [(sum, sums, sums as i64), (choice, choices, 0)];
        for (build, most, added) in cases {
            let coupled = |steps| numbers(2).defer().couple(move |c| c.n.set(build(c, steps)));
            fails(coupled(most + 1), Limit, &["deep"]);
            let saved = coupled(most)?.chain()?.to_json()?;
            let chain = Chain::<Number>::from_json(&saved, &Registry::new())?;
            assert_eq!(chain.to_string(), coupled(most)?.chain()?.to_string());
            let replayed = chain.bind("input1", &numbers(2))?.replay()?.collect()?;
            assert!(replayed.to_string().contains("coupled: n ="));
            let both = replayed.concat_rows_renumbered([&coupled(most)?.collect()?])?;
            assert_eq!(both.column(|c| c.n)?.to_vec(), [added, added + 1].repeat(2));
        }
        Ok(())
    })
}

#[test]
fn a_chain_of_couplings_counts_as_one_expression() -> Result {
    on_a_usual_stack(|| {
        let add =
            |rows: Dataset<Number>, _| rows.couple(|c| c.n.set((0..73).fold(c.n, |n, _| n + 1)));
        let deepest = (0..7).try_fold(numbers(1), add)?;
        assert_eq!(deepest.row(0)?.n + 1, limits::EXPRESSION_DEPTH as i64);
        fails(deepest.couple(|c| c.n.set(c.n + 1)), Limit, &["deep"]);
        Ok(())
    })
}

#[test]
fn datasets_in_cells_are_saved_only_as_deep_as_they_can_be_read() -> Result {
    #[derive(Schema)]
    struct Nest {
        inner: Dataset<Erased>,
    }
    let saved = |depth| {
        let nested =
            (0..depth).try_fold(numbers(1).erase()?, |inner, _| bundle(Nest { inner })?.erase())?;
        let holding = numbers(1).erase()?.defer().add_column("cell", move |_| column([nested]))?;
        holding.chain()?.to_json()
    };
    assert_eq!(Chain::<Erased>::from_json(&saved(5)?, &Registry::new())?.inputs().count(), 1);
    fails(saved(30), Limit, &["nested", &limits::DESCRIPTION_DEPTH.to_string()]);
    Ok(())
}

/// Each item is as many bytes long as its number.
struct Blank;

impl Source for Blank {
    const NAME: &str = "test.blank";
    type Capability = Runtime;
    type Item = u64;
    type Element = u8;
    type Dims = Time;

    fn info(&self, len: &u64) -> Result<ItemInfo<Time>> {
        Ok(ItemInfo::new(*len as usize))
    }

    fn read_full(&self, _: &u64) -> Result<Array1<u8>> {
        panic!("the read should have been refused")
    }
}

#[test]
fn an_array_or_a_batch_of_too_many_bytes_is_not_read() -> Result {
    #[derive(Schema)]
    struct Clip {
        samples: Lazy<u8, Time>,
    }
    let blank = Handle::new(Blank)?;
    let too_long = blank.item(limits::ARRAY_BYTES + 1);
    fails(too_long.load(), Limit, &["64 GiB"]);
    fails(too_long.erase().load(), Limit, &["64 GiB"]);
    fails(
        Dataset::from_rows([Clip { samples: too_long }])?.materialize(|c| c.samples),
        Limit,
        &["`samples`", "64 GiB"],
    );

    let clips = Dataset::from_rows((0..65).map(|_| Clip { samples: blank.item(1_u64 << 30) }))?;
    fails(clips.column(|c| c.samples), Limit, &["`samples`", "64 GiB"]);
    fails(clips.batches(65, |c| c.samples).epoch(0).next().unwrap(), Limit, &["64 GiB"]);
    Ok(())
}

#[test]
fn too_many_dimensions_or_tiles_are_refused() -> Result {
    let of_rank = |rank| TileArray::from_array(ArrayD::<u8>::zeros(vec![1; rank]));
    let most = of_rank(limits::DIMENSIONS)?;
    assert_eq!(most.load()?.shape().len(), limits::DIMENSIONS);
    fails(of_rank(limits::DIMENSIONS + 1), Limit, &["dimensions"]);
    fails(most.new_axis("more", 0), Limit, &["dimensions"]);
    let tile = TileArray::from_array(array![1_u8])?;
    fails(tile.repeat("dim_0", limits::TILES + 1), Limit, &["tiles"]);
    Ok(())
}

#[test]
fn pivots_and_draws_past_the_limits_are_refused() -> Result {
    let rows = numbers(70_000).erase()?;
    let long = numbers(70_000).pivot_longer(|c| vec![c.n; 70_000], |_, n, _| Cols::<Number> { n });
    fails(long, Limit, &["4900000000 rows"]);

    let groups = rows.group_by(|c| c.col::<i64>("n"))?;
    let cell = |c: Cols<Erased>| (c.col::<i64>("n"), c.col::<i64>("n"));
    fails(groups.pivot_wider_all(cell), Limit, &["cells"]);
    let names = (0..=limits::COLUMNS).map(|name| name.to_string());
    fails(groups.pivot_wider_columns(cell, names), Limit, &["100001 fields"]);

    fails(numbers(1).batches(1, |c| c.n).draws(limits::ROWS + 1).batch_count(), Limit, &["draws"]);
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_memory_cannot_hold_is_an_error() -> Result {
    crate::support::alone("-d 2000000", || {
        const MANY: usize = 3_000_000_000;
        let refused = |result: Result, what: &str| drop(fails(result, Limit, &["no memory", what]));
        let (one, grid) = (numbers(1), Grid::new(Time(1)));
        let windows = |count: usize| one.windows(move |c| Time::between(c.n, count as i64), grid);
        refused(windows(MANY).map(drop), "3000000000 windows");
        let drawn = one.random_windows(|c| Time::between(c.n, 9), Time(1), MANY, 7);
        refused(drawn.map(drop), "3000000000 windows");

        let names: Vec<_> = (0..1000).map(|at| format!("n{at}")).collect();
        let wide = one.erase()?.with_columns(|c| {
            Vec::from_iter(names.iter().map(|name| c.col::<i64>("n").named(name)))
        })?;
        let plan = wide.windows(|c| Time::between(c.col::<i64>("n"), 300_000), grid)?;
        refused(wide.explode(&plan).map(drop), "300000 rows");

        let rows = numbers(30_000);
        refused(rows.join(&rows, |a, b| a.n.ge(0).eq(b.n.ge(0))).map(drop), "900000000 pairs");
        let long = rows.pivot_longer(|c| vec![c.n; 10_000], |_, n, _| Cols::<Number> { n });
        refused(long.map(drop), "300000000 rows");
        refused(rows.group_by(|c| c.n)?.pivot_wider_all(|c| (c.n, c.n)).map(drop), "cells");

        refused(one.batches(1, |c| c.n).draws(MANY).batch_count().map(drop), "draws");
        let stitched = patchframe::loader::Stitch::<Time>::new(MANY).to_array::<Time>([]);
        refused(stitched.map(drop), "stitch");
        Ok(())
    })
}
