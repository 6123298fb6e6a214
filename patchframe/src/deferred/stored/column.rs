//! Any column as a plain Arrow array, and the little that must be known to read it back.

use super::arrays::{self, Catalogue};
use super::slices::{self, Bounds, as_struct, gather};
use super::subsets;
use super::values::{self, unexpected};
use crate::column::{Data, Slices};
use crate::dataset::Frame;
use crate::dataset::cell::{Contents, column_of};
use crate::dims::Span;
use crate::error::{Result, ensure, error};
use crate::schema::{ArrayType, Column, Identity, Kind, Labels, Signature};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, ArrayRef, BooleanArray, UInt32Array};
use arrow_buffer::BooleanBuffer;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Form {
    Values(Kind),
    /// The array holds the labels pointed at.
    References {
        identity: Option<Identity>,
        labels: Box<Form>,
    },
    /// The array is a struct of bounds. Slices over no axes are `true`, since no struct is empty.
    Slices(Vec<Bounds>),
    Arrays {
        declared: Option<ArrayType>,
        catalogue: Catalogue,
    },
    /// The array holds positions among the cells.
    Datasets {
        signature: Option<Arc<Signature>>,
        cells: Vec<Arc<Frame>>,
    },
    /// The array holds lists: a position among the frames, and then those of the cell's rows in it.
    Subsets {
        signature: Option<Arc<Signature>>,
        frames: Vec<Arc<Frame>>,
    },
}

impl Form {
    pub fn write(column: &Column) -> Result<(ArrayRef, Self)> {
        Ok(match (&column.data, &column.kind) {
            (Data::Plain(array), kind) => (values::write(array, kind)?, Self::Values(kind.clone())),
            (Data::Refs(refs), _) => {
                let (array, labels) = Self::write(&refs.pool.column().take(&refs.at)?)?;
                (array, Self::References { identity: refs.pool.identity(), labels: labels.into() })
            }
            (Data::Slices(slices), _) => {
                let mut members = Vec::new();
                let (bounds, validity) = (slices::write(slices, &mut members), column.validity());
                let array = match members.is_empty() {
                    true => {
                        Arc::new(BooleanArray::new(BooleanBuffer::new_set(slices.len), validity))
                    }
                    false => gather(members, validity)?,
                };
                (array, Self::Slices(bounds))
            }
            (Data::Arrays(cells), Kind::Array(declared)) => {
                let (array, catalogue) = arrays::write(cells)?;
                (array, Self::Arrays { declared: declared.clone(), catalogue })
            }
            (Data::Datasets(all), Kind::Dataset(signature))
                if all.pool.iter().any(|cell| Contents::of(cell).rows.is_some()) =>
            {
                let (array, frames) = subsets::write(column)?;
                (array, Self::Subsets { signature: signature.clone(), frames })
            }
            (Data::Datasets(all), Kind::Dataset(signature)) => {
                let (mut cells, mut known) = (Vec::new(), HashMap::new());
                let mut place = |at: u32| {
                    *known.entry(at).or_insert_with(|| {
                        cells.push(Contents::of(&all.pool[at as usize]).frame);
                        cells.len() as u32 - 1
                    })
                };
                let at: UInt32Array = all.at.iter().map(|at| at.map(&mut place)).collect();
                (Arc::new(at), Self::Datasets { signature: signature.clone(), cells })
            }
            _ => return column.mismatch("cells of the column's own type"),
        })
    }

    pub fn read(&self, array: &ArrayRef) -> Result<Column> {
        let len = array.len();
        Labels::check_count(len)?;
        Ok(match self {
            Self::Values(kind) => Column::plain(kind.clone(), values::read(array, kind)?),
            Self::References { identity, labels } => {
                let labels = labels.read(array)?;
                ensure!(labels.kind.is_scalar(), Format, "`{}` cannot be an index", labels.kind);
                labels.referring(*identity)
            }
            Self::Slices(bounds) => {
                let slices = match bounds.is_empty() {
                    true if array.as_boolean_opt().is_some() => Slices::whole(len),
                    _ => slices::read(bounds, as_struct(array)?, Span::new(0, 0))?,
                };
                Slices { validity: array.nulls().cloned(), ..slices }.into()
            }
            Self::Arrays { declared, catalogue } => Column {
                kind: Kind::Array(declared.clone()),
                data: Data::Arrays(arrays::read(array, catalogue)?),
            },
            Self::Datasets { signature, cells } => {
                let at = array.as_primitive_opt::<UInt32Type>();
                let at = at.ok_or_else(|| unexpected(array, "positions of datasets"))?;
                let cell = |at: u32| {
                    let missing = || error!(Format, "there is no dataset number {at}");
                    cells.get(at as usize).cloned().ok_or_else(missing)
                };
                let cells = at.iter().map(|at| at.map(cell).transpose());
                column_of(cells.collect::<Result<Vec<_>>>()?, signature.clone())
            }
            Self::Subsets { signature, frames } => {
                Column { kind: Kind::Dataset(signature.clone()), ..subsets::read(array, frames)? }
            }
        })
    }
}
