//! Copies chosen positions along dimensions, for the steps that take, pad and pick the nearest.

use crate::array::{AnyArray, DType, Fill, ScratchArray, Shape};
use crate::error::Result;
use crate::source::derived::{InputBlock, OutputBlock};

/// An axis, and for each position of the result along it one of the input block's, or none.
pub type Picks = (usize, Vec<Option<usize>>);

/// Writes the values and their validity. A position that is not picked holds `fill`, and is invalid.
pub fn gather(
    input: &InputBlock<'_>,
    picks: &[Picks],
    fill: Option<Fill>,
    output: &mut OutputBlock<'_>,
) -> Result {
    let blank = fill.unwrap_or(0.into()).encode(output.dtype())?;
    gather_array(&input.values, picks, &blank, output.bytes)?;
    let has_blanks = picks.iter().any(|(_, picks)| picks.contains(&None));
    *output.valid = Some(None);
    if output.wants_mask && (has_blanks || input.valid.is_some()) {
        let all = input
            .valid
            .is_none()
            .then(|| ScratchArray::flags(input.values.shape(), true))
            .transpose()?;
        let mut mask = ScratchArray::new(&output.shape, DType::Bool)?;
        for valid in input.valid.iter().chain(&all) {
            gather_array(valid, picks, &[0], mask.bytes_mut())?;
        }
        *output.valid = Some(Some(mask));
    }
    Ok(())
}

pub fn gather_array(from: &AnyArray, picks: &[Picks], blank: &[u8], to: &mut [u8]) -> Result {
    match picks {
        [] => to.copy_from_slice(from.bytes()),
        [only] => along(from, only, blank, to),
        [first, rest @ ..] => {
            let mut shape = Shape::from(from.shape());
            shape[first.0] = first.1.len();
            let mut between = ScratchArray::new(&shape, from.dtype())?;
            along(from, first, blank, between.bytes_mut());
            gather_array(&between, rest, blank, to)?;
        }
    }
    Ok(())
}

fn along(from: &AnyArray, (axis, picks): &Picks, blank: &[u8], to: &mut [u8]) {
    fn elements<const SIZE: usize>(
        from: &[u8],
        picks: &[Option<usize>],
        blank: &[u8],
        to: &mut [u8],
    ) {
        let (from, blank) = (from.as_chunks::<SIZE>().0, blank.as_chunks::<SIZE>().0[0]);
        let pairs = to.as_chunks_mut::<SIZE>().0.iter_mut().zip(picks);
        pairs.for_each(|(to, pick)| *to = pick.map_or(blank, |at| from[at]));
    }
    let slab = from.shape()[axis + 1..].iter().product::<usize>() * blank.len();
    if to.is_empty() {
        return;
    }
    let len = from.shape()[*axis] * slab;
    for (outer, to) in to.chunks_exact_mut(picks.len() * slab).enumerate() {
        let from = &from.bytes()[outer * len..][..len];
        match (slab == blank.len()).then_some(slab) {
            Some(1) => elements::<1>(from, picks, blank, to),
            Some(2) => elements::<2>(from, picks, blank, to),
            Some(4) => elements::<4>(from, picks, blank, to),
            _ => to.chunks_exact_mut(slab).zip(picks).for_each(|(to, pick)| match pick {
                Some(at) => to.copy_from_slice(&from[at * slab..][..slab]),
                None => to.chunks_exact_mut(blank.len()).for_each(|it| it.copy_from_slice(blank)),
            }),
        }
    }
}

/// The least range that holds all of `positions`.
pub fn bounds(positions: impl Iterator<Item = usize>) -> std::ops::Range<i64> {
    let (start, end) =
        positions.fold((usize::MAX, 0), |(start, end), at| (start.min(at), end.max(at + 1)));
    start.min(end) as i64..end as i64
}
