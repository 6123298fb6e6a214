//! Checks that arrays cut by one slice in samples cover the same ground.

use crate::column::{Arrays, Slices};
use crate::error::{Result, error};

pub fn check_shared(arrays: &Arrays, others: &Arrays, by: &Slices) -> Result {
    let axes: Vec<_> =
        by.axes.iter().filter(|axis| axis.unit.is_samples()).map(|axis| &*axis.dim).collect();
    let mut last_checked = None;
    for row in (0..by.len).filter(|&row| !axes.is_empty() && !by.is_null(row)) {
        let Some((a, b)) = arrays.entry(row).zip(others.entry(row)) else { continue };
        let (a, b) = (&a.item, &b.item);
        if last_checked.replace((a.address(), b.address())) == Some((a.address(), b.address())) {
            continue;
        }
        let check = || match a.info()?.grid_difference(b.info()?, &axes)? {
            Some(how) => {
                let cure = "To read one whole, declare it `uncut`";
                Err(error!(Shape, "one slice cuts {a} and {b}, but {how}. {cure}"))
            }
            None => Ok(()),
        };
        check().map_err(|error| error.at_position(row))?;
    }
    Ok(())
}
