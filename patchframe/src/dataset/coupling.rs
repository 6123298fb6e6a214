//! Statements about fields that take effect whenever a row is read.

use crate::error::{Result, bail, ensure};
use crate::expr::{Func, Node};
use crate::limits;
use crate::schema::FieldInfo;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::fmt;

/// "The field `output` is `rule`". In the rule, that field itself means its value so far, and any
/// other field its final value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Coupling {
    pub output: usize,
    pub rule: Node,
}

impl Coupling {
    pub fn slicing(array: usize, slice: usize) -> Result<Self> {
        let inputs = vec![Node::field(array), Node::field(slice)];
        Ok(Self { output: array, rule: Node::new(Func::Slice { any_grid: false }, inputs)? })
    }

    /// Every field that it names.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.rule.fields().chain([self.output])
    }

    fn inputs(&self) -> impl Iterator<Item = usize> {
        self.rule.fields().filter(|&field| field != self.output)
    }
}

/// In the order declared, and free of cycles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Couplings(pub Vec<Coupling>);

impl Couplings {
    pub fn of(&self, field: usize) -> impl Iterator<Item = &Coupling> {
        self.0.iter().filter(move |coupling| coupling.output == field)
    }

    pub fn produces(&self, field: usize) -> bool {
        self.of(field).next().is_some()
    }

    /// Whether the field's stored column is never read.
    pub fn replaces(&self, field: usize) -> bool {
        self.of(field).any(|coupling| coupling.rule.fields().all(|input| input != field))
    }

    /// Refuses a cycle, and a rule that would not survive a filter.
    pub fn add(
        &mut self,
        added: impl IntoIterator<Item = Coupling>,
        fields: &[FieldInfo],
    ) -> Result {
        for coupling in added {
            let name = &fields[coupling.output].name;
            ensure!(
                coupling.rule.is_per_row(),
                Coupling,
                "`{name}` cannot follow a list of values or an aggregate or window function; `assign` it instead"
            );
            self.0.push(coupling);
        }
        let mut resolver = Resolver::new(self, fields);
        self.0.iter().try_for_each(|coupling| resolver.field(coupling.output).map(drop))
    }

    /// Adds a struct's `slice_by` couplings, unless they are there already, or offloading has
    /// applied them for good.
    pub fn add_declared(&mut self, sliced: &[(usize, usize)], fields: &[FieldInfo]) -> Result {
        let mut added = Vec::new();
        for &(array, slice) in sliced {
            let declared = Coupling::slicing(array, slice)?;
            let same = |known: &Coupling| {
                matches!(known.rule.func(), Func::Slice { .. })
                    && known.rule.inputs() == declared.rule.inputs()
            };
            if !self.of(array).any(same) && !fields[array].cut_by.contains(&fields[slice].name) {
                added.push(declared);
            }
        }
        self.add(added, fields)
    }

    /// Adds the couplings of fields that now stand `offset` further on.
    pub fn append(&mut self, other: &Self, offset: usize) -> Result {
        for Coupling { output, rule } in &other.0 {
            self.0.push(Coupling {
                output: output + offset,
                rule: rule.renumber(|at| Ok(at + offset))?,
            });
        }
        Ok(())
    }

    /// The other fields that `field` is made from, however indirectly.
    pub fn origins(&self, field: usize) -> impl Iterator<Item = usize> {
        self.upstream([field]).into_iter().flat_map(|at| self.of(at).flat_map(Coupling::inputs))
    }

    /// Those of `fields`, and of the fields that they are made from, that have couplings.
    pub fn upstream(&self, fields: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut pending, mut found): (Vec<_>, Vec<_>) = (fields.into_iter().collect(), Vec::new());
        while let Some(field) = pending.pop() {
            if self.produces(field) && !found.contains(&field) {
                found.push(field);
                pending.extend(self.of(field).flat_map(Coupling::inputs));
            }
        }
        found
    }
}

/// Writes couplings into trees, so that they read stored columns only.
pub struct Resolver<'a> {
    fields: &'a [FieldInfo],
    rules: HashMap<usize, Vec<Node>>,
    done: HashMap<usize, Node>,
    /// The fields being resolved, each needed by the one before.
    path: Vec<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(couplings: &Couplings, fields: &'a [FieldInfo]) -> Self {
        let all: Vec<_> = couplings.0.iter().map(|coupling| coupling.rule.clone()).collect();
        let mut rules: HashMap<_, Vec<_>> = HashMap::new();
        for (coupling, rule) in couplings.0.iter().zip(super::grids::sharing_grids(&all, &[])) {
            rules.entry(coupling.output).or_default().push(rule);
        }
        Self { fields, rules, done: HashMap::new(), path: Vec::new() }
    }

    pub fn resolve(&mut self, node: &Node) -> Result<Node> {
        node.rewrite(&mut |node| node.as_field().map(|field| self.field(field)).transpose())
    }

    fn field(&mut self, field: usize) -> Result<Node> {
        if let Some(known) = self.done.get(&field) {
            return Ok(known.clone());
        }
        if let Some(start) = self.path.iter().position(|&pending| pending == field) {
            let cycle = self.path[start..].iter().chain([&field]);
            let names: Vec<_> = cycle.map(|&at| format!("`{}`", self.fields[at].name)).collect();
            bail!(Coupling, "couplings form a cycle: {}", names.join(" is made from "));
        }
        let deepest = limits::EXPRESSION_DEPTH;
        ensure!(self.path.len() < deepest, Limit, "couplings are chained more than {deepest} deep");
        self.path.push(field);
        let mut value = Node::leaf(Func::Stored(field));
        for rule in self.rules.remove(&field).unwrap_or_default() {
            // Inputs go first, so that this recursion and the rewrite's never nest.
            for input in rule.fields().filter(|&input| input != field) {
                self.field(input)?;
            }
            let input =
                |at: usize| if at == field { value.clone() } else { self.done[&at].clone() };
            value = rule.rewrite(&mut |node| Ok(node.as_field().map(input)))?;
        }
        self.path.pop();
        self.done.insert(field, value.clone());
        Ok(value)
    }
}

/// A coupling in force on a dataset. It prints as `image = image[window]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CouplingInfo {
    field: String,
    inputs: Vec<String>,
    rule: String,
}

impl CouplingInfo {
    pub(crate) fn new(coupling: &Coupling, fields: &[FieldInfo]) -> Self {
        let name = |at: usize| fields[at].name.to_string();
        let mut inputs: Vec<_> = coupling.inputs().collect();
        inputs.sort_unstable();
        inputs.dedup();
        let inputs = inputs.into_iter().map(name).collect();
        Self { field: name(coupling.output), inputs, rule: coupling.rule.describe(fields) }
    }

    /// The field that it produces.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// The other fields that it reads.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }
}

impl fmt::Display for CouplingInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.field, self.rule)
    }
}
