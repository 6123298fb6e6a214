//! Seeded random plans give the rows, order and labels of the eager verbs, wherever they run.

use super::engines;
use crate::support::seeded;
use patchframe::dataset::{Mode, UsableIn};
use patchframe::prelude::*;
use patchframe::query::{Ordered, ZOrder, ZoneMap};
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Schema, Clone, Debug)]
struct Row {
    key: Option<i64>,
    word: Option<String>,
    big: Option<i64>,
    small: Option<u8>,
    x: Option<f64>,
}

const INTEGERS: [i64; 8] = [i64::MIN, -7, -1, 0, 1, 2, 9, i64::MAX];
/// Their totals are exact, so the order of adding cannot show.
const FLOATS: [f64; 8] = [f64::NEG_INFINITY, -2.0, -0.0, 0.0, 1.0, 4.0, f64::INFINITY, f64::NAN];
const WORDS: [&str; 5] = ["", "a", "b", "é", "a word of more than twelve bytes"];

fn rows() -> impl Strategy<Value = Vec<Row>> {
    use proptest::option::weighted;
    let row = (
        weighted(0.8, 0..4_i64),
        weighted(0.8, select(&WORDS[..])),
        weighted(0.8, select(&INTEGERS[..])),
        weighted(0.8, select(&[0_u8, 1, 2, 255][..])),
        weighted(0.8, select(&FLOATS[..])),
    );
    let row = row.prop_map(|(key, word, big, small, x)| Row {
        key,
        word: word.map(String::from),
        big,
        small,
        x,
    });
    prop_oneof![1 => Just(Vec::new()), 9 => proptest::collection::vec(row, 0..40)]
}

const VERBS: u8 = 36;

/// One verb, with `n` choosing its constants.
fn step<M: Mode + UsableIn<M>>(
    rows: &Dataset<Row, M>,
    other: &Dataset<Row, M>,
    (verb, n): (u8, usize),
) -> Result<Dataset<Row, M>> {
    let (int, float, word) = (INTEGERS[n % 8], FLOATS[n % 8], WORDS[n % 5]);
    macro_rules! mixed {
        ($pairs:expr) => {
            $pairs?.project(|(a, b)| Cols::<Row> {
                key: a.key,
                word: b.word,
                big: b.big,
                small: a.small,
                x: a.x.or(b.x),
            })
        };
    }
    match verb {
        0 => rows.filter(move |c| c.x.gt(float)),
        1 => rows.filter(move |c| !c.x.le(float) | c.word.eq(word)),
        2 => rows.filter(move |c| c.big.le(int) & c.key.ge(1) & c.x.ge(float)),
        3 => rows.filter(move |c| c.word.ge(word) & c.key.is_in([0, 2, int])),
        4 => rows.filter(|c| c.key.ne(0))?.filter(|c| (lit(4_i64) / c.key).gt(1.5)),
        5 => rows.filter(|c| (c.big + c.key).gt(0)),
        6 => rows.filter(move |c| c.x.eq(float) | c.small.is_null()),
        7 => rows.sort_by(|c| c.x),
        8 => rows.sort_by(|c| (c.x.desc(), c.word)),
        9 => rows.sort_by(|c| (c.word.desc(), c.big)),
        10 => rows.head(n),
        11 => rows.tail(n),
        12 => rows.sample(n, 7),
        13 => rows.distinct_by(|c| c.key),
        14 => rows.distinct_by(|c| (c.word, c.small)),
        15 => rows.assign(|c| (c.x.set(c.x * c.x - 1.0), c.key.set(c.big % 3))),
        16 => rows.assign(|c| c.small.set(when(c.small.gt(0), c.small - 1).otherwise(c.small))),
        17 => rows.assign(|c| c.x.set(c.x.max().over(c.key))),
        18 => rows.group_by(|c| c.key)?.agg(|key, c| Aggs::<Row> {
            key,
            word: c.word.max(),
            big: c.big.sum(),
            small: c.small.min(),
            x: c.x.sum(),
        }),
        19 => rows.group_by(|c| (c.word, c.small))?.agg(|(word, small), c| Aggs::<Row> {
            key: c.key.last(),
            word,
            big: c.x.count().cast::<i64>().optional(),
            small,
            x: c.x.min() + c.x.first(),
        }),
        20 => rows.summarize(|c| Aggs::<Row> {
            key: count().cast::<i64>().optional(),
            word: c.word.first(),
            big: c.big.min(),
            small: c.small.last(),
            x: c.x.max(),
        }),
        21 => rows.group_by(|c| c.word)?.agg(|word, c| Aggs::<Row> {
            key: c.small.sum().cast::<i64>(),
            word,
            big: c.big.max(),
            small: c.small.first(),
            x: when(c.key.mean().gt(1.0) & c.x.mean().lt(2.0), c.x.max()).otherwise(c.x.last()),
        }),
        22 => mixed!(rows.head(12)?.joined(other, |a, b| a.key.eq(b.key))),
        23 => mixed!(rows.head(12)?.left_joined(other, |a, b| a.word.eq(b.word) & a.x.lt(b.x))),
        24 => mixed!(
            rows.head(12)?.right_joined(other, |a, b| a.big.eq(b.big) & b.key.gt(0) & a.x.gt(0.0))
        ),
        25 => mixed!(rows.outer_joined(rows, |a, b| a.key.eq(b.big) & a.word.eq(b.word))),
        26 => rows.semi_join(other, |a, b| a.big.eq(b.big) & a.small.ne(b.small)),
        27 => rows.anti_join(&other.head(n)?, |a, b| a.word.eq(b.word)),
        28 => rows.anti_join(other, |a, b| a.x.eq(b.x)),
        29 => rows.couple(|c| c.big.set(c.key * 2))?.filter(|c| c.big.gt(1))?.consume(|c| c.big),
        30 => rows.assign(move |c| c.key.set(int)),
        31 => rows.filter(|c| c.key.is_null() | c.key.eq(1)),
        32 => mixed!(step(rows, other, (18, n))?.joined(other, |a, b| a.key.eq(b.key))),
        33 => rows.group_by(|c| (c.key, c.word))?.agg(|(key, word), c| Aggs::<Row> {
            key,
            word,
            big: c.big.max(),
            small: c.small.max(),
            x: c.x.max(),
        }),
        34 => rows.sort_by(|c| (c.key, c.big.desc())),
        _ => other.left_joined(rows, |a, b| a.key.eq(b.key))?.project(|(a, _)| a),
    }
}

