//! Where a raster's pixels lie.

use super::Crs;
use super::crs::Projection;
use super::plane::{Affine, Bounds, Point};
use crate::error::{Result, ensure, error};
use crate::source::ArrayInfo;
use crate::{Dimension, X, Y};
use geo::{Distance, Geodesic};

/// A map's own metres count as they are, unless they are further than this share from the ground's.
const TRUE_ENOUGH: f64 = 0.01;

pub struct Ground {
    pub crs: Option<Crs>,
    pub to_map: Affine,
    /// Its columns and its rows.
    pub size: [usize; 2],
}

/// The columns and the rows of an array whose pixels can be walked plane by plane.
pub fn plane_size(info: &ArrayInfo) -> Result<[usize; 2]> {
    let (size, dims) = (size(info)?, Vec::from_iter(info.dims()));
    ensure!(
        dims.ends_with(&[Y::NAME, X::NAME]),
        SchemaMismatch,
        "the dimensions ({}) do not end in (y, x); `transpose` them",
        dims.join(", ")
    );
    Ok(size)
}

fn size(info: &ArrayInfo) -> Result<[usize; 2]> {
    Ok([info.length(X::NAME)?, info.length(Y::NAME)?])
}

impl Ground {
    pub fn of(info: &ArrayInfo) -> Result<Self> {
        let size = size(info)?;
        let to_map = info.geotransform().map(Affine::of_geotransform).ok_or_else(|| {
            error!(SchemaMismatch, "the array has no place on a map; give it one with `with_geotransform` and `with_crs`")
        })?;
        Ok(Self { crs: Crs::of(info), to_map, size })
    }

    /// On a map or, for shapes in `Crs::pixels`, in the pixels of the file that it was made from.
    pub fn for_shapes_in(crs: &Crs, info: &ArrayInfo) -> Result<Self> {
        if !crs.is_pixels() {
            return Self::of(info);
        }
        let to_map = Affine(info.motion_from_file()).inverse()?;
        Ok(Self { crs: Some(Crs::pixels()), to_map, size: size(info)? })
    }

    pub fn crs(&self) -> Result<&Crs> {
        self.crs.as_ref().ok_or_else(|| {
            error!(
                SchemaMismatch,
                "the raster states no reference system; say which it is in, with `with_crs`"
            )
        })
    }

    pub fn pixels(&self) -> Bounds {
        Bounds { low: [0.0; 2], high: self.size.map(|len| len as f64) }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.pixels().corners().map(|at| self.to_map.apply(at)))
    }

    /// A box in `crs` that holds these of its pixels.
    pub fn reach(&self, pixels: Bounds, crs: &Crs) -> Result<Bounds> {
        Projection::between(self.crs()?, crs)?.reach(pixels, self.to_map)
    }

    /// The width and the height of its middle pixel.
    pub fn pixel_metres(&self) -> Result<Point> {
        let projection = Projection::between(self.crs()?, &Crs::epsg(4326).approximate())?;
        let [x, y] = self.pixels().at([0.5; 2]);
        let place = |at| projection.required(self.to_map.apply(at)).map(geo::Point::from);
        let (middle, unit) = (place([x, y])?, self.crs()?.metres_per_unit()?);
        let side = |axis: usize, next: Point| {
            let actual = Geodesic.distance(middle, place(next)?);
            let own = unit.map(|unit| unit * self.to_map.0[0][axis].hypot(self.to_map.0[1][axis]));
            Ok::<_, crate::Error>(
                own.filter(|own| (own / actual - 1.0).abs() < TRUE_ENOUGH).unwrap_or(actual),
            )
        };
        Ok([side(0, [x + 1.0, y])?, side(1, [x, y + 1.0])?])
    }
}

impl std::fmt::Display for Ground {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.bounds().fmt(f)?;
        self.crs.iter().try_for_each(|crs| write!(f, " in {}", crs.name()))
    }
}
