//! Scans and rows in memory, as batches with a last column that gives each row's place.

use super::kernel::caught;
use super::places::{ROW_BITS, read_block};
use super::relation::{Names, OrderKey, Relation, Wired};
use super::source::{Feed, Job, Table};
use crate::array::DType;
#[cfg(feature = "cluster")]
use crate::cluster::errand::Errand;
use crate::dataset::Frame;
use crate::error::Result;
use crate::expr::Restriction;
use crate::query::Engine;
use crate::schema::column::Wire;
use crate::schema::{Column, Kind};
use crate::store::arrow::compact;
use crate::store::scan::{Blocks, PIECE_ROWS, Piece, Pieces, Scan};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, UInt32Array, UInt64Array};
use arrow_schema::{DataType, Field, Schema};
use datafusion::common::TableReference;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::LogicalPlanBuilder;
use std::sync::{Arc, OnceLock};

/// `wires` has one for each field, one for any labels that are stored apart, and one for places.
fn relation(
    (name, outline): (&str, Arc<Frame>),
    wires: Vec<Wire>,
    feed: impl Feed,
    counted: Option<Engine>,
    names: &Names,
) -> Result<Relation> {
    let fields = outline.fields.len();
    let hint = |at: usize| outline.fields.get(at).map_or("row", |field| field.name());
    let wired = |(at, wire)| Wired { name: names.fresh(hint(at)), wire };
    let mut columns: Vec<_> = wires.into_iter().enumerate().map(wired).collect();
    let field = |column: &Wired| Field::new(&column.name, column.wire.data_type.clone(), true);
    let table = Table::new(Schema::new(Vec::from_iter(columns.iter().map(field))), feed, counted);
    let plan = LogicalPlanBuilder::scan(
        TableReference::bare(name),
        provider_as_source(Arc::new(table)),
        None,
    );
    let labels = Some(columns[outline.index.unwrap_or(fields)].clone());
    let order = Vec::from_iter(columns.pop().map(|column| OrderKey { column, descends: false }));
    columns.truncate(fields);
    Ok(Relation {
        plan: plan.and_then(|it| it.build()).map_err(caught)?,
        outline,
        columns,
        labels,
        order,
        names: names.clone(),
    })
}

/// A copy of these rows that shares no buffer, since DataFusion counts a shared one in every batch.
pub fn copied(array: &ArrayRef, rows: &UInt32Array) -> Result<ArrayRef> {
    Ok(compact(&arrow_select::take::take(array, rows, None)?)?)
}

pub fn rows(
    frame: &Arc<Frame>,
    name: &str,
    travels: bool,
    counted: Option<Engine>,
    names: &Names,
) -> Result<Relation> {
    let places = |array: &ArrayRef| -> UInt32Array {
        array.as_primitive::<UInt64Type>().unary(|row| row as u32)
    };
    let (mut fed, mut wires) = (Frame::clone(frame), Vec::new());
    for column in &mut fed.columns {
        wires.push(match Wire::like(column) {
            Some(wire) if wire.is_plain() => wire,
            Some(wire) if travels => {
                *column = Column::plain(Kind::Other(wire.data_type.clone()), Wire::encode(column)?);
                wire
            }
            // Any other cell goes as its row's number.
            _ => {
                let (kind, column) = (column.kind.clone(), column.clone());
                Wire::local(kind, DataType::UInt64, move |array| column.take(&places(array)))
            }
        });
    }
    let labels = frame.labels.clone();
    wires.push(Wire::local(labels.kind(), DataType::UInt64, move |array| {
        labels.take(&places(array))
    }));
    relation((name, frame.for_rehearsal()?.into()), wires, Arc::new(fed), counted, names)
}

impl Feed for Arc<Frame> {
    fn rows(&self) -> Option<usize> {
        Some(self.len())
    }

    fn jobs(&self, columns: &[usize], restrictions: &[Restriction]) -> Result<Vec<Job>> {
        let rows =
            self.candidates(restrictions)?.unwrap_or_else(|| (0..self.len() as u32).collect());
        let (rows, columns) = (UInt32Array::from(rows), Arc::<[usize]>::from(columns));
        let job = |start: usize| -> Job {
            let rows = rows.slice(start, PIECE_ROWS.min(rows.len() - start));
            let (frame, columns) = (self.clone(), columns.clone());
            Box::new(move || {
                let array = |&at: &usize| match frame.columns.get(at).map(|it| (it, it.array())) {
                    Some((_, Ok(array))) => copied(array, &rows),
                    other => {
                        let is_present =
                            |row: u32| !other.as_ref().is_some_and(|it| it.0.is_null(row as usize));
                        Ok(Arc::new(rows.unary_opt(|row| is_present(row).then_some(row.into()))
                            as UInt64Array) as _)
                    }
                };
                let piece = Piece {
                    rows: rows.len(),
                    arrays: columns.iter().map(array).collect::<Result<_>>()?,
                };
                Ok(Box::new(std::iter::once(Ok(piece))))
            })
        };
        Ok((0..rows.len()).step_by(PIECE_ROWS).map(job).collect())
    }

