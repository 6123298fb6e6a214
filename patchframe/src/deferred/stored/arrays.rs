//! Lazy arrays as a struct: how each is opened, the name of its item, and the slice in view.

use super::session;
use super::slices::{self, Bounds, Members, as_struct, gather, member};
use crate::column::{Arrays, Entry, Pooled};
use crate::dims::Span;
use crate::error::{Result, error};
use crate::source::{Item, ItemKey, Opener, Padding};
use arrow_array::builder::StringViewBuilder;
use arrow_array::{Array, ArrayRef, StringViewArray, UInt32Array};
use arrow_select::take::take;
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

const OPENING: &str = "opening";
const ITEM: &str = "item";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    /// Each row gives a position among these.
    openings: Vec<Opening>,
    view: Vec<Bounds>,
}

/// What the rows that differ only in their item and their view have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Opening {
    /// A position among the description's sources.
    source: usize,
    item: Naming,
    padding: Padding,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Naming {
    Path,
    Text,
    Number,
    Derived,
}

/// Items that no row uses are left out, so they need not be portable.
pub fn write(Arrays { items, view }: &Arrays) -> Result<(ArrayRef, Catalogue)> {
    let (mut openings, mut numbers, mut used) = (Vec::new(), HashMap::new(), HashMap::new());
    let (mut opening_of, mut names) = (Vec::new(), StringViewBuilder::new());
    let mut place = |row: usize, at: u32| -> Result<u32> {
        if let Some(&known) = used.get(&at) {
            return Ok(known);
        }
        let Entry { item, padding } = &items.pool[at as usize];
        let source = source_number(item).map_err(|error| error.at_position(row))?;
        let (naming, name) = name(item).map_err(|error| error.at_position(row))?;
        let opening = Opening { source, item: naming, padding: *padding };
        opening_of.push(*numbers.entry(opening).or_insert_with(|| {
            openings.push(opening);
            openings.len() as u32 - 1
        }));
        names.append_value(name);
        used.insert(at, opening_of.len() as u32 - 1);
        Ok(opening_of.len() as u32 - 1)
    };
    let rows = items.at.iter().enumerate().map(|(row, at)| at.map(|at| place(row, at)).transpose());
    let rows = rows.collect::<Result<UInt32Array>>()?;
    let mut members: Members = vec![
        (OPENING.into(), take(&UInt32Array::from(opening_of), &rows, None)?),
        (ITEM.into(), take(&names.finish(), &rows, None)?),
    ];
    let view = slices::write(view, &mut members);
    Ok((gather(members, rows.nulls().cloned())?, Catalogue { openings, view }))
}

pub fn source_number(item: &Item) -> Result<usize> {
    let source = item.descriptor();
    source.recipe()?;
    Ok(session::with(|session| {
        session.written.extend(item.derived().is_none().then(|| item.clone()));
        *session.numbers.entry(source.id()).or_insert_with(|| {
            session.sources.push(source.clone());
            session.sources.len() - 1
        })
    }))
}

fn relocated(path: &std::path::Path) -> std::path::PathBuf {
    let relocate = session::with(|session| session.relocate.clone());
    relocate.map_or_else(|| path.to_owned(), |relocate| relocate(path))
}

pub fn name(item: &Item) -> Result<(Naming, Cow<'_, str>)> {
    Ok(match item.key() {
        _ if item.derived().is_some() => (Naming::Derived, super::derived::write(item)?.into()),
        ItemKey::Path(path) => {
            let text = relocated(path).into_os_string().into_string();
            let refusal = |_| error!(Unsaveable, "its path is not Unicode").in_file(path);
            (Naming::Path, text.map_err(refusal)?.into())
        }
        ItemKey::Text(text) => (Naming::Text, text.into()),
        ItemKey::Number(number) => (Naming::Number, number.to_string().into()),
    })
}

pub fn read(array: &ArrayRef, Catalogue { openings, view }: &Catalogue) -> Result<Arrays> {
    let array = as_struct(array)?;
    let numbers = member::<UInt32Array>(array, OPENING)?;
    let names = member::<StringViewArray>(array, ITEM)?;
    let (mut pool, mut known) = (Vec::new(), HashMap::new());
    let mut place = |row: usize| -> Result<u32> {
        let (number, name) = (numbers.value(row), names.value(row));
        if let Some(&at) = known.get(&(number, name)) {
            return Ok(at);
        }
        let missing = || error!(Format, "there is no opening number {number}").at_position(row);
        let opening = openings.get(number as usize).ok_or_else(missing)?;
        pool.push(Entry {
            item: item(opening.source, opening.item, name)?,
            padding: opening.padding,
        });
        known.insert((number, name), pool.len() as u32 - 1);
        Ok(pool.len() as u32 - 1)
    };
    let at = (0..array.len()).map(|row| array.is_valid(row).then(|| place(row)).transpose());
    let at = at.collect::<Result<_>>()?;
    let view = slices::read(view, array, Span::WHOLE)?;
    Ok(Arrays { items: Pooled { at, pool: Arc::new(pool) }, view })
}

pub fn item(source: usize, naming: Naming, name: &str) -> Result<Item> {
    let key = match naming {
        Naming::Derived => return super::derived::read(name),
        Naming::Path => ItemKey::Path(relocated(name.as_ref())),
        Naming::Text => ItemKey::Text(name.into()),
        Naming::Number => {
            ItemKey::Number(name.parse().map_err(|_| error!(Format, "{name:?} is not a number"))?)
        }
    };
    let opener = opener(source)?;
    Ok(session::with(|session| {
        session.items.entry((source, key.clone())).or_insert_with(|| Item::new(opener, key)).clone()
    }))
}

fn opener(source: usize) -> Result<Arc<dyn Opener>> {
    if let Some(known) = session::with(|session| session.openers.get(&source).cloned()) {
        return Ok(known);
    }
    let (registry, descriptor) =
        session::with(|session| (session.registry.clone(), session.sources.get(source).cloned()));
    let descriptor = descriptor.ok_or_else(|| error!(Format, "there is no source {source}"))?;
    let opener = registry.opener(&descriptor)?;
    session::with(|session| session.openers.insert(source, Arc::clone(&opener)));
    Ok(opener)
}
