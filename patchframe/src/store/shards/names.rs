//! The shards that a pattern names.

use crate::error::{Result, ensure};
use crate::formats::{TableFormat, listing};
use crate::io::container::{Kind, is_named_as_archive};
use crate::io::place;
use crate::limits;
use crate::tables::parts::{self, PartFile};
use std::path::{Path, PathBuf};

/// At least one. Where archives have Parquet files beside them, those only describe them.
pub fn list(pattern: &Path) -> Result<Vec<PartFile>> {
    let whole = |path: PathBuf| PartFile { path, keys: Vec::new() };
    let mut all = Vec::new();
    for pattern in expanded(pattern)? {
        let is_shard = |path: &Path| Kind::of(path).is_some() && !place::is_dir(path);
        let mut paths = listing::list(&pattern, &is_shard)?.paths;
        paths.retain(|path| is_named_as_archive(path));
        match paths.is_empty() {
            true => all.extend(parts::list_named(&pattern, Some(TableFormat::Parquet), None)?),
            false => all.extend(paths.into_iter().map(whole)),
        }
    }
    Ok(all)
}

/// The pattern with each number in place of a range such as `{008..012}`.
fn expanded(pattern: &Path) -> Result<Vec<PathBuf>> {
    let Some((before, [first, last], width, after)) = pattern.to_str().and_then(range) else {
        return Ok(vec![pattern.to_owned()]);
    };
    let most = limits::SHARDS;
    ensure!(first <= last, InvalidArgument, "the range of shards runs backwards");
    ensure!(last - first < most, Limit, "the range passes the limit of {most} shards");
    Ok((first..=last).map(|number| format!("{before}{number:0width$}{after}").into()).collect())
}

fn range(pattern: &str) -> Option<(&str, [u64; 2], usize, &str)> {
    let (before, rest) = pattern.rsplit_once('{')?;
    let (range, after) = rest.split_once('}')?;
    let (first, last) = range.split_once("..")?;
    Some((before, [first.parse().ok()?, last.parse().ok()?], first.len(), after))
}
