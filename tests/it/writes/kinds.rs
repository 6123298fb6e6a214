//! Each kind of write, as numbered generations of something in a folder.

use patchframe::formats::{Npy, write_atomically, write_npy};
use patchframe::loader::Stitch;
use patchframe::ndarray::Array1;
use patchframe::prelude::*;
#[cfg(feature = "parquet")]
use patchframe::store::{NpyStore, Saved};
use patchframe::tiles::{Scan, TileArray};
use patchframe::{Function, Job};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Kind {
    /// Also the name of its file or folder.
    pub name: &'static str,
    write: fn(&Path, i64) -> Result,
    /// Panics unless all of it is of one generation.
    read: fn(&Path) -> Result<i64>,
}

pub const KINDS: &[Kind] = &[
    Kind { name: "table.csv", write: write_table, read: read_table },
    Kind { name: "table.jsonl", write: write_table, read: read_table },
    Kind { name: "table.arrow", write: write_table, read: read_table },
    #[cfg(feature = "parquet")]
    Kind { name: "table.parquet", write: write_table, read: read_table },
    Kind { name: "query.arrow", write: write_query, read: read_table },
    Kind { name: "upsert.csv", write: upsert, read: read_table },
    #[cfg(feature = "parquet")]
    Kind { name: "upsert.parquet", write: upsert, read: read_table },
    Kind { name: "array.npy", write: write_array, read: read_array },
    Kind { name: "stitched.npy", write: stitch, read: read_array },
    Kind { name: "archive.tiles", write: write_archive, read: read_archive },
    Kind { name: "job.csv", write: run_job, read: read_table },
    #[cfg(feature = "parquet")]
    Kind { name: "saved", write: save, read: load },
    #[cfg(feature = "parquet")]
    Kind { name: "relocated", write: relocate, read: read_relocated },
    #[cfg(feature = "parquet")]
    Kind { name: "offloaded", write: offload, read: read_offloaded },
    #[cfg(feature = "parquet")]
    Kind { name: "offloaded-by-job", write: offload_by_job, read: read_offloaded },
    #[cfg(all(feature = "parquet", feature = "zarr"))]
    Kind { name: "offloaded-as-zarr", write: offload_as_zarr, read: read_offloaded },
];

impl Kind {
    pub fn named(name: &str) -> &'static Self {
        KINDS.iter().find(|kind| kind.name == name).unwrap()
    }

    /// A folder with an array to read from, and generation 0 in `out`.
    pub fn begin(&self) -> Result<TempDir> {
        let top = tempfile::tempdir()?;
        fs::create_dir(top.path().join("out"))?;
        write_npy(fs::File::create(top.path().join(COUNTING))?, &ramp(0, 1 << 16).into())?;
        self.write(top.path(), 0).map(|()| top)
    }

    pub fn write(&self, top: &Path, generation: i64) -> Result {
        (self.write)(&top.join("out").join(self.name), generation)
    }

    pub fn read(&self, top: &Path) -> Result<i64> {
        (self.read)(&top.join("out").join(self.name))
    }
}

const COUNTING: &str = "counting.npy";
const ROWS: i64 = 600;
const CLIPS: i64 = 4;
const CLIP_LEN: i64 = ROWS / CLIPS;

type Trace = Lazy<f32, Time>;

#[derive(Schema)]
pub struct Row {
    #[patchframe(index)]
    pub id: i64,
    pub generation: i64,
}

#[derive(Schema)]
struct Clip {
    samples: Trace,
}

fn top_of(path: &Path) -> &Path {
    path.ancestors().nth(2).unwrap()
}

fn ramp(first: i64, len: i64) -> Array1<f32> {
    (first..first + len).map(|value| value as f32).collect()
}

fn first_of_ramp(values: Array1<f32>) -> i64 {
    assert_eq!(values, ramp(values[0] as i64, ROWS));
    values[0] as i64
}

/// Their labels do not compress.
pub fn rows(generation: i64) -> Result<Dataset<Row>> {
    let id = |row: i64| row.wrapping_mul(0x1e37_79b9_7f4a_7c15);
    Dataset::from_rows((0..ROWS).map(|row| Row { id: id(row), generation }))
}

pub fn generation_of(found: Dataset<Row>) -> Result<i64> {
    let generations = found.column(|c| c.generation)?;
    assert_eq!(found.column(|c| c.id)?, rows(0)?.column(|c| c.id)?);
    assert!(generations.iter().all(|it| *it == generations[0]), "{generations}");
    Ok(generations[0])
}

fn write_table(path: &Path, generation: i64) -> Result {
    rows(generation)?.write_table(path)
}

fn read_table(path: &Path) -> Result<i64> {
    generation_of(Row::read_table(path)?)
}

fn write_query(path: &Path, generation: i64) -> Result {
    rows(generation)?.defer().filter(|c| c.generation.gt(-1))?.write_table(path)
}

