//! Rotates, scales, shears and shifts a picture within its frame.

use super::Filter;
use crate::array::{DType, Fill, ScratchArray, Shape, Working, for_each_index, store_nearest};
use crate::dims::{Dimension, X, Y};
use crate::error::Result;
use crate::source::derived::{InputBlock, OutputBlock};
use crate::source::{AnyLazy, ArrayInfo, invert};
use crate::transform::{Along, Input, Needs, Output, Transform};
use bytemuck::{Pod, cast_slice_mut};
use num_traits::Float;
use serde::{Deserialize, Serialize};

const PLANE: [&str; 2] = [Y::NAME, X::NAME];

/// A motion of a picture about its centre, for [`warp`](super::ImageSteps::warp). Its parts happen
/// in the order written.
///
/// ```
/// use patchframe::transform::Affine;
///
/// let motion = Affine::new().scale(2.0).shift(0.0, 5.0);
/// assert_eq!(motion, Affine::from_matrix([[2.0, 0.0, 0.0], [0.0, 2.0, 5.0]]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Affine([[f64; 3]; 2]);

impl Default for Affine {
    fn default() -> Self {
        Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
    }
}

impl Affine {
    /// No motion.
    pub fn new() -> Self {
        Self::default()
    }

    /// A point's new `y` and `x` are the rows of `matrix` times its `y`, its `x` and 1. All count
    /// pixels from the centre.
    pub fn from_matrix(matrix: [[f64; 3]; 2]) -> Self {
        Self(matrix)
    }

    /// Then turns it anticlockwise.
    pub fn rotate(self, degrees: f64) -> Self {
        let (sin, cos) = degrees.to_radians().sin_cos();
        self.then([[cos, -sin, 0.0], [sin, cos, 0.0]])
    }

    /// Then enlarges it.
    pub fn scale(self, factor: f64) -> Self {
        self.then([[factor, 0.0, 0.0], [0.0, factor, 0.0]])
    }

    /// Then moves it by so many pixels.
    pub fn shift(self, down: f64, right: f64) -> Self {
        self.then([[1.0, 0.0, down], [0.0, 1.0, right]])
    }

