//! The attributes that tell what stored values mean.

use crate::array::DType;
use crate::formats::OpenOptions;
use crate::formats::number::Number;
use crate::source::ArrayInfo;
use crate::source::meaning::attribute::{
    MISSING, OFFSET, SCALE, UNSUPPORTED_SCALE, VALID_MAX, VALID_MIN, VALID_RANGE,
};
use serde_json::{Value, json};
use std::path::Path;

pub const FILL_VALUE: &str = "_FillValue";
const UNSIGNED: &str = "_Unsigned";

const SIGNED_AND_UNSIGNED: [[DType; 2]; 4] = [
    [DType::I8, DType::U8],
    [DType::I16, DType::U16],
    [DType::I32, DType::U32],
    [DType::I64, DType::U64],
];

/// Rewrites the attributes of the array at `path` as plain numbers, in the terms of its elements.
pub fn apply(path: &Path, options: &OpenOptions, info: &mut ArrayInfo) {
    for name in [SCALE, OFFSET, MISSING, VALID_RANGE, VALID_MIN, VALID_MAX] {
        for value in values_mut(info, name).iter_mut().filter(|value| value.is_string()) {
            number(value).filter(|it| it.is_finite()).into_iter().for_each(|it| *value = it.into());
        }
    }
    if !options.first_conventions {
        change_sign(info);
    }
    if info.nodata.is_none() && !options.first_conventions {
        let marker = values_mut(info, MISSING).first().and_then(number);
        info.nodata = marker.map(|marker| info.dtype.nearest(marker));
    }
    // An infinite marker has no other place, and NaN is invalid without being named.
    if info.nodata.is_none_or(f64::is_nan) {
        let mut markers = values_mut(info, MISSING).iter().filter_map(number);
        info.nodata = markers.find(|marker| marker.is_infinite()).or(info.nodata);
    }
    let bands = info.band_axis().map_or(1, |axis| info.shape[axis]);
    for name in [SCALE, OFFSET] {
        let values = values_mut(info, name);
        if !values.iter().all(Value::is_number) || ![0, 1, bands].contains(&values.len()) {
            let value = info.attributes.remove(name).unwrap_or_default();
            info.warn(
                path,
                format_args!("its {name} {value} is not one number, so it has no physical values"),
            );
            info.attributes.insert(UNSUPPORTED_SCALE.into(), json!({ name: value }));
        }
    }
    settle_bounds(info);
}

/// What netCDF leaves where nothing was written, if the variable names no fill value.
pub fn default_fill(dtype: DType) -> Option<Number> {
    Some(match dtype {
        DType::I8 => Number::Signed(-127),
        DType::I16 => Number::Signed(-32_767),
        DType::I32 => Number::Signed(-2_147_483_647),
        DType::I64 => Number::Signed(i64::MIN + 2),
        DType::U8 => Number::Unsigned(255),
        DType::U16 => Number::Unsigned(65_535),
        DType::U32 => Number::Unsigned(4_294_967_295),
        DType::U64 => Number::Unsigned(u64::MAX - 1),
        DType::F32 | DType::F64 => Number::Float(9.969_209_968_386_869e36),
        _ => return None,
    })
}

/// Sets `nodata` from the attributes of a variable. With `has_default`, one that names no fill value
/// has netCDF's, unless any value of its type may well be data.
pub fn mark_fill(info: &mut ArrayInfo, has_default: bool) {
    info.nodata = info.attributes.get(FILL_VALUE).and_then(number);
    let is_full = info.dtype.size() == 1 || info.attributes.contains_key(UNSIGNED);
    let fill = default_fill(info.dtype).filter(|_| has_default && !is_full);
    let Some(fill) = fill.filter(|_| info.nodata.is_none()) else { return };
    let mut markers = values_mut(info, MISSING).to_vec();
    if markers.is_empty() {
        info.nodata = Some(fill.into());
    } else if !markers.iter().any(|marker| number(marker) == Some(fill.into())) {
        markers.push(fill.into());
        info.attributes.insert(MISSING.into(), markers.into());
    }
}

/// A number, or one in words such as `"-999"` and `"NaN"`.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

fn values_mut<'a>(info: &'a mut ArrayInfo, name: &str) -> &'a mut [Value] {
    match info.attributes.get_mut(name) {
        Some(Value::Array(all)) => all,
        None | Some(Value::Null) => &mut [],
        Some(one) => std::slice::from_mut(one),
    }
}

/// netCDF-3 had no unsigned types, so such values are stored as signed ones, with a note.
fn change_sign(info: &mut ArrayInfo) {
    let is_unsigned = match info.attributes.get(UNSIGNED) {
        Some(Value::Bool(flag)) => Some(*flag),
        Some(Value::String(word)) => word.to_lowercase().parse().ok(),
        _ => None,
    };
    let pair = SIGNED_AND_UNSIGNED.into_iter().find(|pair| pair.contains(&info.dtype));
    let meant = pair.zip(is_unsigned).map(|(pair, is_unsigned)| pair[usize::from(is_unsigned)]);
    let Some(meant) = meant.filter(|meant| *meant != info.dtype) else { return };
    let (span, [least, most]) = (2_f64.powi(8 * meant.size() as i32), meant.range());
    let wrapped = |value: f64| match value {
        _ if value < least => value + span,
        _ if value > most => value - span,
        _ => value,
    };
    (info.dtype, info.nodata) = (meant, info.nodata.map(wrapped));
    for name in [FILL_VALUE, MISSING, VALID_RANGE, VALID_MIN, VALID_MAX] {
        for value in values_mut(info, name).iter_mut().filter(|value| !value.is_f64()) {
            let Some(new) = value.as_f64().map(wrapped) else { continue };
            *value = if new < 0.0 { (new as i64).into() } else { (new as u64).into() };
        }
    }
}

/// Leaves only bounds that are finite and of stored values.
fn settle_bounds(info: &mut ArrayInfo) {
    let mut bound = |name, at: usize| {
        let own = values_mut(info, name).first().cloned();
        own.or_else(|| values_mut(info, VALID_RANGE).get(at).cloned())
    };
    let given = [bound(VALID_MIN, 0), bound(VALID_MAX, 1)];
    let factor = |name, usual| info.attributes.get(name).and_then(Value::as_f64).unwrap_or(usual);
    let (scale, offset) = (factor(SCALE, 1.0), factor(OFFSET, 0.0));
    // Bounds that are floats, on packed integers, are of the unpacked values.
    let is_packed = info.dtype.is_exact() && (scale, offset) != (1.0, 0.0);
    let are_unpacked = is_packed && given.iter().flatten().any(Value::is_f64);
    if !are_unpacked && given.iter().flatten().all(Value::is_number) {
        return;
    }
    let mut bounds = given.map(|bound| bound?.as_f64());
    if are_unpacked {
        bounds = bounds.map(|bound| Some(((bound? - offset) / scale).round()));
        if scale < 0.0 {
            bounds.reverse();
        }
    }
    info.attributes.retain(|name, _| ![VALID_RANGE, VALID_MIN, VALID_MAX].contains(&name.as_str()));
    for (name, bound) in [VALID_MIN, VALID_MAX].into_iter().zip(bounds) {
        info.attributes
            .extend(bound.filter(|it| it.is_finite()).map(|it| (name.into(), it.into())));
    }
}
