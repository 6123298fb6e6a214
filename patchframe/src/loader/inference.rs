//! Runs a model over the windows of recordings, and stitches its scores along time.

use super::{Blend, Stitch};
use crate::Schema;
use crate::array::{Element, describe_shape};
use crate::dataset::Dataset;
use crate::dims::{Channel, Dims, Edge, Position, Rate, Seconds, Slice, Span, Ticks, Time, Within};
use crate::error::{Result, bail, ensure, error};
use crate::expr::{Cols, Expr, Selection, SelfContained, with_cols};
use crate::ops::Grid;
use crate::schema::Value;
use crate::source::{AnyLazy, Lazy, Stacked};
use crate::transform::frames::Timeline;
use ndarray::{Array, Array2, Array3, Axis};
use num_integer::Integer;

/// With one score for each window, a stride is divided into about so many steps at most.
const STEPS_IN_A_STRIDE: i64 = 16;

/// How a model is run over sliding windows of many recordings.
///
/// ```
/// use patchframe::formats::Audio;
/// use patchframe::loader::Inference;
/// use patchframe::ndarray::{Axis, array};
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Recording { #[patchframe(index)] name: String, data: Audio }
///
/// let data = Audio::from_array_with_rate(array![[0.0, 0.0, 1.0, 1.0, 0.0]], 2, Seconds)?;
/// let files = Dataset::from_rows([Recording { name: "dawn".into(), data }])?;
///
/// let inference = Inference::new(Grid::new(Seconds(1.0)).edge(Edge::Pad));
/// let scores = inference.run(&files, |c| c.data, |batch| Ok(batch.sum_axis(Axis(2)) / 2.0))?;
/// assert_eq!(scores.get("dawn")?.scores.load()?, array![[0.0, 1.0, 0.0]]);
///
/// let events = scores.events(["wren"], 0.5, Seconds(0.2))?;
/// assert_eq!(events.row(0)?.span, Slice::new(Seconds(1.0)..Seconds(2.0))?);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Inference {
    grid: Grid<Seconds>,
    batch_size: usize,
    blend: Blend,
}

/// What a model made of one recording.
#[derive(Schema, Clone, Debug)]
pub struct Scores {
    /// The recording's index value.
    #[patchframe(index)]
    pub recording: String,
    /// The part of the recording from the start of its first window to the end of its last.
    pub span: Slice<Seconds>,
    /// A channel for each class, whose seconds count from the start of `span`. NaN in a gap.
    pub scores: Lazy<f32, (Channel, Time)>,
}

#[derive(Schema)]
struct Input<T: Value> {
    #[patchframe(index)]
    recording: String,
    number: u64,
    data: T,
}

impl Inference {
    /// Over these windows, 32 at a time. Where they overlap, their scores are averaged.
    pub fn new(grid: Grid<Seconds>) -> Self {
        Self { grid, batch_size: 32, blend: Blend::Mean }
    }

