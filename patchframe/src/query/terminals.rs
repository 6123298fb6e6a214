//! The verbs that run a chain.

use super::{Engine, Frames, runner};
use crate::dataset::{Dataset, Deferred, Frame, Mode, Program, State};
use crate::error::{Result, ensure};
use crate::expr::{Agg, Cols, Node, Selection, SelfContained, arena, count, with_cols};
use crate::ops::aggregate::Aggregation;
use crate::ops::project::Project;
use crate::schema::internal::Layout;
use crate::schema::{Erased, FieldInfo, Schema, Tabular, Value};
use crate::tables::{Csv, TableFile};
use crate::util::debug::opaque_debug;
use std::fmt;
use std::marker::PhantomData;

/// The rows that a write holds at once.
const ROWS_WRITTEN: usize = 1 << 16;

impl<S, M: Mode> Dataset<S, M> {
    /// Runs whatever is recorded, keeping each step's rows only until their last use. The result is
    /// kept for as long as this chain is, and serves the chains that are built on it. Its
    /// [`Engine`] also gives it to the same query built again, while the files are unchanged.
    ///
    /// A step has one identity however often it runs, so a plan and a dataset that are collected
    /// separately fit each other. For that to be sound, your own code in a chain must give the
    /// same rows each time.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let query = calls.defer().filter(|c| c.score.gt(0.4))?;
    /// assert_eq!(query.collect()?.len(), 2);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a verb fails on the data. The error names the step.
    pub fn collect(&self) -> Result<Dataset<S>> {
        let frame = self.state.run(true)?;
        self.state.step.iter().for_each(|step| step.memory.hold(&frame));
        Ok(Dataset::from_state(State::of(frame)))
    }
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// One aggregate of all rows: `|c| c.price.max()`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.scalar(|c| c.score.max())?, 0.9);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`summarize`](Self::summarize) and [`collect`](Self::collect).
    pub fn scalar<T: Value>(
        &self,
        value: impl FnOnce(Cols<S>) -> Agg<T> + SelfContained,
    ) -> Result<T> {
        let value = with_cols::<S, _, _>(self.fields(), value, |value| arena::node(value.0))?;
        let fields = vec![FieldInfo::of::<T>(&value.describe(self.fields()))];
        let aggregation =
            Aggregation::new(Layout { fields, ..Layout::default() }, Vec::new(), vec![value]);
        self.derive::<Erased>(aggregation, &[])?.collect()?.frame().columns[0].get(0)
    }
}

impl<S: Schema> Deferred<S> {
    /// Runs the chain, and starts a new one from its rows, which no later change to a file affects.
    ///
    /// # Errors
    /// As for [`collect`](Self::collect).
    pub fn persist(&self) -> Result<Self> {
        let State { engine, is_strict, .. } = self.state.clone();
        Ok(Self::from_state(State { engine, is_strict, ..self.collect()?.state }))
    }

    /// The result as datasets of `rows` rows, of which the last may be shorter. They have the
    /// identity and the index values that [`collect`](Self::collect) gives.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { price: f64 }
    ///
    /// let ticks = Dataset::from_rows([2.0, 9.0, 7.0].map(|price| Tick { price }))?;
    /// let pieces = ticks.defer().sort_by(|c| c.price)?.stream(2)?.collect::<Result<Vec<_>>>()?;
    /// assert_eq!(pieces[1].row(0)?.price, 9.0);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `rows` is 0, or as for `collect`. A fault that shows later is the stream's last item.
    pub fn stream(&self, rows: usize) -> Result<Stream<S>> {
        ensure!(rows > 0, InvalidArgument, "a piece of a stream needs at least one row");
        Ok(Stream { frames: self.state.frames(rows, true)?, schema: PhantomData })
    }

    /// The number of rows, which it does not keep.
    ///
    /// # Errors
    /// As for [`collect`](Self::collect).
    pub fn count_rows(&self) -> Result<u64> {
        self.scalar(|_| count())
    }

