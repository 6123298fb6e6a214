//! A format of your own: write a `Source`, check its contract, and register it.

use patchframe::formats::Formats;
use patchframe::ndarray::{Array2, ArrayView2, s};
use patchframe::prelude::*;
use patchframe::source::{Buffer, ItemInfo, Portable, Region};
use patchframe::testing::assert_source_contract;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

type Das = (Time, Distance);

/// Records with no header: a thousand rows a second, each of this many one-byte loci.
#[derive(Serialize, Deserialize)]
struct RawDas(usize);

impl Source for RawDas {
    const NAME: &str = "example.raw_das";
    const PARTIAL_READ: bool = true;
    type Capability = Portable;
    type Item = PathBuf;
    type Element = u8;
    type Dims = Das;

    fn info(&self, path: &PathBuf) -> Result<ItemInfo<Das>> {
        ItemInfo::new([fs::metadata(path)?.len() as usize / self.0, self.0]).rate(1000, Seconds)
    }

    fn read_full(&self, path: &PathBuf) -> Result<Array2<u8>> {
        Ok(Array2::from_shape_vec(self.info(path)?.shape(), fs::read(path)?)?)
    }

    fn read_partial(&self, path: &PathBuf, at: &Region<Das>, mut out: Buffer<Self>) -> Result {
        let (mut file, mut rows) = (File::open(path)?, vec![0; out.nrows() * self.0]);
        file.seek(SeekFrom::Start((at.range(Time).start * self.0) as u64))?;
        file.read_exact(&mut rows)?;
        let rows = ArrayView2::from_shape([out.nrows(), self.0], &rows)?;
        out.assign(&rows.slice(s![.., at.range(Distance)]));
        Ok(())
    }
}

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("shot.das");
    fs::write(&path, (0..2000 * 8).map(|at| (at % 251) as u8).collect::<Vec<_>>())?;

    // This line belongs in a test of your crate.
    assert_source_contract(RawDas(8), [&path]);

    let formats = Formats::new().with(RawDas(8), &["das"])?;
    let record = formats.open(&path)?.narrow::<u8, Das>()?;
    let window = record.slice((Seconds(1.5)..Seconds(1.504), Distance(2)..Distance(5)))?;
    println!("{window:?}\n{}", window.load()?);
    Ok(())
}
