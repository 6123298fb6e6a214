//! Searches HDF5's two kinds of B-tree.

use super::container::{CHECKSUM, Container, TAG, width_of};
use crate::error::{Result, ensure};
use crate::formats::fields::Fields;
use std::cmp::Ordering;

/// Where a key or a record lies beside those wanted.
pub type Locate<'a> = &'a dyn Fn(&[u8]) -> Result<Ordering>;

/// Wants the whole tree.
pub fn everything(_: &[u8]) -> Result<Ordering> {
    Ok(Ordering::Equal)
}

/// Whether a subtree between two keys may hold what is wanted.
fn may_hold(before: Option<&[u8]>, after: Option<&[u8]>, locate: Locate<'_>) -> Result<bool> {
    Ok(before.map(locate).transpose()? != Some(Ordering::Greater)
        && after.map(locate).transpose()? != Some(Ordering::Less))
}

impl Container<'_> {
    /// Calls `visit` with the key and the address of each wanted leaf of a version 1 tree.
    pub fn search_old_tree(
        &self,
        root: u64,
        key_len: usize,
        locate: Locate<'_>,
        mut visit: impl FnMut(&[u8], u64) -> Result,
    ) -> Result {
        let (prefix, entry) = (8 + self.widths(2, 0), key_len + self.widths(1, 0));
        let (mut nodes, mut visits) = (vec![root], self.visits());
        while let Some(at) = nodes.pop() {
            let head = self.signed("TREE", at, 8)?;
            let (level, children) = (head[5], Fields::little_endian(&head[6..]).size(2)?);
            let len = prefix + children * entry + key_len;
            visits.enter(at, len)?;
            let node = self.bytes(at, len)?;
            for child in 0..children {
                let mut fields = Fields::little_endian(&node[prefix + child * entry..]);
                let (key, child) = (fields.take(key_len)?, self.required_address(&mut fields)?);
                if may_hold(Some(key), Some(fields.take(key_len)?), locate)? {
                    match level {
                        0 => visit(key, child)?,
                        _ => nodes.push(child),
                    }
                }
            }
        }
        Ok(())
    }

    /// Calls `visit` with each wanted record of a version 2 tree.
    pub fn search_tree(
        &self,
        header: u64,
        locate: Locate<'_>,
        mut visit: impl FnMut(&[u8]) -> Result,
    ) -> Result {
        const PREFIX: usize = TAG + 1;
        let head = self.sealed("BTHD", header, PREFIX + 12 + self.widths(1, 1))?;
        let mut fields = Fields::little_endian(&head[PREFIX..]);
        let (node_len, record_len, depth) = (fields.size(4)?, fields.size(2)?, fields.size(2)?);
        let Some(root) = self.address(fields.skip(2)?)? else { return Ok(()) };
        ensure!(record_len > 0, Format, "the B-tree at byte {header} has empty records");

        // A pointer to a child counts the child's records and, higher up, all those below it.
        let room = node_len.saturating_sub(PREFIX + CHECKSUM);
        let mut most_below = room / record_len;
        let count_width = width_of(most_below);
        let mut pointer_lens = vec![0];
        for level in 1..=depth {
            let total_width = if level > 1 { width_of(most_below) } else { 0 };
            let pointer = self.widths(1, 0) + count_width + total_width;
            let most = room.saturating_sub(pointer) / (record_len + pointer);
            most_below = most_below.saturating_mul(most + 1).saturating_add(most);
            pointer_lens.push(pointer);
        }

        let (mut nodes, mut visits) = (vec![(root, fields.size(2)?, depth)], self.visits());
        while let Some((at, count, level)) = nodes.pop() {
            ensure!(count <= room / record_len, Format, "the node at byte {at} is overfull");
            let len = PREFIX + count * record_len + (count + 1) * pointer_lens[level];
            visits.enter(at, len)?;
            let node = self.sealed(if level == 0 { "BTLF" } else { "BTIN" }, at, len)?;
            let (records, pointers) = node[PREFIX..].split_at(count * record_len);
            for record in records.chunks(record_len) {
                if locate(record)?.is_eq() {
                    visit(record)?;
                }
            }
            let record = |index| records.chunks(record_len).nth(index);
            for (index, pointer) in pointers.chunks(pointer_lens[level].max(1)).enumerate() {
                if may_hold(index.checked_sub(1).and_then(record), record(index), locate)? {
                    let mut fields = Fields::little_endian(pointer);
                    let child = self.required_address(&mut fields)?;
                    nodes.push((child, fields.size(count_width)?, level - 1));
                }
            }
        }
        Ok(())
    }
}
