//! Expressions that differ in one argument keep their own values, wherever they meet in a plan.

use super::engines;
use crate::support::seeded;
use patchframe::expr::{Agg, if_else, rank};
use patchframe::prelude::*;
use patchframe::query::Engine;
use patchframe::{Interval, Timestamp, Zone};
use proptest::prelude::*;
use std::time::Duration;

#[derive(Schema, Clone, Debug)]
struct Row {
    n: Option<i64>,
    x: Option<f64>,
    word: Option<String>,
    /// The values of the first twin and the second.
    a: Option<String>,
    b: Option<String>,
}

type Text = Option<String>;
/// The first of two expressions or the second, as text.
type Twins<E> = fn(&Cols<Row>, bool) -> E;

macro_rules! twins {
    ($c:ident: $($first:expr, $second:expr;)*) => {
        &[$(|$c, is_second| match is_second {
            false => $first.to_text().optional(),
            true => $second.to_text().optional(),
        }),*]
    };
}

const HOUR: Duration = Duration::from_secs(3600);

fn zone(offset: &str) -> Zone {
    Zone::named(offset).unwrap()
}

fn at(c: &Cols<Row>) -> Expr<Option<Timestamp>> {
    c.n.to_timestamp(1001 * HOUR)
}

fn numbers(c: &Cols<Row>) -> Expr<Option<Vec<String>>> {
    c.word.concat(",7").split(",")
}

fn day(c: &Cols<Row>) -> Expr<Option<String>> {
    at(c).format("%Y-%m-03 00:00")
}

const EXPRESSIONS: &[Twins<Expr<Text>>] = twins! { c:
    c.word.is_in(["cat", "dog"]), c.word.is_in(["dog", "owl"]);
    c.n.is_in([1, 2]), c.n.is_in([1, 3]);
    c.x.is_in([0.5]), c.x.is_in([2.5]);
    c.n.is_in((10..90).chain([1]).chain(100..200)), c.n.is_in((10..90).chain([2]).chain(100..200));
    c.word.position_in(["cat", "dog"]), c.word.position_in(["dog", "cat"]);
    c.word.starts_with("c"), c.word.starts_with("d");
    c.word.starts_with("#1"), c.word.starts_with("#2");
    c.n.gt(1), c.n.gt(2);
    c.n.lt(2), c.n.le(2);
    c.word.eq("cat"), c.word.eq("Cat");
    c.x.between(0.0, 1.0), c.x.between(0.0, 3.0);
    c.n.or(0), c.n.or(1);
    c.n.is_null(), c.x.is_null();
    c.n.gt(1) & c.x.gt(1.0), c.n.gt(1) | c.x.gt(1.0);
    if_else::<i64, _, _, _>(c.n.gt(1), 1, 0), if_else::<i64, _, _, _>(c.n.gt(1), 2, 0);
    when(c.n.gt(1), c.x).otherwise(0.0), when(c.n.gt(1), c.x).otherwise(-0.0);
    c.n + 1, c.n + 2;
    c.n % 2, c.n % 3;
    c.x * 0.0, c.x * -0.0;
    c.x / 3.0, c.x / 3.000_000_000_000_001;
    -c.x, c.x.abs();
    c.x.cast::<f32>(), c.x.cast::<f64>();
    c.x.sqrt(), c.x.exp();
    c.x.pow(2.0), c.x.pow(3.0);
    c.x.atan2(1.0), c.x.atan2(2.0);
    c.x.floor(), c.x.ceil();
    c.x.round_to(1), c.x.round_to(2);
    c.x.is_nan(), c.x.is_finite();
    c.n.least(1), c.n.least(2);
    c.n.greatest(1), c.n.greatest(2);
    c.x.clamp(0.0, 1.0), c.x.clamp(0.0, 2.0);
    c.word.ends_with("t"), c.word.ends_with("g");
    c.word.contains("a"), c.word.contains("o");
    c.word.matches("^c"), c.word.matches("^d");
    c.word.extract("(.)(.)", 1), c.word.extract("(.)(.)", 2);
    c.word.replace("o", "a"), c.word.replace("o", "e");
    c.word.replace_matches("[a-c]", "_"), c.word.replace_matches("[a-d]", "_");
    c.word.substring(0, 1), c.word.substring(0, 2);
    c.word.substring(0, 1), c.word.substring(1, 1);
    c.word.concat("s"), c.word.concat("y");
    c.word.to_lowercase(), c.word.to_uppercase();
    c.word.trim_start(), c.word.trim_end();
    c.word.try_parse::<i64>(), c.word.try_parse::<f64>();
    c.x.to_text().parse::<f32>(), c.x.to_text().parse::<f64>();
    day(c).parse_date("%Y-%m-%d 00:00"), day(c).parse_date("%Y-%d-%m 00:00");
    day(c).parse_timestamp("%F %R", zone("+01:00")), day(c).parse_timestamp("%F %R", zone("+02:00"));
    c.word.split("a").len(), c.word.split("o").len();
    numbers(c).get(0), numbers(c).get(1);
    numbers(c).join("-"), numbers(c).join("+");
    numbers(c).contains("cat"), numbers(c).contains("dog");
    numbers(c).list_min(), numbers(c).list_max();
    c.n.to_timestamp(HOUR), c.n.to_timestamp(2 * HOUR);
    at(c).month(), at(c).day();
    at(c).in_zone(zone("+01:00")).hour(), at(c).in_zone(zone("+02:00")).hour();
    at(c).format("%m"), at(c).format("%d");
    at(c).truncate(Interval::months(1)), at(c).truncate(Interval::months(2));
    at(c).truncate(Interval::days(1)), at(c).truncate(Interval::days(1).in_zone(zone("+02:00")));
    at(c).plus(Interval::days(1)), at(c).plus(Interval::days(2));
    at(c).plus(HOUR), at(c).minus(HOUR);
    at(c).date().plus_days(1), at(c).date().plus_days(2);
    at(c).date().midnight(zone("+01:00")), at(c).date().midnight(zone("+02:00"));
    c.n.apply(|n| n.map(|n| n + 1)), c.n.apply(|n| n.map(|n| n + 2));
};

