//! What DataFusion adds: pushing down, spilling and SQL.

use crate::limits::numbers;
use crate::support::on_a_usual_stack;
use patchframe::datafusion::prelude::SessionContext;
use patchframe::prelude::*;
use patchframe::query::Engine;
use std::path::Path;

#[derive(Schema)]
struct Tick {
    number: i64,
    venue: String,
    price: f64,
    size: f64,
}

#[derive(Schema)]
struct Total {
    #[patchframe(index)]
    venue: String,
    size: f64,
}

fn tick(number: i64) -> Tick {
    let price = if number % 50 == 0 { f64::NAN } else { number as f64 };
    Tick { number, venue: format!("v{}", number / 100), price, size: 1.0 }
}

/// Ten files of a hundred rows, with one venue in each.
fn write_ticks(folder: &Path) -> Result {
    (0..10).try_for_each(|at| {
        Dataset::from_rows((at * 100..at * 100 + 100).map(tick))?
            .write_parquet(folder.join(format!("{at}.parquet")))
    })
}

#[test]
fn only_the_rows_and_columns_that_are_needed_are_read() -> Result {
    let folder = tempfile::tempdir()?;
    write_ticks(folder.path())?;
    let engine = Engine::new();
    let ticks = Tick::scan_parquet(folder.path())?.on(&engine);
    let query = ticks.sort_by(|c| c.size)?.filter(|c| c.price.ge(250.0) & c.price.lt(399.0))?;
    assert!(query.explain().contains("partial_filters"), "{}", query.explain());
    assert_eq!(engine.counters().rows_read, 0);

    assert_eq!(query.scalar(|c| c.number.min())?, 251);
    assert_eq!((engine.counters().rows_read, engine.counters().columns_read), (200, 2));
    // NaN is in no file's statistics, and passes this test.
    assert_eq!(ticks.filter(|c| !c.price.ge(0.0))?.count_rows()?, 20);
    Ok(())
}

#[test]
fn a_filter_on_keys_sinks_below_the_grouping() -> Result {
    let folder = tempfile::tempdir()?;
    write_ticks(folder.path())?;
    let engine = Engine::new();
    let ticks = Tick::scan_parquet(folder.path())?.on(&engine);
    let totals =
        ticks.group_by(|c| c.venue)?.agg(|venue, c| Aggs::<Total> { venue, size: c.size.sum() })?;
    let one = totals.filter(|c| c.venue.eq("v3") & c.size.gt(0.0))?;
    let plan = one.explain();
    assert!(plan.rfind("Filter:") > plan.find("Aggregate:"), "{plan}");
    assert_eq!(one.collect()?.get("v3")?.size, 100.0);
    assert_eq!((engine.counters().rows_read, engine.counters().columns_read), (100, 2));
    Ok(())
}

#[test]
fn a_step_that_cannot_be_lowered_runs_on_the_output() -> Result {
    let folder = tempfile::tempdir()?;
    write_ticks(folder.path())?;
    let engine = Engine::new();
    let few = Tick::scan_parquet(folder.path())?.on(&engine).filter(|c| c.number.lt(10))?;
    let odd = few.filter(|c| c.number.apply(|number| number % 2 == 1))?;
    assert!(odd.explain().contains("DataFusion gives #2"), "{}", odd.explain());
    assert_eq!(odd.column(|c| c.number)?.to_vec(), [1, 3, 5, 7, 9]);
    assert_eq!(engine.counters().rows_read, 100);
    Ok(())
}

#[test]
fn a_table_of_four_times_the_memory_limit_is_sorted_grouped_and_joined() -> Result {
    #[derive(Schema)]
    struct Wide {
        key: i64,
        text: String,
    }
    const LIMIT: usize = 24 << 20;
    const WIDTH: usize = 100;
    const ROWS: i64 = (4 * LIMIT / WIDTH) as i64;
    // A prime that does not divide the count, so the keys are a shuffle of the rows' numbers.
    let row = |at: i64| {
        let key = at * 7919 % ROWS;
        Wide { key, text: format!("{key:0WIDTH$}") }
    };
    let (folder, spills) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for (at, start) in (0..ROWS).step_by(1 << 18).enumerate() {
        let rows = Dataset::from_rows((start..ROWS.min(start + (1 << 18))).map(row))?;
        rows.write_parquet(folder.path().join(format!("{at}.parquet")))?;
    }
    let engine = Engine::new().memory_limit(LIMIT).spill_to(spills.path());
    let table = Wide::scan_parquet(folder.path())?.on(&engine);

    let (mut next, mut has_spilled) = (0, false);
    for piece in table.sort_by(|c| c.key)?.stream(1 << 16)? {
        let piece = piece?;
        has_spilled |= spills
            .path()
            .read_dir()?
            .flatten()
            .any(|it| it.path().read_dir().is_ok_and(|it| it.count() > 0));
        assert!(piece.column(|c| c.key)?.into_iter().eq(next..next + piece.len() as i64));
        assert_eq!(piece.row(0)?.text, format!("{next:0WIDTH$}"));
        next += piece.len() as i64;
    }
    assert_eq!((next, has_spilled), (ROWS, true));

    let groups =
        table.group_by(|c| c.text)?.agg(|text, c| Aggs::<Wide> { key: c.key.max(), text })?;
    assert_eq!(groups.scalar(|c| c.key.sum())?, ROWS * (ROWS - 1) / 2);
    assert_eq!(table.joined(&table, |a, b| a.key.eq(b.key))?.count_rows()?, ROWS as u64);
    Ok(())
}

