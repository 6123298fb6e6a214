//! Lowers the verbs that choose rows and set fields. `None` leaves a step to the native engine.

use super::kernel::Place;
use super::relation::{Relation, Wired};
use super::{aggregate, join};
use crate::column::Wire;
use crate::dataset::{Coupling, Frame, Op};
use crate::error::Result;
use crate::expr::{Func, Node};
use crate::ops::aggregate::Aggregation;
use crate::ops::annotate::Annotate;
use crate::ops::couple::SetFields;
use crate::ops::erased::SetIndex;
use crate::ops::join::op::{Joined, SemiJoin};
use crate::ops::project::Project;
use crate::ops::rows::ChooseRows;
use crate::ops::settle::{Resolution, SettleNames};
use crate::schema::Column;
use crate::tables::scan::Scan;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, lit};
use std::sync::Arc;

/// A filter of more terms is lowered whole, since DataFusion chains those of consecutive filters and
/// walks the chain by recursion.
const SEPARATE_TERMS: usize = 16;

/// Whether a verb is worth trying to lower. Any other may be the user's, and is not rehearsed again.
pub fn is_known(op: &dyn Op) -> bool {
    macro_rules! any_of {
        ($($op:ty),*) => { $(op.get::<$op>().is_some())||* };
    }
    any_of!(
        Scan,
        ChooseRows,
        Project,
        SetFields,
        SetIndex,
        Annotate,
        SettleNames,
        Aggregation,
        Joined,
        SemiJoin
    )
}

/// `outline` is what `op` makes of no rows.
pub fn lower(
    op: &dyn Op,
    mut inputs: Vec<Relation>,
    outline: Arc<Frame>,
    place: &Place,
) -> Result<Option<Relation>> {
    let input = inputs.remove(0);
    let lowered = if let Some(op) = op.get() {
        choose_rows(op, input, place)?
    } else if let Some(op) = op.get() {
        project(op, input, &outline, place)?
    } else if let Some(op) = op.get() {
        set_fields(op, input, &outline, place)?
    } else if let Some(op) = op.get() {
        aggregate::lower(op, input, &outline, place)?
    } else if let Some(op) = op.get() {
        join::joined(op, [input, inputs.remove(0)], &outline, place)?
    } else if let Some(op) = op.get() {
        join::semi_joined(op, [input, inputs.remove(0)], place)?
    } else if let Some(op) = op.get() {
        only_renames(op, &input.outline).then_some(input)
    } else {
        let is_coupled = outline.index.is_some_and(|at| input.outline.couplings.produces(at));
        (!is_coupled).then_some(input)
    };
    Ok(lowered.map(|relation| {
        let labels = outline.index.map(|at| relation.columns[at].clone()).or(relation.labels);
        Relation { outline, labels, ..relation }
    }))
}

fn choose_rows(op: &ChooseRows, mut input: Relation, place: &Place) -> Result<Option<Relation>> {
    if !matches!(op, ChooseRows::Head(_)) {
        input.number()?;
    }
    match op {
        ChooseRows::Filter(test) => return filter(test, input, place),
        ChooseRows::Distinct(keys) => return aggregate::distinct(keys, input, place),
        ChooseRows::Sort(keys) => {
            let (keys, descends): (Vec<_>, Vec<_>) = keys.iter().cloned().unzip();
            let Some(keys) = input.evaluate(&keys, place)? else { return Ok(None) };
            input.sort_by(keys.into_iter().zip(descends).collect())?;
        }
        // No table has more, and DataFusion holds a limit as an `i64`.
        ChooseRows::Head(rows) | ChooseRows::Tail(rows) if *rows >= 1 << 62 => {}
        ChooseRows::Head(rows) => {
            let order = input.sorting();
            input.then(|plan| plan.sort(order)?.limit(0, Some(*rows)))?;
        }
        ChooseRows::Tail(rows) => {
            let backward: Vec<_> = input.sorting().iter().map(|key| key.reverse()).collect();
            input.then(|plan| plan.sort(backward)?.limit(0, Some(*rows)))?;
        }
        ChooseRows::Take(_) | ChooseRows::Sample { .. } => return Ok(None),
    }
    Ok(Some(input))
}

/// Terms that cannot fail are free to sink. The others become a column first, which keeps them
/// apart from the filters before them.
fn filter(test: &Node, mut input: Relation, place: &Place) -> Result<Option<Relation>> {
    let Some(bound) = input.bind(std::slice::from_ref(test))? else { return Ok(None) };
    let name = input.outline.describe([test]);
    let mut terms = bound[0].terms();
    if terms.len() > SEPARATE_TERMS {
        terms = vec![&bound[0]];
    }
    let (risky, safe): (Vec<_>, Vec<_>) =
        terms.into_iter().partition(|term| input.scope(place).can_fail(term));
    let safe =
        safe.into_iter().map(|term| Ok(input.scope(place).value(term, &name)?.map(|it| it.0)));
    let Some(safe) = safe.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
    input.keep_where(safe)?;
    let risky: Vec<_> = risky.into_iter().map(|term| (&*name, term.clone())).collect();
    let Some(risky) = input.compute(&risky, place)? else { return Ok(None) };
    input.keep_where(risky.iter().map(Wired::expr).collect())?;
    Ok(Some(input))
}

