//! Which of an array's files were there, so that a lost chunk is not taken for an unwritten one.
//!
//! A *file* is a chunk or, if there are any, a shard. A shard's index says which of its own chunks
//! were written.

use super::metadata::Metadata;
use super::node::Array;
use crate::array::{Shape, for_each_index};
use crate::error::{Result, Warning, WarningKind, ensure};
use crate::formats::references::Patience;
use crate::io::storage::{Member, Stamp};
use crate::io::{place, remote};
use crate::source::ArrayInfo;
use crate::util::parallel;
use crate::util::process::PerProcess;
use crate::util::url::is_web;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::hash::BuildHasher;
use std::path::Path;

pub struct Census {
    /// The files along each dimension.
    counts: Shape,
    listed: Listed,
    /// A digest of the stamp of each file that has been read, by its number.
    read: PerProcess<Mutex<HashMap<usize, u64>>>,
}

/// The files that were there when the array was opened.
enum Listed {
    All,
    /// Their numbers, ascending.
    Some(Vec<usize>),
    Unknown,
}

impl Census {
    /// A store that cannot be listed can still be read, so that is no error.
    pub fn take(folder: &Path, metadata: &Metadata) -> Self {
        let (counts, most) = (file_counts(metadata), Patience::Opening.most_files(folder));
        let mut census = Self { counts, listed: Listed::Unknown, read: PerProcess::new() };
        let files = match is_web(folder) {
            true => ask_for_each(folder, metadata, most),
            // The description and its attributes are files too.
            false => place::files_below(folder, most + 2),
        };
        let (Ok(Some(files)), Some(total)) = (files, total(&census.counts)) else { return census };
        let indexes = files.iter().filter_map(|it| metadata.keys.index(&it.name, &census.counts));
        let mut numbers: Vec<_> = indexes.map(|index| census.number(&index)).collect();
        numbers.sort_unstable();
        census.listed = if numbers.len() == total { Listed::All } else { Listed::Some(numbers) };
        census
    }

    /// Counts the absent files in `info`, and warns of any.
    pub fn report(&self, folder: &Path, is_sharded: bool, info: &mut ArrayInfo) {
        let total = total(&self.counts).unwrap_or(0);
        let absent = match &self.listed {
            Listed::All => 0,
            Listed::Some(present) => total - present.len(),
            Listed::Unknown => return,
        };
        info.condition.absent_chunks = Some(absent as u64);
        if absent > 0 {
            let (folder, files) = (
                folder.components().as_path().display(),
                if is_sharded { "shards" } else { "chunks" },
            );
            let message = format!(
                "{folder}: {absent} of {total} {files} are absent, and read as the fill value"
            );
            info.condition.warnings.push(Warning::new(WarningKind::AbsentChunks, message));
        }
    }

    fn number(&self, index: &[usize]) -> usize {
        let along = index.iter().zip(&self.counts);
        along.fold(0, |number, (&at, &count)| number.wrapping_mul(count).wrapping_add(at))
    }

    /// Whether the file at `index` has been seen.
    pub fn was_there(&self, index: &[usize]) -> bool {
        let number = self.number(index);
        match &self.listed {
            Listed::All => true,
            Listed::Some(present) if present.binary_search(&number).is_ok() => true,
            _ => self.read.lock().contains_key(&number),
        }
    }

    /// Holds the file at `index`, which is `now` present or not, to what was seen of it. One that
    /// has arrived is welcome, since nothing is kept of an absent one.
    pub fn expect(&self, index: &[usize], now: Option<Stamp>) -> Result {
        let Some(Stamp { len, version }) = now else {
            ensure!(
                !self.was_there(index),
                Changed,
                "it has been removed since the array was opened"
            );
            return Ok(());
        };
        let now = foldhash::quality::FixedState::default().hash_one((len, version));
        let first = *self.read.lock().entry(self.number(index)).or_insert(now);
        ensure!(
            first == now,
            Changed,
            "it has changed since it was first read; open the array again"
        );
        Ok(())
    }
}

fn file_counts(metadata: &Metadata) -> Shape {
    let along = metadata.info.shape.iter().zip(metadata.file_shape());
    along.map(|(len, size)| len.div_ceil(size)).collect()
}

fn total(counts: &[usize]) -> Option<usize> {
    counts.iter().try_fold(1_usize, |total, &count| total.checked_mul(count))
}

/// A web server lists nothing, so it is asked for each file, if there could be at most `most`.
fn ask_for_each(folder: &Path, metadata: &Metadata, most: usize) -> Result<Option<Vec<Member>>> {
    let (counts, mut names) = (file_counts(metadata), Vec::new());
    if total(&counts).is_none_or(|total| total > most) {
        return Ok(None);
    }
    for_each_index(&counts, |index| {
        names.push(metadata.keys.name(index));
        Ok(())
    })?;
    let ask = |name: String| -> Result<_> {
        let stamp = remote::object_stamp(&folder.join(&name))?;
        Ok(stamp.map(|stamp| Member { name, stamp: Some(stamp) }))
    };
    let found = || parallel::try_map(names, ask);
    Ok(Some(place::on_io_threads(true, found)?.into_iter().flatten().collect()))
}

/// The description and the chunks of the array in a folder of a web server, if it is one.
pub fn served_files(folder: &Path, most: usize) -> Result<Option<Vec<Member>>> {
    let Some(array) = Array::at(folder)? else { return Ok(None) };
    let description = Member { name: array.name.into(), stamp: Some(array.file.stamp()) };
    let chunks = ask_for_each(folder, &array.metadata()?, most)?;
    Ok(chunks.map(|chunks| chunks.into_iter().chain([description]).collect()))
}
