//! Where each dialect with a two-dimensional dataset keeps its coordinates.

use super::Samples;
use super::header::{Header, unix_time};
use crate::dims::Rate;
use crate::error::{Result, bail, ensure, error};
use crate::formats::fibre::{Fibre, sample_rate};
use crate::formats::hdf5::describe::split_path;
use crate::time::Timestamp;

pub struct Recording {
    pub fibre: Fibre,
    /// Whether the dataset has distance first.
    pub transposed: bool,
    /// When the file says that its last sample was taken.
    pub last_stamp: Option<Timestamp>,
    /// The rows that were recorded, if the dataset has room for more.
    pub filled: Option<usize>,
}

impl From<Fibre> for Recording {
    fn from(fibre: Fibre) -> Self {
        Self { fibre, transposed: false, last_stamp: None, filled: None }
    }
}

pub fn asn(header: &Header<'_>, samples: &Samples<'_>) -> Result<Recording> {
    let rate = sample_rate(header.number("header/dt")?.recip())?;
    let start = unix_time(header.number("header/time")?)?;
    Ok(Fibre { rate, start, loci: asn_loci(header, samples.shape[1])? }.into())
}

/// Several regions of interest leave holes between loci, which then have no one spacing.
fn asn_loci(header: &Header<'_>, count: usize) -> Result<Option<(f64, f64)>> {
    let dx = header.number("header/dx")?;
    // A file that was cut down to fewer loci may keep the distances of them all.
    for (path, metres) in [("cableSpec/sensorDistances", 1.0), ("header/channels", dx)] {
        if header.container.dataset(path)?.is_none() {
            continue;
        }
        let list = header.array(path)?.1;
        if list.shape[..] != [count] || count as u64 > header.container.file.len() {
            continue;
        }
        return Ok(match list.numbers(header.container.file, 0, count)?[..] {
            [] => None,
            [only] => Some((only * metres, dx)),
            ref all @ [first, .., last] => {
                let step = (last - first) / (count - 1) as f64;
                let near =
                    |(n, at): (usize, &f64)| (first + n as f64 * step - at).abs() < step / 4.0;
                all.iter().enumerate().all(near).then_some((first * metres, step * metres))
            }
        });
    }
    Ok(None)
}

pub fn terra15(header: &Header<'_>, samples: &Samples<'_>) -> Result<Recording> {
    let root = header.object("")?;
    let stamps = format!("{}/gps_time", split_path(samples.path).0);
    let stamps = header.list(&stamps)?;
    // A file is made at its full size, and the rows that were never reached have no stamp.
    let (mut rows, mut stamped) = (samples.shape[0], 0);
    if stamps(rows.saturating_sub(1))? == 0.0 {
        while stamped < rows {
            let middle = stamped.midpoint(rows);
            if stamps(middle)? == 0.0 { rows = middle } else { stamped = middle + 1 }
        }
    }
    ensure!(rows > 0, Format, "nothing was recorded in this file");
    let (start, last) = (unix_time(stamps(0)?)?, unix_time(stamps(rows - 1)?)?);
    let stated = header.optional(&root, "dt_computer", 0)?.map(f64::recip);
    let first = header.attribute(&root, "sensing_range_start", 0)?;
    let loci = Some((first, header.attribute(&root, "dx", 0)?));
    let fibre = Fibre { rate: rate(stated, start, Some(last), rows)?, start, loci };
    Ok(Recording { last_stamp: Some(last), filled: Some(rows), ..fibre.into() })
}

pub fn ap_sensing(header: &Header<'_>, _: &Samples<'_>) -> Result<Recording> {
    let stamp = "Metadata/Timestamp";
    let start = header.instant(stamp, header.container.first_text(&header.object(stamp)?)?)?;
    let rate = sample_rate(header.number("ProcessingServer/DataRate")?)?;
    let step = header.number("ProcessingServer/SpatialSampling")?;
    Ok(Fibre { rate, start, loci: Some((header.number("DAQ/PositionStart")?, step)) }.into())
}

pub fn prodml(header: &Header<'_>, samples: &Samples<'_>) -> Result<Recording> {
    let (acquisition, raw) =
        (header.object("Acquisition")?, header.object(split_path(samples.path).0)?);
    let text = |object, name| header.container.text_attribute(object, name);
    let first_dim = text(&samples.object, "Dimensions")?.unwrap_or_default().to_lowercase();
    let transposed = first_dim.starts_with("locus") || first_dim.starts_with("distance");

    let start = header.instant("PartStartTime", text(&samples.object, "PartStartTime")?)?;
    let last = text(&samples.object, "PartEndTime")?;
    let last = last.map(|last| header.instant("PartEndTime", Some(last))).transpose()?;
    let stated = header.optional(&raw, "OutputDataRate", 0)?;
    let rate = rate(stated, start, last, samples.shape[usize::from(transposed)])?;

    let unit = text(&acquisition, "SpatialSamplingInterval.uom")?;
    let metres = match unit.or(text(&acquisition, "SpatialSamplingIntervalUnit")?).as_deref() {
        None | Some("" | "m" | "meter" | "meters" | "metre" | "metres") => 1.0,
        Some("ft") => 0.3048,
        Some(other) => bail!(Unsupported, "distances in {other:?} are not supported"),
    };
    let step = header.attribute(&acquisition, "SpatialSamplingInterval", 0)? * metres;
    let first = match header.optional(&raw, "StartLocusIndex", 0)? {
        Some(first) => first,
        None => header.attribute(&acquisition, "StartLocusIndex", 0)?,
    };
    let fibre = Fibre { rate, start, loci: Some((first * step, step)) };
    Ok(Recording { fibre, transposed, last_stamp: last, filled: None })
}

/// The stated rate is preferred, since one worked out from stamps differs from file to file.
fn rate(
    stated: Option<f64>,
    start: Timestamp,
    last: Option<Timestamp>,
    rows: usize,
) -> Result<Rate> {
    if let Some(hertz) = stated {
        return sample_rate(hertz);
    }
    let nanos = last.and_then(|last| last.unix_nanos().checked_sub(start.unix_nanos()));
    let steps = (rows as u64).saturating_sub(1).checked_mul(1_000_000_000);
    let rate =
        steps.zip(nanos).and_then(|(steps, nanos)| Rate::new(steps, nanos.try_into().ok()?).ok());
    rate.ok_or_else(|| {
        error!(Format, "the file states no sample rate, and its time stamps give none")
    })
}
