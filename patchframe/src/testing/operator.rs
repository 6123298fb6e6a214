//! Checks an operator against what it declares.

use super::operator_rows::{Rows, check_table};
use super::race::race;
use crate::column::Data;
use crate::dataset::{Deferred, Frame, Op, State};
use crate::deferred::applied::Applied;
use crate::deferred::passing::couplings;
use crate::deferred::{Datasets, Effect, Family, Inputs, Operator, Transitions};
use crate::error::{Result, bail, ensure, error};
use crate::schema::{Column, Identity};
use crate::source::{Capability, Reach};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// Checks on `input` that an operator
///
/// - does to each of the five parts what its [`Transitions`] say, and preserves the others;
/// - suits its family: a plan refers to its inputs, and a creation has none;
/// - gives the same rows twice, when deferred, and after the round trip that its capability claims;
/// - keeps those promises, or gives an error, on the same rows reversed, thinned out, one and none;
/// - keeps nothing of one input for the next, on one thread or on several at once.
///
/// `input` is what [`Operator::run`] takes. Give it rows, couplings and metadata that the operator
/// could get wrong. Arrays are read where two lazy arrays have to be compared, so keep them small.
///
/// # Panics
/// With every clause that is broken.
#[track_caller]
pub fn assert_operator_contract<D: Datasets, O: Operator<D::Inputs>>(operator: O, input: &D) {
    let broken = match clauses::<O, D::Inputs>(operator, &input.states()) {
        Ok(clauses) => clauses,
        Err(error) => vec![("run".into(), Err(error))],
    };
    let broken = broken.into_iter().filter_map(|(clause, kept)| Some((clause, kept.err()?)));
    let broken: String = broken.map(|(clause, error)| format!("\n- {clause}: {error}")).collect();
    assert!(broken.is_empty(), "the operator `{}` breaks its contract:{broken}", O::NAME);
}

type Clauses = Vec<(String, Result)>;

/// Other rows to try: their name, and their positions among so many.
type Variant = (&'static str, fn(u32) -> Vec<u32>);

const VARIANTS: [Variant; 4] = [
    ("the rows reversed", |len| (0..len).rev().collect()),
    ("every second row", |len| (1..len).step_by(2).collect()),
    ("one row", |len| (0..len).last().into_iter().collect()),
    ("no rows", |_| Vec::new()),
];

fn clauses<O: Operator<In>, In: Inputs>(operator: O, states: &[&State]) -> Result<Clauses> {
    let inputs: Vec<_> = states.iter().map(|state| &*state.frame).collect();
    let copy =
        |operator: &O| O::Capability::reopen(operator).map(|it| Applied::<O, In>::new(it, None));
    let unused = VARIANTS.map(|_| copy(&operator).ok());
    let (declared, eager) = (operator.transitions(), Applied::<O, In>::new(operator, None));
    let (output, again) = (eager.run(&inputs)?, eager.run(&inputs)?);
    let rows = Rows::of(&output)?;
    let same = |other: &Frame| rows.require_same(&Rows::of(other)?);

    let mut clauses = effects(declared, &inputs, [&output, &again])?;
    if <O::Capability as Capability<O>>::REACH != Reach::Runtime {
        clauses.push((
            "reopened".into(),
            copy(&eager.operator).and_then(|copy| same(&copy.run(&inputs)?)),
        ));
    }
    // What is broken on the given rows would only be reported again for the others.
    if !inputs.is_empty() && clauses.iter().all(|(_, kept)| kept.is_ok()) {
        let mut tried = vec![(inputs[0].clone(), output.clone())];
        for ((name, rows), unused) in VARIANTS.into_iter().zip(unused) {
            let first = inputs[0].take(&rows(inputs[0].len() as u32).into())?;
            let inputs = [&[&first], &inputs[1..]].concat();
            let outcome = no_panic(|| {
                on_other_rows(&eager, unused.as_ref().map(|it| it as _), declared, &inputs)
            });
            let made = outcome.as_ref().ok().cloned().flatten();
            clauses.push((format!("on {name}"), outcome.map(drop)));
            tried.extend(made.map(|made| (first, made)));
        }
        clauses.push(("after other rows".into(), no_panic(|| same(&eager.run(&inputs)?))));
        if clauses.iter().all(|(_, kept)| kept.is_ok()) {
            let threads = race(|thread, round| {
                let (first, due) = &tried[(thread + round) % tried.len()];
                let made = no_panic(|| eager.run(&[&[first], &inputs[1..]].concat()))?;
                Rows::of(due)?.require_same(&Rows::of(&made)?)
            });
            clauses.push(("threads".into(), threads));
        }
    }
    let creates = inputs.is_empty().then(|| output.signature());
    let deferred = || {
        let op = Arc::new(Applied::<O, In>::new(eager.operator, creates));
        let recorded = State::record(op, states, Identity::mint()?)?;
        recorded.frame.signature().require(&output.signature())?;
        same(Deferred::<O::Output>::from_state(recorded).collect()?.frame())
    };
    clauses.push(("deferred".into(), no_panic(deferred)));
    Ok(clauses)
}

fn no_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(error!(Other, "it panics")))
}

/// The result, unless the operator refuses these rows, as it may. `unused` has run on none.
fn on_other_rows(
    used: &dyn Op,
    unused: Option<&dyn Op>,
    declared: Transitions,
    inputs: &[&Frame],
) -> Result<Option<Frame>> {
    let Ok(output) = used.run(inputs) else { return Ok(None) };
    // With no rows, there is no cell whose identity could be taken.
    let takes_none = inputs[0].len() == 0 && declared.identity == Some(Effect::Rewrite);
    let mut clauses = effects(declared, inputs, [&output, &used.run(inputs)?])?;
    clauses.retain(|(clause, _)| !(takes_none && clause.starts_with("identity")));
    for (clause, kept) in clauses {
        kept.map_err(|error| error.about(clause))?;
    }
    if let Some(unused) = unused {
        let same = Rows::of(&unused.run(inputs)?)?.require_same(&Rows::of(&output)?);
        same.map_err(|error| error.about("beside a copy that has not run before"))?;
    }
    Ok(Some(output))
}

