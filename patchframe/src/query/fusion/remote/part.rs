//! Some rows of a table, in the form that another machine is sent.

use crate::deferred::Registry;
use crate::error::{Result, ensure};
use crate::limits::MESSAGE_BYTES;
use crate::query::fusion::places::read_block;
use crate::schema::ipc_text;
use crate::tables::scan::{Piece, Pieces, SentBlocks};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum SentRows {
    /// These pieces: their rows, and their arrays as text.
    Rows(Vec<(usize, Vec<String>)>),
    /// The blocks of `table`, which have these `numbers` in the whole scan.
    Blocks { table: Box<SentBlocks>, numbers: Vec<usize>, columns: Vec<usize>, has_places: bool },
}

impl SentRows {
    /// `pieces`, in at `most` so many parts. Too many bytes are refused before any is written.
    pub fn of_rows(pieces: impl Iterator<Item = Result<Piece>>, most: usize) -> Result<Vec<Self>> {
        let mut bytes = 0;
        let weigh = |piece: Result<Piece>| {
            let piece = piece?;
            bytes += piece.arrays.iter().map(|it| it.get_buffer_memory_size()).sum::<usize>();
            check_sent(bytes).map(|()| piece)
        };
        let pieces = pieces.map(weigh).collect::<Result<Vec<_>>>()?;
        let write = |Piece { rows, arrays }: &Piece| {
            Ok((*rows, arrays.iter().cloned().map(ipc_text::write).collect::<Result<_>>()?))
        };
        let parts = pieces.chunks(pieces.len().div_ceil(most).max(1));
        parts.map(|own| own.iter().map(write).collect::<Result<_>>().map(Self::Rows)).collect()
    }

    pub fn rows_sent(&self) -> u64 {
        match self {
            Self::Rows(pieces) => pieces.iter().map(|(rows, _)| *rows as u64).sum(),
            Self::Blocks { .. } => 0,
        }
    }

    pub fn read(self, registry: &Registry) -> Result<Pieces> {
        Ok(match self {
            Self::Rows(pieces) => Box::new(pieces.into_iter().map(|(rows, arrays)| {
                let arrays = arrays.iter().map(|text| ipc_text::read(text));
                Ok(Piece { rows, arrays: arrays.collect::<Result<_>>()? })
            })),
            Self::Blocks { table, numbers, columns, has_places } => {
                let blocks = table.open(registry)?;
                Box::new(numbers.into_iter().enumerate().flat_map(move |(at, number)| {
                    read_block(&*blocks, at, &columns, has_places.then_some(number))
                }))
            }
        })
    }
}

/// Refuses rows of more `bytes` than a plan may carry.
pub fn check_sent(bytes: usize) -> Result {
    let most = MESSAGE_BYTES / 2;
    ensure!(
        bytes <= most,
        Limit,
        "the rows to send pass {most} bytes; write them to files and scan those, or make partitions smaller"
    );
    Ok(())
}
