//! Stitches a model's results into one GeoTIFF for each scene.

use super::Prediction;
use super::windows::{Outcome, Scene, Windows, next};
use crate::array::DType;
use crate::error::{Result, bail, ensure};
use crate::geo::geotiff::{Header, Writer};
use crate::geo::plumbing;
use crate::loader::Stitch;
use crate::{Band, Slice, X, Y};
use ndarray::{Array3, ArrayView3, Axis, Ix3, Zip, s};
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

const NO_CLASS: u8 = u8::MAX;

fn paths(scenes: &[Scene], folder: &Path) -> Result<Vec<PathBuf>> {
    plumbing::ensure_writable(folder)?;
    let mut read = HashSet::new();
    for scene in scenes {
        plumbing::files_of(&scene.array, &mut |path| read.extend(plumbing::canonical(path)))?;
    }
    let path = |Scene { name, .. }: &Scene| {
        let is_below = Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
        ensure!(
            is_below && !name.is_empty(),
            InvalidArgument,
            "{name:?} does not name a file below the folder"
        );
        let path = folder.join(format!("{name}.tif"));
        let is_read = plumbing::canonical(&path).is_ok_and(|real| read.contains(&real));
        ensure!(
            !is_read,
            Conflict,
            "the prediction would replace the scene {}; write to another folder",
            path.display()
        );
        Ok(path)
    };
    scenes.iter().map(path).collect()
}

/// A result without its margin, and NaN where the scene has nothing.
fn trimmed(how: &Prediction, (result, shown): Outcome) -> Result<Array3<f32>> {
    let (result, margin) = (result.into_dimensionality::<Ix3>()?, how.margin as usize);
    let ((rows, columns), (_, height, width)) = (shown.dim(), result.dim());
    let (down, across) = (margin..rows - margin, margin..columns - margin);
    let mut result = match (height, width) {
        size if size == (down.len(), across.len()) => result,
        size if size == (rows, columns) => result.slice_move(s![.., down.clone(), across.clone()]),
        _ => bail!(
            Shape,
            "the model gave {height}×{width} pixels for a window of {rows}×{columns}; if it trims pixels \
             on each side, say how many with `margin`, and otherwise resize its result"
        ),
    };
    for band in result.outer_iter_mut() {
        Zip::from(band)
            .and(shown.slice(s![down.clone(), across.clone()]))
            .for_each(|it, shown| *it = if *shown { *it } else { f32::NAN });
    }
    Ok(result)
}

fn classes(strip: ArrayView3<'_, f32>) -> Vec<u8> {
    let best = |scores: ndarray::ArrayView1<'_, f32>| {
        let scored = (0..NO_CLASS).zip(scores).filter(|(_, score)| !score.is_nan());
        scored
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .map_or(NO_CLASS, |it| it.0)
    };
    strip.lanes(Axis(0)).into_iter().map(best).collect()
}

pub fn write(
    how: &Prediction,
    Windows { scenes, mut outcomes }: Windows<'_>,
    folder: &Path,
) -> Result {
    let inner = how.inner();
    for (scene, path) in scenes.iter().zip(paths(&scenes, folder)?) {
        let mut results = scene.corners.iter().map(|&[x, y]| {
            Ok((
                Slice::new((Y(y)..Y(y + inner[1]), X(x)..X(x + inner[0])))?,
                trimmed(how, next(&mut outcomes)?)?,
            ))
        });
        let Some(first) = results.next().transpose()? else { continue };
        let (bands, [width, height]) = (first.1.dim().0, scene.size);
        let header = match how.picks_classes {
            true => {
                ensure!(
                    (2..=usize::from(NO_CLASS)).contains(&bands),
                    Shape,
                    "`arg_max` picks among 2 to 255 bands, and the model gave {bands}"
                );
                Header::placed_as(&scene.info, scene.size, 1, DType::U8)?
                    .marked(NO_CLASS.into(), false)
            }
            false => Header::placed_as(&scene.info, scene.size, bands, DType::F32)?
                .marked(f64::NAN, true),
        };
        plumbing::create_folder(path.parent().unwrap_or(folder))?;
        let mut writer = Writer::new(&path, header)?;
        let stitch = Stitch::<(Band, Y, X)>::new((
            bands,
            height.max(inner[1] as usize),
            width.max(inner[0] as usize),
        ));
        stitch.blend(how.blend).for_each_strip(
            std::iter::once(Ok(first)).chain(results),
            |rows, strip| {
                let strip =
                    strip.slice(s![.., ..rows.end.min(height).saturating_sub(rows.start), ..width]);
                if how.picks_classes {
                    let classes = classes(strip);
                    return writer.push(
                        &classes,
                        &Vec::from_iter(classes.iter().map(|it| u8::from(*it != NO_CLASS))),
                    );
                }
                let scores = Vec::from_iter(strip.iter().copied());
                writer.push(
                    bytemuck::cast_slice(&scores),
                    &Vec::from_iter(scores.iter().map(|it| u8::from(!it.is_nan()))),
                )
            },
        )?;
        writer.finish()?;
    }
    Ok(())
}