/// These look at other rows, which a join's condition may not.
const WINDOWS: &[Twins<Expr<Text>>] = twins! { c:
    c.n.lag(1), c.n.lag(2);
    c.n.cum_min(), c.n.cum_max();
    c.n.sum().rolling(2), c.n.sum().rolling(3);
    rank(c.x), rank(c.x.desc());
    count().over(c.word.starts_with("c")), count().over(c.word.starts_with("d"));
};

const AGGREGATES: &[Twins<Agg<Text>>] = twins! { c:
    c.x.min(), c.x.max();
    c.x.cast::<f32>().min(), c.x.cast::<f32>().max();
    c.word.min(), c.word.max();
    c.x.first(), c.x.last();
    c.n.count(), count();
    c.n.sum(), c.n.mean();
    c.n.cast::<f32>().mean(), c.n.cast::<f64>().mean();
    c.n.abs().cast::<u8>().sum(), c.n.cast::<i8>().sum();
    c.n.gt(1).any(), c.n.gt(1).all();
    c.word.starts_with("c").any(), c.word.starts_with("z").any();
    c.n.is_in(-9..9).all(), c.n.is_in(0..9).all();
    c.n.max().is_in([5]), c.n.max().is_in([6]);
    c.n.quantile(0.25), c.n.quantile(0.75);
    c.n.n_distinct(), c.word.n_distinct();
};

/// Every pair of values of two fields is in some row.
fn rows() -> Result<Dataset<Row>> {
    let words = ["cat", "dog", "owl", " Cat ", "1.5", "#1", "cow"];
    let floats = [0.5, f64::NAN, 2.5, 1.0 / 3.0, -7.25, f64::INFINITY];
    let row = |at: usize| Row {
        n: [1, 5, 2, -4, 3, 1].get(at % 7).copied(),
        x: floats.get((at + at / 7) % 7).copied(),
        word: words.get((at + 2 * (at / 7)) % 8).map(|word| word.to_string()),
        a: None,
        b: None,
    };
    Dataset::from_rows((0..49).map(row))
}

fn groups(c: &Cols<Row>, a: Agg<Text>, b: Agg<Text>) -> Aggs<Row> {
    Aggs::<Row> { n: c.n.last(), x: c.x.first(), word: c.word.last(), a, b }
}

const PLACES: usize = 11;
/// The last two places are joins.
const PLACES_OF_WINDOWS: usize = PLACES - 2;

