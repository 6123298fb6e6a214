//! Recordings in any mix of WAV, FLAC, MP3 and Ogg Vorbis, with the times at which they began.

use super::audio::id3_len;
use super::recipe::Renamed;
use super::registry::{has_suffix, needs_feature};
use super::start_time::{self, Stated};
use super::{Files, Format, OpenOptions};
use crate::dims::{Channel, Scale, Time, Unit};
use crate::error::{Result, bail, error};
use crate::io::file::{DataFile, OpenFile};
use crate::source::{ArrayInfo, Reader};
use crate::time::Zone;
use crate::util::sealed::Sealed;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// WAV, FLAC, MP3 and Ogg Vorbis files, told apart by their content, as [`Audio`](super::Audio).
///
/// A recording has a start time, and so can be sliced by [`Utc`](crate::Utc), if its GUANO, AudioMoth
/// or BWF header gives one, or [its name](OpenOptions::time_in_name) does. A time that states no
/// zone counts only with [`OpenOptions::zone`]. A file whose format's cargo feature is off is an
/// error that names the feature.
///
/// ```
/// use patchframe::formats::{Audio, OpenOptions, Sound, write_wav};
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
/// use patchframe::store::Discover;
/// use patchframe::{Utc, Zone};
///
/// let folder = tempfile::tempdir()?;
/// let audio = Audio::from_array_with_rate(array![[0.0, 0.25, 0.5]], 1, Seconds)?;
/// write_wav(std::fs::File::create(folder.path().join("20240301_060000.wav"))?, &audio.erase())?;
/// assert_eq!(Sound::discover(&folder)?.len(), 1);
///
/// let timed = Sound::with(OpenOptions::new().time_in_name("%Y%m%d_%H%M%S").zone(Zone::UTC));
/// let dawn = Discover::new(&folder).run_with(timed)?.complete()?.row(0)?.data;
/// assert_eq!(dawn.slice(Utc("2024-03-01T06:00:02Z".parse()?)..)?.load()?, array![[0.5]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Sound = Files<SoundFormat, f32, (Channel, Time)>;

/// The format of [`Sound`].
#[derive(Debug)]
pub enum SoundFormat {}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SoundOptions {
    zone: Option<Zone>,
    time_in_name: Option<String>,
}

impl OpenOptions {
    /// The zone of a `Sound`'s start time, where its header or name states none.
    pub fn zone(self, zone: Zone) -> Self {
        self.set("zone", Some(zone))
    }

    /// Takes a `Sound`'s start time from its file's name, in any part of which it is written as this
    /// `strftime` pattern says: `%Y%m%d_%H%M%S`. A file with another name needs one in its header.
    pub fn time_in_name(self, pattern: impl Into<String>) -> Self {
        self.set("time_in_name", Some(pattern.into()))
    }
}

/// Each format's cargo feature, and its suffixes.
const FEATURES: [(&str, &[&str]); 4] = [
    ("wav", &["wav", "wave", "bwf", "rf64"]),
    ("flac", &["flac"]),
    ("mp3", &["mp3"]),
    ("vorbis", &["ogg", "oga"]),
];
/// The longest signature of the four formats.
const SIGNATURE_BYTES: u64 = 4;

impl Sealed for SoundFormat {}
impl Format for SoundFormat {
    const NAME: &'static str = "sound";
    // Also those of formats that are not built, so that no recording is passed over in silence.
    const SUFFIXES: &'static [&'static str] =
        &["wav", "wave", "bwf", "rf64", "flac", "mp3", "ogg", "oga"];
    type Options = SoundOptions;

    fn recognises(head: &[u8]) -> bool {
        by_signature(head).is_some()
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?.acquire()?;
        let (reader, stated): (Box<dyn Reader>, Option<Stated>) = match feature(path, &file)? {
            #[cfg(feature = "wav")]
            "wav" => (super::WavFormat::open(path, options)?, super::wav::stated_start(&file)?),
            #[cfg(feature = "flac")]
            "flac" => (super::FlacFormat::open(path, options)?, None),
            #[cfg(feature = "mp3")]
            "mp3" => (super::Mp3Format::open(path, options)?, None),
            #[cfg(feature = "vorbis")]
            "vorbis" => (super::VorbisFormat::open(path, options)?, None),
            unbuilt => return Err(needs_feature(unbuilt)),
        };
        let options: &SoundOptions = &options.own()?;
        let stated = match &options.time_in_name {
            Some(pattern) => Some(named_start(path, pattern, stated, options)?),
            None => stated,
        };
        let (Some(stated), Some(rate)) = (stated, reader.info().sample_rate()) else {
            return Ok(reader);
        };
        let mut info = reader.info().clone();
        if is_triggered(path) {
            info.warn(
                path,
                "AudioMoth has left out its silences, so it has no clock until it is expanded",
            );
        } else if let Some(start) = stated.instant(options.zone)? {
            info.scales.push((1, Scale::new(Unit::UTC, rate, start.unix_nanos())));
        } else {
            info.attributes.insert(ArrayInfo::LOCAL_START.into(), stated.clock.to_string().into());
        }
        Ok(Box::new(Renamed(info, reader)))
    }
}

/// The time in the file's name, or else that in its header. One of them has been asked for.
fn named_start(
    path: &Path,
    pattern: &str,
    in_header: Option<Stated>,
    options: &SoundOptions,
) -> Result<Stated> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(stated) = start_time::in_name(&name, pattern)?.or(in_header) else {
        bail!(Format, "its name holds no time like {pattern:?}, and its header gives none");
    };
    if stated.zone.or(options.zone).is_none() {
        let clock = stated.clock;
        bail!(InvalidArgument, "its start, {clock}, states no time zone; set `OpenOptions::zone`");
    }
    Ok(stated)
}

/// AudioMoth ends the names of such files as `20240301_060000T.WAV`.
fn is_triggered(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
    matches!(stem.last_chunk::<8>(), Some([b'_', time @ .., b'T']) if time.iter().all(u8::is_ascii_digit))
}

fn by_signature(head: &[u8]) -> Option<&'static str> {
    match head.get(..4)? {
        b"RIFF" | b"RIFX" | b"RF64" | b"BW64" => Some("wav"),
        b"fLaC" => Some("flac"),
        b"OggS" => Some("vorbis"),
        [0xff, 0xe0..=0xff, ..] => Some("mp3"),
        _ => None,
    }
}

/// Content outranks the suffix, since files are often misnamed.
fn feature(path: &Path, file: &OpenFile) -> Result<&'static str> {
    let (len, mut scratch) = (file.len(), Vec::new());
    let tag = id3_len(file.bytes(0..len.min(10), &mut scratch)?).min(len);
    let head = file.bytes(tag..len.min(tag + SIGNATURE_BYTES), &mut scratch)?;
    let named = || FEATURES.iter().find(|(_, suffixes)| has_suffix(path, suffixes)).map(|it| it.0);
    by_signature(head).or((tag > 0).then_some("mp3")).or_else(named).ok_or_else(|| {
        error!(Format, "the file does not begin as a WAV, FLAC, MP3 or Ogg Vorbis file does")
    })
}
