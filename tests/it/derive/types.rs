//! Fixed arrays, enums with codes, nested structs, newtypes and other crates' types as fields.

use super::*;
use crate::support::fails;
use patchframe::ErrorKind::*;
use patchframe::arrow_array::{
    Array, ArrayRef, Int64Array, ListArray, RecordBatch, StringArray, StructArray,
};
use patchframe::ndarray::array;
use std::fs::read_to_string;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Cover {
    Water = 1,
    Forest,
    Urban = -5,
}

#[derive(Schema, Clone, Debug, PartialEq)]
struct Tile {
    #[patchframe(index)]
    id: u8,
    cover: Cover,
}

fn batch(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

#[test]
fn a_fixed_array_batches_as_a_matrix() -> Result {
    #[derive(Schema, Clone, Debug, PartialEq)]
    struct Doc {
        embedding: [f32; 2],
        corners: [[u8; 1]; 2],
        covers: [Cover; 1],
        names: Option<[String; 1]>,
    }
    let doc = |at: u8| Doc {
        embedding: [at.into(), 0.5],
        corners: [[at], [9]],
        covers: [Cover::Urban],
        names: (at > 0).then(|| ["a".into()]),
    };
    round_trip(&[0, 1].map(doc))?;
    let docs = Dataset::from_rows([0, 1, 2].map(doc))?.tail(2)?;
    let stacked = docs.batches(2, |c| c).epoch(0).next().unwrap()?;
    assert_eq!(stacked.embedding, array![[1.0, 0.5], [2.0, 0.5]]);
    assert_eq!(
        (stacked.corners, stacked.covers),
        (array![[[1], [9]], [[2], [9]]], array![[-5], [-5]])
    );
    assert_eq!(docs.head(0)?.column(|c| c.embedding)?.dim(), (0, 2));
    assert_eq!(docs.column(|c| c.embedding.to_list().get(0))?, [Some(1.0), Some(2.0)]);

    #[derive(Schema, Debug)]
    struct Wide {
        embedding: [f32; 3],
    }
    fails(
        read::<Wide>("t.csv", "embedding\n\"[1,2,3]\"\n\"[1,2]\"\n"),
        Shape,
        &["line 3", "3 items"],
    );
    fails(docs.erase()?.narrow::<Wide>()?.column(|c| c.embedding), Shape, &["3 items"]);
    Ok(())
}

#[test]
fn discriminants_are_class_numbers_and_codes() -> Result {
    let rows = [(0, Cover::Water), (1, Cover::Forest), (2, Cover::Urban)]
        .map(|(id, cover)| Tile { id, cover });
    round_trip(&rows)?;
    assert_eq!(Dataset::from_rows(rows.clone())?.column(|c| c.cover)?, array![1, 2, -5]);
    assert_eq!(read::<Tile>("t.csv", "id,cover\n0,1\n1,2.0\n2,-5\n")?, rows);
    fails(read::<Tile>("t.csv", "id,cover\n0,0\n"), SchemaMismatch, &["codes [1, 2, -5]"]);
    let numbers = |values: [i64; 3]| Arc::new(Int64Array::from(values.to_vec())) as ArrayRef;
    let coded = batch(vec![("id", numbers([0, 1, 2])), ("cover", numbers([1, 2, -5]))]);
    assert_eq!(all(&Dataset::<Tile>::from_record_batch(coded.clone())?)?, rows);

    #[derive(Value)]
    enum Bare {
        A,
        B,
        C,
    }
    #[derive(Schema)]
    struct Guessed {
        id: Bare,
    }
    fails(Dataset::<Guessed>::from_record_batch(coded), SchemaMismatch, &["Water = 1"]);

    #[derive(Value, Clone, Debug, PartialEq)]
    #[patchframe(codes)]
    enum Sign {
        Minus = -1,
        Plus = 1,
    }
    #[derive(Schema, Clone, Debug, PartialEq)]
    struct Signs {
        one: Sign,
        many: Vec<Sign>,
    }
    let signs = [Signs { one: Sign::Minus, many: vec![Sign::Plus] }];
    round_trip(&signs)?;
    let (_folder, path) = file("t.csv", "")?;
    Dataset::from_rows(signs)?.write_csv(&path)?;
    assert_eq!(read_to_string(path)?, "one,many\n-1,[1]\n");
    Ok(())
}

#[test]
fn upsert_keeps_to_codes_or_labels_as_the_file_does() -> Result {
    for (before, after) in
        [("0,1\n1,2\n", "0,-5\n1,2\n"), ("0,Water\n1,Forest\n", "0,Urban\n1,Forest\n")]
    {
        let (_folder, path) = file("t.csv", &format!("id,cover\n{before}"))?;
        Tile::read_csv(&path)?.head(1)?.assign(|c| c.cover.set(Cover::Urban))?.upsert()?;
        assert_eq!(read_to_string(path)?, format!("id,cover\n{after}"));
    }
    Ok(())
}

#[derive(Value, Schema, Clone, Debug, PartialEq)]
struct Answer {
    text: String,
    #[patchframe(rename = "answer_start")]
    start: i64,
    #[patchframe(default)]
    cover: Option<Cover>,
}

#[derive(Value, Clone, Debug, PartialEq)]
struct Marked {
    best: Answer,
    votes: Vec<u8>,
}

fn answer(text: &str, start: i64) -> Answer {
    Answer { text: text.into(), start, cover: None }
}

#[test]
fn structs_nest_in_fields_lists_and_each_other() -> Result {
    #[derive(Schema, Clone, Debug, PartialEq)]
    struct Question {
        first: Answer,
        second: Option<Answer>,
        all: Vec<Option<Answer>>,
        marked: Marked,
    }
    let odd = Answer { cover: Some(Cover::Urban), ..answer("it's \"{a}\", [b]", -1) };
    let marked = Marked { best: odd.clone(), votes: vec![1, 2] };
    let rows = [
        Question { first: answer("", 1), second: None, all: vec![], marked: marked.clone() },
        Question {
            first: answer("null", 2),
            second: Some(answer("b", 7)),
            all: vec![None, Some(odd)],
            marked,
        },
    ];
    round_trip(&rows)?;
    let questions = Dataset::from_rows(rows)?;
    let late = questions.defer().filter(|c| c.first.fields().start.gt(1))?;
    assert_eq!(late.column(|c| c.first)?, [answer("null", 2)]);
    assert_eq!(questions.column(|c| c.second.optional_fields().start)?, [None, Some(7)]);
    assert_eq!(questions.column(|c| c.all.len())?, array![0, 2]);
    Ok(())
}

#[test]
fn members_are_matched_by_name_and_a_bad_one_is_named() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Question {
        answers: Vec<Answer>,
    }
    let lists = |start: Option<i64>| {
        let members = StructArray::from(batch(vec![
            ("unused", Arc::new(Int64Array::from(vec![0, 0]))),
            ("answer_start", Arc::new(Int64Array::from(vec![Some(4), start]))),
            ("text", Arc::new(StringArray::from(vec!["a", "b"]))),
        ]));
        let item =
            patchframe::arrow_schema::Field::new("element", members.data_type().clone(), true);
        let shape =
            ListArray::from_iter_primitive::<patchframe::arrow_array::types::Int8Type, _, _>([
                Some(vec![]),
                Some(vec![None; 2]),
            ]);
        let lists = ListArray::new(item.into(), shape.offsets().clone(), Arc::new(members), None);
        Dataset::<Question>::from_record_batch(batch(vec![("answers", Arc::new(lists))]))
    };
    assert_eq!(lists(Some(5))?.row(1)?.answers, [answer("a", 4), answer("b", 5)]);
    fails(lists(None), Null, &["`answers`", "`answer_start`"]);
    let lines = "{\"answers\":[]}\n{\"answers\":[{\"text\":\"a\",\"answer_start\":\"x\"}]}\n";
    fails(read::<Question>("t.jsonl", lines), SchemaMismatch, &["line 2", "`answer_start`"]);
    fails(read::<Question>("t.jsonl", "{\"answers\":[3]}\n"), SchemaMismatch, &["JSON object"]);
    Ok(())
}

