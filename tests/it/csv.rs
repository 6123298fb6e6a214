//! Reading and writing CSV.

use patchframe::prelude::*;
use patchframe::schema::{Bytes, Erased, Record, Ref};
use patchframe::store::Csv;
use patchframe::{Date, ErrorKind, Timestamp, Utc};
use proptest::prelude::*;
use std::time::Duration;

#[derive(Schema, Debug, PartialEq, Clone)]
struct Label {
    id: String,
    start: f64,
}

#[derive(Schema, Debug, PartialEq)]
struct One<T: patchframe::schema::Value> {
    id: String,
    value: T,
}

fn open<S: Load>(bytes: impl AsRef<[u8]>, with: impl FnOnce(Csv) -> Csv) -> Result<Dataset<S>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("labels.csv");
    std::fs::write(&path, bytes)?;
    S::read_csv(with(Csv::new(&path)))
}

fn read<S: Record + Load>(bytes: impl AsRef<[u8]>) -> Result<Vec<S>> {
    open::<S>(bytes, |csv| csv)?.rows()?.collect()
}

/// The cells, read as one column of a semicolon-separated file.
fn cells_with<T: patchframe::schema::Value>(cells: &[&str], with: fn(Csv) -> Csv) -> Result<Vec<T>>
where
    One<T>: Load,
{
    let text: String = cells.iter().map(|cell| format!("a;{cell}\n")).collect();
    open::<One<T>>(format!("id;value\n{text}"), with)?.rows()?.map(|row| Ok(row?.value)).collect()
}

fn cells<T: patchframe::schema::Value>(texts: &[&str]) -> Result<Vec<T>>
where
    One<T>: Load,
{
    cells_with(texts, |csv| csv)
}

fn json(bytes: impl AsRef<[u8]>) -> Result<String> {
    let mut out = Vec::new();
    open::<Erased>(bytes, |csv| csv)?.print_json(&mut out)?;
    Ok(String::from_utf8(out).unwrap().replace('"', "'").replace('\n', ""))
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

fn label(id: &str, start: f64) -> Label {
    Label { id: id.into(), start }
}

#[test]
fn the_struct_sets_the_types() -> Result {
    assert_eq!(cells::<String>(&["007", " a "])?, ["007", " a "]);
    assert_eq!(cells::<i32>(&["007", " 4e2 ", "3.0", "-0"])?, [7, 400, 3, 0]);
    assert_eq!(
        cells::<u64>(&["18446744073709551615", "9007199254740993.0"])?,
        [u64::MAX, (1 << 53) + 1]
    );
    assert_eq!(cells::<f64>(&[" 1e3 ", "-inf"])?, [1000.0, f64::NEG_INFINITY]);
    assert_eq!(cells::<bool>(&["TRUE", "no", "1", "Yes", "0"])?, [true, false, true, true, false]);
    assert_fails(cells::<i32>(&["1.5"]), "found \"1.5\"");
    assert_fails(cells::<u8>(&["256"]), "fits `u8`");
    assert_fails(cells::<f32>(&["1e50"]), "too large");
    Ok(())
}

#[test]
fn ids_declared_as_text_keep_their_zeros() -> Result {
    #[derive(Schema)]
    struct Unit {
        #[patchframe(index)]
        unit: String,
        gain: Option<i32>,
    }
    let units =
        open::<Unit>("\u{feff}unit,gain\r\n00420,3\r\n420,4\r\n4e2,5\r\n0420.0,\r\n", |csv| csv)?;
    for (unit, gain) in [("00420", Some(3)), ("420", Some(4)), ("4e2", Some(5)), ("0420.0", None)] {
        assert_eq!(units.get(unit)?.gain, gain);
    }
    assert_fails(
        open::<Unit>("unit,gain\na,1\n\na,2\n", |csv| csv),
        "line 4, column \"unit\": the index value \"a\" repeats",
    );
    Ok(())
}

#[test]
fn columns_match_by_name() -> Result {
    #[derive(Schema, Debug, PartialEq)]
    struct Row {
        id: u8,
        start_time: Option<f64>,
    }
    assert_eq!(read::<Row>("Start Time,note,ID\n2,x,1\n")?, [Row { id: 1, start_time: Some(2.0) }]);
    assert_eq!(read::<Row>("ID,id,start_time\n5,1,\n")?, [Row { id: 1, start_time: None }]);
    assert_fails(
        read::<Row>("id,begin\n1,2\n"),
        "no column \"start_time\" among \"id\", \"begin\"",
    );
    assert_fails(
        read::<Row>("id,Start Time,StartTime\n1,2,3\n"),
        "both \"Start Time\" and \"StartTime\"",
    );
    assert_fails(read::<Row>("id,id,start_time\n1,2,3\n"), "both");
    Ok(())
}

#[test]
fn a_table_as_people_save_it_reads_like_a_clean_one() -> Result {
    let wide = "\u{feff}id\tstart\r\na\t0,5\r\nb\t1200\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| wide.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let texts = [
        "id,start\ra,0.5\rb,1200",
        "id,start\r\n\r\na,0.5\n,\n  \nb,1200\n\n",
        "Survey\nid;start\na;0,5\nb;1.200,0\n",
        "sep=|\nid|start\na|0.5\nb|1200\n",
        "Survey, 2024;\n;\nid;start;\na;0,5;\nb;1\u{a0}200;\n",
        "# made today\n# id, start\na, \"0.5\"\nb, 1200\n",
        "\"id\",\"start\"\n\"a\",\"0.5\"\n\"b\",\"1,200.0\"\n",
    ];
    let files =
        texts.map(Vec::from).into_iter().chain([u16::to_le_bytes, u16::to_be_bytes].map(utf16));
    for file in files {
        let shown = String::from_utf8_lossy(&file);
        assert_eq!(read::<Label>(&file)?, [label("a", 0.5), label("b", 1200.0)], "{shown}");
        assert_eq!(json(&file)?, "{'id':'a','start':0.5}{'id':'b','start':1200.0}", "{shown}");
    }
    Ok(())
}

