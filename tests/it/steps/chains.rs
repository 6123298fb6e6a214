//! Any chain of steps and slices equals that chain on an `ndarray`.

use super::{Scene, assert_close, ramp, scenes};
use patchframe::formats::{Npy, Raster, write_npy};
use patchframe::ndarray::{self, Array3, Axis, Zip, concatenate};
use patchframe::prelude::*;
use patchframe::store::NpyStore;
#[cfg(feature = "image")]
use patchframe::transform::Filter;
use patchframe::transform::{Border, Reducer};
use std::path::Path;

const CHAINS: u64 = 240;

#[derive(Clone, Debug)]
enum Step {
    /// An axis, and a range and a step within the view.
    Slice(usize, usize, usize, usize),
    Add(f32),
    SubtractFrom(f32),
    Square,
    Clamp,
    Normalize,
    Standardize,
    FillInvalid,
    KeepPositive,
    HideNegative,
    Flip(usize),
    Turn(i32),
    Pad(Border, usize, usize),
    Take(Vec<usize>),
    Double,
    Mean,
    #[cfg(feature = "image")]
    Resize(usize, usize),
    #[cfg(feature = "image")]
    Blur,
}

macro_rules! along {
    ($axis:expr, $dim:ident => $body:expr) => {
        match $axis {
            0 => {
                let $dim = Band;
                $body
            }
            1 => {
                let $dim = Y;
                $body
            }
            _ => {
                let $dim = X;
                $body
            }
        }
    };
}

/// The same text for an array, where `$done` unwraps a result, and for an expression.
macro_rules! apply {
    ($step:expr, $array:expr, $done:expr) => {{
        let (array, done) = ($array, $done);
        done(match $step.clone() {
            Step::Slice(axis, start, end, step) => along!(axis, dim => {
                let range = Slice::new(dim(start as i64)..dim(end as i64)).unwrap();
                array.slice_relative(range.step(dim(step as i64)).unwrap())
            }),
            Step::Add(number) => array + number,
            Step::SubtractFrom(number) => number - array,
            Step::Square => done(array.clone() * array) / 64.0,
            Step::Clamp => array.clamp(-5.0, 40.0),
            Step::Normalize => array.normalize(Band, [3], [2]),
            Step::Standardize => array.standardize_each(Band),
            Step::FillInvalid => array.fill_invalid(7.0),
            Step::KeepPositive => array.keep_where(unwrap!(array.gt(0.125)), -1.0),
            Step::HideNegative => array.valid_where(unwrap!(array.gt(0.125))),
            Step::Flip(axis) => along!(axis, dim => array.flip(dim)),
            Step::Turn(quarters) => array.turn(Y, X, quarters),
            Step::Pad(border, before, after) => array.pad(X(before as i64), X(after as i64), border),
            Step::Take(bands) => array.take(Band, bands),
            Step::Double => array.concat(Y, [array.clone()]),
            Step::Mean => unwrap!(array.reduce_along(Band, Reducer::Mean)).new_axis(Band),
            #[cfg(feature = "image")]
            Step::Resize(rows, columns) => array.resize((Y(rows as i64), X(columns as i64)), Filter::Bilinear),
            #[cfg(feature = "image")]
            Step::Blur => array.blur(0.5),
        })
    }};
}

fn on_array(array: Raster<f32>, step: &Step) -> Raster<f32> {
    macro_rules! unwrap {
        ($result:expr) => {
            $result.unwrap()
        };
    }
    apply!(step, array, |result: Result<Raster<f32>>| result.unwrap())
}

fn on_expression(array: Expr<Raster<f32>>, step: &Step) -> Expr<Raster<f32>> {
    macro_rules! unwrap {
        ($result:expr) => {
            $result
        };
    }
    apply!(step, array, |result: Expr<Raster<f32>>| result)
}

/// Each element with its validity. Slices wait, since a blur reaches outside them.
#[derive(Clone)]
struct Oracle {
    whole: Array3<(f32, bool)>,
    view: [(usize, usize, usize); 3],
    /// What padding would hold.
    fill: Option<f32>,
}

impl Oracle {
    fn new(whole: Array3<(f32, bool)>) -> Self {
        let whole = whole.mapv(|(value, valid)| (value, valid && !value.is_nan()));
        Self { view: [0, 1, 2].map(|axis| (0, whole.shape()[axis], 1)), whole, fill: None }
    }

