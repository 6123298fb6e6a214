//! Elements that are stored as another type.

use super::numbers::Types;
use super::{Codec, Setup};
use crate::error::Result;

struct Cast(Types);

/// A filter that keeps the type has only rounded, which leaves nothing to undo.
pub fn unless_idle(setup: &Setup<'_>) -> Result<Option<Box<dyn Codec>>> {
    let Types { decoded, stored } = Types::of(setup)?;
    Ok(if decoded == stored { None } else { Some(Box::new(Cast::new(setup)?)) })
}

impl Codec for Cast {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        Types::of(setup)?.real().map(Self)
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        self.0.map(from, to, |number| number)
    }

    fn stored_bound(&self, len: usize) -> usize {
        self.0.stored_len(len)
    }

    fn expansion(&self) -> u64 {
        self.0.expansion()
    }
}
