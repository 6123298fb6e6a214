//! Columns that stand in the description itself: the constants of an expression, and the rows of
//! a dataset in a cell.

use super::column::Form;
use super::session::{self, stored_as};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::{Column, ipc_text};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray};
use arrow_cast::{CastOptions, cast, cast_with_options};
use arrow_schema::DataType;
use serde::{Deserialize, Serialize};

/// The most values that are spelled out.
const SPELLED_VALUES: usize = 64;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Inline {
    /// Short, and readable. It is used only where the text gives the very same values back.
    Spelled(Vec<Option<String>>),
    Arrow(String),
}

impl Inline {
    pub fn write(array: ArrayRef, form: &Form) -> Result<Self> {
        if session::with(|session| session.is_trial) {
            return Ok(Self::Spelled(Vec::new()));
        }
        let spelled = || {
            let text = cast(&array, &DataType::Utf8).ok()?;
            let text = text.as_string::<i32>().iter().map(|text| text.map(str::to_owned));
            Some(Self::Spelled(text.collect()))
                .filter(|spelled| spelled.read(form).is_ok_and(|back| back == array.clone()))
        };
        let is_simple = array.len() <= SPELLED_VALUES && !array.data_type().is_nested();
        match is_simple.then(spelled).flatten() {
            Some(spelled) => Ok(spelled),
            None => ipc_text::write(array).map(Self::Arrow),
        }
    }

    pub fn read(&self, form: &Form) -> Result<ArrayRef> {
        match self {
            Self::Spelled(text) => {
                let exactly = CastOptions { safe: false, ..CastOptions::default() };
                cast_with_options(&StringArray::from_iter(text), &spelled_type(form), &exactly)
                    .map_err(|cause| Error::caused(ErrorKind::Format, cause))
            }
            Self::Arrow(text) => ipc_text::read(text),
        }
    }
}

fn spelled_type(form: &Form) -> DataType {
    use crate::schema::Kind;
    match form {
        Form::Values(kind @ (Kind::Bool | Kind::Number(_) | Kind::Date)) => kind.data_type(),
        Form::References { labels, .. } => spelled_type(labels),
        _ => DataType::Utf8View,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct InlineColumn {
    form: Form,
    data: Inline,
}

impl InlineColumn {
    fn write(column: &Column) -> Result<Self> {
        let (array, form) = Form::write(column)?;
        Ok(Self { data: Inline::write(array, &form)?, form })
    }

    fn read(self) -> Result<Column> {
        self.form.read(&self.data.read(&self.form)?)
    }
}

stored_as!(Column, InlineColumn);