#[test]
fn newtypes_keep_the_arithmetic_and_the_text_of_what_they_wrap() -> Result {
    #[derive(Value, Clone, Copy, Debug, PartialEq)]
    struct Km(f64);
    #[derive(Value, Clone, Copy, Debug, PartialEq)]
    struct Count(u8);
    #[derive(Value, Clone, Debug, PartialEq)]
    struct Name(String);
    #[derive(Value, Clone, Debug, PartialEq)]
    struct Embedding([f32; 1]);
    #[derive(Schema, Clone, Debug, PartialEq)]
    struct Leg {
        length: Km,
        detour: Option<Km>,
        stops: Count,
        name: Name,
        map: PathBuf,
        embedding: Embedding,
    }
    let leg = |km, detour| Leg {
        length: Km(km),
        detour,
        stops: Count(200),
        name: Name("Fen".into()),
        map: "maps/a.tif".into(),
        embedding: Embedding([0.5]),
    };
    let rows = [leg(1.0, None), leg(-3.0, Some(Km(0.5)))];
    round_trip(&rows)?;
    let legs = Dataset::from_rows(rows)?;
    assert_eq!(legs.column(|c| c.length + c.detour)?, [None, Some(Km(-2.5))]);
    assert_eq!(legs.scalar(|c| (2.0 * c.length.abs() / 4.0 - Km(1.0)).mean())?, Km(0.0));
    assert_eq!(legs.scalar(|c| (-c.length).sum())?, Km(2.0));
    assert_eq!(legs.scalar(|c| c.stops.sum())?, 400_u64);
    fails(legs.column(|c| c.stops + c.stops), Overflow, &["u8"]);
    assert_eq!(legs.scalar(|c| c.stops.cast::<f64>().wrap::<Km>().max())?, Km(200.0));
    assert_eq!(legs.scalar(|c| c.name.to_lowercase().first())?, Name("fen".into()));
    assert_eq!(legs.column(|c| c.embedding)?, array![[0.5], [0.5]]);

    let tiffs = legs.filter(|c| {
        c.map.ends_with(".tif") & c.map.contains("maps") & c.map.ne(std::path::Path::new("b"))
    })?;
    let masks = tiffs.assign(|c| c.map.set(c.map.replace("maps", "masks").concat(".aux")))?;
    assert_eq!(masks.row(1)?.map, PathBuf::from("masks/a.tif.aux"));
    Ok(())
}

