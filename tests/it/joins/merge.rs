use super::{Keyed, keyed, pairs};
use crate::array_files::Folder;
use crate::support::fails;
use patchframe::ErrorKind::{Conflict, ForeignPlan, Io, MissingRow, Null, SchemaMismatch};
use patchframe::WarningKind;
use patchframe::collision::{Keep, Left, Prefix, Right};
use patchframe::formats::Npy;
use patchframe::join::same_label;
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use patchframe::source::Handle;

#[derive(Schema)]
struct Weight {
    weight: i64,
}

#[derive(Schema)]
struct Trace {
    key: i64,
    gain: Option<i64>,
    seg: Slice<Time>,
    #[patchframe(slice_by = seg)]
    audio: Lazy<i32, Time>,
}

fn trace(key: i64) -> Result<Dataset<Trace>> {
    let (seg, audio) = (Slice::new(Time(0)..Time(8))?, Lazy::from_array(Array1::from_iter(0..10)));
    Dataset::from_rows([Trace { key, gain: None, seg, audio }])
}

fn on_k(left: Cols<Keyed>, right: Cols<Keyed>) -> Expr<Option<bool>> {
    left.k.eq(right.k)
}

#[test]
fn a_plan_holds_labels_and_reads_current_values() -> Result {
    let (left, right) = (keyed("a=1 b=2")?, keyed("p=2")?);
    let plan = left.join(&right, on_k)?;
    let changed = left.sort_by(|c| c.name.desc())?.assign(|c| c.k.set(c.k * 10))?;
    let changed = changed.extend(|_| Cols::<Weight> { weight: lit(7) })?;
    let (With(row, added), other) = changed.merge(&right, &plan)?.row(0)?;
    assert_eq!((&*row.name, row.k, added.weight, other.k), ("b", Some(20), 7, Some(2)));
    Ok(())
}

#[test]
fn the_output_follows_the_plan_with_its_index_and_further_fields() -> Result {
    let (left, right) = (keyed("a=1 b=2")?, keyed("p=1 q=1 r=2 s=2")?);
    let plan = left.join(&right, on_k)?.take([3, 0, 2])?;
    let plan = plan.extend(|_| Cols::<Weight> { weight: column([5, 6, 7]) })?;
    let merged = left.merge(&right, &plan)?;
    assert_eq!((merged.labels()?, merged.identity()), (plan.labels()?, plan.identity()));
    assert_eq!(merged.column(|c| c.0.name)?, ["b", "a", "b"]);
    assert_eq!(merged.column(|c| c.weight)?, array![5, 6, 7]);
    Ok(())
}

