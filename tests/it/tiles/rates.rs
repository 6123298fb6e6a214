//! Files whose rates differ in the seventh digit.

use super::{Folder, Recording, at_millis, first_channel, formats, gaps};
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::ndarray::Array1;
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use patchframe::tiles::{Scan, TileArray};

#[test]
fn they_make_one_run_at_the_commonest_rate() -> Result {
    let file = |(at, rate): (i32, f64)| Recording { rate, ..Recording::new(at.into(), at..at + 4) };
    let folder = Folder::of([(0, 100.000_01), (4, 100.0), (8, 99.999_99), (12, 100.0)].map(file));
    let start = Scan::along("time").items(&folder.source, &folder.paths[1..2])?.into_array();
    folder.scan().save(folder.path("saved"))?;
    for archive in [
        folder.scan(),
        folder.scan_with(Scan::along("time").adding_to(&start))?,
        TileArray::open_with(folder.path("saved"), &formats())?,
    ] {
        assert_eq!(
            (archive.info()?.sample_rate(), gaps(&archive)),
            (Some(100.try_into()?), vec![])
        );
        assert_eq!(first_channel(&archive)?, Vec::from_iter(0..16));
        assert_eq!(first_channel(&archive.slice(at_millis(70)..at_millis(90))?)?, [7, 8]);
    }
    Ok(())
}

/// Files of these rates and lengths, which start at these milliseconds unless those are all zero.
fn scan(files: &[(f64, usize, f64)]) -> Result<TileArray> {
    let mut memory = InMemory::<u8, Time>::new();
    for &(rate, len, millis) in files {
        let info = ItemInfo::new(len).rate(rate, Seconds)?.origin(Seconds(millis / 1000.0))?;
        memory = memory.with_info(Array1::zeros(len), info)?;
    }
    Ok(Scan::along("time").items(&Handle::new(memory)?, 0..files.len() as u64)?.into_array())
}

#[test]
fn no_sample_of_a_run_is_half_a_step_out() -> Result {
    // The second file ends 0.3 samples late.
    let late = |millis| scan(&[(1000.0, 200_000, 0.0), (999.997, 100_000, 200_000.0 + millis)]);
    assert_eq!(gaps(&late(0.1)?), []);
    assert_eq!(gaps(&late(0.3)?), [(200_000, 200_000)]);

    let long = scan(&[(1000.0, 300_000, 0.0), (999.997, 200_000, 300_000.0)]);
    fails(long, ErrorKind::Shape, &["item 1", "999.997", "0.60 samples out"]);
    let end_to_end =
        scan(&[(1000.0, 300_000, 0.0), (999.997, 100_000, 0.0), (999.997, 100_000, 0.0)]);
    fails(end_to_end, ErrorKind::Shape, &["item 2", "0.60 samples out"]);
    fails(scan(&[(1000.0, 4, 0.0), (1000.1, 4, 4.0)]), ErrorKind::Shape, &["its rate along"]);
    Ok(())
}
