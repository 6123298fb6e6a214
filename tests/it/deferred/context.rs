use super::operators::{AtLeast, Repeat};
use super::*;
use patchframe::Context;

#[test]
fn unary_verbs_advance_and_snapshots_stay() -> Result {
    let mut context = Context::new(calls());
    let start = context.snapshot();
    context.sort_by(|c| c.score)?.tail(4)?.apply(AtLeast(4))?.identity();
    assert_eq!((context.labels()?, start.len()), (vec![1, 3, 2], 5));

    assert!(context.take([9]).is_err());
    assert_eq!(context.adopt(start).len(), 3);
    assert_eq!(context.len(), 5);
    Ok(())
}

#[test]
fn plans_and_new_datasets_leave_it_alone() -> Result {
    let mut context = Context::new(calls());
    let plan = context.apply(Repeat(2))?;
    let (repeated, sites) = (context.explode(&plan)?, context.partition(|c| c.site)?);
    assert_eq!((repeated.len(), sites.len(), rows(&context)), (10, 3, rows(&calls())));
    Ok(())
}

#[test]
fn an_erased_context_changes_its_fields_and_may_be_deferred() -> Result {
    let mut context = Context::new(calls().defer()).branch(Dataset::erase)?;
    context.rename([("score", "rank")])?.keep(["rank"])?.filter(|c| c.col::<i64>("rank").gt(6))?;
    let result = context.collect()?;
    assert_eq!((result.fields().len(), result.row(1)?.get::<i64>("rank")?), (2, 7));
    Ok(())
}
