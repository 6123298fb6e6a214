//! A field that points at a row of another dataset.

use super::value::{FromField, present};
use super::{Column, Identity, Key, Kind, Labels, Scalar, Schema};
use crate::error::{Result, ensure};
use arrow_array::UInt32Array;
use std::fmt;

/// The index value of a row of `S`. In a table file it is written as that index value.
///
/// A reference that a plan made also knows which dataset it points into, and fits no other. One
/// that you write down fits any dataset of `S` that has the index value.
pub struct Ref<S: Schema> {
    label: S::Index,
    identity: Option<Identity>,
}

impl<S: Schema> Ref<S> {
    /// Points at the row with this index value.
    pub fn new(label: impl Into<S::Index>) -> Self {
        Self { label: label.into(), identity: None }
    }

    /// The index value pointed at.
    pub fn label(&self) -> &S::Index {
        &self.label
    }

    /// Like [`label`](Self::label), by value.
    pub fn into_label(self) -> S::Index {
        self.label
    }
}

impl<S: Schema<Index: Clone>> Clone for Ref<S> {
    fn clone(&self) -> Self {
        Self { label: self.label.clone(), identity: self.identity }
    }
}

impl<S: Schema<Index: PartialEq>> PartialEq for Ref<S> {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label
    }
}

impl<S: Schema<Index: fmt::Debug>> fmt::Debug for Ref<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ref").field(&self.label).finish()
    }
}

impl Column {
    /// References to these labels.
    pub(crate) fn referring(self, identity: Option<Identity>) -> Self {
        let at = UInt32Array::new((0..self.len() as u32).collect(), self.validity());
        Self::refs(at, Labels::new(identity, self))
    }
}

present!([S: Schema] Ref<S> => Vec<Self> {
    fn kind() -> Kind {
        Kind::Ref(Box::new(S::Index::kind()))
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let (mut identity, mut mixed) = (None, false);
        let labels = values.map(|value| {
            let value = value?;
            identity = identity.or(value.identity);
            mixed |= value.identity.is_some_and(|own| Some(own) != identity);
            Some(value.label)
        });
        let labels = S::Index::collect(labels.collect::<Vec<_>>().into_iter())?;
        ensure!(!mixed, ForeignPlan, "the references point into different datasets");
        Ok(labels.referring(identity))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        let refs = column.as_refs()?;
        let label = refs.pool.column().get(refs.at.value(row) as usize)?;
        Ok(Self { label, identity: refs.pool.identity() })
    }
});
impl<S: Schema> Scalar for Ref<S> {}
impl<S: Schema> Key for Ref<S> {
    type Labels = FromField;
}
