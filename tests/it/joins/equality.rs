use super::{Keyed, keyed, pairs, parsed};
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, Limit, Overflow, SchemaMismatch};
use patchframe::join::{all_pairs, same_label};
use patchframe::prelude::*;
use patchframe::schema::AnyValue;

#[derive(Schema)]
struct One<T: Value> {
    k: T,
}

fn one<T: Value>(values: impl IntoIterator<Item = T>) -> Result<Dataset<One<T>>> {
    Dataset::from_rows(values.into_iter().map(|k| One { k }))
}

#[test]
fn null_and_nan_match_nothing_and_the_zeros_match() -> Result {
    let (left, right) = (keyed("a=1 b=null")?, keyed("p=null q=1")?);
    assert_eq!(pairs(&left.join(&right, |l, r| l.k.eq(r.k))?)?, "a:q");
    let both = left.join(&right, |l, r| l.k.is_null().eq(r.k.is_null()) & l.k.eq(r.k))?;
    assert_eq!(pairs(&both)?, "a:q");

    let (left, right) = (one([f64::NAN, -0.0])?, one([0.0, f64::NAN])?);
    assert_eq!(pairs(&left.join(&right, |l, r| l.k.eq(r.k))?)?, "1:0");
    let both = left.join(&right, |l, r| l.k.is_nan().eq(r.k.is_nan()) & l.k.eq(r.k))?;
    assert_eq!(pairs(&both)?, "1:0");
    Ok(())
}

#[test]
fn missing_keys_do_not_multiply_rows() -> Result {
    #[derive(Schema)]
    struct Named {
        #[patchframe(index)]
        id: String,
        species: Option<String>,
    }
    let named = |rows| {
        let row = |(id, species): (_, Option<String>)| Named {
            id,
            species: species.filter(|s| s != "null"),
        };
        Dataset::from_rows(parsed(rows).map(row))
    };
    let (clips, taxa) =
        (named("c1=wren c2=null c3=null c4=owl")?, named("t1=null t2=owl t3=null")?);
    let on = |c: Cols<Named>, t: Cols<Named>| c.species.eq(t.species);
    let left = "c1:null c2:null c3:null c4:t2";
    assert_eq!(pairs(&clips.join(&taxa, on)?)?, "c4:t2");
    assert_eq!(pairs(&clips.left_join(&taxa, on)?)?, left);
    assert_eq!(pairs(&clips.outer_join(&taxa, on)?)?, format!("{left} null:t1 null:t3"));
    Ok(())
}

#[test]
fn duplicates_give_every_pair_in_row_order() -> Result {
    let plan = keyed("a=1 b=1")?.join(&keyed("p=1 q=1")?, |l, r| r.k.eq(l.k))?;
    assert_eq!(pairs(&plan)?, "a:p a:q b:p b:q");
    assert_eq!(plan.labels()?, [0, 1, 2, 3]);
    Ok(())
}

#[test]
fn unmatched_left_rows_stay_in_place_and_right_rows_come_last() -> Result {
    let (left, right) = (keyed("a=1 b=2")?, keyed("p=3 q=2")?);
    let on = |l: Cols<Keyed>, r: Cols<Keyed>| l.k.eq(r.k);
    assert_eq!(pairs(&left.outer_join(&right, on)?)?, "a:null b:q null:p");
    assert_eq!(pairs(&left.right_join(&right, on)?)?, "b:q null:p");
    assert_eq!(pairs(&left.head(0)?.outer_join(&right, on)?)?, "null:p null:q");
    assert_eq!(pairs(&left.outer_join(&right.head(0)?, on)?)?, "a:null b:null");
    Ok(())
}

#[test]
fn integers_of_any_width_match_by_value_and_other_mixes_are_errors() -> Result {
    let join = |left: &Dataset<Erased>, right: Dataset<Erased>| {
        pairs(&left.join(&right, |l, r| l.col::<AnyValue>("k").eq(r.col::<AnyValue>("k")))?)
    };
    let left = one([7_i32, -1])?.erase()?;
    assert_eq!(join(&left, one([7_i64])?.erase()?)?, "0:0");
    assert_eq!(join(&left, one([u64::MAX, 7])?.erase()?)?, "0:1");
    fails(join(&left, one(["7".to_owned()])?.erase()?), SchemaMismatch, &["`String`"]);
    fails(join(&left, one([7.0])?.erase()?), SchemaMismatch, &["`f64`"]);
    fails(join(&left, left.rename([("k", "j")])?), SchemaMismatch, &["no field `k`"]);

    let words = one(["é", "e\u{301}", "É"].map(String::from))?.erase()?;
    assert_eq!(join(&words, words.clone())?, "0:0 1:1 2:2");
    Ok(())
}