impl Relation {
    fn keep_where(&mut self, tests: Vec<Expr>) -> Result {
        conjunction(tests).map_or(Ok(()), |test| self.then(|plan| plan.filter(test)))
    }

    /// A column for each of `rules`, whose outputs are fields of `outline`.
    fn assign(
        &mut self,
        rules: &[Coupling],
        outline: &Frame,
        place: &Place,
    ) -> Result<Option<Vec<Wired>>> {
        let Some(bound) = self.bind(&Vec::from_iter(rules.iter().map(|it| it.rule.clone())))?
        else {
            return Ok(None);
        };
        let checked = |(rule, node): (&Coupling, Node)| {
            let field = &outline.fields[rule.output];
            Ok((field.name(), self.required_unless(field.nullable, node)?))
        };
        let nodes = rules.iter().zip(bound).map(checked).collect::<Result<Vec<_>>>()?;
        self.compute(&nodes, place)
    }

    /// Types rule out a null in a computed value, but not in a field that is narrowed.
    fn required_unless(&self, nullable: bool, node: Node) -> Result<Node> {
        match node.func() {
            Func::Stored(at) if !nullable && self.outline.fields[*at].nullable => {
                node.then(Func::Required(None))
            }
            _ => Ok(node),
        }
    }
}

fn project(
    op: &Project,
    mut input: Relation,
    outline: &Frame,
    place: &Place,
) -> Result<Option<Relation>> {
    // Giving arrays a type checks their headers, which only the verb itself does.
    let narrows = |(field, node): &(crate::schema::FieldInfo, Node)| {
        node.as_field().is_some_and(|own| field.kind.narrows(&input.outline.fields[own].kind))
    };
    if op.outputs.iter().any(narrows) {
        return Ok(None);
    }
    let now = op.couplings(&input.outline)?.1;
    let is_stored = |at: usize| {
        op.outputs[at].1.as_field().is_some_and(|own| !input.outline.couplings.produces(own))
    };
    let rules = (0..op.outputs.len()).filter(|&at| now.binary_search(&at).is_ok() || is_stored(at));
    let rules: Vec<_> =
        rules.map(|output| Coupling { output, rule: op.outputs[output].1.clone() }).collect();
    let Some(computed) = input.assign(&rules, outline, place)? else { return Ok(None) };
    let mut computed = rules.iter().map(|rule| rule.output).zip(computed).peekable();
    let mut column = |(at, (field, node)): (usize, &(crate::schema::FieldInfo, Node))| {
        let own = computed.next_if(|(output, _)| *output == at).map(|it| it.1);
        match own.or_else(|| Some(input.columns[node.as_field()?].clone())) {
            Some(column) => (field.name.clone(), (column.expr(), column.wire)),
            None => (field.name.clone(), nulls(&outline.columns[at])),
        }
    };
    let columns: Vec<_> = op.outputs.iter().enumerate().map(&mut column).collect();
    input.columns =
        input.add(columns.iter().map(|(name, value)| (&**name, value.clone())).collect())?;
    input.labels.take_if(|_| input.outline.index.is_some());
    Ok(Some(input))
}

/// What is stored for a field that only a coupling produces.
fn nulls(empty: &Column) -> (Expr, Wire) {
    (lit(ScalarValue::Boolean(None)), Wire::nulls(empty.kind.clone()))
}

fn set_fields(
    op: &SetFields,
    mut input: Relation,
    outline: &Frame,
    place: &Place,
) -> Result<Option<Relation>> {
    let rules = match op {
        SetFields::Couple(_) => return Ok(Some(input)),
        SetFields::Consume { .. } => return Ok(None),
        SetFields::Assign(rules) => rules,
    };
    let Some(values) = input.assign(rules, outline, place)? else { return Ok(None) };
    rules.iter().zip(values).for_each(|(rule, value)| input.columns[rule.output] = value);
    Ok(Some(input))
}

/// Whether settling names leaves every value as it is, having no nulls to fill.
fn only_renames(op: &SettleNames, input: &Frame) -> bool {
    match op.resolution {
        Resolution::Fill { .. } => false,
        _ => !input.fields.iter().any(|field| field.is_join_key && field.nullable),
    }
}
