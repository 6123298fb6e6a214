//! Windows joined to the boxes that they overlap, within each scene.

use crate::Outcome;
use patchframe::prelude::*;
use std::path::Path;
use std::time::Instant;

#[derive(Schema)]
struct Region {
    #[patchframe(index)]
    id: i64,
    scene: i64,
    y0: i64,
    y1: i64,
    x0: i64,
    x1: i64,
}

fn area(c: Cols<Region>) -> Expr<Slice<(Y, X)>> {
    Y::between(c.y0, c.y1).cross(X::between(c.x0, c.x1))
}

pub fn run(data: &Path) -> Result<Outcome> {
    let windows = Region::read_parquet(data.join("windows.parquet"))?;
    let boxes = Region::read_parquet(data.join("boxes.parquet"))?;

    let start = Instant::now();
    let plan = windows.join(&boxes, |w, b| w.scene.eq(b.scene) & area(w).overlaps(area(b)))?;
    let _arrow = plan.to_record_batch()?;
    let time = start.elapsed();

    let (left, right) = plan.column(|p| (p.left.label(), p.right.label()))?;
    Ok(Outcome::new(time, (left ^ right).sum()))
}
