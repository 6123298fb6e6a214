//! `map_scale`: what a window costs as a mosaic gains tiles, and as a layer gains polygons.

use patchframe::formats::Raster;
use patchframe::geo::geometry::Rect;
use patchframe::geo::{Crs, Layer, Shape};
use patchframe::ndarray::Array3;
use patchframe::prelude::*;
use patchframe::source::{Handle, ItemInfo, Runtime};
use std::hint::black_box;
use std::time::Instant;

const TILE: usize = 128;
const WINDOW: i64 = 256;
const WINDOWS: i64 = 2000;
/// The pixels between one building and the next.
const LOT: usize = 32;

/// Tiles that cost nothing to decode, in rows of so many.
struct Tiles(u32);

impl Source for Tiles {
    const NAME: &str = "bench.tiles";
    type Capability = Runtime;
    type Item = u32;
    type Element = u8;
    type Dims = (Band, Y, X);

    fn info(&self, tile: &u32) -> Result<ItemInfo<Self::Dims>> {
        let [west, south] = [tile % self.0, tile / self.0].map(|at| f64::from(at) * TILE as f64);
        Ok(ItemInfo::new((1, TILE, TILE))
            .geotransform([5e5 + west, 1.0, 0.0, 5e6 - south, 0.0, -1.0])
            .epsg(32632))
    }

    fn read_full(&self, tile: &u32) -> Result<Array3<u8>> {
        Ok(Array3::from_elem((1, TILE, TILE), *tile as u8))
    }
}

#[derive(Schema)]
struct Row<T: Value> {
    value: T,
}

/// Times the making of a square array, and then windows all over it on one thread.
fn report<D: patchframe::dims::Dims>(
    name: &str,
    make: impl FnOnce() -> Result<Lazy<u8, D>>,
) -> Result
where
    (Y, X): patchframe::dims::Within<D>,
{
    let began = Instant::now();
    let array = make()?;
    let (room, made) = (array.info()?.length("x")? as i64 - WINDOW, began.elapsed());
    for at in 0..WINDOWS {
        let [y, x] = [7919, 104_729].map(|prime| at * prime % room);
        black_box(array.slice((Y(y)..Y(y + WINDOW), X(x)..X(x + WINDOW)))?.load()?);
    }
    println!(
        "{name}: made in {made:.2?}, and {:.0?} a window",
        (began.elapsed() - made) / WINDOWS as u32
    );
    Ok(())
}

fn main() -> Result {
    for side in [32, 317] {
        let tiles = Handle::new(Tiles(side))?;
        let tiles = Dataset::from_rows((0..side * side).map(|at| Row { value: tiles.item(at) }))?;
        report(&format!("{} tiles", tiles.len()), || tiles.mosaic(|c| c.value))?;
    }
    for side in [100, 1000] {
        let building = |at: usize| {
            let (x, y) = (5e5 + (at % side * LOT) as f64, 5e6 - (at / side * LOT) as f64);
            Ok(Row {
                value: Shape::new(Rect::new((x, y), (x + 15.0, y - 20.0)), &Crs::epsg(32632))?
                    .to_crs(&Crs::epsg(4326))?,
            })
        };
        let buildings =
            Dataset::from_rows((0..side * side).map(building).collect::<Result<Vec<_>>>()?)?;
        let scene: Raster<u8> = Handle::new(Tiles(1))?.item(0_u32);
        let rest = (side * LOT - TILE) as i64;
        let scene =
            scene.pad((Y(0), X(0)), (Y(rest), X(rest)), patchframe::transform::Border::Fill)?;
        report(&format!("{} polygons", buildings.len()), || {
            let layer = Layer::new(&buildings, |c| (c.value, lit(1_u8)), 0)?;
            Ok(Lazy::clone(&*layer.rasterize_like(scene)?))
        })?;
    }
    Ok(())
}
