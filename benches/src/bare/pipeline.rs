//! How the bare loop of a whole pipeline is checked and timed.

use crate::sketch::Sketch;
use crate::{BATCH, Item, WORKERS, shares};
use std::hint::black_box;
use std::time::Instant;

/// One output of a worker: a batch that is written over and over.
pub struct Batch<T> {
    values: Vec<T>,
    len: usize,
    written: usize,
}

impl<T: bytemuck::Pod> Batch<T> {
    /// Of rows of `len` elements.
    pub fn new(len: usize) -> Self {
        Self { values: bytemuck::zeroed_vec(BATCH * len), len, written: 0 }
    }

    pub fn next_row(&mut self) -> &mut [T] {
        self.written += 1;
        &mut black_box(&mut self.values)[(self.written - 1) % BATCH * self.len..][..self.len]
    }
}

/// Adds a row of one output, if this is the pass that is checked.
pub fn note<T: Copy + Into<f64>>(sketches: &mut [Sketch], output: usize, row: &[T]) {
    if let Some(sketch) = sketches.get_mut(output) {
        sketch.add_row(row.iter().map(|&value| value.into()));
    }
}

/// Prints the sketches of one pass in the table's order, and the time of the next on all workers.
/// `open` gives a worker's maker of items, which has so many `outputs`.
pub fn measure<Make: FnMut(Item, &mut [Sketch])>(
    items: &[Item],
    outputs: usize,
    open: impl Fn(usize) -> Make + Sync,
) -> patchframe::Result {
    let mut sketches = Vec::from_iter((0..outputs).map(|_| Sketch::default()));
    let mut workers: [_; WORKERS] = std::array::from_fn(&open);
    items.iter().for_each(|&item| workers[item.file % WORKERS](item, &mut sketches));
    drop(workers);
    let check = Vec::from_iter(sketches.iter().flat_map(Sketch::finish));

    let (shares, open, began) = (shares(items), &open, Instant::now());
    std::thread::scope(|scope| {
        for (worker, share) in shares.iter().enumerate() {
            scope.spawn(move || {
                let mut make = open(worker);
                share.iter().for_each(|&item| make(item, &mut []));
            });
        }
    });
    println!(r#"{{"seconds": {}, "check": {check:?}}}"#, began.elapsed().as_secs_f64());
    Ok(())
}

/// So many items that are known by their number alone.
pub fn numbered(count: usize) -> Vec<Item> {
    (0..count).map(|file| Item { file, at: [0; 2], weight: 0 }).collect()
}
