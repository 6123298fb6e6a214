//! Fetches the facts that a dialect needs, and names any that is missing.

use crate::error::{Error, Result, error};
use crate::formats::Dialect;
use crate::formats::hdf5::container::Container;
use crate::formats::hdf5::object::Object;
use crate::formats::hdf5::stored::Stored;
use crate::time::Timestamp;

pub struct Header<'a> {
    pub container: Container<'a>,
    pub dialect: Dialect,
}

impl Header<'_> {
    pub fn lacks(&self, what: &str) -> Error {
        error!(Format, "the dialect `{}` needs {what:?}, which this file lacks", self.dialect)
    }

    pub fn object(&self, path: &str) -> Result<Object> {
        self.container.find(path)?.ok_or_else(|| self.lacks(path))
    }

    pub fn array(&self, path: &str) -> Result<(Object, Stored)> {
        let dataset = self.container.dataset(path)?.ok_or_else(|| self.lacks(path))?;
        let stored = Stored::open(&self.container, &dataset)?;
        Ok((dataset, stored))
    }

    /// The means to fetch single numbers of the list at `path`.
    pub fn list(&self, path: &str) -> Result<impl Fn(usize) -> Result<f64>> {
        let stored = self.array(path)?.1;
        Ok(move |index| {
            let found = stored.numbers(self.container.file, index, 1)?.pop();
            found.ok_or_else(|| self.lacks(&format!("{path}[{index}]")))
        })
    }

    pub fn number(&self, path: &str) -> Result<f64> {
        self.list(path)?(0)
    }

    /// Number `index` of an attribute, if there is one.
    pub fn optional(&self, object: &Object, name: &str, index: usize) -> Result<Option<f64>> {
        let values = self.container.attribute(object, name)?;
        Ok(values.and_then(|values| values.numbers().get(index).copied()))
    }

    pub fn attribute(&self, object: &Object, name: &str, index: usize) -> Result<f64> {
        self.optional(object, name, index)?.ok_or_else(|| self.lacks(name))
    }

    /// The instant that `text`, which the file calls `name`, spells.
    pub fn instant(&self, name: &str, text: Option<String>) -> Result<Timestamp> {
        let parsed = text.ok_or_else(|| self.lacks(name))?.parse();
        parsed.map_err(|cause: Error| error!(Format, "{name}: {}", cause.message()))
    }
}

/// An instant from seconds since the Unix epoch, to the microsecond: a float holds little more.
pub fn unix_time(seconds: f64) -> Result<Timestamp> {
    let micros = Some((seconds * 1e6).round()).filter(|micros| micros.is_finite());
    let nanos = micros.and_then(|micros| (micros as i64).checked_mul(1000));
    let instant = nanos.map(Timestamp::from_unix_nanos);
    instant.ok_or_else(|| error!(Format, "a time stamp cannot be {seconds:e} s"))
}
