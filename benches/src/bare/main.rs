//! `bare WORKLOAD DATA`: the decoding, computing and copying that a workload cannot avoid.
//!
//! These loops know the files' layouts, check nothing, and hand no batch to another thread. What to
//! read and what to evict is worked out before the clock starts.

mod audio;
mod das;
mod eviction;
#[path = "../inputs.rs"]
mod inputs;
mod maps;
mod photos;
mod pipeline;
mod rasters;
#[path = "../sketch.rs"]
mod sketch;
mod speech;

use memmap2::Mmap;
use std::fs::File;
use std::hint::black_box;
use std::path::Path;
use std::thread;
use std::time::Instant;

const WORKERS: usize = 2;
const BATCH: usize = 32;

/// A file's number, and where the item lies in it.
#[derive(Clone, Copy)]
struct Item {
    file: usize,
    at: [usize; 2],
    /// What its CRC is multiplied by in the checksum.
    weight: usize,
}

fn main() -> patchframe::Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let usage = || patchframe::Error::other("usage: bare <loading workload or pipeline> DATA");
    let [workload, data] = &arguments[..] else { return Err(usage()) };
    let run = match workload.as_str() {
        "tiff_raw" => rasters::raw,
        "tiff_deflate" => rasters::deflate,
        "tiff_epoch" => rasters::epoch,
        "zarr_patches" => rasters::zarr,
        "wav_segments" => audio::wav,
        "flac_segments" => audio::flac,
        "das_windows" => das::windows,
        "jpeg_classify" => photos::classify,
        "log_mel" => speech::log_mel,
        "resample_speech" => speech::resample,
        "geo_segment" => maps::segment,
        "geo_bands" => maps::bands,
        _ => return Err(usage()),
    };
    run(data.as_ref())
}

/// The rows of a table, in order, as `place` reads them.
fn listed<const N: usize>(
    table: &Path,
    place: impl Fn([usize; N]) -> (usize, [usize; 2]),
) -> patchframe::Result<Vec<Item>> {
    let places = inputs::integer_rows(table)?.into_iter().map(|row| place(row.map(|n| n as usize)));
    Ok(places.zip(1..).map(|((file, at), weight)| Item { file, at, weight }).collect())
}

/// Each worker has files of its own, so that workers share nothing.
fn shares(items: &[Item]) -> [Vec<Item>; WORKERS] {
    let own = |worker| items.iter().filter(|item| item.file % WORKERS == worker).copied().collect();
    std::array::from_fn(own)
}

/// Prints the checksum of one pass and the time of the next. `open` gives a worker's reader, which
/// fills an item of `len` elements.
fn measure<T: bytemuck::Pod, Read: FnMut(Item, &mut [T])>(
    items: &[Item],
    len: usize,
    open: impl Fn(usize) -> Read + Sync,
) -> patchframe::Result {
    let shares = shares(items);
    let work = |worker: usize, verify: bool| {
        let (mut read, mut batch, mut sum) = (open(worker), vec![T::zeroed(); BATCH * len], 0);
        for items in shares[worker].chunks(BATCH) {
            for (&item, out) in items.iter().zip(batch.chunks_mut(len)) {
                read(item, out);
                if verify {
                    sum += crc32fast::hash(bytemuck::cast_slice(out)) as u128 * item.weight as u128;
                }
            }
            black_box(&mut batch);
        }
        sum
    };
    let pass = |verify| -> u128 {
        thread::scope(|scope| {
            let workers: [_; WORKERS] =
                std::array::from_fn(|worker| scope.spawn(move || work(worker, verify)));
            workers.into_iter().map(|worker| worker.join().expect("the inputs are sound")).sum()
        })
    };
    let check = pass(true);
    let began = Instant::now();
    pass(false);
    println!(r#"{{"seconds": {}, "check": {check}}}"#, began.elapsed().as_secs_f64());
    Ok(())
}

/// Numbered files, each mapped on first use.
struct Mappings<Name>(Name, Vec<Option<Mmap>>);

impl<Name: Fn(usize) -> std::path::PathBuf> Mappings<Name> {
    fn new(name: Name) -> Self {
        Self(name, Vec::new())
    }

    fn get(&mut self, number: usize) -> &[u8] {
        self.1.resize_with(self.1.len().max(number + 1), || None);
        self.1[number].get_or_insert_with(|| map(&self.0(number)))
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> Mmap {
    // SAFETY: nothing writes to the benchmark's inputs while it runs.
    File::open(path).and_then(|file| unsafe { Mmap::map(&file) }).expect("the input is there")
}

/// Runs `work`, with what is inlined into it compiled for AVX2 if the processor has that.
#[allow(unsafe_code)]
#[inline(always)]
fn vectorized(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the processor has AVX2.
        return unsafe { wide(work) };
    }
    work();
}
