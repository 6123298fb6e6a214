//! Where the packets of a track lie, by its tables and by the fragments that follow them.

use super::boxes::{Body, Outer};
use crate::error::{Result, ensure};
use crate::formats::fields::Fields;
use crate::io::file::OpenFile;

#[derive(Clone, Copy)]
pub struct Packet {
    pub at: u64,
    pub len: u32,
}

impl Packet {
    pub fn end(&self) -> u64 {
        self.at + u64::from(self.len)
    }
}

#[derive(Default)]
pub struct Packets {
    /// Those before the first that the file lacks.
    pub held: Vec<Packet>,
    pub is_cut: bool,
    /// The stated duration of them all, in the track's ticks.
    pub ticks: u64,
    pub last_ticks: u64,
    bytes: u64,
}

impl Packets {
    /// Whether the file holds the packet.
    fn add(&mut self, file: &OpenFile, at: u64, len: u64) -> Result<bool> {
        self.is_cut |= at.saturating_add(len) > file.len();
        if !self.is_cut {
            self.bytes += len;
            // This also bounds the index by the size of the file.
            ensure!(
                len > 0 && self.bytes <= file.len(),
                Format,
                "the sizes of the packets are damaged"
            );
            self.held.push(Packet { at, len: len as u32 });
        }
        Ok(!self.is_cut)
    }

    fn add_ticks(&mut self, count: u64, each: u64) {
        self.ticks = self.ticks.saturating_add(count * each);
        self.last_ticks = each;
    }

    /// Those in a track's `stbl` box.
    pub fn listed(file: &OpenFile, tables: Body<'_>) -> Result<Self> {
        let mut this = Self::default();
        let mut durations = tables.needed("stts")?.fields()?;
        for _ in 0..durations.uint(4)? {
            this.add_ticks(durations.uint(4)?, durations.uint(4)?);
        }
        let mut sizes = tables.needed("stsz")?.fields()?;
        let (common_size, count) = (sizes.uint(4)?, sizes.size(4)?);
        let (mut offsets, width) = match tables.find("co64") {
            Some(long) => (long.fields()?, 8),
            None => (tables.needed("stco")?.fields()?, 4),
        };
        // Each run has the number of its first chunk, and the packets in each of its chunks.
        let (mut runs, mut in_chunk) = (tables.needed("stsc")?.fields()?, 0);
        runs.skip(4)?;
        for chunk in 1..=offsets.uint(4)? {
            let has_begun = |mut run: Fields<'_>| run.uint(4).is_ok_and(|first| first <= chunk);
            while has_begun(runs) {
                in_chunk = runs.skip(4)?.size(4)?;
                let description = runs.uint(4)?;
                ensure!(description <= 1, Unsupported, "the coding changes within the track");
            }
            let mut at = offsets.uint(width)?;
            for _ in 0..in_chunk.min(count - this.held.len()) {
                let len = if common_size == 0 { sizes.uint(4)? } else { common_size };
                if !this.add(file, at, len)? {
                    return Ok(this);
                }
                at += len;
            }
        }
        ensure!(this.held.len() == count, Format, "the tables of the MP4 file disagree");
        Ok(this)
    }

    /// Adds those of the track `id` in the fragments from byte `at` on. `extends` is the `mvex` box.
    pub fn add_fragments(
        &mut self,
        file: &OpenFile,
        mut at: u64,
        extends: Body<'_>,
        id: u64,
    ) -> Result {
        let mut usual = [0; 2];
        for defaults in extends.all(b"trex") {
            let mut fields = defaults.fields()?;
            if fields.uint(4)? == id {
                usual = [fields.skip(4)?.uint(4)?, fields.uint(4)?];
            }
        }
        while let Some(outer) = Outer::at(file, at)? {
            at = outer.end();
            if &outer.name == b"moof" && at <= file.len() {
                for (number, track) in Body(&outer.read(file)?).all(b"traf").enumerate() {
                    self.add_runs(file, track, id, usual, (outer.at, number == 0))?;
                }
            } else if &outer.name == b"moof" {
                self.is_cut = true;
            }
        }
        Ok(())
    }

    /// Adds those in one `traf` box, which may be the first in the fragment that begins at a byte.
    fn add_runs(
        &mut self,
        file: &OpenFile,
        track: Body<'_>,
        id: u64,
        [ticks, len]: [u64; 2],
        (fragment, is_first): (u64, bool),
    ) -> Result {
        let (_, flags, mut header) = track.needed("tfhd")?.versioned()?;
        if header.uint(4)? != id {
            return Ok(());
        }
        let is_placed = is_first || flags & 0x2_0001 != 0;
        ensure!(
            is_placed,
            Unsupported,
            "MP4 fragments that do not place each track are not supported"
        );
        let base = optional(&mut header, flags & 1, 8)?.unwrap_or(fragment);
        optional(&mut header, flags & 2, 4)?;
        let ticks = optional(&mut header, flags & 8, 4)?.unwrap_or(ticks);
        let len = optional(&mut header, flags & 0x10, 4)?.unwrap_or(len);
        let mut at = base;
        for run in track.all(b"trun") {
            let (_, flags, mut run) = run.versioned()?;
            let count = run.uint(4)?;
            let offset = optional(&mut run, flags & 1, 4)?;
            at = offset.map_or(at, |offset| base.saturating_add_signed((offset as i32).into()));
            optional(&mut run, flags & 4, 4)?;
            for _ in 0..count {
                self.add_ticks(1, optional(&mut run, flags & 0x100, 4)?.unwrap_or(ticks));
                let len = optional(&mut run, flags & 0x200, 4)?.unwrap_or(len);
                run.skip(4 * (flags & 0xc00).count_ones() as usize)?;
                if !self.add(file, at, len)? {
                    return Ok(());
                }
                at += len;
            }
        }
        Ok(())
    }
}

/// A field that is there only if its `flag` is set.
fn optional(fields: &mut Fields<'_>, flag: u64, width: usize) -> Result<Option<u64>> {
    (flag != 0).then(|| fields.uint(width)).transpose()
}
