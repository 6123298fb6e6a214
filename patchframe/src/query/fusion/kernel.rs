//! Native code as a function that DataFusion can call.

use super::relation::Wired;
use super::work::Work;
use crate::deferred::stored::session;
use crate::error::{Error, ErrorKind, Result, error};
use crate::expr::eval::Evaluator;
use crate::expr::{Arithmetic, Func, Node, Restriction};
use crate::schema::column::Wire;
use crate::schema::{FieldInfo, Kind};
use arrow_array::ArrayRef;
use arrow_schema::DataType;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::DataFusionError;
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlan, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    Volatility,
};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// What errors call the step that an expression belongs to.
pub type Place = Arc<str>;

pub struct Kernel {
    name: String,
    signature: Signature,
    pub gives: DataType,
    pub work: Work,
    pub naming: Naming,
    /// If it is a condition. Fields are numbered as the arguments are.
    pub restrictions: Vec<Restriction>,
}

/// How an error comes to name its row. Each holds something if the last argument is the labels.
pub enum Naming {
    Here(Option<Wire>),
    /// The number of a wire that the client of a cluster has kept.
    #[cfg(feature = "cluster")]
    ByClient(Option<usize>),
}

impl Kernel {
    pub fn new(name: impl Into<String>, gives: DataType, work: Work) -> Self {
        let (name, signature) = (name.into(), Signature::user_defined(Volatility::Immutable));
        Self { name, signature, gives, work, naming: Naming::Here(None), restrictions: Vec::new() }
    }

    pub fn behind(function: &ScalarUDF) -> Option<&Self> {
        (&**function.inner() as &dyn std::any::Any).downcast_ref()
    }

    fn blame(&self, error: Error, arguments: &[ArrayRef]) -> Error {
        let label = error.position().zip(arguments.last()).filter(|(at, all)| *at < all.len());
        let (label, error) = (label.map(|(at, all)| all.slice(at, 1)), error.without_position());
        match &self.naming {
            Naming::Here(wire) => {
                let row = wire.as_ref().zip(label).and_then(|(wire, label)| wire.quoted(&label));
                row.into_iter().fold(error, Error::at_row)
            }
            #[cfg(feature = "cluster")]
            Naming::ByClient(wire) => crate::cluster::fault::wrapped(error, wire.zip(label)),
        }
    }

    /// The optimiser moves no volatile function to where it would see more rows, and fail on them.
    pub fn fallible(self) -> Self {
        Self { signature: Signature::user_defined(Volatility::Volatile), ..self }
    }

    pub fn call(self, arguments: Vec<Expr>) -> Expr {
        ScalarUDF::new_from_impl(self).call(arguments)
    }
}

