//! The pieces of one block of a pipeline's scan.

use super::groups::plain;
use super::rows::Rows;
use super::{Pipeline, Step};
use crate::query::fusion::errors::raise;
use crate::query::fusion::places::{ROW_BITS, numbering};
use crate::tables::scan::{CodedPiece, Values};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, ArrayRef, NullArray};
use arrow_buffer::BooleanBufferBuilder;
use arrow_select::concat::concat;
use datafusion::common::Result;
use datafusion::physical_expr::utils::collect_columns;
use std::sync::Arc;

pub type Pieces = Box<dyn Iterator<Item = Result<Rows>> + Send>;

impl Pipeline {
    /// The tests that come before any other step.
    pub(super) fn first_tests(&self) -> &[Step] {
        &self.steps[..self.steps.iter().take_while(|it| matches!(it, Step::Test(_))).count()]
    }

    /// These of the scan's columns, in the `kept` rows of a block or else in all.
    fn read(
        &self,
        block: usize,
        columns: &[usize],
        kept: Option<&arrow_buffer::BooleanBuffer>,
    ) -> Result<impl Iterator<Item = Result<Rows>> + Send + use<>> {
        let stored = Vec::from_iter(columns.iter().map(|&at| self.scanning.columns[at]));
        let blocks = self.scanning.blocks.coded().expect("only such a scan is fused");
        let rows = |piece: crate::Result<CodedPiece>| {
            let CodedPiece { rows, columns } = piece.map_err(raise)?;
            Ok(Rows { len: rows, columns, mask: None })
        };
        Ok(blocks.read_coded(block, &stored, kept).map_err(raise)?.map(rows))
    }

    /// `columns` of all rows of a block, and then their places if those are `wanted`.
    fn read_placed(&self, block: usize, columns: &[usize], wanted: bool) -> Result<Pieces> {
        let (mut places, counted) = (wanted.then(|| numbering(block)), self.counted.clone());
        Ok(Box::new(self.read(block, columns, None)?.map(move |rows| {
            let mut rows = rows?;
            counted.iter().for_each(|engine| engine.count(|it| it.rows_read += rows.len as u64));
            rows.columns.extend(places.as_mut().map(|next| Values::Plain(next(rows.len))));
            Ok(rows)
        })))
    }

    pub(super) fn read_all(&self, block: usize) -> Result<Pieces> {
        let all = Vec::from_iter(0..self.scanning.columns.len());
        self.read_placed(block, &all, self.scanning.has_places)
    }

    /// Reads the columns of the first tests, and then the others in the rows that pass them. Gives
    /// those rows, and how many there were before.
    pub(super) fn read_passing(&self, block: usize) -> Result<(Pieces, usize)> {
        let width = self.scanning.columns.len();
        let is_tested = |at: &usize| {
            self.first_tests().iter().any(|step| {
                matches!(step, Step::Test(it) if collect_columns(it).iter().any(|it| it.index() == *at))
            })
        };
        let (tested, others): (Vec<_>, Vec<_>) = (0..width).partition(is_tested);
        let (mut passing, mut len) = (Vec::new(), 0);
        for rows in self.read_placed(block, &tested, true)? {
            let mut rows = rows?;
            len += rows.len;
            for &at in &others {
                rows.columns.insert(at, Values::Plain(Arc::new(NullArray::new(rows.len))));
            }
            self.first_tests().iter().try_for_each(|test| rows.apply(test))?;
            rows.compact()?;
            passing.extend((rows.len > 0).then(|| plain(&rows.columns)).transpose()?);
        }
        if passing.is_empty() {
            return Ok((Box::new(std::iter::empty()), len));
        }
        let whole = |at: usize| Ok(concat(&Vec::from_iter(passing.iter().map(|it| &*it[at])))?);
        let mut known = (0..=width).map(whole).collect::<Result<Vec<ArrayRef>>>()?;
        let mut kept = BooleanBufferBuilder::new(len);
        kept.append_n(len, false);
        for place in known[width].as_primitive::<UInt64Type>().values() {
            kept.set_bit((place % (1 << ROW_BITS)) as usize, true);
        }
        known.truncate(width + usize::from(self.scanning.has_places));
        let (pieces, mut done) = (self.read(block, &others, Some(&kept.finish()))?, 0);
        let joined = move |rows: Result<Rows>| {
            let Rows { len, columns: late, .. } = rows?;
            let mut columns =
                Vec::from_iter(known.iter().map(|it| Values::Plain(it.slice(done, len))));
            others.iter().zip(late).for_each(|(&at, values)| columns[at] = values);
            done += len;
            Ok(Rows { len, columns, mask: None })
        };
        Ok((Box::new(pieces.map(joined)), len))
    }
}
