//! Every step that DataFusion runs keeps within the memory limit, by spilling.

use patchframe::prelude::*;
use patchframe::query::Engine;

#[derive(Schema)]
struct Wide {
    key: i64,
    text: String,
}

const ROWS: i64 = 10_000;

/// Rows of 200 bytes, whose keys are a shuffle of their numbers, on an engine with room for half.
fn with_table(test: impl FnOnce(Deferred<Wide>) -> Result) -> Result {
    let folder = tempfile::tempdir()?;
    let rows = (0..ROWS).map(|at| at * 7919 % ROWS);
    let path = folder.path().join("wide.parquet");
    Dataset::from_rows(rows.map(|key| Wide { key, text: format!("{key:0200}") }))?
        .write_parquet(&path)?;
    test(Wide::scan_parquet(path)?.on(&Engine::new().memory_limit(1 << 20)))
}

#[cfg(feature = "cluster")]
#[test]
fn an_executor_spills_within_its_own_limit() -> Result {
    use patchframe::cluster::{Cluster, Executor, Scheduler};
    let (folder, scheduler) = (tempfile::tempdir()?, Scheduler::new().port(0).start()?);
    let cluster = Cluster::connect(scheduler.address())?.cores(2);
    let executor = Executor::new(&cluster).cores(2).memory_limit(1 << 20);
    let _executor = executor.spill_to(folder.path()).start()?;
    with_table(|table| {
        let table = table.on(&Engine::cluster(&cluster));
        let pairs = table.joined(&table, |a, b| a.text.eq(b.text))?;
        let rows = pairs.project(|(a, b)| Cols::<Wide> { key: a.key, text: b.text })?;
        assert!(keys(rows.sort_by(|c| c.key)?.head(usize::MAX))?.into_iter().eq(0..ROWS));
        Ok(())
    })
}

/// The keys of `query`, whose texts must still be theirs.
fn keys(query: Result<Deferred<Wide>>) -> Result<Vec<i64>> {
    let check = |row: Result<Wide>| {
        row.map(|Wide { key, text }| {
            assert_eq!(text.parse(), Ok(key));
            key
        })
    };
    query?.collect()?.rows()?.map(check).collect()
}

#[test]
fn a_head_or_a_tail_of_any_size_is_taken_of_sorted_rows() -> Result {
    with_table(|table| {
        let sorted = table.sort_by(|c| c.key)?;
        for rows in [10, 8_000, usize::MAX] {
            let kept = ROWS.min(rows.try_into().unwrap_or(ROWS));
            assert!(keys(sorted.head(rows))?.into_iter().eq(0..kept));
            assert!(keys(sorted.tail(rows))?.into_iter().eq(ROWS - kept..ROWS));
        }
        let pieces = sorted.head(8_000)?.stream(1000)?.map(|piece| Ok(piece?.len()));
        assert_eq!(pieces.sum::<Result<usize>>()?, 8_000);
        Ok(())
    })
}

#[test]
fn a_head_of_any_size_is_taken_of_groups() -> Result {
    with_table(|table| {
        let firsts = Vec::from_iter((0..ROWS).map(|at| at * 7919 % ROWS));
        let distinct = table.distinct_by(|c| c.key)?;
        assert_eq!(keys(distinct.head(8_000))?, firsts[..8_000]);
        assert_eq!(distinct.head(usize::MAX)?.column(|c| c.key)?.to_vec(), firsts);
        Ok(())
    })
}

#[test]
fn groups_and_joins_of_text_spill() -> Result {
    with_table(|table| {
        let groups =
            table.group_by(|c| c.key)?.agg(|key, c| Aggs::<Wide> { key, text: c.text.max() })?;
        assert!(keys(groups.sort_by(|c| c.key))?.into_iter().eq(0..ROWS));
        assert_eq!(keys(table.distinct())?.len(), ROWS as usize);
        let pairs = table.joined(&table, |a, b| a.text.eq(b.text))?;
        let rows = pairs.project(|(a, b)| Cols::<Wide> { key: a.key, text: b.text });
        assert!(keys(rows)?.into_iter().eq((0..ROWS).map(|at| at * 7919 % ROWS)));
        Ok(())
    })
}

#[cfg(unix)]
#[test]
fn no_other_user_can_read_a_spill() -> Result {
    use std::os::unix::fs::PermissionsExt;
    with_table(|table| {
        let spills = tempfile::tempdir()?;
        let engine = Engine::new().memory_limit(1 << 20).spill_to(spills.path());
        let _running = table.on(&engine).sort_by(|c| c.key)?.stream(1)?;
        let folder = spills.path().read_dir()?.next().unwrap()?.path();
        let files = folder.read_dir()?.flatten().flat_map(|file| file.metadata());
        let modes = Vec::from_iter(files.map(|file| file.permissions().mode() & 0o777));
        assert!(!modes.is_empty() && modes.iter().all(|&mode| mode == 0o600), "{modes:?}");
        Ok(())
    })
}
