//! Where arrays come from: the [`Source`] trait, and the lazy cells that read from one.

mod adapter;
mod any_lazy;
mod cache;
mod capability;
mod chunks;
mod context;
mod descriptor;
pub(crate) mod file;
mod forecast;
pub(crate) mod gaps;
mod handle;
pub(crate) mod indexes;
mod info;
mod item;
mod item_info;
mod lazy;
mod local_file;
pub(crate) mod mapping;
mod materialized;
mod memory;
mod open_files;
mod pieces;
mod pins;
pub(crate) mod place;
mod reader;
#[cfg(not(feature = "cloud"))]
#[path = "no_cloud.rs"]
pub(crate) mod remote;
pub(crate) mod slot;
mod traits;
mod version;
mod view;

#[cfg(feature = "cloud")]
pub(crate) use crate::cloud::remote;
pub use any_lazy::AnyLazy;
pub use cache::ChunkCache;
pub(crate) use cache::{ReadPlan, Step};
pub use capability::{Capability, Portable, Reach, Reopenable, Runtime};
#[cfg(feature = "flac")]
pub(crate) use chunks::Chunked;
pub(crate) use chunks::{ChunkKey, ChunkUse};
pub(crate) use context::{ReadContext, Tally};
pub use descriptor::{Descriptor, SourceId};
pub(crate) use file::DataFile;
pub use file::FileAccess;
pub use gaps::{Discontinuity, Overlap};
pub use handle::Handle;
pub use indexes::set_index_limit;
pub use info::ArrayInfo;
pub use item::ItemName;
pub(crate) use item::{Item, ItemKey, Opener};
pub use item_info::ItemInfo;
pub use lazy::{Lazy, Loaded, Stacked};
pub use memory::InMemory;
pub use open_files::OpenFiles;
pub(crate) use reader::{Reader, SMALL_BLOCK_BYTES, VisitFile};
pub use slot::{open_file_count, open_file_limit, set_open_file_limit};
pub use traits::{ArrayOf, Buffer, LazyOf, Region, Source};
pub use view::OutOfBounds;
pub(crate) use view::{Padding, Resolved};
