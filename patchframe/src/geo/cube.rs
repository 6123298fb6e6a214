//! The files of single bands and dates, as one array for each place.

use super::ground::Ground;
use super::pixel::{Pixel, with_pixel};
use super::{GeoSteps, Resampling};
use crate::array::{Element, Fill};
use crate::error::{Error, Result, bail, ensure, error};
use crate::source::{AnyLazy, ArrayInfo, Portable};
use crate::transform::{Along, Input, LazyArray, Needs, Output, Steps, Transform};
use crate::{Band, Cols, Dataset, Date, Dimension, Expr, Lazy, Schema, Time, X, Y};
use chrono::{Datelike, NaiveDate};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The bands of one place on several dates.
#[derive(Schema, Clone, Debug)]
pub struct Cube<T: Element> {
    /// What the pattern's group `place` matched, or nothing if it has none.
    #[patchframe(index)]
    pub place: String,
    /// The date of each step along `Time`, in order.
    pub dates: Vec<Date>,
    /// Its [`band_names`](crate::source::ArrayInfo::band_names) are those that were asked for.
    pub data: Lazy<T, (Time, Band, Y, X)>,
}

/// For each date, the name and the array of each band that was asked for, where there is a file.
type Files = BTreeMap<Date, Vec<Option<(String, AnyLazy)>>>;

impl<T: Element> Cube<T> {
    /// One cube for each place, from rows that each have a name and a raster of one band.
    ///
    /// `pattern` is a regular expression with the groups `band` and `date`, and `place` if there are
    /// several. A date is `20240131`, `2024-01-31` or `2024031`. Other bands than `bands` are left
    /// out, but their dates count, so all cubes from the same files have the same dates. A band
    /// that has no file on a date is invalid there.
    ///
    /// Every file is put on the grid of the earliest of those with the smallest pixels.
    ///
    /// ```
    /// use patchframe::formats::Raster;
    /// use patchframe::geo::{Crs, Cube, Resampling};
    /// use patchframe::ndarray::Array3;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct File { name: String, data: Raster<u16> }
    ///
    /// let file = |name: &str, metres: usize| {
    ///     let (pixels, size) = (Array3::ones((1, 40 / metres, 40 / metres)), metres as f64);
    ///     let data = Raster::from_array(pixels).with_geotransform([0.0, size, 0.0, 0.0, 0.0, -size])?;
    ///     Ok::<_, patchframe::Error>(File { name: name.into(), data: data.with_crs(&Crs::epsg(32632))? })
    /// };
    /// let files = Dataset::from_rows([file("20240105_B04", 10)?, file("20240105_B11", 20)?, file("20240110_B04", 10)?])?;
    ///
    /// let pattern = r"(?<date>\d{8})_(?<band>\w+)";
    /// let cubes = Cube::<u16>::of(&files, |c| (c.name, c.data.quantities()), pattern, ["B04", "B11"], Resampling::Bilinear)?;
    /// assert_eq!(cubes.row(0)?.data.load()?.dim(), (2, 2, 4, 4));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a name does not match or has no date, two files are of one place, date and band, a place
    /// has no file of a band, or the files cannot be regridded or differ in type or scale.
    pub fn of<S: Schema, A: LazyArray>(
        files: &Dataset<S>,
        file: impl FnOnce(Cols<S>) -> (Expr<String>, Expr<A>) + Send,
        pattern: &str,
        bands: impl IntoIterator<Item: Into<String>>,
        how: Resampling,
    ) -> Result<Dataset<Self>> {
        let bands = Vec::from_iter(bands.into_iter().map(Into::into));
        ensure!(!bands.is_empty(), InvalidArgument, "a cube needs at least one band");
        let regex = Regex::new(pattern).map_err(|cause| error!(InvalidArgument, "{cause}"))?;
        for group in ["band", "date"] {
            let has_group = regex.capture_names().any(|name| name == Some(group));
            ensure!(has_group, InvalidArgument, "the pattern has no group `(?<{group}>..)`");
        }
        let mut places = BTreeMap::<String, Files>::new();
        let named = files.values(|c| {
            let (name, array) = file(c);
            (name, array.unread())
        });
        for row in named? {
            let (name, array) = row?;
            let found = regex.captures(&name).ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "the name {name:?} does not match the pattern; mend that, or `filter` the files"
                )
            })?;
            let group = |group| found.name(group).map_or("", |it| it.as_str());
            let date = date(group("date")).ok_or_else(|| {
                error!(Format, "in the name {name:?}, {:?} is not a date", group("date"))
            })?;
            let own = places
                .entry(group("place").into())
                .or_default()
                .entry(date)
                .or_insert_with(|| vec![None; bands.len()]);
            for (slot, band) in
                own.iter_mut().zip(&bands).filter(|it| it.1.eq_ignore_ascii_case(group("band")))
            {
                if let Some((other, _)) = slot.replace((name.clone(), array.0.clone())) {
                    bail!(
                        Conflict,
                        "{other:?} and {name:?} are both {band} on {date}; `filter` one out, or tell them apart by a group `place`"
                    );
                }
            }
        }
        let cube = |(place, files): (String, Files)| {
            let data = stacked::<T>(&files, &bands, how).map_err(|error| match error.file() {
                None if !place.is_empty() => Error::new(error.kind(), format!("{place}: {error}")),
                _ => error,
            })?;
            Ok(Self { place, dates: files.into_keys().collect(), data })
        };
        Dataset::from_rows(places.into_iter().map(cube).collect::<Result<Vec<_>>>()?)
    }
}

