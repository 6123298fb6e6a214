//! Splits by group and by class, and folds.

use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::prelude::*;
use std::collections::BTreeSet;

#[derive(Schema)]
struct Site {
    name: Option<String>,
}

fn sites(names: impl Iterator<Item = usize>) -> Result<Dataset<Site>> {
    let rows = Dataset::from_rows(names.map(|n| Site { name: Some(format!("site{n:02}")) }))?;
    let grid = Grid::new((Y(32), X(32))).stride((Y(8), X(8)));
    rows.explode(&rows.windows(|_| Y::between(0, 64).cross(X::between(0, 64)), grid)?)?.select()
}

fn names(rows: &Dataset<Site>) -> Result<BTreeSet<String>> {
    Ok(rows.column(|c| c.name.required())?.into_iter().collect())
}

#[test]
fn a_group_stays_in_its_part_when_rows_are_added_or_reordered() -> Result {
    let expected = BTreeSet::from(["site04", "site05", "site09"].map(String::from));
    for (rows, trained) in [(sites(0..12)?, 225), (sites((0..14).rev())?, 275)] {
        let [train, test] = rows.split_by(|c| c.name, [0.75, 0.25], 42)?;
        assert_eq!((train.len(), test.len(), names(&test)?), (trained, 75, expected.clone()));
        assert_eq!(test.identity(), rows.identity());
    }
    Ok(())
}

#[test]
fn null_keys_and_fractions_that_miss_one_are_refused() -> Result {
    let rows = Dataset::from_rows([Site { name: Some("a".into()) }, Site { name: None }])?;
    fails(rows.split_by(|c| c.name, [0.5, 0.5], 1), ErrorKind::Null, &["row 1", "`name`"]);
    for fractions in [[0.8, 0.1], [1.5, -0.5], [f64::NAN, 1.0]] {
        fails(rows.split_by(|c| c.name, fractions, 1), ErrorKind::InvalidArgument, &["sum to 1"]);
    }
    fails(rows.folds_by(|c| c.name, 1, 1), ErrorKind::InvalidArgument, &["two folds"]);
    Ok(())
}

#[test]
fn folds_hold_out_each_group_once() -> Result {
    let (rows, mut held_out) = (sites(0..12)?, 0);
    for [train, test] in rows.defer().folds_by(|c| c.name, 3, 5)? {
        let (train, test) = (train.collect()?, test.collect()?);
        assert!(names(&train)?.is_disjoint(&names(&test)?));
        assert_eq!(train.len() + test.len(), rows.len());
        held_out += test.len();
    }
    assert_eq!(held_out, rows.len());
    Ok(())
}

#[test]
fn a_stratified_split_gives_every_class_its_fractions() -> Result {
    let rows = sites([0, 1, 1, 1, 2].into_iter())?;
    let sizes = |rows: &Dataset<Site>| -> Result<Vec<u64>> {
        let counted = rows.column(|c| (c.name.required(), count().over(c.name)))?;
        let sizes: BTreeSet<_> = counted.0.into_iter().zip(counted.1).collect();
        Ok(sizes.into_iter().map(|(_, size)| size).collect())
    };
    let [train, test] = rows.split_stratified(|c| c.name, [0.8, 0.2], 3)?;
    assert_eq!((sizes(&train)?, sizes(&test)?), (vec![20, 60, 20], vec![5, 15, 5]));
    assert_ne!(test.labels()?, rows.split_stratified(|c| c.name, [0.8, 0.2], 4)?[1].labels()?);
    for [_, test] in rows.folds_stratified(|c| c.name, 5, 3)? {
        assert_eq!(sizes(&test)?, [5, 15, 5]);
    }
    Ok(())
}