    /// With the slices along `axes` made.
    fn cut(&self, axes: &[usize]) -> Self {
        let mut cut = self.clone();
        for &axis in axes {
            let (start, len, step) = self.view[axis];
            cut.whole = cut
                .whole
                .select(Axis(axis), &(0..len).map(|at| start + at * step).collect::<Vec<_>>());
            cut.view[axis] = (0, len, 1);
        }
        cut
    }

    fn seen(&self) -> Array3<(f32, bool)> {
        self.cut(&[0, 1, 2]).whole
    }

    fn map(&self, change: impl Fn(f32, bool) -> (f32, bool)) -> Self {
        Self {
            view: self.view,
            ..Self::new(self.whole.mapv(|(value, valid)| change(value, valid)))
        }
    }

    /// Changes the array along `axes`, which then count from zero.
    fn remake(
        &self,
        axes: &[usize],
        change: impl FnOnce(Array3<(f32, bool)>) -> Array3<(f32, bool)>,
    ) -> Self {
        let mut made = Self::new(change(self.cut(axes).whole));
        (0..3)
            .filter(|axis| !axes.contains(axis))
            .for_each(|axis| made.view[axis] = self.view[axis]);
        made
    }

    fn then(&self, step: &Step) -> Self {
        let fill = match step {
            Step::FillInvalid => Some(7.0),
            Step::Normalize | Step::Standardize | Step::Mean => None,
            Step::Add(_) | Step::SubtractFrom(_) | Step::Square | Step::Clamp => {
                self.fill.map(|it| {
                    Self::new(Array3::from_elem((1, 1, 1), (it, true))).apply(step).whole[[0; 3]].0
                })
            }
            _ => self.fill,
        };
        Self { fill, ..self.apply(step) }
    }

    fn apply(&self, step: &Step) -> Self {
        let flipped = |mut array: Array3<_>, axis| {
            array.invert_axis(Axis(axis));
            array
        };
        let mean = |all: &mut dyn Iterator<Item = f64>| {
            let (count, sum) = all.fold((0.0, 0.0), |(count, sum), it| (count + 1.0, sum + it));
            sum / count
        };
        match *step {
            Step::Slice(axis, start, end, step) => {
                let (mut sliced, (first, _, every)) = (self.clone(), self.view[axis]);
                sliced.view[axis] =
                    (first + start * every, (end - start).div_ceil(step), every * step);
                sliced
            }
            Step::Add(number) => self.map(|value, valid| (value + number, valid)),
            Step::SubtractFrom(number) => self.map(|value, valid| (number - value, valid)),
            Step::Square => self.map(|value, valid| (value * value / 64.0, valid)),
            Step::Clamp => self.map(|value, valid| (value.clamp(-5.0, 40.0), valid)),
            Step::Normalize => {
                self.map(|value, valid| (if valid { (value - 3.0) / 2.0 } else { 0.0 }, valid))
            }
            Step::FillInvalid => self.map(|value, valid| (if valid { value } else { 7.0 }, true)),
            Step::KeepPositive => {
                self.map(|value, valid| if value > 0.125 { (value, valid) } else { (-1.0, true) })
            }
            Step::HideNegative => self.map(|value, valid| (value, valid && value > 0.125)),
            Step::Standardize => self.remake(&[0], |mut whole| {
                for (mut band, seen) in whole.outer_iter_mut().zip(self.seen().outer_iter()) {
                    let data = || seen.iter().filter(|it| it.1).map(|it| f64::from(it.0));
                    let centre = mean(&mut data());
                    let spread = mean(&mut data().map(|it| (it - centre).powi(2))).sqrt();
                    let standard = |value: f32| {
                        if spread > 1e-9 {
                            ((f64::from(value) - centre) / spread) as f32
                        } else {
                            0.0
                        }
                    };
                    band.mapv_inplace(|(value, valid)| {
                        (if valid { standard(value) } else { 0.0 }, valid)
                    });
                }
                whole
            }),
            Step::Flip(axis) => self.remake(&[axis], |array| flipped(array, axis)),
            Step::Turn(quarters) => self.remake(&[1, 2], |array| {
                (0..quarters.rem_euclid(4))
                    .fold(array, |it, _| flipped(it.permuted_axes([0, 2, 1]), 1))
            }),
            Step::Pad(border, before, after) => self.remake(&[2], |array| {
                let (bands, rows, len) = array.dim();
                Array3::from_shape_fn((bands, rows, before + len + after), |(band, y, x)| {
                    let (mut x, last) = (x as i64 - before as i64, len as i64 - 1);
                    while !(0..=last).contains(&x) {
                        x = match border {
                            Border::Fill => return (self.fill.unwrap_or(0.0), false),
                            Border::Reflect if last > 0 => {
                                if x < 0 {
                                    -x
                                } else {
                                    2 * last - x
                                }
                            }
                            _ => x.clamp(0, last),
                        };
                    }
                    array[[band, y, x as usize]]
                })
            }),
            Step::Take(ref bands) => self.remake(&[0], |array| array.select(Axis(0), bands)),
            Step::Double => self.remake(&[1], |array| concatenate![Axis(1), array, array]),
            Step::Mean => self.remake(&[0], |array| {
                let of = |lane: ndarray::ArrayView1<(f32, bool)>| {
                    mean(&mut lane.iter().filter(|it| it.1).map(|it| f64::from(it.0)))
                };
                array.map_axis(Axis(0), |lane| (of(lane) as f32, true)).insert_axis(Axis(0))
            }),
            #[cfg(feature = "image")]
            Step::Resize(rows, columns) => self.remake(&[1, 2], |array| {
                let (bands, old_rows, old_columns) = array.dim();
                let nearest = |at: usize, old: usize, new: usize| {
                    ((at as f64 + 0.5) * (old as f64 / new as f64)) as usize
                };
                let weight = |from: usize, at: usize, old: usize, new: usize| {
                    let size = old as f64 / new as f64;
                    (1.0 - ((from as f64 + 0.5 - (at as f64 + 0.5) * size) / size.max(1.0)).abs())
                        .max(0.0)
                };
                Array3::from_shape_fn((bands, rows, columns), |(band, y, x)| {
                    let centre = [nearest(y, old_rows, rows), nearest(x, old_columns, columns)];
                    weighted(&array, band, centre, |row, column| {
                        weight(row, y, old_rows, rows) * weight(column, x, old_columns, columns)
                    })
                })
            }),
            #[cfg(feature = "image")]
            Step::Blur => {
                let stepped: Vec<_> =
                    [1, 2].into_iter().filter(|&axis| self.view[axis].2 > 1).collect();
                self.remake(&stepped, |array| {
                    let bell = |a: usize, b: usize| {
                        if a.abs_diff(b) > 2 {
                            0.0
                        } else {
                            (-2.0 * (a.abs_diff(b) as f64).powi(2)).exp()
                        }
                    };
                    Array3::from_shape_fn(array.dim(), |(band, y, x)| {
                        weighted(&array, band, [y, x], |row, column| bell(row, y) * bell(column, x))
                    })
                })
            }
        }
    }
}

