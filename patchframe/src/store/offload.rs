//! Writes a field's arrays to a store, and leaves lazy cells in their place.

use crate::array::{AnyArray, DType};
use crate::dataset::{Bound, Dataset, Frame};
use crate::deferred::Registry;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::expr::{Cols, Func, Node, Selection, SelfContained};
use crate::schema::{Column, Identity, Kind, Schema};
use crate::source::{AnyLazy, ArrayInfo, Mask, ReadContext};
use crate::transform::Steps;
use crate::transform::validity::unmarked;
use crate::util::parallel::{self, Stop};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Somewhere that [`offload`](Dataset::offload) can put arrays.
pub trait ArrayStore: Sync {
    /// Keeps `array`, which is whole and in memory, and gives a lazy array that reads it back with
    /// the same dimensions. `name` is new, and has only ASCII letters, digits, `_` and `-`.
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

/// A store that another process can make again, for [`offload_with`](Dataset::offload_with).
pub trait PortableStore: ArrayStore + Serialize + DeserializeOwned + 'static {
    /// What an executor knows it by.
    const NAME: &'static str;

    /// The sources that its lazy arrays read from, if they are not built in.
    fn registry() -> Registry {
        Registry::new()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoreRecipe {
    name: String,
    options: serde_json::Value,
}

impl StoreRecipe {
    pub fn of<T: PortableStore>(store: &T) -> Result<Self> {
        let options = serde_json::to_value(store);
        let options = options.map_err(|cause| Error::caused(ErrorKind::Unsaveable, cause))?;
        Ok(Self { name: T::NAME.into(), options })
    }
}

/// Where a job puts arrays.
pub(crate) struct Destination<'a> {
    pub store: &'a dyn ArrayStore,
    pub recipe: StoreRecipe,
    pub registry: Registry,
}

#[cfg(feature = "cluster")]
type Reopen = fn(&serde_json::Value) -> serde_json::Result<Box<dyn ArrayStore>>;

/// The stores that an executor knows.
#[cfg(feature = "cluster")]
#[derive(Clone, Debug)]
pub(crate) struct Stores(std::collections::BTreeMap<&'static str, Reopen>);

#[cfg(feature = "cluster")]
impl Stores {
    pub fn built_in() -> Self {
        #[cfg_attr(not(any(feature = "npy", feature = "zarr")), expect(unused_mut))]
        let mut stores = Self(Default::default());
        #[cfg(feature = "npy")]
        stores.add::<super::NpyStore>();
        #[cfg(feature = "zarr")]
        stores.add::<super::ZarrStore>();
        stores
    }

    pub fn add<T: PortableStore>(&mut self) {
        self.0.insert(T::NAME, |options| Ok(Box::new(T::deserialize(options)?)));
    }

    pub fn open(&self, StoreRecipe { name, options }: &StoreRecipe) -> Result<Box<dyn ArrayStore>> {
        let Some(reopen) = self.0.get(&**name) else {
            crate::error::bail!(Unsupported, "the executor was not given the store `{name}`");
        };
        reopen(options).map_err(|cause| Error::caused(ErrorKind::Format, cause))
    }
}

impl<S: Schema> Dataset<S> {
    /// Writes the arrays of these fields, with their couplings and any steps written here, to `store`.
    /// The fields then read from there, and lose their couplings.
    ///
    /// It runs on all cores, with one array in memory on each. Nothing in the store is overwritten.
    /// Each is a whole array there, so its samples count from zero. A struct that slices it by the
    /// same field as before does not cut it again.
    ///
    /// Every array is on disk before this returns, and a chunk that is absent later is an error. An
    /// offload that is killed leaves files which nothing names.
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
        let (rows, fields) = self.with_selected(fields)?;
        let put = |bound| Ok(put_all(rows.frame(), &bound, store, &|| false)?.0);
        offloaded(rows.frame(), fields, put).map(Self::from_frame)
    }
}

/// `input` with the columns that `put` makes of these fields.
pub(crate) fn offloaded(
    input: &Frame,
    mut fields: Vec<usize>,
    put: impl FnOnce(Bound) -> Result<Vec<Column>>,
) -> Result<Frame> {
    fields.sort_unstable();
    fields.dedup();
    for field in fields.iter().map(|&at| &input.fields[at]) {
        let (name, kind) = (&field.name, &field.kind);
        ensure!(
            matches!(kind, Kind::Array(_)),
            InvalidArgument,
            "`{name}` is `{kind}`, and only arrays are offloaded"
        );
    }
    let mut bound = input.bind(&fields.iter().copied().map(Node::field).collect::<Vec<_>>())?;
    bound.fields = fields.iter().map(|&at| input.fields[at].clone()).collect();
    let mut frame = input.clone();
    for (&field, cells) in fields.iter().zip(put(bound)?) {
        frame.columns[field] = Column { kind: frame.fields[field].kind.clone(), ..cells };
        for rule in input.couplings.of(field).flat_map(|coupling| coupling.rule.walk()) {
            if let (Func::Slice { .. }, [_, by, ..]) = (rule.func(), rule.inputs()) {
                frame.fields[field]
                    .cut_by
                    .extend(by.as_handle().map(|by| input.fields[by].name.clone()));
            }
        }
        frame.couplings.0.retain(|coupling| coupling.output != field);
    }
    Ok(frame)
}

/// Puts the arrays that `bound` gives, or else none. Gives cells that read them, and their names.
pub(crate) fn put_all(
    input: &Frame,
    bound: &Bound,
    store: &dyn ArrayStore,
    stop: Stop<'_>,
) -> Result<(Vec<Column>, Vec<String>)> {
    let offload = Offload { input, bound, store, run: Identity::mint()?, names: Mutex::default() };
    let (columns, names) = (offload.columns(stop), offload.names.into_inner());
    if columns.is_err() {
        // The first failure is the one to report.
        names.iter().for_each(|name| _ = store.remove(name));
    }
    Ok((columns?, names))
}

struct Offload<'a> {
    input: &'a Frame,
    bound: &'a Bound,
    store: &'a dyn ArrayStore,
    run: Identity,
    names: Mutex<Vec<String>>,
}

