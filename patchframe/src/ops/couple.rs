//! Verbs that set fields, tie them to others, and settle those ties.

use crate::dataset::{Coupling, CouplingInfo, Dataset, Frame, Mode, Op, check_positions};
use crate::error::{Result, ensure};
use crate::expr::{Cols, Func, Node, Rules, Selection, SelfContained, with_cols};
use crate::schema::{Column, Kind, Schema};
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Overwrites fields, once. Every value is worked out from the rows as they were, and a field
    /// that is set loses its own couplings.
    ///
    /// # Errors
    /// If an expression fails on a row, or the index is set.
    pub fn assign<R: Rules>(
        &self,
        rules: impl FnOnce(Cols<S>) -> R + SelfContained,
    ) -> Result<Self> {
        self.derive(SetFields::Assign(self.rules(rules)?), &[])
    }

    /// Makes fields follow other fields on every read.
    ///
    /// Couplings run in the order of their dependencies, and those that update one field in the
    /// order declared.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Row { a: i32, b: i32 }
    ///
    /// let rows = Dataset::from_rows([Row { a: 3, b: 0 }])?.couple(|c| c.b.set(c.a + 1))?;
    /// assert_eq!(rows.assign(|c| c.a.set(10))?.row(0)?.b, 11);
    /// assert_eq!(rows.consume(|c| c.b)?.assign(|c| c.a.set(10))?.row(0)?.b, 4);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the couplings form a cycle, or the index is set.
    pub fn couple<R: Rules>(
        &self,
        rules: impl FnOnce(Cols<S>) -> R + SelfContained,
    ) -> Result<Self> {
        self.derive(SetFields::Couple(self.rules(rules)?), &[])
    }

    /// Runs the couplings behind these fields on all cores, stores the results and removes those
    /// couplings. Arrays stay lazy.
    ///
    /// # Errors
    /// If a coupling fails on a row.
    pub fn consume<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<Self> {
        self.derive(SetFields::Consume { fields: self.selected_fields(fields)?, reads: false }, &[])
    }

    /// Like [`consume`](Self::consume), and also reads the arrays among these fields into memory.
    ///
    /// # Errors
    /// If a coupling fails on a row, or an array cannot be read.
    pub fn materialize<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<Self> {
        self.derive(SetFields::Consume { fields: self.selected_fields(fields)?, reads: true }, &[])
    }

    pub(super) fn rules<R: Rules>(
        &self,
        rules: impl FnOnce(Cols<S>) -> R,
    ) -> Result<Vec<Coupling>> {
        let mut listed = Vec::new();
        with_cols::<S, _, _>(self.fields(), rules, |rules| rules.rules(&mut listed))?;
        Ok(listed.into_iter().map(|(output, rule)| Coupling { output, rule }).collect())
    }

    pub(crate) fn selected_fields<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F,
    ) -> Result<Vec<usize>> {
        let nodes = with_cols::<S, _, _>(self.fields(), fields, F::selected)?;
        Ok(nodes.iter().flat_map(Node::fields).collect())
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum SetFields {
    Assign(Vec<Coupling>),
    Couple(Vec<Coupling>),
    Consume { fields: Vec<usize>, reads: bool },
}

impl Op for SetFields {
    fn check(&self, inputs: &[&Frame]) -> Result {
        let count = inputs[0].fields.len();
        match self {
            Self::Assign(rules) | Self::Couple(rules) => {
                check_positions(rules.iter().flat_map(Coupling::positions), count)
            }
            Self::Consume { fields, .. } => check_positions(fields.iter().copied(), count),
        }
    }

    fn describe(&self, inputs: &[&Frame]) -> String {
        let rule = |rule| CouplingInfo::new(rule, &inputs[0].fields).to_string();
        let name = |&at: &usize| inputs[0].fields[at].name.to_string();
        let (verb, parts): (_, Vec<_>) = match self {
            Self::Assign(rules) => ("assign", rules.iter().map(rule).collect()),
            Self::Couple(rules) => ("couple", rules.iter().map(rule).collect()),
            Self::Consume { fields, reads } => {
                (if *reads { "materialize" } else { "consume" }, fields.iter().map(name).collect())
            }
        };
        format!("{verb}({})", parts.join(", "))
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let frame = inputs[0];
        match self {
            Self::Assign(rules) => {
                for (at, Coupling { output, .. }) in rules.iter().enumerate() {
                    let (name, earlier) = (&frame.fields[*output].name, &rules[..at]);
                    let once = earlier.iter().all(|rule| rule.output != *output);
                    ensure!(once, InvalidArgument, "`{name}` is assigned twice");
                }
                store(frame, rules)
            }
            Self::Couple(rules) => {
                let mut coupled = frame.clone();
                coupled.couplings.add(rules.iter().cloned(), &frame.fields)?;
                // Evaluating no rows shows a wrong type now, instead of at the first read.
                let outputs: Vec<_> = rules.iter().map(|rule| Node::field(rule.output)).collect();
                let columns = coupled.evaluate(&coupled.bind(&outputs)?, Some(&[]))?;
                rules
                    .iter()
                    .zip(&columns)
                    .try_for_each(|(rule, values)| check(frame, rule.output, values))?;
                Ok(coupled)
            }
            Self::Consume { fields, reads } => {
                let is_read = |field: &usize| {
                    *reads
                        && fields.contains(field)
                        && matches!(frame.fields[*field].kind, Kind::Array(_))
                };
                let mut settled = frame.couplings.upstream(fields.iter().copied());
                settled.extend(fields.iter().copied().filter(is_read));
                settled.sort_unstable();
                settled.dedup();
                let rule = |output: usize| {
                    let value = Node::field(output);
                    let rule =
                        if is_read(&output) { value.then(Func::Materialize)? } else { value };
                    Ok(Coupling { output, rule })
                };
                store(frame, &settled.into_iter().map(rule).collect::<Result<Vec<_>>>()?)
            }
        }
    }
}

fn check(frame: &Frame, field: usize, values: &Column) -> Result {
    let (name, kind, found) = (&frame.fields[field].name, &frame.fields[field].kind, &values.kind);
    let is_index = frame.index == Some(field);
    ensure!(
        !is_index,
        InvalidArgument,
        "the index `{name}` cannot be set; `project` makes a new one"
    );
    ensure!(
        kind.accepts(found),
        SchemaMismatch,
        "field `{name}` is `{kind}`, and cannot take `{found}`"
    );
    Ok(())
}

/// Stores each rule's values in its field, in place of the field's couplings.
fn store(input: &Frame, rules: &[Coupling]) -> Result<Frame> {
    let mut bound = input.bind(&rules.iter().map(|rule| rule.rule.clone()).collect::<Vec<_>>())?;
    bound.fields = rules.iter().map(|rule| input.fields[rule.output].clone()).collect();
    let mut frame = input.clone();
    for (&Coupling { output, ref rule }, values) in rules.iter().zip(input.evaluate_all(&bound)?) {
        check(input, output, &values)?;
        let field = &input.fields[output];
        frame.fields[output].windowing = field.windowing.or(input.windowing(field, rule));
        frame.fields[output].kind = values.kind.clone();
        frame.columns[output] = values;
        frame.couplings.0.retain(|coupling| coupling.output != output);
    }
    frame.check_required()?;
    Ok(frame)
}
