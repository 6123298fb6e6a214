//! The order of files that do not say where they lie.

use super::paths::by_name;
use super::record::Record;
use crate::source::ItemKey;
use foldhash::HashMap;
use std::cmp::Ordering;

/// The place of each file in the order given. Empty while that is the order of their names.
#[derive(Default)]
pub struct Order(HashMap<ItemKey, usize>);

pub fn is_by_name<'a>(keys: impl Iterator<Item = &'a ItemKey>) -> bool {
    keys.is_sorted_by(|a, b| by_name(a, b).is_le())
}

/// Two neighbours which show that a list was sorted as text, as a shell sorts `f10` before `f9`.
pub fn sorted_as_text(keys: &[ItemKey]) -> Option<&[ItemKey; 2]> {
    let is_as_text =
        keys.is_sorted_by(|a, b| matches!((a, b), (ItemKey::Path(a), ItemKey::Path(b)) if a < b));
    keys.array_windows().find(|[a, b]| is_as_text && by_name(a, b).is_gt())
}

impl Order {
    /// That of an archive, with `places` files before each of those that are `lost`.
    pub fn of(records: &[Record], lost: &[ItemKey], places: &[usize]) -> Self {
        let mut order = Self::default();
        if !places.is_empty() || !is_by_name(records.iter().map(|record| &record.key)) {
            let mut lost = lost.iter().zip(places).peekable();
            for (at, record) in records.iter().enumerate() {
                while let Some((key, _)) = lost.next_if(|(_, place)| **place <= at) {
                    order.push(key);
                }
                order.push(&record.key);
            }
            lost.for_each(|(key, _)| order.push(key));
        }
        order
    }

    /// Puts `listed` after the files that are here, unless all can stay in the order of their names.
    pub fn extend<'a>(&mut self, here: impl Iterator<Item = &'a ItemKey>, listed: &[ItemKey]) {
        if self.is_by_name() {
            if is_by_name(listed.iter()) {
                return;
            }
            let mut here: Vec<_> = here.collect();
            here.sort_by(|a, b| by_name(a, b));
            here.into_iter().for_each(|key| self.push(key));
        }
        listed.iter().for_each(|key| self.push(key));
    }

    /// A file takes the place of a folder above it, which could not be listed before.
    fn push(&mut self, key: &ItemKey) {
        let folder = match key {
            ItemKey::Path(path) => {
                path.ancestors().find_map(|it| self.0.get(&ItemKey::Path(it.into())))
            }
            _ => self.0.get(key),
        };
        let place = folder.copied().unwrap_or(self.0.len());
        self.0.insert(key.clone(), place);
    }

    pub fn is_by_name(&self) -> bool {
        self.0.is_empty()
    }

    pub fn compare(&self, a: &ItemKey, b: &ItemKey) -> Ordering {
        let place = |key| self.0.get(key).copied().unwrap_or(usize::MAX);
        place(a).cmp(&place(b)).then_with(|| by_name(a, b))
    }
}
