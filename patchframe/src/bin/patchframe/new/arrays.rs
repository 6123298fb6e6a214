//! The code that reads a dataset of arrays, and that makes batches of it.

use super::survey::{Found, Layer};
use crate::schema::{identifier, unique};
use std::collections::{BTreeSet, HashSet};

/// An array with more elements is cut into windows.
const MOST_WHOLE: usize = 1 << 20;
/// The longest window along each dimension that is cut.
const WINDOWS: [(&str, usize); 3] = [("Time", 16_384), ("Y", 256), ("X", 256)];
/// A shorter window would be of no use.
const SHORTEST: usize = 16;
/// About the most elements in a batch of arrays that are not cut.
const BATCH_ELEMENTS: usize = 32 << 20;

pub struct Arrays<'a> {
    layers: &'a [Layer],
    fields: Vec<String>,
    /// Whether the files lie in several folders, which may be their classes.
    has_folders: bool,
}

impl<'a> Arrays<'a> {
    pub fn new(layers: &'a [Layer]) -> Self {
        let mut taken: HashSet<_> = ["folder", "name", "source", "window"].map(String::from).into();
        let field = |layer: &Layer| {
            layer.folder.as_deref().or(layer.variable.as_deref()).map_or("data".into(), identifier)
        };
        let fields = layers.iter().map(|layer| unique(field(layer), &mut taken)).collect();
        let folders = layers[0].files.iter().map(|file| file.name.rsplit_once('/').map(|it| it.0));
        Self { layers, fields, has_folders: folders.collect::<BTreeSet<_>>().len() > 1 }
    }

    /// What one row is.
    pub fn noun(&self) -> &'static str {
        match self.layers[0].kind() {
            _ if self.layers.len() > 1 => "scene",
            kind if kind.dims() == ["Channel", "Time"] => "recording",
            kind if kind.dims() == ["Band", "Y", "X"] => "image",
            _ => "record",
        }
    }

    fn each(&self) -> impl Iterator<Item = (&String, &Layer)> {
        self.fields.iter().zip(self.layers)
    }

    pub fn structure(&self, name: &str) -> String {
        let mut code = format!("#[derive(Schema)]\npub struct {name} {{\n");
        code += "    #[patchframe(index)]\n    pub name: String,\n";
        if self.has_folders {
            code += "    pub folder: String,\n";
        }
        for (field, layer) in self.each() {
            let declared = match layer.kind().parameters() {
                Some(own) if layer.is_mask() => format!("patchframe::Classes<{own}>"),
                Some(own) => format!("Lazy<{own}>"),
                None => "patchframe::source::AnyLazy".into(),
            };
            code += &format!("    pub {field}: {declared},\n");
        }
        code + "}\n"
    }

    /// The body of the function that gives the struct `name` for a `folder`.
    pub fn reader(&self, name: &str) -> String {
        let mut code: String = self.each().map(|(field, layer)| discovery(field, layer)).collect();
        let first = &self.fields[0];
        let (mut joined, mut pattern) = (first.clone(), first.clone());
        for field in &self.fields[1..] {
            joined += &format!(".concat_columns(&{field})?");
            pattern = format!("({pattern}, {field})");
        }
        code += &format!("    {joined}.project(|{pattern}| Cols::<{name}> {{\n");
        code += &format!("        name: {first}.name,\n");
        if self.has_folders {
            let parent = r#"|name| name.rsplit_once('/').unwrap_or_default().0.to_owned()"#;
            code += &format!("        folder: {first}.name.apply({parent}),\n");
        }
        for (field, layer) in self.each() {
            let classes = if layer.is_mask() { ".classes()" } else { "" };
            code += &format!("        {field}: {field}.data{classes},\n");
        }
        code + "    })\n"
    }

    /// What follows the dataset to make a loader of it. Arrays are stacked wherever they can be.
    pub fn loader(&self) -> String {
        let label = if self.has_folders { "c.folder" } else { "c.name" };
        let batches = |size: usize, fields: Vec<String>| {
            format!(".batches({size}, |c| ({}, {label}))", fields.join(", "))
        };
        let first = &self.layers[0];
        if self.layers.len() == 1 && first.kind().family == "picture" && !agree(first, &[]) {
            let filter = "patchframe::transform::Filter::Bilinear";
            return batches(32, vec![format!("c.data.rgb().resize((Y(224), X(224)), {filter})")]);
        }
        let files = self.layers.iter().flat_map(|layer| &layer.files);
        let elements =
            |file: &Found| file.shape.iter().fold(1, |all, &len| len.saturating_mul(all));
        let largest = files.map(elements).max().unwrap_or(0);
        let is_ragged = !self.layers.iter().all(|layer| agree(layer, &["Time"]));
        if let Some(grid) = self.grid().filter(|_| largest > MOST_WHOLE || is_ragged) {
            let fields = self.fields.iter().map(|field| format!("c.{field}")).collect();
            let cut = format!(".cut(|c| c.{}, Grid::new({grid}))?", self.fields[0]);
            return format!("{cut}\n        {}", batches(32, fields));
        }
        let field = |(field, layer): (&String, &Layer)| match layer.kind().typed {
            None => format!("c.{field}"),
            _ if agree(layer, &[]) => format!("c.{field}"),
            _ if agree(layer, &["Time"]) => format!("c.{field}.padded(Time)"),
            _ => format!("c.{field}.listed()"),
        };
        batches((BATCH_ELEMENTS / largest.max(1)).clamp(1, 32), self.each().map(field).collect())
    }

    /// A window that fits every array and gives equal shapes, if there is one.
    fn grid(&self) -> Option<String> {
        let (first, mut cut, mut sizes) = (&self.layers[0], Vec::new(), Vec::new());
        for (dim, most) in WINDOWS {
            let Some(own) = lengths(first, dim) else { continue };
            let is_shared = self.layers.iter().all(|it| lengths(it, dim).as_ref() == Some(&own));
            let shortest = own.into_iter().min().filter(|&len| len >= SHORTEST && is_shared)?;
            cut.push(dim);
            sizes.push(format!("{dim}({})", shortest.min(most)));
        }
        match &sizes[..] {
            _ if !self.layers.iter().all(|layer| agree(layer, &cut)) => None,
            [] => None,
            [only] => Some(only.clone()),
            _ => Some(format!("({})", sizes.join(", "))),
        }
    }
}

