//! Failures that depend on data, files or the outside world, and warnings that do not stop work.

mod warning;

pub use warning::{Warning, WarningKind};

use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The result of anything that can fail at run time.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// What went wrong, and in which file, row and field.
///
/// ```
/// use patchframe::{Error, ErrorKind};
///
/// let error = Error::new(ErrorKind::Format, "the header is cut short").in_file("a.raw");
/// assert_eq!(error.to_string(), "a.raw: the header is cut short");
/// assert_eq!(error.kind(), ErrorKind::Format);
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    line: Option<u64>,
    /// Where the row is among those being worked on, until a caller that knows its index value
    /// names it.
    position: Option<usize>,
    inputs: Option<[usize; 2]>,
    row: Option<String>,
    field: Option<String>,
    #[serde(skip)]
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system or a server refused a read or a write.
    Io,
    /// A file is damaged, or is not what it claims to be.
    Format,
    /// A file or a source needs a feature that is missing.
    Unsupported,
    /// A file changed after it was first read.
    Changed,
    /// An argument makes no sense, whatever the data.
    InvalidArgument,
    /// Names, types or dimensions differ from those declared.
    SchemaMismatch,
    /// An index value repeats.
    DuplicateIndex,
    /// No row has that index value or position.
    MissingRow,
    /// A value that is needed is null.
    Null,
    /// A plan was made for another dataset.
    ForeignPlan,
    /// An expression was used outside the verb that made it.
    ForeignHandle,
    /// Two inputs disagree.
    Conflict,
    /// Couplings form a cycle, or would lose an input.
    Coupling,
    /// A slice leaves its array under [`OutOfBounds::Error`](crate::OutOfBounds::Error), or reads
    /// into a gap.
    OutOfBounds,
    /// Arrays do not have the shapes, rates or grids that they need.
    Shape,
    /// A number does not fit its type.
    Overflow,
    /// The input passes a stated limit of size or nesting.
    Limit,
    /// A source or a function cannot leave this process.
    Unsaveable,
    /// A failure in your own code.
    Other,
}

impl Error {
    /// A failure of this kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            file: None,
            line: None,
            position: None,
            inputs: None,
            row: None,
            field: None,
            cause: None,
        }))
    }

    /// Wraps a failure from your own source, operator or computed field.
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::caused(ErrorKind::Other, cause)
    }

    pub(crate) fn caused(
        kind: ErrorKind,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        let cause = cause.into();
        let mut error = Self::new(kind, cause.to_string());
        error.0.cause = Some(cause.into());
        error
    }

    /// Names the file at fault, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| crate::util::url::redacted(path.as_ref()).into_owned());
        self
    }

    /// Names the field at fault, unless one is named already.
    #[must_use]
    pub fn in_field(mut self, name: &str) -> Self {
        self.0.field.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Names the part of a file at fault, such as a tile.
    pub(crate) fn about(mut self, part: impl fmt::Display) -> Self {
        self.0.message = format!("{part}: {}", self.0.message);
        self
    }

    /// Suits advice in the message to the verb that the user called.
    pub(crate) fn reworded(mut self, from: &str, to: &str) -> Self {
        self.0.message = self.0.message.replace(from, to);
        self
    }

    /// Moves the row and the field into the message, so that an outer row and field can be named.
    pub(crate) fn enclosed(mut self, place: &str) -> Self {
        let file = self.0.file.take();
        let message = format!("{place}: {self}");
        let (line, position, row, field) = (None, None, None, None);
        Self(Box::new(Details { message, file, line, position, row, field, ..*self.0 }))
    }

    /// Names the line of a text file, counted from 1.
    pub(crate) fn at_line(mut self, line: u64) -> Self {
        (self.0.line, self.0.position) = (Some(line), None);
        self
    }

    pub(crate) fn at_position(mut self, position: usize) -> Self {
        self.0.position = Some(position);
        self
    }

    /// Counts the position among all rows, of which `rows` came before those being worked on.
    pub(crate) fn after_rows(mut self, rows: usize) -> Self {
        self.0.position = self.0.position.map(|position| position + rows);
        self
    }

    pub(crate) fn without_position(mut self) -> Self {
        self.0.position = None;
        self
    }

    pub(crate) fn position(&self) -> Option<usize> {
        self.0.position
    }

    /// Names the row by its label, unless one is named already.
    pub(crate) fn at_row(mut self, label: impl fmt::Display) -> Self {
        self.0.position = None;
        self.0.row.get_or_insert_with(|| label.to_string());
        self
    }

    /// Notes which two inputs of a step disagree, so that they can be named.
    pub(crate) fn between(mut self, inputs: [usize; 2]) -> Self {
        self.0.inputs = Some(inputs);
        self
    }

    pub(crate) fn takes_two(&self) -> Option<[usize; 2]> {
        self.0.inputs
    }

    pub(crate) fn without_inputs(mut self) -> Self {
        self.0.inputs = None;
        self
    }

    /// The class of this failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone, without the file, row and field.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The index value of the row at fault.
    pub fn row(&self) -> Option<&str> {
        self.0.row.as_deref()
    }

    /// The field at fault.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, file, line, position, row, field, .. } = &*self.0;
        let places = [
            file.as_ref().map(|file| file.display().to_string()),
            line.map(|line| format!("line {line}")),
            row.as_ref().map(|row| format!("row {row}")),
            position.filter(|_| row.is_none()).map(|at| format!("row at position {at}")),
            field.as_ref().map(|name| match line {
                Some(_) => format!("column {name:?}"),
                None => format!("field `{name}`"),
            }),
        ];
        let places: Vec<_> = places.into_iter().flatten().collect();
        match places.is_empty() {
            true => f.write_str(message),
            false => write!(f, "{}: {message}", places.join(", ")),
        }
    }
}

// `fn main() -> Result` prints this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

/// Runs code that is handed what a file says and may panic on it, as Arrow's decoders do.
pub(crate) fn catching<T>(message: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new(ErrorKind::Format, message)))
}

impl From<Details> for Error {
    fn from(details: Details) -> Self {
        Self(details.into())
    }
}

impl From<Error> for Details {
    fn from(error: Error) -> Self {
        *error.0
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        // One of ours may have passed through `Read`.
        cause.downcast().unwrap_or_else(|cause| Self::caused(ErrorKind::Io, cause))
    }
}

impl From<std::convert::Infallible> for Error {
    fn from(never: std::convert::Infallible) -> Self {
        match never {}
    }
}

macro_rules! causes {
    ($($cause:ty => $kind:ident,)*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::caused(ErrorKind::$kind, cause)
            }
        }
    )*};
}
causes! {
    ndarray::ShapeError => Shape,
    arrow_schema::ArrowError => InvalidArgument,
}

/// An [`Error`] of a kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] of a kind.
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error::error!($($error)+)) };
}

/// Returns an [`Error`] of a kind unless a condition holds.
macro_rules! ensure {
    ($holds:expr, $($error:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            $crate::error::bail!($($error)+);
        }
    };
}
pub(crate) use {bail, ensure, error};
