//! Enums as fields. A column holds each variant's position.

use super::value::{AnyTable, FromField, Storable};
use super::{Column, Key, Kind, ListItem, Present, Required, Scalar, Value};
use crate::batch::Stacker;
use crate::error::{Error, Result, error};
use arrow_array::UInt32Array;
use hashbrown::HashMap;
use ndarray::Array1;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// What a derived enum declares.
#[doc(hidden)]
pub struct Variants {
    pub labels: &'static [&'static str],
    /// The discriminants, or nothing if the enum writes none.
    pub codes: &'static [i64],
    pub aliases: &'static [(&'static str, u32)],
    pub other: Option<u32>,
    pub writes_codes: bool,
}

/// The labels of an enum, and how files may spell them. Enums with equal labels are one type.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Categories(Arc<Details>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Details {
    labels: Vec<String>,
    codes: Vec<i64>,
    aliases: Vec<(String, u32)>,
    other: Option<u32>,
    writes_codes: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Written {
    Labels(Vec<String>),
    Details(Details),
}

impl From<Categories> for Written {
    fn from(Categories(all): Categories) -> Self {
        match all.codes.is_empty() && all.aliases.is_empty() && all.other.is_none() {
            true => Self::Labels(all.labels.clone()),
            false => Self::Details(Details::clone(&all)),
        }
    }
}

impl TryFrom<Written> for Categories {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let all = match written {
            Written::Labels(labels) => Details { labels, ..Details::default() },
            Written::Details(all) => all,
        };
        let mut named = all.aliases.iter().map(|alias| alias.1).chain(all.other);
        let is_sound = named.all(|at| (at as usize) < all.labels.len())
            && [0, all.labels.len()].contains(&all.codes.len());
        is_sound.then(|| Self(all.into())).ok_or("an enum's details do not fit its labels")
    }
}

impl From<&Variants> for Categories {
    fn from(&Variants { labels, codes, aliases, other, writes_codes }: &Variants) -> Self {
        let labels = labels.iter().map(|&label| label.into()).collect();
        let aliases = aliases.iter().map(|&(alias, at)| (alias.into(), at)).collect();
        Self(Details { labels, codes: codes.into(), aliases, other, writes_codes }.into())
    }
}

impl Categories {
    /// The class number of the variant at a position.
    pub fn code(&self, at: u32) -> i64 {
        self.0.codes.get(at as usize).copied().unwrap_or(at.into())
    }

    /// The discriminants, if the enum writes any.
    pub fn codes(&self) -> &[i64] {
        &self.0.codes
    }

    /// The position of the variant that stands for every unknown value.
    pub fn other(&self) -> Option<u32> {
        self.0.other
    }

    pub fn writes_codes(&self) -> bool {
        self.0.writes_codes
    }

    /// The same enum, written as codes if it has any, or as labels.
    pub fn written_as(&self, codes: bool) -> Self {
        let writes_codes = codes && !self.0.codes.is_empty();
        Self(Details { writes_codes, ..Details::clone(&self.0) }.into())
    }

    /// Each label and alias, with its variant's position.
    pub fn spellings(&self) -> impl Iterator<Item = (&str, u32)> {
        let aliases = self.0.aliases.iter().map(|(alias, at)| (&**alias, *at));
        self.0.labels.iter().map(String::as_str).zip(0..).chain(aliases)
    }

    /// Finds the position that a label, an alias or else a code stands for.
    pub fn finder(&self) -> impl Fn(&str) -> Option<u32> {
        let spelt: HashMap<_, _> = self.spellings().collect();
        let coded: HashMap<_, _> = self.codes().iter().copied().zip(0_u32..).collect();
        move |text| {
            // pandas writes the integers of a column that has gaps as `5.0`.
            let code = || coded.get(&text.trim().trim_end_matches(".0").parse::<i64>().ok()?);
            spelt.get(text).or_else(|| spelt.get(text.trim())).or_else(code).copied()
        }
    }
}

impl std::ops::Deref for Categories {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0.labels
    }
}

impl PartialEq for Categories {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl fmt::Debug for Categories {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A variant's position in its enum. It batches as a class number.
#[doc(hidden)]
pub struct Category(pub u32);

impl Category {
    pub fn unknown(self) -> Error {
        error!(SchemaMismatch, "the enum has no variant number {}", self.0)
    }
}

impl Storable for Category {}
impl Present for Category {}
impl Scalar for Category {}
impl ListItem for Category {}
impl Key for Category {
    type Labels = FromField;
}

impl Value for Category {
    type Present = Self;
    type Null = Required;
    type Loaded = Self;
    type Batch = Array1<i64>;
    type Place = AnyTable;

    fn kind() -> Kind {
        u32::kind()
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        u32::collect(values.map(|value| value.map(|value| value.0)))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        u32::read(column, row).map(Self)
    }

    fn load(column: &Column, row: usize) -> Result<Self> {
        Self::read(column, row)
    }

    fn stack(column: &Column, _: &mut Stacker) -> Result<Array1<i64>> {
        let Kind::Category(variants) = &column.kind else { return column.mismatch("an enum") };
        Ok(column.downcast::<UInt32Array>()?.values().iter().map(|&at| variants.code(at)).collect())
    }
}
