#![doc = include_str!("limits.md")]

/// The most rows in a dataset or a plan.
pub const ROWS: usize = u32::MAX as usize;
/// The most dimensions of an array.
pub const DIMENSIONS: usize = 32;
/// The most bytes in one array or batch that is read into memory.
pub const ARRAY_BYTES: u64 = 64 << 30;
/// The most bytes that one chunk of a file may decode to.
pub const CHUNK_BYTES: u64 = 2 << 30;
/// The most samples in one tile of a JPEG 2000 file, in all its bands.
pub const JPEG2000_TILE: u64 = 1 << 26;
/// The most bytes in one piece of metadata, such as a Zarr array's file or a TIFF's tag.
pub const METADATA_BYTES: u64 = 256 << 20;
/// The most files that stay mapped into memory. More can be read: idle ones are unmapped.
pub const MAPPED_FILES: usize = 16_384;
/// The most bytes in the path of an array inside a file.
pub const PATH_BYTES: usize = 4096;
/// The most tiles in a tile array, gaps included.
pub const TILES: usize = 100_000_000;
/// The most files of one archive whose headers stay parsed. More can be read: the oldest go.
pub const OPEN_TILES: usize = 4096;
/// The most chunks of a Zarr array on a disk that are listed when it is opened. In a bucket it is
/// 32 times fewer, and on a web server 1,024 times. A save, a scan and `verify` list 32
/// times more. An array with more chunks is still read, but its chunks are not counted.
pub const LISTED_CHUNKS: usize = 1 << 18;
/// The most warnings of files that a dataset or an archive takes from one column or scan. Past it,
/// one more warning says so.
pub const FILE_WARNINGS: usize = 100;
/// The deepest nesting of an expression, its couplings included.
pub const EXPRESSION_DEPTH: usize = 512;
/// How many of those levels one window function takes up, or one `when` with all its branches.
pub const CHOICE_LEVELS: usize = 10;
/// The most operations in an expression, counting a reused part each time it is used.
pub const EXPRESSION_SIZE: usize = 100_000;
/// The most steps in a row that make an array, those of augmentation included.
pub const STEP_DEPTH: usize = 64;
/// The most steps that make an array, counting a reused result each time it is used.
pub const STEPS: usize = 100_000;
/// The largest standard deviation of a blur, in pixels.
pub const BLUR_SIGMA: f64 = 256.0;
/// The most frames in a block of the resampler: twice either term of the ratio of the two rates.
pub const RESAMPLING_BLOCK: u64 = 1 << 21;
/// The most columns in a table of text, or from a pivot.
pub const COLUMNS: usize = 100_000;
/// The most bytes in one row of a table of text.
pub const ROW_BYTES: usize = 1 << 30;
/// How many lines of a CSV file are searched for its header.
pub const HEADER_LINES: usize = 1000;
/// The deepest nesting of lists in a table, or of collections of shapes.
pub const LIST_DEPTH: usize = 32;
/// The deepest nesting in a saved description. A dataset in a cell adds about ten levels.
pub const DESCRIPTION_DEPTH: usize = 120;
/// The most bytes in one message of a cluster. Rows that are sent from memory may fill half.
pub const MESSAGE_BYTES: usize = 1 << 30;
/// The most levels in a plan that is sent to a cluster. A join or a grouping takes three to five,
/// and a step that computes from the result of the one before takes one.
pub const CLUSTER_PLAN_DEPTH: usize = 40;
/// The most samples in a frame or a hop of a spectrogram.
pub const FRAME_SAMPLES: usize = 1 << 20;
/// The most bands of a mel spectrogram.
pub const MEL_BANDS: usize = 4096;
/// The highest order of a Butterworth filter.
pub const FILTER_ORDER: usize = 32;
/// The largest factor of one decimation.
pub const DECIMATION: usize = 10_000;
/// The most pixels along a side of a regridded raster, and between the tiles of a mosaic.
pub const MAP_SIDE: u64 = 1 << 32;
/// The most bytes in the definition of a reference system.
pub const CRS_BYTES: usize = 1 << 15;
/// The most values of a netCDF or Zarr coordinate that are read to find its rate.
pub const COORDINATE_VALUES: usize = 1 << 27;
/// The most external links and virtual datasets in a row, on the way to an HDF5 array's values.
pub const LINK_DEPTH: usize = 16;
/// The most boxes that a virtual dataset or an Xdas manifest is put together from. A smaller file
/// may describe 65,536, or one for each of its bytes.
pub const LINKED_PARTS: usize = 1 << 22;
/// The most bytes that a gzipped table, a sheet or a deflated member of a zip file may unpack to.
pub const UNPACKED_BYTES: u64 = 8 << 30;
/// The most members of one tar or zip file.
pub const MEMBERS: usize = 50_000_000;
/// The most shards that a range such as `{000..999}` names.
pub const SHARDS: u64 = 1_000_000;
