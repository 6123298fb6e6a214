//! Finished partitions on a disk or in a bucket, each under a digest of all that went into it.

use super::inputs;
use crate::deferred::Registry;
use crate::deferred::stored::message::{pack, unpack};
use crate::deferred::stored::session;
use crate::error::{Error, Result};
use crate::expr::{Func, Node};
use crate::formats::references::References;
use crate::io::atomic::Staged;
use crate::io::place;
use crate::io::storage::Stamp;
use crate::source::derived::AnyStep;
use crate::task::{Done, Task};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;
use zlib_rs::crc32::crc32;

/// Tells this program from a later build of it, in which a function may have another body.
fn this_build() -> &'static str {
    static BUILD: LazyLock<String> = LazyLock::new(|| {
        match std::env::current_exe().map_err(Error::from).and_then(|path| Stamp::of(&path)) {
            Ok(stamp) => format!("{stamp:?}"),
            // The file has been replaced while it ran, so this process is all that is known.
            Err(_) => format!("{:?}", SystemTime::now()),
        }
    });
    &BUILD
}

/// The file of one partition: a parcel, a line for each file that it names, and then a CRC-32.
pub struct Entry(PathBuf);

impl Entry {
    pub fn of(task: &Task, folder: &Path, code_version: Option<&str>) -> Result<Self> {
        let mut digest = Sha256::new_with_prefix(pack(task)?);
        let mut nodes = task.nodes.iter().flat_map(Node::walk);
        let is_own = |step: &AnyStep| !step.descriptor().name().starts_with("patchframe.");
        let calls = |node: &Node| match node.func() {
            Func::Step(step, _) => is_own(step),
            func => matches!(func, Func::Computed(_)),
        };
        let pools = task.columns.iter().filter_map(|column| Some(&column.as_arrays().ok()?.items));
        let mut cells = pools.flat_map(|items| {
            (0..items.at.len()).filter_map(|row| Some(&items.pool[items.get(row)?].item))
        });
        if nodes.any(calls) || cells.any(|item| item.is_made_by(&is_own)) {
            digest.update(code_version.unwrap_or_else(|| this_build()));
        }
        inputs::versions(task)?.iter().for_each(|line| digest.update(line));
        Ok(Self(folder.join(format!("{:x}.part", digest.finalize()))))
    }

    /// `None` if the partition must be worked out.
    pub fn read(&self, registry: &Registry) -> Result<Option<Done>> {
        let with_context = |error: Error| error.in_file(&self.0);
        if !place::has_file(&self.0).map_err(with_context)? {
            return Ok(None);
        }
        let bytes = place::read(&self.0).map_err(with_context)?;
        let whole = bytes.split_last_chunk();
        let Some((body, _)) = whole.filter(|(body, sum)| crc32(0, body).to_le_bytes() == **sum)
        else {
            log::warn!("{} is damaged, so its rows are worked out again", self.0.display());
            return Ok(None);
        };
        let (parcel, lines) = body.split_at(body.iter().take_while(|&&it| it != b'\n').count());
        let written = References::parse(lines).map_err(with_context)?.compare(&Path::to_owned);
        if let Some(fault) = written.iter().find_map(|file| file.check(false).err()) {
            log::warn!("{fault}; so its partition is worked out again");
            return Ok(None);
        }
        unpack(parcel, registry).map(Some).map_err(with_context)
    }

    pub fn write(&self, done: &Done) -> Result {
        let name = |path: &Path| path.to_string_lossy().into_owned();
        let written = References::now(&session::items_of(done)?, &name);
        let mut bytes = [pack(done)?, written.to_lines()?].join(&b'\n');
        bytes.extend(crc32(0, &bytes).to_le_bytes());
        Staged::inside(&self.0, &bytes)?.commit()
    }
}
