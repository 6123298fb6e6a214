//! The scales that turn a channel's stored values into physical ones.

use super::segments::Object;
use super::types::Property;
use crate::source::ArrayInfo;
use crate::source::meaning::attribute;
use serde_json::Value;
use std::path::Path;

const COUNT: &str = "NI_Number_Of_Scales";
const STATUS: &str = "NI_Scaling_Status";
/// The input of a scale that takes the stored values.
const STORED: f64 = u32::MAX as f64;
/// Far more scales than are ever applied in turn, so that a loop of them ends.
const LONGEST_CHAIN: usize = 64;

/// Whether this property is part of a scale.
pub fn is_of_scale(property: &str) -> bool {
    property.starts_with("NI_Scale[") || [COUNT, STATUS].contains(&property)
}

/// A channel has its own scales, or else those of its group or of the file.
pub fn describe(path: &Path, objects: &[Object], channel: &Object, info: &mut ArrayInfo) {
    let is_group = |object: &&Object| {
        channel.path.strip_prefix(&object.path).is_some_and(|rest| rest.starts_with("/'"))
    };
    let above = objects.iter().filter(is_group).chain(objects.iter().filter(|it| it.path == "/"));
    let owner = [channel].into_iter().chain(above).find_map(|it| Some((it, last_scale(it)?)));
    let is_applied = |object: &Object| text(object, STATUS).as_deref() == Some("scaled");
    let owner =
        owner.filter(|(it, _)| it.changes_scale || !(is_applied(it) || is_applied(channel)));
    if let Some((owner, last)) = owner {
        let Some([scale, offset]) = linear(owner, last).filter(|_| !owner.changes_scale) else {
            let properties = owner.properties.iter().filter(|(name, _)| is_of_scale(name));
            let scale = properties.map(|(name, value)| (name.clone(), value.to_json())).collect();
            info.attributes.insert(attribute::UNSUPPORTED_SCALE.into(), Value::Object(scale));
            let how =
                if owner.changes_scale { "changes between segments" } else { "is not linear" };
            let channel = &channel.path;
            return info.warn(
                path,
                format_args!("the scale of {channel} {how}, so it has no physical values"),
            );
        };
        info.attributes.insert(attribute::SCALE.into(), scale.into());
        info.attributes.insert(attribute::OFFSET.into(), offset.into());
    }
    if let Some(unit) = text(channel, "unit_string").filter(|unit| !unit.is_empty()) {
        info.attributes.insert(attribute::UNIT.into(), unit.into());
    }
}

fn text(object: &Object, name: &str) -> Option<String> {
    match object.properties.get(name)? {
        Property::Value(Value::String(text)) => Some(text.clone()),
        _ => None,
    }
}

/// The number of the scale that gives the physical values.
fn last_scale(object: &Object) -> Option<u32> {
    let number =
        |name: &String| name.strip_prefix("NI_Scale[")?.strip_suffix("]_Scale_Type")?.parse().ok();
    match object.number(COUNT) {
        Some(count) => (count as u32).checked_sub(1),
        None => object.properties.keys().filter_map(number).max(),
    }
}

/// The factor and offset of scale number `at` and of those that feed it, if all are linear.
fn linear(object: &Object, mut at: u32) -> Option<[f64; 2]> {
    let [mut scale, mut offset] = [1.0, 0.0];
    for _ in 0..LONGEST_CHAIN {
        let kind = text(object, &format!("NI_Scale[{at}]_Scale_Type"))?;
        let number = |name: &str| object.number(&format!("NI_Scale[{at}]_{kind}_{name}"));
        let [slope, intercept] = match kind.as_str() {
            "Linear" => [number("Slope")?, number("Y_Intercept")?],
            "Polynomial" => {
                let count = number("Coefficients_Size").unwrap_or(4.0) as usize;
                let terms = (0..count).map(|power| number(&format!("Coefficients[{power}]")));
                match &terms.collect::<Option<Vec<_>>>()?[..] {
                    [b, a, higher @ ..] if higher.iter().all(|it| *it == 0.0) => [*a, *b],
                    _ => return None,
                }
            }
            _ => return None,
        };
        [scale, offset] = [scale * slope, scale * intercept + offset];
        match number("Input_Source").filter(|input| (0.0..STORED).contains(input)) {
            Some(input) => at = input as u32,
            None => return (scale.is_finite() && offset.is_finite()).then_some([scale, offset]),
        }
    }
    None
}
