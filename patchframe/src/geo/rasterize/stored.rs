//! A layer in a saved dataset or chain.

use super::{ClassNumber, Layer};
use crate::error::{Error, Result, error};
use crate::geo::Shape;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stored {
    /// In Base64, for each shape its class in 16 bytes, its length in 8, and its bytes.
    shapes: String,
    background: String,
    is_everywhere: bool,
}

impl<T: ClassNumber> From<&Layer<T>> for Stored {
    fn from(layer: &Layer<T>) -> Self {
        let mut bytes = Vec::new();
        for (shape, &class) in layer.index.shapes.iter().zip(&*layer.classes) {
            let own = shape.as_ref().map(Shape::to_bytes).unwrap_or_default();
            bytes.extend(Into::<i128>::into(class).to_le_bytes());
            bytes.extend((own.len() as u64).to_le_bytes());
            bytes.extend(own);
        }
        let background = Into::<i128>::into(layer.background).to_string();
        Self { shapes: STANDARD.encode(bytes), background, is_everywhere: layer.is_everywhere }
    }
}

impl<T: ClassNumber> TryFrom<Stored> for Layer<T> {
    type Error = Error;

    fn try_from(Stored { shapes, background, is_everywhere }: Stored) -> Result<Self> {
        let damaged = || error!(Format, "the shapes of a layer are damaged");
        let bytes = STANDARD.decode(shapes).map_err(|_| damaged())?;
        let (mut rest, mut shapes, mut classes) = (&bytes[..], Vec::new(), Vec::new());
        while !rest.is_empty() {
            let mut next = || {
                let class = i128::from_le_bytes(rest.split_off(..16)?.try_into().ok()?);
                let len = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
                Some((T::try_from(class).ok()?, rest.split_off(..usize::try_from(len).ok()?)?))
            };
            let (class, own) = next().ok_or_else(damaged)?;
            shapes.push((!own.is_empty()).then(|| Shape::from_bytes(own)).transpose()?);
            classes.push(class);
        }
        let background = background.parse::<i128>().ok().and_then(|it| T::try_from(it).ok());
        Ok(Self { is_everywhere, ..Self::of(shapes, classes, background.ok_or_else(damaged)?)? })
    }
}
