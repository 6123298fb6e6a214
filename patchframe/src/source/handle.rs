//! A live source, from which cells are made.

use super::{
    AnyLazy, Capability, Descriptor, Item, ItemKey, ItemName, Lazy, LazyOf, Opener, Reader, Source,
};
use crate::error::Result;
use std::fmt;
use std::sync::Arc;

/// A live [`Source`], shared by the lazy arrays made from it. Cheap to clone.
pub struct Handle<S>(Arc<Live<S>>);

struct Live<S> {
    source: Arc<S>,
    descriptor: Descriptor,
}

impl<S: Source> Opener for Live<S> {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn open(&self, key: &ItemKey) -> Result<Box<dyn Reader>> {
        Arc::clone(&self.source).reader(key.typed()?)
    }
}

impl<S: Source> Handle<S> {
    /// Takes ownership of `source`.
    ///
    /// # Errors
    /// If it claims to be portable and fails to serialise.
    pub fn new(source: S) -> Result<Self> {
        let descriptor = Descriptor::of(&source)?;
        Ok(Self(Arc::new(Live { source: Arc::new(source), descriptor })))
    }

    /// The lazy array for one item. Nothing is opened until it is used.
    pub fn item(&self, item: impl Into<S::Item>) -> LazyOf<S> {
        Lazy::assume(AnyLazy::whole(Item::new(self.opener(), item.into().into_key())))
    }

    /// The source itself.
    pub fn source(&self) -> &S {
        &self.0.source
    }

    /// Its name, id and options.
    pub fn descriptor(&self) -> &Descriptor {
        &self.0.descriptor
    }

    /// A fresh copy of the source, with the same id.
    ///
    /// # Errors
    /// If the source declares [`Runtime`](super::Runtime).
    pub fn reopen(&self) -> Result<Self> {
        let source = Arc::new(S::Capability::reopen(self.source())?);
        Ok(Self(Arc::new(Live { source, descriptor: self.descriptor().clone() })))
    }

    pub(crate) fn opener(&self) -> Arc<dyn Opener> {
        Arc::clone(&self.0) as _
    }
}

impl<S> Clone for Handle<S> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<S> fmt::Debug for Handle<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.0.descriptor).finish()
    }
}
