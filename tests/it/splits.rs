//! Splits by group and by class, and folds.

use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::prelude::*;
use proptest::prelude::*;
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

#[test]
fn a_split_by_few_keys_is_refused_where_it_would_leave_a_part_empty() -> Result {
    let (rows, mut refusals) = (sites(0..4)?, 0);
    for seed in 0..40 {
        match rows.split_by(|c| c.name, [0.8, 0.2], seed) {
            Ok(parts) => assert!(parts.iter().all(|part| !part.is_empty())),
            refused => {
                fails(refused, ErrorKind::InvalidArgument, &["no rows", "`split_grouped`"]);
                refusals += 1;
            }
        }
        let [train, test] = rows.split_grouped(|c| c.name, [0.8, 0.2], seed)?;
        assert_eq!((train.len(), test.len()), (75, 25));
    }
    assert!(refusals > 5);
    fails(rows.folds_by(|c| c.name, 5, 1), ErrorKind::InvalidArgument, &["`folds_grouped`"]);
    fails(rows.folds_grouped(|c| c.name, 5, 1), ErrorKind::InvalidArgument, &["4 keys", "5 parts"]);
    let two = rows.head(2)?.split_stratified(|c| c.name, [0.4, 0.3, 0.3], 1);
    fails(two, ErrorKind::InvalidArgument, &["too few rows"]);
    assert_eq!(rows.split_by(|c| c.name, [1.0, 0.0], 1)?.map(|part| part.len()), [100, 0]);
    Ok(())
}

#[derive(Schema)]
struct Recording {
    #[patchframe(index)]
    name: String,
    class: u8,
    data: Lazy<u8, Time>,
}

#[test]
fn overlapping_windows_are_not_parted() -> Result {
    #[derive(Schema)]
    struct Clip {
        class: u8,
        data: Lazy<u8, Time>,
    }
    let recording = |at: u8| Recording {
        name: at.to_string(),
        class: at % 2,
        data: Lazy::from_array(patchframe::ndarray::Array1::zeros(40)),
    };
    let rows = Dataset::from_rows((0..4).map(recording))?;
    let (abutting, halves) = (Grid::new(Time(4)), [0.5, 0.5]);
    let clips = rows.cut(|c| c.data, abutting.stride(Time(2)))?;
    let plan = rows.windows(|c| c.data, abutting.stride(Time(2)))?;
    for refused in [
        clips.split_stratified(|c| c.class, halves, 1).map(drop),
        clips.folds_stratified(|c| c.class, 3, 1).map(drop),
        clips.select::<Clip>()?.split_stratified(|c| c.class, halves, 1).map(drop),
        clips.split_by(|c| c.window.start(Time), halves, 1).map(drop),
        clips.defer().split_stratified(|c| c.class, halves, 1)?[0].collect().map(drop),
        rows.explode(&plan)?.split_stratified(|(row, _)| row.class, halves, 1).map(drop),
        plan.split_stratified(|_| lit(0), halves, 1).map(drop),
    ] {
        fails(refused, ErrorKind::InvalidArgument, &["overlapping", "`split_grouped`", "source"]);
    }
    assert_eq!(clips.split_grouped(|c| c.source, halves, 1)?.map(|part| part.len()), [38, 38]);
    let apart = rows.cut(|c| c.data, abutting)?.split_stratified(|c| c.class, halves, 1)?;
    assert_eq!(apart.map(|part| part.len()), [20, 20]);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_grouped_split_fills_every_part_with_whole_keys(
        keys in prop::collection::vec(0..9_usize, 0..12),
        seed in 0..99_u64,
    ) {
        let rows = sites(keys.into_iter().chain(0..3))?;
        let (all, fractions) = (names(&rows)?, [0.7, 0.0, 0.2, 0.1]);
        let parts = rows.split_grouped(|c| c.name, fractions, seed)?;
        let counts: Vec<_> = parts.iter().map(|part| names(part).unwrap().len()).collect();
        prop_assert_eq!(counts.iter().sum::<usize>(), all.len());
        prop_assert_eq!(parts.iter().map(Dataset::len).sum::<usize>(), rows.len());
        prop_assert_eq!(counts.iter().map(|&count| count > 0).collect::<Vec<_>>(), [true, false, true, true]);
        let reversed = rows.take((0..rows.len()).rev())?.split_grouped(|c| c.name, fractions, seed)?;
        prop_assert_eq!(names(&reversed[3])?, names(&parts[3])?);

        let mut held_out = Vec::new();
        for [train, test] in rows.folds_grouped(|c| c.name, 3, seed)? {
            prop_assert!(!test.is_empty() && names(&train)?.is_disjoint(&names(&test)?));
            held_out.extend(names(&test)?);
        }
        held_out.sort();
        prop_assert_eq!(held_out, Vec::from_iter(all));
    }
}
