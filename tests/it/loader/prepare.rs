use super::first;
use crate::array_files::{Folder, npy_bytes};
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, Overflow, SchemaMismatch, Shape};
use patchframe::dims::Dims;
use patchframe::formats::{Audio, Npy};
use patchframe::half::f16;
use patchframe::loader::{Listed, PadLast};
use patchframe::ndarray::{Array, Array1, Array2, Array3, Axis, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo, Loaded};
use patchframe::{Dataset, array::Element};

#[derive(Schema)]
pub struct One<T: Element, D: Dims> {
    pub data: Lazy<T, D>,
}

pub fn of_cells<T: Element, D: Dims>(
    cells: impl IntoIterator<Item = Lazy<T, D>>,
) -> Dataset<One<T, D>> {
    Dataset::from_rows(cells.into_iter().map(|data| One { data })).unwrap()
}

fn of<T: Element, D: Dims>(arrays: impl IntoIterator<Item = Loaded<T, D>>) -> Dataset<One<T, D>> {
    of_cells(arrays.into_iter().map(Lazy::from_array))
}

pub fn audio(samples: Array2<f32>, rate: u32) -> Audio {
    let info = ItemInfo::new(samples.raw_dim()).rate(rate, Seconds).unwrap();
    Handle::new(InMemory::new().with_info(samples, info).unwrap()).unwrap().item(0_u64)
}

#[test]
fn unequal_shapes_are_an_error_unless_padded_or_listed() -> Result {
    let rows = of::<i16, Time>([array![1, 2, 3], array![4], array![]]);
    fails(first(rows.batches(2, |c| c.data)), Shape, &["row 1", "`data`", "padded"]);
    let padded = first(rows.batches(3, |c| c.data.padded(Time)))?;
    assert_eq!(
        (padded.values, padded.lengths),
        (array![[1, 2, 3], [4, 0, 0], [0, 0, 0]], array![3, 1, 0])
    );
    assert_eq!(
        first(rows.batches(2, |c| c.data.padded(Time).fill(-1)))?.values.row(1),
        array![4, -1, -1]
    );
    assert_eq!(
        first(rows.batches(3, |c| c.data.listed()))?,
        [array![1, 2, 3], array![4], array![]]
    );
    Ok(())
}

#[test]
fn only_the_named_dimension_is_padded() -> Result {
    let rows = of::<u8, (Y, X)>([array![[1], [2]], array![[3, 4], [5, 6]]]);
    assert_eq!(
        first(rows.batches(2, |c| c.data.padded(X)))?.values,
        array![[[1, 0], [2, 0]], [[3, 4], [5, 6]]]
    );
    fails(first(rows.batches(2, |c| c.data.padded(Y))), Shape, &["2×2", "2×1"]);
    Ok(())
}

#[test]
fn recycled_memory_is_reused_and_leaves_no_trace() -> Result {
    let rows = of::<i32, Time>([4096, 4096, 4096, 1].map(|len| Array1::from_elem(len, 7)));
    let loader = rows.batches(2, |c| c.data.padded(Time)).workers(1);
    let dirty = [(); 2].map(|()| Array2::from_elem((2, 5000), -1));
    let places = dirty.each_ref().map(|array| array.as_ptr());
    dirty.into_iter().for_each(|array| loader.recycle(array));
    let batches = loader.epoch(0).collect::<Result<Vec<_>>>()?;
    assert!(batches.iter().all(|batch| places.contains(&batch.values.as_ptr())));
    assert_eq!(batches[1].values.sum_axis(Axis(1)), array![7 * 4096, 7]);
    Ok(())
}

#[test]
fn unequal_rates_cannot_be_stacked() -> Result {
    let rows = of_cells([8000, 16_000].map(|rate| audio(Array2::ones((1, 4)), rate)));
    fails(first(rows.batches(2, |c| c.data)), Shape, &["row 1", "8000", "16000"]);
    fails(first(rows.batches(2, |c| c.data.padded(Time))), Shape, &["resample"]);
    assert_eq!(first(rows.batches(2, |c| c.data.listed()))?.len(), 2);
    Ok(())
}

#[test]
fn unequal_element_types_cannot_be_stacked() -> Result {
    let (folder, files) = (Folder::new(), Handle::new(Npy::<i16, Time>::default())?);
    let paths = [
        folder.write("whole.npy", npy_bytes(array![1_i16])),
        folder.write("float.npy", npy_bytes(array![1_f32])),
    ];
    let rows = of_cells(paths.map(|path| files.item(path)));
    let words = ["row 1", "float.npy", "int16", "float32"];
    fails(first(rows.batches(2, |c| c.data)), SchemaMismatch, &words);
    fails(first(rows.batches(2, |c| c.data.convert::<f32>())), SchemaMismatch, &words);
    Ok(())
}