fn upsert(path: &Path, generation: i64) -> Result {
    if generation == 0 {
        return write_table(path, 0);
    }
    Row::read_table(path)?.assign(move |c| c.generation.set(generation))?.upsert().map(drop)
}

fn write_array(path: &Path, generation: i64) -> Result {
    write_atomically(path, |out| write_npy(out, &ramp(generation, ROWS).into()))
}

fn stitch(path: &Path, generation: i64) -> Result {
    let window =
        |at| Ok((Slice::new(Time(at)..Time(at + CLIP_LEN))?, ramp(generation + at, CLIP_LEN)));
    Stitch::<Time>::new(ROWS as usize).to_npy(path, (0..CLIPS).map(|it| window(it * CLIP_LEN)))
}

fn read_array(path: &Path) -> Result<i64> {
    Npy::<f32, Time>::open(path)?.load().map(first_of_ramp)
}

/// A folder that is named for the generation, with the counting array in it.
fn root_for(path: &Path, generation: i64) -> Result<PathBuf> {
    let root = top_of(path).join(generation.to_string());
    fs::create_dir_all(&root)?;
    if !root.join(COUNTING).exists() {
        fs::hard_link(top_of(path).join(COUNTING), root.join(COUNTING))?;
    }
    Ok(root)
}

fn generation_of_root(root: Option<PathBuf>) -> i64 {
    root.unwrap().file_name().unwrap().to_str().unwrap().parse().unwrap()
}

fn write_archive(path: &Path, generation: i64) -> Result {
    Scan::along("dim_0").files([root_for(path, generation)?])?.array().save(path)
}

fn read_archive(path: &Path) -> Result<i64> {
    let archive = TileArray::open(path)?;
    assert!(archive.verify()?.is_empty());
    archive.root().map(generation_of_root)
}

/// Pieces of the counting array in `folder` that follow one another from `first`.
fn clips(folder: &Path, first: i64) -> Result<Dataset<Clip>> {
    let whole: Trace = Npy::open(folder.join(COUNTING))?;
    let clip = |at| Ok(Clip { samples: whole.slice(Time(at)..Time(at + CLIP_LEN))? });
    Dataset::from_rows(
        (0..CLIPS).map(|it| clip(first + it * CLIP_LEN)).collect::<Result<Vec<_>>>()?,
    )
}

fn job(path: &Path) -> Job {
    Job::new().rows(1).resume_in(path.with_file_name("progress"))
}

fn run_job(path: &Path, generation: i64) -> Result {
    #[derive(Schema)]
    struct Copied {
        values: Vec<f32>,
    }
    const COPY: Function<Trace, Vec<f32>> =
        Function::new("test.copy", |it: Array1<f32>| it.to_vec());
    let copied = clips(top_of(path), generation)?
        .map_field(|c| Cols::<Copied> { values: c.samples.call(COPY) }, &job(path))?
        .select::<Copied>()?;
    let values = (0..copied.len()).flat_map(|row| copied.row(row).unwrap().values);
    write_table(path, first_of_ramp(values.collect()))
}

#[cfg(feature = "parquet")]
fn save(path: &Path, generation: i64) -> Result {
    // Longer than the table, so that either can be what does not fit.
    rows(generation)?.with_metadata("notes", "x".repeat(10_000))?.save(path)
}

#[cfg(feature = "parquet")]
fn load(path: &Path) -> Result<i64> {
    generation_of(Dataset::load(path)?)
}

#[cfg(feature = "parquet")]
fn relocate(path: &Path, generation: i64) -> Result {
    let root = root_for(path, generation)?;
    if generation == 0 {
        return clips(&root, 0)?.save(path);
    }
    Saved::open(path)?.with_root(root)?.save()
}

#[cfg(feature = "parquet")]
fn read_relocated(path: &Path) -> Result<i64> {
    assert_eq!(read_offloaded(path)?, 0);
    Ok(generation_of_root(Saved::open(path)?.root()))
}

#[cfg(feature = "parquet")]
fn offload(path: &Path, generation: i64) -> Result {
    let store = NpyStore::new(path.join("arrays"));
    clips(top_of(path), generation)?.offload(|c| c.samples, &store)?.save(path)
}

#[cfg(feature = "parquet")]
fn offload_by_job(path: &Path, generation: i64) -> Result {
    let store = NpyStore::new(path.join("arrays"));
    clips(top_of(path), generation)?.offload_with(|c| c.samples, &store, &job(path))?.save(path)
}

#[cfg(all(feature = "parquet", feature = "zarr"))]
fn offload_as_zarr(path: &Path, generation: i64) -> Result {
    let store = patchframe::store::ZarrStore::new(path.join("arrays"));
    clips(top_of(path), generation)?.offload(|c| c.samples, &store)?.save(path)
}

#[cfg(feature = "parquet")]
fn read_offloaded(path: &Path) -> Result<i64> {
    let samples = Dataset::<Clip>::load(path)?.column(|c| c.samples)?;
    Ok(first_of_ramp(samples.iter().copied().collect()))
}