    /// The most windows that the model is given at once.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// How the scores of overlapping windows combine.
    pub fn blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// The scores of each recording that has a window, in the order of the rows.
    ///
    /// `model` runs on this thread while the next batches are read. It gives `(windows, classes)`,
    /// or `(windows, classes, frames)` for frames that divide each window evenly.
    ///
    /// A batch may hold windows of several recordings. Give the grid `Edge::Pad` or `Edge::Shift`
    /// to score each recording to its end. A warning counts the recordings that have no window.
    ///
    /// | The model gives | A score covers | The stitched scores have a step of |
    /// | --- | --- | --- |
    /// | `(windows, classes)` | Its whole window | The longest time that divides the windows and their starts, but no less than a 32nd of the window or the stride, whichever is shorter |
    /// | `(windows, classes, frames)` | An equal part of its window | One frame, or an equal part of one if the stride is shorter |
    ///
    /// A window that starts between two steps goes to the nearer. Where no window lies, as in a
    /// gap, the scores are NaN. They are held in memory, at four bytes for each class and step, and
    /// their seconds count from the start of the row's `span`.
    ///
    /// # Errors
    /// If the grid has [`Edge::Clip`], a window cannot be read, the windows of a batch differ in
    /// shape or rate, or the model fails or gives another shape.
    pub fn run<S, T, D, R>(
        &self,
        recordings: &Dataset<S>,
        array: impl FnOnce(Cols<S>) -> Expr<Lazy<T, D>> + SelfContained,
        mut model: impl FnMut(Stacked<T, D>) -> Result<Array<f32, R>>,
    ) -> Result<Dataset<Scores>>
    where
        S: Schema<Index: ToString>,
        T: Element,
        D: Dims,
        R: ndarray::Dimension,
        Seconds: Within<D>,
    {
        let tiling = self.grid.tilings()?.remove(0);
        ensure!(
            tiling.edge != Edge::Clip,
            InvalidArgument,
            "a model's windows must be of one size; use `Edge::Pad` or `Edge::Shift`"
        );
        let names = Vec::from_iter(recordings.labels()?.iter().map(ToString::to_string));
        let nodes = with_cols::<S, _, _>(recordings.fields(), array, Selection::selected)?;
        let arrays = recordings.frame().compute(&nodes)?.remove(0);
        let input = |row: usize| {
            Some(Input {
                recording: names[row].clone(),
                number: row as u64,
                data: Lazy::<T, D>::assume(arrays.cell(row)?),
            })
        };
        let inputs = Dataset::from_rows(Vec::from_iter((0..names.len()).filter_map(input)))?;
        let windows = inputs.cut(|c| c.data, self.grid)?;
        let places = windows.values(|c| (c.number, c.window))?;
        let places =
            places.map(|place| place.map(|(row, window)| (row as usize, window.0.as_ref()[0])));
        let places = places.collect::<Result<Vec<_>>>()?;

        let mut batches = windows.batches(self.batch_size, |c| c.data).epoch(0);
        let mut run = || {
            let batch = batches.next().expect("each window is in a batch")?;
            let count = batch.len_of(Axis(0));
            in_frames(model(batch)?.into_dyn(), count)
        };
        let mut outputs = Outputs { run: &mut run, batch: None, taken: 0 };
        let mut rows = Vec::new();
        for own in places.chunk_by(|a, b| a.0 == b.0) {
            let (name, spans) = (&names[own[0].0], Vec::from_iter(own.iter().map(|it| it.1)));
            let end = arrays.cell(own[0].0).and_then(end_of_sound).unwrap_or(i64::MAX);
            rows.push(self.stitch(name, &spans, end, tiling.stride, &mut outputs)?);
        }
        let mut frame = Dataset::from_rows(rows)?.frame().clone();
        frame.warnings = windows.frame().warnings.clone();
        Ok(Dataset::from_frame(frame))
    }

