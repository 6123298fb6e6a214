//! Views of a tile array. Each rewrites the manifest, at a cost of the tiles that it keeps.

use super::TileArray;
use super::grid::cell_count;
use super::joinable;
use super::manifest::Manifest;
use super::splice::{Piece, rearrange, splice};
use crate::array::Run;
use crate::dims::{AnyBounds, AnySlice};
use crate::error::{Result, ensure};
use crate::source::{OutOfBounds, Resolved};
use std::cmp::Reverse;
use std::ops::Range;

impl TileArray {
    /// The part that `bounds` select, in samples or in a unit, with or without steps:
    /// `Utc(start)..Utc(end)`, `Metres(80.0)..`, `Time(0)..` or an [`AnySlice`].
    ///
    /// # Errors
    /// If a range is reversed, leaves the array, or is in a unit that does not ascend along its
    /// dimension.
    pub fn slice(&self, bounds: impl AnyBounds) -> Result<Self> {
        bounds.with_slice(|slice| self.sliced(slice))
    }

    fn sliced(&self, slice: &AnySlice) -> Result<Self> {
        let resolved =
            Resolved::new(&self.by_tie_points(slice)?, OutOfBounds::Error, self.outline())?;
        ensure!(
            !resolved.is_padded(),
            Unsupported,
            "a view cannot be padded; slice a cell instead"
        );
        let mut cuts: Vec<_> = resolved.region.into_iter().enumerate().collect();
        cuts.retain(|&(dim, run)| run != Run::whole(self.shape()[dim]));
        // The dimension with the most tiles goes first, so that no step copies them all.
        let counts = self.manifest().grid.counts();
        cuts.sort_by_key(|&(dim, _)| Reverse(counts[dim]));
        cuts.into_iter()
            .try_fold(self.clone(), |view, (dim, run)| view.pieces(dim, &[Piece::of(0, run)]))
    }

    /// One position along `dim`, without that dimension.
    ///
    /// # Errors
    /// If there is no such dimension or position.
    pub fn index(&self, dim: &str, index: usize) -> Result<Self> {
        self.take(dim, [index])?.squeeze(dim)
    }

    /// These positions along `dim`, in this order. They may repeat.
    ///
    /// # Errors
    /// If there is no such dimension or position.
    pub fn take(&self, dim: &str, indexes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let (number, len) = self.dim(dim)?;
        let mut pieces: Vec<Piece> = Vec::new();
        for index in indexes {
            ensure!(index < len, OutOfBounds, "the index {dim}={index} leaves the extent 0..{len}");
            match pieces.last_mut().map(|piece| &mut piece.run) {
                Some(run) if run.at(run.len) == index => run.len += 1,
                _ => pieces.push(Piece::of(0, index..index + 1)),
            }
        }
        self.pieces(number, &pieces)
    }

    /// The array backwards along `dim`.
    ///
    /// # Errors
    /// If there is no such dimension.
    pub fn flip(&self, dim: &str) -> Result<Self> {
        let (dim, len) = self.dim(dim)?;
        self.pieces(dim, &[Piece { reversed: true, ..Piece::of(0, 0..len) }])
    }

    /// Moves every element `shift` places along `dim`. Those that leave come back at the other end.
    ///
    /// # Errors
    /// If there is no such dimension.
    pub fn roll(&self, dim: &str, shift: isize) -> Result<Self> {
        let (dim, len) = self.dim(dim)?;
        let first = len - shift.checked_rem_euclid(len as isize).unwrap_or(0) as usize;
        self.pieces(dim, &[Piece::of(0, first..len), Piece::of(0, 0..first)])
    }

    /// The whole array `times` over, end to end along `dim`.
    ///
    /// # Errors
    /// If there is no such dimension, or the result passes [`limits::TILES`](crate::limits::TILES).
    pub fn repeat(&self, dim: &str, times: usize) -> Result<Self> {
        let (dim, len) = self.dim(dim)?;
        cell_count(self.manifest().grid.counts().iter().map(|&n| n.max(1)).chain([times]))?;
        self.pieces(dim, &vec![Piece::of(0, 0..len); times])
    }

    /// The array without the positions `range` along `dim`.
    ///
    /// # Errors
    /// If there is no such dimension, or `range` is reversed or leaves it.
    pub fn delete(&self, dim: &str, range: Range<usize>) -> Result<Self> {
        let (number, len) = self.dim(dim)?;
        check_range(dim, &range, len)?;
        self.pieces(number, &[Piece::of(0, 0..range.start), Piece::of(0, range.end..len)])
    }

    /// The parts before, between and after the positions `at` along `dim`.
    ///
    /// # Errors
    /// If there is no such dimension, or the positions descend or leave it.
    pub fn split(&self, dim: &str, at: impl IntoIterator<Item = usize>) -> Result<Vec<Self>> {
        let ((number, len), mut start) = (self.dim(dim)?, 0);
        let part = |end| {
            let range = std::mem::replace(&mut start, end)..end;
            check_range(dim, &range, len)?;
            self.pieces(number, &[Piece::of(0, range)])
        };
        at.into_iter().chain([len]).map(part).collect()
    }

