//! Gives a step that shrinks its input a smaller copy of it, where the file holds one.

use crate::dims::{Dimension, Span, X, Y};
use crate::error::Result;
use crate::source::AnyLazy;

/// An overview's length is rounded, so its elements may be this much larger than they are meant to be.
const ROUNDING: f64 = 1.01;

/// `cell` as its smallest overview whose elements each span no more than `coarsening` of its own.
pub fn suiting(cell: &AnyLazy, coarsening: f64) -> Result<Option<AnyLazy>> {
    let plane = [Y::NAME, X::NAME];
    let is_cut =
        cell.view.iter().any(|(axis, span)| plane.contains(&&*axis.dim) && span != Span::WHOLE);
    if coarsening <= 1.0 || is_cut {
        return Ok(None);
    }
    let (reader, mut best) = (cell.item.reader()?, None);
    // One that cannot be opened is no loss, since the full image says it all.
    for (item, small) in reader.overviews().iter().filter_map(|it| Some((it, it.info().ok()?))) {
        let mut fits = small.dtype == reader.info().dtype;
        for dim in plane {
            fits &= reader.info().length(dim)? as f64
                <= small.length(dim)? as f64 * coarsening * ROUNDING;
        }
        if fits {
            best = Some(AnyLazy { item: item.clone(), ..cell.clone() });
        }
    }
    Ok(best)
}
