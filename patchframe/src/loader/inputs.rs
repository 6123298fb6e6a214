//! The rows that a loader draws from, and the columns that it takes of them.

use super::Draw;
use super::fingerprint::Fingerprint;
use super::worker::{Make, Worker};
use crate::column::{Arrays, Data, Pooled};
use crate::dataset::{Bound, Dataset, Frame};
use crate::dims::Axis;
use crate::error::{Result, bail};
use crate::expr::{Cols, Func, Selection};
use crate::schema::internal::BatchReader;
use crate::schema::{Column, Kind, Labels, Schema, Windowing};
use std::sync::Arc;

/// One or more datasets, whose rows are counted end to end.
#[derive(Default)]
pub struct Inputs {
    parts: Vec<Input>,
    /// The kind of each column that holds arrays.
    arrays: Vec<Kind>,
    /// The array columns that only tell labels where they lie.
    unread: Vec<usize>,
}

struct Input {
    frame: Arc<Frame>,
    start: u32,
    selected: Bound,
    /// The array columns that can be known without reading samples or running the user's code.
    foreseeable: Bound,
}

impl Inputs {
    /// The feed, and how to make a typed batch of it.
    pub fn of<'a, S: Schema, F: Selection>(
        datasets: impl IntoIterator<Item = (&'a Dataset<S>, impl FnOnce(Cols<S>) -> F)>,
    ) -> Result<(Self, Make<F::Batch>)> {
        let bind = |(dataset, fields): (&Dataset<S>, _)| {
            Ok((dataset.state.frame.clone(), dataset.bind(fields)?))
        };
        let inputs = Self::new(datasets.into_iter().map(bind).collect::<Result<_>>()?)?;
        let names = inputs.parts[0].selected.fields.clone();
        let make = move |draws: &[Draw], worker: &mut Worker| {
            worker.stack(draws, |columns, stacker| {
                F::stack(&mut BatchReader::new(&names, columns, stacker))
            })
        };
        Ok((inputs, Arc::new(make)))
    }

    fn new(bound: Vec<(Arc<Frame>, Bound)>) -> Result<Self> {
        let Some((frame, selected)) = bound.first() else {
            bail!(InvalidArgument, "there are no datasets to mix");
        };
        let kinds: Vec<_> =
            frame.evaluate(selected, Some(&[]))?.into_iter().map(|c| c.kind).collect();
        let is_array = |kind: &Kind| matches!(kind, Kind::Array(_));
        let is_cheap =
            |at: usize| bound.iter().all(|(_, selected)| !selected.nodes[at].is_costly());
        let is_unread = |at: &usize| *selected.nodes[*at].func() == Func::Unread;
        let (unread, mut cheap): (_, Vec<_>) = (0..kinds.len()).partition(is_unread);
        cheap.retain(|&at| is_array(&kinds[at]) && is_cheap(at));
        let arrays = kinds.into_iter().filter(is_array).collect();
        let mut inputs = Self { parts: Vec::new(), arrays, unread };
        for (frame, selected) in bound {
            Labels::check_count(inputs.len() + frame.len())?;
            let column = |&at: &usize| (selected.nodes[at].clone(), selected.fields[at].clone());
            let (nodes, fields) = cheap.iter().map(column).unzip();
            let (start, foreseeable) = (inputs.len() as u32, Bound { nodes, fields });
            inputs.parts.push(Input { frame, start, selected, foreseeable });
        }
        Ok(inputs)
    }

    pub fn len(&self) -> usize {
        self.parts.last().map_or(0, |last| last.start as usize + last.frame.len())
    }

    pub fn array_fields(&self) -> usize {
        self.arrays.len()
    }

    /// False if the types show that no array has this dimension.
    pub fn may_have(&self, dim: &str) -> bool {
        self.arrays.iter().any(|kind| match kind {
            Kind::Array(Some(array)) => array.dims.iter().any(|axis| axis.dim == dim),
            _ => true,
        })
    }

    /// Whether any field is `padded` along this dimension.
    pub fn pads(&self, dim: &str) -> bool {
        let mut nodes = self.parts.iter().take(1).flat_map(|part| &part.selected.nodes);
        nodes.any(|node| matches!(node.func(), Func::Padded(own) if own == dim))
    }

