//! Xdas's own netCDF files: <https://xdas.readthedocs.io/>.

mod manifest;
mod recording;

pub use manifest::tiles;
pub use recording::add_clock;

use super::container::Container;
use super::describe::split_path;
use super::group::{Link, Located};
use super::object::Object;
use crate::error::Result;
use crate::formats::conventions::has_tie_points;

/// The attribute of an empty variable that names the group with its manifest.
pub const TILING: &str = "__tiling__";

fn is_array(container: &Container<'_>, path: &str, dataset: &Object) -> Result<bool> {
    let is_marked = |name: &String| name == TILING || has_tie_points(name);
    Ok(split_path(path).1 == "__values__"
        || container.attributes(dataset, None)?.keys().any(is_marked))
}

/// Whether the file holds one of Xdas's arrays, and not a collection.
pub fn recognises(container: &Container<'_>) -> Result<bool> {
    let root = container.object(container.superblock.root)?;
    if !container.text_attribute(&root, "Conventions")?.is_some_and(|it| it.contains("CF")) {
        return Ok(false);
    }
    let mut count = 0;
    for (name, link) in container.links(&root, None)? {
        let Link::Hard(at) = link else { continue };
        count += usize::from(is_array(container, &name, &container.object(at)?)?);
    }
    Ok(count == 1)
}

/// The paths of the arrays, without those of their coordinates and manifests.
pub fn arrays(container: &Container<'_>) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for (path, leaf) in container.leaves(container.superblock.root)? {
        if let Located::Here(dataset) = leaf
            && is_array(container, &path, &dataset)?
        {
            paths.push(path);
        }
    }
    Ok(paths)
}
