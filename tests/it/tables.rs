//! Tables that are not CSV: record batches, Parquet, Arrow IPC and JSON Lines.

use crate::support::fails;
use patchframe::arrow_array::cast::AsArray;
use patchframe::arrow_array::types::{Float32Type, Int32Type};
use patchframe::arrow_array::*;
use patchframe::formats::{Formats, TableFormat};
use patchframe::prelude::*;
use patchframe::schema::{Erased, Value};
use patchframe::store::TableFile;
use patchframe::{ErrorKind, Timestamp};
use std::sync::Arc;

#[derive(Schema, Debug, PartialEq, Clone)]
struct Reading {
    #[patchframe(index)]
    site: String,
    depth: f32,
}

#[derive(Schema)]
struct One<T: Value> {
    value: T,
}

/// One for each format that is built.
pub const SUFFIXES: &[&str] = &[
    "csv",
    "jsonl",
    "arrow",
    #[cfg(feature = "parquet")]
    "parquet",
];

fn batch<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

fn convert<T: Value>(array: impl Array + 'static) -> Result<Vec<T>>
where
    One<T>: Load,
{
    let rows = Dataset::<One<T>>::from_record_batch(batch([("value", Arc::new(array))]))?;
    rows.rows()?.map(|row| Ok(row?.value)).collect()
}

fn readings() -> Dataset<Reading> {
    let reading = |(site, depth): (&str, f32)| Reading { site: site.into(), depth };
    Dataset::from_rows([("a name too long to lie inline", 1.5), ("b", 2.5)].map(reading)).unwrap()
}

#[test]
fn a_record_batch_is_shared_both_ways() -> Result {
    let (site, depth) =
        (StringArray::from(vec!["a name too long to lie inline"]), Float32Array::from(vec![1.5]));
    let given = batch([("Depth", Arc::new(depth.clone())), ("site", Arc::new(site.clone()))]);
    let back = Dataset::<Reading>::from_record_batch(given)?.to_record_batch()?;
    assert_eq!(back.column(0).as_string_view().value(0).as_ptr(), site.value(0).as_ptr());
    assert_eq!(
        back.column(1).as_primitive::<Float32Type>().values().as_ptr(),
        depth.values().as_ptr()
    );
    Ok(())
}

#[cfg(feature = "ffi")]
#[test]
#[allow(unsafe_code)]
fn the_c_interfaces_share_memory() -> Result {
    let address = |rows: &Dataset<Reading>| {
        rows.to_record_batch().unwrap().column(1).as_primitive::<Float32Type>().values().as_ptr()
    };
    let rows = readings();
    assert_eq!(address(&Dataset::from_c_stream(rows.to_c_stream()?)?), address(&rows));
    let (array, schema) = rows.to_c_data()?;
    // SAFETY: both come from one export.
    let back = unsafe { Dataset::<Reading>::from_c_data(array, &schema) }?;
    assert_eq!((address(&back), back.row(0)?), (address(&rows), rows.row(0)?));
    Ok(())
}

#[cfg(feature = "ffi")]
#[test]
fn a_stream_that_fails_is_an_error_with_or_without_a_message() -> Result {
    use patchframe::arrow_array::ffi_stream::FFI_ArrowArrayStream as Stream;
    use std::ffi::{c_char, c_int};
    extern "C" fn fail<T>(_: *mut Stream, _: *mut T) -> c_int {
        5
    }
    extern "C" fn silent(_: *mut Stream) -> *const c_char {
        std::ptr::null()
    }
    extern "C" fn spoken(_: *mut Stream) -> *const c_char {
        c"the disk is gone".as_ptr()
    }
    let read = |spoil: fn(&mut Stream)| {
        let mut stream = readings().to_c_stream()?;
        stream.get_next = Some(fail);
        spoil(&mut stream);
        Dataset::<Reading>::from_c_stream(stream)
    };
    fails(read(|it| it.get_last_error = Some(silent)), ErrorKind::Format, &["5", "no message"]);
    fails(read(|it| it.get_last_error = None), ErrorKind::Format, &["no message"]);
    fails(read(|it| it.get_last_error = Some(spoken)), ErrorKind::Format, &["the disk is gone"]);
    fails(read(|it| it.get_schema = Some(fail)), ErrorKind::Format, &["producer failed"]);
    fails(read(|it| it.get_next = None), ErrorKind::InvalidArgument, &["callback"]);
    fails(read(|it| *it = Stream::empty()), ErrorKind::InvalidArgument, &["released"]);
    Ok(())
}

#[test]
fn no_conversion_changes_a_value() -> Result {
    assert_eq!(convert::<u8>(Int64Array::from(vec![0, 255]))?, [0, 255]);
    assert_eq!(convert::<i32>(Float64Array::from(vec![-0.0, 3.0]))?, [0, 3]);
    assert!(convert::<f32>(Float64Array::from(vec![-f64::NAN]))?[0].is_nan());
    assert_eq!(
        convert::<f64>(Decimal128Array::from(vec![110]).with_precision_and_scale(5, 2)?)?,
        [1.1]
    );
    let second = Timestamp::from_unix_nanos(1_000_000_000);
    assert_eq!(
        convert::<Timestamp>(TimestampSecondArray::from(vec![1]).with_timezone("Asia/Tokyo"))?,
        [second]
    );
    assert_eq!(convert::<String>(DictionaryArray::<Int32Type>::from_iter(["x", "x"]))?, ["x", "x"]);
    let lists =
        ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(-1)]), Some([Some(2)])]);
    assert_eq!(convert::<Vec<u8>>(lists.slice(1, 1))?, [[2]]);

    for refused in [
        convert::<u8>(Int64Array::from(vec![1, 256])).err(),
        convert::<f64>(Int64Array::from(vec![1, (1 << 53) + 1])).err(),
        convert::<f64>(Int64Array::from(vec![1, i64::MAX])).err(),
        convert::<f32>(Float64Array::from(vec![1.0, 0.1])).err(),
        convert::<i64>(Float64Array::from(vec![1.0, f64::NAN])).err(),
        convert::<Timestamp>(TimestampSecondArray::from(vec![1, i64::MAX]).with_timezone("UTC"))
            .err(),
        convert::<String>(BinaryArray::from(vec![&b"a"[..], b"\xff"])).err(),
    ] {
        let refused = refused.unwrap().to_string();
        assert!(refused.contains("position 1") && refused.contains("would change"), "{refused}");
    }
    assert!(
        convert::<Timestamp>(TimestampSecondArray::from(vec![1]))
            .unwrap_err()
            .to_string()
            .contains("`zone`")
    );
    assert_eq!(convert::<i32>(Int32Array::from(vec![None])).unwrap_err().kind(), ErrorKind::Null);
    Ok(())
}

