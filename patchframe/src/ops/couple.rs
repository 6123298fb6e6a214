//! Verbs that set fields, tie them to others, and settle those ties.

use crate::dataset::{Coupling, CouplingInfo, Dataset, Frame, Mode, Op, check_positions};
use crate::error::{Result, bail, ensure};
use crate::expr::{Cols, Func, Node, Rules, Selection, SelfContained, with_cols};
use crate::schema::{Column, Kind, Schema};
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Overwrites fields, once. Every value is worked out from the rows as they were, and a field
    /// that is set loses its own couplings.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let doubled = calls.assign(|c| c.score.set(c.score * 2.0))?;
    /// assert_eq!(doubled.row(2)?.score, 1.0);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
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
    /// couplings. Arrays stay lazy. Steps and slices that are written on an array field are applied
    /// to it, and must keep its type.
    ///
    /// ```
    /// use patchframe::ndarray::{Array1, array};
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    ///
    /// #[derive(Schema)]
    /// struct Total { total: i32 }
    ///
    /// let sum = |samples: Array1<i32>| samples.sum();
    /// let totals = traces.extend(|c| Cols::<Total> { total: c.samples.apply(sum) })?;
    /// assert_eq!(totals.couplings().len(), 1);
    /// assert!(totals.consume(|c| c.total)?.couplings().is_empty());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a coupling fails on a row.
    pub fn consume<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<Self> {
        let (rows, fields) = self.with_selected(fields)?;
        rows.derive(SetFields::Consume { fields, reads: false }, &[])
    }

    /// Like [`consume`](Self::consume), and also reads the arrays among these fields into memory.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let flipped = traces.materialize(|c| c.samples.flip(Time))?;
    /// assert_eq!(flipped.row(0)?.samples.load()?, array![6, 5, 4, 3, 2, 1]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a coupling fails on a row, or an array cannot be read.
    pub fn materialize<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<Self> {
        let (rows, fields) = self.with_selected(fields)?;
        rows.derive(SetFields::Consume { fields, reads: true }, &[])
    }

    pub(super) fn rules<R: Rules>(
        &self,
        rules: impl FnOnce(Cols<S>) -> R,
    ) -> Result<Vec<Coupling>> {
        let mut listed = Vec::new();
        with_cols::<S, _, _>(self.fields(), rules, |rules| rules.rules(&mut listed))?;
        Ok(listed.into_iter().map(|(output, rule)| Coupling { output, rule }).collect())
    }

    /// The fields that a closure selects, and these rows with any steps that it wrote on them.
    pub(crate) fn with_selected<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F,
    ) -> Result<(Self, Vec<usize>)> {
        let nodes = with_cols::<S, _, _>(self.fields(), fields, F::selected)?;
        let (mut fields, mut rules) = (Vec::new(), Vec::new());
        for node in nodes {
            let is_array = |at: &usize| matches!(self.fields()[*at].kind, Kind::Array(_));
            let Some(field) = node.as_handle().or(stepped_field(&node).filter(is_array)) else {
                let expression = node.describe(self.fields());
                bail!(
                    InvalidArgument,
                    "`{expression}` is not a field, or steps on an array field; make it a field with `extend` first"
                );
            };
            let is_stepped = |rule: &Coupling| rule.output == field;
            let is_once = !fields.contains(&field)
                || (node.as_handle().is_some() && !rules.iter().any(is_stepped));
            ensure!(
                is_once,
                InvalidArgument,
                "`{}` is selected in two ways",
                self.fields()[field].name
            );
            fields.push(field);
            rules.extend(
                node.as_handle().is_none().then_some(Coupling { output: field, rule: node }),
            );
        }
        if rules.is_empty() {
            return Ok((self.clone(), fields));
        }
        let advice = "; make the result a field with `extend` or `project` first";
        let coupled =
            self.derive(SetFields::Couple(rules), &[]).map_err(|error| match error.kind() {
                crate::ErrorKind::SchemaMismatch => {
                    crate::Error::new(error.kind(), format!("{error}{advice}"))
                }
                _ => error,
            });
        Ok((coupled?, fields))
    }
}

/// The field that an expression applies its steps and slices to.
fn stepped_field(mut node: &Node) -> Option<usize> {
    while node.as_field().is_none() {
        let is_other = matches!(node.func(), Func::Computed(_) | Func::When);
        node = node.inputs().first().filter(|_| !is_other)?;
    }
    node.as_field()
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
    let is_index = frame.index.is_some_and(|index| {
        index == field || frame.fields[index].parts.iter().any(|part| part.name == *name)
    });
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
        if !rule.fields().eq([output]) {
            frame.forget_cuts(output);
        }
        frame.couplings.0.retain(|coupling| coupling.output != output);
    }
    frame.check_required()?;
    Ok(frame)
}
