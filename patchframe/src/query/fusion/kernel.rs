//! Native code as a function that DataFusion can call.

use super::errors::raise;
use super::names::Names;
use super::work::Work;
use crate::column::Wire;
use crate::deferred::stored::session;
use crate::error::{Error, Result};
use crate::expr::Restriction;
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

/// Its name is all that identifies it, here and on a cluster, and no other kernel of the run has it.
/// So the optimiser never takes two for one, whatever their descriptions leave out.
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
    pub fn new(names: &Names, description: &str, gives: DataType, work: Work) -> Self {
        Self::named(names.fresh(&format!("{{{description}}}")), gives, work)
    }

    /// `name` is one that [`new`](Self::new) gave to this very work.
    pub fn named(name: String, gives: DataType, work: Work) -> Self {
        let signature = Signature::user_defined(Volatility::Immutable);
        Self { name, signature, gives, work, naming: Naming::Here(None), restrictions: Vec::new() }
    }

    pub fn behind(function: &ScalarUDF) -> Option<&Self> {
        (&**function.inner() as &dyn std::any::Any).downcast_ref()
    }

    fn with_context(&self, error: Error, arguments: &[ArrayRef]) -> Error {
        let label = error.position().zip(arguments.last()).filter(|(at, all)| *at < all.len());
        let (label, error) = (label.map(|(at, all)| all.slice(at, 1)), error.without_position());
        match &self.naming {
            Naming::Here(wire) => {
                let row = wire.as_ref().zip(label).and_then(|(wire, label)| wire.quoted(&label));
                row.into_iter().fold(error, Error::at_row)
            }
            #[cfg(feature = "cluster")]
            Naming::ByClient(wire) => super::remote::fault::wrapped(error, wire.zip(label)),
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
        value.map(ColumnarValue::Array).map_err(|error| raise(self.with_context(error, &arguments)))
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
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
