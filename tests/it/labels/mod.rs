//! Labels move with the pixels.

mod boxes;
#[cfg(feature = "image")]
mod chains;
mod slices;

use patchframe::join::Attached;
use patchframe::loader::Batches;
use patchframe::ndarray::{Array3, ArrayView2};
use patchframe::prelude::*;

#[derive(Schema)]
struct Scene {
    id: u8,
    image: Lazy<u8, (Band, Y, X)>,
}

#[derive(Schema)]
struct Object {
    scene: u8,
    bbox: Slice<(Y, X)>,
    /// Also the band in which it is painted.
    class: i64,
}

/// x0, y0, x1, y1
type Corners = [i64; 4];
type Labelled = With<Scene, Attached<Object>>;

fn slice([x0, y0, x1, y1]: Corners) -> Slice<(Y, X)> {
    Slice::new((Y(y0)..Y(y1), X(x0)..X(x1))).unwrap()
}

fn corners(slice: Slice<(Y, X)>) -> Corners {
    let ((Y(y0), X(x0)), (Y(y1), X(x1))) = (slice.start(), slice.end());
    [x0, y0, x1, y1]
}

/// Three bands, each of which is 1 in its box, if it has one.
fn painted(side: usize, boxes: &[Corners]) -> Lazy<u8, (Band, Y, X)> {
    Lazy::from_array(Array3::from_shape_fn((3, side, side), |(band, y, x)| {
        let holds = |&[x0, y0, x1, y1]: &Corners| {
            (x0..x1).contains(&(x as i64)) && (y0..y1).contains(&(y as i64))
        };
        boxes.get(band).is_some_and(holds).into()
    }))
}

fn objects(scenes: &[&[Corners]]) -> Result<Dataset<Object>> {
    let of_scene = |(scene, boxes): (u8, &&[Corners])| {
        (0..).zip(boxes.to_vec()).map(move |(class, it)| Object { scene, bbox: slice(it), class })
    };
    Dataset::from_rows((0..).zip(scenes).flat_map(of_scene))
}

/// Scenes of 12 by 12 pixels.
fn labelled(boxes: &[&[Corners]]) -> Result<Dataset<Labelled>> {
    let scenes = (0..).zip(boxes).map(|(id, boxes)| Scene { id, image: painted(12, boxes) });
    Dataset::from_rows(scenes)?.attach(&objects(boxes)?, |scene, it| scene.id.eq(it.scene))
}

/// The smallest box that holds the pixels that are 1.
fn bounds(band: ArrayView2<'_, u8>) -> Option<Corners> {
    let pixels = band.indexed_iter().filter(|(_, it)| **it == 1);
    let pixels = pixels.map(|((y, x), _)| [x, y, x + 1, y + 1].map(|it| it as i64));
    pixels.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

fn first<B: Send + 'static>(loader: &Batches<B>, epoch: u64) -> Result<B> {
    loader.epoch(epoch).next().unwrap()
}
