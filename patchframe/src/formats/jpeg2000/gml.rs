//! The grid that a GMLJP2 box describes: <https://docs.ogc.org/is/08-085r8/08-085r8.html>.

use crate::formats::xml;
use crate::source::ArrayInfo;

/// Gives `info` the geotransform and the EPSG code that it lacks, if the document has them.
pub fn place(text: &str, info: &mut ArrayInfo) {
    let grid = || xml::elements(text).skip_while(|it| it.name != "RectifiedGrid");
    let pairs = |names: &'static [&str]| {
        grid().filter(|it| names.contains(&it.name)).map(|it| pair(it.text))
    };
    let mut steps = pairs(&["offsetVector"]);
    let (Some(Some(mut centre)), Some(Some(mut across)), Some(Some(mut down))) =
        (pairs(&["pos", "coordinates"]).next(), steps.next(), steps.next())
    else {
        return;
    };
    // Coordinates are in the system's own order, which may have north first. Taken for east and
    // north, they would then show the picture both mirrored and on its side.
    let (upright, sideways) = (across[0] * down[1], across[1] * down[0]);
    if upright > sideways && sideways.abs() > upright.abs() {
        [&mut centre, &mut across, &mut down].into_iter().for_each(|pair| pair.reverse());
    }
    let [x, y] = [0, 1].map(|at| centre[at] - (across[at] + down[at]) / 2.0);
    if upright != sideways {
        info.geotransform.get_or_insert([x, across[0], down[0], y, across[1], down[1]]);
    }
    if info.reference_system().is_none() {
        let name = grid().chain(xml::elements(text)).find_map(|it| it.get("srsName"));
        let name = name.filter(|name| name.to_uppercase().contains("EPSG"));
        info.epsg = name.and_then(|name| name.rsplit([':', '/', '#']).next()?.parse().ok());
    }
}

fn pair(text: &str) -> Option<[f64; 2]> {
    let mut words = text.split([' ', ',', '\t', '\r', '\n']).filter(|word| !word.is_empty());
    let mut number = || words.next()?.parse().ok().filter(|it: &f64| it.is_finite());
    Some([number()?, number()?])
}
