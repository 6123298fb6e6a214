//! Cells as text, for previews and messages.

use super::{Column, Data};
use crate::error::Result;
use crate::schema::{Bytes, Kind};
use crate::time::{Date, Timestamp};
use arrow_array::{DurationNanosecondArray, LargeListArray, UInt32Array};
use std::time::Duration;

/// How much of a list or of bytes is shown.
const ITEMS_SHOWN: usize = 8;

impl Column {
    pub fn text(&self, row: usize) -> String {
        match self.is_null(row) {
            true => "null".into(),
            false => self.try_text(row).unwrap_or_else(|error| format!("({error})")),
        }
    }

    /// Like [`text`](Self::text), with text in quotes.
    pub fn quoted(&self, row: usize) -> String {
        let is_text = self.kind == Kind::Text || self.kind == Kind::Ref(Box::new(Kind::Text));
        match is_text && !self.is_null(row) {
            true => format!("{:?}", self.text(row)),
            false => self.text(row),
        }
    }

    fn try_text(&self, row: usize) -> Result<String> {
        let array = match &self.data {
            Data::Plain(array) => &**array,
            Data::Refs(refs) => return Ok(refs.pool.text(refs.at.value(row) as usize)),
            Data::Slices(slices) => return Ok(slices.get(row).to_string()),
            Data::Arrays(arrays) => {
                return Ok(arrays.get(row).map_or_else(String::new, |a| a.to_string()));
            }
            Data::Datasets(cells) => return Ok(cells.pool[cells.at.value(row) as usize].summary()),
        };
        let more = |len: usize| if len > ITEMS_SHOWN { "…" } else { "" };
        Ok(match &self.kind {
            Kind::Date => self.get::<Date>(row)?.to_string(),
            Kind::Timestamp => self.get::<Timestamp>(row)?.to_string(),
            Kind::Duration => {
                let nanos = self.downcast::<DurationNanosecondArray>()?.value(row);
                let sign = if nanos < 0 { "-" } else { "" };
                format!("{sign}{:?}", Duration::from_nanos(nanos.unsigned_abs()))
            }
            Kind::Category(labels) => {
                labels[self.downcast::<UInt32Array>()?.value(row) as usize].clone()
            }
            Kind::Bytes => {
                let bytes = self.get::<Bytes>(row)?;
                let hex: String =
                    bytes.iter().take(ITEMS_SHOWN).map(|byte| format!("{byte:02x}")).collect();
                format!("0x{hex}{}", more(bytes.len()))
            }
            Kind::List { item, .. } => {
                let items =
                    Self::plain((**item).clone(), self.downcast::<LargeListArray>()?.value(row));
                let shown: Vec<_> =
                    (0..items.len().min(ITEMS_SHOWN)).map(|at| items.text(at)).collect();
                format!("[{}{}]", shown.join(", "), more(items.len()))
            }
            Kind::Struct(_) => {
                let (fields, members) = self.members()?;
                let shown = fields.iter().zip(&members);
                let shown: Vec<_> = shown
                    .map(|(it, member)| format!("{}: {}", it.name, member.text(row)))
                    .collect();
                format!("{{{}}}", shown.join(", "))
            }
            _ => {
                let mut text = String::new();
                super::arrow::spell(array, row, &mut text)?;
                text
            }
        })
    }
}