#[test]
fn options_give_a_layout_that_is_not_found_unasked() -> Result {
    type Options = fn(Csv) -> Csv;
    let files: [(&str, Options); 3] = [
        ("id start\na 0.5\n", |csv| csv.delimiter(b' ')),
        ("id,start\n% by hand\na,0.5\n", |csv| csv.comment(b'%')),
        ("id,start\n\nid,start\na,0.5\n", |csv| csv.skip_lines(2)),
    ];
    for (file, options) in files {
        let labels = open::<Label>(file, options)?;
        assert_eq!((labels.len(), labels.row(0)?), (1, label("a", 0.5)), "{file}");
        assert!(read::<Label>(file).is_err(), "{file}");
    }
    Ok(())
}

#[test]
fn an_error_counts_the_lines_that_were_skipped() {
    let file = "Survey\r\n\r\nid;start\r\n\"a\r\nb\";1\r\n;\r\nc;abc\r\n";
    assert_fails(read::<Label>(file), "line 7, column \"start\"");
}

#[test]
fn one_file_read_twice_has_two_identities() -> Result {
    let folder = crate::array_files::Folder::new();
    let path = folder.write("labels.csv", "id,start\na,1\n");
    let (first, second) = (Label::read_csv(&path)?, Label::read_csv(&path)?);
    assert_eq!(first.labels()?, second.labels()?);
    assert_ne!(first.identity(), second.identity());
    Ok(())
}

