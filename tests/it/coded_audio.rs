//! Opus, AAC and ADPCM.

use crate::array_files::{Folder, assert_damage_is_survived, assert_format_contract, fixture};
use crate::lossy_audio::repaged;
use crate::support::{fails, noise};
use patchframe::formats::{Aac, Audio, Formats, OpenOptions, Opus, Sound, Vorbis, Wav};
use patchframe::ndarray::s;
use patchframe::prelude::*;
use patchframe::store::Discover;
use patchframe::{ErrorKind, Utc, Zone};
use std::fs;

/// Each file's shape, and a bound on the mean change that its encoder has made to a sample.
const FILES: [(&str, (usize, usize), f64); 7] = [
    ("stereo.opus", (2, 140_001), 0.01),
    ("three.opus", (3, 2001), 0.02),
    ("stereo.m4a", (2, 70_001), 0.02),
    ("fragments.m4a", (1, 4001), 0.02),
    ("ima.wav", (2, 2241), 0.001),
    ("microsoft.wav", (1, 2196), 0.001),
    ("ima4.aifc", (2, 2048), 0.003),
];

fn bytes(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

fn place(file: &[u8], text: &[u8]) -> usize {
    file.windows(text.len()).position(|it| it == text).unwrap()
}

/// Changes each page of an Ogg file, and mends its checksum.
fn with_pages(mut file: Vec<u8>, mut change: impl FnMut(usize, &mut [u8])) -> Vec<u8> {
    const ALGORITHM: crc::Algorithm<u32> = crc::Algorithm { xorout: 0, ..crc::CRC_32_CKSUM };
    let (mut rest, mut number) = (&mut file[..], 0);
    while rest.len() > 27 {
        let lengths = &rest[27..][..rest[26].into()];
        let len = 27 + lengths.iter().map(|&len| 1 + usize::from(len)).sum::<usize>();
        let Some(page) = rest.split_off_mut(..len) else { break };
        change(number, page);
        page[22..26].fill(0);
        let sum = crc::Crc::<u32>::new(&ALGORITHM).checksum(page);
        page[22..26].copy_from_slice(&sum.to_le_bytes());
        number += 1;
    }
    file
}

#[test]
fn the_recording_comes_back_to_the_sample() -> Result {
    for (name, shape, most) in FILES {
        let samples = Sound::open(fixture(name))?.load()?;
        assert_eq!(samples.dim(), shape, "{name}");
        // The encoders blur both ends.
        let errors = |shift: f64| {
            let inner = samples.indexed_iter().filter(|it| (600..shape.1 - 600).contains(&it.0.1));
            inner.map(move |((channel, at), &sample)| {
                let (channel, at) = (channel as f64, at as f64 + shift);
                (f64::from(sample) - 0.5 * (at * (0.02 + 0.01 * channel) + at * at * 5e-7).sin())
                    .abs()
            })
        };
        let [early, exact, late] = [-1.0, 0.0, 1.0].map(|shift| errors(shift).sum::<f64>());
        let most = most * (shape.0 * (shape.1 - 1200)) as f64;
        assert!(exact < early.min(late).min(most), "{name}: {early}, {exact}, {late}");
    }
    Ok(())
}

#[test]
fn a_window_equals_that_part_of_the_whole() -> Result {
    for (name, (_, len), _) in FILES {
        let whole = Sound::open(fixture(name))?.load()?;
        for (start, step) in [(len - 999, 1), (len / 3, 7), (1, 1500)] {
            // A new opening shares no chunks with the last.
            let window = Slice::new(Time(start as i64)..)?.step(Time(step))?;
            let found = Sound::open(fixture(name))?.slice(window)?.load()?;
            assert_eq!(found, whole.slice(s![.., start..; step as isize]), "{name} from {start}");
        }
    }
    Ok(())
}

#[test]
fn a_late_window_does_not_need_the_start() -> Result {
    let folder = Folder::new();
    for (name, start) in [("stereo.opus", 135_000), ("stereo.m4a", 66_000)] {
        let mut file = bytes(name);
        let at = file.len() / 4;
        file[at..]
            .iter_mut()
            .take(if name.ends_with("m4a") { 400 } else { 1 })
            .for_each(|it| *it = 0x55);
        let damaged = Sound::open(folder.write(name, file))?;
        let right = Sound::open(fixture(name))?.slice(Time(start)..)?.load()?;
        assert_eq!(damaged.slice(Time(start)..)?.load()?, right);
        assert!(damaged.load().unwrap_err().to_string().contains(name));
    }
    Ok(())
}

#[test]
fn they_keep_the_source_contract() {
    assert_format_contract(Opus::default(), &fixture("short.opus"));
    assert_format_contract(Aac::default(), &fixture("short.m4a"));
    assert_format_contract(Wav::default(), &fixture("microsoft.wav"));
}

#[test]
fn opus_applies_its_gain_and_its_pre_skip() -> Result {
    let (folder, plain) = (Folder::new(), Opus::open(fixture("three.opus"))?.load()?);
    let file = with_pages(bytes("three.opus"), |number, page| {
        if number == 0 {
            page[38] += 100;
            page[44..46].copy_from_slice(&(-20 * 256_i16).to_le_bytes());
        }
    });
    let changed = Opus::open(folder.write("a.opus", file))?.load()?;
    assert!((changed * 10.0 - plain.slice(s![.., 100..])).iter().all(|it| it.abs() < 1e-5));
    Ok(())
}

#[test]
fn ogg_positions_that_are_time_stamps_move_no_sample() -> Result {
    let folder = Folder::new();
    for name in ["stereo.opus", "stereo.ogg", "clicks.ogg"] {
        let paged = if name.ends_with("ogg") { repaged(&bytes(name)) } else { bytes(name) };
        // The first page of sound places the start, and the last the end.
        let file = with_pages(paged.clone(), |number, page| {
            let stated = i64::from_le_bytes(page[6..14].try_into().unwrap());
            let error = if stated > 10_000 && page[5] & 4 == 0 { number as i64 % 20 } else { 0 };
            page[6..14].copy_from_slice(&(stated - error).to_le_bytes());
        });
        assert!(file != paged);
        let found = Sound::open(folder.write(name, file))?.load()?;
        assert_eq!(found, Sound::open(fixture(name))?.load()?, "{name}");
    }
    Ok(())
}

/// `stereo.m4a` with no edit list, and its index moved to the end to take the tag `iTunSMPB`.
fn with_gapless_tag(text: &str) -> Vec<u8> {
    let boxed = |name: &str, body: &[u8]| {
        [&(body.len() as u32 + 8).to_be_bytes(), name.as_bytes(), body].concat()
    };
    let mut file = bytes("stereo.m4a");
    for name in [b"edts", b"udta"] {
        let at = place(&file, name);
        file[at..at + 4].copy_from_slice(b"free");
    }
    let at = place(&file, b"moov");
    let len = u32::from_be_bytes(file[at - 4..at].try_into().unwrap()) as usize;
    file[at..at + 4].copy_from_slice(b"free");
    let parts =
        [boxed("name", b"\0\0\0\0iTunSMPB"), boxed("data", &[&[0; 8], text.as_bytes()].concat())];
    let tags = [vec![0; 4], boxed("ilst", &boxed("----", &parts.concat()))].concat();
    let movie = [&file[at + 4..at - 4 + len], &boxed("udta", &boxed("meta", &tags))].concat();
    [file, boxed("moov", &movie)].concat()
}

#[test]
fn aac_is_trimmed_by_its_tag_or_by_an_edit() -> Result {
    let (folder, whole) = (Folder::new(), Aac::open(fixture("stereo.m4a"))?.load()?);
    let tagged = with_gapless_tag(" 00000000 00000840 000001CA 0000000000001000");
    assert_eq!(
        Aac::open(folder.write("a.m4a", tagged))?.load()?,
        whole.slice(s![.., 1088..1088 + 4096])
    );
    assert_eq!(Aac::open(folder.write("b.m4a", with_gapless_tag("")))?.shape()?[1], 71_025);

    let mut edited = bytes("stereo.m4a");
    let at = place(&edited, b"elst") + 12;
    // 100 ms from sample 5,000 on.
    edited[at..at + 8].copy_from_slice(&[100_u32, 5000].map(u32::to_be_bytes).concat());
    assert_eq!(
        Aac::open(folder.write("c.m4a", edited))?.load()?,
        whole.slice(s![.., 3976..3976 + 4410])
    );
    Ok(())
}

#[test]
fn adpcm_ends_at_a_count_that_lies_in_its_last_block() -> Result {
    let (folder, mut file) = (Folder::new(), bytes("ima.wav"));
    let (at, whole) = (place(&file, b"fact") + 8, Wav::open(fixture("ima.wav"))?.load()?);
    for (count, len) in [(2001_u32, 2001), (1000, 2241), (9000, 2241)] {
        file[at..at + 4].copy_from_slice(&count.to_le_bytes());
        assert_eq!(Wav::open(folder.write("a.wav", &file))?.load()?, whole.slice(s![.., ..len]));
    }
    Ok(())
}

#[test]
fn a_cut_file_gives_its_beginning_with_a_warning() -> Result {
    let folder = Folder::new();
    for name in ["stereo.opus", "stereo.m4a", "ima.wav", "microsoft.wav", "ima4.aifc"] {
        let (file, whole) = (bytes(name), Sound::open(fixture(name))?.load()?);
        let cut = Sound::open(folder.write(name, &file[..file.len() / 2]))?;
        let len = cut.shape()?[1];
        assert!((whole.ncols() / 4..whole.ncols()).contains(&len), "{name}: {len}");
        assert_eq!(
            (cut.load()?.view(), cut.info()?.warnings().len()),
            (whole.slice(s![.., ..len]), 1)
        );
        fails(Sound::open(folder.write(name, [])), ErrorKind::Format, &[name]);
    }
    let file = bytes("short.m4a");
    fails(Aac::open(folder.write("a.m4a", &file[..100])), ErrorKind::Format, &["a.m4a", "moov"]);
    Ok(())
}

#[test]
fn other_codecs_are_refused_by_name() {
    let (folder, file) = (Folder::new(), bytes("short.m4a"));
    let config = place(&file, b"\x05\x80\x80\x80") + 5;
    for (at, new, words) in [
        (place(&file, b"mp4a"), &b"alac"[..], "Apple Lossless"),
        (place(&file, b"soun"), b"vide", "no sound track"),
        (config, b"\x15\xb0", "surround"),
        (config, b"\x2d\x8c\x08\0", "HE-AAC"),
    ] {
        let path = folder.write("a.m4a", [&file[..at], new, &file[at + new.len()..]].concat());
        fails(Aac::open(path), ErrorKind::Unsupported, &["a.m4a", words]);
    }
    let huge = [&file[..place(&file, b"moov") - 4], b"\x7f\0\0\0moov"].concat();
    fails(Aac::open(folder.write("a.m4a", huge)), ErrorKind::Limit, &["a.m4a"]);
}

#[test]
fn content_decides_and_names_give_start_times() -> Result {
    let folder = Folder::new();
    let path = folder.write("a_20240301_060000.ogg", bytes("three.opus"));
    folder.write("b_20240301_060000.M4A", bytes("short.m4a"));
    folder.write("c_20240301_060000.aifc", bytes("ima4.aifc"));
    assert_eq!(Formats::new().open(&path)?.source().name(), "opus");
    assert_eq!(Vorbis::open(&path)?.load()?, Opus::open(&path)?.load()?);

    let timed = Sound::with(OpenOptions::new().time_in_name("%Y%m%d_%H%M%S").zone(Zone::UTC));
    let files = Discover::new(path.parent().unwrap()).run_with(timed)?.complete()?;
    let late = Utc("2024-03-01T06:00:00.025Z".parse()?);
    let after = |audio: Audio| Ok(audio.slice(late..)?.load()?.ncols());
    let lengths = files.rows()?.map(|row| after(row?.data)).collect::<Result<Vec<_>>>()?;
    assert_eq!(lengths, [2001 - 1200, 700 - 200, 2048 - 200]);
    Ok(())
}

#[test]
fn samples_are_the_same_when_the_index_has_to_be_read_again() -> Result {
    crate::support::alone("-c 0", || {
        ["three.opus", "fragments.m4a"].map(fixture).iter().try_for_each(|path| {
            crate::indexes::assert_reads_with_no_room(path, &Sound::open(path)?.load()?.into_dyn())
        })
    })
}

#[test]
fn damage_is_survived() {
    for (name, step) in
        [("short.m4a", 3), ("fragments.m4a", 11), ("microsoft.wav", 13), ("ima4.aifc", 29)]
    {
        let file = bytes(name);
        assert_damage_is_survived(name, &file, (0..70).chain((70..file.len()).step_by(step)));
    }
    let folder = Folder::new();
    for seed in 0..300 {
        let name = ["short.opus", "three.opus"][seed % 2];
        let file = with_pages(bytes(name), |number, page| {
            if number == [0, 2, 2][seed % 3] {
                page[(noise(seed) * page.len() as f64) as usize] =
                    (noise(seed + 999) * 256.0) as u8;
            }
        });
        let path = folder.write(name, file);
        if let Err(error) = Opus::open(&path).and_then(|cell| cell.load()) {
            assert_eq!(error.file(), Some(&*path), "{error}");
        }
    }
}