/// Both twins, in one of the places where a verb takes expressions.
fn meet(rows: &Deferred<Row>, twins: Twins<Expr<Text>>, place: usize) -> Result<Deferred<Row>> {
    let (a, b) = (move |c: &_| twins(c, false), move |c: &_| twins(c, true));
    let high = |text: Expr<Text>| text.ge("g") | text.between("1", "2");
    match place {
        0 => rows.assign(move |c| (c.a.set(twins(&c, false)), c.b.set(twins(&c, true)))),
        1 => rows.assign(move |c| c.a.set(a(&c)))?.assign(move |c| c.b.set(b(&c))),
        2 => rows.filter(move |c| high(a(&c)))?.filter(move |c| high(b(&c))),
        3 => rows.filter(move |c| high(b(&c)) & high(a(&c)))?.assign(move |c| c.a.set(b(&c))),
        4 => rows.sort_by(move |c| (a(&c), b(&c).desc())),
        5 => rows.sort_by(move |c| a(&c))?.sort_by(move |c| b(&c))?.head(30),
        6 => rows.distinct_by(move |c| (a(&c), b(&c))),
        7 => rows.group_by(move |c| (a(&c), b(&c)))?.agg(|(a, b), c| groups(&c, a, b)),
        8 => rows.group_by(|c| c.n)?.agg(move |_, c| groups(&c, a(&c).max(), b(&c).max())),
        9 => rows.anti_join(&rows.head(3)?, move |l, r| a(&l).eq(a(&r)) & b(&l).eq(b(&r))),
        _ => rows
            .left_joined(&rows.tail(2)?, move |l, r| a(&l).eq(b(&r)) & b(&l).ge(a(&r)))?
            .project(|(l, r)| Cols::<Row> { a: r.word, ..l }),
    }
}

/// Both twins, of all rows or of each group.
fn reduce(
    rows: &Deferred<Row>,
    twins: Twins<Agg<Text>>,
    is_grouped: bool,
) -> Result<Deferred<Row>> {
    let both = move |c: Cols<Row>| groups(&c, twins(&c, false), twins(&c, true));
    match is_grouped {
        true => rows.group_by(|c| c.x.lt(1.0))?.agg(move |_, c| both(c)),
        false => rows.summarize(both),
    }
}

const KEYS: usize = 6;

/// Steps that make keys of one field, which differ in their direction and so in where NaN goes.
fn order(rows: &Deferred<Row>, which: usize) -> Result<Deferred<Row>> {
    match which {
        0 => rows.sort_by(|c| c.x)?.sort_by(|c| c.x.desc()),
        1 => rows.sort_by(|c| c.x.desc())?.sort_by(|c| c.x),
        2 => rows.sort_by(|c| c.x)?.tail(30)?.distinct(),
        3 => rows
            .sort_by(|c| c.x.desc())?
            .group_by(|c| c.n)?
            .agg(|_, c| groups(&c, c.x.max().to_text(), c.x.min().to_text())),
        4 => rows.sort_by(|c| (c.n, c.word))?.sort_by(|c| (c.n, c.word.desc()))?.tail(20),
        _ => rows.sort_by(|c| c.x.desc())?.head(40)?.sort_by(|c| c.x)?.head(30),
    }
}

fn shown(query: &Deferred<Row>) -> Result<Vec<String>> {
    let rows = query.collect()?;
    let show = |(label, row): (_, Result<Row>)| Ok(format!("{label:?} {:?}", row?));
    rows.labels()?.into_iter().zip(rows.rows()?).map(show).collect()
}

fn check(engines: &[Engine], plan: impl Fn(&Deferred<Row>) -> Result<Deferred<Row>>) -> Result {
    let rows = rows()?.defer();
    let expected = shown(&plan(&rows.on(&Engine::native()))?)?;
    for engine in engines {
        let query = plan(&rows.on(engine))?;
        assert_eq!(shown(&query)?, expected, "{}", query.explain());
    }
    Ok(())
}

#[test]
fn the_twins_of_these_tests_differ() -> Result {
    let rows = rows()?.defer();
    let values = EXPRESSIONS.iter().chain(WINDOWS).map(|&twins| meet(&rows, twins, 0));
    for query in values.chain(AGGREGATES.iter().map(|&twins| reduce(&rows, twins, true))) {
        let query = query?;
        let differing = query.filter(|c| c.a.or("").ne(c.b.or("")))?.count_rows()?;
        assert!(differing > 0, "{}", query.explain());
    }
    Ok(())
}

