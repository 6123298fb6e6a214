//! The bytes of elements, sorted by their place in the element.

use super::output::room;
use super::{Codec, Id, Setup};
use crate::array::vector::unshuffle;
use crate::error::{Result, bail};
use serde_json::Value;

const NUMCODECS_DEFAULT: u64 = 4;

/// With the bytes in an element.
pub struct Shuffle(usize);

impl Codec for Shuffle {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        let stated = &setup.options()["elementsize"];
        let size = match (setup.parameters().first(), stated) {
            (Some(&size), _) => Some(size.into()),
            (None, Value::Null) if matches!(setup.id(), Id::Zarr(_)) => Some(NUMCODECS_DEFAULT),
            // Text is netCDF's, whose zero is the size of the array's own elements.
            (None, _) if stated.is_null() || stated == "0" => Some(setup.dtype().size() as u64),
            (None, _) => stated.as_u64().or_else(|| stated.as_str()?.parse().ok()),
        };
        match size.map(usize::try_from) {
            Some(Ok(size)) => Ok(Self(size.max(1))),
            _ => bail!(Format, "it has elements of {stated} bytes"),
        }
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        unshuffle(from, self.0, room(to, from.len())?);
        Ok(from.len())
    }

    fn stored_bound(&self, len: usize) -> usize {
        len
    }

    fn expansion(&self) -> u64 {
        1
    }
}
