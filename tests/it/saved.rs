//! Saving and loading datasets.

use patchframe::formats::{Npy, write_npy};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use patchframe::store::{File, MetadataStore, Saved};
use patchframe::tiles::Scan;
use patchframe::{ErrorKind, Function, Registry};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

type Trace = Lazy<i16, Time>;

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Sound {
    Wren,
    Owl,
}

#[derive(Schema)]
struct Clip {
    #[patchframe(index)]
    name: String,
    sound: Option<Sound>,
    span: Slice<Time>,
    #[patchframe(slice_by = span)]
    samples: Trace,
}

#[derive(Schema, Debug, PartialEq)]
struct Number {
    value: i64,
}

fn numbers(values: impl IntoIterator<Item = i64>) -> Dataset<Number> {
    Dataset::from_rows(values.into_iter().map(|value| Number { value })).unwrap()
}

/// Two files below `data`, holding 0 to 5 and 10 to 15, and a clip of each.
fn clips(top: &Path) -> Result<Dataset<Clip>> {
    let clip = |name: &str, first: i16, sound| {
        let path = top.join("data").join(name).join("take.npy");
        fs::create_dir_all(path.parent().unwrap())?;
        write_npy(fs::File::create(&path)?, &Array1::from_iter(first..first + 6).into())?;
        Ok(Clip {
            name: name.into(),
            sound,
            span: Slice::new(Time(1)..Time(3))?,
            samples: Npy::open(path)?,
        })
    };
    Dataset::from_rows(
        [clip("a", 0, Some(Sound::Owl)), clip("b", 10, None)]
            .into_iter()
            .collect::<Result<Vec<_>>>()?,
    )
}

#[track_caller]
fn assert_clips(folder: &Path) -> Result {
    let clips = Dataset::<Clip>::load(folder)?;
    assert_eq!(clips.column(|c| c.samples)?, array![[1, 2], [11, 12]]);
    assert_eq!((clips.get("a")?.sound, clips.get("b")?.sound), (Some(Sound::Owl), None));
    Ok(())
}

fn listing(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn edit_description(folder: &Path, edit: impl FnOnce(&mut serde_json::Value)) {
    let path = folder.join("patchframe.json");
    let mut description = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut description);
    fs::write(path, description.to_string()).unwrap();
}

#[test]
fn all_five_parts_come_back_and_plans_still_apply() -> Result {
    let top = tempfile::tempdir()?;
    let (set, plan) = (top.path().join("set"), top.path().join("plan"));
    let clips = clips(top.path())?;
    clips.save(&set)?;
    clips
        .windows(|c| c.samples, Grid::new(Time(1)))?
        .filter(|c| c.window.start(Time).eq(2))?
        .save(&plan)?;

    assert_clips(&set)?;
    let loaded = Dataset::<Clip>::load(&set)?;
    assert_eq!((loaded.fields(), loaded.couplings()), (clips.fields(), clips.couplings()));
    assert_eq!((loaded.identity(), loaded.sources()), (clips.identity(), clips.sources()));
    let plan = Dataset::<WindowPlan<Clip, Time>>::load(&plan)?;
    let patches =
        loaded.explode(&plan)?.couple(|(clip, plan)| clip.samples.slice_by(plan.window))?;
    assert_eq!(patches.column(|(clip, _)| clip.samples)?, array![[2], [12]]);
    assert_eq!(self::clips(top.path())?.explode(&plan).unwrap_err().kind(), ErrorKind::ForeignPlan);

    patches.save(&set)?;
    assert_eq!(Dataset::<Erased>::load(&set)?.row(1)?.get::<Trace>("samples")?.load()?, array![12]);
    Ok(())
}

#[test]
fn the_labels_of_filtered_rows_come_back() -> Result {
    let (top, all) = (tempfile::tempdir()?, numbers(10..13));
    all.filter(|c| c.value.ne(11))?.save(top.path().join("set"))?;
    let loaded = Dataset::<Number>::load(top.path().join("set"))?;
    assert_eq!((loaded.labels()?, loaded.identity()), (vec![0.into(), 2.into()], all.identity()));
    Ok(())
}

