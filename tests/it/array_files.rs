//! Files for the tests of formats, and checks that suit every format.

use patchframe::array::{AnyArray, Element};
use patchframe::dims::Dims;
use patchframe::formats::{Files, Format, Formats, OpenOptions, write_npy};
use patchframe::source::FileAccess;
use patchframe::testing::assert_source_contract;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub const ACCESSES: [FileAccess; 2] = [FileAccess::Mapped, FileAccess::Positioned];

/// A temporary folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

/// A file that `tests/data/arrays/make.py` wrote.
#[cfg(any(feature = "flac", feature = "npz", all(feature = "mp3", feature = "vorbis")))]
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data/arrays").join(name)
}

pub fn npy_bytes(array: impl Into<AnyArray>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_npy(&mut bytes, &array.into()).unwrap();
    bytes
}

/// The fields of a WAV file's `fmt ` chunk.
#[derive(Clone, Copy)]
pub struct WavKind {
    pub tag: u16,
    pub channels: u16,
    pub rate: u32,
    pub width: u16,
    pub big_endian: bool,
}

impl WavKind {
    pub fn mono(rate: u32, width: u16) -> Self {
        Self { tag: 1, channels: 1, rate, width, big_endian: false }
    }

    /// A file with a header of 44 bytes. Each sample is the low `width` bytes of a number.
    pub fn file(self, samples: impl IntoIterator<Item = i64>) -> Vec<u8> {
        let number = |value: i64, width: u16| {
            let mut bytes = value.to_le_bytes()[..width.into()].to_vec();
            if self.big_endian {
                bytes.reverse();
            }
            bytes
        };
        let data: Vec<u8> = samples.into_iter().flat_map(|it| number(it, self.width)).collect();
        let (size, frame) = (data.len() as i64, i64::from(self.channels * self.width));
        let parts = [
            if self.big_endian { b"RIFX".into() } else { b"RIFF".into() },
            number(36 + size, 4),
            b"WAVEfmt ".into(),
            number(16, 4),
            number(self.tag.into(), 2),
            number(self.channels.into(), 2),
            number(self.rate.into(), 4),
            number(i64::from(self.rate) * frame, 4),
            number(frame, 2),
            number(i64::from(self.width) * 8, 2),
            b"data".into(),
            number(size, 4),
            data,
        ];
        parts.concat()
    }
}

/// Checks the source contract with either kind of access.
pub fn assert_format_contract<F: Format, T: Element, D: Dims>(_: Files<F, T, D>, path: &Path) {
    for access in ACCESSES {
        assert_source_contract(Files::<F, T, D>::with(OpenOptions::new().access(access)), [path]);
    }
}

/// Cuts or alters `file` at each of `places`. It must then read, or give an error that names it.
pub fn assert_damage_is_survived(name: &str, file: &[u8], places: impl Iterator<Item = usize>) {
    let folder = Folder::new();
    for at in places {
        let altered = |byte: u8| [&file[..at], &[byte], &file[at + 1..]].concat();
        for damaged in [file[..at].to_vec(), altered(0), altered(0xFF), altered(file[at] ^ 0x11)] {
            let path = folder.write(name, damaged);
            if let Err(error) = Formats::new().open(&path).and_then(|cell| cell.load()) {
                assert_eq!(error.file(), Some(&*path), "byte {at}: {error}");
            }
        }
    }
}
