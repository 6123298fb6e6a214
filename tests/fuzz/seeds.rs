//! Writes inputs to start from into `tests/fuzz/corpus`: tables, archives and saved datasets of its own,
//! and the small files below each folder that is given as an argument.

use patchframe::formats::{Npy, write_npy};
use patchframe::join::overlap;
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use patchframe::store::Saved;
use patchframe::tiles::{Scan, TileArray};
use patchframe::{Date, Interval, Selector, Timestamp};
use patchframe_fuzz::parts::{self, Part};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

/// The `max_len` of `tests/fuzz/run`.
const MOST_BYTES: usize = 64 << 10;

const TARGETS: &[(&str, &[&str])] = &[
    ("aac", &["m4a"]),
    ("aiff", &["aiff", "aifc"]),
    ("container", &["tar", "zip", "pq", "parquet"]),
    ("crs", &["prj"]),
    ("csv", &["csv", "tsv", "txt", "gz"]),
    ("flac", &["flac"]),
    ("hdf5", &["h5", "hdf5", "nc"]),
    ("ipc", &["arrow", "feather"]),
    ("jpeg", &["jpg", "jpeg"]),
    ("jpeg2000", &["jp2", "j2k"]),
    ("json_lines", &["jsonl"]),
    ("miniseed", &["mseed", "mseed3"]),
    ("mp3", &["mp3"]),
    ("netcdf3", &["nc3", "cdf"]),
    ("npy", &["npy"]),
    ("npz", &["npz"]),
    ("opus", &["opus"]),
    ("parquet", &["parquet"]),
    ("png", &["png"]),
    ("sac", &["sac"]),
    ("segy", &["sgy", "segy"]),
    ("sphere", &["sph"]),
    ("tdms", &["tdms"]),
    ("tiff", &["tif", "tiff"]),
    ("vorbis", &["ogg"]),
    ("wav", &["wav"]),
    ("webp", &["webp"]),
    ("xlsx", &["xlsx"]),
];

const TABLE: &str = "\
id,count,ratio,flag,day,at,bird,lists,span_start,span_end,note
a,1,0.5,true,2024-03-01,2024-03-01T10:00:00Z,Owl,\"[[1,null],[]]\",0.5,2,\"one, \"\"two\"\"\"
b,,1e3,no,2024-02-29,2024-03-31 02:30:00.25+01:00,Wren,[],1,1.5,three
c,255,,,,,Owl,,0,4,é
";
const UNTIDY: &str =
    "Survey\r\n\r\nID;Count;Ratio;Day;At\r\na;1;1.234,5;13/01/2024;1 Mar 2024 10:00\r\n";

#[derive(Value, Clone, Copy)]
enum Bird {
    Owl,
    Wren,
}

#[derive(Schema)]
struct Call {
    #[patchframe(index)]
    id: String,
    count: Option<u8>,
    ratio: Option<f32>,
    day: Option<Date>,
    at: Option<Timestamp>,
    bird: Bird,
    lists: Option<Vec<Vec<Option<i64>>>>,
    span: Slice<Seconds>,
    note: String,
}

#[derive(Schema)]
struct Summary {
    mean: Option<f64>,
}

#[derive(Schema)]
struct Archive {
    samples: Lazy<i16, (Time, Distance)>,
}

#[derive(Schema)]
struct Clip {
    samples: Lazy<i16, (Time, Distance)>,
    window: Slice<Time>,
}

fn main() -> Result {
    let made = corpus().join("made");
    fs::create_dir_all(&made)?;
    fs::write(made.join("calls.csv"), TABLE)?;
    fs::write(made.join("untidy.csv"), UNTIDY)?;
    let calls = Call::read_csv(made.join("calls.csv"))?;
    for suffix in ["jsonl", "arrow", "parquet"] {
        calls.write_table(made.join(format!("calls.{suffix}")))?;
    }
    std::env::args_os().skip(1).try_for_each(|folder| gather(folder.as_ref()))?;
    let tiles = archives(&made)?;
    gather(&made)?;
    datasets(&made, &calls, &tiles)
}

fn corpus() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus")
}

fn add(target: &str, bytes: &[u8]) -> Result {
    let (folder, bytes) = (corpus().join(target), &bytes[..bytes.len().min(MOST_BYTES)]);
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes);
    fs::create_dir_all(&folder)?;
    Ok(fs::write(folder.join(format!("seed-{hash:x}")), bytes)?)
}

fn gather(path: &Path) -> Result {
    if path.is_file() {
        let suffix = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if ["fgb", "geojson", "gpkg", "shp"].contains(&&*suffix) {
            let part = |own: &str| Some((own.into(), fs::read(path.with_extension(own)).ok()?));
            let all = [&suffix, "cpg", "dbf", "prj", "shx"].into_iter().filter_map(part);
            add("shapes", &parts::join(&Vec::from_iter(all)))?;
        }
        let mut targets = TARGETS.iter().filter(|(_, suffixes)| suffixes.contains(&&*suffix));
        return targets.try_for_each(|(target, _)| add(target, &fs::read(path)?));
    }
    if [".zarray", ".zgroup", "zarr.json"].iter().any(|name| path.join(name).exists()) {
        let mut all = files_below(path, "")?;
        all.sort_by_key(|(_, bytes)| !bytes.starts_with(b"{"));
        add("zarr", &parts::join(&all[..all.len().min(12)]))?;
    }
    fs::read_dir(path)?.try_for_each(|entry| gather(&entry?.path()))
}

fn files_below(folder: &Path, prefix: &str) -> Result<Vec<Part>> {
    let mut all = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().display());
        match entry.path().is_dir() {
            true => all.extend(files_below(&entry.path(), &format!("{name}/"))?),
            false => all.push((name, fs::read(entry.path())?)),
        }
    }
    all.sort();
    Ok(all)
}