#[test]
fn the_table_is_plain_parquet() -> Result {
    let top = tempfile::tempdir()?;
    clips(top.path())?.save(top.path().join("set"))?;
    assert_eq!(
        Erased::read_parquet(top.path().join("set/*.parquet"))?.row(0)?.get::<String>("sound")?,
        "Owl"
    );
    Ok(())
}

#[test]
fn a_dataset_saved_by_the_first_release_opens() -> Result {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/saved-v1");
    assert_clips(&fixture.join("set"))?;
    let plan = Dataset::<WindowPlan<Clip, Time>>::load(fixture.join("plan"))?;
    let patches = Dataset::<Clip>::load(fixture.join("set"))?.explode(&plan)?;
    let patches = patches.couple(|(clip, plan)| clip.samples.slice_by(plan.window))?;
    assert_eq!(patches.column(|(clip, _)| clip.samples)?, array![[2], [12]]);
    Ok(())
}

#[test]
fn it_moves_with_its_files_or_alone_or_is_given_a_root() -> Result {
    let top = tempfile::tempdir()?;
    let at = |path: &str| top.path().join(path);
    clips(&at("old"))?.save(at("old/set"))?;
    fs::rename(at("old/set"), at("alone"))?;
    assert_clips(&at("alone"))?;
    fs::rename(at("alone"), at("old/set"))?;
    fs::rename(at("old"), at("new"))?;
    assert_clips(&at("new/set"))?;

    fs::rename(at("new/data"), at("elsewhere"))?;
    let saved = Saved::open(at("new/set"))?;
    assert_eq!((saved.verify()?.len(), saved.file_count()?), (2, 2));
    saved.with_root(at("elsewhere"))?.save()?;
    assert!(Saved::open(at("new/set"))?.verify()?.is_empty());
    assert_clips(&at("new/set"))
}

#[test]
fn a_tile_array_moves_too() -> Result {
    #[derive(Schema)]
    struct Whole {
        samples: patchframe::source::AnyLazy,
    }
    let top = tempfile::tempdir()?;
    let at = |path: &str| top.path().join(path);
    let _ = clips(&at("old"))?;
    let samples = Scan::along("dim_0").files([at("old/data")])?.array().erase();
    Dataset::from_rows([Whole { samples }])?.save(at("old/set"))?;
    fs::rename(at("old"), at("new"))?;
    let all = Dataset::<Whole>::load(at("new/set"))?.row(0)?.samples.load()?;
    assert_eq!(all.to_array::<i16>()?.sum(), 90);
    fs::remove_file(at("new/data/b/take.npy"))?;
    assert_eq!(Saved::open(at("new/set"))?.verify()?.len(), 1);
    Ok(())
}

#[test]
fn a_changed_file_fails_its_own_rows() -> Result {
    let top = tempfile::tempdir()?;
    let (set, changed) = (top.path().join("set"), top.path().join("data/b/take.npy"));
    clips(top.path())?.save(&set)?;
    fs::File::options().write(true).open(&changed)?.set_modified(std::time::UNIX_EPOCH)?;
    assert_eq!(Saved::open(&set)?.verify()?[0].file(), Some(&*changed));

    write_npy(fs::File::create(&changed)?, &array![7_i16, 7, 7, 7].into())?;
    let clips = Dataset::<Clip>::load(&set)?;
    assert_eq!(clips.get("a")?.samples.load()?, array![1, 2]);
    assert_eq!(clips.get("b")?.samples.load().unwrap_err().kind(), ErrorKind::Changed);
    Ok(())
}

#[test]
fn the_wrong_struct_gets_every_mismatch() -> Result {
    #[derive(Schema)]
    struct Other {
        #[patchframe(index)]
        name: String,
        weight: f32,
        sound: Sound,
        span: Slice<Seconds>,
    }
    let top = tempfile::tempdir()?;
    clips(top.path())?.save(top.path())?;
    let error = Dataset::<Other>::load(top.path()).unwrap_err().to_string();
    for part in ["no field `weight`", "`span` is `Slice<time>`", "`samples`"] {
        assert!(error.contains(part), "{error}");
    }
    assert_eq!(
        Dataset::<File<Trace>>::load(top.path().join("data")).unwrap_err().kind(),
        ErrorKind::Format
    );
    Ok(())
}

