//! Object headers: the list of messages that makes up a group or a dataset.

use super::container::{CHECKSUM, Container};
use crate::error::{Result, bail, ensure, error};
use crate::formats::fields::Fields;
use std::borrow::Cow;

/// The messages that reading needs.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Dataspace = 0x01,
    LinkInfo = 0x02,
    Datatype = 0x03,
    OldFill = 0x04,
    Fill = 0x05,
    Link = 0x06,
    ExternalFiles = 0x07,
    Layout = 0x08,
    Filters = 0x0b,
    Attribute = 0x0c,
    Continuation = 0x10,
    SymbolTable = 0x11,
    AttributeInfo = 0x15,
}

struct Message {
    kind: u64,
    /// Whether the body only points at the message.
    shared: bool,
    body: Vec<u8>,
}

pub struct Object {
    pub address: u64,
    messages: Vec<Message>,
}

impl Object {
    pub fn has(&self, kind: Kind) -> bool {
        self.bodies(kind).next().is_some()
    }

    /// The messages of a kind that are stored in the header itself.
    pub fn bodies(&self, kind: Kind) -> impl Iterator<Item = &[u8]> {
        let wanted = move |message: &&Message| message.kind == kind as u64 && !message.shared;
        self.messages.iter().filter(wanted).map(|message| &*message.body)
    }
}

impl Container<'_> {
    pub fn object(&self, at: u64) -> Result<Object> {
        let head = self.bytes(at, 6)?;
        let (modern, flags) = (head.starts_with(b"OHDR"), head[5]);
        // Each block as its address, the bytes before its messages, and its length.
        let mut blocks = vec![if modern {
            let options = usize::from(flags & 0x20) / 2 + usize::from(flags & 0x10) / 4;
            let prefix = 6 + options + (1 << (flags & 3));
            let len = Fields::little_endian(&self.bytes(at, prefix)?[6 + options..])
                .size(1 << (flags & 3))?;
            (at, prefix, len.saturating_add(prefix))
        } else {
            ensure!(head[0] == 1, Format, "no object header at byte {at}");
            let len = Fields::little_endian(&self.bytes(at + 8, 4)?).size(4)?;
            (at, 16, len.saturating_add(16))
        }];
        let (kind_width, spare) = if modern { (1, usize::from(flags & 4) / 2) } else { (2, 3) };

        let (mut messages, mut visits) = (Vec::new(), self.visits());
        while let Some((at, prefix, len)) = blocks.pop() {
            visits.enter(at, len)?;
            let block = if modern { self.verified(at, len)? } else { self.bytes(at, len)? };
            let mut fields = Fields::little_endian(&block);
            fields.skip(prefix)?;
            while fields.rest.len() >= kind_width + 3 + spare {
                let (kind, len) = (fields.uint(kind_width)?, fields.size(2)?);
                let shared = fields.byte()? & 2 != 0;
                let body = fields.skip(spare)?.take(len)?;
                if kind == Kind::Continuation as u64 {
                    let mut body = Fields::little_endian(body);
                    let (at, len) = (self.required_address(&mut body)?, self.length(&mut body)?);
                    blocks.push(match modern {
                        true => (at, b"OCHK".len(), len.saturating_sub(CHECKSUM)),
                        false => (at, 0, len),
                    });
                } else if kind != 0 {
                    messages.push(Message { kind, shared, body: body.to_vec() });
                }
            }
        }
        Ok(Object { address: at, messages })
    }

    /// The body of an object's message of this kind, wherever it is stored.
    pub fn message<'o>(&self, object: &'o Object, kind: Kind) -> Result<Option<Cow<'o, [u8]>>> {
        let found = object.messages.iter().find(|message| message.kind == kind as u64);
        found.map(|message| self.resolve(kind, &message.body, message.shared)).transpose()
    }

    pub fn required_message<'o>(&self, object: &'o Object, kind: Kind) -> Result<Cow<'o, [u8]>> {
        self.message(object, kind)?.ok_or_else(|| error!(Format, "a header lacks its {kind:?}"))
    }

    /// The message that `body` is or, if it is `shared`, points at.
    pub fn resolve<'b>(&self, kind: Kind, body: &'b [u8], shared: bool) -> Result<Cow<'b, [u8]>> {
        if !shared {
            return Ok(Cow::Borrowed(body));
        }
        let mut fields = Fields::little_endian(body);
        match (fields.byte()?, fields.byte()?) {
            (1, _) => _ = fields.skip(6 + self.widths(0, 1))?,
            (2, _) | (3, 2) => {}
            _ => bail!(Unsupported, "HDF5's table of shared messages is not supported"),
        }
        let owner = self.object(self.required_address(&mut fields)?)?;
        let body = owner.bodies(kind).next().map(|body| body.to_vec().into());
        body.ok_or_else(|| error!(Format, "a shared {kind:?} is missing"))
    }
}
