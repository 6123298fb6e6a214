//! What a TIFF's own tags say of its samples: colour space, palette, polarity and alpha.

use super::compression::{COMPRESSION, JPEG, PHOTOMETRIC, YCBCR};
use super::directory::{Directory, Tag};
use super::layout::is_planar;
use super::samples::Samples;
use crate::error::Result;
use crate::source::ArrayInfo;
use crate::source::meaning::attribute;
use serde_json::{Value, json};
use std::path::Path;

const COLOUR_MAP: Tag = Tag(320, "ColorMap");
const INK_SET: Tag = Tag(332, "InkSet");
const EXTRA_SAMPLES: Tag = Tag(338, "ExtraSamples");

const WHITE_IS_ZERO: u64 = 0;
const PALETTE: u64 = 3;
const INKS: u64 = 5;

/// `level` is `full`, or an overview of it, which may be compressed in another way.
pub fn describe(
    path: &Path,
    full: &Directory<'_>,
    level: &Directory<'_>,
    info: &mut ArrayInfo,
) -> Result {
    let (bands, samples) = (info.shape[0], Samples::read(level)?);
    let (space, is_jpeg) = (level.integer(PHOTOMETRIC)?, level.integer(COMPRESSION)? == Some(JPEG));
    let palette = if bands <= 2 { palette(full)? } else { None };
    if palette.is_none() && space == Some(PALETTE) {
        info.warn(path, "its values are indices of a palette, and it has none");
    }
    let colours = match space {
        None | Some(0..=4) => None,
        Some(INKS) if bands >= 4 && full.integer(INK_SET)? != Some(2) => Some("cmyk"),
        Some(INKS) => Some("inks"),
        Some(YCBCR) if bands == 1 || (is_jpeg && bands == 3 && !is_planar(level)?) => None,
        Some(YCBCR) => Some("ycbcr"),
        Some(8..=10) => Some("lab"),
        Some(32803) => Some("cfa"),
        Some(_) => Some("unknown"),
    };
    // The extra samples come last, and 1 and 2 are the two kinds of alpha.
    let extra = full.integers(EXTRA_SAMPLES)?;
    let alpha = extra.iter().position(|kind| matches!(kind, 1 | 2));
    let alpha = alpha.and_then(|at| (bands + at).checked_sub(extra.len())).filter(|&band| band > 0);
    let has_levels = palette.is_none() && !info.dtype.is_complex();
    let white = (has_levels && samples.are_narrow()).then(|| (1_u64 << samples.bits) - 1);
    let facts = [
        (
            attribute::WHITE_IS_ZERO,
            (has_levels && space == Some(WHITE_IS_ZERO)).then(|| true.into()),
        ),
        (attribute::WHITE, white.map(Value::from)),
        (attribute::PALETTE, palette),
        (attribute::COLOURS, colours.map(Value::from)),
        (attribute::ALPHA_BAND, alpha.map(Value::from)),
        (attribute::QUANTITIES, is_jpeg.then(|| true.into())),
    ];
    info.attributes.extend(facts.into_iter().filter_map(|(name, it)| Some((name.into(), it?))));
    Ok(())
}

/// The file lists every red, then every green, then every blue.
fn palette(directory: &Directory<'_>) -> Result<Option<Value>> {
    let levels = directory.integers(COLOUR_MAP)?;
    let count = levels.len() / 3;
    // They should have 16 bits, and some writers give them 8.
    let shift = if levels.iter().all(|&level| level < 256) { 0 } else { 8 };
    let level = |band: usize, at: usize| (levels[band * count + at] >> shift) as u8;
    let entries = (0..count).map(|at| json!([level(0, at), level(1, at), level(2, at), 255]));
    Ok(((1..=1 << 16).contains(&count) && levels.len() == 3 * count).then(|| entries.collect()))
}
