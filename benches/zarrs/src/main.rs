//! `zarrs-peer FOLDER WORKERS BATCH CACHE_BYTES`: `zarr_patches` with the `zarrs` crate.
//!
//! Each line of the input is a patch's scene, y and x. The workers share one cache for each scene.

use std::error::Error;
use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;
use zarrs::array::chunk_cache::{ChunkCache, ChunkCacheDecodedLruSizeLimit};
use zarrs::array::{Array, ArraySubset, CodecOptions};
use zarrs::filesystem::FilesystemStore;
use zarrs::storage::ReadableStorage;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const SIDE: u64 = 256;
const PATCH_BYTES: usize = (3 * SIDE * SIDE) as usize;

struct Work {
    folder: String,
    workers: usize,
    batch: usize,
    cache_bytes: u64,
    patches: Vec<Vec<u64>>,
}

impl Work {
    /// The checksum, if it is to `verify`.
    fn epoch(&self, verify: bool) -> Result<u128> {
        let store: ReadableStorage = Arc::new(FilesystemStore::new(&self.folder)?);
        let count = self.patches.iter().map(|patch| patch[0] + 1).max().unwrap_or(1);
        let open = |scene| {
            let array = Arc::new(Array::open(store.clone(), &format!("/{scene}.zarr"))?);
            Ok(ChunkCacheDecodedLruSizeLimit::new(array, self.cache_bytes / count))
        };
        let scenes = (0..count).map(open).collect::<Result<Vec<_>>>()?;
        let work = |worker: usize| -> Result<u128> {
            let options = CodecOptions::default().with_concurrent_target(1);
            let (mut batch, mut sum) = (vec![0; self.batch * PATCH_BYTES], 0);
            let batches = self.patches.chunks(self.batch).enumerate();
            for (number, patches) in batches.skip(worker).step_by(self.workers) {
                for (at, (patch, out)) in
                    patches.iter().zip(batch.chunks_mut(PATCH_BYTES)).enumerate()
                {
                    let (y, x) = (patch[1], patch[2]);
                    let window = ArraySubset::new_with_ranges(&[0..3, y..y + SIDE, x..x + SIDE]);
                    let bytes =
                        scenes[patch[0] as usize].retrieve_array_subset_bytes(&window, &options)?;
                    out.copy_from_slice(&Arc::unwrap_or_clone(bytes).into_fixed()?);
                    if verify {
                        sum += u128::from(crc32fast::hash(out))
                            * (number * self.batch + at + 1) as u128;
                    }
                }
                black_box(&mut batch);
            }
            Ok(sum)
        };
        std::thread::scope(|scope| {
            let workers = Vec::from_iter((0..self.workers).map(|it| scope.spawn(move || work(it))));
            workers.into_iter().map(|worker| worker.join().expect("a worker does not panic")).sum()
        })
    }
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [folder, workers, batch, cache_bytes] = &arguments[..] else {
        return Err("usage: zarrs-peer FOLDER WORKERS BATCH CACHE_BYTES".into());
    };
    let patch =
        |line: std::io::Result<String>| line?.split(' ').map(|it| Ok(it.parse()?)).collect();
    let work = Work {
        folder: folder.clone(),
        workers: workers.parse()?,
        batch: batch.parse()?,
        cache_bytes: cache_bytes.parse()?,
        patches: std::io::stdin().lines().map(patch).collect::<Result<_>>()?,
    };
    let (check, began) = (work.epoch(true)?, Instant::now());
    work.epoch(false)?;
    println!("{} {check}", began.elapsed().as_secs_f64());
    Ok(())
}
