//! Items that only another reader uses, such as a file's mask. They share the chunk cache.

use crate::error::{Result, error};
use crate::source::{Descriptor, Item, ItemKey, Opener, Reach, Reader};
use parking_lot::Mutex;
use std::path::Path;
use std::sync::{Arc, LazyLock};

struct Inner<F>(F);

impl<F: Fn() -> Result<Box<dyn Reader>> + Send + Sync> Opener for Inner<F> {
    fn descriptor(&self) -> &Descriptor {
        static INNER: LazyLock<Descriptor> =
            LazyLock::new(|| Descriptor::new("inner", Reach::Runtime, None));
        &INNER
    }

    fn open(&self, _: &ItemKey) -> Result<Box<dyn Reader>> {
        self.0()
    }
}

/// An item of the file at `path`, which is opened on first use.
pub fn lazy(
    path: &Path,
    open: impl Fn() -> Result<Box<dyn Reader>> + Send + Sync + 'static,
) -> Item {
    Item::new(Arc::new(Inner(open)), ItemKey::Path(path.to_owned()))
}

/// An item of the file at `path`, which is open already.
pub fn opened(path: &Path, reader: Box<dyn Reader>) -> Result<Item> {
    let reader = Mutex::new(Some(reader));
    let item = lazy(path, move || reader.lock().take().ok_or_else(|| error!(Io, "it is closed")));
    item.reader()?;
    Ok(item)
}

/// Like [`lazy`], for an item that is made again and again under one of its reserved serials.
pub fn numbered(
    path: &Path,
    serial: u64,
    open: impl Fn() -> Result<Box<dyn Reader>> + Send + Sync + 'static,
) -> Item {
    Item::with_serial(Arc::new(Inner(open)), ItemKey::Path(path.to_owned()), serial)
}
