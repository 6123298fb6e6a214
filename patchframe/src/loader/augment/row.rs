//! The arrays of one row, which augmentation changes together.

use crate::batch::Shortfall;
use crate::dims::{Band, Channel, Class, Dimension, Dims, Distance, Frequency, Time, X, Y, Z};
use crate::error::{Error, Result, bail, error};
use crate::loader::inputs::Inputs;
use crate::source::{AnyLazy, ArrayInfo, OutOfBounds};
use std::fmt;

/// The arrays of one row, unread, as [`augment`](super::Augment::augment) is given them.
///
/// An array that is declared `unaugmented()` is not among them.
pub struct Row<'a> {
    /// One for each column of the batch.
    pub(super) arrays: Vec<Option<AnyLazy>>,
    pub(super) drawn: Vec<(&'static str, f64)>,
    pub(super) shortfalls: Vec<Shortfall>,
    /// The dimensions along which it has been cropped or moved.
    pub(super) moved: Vec<String>,
    /// The columns that move with the others, and whose values nobody sees.
    unread: &'a [usize],
    inputs: &'a Inputs,
}

/// An array that a change concerns: its column, and the header of its view.
pub(super) type Member = (usize, ArrayInfo);

const KNOWN_DIMS: [&str; 9] = [
    Class::NAME,
    Frequency::NAME,
    Band::NAME,
    Z::NAME,
    Y::NAME,
    X::NAME,
    Channel::NAME,
    Time::NAME,
    Distance::NAME,
];

impl<'a> Row<'a> {
    pub(super) fn new(
        arrays: Vec<Option<AnyLazy>>,
        unread: &'a [usize],
        inputs: &'a Inputs,
    ) -> Self {
        Self {
            arrays,
            drawn: Vec::new(),
            shortfalls: Vec::new(),
            moved: Vec::new(),
            unread,
            inputs,
        }
    }

    /// The length in view along a dimension, of the first array that has it. `None` if none does.
    ///
    /// # Errors
    /// If an array cannot be opened.
    pub fn length<D: Dimension>(&self, _along: fn(i64) -> D) -> Result<Option<usize>> {
        for (column, cell) in self.cells() {
            let length = || {
                cell.info()?.axis(D::NAME).map(|axis| Ok(cell.resolve()?.shape[axis])).transpose()
            };
            if let Some(len) = length().map_err(|error| self.in_column(error, column))? {
                return Ok(Some(len));
            }
        }
        Ok(None)
    }

    /// Moves every array that has the dimensions `A` with a geometric step. Labels follow.
    ///
    /// # Errors
    /// If the arrays do not cover the same ground, one might have to move and lacks the dimensions,
    /// or `step` fails.
    pub fn move_along<A: Dims>(&mut self, step: impl Fn(&AnyLazy) -> Result<AnyLazy>) -> Result {
        let axes = A::axes();
        self.move_dims(&axes.iter().map(|axis| &*axis.dim).collect::<Vec<_>>(), step)
    }

    /// Changes the values of the model's input, and of no label: each array that `rgb` or `grey`
    /// has made or, if there is none, the first array that does not hold classes.
    ///
    /// # Errors
    /// If there is no such array, or it holds integers that may be classes, or `step` fails.
    pub fn change_input(&mut self, step: impl Fn(&AnyLazy) -> Result<AnyLazy>) -> Result {
        self.input_columns()?.into_iter().try_for_each(|column| self.change(column, &step))
    }

    /// Records a parameter that was drawn, for [`drawn`](crate::loader::Batches::drawn).
    pub fn note(&mut self, name: &'static str, value: f64) {
        self.drawn.push((name, value));
    }

    fn cells(&self) -> impl Iterator<Item = (usize, &AnyLazy)> {
        let cells = self
            .arrays
            .iter()
            .enumerate()
            .filter_map(|(column, cell)| Some((column, cell.as_ref()?)));
        cells.filter(|(_, cell)| !cell.padding.is_unaugmented)
    }

    pub(super) fn cell(&self, column: usize) -> &AnyLazy {
        self.arrays[column].as_ref().expect("only columns with an array are members")
    }

    pub(super) fn in_column(&self, error: Error, column: usize) -> Error {
        let error = error.in_field(self.inputs.name(column));
        self.cell(column).item.with_context(error)
    }

    fn headers(&self) -> Result<Vec<Member>> {
        let header = |(column, cell): (usize, &AnyLazy)| {
            cell.view_info()
                .map(|info| (column, info))
                .map_err(|error| self.in_column(error, column))
        };
        self.cells().map(header).collect()
    }

    pub(super) fn change(
        &mut self,
        column: usize,
        step: impl FnOnce(&AnyLazy) -> Result<AnyLazy>,
    ) -> Result {
        self.arrays[column] =
            Some(step(self.cell(column)).map_err(|error| self.in_column(error, column))?);
        Ok(())
    }