    fn then(self, next: [[f64; 3]; 2]) -> Self {
        let [y, x] = self.0;
        Self(
            next.map(|[a, b, c]| {
                [a * y[0] + b * x[0], a * y[1] + b * x[1], a * y[2] + b * x[2] + c]
            }),
        )
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warp {
    pub motion: Affine,
    pub filter: Filter,
}

/// From the result back to the input.
struct Sampler {
    back: [[f64; 3]; 2],
    /// How many of the input's elements the filter's unit spans along `Y` and `X`.
    widths: [f64; 2],
    filter: Filter,
}

impl Sampler {
    fn centre(&self, [y, x]: [usize; 2]) -> [f64; 2] {
        // Without the nudge, rounding would decide on which side of a border a centre falls.
        self.back.map(|[a, b, c]| a * (y as f64 + 0.5) + b * (x as f64 + 0.5) + c + 1e-9)
    }
}

impl Warp {
    /// Counted from the corner.
    fn matrix(&self, input: &ArrayInfo) -> Result<[[f64; 3]; 2]> {
        let [y, x] = [input.length(Y::NAME)?, input.length(X::NAME)?].map(|len| len as f64 / 2.0);
        Ok(Affine::new().shift(-y, -x).then(self.motion.0).shift(y, x).0)
    }

    fn sampler(&self, input: &ArrayInfo) -> Result<Sampler> {
        let back = invert(self.matrix(input)?)?;
        Ok(Sampler {
            back,
            widths: back.map(|[a, b, _]| a.hypot(b).max(1.0)),
            filter: self.filter.suiting(input)?,
        })
    }
}

/// The distance between neighbours along `Y` and `X`, and where each plane begins.
fn layout(shape: &[usize], axes: [usize; 2]) -> Result<([usize; 2], Vec<usize>)> {
    let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
    let others: Shape =
        (0..shape.len()).map(|axis| if axes.contains(&axis) { 1 } else { shape[axis] }).collect();
    let mut planes = Vec::new();
    for_each_index(&others, |index| {
        planes.push(index.iter().enumerate().map(|(axis, at)| at * stride(axis)).sum());
        Ok(())
    })?;
    Ok((axes.map(stride), planes))
}

fn warp_in<W: Working + Float + Pod>(
    sampler: &Sampler,
    block: &InputBlock<'_>,
    working: DType,
    output: &mut OutputBlock<'_>,
) -> Result {
    let (axes, dtype) = ([block.info.dim(Y::NAME)?, block.info.dim(X::NAME)?], output.dtype());
    let ((steps, planes), (out_steps, out_planes)) =
        (layout(block.values.shape(), axes)?, layout(&output.shape, axes)?);
    let (held, wanted) =
        (axes.map(|axis| block.area[axis].bounds()), axes.map(|axis| output.area[axis].bounds()));
    let interpolates = sampler.filter != Filter::Nearest;
    let room =
        |shape: &[usize]| ScratchArray::new(if interpolates { shape } else { &[0] }, working);
    let (mut numbers, mut sums) = (room(block.values.shape())?, room(&output.shape)?);
    let (numbers, sums) =
        (cast_slice_mut::<_, W>(numbers.bytes_mut()), cast_slice_mut::<_, W>(sums.bytes_mut()));
    if interpolates {
        W::load(dtype, block.values.bytes(), numbers);
    }
    // For each element, the one that it copies, if it is not interpolated.
    let (mut copies, mut valid) = (Vec::new(), ScratchArray::flags(&output.shape, false)?);
    let (flags, mut weights) = (block.flags(), [Vec::new(), Vec::new()]);
    for (row, column) in
        wanted[0].clone().flat_map(|row| wanted[1].clone().map(move |column| (row, column)))
    {
        let centre = sampler.centre([row, column]);
        let place =
            (row - wanted[0].start) * out_steps[0] + (column - wanted[1].start) * out_steps[1];
        if !(0..2).all(|at| (held[at].start as f64..held[at].end as f64).contains(&centre[at])) {
            copies.extend(out_planes.iter().map(|plane| (plane + place, None)));
            continue;
        }
        let nearest: usize =
            (0..2).map(|at| (centre[at] as usize - held[at].start) * steps[at]).sum();
        for at in (0..2).filter(|_| interpolates) {
            let window = sampler.filter.window(centre[at], sampler.widths[at]);
            let window = window.start.max(held[at].start as i64) as usize
                ..window.end.min(held[at].end as i64) as usize;
            let weigh = |from| {
                (
                    (from - held[at].start) * steps[at],
                    W::from_f64(sampler.filter.weight(from, centre[at], sampler.widths[at])),
                )
            };
            weights[at].clear();
            weights[at].extend(window.map(weigh));
        }
        for (plane, out_plane) in planes.iter().zip(&out_planes) {
            let is_valid = |at: usize| flags.is_none_or(|flags| flags[at] != 0);
            let (mut sum, mut total) = (W::zero(), W::zero());
            for &(down, upper) in weights[0].iter().filter(|_| is_valid(plane + nearest)) {
                for &(across, weight) in
                    weights[1].iter().filter(|(across, _)| is_valid(plane + down + across))
                {
                    (sum, total) = (
                        sum + numbers[plane + down + across] * upper * weight,
                        total + upper * weight,
                    );
                }
            }
            valid.bytes_mut()[out_plane + place] = is_valid(plane + nearest).into();
            match total > W::from_f64(1e-9) {
                true => sums[out_plane + place] = sum / total,
                false => copies.push((out_plane + place, Some(plane + nearest))),
            }
        }
    }
    if interpolates {
        store_nearest(sums, dtype, output.bytes);
    }
    let (blank, size) = (block.cell.padding.fill.unwrap_or(0.into()).encode(dtype)?, dtype.size());
    for (to, from) in copies {
        output.bytes[to * size..][..size].copy_from_slice(
            from.map_or(&blank[..], |from| &block.values.bytes()[from * size..][..size]),
        );
    }
    *output.valid = Some(Some(valid).filter(|valid| valid.bytes().contains(&0)));
    Ok(())
}

impl Transform for Warp {
    built_in!("warp", AnyLazy);

    fn check(&self) -> Result {
        invert(self.motion.0).map(drop)
    }

    fn along(&self, dim: &str) -> Along {
        if PLANE.contains(&dim) { Along::Mapped } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let input = &inputs[0];
        self.filter.suiting(input)?;
        input.warped(PLANE, self.matrix(input)?, [input.length(Y::NAME)?, input.length(X::NAME)?])
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let (sampler, rows, columns) =
            (self.sampler(&needs.inputs()[0])?, needs.wanted(Y::NAME)?, needs.wanted(X::NAME)?);
        let corners = [rows.start, rows.end - 1]
            .map(|y| [columns.start, columns.end - 1].map(|x| sampler.centre([y, x])));
        for (at, dim) in PLANE.into_iter().enumerate() {
            let windows = corners
                .as_flattened()
                .iter()
                .map(|centre| sampler.filter.window(centre[at], sampler.widths[at]));
            let (start, end) = windows.fold((i64::MAX, i64::MIN), |(start, end), it| {
                (start.min(it.start), end.max(it.end))
            });
            needs.read(0, dim, start.saturating_sub(1)..end.saturating_add(1))?;
        }
        Ok(())
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (sampler, block) = (self.sampler(input.info())?, &input.0[0]);
        match block.info.dtype.fits_f32() {
            true => warp_in::<f32>(&sampler, block, DType::F32, &mut output.0),
            false => warp_in::<f64>(&sampler, block, DType::F64, &mut output.0),
        }
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
