//! What the headers of files tell a dataset: their warnings, and their types.

use crate::array_files::{Folder, WavKind, npy_bytes};
use crate::support::fails;
use patchframe::formats::{Audio, Wav};
use patchframe::ndarray::array;
use patchframe::prelude::*;
use patchframe::source::{AnyLazy, Handle};
use patchframe::store::{Discover, File};
use patchframe::tiles::{Scan, TileArray};
use patchframe::{ErrorKind, WarningKind, limits};
use std::path::PathBuf;

#[derive(Schema)]
struct Sound {
    data: Audio,
}

fn wav(frames: usize) -> Vec<u8> {
    WavKind::mono(8000, 2).file(vec![0; frames])
}

/// Holds `a.wav`, and `b.wav` cut to a quarter.
fn cut_folder() -> (Folder, PathBuf) {
    let (folder, whole) = (Folder::new(), wav(400));
    folder.write("b.wav", &whole[..whole.len() - 600]);
    let path = folder.write("a.wav", whole).parent().unwrap().to_owned();
    (folder, path)
}

#[track_caller]
fn assert_warned<S: Schema>(dataset: &Dataset<S>) {
    let of_headers = dataset.warnings().iter().filter(|it| it.kind() == WarningKind::Header);
    let warning = "b.wav: the header declares 400 frames, but 100 are held";
    assert!(matches!(&Vec::from_iter(of_headers)[..], [it] if it.to_string().ends_with(warning)));
    assert_eq!(dataset.to_string().matches(warning).count(), 1, "{dataset}");
}

#[test]
fn a_file_s_warning_reaches_its_dataset_and_survives_verbs() -> Result {
    let (_folder, path) = cut_folder();
    let files = Wav::discover(&path)?;
    assert_warned(&files);
    assert_warned(Discover::new(&path).run()?.files());
    let plan = files.windows(|c| c.data, Grid::new(Time(50)))?;
    assert_warned(&plan);
    assert_warned(&files.sort_by(|c| c.name.desc())?.erase()?.narrow::<Sound>()?);
    assert_warned(&files.defer().head(2)?.collect()?);
    assert_warned(&Dataset::from_rows([Sound { data: Wav::open(path.join("b.wav"))? }])?);
    assert!(Wav::discover(path.join("a.wav"))?.warnings().is_empty());
    #[cfg(feature = "parquet")]
    {
        files.save(path.join("set"))?;
        assert_warned(&Dataset::<File<Audio>>::load(path.join("set"))?);
    }
    Ok(())
}

#[test]
fn a_file_that_is_opened_late_warns_in_the_plan_and_when_printed() -> Result {
    let (_folder, path) = cut_folder();
    let unopened = || {
        Dataset::from_rows([Sound { data: Handle::new(Wav::default())?.item(path.join("b.wav")) }])
    };
    assert!(unopened()?.warnings().is_empty());
    assert!(unopened()?.to_string().contains("100 are held"));
    assert_warned(&unopened()?.windows(|c| c.data, Grid::new(Time(50)))?);
    Ok(())
}

#[test]
fn an_archive_keeps_the_warnings_of_its_files_and_of_those_left_out() -> Result {
    let (folder, path) = cut_folder();
    folder.write("c.wav", "no sound");
    Scan::along("time").files([&path])?.array().save(path.join("all.tiles"))?;
    let view = TileArray::open(path.join("all.tiles"))?.slice(Time(10)..)?;
    let whole = Dataset::from_rows([Sound { data: view.lazy()? }])?;
    assert_warned(&whole);
    for shown in [whole.to_string(), Discover::new(&path).run()?.files().to_string()] {
        assert!(shown.contains("left out") && shown.contains("c.wav"), "{shown}");
    }
    Ok(())
}

#[test]
fn the_warnings_of_many_files_are_bounded() -> Result {
    let folder = Folder::new();
    let paths = (0..150).map(|number| folder.write(&format!("{number}.wav"), &wav(8)[..48]));
    let path = paths.collect::<Vec<_>>()[0].with_file_name("");
    let files = Wav::discover(&path)?;
    let plan = files.windows(|c| c.data, Grid::new(Time(1)))?;
    let archive = Scan::along("time").files([&path])?.into_array();
    for warnings in [files.warnings(), plan.warnings(), archive.info()?.warnings()] {
        assert_eq!(warnings.len(), limits::FILE_WARNINGS + 1);
        assert_eq!(warnings[limits::FILE_WARNINGS].kind(), WarningKind::Unlisted);
    }
    let shown = files.to_string();
    assert!(shown.matches("are held").count() == 10 && shown.contains("90 more"), "{shown}");
    Ok(())
}

/// Two sounds, and between them a picture.
fn mixed() -> Result<(Folder, Dataset<File<AnyLazy>>)> {
    let (folder, mut picture) = (Folder::new(), Vec::new());
    let encoder = jpeg_encoder::Encoder::new(&mut picture, 90);
    encoder.encode(&[0; 64], 8, 8, jpeg_encoder::ColorType::Luma).unwrap();
    let path = folder.write("b.jpg", picture).with_file_name("");
    _ = ["a.wav", "c.wav"].map(|name| folder.write(name, wav(4)));
    Ok((folder, Discover::new(path).run()?.complete()?))
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>) {
    fails(outcome, ErrorKind::SchemaMismatch, &["b.jpg", "data", "uint8"]);
}

#[test]
fn arrays_of_another_type_are_refused_where_they_are_given_one() -> Result {
    let (_folder, files) = mixed()?;
    let erased = files.erase()?;
    assert_eq!(erased.narrow::<File<Audio>>().unwrap_err().row(), Some("\"b\""));
    assert_refused(erased.narrow::<File<Audio>>());
    assert_refused(erased.defer().narrow::<Sound>()?.collect());
    assert_refused(erased.project(|c| Cols::<Sound> { data: c.col("data") }));
    assert_refused(erased.row(1)?.get::<Audio>("data"));

    let sounds = erased.filter(|c| c.col::<String>("name").ne("b"))?.narrow::<File<Audio>>()?;
    assert_eq!(sounds.column(|c| c.data)?.dim(), (2, 1, 4));
    assert_refused(sounds.defer_as("in").head(1)?.chain()?.bind("in", &files));
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_loaded_dataset_is_refused_by_one_header_of_each_source() -> Result {
    let (folder, files) = mixed()?;
    let set = folder.write("set", "").with_file_name("saved");
    files.save(&set)?;
    assert_refused(Dataset::<File<Audio>>::load(&set));
    assert_refused(Dataset::<Erased>::load(&set)?.narrow::<Sound>());
    let scanned = patchframe::store::Saved::open(&set)?.scan::<Erased>(&Default::default())?;
    assert_refused(scanned.narrow::<Sound>()?.collect());
    Ok(())
}

#[test]
fn one_format_may_hold_other_elements_or_dimensions() -> Result {
    let folder = Folder::new();
    folder.write("a.npy", npy_bytes(array![1_i16]));
    let path = folder.write("b.npy", npy_bytes(array![1_f32]));
    let files = Discover::new(path.parent().unwrap()).run()?.complete()?.erase()?;
    let narrowed = files.narrow::<File<Lazy<i16, Time>>>();
    fails(narrowed, ErrorKind::SchemaMismatch, &["a.npy", "dim_0"]);
    Ok(())
}
