//! Undoes the codecs of an array, one after another.

#![allow(dead_code, reason = "each format uses a part of it")]

use super::expansion::Expansion;
use super::output::copy;
use super::scratch::Scratch;
use super::{Codec, Setup, registry};
use crate::error::{Result, catching, ensure, error};
use crate::limits;

const PANICKED: &str = "its codec panicked on it";

/// More bytes than a compressor makes of `len`.
pub fn usual_bound(len: usize) -> usize {
    len.saturating_add(len / 4 + 4096)
}

/// Codecs in the order that the writer applied them.
#[derive(Default)]
pub struct Chain {
    /// Each with its number among all that were pushed.
    codecs: Vec<(usize, Box<dyn Codec>)>,
    pushed: usize,
}

impl Chain {
    /// As many as a chunk's mask has bits for in HDF5, and far more than any writer chains.
    const MOST: usize = 32;

    pub fn push(&mut self, setup: &Setup<'_>) -> Result {
        let most = Self::MOST;
        ensure!(self.pushed < most, Limit, "the array has more codecs than the limit of {most}");
        let codec = catching("a codec panicked on its settings", || registry::find(setup))?;
        self.codecs.extend(codec.map(|codec| (self.pushed, codec)));
        self.pushed += 1;
        Ok(())
    }

    /// Whether there is nothing to undo.
    pub fn is_empty(&self) -> bool {
        self.codecs.is_empty()
    }

    /// Of all the codecs together.
    pub fn expansion(&self) -> Expansion {
        let each = self.codecs.iter().map(|(_, codec)| Expansion(codec.expansion()));
        each.fold(Expansion::NONE, Expansion::and)
    }

    /// The most bytes that a chunk of `len` is stored as.
    pub fn stored_bound(&self, len: usize) -> usize {
        self.bound_before(self.codecs.len(), len)
    }

    /// The bytes that every chunk of `len` is stored as, if that does not depend on its elements.
    pub fn fixed_len(&self, len: usize) -> Option<usize> {
        (self.expansion().most(1) == 1).then(|| self.stored_bound(len))
    }

    /// The most bytes that codec `number` was given, of a chunk of `len`.
    fn bound_before(&self, number: usize, len: usize) -> usize {
        self.codecs[..number].iter().fold(len, |len, (_, codec)| codec.stored_bound(len))
    }

    /// Decodes into the start of `to`, and returns the length.
    pub fn decode_up_to(&self, stored: &[u8], to: &mut [u8]) -> Result<usize> {
        self.undo(1, 0, stored, to.len(), |bytes| match self.codecs.first() {
            Some((_, first)) => decode(&**first, bytes, to),
            None => copy(bytes, to),
        })
    }

    /// Fills all of `to`.
    pub fn decode(&self, stored: &[u8], to: &mut [u8]) -> Result {
        ensure_whole(self.decode_up_to(stored, to)?, to.len())
    }

    /// Gives `read` the `len` bytes of a chunk. Bit `n` of `skipped` is set if codec `n` was not
    /// applied to it.
    pub fn with_decoded(
        &self,
        skipped: u32,
        stored: &[u8],
        len: usize,
        read: impl FnOnce(&[u8]),
    ) -> Result {
        self.undo(0, skipped, stored, len, |bytes| {
            ensure_whole(bytes.len(), len).map(|()| read(bytes))
        })
    }

    /// Undoes all but the first `kept` codecs, on a chunk of `len` bytes.
    fn undo<T>(
        &self,
        kept: usize,
        skipped: u32,
        stored: &[u8],
        len: usize,
        read: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        // Bounds multiply along a chain, and no real one comes near their product.
        let most = usual_bound(len).saturating_mul(16).min(limits::CHUNK_BYTES as usize);
        let (mut held, mut place) = (None::<Scratch>, 0..stored.len());
        for (at, (number, codec)) in self.codecs.iter().enumerate().skip(kept).rev() {
            if skipped >> number & 1 != 0 {
                continue;
            }
            let from = &held.as_deref().unwrap_or(stored)[place.clone()];
            if let Some(inner) = catching(PANICKED, || codec.decode_in_place(from))? {
                let inner_len = from.get(inner.clone()).map(<[u8]>::len);
                let inner_len = inner_len.ok_or_else(|| error!(Format, "it is cut short"))?;
                place = place.start + inner.start..place.start + inner.start + inner_len;
                continue;
            }
            let mut to = Scratch::new(self.bound_before(at, len).min(most))?;
            place = 0..decode(&**codec, from, &mut to)?;
            held = Some(to);
        }
        read(&held.as_deref().unwrap_or(stored)[place])
    }
}

fn decode(codec: &dyn Codec, from: &[u8], to: &mut [u8]) -> Result<usize> {
    let len = catching(PANICKED, || codec.decode(from, to))?;
    ensure_whole(len, len.min(to.len())).map(|()| len)
}

fn ensure_whole(found: usize, len: usize) -> Result {
    ensure!(found == len, Format, "it decodes to {found} bytes, not {len}");
    Ok(())
}
