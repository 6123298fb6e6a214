//! Deriving schemas, and getting rows in and out.

use crate::support::fails;
use patchframe::ndarray::{Array1, Array2, array};
use patchframe::prelude::*;
use patchframe::schema::{AnyValue, Bytes, RowId};
use patchframe::source::{Handle, ItemInfo, Runtime};
use patchframe::{Date, ErrorKind, Timestamp};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Sound {
    Speech,
    #[patchframe(rename = "Dog bark")]
    Bark,
}

#[derive(Value, Clone, Copy, Debug, PartialEq)]
struct ClipId(u64);

#[derive(Schema, Clone, Debug, PartialEq)]
struct Place {
    latitude: f64,
    site: Option<String>,
}

#[derive(Schema, Clone, Debug, PartialEq)]
struct Everything {
    #[patchframe(index)]
    id: ClipId,
    r#type: Sound,
    maybe: Option<Sound>,
    flag: bool,
    small: i8,
    path: PathBuf,
    bytes: Bytes,
    day: Date,
    at: Timestamp,
    lasts: Duration,
    tags: Vec<Option<String>>,
    nested: Option<Vec<Vec<Sound>>>,
    parent: Option<Ref<Self>>,
    span: Option<Slice<Seconds>>,
    #[patchframe(flatten)]
    place: Place,
}

fn everything() -> Result<[Everything; 2]> {
    let first = Everything {
        id: ClipId(5),
        r#type: Sound::Bark,
        maybe: None,
        flag: true,
        small: -3,
        path: "a/b.wav".into(),
        bytes: [0, 255].into(),
        day: Date::new(2024, 2, 29)?,
        at: "2024-03-01T00:00:00.000000001Z".parse()?,
        lasts: Duration::from_millis(1500),
        tags: vec![Some("x".into()), None],
        nested: Some(vec![vec![], vec![Sound::Speech, Sound::Bark]]),
        parent: None,
        span: Some(Slice::new(Seconds(0.5)..Seconds(1.25))?),
        place: Place { latitude: 1.5, site: None },
    };
    let (maybe, parent) = (Some(Sound::Speech), Some(Ref::new(ClipId(5))));
    let second =
        Everything { id: ClipId(0), maybe, parent, nested: None, span: None, ..first.clone() };
    Ok([first, second])
}

