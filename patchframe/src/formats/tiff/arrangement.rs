//! Which dimensions of the array the pages of a series, and the samples of a page, run along.

use super::series::PageAxis;
use crate::dims::{Band, Dimension, X, Y};
use crate::formats::microscopy::{DIMS, answers, position};
use std::borrow::Cow;

/// A dimension before `y` and `x`.
pub struct Outer {
    pub name: Cow<'static, str>,
    /// The axes of the series that it runs through, outermost first: each one's length, and the
    /// planes from one of its elements to the next.
    parts: Vec<[usize; 2]>,
    /// The samples of a page, which come innermost, or 1 if they lie along another dimension.
    pub samples: usize,
    /// Whether it runs through nothing that the file calls anything but a channel.
    pub is_channels: bool,
}

impl Outer {
    pub fn pages(&self) -> usize {
        self.parts.iter().map(|[len, _]| len).product()
    }

    /// What page number `index` along it adds to the number of a plane.
    pub fn offset(&self, mut index: usize) -> usize {
        let part = |&[len, stride]: &[usize; 2]| {
            let at = index % len;
            index /= len;
            at * stride
        };
        self.parts.iter().rev().map(part).sum()
    }
}

/// The `declared` dimensions if the series fits them, or else its own.
pub fn arrange(axes: &[PageAxis], samples: usize, declared: &[Cow<'static, str>]) -> Vec<Outer> {
    let stride = |at: usize| axes[at + 1..].iter().map(|(_, len)| len).product();
    let axes = axes.iter().enumerate().map(|(at, &(name, len))| (name, [len, stride(at)]));
    let axes: Vec<_> = axes.filter(|(_, [len, _])| *len > 1).collect();
    let mut names: Vec<_> = axes.iter().map(|(name, _)| *name).collect();
    names.extend((samples > 1).then_some(Some(Band::NAME)));

    let (dims, slots) = as_declared(&names, declared).unwrap_or_else(|| as_named(&names));
    let outer = |(slot, name)| {
        let own = || axes.iter().zip(&slots).filter(|(_, to)| **to == slot).map(|(axis, _)| axis);
        Outer {
            name,
            parts: own().map(|(_, part)| *part).collect(),
            samples: if slots.get(axes.len()) == Some(&slot) { samples } else { 1 },
            is_channels: own().all(|(name, _)| *name == Some(Band::NAME)),
        }
    };
    dims.into_iter().enumerate().map(outer).collect()
}

/// Dimensions, and the number of the one that each axis goes to.
type Slots = (Vec<Cow<'static, str>>, Vec<usize>);

fn as_named(names: &[Option<&str>]) -> Slots {
    let dims = DIMS.into_iter().filter(|&dim| dim == Band::NAME || names.contains(&Some(dim)));
    let dims: Vec<_> = dims.map(Cow::from).collect();
    let slots =
        names.iter().filter_map(|name| position(&dims, name.unwrap_or(Band::NAME))).collect();
    (dims, slots)
}

fn as_declared(names: &[Option<&str>], declared: &[Cow<'static, str>]) -> Option<Slots> {
    let (dims, _) =
        declared.split_last_chunk::<2>().filter(|(_, plane)| **plane == [Y::NAME, X::NAME])?;
    if dims == [Band::NAME] {
        return Some((dims.to_vec(), vec![0; names.len()]));
    }
    let is_free = |&slot: &usize| !names.iter().flatten().any(|name| answers(&dims[slot], name));
    let mut free: Vec<_> = (0..dims.len()).filter(is_free).collect();
    let unnamed = names.iter().filter(|name| name.is_none()).count();
    if free.len() > unnamed {
        free.retain(|&slot| !answers(&dims[slot], Band::NAME));
    }
    // Axes with no name go to the free dimensions in order, or all to the only one.
    let mut free = free.iter().copied().filter(|_| [1, unnamed].contains(&free.len())).cycle();
    let slot = |name: &Option<&str>| name.map_or_else(|| free.next(), |name| position(dims, name));
    Some((dims.to_vec(), names.iter().map(slot).collect::<Option<_>>()?))
}