    #[cfg(feature = "cluster")]
    fn errands(
        &self,
        columns: &[usize],
        restrictions: &[Restriction],
        most: usize,
    ) -> Result<Vec<Errand>> {
        let mut jobs = self.jobs(columns, restrictions)?.into_iter();
        let size = jobs.len().div_ceil(most).max(1);
        let count = jobs.len().div_ceil(size);
        let run = |job: Job| job().unwrap_or_else(crate::store::scan::failing);
        (0..count).map(|_| Errand::rows(jobs.by_ref().take(size).flat_map(run))).collect()
    }
}

pub fn scan(scan: &Scan, outline: Arc<Frame>, engine: Engine, names: &Names) -> Result<Relation> {
    let sizes =
        scan.blocks.sizes().into_iter().map(|size| size.map_or_else(OnceLock::new, OnceLock::from));
    let sizes: Vec<_> = sizes.collect();
    let starts = vec![OnceLock::new(); sizes.len()];
    let feed =
        Arc::new(Scanned { blocks: scan.blocks.clone(), columns: scan.wires.len(), sizes, starts });
    let (kind, counting) = (Kind::Number(DType::U64), feed.clone());
    let labels = Wire::local(kind.clone(), DataType::UInt64, move |places| {
        let label = |place: u64| {
            counting
                .start((place >> ROW_BITS) as usize)
                .map(|start| start + place % (1 << ROW_BITS))
        };
        let labels: UInt64Array = places.as_primitive::<UInt64Type>().try_unary(label)?;
        Ok(Column::plain(kind.clone(), Arc::new(labels)))
    });
    let wires = scan.wires.iter().cloned().chain([labels]).collect();
    relation((&scan.name, outline), wires, feed, Some(engine), names)
}

struct Scanned {
    blocks: Arc<dyn Blocks>,
    /// Those that the blocks have, which is all but the places.
    columns: usize,
    /// The rows of each block, once known.
    sizes: Vec<OnceLock<usize>>,
    /// The rows before each block, once asked for.
    starts: Vec<OnceLock<u64>>,
}

impl Scanned {
    fn start(&self, block: usize) -> Result<u64> {
        let known = (0..=block).rev().find_map(|at| Some((at, *self.starts[at].get()?)));
        let (from, mut start) = known.unwrap_or((0, 0));
        for at in from..block {
            start += match self.sizes[at].get() {
                Some(&size) => size,
                None => {
                    self.blocks.read(at, &[])?.map(|piece| Ok(piece?.rows)).sum::<Result<_>>()?
                }
            } as u64;
            _ = self.starts[at + 1].set(start);
        }
        Ok(start)
    }

    /// Those of `columns` that the blocks have, and whether the places follow them.
    fn stored<'a>(&self, columns: &'a [usize]) -> (&'a [usize], bool) {
        columns.strip_suffix(&[self.columns]).map_or((columns, false), |stored| (stored, true))
    }

    fn matching(&self, restrictions: &[Restriction]) -> Vec<usize> {
        let may_match = |&at: &usize| restrictions.iter().all(|it| self.blocks.may_hold(at, it));
        (0..self.sizes.len()).filter(may_match).collect()
    }

    fn read(self: Arc<Self>, block: usize, columns: &[usize]) -> Pieces {
        let (stored, has_places) = self.stored(columns);
        let mut pieces = read_block(&*self.blocks, block, stored, has_places.then_some(block));
        let mut rows = Some(0);
        Box::new(std::iter::from_fn(move || {
            let piece = pieces.next();
            match &piece {
                Some(piece) => {
                    rows = rows.zip(piece.as_ref().ok()).map(|(rows, it)| rows + it.rows)
                }
                None => rows.into_iter().for_each(|rows| _ = self.sizes[block].set(rows)),
            }
            piece
        }))
    }
}

impl Feed for Arc<Scanned> {
    fn rows(&self) -> Option<usize> {
        self.sizes.iter().map(|size| size.get().copied()).sum()
    }

    fn jobs(&self, columns: &[usize], restrictions: &[Restriction]) -> Result<Vec<Job>> {
        let columns = Arc::<[usize]>::from(columns);
        let job = |block: usize| -> Job {
            let (scanned, columns) = (self.clone(), columns.clone());
            Box::new(move || Ok(scanned.read(block, &columns)))
        };
        Ok(self.matching(restrictions).into_iter().map(job).collect())
    }

    #[cfg(feature = "cluster")]
    fn errands(
        &self,
        columns: &[usize],
        restrictions: &[Restriction],
        most: usize,
    ) -> Result<Vec<Errand>> {
        let (blocks, (stored, has_places)) = (self.matching(restrictions), self.stored(columns));
        let errand = |numbers: &[usize]| {
            let table = self.blocks.recipe(numbers)?;
            let table = Box::new(table);
            Ok(Errand::Read { table, numbers: numbers.into(), columns: stored.into(), has_places })
        };
        blocks.chunks(blocks.len().div_ceil(most).max(1)).map(errand).collect()
    }
}
