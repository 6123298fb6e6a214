//! The code that a saved dataset or chain may name.

use super::applied::{Applied, Saved};
use super::{Inputs, Operator};
use crate::dataset::Op;
use crate::error::{Result, bail};
use crate::expr::{Arguments, Computed, Function};
use crate::formats::Formats;
use crate::formats::references::{Guard, check_linked, check_saved};
use crate::io::storage::Recorded;
use crate::schema::Value;
use crate::source::derived::AnyStep;
use crate::source::{Descriptor, Handle, ItemKey, Opener, Portable, Reader, Source};
use crate::tiles::{self, TileArray};
use crate::transform::{self, Transform};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

type Reopen = fn(&Descriptor) -> Result<Arc<dyn Opener>>;
type ReopenOperator = fn(&Saved) -> Result<Arc<dyn Op>>;

/// What features that stand on the public traits register, as a user would.
static OF_FEATURES: LazyLock<Registry> = LazyLock::new(crate::registry_of_features);

/// A source that opens only the files that it was saved with.
struct Guarded(Arc<dyn Opener>, Guard);

impl Opener for Guarded {
    fn descriptor(&self) -> &Descriptor {
        self.0.descriptor()
    }

    fn open(&self, key: &ItemKey) -> Result<Box<dyn Reader>> {
        check_saved(self, key)?;
        let reader = self.0.open(key)?;
        check_linked(self, key, &*reader).map(|()| reader)
    }

    fn recorded(&self, path: &Path) -> Option<Recorded> {
        self.1.recorded(path)
    }
}

/// Your own code that a saved dataset or chain may name. Nothing else that a file names is run.
///
/// The built-in formats and verbs are always present.
///
/// ```
/// use patchframe::{Function, Registry};
///
/// const DOUBLE: Function<i64, i64> = Function::new("example.double", |n: i64| 2 * n);
///
/// let registry = Registry::new().function(DOUBLE);
/// assert!(format!("{registry:?}").contains("example.double"));
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Registry {
    formats: Formats,
    sources: Vec<(&'static str, Reopen)>,
    steps: Vec<(&'static str, transform::Reopen)>,
    functions: BTreeMap<&'static str, Computed>,
    guard: Option<Guard>,
    operators: BTreeMap<&'static str, Vec<ReopenOperator>>,
}

impl Registry {
    /// Only what is built in.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source.
    pub fn source<S: Source<Capability = Portable>>(mut self) -> Self {
        self.sources.push((S::NAME, |it| Ok(Handle::new(it.reopen::<S>()?)?.opener())));
        self
    }

    /// Adds a step of your own. Add a generic one for each type that it is used with, each under a
    /// name of its own.
    pub fn transform<T: Transform<Capability = Portable>>(mut self) -> Self {
        self.steps.push((T::NAME, transform::reopen::<T>));
        self
    }

    pub(crate) fn step(&self, descriptor: &Descriptor) -> Result<AnyStep> {
        let name = descriptor.name();
        let mut known =
            self.steps.iter().rev().chain(transform::BUILT_IN).chain(&OF_FEATURES.steps);
        match known.find(|(own, _)| *own == name) {
            Some((_, reopen)) => reopen(descriptor),
            None if name.starts_with("patchframe.") => {
                bail!(
                    Unsupported,
                    "the step `{name}` needs the feature `image`, `signal` or `geo`, or a later release"
                )
            }
            None => bail!(Unsupported, "the step `{name}` is not registered"),
        }
    }

    /// Adds the sources of `formats`, in place of any formats given before.
    pub fn formats(self, formats: Formats) -> Self {
        Self { formats, ..self }
    }

    /// Adds a function, in place of any other of its name.
    pub fn function<In: Arguments, Out: Value>(mut self, function: Function<In, Out>) -> Self {
        self.functions.insert(function.name(), function.computed());
        self
    }

    /// Adds an operator over `In`, which rustc infers unless the operator is generic: write
    /// `operator::<Mine, _>()`. Add a generic one for each `In` that it is used with.
    pub fn operator<O: Operator<In, Capability = Portable>, In: Inputs>(mut self) -> Self {
        self.operators.entry(O::NAME).or_default().push(Applied::<O, In>::reopen);
        self
    }

    #[cfg(feature = "cluster")]
    pub(crate) fn known_formats(&self) -> &Formats {
        &self.formats
    }

    pub(crate) fn operators(&self, name: &str) -> Vec<ReopenOperator> {
        self.operators.get(name).cloned().unwrap_or_default()
    }

    pub(crate) fn guarded(self, guard: Guard) -> Self {
        Self { guard: Some(guard), ..self }
    }

    /// The source that `descriptor` describes. Opens no file.
    pub(crate) fn opener(&self, descriptor: &Descriptor) -> Result<Arc<dyn Opener>> {
        if descriptor.name() == tiles::NAME {
            // An archive keeps its own record of its files.
            let unguarded = Self { guard: None, ..self.clone() };
            let array = TileArray::described(descriptor, &|tile| unguarded.opener(tile))?;
            return Ok(Arc::clone(array.erase().item.source()));
        }
        let namesakes = self.sources.iter().filter(|(name, _)| *name == descriptor.name());
        let source = namesakes.fold(self.formats.opener(descriptor), |found, (_, reopen)| {
            found.or_else(|_| reopen(descriptor))
        })?;
        Ok(match self.guard.clone() {
            Some(guard) => Arc::new(Guarded(source, guard)),
            None => source,
        })
    }

    pub(crate) fn computed(&self, name: &str) -> Result<Computed> {
        match self.functions.get(name).or_else(|| OF_FEATURES.functions.get(name)) {
            Some(function) => Ok(function.clone()),
            None if name.starts_with("patchframe.") => {
                bail!(
                    Unsupported,
                    "the function `{name}` needs the feature `geo`, or a later release"
                )
            }
            None => bail!(Unsupported, "the function `{name}` is not registered"),
        }
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("formats", &self.formats)
            .field("sources", &self.sources.iter().map(|(name, _)| name).collect::<Vec<_>>())
            .field("steps", &self.steps.iter().map(|(name, _)| name).collect::<Vec<_>>())
            .field("functions", &self.functions.keys())
            .field("operators", &self.operators.keys())
            .finish()
    }
}