#[test]
fn a_newer_version_a_damaged_table_and_a_foreign_name_are_refused() -> Result {
    let folder = tempfile::tempdir()?;
    let failure = || Dataset::<Number>::load(&folder).unwrap_err().to_string();
    numbers([1]).save(&folder)?;
    edit_description(folder.path(), |it| {
        (it["version"], it["tables"]) = (2.into(), "anything".into())
    });
    assert!(failure().contains("version 2"));

    numbers([1]).save(&folder)?;
    edit_description(folder.path(), |it| it["tables"][0]["name"] = "../other.parquet".into());
    assert!(failure().contains("not the name of a file of the dataset"));

    numbers([1]).save(&folder)?;
    numbers([2]).write_parquet(&listing(folder.path())[1])?;
    assert!(failure().contains(".parquet: the file is damaged"));
    Ok(())
}

const DOUBLE: Function<i64, i64> = Function::new("test.double", |value| 2 * value);

#[test]
fn only_registered_code_runs() -> Result {
    let folder = tempfile::tempdir()?;
    numbers([4]).couple(|c| c.value.set(c.value.call(DOUBLE)))?.save(&folder)?;
    assert!(
        Dataset::<Number>::load(&folder)
            .unwrap_err()
            .to_string()
            .contains("`test.double` is not registered")
    );
    assert_eq!(
        Dataset::<Number>::load_with(&folder, &Registry::new().function(DOUBLE))?.row(0)?.value,
        8
    );
    Ok(())
}

#[test]
fn what_cannot_be_saved_is_refused_before_anything_is_written() -> Result {
    let top = tempfile::tempdir()?;
    let folder = top.path().join("set");
    let closure = numbers([4]).couple(|c| c.value.set(c.value.apply(|value| value + 1)))?;
    let in_memory = clips(top.path())?.materialize(|c| c.samples)?;
    for refused in [closure.save(&folder), in_memory.save(&folder)] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Unsaveable);
    }
    assert!(!folder.exists());
    in_memory
        .offload(|c| c.samples, &patchframe::store::NpyStore::new(folder.join("arrays")))?
        .save(&folder)?;
    fs::rename(&folder, top.path().join("moved"))?;
    assert_clips(&top.path().join("moved"))
}

#[test]
fn recorded_verbs_are_saved_unrun() -> Result {
    let folder = tempfile::tempdir()?;
    numbers(0..5).defer().filter(|c| c.value.gt(2))?.save(&folder)?;
    assert_eq!(Saved::open(&folder)?.rows(), None);
    assert_eq!(Deferred::<Number>::load(&folder)?.head(1)?.collect()?.row(0)?.value, 3);
    assert_eq!(Dataset::<Number>::load(&folder)?.len(), 2);
    Ok(())
}

#[derive(Clone, Default)]
struct Shelf(Arc<Mutex<BTreeMap<String, Vec<u8>>>>);

impl MetadataStore for Shelf {
    fn read(&self, name: &str) -> Result<Vec<u8>> {
        self.0
            .lock()
            .unwrap()
            .get(name)
            .cloned()
            .ok_or_else(|| patchframe::Error::other("not on the shelf"))
    }

    fn replace(&self, files: &[(String, Vec<u8>)]) -> Result {
        *self.0.lock().unwrap() = files.iter().cloned().collect();
        Ok(())
    }
}

#[test]
fn a_store_of_your_own_needs_two_methods() -> Result {
    let (top, shelf) = (tempfile::tempdir()?, Shelf::default());
    clips(top.path())?.save_to(&shelf)?;
    assert_eq!(
        Saved::open_in(shelf)?.load::<Clip>(&Registry::new())?.get("b")?.samples.load()?,
        array![11, 12]
    );
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_save_touches_only_its_own_files() -> Result {
    let top = tempfile::tempdir()?;
    let (folder, outside) = (top.path().join("set"), top.path().join("outside"));
    fs::create_dir(&folder)?;
    fs::write(&outside, "kept")?;
    fs::write(folder.join("table-0-mine.parquet"), "kept")?;
    std::os::unix::fs::symlink(&outside, folder.join("patchframe.json"))?;
    numbers([1]).save(&folder)?;
    numbers([2]).save(&folder)?;
    assert_eq!([fs::read(outside)?, fs::read(folder.join("table-0-mine.parquet"))?], [b"kept"; 2]);
    assert_eq!((listing(&folder).len(), listing(top.path()).len()), (3, 2));
    Ok(())
}
