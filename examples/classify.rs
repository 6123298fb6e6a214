//! From a folder of photos, with a subfolder for each class, to augmented batches.
//!
//! `cargo run --release --features image --example classify -- [FOLDER]`
//!
//! With the feature `plot`, it also draws the first batch.

use patchframe::formats::Image;
use patchframe::loader::Augmentation;
use patchframe::prelude::*;
use patchframe_examples::{Input, photos};

fn main() -> Result {
    let input = Input::argument_or(photos::write_sample)?;

    let photos = Image::discover(input.path())?;
    let classes = photos.distinct_by(|c| c.folder)?.column(|c| c.folder)?;
    let loader = photos
        .batches(16, |c| {
            (c.data.rgb().normalize_imagenet(), c.folder.position_in(&classes).required())
        })
        .random_resized_crop((Y(224), X(224)), 0.3..1.0)
        .random_flip(X)
        .colour_jitter(0.3, 0.3, 0.3, 0.05)
        .sometimes(0.25, Augmentation::new().random_erase(0.02..0.2))
        .shuffle(7);

    println!("{} photos of {classes:?}", photos.len());
    for batch in loader.epoch(0) {
        let (images, labels) = batch?;
        println!("{:?} with the classes {labels}", images.shape());
    }

    #[cfg(feature = "plot")]
    if let Some(batch) = loader.epoch(0).next() {
        patchframe::plot::patches(&batch?.0)?.save(patchframe_examples::output("classify.png")?)?;
    }
    Ok(())
}
