//! The windows of all scenes, and what the model makes of each.

use super::Prediction;
use crate::array::Element;
use crate::dims::{Dims, Within};
use crate::error::{Result, ensure, error};
use crate::geo::dataset::unread;
use crate::geo::ground::plane_size;
use crate::source::{AnyLazy, ArrayInfo, Stacked};
use crate::transform::{Border, Steps};
use crate::{Cols, Dataset, Edge, Expr, Grid, Lazy, Schema, Value, X, Y};
use ndarray::{Array2, ArrayD, Axis};

#[derive(Schema)]
struct Padded<T: Value> {
    number: u64,
    data: T,
}

pub struct Scene {
    pub name: String,
    pub array: AnyLazy,
    pub info: ArrayInfo,
    pub size: [usize; 2],
    /// The column and the row at which each window begins, without its margin.
    pub corners: Vec<[i64; 2]>,
}

/// What the model gave for one window, and which of its pixels have a valid band.
pub type Outcome = (ArrayD<f32>, Array2<bool>);

pub struct Windows<'a> {
    pub scenes: Vec<Scene>,
    /// In the order of the scenes and their corners.
    pub outcomes: Box<dyn Iterator<Item = Result<Outcome>> + 'a>,
}

impl<'a> Windows<'a> {
    pub fn new<S: Schema<Index: ToString>, T: Element, D: Dims>(
        how: &Prediction,
        rows: &Dataset<S>,
        input: impl FnOnce(Cols<S>) -> Expr<Lazy<T, D>> + Send,
        model: &'a mut dyn FnMut(Stacked<T, D>) -> Result<ArrayD<f32>>,
    ) -> Result<Self>
    where
        (Y, X): Within<D>,
    {
        let (inner, margin) = (how.inner(), i64::from(how.margin));
        let [across, down] = inner.map(|len| len.saturating_sub(how.overlap.into()));
        ensure!(
            across > 0 && down > 0,
            InvalidArgument,
            "the margins and the overlap leave nothing of a window"
        );
        let (mut scenes, mut padded) = (Vec::new(), Vec::new());
        for (label, array) in rows.labels()?.iter().zip(unread(rows, input)?) {
            let info = array.view_info()?;
            let size = plane_size(&info)?;
            let [right, below] =
                [0, 1].map(|axis| margin + (inner[axis] - size[axis] as i64).max(0));
            let data = array.narrow::<T, D>()?.pad(
                (Y(margin), X(margin)),
                (Y(below), X(right)),
                Border::Fill,
            )?;
            padded.push(Padded { number: scenes.len() as u64, data });
            scenes.push(Scene { name: label.to_string(), array, info, size, corners: Vec::new() });
        }
        let grid = Grid::new(how.size).stride((Y(down), X(across))).edge(Edge::Shift);
        let windows = Dataset::from_rows(padded)?.cut(|c| c.data, grid)?;
        for window in windows.values(|c| (c.number, c.window))? {
            let (number, window) = window?;
            let (Y(row), X(column)) = window.start();
            scenes[number as usize].corners.push([column, row]);
        }
        let shape = (how.size.0.0 as usize, how.size.1.0 as usize);
        let run = move |batch: Result<(Stacked<T, D>, Stacked<bool, D>)>| {
            let (batch, valid) = batch?;
            let (results, count) = (model(batch)?, valid.len_of(Axis(0)));
            ensure!(
                results.shape()[0] == count,
                Shape,
                "the model gave {} results for {count} windows",
                results.shape()[0]
            );
            let planes = valid.len() / (count * shape.0 * shape.1);
            let valid = valid.into_shape_with_order((count, planes, shape.0, shape.1))?;
            let shown = valid.fold_axis(Axis(1), false, |any, it| any | it);
            Ok(Vec::from_iter(
                results
                    .outer_iter()
                    .zip(shown.outer_iter())
                    .map(|(a, b)| Ok((a.to_owned(), b.to_owned()))),
            ))
        };
        let batches = windows.batches(how.batch_size, |c| (c.data, c.data.valid())).epoch(0);
        let outcomes =
            batches.map(run).flat_map(|all| all.unwrap_or_else(|error| vec![Err(error)]));
        Ok(Self { scenes, outcomes: Box::new(outcomes) })
    }
}

pub fn next(outcomes: &mut dyn Iterator<Item = Result<Outcome>>) -> Result<Outcome> {
    outcomes.next().unwrap_or_else(|| Err(error!(Shape, "a window is in no batch")))
}