impl ScalarUDFImpl for Kernel {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>, DataFusionError> {
        Ok(given.into())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType, DataFusionError> {
        Ok(self.gives.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue, DataFusionError> {
        let arguments = call.args.into_iter().map(|argument| argument.into_array(call.number_rows));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let value = self.work.run(&arguments, call.number_rows);
        value.map(ColumnarValue::Array).map_err(|error| raise(self.blame(error, &arguments)))
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Whether another process could run every kernel of `plan`.
pub fn can_travel(plan: &LogicalPlan) -> bool {
    let stays = |expr: &Expr| {
        let Expr::ScalarFunction(call) = expr else { return Ok(false) };
        Ok(Kernel::behind(&call.func).is_some_and(|it| session::trial(&it.work).is_err()))
    };
    let look = |expr: &Expr| {
        Ok(if expr.exists(stays)? { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    };
    matches!(plan.apply(|step| step.apply_expressions(look)), Ok(TreeNodeRecursion::Continue))
}

/// Carries an error through DataFusion, for [`caught`] to find whole.
pub fn raise(error: Error) -> DataFusionError {
    DataFusionError::External(error.into())
}

pub fn caught(cause: DataFusionError) -> Error {
    let mut chain = std::iter::successors(Some(&cause as &dyn std::error::Error), |it| it.source());
    if let Some(own) = chain.find_map(|it| it.downcast_ref::<Error>()) {
        return own.clone();
    }
    match cause.find_root() {
        DataFusionError::ResourcesExhausted(why) => {
            error!(Limit, "the query needs more than the engine's `memory_limit`: {why}")
        }
        DataFusionError::IoError(_) => Error::caused(ErrorKind::Io, cause),
        _ => Error::other(cause),
    }
}

/// The columns that an expression's fields stand for.
pub struct Scope<'a> {
    pub columns: &'a [Wired],
    pub labels: Option<&'a Wired>,
    pub place: &'a Place,
}

impl Scope<'_> {
    /// Whether `node` may raise an error on some row.
    pub fn can_fail(&self, node: &Node) -> bool {
        node.walk().any(|node| node.func().can_fail() && !self.is_float_arithmetic(node))
    }

    fn is_float_arithmetic(&self, node: &Node) -> bool {
        use Arithmetic::*;
        let is_arithmetic = |node: &Node| {
            matches!(
                node.func(),
                Func::Arithmetic(Add | Sub | Mul | Div | Rem) | Func::Negate | Func::Abs
            )
        };
        let mut operand = node;
        while let (true, [first, ..]) = (is_arithmetic(operand), operand.inputs()) {
            operand = first;
        }
        is_arithmetic(node)
            && match operand.func() {
                Func::Stored(at) => self.columns[*at].wire.kind.is_float(),
                Func::Literal(value) => value.kind.is_float(),
                Func::Cast(dtype) => Kind::Number(*dtype).is_float(),
                _ => false,
            }
    }

    /// `node`, which reads stored columns only, as the value of `field`. `None` if it gives arrays.
    pub fn value(&self, node: &Node, field: &str) -> Result<Option<(Expr, Wire)>> {
        let mut used: Vec<&Wired> = Vec::new();
        let over_arguments = node.rewrite(&mut |node| {
            let column = match node.func() {
                Func::Stored(at) => self.columns.get(*at),
                Func::Label => self.labels,
                _ => return Ok(None),
            };
            let column = column.ok_or_else(|| error!(Format, "an expression names no field"))?;
            let at = used.iter().position(|known| known.name == column.name).unwrap_or(used.len());
            used.extend((at == used.len()).then_some(column));
            Ok(Some(Node::leaf(Func::Stored(at))))
        })?;
        if let Func::Stored(at) = over_arguments.func() {
            return Ok(Some((used[*at].expr(), used[*at].wire.clone())));
        }
        let wires: Vec<_> = used.iter().map(|column| column.wire.clone()).collect();
        let empty = wires.iter().map(|wire| wire.join(&[])).collect::<Result<Vec<_>>>()?;
        let Some(wire) = Wire::like(&Evaluator::new(&empty, None, 0).evaluate(&over_arguments)?)
        else {
            return Ok(None);
        };

        // The optimiser puts other expressions in place of the arguments, so they go by number.
        let numbered =
            (1..=used.len()).map(|at| FieldInfo::new(&format!("${at}"), Kind::Any, true));
        let name = format!("{{{}}}", over_arguments.describe(&numbered.collect::<Vec<_>>()));
        let (can_fail, restrictions) = (self.can_fail(node), over_arguments.restrictions());
        let labels = self.labels.filter(|_| can_fail);
        let arguments = used.into_iter().chain(labels).map(Wired::expr).collect();
        let (field, place) = (field.to_owned(), self.place.clone());
        let work = Work::Expression { node: over_arguments, wires, field, place };
        let naming = Naming::Here(labels.map(|it| it.wire.clone()));
        let kernel =
            Kernel { restrictions, naming, ..Kernel::new(name, wire.data_type.clone(), work) };
        Ok(Some((if can_fail { kernel.fallible() } else { kernel }.call(arguments), wire)))
    }
}
