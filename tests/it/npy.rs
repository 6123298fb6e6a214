//! NPY files.

use crate::array_files::{
    ACCESSES, Folder, assert_damage_is_survived, assert_format_contract, npy_bytes,
};
use patchframe::ErrorKind;
use patchframe::array::AnyArray;
use patchframe::formats::{Formats, Npy, OpenOptions};
use patchframe::half::f16;
use patchframe::ndarray::{Array2, Array3, arr0, array, s};
use patchframe::num_complex::Complex;
use patchframe::prelude::*;
use patchframe::source::Handle;

fn file(version: u8, descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let len = &text.len().to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], len, text.as_bytes(), data].concat()
}

#[test]
fn values_are_as_stored_in_any_order_and_version() -> Result {
    let folder = Folder::new();
    for version in 1..=3 {
        let big = folder.write("a.npy", file(version, "'>u2'", "False", "(2L,)", &[0, 1, 1, 0]));
        assert_eq!(Npy::<u16, X>::open(big)?.load()?, array![1, 256]);
    }
    let fortran = folder.write("b.npy", file(1, "'|u1'", "True", "(2, 3)", &[1, 4, 2, 5, 3, 6]));
    assert_eq!(Npy::<u8, (Y, X)>::open(fortran)?.load()?, array![[1, 2, 3], [4, 5, 6]]);
    let parts = [1.5_f32, -2.0].map(f32::to_be_bytes).concat();
    let complex = folder.write("c.npy", file(1, "'>c8'", "False", "(1,)", &parts));
    assert_eq!(Npy::<Complex<f32>, X>::open(complex)?.load()?, array![Complex::new(1.5, -2.0)]);
    Ok(())
}

#[test]
fn types_may_have_any_of_numpys_names() -> Result {
    let folder = Folder::new();
    let read = |descr, data: &[u8]| {
        Formats::new().open(folder.write("a.npy", file(1, descr, "False", "(1,)", data)))?.load()
    };
    for descr in ["'f4'", "'<f'", "'float32'", "'single'"] {
        assert_eq!(read(descr, &1.5_f32.to_le_bytes())?, array![1.5_f32].into());
    }
    assert_eq!(read("'>q'", &7_i64.to_be_bytes())?, array![7_i64].into());
    assert_eq!(read("'b'", &[255])?, array![-1_i8].into());
    assert_eq!(read("'?'", &[255])?.to_array::<bool>()?, array![true].into_dyn());
    Ok(())
}

#[test]
fn what_is_written_reads_back() -> Result {
    let arrays: [AnyArray; 5] = [
        arr0(7_i64).into(),
        array![true, false].into(),
        array![[f16::ONE], [f16::MAX]].into(),
        array![Complex::new(1.0_f64, 2.0)].into(),
        Array3::<u32>::zeros((2, 0, 3)).into(),
    ];
    let folder = Folder::new();
    for array in arrays {
        let bytes = npy_bytes(array.clone());
        assert_eq!((bytes.len() - array.bytes().len()) % 64, 0);
        assert_eq!(Formats::new().open(folder.write("a.npy", bytes))?.load()?, array);
    }
    Ok(())
}

#[test]
fn it_keeps_the_source_contract() {
    let (folder, data) = (Folder::new(), Vec::from_iter((0..=255).cycle().take(2 * 3 * 5 * 7)));
    for (descr, fortran) in [("'<i2'", "False"), ("'>i2'", "True")] {
        let path = folder.write("a.npy", file(1, descr, fortran, "(3, 5, 7)", &data));
        assert_format_contract(Npy::<i16, (Band, Y, X)>::default(), &path);
    }
}

#[test]
fn large_and_sparse_regions_read_in_pieces() -> Result {
    let grid = Array2::from_shape_fn((40, 5000), |(y, x)| (y * 5000 + x) as u64);
    let folder = Folder::new();
    let path = folder.write("a.npy", npy_bytes(grid.clone()));
    for access in ACCESSES {
        let files = Handle::new(Npy::<u64, (Y, X)>::with(OpenOptions::new().access(access)))?;
        let cell = files.item(&path);
        assert_eq!(cell.load()?, grid);
        let sparse = Slice::new((Y(3)..Y(39), X(7)..))?.step(Y(5))?.step(X(2400))?;
        assert_eq!(cell.slice(sparse)?.load()?, grid.slice(s![3..39;5, 7..;2400]));
    }
    Ok(())
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let folder = Folder::new();
    for (descr, shape, kind, cause) in [
        ("'<f4'", "(3,)", ErrorKind::Format, "cut short"),
        ("'<f4'", "(4611686018427387904, 4)", ErrorKind::Format, "cut short"),
        ("'<f4'", "(0, 4611686018427387904, 4)", ErrorKind::Limit, "too large"),
        ("'<f4'", "(-1,)", ErrorKind::Format, "`shape`"),
        ("'|O'", "(1,)", ErrorKind::Unsupported, "pickled"),
        ("[('a', '<f4')]", "(1,)", ErrorKind::Unsupported, "records"),
    ] {
        let path = folder.write("a.npy", file(1, descr, "False", shape, &[0; 8]));
        let error = Formats::new().open(&path).unwrap_err();
        assert_eq!((error.kind(), error.file()), (kind, Some(&*path)), "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn another_type_or_rank_is_refused() {
    let folder = Folder::new();
    let path = folder.write("a.npy", npy_bytes(array![1_i32]));
    assert_eq!(Npy::<f32, X>::open(&path).unwrap_err().kind(), ErrorKind::SchemaMismatch);
    assert_eq!(Npy::<i32, (Y, X)>::open(&path).unwrap_err().kind(), ErrorKind::SchemaMismatch);
}

#[test]
fn damage_is_survived() {
    assert_damage_is_survived("a.npy", &npy_bytes(array![[1_i16, 2], [3, 4]]), 0..80);
}