fn date(text: &str) -> Option<Date> {
    let digits = text.replace(['-', '_', '.', '/'], "");
    let format = match digits.len() {
        7 => "%Y%j",
        8 => "%Y%m%d",
        _ => return None,
    };
    let day = NaiveDate::parse_from_str(&digits, format).ok()?;
    Date::new(day.year(), day.month(), day.day()).ok()
}

fn stacked<T: Element>(
    files: &Files,
    bands: &[String],
    how: Resampling,
) -> Result<Lazy<T, (Time, Band, Y, X)>> {
    let mut finest: Option<(f64, &AnyLazy)> = None;
    for (name, array) in files.values().flatten().flatten() {
        let header = array.narrow::<T, (Band, Y, X)>()?.view_info()?;
        let count = header.shape()[0];
        ensure!(count == 1, Shape, "{name:?} has {count} bands, not one");
        let ground = Ground::of(&header)
            .map_err(|error| Error::new(error.kind(), format!("{name:?}: {}", error.message())))?;
        let [[a, b, _], [c, d, _]] = ground.to_map.0;
        let is_in_degrees = ground.crs.as_ref().is_some_and(|crs| crs.is_geographic());
        let area = if is_in_degrees {
            ground.pixel_metres()?.iter().product()
        } else {
            (a * d - b * c).abs()
        };
        if finest.is_none_or(|(least, _)| area < least * 0.99) {
            finest = Some((area, array));
        }
    }
    let plane = |band: usize, file: &Option<(String, AnyLazy)>| {
        let name = &bands[band];
        let any = file.as_ref().or_else(|| files.values().find_map(|own| own[band].as_ref()));
        let Some(((_, array), (_, grid))) = any.zip(finest) else {
            bail!(MissingRow, "no file is of the band {name:?}")
        };
        let [own, theirs] = [array.view_info()?, grid.view_info()?]
            .map(|it| (it.geotransform(), it.reference_system(), it.shape().to_vec()));
        let array =
            array.regrid_like(grid, if own == theirs { Resampling::Nearest } else { how })?;
        array.step(Plane { name: name.clone(), is_missing: file.is_none() })
    };
    let date = |own: &Vec<_>| {
        let mut planes = own
            .iter()
            .enumerate()
            .map(|(band, file)| plane(band, file))
            .collect::<Result<Vec<_>>>()?;
        planes.remove(0).concat(Band, planes)
    };
    let mut dates = files.values().map(date).collect::<Result<Vec<_>>>()?;
    dates.remove(0).stack(Time, dates)?.narrow()
}

/// One band under its name or, where its file is missing, nothing in the likeness of another date's.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plane {
    name: String,
    is_missing: bool,
}

impl Transform for Plane {
    const NAME: &str = "patchframe.cube_plane";
    type Capability = Portable;
    type Input = AnyLazy;
    type Output = AnyLazy;

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        Ok(inputs[0].clone().with_band_names(vec![self.name.clone()]))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        needs.read(0, Y::NAME, 0..0)
    }

    fn run(&self, _: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let info = output.info();
        output.valid()?.fill(false);
        with_pixel!(info.dtype(), T => output.values_as::<T>().map(|mut it| it.fill(T::blank(info))))
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, _: &[ArrayInfo], _: &ArrayInfo) -> bool {
        !self.is_missing
    }
}
