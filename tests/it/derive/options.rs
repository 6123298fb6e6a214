//! What each option of `#[patchframe(..)]` does, beside the other features.

use super::*;
use crate::support::fails;
use patchframe::ndarray::{Array2, array};
use patchframe::schema::{Bytes, Composite};
use patchframe::{Date, ErrorKind::*, Timestamp};
use std::fs::read_to_string;
use std::time::Duration;

#[derive(Value, Clone, Copy, Debug, PartialEq)]
#[patchframe(rename_all = "kebab-case")]
enum Sound {
    #[patchframe(alias = "woof", alias = "Bow Wow")]
    DogBark,
    #[patchframe(other)]
    NotKnown,
}

fn one() -> f64 {
    1.0
}

#[derive(Schema, Clone, Debug, PartialEq)]
#[patchframe(rename_all = "camelCase")]
struct Label {
    #[patchframe(index, alias = "file")]
    clip_id: u64,
    sound: Sound,
    #[patchframe(default = "one")]
    weight: f64,
    #[patchframe(default, alias = "when")]
    span: Option<Slice<Time>>,
    #[patchframe(skip)]
    plays: usize,
}

fn label(clip_id: u64, sound: Sound, weight: f64) -> Label {
    Label { clip_id, sound, weight, span: None, plays: 0 }
}

#[test]
fn names_are_written_in_their_case_and_read_by_any_alias() -> Result {
    let (_folder, path) = file("t.csv", "")?;
    Dataset::from_rows([Label { plays: 9, ..label(1, Sound::DogBark, 2.5) }])?.write_csv(&path)?;
    assert_eq!(
        read_to_string(&path)?,
        "clipId,sound,weight,span_start,span_end\n1,dog-bark,2.5,,\n"
    );
    let span = Some(Slice::new(Time(2)..Time(5))?);
    assert_eq!(
        read::<Label>("t.csv", "File,sound,when_start,when_end\n1,bow_wow,2,5\n2,rain,,\n")?,
        [Label { span, ..label(1, Sound::DogBark, 1.0) }, label(2, Sound::NotKnown, 1.0)]
    );
    fails(read::<Label>("t.csv", "file,sound,when_end\n1,woof,2\n"), SchemaMismatch, &["start"]);
    round_trip(&[label(1, Sound::DogBark, 0.5), Label { span, ..label(2, Sound::NotKnown, 1.0) }])
}