#[cfg(feature = "image")]
fn weighted(
    array: &Array3<(f32, bool)>,
    band: usize,
    [y, x]: [usize; 2],
    weight: impl Fn(usize, usize) -> f64,
) -> (f32, bool) {
    let plane = array.index_axis(Axis(0), band);
    let data = plane
        .indexed_iter()
        .filter(|(_, it)| it.1)
        .map(|((row, column), it)| (weight(row, column), f64::from(it.0)));
    let (total, sum) = data
        .fold((0.0, 0.0), |(total, sum), (weight, value)| (total + weight, sum + weight * value));
    if plane[[y, x]].1 { ((sum / total) as f32, true) } else { plane[[y, x]] }
}

fn input(seed: u64) -> Array3<f32> {
    let mut values = ramp((3, 9, 11));
    if seed % 2 == 1 {
        values.iter_mut().step_by(7).for_each(|value| *value = f32::NAN);
    }
    values
}

fn chain(seed: u64) -> (Vec<Step>, Oracle) {
    let mut state = seed;
    let mut below = |count: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % count
    };
    let (mut steps, mut oracle) =
        (Vec::new(), Oracle::new(input(seed).mapv(|value| (value, true))));
    for _ in 0..2 + below(6) {
        let step = match below(24) {
            0 => Step::Add(2.5),
            1 => Step::SubtractFrom(1.0),
            2 => Step::Square,
            3 => Step::Clamp,
            4 => Step::Normalize,
            // What rounding leaves of a constant must not be magnified.
            5 if steps.iter().all(|step| {
                !matches!(step, Step::Clamp | Step::KeepPositive | Step::FillInvalid)
            }) =>
            {
                Step::Standardize
            }
            6 => Step::FillInvalid,
            7 => Step::KeepPositive,
            8 => Step::HideNegative,
            9 | 10 => Step::Flip(below(3)),
            11 => Step::Turn(below(6) as i32 - 1),
            12 | 13 => Step::Pad(
                [Border::Fill, Border::Edge, Border::Reflect][below(3)],
                below(7),
                below(3),
            ),
            14 => Step::Take((0..1 + below(3)).map(|_| below(oracle.view[0].1)).collect()),
            15 => Step::Double,
            16 => Step::Mean,
            #[cfg(feature = "image")]
            17 => Step::Resize(2 + below(14), 2 + below(20)),
            #[cfg(feature = "image")]
            18 => Step::Blur,
            _ => {
                let axis = below(3);
                let (len, step) = (oracle.view[axis].1, [1, 1, 2][below(3)]);
                let start = below(len.div_ceil(2));
                Step::Slice(axis, start, len - below((len - start).div_ceil(2)), step)
            }
        };
        oracle = oracle.then(&step);
        steps.push(step);
    }
    (steps, oracle)
}

