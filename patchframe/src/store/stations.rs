//! A dataset with one row for each station of an SDS archive.

use crate::Schema;
use crate::array::Element;
use crate::dataset::{Dataset, Provenance};
use crate::dims::{Channel, Dimension, Time};
use crate::error::{Result, ensure};
use crate::formats::MiniSeed;
use crate::formats::listing::{Listing, list};
use crate::io::place;
use crate::source::{Lazy, Overlap};
use crate::tiles::{Scan, TileArray};
use std::collections::BTreeMap;
use std::path::Path;

/// One instrument of a seismic station, which [`MiniSeed::discover_stations`] found.
#[derive(Schema, Clone, Debug)]
pub struct Station<T: Element> {
    /// The id of its channels without their last letter, such as `IU.COLA.00.BH`.
    #[patchframe(index)]
    pub name: String,
    /// Such as `IU`.
    pub network: String,
    /// Such as `COLA`.
    pub station: String,
    /// Such as `00`. It may be empty.
    pub location: String,
    /// The code of each channel of `data`, in alphabetical order: `BHE`, `BHN`, `BHZ`.
    pub channels: Vec<String>,
    /// All its days, from the earliest sample of any component to the latest.
    pub data: Lazy<T, (Channel, Time)>,
}

impl<T: Element> MiniSeed<T> {
    /// One row for each station below a folder, or among the files that a glob matches, sorted by
    /// name. Only files that are named as in an SDS archive count: `NET.STA.LOC.CHA.D.2024.061`.
    ///
    /// A station with several instruments, such as `BH?` and `HN?`, has a row for each. Components
    /// are aligned by their clocks, to the nearest sample. Where a clock slips by one sample, that
    /// sample is repeated or dropped, and windows go on. Any longer hole is a gap, and so is a file
    /// that cannot be read, with a warning. Of samples that were recorded twice, the first are kept.
    ///
    /// The array runs from the earliest sample of any component to the latest, so a component that
    /// has not begun or has ended has a gap too. Windows over all components avoid gaps, and reading
    /// a gap needs a `fill`.
    ///
    /// The headers of all records are read, so use a glob such as `sds/2024/**/*.HH?.D.*` to pick
    /// years, stations or channels.
    ///
    /// ```no_run
    /// use patchframe::formats::MiniSeed;
    /// use patchframe::prelude::*;
    ///
    /// let stations = MiniSeed::<i32>::discover_stations("sds/2024/**/*.HH?.D.*")?;
    /// let minutes = stations.cut(|c| c.data, Grid::new(Seconds(60.0)))?;
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If no such file is found, none of a channel's can be read, or those of one instrument differ
    /// in rate or do not hold `T`s.
    pub fn discover_stations(pattern: impl AsRef<Path>) -> Result<Dataset<Station<T>>> {
        let pattern = pattern.as_ref();
        let Listing { paths, .. } = list(pattern, &|path| codes(path).is_some())?;
        let mut instruments = BTreeMap::<String, BTreeMap<[&str; 4], Vec<&Path>>>::new();
        for (id, path) in paths.iter().filter_map(|path| Some((codes(path)?, path))) {
            let mut name = id.join(".");
            name.pop();
            instruments.entry(name).or_default().entry(id).or_default().push(path);
        }
        ensure!(
            !instruments.is_empty(),
            Io,
            "no file of {} has a name like NET.STA.LOC.CHA.D.2024.061",
            crate::util::url::redacted(pattern).display()
        );
        let (scan, mut stations) =
            (Scan::along(Time::NAME).overlap(Overlap::First), Vec::<Station<T>>::new());
        for (name, files) in instruments {
            let mut components = Vec::new();
            for (id, paths) in &files {
                components.push((id.join("."), scan.files(paths)?.into_array()));
            }
            let data = TileArray::of_components(&components).and_then(|array| array.lazy());
            let data = data.map_err(|error| error.at_row(&name))?;
            let ids = Vec::from_iter(files.into_keys());
            let [network, station, location, _] = ids[0].map(str::to_owned);
            let channels = ids.iter().map(|id| id[3].to_owned()).collect();
            stations.push(Station { name, network, station, location, channels, data });
        }
        let mut frame = Dataset::from_rows(stations)?.frame().clone();
        frame
            .provenance
            .push(Provenance::new("files", place::absolute(pattern)?.to_string_lossy()));
        Ok(Dataset::from_frame(frame))
    }
}

/// The network, station, location and channel in the name of a day's waveforms.
fn codes(path: &Path) -> Option<[&str; 4]> {
    let parts = Vec::from_iter(path.file_name()?.to_str()?.split('.'));
    let [network, station, location, channel, "D", year, day] = parts[..] else { return None };
    let is_number =
        |text: &str, len| text.len() == len && text.bytes().all(|it| it.is_ascii_digit());
    (is_number(year, 4) && is_number(day, 3) && !channel.is_empty())
        .then_some([network, station, location, channel])
}