#[test]
fn quotes_hold_delimiters_quotes_and_line_ends() -> Result {
    assert_eq!(read::<Label>("id,start\n\"a,\"\"b\"\"\r\nc\",1")?, [label("a,\"b\"\r\nc", 1.0)]);
    assert_fails(
        read::<Label>("id,start\n\"a\nb\",1\n\"c,2\nd,3\n"),
        "line 4, column \"id\": a quote opens",
    );
    assert_fails(read::<Label>("start,id\n1,\"a\"\""), "a quote opens");
    assert_fails(read::<Label>("id,start\n\"a\" b,1\n"), "`quotes`");
    assert_eq!(
        open::<Label>("id,start\n\"a\" b,1\n", |csv| csv.quotes(false))?.row(0)?.id,
        "\"a\" b"
    );
    Ok(())
}

#[test]
fn empty_cells_and_empty_files() -> Result {
    #[derive(Schema, Debug)]
    struct Only {
        value: Option<u8>,
    }
    assert_eq!(
        cells::<Option<String>>(&["NA", "", "\"\""])?,
        [Some("NA".into()), None, Some(String::new())]
    );
    assert_eq!(cells::<Option<f64>>(&["NA", "n/a", "null", ""])?, [None; 4]);
    assert!(cells::<f64>(&["NaN"])?[0].is_nan());
    assert_fails(
        cells::<f64>(&["1", "NA"]),
        "line 3, column \"value\": expected a number, found \"NA\"",
    );
    assert_fails(cells::<String>(&[""]), "found an empty cell");
    let values: Vec<_> =
        read::<Only>("value\r\n1\r\n\r\n3\r\n")?.iter().map(|row| row.value).collect();
    assert_eq!(values, [Some(1), None, Some(3)]);
    assert_eq!(read::<Label>("id,start")?, []);
    assert_fails(read::<Label>(""), "empty");
    Ok(())
}

#[test]
fn errors_give_the_file_line_column_and_value() {
    let expected = "labels.csv, line 3, column \"start\": expected a number, found \"abc\"";
    assert!(read::<Label>("id,start\na,1\nb,abc\n").unwrap_err().to_string().ends_with(expected));
    assert_fails(read::<Label>("id,start\na,1\nb,2,3\n"), "line 3: expected 2 cells, found 3");
    assert_fails(json("id,start\na,1,2\n"), "line 2: expected 2 cells, found 3");
    assert_fails(read::<Label>(b"id,start\ncaf\xe9,1\n"), "line 2: this is not valid UTF-8 text");
    assert_fails(read::<Label>(b"id,start\ncaf\xe9,1\n"), "set `encoding`");
    let latin = open::<Label>(b"id,start\ncaf\xe9,1\n", |csv| csv.encoding("windows-1252"));
    assert_eq!(latin.unwrap().row(0).unwrap().id, "café");
}

#[test]
fn a_column_settles_its_decimal_mark() -> Result {
    assert_eq!(cells::<f64>(&["1,500", "0,5"])?, [1.5, 0.5]);
    assert_eq!(cells::<f64>(&["1,500", "2.5"])?, [1500.0, 2.5]);
    assert_eq!(cells::<f64>(&["1.500"])?, [1.5]);
    assert_fails(cells::<f64>(&["1,500", "2"]), "`decimal_comma`");
    assert_fails(cells::<f64>(&["0,5", "2.5"]), "has a decimal comma");
    assert_fails(read::<Label>("id;start;gain\na;1.500;0,5\n"), "`decimal_comma`");
    assert_fails(read::<Label>("id,start\na,\"0,5\"\n"), "`decimal_comma`");
    assert_fails(json("x\n0,5\n1,5\n"), "expected 1 cells");
    assert_eq!(cells_with::<f64>(&["1,500"], |csv| csv.decimal_comma(true))?, [1.5]);
    assert_eq!(cells_with::<u16>(&["1,500"], |csv| csv.decimal_comma(false))?, [1500]);
    Ok(())
}