#[test]
fn seconds_are_not_read_from_single_precision() -> Result {
    #[derive(Schema)]
    struct Event {
        span: Slice<Seconds>,
    }
    let read = |stop: ArrayRef| {
        let start: ArrayRef = Arc::new(Int32Array::from(vec![600]));
        let bounds = batch([("span_start", start), ("span_end", stop)]);
        Ok(Dataset::<Event>::from_record_batch(bounds)?.row(0)?.span)
    };
    // The nearest `f32` is 24 µs short, which is a whole sample at 44.1 kHz.
    let single = Arc::new(Float32Array::from(vec![600.1]));
    let encoded = DictionaryArray::new(Int32Array::from(vec![0]), single.clone());
    for stop in [single as ArrayRef, Arc::new(encoded)] {
        fails(read(stop), ErrorKind::SchemaMismatch, &["span_end", "`f32`", "`cast`"]);
    }
    let double = read(Arc::new(Float64Array::from(vec![600.1])))?;
    assert_eq!(double, Slice::new(Seconds(600.0)..Seconds(600.1))?);
    Ok(())
}

#[test]
fn every_mismatch_is_listed() {
    #[derive(Schema)]
    struct Wide {
        a: String,
        b: bool,
        c: u8,
    }
    let numbers: ArrayRef = Arc::new(Int32Array::from(vec![1]));
    let error = Dataset::<Wide>::from_record_batch(batch([("a", numbers.clone()), ("b", numbers)]))
        .unwrap_err();
    for part in ["no column \"c\"", "`a`: expected `String`", "`b`: expected `bool`"] {
        assert!(error.to_string().contains(part), "{error}");
    }
}

