//! What a field says about the column that it is read from.

use super::{Column, FieldInfo, Kind, ipc_text};
use crate::column::Wire;
use crate::error::{Result, error};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, LargeListArray, StringViewArray, UInt32Array};
use arrow_schema::DataType;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    /// Other names that the column may have.
    pub aliases: Vec<Arc<str>>,
    /// The value where there is none, as text that travels with a scan.
    pub default: Option<Arc<str>>,
    pub holds_uuids: bool,
}

impl Reading {
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// `value` has one row.
    pub fn set_default(&mut self, value: &Column) -> Result {
        self.default = Some(ipc_text::write(Wire::encode(value)?)?.into());
        Ok(())
    }
}

impl FieldInfo {
    pub(crate) fn has_default(&self) -> bool {
        self.reading.default.is_some()
    }

    /// The default value `len` times, or nulls if there is none.
    pub(crate) fn defaults(&self, len: usize) -> Result<Column> {
        let nulls = Column::nulls(&self.kind, len);
        let Some(text) = &self.reading.default else { return Ok(nulls) };
        let wire = Wire::like(&nulls)
            .ok_or_else(|| error!(Unsupported, "`{}` cannot have a default", self.kind))?;
        wire.decode(&ipc_text::read(text)?)?.take(&UInt32Array::from_value(0, len))
    }

    /// A file's column as the field holds it: with the default in place of a null that it cannot
    /// hold, and each UUID in the one spelling that compares equal.
    pub(crate) fn completed(&self, mut column: Column) -> Result<Column> {
        if self.reading.holds_uuids && column.array().is_ok() {
            column = Column::plain(column.kind.clone(), respelt(column.array()?)?);
        }
        match column.validity() {
            Some(valid) if self.has_default() && !self.nullable && self.kind != Kind::Any => {
                let len = column.len();
                let rows = (0..len).map(|row| if valid.is_valid(row) { row } else { len } as u32);
                let both = Column::concat(&[&column, &self.defaults(1)?])?;
                both.take(&UInt32Array::from_iter_values(rows))
            }
            _ => Ok(column),
        }
    }
}

/// 32 hexadecimal digits, with the hyphens of a UUID.
pub fn hyphenated(digits: &str) -> String {
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-")
}

fn respelt(uuids: &ArrayRef) -> Result<ArrayRef> {
    let respell = |text: &str| {
        let bare = text.trim().trim_start_matches("urn:uuid:").trim_matches(['{', '}']);
        let digits = bare.replace('-', "").to_ascii_lowercase();
        let is_uuid = digits.len() == 32 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        if is_uuid { hyphenated(&digits) } else { text.to_owned() }
    };
    Ok(match uuids.data_type() {
        DataType::Utf8View => {
            let texts = uuids.as_string_view().iter().map(|text| text.map(respell));
            Arc::new(texts.collect::<StringViewArray>())
        }
        DataType::LargeList(_) => {
            let (field, offsets, items, validity) = uuids.as_list::<i64>().clone().into_parts();
            Arc::new(LargeListArray::try_new(field, offsets, respelt(&items)?, validity)?)
        }
        _ => uuids.clone(),
    })
}
