//! The header, which lists every dimension and variable.

use crate::array::{DType, Shape};
use crate::error::{Result, bail, ensure, error};
use crate::formats::fields::{Fields, bytes_at};
use crate::formats::raw::RawArray;
use crate::io::file::OpenFile;
use crate::limits;
use serde_json::Value;
use std::collections::BTreeMap;

const DIMENSIONS: u64 = 10;
const VARIABLES: u64 = 11;
const ATTRIBUTES: u64 = 12;
/// As for HDF5.
const LONGEST_LIST: usize = 64;

pub struct Header {
    /// The name and length of each. The one along which there are records has none.
    dims: Vec<(String, Option<usize>)>,
    pub variables: Vec<Entry>,
    records: usize,
    record_bytes: usize,
}

pub struct Entry {
    pub name: String,
    dims: Shape,
    pub attributes: BTreeMap<String, Value>,
    /// `None` for text.
    pub dtype: Option<DType>,
    begin: u64,
}

/// Fetches the header as it is parsed, since nothing tells its length.
struct Parser<'a> {
    file: &'a OpenFile,
    fetched: Vec<u8>,
    at: usize,
    /// The bytes in a count.
    width: usize,
}

impl Parser<'_> {
    /// The next `len` bytes, which are padded to a multiple of four.
    fn take(&mut self, len: usize) -> Result<Fields<'_>> {
        let (end, most) = ((self.at as u64).saturating_add(len as u64), limits::METADATA_BYTES);
        ensure!(end <= self.file.len(), Format, "the file is cut short inside its header");
        ensure!(end <= most, Limit, "the header passes the limit of {} MiB", most >> 20);
        let held = self.fetched.len() as u64;
        if end > held {
            let wanted = end.max(2 * held).max(4096).min(self.file.len());
            self.fetched.extend_from_slice(&bytes_at(self.file, held, wanted - held)?);
        }
        let start = std::mem::replace(&mut self.at, (end as usize).next_multiple_of(4));
        Ok(Fields { rest: &self.fetched[start..end as usize], big_endian: true })
    }

    fn uint(&mut self, width: usize) -> Result<u64> {
        self.take(width)?.uint(width)
    }

    fn count(&mut self) -> Result<usize> {
        Ok(self.uint(self.width)?.try_into().unwrap_or(usize::MAX))
    }

    fn name(&mut self) -> Result<String> {
        let (len, most) = (self.count()?, limits::PATH_BYTES);
        ensure!(len > 0, Format, "a name in the header is empty");
        ensure!(len <= most, Limit, "a name in the header passes the limit of {most} bytes");
        Ok(text(self.take(len)?.rest))
    }

    fn list<T>(&mut self, tag: u64, entry: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (at, found, count) = (self.at, self.uint(4)?, self.count()?);
        ensure!(found == tag || (found, count) == (0, 0), Format, "no list at byte {at}");
        (0..count).map(|_| entry(self)).collect()
    }

    fn dtype(&mut self) -> Result<Option<DType>> {
        use DType::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        match self.uint(4)? {
            1 => Ok(Some(I8)),
            2 => Ok(None),
            code @ 3..=11 => {
                Ok(Some([I16, I32, F32, F64, U8, U16, U32, I64, U64][code as usize - 3]))
            }
            code => bail!(Format, "netCDF has no type {code}"),
        }
    }

    fn attributes(&mut self) -> Result<BTreeMap<String, Value>> {
        let all = self.list(ATTRIBUTES, |this| {
            let (name, dtype, count) = (this.name()?, this.dtype()?, this.count()?);
            let mut fields = this.take(count.saturating_mul(dtype.map_or(1, DType::size)))?;
            let Some(dtype) = dtype else { return Ok(Some((name, text(fields.rest).into()))) };
            let numbers = std::iter::from_fn(|| fields.number(dtype).ok()?);
            let mut list: Vec<_> = numbers.take(LONGEST_LIST).map(Value::from).collect();
            let value = if count > 1 { Some(list.into()) } else { list.pop() };
            Ok(value.filter(|_| count <= LONGEST_LIST).map(|value| (name, value)))
        })?;
        Ok(all.into_iter().flatten().collect())
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches(['\0', ' ']).to_owned()
}

