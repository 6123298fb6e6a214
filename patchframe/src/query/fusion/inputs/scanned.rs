//! The blocks of a scan as a table.

use super::relation;
use crate::array::DType;
use crate::column::Wire;
use crate::dataset::Frame;
use crate::error::Result;
use crate::expr::Restriction;
use crate::query::Engine;
use crate::query::fusion::fused::Scanning;
use crate::query::fusion::names::Names;
use crate::query::fusion::places::{ROW_BITS, read_block};
use crate::query::fusion::relation::Relation;
#[cfg(feature = "cluster")]
use crate::query::fusion::remote::SentRows;
use crate::query::fusion::source::{Job, RowSource};
use crate::schema::{Column, Kind};
use crate::tables::scan::{Blocks, Pieces, Scan};
use arrow_array::UInt64Array;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_schema::DataType;
use std::sync::{Arc, OnceLock};

pub fn scan(scan: &Scan, outline: Arc<Frame>, engine: Engine, names: &Names) -> Result<Relation> {
    let sizes =
        scan.blocks.sizes().into_iter().map(|size| size.map_or_else(OnceLock::new, OnceLock::from));
    let sizes: Vec<_> = sizes.collect();
    let starts = vec![OnceLock::new(); sizes.len()];
    let source =
        Arc::new(Scanned { blocks: scan.blocks.clone(), columns: scan.wires.len(), sizes, starts });
    let (kind, counting) = (Kind::Number(DType::U64), source.clone());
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
    relation((&scan.name, outline), wires, source, Some(engine), names)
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

impl RowSource for Arc<Scanned> {
    fn rows(&self) -> Option<usize> {
        self.sizes.iter().map(|size| size.get().copied()).sum()
    }

    fn jobs(&self, columns: &[usize], restrictions: &[Restriction]) -> Result<Vec<Job>> {
        let columns = Arc::<[usize]>::from(columns);
        let job = |block: usize| -> Job {
            let (scanned, columns) = (self.clone(), columns.clone());
            Box::new(move || Ok(scanned.clone().read(block, &columns)))
        };
        Ok(self.matching(restrictions).into_iter().map(job).collect())
    }

    fn scanning(&self, columns: &[usize], restrictions: &[Restriction]) -> Option<Scanning> {
        let (stored, has_places) = self.blocks.coded().map(|_| self.stored(columns))?;
        let (blocks, numbers) = (self.blocks.clone(), self.matching(restrictions));
        Some(Scanning { blocks, numbers, columns: stored.into(), has_places })
    }

    #[cfg(feature = "cluster")]
    fn parts(
        &self,
        columns: &[usize],
        restrictions: &[Restriction],
        most: usize,
    ) -> Result<Vec<SentRows>> {
        let (blocks, (stored, has_places)) = (self.matching(restrictions), self.stored(columns));
        let part = |numbers: &[usize]| {
            let table = Box::new(self.blocks.recipe(numbers)?);
            Ok(SentRows::Blocks {
                table,
                numbers: numbers.into(),
                columns: stored.into(),
                has_places,
            })
        };
        blocks.chunks(blocks.len().div_ceil(most).max(1)).map(part).collect()
    }
}