/// Whether two runs on `inputs` did what is declared.
fn effects(
    declared: Transitions,
    inputs: &[&Frame],
    [output, again]: [&Frame; 2],
) -> Result<Clauses> {
    let rows = Rows::of(output)?;
    let set = |effect, entries: fn(&Frame) -> Vec<String>| {
        check_entries(
            effect,
            &inputs.iter().map(|it| entries(it)).collect::<Vec<_>>(),
            &entries(output),
        )
    };
    let part = |name: &str, declared: Option<Effect>, check: &dyn Fn(Effect) -> Result| {
        let passing = if name == "sources" { Effect::Extend } else { Effect::Preserve };
        let effect = declared.unwrap_or(passing);
        let clause =
            declared.map_or(format!("{name} (not declared)"), |it| format!("{name} ({it})"));
        let has_input = || {
            ensure!(effect == Effect::Mint || !inputs.is_empty(), Conflict, "there is no input");
            Ok(())
        };
        (clause, has_input().and_then(|()| check(effect)))
    };
    let keeps_labels = declared.identity != Some(Effect::Mint);
    Ok(vec![
        ("family".into(), check_family(declared, inputs, output)),
        part("schema", declared.schema, &|effect| set(effect, fields)),
        part("table", declared.table, &|effect| check_table(effect, inputs, &rows, keeps_labels)),
        part("couplings", declared.couplings, &|effect| set(effect, couplings)),
        part("sources", declared.sources, &|effect| set(effect, sources)),
        part("identity", declared.identity, &|effect| {
            check_identity(effect, inputs, [output, again])
        }),
        ("a second run".into(), Rows::of(again).and_then(|again| rows.require_same(&again))),
    ])
}

/// Whether a field may be null is left out, since a union can change that.
fn fields(frame: &Frame) -> Vec<String> {
    let visible = frame.fields.iter().filter(|field| !field.shadowed);
    visible.map(|field| format!("{}: {}", field.name, field.kind)).collect()
}

/// The library's own notes about a plan are left out.
fn sources(frame: &Frame) -> Vec<String> {
    let notes = frame.metadata.iter().filter(|(key, _)| !key.starts_with("patchframe."));
    let notes = notes.map(|(key, value)| format!("{key} = {value}"));
    frame.provenance.iter().map(ToString::to_string).chain(notes).collect()
}

fn check_entries(effect: Effect, inputs: &[Vec<String>], after: &[String]) -> Result {
    let require = |entries: &[String], among: &[String], verb: &str| {
        let stray = entries.iter().filter(|entry| !among.contains(entry));
        let stray: Vec<_> = stray.map(|entry| format!("`{entry}`")).collect();
        ensure!(stray.is_empty(), Conflict, "it {verb} {}", stray.join(", "));
        Ok(())
    };
    match effect {
        Effect::Mint => Ok(()),
        Effect::Extend => require(&inputs[0], after, "loses"),
        Effect::Drop => require(after, &inputs[0], "adds"),
        Effect::Union => {
            require(&inputs.concat(), after, "loses")?;
            require(after, &inputs.concat(), "adds")
        }
        Effect::Rewrite => {
            let (before, after) = (inputs[0].len(), after.len());
            ensure!(before == after, Conflict, "it makes {after} entries of {before}");
            Ok(())
        }
        Effect::Preserve => {
            require(&inputs[0], after, "loses")?;
            require(after, &inputs[0], "adds")?;
            ensure!(inputs[0] == after, Conflict, "it reorders or repeats entries");
            Ok(())
        }
    }
}

fn check_identity(effect: Effect, inputs: &[&Frame], runs: [&Frame; 2]) -> Result {
    let [own, again] = runs.map(Frame::identity);
    let is_borrowed = inputs.iter().any(|input| input.holds(own));
    match effect {
        Effect::Extend | Effect::Drop => bail!(InvalidArgument, "this has no meaning"),
        Effect::Preserve => {
            ensure!(own == inputs[0].identity(), Conflict, "it is not the input's");
        }
        Effect::Rewrite => {
            let is_another = is_borrowed && own != inputs[0].identity();
            ensure!(is_another, Conflict, "it is not that of another input, or of a cell");
        }
        Effect::Union if inputs.iter().all(|input| input.identity() == inputs[0].identity()) => {
            ensure!(own == inputs[0].identity(), Conflict, "it is not the one that all share");
        }
        Effect::Mint | Effect::Union => {
            ensure!(!is_borrowed, Conflict, "it is that of an input");
            ensure!(own != again, Conflict, "two runs give the same one");
        }
    }
    Ok(())
}

fn check_family(declared: Transitions, inputs: &[&Frame], output: &Frame) -> Result {
    let fits = match declared.family() {
        Family::Creation => inputs.is_empty(),
        Family::Unary => inputs.len() == 1,
        Family::Plan | Family::Composition => !inputs.is_empty(),
    };
    ensure!(fits, Conflict, "one of this family cannot take {} datasets", inputs.len());
    let is_input = |column: &Column| match &column.data {
        Data::Refs(refs) => {
            inputs.iter().any(|input| Some(input.identity()) == refs.pool.identity())
        }
        _ => false,
    };
    let refers = declared.family() != Family::Plan || output.columns.iter().any(is_input);
    ensure!(refers, Conflict, "a plan needs a field of references to an input, such as `source`");
    Ok(())
}
