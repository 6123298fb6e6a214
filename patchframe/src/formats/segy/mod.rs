//! Seismic traces in SEG-Y, revisions 0 to 2: <https://library.seg.org/seg-technical-standards>.

mod header;
mod text;

use super::raw::RawArray;
use super::{Files, Format, OpenOptions};
use crate::array::{DType, Run, Target};
use crate::codec::scratch::Scratch;
use crate::dims::{Channel, Time};
use crate::error::{Result, ensure};
use crate::io::file::{DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use crate::util::sealed::Sealed;
use header::{Sample, Traces};
use std::path::Path;

/// SEG-Y files in either byte order, with one channel for each trace, in the file's order.
///
/// IBM floats are read as `f32`, integers of three bytes as `i32` or `u32`, and other samples as
/// they are stored. A read touches only the traces and the samples that it wants.
///
/// The rate is that of the sample interval, taken as microseconds. There is a start if the first
/// and the last trace state the same time in UTC. The attributes are `text`, which is the textual
/// header, `revision`, and `delay`: the seconds from the shot to the first trace's first sample.
///
/// A file that is cut inside a trace is as long as its whole traces, with a warning. Traces of
/// several lengths and the obsolete samples with a gain are refused.
///
/// ```no_run
/// use patchframe::formats::SegY;
/// use patchframe::prelude::*;
///
/// let line = SegY::<f32>::open("line.sgy")?;
/// let patch = line.slice((Channel(100)..Channel(164), Seconds(1.0)..Seconds(2.0)))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type SegY<T> = Files<SegYFormat, T, (Channel, Time)>;

/// The format of [`SegY`].
#[derive(Debug)]
pub enum SegYFormat {}

impl Sealed for SegYFormat {}
impl Format for SegYFormat {
    const NAME: &'static str = "segy";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        header::begins_file(head)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let (traces, info) = header::read(&file.acquire()?, path)?;
        Ok(Box::new(SegYReader { file, info, traces }))
    }
}

struct SegYReader {
    file: DataFile,
    info: ArrayInfo,
    traces: Traces,
}

impl SegYReader {
    fn array(&self, offset: usize, strides: &[usize]) -> RawArray {
        let swapped = self.traces.big_endian != cfg!(target_endian = "big");
        RawArray::strided(self.traces.first + offset as u64, strides, swapped)
    }

    fn samples(&self) -> RawArray {
        self.array(self.traces.header_bytes, &[self.traces.bytes, self.traces.sample.size()])
    }

    /// The length that each trace states.
    fn lengths(&self) -> RawArray {
        self.array(header::TRACE_SAMPLES - 1, &[self.traces.bytes])
    }

    /// A trace of another length would put all after it out of place.
    fn check_lengths(&self, file: &OpenFile, traces: Run) -> Result {
        let Some(usual) = self.traces.stated_len else { return Ok(()) };
        let (mut lengths, len) = (vec![0_u16; traces.len], self.info.shape[1]);
        let mut out =
            Target::new(bytemuck::cast_slice_mut(&mut lengths), &[traces.len], DType::U16);
        self.lengths().read(file, &[traces], &mut out)?;
        for (at, found) in lengths.into_iter().enumerate() {
            let (trace, is_usual) = (traces.at(at), found == usual || usize::from(found) == len);
            ensure!(
                is_usual,
                Unsupported,
                "trace {trace} is not of {len} samples, as the first is"
            );
        }
        Ok(())
    }

    fn read_triples(&self, file: &OpenFile, region: &[Run], out: &mut Target<'_>) -> Result {
        let (traces, samples) = (region[0], region[1]);
        let array = self.array(self.traces.header_bytes, &[self.traces.bytes, 3, 1]);
        let mut bytes = Scratch::new(3 * samples.len)?;
        for row in 0..traces.len {
            let part = [(traces.at(row)..traces.at(row) + 1).into(), samples, Run::whole(3)];
            array.read(
                file,
                &part,
                &mut Target::new(&mut bytes, &[1, samples.len, 3], DType::U8),
            )?;
            for (to, &[a, b, c]) in
                out.line(&[row]).as_chunks_mut().0.iter_mut().zip(bytes.as_chunks().0)
            {
                let high = u32::from_be_bytes(if self.traces.big_endian {
                    [a, b, c, 0]
                } else {
                    [c, b, a, 0]
                });
                *to = match self.info.dtype {
                    DType::I32 => (high.cast_signed() >> 8).to_ne_bytes(),
                    _ => (high >> 8).to_ne_bytes(),
                };
            }
        }
        Ok(())
    }
}

/// A sign, a power of 16 in seven bits with a bias of 64, and a fraction of 24 bits.
fn from_ibm(bits: u32) -> f32 {
    let exponent = 4 * u64::from(bits >> 24 & 0x7f) + 1023 - 4 * 64 - 24;
    let signed_power = f64::from_bits(u64::from(bits >> 31) << 63 | exponent << 52);
    (f64::from(bits & 0xff_ffff) * signed_power) as f32
}

impl Reader for SegYReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        let visit = &mut |range| self.file.want(range, wanted);
        if self.traces.stated_len.is_some() {
            self.lengths().ranges(&region[..1], size_of::<u16>(), visit);
        }
        self.samples().ranges(region, self.traces.sample.size(), visit);
        Ok(())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let file = self.file.acquire()?;
        self.check_lengths(&file, region[0])?;
        if let Sample::Triple(_) = self.traces.sample {
            return self.read_triples(&file, region, out);
        }
        self.samples().read(&file, region, out)?;
        if let Sample::Ibm = self.traces.sample {
            for row in 0..region[0].len {
                for word in out.line(&[row]).as_chunks_mut().0 {
                    *word = from_ibm(u32::from_ne_bytes(*word)).to_ne_bytes();
                }
            }
        }
        Ok(())
    }
}
