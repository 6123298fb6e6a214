//! The file that holds a cluster's secret.

use crate::error::{Error, Result, error};
use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use std::fs::{DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const VARIABLE: &str = "PATCHFRAME_CLUSTER_SECRET_FILE";
/// Below the user's home.
const USUAL_PLACE: &str = ".config/patchframe/cluster-secret";
/// Far more than a secret takes, in case the variable names some other file.
const MOST_BYTES: u64 = 1024;

/// It has no `Debug` and no `Serialize`, so that no message can come to hold it.
pub struct Secret(pub [u8; 32]);

pub fn path() -> Result<PathBuf> {
    let given = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    given.or_else(|| Some(std::env::home_dir()?.join(USUAL_PLACE))).ok_or_else(|| {
        error!(Io, "this user has no home for the cluster's secret; name a file in {VARIABLE}")
    })
}

impl Secret {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).map_err(|error| error.in_file(path))
    }

    /// Makes the file first, unless it is there. Of several that race, all read the same one.
    pub fn read_or_make(path: &Path) -> Result<Self> {
        if !path.exists() {
            let with_context = |error: Error| {
                let part =
                    format!("cannot make the cluster's secret; name another file in {VARIABLE}");
                error.about(part).in_file(path)
            };
            make(path).map_err(with_context)?;
        }
        Self::read(path)
    }

    fn parse(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => error!(
                Io,
                "the cluster's secret is not here; copy the scheduler's file here, or name it in {VARIABLE}"
            ),
            _ => cause.into(),
        })?;
        #[cfg(unix)]
        crate::error::ensure!(
            std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 == 0,
            Io,
            "other users may read or change the cluster's secret; run `chmod 600` on it"
        );
        let mut text = Vec::new();
        file.take(MOST_BYTES).read_to_end(&mut text)?;
        // The decoder's own error would quote a part of the text.
        let bytes = BASE64.decode(text.trim_ascii()).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or_else(|| {
            error!(
                Format,
                "a cluster's secret is 32 random bytes in Base64; a scheduler makes one if the file is absent"
            )
        })
    }
}

fn make(path: &Path) -> Result {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    let mut folders = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(folder)?;

    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|cause| error!(Io, "no random numbers: {cause}"))?;
    // Only its owner may open a temporary file.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", BASE64.encode(bytes))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(&path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => {
            Err(failure.error.into())
        }
        _ => Ok(()),
    }
}
