//! An index changes the rows read, and never the answer.

use super::engines;
use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::prelude::*;
use patchframe::query::{Ordered, ZOrder, ZoneMap};
use proptest::prelude::*;

#[derive(Schema, Clone, Debug, PartialEq)]
struct Tree {
    number: u32,
    x: Option<f32>,
    y: Option<i16>,
    name: String,
}

fn forest() -> Result<Dataset<Tree>> {
    Dataset::from_rows((0..10_000_u32).map(|number| Tree {
        number,
        x: Some((number * 37 % 100) as f32),
        y: Some((number / 100 * 53 % 100) as i16),
        name: format!("a tree with a long name, {}", number * 7919 % 10_000),
    }))
}

#[test]
fn each_index_spares_rows_on_every_engine() -> Result {
    let trees = forest()?
        .indexed(|c| c.number, ZoneMap::new(100))?
        .indexed(|c| c.name, Ordered::new())?
        .indexed(|c| (c.x, c.y), ZOrder::new())?;
    type Query = fn(Deferred<Tree>) -> Result<Deferred<Tree>>;
    let queries: [(Query, usize, u64); 5] = [
        (|it| it.filter(|c| c.number.ge(150) & c.number.lt(250)), 100, 200),
        (
            |it| {
                it.filter(|c| {
                    c.name.is_in(["a tree with a long name, 5", "a tree with a long name, 77"])
                })
            },
            2,
            2,
        ),
        (|it| it.filter(|c| c.x.ge(10.0) & c.x.le(19.0) & c.y.ge(40) & c.y.le(49)), 100, 300),
        (|it| it.filter(|c| c.number.gt(20) & c.number.lt(10)), 0, 0),
        (|it| it.filter(|c| c.number.lt(5) | c.number.gt(9_994)), 10, 10_000),
    ];
    for (query, rows, most_read) in queries {
        for engine in engines() {
            assert_eq!(query(trees.defer().on(&engine))?.collect()?.len(), rows);
            let read = engine.counters().rows_read;
            assert!((rows as u64..=most_read).contains(&read), "{read} rows were read for {rows}");
        }
    }
    Ok(())
}

#[test]
fn an_index_is_not_used_once_its_column_has_changed() -> Result {
    let trees = forest()?.indexed(|c| c.number, Ordered::new())?;
    let first = |trees: Dataset<Tree>| trees.filter(|c| c.number.lt(3))?.column(|c| c.number);
    assert_eq!(first(trees.sort_by(|c| c.number.desc())?)?.to_vec(), [2, 1, 0]);
    assert_eq!(first(trees.assign(|c| c.number.set(c.number % 5_000))?)?.len(), 6);
    assert_eq!(first(trees.couple(|c| c.number.set(c.number % 5_000))?)?.len(), 6);
    Ok(())
}

#[test]
fn what_cannot_be_indexed_is_refused() -> Result {
    let trees = forest()?;
    fails(
        trees.indexed(|c| c.number + 1, Ordered::new()),
        ErrorKind::InvalidArgument,
        &["computed"],
    );
    fails(trees.indexed(|c| c.x, ZOrder::new()), ErrorKind::InvalidArgument, &["2", "not 1"]);
    fails(trees.indexed(|c| c.x, ZoneMap::new(0)), ErrorKind::InvalidArgument, &["one row"]);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn boxes_hold_what_a_loop_finds(
        points in proptest::collection::vec(
            (proptest::option::of(prop_oneof![9 => -9.0..9.0_f32, 1 => Just(f32::NAN)]), proptest::option::of(-9..9_i16)),
            0..300,
        ),
        (left, right, top) in (-9.0..9.0_f32, -9.0..9.0_f32, proptest::option::of(-10..10_i16)),
    ) {
        let trees = (0..).zip(&points).map(|(number, &(x, y))| Tree { number, x, y, name: String::new() });
        let inside = |tree: &Tree| {
            tree.x.is_some_and(|x| left < x && x <= right) && top.is_none_or(|top| tree.y.is_some_and(|y| y < top))
        };
        let expected: Vec<_> = trees.clone().filter(inside).map(|tree| tree.number).collect();
        let trees = Dataset::from_rows(trees)?;
        for trees in [
            trees.indexed(|c| (c.x, c.y), ZOrder::new())?,
            trees.indexed(|c| (c.y, c.x), ZoneMap::new(2))?,
            trees.indexed(|c| c.x, Ordered::new())?,
        ] {
            let found = trees.filter(move |c| {
                let between = c.x.gt(left) & c.x.le(right);
                top.map_or(between, |top| between & c.y.lt(top))
            });
            prop_assert_eq!(&found?.column(|c| c.number)?.to_vec(), &expected);
        }
    }
}