#[test]
fn an_option_is_set_to_none_or_to_some() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Row {
        fee: Option<f64>,
        note: Option<String>,
        tags: Vec<u8>,
    }
    let rows = Dataset::from_rows([Row { fee: Some(1.0), note: None, tags: vec![] }])?;
    let set =
        rows.assign(|c| (c.fee.set(None), c.note.set(Some("a".to_owned())), c.tags.set(vec![1])))?;
    assert_eq!(set.row(0)?, Row { fee: None, note: Some("a".into()), tags: vec![1] });
    let back = set.defer().assign(|c| (c.fee.set(Some(2.0)), c.note.set(None)))?.collect()?;
    assert_eq!(back.row(0)?, Row { fee: Some(2.0), note: None, tags: vec![1] });
    Ok(())
}

#[test]
fn a_slice_is_serialised_with_its_axes() -> Result {
    let slice = Slice::new((Y(0)..Y(4), X(2)..))?.step(X(3))?;
    let json = serde_json::to_string(&slice).unwrap();
    assert_eq!(serde_json::from_str::<Slice<(Y, X)>>(&json).unwrap(), slice);
    assert!(serde_json::from_str::<Slice<(X, Y)>>(&json).is_err());
    Ok(())
}

#[test]
fn a_system_time_is_an_instant() -> Result {
    #[derive(Schema, Clone, Debug, PartialEq)]
    struct Row {
        at: SystemTime,
    }
    let (epoch, year) = (SystemTime::UNIX_EPOCH, Duration::from_secs(366 * 86_400));
    let rows = [epoch - Duration::from_micros(1), epoch + year].map(|at| Row { at });
    round_trip(&rows)?;
    let rows = Dataset::from_rows(rows)?;
    assert_eq!(
        rows.column(|c| (c.at.year(), c.at.inner().hour()))?,
        (array![1969, 1971], array![23, 0])
    );
    assert_eq!(rows.filter(|c| c.at.gt(epoch))?.len(), 1);
    fails(Dataset::from_rows([Row { at: epoch + 400 * year }]), Overflow, &["`at`", "2261"]);
    Ok(())
}

