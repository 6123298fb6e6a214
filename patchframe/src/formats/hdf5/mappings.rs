//! A virtual dataset's list of where its elements come from.

use super::assembly::Builder;
use super::container::{CHECKSUM, Container, text, until_nul};
use super::part::{VirtualPart, Walk};
use super::selection::{Product, Selection};
use crate::array::{Run, Shape, for_each_index};
use crate::codec::checksums::lookup3;
use crate::error::{Result, ensure, error};
use crate::formats::fields::Fields;
use crate::limits;
use std::sync::Arc;

const SHARED_FILE: u8 = 1;
const SHARED_DATASET: u8 = 2;
const SAME_FILE: u8 = 4;

/// Adds the parts that `list` describes, of a dataset of this shape.
pub fn parse(
    container: &Container<'_>,
    list: &[u8],
    shape: &[usize],
    parts: &mut Builder,
) -> Result {
    let (body, sum) = list.split_at(list.len().saturating_sub(CHECKSUM));
    let is_intact = cfg!(fuzzing) || *sum == lookup3(body).to_le_bytes();
    ensure!(is_intact, Format, "the list of a virtual dataset's sources fails its checksum");
    let mut fields = Fields::little_endian(body);
    let version = fields.byte()?;
    ensure!(version < 2, Unsupported, "virtual datasets of version {version} are not supported");
    let mut names: Vec<[Arc<str>; 2]> = Vec::new();
    for _ in 0..container.length(&mut fields)? {
        let flags = if version > 0 { fields.byte()? } else { 0 };
        let mut name = |which: usize, shared: u8| -> Result<Arc<str>> {
            if flags & shared != 0 {
                let earlier = names.get(container.length(&mut fields)?).map(|it| it[which].clone());
                return earlier.ok_or_else(|| error!(Format, "a source has no name"));
            }
            let (len, most) = (until_nul(fields.rest).len(), limits::PATH_BYTES);
            ensure!(len <= most, Limit, "a source's name passes the limit of {most} bytes");
            Ok(text(fields.take(len + 1)?).replace("%%", "%").into())
        };
        let file = if flags & SAME_FILE != 0 { ".".into() } else { name(0, SHARED_FILE)? };
        let dataset = name(1, SHARED_DATASET)?;
        let from = Selection::parse(&mut fields, parts.room())?;
        let to = match Selection::parse(&mut fields, parts.room())? {
            Selection::Some(product) => Some(product),
            Selection::All if !shape.contains(&0) => {
                Some(shape.iter().map(|&len| vec![Run::whole(len)]).collect())
            }
            _ => None,
        };
        if let Some(to) = to {
            add(parts.source(&file, &dataset), from, &to, parts)?;
        }
        names.push([file, dataset]);
    }
    Ok(())
}

fn lengths(product: &Product) -> Shape {
    product.iter().map(|runs| runs.iter().map(|run| run.len).sum()).collect()
}

/// Elements correspond in C order, so the dimensions that are longer than one do too.
fn add(source: usize, from: Selection, to: &Product, parts: &mut Builder) -> Result {
    let long =
        |lengths: &Shape| (0..lengths.len()).filter(|&at| lengths[at] > 1).collect::<Shape>();
    let (wanted, to_dims) = (lengths(to), long(&lengths(to)));
    let kept: Shape = to_dims.iter().map(|&dim| wanted[dim]).collect();
    let (from, whole): (Product, _) = match from {
        Selection::Some(from) => (from, None),
        Selection::All => {
            (kept.iter().map(|&len| vec![Run::whole(len)]).collect(), Some(kept.clone()))
        }
        Selection::Nothing => {
            return Err(error!(Format, "a mapping selects nothing of its source"));
        }
    };
    let (given, from_dims) = (lengths(&from), long(&lengths(&from)));
    ensure!(
        from_dims.iter().map(|&dim| given[dim]).eq(kept.iter().copied()),
        Unsupported,
        "a virtual dataset that reshapes {given:?} to {wanted:?} is not supported"
    );
    let pairs =
        to_dims.iter().zip(&from_dims).map(|(&ours, &theirs)| paired(&to[ours], &from[theirs]));
    let pairs: Vec<_> = pairs.collect();
    for_each_index(&pairs.iter().map(Vec::len).collect::<Shape>(), |index| {
        let still = |runs: &Vec<Run>| Walk { start: runs[0].start, step: 1, dim: None };
        let (target, walks) =
            (to.iter().map(|runs| runs[0]).collect(), from.iter().map(still).collect());
        let mut part = VirtualPart { source, target, walks, whole: whole.clone().map(Box::new) };
        for (number, &at) in index.iter().enumerate() {
            let ([ours, theirs], dim) = (pairs[number][at], to_dims[number]);
            part.target[dim] = ours;
            part.walks[from_dims[number]] =
                Walk { start: theirs.start, step: theirs.step as isize, dim: Some(dim) };
        }
        parts.add(part)
    })
}

/// Cuts two lists of runs, which have as many elements, into pairs of equal length.
fn paired(ours: &[Run], theirs: &[Run]) -> Vec<[Run; 2]> {
    let (mut lists, mut used, mut pairs) = ([ours, theirs], [0, 0], Vec::new());
    while let [[a, ..], [b, ..]] = lists {
        let len = (a.len - used[0]).min(b.len - used[1]);
        pairs.push([(0, a), (1, b)].map(|(side, run)| {
            let start = run.at(used[side]);
            used[side] += len;
            if used[side] == run.len {
                (lists[side], used[side]) = (&lists[side][1..], 0);
            }
            Run { start, len, ..*run }
        }));
    }
    pairs
}
