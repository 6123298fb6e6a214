//! A user's operator as a step.

use super::passing::pass_through;
use super::stored::session;
use super::{Datasets, Inputs, Operator};
use crate::dataset::{Dataset, Frame, Op, Recordable, State};
use crate::error::{Result, error};
use crate::schema::Signature;
use crate::source::Capability;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// What a saved chain calls any such step.
pub const VERB: &str = "operator";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Saved {
    name: String,
    options: Value,
    creates: Option<Signature>,
}

pub struct Applied<O, In> {
    pub operator: O,
    /// The fields of a creation, which has no empty input to show them on.
    creates: Option<Signature>,
    /// Whether rustc has matched it to its inputs.
    is_typed: bool,
    inputs: PhantomData<fn() -> In>,
}

type Work<O, In> =
    fn(&O, &<In as Inputs>::Datasets) -> Result<Dataset<<O as Operator<In>>::Output>>;

impl<O: Operator<In>, In: Inputs> Applied<O, In> {
    pub fn new(operator: O, creates: Option<Signature>) -> Self {
        Self { operator, creates, is_typed: true, inputs: PhantomData }
    }

    pub fn reopen(Saved { options, creates, .. }: &Saved) -> Result<Arc<dyn Op>> {
        creates.iter().try_for_each(|it| it.check::<O::Output>().map(drop))?;
        let operator = O::Capability::from_recipe(options)?;
        Ok(Arc::new(Self { is_typed: false, ..Self::new(operator, creates.clone()) }))
    }

    fn datasets(&self, inputs: &[&Frame]) -> Result<In::Datasets> {
        let states: Vec<_> = inputs.iter().map(|&input| State::of(input.clone().into())).collect();
        Datasets::from_states(&states, self.is_typed)
    }

    fn call(&self, inputs: &[&Frame], work: Work<O, In>) -> Result<Frame> {
        let output = work(&self.operator, &self.datasets(inputs)?)?.state.frame;
        pass_through(Arc::unwrap_or_clone(output), inputs, self.operator.transitions())
            .map_err(|error| error.about(format_args!("the operator `{}`", O::NAME)))
    }
}

impl<O: Operator<In>, In: Inputs> Op for Applied<O, In> {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        self.call(inputs, O::run)
    }

    fn rehearse(&self, inputs: &[&Frame]) -> Result<Frame> {
        match &self.creates {
            Some(signature) => Frame::empty(signature),
            None => self.call(inputs, O::rehearse)?.for_rehearsal(),
        }
    }

    fn check(&self, inputs: &[&Frame]) -> Result {
        self.datasets(inputs).map(drop)
    }

    fn describe(&self, _: &[&Frame]) -> String {
        O::NAME.into()
    }

    /// Nothing says that a rehearsal's identity and couplings are those of a real run.
    fn rehearses_outline(&self) -> bool {
        true
    }
}

impl<O: Operator<In>, In: Inputs> Recordable for Applied<O, In> {
    fn name(&self) -> &'static str {
        VERB
    }

    fn arguments(&self) -> Result<Value> {
        let (name, reach) = (O::NAME, <O::Capability as Capability<O>>::REACH);
        let options = O::Capability::recipe(&self.operator)?.ok_or_else(|| {
            error!(Unsaveable, "the operator `{name}` declares `{reach:?}`, so it cannot be saved")
        })?;
        session::to_value(&Saved { name: name.into(), options, creates: self.creates.clone() })
    }

    fn check_saveable(&self) -> Result {
        self.arguments().map(drop)
    }
}

impl<O: Operator<In>, In: Inputs> fmt::Debug for Applied<O, In> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(O::NAME)
    }
}

/// The registered operator that a saved step names, and that takes such `inputs`.
///
/// A generic operator is registered once for each schema, under one name.
pub fn read(arguments: &Value, inputs: &[&Frame]) -> Result<Arc<dyn Op>> {
    let saved: Saved = session::from_value(arguments)?;
    let mut found = Err(error!(Unsupported, "the operator `{}` is not registered", saved.name));
    for reopen in session::with(|session| session.registry.operators(&saved.name)) {
        found = found.or_else(|_| reopen(&saved).and_then(|op| op.check(inputs).map(|()| op)));
    }
    found
}