fn plan<M: Mode + UsableIn<M>>(
    rows: Dataset<Row, M>,
    other: &Dataset<Row, M>,
    steps: &[(u8, usize)],
) -> Result<Dataset<Row, M>> {
    steps.iter().try_fold(rows, |rows, &verb| step(&rows, other, verb))
}

/// With both zeros as one, since either may be the smallest.
fn shown(rows: &Dataset<Row>) -> Result<Vec<String>> {
    let show = |(label, row): (_, Result<Row>)| {
        row.map(|row| format!("{label:?} {:?}", Row { x: row.x.map(|x| x + 0.0), ..row }))
    };
    rows.labels()?.into_iter().zip(rows.rows()?).map(show).collect()
}

fn check(left: Vec<Row>, right: Vec<Row>, steps: &[(u8, usize)]) -> Result {
    let (left, right) = (Dataset::from_rows(left)?, Dataset::from_rows(right)?);
    // A query may be spared a fault in rows that it does not need, but never adds one.
    let Ok(expected) = plan(left.clone(), &right, steps).and_then(|rows| shown(&rows)) else {
        return Ok(());
    };
    let zoned = left.indexed(|c| (c.x, c.word), ZoneMap::new(3))?;
    let indexed =
        zoned.indexed(|c| c.word, Ordered::new())?.indexed(|c| (c.big, c.x), ZOrder::new())?;
    let folder = tempfile::tempdir()?;
    let suffix = if cfg!(feature = "parquet") { "parquet" } else { "arrow" };
    for (at, piece) in [left.head(7)?, left.tail(left.len().saturating_sub(7))?].iter().enumerate()
    {
        piece.write_table(folder.path().join(format!("{at}.{suffix}")))?;
    }
    for start in [left.defer(), zoned.defer(), indexed.defer(), Row::scan_table(folder.path())?] {
        for engine in engines() {
            let query = plan(start.on(&engine), &right.defer(), steps)?;
            let found = query.collect().and_then(|rows| shown(&rows));
            assert_eq!(
                found.map_err(|it| it.to_string()),
                Ok(expected.clone()),
                "{}",
                query.explain()
            );
        }
    }
    Ok(())
}

/// Each key has every word.
fn keys_and_words() -> Vec<Row> {
    let row = |at: usize| Row {
        key: Some(at as i64 % 3),
        word: Some(WORDS[at % 4].into()),
        big: Some(at as i64),
        small: Some(1),
        x: Some(1.0),
    };
    (0..12).map(row).collect()
}

#[test]
fn a_filter_on_a_constant_drops_the_row_of_a_summary() -> Result {
    check(keys_and_words(), Vec::new(), &[(20, 0), (7, 0), (30, 5), (31, 0)])
}

#[test]
fn groups_of_joined_groups_are_sorted_by_every_key() -> Result {
    check(keys_and_words(), keys_and_words(), &[(32, 0), (33, 0), (34, 0)])
}

#[test]
fn the_unmatched_rows_of_a_left_join_stay_in_their_places() -> Result {
    let mut rows = keys_and_words();
    rows.iter_mut().step_by(2).for_each(|row| row.key = None);
    check(keys_and_words()[..3].to_vec(), rows, &[(12, 11), (35, 0)])
}

#[test]
fn the_last_of_only_nulls_is_null() -> Result {
    let row = Row { key: None, word: None, big: None, small: None, x: Some(1.0) };
    check(vec![row], Vec::new(), &[(20, 0)])
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 64, ..seeded(64) })]

    #[test]
    fn every_engine_agrees_with_and_without_indexes(
        left in rows(),
        right in rows(),
        steps in proptest::collection::vec((0..VERBS, 0..16_usize), 1..6),
    ) {
        check(left, right, &steps).unwrap();
    }
}
