//! An array's metadata, in one form for both versions of the format.

use super::codec::Encoding;
use super::element;
use super::shard::Sharding;
use crate::array::Shape;
use crate::error::{Result, bail, ensure, error};
use crate::formats::conventions::FILL_VALUE;
use crate::limits;
use crate::source::ArrayInfo;
use serde::Deserialize;
use serde_json::Value;

/// The fields of version 3 that are understood here.
const FIELDS: &[&str] = &[
    "attributes",
    "chunk_grid",
    "chunk_key_encoding",
    "codecs",
    "data_type",
    "dimension_names",
    "fill_value",
    "node_type",
    "shape",
    "storage_transformers",
    "zarr_format",
];

pub struct Metadata {
    pub info: ArrayInfo,
    /// The shape of what is decoded at once, which lies inside a shard if there are any.
    pub chunk: Shape,
    pub encoding: Encoding,
    pub sharding: Option<Sharding>,
    pub keys: Keys,
    pub fill: Vec<u8>,
}

/// How the files of chunks or shards are named.
pub struct Keys {
    prefixed: bool,
    separator: &'static str,
}

impl Keys {
    /// Those of version 2, with a level of folders for each dimension but the last.
    pub const NESTED: Self = Self { prefixed: false, separator: "/" };

    fn new(prefixed: bool, separator: &Value) -> Result<Self> {
        let separator = match (separator.as_str(), prefixed) {
            (Some("/"), _) | (None, true) => "/",
            (Some("."), _) | (None, false) => ".",
            _ => bail!(Format, "the separator {separator} is neither a dot nor a slash"),
        };
        Ok(Self { prefixed, separator })
    }

    pub fn name(&self, index: &[usize]) -> String {
        let prefix = if self.prefixed { Some("c") } else { index.is_empty().then_some("0") };
        let parts = prefix.map(String::from).into_iter().chain(index.iter().map(usize::to_string));
        parts.collect::<Vec<_>>().join(self.separator)
    }

    /// The inverse of [`name`](Self::name), in a grid with `counts` files along its dimensions.
    pub fn index(&self, name: &str, counts: &[usize]) -> Option<Shape> {
        let parts = name.split(self.separator).skip(self.prefixed.into()).zip(counts);
        let index = parts.map(|(part, &count)| part.parse().ok().filter(|&at| at < count));
        let index: Shape = index.collect::<Option<_>>()?;
        (index.len() == counts.len() && self.name(&index) == name).then_some(index)
    }
}

pub fn field<'a, T: Deserialize<'a>>(object: &'a Value, name: &str) -> Result<T> {
    T::deserialize(&object[name]).map_err(|cause| error!(Format, "the field `{name}`: {cause}"))
}

fn list<'a>(object: &'a Value, name: &str) -> Result<&'a [Value]> {
    match &object[name] {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        other => bail!(Format, "the field `{name}` is {other}, not a list"),
    }
}

/// The name and the configuration of a codec, a grid or the like.
pub fn extension(value: &Value) -> (&str, &Value) {
    (value.as_str().or(value["name"].as_str()).unwrap_or_default(), &value["configuration"])
}

fn chunk_shape(object: &Value, name: &str, shape: &[usize]) -> Result<Shape> {
    let chunk: Vec<usize> = field(object, name)?;
    // An empty array may have chunks as empty as itself.
    let fits = chunk.len() == shape.len() && (shape.contains(&0) || !chunk.contains(&0));
    ensure!(fits, Format, "chunks of {chunk:?} do not suit the shape {shape:?}");
    Ok(chunk.iter().map(|&len| len.max(1)).collect())
}

