use super::*;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use patchframe::testing::assert_source_contract;

const SCHEMA: &str = "message rows {
    optional group data { optional binary bytes; optional binary path (STRING); }
    required int64 cls;
}";

#[derive(Schema, Debug)]
pub struct Row {
    pub data: Lazy<u32, (Y, X)>,
    pub cls: u64,
}

/// As Hugging Face lays it out, in row groups of `group` rows. The row `null` has no bytes.
pub fn file(
    rows: usize,
    group: usize,
    null: Option<usize>,
    how: WriterPropertiesBuilder,
) -> Vec<u8> {
    let schema = parquet::schema::parser::parse_message_type(SCHEMA).unwrap();
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema.into(), how.build().into()).unwrap();
    for numbers in Vec::from_iter(0..rows).chunks(group) {
        let mut group = writer.next_row_group().unwrap();
        let present = numbers.iter().filter(|at| Some(**at) != null);
        let values = Vec::from_iter(present.map(|&at| ByteArray::from(npy(at))));
        let levels = Vec::from_iter(numbers.iter().map(|&at| if Some(at) == null { 0 } else { 2 }));
        let no_paths = Vec::from_iter(levels.iter().map(|level| level / 2));
        for (values, levels) in [(&values[..], levels), (&[], no_paths)] {
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<ByteArrayType>().write_batch(values, Some(&levels), None).unwrap();
            column.close().unwrap();
        }
        let mut column = group.next_column().unwrap().unwrap();
        let numbers = Vec::from_iter(numbers.iter().map(|&at| at as i64));
        column.typed::<Int64Type>().write_batch(&numbers, None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn a_column_of_files_is_an_array_field_however_it_is_stored() -> Result {
    let (folder, plain) =
        (tempfile::tempdir()?, || WriterProperties::builder().set_dictionary_enabled(false));
    let ways = [
        WriterProperties::builder(),
        plain(),
        plain().set_column_encoding(
            vec!["data".to_owned(), "bytes".into()].into(),
            Encoding::DELTA_BYTE_ARRAY,
        ),
        WriterProperties::builder().set_compression(Compression::SNAPPY),
    ];
    for (at, how) in ways.into_iter().enumerate() {
        let path = folder.path().join(format!("{at}.parquet"));
        // The first group is large enough to be kept on the disk.
        fs::write(&path, file(33, 30, None, how))?;
        let rows = Dataset::<Row>::from_shards(&path)?;
        let mut all = numbers(rows.batches(5, |c| (c.data, c.cls)).shuffle(0).workers(2).epoch(0));
        all.sort();
        assert_eq!(all, Vec::from_iter(0..33));
        assert_source_contract(Grids::default(), [path.join("data/31")]);
        assert_eq!(Grids::discover(path.join("data/3?"))?.len(), 3);
    }
    Dataset::<Row>::from_shards(folder.path())?.save(folder.path().join("saved"))?;
    assert_eq!(Dataset::<Row>::load(folder.path().join("saved"))?.row(40)?.data.load()?, grid(7));
    Ok(())
}

#[test]
fn a_null_is_none_or_an_error_and_a_column_of_numbers_is_no_array() -> Result {
    #[derive(Schema)]
    struct Optional {
        data: Option<Lazy<u32, (Y, X)>>,
    }
    #[derive(Schema, Debug)]
    struct Wrong {
        cls: Lazy<u32, (Y, X)>,
    }
    let folder = tempfile::tempdir()?;
    let (path, bytes) =
        (folder.path().join("a.parquet"), file(3, 2, Some(1), WriterProperties::builder()));
    fs::write(&path, &bytes)?;
    let rows = Dataset::<Optional>::from_shards(&path)?;
    assert_eq!((rows.row(1)?.data.is_none(), rows.row(2)?.data.unwrap().load()?), (true, grid(2)));
    let required = Dataset::<Row>::from_shards(&path)?.row(1).and_then(|row| row.data.load());
    fails(required, ErrorKind::Null, &["a.parquet/data/1", "no bytes"]);
    fails(Dataset::<Wrong>::from_shards(&path), ErrorKind::SchemaMismatch, &["cls", "Int64"]);

    fs::write(&path, &bytes[..bytes.len() - 3])?;
    fails(Grids::open(path.join("data/0")), ErrorKind::Format, &["a.parquet", "cut short"]);
    Ok(())
}
