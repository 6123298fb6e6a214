use super::*;
use patchframe::expr::{dense_rank, rank, row_number};
use patchframe::ops::Counted;
use patchframe::{Date, Timestamp};
use std::time::Duration;

#[derive(Schema, Clone, Debug)]
struct Row {
    key: Option<u8>,
    at: Timestamp,
    x: Option<f64>,
    n: Option<i64>,
}

/// Floats are small whole numbers, so that no order of adding them rounds.
fn table() -> impl Strategy<Value = Vec<Row>> {
    let x = prop_oneof![12 => (-4..5).prop_map(f64::from), 1 => Just(f64::NAN), 1 => Just(f64::INFINITY)];
    let n = prop_oneof![9 => -3..4_i64, 1 => Just(1 << 57), 1 => Just(-1 << 57)];
    let maybe = 0.75;
    let row = (
        prop::option::of(0..2_u8),
        -10..10_i64,
        prop::option::weighted(maybe, x),
        prop::option::weighted(maybe, n),
    );
    let row = row.prop_map(|(key, at, x, n)| Row { key, at: Timestamp::from_unix_nanos(at), x, n });
    prop::collection::vec(row, 0..40)
}

#[derive(Schema, Debug)]
struct Summary {
    rows: u64,
    count: u64,
    distinct: u64,
    total: Option<i64>,
    sum: Option<f64>,
    mean: Option<f64>,
    min: Option<f64>,
    max: Option<f64>,
    first: Option<f64>,
    last: Option<f64>,
    median: Option<f64>,
    quartile: Option<f64>,
    variance: Option<f64>,
    any: Option<bool>,
    all: Option<bool>,
}

/// Every aggregate, each passed through `$spread`, as a struct of handles.
macro_rules! summary {
    ($handles:ident, $c:ident, $($spread:tt)*) => {
        $handles::<Summary> {
            rows: count()$($spread)*,
            count: $c.x.count()$($spread)*,
            distinct: $c.x.n_distinct()$($spread)*,
            total: $c.n.sum()$($spread)*,
            sum: $c.x.sum()$($spread)*,
            mean: $c.x.mean()$($spread)*,
            min: $c.x.min()$($spread)*,
            max: $c.x.max()$($spread)*,
            first: $c.x.first()$($spread)*,
            last: $c.x.last()$($spread)*,
            median: $c.x.median()$($spread)*,
            quartile: $c.x.quantile(0.75)$($spread)*,
            variance: ($c.x.variance() + 1e-7).round_to(5)$($spread)*,
            any: $c.x.gt(0.0).any()$($spread)*,
            all: $c.x.gt(0.0).all()$($spread)*,
        }
    };
}

fn summarise(rows: &[&Row]) -> Summary {
    let xs: Vec<_> = rows.iter().filter_map(|row| row.x).collect();
    let mut sorted = xs.clone();
    sorted.sort_by(f64::total_cmp);
    let (len, has_nan) = (xs.len() as f64, xs.iter().any(|x| x.is_nan()));
    let quantile = |q: f64| {
        let place = q * xs.len().checked_sub(1)? as f64;
        let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
        Some(match () {
            _ if has_nan => f64::NAN,
            _ if low == high => low,
            _ => low + (high - low) * place.fract(),
        })
    };
    let sum = xs.iter().copied().reduce(|a, b| a + b);
    let mean = sum.map(|sum| sum / len);
    let squares = |mean: f64| xs.iter().map(|x| (x - mean).powi(2)).sum::<f64>();
    let variance = mean.filter(|_| len > 1.0).map(|mean| squares(mean) / (len - 1.0));
    let mut distinct: Vec<_> = sorted.iter().map(|x| x.to_bits()).collect();
    distinct.dedup();
    Summary {
        rows: rows.len() as u64,
        count: xs.len() as u64,
        distinct: distinct.len() as u64,
        total: rows.iter().filter_map(|row| row.n).reduce(|a, b| a + b),
        sum,
        mean,
        min: quantile(0.0),
        max: quantile(1.0),
        first: xs.first().copied(),
        last: xs.last().copied(),
        median: quantile(0.5),
        quartile: quantile(0.75),
        variance: variance.map(|variance| ((variance + 1e-7) * 1e5).round() / 1e5),
        any: sum.map(|_| xs.iter().any(|&x| x > 0.0)),
        all: sum.map(|_| xs.iter().all(|&x| x > 0.0)),
    }
}

