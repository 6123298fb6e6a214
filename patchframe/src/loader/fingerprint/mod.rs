//! Recognises a loader's data in another process, wherever its files have moved.
//!
//! Checkpoints hold these digests, so what goes into one must never change.

mod columns;
mod contents;

use crate::dataset::{Bound, Frame};
use crate::expr::{Func, Node};
use crate::schema::Kind;
use std::fmt;
use std::str::FromStr;

/// Fast, and the same on every platform. It guards against slips, not against an adversary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Digest(u64);

impl Digest {
    #[must_use]
    #[inline]
    fn word(self, word: u64) -> Self {
        let product = u128::from(self.0 ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        Self(product as u64 ^ (product >> 64) as u64)
    }

    #[must_use]
    fn words(self, words: impl IntoIterator<Item = u64>) -> Self {
        words.into_iter().fold(self, Self::word)
    }

    #[must_use]
    fn bytes(self, bytes: &[u8]) -> Self {
        let (words, rest) = bytes.as_chunks();
        let rest = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        self.words(words.iter().copied().map(u64::from_le_bytes)).words([rest, bytes.len() as u64])
    }

    /// The same in whatever order the fields stand.
    #[must_use]
    fn set(self, members: impl IntoIterator<Item = u64>) -> Self {
        self.word(members.into_iter().fold(0, u64::wrapping_add))
    }
}

/// What tells the rows of one loader from those of another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fingerprint {
    labels: Digest,
    /// Of every field. It stays when the loader selects other fields.
    stored: Digest,
    /// Of the arrays, their slices and what the loader selects. It stays when other fields change.
    used: Digest,
    /// Of a sample of what the arrays hold, unless one of them could not be read.
    contents: Option<Digest>,
}

impl Fingerprint {
    /// Of datasets, each with what is selected from it.
    pub fn of<'a>(parts: impl Iterator<Item = (&'a Frame, &'a Bound)>) -> Self {
        parts.fold(Self { contents: Some(Digest::default()), ..Self::default() }, Self::and)
    }

    fn and(self, (frame, selected): (&Frame, &Bound)) -> Self {
        let all: Vec<_> = frame.columns.iter().map(|it| columns::digest(&it.once())).collect();
        let mut is_used: Vec<_> = frame
            .columns
            .iter()
            .map(|it| matches!(it.kind, Kind::Array(_) | Kind::Slice(_)))
            .collect();
        let mut derived = Vec::new();
        for node in selected.nodes.iter().flat_map(Node::walk) {
            match node.func() {
                Func::Field(at) | Func::Stored(at) => is_used[*at] = true,
                Func::Values(values) => derived.push(columns::digest(values)),
                _ => {}
            }
        }
        let rules = frame.couplings.0.iter().flat_map(|coupling| coupling.rule.walk());
        let fixed_slices = rules.filter_map(|node| match node.func() {
            Func::Literal(slice) if matches!(slice.kind, Kind::Slice(_)) => Some(slice),
            _ => None,
        });
        let fixed_slices = Digest::default().set(fixed_slices.map(columns::digest)).0;
        let used =
            all.iter().zip(is_used).filter_map(|(&digest, is_used)| is_used.then_some(digest));
        let arrays = frame.columns.iter().filter_map(|column| column.as_arrays().ok());
        let samples = arrays.map(|arrays| contents::digest(arrays).ok());
        Self {
            labels: self.labels.word(columns::labels(&frame.labels)),
            stored: self.stored.word(fixed_slices).set(all.iter().copied()),
            used: self.used.word(fixed_slices).set(used.chain(derived)),
            contents: self
                .contents
                .and_then(|so_far| Some(so_far.set(samples.collect::<Option<Vec<_>>>()?))),
        }
    }

    /// How the rows that `other` stands for differ, if they do.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        if self.labels != other.labels {
            Some(OTHER_LABELS)
        } else if self.stored != other.stored && self.used != other.used {
            Some("their files, windows or values differ")
        } else {
            let differ = self.contents.zip(other.contents).is_some_and(|(own, other)| own != other);
            differ.then_some("their arrays have the same names, but hold other data")
        }
    }
}

pub const OTHER_LABELS: &str = "their index values, number or order differ";

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.labels.0)?;
        let mut rest = [self.stored, self.used].into_iter().chain(self.contents);
        rest.try_for_each(|digest| write!(f, "-{:016x}", digest.0))
    }
}

impl FromStr for Fingerprint {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let digests = text.split('-').map(|digits| u64::from_str_radix(digits, 16).map(Digest));
        match digests.collect::<Result<Vec<_>, _>>().map_err(drop)?[..] {
            [labels, stored, used, ref contents @ ..] => {
                Ok(Self { labels, stored, used, contents: contents.first().copied() })
            }
            _ => Err(()),
        }
    }
}
