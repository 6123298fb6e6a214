//! The connected parts of a mask.

use crate::error::Result;
use crate::source::AnyLazy;
use crate::transform::{Has, LazyArray, Steps};
use crate::{Cols, Dataset, Dimension, Expr, Lazy, Ref, Schema, Slice, X, Y};
use std::ops::Range;

/// About so many pixels are read at a time.
const STRIP_PIXELS: usize = 1 << 22;

/// Pixels of one class that touch along their edges, as [`components`](Dataset::components) finds them.
#[derive(Schema)]
pub struct Component<S: Schema> {
    /// The row whose mask it is in.
    pub source: Ref<S>,
    /// The value of its pixels.
    pub class: i64,
    /// The box around it, in the item's coordinates.
    pub bbox: Slice<(Y, X)>,
    /// How many pixels it has.
    pub pixels: u64,
}

impl<S: Schema<Index: std::fmt::Debug>> std::fmt::Debug for Component<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { source, class, bbox, pixels } = self;
        let mut text = f.debug_struct("Component");
        text.field("source", source)
            .field("class", class)
            .field("bbox", bbox)
            .field("pixels", pixels)
            .finish()
    }
}

impl<S: Schema<Index: Clone>> Dataset<S> {
    /// A row for each connected part of each mask, in the order of their first pixels. Zero and
    /// invalid pixels are in none. A mask has one band, and is read strip by strip.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Scene { mask: Lazy<u8, (Y, X)> }
    ///
    /// let scenes = Dataset::from_rows([Scene { mask: Lazy::from_array(array![[1, 0, 1], [1, 1, 0]]) }])?;
    /// let parts = scenes.components(|c| c.mask)?;
    /// assert_eq!(parts.column(|c| c.pixels)?, array![3, 1]);
    /// assert_eq!(parts.row(0)?.bbox, Slice::new((Y(0)..Y(2), X(0)..X(2)))?);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a mask cannot be read, has several bands, or does not hold integers.
    pub fn components<A: LazyArray + Has<(Y, X)>>(
        &self,
        mask: impl FnOnce(Cols<S>) -> Expr<A> + Send,
    ) -> Result<Dataset<Component<S::Root>>>
    where
        S::Root: Schema<Index = S::Index>,
    {
        let mut all = Vec::new();
        for item in self.items(|c| mask(c).unread())? {
            let (label, mask) = item?;
            all.extend(of_mask(&label, &mask.0)?);
        }
        Dataset::from_rows(all)
    }
}

/// A part so far. It is its own `parent` until it is found to touch an earlier one.
struct Piece {
    parent: usize,
    class: i64,
    rows: Range<usize>,
    columns: Range<usize>,
    pixels: u64,
}

#[derive(Default)]
struct Pieces {
    all: Vec<Piece>,
    /// The runs of the last row, each with its piece.
    above: Vec<(Range<usize>, usize)>,
}

impl Pieces {
    fn root(&mut self, mut at: usize) -> usize {
        while self.all[at].parent != at {
            self.all[at].parent = self.all[self.all[at].parent].parent;
            at = self.all[at].parent;
        }
        at
    }

    fn grow(&mut self, at: usize, rows: &Range<usize>, columns: &Range<usize>, pixels: u64) {
        let piece = &mut self.all[at];
        piece.rows = piece.rows.start.min(rows.start)..piece.rows.end.max(rows.end);
        piece.columns = piece.columns.start.min(columns.start)..piece.columns.end.max(columns.end);
        piece.pixels += pixels;
    }

    fn join(&mut self, a: usize, b: usize) -> usize {
        let (first, later) = (a.min(b), a.max(b));
        if first != later {
            let Piece { rows, columns, pixels, .. } = &self.all[later];
            self.grow(first, &rows.clone(), &columns.clone(), *pixels);
            self.all[later].parent = first;
        }
        first
    }

    fn add_row(&mut self, row: usize, classes: &[i64]) {
        let (above, mut end) = (std::mem::take(&mut self.above), 0);
        for run in classes.chunk_by(|a, b| a == b) {
            let (class, columns, rows) = (run[0], end..end + run.len(), row..row + 1);
            end = columns.end;
            if class == 0 {
                continue;
            }
            let mut own = None;
            let touching = above[above.partition_point(|(it, _)| it.end <= columns.start)..].iter();
            for (_, piece) in touching.take_while(|(it, _)| it.start < columns.end) {
                if self.all[*piece].class == class {
                    let other = self.root(*piece);
                    own = Some(self.join(own.unwrap_or(other), other));
                }
            }
            let own = own.unwrap_or_else(|| {
                let parent = self.all.len();
                self.all.push(Piece {
                    parent,
                    class,
                    rows: rows.clone(),
                    columns: columns.clone(),
                    pixels: 0,
                });
                parent
            });
            self.grow(own, &rows, &columns, run.len() as u64);
            self.above.push((columns, own));
        }
    }
}

fn of_mask<S: Schema<Index: Clone>>(label: &S::Index, mask: &AnyLazy) -> Result<Vec<Component<S>>> {
    let has_bands = mask.info()?.axis(crate::Band::NAME).is_some();
    let plane = if has_bands { mask.squeeze(crate::Band)? } else { mask.clone() };
    let mask: Lazy<i64, (Y, X)> = plane.convert::<i64>()?.fill_invalid(0.into())?.narrow()?;
    let (shape, extent, mut pieces) = (mask.shape()?, mask.extent()?, Pieces::default());
    let (height, width) = (shape[0], shape[1].max(1));
    let strip = STRIP_PIXELS.div_ceil(width);
    for top in (0..height).step_by(strip) {
        let rows = mask.slice_relative(Y(top as i64)..Y(height.min(top + strip) as i64))?.load()?;
        let rows = rows.as_slice().expect("a new array is contiguous").chunks(width);
        (top..).zip(rows).for_each(|(row, classes)| pieces.add_row(row, classes));
    }
    let ((Y(top), X(left)), (Y(bottom), X(right))) = (extent.start(), extent.end());
    let in_item = |part: &Range<usize>, start: i64, end: i64, len: usize| {
        let step = ((end - start) as usize).div_ceil(len);
        [part.start * step, (part.end - 1) * step + 1].map(|it| start + it as i64)
    };
    let component = |piece: &Piece| {
        let ([y0, y1], [x0, x1]) = (
            in_item(&piece.rows, top, bottom, height),
            in_item(&piece.columns, left, right, width),
        );
        let bbox = Slice::new((Y(y0)..Y(y1), X(x0)..X(x1)))?;
        Ok(Component {
            source: Ref::new(label.clone()),
            class: piece.class,
            bbox,
            pixels: piece.pixels,
        })
    };
    pieces
        .all
        .iter()
        .enumerate()
        .filter(|(at, piece)| piece.parent == *at)
        .map(|(_, piece)| component(piece))
        .collect()
}