/// What `value` gives for each row, from its group and its place there.
fn by_group<T>(table: &[Row], value: impl Fn(&[&Row], usize) -> T) -> Vec<T> {
    let of_row = |(at, row): (usize, &Row)| {
        let is_kin = |other: &&Row| other.key == row.key;
        value(
            &table.iter().filter(is_kin).collect::<Vec<_>>(),
            table[..at].iter().filter(is_kin).count(),
        )
    };
    table.iter().enumerate().map(of_row).collect()
}

fn extended(table: &[Row], build: impl Fn(Cols<Row>) -> Cols<Summary> + Sync) -> Result<String> {
    let input = Dataset::from_rows(table.to_vec())?;
    let eager = input.group_by(|c| c.key)?.extend(&build)?;
    let saved = replayed(&input, |it| it.group_by(|c| c.key)?.extend(&build))?;
    assert_eq!(shown(&rows(&eager)?), shown(&rows(&saved)?));
    assert_eq!(eager.identity(), input.identity());
    Ok(shown(&rows(&eager.select::<Summary>()?)?))
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn aggregates_of_groups_agree_with_plain_rust(table in table()) {
        let whole = by_group(&table, |group, _| summarise(group));
        prop_assert_eq!(extended(&table, |c| summary!(Cols, c, .broadcast()))?, shown(&whole));

        let firsts = by_group(&table, |group, at| (at == 0).then(|| summarise(group)));
        let grouped = Dataset::from_rows(table)?.group_by(|c| c.key)?.agg(|_, c| summary!(Aggs, c,))?;
        prop_assert_eq!(shown(&rows(&grouped)?), shown(&firsts.iter().flatten().collect::<Vec<_>>()));
    }

    #[test]
    fn windows_of_rows_agree_with_plain_rust(table in table(), before in 0..6_usize, after in 0..3_usize) {
        let around = by_group(&table, |group, at| {
            summarise(&group[at.saturating_sub(before)..group.len().min(at + after + 1)])
        });
        prop_assert_eq!(extended(&table, |c| summary!(Cols, c, .rolling_around(before, after)))?, shown(&around));

        let so_far = by_group(&table, |group, at| summarise(&group[..=at]));
        prop_assert_eq!(extended(&table, |c| summary!(Cols, c, .cumulative()))?, shown(&so_far));
    }

    #[test]
    fn windows_of_time_agree_with_plain_rust(table in table(), span in 1..12_i64) {
        let during = by_group(&table, |group, at| {
            let is_inside = |row: &&Row| (0..span).contains(&(group[at].at.unix_nanos() - row.at.unix_nanos()));
            let mut inside: Vec<_> = group.iter().copied().filter(is_inside).collect();
            inside.sort_by_key(|row| row.at);
            summarise(&inside)
        });
        let span = Duration::from_nanos(span as u64);
        prop_assert_eq!(extended(&table, |c| summary!(Cols, c, .rolling_by(c.at, span)))?, shown(&during));
    }

    #[test]
    fn shifts_fills_and_ranks_agree_with_plain_rust(table in table(), by in 0..4_usize) {
        let input = Dataset::from_rows(table.clone())?;
        let lagged = by_group(&table, |group, at| group[at.checked_sub(by)?].n);
        prop_assert_eq!(values(&input, |c| c.n.lag(by).over(c.key))?, lagged);
        let led = by_group(&table, |group, at| group.get(at + by)?.n);
        prop_assert_eq!(values(&input, |c| c.n.lead(by).over(c.key))?, led);
        let forward = by_group(&table, |group, at| group[..=at].iter().rev().find_map(|row| row.n));
        prop_assert_eq!(values(&input, |c| c.n.fill_forward().over(c.key))?, forward);
        let backward = by_group(&table, |group, at| group[at..].iter().find_map(|row| row.n));
        prop_assert_eq!(values(&input, |c| c.n.fill_backward().over(c.key))?, backward);
        let numbers = by_group(&table, |_, at| at as u64 + 1);
        prop_assert_eq!(values(&input, |c| row_number().over(c.key))?, numbers);

        let place = |row: &Row| match row.x {
            None => (i64::MAX, row.n.is_none(), row.n),
            Some(x) if x.is_nan() => (i64::MAX - 1, row.n.is_none(), row.n),
            Some(x) => (-x as i64, row.n.is_none(), row.n),
        };
        let earlier = |group: &[&Row], at: usize| {
            group.iter().map(|row| place(row)).filter(|it| *it < place(group[at])).collect::<Vec<_>>()
        };
        let ranks = by_group(&table, |group, at| 1 + earlier(group, at).len() as u64);
        prop_assert_eq!(values(&input, |c| rank((c.x.desc(), c.n)).over(c.key))?, ranks);
        let dense = by_group(&table, |group, at| {
            1 + std::collections::HashSet::<_>::from_iter(earlier(group, at)).len() as u64
        });
        prop_assert_eq!(values(&input, |c| dense_rank((c.x.desc(), c.n)).over(c.key))?, dense);
    }

    #[test]
    fn verbs_that_drop_rows_agree_with_plain_rust(table in table(), limit in 0..4_usize) {
        let input = Dataset::from_rows(table.clone())?;
        let grouped = input.group_by(|c| c.key)?;
        let kept = |test: &dyn Fn(&[&Row], usize) -> bool| {
            let rows = table.iter().zip(by_group(&table, test)).filter(|(_, is_kept)| *is_kept);
            shown(&rows.map(|(row, _)| row).collect::<Vec<_>>())
        };
        let got = |result: Result<Dataset<Row>>| shown(&rows(&result.unwrap()).unwrap());
        prop_assert_eq!(got(grouped.head(limit)), kept(&|_, at| at < limit));
        prop_assert_eq!(got(grouped.tail(limit)), kept(&|group, at| at + limit >= group.len()));
        prop_assert_eq!(
            got(grouped.filter(|c| c.at.eq(c.at.max().broadcast()))),
            kept(&|group, at| group.iter().all(|row| row.at <= group[at].at))
        );
        prop_assert_eq!(
            got(replayed(&input, |it| it.drop_nulls())),
            kept(&|group, at| group[at].key.and(group[at].x).and(group[at].n).is_some())
        );
        prop_assert_eq!(got(input.drop_nulls_in(|c| c.x)), kept(&|group, at| group[at].x.is_some()));
        let twice = input.concat_rows_renumbered([&input])?;
        prop_assert_eq!(
            got(replayed(&twice, |it| it.distinct())),
            kept(&|group, at| group[..at].iter().all(|row| shown(row) != shown(&group[at])))
        );
        let counts = by_group(&table, |group, at| {
            (at == 0).then(|| Counted { key: group[0].key, count: group.len() as u64 })
        });
        let counts: Vec<_> = counts.into_iter().flatten().collect();
        prop_assert_eq!(rows(&replayed(&input, |it| it.count_by(|c| c.key))?)?, counts);
    }
}

