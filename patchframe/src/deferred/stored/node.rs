//! An expression as a flat list of operations, each after its inputs, and the code that it calls.

use super::program::StoredProgram;
use super::session::{self, stored_as};
use crate::deferred::each::{Each, stand_in};
use crate::error::{Result, bail, ensure, error};
use crate::expr::{Computed, Func, Node, Origin};
use crate::ops::gathered::Gathered;
use crate::schema::Kind;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::any::Any;

/// The last is the whole expression. A part that is used twice is listed once.
#[derive(Serialize, Deserialize)]
struct Operations(Vec<Operation>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Operation {
    op: Func,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    of: Vec<usize>,
}

impl Operations {
    fn write(root: &Node) -> Result<Self> {
        let (mut listed, mut numbers) = (Vec::new(), HashMap::new());
        let mut pending = vec![(root, false)];
        while let Some((node, is_ready)) = pending.pop() {
            if is_ready {
                let of = node.inputs().iter().map(|input| numbers[&input.address()]).collect();
                numbers.insert(node.address(), listed.len());
                listed.push(Operation { op: node.func().clone(), of });
            } else if !numbers.contains_key(&node.address()) {
                pending.push((node, true));
                pending.extend(node.inputs().iter().rev().map(|input| (input, false)));
            }
        }
        Ok(Self(listed))
    }

    fn read(self) -> Result<Node> {
        let damaged = || error!(Format, "an expression is damaged");
        let mut nodes: Vec<Node> = Vec::new();
        for Operation { op, of } in self.0 {
            // Evaluation refuses any other wrong operands.
            match &op {
                Func::Slice { .. } if of.len() < 2 => return Err(damaged()),
                Func::Literal(value) if value.len() != 1 => return Err(damaged()),
                Func::Field(_) | Func::Stored(_) if !of.is_empty() => return Err(damaged()),
                _ => {}
            }
            let inputs = of.iter().map(|&at| nodes.get(at).cloned()).collect::<Option<_>>();
            nodes.push(Node::new(op, inputs.ok_or_else(damaged)?)?);
        }
        nodes.pop().ok_or_else(damaged)
    }
}

stored_as!(Node, Operations);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Code {
    Function { name: String, gives: Kind },
    Each(StoredProgram),
    Gathered(Gathered),
}

impl Code {
    fn write(code: &Computed) -> Result<Self> {
        match &code.origin {
            Origin::Closure(at) => bail!(
                Unsaveable,
                "the closure at {}:{} has no name, so it cannot be saved; `call` a `Function`",
                at.file(),
                at.line()
            ),
            Origin::Named(name) => {
                Ok(Self::Function { name: (*name).into(), gives: code.kind.clone() })
            }
            Origin::Gathered(gathered) => {
                let gathered: &dyn Any = &**gathered;
                let gathered = gathered.downcast_ref().expect("the origin tells its type");
                Ok(Self::Gathered(Gathered::clone(gathered)))
            }
            Origin::Chain(verbs) => {
                let verbs: &dyn Any = &**verbs;
                let Each(program) = verbs.downcast_ref().expect("the origin tells its type");
                StoredProgram::inline(program).map(Self::Each)
            }
        }
    }

    fn read(self) -> Result<Computed> {
        match self {
            Self::Function { name, gives } => {
                let function = session::with(|session| session.registry.computed(&name))?;
                ensure!(
                    function.kind == gives,
                    SchemaMismatch,
                    "the function `{name}` gave `{gives}` when this was saved, and gives `{}` now",
                    function.kind
                );
                Ok(function)
            }
            Self::Gathered(gathered) => gathered.computed(),
            Self::Each(program) => {
                let (result, cells) = program.read(&mut super::program::no_table, stand_in)?;
                Ok(Each::computed(&result, &cells))
            }
        }
    }
}

stored_as!(Computed, Code);
