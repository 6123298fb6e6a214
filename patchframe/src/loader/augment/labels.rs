//! Moves the slices of a batch as its arrays have moved.

use super::anchor::Anchor;
use super::{Augmentation, Row};
use crate::column::Slices;
use crate::dataset::cell::{Contents, cell, column_of};
use crate::dataset::{Frame, Op};
use crate::dims::{AnySlice, Axis, Dimension, X, Y};
use crate::error::{Result, ensure};
use crate::loader::inputs::Inputs;
use crate::ops::couple::SetFields;
use crate::schema::internal::for_each_row;
use crate::schema::{Column, Kind};
use crate::source::{AnyLazy, Item};
use crate::transform::frames::Timeline;
use std::sync::Arc;

/// `rows` is empty if the loader has no augmentation. An error gives its row's position.
pub fn follow(
    inputs: &Inputs,
    augmentation: &Augmentation,
    rows: &[Row<'_>],
    before: &[Column],
    after: &mut [Column],
) -> Result {
    inputs.unread().iter().try_for_each(|&number| check_delivered(inputs, before, number))?;
    inputs.unread().iter().try_for_each(|&number| check_heard(inputs, before, number))?;
    for (number, column) in before.iter().enumerate() {
        let batch = Batch { inputs, augmentation, rows, before, after };
        let moved = match column.kind {
            Kind::Slice(_) => batch.slices(column, inputs.is_planned(number)),
            Kind::Dataset(_) => batch.datasets(column, &|row| row),
            _ => continue,
        };
        if let Some(moved) = moved.map_err(|error| error.in_field(inputs.name(number)))? {
            after[number] = moved;
        }
    }
    Ok(())
}

/// Refuses boxes or points in the pixels of an array that lies otherwise than all that are read.
fn check_delivered(inputs: &Inputs, columns: &[Column], number: usize) -> Result {
    let plane = [Y::NAME, X::NAME];
    let motions = |cell: AnyLazy| {
        let info = cell
            .view_info()
            .ok()
            .filter(|info| plane.iter().all(|dim| info.axis(dim).is_some()))?;
        let all = info.placement.iter().flat_map(|placement| &placement.motions);
        Some(
            all.filter(|motion| plane.iter().any(|dim| motion.moves(dim)))
                .cloned()
                .collect::<Vec<_>>(),
        )
    };
    let checked = for_each_row(&columns[number], |row| {
        let own = columns[number].cell(row).filter(|cell| !cell.padding.is_unaugmented);
        let Some(own) = own.and_then(motions) else { return Ok(()) };
        let read = (0..columns.len()).filter(|at| !inputs.unread().contains(at));
        let mut read = read.filter_map(|at| motions(columns[at].cell(row)?)).peekable();
        ensure!(
            read.peek().is_none() || read.any(|other| other == own),
            Shape,
            "the labels would count other pixels than the batch holds; give `boxes` or `points` the \
             array with the slices and steps that are read or, to count this one's, say `unaugmented()` of it"
        );
        Ok(())
    });
    checked.map_err(|error| error.in_field(inputs.name(number)))
}

/// Refuses events in view of another stretch of a file than any that is read of it.
fn check_heard(inputs: &Inputs, columns: &[Column], number: usize) -> Result {
    let file = |cell: &AnyLazy| cell.item.origins().next().map(Item::address);
    let checked = for_each_row(&columns[number], |row| {
        let own = columns[number].cell(row).filter(|cell| !cell.padding.is_unaugmented);
        let own = own.filter(|cell| cell.info().is_ok_and(|info| info.axis(X::NAME).is_none()));
        let Some((own, Ok(line))) = own.as_ref().map(|own| (own, Timeline::of(own))) else {
            return Ok(());
        };
        let read = (0..columns.len()).filter(|at| !inputs.unread().contains(at));
        let read = read.filter_map(|at| columns[at].cell(row)).filter(|it| file(it) == file(own));
        let mut read = read.filter_map(|cell| Timeline::of(&cell).ok()).peekable();
        ensure!(
            read.peek().is_none() || read.any(|other| other.agrees_with(&line)),
            Shape,
            "the target would count other events than the batch holds; give `multi_hot` the array \
             with the slices and steps that are read or, to count this one's, say `unaugmented()` of it"
        );
        Ok(())
    });
    checked.map_err(|error| error.in_field(inputs.name(number)))
}

/// Its methods give `None` for what stays as it is.
struct Batch<'a> {
    inputs: &'a Inputs,
    augmentation: &'a Augmentation,
    rows: &'a [Row<'a>],
    before: &'a [Column],
    after: &'a [Column],
}

