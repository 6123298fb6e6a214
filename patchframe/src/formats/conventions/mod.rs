//! The conventions of netCDF and CF, which netCDF-3, netCDF-4 and Zarr share:
//! <https://cfconventions.org/cf-conventions/cf-conventions.html>.

#![cfg_attr(not(feature = "cli"), allow(unused_imports))]

mod coordinates;
mod line;
mod ties;
mod units;
mod values;

pub use coordinates::{Neighbours, Variable, add_coordinates, add_first_clock, tied_times};
pub use ties::are_named_by as has_tie_points;
pub use values::{FILL_VALUE, apply, default_fill, mark_fill, number};
