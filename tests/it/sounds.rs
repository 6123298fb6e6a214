//! Folders of mixed recordings, their start times, and columns of paths.

use crate::support::{fails, seeded};
use patchframe::formats::{Audio, OpenOptions, Sound, Wav, write_wav};
use patchframe::ndarray::{Array2, array};
use patchframe::prelude::*;
use patchframe::store::Discover;
use patchframe::{Chain, ErrorKind, Registry, Utc, Zone};
use proptest::prelude::*;
use std::fs;

/// Four samples at 2 Hz, between these chunks.
fn wav(before: &[u8], after: &[u8]) -> Vec<u8> {
    let audio = Audio::from_array_with_rate(array![[0.0, 0.25, 0.5, 0.75]], 2, Seconds).unwrap();
    let mut plain = Vec::new();
    write_wav(&mut plain, &audio.erase()).unwrap();
    let mut bytes = [&plain[..12], before, &plain[12..], after].concat();
    let size = bytes.len() as u32 - 8;
    bytes[4..8].copy_from_slice(&size.to_le_bytes());
    bytes
}

fn chunk(name: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let body = body.as_ref();
    let size = (body.len() as u32).to_le_bytes();
    [name.as_bytes(), &size, body, &vec![0; body.len() % 2]].concat()
}

fn bext(when: &str, samples: u64) -> Vec<u8> {
    chunk("bext", [&[0; 320], when.as_bytes(), &samples.to_le_bytes(), &[0; 256]].concat())
}

fn moth(zone: &str) -> Vec<u8> {
    let text =
        format!("Recorded at 06:00:00 01/03/2024 (UTC{zone}) by AudioMoth 24F319 at medium gain");
    chunk("LIST", [b"INFO".to_vec(), chunk("ICMT", text)].concat())
}

fn guano(when: &str) -> Vec<u8> {
    chunk("guan", format!("GUANO|Version: 1.0\nWA|Timestamp: 1\nTimestamp: {when}\n"))
}

fn start(name: &str, bytes: &[u8], options: OpenOptions) -> Result<Option<String>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(name), bytes)?;
    let files = Discover::new(&folder).run_with(Sound::with(options))?.complete()?;
    Ok(files.row(0)?.data.info()?.start_time().map(|at| at.to_string()))
}

#[test]
fn headers_give_start_times() -> Result {
    let six = 6 * 3600 * 2;
    let clip = r#"opso_metadata{"comment": "Recorded at 06:00:00 01/03/2024 (UTC) by AudioMoth",
        "recording_start_time": "2024-03-01T06:00:07+00:00"}"#;
    let clip = chunk("LIST", [b"INFO".to_vec(), chunk("ICMT", clip)].concat());
    for (before, after, plain, zoned) in [
        (vec![], vec![], None, None),
        (clip, vec![], Some("06:00:07"), Some("06:00:07")),
        (moth(""), vec![], Some("06:00:00"), Some("06:00:00")),
        (moth("+1"), vec![], Some("05:00:00"), Some("05:00:00")),
        (moth("-3:30"), vec![], Some("09:30:00"), Some("09:30:00")),
        (moth("-10"), vec![], Some("16:00:00"), Some("16:00:00")),
        (vec![], guano("2024-03-01T06:00:00.5+01:00"), Some("05:00:00.500"), Some("05:00:00.500")),
        (vec![], guano("2024-03-01 06:00:00-5:00"), Some("11:00:00"), Some("11:00:00")),
        (vec![], guano("2024-03-01T06:00:00"), None, Some("04:00:00")),
        (moth(""), guano("2024-03-01T09:00:00"), Some("06:00:00"), Some("06:00:00")),
        (bext("2024-03-0106:00:00", six + 1), vec![], None, Some("04:00:00.500")),
        (bext("2024:03:0106-00-00", 77), vec![], None, Some("04:00:00")),
        (bext("0000-00-0000:00:00", u64::MAX), guano("soon"), None, None),
    ] {
        let (bytes, day) = (wav(&before, &after), |time| format!("2024-03-01T{time}Z"));
        assert_eq!(start("a.wav", &bytes, OpenOptions::new())?, plain.map(day));
        let options = OpenOptions::new().zone(Zone::named("+02:00")?);
        assert_eq!(start("a.wav", &bytes, options)?, zoned.map(day));
    }
    assert_eq!(start("20240301_060000T.WAV", &wav(&moth(""), &[]), OpenOptions::new())?, None);
    Ok(())
}

