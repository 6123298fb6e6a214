//! Carries an error whole through Ballista, which passes on only text.

use crate::column::Wire;
use crate::error::{Details, Error};
use crate::schema::ipc_text;
use arrow_array::ArrayRef;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde::{Deserialize, Serialize};

const MARK: &str = "<patchframe-fault>";

#[derive(Serialize, Deserialize)]
struct Fault {
    error: Details,
    /// The row at fault: the number of the wire that reads its label, and the label on that wire.
    row: Option<(usize, String)>,
}

/// An error whose text holds all of `error`.
pub fn wrapped(error: Error, row: Option<(usize, ArrayRef)>) -> Error {
    let row = row.and_then(|(wire, label)| Some((wire, ipc_text::write(label).ok()?)));
    match serde_json::to_vec(&Fault { error: error.clone().into(), row }) {
        Ok(bytes) => Error::other(format!("{MARK}{}{MARK}", BASE64.encode(bytes))),
        Err(_) => error,
    }
}

/// The error that is wrapped somewhere in `text`.
pub fn found(text: &str, labels: &[Wire]) -> Option<Error> {
    let Fault { error, row } =
        serde_json::from_slice(&BASE64.decode(text.split(MARK).nth(1)?).ok()?).ok()?;
    let row = row.and_then(|(wire, label)| labels.get(wire)?.quoted(&ipc_text::read(&label).ok()?));
    Some(row.into_iter().fold(error.into(), Error::at_row))
}
