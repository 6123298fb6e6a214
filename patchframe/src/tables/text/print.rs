//! Cells in full, in the spellings that are read back.

use crate::column::arrow::{hex, seconds, spell};
use crate::error::Result;
use crate::schema::{Bytes, Column, Kind};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, DurationNanosecondArray, UInt32Array};
use arrow_schema::DataType;
use chrono::NaiveDate;

/// Prints the cells of one column.
pub struct Printer<'a> {
    column: &'a Column,
    form: Form<'a>,
    /// How dates are spelt, if not as in ISO 8601.
    dates: Option<&'static str>,
}

enum Form<'a> {
    /// Needs no quotes in JSON, unless it is NaN or infinite.
    Bare(&'a ArrayRef),
    Quoted(Option<&'a ArrayRef>),
    /// The parts of a list, or the named fields of an Arrow struct.
    Nested(&'a ArrayRef),
}

impl<'a> Printer<'a> {
    pub fn new(column: &'a Column) -> Result<Self> {
        let Ok(array) = column.array() else {
            return Ok(Self { column, form: Form::Quoted(None), dates: None });
        };
        let form = match &column.kind {
            Kind::Bool | Kind::Number(_) => Form::Bare(array),
            Kind::Other(other) if other.is_numeric() => Form::Bare(array),
            Kind::List { .. } | Kind::Struct(_) | Kind::Other(DataType::Struct(_)) => {
                Form::Nested(array)
            }
            Kind::Text | Kind::Other(_) => Form::Quoted(Some(array)),
            _ => Form::Quoted(None),
        };
        Ok(Self { column, form, dates: None })
    }

    pub fn with_dates(self, dates: Option<&'static str>) -> Self {
        Self { dates, ..self }
    }

    pub fn column(&self) -> &Column {
        self.column
    }

    /// Whether its cells are written as numbers.
    pub fn is_number(&self) -> bool {
        match &self.column.kind {
            Kind::Other(other) => other.is_numeric(),
            Kind::Category(labels) => labels.writes_codes(),
            kind => matches!(kind, Kind::Number(_) | Kind::Duration),
        }
    }

    /// Appends a cell that is not null. Lists are JSON.
    pub fn text(&self, row: usize, out: &mut String) -> Result {
        match (&self.form, &self.column.kind) {
            (Form::Bare(cells) | Form::Quoted(Some(cells)), _) => spell(*cells, row, out)?,
            (Form::Nested(array), _) => self.nested(array, row, out)?,
            (_, Kind::Category(labels)) if labels.writes_codes() => {
                *out += &labels.code(self.column.downcast::<UInt32Array>()?.value(row)).to_string();
            }
            (_, Kind::Bytes) => {
                out.push_str("0x");
                hex(&self.column.get::<Bytes>(row)?, out);
            }
            (_, Kind::Duration) => {
                let nanos = self.column.downcast::<DurationNanosecondArray>()?.value(row);
                *out += &seconds(nanos.into());
            }
            _ => {
                let text = self.column.text(row);
                let date = NaiveDate::parse_and_remainder(&text, "%Y-%m-%d").ok();
                match self.dates.zip(date) {
                    Some((spelling, (date, time))) => {
                        *out += &format!("{}{time}", date.format(spelling))
                    }
                    None => *out += &text,
                }
            }
        }
        Ok(())
    }

    /// Appends any cell as JSON. NaN and the infinities are strings, since they are not null.
    pub fn json(&self, row: usize, out: &mut String) -> Result {
        if self.column.is_null(row) {
            out.push_str("null");
            return Ok(());
        }
        let start = out.len();
        self.text(row, out)?;
        let quoted = match self.form {
            Form::Bare(_) => out[start..].ends_with("NaN") || out[start..].ends_with("inf"),
            Form::Quoted(_) => !self.is_number(),
            Form::Nested(_) => false,
        };
        if quoted {
            let text = out.split_off(start);
            Self::json_string(&text, out);
        }
        Ok(())
    }

    pub fn json_string(text: &str, out: &mut String) {
        out.push_str(&serde_json::Value::from(text).to_string());
    }

    fn nested(&self, array: &ArrayRef, row: usize, out: &mut String) -> Result {
        if let Kind::List { item, .. } = &self.column.kind {
            let items = Column::plain((**item).clone(), array.as_list::<i64>().value(row));
            let printer = Printer::new(&items)?;
            out.push('[');
            for at in 0..items.len() {
                out.push_str(if at > 0 { "," } else { "" });
                printer.json(at, out)?;
            }
            out.push(']');
            return Ok(());
        }
        let parts = array.as_struct();
        out.push('{');
        for (at, (field, part)) in parts.fields().iter().zip(parts.columns()).enumerate() {
            out.push_str(if at > 0 { "," } else { "" });
            Self::json_string(field.name(), out);
            out.push(':');
            let part = match &self.column.kind {
                Kind::Struct(fields) => Column::plain(fields[at].kind.clone(), part.slice(row, 1)),
                _ => super::super::arrow::natural(&part.slice(row, 1), &super::Parser::default())?,
            };
            Printer::new(&part)?.json(0, out)?;
        }
        out.push('}');
        Ok(())
    }
}
