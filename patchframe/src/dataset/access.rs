//! Reading rows. Every read applies the couplings, and removes none.

use super::{Bound, Dataset, Frame};
use crate::error::{Result, ensure, error};
use crate::expr::{Cols, Func, Node, Selection, SelfContained, with_cols};
use crate::schema::internal::{BatchReader, RowReader, Stacker};
use crate::schema::{Column, Schema};
use crate::util::debug::opaque_debug;
use arrow_array::Array;
use std::ops::Range;
use std::sync::Arc;

/// The rows that an iterator evaluates at once, where that reads no samples.
const BLOCK_ROWS: usize = 1024;

impl<S: Schema> Dataset<S> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.frame().len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The row with this index value. Its arrays stay lazy.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Site { #[patchframe(index)] name: String, height: u32 }
    ///
    /// let sites = [("fen", 2), ("oak", 40)].map(|(name, height)| Site { name: name.into(), height });
    /// let sites = Dataset::from_rows(sites)?;
    /// assert_eq!(sites.get("oak")?.height, 40);
    /// assert!(sites.get("elm").is_err());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such row, or a coupling fails on it.
    #[doc(alias = "loc")]
    pub fn get(&self, label: impl Into<S::Index>) -> Result<S> {
        let label = Column::of([label.into()])?;
        let position = self.frame().labels.positions(&label)?;
        ensure!(position.is_valid(0), MissingRow, "no row has the index value {}", label.quoted(0));
        self.row(position.value(0) as usize)
    }

    /// The row at this position. Its arrays stay lazy.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.row(1)?.site, "oak");
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such row, or a coupling fails on it.
    #[doc(alias = "iloc")]
    pub fn row(&self, position: usize) -> Result<S> {
        let mut rows = self.rows()?;
        rows.rows = position..self.len().min(position.saturating_add(1));
        let len = self.len();
        rows.next()
            .unwrap_or_else(|| Err(error!(MissingRow, "there is no row {position} among {len}")))
    }

    /// Every row in order. Arrays stay lazy.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// for call in calls.rows()? {
    ///     assert!(call?.score > 0.0);
    /// }
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the couplings pass the limits on an expression. A bad row is an error of its own item.
    pub fn rows(&self) -> Result<Values<S>> {
        let frame = self.frame();
        let bound = Bound { fields: frame.fields.clone(), ..frame.bind(&frame.field_nodes())? };
        Ok(Values::new(&self.state.frame, bound, S::read))
    }

    /// The index value of every row, in order.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Site { #[patchframe(index)] name: String, height: u32 }
    ///
    /// let sites = [("fen", 2), ("oak", 40)].map(|(name, height)| Site { name: name.into(), height });
    /// let sites = Dataset::from_rows(sites)?;
    /// assert_eq!(sites.labels()?, ["fen", "oak"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an index value is not a valid value of a type of your own.
    pub fn labels(&self) -> Result<Vec<S::Index>> {
        let labels = self.frame().labels.column();
        (0..labels.len()).map(|row| labels.get(row)).collect()
    }

    /// The chosen values, with one row's arrays read at a time.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// for samples in traces.values(|c| c.samples)? {
    ///     assert_eq!(samples?.sum(), 21);
    /// }
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the expression is faulty. A bad row is an error of its own item, and iteration goes on.
    pub fn values<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<Values<F::Loaded>> {
        Ok(Values::new(&self.state.frame, self.bind(fields)?, F::load))
    }

    /// Like [`values`](Self::values), with each row's index value.
    ///
    /// # Errors
    /// As for `values`.
    pub fn items<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<Values<(S::Index, F::Loaded)>> {
        let mut nodes = with_cols::<S, _, _>(&self.frame().fields, fields, F::selected)?;
        nodes.insert(0, Node::leaf(Func::Label));
        let bound = self.frame().bind(&nodes)?;
        Ok(Values::new(&self.state.frame, bound, |row| Ok((row.take()?, F::load(row)?))))
    }

    /// The chosen values of all rows, stacked as one batch.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let (sites, scores) = calls.column(|c| (c.site, c.score))?;
    /// assert_eq!((&*sites[1], scores[1]), ("oak", 0.9));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row cannot be read, or arrays differ in shape.
    pub fn column<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<F::Batch> {
        self.frame().stacked::<F>(&self.bind(fields)?)
    }

    /// Runs a closure that selects values, and makes them ready to evaluate.
    pub(crate) fn bind<F: Selection>(&self, fields: impl FnOnce(Cols<S>) -> F) -> Result<Bound> {
        self.frame().bind(&with_cols::<S, _, _>(&self.frame().fields, fields, F::selected)?)
    }
}

impl Frame {
    pub fn stacked<F: Selection>(&self, bound: &Bound) -> Result<F::Batch> {
        let columns = self.evaluate_all(bound)?;
        F::stack(&mut BatchReader::new(&bound.fields, &columns, &mut Stacker::default()))
            .map_err(|error| self.name_row(error, None))
    }
}

/// An iterator over what is read from each row.
#[must_use]
pub struct Values<T> {
    frame: Arc<Frame>,
    bound: Bound,
    read: fn(&mut RowReader<'_>) -> Result<T>,
    rows: Range<usize>,
    /// The rows that `columns` holds.
    block: Range<usize>,
    columns: Vec<Column>,
    /// Rows before this one are evaluated alone.
    alone_until: usize,
}
opaque_debug!(Values<T>);

impl<T> Values<T> {
    fn new(frame: &Arc<Frame>, bound: Bound, read: fn(&mut RowReader<'_>) -> Result<T>) -> Self {
        let alone_until = if bound.is_costly() { usize::MAX } else { 0 };
        let rows = 0..frame.len();
        Self {
            frame: frame.clone(),
            bound,
            read,
            rows,
            block: 0..0,
            columns: Vec::new(),
            alone_until,
        }
    }

    fn evaluate(&mut self, block: Range<usize>) -> Result {
        let rows: Vec<_> = block.clone().map(|row| row as u32).collect();
        self.columns = self.frame.evaluate(&self.bound, Some(&rows))?;
        self.block = block;
        Ok(())
    }

    fn read(&mut self, row: usize) -> Result<T> {
        let end = self.rows.end.min(row + BLOCK_ROWS);
        // One bad row must not fail its neighbours.
        if !self.block.contains(&row) && row >= self.alone_until && self.evaluate(row..end).is_err()
        {
            self.alone_until = end;
        }
        if !self.block.contains(&row) {
            self.evaluate(row..row + 1)?;
        }
        (self.read)(&mut RowReader::new(&self.bound.fields, &self.columns, row - self.block.start))
            .map_err(|error| error.at_row(self.frame.labels.quoted(row)))
    }
}

impl<T> Iterator for Values<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Result<T>> {
        self.rows.nth(skipped).map(|row| self.read(row))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rows.size_hint()
    }
}

impl<T> ExactSizeIterator for Values<T> {}
