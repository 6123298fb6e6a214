//! Spells the paths of a scan one way, and orders them.

use crate::io::place;
use crate::source::ItemKey;
use std::cmp::Ordering;
use std::path::{PathBuf, is_separator};

/// Gives a file one absolute path, however its folder was spelt.
#[derive(Default)]
pub struct Folders(foldhash::HashMap<PathBuf, PathBuf>);

impl Folders {
    pub fn resolve(&mut self, key: ItemKey) -> ItemKey {
        let ItemKey::Path(path) = &key else { return key };
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return key };
        if !self.0.contains_key(folder) {
            self.0
                .insert(folder.into(), place::canonical(folder).unwrap_or_else(|_| folder.into()));
        }
        ItemKey::Path(self.0[folder].join(name))
    }
}

/// Orders names with their numbers compared as numbers, so that `f9` comes before `f10`.
pub fn by_name(a: &ItemKey, b: &ItemKey) -> Ordering {
    fn bytes(key: &ItemKey) -> &[u8] {
        match key {
            ItemKey::Path(path) => path.as_os_str().as_encoded_bytes(),
            ItemKey::Text(text) => text.as_bytes(),
            ItemKey::Number(_) => &[],
        }
    }
    fn words(name: &[u8]) -> impl Iterator<Item = (u8, usize, &[u8])> {
        name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|word| {
            let digits = &word[word.iter().take_while(|&&digit| digit == b'0').count()..];
            match word[0] {
                b'0'..=b'9' => (b'0', digits.len(), digits),
                // A backslash would sort elsewhere, and so join the files in another order.
                byte if is_separator(byte.into()) => (b'/', 0, &[][..]),
                byte => (byte, 0, word),
            }
        })
    }
    if let (ItemKey::Number(a), ItemKey::Number(b)) = (a, b) {
        return a.cmp(b);
    }
    let (a, b) = (bytes(a), bytes(b));
    // Names in one folder share most of their length.
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let from = a[..shared].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
    words(&a[from..]).cmp(words(&b[from..])).then_with(|| a.cmp(b))
}
