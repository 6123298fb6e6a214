//! Writes a field's arrays to a store, and leaves lazy cells in their place.

use crate::dataset::{Bound, Dataset, Frame};
use crate::dims::{Rate, Unit};
use crate::error::{Result, ensure};
use crate::expr::{Cols, Node, Selection, SelfContained};
use crate::schema::{Column, Identity, Kind, Schema};
use crate::source::{AnyLazy, ArrayInfo};
use parking_lot::Mutex;
use rayon::prelude::*;

/// Somewhere that [`offload`](Dataset::offload) can put arrays.
pub trait ArrayStore: Sync {
    /// Keeps `array`, which is whole and in memory, and gives a cell that reads it back with the same
    /// dimensions. `name` is new, and has only ASCII letters, digits, `_` and `-`.
    ///
    /// # Errors
    /// If it cannot be kept.
    fn put(&self, name: &str, array: &AnyLazy) -> Result<AnyLazy>;

    /// Removes what a `put` left, whole or not, because the offload has failed.
    ///
    /// # Errors
    /// If it cannot be removed.
    fn remove(&self, name: &str) -> Result;
}

impl<S: Schema> Dataset<S> {
    /// Writes the arrays of these fields, sliced or computed as their couplings say, to `store`.
    /// The fields then read from there, and lose their couplings.
    ///
    /// It runs on all cores, with one array in memory on each. Nothing in the store is overwritten.
    /// Each is a whole array there, so its samples count from zero.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    /// use patchframe::store::NpyStore;
    ///
    /// #[derive(Schema)]
    /// struct Clip { span: Slice<Time>, #[patchframe(slice_by = span)] samples: Lazy<u8, Time> }
    ///
    /// let (span, samples) = (Slice::new(Time(1)..Time(3))?, Lazy::from_array(array![1, 2, 3, 4]));
    /// let folder = tempfile::tempdir()?;
    /// let clips = Dataset::from_rows([Clip { span, samples }])?;
    /// let clips = clips.offload(|c| c.samples, &NpyStore::new(folder.path()))?;
    /// assert_eq!(clips.sources()[0].name(), "npy");
    /// assert_eq!(clips.row(0)?.samples.load()?, array![2, 3]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a field holds no arrays, or an array cannot be read or written. What was written is removed.
    pub fn offload<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
        store: &dyn ArrayStore,
    ) -> Result<Self> {
        let mut fields = self.selected_fields(fields)?;
        fields.sort_unstable();
        fields.dedup();
        let offload =
            Offload { input: self.frame(), store, run: Identity::mint()?, names: Mutex::default() };
        let frame = offload.run(&fields);
        if frame.is_err() {
            // The first failure is the one to report.
            offload.names.lock().iter().for_each(|name| _ = store.remove(name));
        }
        frame.map(Self::from_frame)
    }
}

struct Offload<'a> {
    input: &'a Frame,
    store: &'a dyn ArrayStore,
    run: Identity,
    names: Mutex<Vec<String>>,
}

impl Offload<'_> {
    fn run(&self, fields: &[usize]) -> Result<Frame> {
        let mut frame = self.input.clone();
        for field in fields.iter().map(|&at| &frame.fields[at]) {
            let (name, kind) = (&field.name, &field.kind);
            ensure!(
                matches!(kind, Kind::Array(_)),
                InvalidArgument,
                "`{name}` is `{kind}`, and only arrays are offloaded"
            );
        }
        let bound = frame.bind(&fields.iter().copied().map(Node::field).collect::<Vec<_>>())?;
        let rows = (0..frame.len()).into_par_iter().map(|row| self.row(&bound, fields, row));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        for (at, &field) in fields.iter().enumerate() {
            let cells = Column::of(rows.iter().map(|row| row[at].clone()))?;
            frame.columns[field] = Column { kind: frame.fields[field].kind.clone(), ..cells };
            frame.couplings.0.retain(|coupling| coupling.output != field);
        }
        frame.check_required()?;
        Ok(frame)
    }

    fn row(&self, bound: &Bound, fields: &[usize], row: usize) -> Result<Vec<Option<AnyLazy>>> {
        let columns = self.input.evaluate(bound, Some(&[row as u32]))?;
        let put = |(column, &field): (&Column, &usize)| {
            let name = &self.input.fields[field].name;
            let stem: String =
                name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(40).collect();
            let stored = column.cell(0).map(|cell| {
                self.put(format!("{stem}{field}-{:.12}-{row}", self.run.to_string()), &cell)
            });
            stored
                .transpose()
                .map_err(|error| self.input.name_row(error.in_field(name).at_position(row), None))
        };
        columns.iter().zip(fields).map(put).collect()
    }

    fn put(&self, name: String, cell: &AnyLazy) -> Result<AnyLazy> {
        let array = detached(cell)?;
        self.names.lock().push(name.clone());
        let stored = self.store.put(&name, &array)?;
        let (given, kept) = (array.info()?, stored.info()?);
        let same = given.dtype == kept.dtype
            && given.dims == kept.dims
            && array.shape()? == stored.shape()?;
        ensure!(
            same,
            Shape,
            "the store was given {array} along {:?}, and gave back {stored} along {:?}",
            given.dims,
            kept.dims
        );
        Ok(stored)
    }
}

/// The part in view as a whole array in memory, with its own rates, start time and georeferencing.
fn detached(cell: &AnyLazy) -> Result<AnyLazy> {
    let (array, resolved, whole) = (cell.load()?, cell.resolve()?, cell.info()?);
    let mut info = ArrayInfo { shape: array.shape().into(), chunks: None, ..whole.clone() };
    (info.gaps, info.overlaps) = Default::default();
    for (dim, scale) in &mut info.scales {
        let span = resolved.spans[*dim];
        if scale.unit != Unit::SECONDS {
            scale.origin = scale.position(span.start)?;
        }
        let units = scale.rate.units().saturating_mul(span.step as u64);
        scale.rate = Rate::new(scale.rate.samples(), units)?;
    }
    if let (Some(t), Ok(y), Ok(x)) = (&mut info.geotransform, whole.dim("y"), whole.dim("x")) {
        let (y, x) = (resolved.spans[y], resolved.spans[x]);
        for [origin, per_x, per_y] in t.as_chunks_mut().0 {
            *origin += x.start as f64 * *per_x + y.start as f64 * *per_y;
            (*per_x, *per_y) = (*per_x * x.step as f64, *per_y * y.step as f64);
        }
    }
    Ok(AnyLazy::in_memory(array, info))
}
