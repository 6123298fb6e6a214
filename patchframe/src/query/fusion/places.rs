//! Each row's place in a scan: its block's number, and then its row there.

use crate::error::Result;
use crate::tables::arrow::compact;
use crate::tables::scan::{Blocks, PIECE_ROWS, Piece, Pieces, failing};
use arrow_array::{ArrayRef, UInt32Array, UInt64Array};
use std::sync::Arc;

pub const ROW_BITS: u32 = 32;

/// Gives the places of so many more rows of a block.
pub fn numbering(block: usize) -> impl FnMut(usize) -> ArrayRef + Send {
    let mut end = (block as u64) << ROW_BITS;
    move |rows| {
        end += rows as u64;
        Arc::new(UInt64Array::from(Vec::from_iter(end - rows as u64..end)))
    }
}

/// A block in pieces of the usual size. With its `number` in the scan, each has a last column of places.
pub fn read_block(
    blocks: &dyn Blocks,
    at: usize,
    columns: &[usize],
    number: Option<usize>,
) -> Pieces {
    let mut places = number.map(numbering);
    let pieces =
        blocks.read(at, columns).unwrap_or_else(failing).flat_map(|piece| cut(piece, PIECE_ROWS));
    Box::new(pieces.map(move |piece| {
        let mut piece = piece?;
        piece.arrays.extend(places.as_mut().map(|next| next(piece.rows)));
        Ok(piece)
    }))
}

/// `piece` in pieces of at `most` so many rows.
pub fn cut(piece: Result<Piece>, most: usize) -> Pieces {
    match piece {
        Ok(Piece { rows, arrays }) if rows > most => {
            Box::new((0..rows).step_by(most).map(move |start| {
                let own =
                    UInt32Array::from_iter_values(start as u32..rows.min(start + most) as u32);
                Ok(Piece {
                    rows: own.len(),
                    arrays: arrays.iter().map(|it| copied(it, &own)).collect::<Result<_>>()?,
                })
            }))
        }
        piece => Box::new(std::iter::once(piece)),
    }
}

/// A copy of these rows that shares no buffer, since DataFusion counts a shared one in every batch.
pub fn copied(array: &ArrayRef, rows: &UInt32Array) -> Result<ArrayRef> {
    Ok(compact(&arrow_select::take::take(array, rows, None)?)?)
}
