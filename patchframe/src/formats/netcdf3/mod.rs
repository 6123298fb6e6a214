//! netCDF-3, in its classic, 64-bit offset and CDF-5 forms. It is read as a part of the format
//! `hdf5`, since its files are named as netCDF-4's are.
//!
//! The format: <https://docs.unidata.ucar.edu/netcdf-c/current/file_format_specifications.html>.

mod header;

use super::OpenOptions;
use super::conventions::{self, Neighbours, Variable};
use super::raw::RawArray;
use super::variables::{no_such_variable, only_variable};
use crate::array::{AnyArray, Run, Shape, Target};
use crate::error::{Result, error};
use crate::io::file::{DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use header::Header;

pub fn recognises(head: &[u8]) -> bool {
    matches!(head, [b'C', b'D', b'F', 1 | 2 | 5, ..])
}

pub fn holds(file: &OpenFile) -> Result<bool> {
    Ok(recognises(file.bytes(0..file.len().min(4), &mut Vec::new())?))
}

/// The names of the variables of numbers, in order.
pub fn variables(file: &OpenFile) -> Result<Vec<String>> {
    Ok(names(&Header::parse(file)?))
}

fn names(header: &Header) -> Vec<String> {
    let numbers = header.variables.iter().filter(|entry| entry.dtype.is_some());
    let mut names: Vec<_> = numbers.map(|entry| entry.name.clone()).collect();
    names.sort();
    names
}

pub fn open(file: DataFile, open: &OpenFile, options: &OpenOptions) -> Result<Box<dyn Reader>> {
    let header = Header::parse(open)?;
    let name = options.variable.clone().map_or_else(|| only_variable(names(&header)), Ok)?;
    let entry = header.variables.iter().find(|entry| entry.name == name.trim_start_matches('/'));
    let entry = entry.ok_or_else(|| no_such_variable(&name, &names(&header)))?;
    let dtype =
        entry.dtype.ok_or_else(|| error!(Unsupported, "arrays of strings are not supported"))?;
    let raw = header.layout(entry, open.len())?;
    let mut info = ArrayInfo::new(header.dims(entry), &header.shape(entry), dtype);
    info.attributes.clone_from(&entry.attributes);
    conventions::mark_fill(&mut info, true);
    conventions::apply(file.path(), options, &mut info);
    conventions::add_coordinates(file.path(), &mut info, &Contents { header, open })?;
    Ok(Box::new(VariableReader { file, raw, info }))
}

struct Contents<'a> {
    header: Header,
    open: &'a OpenFile,
}

impl Neighbours for Contents<'_> {
    fn named(&self, name: &str) -> Result<Option<Variable<'_>>> {
        let Self { header, open } = self;
        let Some(entry) = header.variables.iter().find(|entry| entry.name == name) else {
            return Ok(None);
        };
        let read = entry.dtype.map(|dtype| {
            Box::new(move |region: &[Run]| {
                let raw = header.layout(entry, open.len())?;
                let shape: Shape = region.iter().map(|run| run.len).collect();
                let mut values = AnyArray::zeros(&shape, dtype)?;
                raw.read(open, region, &mut values.target()).map(|()| values)
            }) as _
        });
        let (mut dims, shape) = (header.dims(entry), header.shape(entry));
        // The last dimension of text is that of its letters.
        dims.truncate(dims.len().saturating_sub(read.is_none().into()));
        Ok(Some(Variable {
            name: name.into(),
            dims,
            shape,
            attributes: entry.attributes.clone(),
            read,
        }))
    }
}

struct VariableReader {
    file: DataFile,
    raw: RawArray,
    info: ArrayInfo,
}

impl Reader for VariableReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.raw.ranges(region, self.info.dtype.size(), &mut |range| self.file.want(range, wanted));
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        self.raw.read(&self.file.acquire()?, region, out)
    }
}
