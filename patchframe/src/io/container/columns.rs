//! A Parquet file's columns of bytes, as folders that hold a file for each row. A struct with a
//! member `bytes`, as Hugging Face stores audio and pictures, counts as such a column.

use super::member::{Packing, fetch_all};
use super::{Container, Contents, Member, Unpacked, unpacked};
use crate::error::{Result, bail, ensure};
use crate::io::file::OpenFile;
use crate::io::parquet::{Chunks, claims, decoding, footer, place};
use crate::io::storage::Entry;
use crate::limits;
use crate::util::process::PerProcess;
use bytes::Bytes;
use parking_lot::Mutex;
use parquet::basic::{Compression, Type};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::ByteArrayType;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

const ROWS_AT_ONCE: usize = 64;
/// A larger chunk is kept on the disk, where a shuffled epoch can come back to many more of them.
const LARGE_BYTES: i64 = 1 << 20;

pub struct Columns {
    /// Where each row group ends.
    ends: Vec<usize>,
    columns: Vec<(String, Vec<Arc<Chunk>>)>,
}

/// One column of one row group.
struct Chunk {
    description: ColumnChunkMetaData,
    stored: Range<u64>,
    rows: usize,
    values: OnceLock<Values>,
    finding: PerProcess<Mutex<()>>,
}

struct Values {
    /// `None` for a null.
    ranges: Vec<Option<Range<u64>>>,
    /// Whether the ranges are the file's, and not those of the values put end to end.
    are_in_place: bool,
}

fn fetch(open: &OpenFile, range: Range<u64>) -> Result<Bytes> {
    let mut scratch = Vec::new();
    let mapped =
        open.bytes(range, &mut scratch).map(|bytes| open.mapped().map(|_| bytes.to_vec()))?;
    Ok(mapped.unwrap_or(scratch).into())
}

impl Columns {
    pub fn list(open: &OpenFile) -> Result<Self> {
        let footer = footer(open.len(), &|range| fetch(open, range))?;
        let (groups, mut columns) = (footer.row_groups(), Vec::new());
        for (leaf, column) in footer.file_metadata().schema_descr().columns().iter().enumerate() {
            let name = match column.path().parts() {
                [name] => name,
                [name, member] if member == "bytes" => name,
                _ => continue,
            };
            if column.physical_type() != Type::BYTE_ARRAY || column.max_rep_level() > 0 {
                continue;
            }
            let chunk = |group: &parquet::file::metadata::RowGroupMetaData| {
                let (description, rows) = (group.column(leaf).clone(), group.num_rows() as usize);
                let (stored, values, finding) =
                    (place(&description), OnceLock::new(), PerProcess::new());
                Arc::new(Chunk { description, stored, rows, values, finding })
            };
            columns.push((name.clone(), decoding(|| Ok(groups.iter().map(chunk).collect()))?));
        }
        let sizes = groups.iter().map(|group| group.num_rows() as usize);
        let ends: Vec<_> =
            sizes.scan(0, |end, rows| Some(std::mem::replace(end, *end + rows) + rows)).collect();
        let most = limits::MEMBERS;
        ensure!(
            ends.last().is_none_or(|rows| *rows <= most),
            Limit,
            "its rows pass the limit of {most} members"
        );
        Ok(Self { ends, columns })
    }

    /// The chunk of the member `column/row`, its group, and the row in that.
    fn find(&self, name: &str) -> Option<(&Arc<Chunk>, usize, usize)> {
        let (column, row) = name.rsplit_once('/')?;
        let (row, (_, chunks)) =
            (row.parse::<usize>().ok()?, self.columns.iter().find(|it| it.0 == column)?);
        let group = self.ends.partition_point(|&end| end <= row);
        let chunk = chunks.get(group)?;
        Some((chunk, group, row + chunk.rows - self.ends[group]))
    }
}

