use super::{Keyed, keyed, pairs, parsed};
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, Overflow, Unsupported};
use patchframe::join::{nearest, top_k};
use patchframe::prelude::*;
use patchframe::schema::AnyValue;
use patchframe::{Date, Timestamp};
use std::time::Duration;

#[derive(Schema)]
struct Scored {
    #[patchframe(index)]
    name: String,
    value: Option<f64>,
}

fn scored(rows: &str) -> Result<Dataset<Scored>> {
    Dataset::from_rows(parsed(rows).map(|(name, value)| Scored { name, value }))
}

#[test]
fn a_nearest_tie_goes_to_the_smaller_key_and_then_the_first_row() -> Result {
    let plan = keyed("a=5")?.join(&keyed("p=7 q=3 r=3")?, |l, r| nearest(l.k, r.k))?;
    assert_eq!((pairs(&plan)?, plan.column(|p| p.distance)?[0]), ("a:q".into(), 2));
    Ok(())
}

#[test]
fn tolerance_is_inclusive_and_either_direction_accepts_an_equal_key() -> Result {
    let (left, right) = (keyed("a=5 b=3 c=1")?, keyed("p=3")?);
    let near = |l: Cols<Keyed>, r: Cols<Keyed>| nearest(l.k, r.k);
    assert_eq!(pairs(&left.join(&right, |l, r| near(l, r).tolerance(2))?)?, "a:p b:p c:p");
    assert_eq!(pairs(&left.join(&right, |l, r| near(l, r).tolerance(1))?)?, "b:p");
    assert_eq!(pairs(&left.join(&right, |l, r| near(l, r).forward())?)?, "b:p c:p");
    assert_eq!(pairs(&left.join(&right, |l, r| near(l, r).backward())?)?, "a:p b:p");
    assert_eq!(left.anti_join(&right, |l, r| near(l, r).tolerance(1))?.labels()?, ["a", "c"]);
    Ok(())
}

#[test]
fn a_negative_tolerance_is_an_error_even_with_no_rows() -> Result {
    let floats = scored("")?;
    for tolerance in [-1.0, f64::NAN] {
        let plan = floats.join(&floats, |l, r| nearest(l.value, r.value).tolerance(tolerance));
        fails(plan, InvalidArgument, &["zero or more"]);
    }
    let erased = keyed("a=1")?.erase()?;
    let key = |c: Cols<Erased>| c.col::<AnyValue>("k");
    let plan = erased.join(&erased, |l, r| nearest(key(l), key(r)).tolerance((-1).into()));
    fails(plan, InvalidArgument, &["not -1"]);
    Ok(())
}

#[test]
fn nearest_passes_over_null_and_nan_and_measures_extremes() -> Result {
    let (left, right) = (scored("a=NaN b=null c=-1.5 d=inf")?, scored("p=NaN q=null r=1 s=inf")?);
    let plan = left.left_join(&right, |l, r| nearest(l.value, r.value))?;
    assert_eq!(pairs(&plan)?, "a:null b:null c:r d:s");
    assert_eq!(plan.column(|p| p.distance)?, [None, None, Some(2.5), Some(0.0)]);

    let (low, high) = (keyed(&format!("a={}", i64::MIN))?, keyed(&format!("p={}", i64::MAX))?);
    assert_eq!(low.join(&high, |l, r| nearest(l.k, r.k))?.column(|p| p.distance)?[0], u64::MAX);
    Ok(())
}

#[test]
fn distances_between_times_are_durations() -> Result {
    #[derive(Schema)]
    struct Event {
        at: Timestamp,
        day: Date,
    }
    let event = |nanos, days| {
        Dataset::from_rows([Event {
            at: Timestamp::from_unix_nanos(nanos),
            day: Date::from_unix_days(days),
        }])
    };
    let (left, right, day) =
        (event(1 << 60, 3)?, event((1 << 60) + 1, 1)?, Duration::from_secs(86_400));
    let plan = left.join(&right, |l, r| nearest(l.at, r.at))?;
    assert_eq!(plan.column(|p| p.distance)?, [Duration::from_nanos(1)]);
    let plan = left.join(&right, |l, r| nearest(l.day, r.day).tolerance(2 * day))?;
    assert_eq!(plan.column(|p| p.distance)?, [2 * day]);
    assert!(left.join(&right, |l, r| nearest(l.day, r.day).tolerance(3 * day / 2))?.is_empty());
    fails(left.join(&event(0, 200_000)?, |l, r| nearest(l.day, r.day)), Overflow, &["row 0"]);
    Ok(())
}

#[test]
fn nearest_refuses_swapped_keys_and_a_scope_that_it_cannot_search() -> Result {
    let rows = keyed("a=1")?;
    fails(rows.join(&rows, |l, r| nearest(r.k, l.k)), InvalidArgument, &["left rows, then"]);
    let plan = rows.join(&rows, |l, r| nearest(l.k, r.k).within(l.name.ne(r.name)));
    fails(plan, Unsupported, &["`eq` terms"]);
    Ok(())
}

#[test]
fn top_k_ranks_from_one_with_ties_in_row_order() -> Result {
    let (left, right) = (keyed("a=1")?, scored("p=0.5 q=0.9 r=0.5 s=NaN t=null")?);
    let plan = left.join(&right, |_, r| top_k(2, r.value))?;
    assert_eq!(pairs(&plan)?, "a:q a:p");
    assert_eq!(plan.column(|p| p.rank)?.to_vec(), [1, 2]);
    assert_eq!(plan.column(|p| p.score)?.to_vec(), [0.9, 0.5]);

    let plan = left.right_join(&right, |l, r| top_k(9, r.value * l.k.cast::<f64>()).lowest())?;
    assert_eq!(pairs(&plan)?, "a:p a:r a:q null:s null:t");
    assert_eq!(plan.column(|p| p.rank)?, [Some(1), Some(2), Some(3), None, None]);
    fails(left.join(&right, |_, r| top_k(0, r.value)), InvalidArgument, &["k is 0"]);
    Ok(())
}

#[test]
fn a_measure_can_filter_a_plan_and_follows_it_into_the_merge() -> Result {
    let (left, right) = (keyed("a=0 b=10")?, keyed("p=1 q=14")?);
    let plan = left.join(&right, |l, r| nearest(l.k, r.k))?.filter(|p| p.distance.gt(1))?;
    let With((a, b), gap) = left.merge(&right, &plan)?.get(1)?;
    assert_eq!((&*a.name, &*b.name, gap.distance), ("b", "q", 4));
    Ok(())
}
