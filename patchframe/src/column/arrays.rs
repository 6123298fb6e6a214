//! A column of lazy arrays: a key into a catalogue of items, and the slices on each row.

use super::{Pooled, Slices};
use crate::error::Result;
use crate::source::{AnyLazy, Item, Padding};
use arrow_array::{Array, UInt32Array};
use arrow_buffer::NullBuffer;
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Clone)]
pub struct Entry {
    pub item: Item,
    pub padding: Padding,
}

#[derive(Clone)]
pub struct Arrays {
    /// Null where the array is.
    pub items: Pooled<Vec<Entry>>,
    /// Its own validity is not used.
    pub view: Slices,
}

impl Arrays {
    pub fn whole(items: Pooled<Vec<Entry>>) -> Self {
        Self { view: Slices::whole(items.at.len()), items }
    }

    pub fn collect(cells: &[Option<AnyLazy>]) -> Self {
        let (mut pool, mut known) = (Vec::new(), HashMap::new());
        let mut key = |AnyLazy { item, padding, .. }: &AnyLazy| {
            *known.entry((item.address(), *padding)).or_insert_with(|| {
                pool.push(Entry { item: item.clone(), padding: *padding });
                pool.len() as u32 - 1
            })
        };
        let at = cells.iter().map(|cell| cell.as_ref().map(&mut key)).collect();
        let views: Vec<_> = cells.iter().map(|cell| cell.as_ref().map(|cell| &cell.view)).collect();
        let view = Slices { validity: None, ..Slices::collect(Vec::new(), &views) };
        Self { items: Pooled { at, pool: Arc::new(pool) }, view }
    }

    pub fn entry(&self, row: usize) -> Option<&Entry> {
        self.items.get(row).map(|at| &self.items.pool[at])
    }

    pub fn get(&self, row: usize) -> Option<AnyLazy> {
        let Entry { item, padding } = self.entry(row)?;
        Some(AnyLazy { item: item.clone(), view: self.view.get(row), padding: *padding })
    }

    /// Each item that a row uses and that `is_wanted`, with the first such row.
    pub fn used(&self, is_wanted: impl Fn(&Item) -> bool) -> Vec<(usize, &Item)> {
        let Pooled { at, pool } = &self.items;
        // Many windows of a few files must not pay for their rows, nor a few rows for the catalogue.
        let wanted = || pool.iter().filter(|entry| is_wanted(&entry.item)).count();
        let most = if pool.len() <= at.len() { wanted() } else { at.len() };
        let (mut seen, mut last) = (HashSet::new(), None);
        let rows = at.iter().enumerate().filter_map(|(row, at)| {
            let at = at.filter(|&at| last.replace(at) != Some(at))?;
            let item = &pool[at as usize].item;
            (is_wanted(item) && seen.insert(at)).then_some((row, item))
        });
        rows.take(most).collect()
    }

    /// Each row seen through its slice. A null slice gives a null array, never the whole item.
    pub fn cut(&self, by: &Slices) -> Result<Self> {
        let validity = NullBuffer::union(self.items.at.nulls(), by.validity.as_ref());
        let view = Slices { validity: validity.clone(), ..self.view.clone() }.cut(by)?;
        let at = UInt32Array::new(self.items.at.values().clone(), validity);
        Ok(Self {
            items: Pooled { at, pool: self.items.pool.clone() },
            view: Slices { validity: None, ..view },
        })
    }

    pub fn with_padding(&self, change: impl Fn(Padding) -> Padding) -> Self {
        let changed =
            |entry: &Entry| Entry { item: entry.item.clone(), padding: change(entry.padding) };
        let Pooled { at, pool } = &self.items;
        // One batch of a large dataset must not pay for the whole catalogue.
        let items = if at.len() < pool.len() {
            let mut used = Vec::new();
            let mut key = |at: u32| {
                used.push(changed(&pool[at as usize]));
                used.len() as u32 - 1
            };
            Pooled { at: at.iter().map(|at| at.map(&mut key)).collect(), pool: Arc::new(used) }
        } else {
            Pooled { at: at.clone(), pool: Arc::new(pool.iter().map(changed).collect()) }
        };
        Self { items, view: self.view.clone() }
    }
}
