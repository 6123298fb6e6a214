//! Changes one of an input's [`parts`]. Changed bytes are seldom still JSON, so JSON is mostly
//! changed as a tree.

use crate::parts;
use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};

/// For `fuzz_mutator!`: changes the first `size` bytes of `data`, and gives their new count.
pub fn mutate_parts(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let (mut rng, mut parts) = (Rng::with_seed(seed.into()), parts::split(&data[..size]));
    let documents = (0..parts.len()).filter(|&at| parts[at].1.starts_with(b"{"));
    let documents: Vec<_> = documents.filter(|_| rng.bool()).collect();
    let Some(at) = rng.choice(documents).or_else(|| rng.choice(0..parts.len())) else {
        return fuzzer_mutate(data, size, most);
    };
    let bytes = &mut parts[at].1;
    match serde_json::from_slice(bytes) {
        Ok(mut document) if rng.u8(..8) > 0 => {
            change(&mut document, &mut rng);
            *bytes = serde_json::to_vec(&document).unwrap();
        }
        _ => {
            let (len, room) = (bytes.len(), bytes.len() + 64);
            bytes.resize(room, 0);
            let len = fuzzer_mutate(bytes, len, room);
            bytes.truncate(len);
        }
    }
    let joined = parts::join(&parts);
    let len = joined.len().min(most);
    data[..len].copy_from_slice(&joined[..len]);
    len
}

/// Each value in a document, after its JSON pointer.
fn walk<'a>(value: &'a Value, pointer: String, found: &mut Vec<(String, &'a Value)>) {
    for (at, item) in value.as_array().into_iter().flatten().enumerate() {
        walk(item, format!("{pointer}/{at}"), found);
    }
    for (key, item) in value.as_object().into_iter().flatten() {
        walk(item, format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), found);
    }
    found.push((pointer, value));
}

fn change(document: &mut Value, rng: &mut Rng) {
    let mut all = Vec::new();
    walk(document, String::new(), &mut all);
    let (pointer, _) = &all[rng.usize(..all.len())];
    // What lies under the same key elsewhere probably has the right type.
    let key = |pointer: &'_ str| pointer.rsplit('/').next().map(str::to_owned);
    let any_key = rng.u8(..4) == 0;
    let alike: Vec<_> = all.iter().filter(|it| any_key || key(&it.0) == key(pointer)).collect();
    let (pointer, other) = (pointer.clone(), alike[rng.usize(..alike.len())].1.clone());
    match (document.pointer_mut(&pointer).unwrap(), rng.u8(..8)) {
        (value, 0) => *value = Value::Null,
        (value, 1..3) => *value = other,
        (value @ Value::Number(_), _) => *value = number(value.as_i64().unwrap_or(0), rng),
        (Value::Bool(flag), _) => *flag ^= true,
        (Value::Array(items), 3..5) if !items.is_empty() => {
            items.insert(rng.usize(..=items.len()), items[rng.usize(..items.len())].clone());
        }
        (Value::Array(items), _) if !items.is_empty() => _ = items.remove(rng.usize(..items.len())),
        (Value::Object(fields), 3..5) if !fields.is_empty() => {
            let gone = rng.choice(fields.keys()).unwrap().clone();
            fields.remove(&gone);
        }
        (value, _) => *value = other,
    }
}

fn number(near: i64, rng: &mut Rng) -> Value {
    match rng.u8(..6) {
        0 => json!(rng.i64(-1..9)),
        1 => json!(near.wrapping_add(rng.i64(-2..3))),
        2 => json!((1_u64 << rng.u32(..64)) - rng.u64(..2)),
        3 => json!(rng.choice([u64::MAX, u32::MAX.into(), i64::MAX as u64])),
        4 => json!(i64::MIN >> rng.u32(..64)),
        _ => json!(rng.choice([0.5, -0.0, 1e-300, 1e300])),
    }
}
