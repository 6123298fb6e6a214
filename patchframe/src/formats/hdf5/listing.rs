//! The arrays that a file holds or links to.

use super::container::Container;
use super::group::Located;
use super::links::Links;
use crate::error::Result;
use crate::io::file::{DataFile, OpenFile};
use std::collections::BTreeMap;
use std::path::Path;

/// Their paths, in order. A link that cannot be followed is listed, so that opening it tells why.
pub fn variables(file: &Path, open: OpenFile, links: &Links) -> Result<Vec<String>> {
    let container = Container::open(&open)?;
    let leaves = container.leaves(container.superblock.root)?;
    drop(open);
    let (mut paths, mut known) = (Vec::new(), BTreeMap::new());
    for (path, leaf) in leaves {
        let Located::Elsewhere(name, target) = leaf else {
            paths.push(path);
            continue;
        };
        let list = |(name, target): &(String, String)| {
            below(&links.through(file, &path)?.resolve(name)?, target, links)
        };
        match known.entry((name, target)).or_insert_with_key(list) {
            Ok(rests) if paths.len() + rests.len() <= crate::limits::LINKED_PARTS => {
                paths.extend(
                    rests
                        .iter()
                        .map(|rest| format!("{path}/{rest}").trim_end_matches('/').to_owned()),
                );
            }
            _ => paths.push(path),
        }
    }
    paths.sort();
    Ok(paths)
}

/// The paths from `target` to the arrays and links at or below it.
fn below(file: &Path, target: &str, links: &Links) -> Result<Vec<String>> {
    let open = DataFile::open(file, links.access())?.acquire()?;
    let container = Container::open(&open)?;
    match container.find(target)? {
        Some(object) => Ok(container.leaves(object.address)?.into_keys().collect()),
        None => Ok(vec![String::new()]),
    }
}
