use super::*;
use patchframe::formats::{Formats, write_npy};
use patchframe::ndarray::{Array1, array};
use patchframe::schema::Bytes;
use patchframe::source::{AnyLazy, Handle, ItemInfo, OutOfBounds, Portable};
use patchframe::tiles::Scan;
use patchframe::{Date, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// Item `n` counts from `n`, in steps of this size.
#[derive(Serialize, Deserialize)]
struct Ramp(i32);

impl Source for Ramp {
    const NAME: &str = "test.ramp";
    type Capability = Portable;
    type Item = i32;
    type Element = i32;
    type Dims = Time;

    fn info(&self, _: &i32) -> Result<ItemInfo<Time>> {
        Ok(ItemInfo::new(4))
    }

    fn read_full(&self, n: &i32) -> Result<Array1<i32>> {
        Ok((0..4).map(|at| n + at * self.0).collect())
    }
}

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Bird {
    Owl,
    Wren,
}

#[derive(Schema)]
struct Everything {
    bird: Option<Bird>,
    flocks: Vec<Vec<Option<Bird>>>,
    ratio: Option<f32>,
    note: String,
    raw: Bytes,
    day: Date,
    at: Timestamp,
    call: Option<Ref<Call>>,
    window: Option<Slice<Time>>,
    #[patchframe(slice_by = window)]
    ramp: Option<Lazy<i32, Time>>,
    calls: Option<Dataset<Call>>,
}

#[derive(Schema)]
struct Holder<S: Schema> {
    rows: Dataset<S>,
}

/// A chain that holds `rows` as a constant, and gives them back.
fn holding<S: Schema>(rows: &Dataset<S>) -> Result<String> {
    let cells = [rows.clone()];
    let holder =
        calls().defer_as("any").head(1)?.project(|_| Cols::<Holder<S>> { rows: column(cells) })?;
    holder.extract(|c| c.rows)?.chain()?.to_json()
}

fn held<S: Schema>(text: &str, registry: &Registry) -> Result<Dataset<S>> {
    Chain::<S>::from_json(text, registry)?.bind("any", &calls())?.replay()?.collect()
}

fn everything(calls: &Dataset<Call>) -> Result<Dataset<Everything>> {
    let ramps = Handle::new(Ramp(10))?;
    let plan = calls.windows(|c| Seconds::between(0.0, c.end), Grid::new(Seconds(2.0)))?;
    let row = |n: i32| -> Result<Everything> {
        let is_full = n != 1;
        Ok(Everything {
            bird: is_full.then_some(Bird::Wren),
            flocks: vec![vec![Some(Bird::Owl), None]; n as usize],
            ratio: [Some(-0.0), None, Some(f32::NAN), Some(0.1)][n as usize],
            note: format!("a note that is too long for a view to hold, number {n}"),
            raw: vec![0, 255, n as u8].into(),
            day: "2024-03-01".parse::<Date>()?,
            at: Timestamp::from_unix_nanos(i64::from(n) + 1_709_251_200_000_000_001),
            call: is_full.then_some(plan.row(n as usize)?.source),
            window: is_full.then_some(Slice::new(Time(2)..Time(6))?),
            ramp: Some(ramps.item(n).out_of_bounds(OutOfBounds::Pad).fill(-1)),
            calls: is_full.then_some(calls.tail(n as usize)?),
        })
    };
    let rows = Dataset::from_rows((0..4).map(row).collect::<Result<Vec<_>>>()?)?;
    rows.take([3, 1, 2])?.with_metadata("survey", 2024)
}

fn text_of(all: &Dataset<Everything>) -> Vec<String> {
    let text = |row: Everything| {
        let Everything { bird, flocks, ratio, note, raw, day, at, call, window, ramp, calls } = row;
        let (ramp, calls) =
            (ramp.map(|it| it.load().unwrap()), calls.map(|it| (it.identity(), rows(&it))));
        format!("{:?}", (bird, flocks, ratio, note, raw, day, at, call, window, ramp, calls))
    };
    rows(all).into_iter().map(text).collect()
}

#[test]
fn every_kind_of_column_and_all_five_parts_come_back() -> Result {
    let calls = calls();
    let before = everything(&calls)?;
    let text = holding(&before)?;
    let after = held::<Everything>(&text, &Registry::new().source::<Ramp>())?;
    assert_eq!(text_of(&after), text_of(&before));
    assert_eq!(after.row(0)?.ramp.unwrap().load()?, array![23, 33, -1, -1]);
    assert_eq!((after.identity(), after.labels()?), (before.identity(), before.labels()?));
    assert_eq!((after.fields(), after.couplings()), (before.fields(), before.couplings()));
    assert_eq!((after.metadata(), after.sources()), (before.metadata(), before.sources()));
    assert_eq!(calls.referenced_by(&after, |c| c.call)?.labels()?, [3, 4]);
    assert_refused(
        super::calls().referenced_by(&after, |c| c.call),
        ErrorKind::ForeignPlan,
        "another",
    );

    let unknown = held::<Everything>(&text, &Registry::new());
    assert_refused(unknown, ErrorKind::Unsupported, "`test.ramp` is not registered");
    Ok(())
}

#[test]
fn files_and_tile_arrays_reopen_and_arrays_in_memory_are_refused() -> Result {
    #[derive(Schema)]
    struct Row {
        array: AnyLazy,
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    write_npy(std::fs::File::create(&path)?, &array![1.5_f32, 2.5].into())?;
    let tiles = Scan::along("time").items(&Handle::new(Ramp(1))?, [0, 4])?.into_array();
    let in_memory = Lazy::<u8, Time>::from_array(array![1]).erase();
    let all = [Formats::new().open(&path)?, tiles.erase(), in_memory];
    let all = Dataset::from_rows(all.map(|array| Row { array }))?;

    let error = assert_refused(holding(&all), ErrorKind::Unsaveable, "only a `Portable` source");
    assert_eq!(error.field(), Some("array"));
    let back = held::<Row>(&holding(&all.head(2)?)?, &Registry::new().source::<Ramp>())?;
    assert_eq!(back.row(0)?.array.load()?, array![1.5_f32, 2.5].into());
    assert_eq!(back.row(1)?.array.load()?, Array1::from_iter(0..8).into());
    Ok(())
}

fn varied(calls: &Dataset<Call>) -> Result<Deferred<Call>> {
    let calls = calls.defer_as("calls").couple(|c| c.score.set(c.score.call(DOUBLE)))?;
    let plan = calls.join(&calls.head(3)?, |a, b| a.site.eq(b.site) & a.score.le(b.score))?;
    let merged = calls.merge(&calls, &plan)?.consume(|(call, _)| call.score)?;
    let left = merged.distinct_by(|(call, _)| call.id)?.project(|(call, _)| call)?;
    let sites = left.filter(|c| c.site.ne("tor") & c.end.gt(0.5))?.partition(|c| c.site)?;
    sites.flatten(|site| site.rows.each(|rows| rows.sort_by(|c| c.score)?.head(1)))
}

#[test]
fn a_chain_replays_in_another_process() -> Result {
    const FOLDER: &str = "PATCHFRAME_TEST_CHAIN";
    if let Some(folder) = std::env::var_os(FOLDER).map(std::path::PathBuf::from) {
        let text = std::fs::read_to_string(folder.join("chain.json"))?;
        let chain = Chain::<Call>::from_json(&text, &Registry::new().function(DOUBLE))?;
        let result = chain.bind("calls", &calls())?.replay()?.collect()?;
        return Ok(std::fs::write(folder.join("rows"), format!("{:?}", rows(&result)))?);
    }
    let (folder, chain) = (tempfile::tempdir()?, varied(&calls())?);
    let text = chain.chain()?.to_json()?;
    assert!(!text.contains("fen"), "the rows are not part of the chain");
    std::fs::write(folder.path().join("chain.json"), text)?;
    let child = std::process::Command::new(std::env::current_exe()?)
        .args(["--exact", "deferred::saved::a_chain_replays_in_another_process"])
        .env(FOLDER, folder.path())
        .output()?;
    assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stdout));
    assert_eq!(chain.collect()?.labels()?, [1, 4]);
    let expected = format!("{:?}", rows(&chain.collect()?));
    assert_eq!(std::fs::read_to_string(folder.path().join("rows"))?, expected);
    Ok(())
}

