//! Nulls, numbers and order, and the life of an expression.

use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::ndarray::array;
use patchframe::prelude::*;
use proptest::prelude::*;
use std::cell::Cell;
use std::sync::Arc;

#[derive(Schema, Debug)]
struct One<T: Value> {
    v: T,
}

fn one<T: Value>(values: impl IntoIterator<Item = T>) -> Result<Dataset<One<T>>> {
    Dataset::from_rows(values.into_iter().map(|v| One { v }))
}

fn positions<S: Schema<Index = patchframe::schema::RowId>>(rows: &Dataset<S>) -> Result<Vec<u64>> {
    Ok(rows.labels()?.into_iter().map(u64::from).collect())
}

const NAN: Option<f64> = Some(f64::NAN);

#[test]
fn aggregates_skip_null_and_propagate_nan() -> Result {
    #[derive(Schema)]
    struct Summary {
        mean: Option<f64>,
        min: Option<f64>,
        max: Option<f64>,
        sum: Option<f64>,
        count: u64,
    }
    let summary = |values: &[Option<f64>]| {
        let summary = one(values.iter().copied())?.summarize(|c| Aggs::<Summary> {
            mean: c.v.mean(),
            min: c.v.min(),
            max: c.v.max(),
            sum: c.v.sum(),
            count: c.v.count(),
        });
        summary?.row(0).map(|s| format!("{:?}", (s.mean, s.min, s.max, s.sum, s.count)))
    };
    assert_eq!(
        summary(&[Some(1.0), Some(2.0), None])?,
        "(Some(1.5), Some(1.0), Some(2.0), Some(3.0), 2)"
    );
    assert_eq!(
        summary(&[Some(1.0), NAN, None, Some(2.0)])?,
        "(Some(NaN), Some(NaN), Some(NaN), Some(NaN), 3)"
    );
    assert_eq!(summary(&[None, None])?, "(None, None, None, None, 0)");
    assert_eq!(summary(&[])?, "(None, None, None, None, 0)");
    Ok(())
}

#[test]
fn logic_has_three_values_and_nan_equals_nothing() -> Result {
    let rows = one([Some(1.0), Some(5.0), None, NAN, Some(-0.0)])?;
    assert_eq!(positions(&rows.filter(|c| c.v.gt(2.0))?)?, [1]);
    assert_eq!(positions(&rows.filter(|c| !c.v.gt(2.0))?)?, [0, 3, 4]);
    assert_eq!(positions(&rows.filter(|c| c.v.ne(c.v))?)?, [3]);
    assert_eq!(positions(&rows.filter(|c| c.v.is_in([0.0, f64::NAN, 5.0]))?)?, [1, 4]);
    assert_eq!(rows.column(|c| c.v.gt(2.0) | true)?[2], Some(true));
    assert_eq!(rows.column(|c| c.v.gt(2.0) & false)?[2], Some(false));
    assert_eq!(rows.column(|c| c.v + 1.0)?[2], None);
    assert_eq!(rows.column(|c| c.v.position_in([5.0, 1.0]))?[..3], [Some(1), Some(0), None]);
    let unlisted = rows.column(|c| c.v.position_in([1.0]).required()).unwrap_err();
    assert!(unlisted.to_string().contains("is not among the values"), "{unlisted}");
    Ok(())
}

#[test]
fn only_ne_holds_for_nan() -> Result {
    let rows = one([f64::NAN, -f64::NAN])?;
    for other in [f64::NAN, 0.0, f64::INFINITY, f64::NEG_INFINITY] {
        let ordered = |v: Expr<f64>| v.lt(other) | v.le(other) | v.gt(other) | v.ge(other);
        assert_eq!(rows.column(|c| ordered(c.v) | c.v.eq(other))?, array![false, false]);
        assert_eq!(rows.column(|c| c.v.ne(other))?, array![true, true]);
    }
    Ok(())
}