fn archives(made: &Path) -> Result<TileArray> {
    let paths = [3, 5, 4, 9].map(|rows| (rows, made.join(format!("rows-{rows}.npy"))));
    for (rows, path) in &paths {
        let samples = Array2::from_shape_fn((*rows, 3), |(row, column)| (row * 3 + column) as i16);
        write_npy(fs::File::create(path)?, &samples.into())?;
    }
    let scanned = Scan::along("dim_0").files(paths.map(|it| it.1))?.into_array();
    let tiles = scanned.with_dims(["time", "distance"])?;
    let views = [
        scanned,
        tiles.flip("time")?.transpose(["distance", "time"])?,
        tiles.take("time", [7, 1, 2, 20])?.repeat("distance", 2)?.new_axis("band", 0)?,
    ];
    for view in views {
        view.save(made.join("archive.tiles"))?;
        add_manifest(&fs::read(made.join("archive.tiles"))?)?;
    }
    let timed = fs::read_dir(corpus().join("miniseed")).into_iter().flatten().flatten().take(20);
    for file in timed {
        let scanned = Scan::along("time").files([file.path()]);
        if scanned.and_then(|it| it.array().save(made.join("archive.tiles"))).is_ok() {
            add_manifest(&fs::read(made.join("archive.tiles"))?)?;
        }
    }
    Ok(tiles)
}

/// Takes apart one whose grid and records have a page each at most.
fn add_manifest(bytes: &[u8]) -> Result {
    let (text, rest) = bytes[20..].split_at(u32::from_le_bytes(bytes.as_chunks().0[3]) as usize);
    let lengths: serde_json::Value = serde_json::from_slice(text).unwrap();
    let [grid, files] =
        ["grid_bytes", "file_bytes"].map(|key| lengths[key].as_u64().unwrap() as usize);
    let all = [
        ("text", text),
        ("grid", &rest[..grid]),
        ("files", &rest[grid + 4 * grid.min(1)..][..files]),
    ];
    add("manifest", &parts::join(&all.map(|(name, bytes)| (name.into(), bytes.into()))))
}

fn add_saved<S: Schema>(dataset: Deferred<S>) -> Result {
    // Array files are found in relation to the dataset, or else where they were.
    let folder = tempfile::tempdir()?;
    dataset.save(&folder)?;
    let saved = Saved::open(&folder)?;
    let mut all = files_below(folder.path(), "")?;
    all.sort_by_key(|(name, _)| {
        (name != "patchframe.json", saved.tables().position(|it| it == name).unwrap_or(usize::MAX))
    });
    add("saved", &parts::join(&all))
}

fn datasets(made: &Path, calls: &Dataset<Call>, tiles: &TileArray) -> Result {
    let files = Npy::<i16, (Time, Distance)>::discover(made.join("rows-*.npy"))?;
    let plan = files.windows(|c| c.data, Grid::new(Time(2)).edge(Edge::Pad))?;
    let clips = files.explode(&plan)?.couple(|(file, plan)| file.data.slice_by(plan.window))?;
    add_saved(
        clips
            .project(|(file, plan)| Cols::<Clip> { samples: file.data, window: plan.window })?
            .defer(),
    )?;
    add_saved(plan.defer())?;
    add_saved(files.defer().random_windows(|c| c.data, (Time(2), Distance(1)), 2, 7)?)?;
    add_saved(Dataset::from_rows([Archive { samples: tiles.lazy()? }])?.defer())?;
    add_saved(calls.partition(|c| c.bird)?.defer())?;

    let (lazy, few) = (calls.defer(), calls.head(2)?);
    let plan = lazy.windows(|c| c.span, Grid::new(Seconds(0.5)))?;
    add_saved(lazy.explode(&plan)?)?;
    add_saved(plan.refine(Grid::new(Seconds(0.25)))?)?;
    add_saved(lazy.windows_around(|c| c.span, Seconds(1.0))?)?;
    add_saved(lazy.filter(|c| c.note.matches("o+") | c.count.gt(1))?.sort_by(|c| c.day.desc())?)?;
    add_saved(lazy.couple(|c| c.note.set(c.note.substring(1, 2).concat(c.id)))?.sample(2, 7)?)?;
    add_saved(lazy.assign(|c| c.at.set(c.at.truncate(Interval::months(2)).lag(1).over(c.bird)))?)?;
    add_saved(lazy.extend(|c| Cols::<Summary> { mean: c.count.mean().rolling(2) })?)?;
    add_saved(lazy.group_by(|c| c.bird)?.agg(|_, c| Aggs::<Summary> { mean: c.count.median() })?)?;
    add_saved(lazy.left_join(&few, |a, b| overlap(a.span, b.span).within(a.bird.eq(b.bird)))?)?;
    add_saved(lazy.merge(&few, &lazy.join(&few, |a, b| a.count.le(b.count))?)?)?;
    add_saved(lazy.semi_join(&few, |a, b| a.id.eq(b.id))?.concat_rows([&calls.tail(1)?])?)?;
    add_saved(lazy.partition(|c| c.bird)?.flatten(|c| c.rows.each(|rows| rows.tail(1)))?)?;
    add_saved(lazy.split_by(|c| c.id, [0.5, 0.5], 7)?[1].erase()?.set_index("note")?)?;
    add_saved(
        lazy.group_by(|c| c.bird)?.pivot_wider_columns(|c| (c.id, c.count), ["a", "b", "c"])?,
    )?;
    add_saved(lazy.erase()?.keep(["count"])?.pivot_longer_columns(
        Selector::all(),
        "name",
        "value",
    )?)
}