#[test]
fn a_chain_refuses_unknown_code_other_rows_and_other_versions() -> Result {
    let (text, registry) =
        (varied(&calls())?.chain()?.to_json()?, Registry::new().function(DOUBLE));
    let open = Chain::<Call>::from_json;
    assert_refused(open(&text, &Registry::new()), ErrorKind::Unsupported, "`test.double` is not");
    let other = Registry::new().function(Function::<f64, i64>::new("test.double", |_| 0));
    assert_refused(open(&text, &other), ErrorKind::SchemaMismatch, "takes (f64), not (i64)");
    let newer = text.replace("\"version\":1", "\"version\":2");
    assert_refused(open(&newer, &registry), ErrorKind::Unsupported, "version 2");
    let mistyped = Chain::<Holder<Call>>::from_json(&text, &registry);
    assert_refused(mistyped, ErrorKind::SchemaMismatch, "no field `rows`");

    let chain = open(&text, &registry)?;
    assert_refused(chain.replay(), ErrorKind::InvalidArgument, "`calls` is not bound");
    assert_refused(chain.bind("cals", &calls()), ErrorKind::InvalidArgument, "among calls");
    let renamed = calls().erase()?.rename([("score", "rank")])?;
    assert_refused(chain.bind("calls", &renamed), ErrorKind::SchemaMismatch, "rank: i64");
    let twice = calls().defer_as("a").concat_columns(&calls().defer_as("a"))?;
    assert_refused(twice.chain(), ErrorKind::Conflict, "two inputs");
    Ok(())
}