#[test]
fn sorts_are_stable_with_nan_then_null_last() -> Result {
    let rows = one([Some(1.0), None, Some(2.0), Some(-f64::NAN), Some(1.0)])?;
    assert_eq!(positions(&rows.sort_by(|c| c.v.desc())?)?, [2, 0, 4, 3, 1]);
    assert_eq!(positions(&rows.sort_by(|c| c.v)?)?, [0, 4, 2, 3, 1]);
    let text = one(["é", "b", "Z"].map(String::from))?;
    assert_eq!(text.sort_by(|c| c.v)?.column(|c| c.v)?, ["Z", "b", "é"]);
    Ok(())
}

#[test]
fn null_and_nan_are_groups_in_order_of_first_appearance() -> Result {
    #[derive(Schema)]
    struct Counted {
        key: Option<String>,
        rows: u64,
    }
    let keys = one([Some("b"), None, Some("a"), Some("b"), None].map(|key| key.map(String::from)))?;
    let counts = keys.group_by(|c| c.v)?.agg(|key, _| Aggs::<Counted> { key, rows: count() })?;
    let Batch::<Counted> { key, rows } = counts.column(|c| c)?;
    assert_eq!((key, rows), (vec![Some("b".into()), None, Some("a".into())], array![2, 2, 1]));
    assert_eq!(keys.column(|c| count().over(c.v))?, array![2, 2, 1, 2, 2]);

    let floats = one([NAN, Some(0.0), Some(-f64::NAN), None, Some(-0.0)])?.erase()?;
    let distinct = floats.distinct_by(|c| c.col::<Option<patchframe::schema::AnyValue>>("v"))?;
    assert_eq!(distinct.labels()?, [0_u64.into(), 1_u64.into(), 3_u64.into()]);
    let groups = floats.group_by(|c| c.col::<Option<patchframe::schema::AnyValue>>("v"))?;
    let sizes = groups.agg_columns(|_| [count().named("rows")])?;
    assert_eq!(sizes.column(|c| c.col::<u64>("rows"))?, array![2, 2, 1]);
    Ok(())
}

#[test]
fn integer_sums_are_exact_whatever_the_order() -> Result {
    let sum = |values: &[i64]| {
        one(values.iter().copied())?.summarize(|c| Aggs::<One<i64>> { v: c.v.sum() })?.row(0)
    };
    for values in [[i64::MAX, 1, -1], [1, i64::MAX, -1], [-1, 1, i64::MAX]] {
        assert_eq!(sum(&values)?.v, i64::MAX);
    }
    fails(sum(&[-1, i64::MIN]), ErrorKind::Overflow, &["-9223372036854775809"]);
    fails(sum(&[i64::MAX, 1]), ErrorKind::Overflow, &["9223372036854775808"]);
    assert_eq!(
        one([200_u8, 100])?.summarize(|c| Aggs::<One<u64>> { v: c.v.sum() })?.row(0)?.v,
        300
    );
    Ok(())
}

#[test]
fn overflow_and_lossy_casts_name_their_row() -> Result {
    fails(one([5_u8, 1, 0])?.column(|c| c.v - 2), ErrorKind::Overflow, &["row 1", "1 - 2"]);
    fails(one([5_u8, 255])?.column(|c| c.v + 1), ErrorKind::Overflow, &["row 1", "255 + 1"]);
    fails(one([5, i64::MIN])?.column(|c| c.v * -1), ErrorKind::Overflow, &["row 1"]);
    fails(one([-1, i8::MIN])?.column(|c| c.v.abs()), ErrorKind::Overflow, &["row 1"]);
    fails(one([0_u8, 1])?.column(|c| -c.v), ErrorKind::Overflow, &["row 1"]);
    fails(one([3, 300])?.column(|c| c.v.cast::<u8>()), ErrorKind::Overflow, &["row 1", "300"]);
    for lossy in [2.5, f64::NAN, 9.3e18, 9_223_372_036_854_775_808.0] {
        fails(one([2.0, lossy])?.column(|c| c.v.cast::<i64>()), ErrorKind::Overflow, &["row 1"]);
    }
    fails(one([1e300])?.column(|c| c.v.cast::<f32>()), ErrorKind::Overflow, &["f32"]);
    assert_eq!(one([-3_i32, 4])?.column(|c| c.v.abs().sqrt())?[1], 2.0);
    Ok(())
}