    pub(super) fn input_columns(&self) -> Result<Vec<usize>> {
        let mut headers = self.headers()?;
        headers.retain(|(column, _)| !self.unread.contains(column));
        let pictures: Vec<_> = headers
            .iter()
            .filter(|(_, info)| info.meaning().is_picture && !info.holds_classes())
            .map(|it| it.0)
            .collect();
        match headers.iter().find(|(_, info)| !info.holds_classes()) {
            _ if !pictures.is_empty() || headers.is_empty() => Ok(pictures),
            Some((column, info)) if info.holds_quantities() => Ok(vec![*column]),
            Some((column, _)) => {
                let unsaid = error!(
                    InvalidArgument,
                    "the values may be classes, which must not be changed; say `classes()` of a mask, `rgb()` of a picture, or `quantities()` of other measurements"
                );
                Err(self.in_column(unsaid, *column))
            }
            None => bail!(
                InvalidArgument,
                "every array of the batch holds classes, so none can be changed"
            ),
        }
    }

    /// The arrays that have any of `dims`, which cover the same ground.
    pub(super) fn members(&mut self, dims: &[&str]) -> Result<Vec<Member>> {
        for dim in dims {
            self.moved
                .extend((!self.moved.iter().any(|own| own == dim)).then(|| (*dim).to_owned()));
        }
        let mut members = self.headers()?;
        let is_member = |info: &ArrayInfo| dims.iter().any(|dim| info.axis(dim).is_some());
        let Some((first_column, first)) = members.iter().find(|(_, info)| is_member(info)) else {
            return Ok(Vec::new());
        };
        for (column, other) in members.iter().filter(|(column, _)| column != first_column) {
            let shared: Vec<_> = dims
                .iter()
                .copied()
                .filter(|dim| first.axis(dim).and(other.axis(dim)).is_some())
                .collect();
            let check = || match first
                .grid_difference(other, &shared)?
                .filter(|it| !it.is_only_resolution)
            {
                Some(how) => {
                    let (own, theirs) = (&self.cell(*first_column).item, &self.cell(*column).item);
                    bail!(
                        Shape,
                        "one crop or move cannot align {own} with {theirs}: {how}. If one is not to move, say `unaugmented()` of it"
                    )
                }
                None => check_may_stay(other, first, dims),
            };
            check().map_err(|error| self.in_column(error, *column))?;
        }
        members.retain(|(_, info)| is_member(info));
        Ok(members)
    }

    pub(super) fn move_dims(
        &mut self,
        dims: &[&str],
        step: impl Fn(&AnyLazy) -> Result<AnyLazy>,
    ) -> Result {
        self.members(dims)?.into_iter().try_for_each(|(column, _)| self.change(column, &step))
    }

    /// For a step that keeps the shape. If a field is `padded` along one of `dims`, only the data of
    /// each array moves, and a window's padding ends up behind it.
    pub(super) fn reorient(
        &mut self,
        dims: &[&str],
        step: impl Fn(&AnyLazy) -> Result<AnyLazy>,
    ) -> Result {
        if !dims.iter().any(|dim| self.inputs.pads(dim)) {
            return self.move_dims(dims, step);
        }
        self.move_dims(dims, |cell| {
            let (info, view) = (cell.info()?, cell.resolve()?);
            let (mut data, mut whole) = (view.clone(), crate::dims::AnySlice::new());
            for (axis, real) in
                view.real().enumerate().filter(|(axis, _)| dims.contains(&&*info.dims[*axis]))
            {
                data.narrow(axis, real);
                whole = whole.samples(&info.dims[axis], Some(0), Some(view.shape[axis] as i64))?;
            }
            let moved = step(&cell.with_view(&data)?)?.out_of_bounds(OutOfBounds::Pad);
            Ok(AnyLazy { padding: moved.padding, ..moved.slice(&whole)? })
        })
    }
}

/// Refuses an array that lacks one of `dims`, if a dimension of its own might stand for that.
fn check_may_stay(array: &ArrayInfo, moving: &ArrayInfo, dims: &[&str]) -> Result {
    let is_foreign =
        |(dim, _): &(&str, &usize)| !KNOWN_DIMS.contains(dim) && moving.axis(dim).is_none();
    let foreign: Vec<_> = array.dims().zip(array.shape()).filter(is_foreign).collect();
    for dim in dims.iter().filter(|dim| array.axis(dim).is_none()) {
        let may_stay = match foreign[..] {
            [] => true,
            // One dimension is no picture, and lies along one only if it is as long.
            [(_, len)]
                if [Y::NAME, X::NAME].contains(dim)
                    && array.axis(Y::NAME).or(array.axis(X::NAME)).is_none() =>
            {
                moving.length(dim).ok() != Some(*len)
            }
            _ => false,
        };
        if !may_stay {
            let own = array.dims.join(", ");
            bail!(
                SchemaMismatch,
                "the row moves along `{dim}`, and the dimensions ({own}) do not show whether this array must too; name them with `with_dims`, or say `unaugmented()`"
            );
        }
    }
    Ok(())
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.cells().map(|(_, cell)| cell)).finish()
    }
}
