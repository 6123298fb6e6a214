//! Chunks that are larger than the cache, or than their file.

use patchframe::ndarray::Array3;
use patchframe::prelude::*;
use patchframe::source::{Buffer, ChunkCache, Handle, ItemInfo, Region, Runtime};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Pictures that count their decodes. Each band of a chunk is zero, but for its number plus one in
/// its first pixel.
struct Pictures {
    shape: [usize; 3],
    chunk: [usize; 3],
    decodes: AtomicUsize,
}

impl Source for Pictures {
    const NAME: &str = "test.pictures";
    const PARTIAL_READ: bool = true;
    type Capability = Runtime;
    type Item = u32;
    type Element = f64;
    type Dims = (Band, Y, X);

    fn info(&self, _: &u32) -> Result<ItemInfo<(Band, Y, X)>> {
        Ok(ItemInfo::new(self.shape).chunks(self.chunk))
    }

    fn read_full(&self, _: &u32) -> Result<Array3<f64>> {
        unreachable!("only chunks are asked for")
    }

    fn read_partial(
        &self,
        _: &u32,
        at: &Region<(Band, Y, X)>,
        mut out: Buffer<'_, Self>,
    ) -> Result {
        self.decodes.fetch_add(1, Relaxed);
        for (band, mut plane) in at.range(Band).zip(out.outer_iter_mut()) {
            for mut row in plane.outer_iter_mut() {
                // Quick in a debug build, unlike `fill`.
                let row = row.as_slice_mut().unwrap();
                row.copy_from_slice(&vec![0.0; row.len()]);
            }
            plane[[0, 0]] = band as f64 + 1.0;
        }
        Ok(())
    }
}

fn pictures(shape: [usize; 3], chunk: [usize; 3]) -> Result<Handle<Pictures>> {
    Handle::new(Pictures { shape, chunk, decodes: 0.into() })
}

fn take_decodes(pictures: &Handle<Pictures>) -> usize {
    pictures.source().decodes.swap(0, Relaxed)
}

#[derive(Schema)]
struct Patch {
    image: Lazy<f64, (Band, Y, X)>,
}

/// Small windows down the left edge of each item in turn, the first of which hold the first pixel.
fn windows(items: &[Lazy<f64, (Band, Y, X)>], count: i64) -> Result<Dataset<Patch>> {
    let window = |y: i64| items.iter().map(move |it| it.slice((Y(y)..Y(y + 2), X(0)..X(2))));
    let patches = (0..count).flat_map(window).map(|image| Ok(Patch { image: image? }));
    Dataset::from_rows(patches.collect::<Result<Vec<_>>>()?)
}

#[test]
fn a_picture_larger_than_the_cache_is_decoded_once_for_all_its_pieces_and_windows() -> Result {
    // Other tests' reads would push it out of the cache that the process shares.
    crate::support::alone("-c 0", || {
        let shape = [2, 2100, 4000];
        assert!(8 * shape.iter().product::<usize>() > ChunkCache::global().capacity());
        let source = pictures(shape, shape)?;
        let part = Patch { image: source.item(0_u32).slice(Y(0)..Y(270))? };
        let found = Dataset::from_rows([part])?.statistics(|c| c.image, Band)?;
        assert_eq!((found.counts(), found.maxima()), (vec![270 * 4000; 2], vec![1.0, 2.0]));
        assert_eq!(take_decodes(&source), 1);

        let windows = windows(&[source.item(1_u32)], 40)?;
        assert_eq!(windows.filter(|c| c.image.nodata_share_with(0.0).lt(1.0))?.len(), 1);
        assert_eq!(take_decodes(&source), 1);

        let sums = (0..40).map(|at| Ok(windows.row(at)?.image.load()?.sum()));
        assert_eq!((sums.sum::<Result<f64>>()?, take_decodes(&source)), (3.0, 1));
        assert_eq!(ChunkCache::global().held(), 0);
        Ok(())
    })
}

#[test]
fn statistics_are_joined_across_chunks_of_any_shape() -> Result {
    let source = pictures([3, 1000, 800], [1, 1000, 300])?;
    let found = Dataset::from_rows([Patch { image: source.item(0_u32) }])?;
    let found = found.statistics(|c| c.image, Band)?;
    assert_eq!((found.counts(), found.maxima()), (vec![800_000; 3], vec![1.0, 2.0, 3.0]));
    assert_eq!(take_decodes(&source), 9);
    Ok(())
}

#[test]
fn a_loader_decodes_an_image_and_its_mask_once_however_small_its_cache() -> Result {
    let (source, cache) = (pictures([1, 400, 400], [1, 400, 400])?, ChunkCache::new(1 << 20));
    let windows = windows(&[source.item(0_u32), source.item(1_u32)], 50)?;
    let loader = windows.batches(4, |c| c.image).workers(2).cache(&cache);
    let sum = loader.epoch(0).map(|batch| Ok(batch?.sum())).sum::<Result<f64>>()?;
    assert_eq!((sum, take_decodes(&source), cache.held()), (2.0, 2, 0));
    Ok(())
}

#[cfg(all(target_os = "linux", feature = "hdf5", feature = "zarr"))]
#[test]
fn a_part_of_a_huge_chunk_that_was_never_written_takes_no_memory() -> Result {
    use crate::rasters::tiff_writer::{DEFLATE, Page, Values, Writer};
    use crate::rasters::zarr_writer::{FILL, Store, save};
    use patchframe::formats::{GeoTiff, Hdf5, Zarr};
    use patchframe::ndarray::{Array2, ArrayD};

    crate::support::alone("-d 400000", || {
        let (folder, corner) = (crate::array_files::Folder::new(), (Y(0)..Y(4), X(0)..X(4)));
        let path = folder.write("beside", []).with_file_name("a.zarr");
        let store = Store { size: 1, ..Store::new(&[40_000; 2], &["zstd"]) };
        save(&path.join("zarr.json"), store.metadata(&[40_000; 2]).to_string());
        let found = Zarr::<u8, (Y, X)>::open(&path)?.slice(corner.clone())?.load()?;
        assert_eq!(found, Array2::from_elem((4, 4), FILL as u8));

        // In the other two, a second chunk has bytes, and the file is long enough to fill it.
        let (side, padding) = (|len| Values::Integers(vec![len]), vec![0; 1 << 20]);
        let tags = vec![
            (256, side(48_000)),
            (257, side(24_000)),
            (322, side(24_000)),
            (323, side(24_000)),
        ];
        let page = Page { compression: DEFLATE, sparse: vec![0], tags, ..Page::default() };
        let tiff = Writer::default().write(&[(&page, &ArrayD::zeros(vec![1, 16, 32]))]);
        let scene = GeoTiff::<u8>::open(folder.write("a.tif", [&tiff[..], &padding].concat()))?;
        assert_eq!(scene.slice(corner.clone())?.load()?, Array3::<u8>::zeros((1, 4, 4)));

        let path = crate::hdf5::write(&folder, rust_hdf5::LibverBound::V114, |file| {
            let builder = file.new_dataset::<u8>().shape([48_000, 24_000]).chunk(&[24_000; 2]);
            let dataset = builder.deflate(1).fill_value(9).create("data").unwrap();
            dataset.write_chunk_raw(1, &padding, 0).unwrap();
        });
        let found = Hdf5::<u8, (Y, X)>::open(path)?.slice(corner)?.load()?;
        assert_eq!(found, Array2::from_elem((4, 4), 9));
        Ok(())
    })
}