#[track_caller]
fn assert_equals_oracle(array: &Raster<f32>, seed: u64) -> Result {
    let (steps, oracle) = chain(seed);
    println!("chain {seed}: {steps:?}");
    assert_close(&array.load()?, &oracle.seen().mapv(|it| it.0), 2e-4);
    assert!(
        Zip::from(&array.valid()?.load()?).and(&oracle.seen()).all(|found, due| *found == due.1)
    );
    Ok(())
}

fn files(folder: &Path) -> Result<Vec<Raster<f32>>> {
    let file = |seed| {
        let path = folder.join(format!("{seed}.npy"));
        write_npy(std::fs::File::create(&path)?, &input(seed).into())?;
        Npy::open(path)
    };
    (0..2).map(file).collect()
}

fn derived(folder: &Path) -> Result<Dataset<Scene>> {
    let files = files(folder)?;
    scenes(
        (0..CHAINS)
            .map(|seed| chain(seed).0.iter().fold(files[seed as usize % 2].clone(), on_array)),
    )
}

fn assert_all_equal(rows: &Dataset<Scene>) -> Result {
    assert_eq!(rows.len() as u64, CHAINS);
    (0..).zip(rows.rows()?).try_for_each(|(seed, row)| assert_equals_oracle(&row?.image, seed))
}

#[test]
fn a_chain_on_an_array_equals_the_oracle_also_once_it_is_offloaded() -> Result {
    let folder = tempfile::tempdir()?;
    let rows = derived(folder.path())?;
    assert_all_equal(&rows)?;
    assert_all_equal(&rows.materialize(|c| c.image)?)?;
    assert_all_equal(&rows.offload(|c| c.image, &NpyStore::new(folder.path().join("store")))?)
}

#[test]
fn a_chain_in_an_expression_equals_the_oracle_whether_or_not_it_is_fused() -> Result {
    for seed in 0..CHAINS {
        let (steps, oracle) = chain(seed);
        let rows = scenes([Lazy::from_array(input(seed))])?;
        let fused = |c: Cols<Scene>| steps.iter().fold(c.image, on_expression);
        assert_equals_oracle(
            &rows.project(|c| Cols::<Scene> { image: fused(c) })?.row(0)?.image,
            seed,
        )?;
        let apart = |c: Cols<Scene>| {
            steps.iter().fold(c.image, |array, step| on_expression(array, step).materialized())
        };
        let due = oracle.seen().mapv(|it| it.0).insert_axis(Axis(0));
        assert_close(&rows.batches(1, fused).epoch(0).next().unwrap()?, &due, 2e-4);
        assert_close(&rows.column(apart)?, &due, 2e-4);
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_chain_equals_the_oracle_after_it_is_saved_moved_and_loaded_in_another_process() -> Result {
    const SAVED: &str = "PATCHFRAME_TEST_SAVED_CHAINS";
    if let Some(saved) = std::env::var_os(SAVED) {
        return assert_all_equal(&Dataset::<Scene>::load(saved)?);
    }
    let folder = tempfile::tempdir()?;
    let (before, after) = (folder.path().join("before"), folder.path().join("after"));
    std::fs::create_dir(&before)?;
    derived(&before)?.save(before.join("saved"))?;
    std::fs::rename(before, &after)?;
    let mut child = std::process::Command::new(std::env::current_exe()?);
    let output = child
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(SAVED, after.join("saved"))
        .output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
    Ok(())
}

#[test]
fn a_large_read_is_made_in_pieces_that_join() -> Result {
    let values = ramp((2, 1100, 1000));
    let chain = Raster::from_array(values.clone())
        .flip(Y)?
        .pad(X(1), X(0), Border::Fill)?
        .normalize(Band, [0], [2])?;
    let (found, valid) = (chain.load()?, chain.valid()?.load()?);
    assert_eq!(found.slice(ndarray::s![.., ..;-1, 1..]), values / 2.0);
    assert!(valid.indexed_iter().all(|((.., x), valid)| *valid == (x > 0)));
    Ok(())
}
