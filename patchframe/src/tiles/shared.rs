//! What the files of a scan have in common.

use super::ground::{self, APART, Ground};
use super::manifest::Header;
use super::record::describe;
use crate::error::{Result, bail};
use crate::source::{ArrayInfo, ItemKey};

pub struct Shared {
    pub header: Header,
    pub first: ArrayInfo,
    /// How messages name the first file, and the one that gave the geotransform.
    pub name: String,
    placed: String,
    /// The reference system, and the file that gave it.
    system: Option<(String, String)>,
}

impl Shared {
    pub fn new(header: Header, first: ArrayInfo, name: String) -> Self {
        let system = ground::system(&first).map(|system| (system, name.clone()));
        Self { header, first, placed: name.clone(), name, system }
    }

    /// Refuses a raster that is not on the grid of the others. Gives its offset in pixels along
    /// `along`, if that is a direction on the ground.
    pub fn place(&mut self, key: &ItemKey, info: &ArrayInfo, along: usize) -> Result<Option<i64>> {
        if let Some(own) = ground::system(info) {
            let (system, owner) = self.system.get_or_insert_with(|| (own.clone(), describe(key)));
            ground::check_system([system, &own], || [owner.clone(), describe(key)])?;
        }
        let (step, placed) = (self.header.ground_step(along), &self.placed);
        match (self.header.geotransform, info.geotransform) {
            (Some(due), Some(has)) => {
                match Ground(due).offset(Ground(has), ground::size(info), step) {
                    Some(offset) => return Ok(step.map(|_| offset)),
                    None => bail!(
                        Conflict,
                        "{placed} and {} lie apart, with the geotransforms {due:?} and {has:?}; {APART}",
                        describe(key)
                    ),
                }
            }
            (None, None) => {}
            _ if step.is_some() => bail!(
                Conflict,
                "only one of {placed} and {} has a geotransform, so they cannot be put side by side",
                describe(key)
            ),
            (None, own) => (self.header.geotransform, self.placed) = (own, describe(key)),
            (Some(_), None) => {}
        }
        Ok(None)
    }
}