#[test]
fn conversion_keeps_values() -> Result {
    let bytes = of::<u8, Time>([array![0, 1, 255]]);
    let all = bytes.batches(1, |c| {
        (c.data.convert::<f32>(), c.data.convert::<i64>(), c.data.convert::<f16>())
    });
    let expected = array![[0_u8, 1, 255]];
    assert_eq!(
        first(all)?,
        (expected.mapv(f32::from), expected.mapv(i64::from), expected.mapv(f16::from))
    );
    let flags = of::<bool, Time>([array![true, false]]);
    assert_eq!(first(flags.batches(1, |c| c.data.convert::<i32>()))?, array![[1, 0]]);
    assert_eq!(
        bytes.values(|c| c.data.convert::<f64>())?.next().unwrap()?,
        array![0.0, 1.0, 255.0]
    );
    Ok(())
}

#[test]
fn normalising_along_any_dimension_equals_the_plain_formula() -> Result {
    for shape in [[3, 4, 40], [2, 40, 3], [1, 1, 1]] {
        let image = Array3::from_shape_fn(shape, |(band, y, x)| (band * 1000 + y * 41 + x) as u16);
        let rows = of::<u16, (Band, Y, X)>([image.clone()]);
        let means = |axis: usize| (0..shape[axis]).map(|at| at as f32 * 3.0);
        let deviations = |axis: usize| (0..shape[axis]).map(|at| (1 << (at % 3)) as f32);
        let (by_band, by_y, by_x) = first(rows.batches(1, |c| {
            let by_band = c.data.normalize(Band, means(0), deviations(0));
            (
                by_band,
                c.data.normalize(Y, means(1), deviations(1)),
                c.data.normalize(X, means(2), deviations(2)),
            )
        }))?;
        for (axis, found) in [by_band, by_y, by_x].into_iter().enumerate() {
            let mut expected = image.mapv(f32::from);
            for ((mut part, mean), deviation) in
                expected.axis_iter_mut(Axis(axis)).zip(means(axis)).zip(deviations(axis))
            {
                part.mapv_inplace(|value| (value - mean) / deviation);
            }
            assert_eq!(found, expected.insert_axis(Axis(0)));
        }
    }
    Ok(())
}

#[test]
fn wide_integers_lose_nothing_before_their_mean_is_taken_off() -> Result {
    let rows = of::<i32, Time>([array![1_000_000_001, 999_999_998], array![1_000_000_000]]);
    let batch =
        first(rows.batches(2, |c| c.data.normalize(Time, [1e9], [0.5]).padded(Time).fill(9.0)))?;
    assert_eq!(batch.values, array![[2.0, -4.0], [0.0, 9.0]]);
    Ok(())
}

#[test]
fn unusable_statistics_are_errors() {
    let rows = of::<u8, (Band, X)>([Array2::zeros((3, 2))]);
    let normalised = |means: &[f32], deviations: &[f32]| {
        first(rows.batches(1, |c| c.data.normalize(Band, means.to_vec(), deviations.to_vec())))
    };
    fails(normalised(&[0.0; 2], &[1.0; 2]), Shape, &["`band` is 3 long", "2 means"]);
    fails(normalised(&[0.0; 3], &[1.0; 2]), InvalidArgument, &["3 means"]);
    fails(normalised(&[0.0], &[0.0]), InvalidArgument, &["deviation of 0"]);
}

#[test]
fn mixing_down_takes_the_mean_of_any_number_of_channels() -> Result {
    let rows =
        of_cells([array![[1.0, 2.0]], array![[1.0, 0.0], [0.0, -3.0]]].map(|s| audio(s, 8000)));
    assert_eq!(first(rows.batches(2, |c| c.data.mix_down()))?, array![[[1.0, 2.0]], [[0.5, -1.5]]]);
    let integers = of::<i16, (Channel, Time)>([array![[30_000], [30_001]]]);
    assert_eq!(first(integers.batches(1, |c| c.data.mix_down()))?, array![[[30_000.5]]]);
    Ok(())
}

#[cfg(feature = "resample")]
#[test]
fn resampling_keeps_pitch_and_phase_and_removes_what_would_alias() -> Result {
    let tone = |hertz: f64, rate: u32, at: usize| {
        (std::f64::consts::TAU * hertz * at as f64 / f64::from(rate)).sin() as f32
    };
    let clip = |rate: u32| {
        let too_high = |at| if rate > 20_000 { tone(9500.0, rate, at) } else { 0.0 };
        let shape = (2, rate as usize / 4);
        let samples = Array2::from_shape_fn(shape, |(channel, at)| {
            tone(440.0 * (channel + 1) as f64, rate, at) + too_high(at)
        });
        audio(samples, rate).slice(Seconds(0.0)..Seconds(0.20003)).unwrap()
    };
    let rows = of_cells([8000, 11_025, 16_000, 44_100, 48_000].map(clip));
    let batch = first(rows.batches(5, |c| c.data.resample(16_000)))?;
    assert_eq!(batch.dim(), (5, 2, 3200));
    for ((row, channel, at), found) in
        batch.indexed_iter().filter(|(at, _)| (400..2800).contains(&at.2))
    {
        let expected = tone(440.0 * (channel + 1) as f64, 16_000, at);
        assert!((found - expected).abs() < 2e-3, "row {row} at {at}: {found} for {expected}");
    }
    let no_rate = of::<f32, (Channel, Time)>([array![[1.0]]]);
    fails(first(no_rate.batches(1, |c| c.data.resample(8000))), SchemaMismatch, &["no rate"]);
    let prime = of_cells([audio(Array2::ones((1, 4000)), 2_000_003)]);
    fails(
        first(prime.batches(1, |c| c.data.resample(8000))),
        patchframe::ErrorKind::Limit,
        &["awkward"],
    );
    Ok(())
}