#[test]
fn without_groups_a_window_sees_every_row() -> Result {
    let input = one([None, Some(3_u8), None, Some(255), Some(1)]);
    assert_eq!(values(&input, |c| c.v.cum_sum())?, [None, Some(3), Some(3), Some(258), Some(259)]);
    assert_eq!(values(&input, |c| c.v.cum_min())?, [None, Some(3), Some(3), Some(3), Some(1)]);
    assert_eq!(values(&input, |c| c.v.cum_max())?[4], Some(255));
    assert_eq!(values(&input, |c| c.v.cum_count())?, [0, 1, 1, 2, 3]);
    assert_eq!(values(&input, |_| count().rolling(2))?, [1, 2, 2, 2, 2]);
    assert_eq!(values(&input, |c| rank(c.v))?, [4, 2, 4, 3, 1]);
    assert_eq!(values(&input, |c| c.v.lag(usize::MAX))?, [None; 5]);
    assert_eq!(values(&input, |c| c.v.max().broadcast())?, [Some(255); 5]);
    Ok(())
}

#[test]
fn inside_a_group_everything_sees_that_group_alone() -> Result {
    let input = one([1, 10, 3, 20, 9_i64]);
    let grouped = input.group_by(|c| c.v % 2)?;
    let steps = grouped.agg(|_, c| Aggs::<One<Option<i64>>> { v: (c.v - c.v.lag(1)).max() })?;
    assert_eq!(steps.column(|c| c.v)?, [Some(6), Some(10)]);
    let nested = grouped.assign(|c| c.v.set(c.v.sum().over(c.v.gt(5))))?;
    assert_eq!(nested.column(|c| c.v)?.to_vec(), [4, 30, 4, 30, 9]);

    // A key that is itself a window function is worked out once, over all rows.
    let runs = input.group_by(|c| c.v.gt(9).cast::<u8>().cum_sum())?;
    let keys = runs.agg(|run, _| Aggs::<One<u64>> { v: run })?;
    assert_eq!(keys.column(|c| c.v)?.to_vec(), [0, 1, 2]);
    Ok(())
}

