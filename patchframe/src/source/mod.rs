//! Where arrays come from: the [`Source`] trait, and the lazy cells that read from one.

mod adapter;
mod any_lazy;
mod capability;
pub(crate) mod chunks;
mod descriptor;
pub(crate) mod file;
pub(crate) mod gaps;
mod handle;
mod info;
mod item;
mod item_info;
mod lazy;
mod memory;
mod reader;
mod traits;
mod view;

pub use any_lazy::AnyLazy;
pub use capability::{Capability, Portable, Reach, Reopenable, Runtime};
pub use descriptor::{Descriptor, SourceId};
pub use file::FileAccess;
pub use gaps::Discontinuity;
pub use handle::Handle;
pub use info::ArrayInfo;
pub use item::ItemName;
pub(crate) use item::{Item, ItemKey, Opener};
pub use item_info::ItemInfo;
pub use lazy::{Lazy, Loaded, Stacked};
pub use memory::InMemory;
pub(crate) use reader::{ReadContext, Reader};
pub use traits::{ArrayOf, Buffer, LazyOf, Region, Source};
pub use view::OutOfBounds;
pub(crate) use view::{Padding, Resolved};
