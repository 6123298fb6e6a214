//! The pages of one row group, decompressed into memory that each thread keeps.
//!
//! The decoder would take new memory for each page, and the system's work on that is a sixth of a scan.

use crate::codec::scratch::Scratch;
use crate::error::{Error, ErrorKind, ensure, error};
use crate::io::parquet::Chunks;
use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::basic::{Compression, Type};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;
use std::collections::HashMap;
use std::sync::Arc;

type Decompress = fn(&[u8], &mut [u8]) -> crate::Result<usize>;

/// The chunks that were fetched of a row group.
pub struct RowGroup<'a> {
    pub footer: &'a ParquetMetaData,
    pub number: usize,
    pub chunks: Arc<Chunks>,
    /// The decoded size of each page, by where its chunk starts.
    pub sizes: HashMap<u64, Vec<usize>>,
}

impl RowGroups for RowGroup<'_> {
    fn num_rows(&self) -> usize {
        self.footer.row_group(self.number).num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        let chunk = self.footer.row_group(self.number).column(leaf);
        let pages =
            |chunk| SerializedPageReader::new(self.chunks.clone(), chunk, self.num_rows(), None);
        let decompress: Option<Decompress> = match chunk.compression() {
            // Text is not copied out of its page, which then lives as long as its column.
            _ if chunk.column_type() == Type::BYTE_ARRAY => None,
            Compression::SNAPPY => Some(snappy),
            Compression::ZSTD(_) => Some(crate::codec::zstd::frames),
            _ => None,
        };
        let pages: Box<dyn PageReader> = match decompress.zip(self.sizes.get(&chunk.byte_range().0))
        {
            Some((decompress, sizes)) => {
                let stored =
                    chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED);
                let (stored, sizes) = (pages(&stored.build()?)?, sizes.clone().into_iter());
                Box::new(Decompressed { stored, sizes, decompress })
            }
            None => Box::new(pages(chunk)?),
        };
        Ok(Box::new(OneChunk(Some(pages))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.footer.row_group(self.number)))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.footer
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}

fn snappy(from: &[u8], to: &mut [u8]) -> crate::Result<usize> {
    snap::raw::Decoder::new()
        .decompress(from, to)
        .map_err(|it| Error::caused(ErrorKind::Format, it))
}

struct Decompressed {
    stored: SerializedPageReader<Chunks>,
    sizes: std::vec::IntoIter<usize>,
    decompress: Decompress,
}

impl Decompressed {
    /// The first `plain` bytes of a page are not compressed.
    fn decompress(&self, stored: &[u8], plain: usize, size: Option<usize>) -> crate::Result<Bytes> {
        let size = size.filter(|&size| plain <= size.min(stored.len()));
        let size = size.ok_or_else(|| error!(Format, "the header of a page is damaged"))?;
        let mut page = Scratch::new(size)?;
        page[..plain].copy_from_slice(&stored[..plain]);
        if size > plain {
            let found = plain + (self.decompress)(&stored[plain..], &mut page[plain..])?;
            ensure!(found == size, Format, "a page promises {size} bytes, and holds {found}");
        }
        Ok(Bytes::from_owner(page))
    }
}

impl PageReader for Decompressed {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.stored.get_next_page()? else { return Ok(None) };
        let size = self.sizes.next();
        let (bytes, plain) = match &mut page {
            Page::DataPageV2 { is_compressed: false, .. } => return Ok(Some(page)),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0),
        };
        let decoded = self.decompress(bytes, plain, size);
        *bytes = decoded.map_err(|error| ParquetError::General(error.to_string()))?;
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.sizes.next();
        self.stored.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.stored.at_record_boundary()
    }
}

impl Iterator for Decompressed {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
