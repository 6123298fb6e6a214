//! The header of an NPY file: a Python dictionary with three keys.

use crate::array::{DType, Shape};
use crate::error::{Result, bail, ensure, error};
use crate::formats::raw::{RawArray, RawOrder};
use crate::limits;
use crate::source::ArrayInfo;
use std::io::Read;

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// The most that the first version of the format allows, and far more than a plain array needs.
const LONGEST_HEADER: u64 = u16::MAX as u64;

/// NumPy's code for each type, without its byte order.
pub const TYPE_CODES: [(&str, DType); 14] = [
    ("b1", DType::Bool),
    ("i1", DType::I8),
    ("i2", DType::I16),
    ("i4", DType::I32),
    ("i8", DType::I64),
    ("u1", DType::U8),
    ("u2", DType::U16),
    ("u4", DType::U32),
    ("u8", DType::U64),
    ("f2", DType::F16),
    ("f4", DType::F32),
    ("f8", DType::F64),
    ("c8", DType::C64),
    ("c16", DType::C128),
];

/// NumPy's letters and C's names for the types. A `long` is taken to have 64 bits, as on Unix.
const OTHER_CODES: [(&[&str], DType); 14] = [
    (&["?", "bool", "bool_"], DType::Bool),
    (&["b", "byte"], DType::I8),
    (&["h", "short"], DType::I16),
    (&["i", "intc"], DType::I32),
    (&["l", "q", "int", "long", "longlong"], DType::I64),
    (&["B", "ubyte"], DType::U8),
    (&["H", "ushort"], DType::U16),
    (&["I", "uintc"], DType::U32),
    (&["L", "Q", "uint", "ulong", "ulonglong"], DType::U64),
    (&["e", "half"], DType::F16),
    (&["f", "single"], DType::F32),
    (&["d", "float", "double"], DType::F64),
    (&["F", "csingle"], DType::C64),
    (&["D", "complex", "cdouble"], DType::C128),
];

pub struct Header {
    shape: Shape,
    dtype: DType,
    order: RawOrder,
    /// The bytes before the first element.
    len: u64,
}

impl Header {
    pub fn read(mut stream: impl Read) -> Result<Self> {
        let mut next = |count: u64| {
            let mut bytes = Vec::with_capacity(count as usize);
            stream.by_ref().take(count).read_to_end(&mut bytes)?;
            ensure!(bytes.len() as u64 == count, Format, "the NPY header is cut short");
            Ok(bytes)
        };
        let start = next(8)?;
        ensure!(start.starts_with(MAGIC), Format, "this is not an NPY file");
        let width = match start[MAGIC.len()] {
            1 => 2,
            2 | 3 => 4,
            version => bail!(Unsupported, "version {version} of NPY is not supported"),
        };
        let len = next(width)?.iter().rfold(0, |len, &byte| len << 8 | u64::from(byte));
        ensure!(len <= LONGEST_HEADER, Limit, "an NPY header of {len} bytes is too long");
        Self::parse(&String::from_utf8_lossy(&next(len)?), 8 + width + len)
    }

    fn parse(text: &str, len: u64) -> Result<Self> {
        let unreadable = |key| error!(Format, "the NPY header has no readable `{key}`");
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let after = |key| {
            let parts = text.split_once(&format!("'{key}':"));
            parts.map(|(_, value)| value).ok_or_else(|| unreadable(key))
        };
        let between = |key, open, close| {
            let inside = after(key)?.strip_prefix(open).and_then(|value| value.split_once(close));
            inside.map(|(inside, _)| inside).ok_or_else(|| unreadable(key))
        };

        ensure!(!after("descr")?.starts_with('['), Unsupported, "NPY records are not supported");
        let (dtype, big_endian) = element_type(between("descr", '\'', '\'')?)?;
        let fortran = match after("fortran_order")? {
            value if value.starts_with("True") => true,
            value if value.starts_with("False") => false,
            _ => return Err(unreadable("fortran_order")),
        };
        // Python 2 wrote `3L`.
        let lengths = between("shape", '(', ')')?.split_terminator(',');
        let shape = lengths.map(|len| len.trim_end_matches('L').parse().ok());
        let shape: Shape = shape.collect::<Option<_>>().ok_or_else(|| unreadable("shape"))?;
        let (rank, most) = (shape.len(), limits::DIMENSIONS);
        ensure!(rank <= most, Limit, "the array has {rank} dimensions, and the limit is {most}");
        Ok(Self { shape, dtype, order: RawOrder { fortran, big_endian }, len })
    }

    /// The bytes in the header and the elements together.
    #[cfg(feature = "npz")]
    pub fn end(&self) -> u64 {
        let size = self.dtype.size() as u64;
        let size = self.shape.iter().fold(size, |size, &len| size.saturating_mul(len as u64));
        size.saturating_add(self.len)
    }

    /// The array, if this header begins at byte `start` of a file and its data ends by `end`.
    pub fn locate(&self, start: u64, end: u64) -> Result<(ArrayInfo, RawArray)> {
        let array = RawArray::new(start + self.len, end, &self.shape, self.dtype, self.order)?;
        Ok((ArrayInfo::unnamed(&self.shape, self.dtype), array))
    }
}

/// The type that a code such as `<f4` names, and whether it is big-endian.
pub fn element_type(descr: &str) -> Result<(DType, bool)> {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let usual = TYPE_CODES.iter().find(|(known, _)| *known == code).map(|found| found.1);
    let is_named =
        |(names, dtype): &&(&[&str], DType)| names.contains(&code) || dtype.to_string() == code;
    let Some(dtype) = usual.or_else(|| OTHER_CODES.iter().find(is_named).map(|found| found.1))
    else {
        let kind = match code.chars().next() {
            Some('O') => "pickled Python objects",
            Some('S' | 'U') => "text",
            Some('M' | 'm') => "dates or durations",
            _ => "an unknown type",
        };
        bail!(Unsupported, "the array holds {kind} ({descr:?}), and only numbers are supported");
    };
    let native = !descr.starts_with(['<', '>']);
    Ok((dtype, descr.starts_with('>') || (native && cfg!(target_endian = "big"))))
}
