//! The fields and the index of a dataset, without its rows.

use super::cursor::{Cursor, Slot};
use super::record::View;
use super::{FieldInfo, Kind, RowId, Schema, Value};
use crate::error::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::any::TypeId;
use std::cell::RefCell;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub fields: Vec<FieldInfo>,
    pub index: Option<usize>,
}

thread_local! {
    /// What [`Declaring`] has seen: each field's position and kind.
    static DECLARED: RefCell<Vec<(usize, Kind)>> = const { RefCell::new(Vec::new()) };
}

/// The view that notes the kind which a schema declares for each field.
enum Declaring {}

impl View for Declaring {
    type Handle<T: Value> = Slot;

    fn handle<T: Value>(slot: Slot) -> Slot {
        let kind = T::kind();
        DECLARED.with_borrow_mut(|declared| declared.push((slot.index as usize, kind)));
        slot
    }

    fn slot<T: Value>(slot: Slot) -> Slot {
        slot
    }
}

impl Signature {
    /// Whether verbs that were checked against this signature can run on rows of `found`.
    pub fn accepts(&self, found: &Self) -> bool {
        let fits = |(own, found): (&FieldInfo, &FieldInfo)| {
            (&own.name, own.shadowed) == (&found.name, found.shadowed)
                && (own.kind.accepts(&found.kind) || found.kind.accepts(&own.kind))
        };
        self.index == found.index
            && self.fields.len() == found.fields.len()
            && self.fields.iter().zip(&found.fields).all(fits)
    }

    pub fn require(&self, found: &Self) -> Result {
        ensure!(self.accepts(found), SchemaMismatch, "expected rows of {self}, found {found}");
        Ok(())
    }

    /// Refuses fields that are not those of `S`, in its order. An error lists every mismatch.
    /// Gives the position of each, with the kind that `S` declares.
    pub fn check<S: Schema>(&self) -> Result<Vec<(usize, Kind)>> {
        let slot = &|at| Slot { scope: 0, index: at as u32 };
        let (mut cursor, mut names) = (Cursor { fields: &self.fields, slot, at: 0 }, Vec::new());
        S::slots::<Declaring>(S::handles::<Declaring>(&mut cursor), &mut names);
        let mut mismatches = Vec::new();
        // A collision policy can give the fields of one side of a pair a prefix.
        let is_pair = self.fields.iter().skip(1).any(|field| field.starts_part);
        let declared = DECLARED.take();
        for &(at, ref kind) in &declared {
            let name = names.iter().find(|(_, slot)| slot.index as usize == at);
            let name = name.map_or("", |(name, _)| &**name);
            let in_place = self.fields.get(at).filter(|found| is_pair || *found.name == *name);
            let namesake = self.fields.iter().find(|found| *found.name == *name);
            match in_place.or(namesake) {
                None => mismatches.push(format!("there is no field `{name}`")),
                Some(found) if *found.name != *name && !(is_pair && found.name.ends_with(name)) => {
                    mismatches.push(format!("found `{}` in the place of `{name}`", found.name));
                }
                Some(found) if !kind.accepts(&found.kind) => {
                    mismatches.push(format!("field `{name}` is `{}`, not `{kind}`", found.kind));
                }
                Some(_) if in_place.is_none() => {
                    mismatches.push(format!("field `{name}` is in another place"));
                }
                Some(_) => {}
            }
        }
        let is_extra = |(at, field): &(usize, &FieldInfo)| match is_pair || names.len() < cursor.at
        {
            true => *at >= cursor.at,
            false => names.iter().all(|(name, _)| **name != *field.name),
        };
        let extra = self.fields.iter().enumerate().filter(is_extra).map(|(_, field)| field);
        mismatches.extend(extra.map(|field| format!("field `{}` is one too many", field.name)));
        let wanted = S::Index::kind();
        let is_indexed = match self.index.and_then(|at| self.fields.get(at)) {
            Some(index) => wanted.accepts(&index.kind),
            None => wanted == Kind::Any || TypeId::of::<S::Index>() == TypeId::of::<RowId>(),
        };
        if !is_indexed {
            mismatches.push(format!("the index is not `{}`", std::any::type_name::<S::Index>()));
        }
        ensure!(mismatches.is_empty(), SchemaMismatch, "{}", mismatches.join("; "));
        Ok(declared)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = |(at, field): (usize, &FieldInfo)| match self.index == Some(at) {
            true => format!("{field} (index)"),
            false => field.to_string(),
        };
        let fields: Vec<_> = self.fields.iter().enumerate().map(field).collect();
        write!(f, "{{ {} }}", fields.join(", "))
    }
}
