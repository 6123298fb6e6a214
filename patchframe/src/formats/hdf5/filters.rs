//! The filters that a dataset's chunks passed through when they were written.

use crate::array::DType;
use crate::codec::chain::Chain;
use crate::codec::{Id, Setup};
use crate::error::Result;
use crate::formats::fields::Fields;

/// From the message that lists them, for chunks of this shape.
pub fn parse(body: &[u8], dtype: DType, big_endian: bool, chunk: &[usize]) -> Result<Chain> {
    let (mut fields, mut chain) = (Fields::little_endian(body), Chain::default());
    let (padded, count) = (fields.byte()? == 1, fields.size(1)?);
    fields.skip(if padded { 6 } else { 0 })?;
    for _ in 0..count {
        let id = fields.uint(2)? as u16;
        let name_len = if padded || id >= 256 { fields.size(2)? } else { 0 };
        let count = fields.skip(2)?.size(2)?;
        let words = fields.skip(name_len)?.take(4 * count)?.as_chunks().0;
        let parameters: Vec<_> = words.iter().copied().map(u32::from_le_bytes).collect();
        fields.skip(if padded { 4 * (count % 2) } else { 0 })?;
        let mut setup = Setup::new(Id::Hdf5(id), dtype, big_endian, chunk);
        setup.parameters = &parameters;
        chain.push(&setup)?;
    }
    Ok(chain)
}
