//! Labels as classes, and balancing rows that have several.

use super::labelled;
use crate::support::fails;
use patchframe::ErrorKind::{Conflict, Format, InvalidArgument, OutOfBounds as Outside};
use patchframe::loader::Vocabulary;
use patchframe::ndarray::array;
use patchframe::prelude::*;

#[derive(Schema)]
struct Tagged {
    #[patchframe(index)]
    id: u32,
    tags: Option<Vec<String>>,
}

fn tagged<'a>(rows: impl IntoIterator<Item = Option<&'a str>>) -> Result<Dataset<Tagged>> {
    let split = |tags: &str| tags.split_whitespace().map(str::to_owned).collect();
    Dataset::from_rows((0..).zip(rows).map(|(id, tags)| Tagged { id, tags: tags.map(split) }))
}

#[test]
fn a_vocabulary_is_sorted_saved_and_names_what_it_lacks() -> Result {
    let rows = tagged([Some("wind dog"), None, Some(""), Some("dog"), Some("owl")])?;
    let (learnt, folder) = (rows.head(4)?.vocabulary(|c| c.tags)?, tempfile::tempdir()?);
    let path = folder.path().join("tags.json");
    learnt.save(&path)?;
    let tags = Vocabulary::load(&path)?;
    assert_eq!(tags.labels(), ["dog", "wind"]);

    let lists = rows.head(4)?.column(|c| c.tags.class_in(&tags))?;
    assert_eq!(lists, [Some(vec![1, 0]), None, Some(vec![]), Some(vec![0])]);
    let firsts = rows.head(4)?.column(|c| c.tags.get(0).class_in(&tags))?;
    assert_eq!(firsts, [Some(1), None, None, Some(0)]);
    fails(rows.column(|c| c.tags.class_in(&tags)), InvalidArgument, &["\"owl\"", "row 4"]);
    let kept = rows.head(4)?.defer().filter(|c| c.tags.get(0).class_in(&tags).eq(0))?.collect()?;
    assert_eq!(kept.labels()?, [3]);

    let some = rows.take([0, 2])?;
    let hot = |count| some.column(|c| c.tags.required().class_in(&tags).multi_hot(count));
    assert_eq!(hot(2)?, array![[1.0, 1.0], [0.0, 0.0]]);
    fails(hot(1), Outside, &["class 1", "row 0"]);

    fails(Vocabulary::new(["a", "b", "a"]), Conflict, &["\"a\""]);
    std::fs::write(&path, r#"["a", "a"]"#)?;
    fails(Vocabulary::load(&path), Format, &["tags.json", "twice"]);
    Ok(())
}

#[test]
fn each_label_gets_an_equal_share_of_the_draws() -> Result {
    let common = std::iter::repeat_n(Some("speech"), 36);
    let rows =
        tagged([Some("owl speech owl"), Some("owl"), Some(""), None].into_iter().chain(common))?;
    let loader = rows.balanced(|c| c.tags).batches(333, |c| c.id).draws(333 * 2);
    let mut counts = [0; 40];
    for batch in loader.epoch(0) {
        batch?.iter().for_each(|&id| counts[id as usize] += 1);
    }
    assert_eq!(counts[..5], [111 + 6, 111, 111, 111, 6]);
    Ok(())
}

#[test]
fn attached_events_are_listed_and_balanced() -> Result {
    let rare = labelled(&[1], &[(0.0, 0.1, 7), (0.0, 0.1, 8)])?;
    let rows = rare.concat_rows_renumbered([&labelled(&[2; 8], &[(0.0, 0.1, 3)])?])?;
    assert_eq!(rows.head(2)?.column(|c| c.attached.list(|e| e.class))?, [vec![7, 8], vec![3]]);
    let several = rows.defer().filter(|c| c.attached.list(|e| e.class).contains(8))?;
    assert_eq!(several.collect()?.len(), 1);
    let balanced = rows.balanced(|c| c.attached.list(|e| e.class));
    let lens = balanced.batches(9, |c| c.data.length(Time)).epoch(0).next().unwrap()?;
    assert_eq!(lens.iter().filter(|&&len| len == 1).count(), 6);
    Ok(())
}
