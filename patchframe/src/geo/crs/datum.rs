//! Moves longitude and latitude from one datum to another, by the best operation for each place.

use super::definition::{lon_lat, wrapped};
use crate::error::{Error, Result, bail, error};
use crate::geo::plane::Point;
use proj_core::{
    CoordinateOperationMetadata, CrsDef, Datum, HelmertParams, OperationMethod, SelectionOptions,
    Transform,
};
use std::cell::OnceCell;

/// A formula that is known to be further off than so many metres only stands in for a grid.
const MOST_METRES: f64 = 5.0;
/// A shift by fewer degrees, about a centimetre, says that two datums count as one.
const NO_SHIFT: f64 = 1e-7;

/// One operation, or a choice among them by place.
pub enum Shift {
    Declared(Box<Transform>),
    Registered(Box<Choice>),
}

pub struct Choice {
    ends: [CrsDef; 2],
    /// The most accurate first, and among those a shift by nothing.
    operations: Vec<(CoordinateOperationMetadata, OnceCell<Option<Transform>>)>,
}

fn accuracy(operation: &CoordinateOperationMetadata) -> f64 {
    operation.accuracy.map_or(f64::INFINITY, |it| it.meters)
}

/// Whether it says that two datums count as one.
fn is_null(operation: &CoordinateOperationMetadata) -> bool {
    match operation.id.and_then(proj_core::lookup_operation).map(|it| it.method) {
        Some(OperationMethod::Helmert { params }) => params == HelmertParams::identity(),
        method => matches!(method, Some(OperationMethod::Identity)),
    }
}

/// The degrees from the area in which an operation is used.
fn distance(operation: &CoordinateOperationMetadata, [lon, lat]: Point) -> f64 {
    let Some(area) = &operation.area_of_use else { return 0.0 };
    let width =
        if area.east < area.west { area.east - area.west + 360.0 } else { area.east - area.west };
    let across = wrapped(lon - area.west - width / 2.0).abs() - width / 2.0;
    across.max(area.south - lat).max(lat - area.north).max(0.0)
}

/// A sphere or a bare ellipsoid like that of WGS 84 is taken to have its angles, as MODIS means it.
fn is_as_wgs_84(datum: &Datum) -> bool {
    let (ellipsoid, is_bare) = (datum.ellipsoid(), datum.epsg() == 0 && !datum.declares_shift());
    let is_modern = (ellipsoid.semi_major_axis() - 6_378_137.0).abs() < 1e-3
        && (ellipsoid.inverse_flattening() - 298.257).abs() < 1e-3;
    datum.epsg() == 6326 || ellipsoid.flattening() == 0.0 || (is_bare && is_modern)
}

impl Shift {
    /// The shifts that lead from one to the other, in order.
    pub fn route(from: &CrsDef, to: &CrsDef) -> Result<Vec<Self>> {
        let (own, theirs) = (from.datum(), to.datum());
        let is_bare = |datum: &Datum| datum.epsg() == 0 && !datum.declares_shift();
        let outline = |it: &Datum| (it.ellipsoid().semi_major_axis(), it.ellipsoid().flattening());
        if own.same_datum(theirs)
            || (is_bare(own) && is_bare(theirs) && outline(own) == outline(theirs))
        {
            return Ok(Vec::new());
        }
        if let Some(direct) = Self::registered(from, to) {
            return Ok(vec![direct]);
        }
        let legs = [Self::by_wgs_84(from, true)?, Self::by_wgs_84(to, false)?];
        Ok(legs.into_iter().flatten().collect())
    }

    fn registered(from: &CrsDef, to: &CrsDef) -> Option<Self> {
        let mut found = proj_core::operation_candidates_between(from, to).ok()?;
        found.retain(|operation| operation.id.is_some() && !operation.deprecated);
        found.sort_by(|a, b| accuracy(a).total_cmp(&accuracy(b)).then(is_null(b).cmp(&is_null(a))));
        let operations = Vec::from_iter(found.into_iter().map(|it| (it, OnceCell::new())));
        let ends = [from.clone(), to.clone()];
        (!operations.is_empty()).then(|| Self::Registered(Choice { ends, operations }.into()))
    }