fn lengths(layer: &Layer, dim: &str) -> Option<Vec<usize>> {
    let axis = layer.kind().dims().iter().position(|own| own == dim)?;
    Some(layer.files.iter().map(|file| file.shape[axis]).collect())
}

/// Whether a layer's files have one rate, and one shape but for the `free` dimensions.
fn agree(layer: &Layer, free: &[&str]) -> bool {
    let (first, dims) = (&layer.files[0], layer.kind().dims());
    let agrees = |file: &Found| {
        let mut axes = dims.iter().zip(file.shape.iter().zip(&first.shape));
        file.rate == first.rate && axes.all(|(dim, (a, b))| a == b || free.contains(&&**dim))
    };
    layer.files.iter().all(agrees)
}

fn discovery(field: &str, layer: &Layer) -> String {
    let folder =
        layer.folder.as_ref().map_or("folder".into(), |own| format!("folder.join({own:?})"));
    let suffixes = BTreeSet::from_iter(layer.files.iter().map(|file| &file.suffix));
    let mut calls = vec![format!("suffixes(&{:?})", Vec::from_iter(suffixes))];
    if layer.names().len() < layer.files.len() || !layer.is_alone && layer.folder.is_none() {
        calls.push("keep_suffixes(true)".into());
    }
    let options = layer.variable.as_ref();
    let options = options.map(|name| format!("formats::OpenOptions::new().variable({name:?})"));
    calls.push(match (layer.kind().source(), options) {
        (Some(source), Some(options)) => format!("run_with(formats::{source}::with({options}))?"),
        (Some(source), None) => format!("run_with(formats::{source}::default())?"),
        (None, Some(options)) => format!("options(patchframe::{options}).run()?"),
        (None, None) => "run()?".into(),
    });
    let remark = match layer.is_alone {
        true => "",
        false => {
            "    // Other files have these suffixes too. Those that do not open as this type are left out.\n"
        }
    };
    calls.push(if layer.is_alone { "complete()?" } else { "files().clone()" }.into());
    let calls = calls.join("\n        .");
    format!("{remark}    let {field} = Discover::new({folder})\n        .{calls};\n")
}
