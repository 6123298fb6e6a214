//! Virtual datasets and external links.

use super::{counting, fixture, open};
use crate::instrument_files::{assert_reads, variable};
use crate::support::{fails, seeded};
use patchframe::ErrorKind::{self, Changed, Format, InvalidArgument, Io, Limit};
use patchframe::dims::AnySlice;
use patchframe::formats::{Formats, Hdf5};
use patchframe::ndarray::{Array1, Array2, array, s};
use patchframe::prelude::*;
use patchframe::testing::assert_source_contract;
use patchframe::tiles::{Scan, TileArray};
use patchframe::{Function, Job, limits};
use proptest::prelude::*;
use rust_hdf5::{H5File, Hyperslab, LibverBound, RegularHyperslab, Selection};
use std::fs;
use std::path::{Path, PathBuf};

fn write(
    path: PathBuf,
    version: LibverBound,
    fill: impl FnOnce(&H5File) -> rust_hdf5::Result<()>,
) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let file = H5File::options().libver(version).no_locking().create(&path).unwrap();
    fill(&file).and_then(|()| file.close_no_sync()).unwrap();
    path
}

/// `data`, of four values that count from `first`.
fn source(path: PathBuf, first: i16) -> PathBuf {
    write(path, LibverBound::V114, |file| {
        let data = file.new_dataset::<i16>().shape([4]).chunk(&[3]).deflate(1).create("data")?;
        data.write_raw(&[0, 1, 2, 3].map(|it| first + it))
    })
}

/// Start, stride, count and block, along each dimension.
fn slab(dims: &[[usize; 4]]) -> Selection {
    let [start, stride, count, block] =
        [0, 1, 2, 3].map(|at| dims.iter().map(|it| it[at] as u64).collect());
    let form = Hyperslab::Regular(RegularHyperslab { start, stride, count, block });
    Selection::Hyperslab { rank: dims.len(), form }
}

/// `data` is those of `names` end to end, and `link` leads to the first.
fn joined(path: PathBuf, names: &[&str]) -> PathBuf {
    write(path, LibverBound::V114, |file| {
        let data = names.iter().enumerate().fold(file.new_dataset::<i16>(), |data, (at, name)| {
            data.virtual_mapping(slab(&[[4 * at, 1, 1, 4]]), name, "data", [4], Selection::All)
        });
        data.shape([4 * names.len() as u64]).create("data")?;
        file.create_external_link("link", names[0], "/data")
    })
}

fn values(path: &Path, name: &str) -> Result<Vec<i16>> {
    Ok(open(path, name)?.load()?.to_array::<i16>()?.into_iter().collect())
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_window_of_any_mappings_is_what_they_say(
        mappings in prop::collection::vec(prop::array::uniform2((1..4_usize, 1..3_usize, [0..4_usize, 0..4], [0..3_usize, 0..3])), 1..4),
        window in prop::array::uniform2((0..8_usize, 1..4_usize)),
        is_old in any::<bool>(),
    ) {
        let (folder, stored) = (tempfile::tempdir()?, counting(&[20, 20]));
        let version = if is_old { LibverBound::Earliest } else { LibverBound::V114 };
        write(folder.path().join("a.h5"), version, |file| {
            file.new_dataset::<i16>().shape([20, 20]).create("data")?.write_raw(stored.as_slice().unwrap())
        });
        let mut expected = Array2::from_elem((16, 16), -1_i16);
        let path = write(folder.path().join("v.h5"), version, |file| {
            let mut data = file.new_dataset::<i16>().shape([16, 16]).fill_value(-1_i16);
            for dims in &mappings {
                // The two sides have as many elements, in blocks of different lengths.
                let to = dims.map(|(count, block, starts, skips)| [starts[0], block + skips[0], count, block]);
                let from = dims.map(|(count, block, starts, skips)| [starts[1], count + skips[1], block, count]);
                let picked = |[start, step, count, block]: [usize; 4]| (0..count * block).map(move |at| start + at / block * step + at % block);
                for (y, row) in picked(to[0]).zip(picked(from[0])) {
                    picked(to[1]).zip(picked(from[1])).for_each(|(x, column)| expected[[y, x]] = stored[[row, column]]);
                }
                data = data.virtual_mapping(slab(&to), "a.h5", "data", [20, 20], slab(&from));
            }
            data.create("data").map(drop)
        });
        let (cell, [(y, down), (x, across)]) = (open(&path, "data")?, window);
        prop_assert_eq!(cell.load()?, expected.clone().into());
        let slice = AnySlice::new().samples("dim_0", Some(y as i64), None)?.step("dim_0", down as i64)?;
        let slice = slice.samples("dim_1", Some(x as i64), None)?.step("dim_1", across as i64)?;
        prop_assert_eq!(cell.slice(&slice)?.load()?, expected.slice(s![y..;down, x..;across]).to_owned().into());
    }
}

#[test]
fn sources_may_be_nested_linked_in_the_same_file_or_of_another_type() -> Result {
    let top = tempfile::tempdir()?;
    source(top.path().join("in/a.h5"), 0);
    source(top.path().join("b.h5"), 4);
    joined(top.path().join("in/inner.h5"), &["a.h5"]);
    let path = joined(
        top.path().join("all.h5"),
        &["in/inner.h5", top.path().join("b.h5").to_str().unwrap()],
    );
    assert_eq!(Formats::new().variables(&path)?, ["data", "link"]);
    assert_eq!(
        (values(&path, "data")?, values(&path, "link")?),
        ((0..8).collect(), (0..4).collect())
    );
    for name in ["data", "link"] {
        assert_source_contract(Hdf5::<i16, X>::with(variable(name)), [&*path]);
    }
    let mut expected = Array2::from_elem((3, 8), -1_f32);
    expected.slice_mut(s![0, ..;2]).assign(&array![0.0, 1.0, 2.0, 3.0]);
    expected.slice_mut(s![2, 1..3]).assign(&array![0.0, 3.0]);
    assert_reads(&fixture("virtual.h5"), variable("v"), None, &expected.into_dyn());
    Ok(())
}

