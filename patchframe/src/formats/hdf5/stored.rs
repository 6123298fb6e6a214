//! A dataset's elements: their type and shape, and where they are.

use super::chunk_index::Index;
use super::chunked::{Chunked, Chunking};
use super::container::Container;
use super::datatype::{Class, Dataspace, Datatype};
use super::filters;
use super::object::{Kind, Object};
use super::values::Values;
use crate::array::{AnyArray, DType, Run, Shape, Strided, Target};
use crate::error::{Result, bail, ensure, error};
use crate::formats::conventions::default_fill;
use crate::formats::fields::Fields;
use crate::formats::raw::{RawArray, RawOrder};
use crate::io::file::{DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::source::ArrayInfo;

/// A dataset of numbers.
pub struct Stored {
    pub shape: Shape,
    pub dtype: DType,
    swapped: bool,
    /// What unwritten elements hold, in the file's byte order.
    fill: Vec<u8>,
    storage: Storage,
    /// What a virtual dataset says of its sources. It has no elements of its own.
    pub mappings: Option<Vec<u8>>,
}

enum Storage {
    Compact(RawArray, Vec<u8>),
    Contiguous(RawArray),
    Chunked(Box<Chunked>),
    Unwritten,
}

enum Layout<'a> {
    Compact(&'a [u8]),
    /// An address, and the most bytes that belong to the dataset.
    Contiguous(Option<u64>, u64),
    Chunked(Chunking),
    /// The heap and the number of the list of mappings.
    Virtual(Option<u64>, u64),
}

impl<'a> Layout<'a> {
    fn parse(container: &Container<'_>, body: &'a [u8]) -> Result<Self> {
        let mut fields = Fields::little_endian(body);
        let version = fields.byte()?;
        let old_rank = if version < 3 { fields.size(1)? } else { 0 };
        let class = fields.byte()?;
        fields.skip(if version < 3 { 5 } else { 0 })?;
        Ok(match (version, class) {
            (1 | 2, 0) => {
                let len = fields.skip(4 * old_rank)?.size(4)?;
                Self::Compact(fields.take(len)?)
            }
            (3..=5, 0) => Self::Compact(fields.size(2).and_then(|len| fields.take(len))?),
            (1 | 2, 1) => Self::Contiguous(container.address(&mut fields)?, u64::MAX),
            (3..=5, 1) => {
                let address = container.address(&mut fields)?;
                Self::Contiguous(address, container.length(&mut fields)? as u64)
            }
            (1..=3, 2) => {
                let rank = if version < 3 { old_rank } else { fields.size(1)? };
                let address = container.address(&mut fields)?;
                let sizes = (0..rank).map(|_| fields.size(4)).collect::<Result<_>>()?;
                Self::Chunked(Chunking {
                    sizes,
                    index: Index::OldTree,
                    address,
                    plain_edges: false,
                })
            }
            (4 | 5, 2) => Self::Chunked(Chunking::parse(container, &mut fields)?),
            (4 | 5, 3) => Self::Virtual(container.address(&mut fields)?, fields.uint(4)?),
            _ => bail!(Unsupported, "HDF5's layout {class} of version {version} is not supported"),
        })
    }
}

impl Container<'_> {
    /// The dataset at `path`, if there is one.
    pub fn dataset(&self, path: &str) -> Result<Option<Object>> {
        Ok(self.find(path)?.filter(|object| object.has(Kind::Layout)))
    }

    pub fn datatype(&self, dataset: &Object) -> Result<Datatype> {
        Datatype::parse(&self.required_message(dataset, Kind::Datatype)?)
    }

    pub fn dataspace(&self, dataset: &Object) -> Result<Option<Dataspace>> {
        Dataspace::parse(self, &self.required_message(dataset, Kind::Dataspace)?)
    }

    /// The first `count` elements of a dataset that is not chunked.
    pub fn plain_values(&self, dataset: &Object, count: usize) -> Result<Option<Values>> {
        let datatype = self.datatype(dataset)?;
        let len = datatype.size.saturating_mul(count);
        let bytes = match Layout::parse(self, &self.required_message(dataset, Kind::Layout)?)? {
            Layout::Compact(bytes) => Fields::little_endian(bytes).take(len)?.to_vec(),
            Layout::Contiguous(Some(at), 1..) => self.bytes(at, len)?.into_owned(),
            _ => return Ok(None),
        };
        Ok(Some(Values { datatype, bytes }))
    }

    /// The first string of a dataset that is not chunked.
    pub fn first_text(&self, dataset: &Object) -> Result<Option<String>> {
        self.plain_values(dataset, 1)?.map_or(Ok(None), |values| Ok(values.texts(self, 1)?.pop()))
    }

    pub fn required_dataspace(&self, dataset: &Object) -> Result<Dataspace> {
        self.dataspace(dataset)?.ok_or_else(|| error!(Unsupported, "the dataset has no shape"))
    }

    fn fill_value(&self, dataset: &Object, size: usize) -> Result<Vec<u8>> {
        let (new, old) =
            (self.message(dataset, Kind::Fill)?, self.message(dataset, Kind::OldFill)?);
        let mut fields = Fields::little_endian(match (new.as_deref(), old.as_deref()) {
            (Some([1 | 2, _, _, 1, rest @ ..]), _) => rest,
            (Some([3, flags, rest @ ..]), _) if flags & 0x20 != 0 => rest,
            (None, Some(old)) => old,
            _ => &[0; 4],
        });
        match fields.size(4)? {
            0 => Ok(vec![0; size]),
            len if len == size => Ok(fields.take(len)?.to_vec()),
            len => bail!(Format, "a fill value of {len} bytes does not suit elements of {size}"),
        }
    }
}

