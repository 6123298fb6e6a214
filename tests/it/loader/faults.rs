use super::probe::{Patch, grid, hooked, items, probe, take_reads, windows};
use super::{first, lists};
use crate::support::fails;
use patchframe::formats::{Npy, write_npy};
use patchframe::ndarray::{Array2, array};
use patchframe::prelude::*;
use patchframe::source::Handle;
use patchframe::{Dataset, Error, ErrorKind};
use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

fn failing(bad: &'static [u32]) -> impl Fn(u32) -> Result + Send + Sync {
    |item| if bad.contains(&item) { Err(Error::other("worn out")) } else { Ok(()) }
}

#[test]
fn a_damaged_file_fails_its_batch_by_name_or_is_skipped() -> Result {
    let folder = tempfile::tempdir()?;
    let path = |n: i32| folder.path().join(format!("{n}.npy"));
    let patch = |n| {
        write_npy(File::create(path(n))?, &Array2::from_elem((3, 3), n).into())?;
        Ok(Patch { n, image: Npy::open(path(n))? })
    };
    let patches = Dataset::from_rows((0..9).map(patch).collect::<Result<Vec<_>>>()?)?;
    File::options().write(true).open(path(4))?.set_len(20)?;

    let loader = patches.batches(3, |c| (c.n, c.image));
    let [before, failed, after] = loader.epoch(0).collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(
        lists([before, after].into_iter().map(|batch| Ok(batch?.0))),
        [[0, 1, 2], [6, 7, 8]]
    );
    let error = failed.unwrap_err();
    assert_eq!(
        (error.row(), error.field(), error.file()),
        (Some("4"), Some("image"), Some(&*path(4)))
    );

    let loader = loader.skip_bad_rows();
    for epoch in 0..2 {
        let values =
            loader.epoch(epoch).map(|batch| Ok(batch?.1.outer_iter().map(|a| a[[2, 2]]).collect()));
        assert_eq!(lists(values), [&[0, 1, 2][..], &[3, 5], &[6, 7, 8]]);
    }
    let skipped = loader.skipped()?;
    let row = skipped.row(0)?;
    assert_eq!((skipped.len(), &*row.label, row.epoch, row.file), (1, "4", 1, Some(path(4))));
    Ok(())
}

#[test]
fn skipping_keeps_the_batches_and_their_boundaries() -> Result {
    let rows = items(&hooked(2, None, failing(&[1, 2, 3])), 0..6);
    let loader = rows.batches(2, |c| (c.n, c.image)).skip_bad_rows();
    assert_eq!(lists(loader.epoch(0).map(|batch| Ok(batch?.0))), [&[0][..], &[], &[4, 5]]);
    assert_eq!(loader.skipped()?.column(|c| c.label)?, ["1", "2", "3"]);
    assert_eq!(loader.skipped()?.row(0)?.cause, "worn out");
    assert_eq!((loader.counters().batches, loader.counters().rows), (3, 3));
    Ok(())
}

#[test]
fn a_null_array_is_a_null_in_a_list_and_a_fault_elsewhere() -> Result {
    #[derive(Schema)]
    struct Maybe {
        image: Option<Lazy<i32, (Y, X)>>,
    }
    let rows =
        Dataset::from_rows([Some(probe(1, None).item(1_u32)), None].map(|image| Maybe { image }))?;
    assert_eq!(
        first(rows.batches(2, |c| c.image))?,
        [Some(Array2::from_elem((1, 1), 1_000_000)), None]
    );
    let required = rows.erase()?.batches(2, |c| c.col::<Lazy<i32, (Y, X)>>("image"));
    fails(first(required), ErrorKind::Null, &["row 1"]);

    let skipping = rows.batches(2, |c| c.image.required()).skip_bad_rows();
    assert_eq!(skipping.epoch(0).next().unwrap()?, array![[[1_000_000]]]);
    assert_eq!(skipping.skipped()?.column(|c| c.label)?, ["1"]);
    Ok(())
}

#[test]
fn unequal_shapes_are_never_skipped() -> Result {
    let patch = |n: i32| Patch { n, image: probe(n as usize, None).item(0_u32) };
    let loader = Dataset::from_rows([2, 3].map(patch))?.batches(2, |c| c.image).skip_bad_rows();
    fails(loader.epoch(0).next().unwrap(), ErrorKind::Shape, &["row 3", "3×3", "2×2"]);
    assert!(loader.skipped()?.is_empty());
    Ok(())
}

#[test]
fn a_transforms_error_is_that_of_a_bad_row() -> Result {
    let loader = super::numbers(10..14).batches(4, |c| c.n);
    let loader = loader.transform(|n, _| failing(&[12])(n as u32).map(|()| -n));
    fails(loader.epoch(0).next().unwrap(), ErrorKind::Other, &["row 12", "worn out"]);
    assert_eq!(lists(loader.skip_bad_rows().epoch(0)), [[-10, -11, -13]]);
    Ok(())
}

fn panics<B>(mut epoch: impl Iterator<Item = Result<B>>) -> Vec<Option<String>> {
    let mut next =
        || catch_unwind(AssertUnwindSafe(|| epoch.next().map(Result::unwrap))).transpose();
    std::iter::from_fn(&mut next).map(|next| Some(*next.err()?.downcast().unwrap())).collect()
}

#[test]
fn a_panic_reaches_the_caller_in_its_turn() {
    let loader = super::counting(3, 1).skip_bad_rows().transform(|n, _| {
        assert!(n != 1, "row {n}");
        Ok(n)
    });
    assert_eq!(panics(loader.epoch(0)), [None, Some("row 1".into()), None]);
}

#[test]
fn workers_that_wait_for_a_chunk_survive_its_decoders_panic_or_error() {
    let slowly = |end: fn(u32) -> Result| {
        let source = hooked(8, Some(8), move |item| {
            std::thread::sleep(Duration::from_millis(20));
            end(item)
        });
        windows(&source, &grid(1, 0..2, 1), 2).batches(1, |c| c.image).workers(4).epoch(0)
    };
    assert_eq!(panics(slowly(|item| panic!("item {item}"))), vec![Some("item 0".into()); 4]);
    assert_eq!(slowly(|item| failing(&[0])(item)).filter(Result::is_err).count(), 4);
}

#[test]
fn read_ahead_is_bounded() {
    let source = probe(1, None);
    let mut epoch = items(&source, 0..500).batches(2, |c| c.image).workers(8).prefetch(3).epoch(0);
    assert!(epoch.next().is_some());
    std::thread::sleep(Duration::from_millis(100));
    assert!(take_reads(&source).len() <= (1 + 3) * 2);
}

#[test]
fn dropping_an_epoch_stops_its_workers_in_mid_batch() {
    let (alive, (began, has_begun)) = (Arc::new(()), std::sync::mpsc::channel());
    let held = Arc::clone(&alive);
    let source: Handle<_> = hooked(1, None, move |_| {
        let _ = (&held, began.send(()));
        std::thread::sleep(Duration::from_millis(5));
        Ok(())
    });
    let epoch = items(&source, 0..2000).batches(1000, |c| c.image).workers(2).epoch(0);
    has_begun.recv().unwrap();
    drop(epoch);
    assert!(take_reads(&source).len() < 1000);
    drop(source);
    assert_eq!(Arc::strong_count(&alive), 1, "no thread still holds the source");
}