#[test]
fn every_kind_of_field_comes_back_as_it_went_in() -> Result {
    let rows = everything()?;
    let dataset = Dataset::from_rows(rows.clone())?;
    assert_eq!(dataset.rows()?.collect::<Result<Vec<_>>>()?, rows);
    assert_eq!(dataset.erase()?.narrow::<Everything>()?.take([1])?.row(0)?, rows[1]);
    let batch: Batch<Everything> = dataset.column(|c| c)?;
    assert_eq!((batch.id, batch.r#type), (array![5, 0], array![1, 1]));
    assert_eq!(batch.place.latitude, array![1.5, 1.5]);
    assert!(Dataset::<Everything>::from_rows([])?.column(|c| c)?.tags.is_empty());
    Ok(())
}

#[test]
fn lookup_is_by_label_and_labels_are_unique() -> Result {
    let [first, second] = everything()?;
    let dataset = Dataset::from_rows([first.clone(), second.clone()])?;
    assert_eq!((dataset.get(ClipId(0))?, dataset.row(0)?), (second.clone(), first.clone()));
    assert_eq!(dataset.erase()?.get(0)?.get::<Option<Sound>>("maybe")?, Some(Sound::Speech));
    fails(dataset.get(ClipId(1)), ErrorKind::MissingRow, &["index value 1"]);
    fails(dataset.row(2), ErrorKind::MissingRow, &["2"]);
    fails(dataset.erase()?.get("0"), ErrorKind::SchemaMismatch, &["u64", "String"]);
    fails(
        Dataset::from_rows([first.clone(), second, first]),
        ErrorKind::DuplicateIndex,
        &["`id`", "5"],
    );
    Ok(())
}

fn places() -> Result<Dataset<Place>> {
    Dataset::from_columns(|| Cols::<Place> {
        latitude: column([0.0, 1.0, 2.0]),
        site: column([Some("a".into()), None, Some("c".into())]),
    })
}

#[test]
fn creation_mints_an_identity_and_verbs_that_keep_rows_keep_it() -> Result {
    let dataset = places()?;
    assert_ne!(dataset.identity(), places()?.identity());
    let kept = dataset.filter(|c| c.latitude.ne(1.0))?.sort_by(|c| c.latitude.desc())?;
    let kept = kept.assign(|c| c.latitude.set(9.0))?.with_metadata("by", "test")?;
    let kept = kept.erase()?.rename([("site", "name")])?.sample(5, 1)?;
    assert_eq!(
        (kept.identity(), kept.labels()?),
        (dataset.identity(), vec![2_u64.into(), 0_u64.into()])
    );
    assert_eq!(kept.metadata()["by"], "test");
    assert_eq!(dataset.tail(1)?.labels()?, [RowId::from(2)]);

    let indexed = kept.set_index("name")?;
    assert_eq!(indexed.labels()?, [AnyValue::from("c"), "a".into()]);
    assert_ne!(indexed.identity(), dataset.identity());
    assert_ne!(indexed.set_index("name")?.identity(), indexed.identity());
    assert_eq!(indexed.keep(["latitude"])?.fields()[0].name(), "name");
    fails(indexed.drop(["name"]), ErrorKind::InvalidArgument, &["index `name`"]);
    fails(dataset.erase()?.set_index("site"), ErrorKind::Null, &["`site`"]);
    fails(dataset.erase()?.set_index("latitude"), ErrorKind::SchemaMismatch, &["f64"]);
    Ok(())
}

#[test]
fn columns_of_unequal_length_are_refused() -> Result {
    let build = || Cols::<Place> { latitude: column([0.0]), site: column([None, None]) };
    fails(
        Dataset::<Place>::from_columns(build),
        ErrorKind::Shape,
        &["`site`", "2 values", "1 rows"],
    );
    let erased = places()?.erase()?;
    fails(erased.add_column("n", |_| column([1, 2])), ErrorKind::Shape, &["`n`"]);
    let later = erased.defer().add_column("n", |_| column([1, 2, 3]))?.collect()?;
    assert_eq!(later.column(|c| c.col::<i32>("n"))?, array![1, 2, 3]);
    Ok(())
}

#[test]
fn narrowing_lists_every_mismatch() -> Result {
    #[derive(Schema)]
    struct Wanted {
        latitude: f32,
        height: u8,
    }
    #[derive(Schema)]
    struct Named {
        site: String,
    }
    let erased = places()?.erase()?;
    let words = ["`latitude` is `f64`, not `f32`", "no field `height`"];
    fails(erased.narrow::<Wanted>(), ErrorKind::SchemaMismatch, &words);
    fails(erased.narrow::<Named>(), ErrorKind::Null, &["row 1", "`site`"]);
    fails(erased.filter(|c| c.col::<i64>("latitude").gt(0)), ErrorKind::SchemaMismatch, &["f64"]);
    fails(erased.defer().filter(|c| c.col::<bool>("nope")), ErrorKind::SchemaMismatch, &["nope"]);
    Ok(())
}

#[test]
fn fields_added_twice_read_side_by_side() -> Result {
    #[derive(Schema)]
    struct Double {
        double: f64,
    }
    #[derive(Schema)]
    struct Tag {
        tag: String,
    }
    fn largest<S: Contains<Double>>(rows: &Dataset<S>) -> Result<Dataset<S>> {
        rows.sort_by(|c| S::view(c).double.desc())?.head(1)
    }
    let both =
        places()?.extend(|c| Cols::<Double> { double: 2.0 * c.latitude })?.extend(|c| Cols::<
            Tag,
        > {
            tag: when(c.double.gt(1.0), lit("far")).otherwise(c.site.or("?")),
        })?;
    let With(With(places, doubles), tags) = both.column(|c| c)?;
    assert_eq!((places.latitude, doubles.double), (array![0., 1., 2.], array![0., 2., 4.]));
    assert_eq!(tags.tag, ["a", "far", "far"]);
    assert_eq!(largest(&both)?.row(0)?.0.0.latitude, 2.0);
    Ok(())
}

/// Counts the reads of its samples.
struct Counted(Arc<AtomicUsize>);

impl Source for Counted {
    const NAME: &str = "test.counted";
    type Capability = Runtime;
    type Item = u32;
    type Element = u8;
    type Dims = (Y, X);

    fn info(&self, _: &u32) -> Result<ItemInfo<(Y, X)>> {
        Ok(ItemInfo::new([4, 6]))
    }

    fn read_full(&self, item: &u32) -> Result<Array2<u8>> {
        self.0.fetch_add(1, Ordering::SeqCst);
        Ok(Array2::from_elem((4, 6), *item as u8))
    }
}

#[test]
fn a_preview_reads_no_array_and_iteration_reads_one_at_a_time() -> Result {
    #[derive(Schema)]
    struct Tile {
        name: String,
        window: Slice<X>,
        #[patchframe(slice_by = window)]
        image: Lazy<u8, (Y, X)>,
    }
    #[derive(Schema)]
    struct Total {
        total: u8,
    }
    let reads = Arc::new(AtomicUsize::new(0));
    let (source, window) = (Handle::new(Counted(reads.clone()))?, Slice::new(X(1)..X(3))?);
    let tile = |n: u32| Tile { name: format!("t\u{1b}{n}"), window, image: source.item(n) };
    let tiles = Dataset::from_rows((0..12).map(tile))?;
    let tiles = tiles.extend(|c| Cols::<Total> { total: c.image.apply(|image| image.sum()) })?;
    let preview = tiles.to_string();
    for expected in ["uint8 4×2", "x=1..3", "computed on read", "12 rows", "image = image[window]"]
    {
        assert!(preview.contains(expected), "{preview}");
    }
    assert!(!preview.contains('\u{1b}'));
    assert_eq!((reads.load(Ordering::SeqCst), tiles.sources().len()), (0, 1));

    let mut items = tiles.items(|c| c.total)?;
    assert_eq!(items.nth(2).transpose()?, Some((RowId::from(2), 16)));
    assert_eq!(reads.load(Ordering::SeqCst), 1);
    assert_eq!(tiles.column(|c| c.total)?, Array1::from_iter((0..12).map(|n| n * 8)));
    Ok(())
}
