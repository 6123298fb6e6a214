//! Stands in for `cloud::remote` in a build without that feature, and refuses every URL.

use super::storage::{Age, Entry, Member, Stamp};
use crate::error::{Result, error};
use std::convert::Infallible;
use std::ops::Range;
use std::path::Path;

fn refuse<T>() -> Result<T> {
    Err(error!(Unsupported, "a URL needs patchframe's cargo feature `cloud`"))
}

pub fn stamp(_: &Path, _: Age) -> Result<Option<Stamp>> {
    refuse()
}

#[cfg(feature = "zarr")]
pub fn object_stamp(_: &Path) -> Result<Option<Stamp>> {
    refuse()
}

pub fn is_file(_: &Path) -> Result<bool> {
    refuse()
}

pub fn is_dir(_: &Path) -> Result<bool> {
    refuse()
}

pub fn entries(_: &Path) -> Result<Vec<Entry>> {
    refuse()
}

pub fn files_below(_: &Path, _: usize) -> Result<Option<Vec<Member>>> {
    refuse()
}

pub fn on_io_threads<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub fn join_unless_held_up(threads: Vec<std::thread::JoinHandle<()>>) {
    threads.into_iter().for_each(|thread| drop(thread.join()));
}

#[derive(Clone)]
pub struct Seen;

impl Seen {
    pub fn now(_: &Path) -> Result<Self> {
        refuse()
    }
}

pub fn put(_: &Path, _: &mut dyn std::io::Read, _: u64) -> Result {
    refuse()
}

pub fn replace(_: &Path, _: &[u8], _: &Seen) -> Result<bool> {
    refuse()
}

#[cfg(feature = "parquet")]
pub fn forget(_: &Path) {}

#[cfg(feature = "parquet")]
pub fn ages(_: &Path) -> Result<Vec<(String, std::time::Duration)>> {
    refuse()
}

#[cfg(any(feature = "npy", feature = "parquet"))]
pub fn remove(_: &Path) -> Result {
    refuse()
}

#[cfg(feature = "zarr")]
pub fn remove_all(_: &Path) -> Result {
    refuse()
}

#[derive(Clone)]
pub struct Object(Infallible);

impl Object {
    pub fn find(_: &Path, _: Age) -> Result<Option<Self>> {
        refuse()
    }

    pub fn stamp(&self) -> Stamp {
        match self.0 {}
    }

    pub fn check(&self) -> Result {
        match self.0 {}
    }

    pub fn read_at(&self, _: u64, _: &mut [u8]) -> Result {
        match self.0 {}
    }
}

#[derive(Default)]
pub struct Wanted {}

impl Wanted {
    pub fn add(&mut self, object: &Object, _: Range<u64>) {
        match object.0 {}
    }

    #[cfg(feature = "zarr")]
    pub fn add_whole(&mut self, _: &Path, _: u64, _: Age) {}

    pub fn append(&mut self, _: Self) {}

    pub fn share(&self) -> f64 {
        0.0
    }

    pub fn fetch(self, _: &dyn Fn() -> bool) {}
}

#[cfg(test)]
mod tests {
    use crate::formats::Formats;
    use crate::store::Discover;
    use crate::tiles::{Scan, TileArray};
    use crate::{Erased, ErrorKind, Load};

    #[test]
    fn a_url_names_the_feature() {
        let errors = [
            Formats::new().open("s3://bucket/a.tif").err(),
            Discover::new("gs://bucket/*.tif").run().err(),
            Erased::read_table("az://container/a.csv").err(),
            Erased::read_csv("az://container/a.csv").err(),
            Scan::along("time").files(["s3://bucket/parts"]).err(),
            TileArray::open("https://example.org/a.tiles").err(),
        ];
        for error in errors.map(Option::unwrap) {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            assert!(error.message().contains("feature `cloud`"), "{error}");
        }
    }
}
