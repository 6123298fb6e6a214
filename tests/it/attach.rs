//! Each row with its matches in a cell.

use crate::support::{fails, seeded};
use patchframe::join::{Attached, top_k};
use patchframe::prelude::*;
use patchframe::{Chain, ErrorKind, Registry};
use proptest::prelude::*;

#[derive(Schema, Clone, Debug)]
struct Clip {
    #[patchframe(index)]
    name: String,
    file: Option<u8>,
    span: Slice<Time>,
}

#[derive(Schema, Clone, Debug)]
struct Call {
    #[patchframe(index)]
    id: u32,
    file: Option<u8>,
    heard: Slice<Time>,
}

type Labelled = With<Clip, Attached<Call>>;
/// A file, a start and a length.
type Place = (Option<u8>, i64, i64);

fn span((_, start, len): Place) -> Slice<Time> {
    Slice::new(Time(start)..Time(start + len)).unwrap()
}

fn clips(places: &[Place]) -> Result<Dataset<Clip>> {
    let clip =
        |(at, &it): (usize, &Place)| Clip { name: format!("c{at}"), file: it.0, span: span(it) };
    Dataset::from_rows(places.iter().enumerate().map(clip))
}

fn calls(places: &[Place]) -> Result<Dataset<Call>> {
    Dataset::from_rows((0..).zip(places).map(|(id, &it)| Call { id, file: it.0, heard: span(it) }))
}

fn heard(clip: Cols<Clip>, call: Cols<Call>) -> Expr<Option<bool>> {
    clip.file.eq(call.file) & clip.span.overlaps(call.heard)
}

fn ids(rows: &Dataset<Labelled>) -> Result<Vec<Vec<u32>>> {
    rows.column(|c| c.attached)?.iter().map(Dataset::labels).collect()
}

fn agrees_with_a_loop(left: &[Place], right: &[Place]) -> Result {
    let matches = |a: &Place| {
        let meets = |b: &Place| a.0.is_some() && a.0 == b.0 && a.1 < b.1 + b.2 && b.1 < a.1 + a.2;
        (0..).zip(right).filter(|(_, b)| meets(b)).map(|(id, _)| id).collect()
    };
    let expected: Vec<Vec<u32>> = left.iter().map(matches).collect();
    let (clips, calls) = (clips(left)?, calls(right)?);
    let rows = clips.attach(&calls, heard)?;
    assert_eq!(ids(&rows)?, expected);
    assert_eq!((rows.identity(), rows.labels()?), (clips.identity(), clips.labels()?));
    assert!(rows.column(|c| c.attached)?.iter().all(|cell| cell.identity() == calls.identity()));

    let chain = clips.defer_as("clips").attach(&calls.defer_as("calls"), heard)?.chain()?;
    let chain = Chain::<Labelled>::from_json(&chain.to_json()?, &Registry::new())?;
    let replayed = chain.bind("clips", &clips)?.bind("calls", &calls)?.replay()?.collect()?;
    assert_eq!(ids(&replayed)?, expected);

    #[cfg(feature = "parquet")]
    {
        // The halves point into two frames, and neither holds all of its rows.
        let (some, others) =
            (clips.filter(|c| c.name.lt("c3"))?, clips.filter(|c| c.name.ge("c3"))?);
        let both = others.attach(&calls, heard)?.concat_rows([&some.attach(&calls, heard)?])?;
        let (both, folder) = (both.sort_by(|c| c.name)?, tempfile::tempdir()?);
        both.save(folder.path().join("rows"))?;
        let loaded = Dataset::<Labelled>::load(folder.path().join("rows"))?;
        assert_eq!(ids(&loaded)?, expected);
        let checkpoint = rows.batches(2, |c| c.attached).epoch(0).checkpoint();
        assert_eq!(
            loaded.batches(2, |c| c.attached).resume(&checkpoint)?.len(),
            left.len().div_ceil(2)
        );
    }
    Ok(())
}

fn places() -> impl Strategy<Value = Vec<Place>> {
    prop::collection::vec((prop::option::weighted(0.9, 0..2_u8), 0..12_i64, 1..6_i64), 0..9)
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn each_row_gets_its_matches_at_once_in_a_chain_and_when_saved(left in places(), right in places()) {
        agrees_with_a_loop(&left, &right).unwrap();
    }
}

#[test]
fn matches_come_in_the_order_of_the_plan_and_take_further_verbs() -> Result {
    let clips = clips(&[(Some(0), 0, 9), (Some(1), 0, 9)])?;
    let calls = calls(&[(Some(0), 1, 1), (Some(0), 5, 1), (Some(0), 3, 1)])?;
    let latest =
        clips.attach(&calls, |a, b| top_k(2, b.heard.start(Time)).within(a.file.eq(b.file)))?;
    assert_eq!(ids(&latest)?, [vec![1, 2], vec![]]);
    assert_eq!(latest.flatten(|c| c.attached.each(|calls| calls.head(1)))?.labels()?, [1]);
    assert!(latest.to_string().contains("[2 rows]"), "{latest}");
    Ok(())
}

#[test]
fn an_erased_dataset_takes_one_attachment() -> Result {
    let (clips, calls) = (clips(&[(Some(0), 0, 9)])?.erase()?, calls(&[(Some(0), 1, 1)])?);
    let same_file = |a: Cols<Erased>, b: Cols<Call>| a.col::<Option<u8>>("file").eq(b.file);
    let rows = clips.attach(&calls, same_file)?.erase()?;
    assert_eq!(rows.column(|c| c.col::<Dataset<Call>>("attached"))?[0].len(), 1);
    fails(rows.attach(&calls, same_file), ErrorKind::Conflict, &["`attached`"]);
    Ok(())
}

#[test]
fn a_checkpoint_knows_which_rows_are_attached() -> Result {
    let (clips, calls) = (clips(&[(Some(0), 0, 2)])?, calls(&[(Some(0), 1, 1), (Some(0), 5, 1)])?);
    let all = clips.attach(&calls, |a, b| a.file.eq(b.file))?.batches(1, |c| c.attached);
    let some = clips.attach(&calls, heard)?.batches(1, |c| c.attached);
    assert!(some.resume(&all.epoch(0).checkpoint()).is_err());
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_row_with_matches_takes_under_a_hundred_and_fifty_bytes() -> Result {
    use crate::support::{alone, resident_kib};

    #[derive(Schema)]
    struct Numbered {
        n: u32,
    }

    alone("-c 0", || {
        let rows = Dataset::from_rows((0..200_000).map(|n| Numbered { n }))?;
        let before = resident_kib()?;
        let attached = rows.attach(&rows, |a, b| a.n.eq(b.n))?;
        let bytes = resident_kib()?.saturating_sub(before) * 1024 / attached.len();
        assert!(bytes < 150, "{bytes} bytes a row");
        Ok(())
    })
}