#[test]
fn a_plan_for_another_dataset_is_refused_until_it_is_rebound() -> Result {
    let (left, right, again) = (keyed("a=1 b=2")?, keyed("a=2 b=1")?, keyed("b=8 a=9")?);
    let plan = left.join(&right, on_k)?;
    fails(again.merge(&right, &plan), ForeignPlan, &["`rebind`"]);
    fails(right.merge(&left, &plan), ForeignPlan, &["field `left`"]);
    fails(again.referenced_by(&plan, |p| p.left), ForeignPlan, &["`rebind`"]);

    let rebound = plan.rebind(|p| p.left, &again)?;
    assert_eq!(rebound.identity(), plan.identity());
    assert_eq!(again.merge(&right, &rebound)?.column(|c| c.0.k)?, [Some(9), Some(8)]);
    fails(left.merge(&right, &rebound), ForeignPlan, &["another dataset"]);
    fails(plan.rebind(|p| p.left, &again.head(1)?), MissingRow, &[r#""a""#]);
    Ok(())
}

#[test]
fn a_plan_fits_a_filtered_dataset_or_its_parent_unless_a_row_is_gone() -> Result {
    let (all, right) = (keyed("a=1 b=2 c=3")?, keyed("p=1 q=2 r=3")?);
    let (some, plan) = (all.filter(|c| c.name.ne("b"))?, all.join(&right, on_k)?);
    assert_eq!(some.merge(&right, &plan.tail(1)?)?.column(|c| c.0.name)?, ["c"]);
    assert_eq!(all.merge(&right, &some.join(&right, on_k)?)?.column(|c| c.0.name)?, ["a", "c"]);
    fails(some.merge(&right, &plan), MissingRow, &[r#"names "b""#]);
    fails(some.referenced_by(&plan, |p| p.left), MissingRow, &[r#"names "b""#]);
    Ok(())
}

#[test]
fn referenced_rows_come_once_and_in_their_own_order() -> Result {
    let (left, right) = (keyed("a=2 b=1 c=2 d=5")?, keyed("p=1 q=9 r=2")?);
    let found = right.referenced_by(&left.left_join(&right, on_k)?, |p| p.right)?;
    assert_eq!(
        (found.labels()?, found.identity()),
        (vec!["p".into(), "r".into()], right.identity())
    );
    Ok(())
}

#[test]
fn a_missing_side_is_null_throughout_whatever_its_couplings_make() -> Result {
    let left = keyed("a=1 b=2")?;
    let right = trace(2)?.extend(|_| Cols::<Weight> { weight: lit(0) })?;
    let right = right.couple(|c| c.weight.set(c.gain.or(5)))?;
    let merged = left.merge(&right, &left.left_join(&right, |l, r| l.k.eq(r.key))?)?;
    assert!(merged.row(0)?.1.is_none());
    assert_eq!(merged.column(|c| c.1.weight)?, [None, Some(5)]);
    assert_eq!(merged.column(|c| c.1.audio)?, [None, Some(Array1::from_iter(0..8))]);
    assert_eq!(merged.couplings().len(), 2);

    let sparse =
        left.project(|c| Cols::<Nullable> { k: c.k })?.couple(|c| c.k.set(c.k.or(0) + 1))?;
    let plan = left.left_join(&sparse, |l, r| l.k.eq(r.k))?;
    assert_eq!(left.merge(&sparse, &plan)?.column(|c| c.1.k)?, [None, Some(2)]);
    Ok(())
}

#[derive(Schema)]
struct Nullable {
    k: Option<i64>,
}

#[test]
fn a_null_reference_cannot_be_exploded() -> Result {
    let (left, right) = (keyed("a=1")?, keyed("p=2")?);
    let plan = left.left_join(&right, on_k)?.erase()?.rename([("right", "source")])?;
    let plan = plan.narrow::<patchframe::ops::RowPlan<Keyed>>();
    fails(plan.and_then(|plan| right.explode(&plan)), Null, &["`source`"]);
    Ok(())
}

#[test]
fn keys_of_one_name_become_one_field() -> Result {
    let (left, right) = (keyed("a=1 b=2")?, keyed("p=3 q=2")?);
    let keys = |rows: Dataset<Erased>| rows.column(|c| c.col::<i64>("k"));
    let merged = left.merge(&right, &left.outer_join(&right, on_k)?)?;
    assert_eq!(merged.column(|c| c.0.k)?, [Some(1), Some(2), None]);
    fails(merged.erase(), Conflict, &["`name`"]);
    assert_eq!(keys(merged.on_collision(Keep(Left))?.erase()?)?, array![1, 2, 3]);

    let prefixed = merged.on_collision(Prefix::new(Right, "other_"))?;
    assert!(prefixed.row(2)?.0.is_none());
    let names: Vec<_> = prefixed.erase()?.fields().iter().map(|f| f.name().to_owned()).collect();
    assert_eq!(names, ["name", "k", "other_name"]);

    let (left, right) = (left.erase()?, right.erase()?.rename([("name", "other")])?);
    let k = |c: Cols<Erased>| c.col::<Option<i64>>("k");
    let plan = left.right_join(&right, |l, r| k(l).eq(k(r)))?;
    assert_eq!(keys(left.merge(&right, &plan)?.erase()?)?, array![2, 3]);
    assert_eq!(keys(left.merge(&right, &plan.erase()?)?)?, array![2, 3]);
    fails(left.merge(&right, &plan.erase()?.drop(["right"])?), SchemaMismatch, &["`right`"]);

    let unequal = left.join(&right, |l, r| k(l).eq(k(r) - 1))?;
    fails(left.merge(&right, &unequal)?.erase(), Conflict, &["`k`"]);
    Ok(())
}

#[test]
fn a_key_stays_one_field_through_a_chain_of_merges() -> Result {
    let rows = keyed("a=1 b=2")?.select::<Nullable>()?;
    let two = rows.merge(&rows, &rows.join(&rows, |l, r| l.k.eq(r.k))?)?;
    let three = two.merge(&rows, &two.join(&rows, |l, r| l.1.k.eq(r.k))?)?;
    assert_eq!(three.erase()?.fields().len(), 1);
    let unrelated = two.join(&two, |_, _| same_label())?;
    assert_eq!(pairs(&unrelated)?, "0:0 1:1");
    fails(two.merge(&two, &unrelated)?.erase(), Conflict, &["`k`"]);
    Ok(())
}

#[test]
fn explode_overlays_fields_and_leaves_the_plans_couplings_behind() -> Result {
    #[derive(Schema)]
    struct Cut {
        seg: Slice<Time>,
    }
    let traces = trace(0)?;
    let plan = traces.make_plan([(0, Cut { seg: Slice::new(Time(4)..Time(8))? })])?;
    let exploded = traces.explode(&plan.couple(|c| c.seg.set(c.seg))?)?;
    assert_eq!(exploded.column(|c| c.0.audio)?, array![[4, 5, 6, 7]]);
    assert_eq!(exploded.column(|c| c.0.seg)?, [Slice::new(Time(4)..Time(8))?]);
    assert_eq!(exploded.couplings(), traces.couplings());
    assert_eq!(exploded.warnings()[0].kind(), WarningKind::PlanCouplings);
    Ok(())
}

#[test]
fn exploding_and_merging_open_no_file() -> Result {
    let folder = Folder::new();
    let path = folder.write("gone.npy", "");
    std::fs::remove_file(&path)?;
    let audio = Handle::new(Npy::<i32, Time>::default())?.item(&path);
    let seg = Slice::new(Time(0)..Time(8))?;
    let traces = Dataset::from_rows([Trace { key: 0, gain: None, seg, audio }])?;

    let exploded = traces.explode(&traces.windows(|c| c.seg, Grid::new(Time(4)))?)?;
    let merged = traces.merge(&traces, &traces.join(&traces, |_, _| same_label())?)?;
    assert_eq!((exploded.len(), merged.len()), (2, 1));
    fails(exploded.column(|c| c.0.audio), Io, &["gone.npy"]);
    Ok(())
}
