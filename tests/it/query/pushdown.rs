//! What a query need not read, and what it need not read twice.

use super::engines;
use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::prelude::*;
use patchframe::query::Engine;
use proptest::prelude::*;
use std::path::Path;

#[derive(Schema, Clone, Debug, PartialEq)]
struct Tick {
    number: i64,
    venue: String,
    fee: Option<i64>,
    tags: Vec<String>,
}

#[derive(Schema, Debug, PartialEq)]
struct Total {
    venue: String,
    total: i64,
}

#[cfg(feature = "parquet")]
#[derive(Schema, Debug, PartialEq)]
struct Keyed {
    #[patchframe(index)]
    venue: String,
    total: i64,
}

const SUFFIX: &str = if cfg!(feature = "parquet") { "parquet" } else { "arrow" };

fn tick(number: i64) -> Tick {
    let fee = (number % 3 > 0).then_some(number % 7);
    Tick { number, venue: format!("v{}", number / 10), fee, tags: vec!["a".into()] }
}

/// Five files of ten rows, with one venue in each.
fn write_ticks(folder: &Path, suffix: &str) -> Result {
    (0..5).try_for_each(|at| {
        Dataset::from_rows((at * 10..at * 10 + 10).map(tick))?
            .write_table(folder.join(format!("{at}.{suffix}")))
    })
}

/// The rows and the columns that `query` reads natively.
fn cost<T>(folder: &Path, query: impl FnOnce(Deferred<Tick>) -> Result<T>) -> Result<(u64, u64)> {
    let engine = Engine::native();
    query(Tick::scan_table(folder)?.on(&engine))?;
    Ok((engine.counters().rows_read, engine.counters().columns_read))
}

fn totals<M: patchframe::dataset::Mode>(ticks: &Dataset<Tick, M>) -> Result<Dataset<Total, M>> {
    ticks.group_by(|c| c.venue)?.agg(|venue, c| Aggs::<Total> { venue, total: c.number.sum() })
}

