//! Turns the columns of any table into those of a struct, or of an erased dataset.

use super::names::{self, BOUNDS};
use super::text;
use crate::array::DType;
use crate::column::{Slices, Spans};
use crate::dataset::Frame;
use crate::dims::{Axis, Position, Span, Ticks};
use crate::error::{Error, Result, WarningKind, ensure, error};
use crate::schema::internal::{Layout, Validator};
use crate::schema::{Column, FieldInfo, Kind, composite};
use crate::time::Timestamp;
use crate::util::parallel;
use arrow_buffer::NullBuffer;
use hashbrown::HashSet;
use std::path::Path;
use std::sync::Arc;

/// A table that has been opened, in whatever format. Errors give the position of the row.
pub trait Cells: Sync {
    /// Empty for a column that is not part of the table.
    fn names(&self) -> &[String];
    fn rows(&self) -> usize;
    /// A plain column as `kind`, with no value changed.
    fn read(&self, at: usize, kind: &Kind) -> Result<Column>;
    /// A column as the type that suits it, and any doubt about that.
    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)>;

    /// Whether the column is stored as floats narrower than `f64`.
    fn is_coarse(&self, _at: usize) -> bool {
        false
    }

    fn describe_null(&self, _at: usize, _row: usize) -> String {
        "null".into()
    }

    /// The row's line in a text file.
    fn line(&self, _row: usize) -> Option<u64> {
        None
    }

    /// What was assumed about the file.
    fn note(&self) -> Option<&str> {
        None
    }

    fn locate(&self, error: Error) -> Error {
        match error.position().and_then(|row| self.line(row)) {
            Some(line) => error.at_line(line),
            None => error,
        }
    }
}

/// Fails with every one of `faults`, if there are any.
pub fn all_of(faults: Vec<Error>) -> Result {
    match &faults[..] {
        [] => Ok(()),
        [only] => Err(only.clone()),
        [first, ..] => {
            let each: Vec<_> = faults.iter().map(Error::to_string).collect();
            Err(Error::new(first.kind(), each.join("; ")))
        }
    }
}

/// The table as the struct of `layout`, or else erased. Warnings name `file`.
pub fn frame(cells: &dyn Cells, layout: Option<Layout>, file: Option<&Path>) -> Result<Frame> {
    let mut doubts = Vec::from_iter(cells.note().map(|note| error!(Format, "{note}")));
    let (layout, columns) = match layout {
        Some(layout) => typed(cells, &layout).map(|columns| (layout, columns))?,
        None => erased(cells, &mut doubts)?,
    };
    let mut frame =
        Frame::declared(&layout, columns, cells.rows()).map_err(|error| cells.locate(error))?;
    for doubt in doubts {
        frame.warn(WarningKind::Header, file.into_iter().fold(doubt, Error::in_file).to_string());
    }
    Ok(frame)
}

fn erased(cells: &dyn Cells, doubts: &mut Vec<Error>) -> Result<(Layout, Vec<Column>)> {
    let named: Vec<_> =
        cells.names().iter().enumerate().filter(|(_, name)| !name.is_empty()).collect();
    let mut seen = HashSet::new();
    for &(_, name) in &named {
        ensure!(seen.insert(name), Conflict, "two columns are called {}", text::quote(name));
    }
    let inferred = parallel::map(&named, |(at, _)| cells.infer(*at));
    let (mut layout, mut columns) = (Layout::default(), Vec::new());
    for ((_, name), inferred) in named.into_iter().zip(inferred) {
        let locate = |error: Error| cells.locate(error.in_field(name));
        let (column, doubt) = inferred.map_err(locate)?;
        doubts.extend(doubt.map(locate));
        layout.fields.push(FieldInfo::new(name, column.kind.clone(), column.validity().is_some()));
        columns.push(column);
    }
    Ok((layout, columns))
}

pub fn typed(cells: &dyn Cells, layout: &Layout) -> Result<Vec<Column>> {
    let wants = names::wants(&layout.fields)?;
    let (found, mut faults) = names::find(cells.names(), &wants);
    let mut rest = wants.iter().zip(found);
    let mut jobs = Vec::new();
    for (field, validate) in layout.fields.iter().zip(&layout.validators) {
        if field.is_composite() {
            continue;
        }
        let count = if let Kind::Slice(axes) = &field.kind { axes.len() * BOUNDS.len() } else { 1 };
        let own: Vec<_> = rest.by_ref().take(count).collect();
        if own.iter().all(|(want, at)| at.is_some() || !want.required) {
            jobs.push((field, validate, own.into_iter().map(|own| own.1).collect::<Vec<_>>()));
        }
    }
    let read = |(field, validate, at): &(&FieldInfo, &Validator, Vec<Option<usize>>)| {
        let Some(&first) = at.iter().flatten().next() else { return field.defaults(cells.rows()) };
        let (header, may_be_empty) = (&cells.names()[first], field.nullable || field.has_default());
        let column = match &field.kind {
            Kind::Slice(axes) => slices(cells, axes, at, may_be_empty),
            kind => plain(cells, first, kind, may_be_empty),
        };
        let column = column.and_then(|column| field.completed(column));
        let column = column.and_then(|column| validate(&column).map(|()| column));
        column.map_err(|error| cells.locate(error.in_field(header)))
    };
    let mut columns = Vec::new();
    // A scan reads small batches, on threads of its own.
    let read = match cells.rows() <= super::scan::PIECE_ROWS {
        true => jobs.iter().map(read).collect(),
        false => parallel::map(&jobs, read),
    };
    for column in read {
        column.map_or_else(|fault| faults.push(fault), |column| columns.push(column));
    }
    all_of(faults)?;
    for (at, field) in layout.fields.iter().enumerate().filter(|(_, field)| field.is_composite()) {
        let part = |part: &FieldInfo| match FieldInfo::find(&layout.fields[..at], &part.name) {
            Ok(known) => Ok(columns[known].clone()),
            Err(_) => Ok(typed(cells, &Layout::plain(vec![part.clone()]))?.remove(0)),
        };
        let parts = field.parts.iter().map(part).collect::<Result<Vec<_>>>()?;
        columns.insert(at, composite::labels(&parts)?);
    }
    Ok(columns)
}

