//! Groups: the links in one, the object at a path, and every dataset in a file.

use super::container::{Container, text, until_nul};
use super::object::{Kind, Object};
use crate::error::{Result, bail, ensure};
use crate::formats::fields::Fields;
use crate::limits;
use std::cmp::Ordering;
use std::collections::{HashSet, VecDeque};

/// As many as the HDF5 library follows.
const MOST_SOFT_LINKS: usize = 16;

pub enum Link {
    /// The address of an object.
    Hard(u64),
    /// A path in this file.
    Soft(String),
    /// A file, and a path in it.
    External(String, String),
    /// One of a kind that some program has defined for itself.
    Unknown,
}

/// Where a path leads.
pub enum Located {
    Here(Object),
    /// To a file, and a path in it.
    Elsewhere(String, String),
}

impl Container<'_> {
    /// A group's links in order of name: all of them, or the one called `name`.
    pub fn links(&self, group: &Object, name: Option<&str>) -> Result<Vec<(String, Link)>> {
        let mut links = match group.bodies(Kind::SymbolTable).next() {
            Some(table) => self.symbols(table, name)?,
            None => Vec::new(),
        };
        self.named_messages(group, Kind::Link, name, |body| {
            links.push(self.link(body)?);
            Ok(())
        })?;
        links.retain(|(found, _)| name.is_none_or(|name| name == found));
        links.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(links)
    }

    fn link(&self, body: &[u8]) -> Result<(String, Link)> {
        let mut fields = Fields::little_endian(body);
        let flags = fields.skip(1)?.byte()?;
        let kind = if flags & 0x08 != 0 { fields.byte()? } else { 0 };
        let order_and_charset = usize::from(flags & 0x04) * 2 + usize::from(flags & 0x10 != 0);
        let len = fields.skip(order_and_charset)?.size(1 << (flags & 3))?;
        let name = text(fields.take(len)?);
        let link = match kind {
            0 => Link::Hard(self.required_address(&mut fields)?),
            1 => Link::Soft(text(fields.size(2).and_then(|len| fields.take(len))?)),
            64 => {
                let names = fields.size(2).and_then(|len| fields.take(len))?;
                let mut names = names.get(1..).unwrap_or_default().split(|&byte| byte == 0);
                let [file, path] = [(); 2].map(|()| text(names.next().unwrap_or_default()));
                Link::External(file, path)
            }
            _ => Link::Unknown,
        };
        Ok((name, link))
    }

    /// The links of a group in the original format: a tree of entries, and a heap of names.
    fn symbols(&self, table: &[u8], name: Option<&str>) -> Result<Vec<(String, Link)>> {
        let mut fields = Fields::little_endian(table);
        let (tree, heap) =
            (self.required_address(&mut fields)?, self.required_address(&mut fields)?);
        let head = self.signed("HEAP", heap, 8 + self.widths(1, 2))?;
        let mut fields = Fields::little_endian(&head[8..]);
        let len = self.length(&mut fields)?;
        let names = self.bytes(self.required_address(fields.skip(self.widths(0, 1))?)?, len)?;
        let name_at = |offset| -> Result<&[u8]> {
            let rest = Fields::little_endian(&names).skip(offset)?.rest;
            let name = until_nul(&rest[..rest.len().min(limits::PATH_BYTES + 1)]);
            check_path(name.len())?;
            Ok(name)
        };
        let locate = |key: &[u8]| {
            let key = name_at(self.length(&mut Fields::little_endian(key))?)?;
            Ok(name.map_or(Ordering::Equal, |name| key.cmp(name.as_bytes())))
        };

        let (mut links, mut visits) = (Vec::new(), self.visits());
        self.search_old_tree(tree, self.widths(0, 1), &locate, |_, node| {
            let count = Fields::little_endian(&self.signed("SNOD", node, 8)?[6..]).size(2)?;
            let entry_len = self.widths(1, 1) + 24;
            visits.enter(node, count * entry_len)?;
            for entry in self.bytes(node + 8, count * entry_len)?.chunks(entry_len) {
                let mut fields = Fields::little_endian(entry);
                let name = text(name_at(self.length(&mut fields)?)?);
                let link = match (self.address(&mut fields)?, fields.uint(4)?) {
                    (_, 2) => Link::Soft(text(name_at(fields.skip(4)?.size(4)?)?)),
                    (Some(at), _) => Link::Hard(at),
                    (None, _) => bail!(Format, "the link {name:?} leads nowhere"),
                };
                links.push((name, link));
            }
            Ok(())
        })?;
        Ok(links)
    }

    /// The object at a path from the root, if there is one in this file.
    pub fn find(&self, path: &str) -> Result<Option<Object>> {
        let Some(Located::Here(object)) = self.locate(path)? else { return Ok(None) };
        Ok(Some(object))
    }

    pub fn locate(&self, path: &str) -> Result<Option<Located>> {
        let steps = |path: &str| -> Vec<String> {
            path.rsplit('/').filter(|step| !matches!(*step, "" | ".")).map(Into::into).collect()
        };
        let (mut object, mut ahead) = (self.object(self.superblock.root)?, steps(path));
        let mut soft_links = 0;
        while let Some(step) = ahead.pop() {
            match self.links(&object, Some(&step))?.pop() {
                None => return Ok(None),
                Some((_, Link::Hard(at))) => object = self.object(at)?,
                Some((_, Link::Soft(target))) => {
                    soft_links += 1;
                    ensure!(soft_links <= MOST_SOFT_LINKS, Format, "the links to {path:?} loop");
                    if target.starts_with('/') {
                        object = self.object(self.superblock.root)?;
                    }
                    ahead.extend(steps(&target));
                }
                Some((_, Link::External(file, target))) => {
                    let path = ahead.iter().rfold(target, |path, step| path + "/" + step);
                    return Ok(Some(Located::Elsewhere(file, path)));
                }
                Some((_, Link::Unknown)) => {
                    bail!(Unsupported, "{step:?} is a link of a user-defined kind")
                }
            }
        }
        Ok(Some(Located::Here(object)))
    }

    /// Calls `visit` once with each dataset and external link below the object at `root`, and its
    /// shortest path from there.
    pub fn for_each_leaf(
        &self,
        root: u64,
        mut visit: impl FnMut(String, Located) -> Result,
    ) -> Result {
        let (mut ahead, mut seen) =
            (VecDeque::from([(String::new(), root)]), HashSet::from([root]));
        while let Some((path, at)) = ahead.pop_front() {
            check_path(path.len())?;
            let object = self.object(at)?;
            if object.has(Kind::Layout) {
                visit(path, Located::Here(object))?;
                continue;
            }
            let separator = if at == root { "" } else { "/" };
            for (name, link) in self.links(&object, None)? {
                let path = format!("{path}{separator}{name}");
                match link {
                    Link::Hard(child) if seen.insert(child) => ahead.push_back((path, child)),
                    Link::External(file, target) => visit(path, Located::Elsewhere(file, target))?,
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

fn check_path(len: usize) -> Result {
    let most = limits::PATH_BYTES;
    ensure!(len <= most, Limit, "a path inside the file passes the limit of {most} bytes");
    Ok(())
}
