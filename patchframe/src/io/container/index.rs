//! The members of a tar or a zip file, by name.

use super::{Container, Contents, Member, PIECE_BYTES, SMALL_MEMBER_BYTES};
use crate::error::{Result, bail, ensure};
use crate::io::storage::Entry;
use crate::limits;
use std::fmt;
use std::sync::Arc;

/// Files that never lead their reader to another, unless one of `COMPANIONS` is beside them.
const SELF_CONTAINED: &[&str] = &[
    "aif", "aiff", "flac", "jp2", "jpeg", "jpg", "m4a", "mp3", "npy", "npz", "ogg", "opus", "png",
    "sph", "tif", "tiff", "wav", "webp",
];
/// The endings of world files, masks and overviews.
const COMPANIONS: [&str; 5] = ["w", ".wld", ".msk", ".ovr", ".aux.xml"];

/// Where a member's headers begin in a tar file, and the size of its data. In a path it is written
/// as a folder that holds only that member: `a.tar/@1536+10234/cat/1.jpg`.
#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub header: u64,
    pub len: u64,
}

impl Address {
    /// The address at the start of `name`, and the rest.
    pub fn parse(name: &str) -> Option<(Self, &str)> {
        let (folder, rest) = name.strip_prefix('@')?.split_once('/')?;
        let (header, len) = folder.split_once('+')?;
        Some((Self { header: header.parse().ok()?, len: len.parse().ok()? }, rest))
    }

    pub fn piece(self) -> Option<(usize, usize)> {
        let number = (self.header / PIECE_BYTES) as usize;
        (self.len <= SMALL_MEMBER_BYTES).then_some((number, self.len.max(PIECE_BYTES) as usize))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}+{}", self.header, self.len)
    }
}

#[derive(Clone)]
pub enum Stored {
    /// In a tar file, from this byte.
    Plain { address: Address, start: u64 },
    /// In a tar file, another name for this one.
    Link(Box<str>),
    #[cfg(feature = "zip")]
    Zipped(super::zip::Zipped),
    /// With the reason.
    Unreadable(Box<str>),
}

impl Stored {
    fn address(&self) -> Option<Address> {
        match self {
            Self::Plain { address, .. } => Some(*address),
            #[cfg(feature = "zip")]
            Self::Zipped(zipped) => Some(zipped.address),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Index {
    /// Sorted, once it is finished.
    members: Vec<(Box<str>, Stored)>,
    bytes: usize,
}

/// `name` without `.`, `..` or spare slashes. `None` if it leads out of the archive.
pub fn tidied(name: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in name.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/")).filter(|name| !name.is_empty())
}

impl Index {
    pub fn add(&mut self, name: &str, stored: Stored) -> Result {
        let (most, longest) = (limits::MEMBERS, limits::PATH_BYTES);
        ensure!(self.members.len() < most, Limit, "its members pass the limit of {most}");
        ensure!(
            name.len() <= longest,
            Limit,
            "a member's name passes the limit of {longest} bytes"
        );
        // Nothing is unpacked, so a leading `..` is dropped as a leading `/` is.
        let Some(name) = tidied(name.trim_start_matches("../")) else {
            bail!(Format, "the name of its member {name:?} leads out of it");
        };
        self.bytes += name.len() + size_of::<(Box<str>, Stored)>();
        self.members.push((name.into(), stored));
        Ok(())
    }

    /// Members of one name may be versions of a file, or different files, so neither is read.
    pub fn finish(mut self) -> Self {
        self.members.sort_by(|a, b| a.0.cmp(&b.0));
        self.members.dedup_by(|later, first| {
            let is_twice = later.0 == first.0;
            // Files that tar is given twice are links to themselves.
            if is_twice && !matches!(&later.1, Stored::Link(target) if *target == first.0) {
                first.1 = Stored::Unreadable("its archive has several members of this name".into());
            }
            is_twice
        });
        self
    }

    fn get(&self, name: &str) -> Option<&Stored> {
        let at = self.members.binary_search_by(|member| (*member.0).cmp(name)).ok()?;
        Some(&self.members[at].1)
    }

    /// What links lead to.
    fn target(&self, name: &str) -> Option<&Stored> {
        const MOST_LINKS: usize = 16;
        let next = |stored: &&Stored| match stored {
            Stored::Link(target) => self.get(target),
            _ => None,
        };
        std::iter::successors(self.get(name), next).take(MOST_LINKS).last()
    }

    /// The rest of each name that begins with `prefix`.
    fn after<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        let first = self.members.partition_point(|member| *member.0 < *prefix);
        self.members[first..].iter().map_while(move |member| member.0.strip_prefix(prefix))
    }
}

fn prefix(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("{folder}/") }
}

impl Contents for Index {
    fn has_file(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    fn has_dir(&self, name: &str) -> bool {
        name.is_empty() || self.after(&prefix(name)).next().is_some()
    }

    fn entries(&self, folder: &str) -> Vec<Entry> {
        let prefix = prefix(folder);
        let own = self
            .after(&prefix)
            .map(|rest| rest.split_once('/').map_or((rest, false), |it| (it.0, true)));
        let mut own: Vec<_> = own.collect();
        own.dedup();
        let entry =
            |(name, is_dir): (&str, bool)| Entry { name: name.into(), is_dir, is_dangling: false };
        own.into_iter().map(entry).collect()
    }

    fn open(&self, container: &Arc<Container>, name: &str) -> Result<Option<Member>> {
        let member = |stored: &Stored| match stored {
            Stored::Plain { address, start } => {
                Ok(Member::stored(container, *start..start + address.len))
            }
            #[cfg(feature = "zip")]
            Stored::Zipped(zipped) => zipped.open(container),
            Stored::Link(target) => {
                bail!(Io, "it is a link to {target}, which is no file of its archive")
            }
            Stored::Unreadable(cause) => bail!(Unsupported, "{cause}"),
        };
        self.target(name).map(member).transpose()
    }

    fn piece(&self, name: &str) -> Option<(usize, usize)> {
        self.target(name)?.address()?.piece()
    }

    fn bytes(&self) -> usize {
        self.bytes
    }

    fn files_in_order(&self) -> Vec<&str> {
        let mut all = Vec::from_iter(&self.members);
        all.sort_by_key(|(_, stored)| stored.address().map_or(u64::MAX, |address| address.header));
        all.into_iter().map(|(name, _)| &**name).collect()
    }

    fn address(&self, name: &str) -> Option<Address> {
        let Stored::Plain { address, .. } = self.get(name)? else { return None };
        let (stem, suffix) = name.rsplit_once('.')?;
        let is_companion = |rest: &str| {
            let rest = format!(".{}", rest.to_lowercase());
            COMPANIONS.iter().any(|ending| rest.ends_with(ending))
        };
        let is_alone = SELF_CONTAINED.iter().any(|known| known.eq_ignore_ascii_case(suffix))
            // A member with many namesakes is not worth the search.
            && self.after(&format!("{stem}.")).enumerate().all(|(at, rest)| at < 64 && !is_companion(rest));
        is_alone.then_some(*address)
    }
}
