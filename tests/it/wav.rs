//! WAV files.

use crate::array_files::{Folder, WavKind, assert_damage_is_survived, assert_format_contract};
use patchframe::formats::{Audio, Wav, write_wav};
use patchframe::ndarray::{Array2, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use patchframe::{ErrorKind, WarningKind};

/// The samples, as integers of this many bits.
fn integers(audio: &Audio, bits: i32) -> Result<Vec<i64>> {
    Ok(audio.load()?.iter().map(|&it| (f64::from(it) * 2_f64.powi(bits - 1)) as i64).collect())
}

fn with_field(mut file: Vec<u8>, at: usize, value: u32) -> Vec<u8> {
    file[at..at + 4].copy_from_slice(&value.to_le_bytes());
    file
}

#[test]
fn integers_are_divided_by_half_their_range() -> Result {
    let folder = Folder::new();
    let read = |width, sample| {
        Wav::open(folder.write("a.wav", WavKind::mono(8000, width).file([sample])))?.load()
    };
    assert_eq!(read(2, -16384)?, array![[-0.5]]);
    assert_eq!(read(1, 192)?, array![[0.5]]);
    assert_eq!(read(3, -(1 << 23))?, array![[-1.0]]);
    Ok(())
}

#[test]
fn every_encoding_gives_its_stored_values() -> Result {
    let folder = Folder::new();
    let level = |at: i64| (at * 89) % 256 - 128;
    for (tag, width) in [(1, 1), (1, 2), (1, 3), (1, 4), (1, 6), (1, 8), (3, 4), (3, 8)] {
        for (channels, big_endian) in [(1, false), (2, false), (2, true), (7, false)] {
            let stored = |at| match (tag, width) {
                (1, 1) => level(at) + 128,
                (1, _) => level(at) << (8 * width - 8),
                (_, 4) => (level(at) as f32 / 128.0).to_bits().into(),
                _ => (level(at) as f64 / 128.0).to_bits() as i64,
            };
            let kind = WavKind { tag, channels, rate: 8000, width, big_endian };
            let path = folder.write("a.wav", kind.file((0..i64::from(channels) * 61).map(stored)));
            let channels = usize::from(channels);
            let expected = Array2::from_shape_fn((channels, 61), |(channel, frame)| {
                level((frame * channels + channel) as i64) as f32 / 128.0
            });
            assert_eq!(Wav::open(&path)?.load()?, expected, "tag {tag}, {width} bytes");
        }
    }
    Ok(())
}

#[test]
fn companded_samples_follow_g711() -> Result {
    let folder = Folder::new();
    let expand = |tag, codes: [i64; 4]| {
        let file = WavKind { tag, ..WavKind::mono(8000, 1) }.file(codes);
        integers(&Wav::open(folder.write("a.wav", file))?, 16)
    };
    assert_eq!(expand(6, [0xD5, 0x55, 0xAA, 0x00])?, [8, -8, 32256, -5504]);
    assert_eq!(expand(7, [0xFF, 0xFE, 0x80, 0x00])?, [0, 8, 32124, -32124]);
    Ok(())
}

#[test]
fn it_keeps_the_source_contract() {
    let folder = Folder::new();
    for (channels, width) in [(1, 2), (2, 3), (5, 4)] {
        let kind = WavKind { channels, ..WavKind::mono(8000, width) };
        let file = kind.file((0..300).map(|at| at * 7_654_321));
        assert_format_contract(Wav::default(), &folder.write("a.wav", file));
    }
    assert_format_contract(
        Wav::default(),
        &folder.write("empty.wav", WavKind::mono(1, 2).file([])),
    );
}

#[test]
fn long_files_and_long_steps_read_across_blocks() -> Result {
    let folder = Folder::new();
    let audio = Wav::open(folder.write("a.wav", WavKind::mono(8000, 3).file(0..100_000)))?;
    for step in [1, 3, 50_000, i64::MAX] {
        let stepped = audio.slice(Slice::new(Time(5)..)?.step(Time(step))?)?;
        assert_eq!(integers(&stepped, 24)?, Vec::from_iter((5..100_000).step_by(step as usize)));
    }
    Ok(())
}

#[test]
fn seconds_use_the_rate_of_each_file() -> Result {
    let folder = Folder::new();
    for (rate, len, first, last) in
        [(12_000, 6000, -2_667_000, -2_445_037), (96_000, 48_000, -336_000, 1_439_963)]
    {
        let file =
            WavKind::mono(rate, 3).file((0..2 * i64::from(rate)).map(|i| 37 * i - 3_000_000));
        let audio = Wav::open(folder.write("a.wav", file))?;
        let samples = integers(&audio.slice(Seconds(0.75)..Seconds(1.25))?, 24)?;
        assert_eq!((samples.len(), samples[0], samples[len - 1]), (len, first, last));
    }
    Ok(())
}

#[test]
fn a_read_past_the_end_is_never_silently_short() -> Result {
    let folder = Folder::new();
    let path = folder.write("a.wav", WavKind::mono(4000, 2).file(1..=9200));
    let late = Wav::open(&path)?.slice(Seconds(2.0)..Seconds(3.0))?;
    let error = late.load().unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::OutOfBounds, Some(&*path)));
    let real = Vec::from_iter(8001..=9200);
    assert_eq!(integers(&late.out_of_bounds(OutOfBounds::Clip), 16)?, real);
    assert_eq!(
        integers(&late.out_of_bounds(OutOfBounds::Pad), 16)?,
        [real, vec![0; 2800]].concat()
    );
    Ok(())
}

