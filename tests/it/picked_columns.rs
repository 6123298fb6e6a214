//! Long results of `explode`, `merge`, `filter` and `sort_by`, whose columns are gathered when they are read.

use crate::support::{alone, resident_kib};
use patchframe::prelude::*;

#[derive(Schema, Clone, Debug, PartialEq)]
struct Scene {
    id: i64,
    len: i64,
    name: String,
    score: Option<f64>,
    is_odd: bool,
}

fn scene(id: i64, len: i64) -> Scene {
    let score = (id % 3 > 0).then_some(id as f64 / 2.0);
    Scene { id, len, name: format!("a name too long for a view, {id}"), score, is_odd: id % 2 == 1 }
}

#[derive(Schema)]
struct Key {
    wanted: i64,
}

#[test]
fn they_hold_the_same_rows_before_and_after_they_are_gathered() -> Result {
    let scenes = Dataset::from_rows((0..50).map(|id| scene(id, 1)))?;
    let keys = Dataset::from_rows((0..30_000).map(|at| Key { wanted: at * 7 % 60 }))?;
    let merged = keys.merge(&scenes, &keys.left_join(&scenes, |key, it| key.wanted.eq(it.id))?)?;
    let kept = merged.filter(|(key, _)| key.wanted.gt(4))?.sort_by(|(key, _)| key.wanted.desc())?;

    let mut wanted = Vec::from_iter((0..30_000).map(|at| at * 7 % 60).filter(|id| *id > 4));
    wanted.sort_by_key(|id| -id);
    let expected = Vec::from_iter(wanted.iter().map(|&id| (id < 50).then(|| scene(id, 1))));
    let scores = Vec::from_iter(expected.iter().map(|it| it.as_ref()?.score));
    let loader = kept.batches(1000, |(_, scene)| scene.score);
    let checkpoint = loader.epoch(0).checkpoint();
    for _ in 0..2 {
        assert_eq!(kept.rows()?.map(|row| Ok(row?.1)).collect::<Result<Vec<_>>>()?, expected);
        assert_eq!(loader.resume(&checkpoint)?.collect::<Result<Vec<_>>>()?.concat(), scores);
        assert_eq!(kept.column(|(_, scene)| scene.score)?, scores);
        assert_eq!(kept.to_record_batch()?.num_rows(), expected.len());
    }
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn columns_that_a_loader_does_not_read_take_no_memory() -> Result {
    alone("-n 1024", || {
        let scenes = Dataset::from_rows((0..100).map(|id| scene(id, 10_000)))?;
        let plan = scenes.windows(|c| Time::between(0, c.len), Grid::new(Time(1)))?;
        let before = resident_kib()?;
        let windows = scenes.explode(&plan)?;
        let batch = windows.batches(4, |(scene, _)| scene.id).epoch(0).next().unwrap()?;
        assert_eq!((windows.len(), batch.to_vec()), (1_000_000, vec![0; 4]));
        // Gathered, they would take 40 bytes a row.
        let grown = resident_kib()?.saturating_sub(before);
        assert!(grown < 20_000, "{grown} KiB");
        Ok(())
    })
}