#[test]
fn a_deep_expression_with_shared_parts_is_saved_in_linear_size() -> Result {
    let shared =
        calls().defer().filter(|c| (0..14).fold(c.score, |sum, _| sum + sum).gt(100_000))?;
    assert!(shared.chain()?.to_json()?.len() < 4000);
    assert_eq!(replayed(&shared, &calls())?.labels()?, [2, 3]);
    let deep = calls().defer().filter(|c| (0..400).fold(c.score, |sum, _| sum + 1).gt(405))?;
    assert_eq!(replayed(&deep, &calls())?.labels()?, [2, 3]);
    Ok(())
}

/// Each copy of `whole` in which one number, text or list is damaged.
fn damaged(whole: &Json) -> Vec<Json> {
    let (mut pending, mut copies) = (vec![String::new()], Vec::new());
    while let Some(path) = pending.pop() {
        let wrong: Vec<Json> = match whole.pointer(&path).unwrap() {
            _ if path.ends_with("/identity") => Vec::new(),
            Json::Object(items) => {
                pending.extend(items.keys().map(|key| format!("{path}/{key}")));
                Vec::new()
            }
            Json::Array(items) => {
                pending.extend((0..items.len()).map(|at| format!("{path}/{at}")));
                vec![items.iter().skip(1).cloned().collect()]
            }
            Json::Number(number) => vec![99.into(), u8::from(number.as_u64() == Some(0)).into()],
            Json::String(text) if text.len() > 100 => vec![text[..text.len() / 8 * 4].into()],
            _ => Vec::new(),
        };
        for value in wrong {
            copies.push(whole.clone());
            *copies.last_mut().unwrap().pointer_mut(&path).unwrap() = value;
        }
    }
    copies
}

#[test]
fn a_damaged_chain_gives_an_error_or_rows_and_never_a_panic() -> Result {
    fn refusals<S: Schema>(text: &str, input: &str) -> usize {
        let registry = Registry::new().function(DOUBLE).source::<Ramp>();
        let run = |copy: &Json| -> Result {
            let chain = Chain::<S>::from_json(&copy.to_string(), &registry)?;
            let rows = chain.bind(input, &calls())?.replay()?.collect()?;
            rows.rows()?.try_for_each(|row| row.map(drop))
        };
        let errors = damaged(&serde_json::from_str(text).unwrap());
        let errors: Vec<_> = errors.iter().filter_map(|copy| run(copy).err()).collect();
        // This is what a panic that was caught becomes.
        assert!(!errors.iter().any(|error| error.message().contains("description is damaged")));
        errors.len()
    }
    assert!(refusals::<Call>(&varied(&calls())?.chain()?.to_json()?, "calls") > 50);
    assert!(refusals::<Everything>(&holding(&everything(&calls())?.head(1)?)?, "any") > 30);
    Ok(())
}
