//! MP3 and Ogg Vorbis files.

use crate::array_files::{Folder, assert_damage_is_survived, fixture};
use patchframe::ErrorKind;
use patchframe::formats::{Audio, Formats, Mp3, Npy, OpenOptions, Vorbis};
use patchframe::prelude::*;
use patchframe::source::FileAccess;
use patchframe::testing::assert_source_contract;
use std::fs;
use std::path::Path;

fn open(path: &Path) -> Result<Audio> {
    Formats::new().open_with(path, &OpenOptions::new().access(FileAccess::Positioned))?.narrow()
}

#[test]
fn the_recording_comes_back_in_place_and_at_its_length() -> Result {
    for (name, shape) in [
        ("stereo.mp3", (2, 70_001)),
        ("mono.mp3", (1, 70_001)),
        ("stereo.ogg", (2, 70_001)),
        ("surround.ogg", (6, 3001)),
    ] {
        let samples = open(&fixture(name))?.load()?;
        assert_eq!(samples.dim(), shape, "{name}");
        // The encoder blurs both ends, and keeps only the lowest tones of the sixth channel.
        let inner = |&((channel, at), _): &_| channel < 5 && (600..shape.1 - 600).contains(&at);
        for ((channel, at), &sample) in samples.indexed_iter().filter(inner) {
            let (channel, at) = (channel as f64, at as f64);
            let sweep = 0.5 * (at * (0.02 + 0.01 * channel) + at * at * 5e-7).sin();
            // libsndfile's own decoding of these files is off by up to 0.047.
            assert!((f64::from(sample) - sweep).abs() < 0.05, "{name} at {channel}, {at}");
        }
    }
    Ok(())
}

/// Uncoupled channels with clicks, which switch between long and short blocks.
#[test]
fn vorbis_agrees_with_libvorbis() -> Result {
    let expected = Npy::<f32, (Channel, Time)>::open(fixture("clicks.npy"))?.load()?;
    let thinned = Slice::new(Time(0)..)?.step(Time(53))?;
    let found = open(&fixture("clicks.ogg"))?.slice(thinned)?.load()?;
    assert!((found - expected).iter().all(|difference| difference.abs() < 1e-5));
    Ok(())
}

/// The same stream with one segment on each page, so that longer packets span several.
pub fn repaged(file: &[u8]) -> Vec<u8> {
    let checksum = crc::Crc::<u32>::new(&crc::Algorithm { xorout: 0, ..crc::CRC_32_CKSUM });
    let (mut rest, mut segments, mut last_granule) = (file, Vec::new(), 0);
    while let Some(head) = rest.split_off(..27) {
        last_granule = i64::from_le_bytes(head[6..14].try_into().unwrap());
        let lengths = rest.split_off(..head[26].into()).unwrap();
        segments.extend(lengths.iter().map(|&len| rest.split_off(..len.into()).unwrap()));
    }
    let sizes = [segments[0][28] & 15, segments[0][28] >> 4].map(|bits| 1_i64 << bits);
    let (mut pages, mut packets, mut granule, mut last_size) = (Vec::new(), 0, 0, None);
    for (number, segment) in segments.iter().enumerate() {
        let continues = number > 0 && segments[number - 1].len() == 255;
        packets += usize::from(!continues);
        if !continues && packets > 3 {
            // The encoder has two modes: short blocks and long ones.
            let size = sizes[usize::from(segment[0] >> 1 & 1)];
            granule += last_size.replace(size).map_or(0, |last| (last + size) / 4);
        }
        let is_last = number + 1 == segments.len();
        let flags = u8::from(continues) | u8::from(number == 0) << 1 | u8::from(is_last) << 2;
        let stated = if segment.len() == 255 { -1 } else { granule.min(last_granule) };
        let (stated, count) = (stated.to_le_bytes(), (number as u32).to_le_bytes());
        let fields: [&[u8]; 8] = [
            b"OggS\0",
            &[flags],
            &stated,
            &[7; 4],
            &count,
            &[0; 4],
            &[1, segment.len() as u8],
            segment,
        ];
        let mut page = fields.concat();
        let sum = checksum.checksum(&page);
        page[22..26].copy_from_slice(&sum.to_le_bytes());
        pages.extend(page);
    }
    pages
}

#[test]
fn vorbis_sounds_the_same_on_many_small_pages() -> Result {
    let folder = Folder::new();
    for path in ["stereo.ogg", "clicks.ogg"].map(fixture) {
        let small = folder.write("small.ogg", repaged(&fs::read(&path)?));
        assert_eq!(open(&small)?.load()?, open(&path)?.load()?);
    }
    Ok(())
}

