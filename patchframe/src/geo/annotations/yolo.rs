//! YOLO's boxes and polygons, which count in shares of their picture.

use super::Annotation;
use crate::error::{Error, Result, bail, ensure, error};
use crate::geo::plane::Bounds;
use crate::geo::plumbing;
use crate::source::AnyLazy;
use crate::{Dimension, X, Y};
use geo::Polygon;
use std::collections::HashMap;
use std::path::Path;

/// How far a share may pass 0 or 1, as tools let a box slip over the border.
const SLACK: f64 = 0.5;

pub fn read(files: &Path, pictures: &HashMap<String, AnyLazy>) -> Result<Vec<Annotation>> {
    let text = |path: &Path| {
        plumbing::read(path)
            .and_then(|it| Ok(plumbing::text(&it)?.into_owned()))
            .map_err(|it| it.in_file(path))
    };
    let is_list =
        |name: &str| name.rsplit('/').next() == Some("classes") && !pictures.contains_key(name);
    let (lists, files): (Vec<_>, Vec<_>) =
        plumbing::list(files, &["txt"])?.into_iter().partition(|(name, _)| is_list(name));
    let names = lists.first().map(|(_, path)| text(path)).transpose()?;
    let names = names.as_ref().map(|text| Vec::from_iter(text.lines().map(str::trim)));
    let mut all = Vec::new();
    for (image, path) in files {
        let missing = || error!(MissingRow, "no picture is named {image:?}").in_file(&path);
        let header = pictures.get(&image).ok_or_else(missing)?.info()?;
        let size = [header.length(X::NAME)? as f64, header.length(Y::NAME)? as f64];
        for (number, line) in
            (1..).zip(text(&path)?.lines()).filter(|(_, line)| !line.trim().is_empty())
        {
            let on_line = |error: Error| {
                Error::new(error.kind(), format!("line {number}: {}", error.message()))
                    .in_file(&path)
            };
            all.push(object(&image, line, size, names.as_deref()).map_err(on_line)?);
        }
    }
    Ok(all)
}

fn object(image: &str, line: &str, size: [f64; 2], names: Option<&[&str]>) -> Result<Annotation> {
    let number = |word: &str| {
        word.replace(',', ".")
            .parse::<f64>()
            .map_err(|_| error!(Format, "{word:?} is not a number"))
    };
    let numbers = line.split_whitespace().map(number).collect::<Result<Vec<_>>>()?;
    let (class, shares) = (numbers[0], &numbers[1..]);
    ensure!(
        class >= 0.0 && class.fract() == 0.0,
        Format,
        "the class {class} is not a whole number from 0"
    );
    let are_shares = shares.iter().all(|it| (-SLACK..=1.0 + SLACK).contains(it));
    ensure!(are_shares, Format, "its coordinates are not shares of the picture, from 0 to 1");
    let name = match names {
        Some(names) => (*names
            .get(class as usize)
            .ok_or_else(|| error!(Format, "classes.txt has no class {class}"))?)
        .into(),
        None => class.to_string(),
    };
    let points =
        Vec::from_iter(shares.as_chunks::<2>().0.iter().map(|[x, y]| [x * size[0], y * size[1]]));
    let (bounds, outline) = match (&points[..], shares.len()) {
        // A fifth number is a model's confidence.
        (&[centre, sides], 4 | 5) => {
            (Bounds::around([centre]).grown(sides.map(|it| it / 2.0)), None)
        }
        (_, count) if count >= 6 && count % 2 == 0 => (
            Bounds::around(points.iter().copied()),
            Some(Polygon::new(points.into(), Vec::new()).into()),
        ),
        (_, count) => bail!(Format, "{count} coordinates are neither a box nor a polygon"),
    };
    Annotation::new(image, (name, Some(class as i64)), bounds, outline)
}
