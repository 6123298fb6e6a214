//! Steps on columns of lazy arrays. None reads a sample.

use crate::array::{DType, Element};
use crate::column::{Arrays, Data};
use crate::error::Result;
use crate::schema::{ArrayType, Column, Kind, Value};
use crate::source::derived::{AnyStep, Application};
use crate::source::{AnyLazy, Item, Padding, Role};
use hashbrown::HashMap;

pub fn apply(step: &AnyStep, kind: &Kind, inputs: &[Column]) -> Result<Column> {
    let inputs = inputs.iter().map(as_arrays).collect::<Result<Vec<_>>>()?;
    // The last that was made of each first input, so that the windows of an item share one.
    let mut made = HashMap::<usize, (Application, Item)>::new();
    let mut apply = |cells: Vec<AnyLazy>| {
        let (first, application) = (cells[0].item.address(), Application::new(step, cells)?);
        if let Some((_, item)) = made.get(&first).filter(|(it, _)| it.has_inputs_of(&application)) {
            return Ok(application.cell(item.clone()));
        }
        let cell = application.cell(application.item(step)?);
        made.insert(first, (application, cell.item.clone()));
        Ok(cell)
    };
    let cells = (0..inputs[0].len()).map(|row| {
        let cells = inputs.iter().map(|input| input.cell(row)).collect::<Option<_>>();
        cells.map(&mut apply).transpose().map_err(|error: crate::Error| error.at_position(row))
    });
    let arrays = Arrays::collect(&cells.collect::<Result<Vec<_>>>()?);
    match kind {
        Kind::Array(_) => Ok(Column { kind: kind.clone(), data: Data::Arrays(arrays) }),
        _ => inputs[0].mismatch("a step that gives arrays"),
    }
}

/// A column of numbers as arrays of no dimensions.
fn as_arrays(column: &Column) -> Result<Column> {
    fn constants<T: Element + Value>(column: &Column) -> Result<Column> {
        let mut known = HashMap::new();
        let cell = |row| {
            let number = (!column.is_null(row)).then(|| column.get::<T>(row)).transpose()?;
            let constant = |it: T| {
                known
                    .entry(it.into())
                    .or_insert_with(|| AnyLazy::constant(it.into(), T::DTYPE))
                    .clone()
            };
            Ok(number.map(constant))
        };
        Column::of((0..column.len()).map(cell).collect::<Result<Vec<_>>>()?)
    }
    macro_rules! by_type {
        ($($variant:ident $ty:ty),*) => {
            match column.kind {
                Kind::Bool => constants::<bool>(column),
                $(Kind::Number(DType::$variant) => constants::<$ty>(column),)*
                _ => column.as_arrays().map(|_| column.clone()),
            }
        };
    }
    by_type!(I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64)
}

pub fn declare(column: &Column, role: Role) -> Result<Column> {
    let arrays = column.as_arrays()?.with_padding(|padding| Padding { role, ..padding });
    let kind = match &column.kind {
        Kind::Array(Some(typed)) => {
            Kind::Array(Some(ArrayType { holds_classes: role == Role::Classes, ..typed.clone() }))
        }
        untyped => untyped.clone(),
    };
    Ok(Column { kind, data: Data::Arrays(arrays) })
}

pub fn unaugmented(column: &Column) -> Result<Column> {
    let arrays = column.as_arrays()?.with_padding(|it| Padding { is_unaugmented: true, ..it });
    Ok(Column { kind: column.kind.clone(), data: Data::Arrays(arrays) })
}