impl Batch<'_> {
    /// The array through which a row's slices over `axes` move.
    fn anchor(&self, row: usize, axes: &[Axis], is_planned: bool) -> Result<Option<Anchor>> {
        if self.rows.is_empty() && is_planned {
            return Ok(None);
        }
        // An array that cannot be opened fails when it is read, under its own field's name.
        let has = |cell: &AnyLazy, axis: &Axis| {
            cell.info().is_ok_and(|info| info.axis(&axis.dim).is_some())
        };
        let cells =
            self.before.iter().enumerate().filter_map(|(at, column)| Some((at, column.cell(row)?)));
        let best = cells.filter(|(_, cell)| axes.iter().any(|axis| has(cell, axis))).min_by_key(
            |(at, cell)| {
                let lacks_one = !axes.iter().all(|axis| has(cell, axis));
                (lacks_one, cell.padding.is_unaugmented, self.inputs.unread().contains(at))
            },
        );
        let Some((column, cell)) = best else { return Ok(None) };
        // What the draws left in place counts from the corner too, so that all rows agree.
        let may_move = |axis: &Axis| {
            self.augmentation.dims.contains(&&*axis.dim)
                || (self.augmentation.has_own && !is_planned)
                || self
                    .rows
                    .get(row)
                    .is_some_and(|row| row.moved.iter().any(|dim| *dim == axis.dim))
        };
        let is_augmented =
            !cell.padding.is_unaugmented && axes.iter().any(|it| has(&cell, it) && may_move(it));
        let is_stepped = cell.info()?.placement.as_ref().is_some_and(|placement| {
            placement.is_moved
                && axes.iter().any(|axis| placement.motions.iter().any(|it| it.moves(&axis.dim)))
        });
        let anchor = || Anchor::new(cell, &self.after[column].get(row)?);
        (is_augmented || (is_stepped && !is_planned)).then(anchor).transpose()
    }

    fn slices(&self, column: &Column, is_planned: bool) -> Result<Option<Column>> {
        let slices = column.as_slices()?;
        let moved: Vec<_> = for_each_row(column, |row| {
            let anchor =
                self.anchor(row, &slices.axes, is_planned)?.filter(|_| !slices.is_null(row));
            let Some(anchor) = anchor else { return Ok(None) };
            let slice = slices.get(row);
            Ok(Some(match anchor.is_view(&slice, is_planned)? {
                true => anchor.extent(&slice)?,
                false => anchor.follow(&slice)?.unwrap_or_else(|| anchor.nothing(&slice)),
            }))
        })?;
        Ok(moved.iter().any(Option::is_some).then(|| replaced(slices, moved)))
    }

    /// `row_of` tells the batch's row that each cell belongs to.
    fn datasets(&self, column: &Column, row_of: &dyn Fn(usize) -> usize) -> Result<Option<Column>> {
        let moved: Vec<_> = for_each_row(column, |at| match Contents::at(column, at)? {
            Some(cell) => {
                self.dataset(cell, row_of(at)).map_err(|error| error.enclosed("in its dataset"))
            }
            None => Ok(None),
        })?;
        if moved.iter().all(Option::is_none) {
            return Ok(None);
        }
        let or_own = |(at, moved): (usize, Option<Frame>)| match moved {
            Some(frame) => Ok(Some(Arc::new(frame))),
            None => cell(column, at),
        };
        let cells = moved.into_iter().enumerate().map(or_own).collect::<Result<Vec<_>>>()?;
        let Kind::Dataset(signature) = &column.kind else { return column.mismatch("datasets") };
        Ok(Some(column_of(cells, signature.clone())))
    }

    /// A label is dropped if it has slices that move, and all of them have left the view.
    fn dataset(&self, cell: Contents<'_>, row: usize) -> Result<Option<Frame>> {
        let (mut anchors, mut nested) = (Vec::new(), Vec::new());
        for (at, field) in cell.frame.fields.iter().enumerate() {
            match &field.kind {
                Kind::Slice(axes) => {
                    anchors.extend(self.anchor(row, axes, false)?.map(|it| (at, it)))
                }
                Kind::Dataset(_) => nested.push(at),
                _ => {}
            }
        }
        if anchors.is_empty() && nested.is_empty() {
            return Ok(None);
        }
        let changed: Vec<_> = anchors.iter().map(|it| it.0).chain(nested.iter().copied()).collect();
        let mut frame = settled(&*cell.into_frame()?, &changed)?;
        let (mut has_left, mut stays) = (vec![false; frame.len()], vec![false; frame.len()]);
        for (at, anchor) in &anchors {
            let (column, name) = (&frame.columns[*at], frame.fields[*at].name());
            let slices = column.as_slices()?;
            let moved = for_each_row(column, |label| {
                if slices.is_null(label) {
                    return Ok(None);
                }
                let (slice, moved) = (slices.get(label), anchor.follow(&slices.get(label))?);
                stays[label] |= moved.is_some();
                has_left[label] |= moved.is_none();
                Ok(Some(moved.unwrap_or_else(|| anchor.nothing(&slice))))
            });
            let moved = moved.map_err(|error| frame.name_row(error.in_field(name), None))?;
            frame.columns[*at] = replaced(slices, moved);
        }
        let mut has_changed = !anchors.is_empty();
        for at in nested {
            if let Some(moved) = self.datasets(&frame.columns[at], &|_| row)? {
                (frame.columns[at], has_changed) = (moved, true);
            }
        }
        let kept = (0..frame.len()).filter(|&label| stays[label] || !has_left[label]);
        has_changed
            .then(|| frame.take(&kept.map(|label| label as u32).collect::<Vec<_>>().into()))
            .transpose()
    }
}

/// The frame with these fields stored, and all that are made from them. An array that a box cuts
/// must go on showing what the box held.
fn settled(frame: &Frame, changed: &[usize]) -> Result<Frame> {
    let couplings = &frame.couplings;
    let is_concerned = |&at: &usize| {
        changed.contains(&at) || couplings.origins(at).any(|it| changed.contains(&it))
    };
    match (0..frame.fields.len())
        .filter(|&at| couplings.produces(at))
        .filter(is_concerned)
        .collect::<Vec<_>>()
    {
        fields if fields.is_empty() => Ok(frame.clone()),
        fields => SetFields::Consume { fields, reads: false }.run(&[frame]),
    }
}

fn replaced(slices: &Slices, moved: Vec<Option<AnySlice>>) -> Column {
    let or_own = |(row, moved): (usize, Option<_>)| {
        moved.or_else(|| (!slices.is_null(row)).then(|| slices.get(row)))
    };
    let all: Vec<_> = moved.into_iter().enumerate().map(or_own).collect();
    Slices::collect(slices.axes.to_vec(), &all.iter().map(Option::as_ref).collect::<Vec<_>>())
        .into()
}
