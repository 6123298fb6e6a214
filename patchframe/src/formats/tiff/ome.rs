//! OME-TIFF: <https://ome-model.readthedocs.io/en/stable/ome-tiff/specification.html>.

use super::directory::Directory;
use super::series::{Chain, DESCRIPTION, Series};
use crate::dims::{Dimension, Time, X, Y, Z};
use crate::error::Result;
use crate::formats::microscopy::{self, Calibration};
use crate::formats::xml::{self, Element};
use std::collections::BTreeMap;

/// How many images may use one page, on average.
const MOST_USES: usize = 4;

/// One `Pixels` element, and those inside it.
struct Pixels<'a> {
    element: Element<'a>,
    channels: Vec<String>,
    /// Each `TiffData`, and whether its planes are in this file.
    runs: Vec<(Element<'a>, bool)>,
}

/// The images that have planes in this file. None, if the description is not of these pages.
pub fn series(
    chain: &Chain<'_>,
    first: &Directory<'_>,
    oddities: &mut Vec<String>,
) -> Result<Vec<Series>> {
    let text = first.bytes(DESCRIPTION)?;
    let text = String::from_utf8_lossy(&text);
    let name = chain.file.path().file_name().unwrap_or_default().to_string_lossy();
    let (mut all, mut budget) = (Vec::new(), MOST_USES * chain.links.len());
    for pixels in parse(&text, &name) {
        let Some((start, _)) = pixels.runs.iter().find(|(_, is_own)| *is_own) else { continue };
        let Some(series) = pixels.series(chain, start, &mut budget)? else {
            oddities.push("its pages do not fill the dimensions that its OME-XML names".into());
            return Ok(Vec::new());
        };
        all.push(series);
    }
    let used: usize = all.iter().map(Series::plane_count).sum();
    if !all.is_empty() && used < chain.pages().len() {
        oddities.push(format!("its OME-XML describes only {used} of its pages"));
    }
    Ok(all)
}

fn parse<'a>(text: &'a str, file_name: &str) -> Vec<Pixels<'a>> {
    let (mut all, mut uuid) = (Vec::<Pixels<'_>>::new(), None);
    // Annotations may hold any XML.
    for element in xml::elements(text).take_while(|it| it.name != "StructuredAnnotations") {
        match (element.name, all.last_mut()) {
            ("OME", _) => uuid = element.get("UUID"),
            ("Pixels", _) => all.push(Pixels { element, channels: Vec::new(), runs: Vec::new() }),
            ("Channel", Some(last)) => last.channels.push(element.get("Name").unwrap_or_default()),
            ("TiffData", Some(last)) => last.runs.push((element, true)),
            ("UUID", Some(last)) => {
                let is_own = uuid.as_deref() == Some(element.text)
                    || element.get("FileName").is_some_and(|name| name == file_name);
                last.runs.last_mut().into_iter().for_each(|run| run.1 = is_own);
            }
            _ => {}
        }
    }
    all
}

impl Pixels<'_> {
    /// The letter and the length of each dimension that pages run along, outermost first.
    fn axes(&self, samples: usize) -> Option<[(char, usize); 3]> {
        let order = self.element.get("DimensionOrder")?;
        let letters: [char; 3] =
            Vec::from_iter(order.strip_prefix("XY")?.chars().rev()).try_into().ok()?;
        let axes = letters.map(|letter| {
            let size = self.element.number::<u32>(&format!("Size{letter}")).unwrap_or(0) as usize;
            // The samples of a page count as channels.
            (letter, if letter == 'C' { size.div_ceil(samples) } else { size })
        });
        let is_named = "TCZ".chars().all(|letter| letters.contains(&letter));
        let count = axes.iter().try_fold(1_usize, |count, (_, len)| count.checked_mul(*len));
        Some(axes).filter(|_| is_named && count.is_some_and(|count| count > 0))
    }

    /// The planes that are in this file, if they fill a box. `start` is the first run of them.
    fn series(
        &self,
        chain: &Chain<'_>,
        start: &Element<'_>,
        budget: &mut usize,
    ) -> Result<Option<Series>> {
        let Some(link) = chain.links.get(start.number("IFD").unwrap_or(0)) else {
            return chain.check_sound().map(|()| None);
        };
        let [samples, rows, columns] = chain.page(link.at)?.shape;
        let sizes = ["SizeY", "SizeX"].map(|name| self.element.number(name));
        let Some(axes) = self.axes(samples).filter(|_| sizes == [Some(rows), Some(columns)]) else {
            return Ok(None);
        };
        let (lens, mut planes) = (axes.map(|(_, len)| len), BTreeMap::new());
        let count: usize = lens.iter().product();
        for (run, _) in self.runs.iter().filter(|(_, is_own)| *is_own) {
            let from = axes.iter().fold(0_usize, |number, (letter, len)| {
                let index = run.number(&format!("First{letter}")).unwrap_or(0);
                number.saturating_mul(*len).saturating_add(index)
            });
            let directory: Option<usize> = run.number("IFD");
            let len = run.number("PlaneCount").or(directory.map(|_| 1)).unwrap_or(usize::MAX);
            let links = chain.links.get(directory.unwrap_or(0)..).unwrap_or_default();
            let numbers = (from..count).take(len);
            if links.len() < numbers.len() {
                chain.check_sound()?;
            }
            for (number, link) in numbers.zip(links) {
                let Some(left) = budget.checked_sub(1) else { return Ok(None) };
                *budget = left;
                let index =
                    [number / lens[2] / lens[1], number / lens[2] % lens[1], number % lens[2]];
                planes.insert(index, link.at);
            }
        }
        let ends = planes.keys().next().zip(planes.keys().next_back());
        let Some((&low, &high)) = ends else { return Ok(None) };
        let held = [0, 1, 2].map(|axis| low[axis]..high[axis] + 1);
        let is_inside = |index: &[usize; 3]| (0..3).all(|axis| held[axis].contains(&index[axis]));
        if !planes.keys().all(is_inside)
            || planes.len() != held.iter().map(|range| range.len()).product::<usize>()
        {
            return Ok(None);
        }

        let mut series = Series { calibration: self.calibration(), ..Series::default() };
        for ((letter, _), range) in axes.into_iter().zip(held) {
            series.axes.push((microscopy::dimension(letter), range.len()));
            if letter == 'C' && samples == 1 {
                series.calibration.channels = self.channels.get(range).unwrap_or_default().to_vec();
            }
        }
        if planes.len() < count {
            series
                .oddities
                .push(format!("it holds {} of its image's {count} planes", planes.len()));
        }
        series.pages = planes.into_values().collect();
        Ok(Some(series))
    }

    fn calibration(&self) -> Calibration {
        let steps = [
            (Time::NAME, "TimeIncrement", "s"),
            (Z::NAME, "PhysicalSizeZ", "µm"),
            (Y::NAME, "PhysicalSizeY", "µm"),
            (X::NAME, "PhysicalSizeX", "µm"),
        ];
        let mut calibration = Calibration::default();
        for (dim, name, usual) in steps {
            let unit = self.element.get(&format!("{name}Unit"));
            calibration.set(dim, self.element.number(name), unit.as_deref().unwrap_or(usual));
        }
        calibration
    }
}
