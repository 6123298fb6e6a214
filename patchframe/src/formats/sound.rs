//! Recordings in any mix of the audio formats, with the times at which they began.

use super::audio::{SIGNATURE_BYTES, after_tags, by_signature, peek};
use super::recipe::Renamed;
use super::registry::{has_suffix, listed_suffixes, needs_feature};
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

/// WAV, AIFF, NIST SPHERE, FLAC, MP3, Ogg Vorbis, Opus and M4A files, told apart by their content, as
/// [`Audio`](super::Audio).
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

const FORMATS: [&str; 8] = ["aac", "aiff", "flac", "mp3", "opus", "sphere", "vorbis", "wav"];

type Open = fn(&Path, &OpenOptions) -> Result<Box<dyn Reader>>;

const BUILT: &[(&str, Open)] = &[
    #[cfg(feature = "aac")]
    ("aac", super::AacFormat::open),
    #[cfg(feature = "aiff")]
    ("aiff", super::AiffFormat::open),
    #[cfg(feature = "flac")]
    ("flac", super::FlacFormat::open),
    #[cfg(feature = "mp3")]
    ("mp3", super::Mp3Format::open),
    #[cfg(feature = "opus")]
    ("opus", super::OpusFormat::open),
    #[cfg(feature = "sphere")]
    ("sphere", super::SphereFormat::open),
    #[cfg(feature = "vorbis")]
    ("vorbis", super::VorbisFormat::open),
    #[cfg(feature = "wav")]
    ("wav", super::WavFormat::open),
];

impl Sealed for SoundFormat {}
impl Format for SoundFormat {
    const NAME: &'static str = "sound";
    // Also those of formats that are not built, so that no recording is passed over in silence.
    const SUFFIXES: &'static [&'static str] = &[
        "wav", "wave", "bwf", "rf64", "flac", "mp3", "ogg", "oga", "opus", "m4a", "m4b", "aiff",
        "aif", "aifc", "sph", "nist",
    ];
    type Options = SoundOptions;

    fn recognises(head: &[u8]) -> bool {
        by_signature(head).is_some()
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?.acquire()?;
        let name = format_of(path, &file)?;
        let (_, open) = BUILT.iter().find(|it| it.0 == name).ok_or_else(|| needs_feature(name))?;
        let reader = open(path, options)?;
        let stated = None;
        #[cfg(feature = "wav")]
        let stated = if name == "wav" { super::wav::stated_start(&file)? } else { stated };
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

/// Content outranks the suffix, since files are often misnamed.
fn format_of(path: &Path, file: &OpenFile) -> Result<&'static str> {
    let start = after_tags(file)?;
    let named = || FORMATS.into_iter().find(|name| has_suffix(path, listed_suffixes(name)));
    let found = by_signature(&peek(file, start, SIGNATURE_BYTES)?).or((start > 0).then_some("mp3"));
    found
        .or_else(named)
        .ok_or_else(|| error!(Format, "the file does not begin as those of any format of sound do"))
}
