//! The bytes of each strip or tile in its file.

use super::directory::List;
use crate::error::Result;
use crate::io::file::DataFile;
use crate::source::indexes::Index;
use std::ops::Range;

/// So few take no more room than the rest of a header.
const MOST_HELD: usize = 32;
const PAGE_BLOCKS: usize = 512;

/// Each block's offset and length.
pub enum Places {
    Held(Vec<[u64; 2]>),
    /// Read from the two tags, a page at a time.
    Listed([List; 2], Index<Vec<[u64; 2]>>),
}

impl Places {
    /// `lists` is where the file has the same `places`, if it does.
    pub fn new(places: Vec<[u64; 2]>, lists: Option<[List; 2]>) -> Self {
        match lists.filter(|_| places.len() > MOST_HELD) {
            Some(lists) => Self::Listed(lists, Index::new()),
            None => Self::Held(places),
        }
    }

    pub fn get(&self, file: &DataFile, number: usize) -> Result<Range<u64>> {
        let [at, len] = match self {
            Self::Held(places) => places[number],
            Self::Listed([offsets, lengths], index) => {
                let load = || {
                    let (file, first) = (file.acquire()?, number - number % PAGE_BLOCKS);
                    let read = |list: &List| list.read(&file, first..first + PAGE_BLOCKS);
                    Ok(std::iter::zip(read(offsets)?, read(lengths)?).map(Into::into).collect())
                };
                index.page(number / PAGE_BLOCKS, load)?[number % PAGE_BLOCKS]
            }
        };
        Ok(at..at.saturating_add(len))
    }
}