#[test]
fn references_match_by_label_whatever_their_dictionaries() -> Result {
    let scenes = keyed("a=0 b=0")?;
    let written =
        |labels: &str| one(labels.chars().map(|c| (c != '-').then(|| Ref::<Keyed>::new(c))));
    let planned = scenes.plan_rows(["b", "a", "b", "a", "a"])?;
    let plan = planned.join(&written("b-zb")?, |l, r| l.source.eq(r.k))?;
    assert_eq!(pairs(&plan)?, "0:0 0:3 2:0 2:3");
    let plan = written("-a")?.join(&planned, |l, r| l.k.eq(r.source))?;
    assert_eq!(pairs(&plan)?, "1:1 1:3 1:4");
    let others = keyed("b=0 c=0")?.plan_rows(["c", "c", "c", "b"])?;
    assert_eq!(pairs(&planned.join(&others, |l, r| l.source.eq(r.source))?)?, "0:3 2:3");
    Ok(())
}

#[test]
fn semi_and_anti_split_the_left_rows() -> Result {
    let (left, right) = (keyed("a=1 b=2 c=null")?, keyed("p=1 q=1")?);
    let semi = left.semi_join(&right, |l, r| l.k.eq(r.k))?;
    let anti = left.anti_join(&right, |l, r| l.k.eq(r.k))?;
    assert_eq!(semi.labels()?, ["a"]);
    assert_eq!(anti.labels()?, ["b", "c"]);
    assert_eq!([semi.identity(), anti.identity()], [left.identity(); 2]);
    Ok(())
}

#[test]
fn indexes_align_across_identities() -> Result {
    let plan = keyed("a=1 b=2")?.outer_join(&keyed("c=1 b=9")?, |_, _| same_label())?;
    assert_eq!(pairs(&plan)?, "a:null b:b null:c");
    Ok(())
}

#[test]
fn a_condition_that_narrows_nothing_must_be_asked_for() -> Result {
    let rows = keyed("a=1 b=2")?;
    fails(rows.join(&rows, |l, r| l.k.ne(r.k)), InvalidArgument, &["`all_pairs`"]);
    fails(rows.defer().join(&rows, |l, r| l.k.ne(r.k)), InvalidArgument, &["`all_pairs`"]);
    assert_eq!(pairs(&rows.join(&rows, |l, r| all_pairs(l.k.ne(r.k)))?)?, "a:b b:a");
    fails(rows.join(&rows, |l, _| l.k.gt(1)), InvalidArgument, &["`all_pairs`"]);
    assert_eq!(pairs(&rows.join(&rows, |l, _| all_pairs(l.k.gt(1)))?)?, "b:a b:b");
    fails(rows.join(&rows, |l, r| l.k.eq(r.k.max().over(r.k))), InvalidArgument, &["aggregate"]);
    Ok(())
}

#[test]
fn a_failing_test_names_both_rows_and_an_untaken_branch_does_not_fail() -> Result {
    let (left, right) = (keyed("a=1")?, keyed(&format!("p=0 q={}", i64::MAX))?);
    fails(left.join(&right, |l, r| all_pairs((l.k + r.k).gt(0))), Overflow, &[r#""a" with "q""#]);
    let guarded =
        left.join(&right, |l, r| all_pairs(when(l.k.gt(r.k), r.k + 1).otherwise(0).gt(0)))?;
    assert_eq!(pairs(&guarded)?, "a:p");
    Ok(())
}

#[test]
fn order_comparisons_hold_at_the_ends_of_a_type() -> Result {
    let ends = one([i64::MIN, i64::MAX])?;
    assert_eq!(pairs(&ends.join(&ends, |l, r| l.k.lt(r.k))?)?, "0:1");
    assert_eq!(pairs(&ends.join(&ends, |l, r| r.k.le(l.k))?)?, "0:0 1:0 1:1");
    let ends = one([0, u64::MAX])?;
    assert_eq!(pairs(&ends.join(&ends, |l, r| l.k.gt(r.k))?)?, "1:0");
    let floats = one([-0.0, 0.0, f64::NAN, f64::NEG_INFINITY])?;
    assert_eq!(pairs(&floats.join(&floats, |l, r| l.k.gt(r.k))?)?, "0:3 1:3");
    Ok(())
}

#[test]
fn a_plan_past_the_limit_is_refused() -> Result {
    let rows = one(vec![0_u8; 70_000])?;
    fails(rows.join(&rows, |l, r| l.k.eq(r.k)), Limit, &["pairs"]);
    assert_eq!(rows.semi_join(&rows, |l, r| l.k.eq(r.k))?.len(), 70_000);
    Ok(())
}

#[test]
fn a_plan_that_is_counted_first_keeps_every_pair() -> Result {
    let rows = one(vec![0_u8; 2200])?;
    let plan = rows.join(&rows, |l, r| l.k.eq(r.k))?;
    assert_eq!(plan.len(), 2200 * 2200);
    assert_eq!(
        pairs(&plan.take([0, 2201, 4_700_000, plan.len() - 1])?)?,
        "0:0 1:1 2136:800 2199:2199"
    );
    Ok(())
}