#[test]
fn a_value_that_has_left_a_window_leaves_no_trace() -> Result {
    let input = one([1e300, f64::NAN, 0.1, 0.1, 0.1]);
    assert_eq!(values(&input, |c| c.v.sum().rolling(2))?[3..], [0.2, 0.2]);
    assert_eq!(values(&input, |c| c.v.std().rolling(2))?[3..], [Some(0.0); 2]);
    let offset = one([1e9 + 1.0, 1e9 + 2.0, 1e9 + 3.0]);
    assert_eq!(values(&offset, |c| c.v.variance().broadcast())?[0], Some(1.0));
    assert_eq!(values(&one([f64::MIN, f64::MAX]), |c| c.v.median().broadcast())?[0], 0.0);
    assert_eq!(values(&one([1.0_f32, 2.0]), |c| c.v.median().cumulative())?, [1.0, 1.5]);
    Ok(())
}

#[test]
fn windows_of_time_take_dates_and_the_farthest_instants() -> Result {
    let days = one([0, 1, 2, 9].map(Date::from_unix_days));
    assert_eq!(values(&days, |c| count().rolling_by(c.v, Duration::from_hours(48)))?, [1, 2, 2, 1]);
    assert_eq!(values(&days, |c| count().rolling_by(c.v, Duration::from_hours(49)))?, [1, 2, 3, 1]);
    let ends = one([i64::MAX, i64::MIN].map(Timestamp::from_unix_nanos));
    assert_eq!(values(&ends, |c| count().rolling_by(c.v, Duration::MAX))?, [2, 1]);
    Ok(())
}

#[test]
fn bad_windows_are_refused_when_recorded_and_overflow_names_its_row() {
    let input = one([1, i64::MAX - 1, 0, 2]);
    fails(input.column(|c| c.v.cum_sum().over(c.v % 2)), Overflow, &["row 3"]);
    let deferred = input.defer();
    fails(deferred.filter(|_| count().rolling(0).gt(0)), InvalidArgument, &["one row"]);
    for q in [-0.1, 1.5, f64::NAN] {
        fails(deferred.sort_by(|c| c.v.quantile(q).rolling(2)), InvalidArgument, &["0 to 1"]);
        fails(deferred.sort_by(|c| c.v.quantile(q).broadcast()), InvalidArgument, &["0 to 1"]);
    }
    let instant = |c: Cols<One<i64>>| c.v.to_timestamp(Duration::from_nanos(1));
    fails(
        deferred.sort_by(|c| count().rolling_by(instant(c), Duration::ZERO)),
        InvalidArgument,
        &[],
    );
    fails(input.couple(|c| c.v.set(c.v.cum_max())), Coupling, &["window function"]);
    fails(one([vec![1]]).distinct(), SchemaMismatch, &["`v`", "distinct_by"]);
}

#[test]
fn windows_nest_as_deep_as_the_limit_allows() -> Result {
    let input = one([2, 1, 3_i64]);
    let deep = |depth| input.column(move |c| (0..depth).fold(c.v, |v, _| v.cum_max()));
    assert_eq!(deep(46)?.to_vec(), [2, 2, 3]);
    fails(deep(47), Limit, &["deep"]);
    Ok(())
}
