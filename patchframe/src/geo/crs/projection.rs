//! Moves points and boxes from one reference system to another.

use super::Crs;
use super::datum::Shift;
use super::definition::{Definition, Kept, kept};
use crate::error::{Error, Result, error};
use crate::geo::plane::{Affine, Bounds, Point};
use std::rc::Rc;

/// A box is followed at so many points along each side.
const SAMPLES: usize = 5;

pub struct Projection {
    systems: [Crs; 2],
    /// Absent between a system and itself, which then need not be known.
    route: Option<([Rc<Definition>; 2], Vec<Shift>)>,
}

fn between(systems: &[Crs; 2], error: &Error) -> Error {
    let [from, to] = systems.each_ref().map(Crs::name);
    Error::new(error.kind(), format!("from {from} to {to}: {}", error.message()))
}

impl Projection {
    pub fn between(from: &Crs, to: &Crs) -> Result<Rc<Self>> {
        thread_local!(static KNOWN: Kept<[Crs; 2], Projection> = Kept::default());
        let systems = [from.exact(), to.clone()];
        let make = || {
            let route = || {
                let [from, to] = [Definition::of(from)?, Definition::of(to)?];
                Shift::route(&from.geographic, &to.geographic).map(|shifts| ([from, to], shifts))
            };
            let route = (from.text() != to.text()).then(route).transpose();
            Ok(Self {
                route: route.map_err(|it| between(&systems, &it))?,
                systems: systems.clone(),
            })
        };
        KNOWN.with(|known| kept(known, systems.clone(), make))
    }

    pub fn is_identity(&self) -> bool {
        self.route.is_none()
    }

    /// `None` where either system has no place for the point.
    pub fn point(&self, at: Point) -> Result<Option<Point>> {
        self.moved(at, self.systems[1].is_approximate)
    }

    fn moved(&self, at: Point, may_approximate: bool) -> Result<Option<Point>> {
        let Some(([from, to], shifts)) = &self.route else { return Ok(Some(at)) };
        let mut place = from.to_degrees(at);
        for shift in shifts {
            let Some(at) = place else { break };
            place = shift.apply(at, may_approximate).map_err(|it| between(&self.systems, &it))?;
        }
        Ok(place.and_then(|at| to.to_map(at)).filter(|at| at.iter().all(|it| it.is_finite())))
    }

    pub fn required(&self, at @ [x, y]: Point) -> Result<Point> {
        let lost = || {
            between(
                &self.systems,
                &error!(OutOfBounds, "the point ({x}, {y}) has no place in one of them"),
            )
        };
        self.point(at)?.ok_or_else(lost)
    }

    /// A box that holds all of `area`, once `to_source` has put that in the first system.
    pub fn reach(&self, area: Bounds, to_source: Affine) -> Result<Bounds> {
        let Some(([_, to], shifts)) = &self.route else {
            return Ok(Bounds::around(area.corners().map(|at| to_source.apply(at))));
        };
        let (mut points, share) = (Vec::new(), |at: usize| at as f64 / (SAMPLES - 1) as f64);
        for at in 0..SAMPLES * SAMPLES {
            let at = area.at([share(at % SAMPLES), share(at / SAMPLES)]);
            points.extend(self.moved(to_source.apply(at), true)?);
        }
        match points.len() {
            0 => return Ok(Bounds::NOTHING),
            placed if placed < SAMPLES * SAMPLES => return Ok(Bounds::EVERYTHING),
            _ => {}
        }
        // No point lies further beyond the samples than they bend from one to the next.
        let is_in_degrees = to.metres_per_unit().is_none();
        let slack = match (shifts.is_empty(), is_in_degrees) {
            (true, _) => 0.0,
            (false, true) => 1e-4,
            (false, false) => 10.0,
        };
        let bend = |axis: usize| {
            let starts = (0..SAMPLES).flat_map(|line| (0..SAMPLES - 2).map(move |at| (line, at)));
            let triples = starts
                .flat_map(|(line, at)| [(line * SAMPLES + at, 1), (at * SAMPLES + line, SAMPLES)]);
            let bend = |(first, step): (usize, usize)| {
                let [a, b, c] = [0, 1, 2].map(|at| points[first + at * step][axis]);
                (a - 2.0 * b + c).abs()
            };
            triples.map(bend).fold(0.0, f64::max) + slack
        };
        let mut bounds = Bounds::around(points.iter().copied()).grown([bend(0), bend(1)]);
        // It may hold a pole, where all longitudes meet.
        if is_in_degrees && bounds.size()[0] > 90.0 {
            (bounds.low[0], bounds.high[0]) = (f64::MIN, f64::MAX);
        }
        Ok(bounds)
    }
}