    fn stitch(
        &self,
        name: &str,
        windows: &[Span],
        end_of_sound: i64,
        stride: i64,
        outputs: &mut Outputs<'_>,
    ) -> Result<Scores> {
        let first = outputs.next()?;
        let ((classes, frames), origin) = (first.dim(), windows[0].start);
        let size = windows[0].stop - origin;
        // A frame is divided so that every window starts on a step, or near one.
        let strides = |len: i64| Integer::div_ceil(&len, &stride).max(1);
        let repeats = match frames {
            1 => {
                let common =
                    windows.iter().fold(size, |common, it| common.gcd(&(it.start - origin)));
                (size / common).min(strides(size).saturating_mul(STEPS_IN_A_STRIDE))
            }
            _ => strides(size / frames as i64),
        } as usize;
        let steps = frames.saturating_mul(repeats);
        let place = |window: &Span| {
            let (size, steps) = (i128::from(size), steps as i128);
            let start = (2 * i128::from(window.start - origin) * steps + size) / (2 * size);
            let end = (i128::from(window.real_stop() - origin) * steps + size - 1) / size;
            let (stop, end) = (start + steps, end.clamp(start + 1, start + steps));
            Span { padding: (stop - end) as i64, ..Span::new(start as i64, stop as i64) }
        };
        let len = windows.iter().map(|window| place(window).real_stop()).max().unwrap_or(0);
        let stitch = Stitch::<(Channel, Time)>::new((classes, len as usize)).blend(self.blend);
        let mut first = Some(first);
        let predictions = windows.iter().map(|window| {
            let scores = first.take().map_or_else(|| outputs.next(), Ok)?;
            let spread = |(class, step): (usize, usize)| scores[[class, step / repeats]];
            Ok((slice::<Time>(place(window)), Array2::from_shape_fn((classes, steps), spread)))
        });
        let scores = stitch.fill(f32::NAN).allow_repeats().to_array(predictions)?;
        let rate = Rate::new(Ticks::Billionths.per_unit() as u64, size as u64)?
            .times(Rate::new(steps as u64, 1)?)?;
        let end = windows.iter().map(|window| window.real_stop()).max().unwrap_or(origin);
        let end = end.min(end_of_sound).max(origin);
        let scores = Lazy::from_array_with_rate(scores, (rate.samples(), rate.units()), Seconds)?;
        Ok(Scores { recording: name.into(), span: slice(Span::new(origin, end)), scores })
    }
}

/// Where the sound ends, if that is inside the last frame of a spectrogram or the like.
fn end_of_sound(array: AnyLazy) -> Option<i64> {
    let frames = Timeline::overhang(&array).ok().filter(|&frames| frames > 0.0)?;
    let seconds = frames / array.sample_rate().ok()??.to_f64();
    let end = array.extent_along(&crate::dims::Axis::of::<Seconds>()).ok()?.real_stop();
    Some(end - seconds.to_ticks().ok()?)
}

/// The slice along one axis that has this span.
pub(super) fn slice<A: crate::dims::Axes>(span: Span) -> Slice<A> {
    let mut spans = A::WHOLE;
    spans.as_mut()[0] = span;
    Slice(spans, ())
}

/// The model's output for `count` windows, as windows, classes and frames.
fn in_frames(scores: ndarray::ArrayD<f32>, count: usize) -> Result<Array3<f32>> {
    let shape = describe_shape(scores.shape());
    let scores = if scores.ndim() == 2 { scores.insert_axis(Axis(2)) } else { scores };
    let scores = scores.into_dimensionality().ok();
    scores.filter(|it: &Array3<f32>| it.dim().0 == count && !it.is_empty()).ok_or_else(|| {
        error!(
            Shape,
            "the model gave {shape} for {count} windows; it must give (windows, classes) or \
             (windows, classes, frames)"
        )
    })
}

/// The model's scores, a window at a time, since a batch may span recordings.
struct Outputs<'a> {
    run: &'a mut dyn FnMut() -> Result<Array3<f32>>,
    batch: Option<Array3<f32>>,
    taken: usize,
}

impl Outputs<'_> {
    fn next(&mut self) -> Result<Array2<f32>> {
        let batch = match self.batch.take() {
            Some(batch) if self.taken < batch.dim().0 => batch,
            earlier => {
                let batch = (self.run)()?;
                if let Some(earlier) = earlier.filter(|it| it.shape()[1..] != batch.shape()[1..]) {
                    let [was, is] = [&earlier, &batch].map(|it| describe_shape(&it.shape()[1..]));
                    bail!(
                        Shape,
                        "the model gave {was} classes and frames for one batch, and {is} for the next"
                    );
                }
                self.taken = 0;
                batch
            }
        };
        self.taken += 1;
        Ok(self.batch.insert(batch).index_axis(Axis(0), self.taken - 1).to_owned())
    }
}
