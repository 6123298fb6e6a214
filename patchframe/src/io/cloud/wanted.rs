//! Ranges that will soon be read, merged into few requests.

use super::cache::{BLOCK, REQUEST_BLOCKS};
use super::location::Location;
use super::object::Object;
use crate::io::storage::Age;
use std::ops::Range;

/// Fetching this many unwanted blocks costs less than one more request.
const BRIDGED_BLOCKS: u64 = 1;

/// Ranges of objects, in the order in which they will be read.
#[derive(Default)]
pub struct Wanted {
    needs: Vec<Need>,
    share: f64,
}

enum Need {
    Blocks(Object, Range<u64>),
    /// The first blocks of an object that has not been opened, and may not exist.
    #[cfg_attr(not(feature = "zarr"), allow(dead_code))]
    Unopened(Location, u64, Age),
}

impl Need {
    fn location(&self) -> &Location {
        match self {
            Self::Blocks(object, _) => object.location(),
            Self::Unopened(location, ..) => location,
        }
    }

    fn blocks(&self) -> Range<u64> {
        match self {
            Self::Blocks(_, blocks) => blocks.clone(),
            Self::Unopened(_, count, _) => 0..*count,
        }
    }

    fn share(&self) -> f64 {
        let Range { start, end } = self.blocks();
        (end - start) as f64 / self.location().store.cache.blocks_ahead() as f64
    }

    /// Grows to cover `next`, if that begins in it or just after it.
    fn absorb(&mut self, next: &Self, most: u64) -> bool {
        let (Self::Blocks(object, blocks), Self::Blocks(other, next)) = (self, next) else {
            return false;
        };
        let joins = object.id() == other.id()
            && (blocks.start..=blocks.end + BRIDGED_BLOCKS).contains(&next.start)
            && (next.end <= blocks.end || next.end - blocks.start <= most);
        blocks.end = if joins { blocks.end.max(next.end) } else { blocks.end };
        joins
    }
}

impl Wanted {
    pub fn add(&mut self, object: &Object, range: Range<u64>) {
        let blocks = object.blocks(range);
        if !blocks.is_empty() {
            self.push(Need::Blocks(object.clone(), blocks));
        }
    }

    /// All of the object at `url`, which is expected to hold at most `bytes`.
    #[cfg(feature = "zarr")]
    pub fn add_whole(&mut self, url: &std::path::Path, bytes: u64, age: Age) {
        let Ok(location) = Location::of(url) else { return };
        match location.known(location.most_age(age)) {
            Some(version) => self.add(&Object::new(location, version), 0..bytes),
            None => {
                self.push(Need::Unopened(location, bytes.div_ceil(BLOCK).min(REQUEST_BLOCKS), age))
            }
        }
    }

    pub fn append(&mut self, later: Self) {
        later.needs.into_iter().for_each(|need| self.push(need));
    }

    fn push(&mut self, need: Need) {
        if let Some(last) = self.needs.last_mut() {
            let before = last.share();
            if last.absorb(&need, u64::MAX) {
                return self.share += last.share() - before;
            }
        }
        self.share += need.share();
        self.needs.push(need);
    }

    /// How much it is of what may be fetched ahead. A range that is wanted twice counts twice.
    pub fn share(&self) -> f64 {
        self.share
    }

    /// Sends the requests, soonest needed first, until the cache would overflow or `stop` says so.
    /// A failure is met again, and reported, by the read.
    pub fn fetch(self, stop: &dyn Fn() -> bool) {
        let mut needs: Vec<_> = self.needs.into_iter().enumerate().collect();
        needs.sort_by_key(|(_, need)| match need {
            Need::Blocks(object, blocks) => Some((object.id(), blocks.start)),
            Need::Unopened(..) => None,
        });
        needs.dedup_by(|(next_turn, next), (turn, need)| {
            let merged = need.absorb(next, REQUEST_BLOCKS);
            *turn = if merged { *next_turn.min(turn) } else { *turn };
            merged
        });
        needs.sort_by_key(|(turn, _)| *turn);

        let mut room = 1.0;
        for (_, need) in needs {
            let (location, blocks) = (need.location(), need.blocks());
            let count = (room * location.store.cache.blocks_ahead() as f64) as u64;
            if count == 0 || stop() {
                return;
            }
            room -= need.share();
            // Confirmed early, so that the read's own check need not wait.
            let early = location.most_age(Age::Recent) / 2;
            match &need {
                Need::Unopened(.., age) => {
                    _ = location
                        .ask(location.most_age(*age).min(early), blocks.end.min(count) * BLOCK)
                }
                Need::Blocks(object, _) => {
                    _ = (!early.is_zero()).then(|| location.ask(early, 1));
                    let blocks = blocks.start..blocks.end.min(blocks.start + count);
                    object.request(blocks, stop, &mut |_| {});
                }
            }
        }
    }
}