#[test]
fn a_file_is_as_long_as_the_frames_it_holds() -> Result {
    let folder = Folder::new();
    let sound = WavKind::mono(8000, 2).file(-600..634);
    for (riff, data) in [(u32::MAX, u32::MAX), (0, 0), (36, 0), (36, 200), (9036, 9000)] {
        let file = with_field(with_field(sound.clone(), 4, riff), 40, data);
        let audio = Wav::open(folder.write("a.wav", file))?;
        assert_eq!(integers(&audio, 16)?, Vec::from_iter(-600..634), "declaring {data} bytes");
        assert_eq!(audio.extent_in(Seconds)?.end(), Seconds(0.15425));
        assert_eq!(audio.info()?.warnings()[0].kind(), WarningKind::Header);
        assert!(audio.slice(Time(1224)..Time(1244))?.load().is_err());
    }
    Ok(())
}

#[test]
fn what_follows_the_samples_is_not_sound() -> Result {
    let folder = Folder::new();
    let id3v1 = [&b"TAG"[..], &[b'x'; 125]].concat();
    let trailers: [&[u8]; 5] = [b"", b"\0", b"\0LIST\x04\0\0\0INFO", b"LIST\x04\0\0\0INFO", &id3v1];
    for trailer in trailers {
        let file = [&WavKind::mono(8000, 1).file([129, 130, 131]), trailer].concat();
        let audio = Wav::open(folder.write("a.wav", file))?;
        assert_eq!(integers(&audio, 8)?, [1, 2, 3]);
        assert!(audio.info()?.warnings().is_empty());
    }
    Ok(())
}

#[test]
fn a_reference_that_the_first_release_saved_keeps_what_follows_the_riff_chunk() -> Result {
    let folder = Folder::new();
    let path =
        folder.write("a.wav", [&WavKind::mono(8000, 2).file([1, 2, 3])[..], &[0x9c; 64]].concat());
    let mut saved = serde_json::to_value(Wav::open(&path)?.erase().source()).unwrap();
    assert!(saved["recipe"].as_object_mut().unwrap().remove("heeds_layout").is_some());
    let reopened = patchframe::formats::Formats::new()
        .reopen(&serde_json::from_value(saved).unwrap(), &path)?;
    assert_eq!(reopened.load()?.shape(), [1, 35]);
    Ok(())
}

#[test]
fn bytes_after_a_whole_riff_chunk_are_left_out_with_a_warning() -> Result {
    let folder = Folder::new();
    for tail in [&[0; 64][..], b"LYRICSBEGININD0000210", &[0x9c; 64]] {
        let file = [&WavKind::mono(8000, 2).file([1, 2, 3]), tail].concat();
        let audio = Wav::open(folder.write("a.wav", file))?;
        assert_eq!(integers(&audio, 16)?, [1, 2, 3]);
        assert!(audio.info()?.warnings()[0].to_string().contains("after its RIFF chunk"));
    }
    Ok(())
}

