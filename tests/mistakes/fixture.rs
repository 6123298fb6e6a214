// The schemas and datasets that every case is written against.

use patchframe::collision::{Coalesce, Keep, Left, Right};
use patchframe::formats::{Audio, Raster};
use patchframe::ndarray::{Array1, Array2, Array3, Array4};
use patchframe::Operator;
use patchframe::prelude::*;

use patchframe::expr::Lacks;
#[cfg(feature = "geo")]
use patchframe::geo::{Crs, Resampling, intersects};
use patchframe::source::{Portable, Runtime};
use patchframe::transform::{Border, Reducer};
#[cfg(feature = "signal")]
use patchframe::transform::{Mel, Stft, Trend};
#[cfg(feature = "image")]
use patchframe::transform::{Affine, Filter, ImageSteps as _};

#[derive(Schema)]
struct Tick {
    venue: String,
    price: f64,
    size: u32,
    fee: Option<f64>,
}

#[derive(Schema)]
struct Venue {
    #[patchframe(index)]
    code: String,
    rank: u32,
    fee: f64,
}

#[derive(Schema)]
struct Total {
    venue: String,
    total: f64,
}

#[derive(Schema)]
struct Price {
    price: f64,
}

#[derive(Schema)]
struct Fee {
    fee: f64,
}

#[derive(Schema)]
struct Cost {
    cost: f64,
}

#[derive(Schema)]
struct Scene {
    #[patchframe(index)]
    name: String,
    image: Raster<u8>,
    window: Slice<(Y, X)>,
    crop: Option<Slice<(Y, X)>>,
}

#[derive(Value, Clone, Copy)]
enum Sound {
    Speech,
    Music,
}

#[derive(Value)]
struct ClipId(u64);

#[derive(Schema)]
struct Clip {
    #[patchframe(index)]
    id: ClipId,
    sound: Sound,
    audio: Audio,
    span: Slice<Seconds>,
}

#[derive(Dimension, Clone, Copy)]
struct Depth(i64);

#[derive(Clone, Copy)]
struct Metres(f64);

impl patchframe::dims::Coordinate for Metres {
    type Along = Depth;
    type Number = f64;
    const UNIT: &str = "m";
    fn new(position: f64) -> Self {
        Self(position)
    }
    fn get(self) -> f64 {
        self.0
    }
}

struct Data {
    ticks: Dataset<Tick>,
    venues: Dataset<Venue>,
    scenes: Dataset<Scene>,
    clips: Dataset<Clip>,
    legs: Dataset<Leg>,
    core: Lazy<f32, (Depth, X)>,
    inner: Dataset<JoinPlan<Tick, Venue>>,
    outer: Dataset<JoinPlan<Tick, Option<Venue>>>,
    tiles: Dataset<WindowPlan<Scene, (Y, X)>>,
}

fn expensive(c: Cols<Tick>) -> Expr<bool> {
    c.price.gt(100.0)
}

fn cheapest<S: Contains<Price>>(rows: &Dataset<S>) -> Result<Dataset<S>> {
    rows.sort_by(|c| S::view(c).price)?.head(1)
}

#[derive(Value, Clone, Copy)]
struct Km(f64);

#[derive(Value, Clone, Copy)]
struct Hours(f64);

#[derive(Value, Schema)]
struct Place {
    site: String,
    height: f64,
}

#[derive(Schema)]
struct Leg {
    #[patchframe(index)]
    trip: String,
    #[patchframe(index)]
    number: i32,
    length: Km,
    time: Hours,
    end: Place,
    heading: [f32; 2],
}