#[test]
fn integers_divide_to_floats_and_never_by_zero() -> Result {
    assert_eq!(one([7_i32])?.column(|c| c.v / 2)?, array![3.5]);
    fails(one([1_i32, 0])?.column(|c| 1 / c.v), ErrorKind::Overflow, &["row 1", "zero"]);
    fails(one([1_i32])?.column(|c| c.v % 0), ErrorKind::Overflow, &["zero"]);
    assert_eq!(one([None::<i32>])?.column(|c| c.v / 0)?, [None]);
    let quotients = one([1.0_f64, 0.0])?.column(|c| c.v / 0.0)?;
    assert!(quotients[0] == f64::INFINITY && quotients[1].is_nan());
    Ok(())
}

#[test]
fn seconds_in_a_column_must_be_finite_and_of_double_precision() -> Result {
    for bad in [f64::NAN, f64::INFINITY] {
        let spans = one([1.0, bad])?.column(|c| Seconds::between(0.0, c.v));
        fails(spans, ErrorKind::InvalidArgument, &["row 1", "finite"]);
    }
    let single = one([0.1_f32])?.erase()?;
    let spans = single.column(|c| Seconds::between(0.0, c.col::<f64>("v")));
    fails(spans, ErrorKind::SchemaMismatch, &["`v`", "f32"]);
    Ok(())
}

#[test]
fn rows_that_are_filtered_out_or_take_another_branch_cannot_fail() -> Result {
    let rows = one([0_i32, 2])?;
    let deferred = rows.defer().filter(|c| c.v.ne(0))?.filter(|c| (4 / c.v).gt(1.0))?;
    assert_eq!(positions(&deferred.collect()?)?, [1]);
    assert_eq!(rows.column(|c| when(c.v.ne(0), 4 / c.v).otherwise(-1.0))?, array![-1.0, 2.0]);
    fails(
        one([9_i32, 1, 0])?.column(|c| when(c.v.lt(5), 4 / c.v).otherwise(0.0)),
        ErrorKind::Overflow,
        &["row 2"],
    );
    Ok(())
}

#[test]
fn one_bad_row_does_not_end_an_iteration() -> Result {
    let values: Vec<_> = one([1_i32, 0, 2])?.values(|c| 4 / c.v)?.map(Result::ok).collect();
    assert_eq!(values, [Some(4.0), None, Some(2.0)]);
    Ok(())
}

#[test]
fn a_handle_smuggled_out_of_its_verb_is_refused() -> Result {
    thread_local!(static SMUGGLED: Cell<Option<Expr<i32>>> = const { Cell::new(None) });
    let (rows, others) = (one([1_i32])?, one([2])?);
    let smuggle = |c: Cols<One<i32>>| {
        SMUGGLED.set(Some(c.v));
        c.v
    };
    assert_eq!(rows.column(smuggle)?, array![1]);
    fails(others.column(|c| c.v + SMUGGLED.get().unwrap()), ErrorKind::ForeignHandle, &[]);
    SMUGGLED.set(Some(lit(1)));
    fails(others.column(|_| SMUGGLED.get().unwrap()), ErrorKind::ForeignHandle, &[]);
    fails(rows.assign(|c| (c.v + 1).set(3)), ErrorKind::InvalidArgument, &["only a field"]);
    Ok(())
}