    /// `arrays` end to end along `dim`, however each is tiled.
    ///
    /// Where their clocks do not meet, the result has an empty gap, which no window crosses.
    ///
    /// # Errors
    /// If there are none, or they differ in element type, dimensions, any other length or start, or
    /// what their values mean. Rasters must abut in this order, or along bands cover the same ground.
    pub fn concat<'a>(dim: &str, arrays: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let arrays: Vec<_> = arrays.into_iter().collect();
        let dim = joinable::dim(&arrays, dim)?;
        let pieces = arrays.iter().enumerate().map(|(at, it)| Piece::of(at, 0..it.shape()[dim]));
        Self::spliced(&arrays, dim, &pieces.collect::<Vec<_>>())
    }

    /// This array and then `other`, along `dim`.
    ///
    /// # Errors
    /// As for [`concat`](Self::concat).
    pub fn append(&self, dim: &str, other: &Self) -> Result<Self> {
        Self::concat(dim, [self, other])
    }

    /// This array with `other` put in before the position `at` along `dim`.
    ///
    /// # Errors
    /// As for [`concat`](Self::concat), or if `at` is past the end.
    pub fn insert(&self, dim: &str, at: usize, other: &Self) -> Result<Self> {
        let number = joinable::dim(&[self, other], dim)?;
        let (len, added) = (self.shape()[number], other.shape()[number]);
        check_range(dim, &(at..at), len)?;
        let pieces = [Piece::of(0, 0..at), Piece::of(1, 0..added), Piece::of(0, at..len)];
        Self::spliced(&[self, other], number, &pieces)
    }

    /// `arrays` side by side, along a new dimension `dim` that is number `position`.
    ///
    /// # Errors
    /// As for [`new_axis`](Self::new_axis) and [`concat`](Self::concat).
    pub fn stack<'a>(
        dim: &str,
        position: usize,
        arrays: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Self> {
        let arrays = arrays.into_iter().map(|array| array.new_axis(dim, position));
        Self::concat(dim, &arrays.collect::<Result<Vec<_>>>()?)
    }

    /// Adds a dimension `dim` of length 1, as number `position`.
    ///
    /// # Errors
    /// If the name is taken, or the position is past the last.
    pub fn new_axis(&self, dim: &str, position: usize) -> Result<Self> {
        let rank = self.shape().len();
        ensure!(
            position <= rank,
            InvalidArgument,
            "{position} is past the last of {rank} dimensions"
        );
        let mut order: Vec<_> = (0..rank).map(Some).collect();
        order.insert(position, None);
        self.rearranged(&order, dim)
    }

    /// Removes the dimension `dim`, of length 1.
    ///
    /// # Errors
    /// If there is no such dimension, or it has another length.
    pub fn squeeze(&self, dim: &str) -> Result<Self> {
        let (number, len) = self.dim(dim)?;
        ensure!(len == 1, Shape, "`{dim}` has length {len}, so it cannot be removed");
        let kept = (0..self.shape().len()).filter(|&other| other != number);
        self.rearranged(&kept.map(Some).collect::<Vec<_>>(), "")
    }

    /// The array with its dimensions in this order.
    ///
    /// # Errors
    /// Unless each dimension is named once.
    pub fn transpose(&self, dims: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let dims = self.one_for_each_dim(dims)?;
        let order = dims.iter().map(|dim| self.outline().dim(dim).map(Some));
        self.rearranged(&order.collect::<Result<Vec<_>>>()?, "")
    }

    /// The array with new names for its dimensions.
    ///
    /// # Errors
    /// Unless there is a different name for each.
    pub fn with_dims(&self, dims: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let header = self.manifest().header.renamed(Some(self.one_for_each_dim(dims)?), Some)?;
        Self::new(Manifest { header, ..self.manifest().clone() }, self.fill)
    }

    /// The number and the length of a dimension.
    pub(super) fn dim(&self, name: &str) -> Result<(usize, usize)> {
        self.outline().dim(name).map(|dim| (dim, self.shape()[dim]))
    }

    pub(super) fn pieces(&self, dim: usize, pieces: &[Piece]) -> Result<Self> {
        Self::spliced(&[self], dim, pieces)
    }

    fn spliced(arrays: &[&Self], dim: usize, pieces: &[Piece]) -> Result<Self> {
        let parts: Vec<_> = arrays.iter().map(|array| array.manifest()).collect();
        let mut fills = arrays.iter().filter_map(|array| array.fill);
        let fill = fills.next();
        ensure!(
            fills.all(|it| Some(it) == fill),
            Conflict,
            "the arrays have different fill values"
        );
        if arrays.len() == 1 {
            return Self::new(splice(&parts, dim, pieces)?, fill);
        }
        joinable::check_headers(arrays, dim, pieces)?;
        let joined = splice(&parts, dim, pieces)?;
        joinable::check_clocks(arrays, dim, &joined)?;
        Self::new(joined, fill)
    }

    /// Dimensions keep their names, and a new one is called `new`.
    fn rearranged(&self, order: &[Option<usize>], new: &str) -> Result<Self> {
        let name = |from: &Option<usize>| from.map_or(new, |dim| &self.outline().dims[dim]);
        let dims = distinct(order.iter().map(name))?;
        Self::new(rearrange(self.manifest(), order, Some(dims))?, self.fill)
    }

    fn one_for_each_dim(&self, dims: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<String>> {
        let (dims, rank) = (distinct(dims)?, self.shape().len());
        ensure!(dims.len() == rank, InvalidArgument, "{dims:?} does not name {rank} dimensions");
        Ok(dims)
    }
}

fn check_range(dim: &str, range: &Range<usize>, len: usize) -> Result {
    ensure!(range.start <= range.end, InvalidArgument, "{dim}={range:?} starts after it stops");
    ensure!(range.end <= len, OutOfBounds, "{dim}={range:?} leaves the extent 0..{len}");
    Ok(())
}

fn distinct(names: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for name in names.into_iter().map(|name| name.as_ref().to_owned()) {
        ensure!(!all.contains(&name), InvalidArgument, "the dimension `{name}` is named twice");
        all.push(name);
    }
    Ok(all)
}
