//! Twenty million windows are planned, exploded and shuffled. The time is that to the first batch.

use crate::Outcome;
use crate::loading::limited;
use crate::rules::rules;
use crate::tiff_raw::{PATCH, SCENES, scenes};
use patchframe::formats::Raster;
use patchframe::loader::Batches;
use patchframe::ndarray::Array4;
use patchframe::prelude::*;
use std::path::Path;
use std::time::Instant;

const STRIDE: i64 = 3;

type Loader = Batches<Array4<u8>>;

/// A workload whose scenes have these columns besides their image. The check is the number of windows.
macro_rules! over_scenes {
    ($name:ident: $($($column:ident)+: $type:ty),+) => {
        pub fn $name(data: &Path, shuffled: fn(Loader) -> Loader) -> Result<Outcome> {
            #[derive(Schema)]
            struct Scene { image: Raster<u8>, $($($column: $type,)+)+ }
            #[derive(Schema)]
            struct Patch {
                window: Slice<(Y, X)>,
                #[patchframe(slice_by = window)]
                image: Raster<u8>,
                $($($column: $type,)+)+
            }
            let began = Instant::now();
            let scene = |image| Scene { image, $($($column: Default::default(),)+)+ };
            let scenes = Dataset::from_rows(scenes(&data.join("deflate"), SCENES)?.into_iter().map(scene))?;
            let grid = Grid::new((Y(PATCH), X(PATCH))).stride((Y(STRIDE), X(STRIDE)));
            let patches = scenes.explode(&scenes.windows(|c| c.image, grid)?)?.select::<Patch>()?;
            let loader = limited(shuffled(patches.batches(rules().batch, |c| c.image)));
            let mut epoch = loader.epoch(0);
            epoch.next().transpose()?;
            Ok(Outcome::new(began.elapsed(), patches.len()))
        }
    };
}

over_scenes!(narrow: a: u32, b: String);
over_scenes!(wide: a b c d e f g h i j: i64, k l m n o p q r s t: f64, u v w x y z aa: String, ab ac: bool);
