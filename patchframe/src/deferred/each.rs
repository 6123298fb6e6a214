//! Runs a chain of verbs inside each cell of a bundle.

use crate::dataset::cell::{cell, column_of};
use crate::dataset::{Dataset, Deferred, Frame, Op, Program, Recordable, State};
use crate::error::{Error, Result, bail, ensure, error};
use crate::expr::eval::Evaluator;
use crate::expr::{Computed, Expr, Func, Node, Origin, SelfContained, Verbs, arena};
use crate::schema::internal::Slot;
use crate::schema::{Column, Identity, Kind, Schema, Signature};
use std::fmt;
use std::sync::Arc;

impl<S: Schema> Expr<Dataset<S>> {
    /// Runs a chain of verbs inside each cell. The chain is recorded and checked once, and can be
    /// saved.
    ///
    /// As a field this is a coupling: it runs whenever the field is read, until
    /// [`consume`](Dataset::consume) stores it. Until then, a cell that a verb gives a new identity
    /// gets another on each read.
    pub fn each<T: Schema>(
        self,
        chain: impl FnOnce(Deferred<S>) -> Result<Deferred<T>> + SelfContained,
    ) -> Expr<Dataset<T>> {
        record(&[self.0], |cells| Ok(chain(Dataset::checked(cells[0].clone())?)?.state))
    }

    /// Like [`each`](Self::each), over two cells of one row.
    pub fn each_with<R: Schema, T: Schema>(
        self,
        other: Expr<Dataset<R>>,
        chain: impl FnOnce(Deferred<S>, Deferred<R>) -> Result<Deferred<T>> + SelfContained,
    ) -> Expr<Dataset<T>> {
        record(&[self.0, other.0], |cells| {
            let own = Dataset::checked(cells[0].clone())?;
            Ok(chain(own, Dataset::checked(cells[1].clone())?)?.state)
        })
    }
}

fn record<T>(cells: &[Slot], chain: impl FnOnce(&[State]) -> Result<State>) -> Expr<T> {
    let record = || {
        let nodes = arena::nodes(cells)?;
        let parameters = nodes.iter().map(|node| stand_in(&*signature_of(node)?));
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        let each = Each::computed(&chain(&parameters)?, &parameters);
        Node::new(Func::Computed(each), nodes)
    };
    Expr::at(arena::store(record()))
}

/// The fields of the datasets that `node` gives, in the verb whose closure is running.
pub fn signature_of(node: &Node) -> Result<Arc<Signature>> {
    let columns: Vec<_> = arena::kinds().iter().map(|kind| Column::nulls(kind, 0)).collect();
    known(&Evaluator::new(&columns, None, 0).evaluate(node)?.kind).cloned()
}

pub fn known(kind: &Kind) -> Result<&Arc<Signature>> {
    match kind {
        Kind::Dataset(Some(signature)) => Ok(signature),
        _ => bail!(
            SchemaMismatch,
            "the fields of these datasets are not known: there are none, they differ, or a \
             function makes them and has not been run by `consume`"
        ),
    }
}

/// What a chain is recorded on in place of a cell.
pub fn stand_in(signature: &Signature) -> Result<State> {
    State::record(Arc::new(StandIn(signature.clone())), &[], Identity::mint()?)
}

#[derive(Debug)]
struct StandIn(Signature);

impl StandIn {
    fn escaped() -> Error {
        error!(InvalidArgument, "the rows inside `each` can only be returned from its closure")
    }
}

impl Op for StandIn {
    fn run(&self, _: &[&Frame]) -> Result<Frame> {
        Err(Self::escaped())
    }

    fn rehearse(&self, _: &[&Frame]) -> Result<Frame> {
        Frame::empty(&self.0)
    }

    fn rehearses_outline(&self) -> bool {
        true
    }
}

impl Recordable for StandIn {
    fn name(&self) -> &'static str {
        "cell"
    }

    fn arguments(&self) -> Result<serde_json::Value> {
        Err(Self::escaped())
    }

    fn check_saveable(&self) -> Result {
        Err(Self::escaped())
    }
}

/// Its unbound inputs are the cells.
pub struct Each(pub Program);

impl Verbs for Each {}

impl Each {
    /// The function from the cells that `parameters` stand for to `result`.
    pub fn computed(result: &State, parameters: &[State]) -> Computed {
        let each = Arc::new(Self(Program::of(result, parameters).forgetful()));
        let (signature, count) = (Arc::new(result.frame.signature()), parameters.len());
        let (origin, kind) = (Origin::Chain(each.clone()), Kind::Dataset(Some(signature.clone())));
        let body = move |inputs: &[Column], len: usize| {
            ensure!(inputs.len() == count, Format, "`each` has the wrong number of cells");
            let result = |row| {
                let cells = inputs.iter().map(|input| cell(input, row));
                let cells = cells.collect::<Result<Option<Vec<_>>>>()?;
                cells.map(|cells| each.0.run(&cells).map_err(in_cell(row))).transpose()
            };
            let cells = (0..len).map(result).collect::<Result<Vec<_>>>()?;
            Ok(column_of(cells, Some(signature.clone())))
        };
        Computed { origin, kind, code: None, body: Arc::new(body) }
    }
}

/// Keeps the row and the field inside the cell as text, so that the cell's own can be named too.
fn in_cell(row: usize) -> impl Fn(Error) -> Error {
    move |error| error.enclosed("in its dataset").at_position(row)
}

impl fmt::Display for Each {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls: Vec<_> = self.0.calls.iter().map(|call| self.0.describe(call)).collect();
        f.write_str(&calls.join(" → "))
    }
}
