//! Xdas's own files.

use super::{clock, counting, fixture, gaps, open};
use crate::support::fails;
use patchframe::ErrorKind::{Io, OutOfBounds};
use patchframe::formats::{Das, Formats, Hdf5};
use patchframe::ndarray::s;
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;
use patchframe::tiles::Scan;
use patchframe::{Metres, Utc};

const START: &str = "2024-01-01T00:00:00.123456789Z";

#[test]
fn values_and_a_virtual_dataset_lie_as_a_scan_of_their_parts_does() -> Result {
    let mut expected = counting(&[40, 5]);
    expected.slice_mut(s![20..30, ..]).fill(-1);
    let scanned = Scan::along("time").files([fixture("xdas/parts")])?.array().erase();
    let [values, linked] =
        ["xdas/values.nc", "xdas/virtual.nc"].map(|it| Formats::new().open(fixture(it)));
    for cell in [scanned, values?, linked?] {
        assert_eq!((clock(&cell), gaps(&cell)), (["250".into(), START.into()], vec![[20, 30]]));
        assert_eq!(cell.fill(-1).load()?, expected.clone().into());
        fails(cell.load(), OutOfBounds, &["time=20..30"]);
        let late = cell
            .narrow::<i16, (Time, Distance)>()?
            .slice(Utc("2024-01-01T00:00:00.251456789Z".parse()?)..)?;
        assert_eq!(late.slice(Metres(12.0)..Metres(16.0))?.load()?, expected.slice(s![32.., 1..3]));
    }
    assert_source_contract(Das::<i16>::default(), [&*fixture("xdas/parts/1.nc")]);

    let stored = open(&fixture("xdas/virtual.nc"), "__values__")?;
    assert_eq!(
        (stored.load()?.shape(), clock(&stored)),
        (&[30, 5][..], [String::new(), START.into()])
    );
    Ok(())
}

#[test]
fn a_tile_manifest_reads_its_slices_of_its_files() -> Result {
    let tiles = Hdf5::<i16, (Distance, Time)>::open(fixture("xdas/tiles.nc"))?;
    let whole = counting(&[40, 5]);
    assert_eq!(tiles.slice(..Time(18))?.load()?, whole.slice(s![2..20, ..;2]).t());
    assert_eq!(
        tiles.slice((Metres(14.0).., Time(29)..))?.load()?,
        whole.slice(s![31.., 2..;2]).t()
    );

    let folder = tempfile::tempdir()?;
    std::fs::copy(fixture("xdas/tiles.nc"), folder.path().join("alone.nc"))?;
    fails(open(&folder.path().join("alone.nc"), "__values__")?.load(), Io, &["0.nc", "missing"]);
    Ok(())
}