impl Stored {
    /// A dataset that holds its own elements.
    pub fn open(container: &Container<'_>, dataset: &Object) -> Result<Self> {
        let this = Self::spanning(container, dataset, container.required_dataspace(dataset)?)?;
        let cure = "name it as the `variable`, with no `dialect`";
        ensure!(this.mappings.is_none(), Unsupported, "the recording is a virtual dataset; {cure}");
        Ok(this)
    }

    /// `space` may be longer than the dataset's own where that is unlimited.
    pub fn spanning(container: &Container<'_>, dataset: &Object, space: Dataspace) -> Result<Self> {
        let external = dataset.has(Kind::ExternalFiles);
        ensure!(!external, Unsupported, "datasets stored in external files are not supported");
        let (dtype, swapped) = container.datatype(dataset)?.number()?;
        let shape = space.shape.clone();
        ArrayInfo::unnamed(&shape, dtype).check()?;
        let overgrown =
            shape.iter().zip(&space.limits).any(|(&len, most)| most.is_some_and(|m| len > m));
        ensure!(!overgrown, Format, "the shape {shape:?} passes the dataset's own limits");

        let order = RawOrder { fortran: false, big_endian: swapped != cfg!(target_endian = "big") };
        let raw = |at, end| RawArray::new(at, end, &shape, dtype, order);
        let mut mappings = None;
        let storage =
            match Layout::parse(container, &container.required_message(dataset, Kind::Layout)?)? {
                Layout::Compact(bytes) => {
                    Storage::Compact(raw(0, bytes.len() as u64)?, bytes.to_vec())
                }
                Layout::Contiguous(None, _) | Layout::Virtual(None, _) => Storage::Unwritten,
                Layout::Virtual(Some(heap), number) => {
                    mappings = Some(container.global_object(heap, number)?);
                    Storage::Unwritten
                }
                Layout::Contiguous(Some(at), len) => {
                    Storage::Contiguous(raw(at, at.saturating_add(len).min(container.file.len()))?)
                }
                Layout::Chunked(chunking) => {
                    let filters = container.message(dataset, Kind::Filters)?;
                    let chunk = chunking.sizes.split_last().map_or(&[][..], |(_, chunk)| chunk);
                    let parse = |body: &[u8]| filters::parse(body, dtype, order.big_endian, chunk);
                    let filters = filters.as_deref().map(parse).transpose()?.unwrap_or_default();
                    let chunked = Chunked::new(*container, &space, dtype, chunking, filters)?;
                    Storage::Chunked(Box::new(chunked))
                }
            };
        let fill = container.fill_value(dataset, dtype.size())?;
        Ok(Self { shape, dtype, swapped, fill, storage, mappings })
    }

