//! The crops, flips and turns of one row, which every array in it undergoes alike.

use crate::dims::{Axis, Span};
use crate::error::{Result, bail, ensure};
use crate::source::{AnyLazy, ArrayInfo, Resolved};
use smallvec::SmallVec;
use std::borrow::Cow;

/// An array that lacks the dimensions named is left as it is.
#[derive(Clone, Debug)]
pub enum Move {
    /// `size` is in the axis's ticks. `place` is a fraction of 2⁶⁴ of the way to the far end.
    Crop {
        axis: Axis,
        size: i64,
        place: u64,
    },
    Flip {
        dim: Cow<'static, str>,
        flipped: bool,
    },
    /// From the first dimension toward the second.
    Turn {
        dims: [Cow<'static, str>; 2],
        quarters: u8,
    },
}

impl Move {
    pub fn dims(&self) -> &[Cow<'static, str>] {
        match self {
            Self::Crop { axis, .. } => std::slice::from_ref(&axis.dim),
            Self::Flip { dim, .. } => std::slice::from_ref(dim),
            Self::Turn { dims, .. } => dims,
        }
    }
}

/// Crops come before the other moves, whatever their place in the list.
#[derive(Clone, Default)]
pub struct Moves(pub Vec<Move>);

/// For each axis of the result, the axis that it comes from and whether it runs backward.
pub type Orientation = SmallVec<[(usize, bool); 4]>;

impl Moves {
    /// The part of `cell` to read. An array shorter than its crop is read whole if `ragged`.
    pub fn crop(&self, cell: &AnyLazy, ragged: bool) -> Result<Resolved> {
        let (info, mut resolved) = (cell.info()?, cell.resolve()?);
        for step in &self.0 {
            let Move::Crop { axis, size, place } = step else { continue };
            let Ok(dim) = info.dim(&axis.dim) else { continue };
            let (size, len) = (elements(axis, *size, info, &resolved)?, resolved.shape[dim]);
            let name = &axis.dim;
            ensure!(
                size <= len || ragged,
                Shape,
                "a crop of {size} does not fit {len} along `{name}`"
            );
            let places = len.saturating_sub(size) as u128 + 1;
            let start = ((u128::from(*place) * places) >> 64) as usize;
            resolved.narrow(dim, start..start + size.min(len));
        }
        Ok(resolved)
    }

    /// `None` if nothing moves.
    pub fn orient(&self, info: &ArrayInfo, shape: &[usize]) -> Result<Option<Orientation>> {
        let upright = || (0..shape.len()).map(|axis| (axis, false));
        let mut axes: Orientation = upright().collect();
        for step in &self.0 {
            match step {
                Move::Crop { .. } => {}
                Move::Flip { dim, flipped } => {
                    info.dim(dim).into_iter().for_each(|dim| axes[dim].1 ^= flipped)
                }
                Move::Turn { dims: [first, second], quarters } => {
                    match (info.dim(first), info.dim(second)) {
                        (Ok(a), Ok(b)) if shape[a] == shape[b] => (0..*quarters).for_each(|_| {
                            axes.swap(a, b);
                            axes[a].1 ^= true;
                        }),
                        (Err(_), Err(_)) => {}
                        _ => bail!(
                            Shape,
                            "a quarter turn needs one length along `{first}` and `{second}`"
                        ),
                    }
                }
            }
        }
        Ok((!axes.iter().copied().eq(upright())).then_some(axes))
    }
}

/// How many of the elements in view `ticks` span.
fn elements(axis: &Axis, ticks: i64, info: &ArrayInfo, resolved: &Resolved) -> Result<usize> {
    if axis.unit.is_samples() {
        return Ok(ticks as usize);
    }
    let (dim, scale) = (info.dim(&axis.dim)?, info.scale(axis)?);
    let span = Span::new(scale.origin, scale.origin.saturating_add(ticks));
    let samples = scale.to_samples(span, info.shape[dim] as i64)?.stop as usize;
    Ok(samples.div_ceil(resolved.spans[dim].step as usize))
}