#[test]
fn no_zone_is_guessed() -> Result {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, wav(&bext("2024-03-0106:00:00", 0), &[]))?;
    let sliced = Sound::open(&file)?.slice(Utc("2024-03-01T06:00:01Z".parse()?)..)?;
    fails(sliced.load(), ErrorKind::SchemaMismatch, &["OpenOptions::zone"]);

    let named = OpenOptions::new().time_in_name("%Y%m%d_%H%M%S");
    let words = ["20240301_060000.wav", "OpenOptions::zone"];
    fails(start(words[0], &wav(&[], &[]), named), ErrorKind::InvalidArgument, &words);
    Ok(())
}

#[test]
fn names_give_start_times() -> Result {
    let by = |pattern: &str| OpenOptions::new().time_in_name(pattern).zone(Zone::UTC);
    let (plain, usual) = (wav(&[], &[]), "%Y%m%d_%H%M%S");
    for (name, pattern) in [
        ("S4A01234_20240301_060000.wav", usual),
        ("é-20240301_060000_7.wav", usual),
        ("2024-03-01T06.00.wav", "%Y-%m-%dT%H.%M"),
        ("20240301T070000+0100.wav", "%Y%m%dT%H%M%S%z"),
        ("5.240301060000.wav", "%y%m%d%H%M%S"),
        ("unit7_1709272800.wav", "unit7_%s"),
    ] {
        assert_eq!(start(name, &plain, by(pattern))?.unwrap(), "2024-03-01T06:00:00Z", "{name}");
    }
    assert_eq!(start("a.wav", &wav(&moth(""), &[]), by(usual))?.unwrap(), "2024-03-01T06:00:00Z");
    for name in ["a.wav", "2024031_060000.wav", "20240301_0600001.wav"] {
        fails(start(name, &plain, by(usual)), ErrorKind::Format, &[name, usual]);
    }
    for pattern in ["%Y%m%d", "%Q", ""] {
        fails(start("a.wav", &plain, by(pattern)), ErrorKind::InvalidArgument, &["an hour"]);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn damaged_notes_change_no_sample(at in 0_usize..1000, byte: u8, cut in 0_usize..500) {
        let mut notes = [guano("2024-03-01T06:00:00Z"), moth("+1"), bext("2024-03-0106:00:00", 1)].concat();
        let at = 8 + at % (notes.len() - 8);
        notes[at] = byte;
        notes.truncate(notes.len() - cut);
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, wav(&[], &notes))?;
        prop_assert_eq!(Sound::open(&file)?.load()?, Wav::open(&file)?.load()?);
    }
}

#[test]
fn formats_mix_in_one_folder() -> Result {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("misnamed.mp3"), wav(&[], &[]))?;
    fs::write(folder.path().join("notes.txt"), "")?;
    assert_eq!(Sound::discover(&folder)?.get("misnamed")?.data.shape()?[1], 4);

    let arrays = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("data/arrays");
    for (suffix, feature, is_built) in [
        ("flac", "`flac`", cfg!(feature = "flac")),
        ("mp3", "`mp3`", cfg!(feature = "mp3")),
        ("ogg", "`vorbis`", cfg!(feature = "vorbis")),
    ] {
        let found = Discover::new(arrays.join(format!("*.{suffix}")));
        let sounds = found.run_with(Sound::default())?;
        if !is_built {
            fails(sounds.complete(), ErrorKind::Unsupported, &[feature]);
            continue;
        }
        let any = found.run()?;
        assert!(!any.files().is_empty());
        for file in any.files().rows()? {
            let file = file?;
            let sound = sounds.files().get(&*file.name)?.data;
            assert_eq!(sound.erase().load().ok(), file.data.load().ok());
        }
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn start_times_are_saved() -> Result {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("20240301_070000.wav"), wav(&[], &[]))?;
    let options = OpenOptions::new().time_in_name("%Y%m%d_%H%M%S").zone(Zone::named("+01:00")?);
    let files = Discover::new(&folder).run_with(Sound::with(options))?.complete()?;
    files.save(folder.path().join("saved"))?;
    let again = Dataset::<patchframe::store::File<Audio>>::load(folder.path().join("saved"))?;
    let at = "2024-03-01T06:00:01Z".parse()?;
    assert_eq!(again.row(0)?.data.slice(Utc(at)..)?.load()?, array![[0.5, 0.75]]);
    Ok(())
}

