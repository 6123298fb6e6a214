//! Finds a struct's columns among a file's headers.

use crate::dims::Axis;
use crate::error::{Error, Result, bail, error};
use crate::schema::{FieldInfo, Kind};
use hashbrown::HashMap;

/// The columns that make up one axis of a slice, in order. The last two may be absent.
pub const BOUNDS: [&str; 4] = ["start", "end", "step", "padding"];

/// How many headers a message lists.
const HEADERS_SHOWN: usize = 40;

/// One column that a struct needs.
#[derive(Clone)]
pub struct Want {
    /// Its name, then any others that it may go by.
    pub names: Vec<String>,
    pub required: bool,
    /// The field that it is read for, if that is known.
    pub field: Option<FieldInfo>,
}

impl Want {
    pub fn named(name: &str) -> Self {
        Self { names: vec![name.into()], required: true, field: None }
    }

    pub fn optional(&self) -> Self {
        Self { required: false, ..self.clone() }
    }
}

/// `span_start` for a slice along one axis, and `bbox_y_start` for one along several.
pub fn bound_name(column: &str, axes: &[Axis], axis: &Axis, bound: &str) -> String {
    match axes.len() {
        1 => format!("{column}_{bound}"),
        _ => format!("{column}_{}_{bound}", axis.dim),
    }
}

/// The columns of each field in turn: one, or [`BOUNDS`] for each axis of a slice. The labels of an
/// index of several fields have none, but need those of its parts, which come last if they are absent.
pub fn wants(fields: &[FieldInfo]) -> Result<Vec<Want>> {
    let mut wants = Vec::new();
    let parts = fields.iter().flat_map(|field| &field.parts);
    let parts = parts.filter(|part| fields.iter().all(|field| field.name != part.name));
    for field @ FieldInfo { name, kind, .. } in fields.iter().chain(parts) {
        let want = |names, required: bool| Want {
            names,
            required: required && !field.has_default(),
            field: Some(field.clone()),
        };
        match kind {
            _ if field.is_composite() => {}
            Kind::Slice(axes) if !axes.is_empty() => {
                for (axis, bound) in axes.iter().flat_map(|axis| BOUNDS.map(|bound| (axis, bound)))
                {
                    let words = if bound == "end" { &["end", "stop"][..] } else { &[bound] };
                    let spellings = |(column, word): (&str, &&str)| {
                        [
                            bound_name(column, axes, axis, word),
                            format!("{column}_{}_{word}", axis.dim),
                        ]
                    };
                    let all =
                        field.spellings().flat_map(|it| words.iter().map(move |word| (it, word)));
                    let names = all.flat_map(spellings).collect();
                    wants.push(want(names, BOUNDS[..2].contains(&bound)));
                }
            }
            Kind::Slice(_) | Kind::Array(_) | Kind::Dataset(_) => bail!(
                Unsupported,
                "a table cannot hold the field `{name}: {kind}`; join the table to discovered \
                 files, `load` a saved dataset, or use `Dataset::from_shards` if the table holds their bytes"
            ),
            _ => wants.push(want(field.spellings().map(String::from).collect(), true)),
        }
    }
    Ok(wants)
}

/// A name without letter case, spaces or underscores.
pub fn loosely(name: &str) -> String {
    let kept = name.chars().filter(|c| !c.is_whitespace() && *c != '_');
    kept.flat_map(char::to_lowercase).collect()
}

/// For each want, the headers that answer to it. An exact match hides the loose ones.
pub fn candidates(headers: &[String], wants: &[Want]) -> Vec<Vec<usize>> {
    let mut exact: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, header) in headers.iter().enumerate() {
        exact.entry(header).or_default().push(at);
    }
    let mut found: Vec<_> =
        wants.iter().map(|want| exact.remove(&*want.names[0]).unwrap_or_default()).collect();
    let mut loose: HashMap<String, Vec<usize>> = HashMap::new();
    for (header, positions) in exact {
        loose.entry(loosely(header)).or_default().extend(positions);
    }
    for (want, found) in wants.iter().zip(&mut found).filter(|pair| pair.1.is_empty()) {
        found.extend(want.names.iter().filter_map(|name| loose.remove(&loosely(name))).flatten());
        found.sort_unstable();
    }
    found
}

/// The one header of each want that has one, and an error for each way in which that fails.
pub fn find(headers: &[String], wants: &[Want]) -> (Vec<Option<usize>>, Vec<Error>) {
    let (mut missing, mut faults, mut positions) = (Vec::new(), Vec::new(), Vec::new());
    for (want, found) in wants.iter().zip(candidates(headers, wants)) {
        let name = &want.names[0];
        match found[..] {
            [] if want.required => missing.push(format!("{name:?}")),
            [a, b, ..] => {
                let (a, b) = (&headers[a], &headers[b]);
                faults.push(error!(
                    SchemaMismatch,
                    "both {a:?} and {b:?} may be the column {name:?}"
                ));
            }
            _ => {}
        }
        positions.push(found.first().copied().filter(|_| found.len() == 1));
    }
    if !missing.is_empty() {
        let shown: Vec<_> =
            headers.iter().take(HEADERS_SHOWN).map(|h| super::text::quote(h)).collect();
        let more = if headers.len() > HEADERS_SHOWN { ", …" } else { "" };
        let (missing, shown) = (missing.join(" or "), shown.join(", "));
        faults
            .insert(0, error!(SchemaMismatch, "there is no column {missing} among {shown}{more}"));
    }
    (positions, faults)
}

/// What a column with no header is called.
pub fn numbered(at: usize) -> String {
    format!("column_{}", at + 1)
}
