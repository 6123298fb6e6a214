//! The files that a partition reads, and their versions.

use crate::deferred::stored::session;
use crate::error::Result;
use crate::expr::Node;
use crate::expr::eval::Evaluator;
use crate::formats::references::{Sampling, may_link};
use crate::io::place;
use crate::io::storage::{Age, Recorded};
use crate::schema::Kind;
use crate::source::{AnyLazy, Item, ItemKey};
use crate::task::Task;
use crate::tiles;
use crate::util::parallel;
use crate::util::url::is_url;
use arrow_array::UInt32Array;
use hashbrown::HashSet;
use std::collections::BTreeSet;
use std::path::Path;

/// The expressions of arrays that are read, among those known without reading any, in order.
pub fn arrays(task: &Task) -> Vec<&Node> {
    let mut none =
        Evaluator::new(&task.columns, None, task.len()).on(UInt32Array::from(Vec::<u32>::new()));
    let (mut pending, mut arrays): (Vec<_>, _) = (task.nodes.iter().rev().collect(), Vec::new());
    while let Some(node) = pending.pop() {
        if node.is_costly() {
            pending.extend(node.inputs().iter().rev());
        } else if none.evaluate(node).is_ok_and(|it| matches!(it.kind, Kind::Array(_))) {
            arrays.push(node);
        }
    }
    arrays
}

/// A line for each file that the task reads, which changes when the file does. Of a Zarr array or
/// an archive, those are the chunks or the tiles in view.
pub fn versions(task: &Task) -> Result<Vec<String>> {
    let items = session::items_of(task)?;
    let (mut paths, mut composite) = (BTreeSet::new(), HashSet::new());
    for item in &items {
        match item.key() {
            ItemKey::Path(path) if !place::is_dir(path) => {
                paths.insert(path.clone());
                composite.extend(may_link(item.descriptor()).then(|| item.address()));
            }
            ItemKey::Path(_) => _ = composite.insert(item.address()),
            _ => composite.extend((item.source().name() == tiles::NAME).then(|| item.address())),
        }
    }
    // The run meets a failure again, and names its row.
    let mut faults = BTreeSet::new();
    let mut note = |found: Result| faults.extend(found.err().map(|error| error.to_string()));
    let mut add = |path: &Path| _ = paths.insert(path.to_owned());
    let is_composite = |item: &Item| composite.contains(&item.address());
    // Any expression may look at a header.
    items.iter().filter(|it| is_composite(it)).for_each(|item| note(item.files(None, &mut add)));
    let cells = if composite.is_empty() { Vec::new() } else { cells(task, &items) };
    for cell in cells.iter().filter(|cell| cell.item.origins().any(is_composite)) {
        note(cell.resolve().and_then(|view| cell.item.files(Some(&view.region), &mut add)));
    }
    for cell in opened(task) {
        note(cell.resolve().and_then(|view| cell.item.files(Some(&view.region), &mut add)));
    }
    let paths: Vec<_> = paths.into_iter().collect();
    let lines = || parallel::map(&paths, |path| version(path));
    let lines = place::on_io_threads(paths.iter().any(|path| is_url(path)), lines);
    Ok(lines.into_iter().chain(faults).collect())
}

/// The arrays that the task makes from paths, which none of its columns holds.
fn opened(task: &Task) -> Vec<AnyLazy> {
    let mut evaluator = Evaluator::new(&task.columns, None, task.len());
    let nodes = task.nodes.iter().flat_map(Node::walk);
    let nodes = nodes.filter(|node| matches!(node.func(), crate::expr::Func::Open(_)));
    let columns = nodes.filter_map(|node| evaluator.evaluate(node).ok());
    columns.flat_map(|column| (0..column.len()).filter_map(move |row| column.cell(row))).collect()
}

/// The arrays that the task may read. Where that cannot be told, they are all of every item.
fn cells(task: &Task, items: &[Item]) -> Vec<AnyLazy> {
    let in_view = || {
        let is_nested = task.columns.iter().any(|it| matches!(it.kind, Kind::Dataset(_)));
        let (mut evaluator, mut cells) =
            (Evaluator::new(&task.columns, None, task.len()), Vec::new());
        for node in arrays(task) {
            let column = evaluator.evaluate(node).ok()?;
            cells.extend((0..column.len()).filter_map(|row| column.cell(row)));
        }
        (!is_nested).then_some(cells)
    };
    in_view().unwrap_or_else(|| items.iter().cloned().map(AnyLazy::whole).collect())
}

/// An absent file has one too, and so does one that cannot be asked after.
fn version(path: &Path) -> String {
    let version = place::stamp(path, Age::Fresh).and_then(|stamp| match stamp {
        // An object's version already stands for its content.
        Some(stamp) if is_url(path) => Ok(format!("{stamp:?}")),
        _ => Ok(format!("{:?}", Recorded::now(path, Sampling::Light)?)),
    });
    format!("{path:?} {version:?}")
}
