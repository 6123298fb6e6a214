//! Our errors as DataFusion's, and back.

use crate::error::{Error, ErrorKind, error};
use datafusion::error::DataFusionError;

/// Carries an error through DataFusion, for [`caught`] to find whole.
pub fn raise(error: Error) -> DataFusionError {
    DataFusionError::External(error.into())
}

pub fn caught(cause: DataFusionError) -> Error {
    let mut chain = std::iter::successors(Some(&cause as &dyn std::error::Error), |it| it.source());
    if let Some(own) = chain.find_map(|it| it.downcast_ref::<Error>()) {
        return own.clone();
    }
    match cause.find_root() {
        DataFusionError::ResourcesExhausted(why) => {
            error!(Limit, "the query needs more than the engine's `memory_limit`: {why}")
        }
        DataFusionError::IoError(_) => Error::caused(ErrorKind::Io, cause),
        _ => Error::other(cause),
    }
}