impl Metadata {
    pub fn parse(document: &Value, mut attributes: Value) -> Result<Self> {
        let (shape, most) = (field::<Vec<usize>>(document, "shape")?, limits::DIMENSIONS);
        let rank = shape.len();
        ensure!(rank <= most, Limit, "the array has {rank} dimensions, and the limit is {most}");
        let version: u64 = field(document, "zarr_format")?;
        let (mut metadata, names) = match version {
            2 => {
                let names =
                    attributes.as_object_mut().and_then(|all| all.remove("_ARRAY_DIMENSIONS"));
                (Self::version_2(document, &shape)?, names.unwrap_or_default())
            }
            3 => (Self::version_3(document, &shape)?, document["dimension_names"].clone()),
            _ => bail!(Unsupported, "Zarr version {version} is not supported"),
        };
        let info = &mut metadata.info;
        if let Some(names) = names.as_array() {
            ensure!(names.len() == rank, Format, "{rank} dimensions have {} names", names.len());
            for (dim, name) in info.dims.iter_mut().zip(names) {
                if let Some(name) = name.as_str() {
                    (*dim, info.named) = (name.to_owned().into(), true);
                }
            }
        }
        info.chunks = Some(metadata.chunk.clone());
        if let Value::Object(attributes) = attributes {
            info.attributes.extend(attributes);
        }
        // Any array has a fill value. It marks what is missing only where xarray wrote version 2.
        let marker = (version == 2 && names.is_array()).then(|| &document["fill_value"]);
        let marker = marker.and_then(element::marker);
        let marker = marker.or_else(|| element::marker(info.attributes.get(FILL_VALUE)?));
        info.nodata = marker.map(|marker| info.dtype.nearest(marker));
        if let Some((value, marker)) = info.attributes.get_mut(FILL_VALUE).zip(marker) {
            *value = match marker {
                _ if value.is_number() => value.take(),
                _ if marker.is_finite() => marker.into(),
                _ => marker.to_string().replace("inf", "Infinity").into(),
            };
        }
        info.attributes.insert("zarr_format".into(), version.into());
        if metadata.sharding.is_some() {
            let shard = metadata.file_shape().into_iter().collect();
            metadata.info.attributes.insert("shards".into(), shard);
        }
        Ok(metadata)
    }

    /// The shape of what one file holds: a chunk or a shard.
    pub fn file_shape(&self) -> Shape {
        match &self.sharding {
            Some(sharding) => {
                sharding.counts.iter().zip(&self.chunk).map(|(n, len)| n * len).collect()
            }
            None => self.chunk.clone(),
        }
    }

    fn version_2(document: &Value, shape: &[usize]) -> Result<Self> {
        let (dtype, big_endian) = element::coded(&document["dtype"])?;
        let order = match field(document, "order")? {
            "C" => (0..shape.len()).collect(),
            "F" => (0..shape.len()).rev().collect(),
            other => bail!(Format, "the order {other:?} is neither C nor F"),
        };
        let compressor = Some(&document["compressor"]).filter(|codec| !codec.is_null());
        let codecs = list(document, "filters")?.iter().chain(compressor);
        let chunk = chunk_shape(document, "chunks", shape)?;
        Ok(Self {
            info: ArrayInfo::unnamed(shape, dtype),
            encoding: Encoding::version_2(codecs, order, &chunk, (dtype, big_endian))?,
            chunk,
            sharding: None,
            keys: Keys::new(false, &document["dimension_separator"])?,
            fill: element::fill(&document["fill_value"], dtype)?,
        })
    }

    fn version_3(document: &Value, shape: &[usize]) -> Result<Self> {
        for (name, value) in document.as_object().into_iter().flatten() {
            let known = FIELDS.contains(&name.as_str()) || value["must_understand"] == false;
            ensure!(known, Unsupported, "the extension `{name}` is not supported");
        }
        if let Some((name, _)) = list(document, "storage_transformers")?.first().map(extension) {
            bail!(Unsupported, "the storage transformer `{name}` is not supported");
        }
        let dtype = element::named(&document["data_type"])?;
        let outer = match extension(&document["chunk_grid"]) {
            ("regular", grid) => chunk_shape(grid, "chunk_shape", shape)?,
            (name, _) => bail!(Unsupported, "the chunk grid `{name}` is not supported"),
        };
        let keys = match extension(&document["chunk_key_encoding"]) {
            (name @ ("default" | "v2"), keys) => Keys::new(name == "default", &keys["separator"])?,
            (name, _) => bail!(Unsupported, "the chunk key encoding `{name}` is not supported"),
        };
        let (chunk, codecs, sharding) = match list(document, "codecs")? {
            [only] if extension(only).0 == "sharding_indexed" => {
                let options = extension(only).1;
                let inner = chunk_shape(options, "chunk_shape", shape)?;
                let index = list(options, "index_codecs")?;
                ensure!(!index.is_empty(), Format, "a shard's index has no codecs");
                let index_first = options["index_location"] == "start";
                let sharding = Sharding::new(&outer, &inner, index, index_first)?;
                (inner, list(options, "codecs")?, Some(sharding))
            }
            codecs => (outer, codecs, None),
        };
        Ok(Self {
            info: ArrayInfo::unnamed(shape, dtype),
            encoding: Encoding::version_3(codecs, &chunk, dtype)?,
            chunk,
            sharding,
            keys,
            fill: element::fill(&document["fill_value"], dtype)?,
        })
    }
}