#[test]
fn the_format_is_picked_by_content() -> Result {
    let folder = tempfile::tempdir()?;
    let mut formats = vec![TableFormat::Csv, TableFormat::JsonLines, TableFormat::Ipc];
    formats.extend(cfg!(feature = "parquet").then_some(TableFormat::Parquet));
    for format in formats {
        let path = folder.path().join("no suffix");
        readings().write_table(TableFile::new(&path).format(format))?;
        assert_eq!(Formats::new().table_format(&path)?, Some(format));
        assert_eq!(Reading::read_table(&path)?.get("b")?.depth, 2.5);
        assert_eq!(Erased::read_table(&path)?.provenance()[0].kind(), format.to_string());
    }
    Ok(())
}

#[test]
fn a_table_format_of_your_own_is_one_registration() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.LOG");
    std::fs::write(&path, "abc")?;
    let sizes = |path: &std::path::Path| {
        Ok(batch([("value", Arc::new(UInt64Array::from(vec![path.metadata()?.len()])))]))
    };
    let file = TableFile::new(&path).formats(Formats::new().with_table(sizes, &["log"]));
    assert_eq!(One::<u8>::read_table(file)?.row(0)?.value, 3);
    Ok(())
}

#[test]
fn a_file_cut_short_is_an_error() -> Result {
    let folder = tempfile::tempdir()?;
    for name in ["a.arrow"].into_iter().chain(cfg!(feature = "parquet").then_some("a.parquet")) {
        let path = folder.path().join(name);
        readings().write_table(&path)?;
        let bytes = std::fs::read(&path)?;
        for len in (0..bytes.len()).step_by(13) {
            std::fs::write(&path, &bytes[..len])?;
            assert_eq!(Reading::read_table(&path).unwrap_err().file(), Some(&*path));
        }
    }
    Ok(())
}

#[cfg(feature = "cli")]
#[test]
fn a_compressed_buffer_that_claims_terabytes_is_an_error() -> Result {
    use arrow_ipc::CompressionType;
    use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
    let folder = tempfile::tempdir()?;
    let (path, zeros) = (folder.path().join("a.arrow"), Int32Array::from(vec![0; 1001]));
    let zeros = batch([("value", Arc::new(zeros))]);
    for codec in [CompressionType::LZ4_FRAME, CompressionType::ZSTD] {
        let options = IpcWriteOptions::default().try_with_compression(Some(codec))?;
        let mut file =
            FileWriter::try_new_with_options(vec![], zeros.schema_ref(), options.clone())?;
        let mut stream = StreamWriter::try_new_with_options(vec![], zeros.schema_ref(), options)?;
        file.write(&zeros)?;
        stream.write(&zeros)?;
        for mut bytes in [file.into_inner()?, stream.into_inner()?] {
            std::fs::write(&path, &bytes)?;
            assert_eq!(One::<i32>::read_table(&path)?.len(), 1001);
            let at = bytes.windows(8).position(|claim| claim == 4004_u64.to_le_bytes()).unwrap();
            bytes[at + 6] = 1;
            std::fs::write(&path, &bytes)?;
            fails(One::<i32>::read_table(&path), ErrorKind::Format, &["a.arrow", "too few"]);
        }
    }
    Ok(())
}