#[test]
fn a_column_settles_its_dates() -> Result {
    let april = [Date::new(2024, 4, 3)?, Date::new(2024, 4, 25)?];
    for spelt in [
        ["03/04/2024", "25/04/2024"],
        ["4/3/2024", "4/25/2024"],
        ["03.04.2024", "25.04.2024"],
        ["2024/04/03", "2024/04/25"],
        ["3 Apr 2024", "25 April 2024"],
        ["April 3, 2024", "Apr 25, 2024"],
        ["20240403", "20240425"],
        ["2024-04-03 00:00:00", "2024-04-25"],
    ] {
        assert_eq!(cells::<Date>(&spelt)?, april);
    }
    assert_fails(cells::<Date>(&["03/04/2024"]), "`day_first`");
    assert_fails(json("id,day\na,03/04/2024\n"), "`day_first`");
    assert_fails(cells::<Date>(&["25/04/2024", "04/25/2024"]), "spelt one way");
    assert_fails(cells::<Date>(&["25/04/24"]), "four digits");
    assert_eq!(cells_with::<Date>(&["03/04/2024"], |csv| csv.day_first(true))?, april[..1]);
    Ok(())
}

#[test]
fn times_need_a_zone() -> Result {
    let midnight = [Timestamp::from_unix_nanos(1_709_251_200_000_000_000)];
    assert_eq!(cells::<Timestamp>(&["2024-03-01T01:00:00+01:00"])?, midnight);
    assert_eq!(cells::<Timestamp>(&["2/29/2024 7:00 PM -0500"])?, midnight);
    assert_fails(cells::<Timestamp>(&["2024-03-01 01:00:00"]), "`zone`");
    assert_eq!(
        cells_with::<Timestamp>(&["2024-03-01 01:00:00"], |csv| csv.zone("+01:00"))?,
        midnight
    );
    assert_fails(
        cells_with::<Timestamp>(&["2024-03-01 01:00"], |csv| csv.zone("Mars")),
        "not a time zone",
    );
    let spans = cells::<Duration>(&["1.5", "1.5s", "0:01:30.25"])?;
    assert_eq!(spans, [1500, 1500, 90_250].map(Duration::from_millis));
    Ok(())
}

#[test]
fn seconds_may_have_a_decimal_comma_and_a_bad_time_is_not_blamed_on_its_date() -> Result {
    let read = |text| cells_with::<Timestamp>(&[text], |csv| csv.zone("UTC"));
    assert_eq!(read("14.03.2024 23:59:35,826")?, ["2024-03-14T23:59:35.826Z".parse()?]);
    assert_fails(read("2024-03-14 23h59"), "write its time like");
    Ok(())
}

#[cfg(feature = "time-zones")]
#[test]
fn a_named_zone_follows_its_summer_time() -> Result {
    let oslo = |texts: &[&str]| cells_with::<Timestamp>(texts, |csv| csv.zone("Europe/Oslo"));
    let read = oslo(&["2024-01-01 12:00", "2024-07-01 12:00"])?;
    assert_eq!(read, ["2024-01-01T11:00:00Z".parse()?, "2024-07-01T10:00:00Z".parse()?]);
    assert_fails(oslo(&["2024-10-27 02:30"]), "clocks changed");
    Ok(())
}

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Sound {
    Speech,
    #[patchframe(rename = "Dog bark")]
    Bark,
}

#[test]
fn enums_and_lists() -> Result {
    assert_eq!(cells::<Sound>(&["Speech", "dog_bark "])?, [Sound::Speech, Sound::Bark]);
    assert_fails(
        cells::<Sound>(&["Music"]),
        "expected one of [\"Speech\", \"Dog bark\"], found \"Music\"",
    );
    let lists = cells::<Vec<String>>(&["a, b", "['a,', \"b\"]", "[]"])?;
    assert_eq!(lists, [vec!["a", "b"], vec!["a,", "b"], vec![]]);
    assert_eq!(
        cells::<Vec<Vec<Option<u8>>>>(&["[[1, null], []]"])?,
        [[vec![Some(1), None], vec![]]]
    );
    assert_fails(cells::<Vec<u8>>(&["[]", "1,2", "3,x"]), "line 4");
    assert_fails(cells::<Vec<u8>>(&["1,,2"]), "empty item");
    Ok(())
}