#[test]
fn twin_expressions_stay_apart_in_every_verb() -> Result {
    let per_row = EXPRESSIONS.iter().map(|&twins| (twins, PLACES));
    let windows = WINDOWS.iter().map(|&twins| (twins, PLACES_OF_WINDOWS));
    for (number, (twins, places)) in per_row.chain(windows).enumerate() {
        for place in 0..places {
            // A cluster is slower, so it takes one place of each.
            let all = place == number % places;
            let engines = if all { engines() } else { vec![Engine::datafusion()] };
            check(&engines, |rows| meet(rows, twins, place))?;
        }
    }
    Ok(())
}

#[test]
fn twin_aggregates_and_keys_stay_apart() -> Result {
    for &twins in AGGREGATES {
        check(&engines(), |rows| reduce(rows, twins, false))?;
        check(&engines(), |rows| reduce(rows, twins, true))?;
    }
    (0..KEYS).try_for_each(|which| check(&engines(), |rows| order(rows, which)))
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 32, ..seeded(32) })]

    #[test]
    fn random_plans_of_twins_agree_on_every_engine(
        steps in proptest::collection::vec((0..PLACES + 5, 0..1000_usize), 2..5),
    ) {
        let step = |rows: Deferred<Row>, &(place, n): &(usize, usize)| match place.checked_sub(PLACES) {
            None => meet(&rows, EXPRESSIONS[n % EXPRESSIONS.len()], place),
            Some(0) => reduce(&rows, AGGREGATES[n % AGGREGATES.len()], true),
            Some(1) => meet(&rows, WINDOWS[n % WINDOWS.len()], n % PLACES_OF_WINDOWS),
            Some(_) => order(&rows, n % KEYS),
        };
        check(&engines(), |rows| steps.iter().try_fold(rows.clone(), step)).unwrap();
    }
}

#[derive(Schema)]
struct Pet {
    name: String,
    x: f64,
}

/// A scan of three pets, on each engine.
fn for_pets(test: impl Fn(Deferred<Pet>) -> Result) -> Result {
    let folder = tempfile::tempdir()?;
    let pets = [("cat", 0.1), ("dog", f64::NAN), ("owl", 2.5)];
    let path = folder.path().join("pets.parquet");
    Dataset::from_rows(pets.map(|(name, x)| Pet { name: name.into(), x }))?.write_parquet(&path)?;
    engines().iter().try_for_each(|engine| test(Pet::scan_parquet(&path)?.on(engine)))
}

#[test]
fn two_filters_on_different_lists_both_hold() -> Result {
    for_pets(|pets| {
        let first = pets.filter(|c| c.name.is_in(["cat", "dog"]))?;
        let both = first.filter(|c| c.name.is_in(["dog", "owl"]))?;
        assert_eq!(both.column(|c| c.name)?.to_vec(), ["dog"]);
        Ok(())
    })
}

#[test]
fn two_new_columns_with_different_prefixes_differ() -> Result {
    #[derive(Schema)]
    struct Starts {
        c: bool,
        d: bool,
    }
    for_pets(|pets| {
        let starts = pets
            .project(|c| Cols::<Starts> { c: c.name.starts_with("c"), d: c.name.starts_with("d") })?
            .collect()?;
        assert_eq!(starts.column(|it| it.c)?.to_vec(), [true, false, false]);
        assert_eq!(starts.column(|it| it.d)?.to_vec(), [false, true, false]);
        Ok(())
    })
}

#[test]
fn nan_is_both_extremes_and_is_last_in_both_directions() -> Result {
    #[derive(Schema)]
    struct Extremes {
        min: f64,
        max: f64,
    }
    for_pets(|pets| {
        let extremes = pets.summarize(|c| Aggs::<Extremes> { min: c.x.min(), max: c.x.max() })?;
        let Extremes { min, max } = extremes.collect()?.row(0)?;
        assert!(min.is_nan() && max.is_nan(), "{min} {max}");
        let sorted = pets.sort_by(|c| c.x)?.sort_by(|c| c.x.desc())?;
        assert_eq!(sorted.column(|c| c.name)?.to_vec(), ["owl", "cat", "dog"]);
        Ok(())
    })
}
