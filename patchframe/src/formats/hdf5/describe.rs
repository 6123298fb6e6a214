//! What a dataset is called and what its attributes say of it, by the conventions of h5py and
//! netCDF-4.

use super::container::Container;
use super::datatype::Dataspace;
use super::group::{Link, Located};
use super::object::{Kind, Object};
use crate::error::Result;
use crate::formats::fields::Fields;
use serde_json::Value;
use std::collections::BTreeMap;

/// Attributes that only hold the file's structure together.
const STRUCTURAL: &[&str] =
    &["CLASS", "DIMENSION_LABELS", "DIMENSION_LIST", "NAME", "REFERENCE_LIST", DIM_IDS, DIM_ID];
const DIM_IDS: &str = "_Netcdf4Coordinates";
const DIM_ID: &str = "_Netcdf4Dimid";
/// Begins the name of a variable that is called as a dimension, and is not its coordinate.
const NOT_A_COORDINATE: &str = "_nc4_non_coord_";
/// The group in which Xdas lists an array's tiles.
const XDAS_MANIFEST: &str = "__tiles__";

/// The group that holds `path`, and the name in it.
pub fn split_path(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The groups around `path`, the nearest first.
pub fn groups_around(path: &str) -> impl Iterator<Item = &str> {
    let above = |path: &&str| !path.is_empty();
    std::iter::successors(Some(split_path(path).0), move |it| above(it).then(|| split_path(it).0))
}

#[derive(Default)]
pub struct Dimension {
    pub name: Option<String>,
    /// The address of its scale.
    pub scale: Option<u64>,
}

impl Container<'_> {
    /// Whether a dataset only stands for a netCDF dimension.
    pub fn is_stand_in(&self, dataset: &Object) -> Result<bool> {
        let name = self.text_attribute(dataset, "NAME")?.unwrap_or_default();
        Ok(name.starts_with("This is a netCDF dimension but not a netCDF variable"))
    }

    /// Where the dataset is that netCDF calls by `path`, if there is one.
    pub fn variable(&self, path: &str) -> Result<Option<Located>> {
        let (group, name) = split_path(path);
        if let Some(renamed) = self.dataset(&format!("{group}/{NOT_A_COORDINATE}{name}"))? {
            return Ok(Some(Located::Here(renamed)));
        }
        Ok(match self.locate(path)? {
            Some(Located::Here(it)) if !it.has(Kind::Layout) || self.is_stand_in(&it)? => None,
            found => found,
        })
    }

    /// The datasets of numbers and the external links below the object at `root`, by their paths.
    pub fn leaves(&self, root: u64) -> Result<BTreeMap<String, Located>> {
        let mut leaves = BTreeMap::new();
        self.for_each_leaf(root, |path, leaf| {
            let is_listed = match &leaf {
                _ if path.split('/').any(|step| step == XDAS_MANIFEST) => false,
                Located::Here(it) => {
                    self.datatype(it)?.number().is_ok()
                        && self.dataspace(it)?.is_some()
                        && !self.is_stand_in(it)?
                }
                Located::Elsewhere(..) => true,
            };
            let (group, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            let name = name.strip_prefix(NOT_A_COORDINATE).unwrap_or(name);
            leaves.extend(is_listed.then(|| (format!("{group}{name}"), leaf)));
            Ok(())
        })?;
        Ok(leaves)
    }

    /// The paths of the file's own datasets of numbers, in order.
    pub fn variables(&self) -> Result<Vec<String>> {
        let leaves = self.leaves(self.superblock.root)?.into_iter();
        Ok(leaves.filter(|it| matches!(it.1, Located::Here(_))).map(|it| it.0).collect())
    }

    pub fn plain_attributes(&self, object: &Object) -> Result<BTreeMap<String, Value>> {
        let mut plain = BTreeMap::new();
        for (name, values) in self.attributes(object, None)? {
            if !STRUCTURAL.contains(&&*name) {
                plain.extend(values.to_json(self)?.map(|value| (name, value)));
            }
        }
        Ok(plain)
    }

    /// Those of the dataset at `path`, as its labels and scales give them.
    pub fn dimensions(&self, path: &str, dataset: &Object) -> Result<Vec<Dimension>> {
        let rank = self.required_dataspace(dataset)?.shape.len();
        let labels = self.attribute(dataset, "DIMENSION_LABELS")?;
        let labels = labels.map_or(Ok(Vec::new()), |labels| labels.texts(self, rank))?;
        let class = self.text_attribute(dataset, "CLASS")?;
        let is_scale = rank == 1 && class.as_deref() == Some("DIMENSION_SCALE");
        let scales = self.attribute(dataset, "DIMENSION_LIST")?;
        let dimension = |axis| {
            let scale = scales.as_ref().map_or(Ok(None), |list| list.reference(self, axis))?;
            let name = match (labels.get(axis), scale) {
                (Some(label), _) if !label.is_empty() => Some(label.clone()),
                (_, Some(scale)) => self.scale_name(path, scale)?,
                _ => is_scale.then(|| split_path(path).1.to_owned()),
            };
            Ok(Dimension { name, scale: scale.or(is_scale.then_some(dataset.address)) })
        };
        (0..rank).map(dimension).collect()
    }

    /// Like [`dimensions`](Self::dimensions). A coordinate of several dimensions is a scale, and so
    /// can have none: netCDF lists their numbers instead.
    pub fn netcdf_dimensions(&self, path: &str, dataset: &Object) -> Result<Vec<Dimension>> {
        let mut dims = self.dimensions(path, dataset)?;
        if dims.iter().all(|dim| dim.name.is_some()) {
            return Ok(dims);
        }
        let Some(ids) = self.attribute(dataset, DIM_IDS)?.map(|ids| ids.numbers()) else {
            return Ok(dims);
        };
        for group in groups_around(path) {
            let Some(group) = self.find(group)? else { break };
            for (name, link) in self.links(&group, None)? {
                let Link::Hard(at) = link else { continue };
                let object = self.object(at)?;
                let id = self.attribute(&object, DIM_ID)?.and_then(|id| id.numbers().pop());
                let id = self.attribute(&object, "CLASS")?.and(id);
                for (dim, _) in dims.iter_mut().zip(&ids).filter(|it| Some(*it.1) == id) {
                    *dim = Dimension { name: Some(name.clone()), scale: Some(at) };
                }
            }
        }
        Ok(dims)
    }

    /// An unlimited dimension of netCDF is as long as the longest variable along it.
    pub fn netcdf_space(&self, dataset: &Object, dims: &[Dimension]) -> Result<Dataspace> {
        let mut space = self.required_dataspace(dataset)?;
        for (axis, dim) in dims.iter().enumerate() {
            let Some(scale) = dim.scale.filter(|_| space.limits[axis].is_none()) else { continue };
            let scale = self.object(scale)?;
            if self.attribute(&scale, DIM_ID)?.is_none() {
                continue;
            }
            let users = self.attribute(&scale, "REFERENCE_LIST")?;
            let users = users.iter().flat_map(|it| it.bytes.chunks_exact(it.datatype.size));
            let length =
                |object: &Object, axis| self.dataspace(object).ok()??.shape.get(axis).copied();
            let lengths = users.filter_map(|user| {
                let at = self.address(&mut Fields::little_endian(user)).ok()??;
                let axis = Fields::little_endian(user.get(8..)?).size(4).ok()?;
                length(&self.object(at).ok()?, axis)
            });
            let own = length(&scale, 0).filter(|_| self.is_stand_in(&scale).is_ok_and(|it| !it));
            space.shape[axis] = lengths.chain(own).fold(space.shape[axis], usize::max);
        }
        Ok(space)
    }

    /// What the nearest group around `path` calls the scale at `address`, or else its own name.
    fn scale_name(&self, path: &str, address: u64) -> Result<Option<String>> {
        for group in groups_around(path) {
            let Some(group) = self.find(group)? else { break };
            let mut links = self.links(&group, None)?.into_iter();
            if let Some((name, _)) =
                links.find(|it| matches!(it.1, Link::Hard(at) if at == address))
            {
                return Ok(Some(name));
            }
        }
        Ok(self.text_attribute(&self.object(address)?, "NAME")?.filter(|name| !name.is_empty()))
    }
}
