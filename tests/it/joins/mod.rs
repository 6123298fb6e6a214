//! Joins, merge, stacking and collisions.

mod collisions;
mod equality;
mod measured;
mod merge;
mod oracle;
mod overlap;
mod polygons;
mod stacking;

use patchframe::prelude::*;
use patchframe::schema::Side;

#[derive(Schema, Clone, Debug, PartialEq)]
struct Keyed {
    #[patchframe(index)]
    name: String,
    k: Option<i64>,
}

/// Rows written as `"a=1 b=null"`.
fn parsed<T: std::str::FromStr>(rows: &str) -> impl Iterator<Item = (String, Option<T>)> {
    let cells = rows.split_whitespace().filter_map(|row| row.split_once('='));
    cells.map(|(name, value)| (name.to_owned(), value.parse().ok()))
}

fn keyed(rows: &str) -> Result<Dataset<Keyed>> {
    Dataset::from_rows(parsed(rows).map(|(name, k)| Keyed { name, k }))
}

/// A plan's rows as `"a:p b:null"`.
fn pairs<P: Schema<Root = JoinPlan<L, R>>, L: Side, R: Side>(plan: &Dataset<P>) -> Result<String> {
    let rows = plan.erase()?.values(|c| {
        let side = |name| c.col::<Option<patchframe::schema::AnyValue>>(name);
        (side("left"), side("right"))
    })?;
    let text = |side: Option<_>| side.map_or("null".into(), |label| format!("{label}"));
    let rows = rows.map(|row| row.map(|(left, right)| format!("{}:{}", text(left), text(right))));
    Ok(rows.collect::<Result<Vec<_>>>()?.join(" "))
}

/// Runs `work` with this many threads.
pub fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
