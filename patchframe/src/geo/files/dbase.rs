//! The table of a shapefile.
//!
//! The crate `dbase` rounds long integers to `f64`, and skips a deleted record without telling, which
//! would give every later shape the properties of another.

use crate::error::{Result, bail, error};
use encoding_rs::Encoding;
use serde_json::Value;

const HEADER_BYTES: usize = 32;
const END_OF_FIELDS: u8 = 0x0d;

pub struct Table<'a> {
    pub len: usize,
    /// Each one's name, type and width.
    fields: Vec<(String, u8, usize)>,
    records: &'a [u8],
    width: usize,
    encoding: Option<&'static Encoding>,
}

/// By the text of a `.cpg` file, or else the table's own mark.
fn encoding(code_page: Option<&[u8]>, mark: u8) -> Result<Option<&'static Encoding>> {
    let named = code_page
        .map(|it| String::from_utf8_lossy(it).trim().to_lowercase())
        .filter(|it| !it.is_empty());
    let marked = || {
        let page = match mark {
            0x13 | 0x7b => 932,
            0x4d | 0x7a => 936,
            0x4e | 0x79 => 949,
            0x4f | 0x78 => 950,
            0x26 | 0x65 => 866,
            0x50 | 0x7c => 874,
            0x7d => 1255,
            0x7e => 1256,
            0xc8 => 1250,
            0xc9 => 1251,
            0xca => 1254,
            0xcb => 1253,
            0xcc => 1257,
            _ => return None,
        };
        Some(page.to_string())
    };
    let Some(name) = named.or_else(marked) else { return Ok(None) };
    let label = match name
        .trim_start_matches(['\u{feff}'])
        .trim_start_matches("ansi ")
        .trim_start_matches("cp")
    {
        "65001" => "utf-8".into(),
        "932" => "shift_jis".into(),
        "936" => "gbk".into(),
        "950" => "big5".into(),
        "866" => "ibm866".into(),
        page if page.starts_with("8859") => {
            format!("iso-8859-{}", page[4..].trim_start_matches('-'))
        }
        page if page.parse::<u16>().is_ok() => format!("windows-{page}"),
        other => other.to_owned(),
    };
    let found = Encoding::for_label(label.as_bytes());
    found.map(Some).ok_or_else(|| {
        error!(Unsupported, "the encoding {name:?} is unknown; save the file in UTF-8")
    })
}

impl<'a> Table<'a> {
    pub fn new(bytes: &'a [u8], code_page: Option<&[u8]>) -> Result<Self> {
        let cut = || error!(Format, "the table is cut short");
        let header = bytes.first_chunk::<HEADER_BYTES>().ok_or_else(cut)?;
        let number = |at: usize, len: usize| {
            header[at..at + len].iter().rev().fold(0, |sum, byte| sum << 8 | usize::from(*byte))
        };
        let (len, start, width) = (number(4, 4), number(8, 2), number(10, 2));
        let records = bytes
            .get(start..)
            .filter(|rest| rest.len() as u64 >= len as u64 * width as u64)
            .ok_or_else(cut)?;
        let mut table = Self {
            len,
            fields: Vec::new(),
            records,
            width,
            encoding: encoding(code_page, header[29])?,
        };
        let described = bytes[..start].as_chunks::<HEADER_BYTES>().0.iter().skip(1);
        for field in described.take_while(|field| field[0] != END_OF_FIELDS) {
            let name = table.text(field[..11].split(|byte| *byte == 0).next().unwrap_or_default());
            table.fields.push((name, field[11], field[16].into()));
        }
        if table.fields.iter().map(|field| field.2).sum::<usize>() >= width {
            bail!(Format, "the table's fields are wider than its records");
        }
        Ok(table)
    }

    /// Text of no stated encoding is UTF-8 if it can be, and else the format's Western default.
    fn text(&self, bytes: &[u8]) -> String {
        let usual = || {
            if str::from_utf8(bytes).is_ok() {
                encoding_rs::UTF_8
            } else {
                encoding_rs::WINDOWS_1252
            }
        };
        self.encoding.unwrap_or_else(usual).decode(bytes).0.into_owned()
    }

    /// `None` if it is marked as deleted.
    pub fn record(&self, number: usize) -> Result<Option<Vec<(&str, Value)>>> {
        let mut rest = match self.records.chunks_exact(self.width).take(self.len).nth(number) {
            None => bail!(Format, "the table has no record for it"),
            Some([b'*', ..]) => return Ok(None),
            Some(record) => &record[1..],
        };
        let mut values = Vec::new();
        for (name, kind, width) in &self.fields {
            let text = self.text(rest.split_off(..*width).unwrap_or_default());
            let text = text.trim_matches([' ', '\0']);
            values.push((
                &**name,
                match (kind, text.as_bytes()) {
                    (_, []) | (b'N' | b'F', [b'*', ..]) | (b'L', b"?") | (b'D', b"00000000") => {
                        Value::Null
                    }
                    (b'N' | b'F', _) => number_of(text),
                    (b'L', [first, ..]) => b"TtYy".contains(first).into(),
                    (b'D', [_, _, _, _, _, _, _, _]) if text.is_ascii() => {
                        format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]).into()
                    }
                    (b'C' | b'D', _) => text.into(),
                    // The other types are binary, or lie in a file of memos.
                    _ => continue,
                },
            ));
        }
        Ok(Some(values))
    }
}

fn number_of(text: &str) -> Value {
    let float = || text.replace(',', ".").parse::<f64>().ok().map(Value::from);
    text.parse::<i64>().ok().map(Value::from).or_else(float).unwrap_or_else(|| text.into())
}