#[test]
fn slices_come_from_their_bounds() -> Result {
    #[derive(Schema, Debug)]
    struct Event {
        span: Option<Slice<Seconds>>,
        bbox: Slice<(Y, X)>,
    }
    let header = "Span Start,span_end,bbox_y_start,bbox_y_stop,bbox_x_start,bbox_x_stop\n";
    let events = read::<Event>(format!("{header}0.1,0.3,1,2,3,4\n0.1,,0,0,0,0\n"))?;
    assert_eq!(events[0].span, Some(Slice::new(Seconds(0.1)..Seconds(0.3))?));
    assert_eq!(events[0].bbox, Slice::new((Y(1)..Y(2), X(3)..X(4)))?);
    assert_eq!(events[1].span, None);
    let written = Dataset::from_rows(events)?.to_record_batch()?.schema();
    assert_eq!(written.field(1).name(), "span_end");
    assert_eq!(written.field(3).name(), "bbox_y_end");
    assert_fails(read::<Event>(format!("{header}0,1,5,2,3,4\n")), "line 2");
    Ok(())
}

#[test]
fn without_a_struct_types_come_from_the_whole_file() -> Result {
    let file = "code,n,x,ok,day,id\n7,1,1,yes,2024-01-02,1\n007,NA,0.5,no,,123456789012345678901\n";
    let first = "{'code':'7','n':1,'x':1.0,'ok':true,'day':'2024-01-02','id':'1'}";
    let second =
        "{'code':'007','n':null,'x':0.5,'ok':false,'day':null,'id':'123456789012345678901'}";
    assert_eq!(json(file)?, [first, second].concat());
    let dirty = open::<Erased>("id,x\na,1\nb,2\nc,about 3\n", |csv| csv)?;
    assert!(dirty.warnings()[0].to_string().contains("line 4, column \"x\": \"about 3\""));
    assert_eq!(open::<Erased>("a,a\nx,y\n", |csv| csv).unwrap_err().kind(), ErrorKind::Conflict);
    Ok(())
}

#[test]
fn a_file_with_no_header() -> Result {
    assert_eq!(
        json("a\t0.5\nb\t2\n")?,
        "{'column_1':'a','column_2':0.5}{'column_1':'b','column_2':2.0}"
    );
    assert_eq!(open::<Label>("a,0.5\n", |csv| csv.header(false))?.row(0)?, label("a", 0.5));
    assert_fails(open::<Label>("a,0.5,1\n", |csv| csv.header(false)), "3 columns");
    assert_eq!(json("Survey,,,\na,0.5,7,\n")?, "{'column_1':'a','column_2':0.5,'column_3':7}");
    assert_fails(json("about 1,2.5\n3,4.5\n5,6.5\n"), "line 1: this may be the header");
    assert_fails(json("site,2019,2020\na,5,9\n"), "`header`");
    assert_eq!(open::<Erased>("site,2019,2020\na,5,9\n", |csv| csv.header(true))?.len(), 1);
    Ok(())
}

#[test]
fn units_and_totals_are_not_samples() -> Result {
    let units = "id,start,gain\n,s,dB\na,1,2\nb,3,4\n";
    assert_fails(json(units), "line 2: this looks like a row of units");
    assert_eq!(open::<Label>(units, |csv| csv.unit_rows(1))?.row(0)?, label("a", 1.0));
    let file = "id,start\na,1\nb,2\nTotal,3\n";
    assert_fails(read::<Label>(file), "line 4: this looks like a row of totals");
    assert_eq!(open::<Label>(file, |csv| csv.footer_rows(1))?.len(), 2);
    assert_eq!(open::<Label>(file, |csv| csv.footer_rows(0))?.len(), 3);
    assert_eq!(read::<Label>("id,start\na,1\nb,2\ntotal,9\n")?.len(), 3);
    Ok(())
}