fn plain(cells: &dyn Cells, at: usize, kind: &Kind, nullable: bool) -> Result<Column> {
    let column = match kind {
        Kind::Ref(key) => return Ok(plain(cells, at, key, nullable)?.referring(None)),
        Kind::Any => cells.infer(at).map(|inferred| inferred.0),
        _ => cells.read(at, kind),
    };
    let column = column.map_err(|error| error.in_field(&cells.names()[at]))?;
    match column.require().err().and_then(|error| error.position()).filter(|_| !nullable) {
        None => Ok(column),
        Some(row) => {
            let (wanted, found) = (text::expected(kind), cells.describe_null(at, row));
            let error =
                error!(Null, "expected {wanted}, found {found}; only an `Option` may be empty");
            Err(error.at_position(row).in_field(&cells.names()[at]))
        }
    }
}

/// The kind of the columns that hold an axis's bounds.
pub fn bound_kind(ticks: Ticks) -> Kind {
    match ticks {
        Ticks::Whole => Kind::Number(DType::I64),
        Ticks::Billionths => Kind::Number(DType::F64),
        Ticks::Instant => Kind::Timestamp,
    }
}

/// A step is always in samples, and padding is a length even between instants.
pub fn bound_ticks(axis: &Axis) -> [Ticks; 4] {
    let own = axis.unit.ticks;
    [own, own, Ticks::Whole, if own == Ticks::Instant { Ticks::Billionths } else { own }]
}

fn slices(
    cells: &dyn Cells,
    axes: &Arc<[Axis]>,
    at: &[Option<usize>],
    nullable: bool,
) -> Result<Column> {
    let (mut spans, mut validity, len) = (Vec::<Spans>::new(), None, cells.rows());
    for (axis, at) in axes.iter().zip(at.chunks(BOUNDS.len())) {
        ensure!(
            at[..2].iter().all(Option::is_some),
            SchemaMismatch,
            "a slice needs a column for its start and one for its end along `{}`",
            axis.dim
        );
        let mut bounds = [0, 0, 1, 0].map(|usual| vec![usual; len]);
        for ((bound, ticks), at) in bounds.iter_mut().zip(bound_ticks(axis)).zip(at) {
            let Some(at) = *at else { continue };
            // An `f32` is already a sample off after a few minutes of audio.
            if ticks == Ticks::Billionths && cells.is_coarse(at) {
                let coarse = error!(
                    SchemaMismatch,
                    "floats narrower than `f64` are too coarse for the bounds of a slice; to \
                     accept that, read them as `f32` and `cast` them in `between`"
                );
                return Err(coarse.in_field(&cells.names()[at]));
            }
            let column = plain(cells, at, &bound_kind(ticks), nullable)?;
            validity = NullBuffer::union(validity.as_ref(), column.validity().as_ref());
            for row in (0..len).filter(|&row| !column.is_null(row)) {
                let read = match ticks {
                    Ticks::Whole => column.get(row),
                    Ticks::Billionths => column.get::<f64>(row)?.to_ticks(),
                    Ticks::Instant => column.get::<Timestamp>(row)?.to_ticks(),
                };
                bound[row] =
                    read.map_err(|error| error.at_position(row).in_field(&cells.names()[at]))?;
            }
        }
        let [start, stop, step, padding] = &bounds;
        let span = |row: usize| Span {
            start: start[row],
            stop: stop[row],
            step: step[row],
            padding: padding[row],
        };
        let overpadded = |span: Span| {
            span.padding < 0 || span.padding.unsigned_abs() > span.stop.abs_diff(span.start)
        };
        if let Some(row) = (0..len).find(|&row| overpadded(span(row))) {
            return Err(
                error!(Format, "the padding does not lie inside its slice").at_position(row)
            );
        }
        spans.push((0..len).map(span).collect());
    }
    let slices = Slices { axes: axes.clone(), spans, validity, len };
    slices.check()?;
    Ok(slices.into())
}