impl Header {
    pub fn parse(file: &OpenFile) -> Result<Self> {
        let mut parser = Parser { file, fetched: Vec::new(), at: 0, width: 4 };
        let version = parser.take(4)?.rest[3];
        parser.width = if version == 5 { 8 } else { 4 };
        let records = parser.uint(parser.width)?;
        let is_streamed = records == u64::MAX >> (64 - 8 * parser.width);
        let dims =
            parser.list(DIMENSIONS, |it| Ok((it.name()?, Some(it.count()?).filter(|n| *n > 0))))?;
        parser.attributes()?;
        let variables = parser.list(VARIABLES, |parser| {
            let (name, rank, most) = (parser.name()?, parser.count()?, limits::DIMENSIONS);
            ensure!(rank <= most, Limit, "{name:?} has {rank} dimensions, and the limit is {most}");
            let ids = (0..rank).map(|_| parser.count()).collect::<Result<Shape>>()?;
            let is_known = |(at, &id): (usize, &usize)| {
                dims.get(id).is_some_and(|dim| at == 0 || dim.1.is_some())
            };
            ensure!(
                ids.iter().enumerate().all(is_known),
                Format,
                "{name:?} has impossible dimensions"
            );
            let (attributes, dtype) = (parser.attributes()?, parser.dtype()?);
            // The size that it states is too narrow for a large variable.
            parser.count()?;
            let begin = parser.uint(if version == 1 { 4 } else { 8 })?;
            Ok(Entry { name, dims: ids, attributes, dtype, begin })
        })?;

        let mut this = Self { dims, variables, records: 0, record_bytes: 0 };
        let recorded: Vec<_> = this.variables.iter().filter(|it| this.has_records(it)).collect();
        // The records of a lone variable are not padded.
        let padding = if recorded.len() == 1 { 1 } else { 4 };
        let sizes = recorded.iter().map(|it| this.strides(it)[0].checked_next_multiple_of(padding));
        let bytes =
            sizes.fold(0, |sum: usize, size| sum.saturating_add(size.unwrap_or(usize::MAX)));
        let held = recorded.iter().map(|it| file.len().saturating_sub(it.begin)).max().unwrap_or(0);
        let records = if is_streamed { held / bytes.max(1) as u64 } else { records };
        (this.records, this.record_bytes) = (records.try_into().unwrap_or(usize::MAX), bytes);
        Ok(this)
    }

    fn has_records(&self, entry: &Entry) -> bool {
        entry.dims.first().is_some_and(|&id| self.dims[id].1.is_none())
    }

    pub fn dims(&self, entry: &Entry) -> Vec<String> {
        entry.dims.iter().map(|&id| self.dims[id].0.clone()).collect()
    }

    pub fn shape(&self, entry: &Entry) -> Shape {
        entry.dims.iter().map(|&id| self.dims[id].1.unwrap_or(self.records)).collect()
    }

    /// In bytes, if no other variable lay between its records. They saturate.
    fn strides(&self, entry: &Entry) -> Shape {
        let (mut strides, mut size) = (self.shape(entry), entry.dtype.map_or(1, DType::size));
        for slot in strides.iter_mut().rev() {
            (*slot, size) = (size, size.saturating_mul(*slot));
        }
        strides
    }

    /// Where a variable's elements lie. Fails unless a file of `len` bytes holds them all.
    pub fn layout(&self, entry: &Entry, len: u64) -> Result<RawArray> {
        let (shape, mut strides) = (self.shape(entry), self.strides(entry));
        if self.has_records(entry) {
            strides[0] = self.record_bytes;
        }
        let first = entry.begin.checked_add(entry.dtype.map_or(1, DType::size) as u64);
        let end = shape.iter().zip(&strides).fold(first, |end, (&len, &stride)| {
            end?.checked_add((len.saturating_sub(1) as u64).checked_mul(stride as u64)?)
        });
        if !shape.contains(&0) {
            let name = &entry.name;
            let end = end.ok_or_else(|| error!(Format, "{name:?} is too large for any file"))?;
            ensure!(
                end <= len,
                Format,
                "the file is cut short: {len} bytes, where {name:?} needs {end}"
            );
        }
        Ok(RawArray::strided(entry.begin, &strides, cfg!(target_endian = "little")))
    }
}