#[test]
fn the_native_engine_reads_only_the_columns_and_blocks_that_are_needed() -> Result {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    write_ticks(folder, SUFFIX)?;
    assert_eq!(cost(folder, |it| it.head(5)?.collect())?, (10, 4));
    assert_eq!(cost(folder, |it| Ok(format!("{it:.12}")))?, (20, 4));
    assert_eq!(
        cost(folder, |it| it.filter(|c| c.fee.is_null())?.head(5)?.column(|c| c.number))?,
        (20, 2)
    );
    assert_eq!(cost(folder, |it| it.sort_by(|c| c.fee)?.head(5)?.column(|c| c.venue))?, (50, 2));
    assert_eq!(cost(folder, |it| it.count_rows())?, (50, 0));
    if cfg!(feature = "parquet") {
        assert_eq!(
            cost(folder, |it| it.filter(|c| c.number.ge(45))?.scalar(|c| c.fee.sum()))?,
            (10, 2)
        );
        assert_eq!(
            cost(folder, |it| totals(&it)?.filter(|c| c.venue.eq("v3"))?.column(|c| c.total))?,
            (10, 2)
        );
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_filter_on_keys_sinks_with_or_without_an_index() -> Result {
    let folder = tempfile::tempdir()?;
    write_ticks(folder.path(), SUFFIX)?;
    for engine in engines() {
        let ticks = Tick::scan_table(folder.path())?.on(&engine);
        let third =
            totals(&ticks)?.sort_by(|c| c.total)?.filter(|c| c.venue.eq("v3") & c.total.gt(0))?;
        assert_eq!(third.column(|c| c.total)?.to_vec(), [345]);
        assert_eq!(third.select::<Keyed>()?.collect()?.get("v3")?.total, 345);
        third.write_csv(tempfile::tempdir()?.path().join("third.csv"))?;
        assert!(engine.counters().rows_read <= 30, "{:?}", engine.counters());
        // These labels count all the groups.
        assert_eq!(third.collect()?.labels()?, [3_u64]);
    }
    Ok(())
}

fn step<M: patchframe::dataset::Mode>(
    rows: Dataset<Tick, M>,
    (verb, n): (u8, i64),
) -> Result<Dataset<Tick, M>> {
    match verb {
        0 => rows.filter(|c| c.number.ge(n)),
        1 => rows.filter(|c| c.fee.ne(n % 7) & c.venue.ne("v1")),
        2 => rows.head(n as usize),
        3 => rows.sort_by(|c| c.fee.desc()),
        4 => rows.project(|c| Cols::<Tick> { number: n - c.number, fee: c.number.optional(), ..c }),
        5 => rows.filter(|c| c.number.gt(c.number.min().broadcast())),
        6 => rows.distinct_by(|c| c.fee),
        7 => rows.filter(|c| (c.number % (c.number - n)).ge(0)),
        _ => rows.tail(n as usize),
    }
}

#[test]
fn pushing_down_changes_no_row_and_no_label() -> Result {
    let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
    write_ticks(folders[0].path(), SUFFIX).and(write_ticks(folders[1].path(), "csv"))?;
    let (eager, engine) = (Dataset::from_rows((0..50).map(tick))?, Engine::native());
    proptest!(seeded(150), |(steps in prop::collection::vec((0..9_u8, 0..55_i64), 1..5), at in 0..2_usize)| {
        let Ok(due) = steps.iter().copied().try_fold(eager.clone(), step) else { return Ok(()) };
        let scan = Tick::scan_table(folders[at].path())?.on(&engine);
        let query = steps.iter().copied().try_fold(scan, step)?;
        prop_assert_eq!(query.column(|c| c.fee)?, due.column(|c| c.fee)?);
        let [sunk, all] = [totals(&query)?, totals(&due)?.defer()].map(|it| it.filter(|c| c.venue.gt("v1")));
        prop_assert_eq!(sunk?.column(|c| c.total)?, all?.collect()?.column(|c| c.total)?);
        let found = query.collect()?;
        prop_assert_eq!(found.labels()?, due.labels()?);
        prop_assert_eq!(found.rows()?.collect::<Result<Vec<_>>>()?, due.rows()?.collect::<Result<Vec<_>>>()?);
    });
    Ok(())
}

#[test]
fn an_error_names_its_own_step_and_row() -> Result {
    let folder = tempfile::tempdir()?;
    write_ticks(folder.path(), SUFFIX)?;
    let ticks =
        Tick::scan_table(folder.path())?.on(&Engine::native()).filter(|c| c.number.gt(20))?;
    let failing = ticks.filter(|c| (c.number % (c.number - 33)).gt(99))?.head(1)?;
    fails(failing.collect(), ErrorKind::Overflow, &["step 3", "row 33"]);
    Ok(())
}

#[test]
fn the_same_query_built_twice_reads_once() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("ticks.csv");
    for engine in engines().into_iter().take(2) {
        let total = |above: i64| {
            let ticks = Tick::scan_csv(&path)?.on(&engine).filter(|c| c.number.gt(above))?;
            totals(&ticks)?.collect()
        };
        Dataset::from_rows((1..4).map(tick))?.write_csv(&path)?;
        let identity = total(0)?.identity();
        let again = total(0)?;
        assert_eq!((again.row(0)?.total, engine.counters().rows_read), (6, 3));
        assert_ne!(again.identity(), identity);
        assert_eq!(total(1)?.row(0)?.total, 5);

        // The same length, and the same time of change.
        let (text, modified) = (std::fs::read_to_string(&path)?, path.metadata()?.modified()?);
        let soon = modified + std::time::Duration::from_secs(1);
        let stamp = || std::fs::File::options().write(true).open(&path)?.set_modified(soon);
        stamp()?;
        assert_eq!(total(0)?.row(0)?.total, 6);
        std::fs::write(&path, text.replace("\n3,", "\n9,")).and_then(|()| stamp())?;
        assert_eq!(total(0)?.row(0)?.total, 12);
    }
    Ok(())
}

#[test]
fn a_query_that_runs_the_users_code_runs_again() -> Result {
    use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
    static CALLS: AtomicI64 = AtomicI64::new(0);
    const COUNT: patchframe::Function<i64, i64> =
        patchframe::Function::new("test.count", |_| CALLS.fetch_add(1, Relaxed));
    let folder = tempfile::tempdir()?;
    write_ticks(folder.path(), "csv")?;
    let last = || Tick::scan_csv(folder.path())?.scalar(|c| c.number.call(COUNT).max());
    assert!(last()? < last()?);
    Ok(())
}

#[test]
fn rows_that_one_function_made_with_one_closure_are_stacked() -> Result {
    #[derive(Schema)]
    struct Double {
        double: i64,
    }
    let rows = |number| Dataset::from_rows([tick(number)]);
    let doubled =
        |number| rows(number)?.extend(|c| Cols::<Double> { double: c.number.apply(|it| it * 2) });
    let both = doubled(1)?.concat_rows_renumbered([&doubled(5)?])?;
    assert_eq!(both.column(|c| c.double)?.to_vec(), [2, 10]);
    let times =
        |by: i64| rows(1)?.extend(|c| Cols::<Double> { double: c.number.apply(move |it| it * by) });
    fails(times(2)?.concat_rows_renumbered([&times(3)?]), ErrorKind::Coupling, &["consume"]);
    Ok(())
}
