use super::*;
use patchframe::ErrorKind;
use patchframe::array::{AnyArray, Element};
use patchframe::ndarray::{arr0, array};
use patchframe::num_complex::Complex;
use patchframe::tiles::Reduction::{self, *};

/// One tile for each element.
fn tiles<T: Element>(values: &[T]) -> TileArray {
    let tiles: Vec<_> = values.iter().map(|&x| TileArray::from_array(array![x]).unwrap()).collect();
    TileArray::concat("dim_0", &tiles).unwrap()
}

fn reduced<T: Element>(values: &[T], how: Reduction) -> Result<AnyArray> {
    tiles(values).reduce(how)
}

#[test]
fn nan_spreads_unless_it_is_skipped() {
    let text = |values: &[f32], how| {
        let result = reduced(values, how).unwrap();
        let single = result.to_array::<f32>().map(|it| it.mapv(f64::from));
        single.or_else(|_| result.to_array::<f64>()).unwrap()[[]].to_string()
    };
    for turn in 0..3 {
        let mut values = [f32::NAN, 2.0, -5.0];
        values.rotate_left(turn);
        assert_eq!([Sum, Mean, Min, Max].map(|how| text(&values, how)), ["NaN"; 4]);
        let skipping = [NanSum, NanMean, NanMin, NanMax];
        assert_eq!(skipping.map(|how| text(&values, how)), ["-3", "-1.5", "-5", "2"]);
        assert_eq!(skipping.map(|how| text(&[f32::NAN; 2], how)), ["0", "NaN", "NaN", "NaN"]);
    }
}

#[test]
fn integer_sums_are_exact_or_an_error() {
    assert_eq!(reduced(&[200_u8, 100], Sum).unwrap(), arr0(300_u64).into());
    assert_eq!(reduced(&[i64::MAX, 1, -1], Sum).unwrap(), arr0(i64::MAX).into());
    assert_eq!(reduced(&[i64::MAX, 1], Sum).unwrap_err().kind(), ErrorKind::Overflow);
    assert_eq!(reduced(&[u64::MAX - 1, u64::MAX], Min).unwrap(), arr0(u64::MAX - 1).into());
    assert_eq!(reduced(&[true, false, true], Sum).unwrap(), arr0(2_u64).into());
}

#[test]
fn complex_numbers_add_but_have_no_extremes() {
    let values = [Complex::new(1_f32, 2.0), Complex::new(3.0, -1.0)];
    assert_eq!(reduced(&values, Mean).unwrap(), arr0(Complex::new(2_f64, 0.5)).into());
    assert_eq!(reduced(&values, Max).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_gap_is_reduced_only_with_a_fill() {
    let archive = Folder::counting([0..2, 4..6]);
    assert_eq!(archive.scan().reduce(Sum).unwrap_err().kind(), ErrorKind::OutOfBounds);
    assert_eq!(archive.scan().fill(100).reduce(Sum).unwrap(), arr0(210_i64).into());
}

#[test]
fn a_tile_larger_than_a_block_reduces_whole() {
    let plain = Array2::from_shape_fn([600, 1000], |(y, x)| (y * 7 + x * 3) as u8);
    let array = TileArray::from_array(plain.clone()).unwrap();
    for (axis, dim) in ["dim_0", "dim_1"].into_iter().enumerate() {
        let wanted = plain.mapv(u64::from).sum_axis(Axis(axis));
        assert_eq!(array.reduce_along(dim, Sum).unwrap(), wanted.into());
    }
    let corners = array![plain[[599, 999]], plain[[0, 1]]];
    assert_eq!(array.gather([[599, 999], [0, 1]]).unwrap(), corners.into());
}