#[test]
fn they_keep_the_source_contract() -> Result {
    let folder = Folder::new();
    // Without its summary, a few frames of the file are a short file.
    let file = fs::read(fixture("mono.mp3"))?;
    assert_source_contract(Mp3::default(), [folder.write("a.mp3", &file[288..900])]);
    assert_source_contract(Vorbis::default(), [fixture("short.ogg")]);
    Ok(())
}

#[test]
fn tags_around_an_mp3_change_nothing() -> Result {
    let (folder, path) = (Folder::new(), fixture("mono.mp3"));
    let file = fs::read(&path)?;
    // The first tag holds what looks like frames, as a picture may.
    let parts: [&[u8]; 5] = [b"ID3\x04\0\0\0\0\x08\0", &file[..1024], &file, b"TAG", &[b' '; 125]];
    let tagged = open(&folder.write("tagged", parts.concat()))?;
    assert!(tagged.info()?.warnings().is_empty());
    assert_eq!(tagged.load()?, Mp3::open(&path)?.load()?);
    Ok(())
}

#[test]
fn an_mp3_that_lacks_frames_reads_only_up_to_them() -> Result {
    let (folder, path) = (Folder::new(), fixture("stereo.mp3"));
    let (file, start) = (fs::read(&path)?, ..Time(1000));
    let cut = open(&folder.write("a.mp3", &file[..file.len() * 3 / 4]))?;
    assert_eq!(cut.slice(start)?.load()?, open(&path)?.slice(start)?.load()?);
    assert_eq!(cut.load().unwrap_err().kind(), ErrorKind::Format);
    Ok(())
}

#[test]
fn a_cut_mp3_that_states_no_length_warns() -> Result {
    let (folder, file) = (Folder::new(), fs::read(fixture("mono.mp3"))?);
    assert!(open(&folder.write("a.mp3", &file[288..]))?.info()?.warnings().is_empty());
    let cut = open(&folder.write("b.mp3", &file[288..file.len() - 1]))?;
    assert!(cut.info()?.warnings()[0].to_string().contains("ends inside an MP3 frame"));
    Ok(())
}

#[test]
fn a_damaged_or_chained_ogg_is_an_error() -> Result {
    let (folder, mut file) = (Folder::new(), fs::read(fixture("stereo.ogg"))?);
    let chained = open(&folder.write("a.ogg", file.repeat(2)));
    assert_eq!(chained.unwrap_err().kind(), ErrorKind::Unsupported);
    *file.last_mut().unwrap() ^= 1;
    assert_eq!(open(&folder.write("b.ogg", file))?.load().unwrap_err().kind(), ErrorKind::Format);
    Ok(())
}

#[test]
fn vorbis_codebooks_of_terabytes_are_refused() -> Result {
    const ALGORITHM: crc::Algorithm<u32> = crc::Algorithm { xorout: 0, ..crc::CRC_32_CKSUM };
    let (folder, file) = (Folder::new(), fs::read(fixture("short.ogg"))?);
    let find = |text: &'static [u8]| (0..file.len()).filter(|&at| file[at..].starts_with(text));
    let (pages, book): (Vec<_>, _) = (find(b"OggS").collect(), find(b"BCV").next().unwrap());
    // 65,535 dimensions, and then the entries, ordered and in one run, with a lattice of values.
    for (entries, words) in [(1_u128 << 23, "too many entries"), (1 << 16, "too many values")] {
        let fields = 0xFFFF | entries << 16 | 1 << 40 | entries << 46 | 1 << (47 + entries.ilog2());
        let mut bytes = file.clone();
        bytes[book + 3..][..16].copy_from_slice(&fields.to_le_bytes());
        let page = &mut bytes[pages[1]..pages[2]];
        page[22..26].fill(0);
        let sum = crc::Crc::<u32>::new(&ALGORITHM).checksum(page);
        page[22..26].copy_from_slice(&sum.to_le_bytes());
        crate::support::fails(open(&folder.write("a.ogg", bytes)), ErrorKind::Limit, &[words]);
    }
    Ok(())
}

#[test]
fn damage_is_survived() -> Result {
    assert_damage_is_survived("a.mp3", &fs::read(fixture("mono.mp3"))?[..700], (0..700).step_by(7));
    let ogg = fs::read(fixture("short.ogg"))?;
    assert_damage_is_survived("a.ogg", &ogg, (0..90).chain((90..ogg.len()).step_by(101)));
    Ok(())
}