    fn by_wgs_84(system: &CrsDef, is_leaving: bool) -> Result<Option<Self>> {
        let unknown = || {
            error!(
                Unsupported,
                "no shift is known between their datums; define the system with `+towgs84`"
            )
        };
        if is_as_wgs_84(system.datum()) {
            return Ok(None);
        }
        if system.datum().declares_shift() {
            let own = proj_wkt::to_wkt(&lon_lat(system.datum().clone())).map_err(Error::other)?;
            let [from, to] = if is_leaving { [&own, "EPSG:4326"] } else { ["EPSG:4326", &own] };
            let shift =
                proj_wkt::transform_from_crs_strings_horizontal(from, to).map_err(Error::other)?;
            return Ok(Some(Self::Declared(shift.into())));
        }
        let wgs_84 = proj_core::lookup_epsg(4326).ok_or_else(unknown)?;
        let [from, to] = if is_leaving { [system, &wgs_84] } else { [&wgs_84, system] };
        Self::registered(from, to).ok_or_else(unknown).map(Some)
    }

    pub fn apply(&self, at: Point, may_approximate: bool) -> Result<Option<Point>> {
        match self {
            Self::Declared(shift) => Ok(shift.convert((at[0], at[1])).ok().map(Into::into)),
            Self::Registered(choice) => choice.apply(at, may_approximate),
        }
    }
}

impl Choice {
    /// The best of those that reach the place or, if none does, come nearest to it.
    fn best(
        &self,
        at: Point,
        uses_grids: bool,
    ) -> Option<&(CoordinateOperationMetadata, OnceCell<Option<Transform>>)> {
        let suited = self.operations.iter().filter(|(it, _)| it.uses_grids == uses_grids);
        suited.min_by(|a, b| distance(&a.0, at).total_cmp(&distance(&b.0, at)))
    }

    fn apply(&self, at: Point, may_approximate: bool) -> Result<Option<Point>> {
        let grid = || self.best(at, true).map(|(grid, _)| grid);
        let Some((formula, compiled)) = self.best(at, false) else {
            let name = grid().map_or("", |grid| &grid.name);
            bail!(
                Unsupported,
                "the datum shift \"{name}\" needs a grid file, and no formula stands in for it"
            );
        };
        let compile = || {
            let options = SelectionOptions::new().with_operation(formula.id?);
            Transform::from_crs_defs_with_selection_options(&self.ends[0], &self.ends[1], options)
                .ok()
        };
        let name = &formula.name;
        let shift = compiled.get_or_init(compile).as_ref();
        let shift = shift
            .ok_or_else(|| error!(Unsupported, "the datum shift \"{name}\" is not supported"))?;
        let Ok((lon, lat)) = shift.convert((at[0], at[1])) else { return Ok(None) };
        if may_approximate || wrapped(lon - at[0]).hypot(lat - at[1]) < NO_SHIFT {
            return Ok(Some([lon, lat]));
        }
        let metres = accuracy(formula);
        let is_better = |grid: &&CoordinateOperationMetadata| {
            distance(grid, at) <= distance(formula, at) && accuracy(grid) < metres
        };
        let needed = match grid().filter(is_better) {
            Some(grid) => format!("the datum shift \"{}\" needs a grid file", grid.name),
            None if metres > MOST_METRES => "an exact datum shift needs a grid file".into(),
            None => return Ok(Some([lon, lat])),
        };
        bail!(
            Unsupported,
            "{needed}; to accept the formula \"{name}\", which is good to {metres} m, move one side \
             into `crs.approximate()` of the other's, with `to_crs` or `reproject`"
        )
    }
}