    pub fn unread(&self) -> &[usize] {
        &self.unread
    }

    /// Whether a selected column is the rows' planned window, or is made from it.
    pub fn is_planned(&self, column: usize) -> bool {
        self.parts.iter().any(|Input { frame, selected, .. }| {
            frame.windowing(&selected.fields[column], &selected.nodes[column])
                == Some(Windowing::Planned)
        })
    }

    /// What errors call a selected column.
    pub fn name(&self, column: usize) -> &str {
        self.parts[0].selected.fields.get(column).map_or("", |field| field.name())
    }

    /// The dimensions of the first array, if its type shows them.
    pub fn first_dims(&self) -> Option<&[Axis]> {
        match self.arrays.first()? {
            Kind::Array(Some(array)) => Some(&array.dims),
            _ => None,
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(self.parts.iter().map(|part| (&*part.frame, &part.selected)))
    }

    /// The row's index value, as text.
    pub fn label(&self, row: u32) -> String {
        let (part, row) = self.locate(row);
        self.parts[part].frame.labels.text(row as usize)
    }

    /// The row's label, as errors give it.
    pub fn quoted(&self, row: u32) -> String {
        let (part, row) = self.locate(row);
        self.parts[part].frame.labels.quoted(row as usize)
    }

    /// Bytes that name the row wherever it stands in its dataset.
    pub fn subject(&self, row: u32) -> Vec<u8> {
        [&(self.locate(row).0 as u32).to_le_bytes(), self.label(row).as_bytes()].concat()
    }

    /// The selected columns at these rows.
    pub fn evaluate(&self, rows: &[u32]) -> Result<Vec<Column>> {
        self.gather(rows, |part| &part.selected)
    }

    /// The array columns at these rows, as far as they are cheap to know.
    pub fn arrays(&self, rows: &[u32]) -> Result<Vec<Column>> {
        self.gather(rows, |part| &part.foreseeable)
    }

    fn locate(&self, row: u32) -> (usize, u32) {
        let part = self.parts.partition_point(|part| part.start <= row) - 1;
        (part, row - self.parts[part].start)
    }

    fn gather(&self, rows: &[u32], which: fn(&Input) -> &Bound) -> Result<Vec<Column>> {
        let evaluate = |part: &Input, rows: &[u32]| part.frame.evaluate(which(part), Some(rows));
        if self.parts.len() == 1 || rows.is_empty() {
            return evaluate(&self.parts[0], rows);
        }
        // Each part is evaluated at its own rows, and the results are put back in order.
        let mut sorted: Vec<_> = rows.iter().map(|&row| self.locate(row)).zip(0..).collect();
        sorted.sort_unstable();
        let (mut pieces, mut places) = (Vec::new(), vec![0; rows.len()]);
        for run in sorted.chunk_by(|a, b| a.0.0 == b.0.0) {
            let own: Vec<_> = run.iter().map(|((_, row), _)| *row).collect();
            pieces.push(evaluate(&self.parts[run[0].0.0], &own)?);
        }
        (0..).zip(&sorted).for_each(|(place, &(_, at))| places[at] = place);
        let places = places.into();
        let column = |at: usize| {
            let pieces: Vec<_> =
                pieces.iter().map(|columns| without_catalogue(&columns[at])).collect();
            Column::concat(&pieces.iter().collect::<Vec<_>>())?.take(&places)
        };
        (0..pieces[0].len()).map(column).collect()
    }
}

/// The same values, pointing at no more items than they use, so that joining them is cheap.
fn without_catalogue(column: &Column) -> Column {
    let data = match &column.data {
        Data::Arrays(_) => {
            let cells: Vec<_> = (0..column.len()).map(|row| column.cell(row)).collect();
            Data::Arrays(Arrays::collect(&cells))
        }
        Data::Datasets(Pooled { at, pool }) => {
            let mut used = Vec::new();
            let mut key = |at: u32| {
                used.push(pool[at as usize].clone());
                used.len() as u32 - 1
            };
            Data::Datasets(Pooled {
                at: at.iter().map(|at| at.map(&mut key)).collect(),
                pool: used.into(),
            })
        }
        _ => return column.clone(),
    };
    Column { kind: column.kind.clone(), data }
}
