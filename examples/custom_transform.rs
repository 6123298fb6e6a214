//! A step of your own: the slope of the ground, from a raster of heights. It is cut into windows
//! with no seam between them, and only the windows that are read are computed.

use patchframe::formats::Raster;
use patchframe::ndarray::{Array3, s};
use patchframe::prelude::*;
use patchframe::source::Portable;
use patchframe::testing::assert_transform_contract;
use patchframe::transform::{Along, Input, Output};
use patchframe::{Registry, Transform};
use serde::{Deserialize, Serialize};

/// Degrees from the level, for pixels of this width.
#[derive(Serialize, Deserialize)]
struct Slope {
    metres: f32,
}

impl Transform for Slope {
    const NAME: &str = "example.slope";
    type Capability = Portable;
    type Input = Raster<f32>;
    type Output = Raster<f32>;

    fn along(&self, dim: &str) -> Along {
        Along::Near(if dim == "band" { 0 } else { 1 })
    }

    fn run(&self, input: Input<Self::Input>, mut output: Output<Self::Output>) -> Result {
        let heights = input.values();
        for ((band, y, x), slope) in output.values().indexed_iter_mut() {
            let rise = |to_y, to_x| heights[[band, y, x]] - heights[[band, to_y, to_x]];
            let steepest = rise(y.saturating_sub(1), x).hypot(rise(y, x.saturating_sub(1)));
            *slope = (steepest / self.metres).atan().to_degrees();
        }
        Ok(())
    }
}

#[derive(Schema)]
struct Terrain {
    heights: Raster<f32>,
}

fn main() -> Result {
    let hill = |(_, y, x)| 300.0 - (y as f32 - 32.0).hypot(x as f32 - 32.0).powi(2) / 8.0;
    let heights = Raster::from_array(Array3::from_shape_fn((1, 64, 64), hill));
    let slopes = heights.step(Slope { metres: 10.0 })?;
    assert_transform_contract(&slopes, &Registry::new().transform::<Slope>());

    let terrain = Dataset::from_rows([Terrain { heights }])?;
    let patches = terrain.cut(|c| c.heights, Grid::new((Y(32), X(32))))?;
    let batch = patches.column(|c| c.heights.step(Slope { metres: 10.0 }))?;
    assert_eq!(batch.slice(s![3, .., .., ..]), slopes.load()?.slice(s![.., 32.., 32..]));
    println!(
        "{:?}, with a mean slope of {:.1} degrees",
        batch.shape(),
        batch.mean().unwrap_or(0.0)
    );
    Ok(())
}
