//! Fibre-optic (DAS) recordings in HDF5, as arrays along time and distance.

mod febus;
mod header;
mod vendors;

use super::container::Container;
use super::object::Object;
use super::stored::Stored;
use crate::array::{AnyArray, Run, Shape, Target, describe_shape};
use crate::error::{Result, bail, error};
use crate::formats::{Dialect, OpenOptions};
use crate::io::file::DataFile;
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use header::Header;
use vendors::Recording;

/// The dialect that a file is laid out in, if any.
pub fn recognise(container: &Container<'_>) -> Result<Option<Dialect>> {
    let signs = [
        (Dialect::Asn, ["header/dt", "header/dx"]),
        (Dialect::Terra15, ["data_product/gps_time", "data_product/data"]),
        (Dialect::ApSensing, ["ProcessingServer/DataRate", "DAS"]),
        (Dialect::ProdMl, ["Acquisition/Raw[0]", "Acquisition/Raw[0]/RawData"]),
    ];
    for (dialect, [first, second]) in signs {
        if container.find(first)?.is_some() && container.find(second)?.is_some() {
            return Ok(Some(dialect));
        }
    }
    Ok(febus::device(container)?.map(|_| Dialect::Febus))
}

pub fn open(
    file: DataFile,
    container: Container<'_>,
    dialect: Dialect,
    options: &OpenOptions,
) -> Result<Box<dyn Reader>> {
    let header = Header { container, dialect };
    let (usual, describe): (_, fn(&Header<'_>, &Samples<'_>) -> _) = match dialect {
        Dialect::Asn => ("data", vendors::asn),
        Dialect::Terra15 => ("data_product/data", vendors::terra15),
        Dialect::ApSensing => ("DAS", vendors::ap_sensing),
        Dialect::ProdMl => ("Acquisition/Raw[0]/RawData", vendors::prodml),
        Dialect::Febus => return febus::open(file, &header, options),
        Dialect::Silixa | Dialect::Xdas => {
            bail!(InvalidArgument, "the dialect `{dialect}` is not that of an instrument's HDF5")
        }
    };
    let path = options.variable.as_deref().unwrap_or(usual);
    let (object, stored) = header.array(path)?;
    let samples = Samples { path, object, shape: shape_of(path, &stored)? };
    let Recording { fibre, transposed, last_stamp, filled } = describe(&header, &samples)?;

    let in_order = |stored: &[usize]| match transposed {
        true => [stored[1], stored[0]],
        false => [stored[0], stored[1]],
    };
    let [room, loci] = in_order(&stored.shape);
    let rows = filled.unwrap_or(room);
    let mut info = fibre.info(dialect, [rows, loci], stored.dtype)?;
    info.chunks = stored.chunks().map(|chunks| Shape::from_slice(&in_order(chunks)));

    let mut warn = |oddity: String| info.warn(file.path(), oddity);
    if rows < room {
        warn(format!("only {rows} of its {room} rows were recorded"));
    }
    if let Some(last) = last_stamp {
        let seconds = last.unix_nanos().saturating_sub(fibre.start.unix_nanos()) as f64 / 1e9;
        let drift = seconds * fibre.rate.to_f64() - rows.saturating_sub(1) as f64;
        if drift.abs() >= 0.5 {
            warn(format!("the last time stamp is {drift:+.1} samples from where the rate puts it"));
        }
    }
    Ok(Box::new(RecordingReader { file, stored, transposed, info }))
}

/// The dataset that holds a recording.
struct Samples<'a> {
    path: &'a str,
    object: Object,
    shape: [usize; 2],
}

fn shape_of<const RANK: usize>(path: &str, stored: &Stored) -> Result<[usize; RANK]> {
    stored.shape[..].try_into().map_err(|_| {
        let shape = describe_shape(&stored.shape);
        error!(Format, "{path:?} should have {RANK} dimensions, but its shape is {shape}")
    })
}

struct RecordingReader {
    file: DataFile,
    stored: Stored,
    /// Whether the file has distance first.
    transposed: bool,
    info: ArrayInfo,
}

impl Reader for RecordingReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        self.stored.decode_unit().and(self.info.chunks())
    }

    fn has_plain_rows(&self) -> bool {
        !self.transposed && self.stored.has_plain_rows(&self.file)
    }

    fn check_large_block(&self, block: &[Run], out: &mut Target<'_>) -> Result<bool> {
        match self.transposed {
            true => self.stored.fill_unwritten(&self.file, &[block[1], block[0]], out),
            false => self.stored.fill_unwritten(&self.file, block, out),
        }
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        match self.transposed {
            true => self.stored.want(&self.file, &[region[1], region[0]], wanted),
            false => self.stored.want(&self.file, region, wanted),
        }
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let file = self.file.acquire()?;
        if !self.transposed {
            return self.stored.read(&file, region, out);
        }
        let mut stored = AnyArray::zeros(&[region[1].len, region[0].len], out.dtype())?;
        self.stored.read(&file, &[region[1], region[0]], &mut stored.target())?;
        let mut turned = stored.strided();
        turned.strides.reverse();
        out.copy_from(&turned);
        Ok(())
    }
}