#[test]
fn a_transform_may_change_shapes_and_types() -> Result {
    let rows = of::<i16, Time>([array![1, 2], array![3]]);
    let doubled =
        |row: &Array1<i16>| Array::from_shape_fn((2, row.len()), |(_, at)| f32::from(row[at]));
    let loader = rows.batches(2, |c| c.data).transform(move |row, _| {
        Ok((PadLast(doubled(&row)), array![row.sum()], row.len().to_string(), Listed(row)))
    });
    let (padded, sums, texts, listed) = first(loader)?;
    assert_eq!(padded.values, array![[[1.0, 2.0], [1.0, 2.0]], [[3.0, 0.0], [3.0, 0.0]]]);
    assert_eq!((padded.lengths, sums), (array![2, 1], array![[3], [3]]));
    assert_eq!((texts, listed), (vec!["2".into(), "1".into()], vec![array![1, 2], array![3]]));
    fails(
        first(rows.batches(2, |c| c.data).transform(|row, _| Ok(row))),
        Shape,
        &["row 1", "PadLast"],
    );
    Ok(())
}

#[test]
fn a_value_that_a_conversion_cannot_hold_is_an_error() -> Result {
    let counts = of::<u16, Time>([array![1, 65_504], array![2, 65_535]]);
    let words = ["row 1", "65535", "float16", "`convert`"];
    fails(
        first(counts.batches(2, |c| c.data.convert::<f16>()).random_flip(Time)),
        Overflow,
        &words,
    );
    fails(counts.column(|c| c.data.convert::<f16>().listed()), Overflow, &words);
    let mut rows = counts.values(|c| c.data.convert::<f16>())?;
    assert_eq!(rows.next().unwrap()?, array![f16::ONE, f16::MAX]);
    fails(rows.next().unwrap(), Overflow, &words);
    let scaled = |deviation: f64| {
        counts.column(|c| c.data.normalize(Time, [0], [deviation]).convert::<f16>())
    };
    assert_eq!(scaled(65_535.0)?[[1, 1]], f16::ONE);
    fails(scaled(0.5), Overflow, &["row 0", "float16"]);
    fails(counts.column(|c| c.data.normalize(Time, [0], [1e-36])), Overflow, &["float32"]);

    let wide = of::<f64, (Channel, Time)>([array![[f64::NAN, -1e300]]]);
    fails(wide.column(|c| c.data.convert::<f32>()), Overflow, &["-1e300", "float32"]);
    fails(wide.column(|c| c.data.mix_down()), Overflow, &["-1e300"]);
    let endless = of::<f64, Time>([array![f64::INFINITY, f64::NAN, 1.0]]);
    let kept = endless.column(|c| c.data.convert::<f16>())?;
    assert!(kept[[0, 0]] == f16::INFINITY && kept[[0, 1]].is_nan() && kept[[0, 2]] == f16::ONE);

    fails(super::numbers([65_535]).column(|c| c.n.cast::<f16>()), Overflow, &["65535"]);
    fails(super::numbers([1]).column(|c| (c.n.cast::<f64>() * 1e300).cast::<f32>()), Overflow, &[]);
    Ok(())
}

#[test]
fn a_step_lowers_every_rate_of_a_view() -> Result {
    let every = |step, rate| {
        audio(Array2::ones((1, 400 * step as usize)), rate)
            .slice(Slice::new(Time(0)..)?.step(Time(step))?)
    };
    let rows = of_cells([every(10, 8000)?, every(1, 800)?]);
    assert_eq!(rows.column(|c| c.data.sample_rate())?, array![800.0, 800.0]);
    assert_eq!(rows.column(|c| c.data.materialized().sample_rate())?, array![800.0, 800.0]);
    assert_eq!(rows.column(|c| c.data.length(Seconds))?, array![0.5, 0.5]);
    assert_eq!(every(3, 8000)?.sample_rate()?, Some((8000, 3).try_into()?));

    assert_eq!(rows.column(|c| c.data)?.dim(), (2, 1, 400));
    fails(of_cells([every(10, 8000)?, every(1, 8000)?]).column(|c| c.data), Shape, &["is 800;"]);
    #[cfg(feature = "resample")]
    assert_eq!(rows.column(|c| c.data.resample(1600))?.dim(), (2, 1, 800));
    let mut wav = Vec::new();
    patchframe::formats::write_wav(&mut wav, &every(10, 8000)?.erase())?;
    assert_eq!(wav[24..28], 800_u32.to_le_bytes());
    Ok(())
}
