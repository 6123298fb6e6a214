//! AIFF and NIST SPHERE files.

use crate::array_files::{Folder, assert_damage_is_survived, assert_format_contract};
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::formats::{Aiff, Formats, Sound, Sphere, Wav};
use patchframe::ndarray::array;
use patchframe::prelude::*;

/// Two frames of stereo at 44,100 Hz. An empty `codec` makes plain AIFF.
fn aiff(codec: &str, bits: u8, samples: &[u8]) -> Vec<u8> {
    let chunk = |name: &[u8], parts: &[&[u8]]| {
        let body = parts.concat();
        [name, &(body.len() as u32).to_be_bytes(), &body, &vec![0; body.len() % 2]].concat()
    };
    let rate = b"\x40\x0e\xac\x44\0\0\0\0\0\0";
    let common = chunk(b"COMM", &[&[0, 2, 0, 0, 0, 2, 0, bits], rate, codec.as_bytes()]);
    let sound = chunk(b"SSND", &[&[0, 0, 0, 3, 0, 0, 0, 0], b"gap", samples]);
    let form = if codec.is_empty() { b"AIFF" } else { b"AIFC" };
    chunk(b"FORM", &[form, &chunk(b"NAME", &[b"odd"]), &common, &sound])
}

fn sphere(fields: &str, samples: &[u8]) -> Vec<u8> {
    let text = format!(
        "NIST_1A\n    256\nchannel_count -i 2\nsample_rate -r 8000.0\n{fields}\nend_head\n"
    );
    [format!("{text:256}").as_bytes(), samples].concat()
}

const BIG: &[u8] = &[0x40, 0, 0xc0, 0, 0x20, 0, 0x80, 0];
const LITTLE: &[u8] = &[0, 0x40, 0, 0xc0, 0, 0x20, 0, 0x80];
const BYTES: &[u8] = &[0x40, 0xc0, 0x20, 0x80];
const SIXTEEN: &str = "sample_count -i 2\nsample_n_bytes -i 2\nsample_byte_format -s2 10";

#[test]
fn every_coding_gives_its_stored_values() -> Result {
    let floats = [0.5_f32, -0.5, 0.25, -1.0].map(f32::to_be_bytes).concat();
    let folder = Folder::new();
    for (file, rate) in [
        (aiff("", 16, BIG), 44_100),
        (aiff("", 12, BIG), 44_100),
        (aiff("", 8, BYTES), 44_100),
        (aiff("sowt", 16, LITTLE), 44_100),
        (aiff("FL32", 32, &floats), 44_100),
        (sphere(SIXTEEN, BIG), 8000),
        (sphere(SIXTEEN, &[BIG, b"later"].concat()), 8000),
        (sphere("sample_byte_format -s2 01", LITTLE), 8000),
        (sphere("sample_count -i 2\nsample_n_bytes -i 1\nsample_coding -s3 pcm", BYTES), 8000),
    ] {
        let audio = Sound::open(folder.write("a.wav", file))?;
        assert_eq!(audio.load()?, array![[0.5, 0.25], [-0.5, -1.0]]);
        assert_eq!(
            (audio.info()?.sample_rate(), audio.info()?.warnings()),
            (Some(rate.try_into()?), &[][..])
        );
    }
    let codes = [0xff, 0xfe, 0x80, 0];
    for file in [aiff("ulaw", 16, &codes), sphere("sample_coding -s4 ulaw", &codes)] {
        let samples = Sound::open(folder.write("a", file))?.load()? * 32_768.0;
        assert_eq!(samples, array![[0.0, 32_124.0], [8.0, -32_124.0]]);
    }
    Ok(())
}

#[test]
fn they_keep_the_source_contract() {
    let folder = Folder::new();
    assert_format_contract(Aiff::default(), &folder.write("a.aiff", aiff("", 16, BIG)));
    assert_format_contract(Sphere::default(), &folder.write("a.sph", sphere(SIXTEEN, BIG)));
}

#[test]
fn sphere_named_as_wav_is_read_by_its_content() -> Result {
    let folder = Folder::new();
    let path = folder.write("SA1.WAV", sphere(SIXTEEN, BIG));
    assert_eq!(Formats::new().open(&path)?.source().name(), "sphere");
    assert_eq!(Sound::discover(path.parent().unwrap())?.get("SA1")?.data.shape()?[1], 2);
    assert_eq!(Wav::open(&path)?.load()?, Sphere::open(&path)?.load()?);
    fails(Aiff::open(&path), ErrorKind::Format, &["`sphere`", "`Sound`"]);
    Ok(())
}

#[test]
fn a_cut_file_is_as_long_as_its_frames() -> Result {
    let folder = Folder::new();
    for file in [aiff("", 16, BIG), sphere(SIXTEEN, BIG)] {
        let cut = Sound::open(folder.write("a", &file[..file.len() - 2]))?;
        assert_eq!((cut.load()?, cut.info()?.warnings().len()), (array![[0.5], [-0.5]], 1));
    }
    Ok(())
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = Folder::new();
    for (file, kind, words) in [
        (aiff("MAC3", 8, BYTES), ErrorKind::Unsupported, "MAC3"),
        (
            sphere("sample_coding -s26 pcm,embedded-shorten-v2.00", BIG),
            ErrorKind::Unsupported,
            "shorten",
        ),
        (sphere("sample_byte_format -s12 shortpack-v0", BIG), ErrorKind::Unsupported, "shortpack"),
        (b"NIST_1A\n99999999\n".to_vec(), ErrorKind::Limit, "too long"),
        (Vec::new(), ErrorKind::Format, "not a NIST"),
    ] {
        fails(Sound::open(folder.write("a.sph", file)), kind, &["a.sph", words]);
    }
}

#[test]
fn damage_is_survived() {
    let file = aiff("sowt", 16, LITTLE);
    assert_damage_is_survived("a.aiff", &file, 0..file.len());
    assert_damage_is_survived("a.sph", &sphere(SIXTEEN, BIG), 0..140);
}
