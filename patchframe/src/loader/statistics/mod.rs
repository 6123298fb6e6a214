//! Figures of an array field over all rows, each from one streaming pass.

mod classes;
mod histogram;
mod moments;
mod pass;
mod quantiles;

pub use moments::Statistics;
