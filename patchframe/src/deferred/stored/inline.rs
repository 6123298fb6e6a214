//! Columns that stand in the description itself: the constants of an expression, and the rows of
//! a dataset in a cell.

use super::column::Form;
use super::session::{self, stored_as};
use crate::column::arrow::spelled;
use crate::error::Result;
use crate::expr::eval::parse;
use crate::schema::{Column, Kind, ipc_text};
use arrow_array::{Array, ArrayRef, StringViewArray};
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
            let text = spelled(&array).ok()?;
            let text = text.iter().map(|text| text.map(str::to_owned));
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
                parse(&StringViewArray::from_iter(text), spelled_kind(form))?.array().cloned()
            }
            Self::Arrow(text) => ipc_text::read(text),
        }
    }
}

fn spelled_kind(form: &Form) -> &Kind {
    match form {
        Form::Values(kind @ (Kind::Bool | Kind::Number(_) | Kind::Date)) => kind,
        Form::References { labels, .. } => spelled_kind(labels),
        _ => &Kind::Text,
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
