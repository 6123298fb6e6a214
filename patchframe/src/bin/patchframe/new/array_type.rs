//! The Rust type of an array, and the source that opens it as that.

use patchframe::array::DType;
use patchframe::source::ArrayInfo;

const OWN_DIMENSIONS: [&str; 9] =
    ["band", "channel", "class", "distance", "frequency", "time", "x", "y", "z"];

/// Names that the written code uses, which a dimension cannot take.
const TAKEN: &str = "agg aggs batch cols contains dataset deferred dimension discover edge erased \
    exploded expr grid hertz image lazy load ok option path record recording ref result scene \
    schema seconds self slice source string value vec with";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ArrayType {
    /// A format's name, or `sound` or `picture` for any of several.
    pub family: String,
    /// The element and the dimensions, as code. `None` if Rust has no names for them.
    pub typed: Option<(&'static str, Vec<String>)>,
}

impl ArrayType {
    pub fn of(format: &str, info: &ArrayInfo) -> Self {
        let family = match format {
            "aac" | "aiff" | "flac" | "mp3" | "opus" | "sphere" | "vorbis" | "wav" => "sound",
            "jpeg" | "png" | "webp" if info.dtype() == DType::U8 => "picture",
            other => other,
        };
        let dims: Option<Vec<_>> = info.dims().map(dimension).collect();
        let differ = |dims: &[String]| (0..dims.len()).all(|at| !dims[..at].contains(&dims[at]));
        let dims = dims.filter(|dims| (1..=5).contains(&dims.len()) && differ(dims));
        Self { family: family.into(), typed: element(info.dtype()).zip(dims) }
    }

    pub fn dims(&self) -> &[String] {
        self.typed.as_ref().map_or(&[], |(_, dims)| dims)
    }

    /// Those that the project has to declare.
    pub fn new_dims(&self) -> impl Iterator<Item = &String> {
        self.dims().iter().filter(|dim| !OWN_DIMENSIONS.contains(&&*dim.to_lowercase()))
    }

    pub fn holds_integers(&self) -> bool {
        self.typed.as_ref().is_some_and(|(element, _)| element.starts_with(['i', 'u']))
    }

    /// Such as `u8, (Band, Y, X)`.
    pub fn parameters(&self) -> Option<String> {
        let (element, dims) = self.typed.as_ref()?;
        let path = |dim: &String| match &**dim {
            "Class" | "Z" => format!("patchframe::dims::{dim}"),
            _ => dim.clone(),
        };
        Some(match &dims[..] {
            [only] => format!("{element}, {}", path(only)),
            _ => format!("{element}, ({})", Vec::from_iter(dims.iter().map(path)).join(", ")),
        })
    }

    /// Its name in `patchframe::formats`.
    pub fn source(&self) -> Option<String> {
        let (element, parameters) = (self.typed.as_ref()?.0, self.parameters()?);
        let is_raster = self.dims() == ["Band", "Y", "X"];
        Some(match &*self.family {
            "sound" => "Sound".into(),
            "picture" => "Image".into(),
            "tiff" if is_raster => format!("GeoTiff::<{element}>"),
            "jpeg2000" | "png" => format!("{}::<{element}>", pascal(&self.family)),
            "segy" => format!("SegY::<{element}>"),
            "miniseed" => format!("MiniSeed::<{element}>"),
            "hdf5" | "npy" | "npz" | "tiff" | "zarr" => {
                format!("{}::<{parameters}>", pascal(&self.family))
            }
            other => format!("Files::<formats::{}Format, {parameters}>", pascal(other)),
        })
    }
}

fn element(dtype: DType) -> Option<&'static str> {
    Some(match dtype {
        DType::Bool => "bool",
        DType::I8 => "i8",
        DType::I16 => "i16",
        DType::I32 => "i32",
        DType::I64 => "i64",
        DType::U8 => "u8",
        DType::U16 => "u16",
        DType::U32 => "u32",
        DType::U64 => "u64",
        DType::F16 => "patchframe::half::f16",
        DType::F32 => "f32",
        DType::F64 => "f64",
        DType::C64 => "patchframe::num_complex::Complex<f32>",
        DType::C128 => "patchframe::num_complex::Complex<f64>",
        _ => return None,
    })
}

/// The struct whose derived name is `name`. A file that names no dimension takes any.
fn dimension(name: &str) -> Option<String> {
    let is_unnamed = name.strip_prefix("dim_").is_some_and(|axis| axis.parse::<u8>().is_ok());
    let shortest = if name.contains('_') { 2 } else { 1 };
    let is_word =
        |word: &str| word.len() >= shortest && word.bytes().all(|c| c.is_ascii_lowercase());
    let is_free = !TAKEN.split_whitespace().any(|taken| taken == name);
    (is_unnamed || name.split('_').all(is_word) && is_free).then(|| pascal(name))
}

/// Of an ASCII name in snake case.
pub fn pascal(name: &str) -> String {
    let words = name.split('_').filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}
