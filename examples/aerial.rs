//! From folders of aerial images and building masks to shuffled training batches.
//!
//! `cargo run --release --example aerial [-- FOLDER]`, where `FOLDER` holds `images/` and `gt/`.
//! With `--features cloud` it may be in a bucket. With `--features plot` it draws the plan and a batch,
//! and an augmented batch with its masks and boxes.

use patchframe::prelude::*;
use patchframe_examples::Input;
use patchframe_examples::scenes;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Instant;

fn main() -> Result {
    let input = Input::argument_or(scenes::write_sample)?;
    let scenes = scenes::discover(input.path())?;
    println!("{scenes}\n");

    let buildings = scenes.components(|c| c.mask.gt(0))?;

    // Keep the windows that overlap a building of their own scene.
    let grid = Grid::new((Y(128), X(128))).stride((Y(64), X(64))).edge(Edge::Shift);
    let windows = scenes.cut(|c| c.image, grid)?;
    let patches =
        windows.semi_join(&buildings, |w, b| w.source.eq(b.source) & w.window.overlaps(b.bbox))?;
    println!(
        "{} of {} windows overlap one of {} buildings",
        patches.len(),
        windows.len(),
        buildings.len()
    );
    println!("{patches}\n");

    // No pixel of an image has been read so far.
    let loader = patches.batches(32, |c| (c.image, c.mask)).shuffle(7);
    let (start, mut bytes) = (Instant::now(), 0);
    for batch in loader.epoch(0) {
        let (images, masks) = batch?;
        let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one((&images, &masks));
        println!("images {:?}, masks {:?}, digest {digest:016x}", images.shape(), masks.shape());
        bytes += images.len() + masks.len();
    }
    let seconds = start.elapsed().as_secs_f64();
    let (count, megabytes) = (patches.len() as f64, bytes as f64 / 1e6);
    println!("{:.0} patches and {:.0} MB a second", count / seconds, megabytes / seconds);

    #[cfg(feature = "plot")]
    if let Some(batch) = loader.epoch(0).next() {
        use patchframe::ndarray::s;
        use patchframe::plot;
        let ((images, masks), scene) = (batch?, scenes.row(0)?);
        let own = patches.filter(|c| c.name.eq(scene.name.as_str()))?;
        let few = s![..images.dim().0.min(9), .., .., ..];
        let sheet = plot::patches_with_masks(&images.slice(few), &masks.slice(few))?;
        let plan = plot::plan(&scene.image, own.column(|c| c.window)?)?;
        let picture = plan.titled("The plan")?.beside(&sheet.titled("A batch")?)?;
        picture.save(patchframe_examples::output("aerial.png")?)?;

        // Masks and boxes follow the pixels.
        let boxed =
            patches.attach(&buildings, |w, b| w.source.eq(b.source) & w.window.overlaps(b.bbox))?;
        let augmented = boxed
            .batches(9, |c| {
                (
                    c.image.quantities(),
                    c.mask.classes(),
                    c.attached.boxes(c.image, |b| (b.bbox, ())),
                )
            })
            .random_resized_crop((Y(192), X(192)), 0.4..1.0)
            .random_flip(X)
            .random_affine(-15.0..15.0, 1.0..1.2)
            .shuffle(7);
        for batch in augmented.epoch(0).take(1) {
            let (images, masks, boxes) = batch?;
            plot::patches_with_masks_and_boxes(&images, &masks, &boxes)?
                .save(patchframe_examples::output("augmented.png")?)?;
        }
    }
    Ok(())
}
