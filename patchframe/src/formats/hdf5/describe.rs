//! What a plain dataset's attributes say of it, by the conventions of h5py and netCDF-4.

use super::container::Container;
use super::group::Link;
use super::object::Object;
use super::stored::Stored;
use crate::dims::{Dimension, Time};
use crate::error::Result;
use crate::formats::conventions::FILL_VALUE;
use crate::source::ArrayInfo;

/// Attributes that only hold the file's structure together.
const STRUCTURAL: &[&str] = &[
    "CLASS",
    "DIMENSION_LABELS",
    "DIMENSION_LIST",
    "NAME",
    "REFERENCE_LIST",
    "_Netcdf4Coordinates",
    "_Netcdf4Dimid",
];

/// The group that holds `path`, and the name in it.
pub fn split_path(path: &str) -> (&str, &str) {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').unwrap_or(("", path))
}

impl Container<'_> {
    /// The paths of the datasets of numbers, in order.
    pub fn variables(&self) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        self.for_each_dataset(|path, dataset| {
            if self.datatype(dataset)?.number().is_ok() && self.dataspace(dataset)?.is_some() {
                let name = self.text_attribute(dataset, "NAME")?.unwrap_or_default();
                if !name.starts_with("This is a netCDF dimension but not a netCDF variable") {
                    paths.push(path);
                }
            }
            Ok(())
        })?;
        paths.sort();
        Ok(paths)
    }

    pub fn describe(&self, path: &str, dataset: &Object, stored: &Stored) -> Result<ArrayInfo> {
        let mut info = ArrayInfo::unnamed(&stored.shape, stored.dtype);
        info.chunks = stored.chunks().map(Into::into);
        let (attributes, rank) = (self.attributes(dataset, None)?, stored.shape.len());
        let texts = |name| attributes.get(name).map_or(Ok(Vec::new()), |it| it.texts(self, rank));

        let labels = texts("DIMENSION_LABELS")?;
        let is_scale = rank == 1 && texts("CLASS")? == ["DIMENSION_SCALE"];
        for axis in 0..rank {
            let scale = attributes.get("DIMENSION_LIST").map(|list| list.reference(self, axis));
            let scale = scale.transpose()?.flatten();
            let name = match (labels.get(axis), scale) {
                (Some(label), _) if !label.is_empty() => Some(label.clone()),
                (_, Some(scale)) => self.scale_name(path, scale)?,
                _ => is_scale.then(|| split_path(path).1.to_owned()),
            };
            if let Some(name) = name {
                (info.dims[axis], info.named) = (name.into(), true);
            }
            if let Some(scale) = scale.filter(|_| info.dims[axis] == Time::NAME)
                && let Some((rate, start)) = self.clock(&self.object(scale)?, stored.shape[axis])?
            {
                info.set_clock(axis, rate, Some(start));
            }
        }

        info.nodata = attributes.get(FILL_VALUE).and_then(|fill| fill.numbers().pop());
        for (name, values) in attributes.iter().filter(|it| !STRUCTURAL.contains(&&**it.0)) {
            info.attributes.extend(values.to_json(self)?.map(|value| (name.clone(), value)));
        }
        Ok(info)
    }

    /// What the nearest group around `path` calls the scale at `address`, or else its own name.
    fn scale_name(&self, mut path: &str, address: u64) -> Result<Option<String>> {
        while !path.is_empty() {
            path = split_path(path).0;
            let Some(group) = self.find(path)? else { break };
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
