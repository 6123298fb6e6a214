//! Tables that are read only when a chain runs, a block of rows at a time.

#[cfg(feature = "query")]
mod coded;
mod files;

#[cfg(feature = "query")]
pub use coded::{CodedBlocks, CodedPiece, Values};
pub(crate) use files::scan;

use crate::column::Wire;
use crate::dataset::{Frame, Op, Recordable, State};
use crate::error::{Result, bail, ensure};
use crate::expr::Restriction;
use crate::expr::eval::comparator;
use crate::limits;
use crate::schema::{Column, Identity, Labels};
use crate::util::parallel;
use arrow_array::ArrayRef;
use std::fmt;
use std::sync::Arc;

/// The rows that are decoded at once: few enough to stay in a core's cache.
pub const PIECE_ROWS: usize = 8192;

/// Consecutive rows of the columns that were asked for.
pub struct Piece {
    pub rows: usize,
    pub arrays: Vec<ArrayRef>,
}

pub type Pieces = Box<dyn Iterator<Item = Result<Piece>> + Send>;

#[cfg(feature = "query")]
pub fn failing(error: crate::Error) -> Pieces {
    Box::new(std::iter::once(Err(error)))
}

/// Some blocks of a table, for another process to open.
#[cfg(feature = "cluster")]
#[derive(serde::Serialize, serde::Deserialize)]
pub enum SentBlocks {
    Files(files::SentFiles),
    Saved(crate::store::saved::scan::SentSaved),
}

#[cfg(feature = "cluster")]
impl SentBlocks {
    /// Those blocks alone, numbered from 0. A file that has changed is an error.
    pub fn open(self, registry: &crate::Registry) -> Result<Box<dyn Blocks>> {
        match self {
            Self::Files(recipe) => recipe.open(registry),
            Self::Saved(recipe) => recipe.open(),
        }
    }
}

/// A table in parts that can be read apart from one another.
pub trait Blocks: Send + Sync {
    /// The rows of each block, where that is known without reading it.
    fn sizes(&self) -> Vec<Option<usize>>;

    /// `columns` are in order. Errors name the file.
    fn read(&self, block: usize, columns: &[usize]) -> Result<Pieces>;

    /// The same blocks, if they can give codes in place of text and pass over rows.
    #[cfg(feature = "query")]
    fn coded(&self) -> Option<&dyn CodedBlocks> {
        None
    }

    /// False only if no row of the block meets `restriction`.
    fn may_hold(&self, block: usize, restriction: &Restriction) -> bool;

    /// Text that is equal only for the same rows, unless that cannot be told or a file has changed.
    fn version(&self) -> Option<String>;

    #[cfg(feature = "cluster")]
    fn recipe(&self, blocks: &[usize]) -> Result<SentBlocks>;
}

/// Whether a value from `least` to `most`, which are one row each, may meet `restriction`.
pub fn spans(least: &Column, most: &Column, restriction: &Restriction) -> Result<bool> {
    let Restriction { values, .. } = restriction;
    let order = comparator(&Column::concat(&[least, most, values])?, false)?;
    Ok((2..2 + values.len()).any(|value| {
        (!restriction.sets_ceiling() || order(0, value).is_le())
            && (!restriction.sets_floor() || order(value, 1).is_le())
    }))
}

/// The first step of a chain that starts from files.
#[derive(Clone)]
pub struct Scan {
    pub name: String,
    /// All of the dataset but its rows.
    pub outline: Arc<Frame>,
    /// One for each field, and then one for the labels if they are stored apart.
    pub wires: Vec<Wire>,
    pub blocks: Arc<dyn Blocks>,
}

impl Scan {
    pub fn record(self, identity: Identity) -> Result<State> {
        State::record(Arc::new(self), &[], identity)
    }

    /// The column that holds the labels, unless they count the rows.
    pub fn labels(&self) -> Option<usize> {
        let fields = self.outline.fields.len();
        self.outline.index.or((self.wires.len() > fields).then_some(fields))
    }
}

impl Op for Scan {
    fn run(&self, _: &[&Frame]) -> Result<Frame> {
        let (sizes, all) = (self.blocks.sizes(), Vec::from_iter(0..self.wires.len()));
        let (promised, most) = (sizes.iter().flatten().sum::<usize>(), limits::ROWS);
        ensure!(promised <= most, Limit, "{promised} rows pass the limit of {most}");
        let read = |block| self.blocks.read(block, &all)?.collect::<Result<Vec<_>>>();
        let blocks = parallel::try_map(0..sizes.len(), read)?;
        let pieces = || blocks.iter().flatten();
        let column = |(at, wire): (usize, &Wire)| {
            wire.join(&pieces().map(|piece| &*piece.arrays[at]).collect::<Vec<_>>())
        };
        let mut columns = parallel::try_map(self.wires.iter().enumerate(), column)?;
        let labels = match self.labels() {
            Some(at) => Labels::new(None, columns[at].clone()),
            None => Labels::counting(pieces().map(|piece| piece.rows).sum())?,
        };
        columns.truncate(self.outline.fields.len());
        self.outline.filled(columns, &labels)
    }

    fn rehearse(&self, _: &[&Frame]) -> Result<Frame> {
        self.outline.for_rehearsal()
    }

    fn describe(&self, _: &[&Frame]) -> String {
        format!("scan({})", self.name)
    }
}

impl Recordable for Scan {
    fn name(&self) -> &'static str {
        "scan"
    }

    fn arguments(&self) -> Result<serde_json::Value> {
        bail!(Unsaveable, "a scan cannot be saved; `persist` it first")
    }

    fn check_saveable(&self) -> Result {
        self.arguments().map(drop)
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&[]))
    }
}
