//! Folders, which in a bucket are the prefixes that keys share.

use super::cache::BLOCK;
use super::location::{Location, stamp_of};
use crate::error::{Result, ensure};
use crate::io::storage::{Age, Entry, Member, Stamp, no_object};
use futures_util::{StreamExt, TryStreamExt};
use std::path::Path;
use std::time::Instant;

/// A web server lists nothing, so a folder there is known by the file that describes it: a Zarr
/// node's, or a saved dataset's.
const DESCRIPTIONS: [&str; 4] = ["zarr.json", ".zarray", ".zgroup", "patchframe.json"];

enum Found {
    File(Stamp),
    Folder,
    Nothing,
}

pub fn stamp(url: &Path, age: Age) -> Result<Option<Stamp>> {
    match Location::of(url)?.find(age, 1)? {
        Found::File(stamp) => Ok(Some(stamp)),
        Found::Folder => Ok(None),
        Found::Nothing => Err(no_object()),
    }
}

/// The object at exactly this URL, if there is one.
#[cfg(feature = "zarr")]
pub fn object_stamp(url: &Path) -> Result<Option<Stamp>> {
    Ok(Location::of(url)?.look(Age::Fresh, 1)?.map(|version| version.stamp))
}

pub fn is_file(url: &Path) -> Result<bool> {
    let here = Location::of(url)?;
    if let Some(is_folder) = here.listed() {
        return Ok(!is_folder);
    }
    Ok(match here.look(Age::Fresh, BLOCK) {
        Ok(None) => false,
        Err(error) if !here.store.is_web() => return Err(error),
        _ => matches!(here.find(Age::Fresh, BLOCK)?, Found::File(_)),
    })
}

pub fn is_dir(url: &Path) -> Result<bool> {
    let here = Location::of(url)?;
    here.listed().map_or_else(|| Ok(matches!(here.find(Age::Fresh, BLOCK)?, Found::Folder)), Ok)
}

pub fn entries(url: &Path) -> Result<Vec<Entry>> {
    let here = Location::of(url)?;
    ensure!(
        !here.store.is_web(),
        Unsupported,
        "a web server cannot list a folder; name each file, or the `variable` of a Zarr group"
    );
    // This follows the listing through all its pages.
    let listing =
        here.wait(|store, key| async move { store.list_with_delimiter(Some(&key)).await })?;
    let files = listing.objects.into_iter().map(|object| (object.location, false));
    let folders = listing.common_prefixes.into_iter().map(|key| (key, true));
    let (now, mut listed, mut entries) = (Instant::now(), here.store.listed.lock(), Vec::new());
    // Some tools mark a folder with an empty object of its own name.
    let mut keys: Vec<_> = folders.chain(files).filter(|it| it.0.as_ref() != here.key).collect();
    keys.sort_by(|a, b| a.0.cmp(&b.0));
    keys.dedup_by(|a, b| a.0 == b.0);
    for (key, is_dir) in keys {
        listed.insert(key.as_ref(), (is_dir, now));
        let entry = |name: &str| Entry { name: name.into(), is_dir, is_dangling: false };
        entries.extend(key.filename().map(entry));
    }
    Ok(entries)
}

pub fn files_below(url: &Path, most: usize) -> Result<Option<Vec<Member>>> {
    let here = Location::of(url)?;
    if here.store.is_web() {
        return Ok(None);
    }
    let objects: Vec<_> = here.wait(move |store, key| {
        store.list(Some(&key)).take(most.saturating_add(1)).try_collect()
    })?;
    let member = |object: &object_store::ObjectMeta| {
        let name = object.location.as_ref().strip_prefix(&here.key)?.trim_start_matches('/');
        // An empty object may only mark a folder.
        (object.size > 0).then(|| Member { name: name.into(), stamp: Some(stamp_of(object)) })
    };
    Ok((objects.len() <= most).then(|| objects.iter().filter_map(member).collect()))
}

impl Location {
    /// Whether a recent listing showed it to be a folder, or a file.
    fn listed(&self) -> Option<bool> {
        let (is_folder, at) = *self.store.listed.lock().get(&self.key)?;
        (at.elapsed() < self.most_age(Age::Recent)).then_some(is_folder)
    }

    fn find(&self, age: Age, lead: u64) -> Result<Found> {
        let object = self.look(age, lead);
        // Some stores give an empty object for a folder, and web servers a page or a refusal.
        let may_be_folder = match &object {
            Ok(Some(version)) => version.stamp.len == 0,
            Ok(None) => true,
            Err(_) => self.store.is_web(),
        };
        if may_be_folder && (self.listed() == Some(true) || self.holds_anything()?) {
            self.store.listed.lock().insert(&self.key, (true, Instant::now()));
            return Ok(Found::Folder);
        }
        Ok(object?.map_or(Found::Nothing, |version| Found::File(version.stamp)))
    }

    fn holds_anything(&self) -> Result<bool> {
        if self.store.is_web() {
            let ask = |name| self.child(name).ask(self.most_age(Age::Fresh), BLOCK);
            return Ok(DESCRIPTIONS.map(ask).iter().any(|it| matches!(it.wait().0, Ok(Some(_)))));
        }
        let first = self.wait(|store, key| async move { store.list(Some(&key)).try_next().await });
        Ok(first?.is_some() || self.key.is_empty())
    }
}
