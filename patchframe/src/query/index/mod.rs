//! The indexes that come with the library.

mod ordered;
mod z_order;
mod zone_map;

pub use ordered::Ordered;
pub use z_order::ZOrder;
pub use zone_map::ZoneMap;

use crate::dataset::{Built, Dataset, Index, IndexKeys};
use crate::error::{Result, ensure, error};
use crate::expr::{Cols, Selection, SelfContained, with_cols};
use crate::schema::Schema;

impl<S: Schema> Dataset<S> {
    /// Builds `index` over these fields, for filters that compare them with constants. It changes
    /// the rows that a filter reads, and never its answer.
    ///
    /// It lasts through verbs that leave those columns as they are, and is not saved.
    ///
    /// ```
    /// use patchframe::prelude::*;
    /// use patchframe::query::{Engine, Ordered};
    ///
    /// #[derive(Schema)]
    /// struct Pick { depth: f64 }
    ///
    /// let picks = Dataset::from_rows((0..1000).map(|at| Pick { depth: f64::from(at) }))?;
    /// let picks = picks.indexed(|c| c.depth, Ordered::new())?;
    ///
    /// let engine = Engine::new();
    /// assert_eq!(picks.defer().on(&engine).filter(|c| c.depth.ge(990.0))?.collect()?.len(), 10);
    /// assert_eq!(engine.counters().rows_read, 10);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a field is computed or has no order, or the index takes another number of fields.
    pub fn indexed<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
        index: impl Index,
    ) -> Result<Self> {
        let (mut frame, mut columns) = (self.frame().clone(), Vec::new());
        for node in with_cols::<S, _, _>(self.fields(), fields, F::selected)? {
            let stored = node.as_handle().filter(|&at| !frame.couplings.produces(at));
            let at = stored.ok_or_else(|| {
                let value = node.describe(&frame.fields);
                error!(InvalidArgument, "`{value}` is computed; `extend` or `consume` stores it")
            })?;
            columns.push(&self.frame().columns[at]);
        }
        frame.indexes.push(Built::new(Box::new(index), &columns)?.into());
        Ok(Self::from_frame(frame))
    }
}

fn exactly<'a, const N: usize>(index: &str, fields: &'a [IndexKeys]) -> Result<&'a [IndexKeys; N]> {
    let given = fields.len();
    ensure!(given == N, InvalidArgument, "`{index}` indexes {N} of the fields, not {given}");
    Ok(fields.first_chunk().expect("there are `N` fields"))
}

fn single(row: u32) -> std::ops::Range<usize> {
    row as usize..row as usize + 1
}