#[test]
fn slightly_irregular_headers_are_read() -> Result {
    let (folder, plain) = (Folder::new(), WavKind::mono(8000, 2).file([1, 2, 3]));
    let tag = b"ID3\x03\0\0\0\0\0\x02\0\0";
    let sized =
        |frame_bytes: u32, bits: u32| with_field(plain.clone(), 32, bits << 16 | frame_bytes);
    for file in [
        [tag, tag, &plain[..]].concat(),
        sized(0, 16),
        sized(1, 16),
        sized(16, 16),
        sized(2, 0),
        [&with_field(plain.clone(), 16, 14)[..34], &plain[36..]].concat(),
        [&plain[..36], &[0; 6], &plain[36..]].concat(),
    ] {
        assert_eq!(integers(&Wav::open(folder.write("a.wav", file))?, 16)?, [1, 2, 3]);
    }
    let slots = Wav::open(folder.write("a.wav", with_field(sized(4, 24), 28, 32_000)));
    crate::support::fails(slots, ErrorKind::Format, &["4 bytes", "24 bits"]);
    Ok(())
}

#[test]
fn filler_inside_a_finished_file_is_not_sound() -> Result {
    let folder = Folder::new();
    for filler in [&[0; 64][..], b"LIST\xFF\0\0\0INFO"] {
        let file = [&WavKind::mono(8000, 2).file([1, 2, 3]), filler].concat();
        let size = file.len() as u32 - 8;
        let audio = Wav::open(folder.write("a.wav", with_field(file, 4, size)))?;
        assert_eq!(integers(&audio, 16)?, [1, 2, 3]);
    }
    Ok(())
}

#[test]
fn a_chunk_of_odd_size_may_lack_its_padding() -> Result {
    let (folder, plain) = (Folder::new(), WavKind::mono(8000, 2).file([1, 2, 3]));
    for (at, padding) in [(12, ""), (12, "\0"), (36, ""), (36, "\0")] {
        let file = [&plain[..at], b"note\x03\0\0\0abc", padding.as_bytes(), &plain[at..]];
        assert_eq!(integers(&Wav::open(folder.write("a.wav", file.concat()))?, 16)?, [1, 2, 3]);
    }
    Ok(())
}

#[test]
fn rf64_takes_its_size_from_the_ds64_chunk() -> Result {
    let plain = with_field(WavKind::mono(8000, 2).file([1, 2, 3]), 40, u32::MAX);
    let sizes = [0, 6, 3].map(u64::to_le_bytes).concat();
    let parts: [&[u8]; 4] =
        [b"RF64\xFF\xFF\xFF\xFFWAVEds64\x18\0\0\0", &sizes, &plain[12..], b"LIST\x04\0\0\0INFO"];
    let folder = Folder::new();
    assert_eq!(integers(&Wav::open(folder.write("a.wav", parts.concat()))?, 16)?, [1, 2, 3]);
    Ok(())
}

#[test]
fn other_codecs_are_refused_by_name() {
    let file = WavKind { tag: 0x31, ..WavKind::mono(8000, 1) }.file([0]);
    let error = Wav::open(Folder::new().write("a.wav", file)).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("GSM"));
}

#[test]
fn damage_is_survived() {
    assert_damage_is_survived("a.wav", &WavKind::mono(8000, 3).file(0..40), 0..48);
}

#[test]
fn a_written_view_has_its_own_rate_and_channels() -> Result {
    let record = Array2::from_shape_fn((6, 2), |(time, locus)| (10 * locus + time) as i16);
    let info = ItemInfo::<(Time, Distance)>::new([6, 2]).rate(10, Seconds)?;
    let cell = Handle::new(InMemory::new().with_info(record, info)?)?.item(0_u64);
    let every = |step| cell.slice(Slice::new(Time(0)..)?.step(Time(step))?);

    let (folder, mut file) = (Folder::new(), Vec::new());
    write_wav(&mut file, &every(2)?.erase())?;
    let audio = Wav::open(folder.write("a.wav", file))?;
    assert_eq!(integers(&audio, 16)?, [0, 2, 4, 10, 12, 14]);
    assert_eq!(audio.info()?.sample_rate(), Some(5.try_into()?));
    assert!(write_wav(Vec::new(), &every(3)?.erase()).is_err());
    Ok(())
}
