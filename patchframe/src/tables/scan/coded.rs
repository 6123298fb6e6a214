//! Reads the text of Parquet files as the codes that they store, and converts each dictionary once.

use super::PIECE_ROWS;
use super::files::{Converter, Files};
use crate::error::{Error, Result};
use crate::tables::parquet::RowGroups;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, Int32Array, Int32DictionaryArray, RecordBatch, new_null_array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::ArrowError;
use arrow_select::concat::concat;
use arrow_select::take::take;

/// Like a [`Piece`](super::Piece).
pub struct CodedPiece {
    pub rows: usize,
    pub columns: Vec<Values>,
}

/// A column's values, or codes that are never null and the values that they stand for.
#[derive(Clone)]
pub enum Values {
    Plain(ArrayRef),
    Coded(Int32DictionaryArray),
}

impl Values {
    pub fn plain(&self) -> Result<ArrayRef, ArrowError> {
        match self {
            Self::Plain(array) => Ok(array.clone()),
            Self::Coded(coded) => take(coded.values(), coded.keys(), None),
        }
    }
}

type CodedPieces = Box<dyn Iterator<Item = Result<CodedPiece>> + Send>;

pub trait CodedBlocks {
    /// Whether a column of a block is likely to come as codes.
    fn has_codes(&self, block: usize, column: usize) -> bool;

    /// As for [`Blocks::read`](super::Blocks::read), of the `kept` rows or else of all.
    fn read_coded(
        &self,
        block: usize,
        columns: &[usize],
        kept: Option<&BooleanBuffer>,
    ) -> Result<CodedPieces>;
}

/// One field that is read as codes.
struct Coded {
    converter: Converter,
    /// The last dictionary, whether a null was added to it, and its values as the field's.
    known: Option<(ArrayRef, bool, ArrayRef)>,
}

impl Coded {
    /// `None` if the field refuses a value of the dictionary, which perhaps no row has.
    fn convert(&mut self, stored: &ArrayRef) -> Option<Int32DictionaryArray> {
        let stored = stored.as_dictionary_opt::<Int32Type>()?;
        let (texts, has_nulls) = (stored.values(), stored.null_count() > 0);
        let serves = |(known, with_null, _): &(ArrayRef, bool, _)| {
            known.to_data().ptr_eq(&texts.to_data()) && (*with_null || !has_nulls)
        };
        if !self.known.as_ref().is_some_and(serves) {
            let all =
                concat(&[texts, &new_null_array(texts.data_type(), has_nulls.into())]).ok()?;
            let batch = RecordBatch::try_from_iter([("text", all)]).ok()?;
            let values = self.converter.piece(batch).ok()?.arrays.pop()?;
            self.known = Some((texts.clone(), has_nulls, values));
        }
        let values = self.known.as_ref()?.2.clone();
        if !has_nulls {
            return Some(stored.with_values(values));
        }
        let codes = stored.keys().iter().map(|code| code.unwrap_or(texts.len() as i32));
        Int32DictionaryArray::try_new(Int32Array::from_iter_values(codes), values).ok()
    }
}

impl Files {
    fn has_codes_in(&self, groups: &RowGroups, part: usize, field: usize) -> bool {
        matches!(self.stored_columns(groups.schema(), field)[..], [it] if groups.has_codes(part, it))
    }
}

impl CodedBlocks for Files {
    fn has_codes(&self, block: usize, column: usize) -> bool {
        self.row_group(block).is_some_and(|(groups, part)| self.has_codes_in(groups, part, column))
    }

    fn read_coded(
        &self,
        block: usize,
        fields: &[usize],
        kept: Option<&BooleanBuffer>,
    ) -> Result<CodedPieces> {
        let (groups, part) = self.row_group(block).expect("only row groups are read as codes");
        let path = self.path(block).to_owned();
        let converter = |fields: &[usize]| {
            self.converter(block, groups.schema(), fields).map_err(|error| error.in_file(&path))
        };
        let (mut coded, mut plain) = (Vec::new(), Vec::new());
        for (at, &field) in fields.iter().enumerate() {
            match self.has_codes_in(groups, part, field) {
                true => coded.push((at, Coded { converter: converter(&[field])?, known: None })),
                false => plain.push(field),
            }
        }
        let (all, plain) = (converter(fields)?, converter(&plain)?);
        let as_codes = Vec::from_iter(coded.iter().map(|(_, it)| it.converter.columns[0]));
        let batches = groups.read_some(part, &all.columns, &as_codes, kept, PIECE_ROWS);
        let batches = batches.map_err(|error| error.in_file(&path))?;

        let place = |column: &usize| all.columns.partition_point(|it| it < column);
        let (of_plain, of_coded): (Vec<_>, Vec<_>) =
            (plain.columns.iter().map(place).collect(), as_codes.iter().map(place).collect());
        let mut with_codes = move |batch: &RecordBatch| {
            let piece = plain.piece(batch.project(&of_plain).ok()?).ok()?;
            let mut arrays = Vec::from_iter(piece.arrays.into_iter().map(Values::Plain));
            for ((at, field), &column) in coded.iter_mut().zip(&of_coded) {
                arrays.insert(*at, Values::Coded(field.convert(batch.column(column))?));
            }
            Some(arrays)
        };
        let (first, kept, mut done) = (groups.sizes().take(part).sum(), kept.cloned(), 0);
        let mut convert = move |batch: RecordBatch| {
            let (rows, before) = (batch.num_rows(), done);
            done += rows;
            if let Some(columns) = with_codes(&batch) {
                return Ok(CodedPiece { rows, columns });
            }
            // Row by row, a fault is either named or turns out to be in no row.
            let in_block = |error: Error| {
                let among_kept = error.position().map(|at| before + at);
                let row = |at| kept.as_ref().map_or(Some(at), |kept| kept.set_indices().nth(at));
                among_kept.and_then(row).into_iter().fold(error, Error::at_position)
            };
            let piece = all.piece(batch).map_err(|error| in_block(error).after_rows(first))?;
            Ok(CodedPiece { rows, columns: piece.arrays.into_iter().map(Values::Plain).collect() })
        };
        let piece =
            move |batch: Result<_>| batch.and_then(&mut convert).map_err(|it| it.in_file(&path));
        Ok(Box::new(batches.map(piece)))
    }
}