#[test]
fn rows_that_were_filtered_out_are_not_in_the_file() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.arrow");
    readings().filter(|c| c.site.eq("b"))?.write_table(&path)?;
    assert!(!String::from_utf8_lossy(&std::fs::read(&path)?).contains("too long"));
    Ok(())
}

#[test]
fn a_failed_write_leaves_the_old_file() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.csv");
    std::fs::write(&path, "old")?;
    let arrays = Dataset::from_rows([One {
        value: Lazy::<u8, Time>::from_array(patchframe::ndarray::array![1]),
    }])?;
    assert!(arrays.erase()?.write_csv(&path).unwrap_err().to_string().contains("`save`"));
    assert!(readings().write_csv(patchframe::store::Csv::new(&path).delimiter(b'"')).is_err());
    assert_eq!((std::fs::read(&path)?, folder.path().read_dir()?.count()), (b"old".into(), 1));
    Ok(())
}

#[test]
fn json_lines_keep_their_types_and_order() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.jsonl");
    let first = r#"{"z":"007","n":18446744073709551615,"tags":[["a"],[]],"x":"NaN"}"#;
    std::fs::write(&path, format!("\u{feff}{first}\r\n\n{{\"x\":0.5,\"z\":\"8\"}}"))?;
    let mut out = Vec::new();
    Erased::read_table(&path)?.print_json(&mut out)?;
    assert_eq!(
        String::from_utf8_lossy(&out),
        format!("{first}\n{{\"z\":\"8\",\"n\":null,\"tags\":null,\"x\":0.5}}\n")
    );

    for (text, words) in [
        ("{\"value\":1}\n\n{\"value\":1.5}", "line 3, column \"value\": expected a whole number"),
        ("{\"value\":1}\n{\"value\":", "line 2"),
        ("{\"value\":1,\"value\":2}", "repeats"),
        ("[{\"value\":1}]", "one object on each line"),
    ] {
        std::fs::write(&path, text)?;
        let error = One::<u8>::read_table(&path).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    std::fs::write(&path, format!("{{\"a\":{}{}}}", "[".repeat(100), "]".repeat(100)))?;
    assert_eq!(Erased::read_table(&path).unwrap_err().kind(), ErrorKind::Limit);
    Ok(())
}

#[test]
fn json_lines_take_the_floats_that_python_writes() -> Result {
    #[derive(Schema)]
    struct Run {
        #[patchframe(index)]
        id: String,
        loss: f32,
        steps: Vec<f64>,
        note: Option<String>,
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.jsonl");
    let first = r#"{"id":"é\" NaN\\","loss":NaN,"steps":[1.5, -Infinity],"note":NaN}"#;
    let second = r#"{"id": "NaN", "loss": Infinity, "steps": [NaN], "note": "a NaN"}"#;
    std::fs::write(&path, format!("{first}\n{second}\n"))?;
    let runs = Run::read_table(&path)?;
    let (a, b) = (runs.get("é\" NaN\\")?, runs.get("NaN")?);
    assert!(a.loss.is_nan() && b.loss == f32::INFINITY && b.steps[0].is_nan());
    assert_eq!(
        (a.steps, a.note, b.note),
        (vec![1.5, f64::NEG_INFINITY], None, Some("a NaN".into()))
    );
    let types =
        Erased::read_table(&path)?.fields().iter().map(|it| it.type_name()).collect::<Vec<_>>();
    assert_eq!(types, ["String", "f64", "Vec<f64>", "Option<String>"]);

    assert_eq!(runs.head(1)?.assign(|c| c.loss.set(0.5_f32))?.upsert()?.changed(), 1);
    let edited = first.replace("\"loss\":NaN", "\"loss\":0.5");
    assert_eq!(std::fs::read_to_string(&path)?, format!("{edited}\n{second}\n"));
    for value in ["NaN1", "-NaN", "NaNa"] {
        std::fs::write(&path, format!("{{\"value\":{value}}}"))?;
        fails(One::<f64>::read_table(&path), ErrorKind::Format, &["not JSON Lines"]);
    }
    Ok(())
}
