//! The heaps that hold strings, and the links and attributes of crowded objects.

use super::btree::everything;
use super::container::{Container, TAG, width_of};
use super::object::{Kind, Object};
use crate::codec::checksums::lookup3;
use crate::error::{Result, bail, ensure, error};
use crate::formats::fields::Fields;
use std::borrow::Cow;

impl Container<'_> {
    /// The bytes that an element of variable length points at, in a global heap.
    pub fn variable_length(&self, element: &[u8]) -> Result<Vec<u8>> {
        let mut fields = Fields::little_endian(element);
        if fields.uint(4)? == 0 {
            return Ok(Vec::new());
        }
        self.global_object(self.required_address(&mut fields)?, fields.uint(4)?)
    }

    /// Object number `wanted` of the global heap at `at`.
    pub fn global_object(&self, at: u64, wanted: u64) -> Result<Vec<u8>> {
        let len = self.length(&mut Fields::little_endian(&self.signed("GCOL", at, 16)?[8..]))?;
        let heap = self.bytes(at, len)?;
        let mut fields = Fields::little_endian(&heap);
        fields.skip(16)?;
        loop {
            let mut entry = Fields::little_endian(fields.take(16)?);
            let index = entry.uint(2)?;
            ensure!(index != 0, Format, "the heap at byte {at} lacks object {wanted}");
            let body = fields.take(self.length(entry.skip(6)?)?)?;
            if index == wanted {
                return Ok(body.to_vec());
            }
            fields.skip(body.len().next_multiple_of(8) - body.len())?;
        }
    }

    /// Calls `visit` with an object's [`Kind::Link`] or [`Kind::Attribute`] messages. Given a
    /// `name`, it may leave out those of other names.
    pub fn named_messages(
        &self,
        object: &Object,
        kind: Kind,
        name: Option<&str>,
        mut visit: impl FnMut(&[u8]) -> Result,
    ) -> Result {
        object.bodies(kind).try_for_each(&mut visit)?;
        let (info, order_width, hash_at, id_at) = match kind {
            Kind::Link => (Kind::LinkInfo, 8, 0, 4..11),
            _ => (Kind::AttributeInfo, 2, 13, 0..8),
        };
        let Some(info) = object.bodies(info).next() else { return Ok(()) };
        let mut fields = Fields::little_endian(info);
        if fields.skip(1)?.byte()? & 1 != 0 {
            fields.skip(order_width)?;
        }
        let Some(heap) = self.address(&mut fields)? else { return Ok(()) };
        let heap = FractalHeap::open(*self, heap)?;
        let wanted = name.map(|name| u64::from(lookup3(name.as_bytes())));
        let locate = |record: &[u8]| {
            let hash = Fields::little_endian(record).skip(hash_at)?.uint(4)?;
            Ok(hash.cmp(&wanted.unwrap_or(hash)))
        };
        let mut visits = self.visits();
        self.search_tree(self.required_address(&mut fields)?, &locate, |record| {
            let id = Fields::little_endian(record).skip(id_at.start)?.take(id_at.len())?;
            let body = heap.object(id)?;
            visits.enter(Fields::little_endian(id).uint(id.len())?, body.len())?;
            visit(&body)
        })
    }
}

/// A table of blocks whose size doubles with each row, the large ones being tables in turn.
struct FractalHeap<'a> {
    container: Container<'a>,
    /// The tree of the objects that are too large for any block.
    huge_objects: Option<u64>,
    offset_width: usize,
    length_width: usize,
    columns: usize,
    first_block: usize,
    largest_block: usize,
    root: Option<u64>,
    /// Zero if the root is a plain block.
    root_rows: usize,
}

impl<'a> FractalHeap<'a> {
    fn open(container: Container<'a>, at: u64) -> Result<Self> {
        let filtered = container.signed("FRHP", at, TAG + 4)?[TAG + 2..] != [0, 0];
        ensure!(!filtered, Unsupported, "compressed lists of links are not supported");
        let head = container.verified(at, TAG + 17 + container.widths(3, 12))?;
        let mut fields = Fields::little_endian(&head[TAG + 5..]);
        let largest_object = fields.size(4)?;
        let huge_objects = container.address(fields.skip(container.widths(0, 1))?)?;
        let columns = fields.skip(container.widths(1, 9))?.size(2)?;
        let first_block = container.length(&mut fields)?;
        let largest_block = container.length(&mut fields)?;
        let offset_width = fields.size(2)?.div_ceil(8);
        let root = container.address(fields.skip(2)?)?;
        let sound = [columns, first_block, largest_block].iter().all(|n| n.is_power_of_two())
            && (first_block..=1 << 31).contains(&largest_block);
        ensure!(sound, Format, "the heap at byte {at} has impossible block sizes");
        Ok(Self {
            container,
            huge_objects,
            offset_width,
            length_width: width_of(largest_block - 1).min(width_of(largest_object)),
            columns,
            first_block,
            largest_block,
            root,
            root_rows: fields.size(2)?,
        })
    }

    fn object(&self, id: &[u8]) -> Result<Cow<'a, [u8]>> {
        let mut fields = Fields::little_endian(id);
        let first = fields.byte()?;
        match first >> 4 {
            0 => {
                let at = self.locate(fields.size(self.offset_width)?)?;
                self.container.bytes(at, fields.size(self.length_width)?)
            }
            1 => self.huge_object(fields.size(fields.rest.len())?),
            2 => Ok(fields.take(usize::from(first & 0xf) + 1)?.to_vec().into()),
            _ => bail!(Format, "a heap's object has an unknown kind"),
        }
    }

    /// Where an offset in the heap lies in the file.
    fn locate(&self, mut offset: usize) -> Result<u64> {
        let container = &self.container;
        let missing = || error!(Format, "a heap lacks one of its blocks");
        let (mut at, mut rows) = (self.root.ok_or_else(missing)?, self.root_rows);
        let first_row = self.first_block * self.columns;
        // A table has fewer rows than the one that holds it, so this ends.
        while rows > 0 {
            let row = (offset / first_row).checked_ilog2().map_or(0, |log| log as usize + 1);
            ensure!(row < rows, Format, "an offset lies past the end of its heap");
            let block = self.first_block << row.saturating_sub(1);
            offset -= if row == 0 { 0 } else { block * self.columns };
            let prefix = TAG + container.widths(1, 0) + self.offset_width;
            let len = prefix + container.widths(rows * self.columns, 0);
            let table = container.sealed("FHIB", at, len)?;
            let entry = prefix + container.widths(row * self.columns + offset / block, 0);
            let child = container.address(&mut Fields::little_endian(&table[entry..]))?;
            (at, offset) = (child.ok_or_else(missing)?, offset % block);
            let inner_rows = (block / first_row).checked_ilog2().map_or(0, |log| log as usize + 1);
            rows = if block > self.largest_block { inner_rows } else { 0 };
        }
        container.signed("FHDB", at, TAG)?;
        Ok(at.saturating_add(offset as u64))
    }

    fn huge_object(&self, wanted: usize) -> Result<Cow<'a, [u8]>> {
        let (container, mut found) = (&self.container, None);
        if let Some(tree) = self.huge_objects {
            container.search_tree(tree, &everything, |record| {
                let mut fields = Fields::little_endian(record);
                let at = container.required_address(&mut fields)?;
                let len = container.length(&mut fields)?;
                if container.length(&mut fields)? == wanted {
                    found = Some(container.bytes(at, len)?);
                }
                Ok(())
            })?;
        }
        found.ok_or_else(|| error!(Format, "a heap lacks its object {wanted}"))
    }
}
