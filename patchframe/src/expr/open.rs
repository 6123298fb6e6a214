//! A column of paths as a column of arrays.

use super::{Expr, Func, arena};
use crate::column::{Arrays, Data};
use crate::error::{Result, error};
use crate::formats::Formats;
use crate::io::place;
use crate::schema::{Column, Kind, Like, Value};
use crate::source::{AnyLazy, Descriptor, Handle, Item, ItemName, LazyOf, Opener, Source};
use crate::util::sealed::Seal;
use arrow_array::StringViewArray;
use hashbrown::HashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A `String` or a `PathBuf`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a path",
    note = "use `String` or `PathBuf`"
)]
pub trait PathValue {
    #[doc(hidden)]
    const SEAL: Seal;
}

impl PathValue for String {
    const SEAL: Seal = Seal(());
}

impl PathValue for PathBuf {
    const SEAL: Seal = Seal(());
}

impl<T: Value<Present: PathValue>> Expr<T> {
    /// The array that `source` reads from each path. A relative path starts at `folder`.
    ///
    /// No file is touched until its header or its samples are needed. Rows with one path share it.
    ///
    /// A null path gives a null array. A deferred chain that holds this can be saved only if the
    /// source is a built-in format.
    ///
    /// ```
    /// use patchframe::formats::{Audio, Sound};
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Line { file: String }
    /// #[derive(Schema)]
    /// struct Heard { audio: Audio }
    ///
    /// let lines = Dataset::from_rows([Line { file: "absent.flac".into() }])?;
    /// let clips = lines.extend(|c| Cols::<Heard> { audio: c.file.open_in("clips", Sound::default()) })?;
    /// assert!(clips.column(|c| c.audio).is_err());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn open_in<S: Source<Item = PathBuf>>(
        self,
        folder: impl AsRef<Path>,
        source: S,
    ) -> Expr<Like<T, LazyOf<S>>> {
        let opening = || {
            let folder = Some(folder.as_ref()).filter(|it| !it.as_os_str().is_empty());
            let folder = place::absolute(folder.unwrap_or(Path::new(".")))?;
            let (source, kind) = (Handle::new(source)?.opener(), <LazyOf<S> as Value>::kind());
            Ok(Func::Open(Box::new(Opening { source, folder, kind })))
        };
        Expr::at(arena::call(opening(), &[self.0]))
    }
}

#[derive(Clone)]
pub struct Opening {
    source: Arc<dyn Opener>,
    folder: PathBuf,
    /// That of its arrays.
    kind: Kind,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    source: Descriptor,
    folder: PathBuf,
    kind: Kind,
}

impl Opening {
    /// For paths that are absolute.
    pub fn new(source: Arc<dyn Opener>, kind: Kind) -> Self {
        Self { source, folder: PathBuf::new(), kind }
    }

    pub fn apply(&self, paths: &Column) -> Result<Column> {
        let (mut known, mut cells) = (HashMap::new(), Vec::with_capacity(paths.len()));
        for (row, path) in paths.downcast::<StringViewArray>()?.iter().enumerate() {
            if path == Some("") {
                return Err(error!(InvalidArgument, "the path is empty").at_position(row));
            }
            let item =
                |path| Item::new(Arc::clone(&self.source), self.folder.join(path).into_key());
            let cell =
                |path| AnyLazy::whole(known.entry(path).or_insert_with(|| item(path)).clone());
            cells.push(path.map(cell));
        }
        Ok(Column { kind: self.kind.clone(), data: Data::Arrays(Arrays::collect(&cells)) })
    }

    fn stored(&self) -> Stored {
        let Self { source, folder, kind } = self.clone();
        Stored { source: source.descriptor().clone(), folder, kind }
    }
}

impl Serialize for Opening {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = self.stored();
        if Formats::new().opener(&stored.source).is_err() {
            let name = stored.source.name();
            return Err(ser::Error::custom(format!(
                "`open_in` is saved or sent only with a built-in format, which `{name}` is not; \
                 run it on a dataset that is not deferred, and save that"
            )));
        }
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Opening {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { source, folder, kind } = Stored::deserialize(deserializer)?;
        if !matches!(kind, Kind::Array(_)) {
            return Err(de::Error::custom(format!("`open_in` gives arrays, and not `{kind}`")));
        }
        Ok(Self {
            source: Formats::new().opener(&source).map_err(de::Error::custom)?,
            folder,
            kind,
        })
    }
}

impl PartialEq for Opening {
    fn eq(&self, other: &Self) -> bool {
        self.stored() == other.stored()
    }
}

impl fmt::Debug for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stored().fmt(f)
    }
}
