//! The labels of pictures, in the formats that labelling tools write.

mod coco;
mod voc;
mod yolo;

use super::dataset::unread;
use super::plane::Bounds;
use super::{Crs, Shape, plumbing};
use crate::error::{Result, ensure};
use crate::transform::{Has, LazyArray};
use crate::{Cols, Dataset, Expr, Schema, X, Y};
use geo::{Geometry, Rect};
use std::path::Path;

/// One object in a picture. Its coordinates count pixels from the corner, so the first spans 0 to 1.
///
/// ```
/// use patchframe::geo::Annotation;
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("instances.json");
/// std::fs::write(&path, r#"{
///     "images": [{"id": 1, "file_name": "dawn.jpg"}],
///     "categories": [{"id": 16, "name": "bird"}],
///     "annotations": [{"image_id": 1, "category_id": 16, "bbox": [10, 20, 30, 5]}]
/// }"#)?;
/// let bird = Annotation::read_coco(&path)?.row(0)?;
/// assert_eq!((&*bird.image, &*bird.class, bird.xmax), ("dawn", "bird", 40.0));
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Schema, Clone, Debug, PartialEq)]
pub struct Annotation {
    /// Its picture's name without the suffix, as `discover` gives it.
    pub image: String,
    /// The name of its class or, where the files have none, its number.
    pub class: String,
    /// The number of its class. Pascal VOC has none.
    pub number: Option<i64>,
    /// Its polygons or run lengths if it has any, or else its box, in [`Crs::pixels`].
    pub shape: Shape,
    /// The left side of its box.
    pub xmin: f64,
    /// The top.
    pub ymin: f64,
    /// The right side, which is just past its last pixel.
    pub xmax: f64,
    /// The bottom, likewise.
    pub ymax: f64,
    /// Whether scores usually leave it out: COCO's `iscrowd`, or VOC's `difficult`.
    pub is_ignored: bool,
}

impl Annotation {
    /// Those of a COCO file.
    ///
    /// # Errors
    /// If one names no picture or class of the file, or its shape cannot be used.
    pub fn read_coco(path: impl AsRef<Path>) -> Result<Dataset<Self>> {
        let read = || coco::read(&plumbing::text(&plumbing::read(path.as_ref())?)?);
        Dataset::from_rows(read().map_err(|error| error.in_file(&path))?)
    }

    /// Those of a folder or glob of Pascal VOC files, each named as its picture is.
    ///
    /// # Errors
    /// If a file is not such XML, or a box lacks a side or is reversed.
    pub fn read_voc(files: impl AsRef<Path>) -> Result<Dataset<Self>> {
        let mut all = Vec::new();
        for (name, path) in plumbing::list(files.as_ref(), &["xml"])? {
            let read = || voc::read(&name, &plumbing::text(&plumbing::read(&path)?)?);
            all.extend(read().map_err(|error| error.in_file(&path))?);
        }
        Dataset::from_rows(all)
    }

    /// The boxes or polygons of a folder or glob of YOLO files, each named as its picture is. A
    /// `classes.txt` among them names the classes.
    ///
    /// YOLO counts in shares of a picture, so `picture` gives the name and the array of each row of
    /// `pictures`, such as `|c| (c.name, c.data)`. A picture with no file has no objects.
    ///
    /// # Errors
    /// If a file has no picture, or a line is not a class and shares from 0 to 1.
    pub fn read_yolo<S: Schema, A: LazyArray + Has<(Y, X)>>(
        files: impl AsRef<Path>,
        pictures: &Dataset<S>,
        picture: impl Fn(Cols<S>) -> (Expr<String>, Expr<A>) + Sync,
    ) -> Result<Dataset<Self>> {
        let (names, arrays) =
            (pictures.column(|c| picture(c).0)?, unread(pictures, |c| picture(c).1)?);
        Dataset::from_rows(yolo::read(files.as_ref(), &names.into_iter().zip(arrays).collect())?)
    }

    fn new(
        image: &str,
        (class, number): (String, Option<i64>),
        bounds: Bounds,
        outline: Option<Geometry>,
    ) -> Result<Self> {
        let ([xmin, ymin], [xmax, ymax]) = (bounds.low, bounds.high);
        ensure!(xmin <= xmax && ymin <= ymax, Format, "the box {bounds} is reversed");
        let shape = Shape::new(
            outline.unwrap_or_else(|| Rect::new(bounds.low, bounds.high).into()),
            &Crs::pixels(),
        )?;
        Ok(Self {
            image: image.into(),
            class,
            number,
            shape,
            xmin,
            ymin,
            xmax,
            ymax,
            is_ignored: false,
        })
    }
}