    /// The chosen values of all rows, stacked as one batch. Only the fields behind them are read.
    ///
    /// # Errors
    /// As for [`collect`](Self::collect), or if arrays cannot be read or differ in shape.
    pub fn column<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<F::Batch> {
        let (frame, nodes) =
            (self.frame(), with_cols::<S, _, _>(self.fields(), fields, F::selected)?);
        let mut kept: Vec<_> = nodes.iter().flat_map(Node::fields).chain(frame.index).collect();
        kept.extend(frame.grid_peers(&nodes));
        let coupled = frame.couplings.upstream(kept.clone());
        kept.extend(
            coupled.into_iter().flat_map(|at| frame.couplings.of(at)).flat_map(|it| it.positions()),
        );
        if self.state.is_outline {
            kept.extend(0..frame.fields.len());
        }
        kept.sort_unstable();
        kept.dedup();
        let place = |field| kept.partition_point(|&at| at < field);
        let outputs = kept.iter().map(|&at| (frame.fields[at].clone(), Node::field(at))).collect();
        let narrowed = Project { outputs, index: frame.index.map(place), sliced: Vec::new() };
        let nodes = nodes.iter().map(|node| node.renumber(|at| Ok(place(at))));
        let rows = self.derive::<Erased>(narrowed, &[])?.state.run(false)?;
        rows.stacked::<F>(&rows.bind(&nodes.collect::<Result<Vec<_>>>()?)?)
    }

    /// Like [`write_table`](Self::write_table), as CSV or TSV.
    ///
    /// # Errors
    /// As for that.
    pub fn write_csv(&self, file: impl Into<Csv>) -> Result
    where
        S: Tabular,
    {
        self.write_table(file.into())
    }

    /// Like [`write_table`](Self::write_table), as Parquet.
    ///
    /// # Errors
    /// As for that.
    #[cfg(feature = "parquet")]
    pub fn write_parquet(&self, file: impl Into<crate::tables::Parquet>) -> Result
    where
        S: Tabular,
    {
        self.write_table(file.into())
    }

    /// Writes the result as it comes, in the format that the file's suffix names. A slice always
    /// has its columns of steps and padding.
    ///
    /// # Errors
    /// As for [`collect`](Self::collect), or if a field holds arrays or the file cannot be written.
    /// A file that was there is then unchanged.
    pub fn write_table(&self, file: impl Into<TableFile>) -> Result
    where
        S: Tabular,
    {
        self.frame().flat()?;
        file.into().write_frames(self.state.frames(ROWS_WRITTEN, false)?)
    }
}

impl<S> Deferred<S> {
    /// The inputs and the steps, counted as errors count them, and then each plan that DataFusion
    /// would run, as its optimiser leaves it. Reads no rows.
    pub fn explain(&self) -> String {
        let program = Program::of(&self.state, &[]);
        let plans = runner::explain(&program, &Engine::of(&self.state));
        let plans = plans.unwrap_or_else(|error| vec![format!("no plan: {error}")]);
        [vec![program.to_string()], plans].concat().join("\n\n")
    }
}

/// Runs the chain for ten rows, or as many as the precision says, and shows those or the error.
impl<S: Schema> fmt::Display for Deferred<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = Frame::rows_to_show(f);
        match self.head(shown.saturating_add(1)).and_then(|head| head.collect()) {
            Ok(head) => head.frame().preview(f, head.len() <= shown),
            Err(error) => write!(f, "error: {error}"),
        }
    }
}

/// The result of a query in pieces, as [`stream`](Dataset::stream) gives it. Dropping it stops the query.
#[must_use]
pub struct Stream<S> {
    frames: Frames,
    schema: PhantomData<fn() -> S>,
}
opaque_debug!(Stream<S>);

impl<S> Iterator for Stream<S> {
    type Item = Result<Dataset<S>>;

    fn next(&mut self) -> Option<Self::Item> {
        let frame =
            self.frames.find(|frame| frame.as_ref().ok().is_none_or(|frame| frame.len() > 0))?;
        if frame.is_err() {
            self.frames = Box::new(std::iter::empty());
        }
        Some(frame.map(Dataset::from_frame))
    }
}