impl Chunk {
    /// Gives `visit` each value, with its place in the file if it is there as it is.
    fn walk(
        &self,
        open: &OpenFile,
        mut visit: impl FnMut(Option<&[u8]>, Option<u64>) -> Result,
    ) -> Result {
        let (most, description) = (limits::CHUNK_BYTES, &self.description);
        let advice = "write the file with smaller row groups";
        let size = self.stored.end - self.stored.start;
        ensure!(size <= most, Limit, "its row group passes the limit of {most} bytes; {advice}");
        let bytes = fetch(open, self.stored.clone())?;
        claims::check_pages(&bytes, description.compression())?;
        let chunks = Arc::new(Chunks(vec![(self.stored.start, bytes.clone())]));
        let pages = decoding(|| SerializedPageReader::new(chunks, description, self.rows, None))?;
        let mut reader =
            ColumnReaderImpl::<ByteArrayType>::new(description.column_descr_ptr(), Box::new(pages));
        let (mut left, mut total, present) =
            (self.rows, 0, description.column_descr().max_def_level());
        while left > 0 {
            let (mut levels, mut values) = (Vec::new(), Vec::new());
            let count = left.min(ROWS_AT_ONCE);
            let (rows, ..) =
                decoding(|| reader.read_records(count, Some(&mut levels), None, &mut values))?;
            ensure!(rows > 0, Format, "a row group promises {} rows, and lacks {left}", self.rows);
            let mut values = values.iter().map(|value| value.data());
            for row in 0..rows {
                let value = levels
                    .get(row)
                    .is_none_or(|it| *it == present)
                    .then(|| values.next())
                    .flatten();
                total += value.map_or(0, |value| value.len() as u64);
                ensure!(
                    total <= most,
                    Limit,
                    "its row group passes the limit of {most} bytes; {advice}"
                );
                // The decoder lends out the bytes that it was given, where it can.
                let skipped =
                    value.and_then(|it| it.as_ptr().addr().checked_sub(bytes.as_ptr().addr()));
                visit(
                    value,
                    skipped.filter(|at| *at <= bytes.len()).map(|at| self.stored.start + at as u64),
                )?;
            }
            left -= rows;
        }
        Ok(())
    }

    /// Where each value is. The first call reads the chunk.
    fn values(&self, container: &Container) -> Result<&Values> {
        if let Some(values) = self.values.get() {
            return Ok(values);
        }
        let open = container.file.acquire()?;
        let _finding = self.finding.lock();
        if self.values.get().is_none() {
            fetch_all(&container.file, self.stored.clone());
        }
        if self.values.get().is_none()
            && self.description.compression() == Compression::UNCOMPRESSED
        {
            let (mut ranges, mut are_in_place) = (Vec::new(), true);
            self.walk(&open, |value, start| {
                are_in_place &= value.is_none() || start.is_some();
                ranges
                    .push(value.zip(start).map(|(value, start)| start..start + value.len() as u64));
                Ok(())
            })?;
            _ = are_in_place.then(|| self.values.set(Values { ranges, are_in_place }));
        }
        if self.values.get().is_none() {
            unpacked::kept((container.serial, self.stored.start), || {
                self.unpack(&open, self.stored.clone())
            })?;
        }
        match self.values.get() {
            Some(values) => Ok(values),
            None => bail!(Format, "two of its columns claim the same bytes"),
        }
    }
}

impl Packing for Chunk {
    fn unpack(&self, file: &OpenFile, _: Range<u64>) -> Result<Unpacked> {
        let (mut ranges, mut end) = (Vec::new(), 0);
        let unpacked =
            Unpacked::collect(self.description.uncompressed_size() > LARGE_BYTES, |out| {
                self.walk(file, |value, _| {
                    let start = end;
                    end += value.map_or(0, |value| value.len() as u64);
                    ranges.push(value.map(|_| start..end));
                    Ok(out.write_all(value.unwrap_or_default())?)
                })
            })?;
        _ = self.values.set(Values { ranges, are_in_place: false });
        Ok(unpacked)
    }
}

impl Contents for Columns {
    fn has_file(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    fn has_dir(&self, name: &str) -> bool {
        name.is_empty() || self.columns.iter().any(|column| column.0 == name)
    }

    fn entries(&self, folder: &str) -> Vec<Entry> {
        let entry = |name: String| Entry {
            name: name.into(),
            is_dir: folder.is_empty(),
            is_dangling: false,
        };
        match folder.is_empty() {
            true => self.columns.iter().map(|column| entry(column.0.clone())).collect(),
            false => (0..self.ends.last().copied().unwrap_or(0))
                .map(|row| entry(row.to_string()))
                .collect(),
        }
    }

    fn open(&self, container: &Arc<Container>, name: &str) -> Result<Option<Member>> {
        let Some((chunk, _, row)) = self.find(name) else { return Ok(None) };
        let values = chunk.values(container)?;
        let Some(range) = values.ranges[row].clone() else {
            bail!(Null, "this row of the Parquet file holds no bytes");
        };
        Ok(Some(match values.are_in_place {
            true => Member::stored(container, range),
            false => Member::packed(container, chunk.stored.clone(), chunk.clone(), range),
        }))
    }

    fn piece(&self, name: &str) -> Option<(usize, usize)> {
        let (chunk, group, _) = self.find(name)?;
        Some((group, chunk.description.uncompressed_size().try_into().ok()?))
    }

    fn bytes(&self) -> usize {
        let each = |chunk: &Arc<Chunk>| {
            size_of::<Chunk>() + chunk.values.get().map_or(0, |it| size_of_val(&it.ranges[..]))
        };
        self.columns.iter().flat_map(|column| &column.1).map(each).sum()
    }
}