#[test]
fn nothing_leads_out_of_the_folder_but_to_a_root_that_is_named() -> Result {
    let top = tempfile::tempdir()?;
    let outside = source(top.path().join("inside-not/a.h5"), 0);
    source(top.path().join("inside/a.h5"), 50);
    joined(top.path().join("inside/hop.h5"), &["../inside-not/a.h5"]);
    let mut names = vec!["../inside-not/a.h5", "hop.h5", outside.to_str().unwrap()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, top.path().join("inside/file.h5"))?;
        std::os::unix::fs::symlink("../inside-not", top.path().join("inside/folder"))?;
        names.extend(["file.h5", "folder/a.h5", "folder/../inside-not/a.h5"]);
    }
    for name in names {
        let path = joined(top.path().join("inside/v.h5"), &[name]);
        for array in ["data", "link"] {
            fails(values(&path, array), InvalidArgument, &["a.h5", "outside", "link_root"]);
            let rooted = variable(array).link_root(top.path().join("inside-not"));
            assert_eq!(Formats::new().open_with(&path, &rooted)?.load()?, counting(&[4]).into());
        }
    }
    Ok(())
}

#[test]
fn missing_and_unsuitable_sources_loops_and_deep_nesting_are_errors() -> Result {
    let top = tempfile::tempdir()?;
    source(top.path().join("0.h5"), 0);
    let path = joined(top.path().join("holed.h5"), &["0.h5", "gone/0.h5"]);
    fails(values(&path, "data"), Io, &["gone", "holed.h5"]);
    assert_eq!(Hdf5::<i16, X>::open(&path)?.slice(..X(4))?.load()?.to_vec(), [0, 1, 2, 3]);
    let path = joined(top.path().join("unsuited.h5"), &["holed.h5"]);
    fails(values(&path, "data"), ErrorKind::Shape, &["holed.h5", "does not suit"]);

    joined(top.path().join("ping.h5"), &["pong.h5"]);
    fails(values(&joined(top.path().join("pong.h5"), &["ping.h5"]), "link"), Format, &["loop"]);
    let ring = write(top.path().join("ring.h5"), LibverBound::V114, |it| {
        it.create_external_link("a", "ring.h5", "a")
    });
    fails(values(&ring, "a"), Format, &["loop"]);
    let level =
        |at: usize| joined(top.path().join(format!("{at}.h5")), &[&format!("{}.h5", at - 1)]);
    let levels: Vec<_> = (1..=limits::LINK_DEPTH + 1).map(level).collect();
    assert_eq!(values(&levels[limits::LINK_DEPTH - 1], "data")?, [0, 1, 2, 3]);
    fails(values(&levels[limits::LINK_DEPTH], "data"), Limit, &["deep"]);
    Ok(())
}

#[derive(Schema)]
struct Row {
    data: Lazy<i16, X>,
}

#[derive(Schema)]
struct Sum {
    sum: i16,
}

#[test]
fn what_was_saved_moves_with_its_sources_and_notices_a_change_in_one() -> Result {
    const SUM: Function<Lazy<i16, X>, i16> = Function::new("test.sum", |it: Array1<i16>| it.sum());
    let top = tempfile::tempdir()?;
    let at = |name: &str| top.path().join(name);
    source(at("old/data/parts/a.h5"), 0);
    let path = joined(at("old/data/v.h5"), &[at("old/data/parts/a.h5").to_str().unwrap()]);
    Scan::along("dim_0")
        .options(variable("link"))
        .files([&path])?
        .array()
        .save(at("old/a.tiles"))?;
    #[cfg(feature = "parquet")]
    Dataset::from_rows([Row { data: Hdf5::open(&path)? }])?.save(at("old/saved"))?;
    fs::rename(at("old"), at("new"))?;

    for is_changed in [false, true] {
        let archive = TileArray::open(at("new/a.tiles"))?;
        assert_eq!(archive.verify()?.len(), usize::from(is_changed));
        assert_eq!(archive.load().err().map(|error| error.kind()), is_changed.then_some(Changed));
        #[cfg(feature = "parquet")]
        {
            let faults = patchframe::store::Saved::open(at("new/saved"))?.verify()?;
            let named = faults.iter().filter(|it| it.file().is_some_and(|it| it.ends_with("a.h5")));
            assert_eq!((faults.len(), named.count()), (is_changed.into(), is_changed.into()));
            let read = Dataset::<Row>::load(at("new/saved"))?.row(0)?.data.load();
            assert_eq!(read.err().map(|error| error.kind()), is_changed.then_some(Changed));
        }
        let rows = Dataset::from_rows([Row { data: Hdf5::open(at("new/data/v.h5"))? }])?;
        let sums = rows.map_field(
            |c| Cols::<Sum> { sum: c.data.call(SUM) },
            &Job::new().resume_in(at("kept")),
        )?;
        assert_eq!(sums.row(0)?.1.sum, if is_changed { 46 } else { 6 });
        source(at("new/data/parts/a.h5"), 10);
    }
    Ok(())
}