#[test]
fn a_verb_may_be_called_inside_another() -> Result {
    let (rows, limits) = (one([1, 5])?, one([3_i32])?);
    let large = rows.filter(|c| c.v.gt(limits.column(|limit| limit.v).unwrap()[0]))?;
    assert_eq!(positions(&large)?, [1]);
    Ok(())
}

#[test]
fn expressions_are_freed_when_their_verb_returns() -> Result {
    let held = Arc::new(());
    let expression = |c: Cols<One<i32>>| {
        let held = held.clone();
        c.v.apply(move |v| v + Arc::strong_count(&held) as i32)
    };
    assert_eq!(one([1_i32])?.column(expression)?, array![3]);
    let panicking = |c| -> Expr<i32> {
        let _ = expression(c);
        panic!("in a closure")
    };
    assert!(std::panic::catch_unwind(|| one([1_i32])?.column(panicking)).is_err());
    assert_eq!(Arc::strong_count(&held), 1);
    Ok(())
}

#[test]
fn expressions_past_the_limits_are_refused_and_those_below_run() -> Result {
    let rows = one([1_i64])?;
    let deep = |depth| rows.column(move |c| (1..depth).fold(c.v, |sum, _| sum + 1));
    assert_eq!(deep(patchframe::limits::EXPRESSION_DEPTH)?, array![512]);
    fails(deep(100_000), ErrorKind::Limit, &["deep"]);
    fails(
        rows.column(|c| (0..60).fold(c.v, |sum, _| sum + sum)),
        ErrorKind::Limit,
        &["operations"],
    );
    Ok(())
}

#[test]
fn a_sample_is_pinned_and_take_refuses_repeats() -> Result {
    let rows = one(0..10)?;
    assert_eq!(positions(&rows.sample(4, 7)?)?, [1, 6, 7, 9]);
    assert_ne!(positions(&rows.sample(4, 8)?)?, positions(&rows.sample(4, 7)?)?);
    fails(rows.take([1, 1]), ErrorKind::DuplicateIndex, &["1"]);
    fails(rows.take([10]), ErrorKind::MissingRow, &["10"]);
    Ok(())
}

#[derive(Schema, Clone, Debug, PartialEq)]
struct Pair {
    a: Option<i8>,
    b: i8,
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn verbs_agree_with_plain_rust(
        rows in prop::collection::vec((prop::option::of(-3..3_i8), -3..3_i8), 0..30),
        limit in 0..30_usize,
    ) {
        let rows: Vec<_> = rows.into_iter().map(|(a, b)| Pair { a, b }).collect();
        fn chain<M: patchframe::dataset::Mode>(rows: Dataset<Pair, M>, limit: usize) -> Result<Vec<Pair>> {
            let rows = rows.filter(|c| (c.a * c.b).ne(2) | c.a.is_null())?.distinct_by(|c| (c.a, c.b))?;
            let rows = rows.assign(|c| c.b.set(c.b.max().over(c.a) - c.b))?;
            rows.sort_by(|c| (c.a.desc(), c.b))?.tail(limit)?.head(8)?.collect()?.rows()?.collect()
        }
        let mut kept: Vec<Pair> = Vec::new();
        for row in rows.iter().filter(|row| row.a.is_none_or(|a| a * row.b != 2)) {
            if !kept.contains(row) {
                kept.push(row.clone());
            }
        }
        let largest = |a| kept.iter().filter(|row| row.a == a).map(|row| row.b).max().unwrap();
        let mut expected: Vec<_> = kept.iter().map(|row| Pair { b: largest(row.a) - row.b, ..*row }).collect();
        expected.sort_by_key(|row| (std::cmp::Reverse(row.a), row.b));
        let expected: Vec<_> = expected.split_off(expected.len().saturating_sub(limit)).into_iter().take(8).collect();

        let dataset = Dataset::from_rows(rows)?;
        prop_assert_eq!(&chain(dataset.defer(), limit)?, &expected);
        prop_assert_eq!(&chain(dataset, limit)?, &expected);
    }
}
