//! The memory of one batch serves a later one.

use patchframe::loader::Batches;
use patchframe::ndarray::{Array1, Array2};
use patchframe::prelude::*;

const ELEMENTS: usize = 1 << 16;

#[derive(Schema)]
struct Row {
    data: Lazy<i32, Time>,
}

/// Batches of 2 MiB. Row `n` is full of `n % 5`.
fn loader(batches: usize) -> Result<Batches<Array2<i32>>> {
    let arrays = [0, 1, 2, 3, 4].map(|n| Lazy::from_array(Array1::from_elem(ELEMENTS, n)));
    let rows = Dataset::from_rows((0..8 * batches).map(|n| Row { data: arrays[n % 5].clone() }))?;
    Ok(rows.batches(8, |c| c.data).workers(2).prefetch(4))
}

#[test]
fn batches_are_right_whether_they_are_dropped_kept_or_recycled() -> Result {
    let (loader, mut kept) = (loader(12)?, Vec::new());
    let check = |number: usize, batch: &Array2<i32>| {
        for (row, values) in batch.outer_iter().enumerate() {
            let expected = vec![(8 * number + row) as i32 % 5; ELEMENTS];
            assert!(values.as_slice() == Some(&expected), "batch {number}, row {row}");
        }
    };
    for (number, batch) in (0..2).flat_map(|epoch| loader.epoch(epoch).enumerate()) {
        let batch = batch?;
        check(number, &batch);
        match number % 3 {
            0 => kept.push((number, batch)),
            1 => loader.recycle(batch),
            _ => drop(batch),
        }
    }
    kept.iter().for_each(|(number, batch)| check(*number, batch));
    Ok(())
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_pages_of_a_dropped_batch_are_not_faulted_in_again() -> Result {
    fn minor_faults() -> Result<usize> {
        let stat = std::fs::read_to_string("/proc/self/stat")?;
        Ok(stat.rsplit_once(") ").unwrap().1.split(' ').nth(7).unwrap().parse().unwrap())
    }
    crate::support::alone("-c 0", || {
        let loader = loader(100)?;
        loader.epoch(0).try_for_each(|batch| batch.map(drop))?;
        let before = minor_faults()?;
        loader.epoch(1).try_for_each(|batch| batch.map(drop))?;
        let (faults, pages) = (minor_faults()? - before, 100 * 8 * ELEMENTS * 4 / 4096);
        assert!(faults < pages / 10, "{faults} faults for {pages} pages");
        Ok(())
    })
}
