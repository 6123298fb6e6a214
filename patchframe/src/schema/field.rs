//! A field as seen at run time.

use super::reading::Reading;
use super::{Kind, Nullability, Value};
use crate::error::{Result, bail};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// The name and type of one field of a dataset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldInfo {
    pub(crate) name: Arc<str>,
    /// Its name in files.
    pub(crate) column: Arc<str>,
    pub(crate) kind: Kind,
    pub(crate) nullable: bool,
    /// Whether it is the first field of one of the schemas that a pair or a `With` is made of.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) starts_part: bool,
    /// Whether another field of its name has won a collision, so that lookups pass it over.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) shadowed: bool,
    /// Whether it was matched with the other fields of its name, so that all can become one.
    pub(crate) is_join_key: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) windowing: Option<Windowing>,
    /// The slice fields by which these arrays were cut before they were offloaded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) cut_by: Vec<Arc<str>>,
    /// If it holds the labels of an index of several fields, those fields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) parts: Vec<FieldInfo>,
    #[serde(default, skip_serializing_if = "Reading::is_plain")]
    pub(crate) reading: Reading,
}

/// What a field has to do with the windows of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Windowing {
    /// It is the planned window, or is made from it.
    Planned,
    /// It is an array that windows are meant to leave as it is.
    Uncut,
}

impl FieldInfo {
    pub(crate) fn new(name: &str, kind: Kind, nullable: bool) -> Self {
        let name: Arc<str> = name.into();
        Self {
            column: name.clone(),
            name,
            kind,
            nullable,
            starts_part: false,
            shadowed: false,
            is_join_key: false,
            windowing: None,
            cut_by: Vec::new(),
            parts: Vec::new(),
            reading: Reading::default(),
        }
    }

    pub(crate) fn of<T: Value>(name: &str) -> Self {
        Self::new(name, T::kind(), T::Null::NULLABLE)
    }

    /// The field's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it may hold nulls.
    pub fn is_nullable(&self) -> bool {
        self.nullable
    }

    /// Whether every value of it is a `T`.
    pub fn is<T: Value>(&self) -> bool {
        T::kind().accepts(&self.kind) && (T::Null::NULLABLE || !self.nullable)
    }

    /// Its type, written much as a struct would declare it.
    pub fn type_name(&self) -> String {
        match self.nullable {
            true => format!("Option<{}>", self.kind),
            false => self.kind.to_string(),
        }
    }

    pub(crate) fn is_composite(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Its name in files, and then its aliases.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &str> {
        [&self.column].into_iter().chain(&self.reading.aliases).map(|name| &**name)
    }

    pub(crate) fn is_planned(&self) -> bool {
        self.windowing == Some(Windowing::Planned)
    }

    pub(crate) fn is_uncut(&self) -> bool {
        self.windowing == Some(Windowing::Uncut)
    }

    /// The position of the one field called `name`.
    pub(crate) fn find(fields: &[Self], name: &str) -> Result<usize> {
        let mut found =
            (0..fields.len()).filter(|&at| !fields[at].shadowed && *fields[at].name == *name);
        match (found.next(), found.next()) {
            (Some(at), None) => Ok(at),
            (Some(_), Some(_)) => {
                bail!(Conflict, "both sides have a field `{name}`; settle it with `on_collision`")
            }
            (None, _) => {
                let names: Vec<_> = fields.iter().filter(|f| !f.shadowed).map(Self::name).collect();
                bail!(SchemaMismatch, "there is no field `{name}` among {}", names.join(", "))
            }
        }
    }
}

impl fmt::Display for FieldInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.type_name())
    }
}
