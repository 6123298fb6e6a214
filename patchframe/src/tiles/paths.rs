//! Finds the files of a scan, and orders their names.

use super::record::text_of;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::formats::Formats;
use crate::source::ItemKey;
use std::cmp::Ordering;
use std::path::{Path, PathBuf};

/// Adds the file at `path`, the files of known formats below a folder, or what a glob matches.
pub fn find(path: &Path, formats: &Formats, found: &mut Vec<PathBuf>) -> Result {
    let before = found.len();
    let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists());
    for path in pattern.map_or_else(|| Ok(vec![path.to_owned()]), matches)? {
        if path.is_dir() && !formats.knows_suffix(&path) {
            let below = Path::new(&glob::Pattern::escape(text_of(&path)?)).join("**/*");
            found.extend(
                matches(text_of(&below)?)?.into_iter().filter(|it| formats.knows_suffix(it)),
            );
        } else {
            found.push(path);
        }
    }
    let lacks =
        if pattern.is_some() { "matches no file" } else { "holds no file with a known suffix" };
    ensure!(found.len() > before, InvalidArgument, "{} {lacks}", path.display());
    Ok(())
}

/// Hidden files match only a pattern that spells out their dot.
fn matches(pattern: &str) -> Result<Vec<PathBuf>> {
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(pattern, options);
    let paths =
        paths.map_err(|cause| Error::caused(ErrorKind::InvalidArgument, cause).in_file(pattern))?;
    paths.map(|path| path.map_err(|cause| Error::caused(ErrorKind::Io, cause))).collect()
}

/// Gives a file one absolute path, however its folder was spelt.
#[derive(Default)]
pub struct Folders(foldhash::HashMap<PathBuf, PathBuf>);

impl Folders {
    pub fn settle(&mut self, key: ItemKey) -> ItemKey {
        let ItemKey::Path(path) = &key else { return key };
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return key };
        if !self.0.contains_key(folder) {
            self.0.insert(folder.into(), folder.canonicalize().unwrap_or_else(|_| folder.into()));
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
            if word[0].is_ascii_digit() { (b'0', digits.len(), digits) } else { (word[0], 0, word) }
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