#[derive(Schema)]
struct Line {
    file: Option<String>,
}

#[derive(Schema)]
struct Heard {
    audio: Option<Audio>,
}

fn lines(files: &[Option<&str>]) -> Result<Dataset<Line>> {
    Dataset::from_rows(files.iter().map(|file| Line { file: file.map(str::to_owned) }))
}

#[test]
fn paths_become_arrays_that_open_when_needed() -> Result {
    let folder = tempfile::tempdir()?;
    let (root, absolute) = (folder.path().to_owned(), folder.path().join("a.wav"));
    let all = lines(&[Some("a.wav"), None, absolute.to_str(), Some("b.wav")])?;
    let clips =
        all.extend(move |c| Cols::<Heard> { audio: c.file.open_in(root, Sound::default()) })?;
    fs::write(&absolute, wav(&[], &[]))?;

    let mut read = clips.values(|c| c.audio)?;
    let whole = Some(array![[0.0, 0.25, 0.5, 0.75]]);
    for expected in [whole.clone(), None::<Array2<f32>>, whole] {
        assert_eq!(read.next().unwrap()?, expected);
    }
    fails(read.next().unwrap(), ErrorKind::Io, &["b.wav"]);

    let empty = lines(&[Some("")])?;
    let opened = empty.project(|c| Cols::<Heard> { audio: c.file.open_in("", Wav::default()) });
    fails(opened, ErrorKind::InvalidArgument, &["empty"]);
    Ok(())
}

#[test]
fn a_saved_chain_opens_paths() -> Result {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("a.wav"), wav(&[], &[]))?;
    let root = folder.path().to_owned();
    let later = lines(&[Some("a.wav")])?.defer();
    let later =
        later.project(move |c| Cols::<Heard> { audio: c.file.open_in(root, Sound::default()) })?;
    let chain = Chain::<Heard>::from_json(&later.chain()?.to_json()?, &Registry::new())?;
    let input = chain.inputs().next().unwrap();
    let clips = chain.bind(input, &lines(&[Some("a.wav")])?)?.replay()?.collect()?;
    assert_eq!(clips.cut(|c| c.audio, Grid::new(Seconds(1.0)))?.len(), 2);
    Ok(())
}

#[test]
fn a_job_that_resumes_sees_a_change_to_a_file_that_it_opens() -> Result {
    #[derive(Schema)]
    struct Duration {
        seconds: Option<f64>,
    }
    let (folder, progress) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for samples in [2, 6] {
        let audio = Audio::from_array_with_rate(Array2::zeros((1, samples)), 1, Seconds)?;
        write_wav(fs::File::create(folder.path().join("a.wav"))?, &audio.erase())?;
        let root = folder.path().to_owned();
        let measured = lines(&[Some("a.wav")])?.map_field(
            move |c| Cols::<Duration> {
                seconds: c.file.open_in(root, Sound::default()).length(Seconds),
            },
            &patchframe::Job::new().resume_in(progress.path()),
        )?;
        assert_eq!(measured.column(|c| c.seconds)?, [Some(samples as f64)]);
    }
    Ok(())
}
