//! NIST SPHERE files: a header of text, and then the samples.

use super::audio::{SIGNATURE_BYTES, by_signature, expect_format, peek};
use super::pcm::Layout;
use super::pcm::coding::Coding;
use super::pcm::samples::{Encoding, Kind};
use super::{Files, Format, OpenOptions};
use crate::dims::{Channel, Time};
use crate::error::{Result, bail, ensure, error};
use crate::io::file::{DataFile, OpenFile};
use crate::source::Reader;
use crate::util::sealed::Sealed;
use std::path::Path;

/// Headers are usually 1,024 bytes long.
const LONGEST_HEADER: u64 = 1 << 20;

/// NIST SPHERE files of PCM, µ-law or A-law, read as [`Audio`](super::Audio).
///
/// Those compressed with shorten are refused. A cut file is as long as the frames that it holds, with
/// a warning. TIMIT's files are named `.WAV`, so find them with [`Sound`](super::Sound).
///
/// ```no_run
/// use patchframe::formats::Sphere;
/// use patchframe::prelude::*;
///
/// let turn = Sphere::open("call.sph")?.slice(Seconds(61.5)..Seconds(64.0))?.load()?;
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Sphere = Files<SphereFormat, f32, (Channel, Time)>;

/// The format of [`Sphere`].
#[derive(Debug)]
pub enum SphereFormat {}

impl Sealed for SphereFormat {}
impl Format for SphereFormat {
    const NAME: &'static str = "sphere";
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        by_signature(head) == Some(Self::NAME)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let layout = layout(&file.acquire()?)?;
        let info = layout.info(path)?;
        layout.reader(file, info)
    }
}

/// Lines such as `sample_rate -i 16000`.
struct Header(String);

impl Header {
    /// Also gives its length.
    fn read(file: &OpenFile) -> Result<(Self, u64)> {
        let head = peek(file, 0, SIGNATURE_BYTES)?;
        expect_format(&head, SphereFormat::NAME, "a NIST SPHERE file")?;
        let len =
            String::from_utf8_lossy(&head).lines().nth(1).and_then(|it| it.trim().parse().ok());
        let len =
            len.ok_or_else(|| error!(Format, "the SPHERE header does not state its length"))?;
        ensure!(len <= LONGEST_HEADER, Limit, "a SPHERE header of {len} bytes is too long");
        let text = String::from_utf8_lossy(file.bytes(0..len, &mut Vec::new())?).into_owned();
        let Some((fields, _)) = text.split_once("\nend_head") else {
            bail!(Format, "the SPHERE header has no end");
        };
        Ok((Self(fields.into()), len))
    }

    fn text(&self, name: &str) -> Option<&str> {
        let mut lines = self.0.lines().map(str::split_whitespace);
        lines.find_map(|mut words| if words.next()? == name { words.nth(1) } else { None })
    }

    /// A whole number up to `most`, which may be written as a real one.
    fn number(&self, name: &str, most: u64) -> Result<Option<u64>> {
        let parse = |text: &str| {
            let number = text.parse::<f64>().ok().filter(|it| (0.0..=most as f64).contains(it));
            let number = number.map(|it| it.round() as u64);
            number.ok_or_else(|| error!(Format, "the SPHERE field `{name}` cannot be {text:?}"))
        };
        self.text(name).map(parse).transpose()
    }

    fn encoding(&self) -> Result<Encoding> {
        let order = self.text("sample_byte_format").unwrap_or_default();
        // Some old files name their coding in place of their byte order.
        let is_named = order.starts_with(char::is_alphabetic);
        let coding = self.text("sample_coding").filter(|&it| it != "pcm" || !is_named);
        let coding = coding.or(is_named.then_some(order)).unwrap_or("pcm");
        ensure!(
            !coding.contains("shorten"),
            Unsupported,
            "SPHERE files compressed with shorten are not supported; expand them with sph2pipe or ffmpeg"
        );
        let width = self.number("sample_n_bytes", 8)?.map_or(order.len(), |it| it as usize);
        let (kind, width, big_endian) = match (coding, width, order) {
            ("ulaw" | "mu-law", ..) => (Kind::MuLaw, 1, false),
            ("alaw", ..) => (Kind::ALaw, 1, false),
            ("pcm", 1, _) => (Kind::Signed, 1, false),
            ("pcm", 2..=4, "01" | "012" | "0123") => (Kind::Signed, width, false),
            ("pcm", 2..=4, "10" | "210" | "3210") => (Kind::Signed, width, true),
            ("pcm", ..) => {
                bail!(
                    Unsupported,
                    "SPHERE samples of {width} bytes in the order {order:?} are not supported"
                )
            }
            _ => bail!(Unsupported, "the SPHERE coding {coding:?} is not supported"),
        };
        Ok(Encoding { kind, width, big_endian })
    }
}

fn layout(file: &OpenFile) -> Result<Layout> {
    let (header, start) = Header::read(file)?;
    let coding = Coding::Plain(header.encoding()?);
    let channels = header.number("channel_count", u16::MAX.into())?.unwrap_or(1) as usize;
    ensure!(channels > 0, Format, "the SPHERE file has no channels");
    ensure!(
        channels == 1 || header.text("channels_interleaved") != Some("FALSE"),
        Unsupported,
        "SPHERE files whose channels are not interleaved are not supported"
    );
    let rate = header.number("sample_rate", u32::MAX.into())?;
    let rate = rate.ok_or_else(|| error!(Format, "the SPHERE header has no `sample_rate`"))? as u32;
    let held = coding.frames_in(file.len() - start, channels);
    // A writer to a pipe gives no count.
    let count = header.number("sample_count", u64::MAX)?;
    let declared_frames = count.filter(|&count| count > 0).unwrap_or(held);
    let (bytes, frames) = (start..file.len(), held.min(declared_frames));
    Ok(Layout { coding, channels, rate, bytes, frames, declared_frames, is_streamed: false })
}