#[cfg(all(feature = "chrono", feature = "jiff"))]
#[test]
fn chrono_and_jiff_read_what_the_other_wrote() -> Result {
    #[derive(Schema, Clone, Debug, PartialEq)]
    struct Chrono {
        at: chrono::DateTime<chrono::Utc>,
        day: chrono::NaiveDate,
        lasts: chrono::TimeDelta,
    }
    #[derive(Schema, Clone, Debug, PartialEq)]
    struct Jiff {
        at: jiff::Timestamp,
        day: jiff::civil::Date,
        lasts: jiff::SignedDuration,
    }
    let (at, day) = ("1969-12-31T23:59:59.000000007Z", "2024-02-29");
    let one = Chrono {
        at: at.parse().unwrap(),
        day: day.parse().unwrap(),
        lasts: chrono::TimeDelta::milliseconds(1500),
    };
    let other = Jiff {
        at: at.parse().unwrap(),
        day: day.parse().unwrap(),
        lasts: jiff::SignedDuration::from_millis(1500),
    };
    let rows = Dataset::from_rows([one.clone()])?;
    assert_eq!(rows.erase()?.narrow::<Jiff>()?.row(0)?, other);
    assert_eq!(rows.column(|c| c.day.month())?, array![2]);
    fails(Dataset::from_rows([Jiff { lasts: -other.lasts, ..other }]), Overflow, &["negative"]);
    round_trip(&[one]).and(round_trip(&[other]))
}

#[cfg(feature = "uuid")]
#[test]
fn a_uuid_is_found_however_a_file_spells_it() -> Result {
    use patchframe::arrow_array::FixedSizeBinaryArray;
    #[derive(Schema, Clone, Debug, PartialEq)]
    struct Row {
        #[patchframe(index)]
        id: uuid::Uuid,
        score: u8,
    }
    let id = uuid::Uuid::from_u128(0xabcd << 112 | 0xef);
    round_trip(&[Row { id, score: 1 }])?;
    let (_folder, path) = file("t.csv", &format!("id,score\n{:X},1\n", id.simple()))?;
    let rows = Row::read_csv(&path)?;
    assert_eq!(rows.get(id)?.score, 1);
    assert_eq!(rows.assign(|c| c.score.set(2))?.upsert()?.changed(), 1);
    fails(read::<Row>("t.csv", "id,score\nabcd,1\n"), SchemaMismatch, &["UUID", "line 2"]);
    let bytes = Arc::new(FixedSizeBinaryArray::try_from_iter([id.as_bytes()].into_iter()).unwrap());
    let stored = batch(vec![("id", bytes), ("score", Arc::new(Int64Array::from(vec![3])))]);
    assert_eq!(Dataset::<Row>::from_record_batch(stored)?.get(id)?.score, 3);
    Ok(())
}