    pub fn chunks(&self) -> Option<&[usize]> {
        match &self.storage {
            Storage::Chunked(chunked) => Some(chunked.chunk_shape()),
            _ => None,
        }
    }

    /// The shape of its chunks, if they can only be read whole.
    pub fn decode_unit(&self) -> Option<&[usize]> {
        let filtered = matches!(&self.storage, Storage::Chunked(chunked) if chunked.is_filtered());
        self.chunks().filter(|_| filtered)
    }

    pub fn has_plain_rows(&self, file: &DataFile) -> bool {
        matches!(&self.storage, Storage::Contiguous(raw) if raw.has_plain_rows(file))
    }

    /// Names the bytes that [`read`](Self::read) would need.
    pub fn want(&self, file: &DataFile, region: &[Run], wanted: &mut Wanted) -> Result {
        let visit = &mut |range| file.want(range, wanted);
        match &self.storage {
            Storage::Contiguous(raw) => raw.ranges(region, self.dtype.size(), visit),
            Storage::Chunked(it) => it.ranges(&file.acquire()?, self.dtype, region, visit)?,
            Storage::Compact(..) | Storage::Unwritten => {}
        }
        Ok(())
    }

    /// Fills `out` and returns true, if the chunk `block` was never written.
    pub fn fill_unwritten(
        &self,
        file: &DataFile,
        block: &[Run],
        out: &mut Target<'_>,
    ) -> Result<bool> {
        let Storage::Chunked(chunked) = &self.storage else { return Ok(false) };
        let is_absent = chunked.lacks(&file.acquire()?, block)?;
        if is_absent {
            out.copy_from(&self.fill());
        }
        Ok(is_absent)
    }

    /// Whether its fill value is the one that netCDF gives to a variable that names none.
    pub fn has_default_fill(&self) -> bool {
        let big_endian = self.swapped != cfg!(target_endian = "big");
        let own = Fields { rest: &self.fill, big_endian }.number(self.dtype).ok().flatten();
        own.zip(default_fill(self.dtype)).is_some_and(|(a, b)| f64::from(a) == f64::from(b))
    }

    fn fill(&self) -> Strided<'_> {
        let strides = self.shape.iter().map(|_| 0).collect();
        Strided { bytes: &self.fill, strides, swapped: self.swapped }
    }

    /// Fills `out` with a region that is in bounds and not empty.
    pub fn read(&self, file: &OpenFile, region: &[Run], out: &mut Target<'_>) -> Result {
        let fill = self.fill();
        match &self.storage {
            Storage::Compact(raw, bytes) => raw.copy(bytes, region, out),
            Storage::Contiguous(raw) => raw.read(file, region, out)?,
            Storage::Chunked(chunked) => chunked.read(file, &fill, region, out)?,
            Storage::Unwritten => out.copy_from(&fill),
        }
        Ok(())
    }

    /// Up to `len` real numbers from `start`, of a dataset that is one number or a list of them.
    pub fn numbers(&self, file: &OpenFile, start: usize, len: usize) -> Result<Vec<f64>> {
        let mut region: Vec<_> = self.shape.iter().map(|&len| Run::whole(len.min(1))).collect();
        if let Some(first) = region.first_mut() {
            *first = (start..self.shape[0].min(start.saturating_add(len))).into();
        }
        let shape: Shape = region.iter().map(|run| run.len).collect();
        let mut array = AnyArray::zeros(&shape, self.dtype)?;
        if !shape.contains(&0) {
            self.read(file, &region, &mut array.target())?;
        }
        let class = Class::Number { dtype: self.dtype, swapped: false };
        let datatype = Datatype { class, size: self.dtype.size() };
        Ok(Values { datatype, bytes: array.bytes().to_vec() }.numbers())
    }
}
