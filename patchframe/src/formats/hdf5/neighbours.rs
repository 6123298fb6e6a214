//! The datasets around one, among which are its coordinates.

use super::container::{Container, Superblock};
use super::dataset::Elements;
use super::describe::{Dimension, groups_around};
use super::group::Located;
use super::links::Links;
use super::object::Object;
use crate::array::{AnyArray, Run, Shape};
use crate::error::Result;
use crate::formats::conventions::{Neighbours, Variable};
use crate::io::file::DataFile;
use crate::source::ReadContext;

pub struct Around<'a> {
    pub file: &'a DataFile,
    pub superblock: Superblock,
    /// The dataset's path, and its dimensions.
    pub path: &'a str,
    pub dims: Vec<Dimension>,
    pub links: &'a Links,
}

impl Around<'_> {
    fn variable(
        &self,
        container: &Container<'_>,
        path: &str,
        dataset: &Object,
    ) -> Result<Variable<'_>> {
        let dims = container.dimensions(path, dataset)?;
        let space = container.netcdf_space(dataset, &dims)?;
        let shape = space.shape.clone();
        let read = container.datatype(dataset)?.number().ok().map(|(dtype, _)| {
            // A variable that cannot be read matters only if it is the clock.
            let elements =
                Elements::open(container, (self.file.path(), path), dataset, space, self.links);
            Box::new(move |region: &[Run]| {
                let shape: Shape = region.iter().map(|run| run.len).collect();
                let (elements, mut values) =
                    (elements.as_ref().map_err(Clone::clone)?, AnyArray::zeros(&shape, dtype)?);
                elements.read(self.file, region, &mut values.target(), &ReadContext::default())?;
                Ok(values)
            }) as _
        });
        Ok(Variable {
            name: path.rsplit('/').next().unwrap_or(path).to_owned(),
            dims: dims.into_iter().map(|dim| dim.name.unwrap_or_default()).collect(),
            shape,
            attributes: container.plain_attributes(dataset)?,
            read,
        })
    }
}

impl Neighbours for Around<'_> {
    fn named(&self, name: &str) -> Result<Option<Variable<'_>>> {
        let container = Container { file: &self.file.acquire()?, superblock: self.superblock };
        for group in groups_around(self.path) {
            let path = format!("{group}/{name}");
            if let Some(Located::Here(dataset)) = container.variable(&path)? {
                return self.variable(&container, &path, &dataset).map(Some);
            }
        }
        Ok(None)
    }

    fn of_dimension(&self, axis: usize, dim: &str) -> Result<Option<Variable<'_>>> {
        let Some(scale) = self.dims[axis].scale else { return Ok(None) };
        let container = Container { file: &self.file.acquire()?, superblock: self.superblock };
        let scale = container.object(scale)?;
        (!container.is_stand_in(&scale)?)
            .then(|| self.variable(&container, dim, &scale))
            .transpose()
    }
}