#[test]
fn a_default_stands_in_for_a_column_a_cell_and_a_key() -> Result {
    let due = [label(1, Sound::DogBark, 3.0), label(2, Sound::DogBark, 1.0)];
    assert_eq!(read::<Label>("t.csv", "file,sound,weight\n1,woof,3\n2,woof,\n")?, due);
    let lines = "{\"file\":1,\"sound\":\"woof\",\"weight\":3}\n{\"file\":2,\"sound\":\"woof\"}\n";
    assert_eq!(read::<Label>("t.jsonl", lines)?, due);
    fails(read::<Label>("t.csv", "file,sound,weight\n1,woof,x\n"), SchemaMismatch, &["line 2"]);

    #[derive(Schema, Debug, Default, PartialEq)]
    #[patchframe(default)]
    struct Votes {
        #[patchframe(alias = "n")]
        votes: i64,
        note: String,
    }
    let (_folder, path) = file("t.csv", "x,n\na,4\nb,\n")?;
    let due = [4, 0].map(|votes| Votes { votes, note: String::new() });
    assert_eq!(all(&Votes::read_csv(&path)?)?, due);
    assert_eq!(all(&Erased::read_csv(&path)?.narrow::<Votes>()?)?, due);
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn the_files_of_a_folder_may_differ_in_a_column_that_has_a_default() -> Result {
    #[derive(Schema)]
    struct Old {
        file: u64,
        sound: Sound,
    }
    let (folder, new) = (tempfile::tempdir()?, label(2, Sound::DogBark, 7.0));
    Dataset::from_rows([Old { file: 1, sound: Sound::DogBark }])?
        .write_table(folder.path().join("a.parquet"))?;
    Dataset::from_rows([new.clone()])?.write_table(folder.path().join("b.parquet"))?;
    assert_eq!(all(&Label::read_parquet(folder.path())?)?, [label(1, Sound::DogBark, 1.0), new]);
    Ok(())
}

#[test]
fn upsert_leaves_aliases_defaults_and_unknown_labels_as_they_are_written() -> Result {
    #[derive(Schema)]
    struct Row {
        #[patchframe(index, alias = "file")]
        clip: u64,
        sound: Sound,
        #[patchframe(default = one)]
        weight: f64,
        #[patchframe(default)]
        votes: u8,
    }
    let (_folder, path) = file("t.csv", "file,sound,weight\n1,woof,\n2,rain,\n")?;
    let rows = Row::read_csv(&path)?;
    let rows =
        rows.assign(|c| c.weight.set(when(c.clip.eq(2_u64), lit(0.5)).otherwise(c.weight)))?;
    assert_eq!(rows.upsert()?.changed(), 1);
    assert_eq!(read_to_string(&path)?, "file,sound,weight\n1,woof,\n2,rain,0.5\n");
    Ok(())
}

#[derive(Schema, Clone, Debug, PartialEq)]
struct Reading {
    #[patchframe(index)]
    site: String,
    rain: f64,
    #[patchframe(index)]
    day: i32,
}

fn readings() -> [Reading; 3] {
    [("fen", 1, 0.5), ("fen", 2, 1.5), ("a\",b", 1, 2.5)].map(|(site, day, rain)| Reading {
        site: site.into(),
        rain,
        day,
    })
}

#[test]
fn an_index_of_several_fields_is_unique_and_follows_its_rows() -> Result {
    #[derive(Schema)]
    struct Key {
        #[patchframe(index)]
        site: String,
        #[patchframe(index)]
        day: i32,
    }
    #[derive(Schema)]
    struct Rain {
        rain: f64,
    }
    let (rows, [first, ..]) = (Dataset::from_rows(readings())?, readings());
    round_trip(&readings())?;
    assert_eq!(rows.sort_by(|c| c.rain.desc())?.get(("fen", 2))?.rain, 1.5);
    assert_eq!(rows.labels()?[2], Composite(("a\",b".into(), 1)));
    assert_eq!(rows.column(|c| (c, c.rain))?.1, array![0.5, 1.5, 2.5]);
    fails(rows.get(("fen", 3)), MissingRow, &["fen"]);
    fails(Dataset::from_rows([first.clone(), first]), DuplicateIndex, &["(site, day)", "fen"]);
    fails(read::<Reading>("t.csv", "site,day,rain\na,1,0\na,1,2\n"), DuplicateIndex, &["line 3"]);
    fails(rows.assign(|c| c.day.set(7)), InvalidArgument, &["index `day`"]);
    let renamed = rows.erase()?.rename([("day", "d")])?;
    fails(renamed.assign(|c| c.col::<i32>("d").set(7)), InvalidArgument, &["index `d`"]);

    assert_eq!(rows.select::<Key>()?.identity(), rows.identity());
    assert_eq!(rows.select::<Rain>()?.labels()?, [0_u64, 1, 2]);
    let moved = rows.project(|c| Cols::<Key> { site: c.site, day: c.day + 1 })?;
    assert!(moved.identity() != rows.identity() && moved.get(("fen", 3)).is_ok());
    let grouped = rows.group_by(|c| (c.site, c.day))?;
    let totals = grouped.agg(|(site, day), c| Aggs::<Reading> { site, day, rain: c.rain.sum() })?;
    assert_eq!(totals.get(("fen", 2))?.rain, 1.5);
    let plan = rows.join(&totals, |a, b| a.site.eq(b.site) & a.day.lt(b.day))?;
    assert_eq!(plan.row(0)?.right.label().0, ("fen".into(), 2));
    assert_eq!(rows.tail(3)?.merge(&totals, &plan)?.column(|(_, b)| b.rain)?, array![1.5]);
    Ok(())
}

#[test]
fn every_kind_of_key_can_be_part_of_an_index() -> Result {
    #[derive(Schema)]
    struct Row {
        #[patchframe(index)]
        a: Sound,
        #[patchframe(index)]
        b: Date,
        #[patchframe(index)]
        c: Timestamp,
        #[patchframe(index)]
        d: Duration,
        #[patchframe(index)]
        e: Bytes,
        #[patchframe(index)]
        f: bool,
        #[patchframe(index)]
        g: u64,
        #[patchframe(index)]
        h: Ref<Reading>,
    }
    let (day, at) = (Date::new(2024, 2, 29)?, Timestamp::from_unix_nanos(-1));
    let label = (
        Sound::NotKnown,
        day,
        at,
        Duration::from_nanos(7),
        Bytes::from([0, 255]),
        true,
        u64::MAX,
        Ref::<Reading>::new(("fen", 1)),
    );
    let (a, b, c, d, e, f, g, h) = label.clone();
    let rows = Dataset::from_rows([Row { a, b, c, d, e, f, g, h }])?;
    assert_eq!(rows.labels()?, [Composite(label.clone())]);
    assert_eq!(rows.get(label)?.g, u64::MAX);
    Ok(())
}

#[test]
fn rows_are_written_back_by_an_index_of_several_fields() -> Result {
    let (_folder, path) = file("t.csv", "day,site,rain\n1,fen,0.50\n2,fen,1.50\n")?;
    let second = Reading::read_csv(&path)?.filter(|c| c.day.eq(2))?.assign(|c| c.rain.set(9.0))?;
    let new = Dataset::from_rows([Reading { site: "moor".into(), rain: 0.25, day: 1 }])?;
    let done = second.concat_rows([&new])?.upsert()?;
    assert_eq!((done.changed(), done.added()), (1, 1));
    assert_eq!(read_to_string(&path)?, "day,site,rain\n1,fen,0.50\n2,fen,9.0\n1,moor,0.25\n");
    Ok(())
}

#[derive(Schema, Clone, Debug, PartialEq)]
struct Place {
    height: f64,
    name: Option<String>,
}

#[derive(Schema, Clone, Debug, PartialEq)]
struct Trip {
    #[patchframe(flatten, prefix = "from_")]
    from: Place,
    #[patchframe(flatten, prefix = "to_")]
    to: Option<Place>,
    #[patchframe(flatten)]
    last: Option<Reading>,
    seats: u8,
}

#[test]
fn structs_are_flattened_under_a_prefix_and_under_option() -> Result {
    #[derive(Schema)]
    struct End {
        #[patchframe(flatten, prefix = "to_")]
        end: Option<Place>,
        rain: Option<f64>,
    }
    let (place, [reading, ..]) = (|height| Place { height, name: None }, readings());
    let rows = [
        Trip { from: place(1.0), to: None, last: Some(reading), seats: 2 },
        Trip { from: place(2.0), to: Some(place(7.0)), last: None, seats: 4 },
    ];
    round_trip(&rows)?;
    let trips = Dataset::from_rows(rows)?;
    let names: Vec<_> = trips.fields().iter().map(|field| field.name()).collect();
    assert_eq!(names[..4], ["from_height", "from_name", "to_height", "to_name"]);
    assert_eq!(trips.column(|c| c.to.height - c.from.height)?, [None, Some(5.0)]);
    let batch = trips.batches(2, |c| c).epoch(0).next().unwrap()?;
    assert_eq!((batch.to, batch.seats), (vec![None, Some(place(7.0))], array![2, 4]));
    assert_eq!(
        trips.select::<End>()?.column(|c| (c.end.height, c.rain))?,
        (vec![None, Some(7.0)], vec![Some(0.5), None])
    );
    Ok(())
}

#[test]
fn the_missing_side_of_a_join_is_selected_into_an_optional_struct() -> Result {
    #[derive(Schema)]
    struct Both {
        day: i32,
        #[patchframe(flatten)]
        place: Option<Place>,
    }
    let places = Dataset::from_rows([Place { height: 3.0, name: Some("fen".into()) }])?;
    let both = Dataset::from_rows(readings())?.left_joined(&places, |a, b| a.site.eq(b.name))?;
    let found = all(&both.select::<Both>()?)?.into_iter().map(|it| it.place.map(|it| it.height));
    assert_eq!(Vec::from_iter(found), [Some(3.0), Some(3.0), None]);
    Ok(())
}

#[test]
fn an_array_takes_several_slices_and_a_struct_slices_all_that_it_can() -> Result {
    #[derive(Schema)]
    struct Pair<T: patchframe::array::Element> {
        image: Lazy<T, (Y, X)>,
    }
    #[derive(Schema)]
    #[patchframe(slice_by = columns)]
    struct Patch {
        columns: Slice<X>,
        rows: Slice<Y>,
        #[patchframe(flatten)]
        pair: Pair<u8>,
        #[patchframe(slice_by = rows, slice_by = "columns")]
        mask: Lazy<u8, (Y, X)>,
        sound: Lazy<u8, Time>,
    }
    let ramp = || Lazy::from_array(Array2::from_shape_fn((2, 3), |(y, x)| (10 * y + x) as u8));
    let (columns, rows) = (Slice::new(X(2)..X(3))?, Slice::new(Y(1)..Y(2))?);
    let sound = Lazy::from_array(array![1, 2]);
    let patches = Dataset::from_rows([Patch {
        columns,
        rows,
        pair: Pair { image: ramp() },
        mask: ramp(),
        sound,
    }])?;
    assert_eq!(
        patches.select::<Patch>()?.column(|c| (c.pair.image, c.mask, c.sound))?,
        (array![[[2], [12]]], array![[[12]]], array![[1, 2]])
    );
    assert_eq!(patches.couplings().len(), 3);
    Ok(())
}

#[cfg(feature = "zarr")]
#[test]
fn a_dimension_answers_to_its_aliases_in_a_file() -> Result {
    use patchframe::formats::Zarr;
    #[derive(Dimension)]
    #[patchframe(rename = "x", alias = "lon")]
    struct Longitude(i64);
    #[derive(Schema)]
    struct Row {
        data: Lazy<u8, (Time, Longitude)>,
    }
    let header = r#"{"zarr_format":2,"shape":[2,2],"chunks":[2,2],"dtype":"|u1","compressor":null,"fill_value":null,"order":"C","filters":null}"#;
    let (folder, _) = file(".zarray", header)?;
    std::fs::write(folder.path().join(".zattrs"), r#"{"_ARRAY_DIMENSIONS":["t","lon"]}"#)?;
    std::fs::write(folder.path().join("0.0"), [1, 2, 3, 4])?;
    fails(Zarr::<u8, (Time, X)>::open(folder.path()), SchemaMismatch, &["t, lon"]);
    let rows = Dataset::from_rows([Row { data: Zarr::open(folder.path())? }])?;
    let cut = rows.cut(|c| c.data, Grid::new((Time(1), Longitude(1))))?;
    assert_eq!(cut.row(3)?.data.load()?, array![[4]]);
    #[cfg(feature = "parquet")]
    {
        let saved = tempfile::tempdir()?;
        rows.save(saved.path().join("rows"))?;
        let rows = Dataset::<Row>::load(saved.path().join("rows"))?;
        assert_eq!(rows.column(|c| c.data.slice(X(1)..X(2)))?, array![[[2], [4]]]);
    }
    Ok(())
}