impl Offload<'_> {
    fn columns(&self, stop: Stop<'_>) -> Result<Vec<Column>> {
        let _pass = crate::source::ChunkCache::global().pass();
        let rows = parallel::try_map(0..self.input.len(), |row| {
            ensure!(!stop(), Other, "the job was cancelled");
            self.row(row)
        })?;
        let column = |at: usize| Column::of(rows.iter().map(|row| row[at].clone()));
        (0..self.bound.nodes.len()).map(column).collect()
    }

    fn row(&self, row: usize) -> Result<Vec<Option<AnyLazy>>> {
        let columns = self.input.evaluate(self.bound, Some(&[row as u32]))?;
        let put = |(at, column): (usize, &Column)| {
            let field = &self.bound.fields[at];
            let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
            let stem: String = field.name.chars().filter(is_plain).take(40).collect();
            let stored = column.cell(0).map(|cell| {
                self.put(format!("{stem}_{at}-{:.16}-{row}", self.run.to_string()), &cell)
            });
            let stored =
                if field.nullable { Ok(stored) } else { column.require().map(|()| stored) };
            let with_context = |error: Error| error.in_field(&field.name).at_position(row);
            stored
                .and_then(Option::transpose)
                .map_err(|it| self.input.name_row(with_context(it), None))
        };
        columns.iter().enumerate().map(put).collect()
    }

    fn put(&self, name: String, cell: &AnyLazy) -> Result<AnyLazy> {
        let (values, valid) = detached(cell)?;
        let mut stored = self.put_whole(&name, &values)?;
        if let Some(valid) = valid {
            stored = stored.valid_where(self.put_whole(&format!("{name}-valid"), &valid)?)?;
        }
        stored.padding.is_unaugmented = cell.padding.is_unaugmented;
        Ok(if values.info()?.holds_classes() { stored.classes() } else { stored })
    }

    fn put_whole(&self, name: &str, array: &AnyLazy) -> Result<AnyLazy> {
        self.names.lock().push(name.to_owned());
        let stored = self.store.put(name, array)?;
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

/// The part in view as a whole array in memory, with its own place and meaning. With it comes its
/// mask, if its values and its header do not tell which elements are valid.
fn detached(cell: &AnyLazy) -> Result<(AnyLazy, Option<AnyLazy>)> {
    let view = cell.resolve()?;
    let mut info = ArrayInfo { chunks: None, ..cell.info_of(&view)? };
    (info.gaps, info.overlaps) = Default::default();
    let values = AnyArray::zeros(&view.shape, info.dtype);
    let mut values = values.map_err(|error| cell.item.with_context(error))?;
    let valid = cell.read_masked(&view, &mut values.target(), true, &ReadContext::default())?;
    let plain = AnyLazy::in_memory(values, info.clone());
    let told = match valid.is_some() || cell.item.derived().is_some() {
        true => plain.read_block(&plain.resolve()?, true, &ReadContext::default())?.valid,
        false => None,
    };
    let flags = |mask: &Mask| mask.as_deref().filter(|it| it.bytes().contains(&0)).cloned();
    if flags(&valid) == flags(&told) {
        return Ok((plain, None));
    }
    let mask = ArrayInfo::new(info.dims.clone(), &info.shape, DType::Bool);
    let valid = flags(&valid).map(|valid| AnyLazy::in_memory(valid, mask));
    Ok((AnyLazy::in_memory(plain.load()?, unmarked(&info)), valid))
}