#[test]
fn written_text_never_runs_as_a_formula() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("out.csv");
    let labels = Dataset::from_rows(["=1+1", " @a", "-5", "x;=2"].map(|id| label(id, -1.0)))?;
    labels.write_csv(&path)?;
    assert_eq!(
        std::fs::read_to_string(&path)?,
        "id,start\n'=1+1,-1.0\n' @a,-1.0\n-5,-1.0\n\"x;=2\",-1.0\n"
    );
    labels.write_csv(Csv::new(&path).raw_text(true))?;
    assert_eq!(Label::read_csv(&path)?.row(0)?.id, "=1+1");
    Ok(())
}

#[derive(Schema, Debug, PartialEq, Clone)]
struct Everything {
    text: Option<String>,
    number: Option<f64>,
    small: Option<f32>,
    whole: Option<i64>,
    sounds: Option<Vec<Option<Sound>>>,
    words: Option<Vec<String>>,
    bytes: Option<Bytes>,
    day: Option<Date>,
    lasts: Option<Duration>,
    during: Option<Slice<Utc>>,
    about: Option<Ref<Label>>,
}

fn everything() -> impl Strategy<Value = Everything> {
    use proptest::collection::vec;
    use proptest::option::of;
    let text = || {
        vec(proptest::sample::select(&["a", "é", " ", ",", ";", "\"", "'", "\n", "\r", "#", "=", "NA", "1", "\\", "["][..]), 0..4).prop_map(|parts| parts.concat())
    };
    let sound = proptest::sample::select(&[Sound::Speech, Sound::Bark][..]);
    let values = (
        of(text()),
        of(any::<f64>()),
        of(any::<f32>()),
        of(any::<i64>()),
        of(vec(of(sound), 0..3)),
        of(vec(text(), 0..3)),
    );
    let more = (
        of(vec(any::<u8>(), 0..3)),
        of(-9999..99_999),
        of(0..u64::MAX / 2),
        of(0..i64::MAX / 2),
        of(0..9_u64),
    );
    (values, more).prop_map(
        |((text, number, small, whole, sounds, words), (bytes, day, lasts, at, about))| {
            let instant = |nanos| Utc(Timestamp::from_unix_nanos(nanos));
            Everything {
                text,
                number,
                small,
                whole,
                sounds,
                words,
                bytes: bytes.map(Bytes::from),
                day: day.map(Date::from_unix_days),
                lasts: lasts.map(Duration::from_nanos),
                during: at.map(|at| Slice::new(instant(at)..instant(at + 5)).unwrap()),
                about: about.map(Ref::new),
            }
        },
    )
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_format_reads_back_what_it_wrote(rows in proptest::collection::vec(everything(), 0..6)) {
        let folder = tempfile::tempdir()?;
        let at = |name: &str| folder.path().join(name);
        let mut files: Vec<patchframe::store::TableFile> = vec![
            at("a.csv").into(),
            at("a.tsv").into(),
            Csv::new(at("b.csv")).raw_text(true).decimal_comma(true).into(),
            at("a.jsonl").into(),
            at("a.arrow").into(),
        ];
        files.extend(cfg!(feature = "parquet").then(|| at("a.parquet").into()));
        for file in files {
            Dataset::from_rows(rows.clone())?.write_table(file.clone())?;
            let back = Everything::read_table(file)?.rows()?.collect::<Result<Vec<_>>>()?;
            prop_assert_eq!(&back, &rows);
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_text_gives_rows_or_an_error_that_names_the_file(
        parts in proptest::collection::vec(proptest::sample::select(&["id", "start", ",", ";", "\t", "\"", "\n", "\r", " ", "#", "1", "é", "\u{feff}", ".", "-", "[", "2024-01-02"][..]), 0..24)
    ) {
        let text = parts.concat();
        for error in [json(&text).err(), read::<Label>(&text).err()].into_iter().flatten() {
            prop_assert!(error.file().is_some(), "{error}");
        }
    }
}
