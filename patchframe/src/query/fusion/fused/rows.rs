//! A piece of a scan on its way through a pipeline.

use super::{Expr, Step};
use crate::tables::scan::Values;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, NullArray, RecordBatch, RecordBatchOptions};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{Field, Schema};
use arrow_select::filter::FilterBuilder;
use datafusion::common::Result;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use std::sync::Arc;

/// Once no more than one row in this many is left, the others cost more than dropping them does.
const SPARSE: usize = 4;

/// Where a condition is true, and not false or null.
fn truth(condition: &Values) -> BooleanBuffer {
    let truth = |array: &ArrayRef| match array.nulls() {
        Some(validity) => array.as_boolean().values() & validity.inner(),
        None => array.as_boolean().values().clone(),
    };
    match condition {
        Values::Plain(array) => truth(array),
        Values::Coded(coded) => {
            let (holds, codes) = (Vec::from_iter(&truth(coded.values())), coded.keys().values());
            BooleanBuffer::collect_bool(codes.len(), |row| holds[codes[row] as usize])
        }
    }
}

pub struct Rows {
    pub len: usize,
    pub columns: Vec<Values>,
    /// The rows that have passed, unless all have.
    pub mask: Option<BooleanBuffer>,
}

impl Rows {
    pub fn passed(&self) -> usize {
        self.mask.as_ref().map_or(self.len, BooleanBuffer::count_set_bits)
    }

    pub fn apply(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Test(test) => {
                let holds = truth(&self.evaluate_all(std::slice::from_ref(test))?[0]);
                self.mask = Some(self.mask.as_ref().map_or(holds.clone(), |mask| mask & &holds));
                if self.passed() <= self.len / SPARSE {
                    self.compact()?;
                }
            }
            Step::Columns(values) => self.columns = self.evaluate_all(values)?,
        }
        Ok(())
    }

    /// Drops the rows that have not passed.
    pub fn compact(&mut self) -> Result<()> {
        let Some(mask) = self.mask.take() else { return Ok(()) };
        let filter = FilterBuilder::new(&BooleanArray::new(mask, None)).optimize().build();
        self.len = filter.count();
        for column in &mut self.columns {
            *column = match column {
                Values::Plain(array) => Values::Plain(filter.filter(array)?),
                Values::Coded(coded) => {
                    Values::Coded(filter.filter(coded)?.as_dictionary().clone())
                }
            };
        }
        Ok(())
    }

    /// An expression that can fail sees only the rows that have passed.
    pub fn evaluate_all(&mut self, values: &[Expr]) -> Result<Vec<Values>> {
        if values.iter().any(is_volatile) {
            self.compact()?;
        }
        values.iter().map(|value| self.evaluate(value)).collect()
    }

    fn evaluate(&self, value: &Expr) -> Result<Values> {
        if let Some(column) = value.downcast_ref::<Column>() {
            return Ok(self.columns[column.index()].clone());
        }
        let used = Vec::from_iter(collect_columns(value).iter().map(Column::index));
        if let [only] = used[..]
            && let Values::Coded(coded) = &self.columns[only]
            && coded.values().len() < self.len
            && !is_volatile(value)
        {
            let each = evaluate(value, vec![(only, coded.values().clone())], coded.values().len())?;
            return Ok(Values::Coded(coded.with_values(each)));
        }
        let used = used.into_iter().map(|at| Ok((at, self.columns[at].plain()?)));
        evaluate(value, used.collect::<Result<_>>()?, self.len).map(Values::Plain)
    }
}

/// `value` on `len` rows of the columns that it uses, each after its number.
fn evaluate(value: &Expr, used: Vec<(usize, ArrayRef)>, len: usize) -> Result<ArrayRef> {
    let width = used.iter().map(|(at, _)| at + 1).max().unwrap_or(0);
    let mut arrays = vec![Arc::new(NullArray::new(len)) as ArrayRef; width];
    used.into_iter().for_each(|(at, array)| arrays[at] = array);
    let field = |array: &ArrayRef| Field::new("", array.data_type().clone(), true);
    let schema = Arc::new(Schema::new(Vec::from_iter(arrays.iter().map(field))));
    let options = RecordBatchOptions::new().with_row_count(Some(len));
    value.evaluate(&RecordBatch::try_new_with_options(schema, arrays, &options)?)?.into_array(len)
}