#[test]
fn sql_reads_a_dataset_and_a_query_runs_inside_a_runtime() -> Result {
    let (session, ticks) = (SessionContext::new(), Dataset::from_rows((1..40).map(tick))?);
    ticks.register(&session, "My ticks")?;
    assert!(ticks.register(&session, "My ticks").is_err());
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    runtime.block_on(async {
        let dear = session.sql(r#"select * from "My ticks" where price > 30"#).await.unwrap();
        let batches = dear.collect().await.unwrap();
        assert_eq!(Dataset::<Tick>::from_record_batch(batches[0].clone())?.len(), 9);
        assert_eq!(
            ticks.defer().on(&Engine::datafusion()).filter(|c| c.price.gt(30.0))?.count_rows()?,
            9
        );
        Ok(())
    })
}

#[test]
fn queries_run_from_every_thread_of_rayon_at_once() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("ticks.csv");
    Dataset::from_rows((0..9_000).map(tick))?.write_csv(&path)?;
    let total = |_| Tick::scan_csv(&path)?.scalar(|c| (c.size * c.number.cast::<f64>()).sum());
    let totals = rayon::broadcast(|_| total(())).into_iter().collect::<Result<Vec<_>>>()?;
    assert!(totals.iter().all(|&total| total == 9_000.0 * 8_999.0 / 2.0));
    Ok(())
}

#[test]
fn groups_of_joined_groups_are_counted_by_every_key() -> Result {
    let ticks = Dataset::from_rows((0..300).map(tick))?.defer().on(&Engine::datafusion());
    let totals =
        ticks.group_by(|c| c.venue)?.agg(|venue, c| Aggs::<Total> { venue, size: c.size.sum() })?;
    let pairs = ticks.joined(&totals, |tick, total| tick.venue.eq(total.venue))?;
    let halves = pairs.group_by(|(tick, total)| (total.venue, tick.number % 2))?.agg(
        |(venue, number), (tick, _)| Aggs::<Tick> {
            number,
            venue,
            price: tick.price.max(),
            size: tick.size.sum(),
        },
    )?;
    assert_eq!(halves.distinct_by(|c| (c.venue, c.number))?.count_rows()?, 6);
    assert_eq!(
        totals.left_joined(&halves, |total, half| total.venue.eq(half.venue))?.count_rows()?,
        6
    );
    Ok(())
}

/// That the number is none of `refused`, as a balanced tree of terms.
fn none_of(number: Expr<i64>, refused: std::ops::Range<i64>) -> Expr<bool> {
    match refused.start.midpoint(refused.end) {
        only if only == refused.start => number.ne(only),
        middle => none_of(number, refused.start..middle) & none_of(number, middle..refused.end),
    }
}

#[test]
fn conditions_of_thousands_of_terms_run_from_a_usual_stack() -> Result {
    on_a_usual_stack(|| {
        let rows = numbers(5).defer().on(&Engine::datafusion());
        let few = rows.filter(|c| none_of(c.n, 2..4000))?;
        assert!(few.explain().contains("DataFusion gives #1"));
        assert_eq!(few.column(|c| c.n)?.to_vec(), [0, 1]);
        let pairs = rows.joined(&rows, |a, b| a.n.eq(b.n) & none_of(a.n, 3..1000))?;
        assert_eq!(pairs.count_rows()?, 3);
        Ok(())
    })
}

#[test]
fn a_long_chain_runs_and_is_explained_from_a_usual_stack() -> Result {
    on_a_usual_stack(|| {
        let start = numbers(2).defer().on(&Engine::datafusion());
        let chain = (0..300).try_fold(start, |rows, _| rows.assign(|c| c.n.set(c.n + 1)))?;
        assert!(chain.explain().contains("DataFusion gives #300"));
        assert_eq!(chain.column(|c| c.n)?.to_vec(), [300, 301]);
        Ok(())
    })
}

#[test]
fn sql_of_many_terms_runs_and_sql_that_is_nested_too_deep_is_refused() -> Result {
    on_a_usual_stack(|| {
        let session = SessionContext::new();
        numbers(500).register(&session, "numbers")?;
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        let count = |test: String| {
            let text = format!("select * from numbers where {test}");
            runtime.block_on(async { session.sql(&text).await?.count().await })
        };
        let terms: Vec<_> = (0..100).map(|n| format!("n = {n}")).collect();
        assert_eq!(count(terms.join(" or ")).unwrap(), 100);
        let nested = count(format!("{}n = 1{}", "(".repeat(10_000), ")".repeat(10_000)));
        assert!(nested.unwrap_err().to_string().contains("RecursionLimitExceeded"));
        Ok(())
    })
}
