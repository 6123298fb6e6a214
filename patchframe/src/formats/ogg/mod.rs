//! The pages of an [Ogg](https://www.rfc-editor.org/rfc/rfc3533) file, and the packets in them.

mod positions;

pub use positions::Positions;

use crate::error::{Error, Result, bail, ensure, error};
use crate::io::file::OpenFile;
use crate::source::ArrayInfo;
use crc::{Algorithm, CRC_32_CKSUM, Crc, Table};
use std::ops::{ControlFlow, Range};
use std::path::Path;

const MAGIC: &[u8] = b"OggS";
/// The bytes before a page's table of segments.
const HEADER_BYTES: usize = 27;
/// A shorter segment ends its packet.
const FULL_SEGMENT: u8 = 255;

const ALGORITHM: Algorithm<u32> = Algorithm { xorout: 0, ..CRC_32_CKSUM };
static CHECKSUM: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&ALGORITHM);

#[derive(Clone, Copy)]
pub struct Page {
    pub at: u64,
    len: u32,
    /// Whether its first bytes belong to a packet that began on an earlier page.
    pub continues: bool,
    pub is_last: bool,
    /// How many packets end on it.
    pub packets: u8,
    /// The number of the sample after the last packet that has ended, here or before.
    pub granule: i64,
}

impl Page {
    pub fn end(&self) -> u64 {
        self.at + u64::from(self.len)
    }

    /// Its segments, unless its checksum is wrong.
    fn segments<'a>(
        &self,
        file: &'a OpenFile,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Option<impl Iterator<Item = &'a [u8]> + use<'a>>> {
        let bytes = file.bytes(self.at..self.end(), scratch)?;
        let mut checksum = CHECKSUM.digest();
        [&bytes[..22], &[0; 4], &bytes[26..]].into_iter().for_each(|part| checksum.update(part));
        if checksum.finalize().to_le_bytes() != bytes[22..26] {
            return Ok(None);
        }
        let (lengths, mut body) = bytes[HEADER_BYTES..].split_at(bytes[26].into());
        Ok(Some(lengths.iter().map(move |&len| body.split_off(..len.into()).unwrap_or_default())))
    }

    fn damage(&self) -> Error {
        error!(Format, "the Ogg page at byte {} is damaged", self.at)
    }
}

/// Every whole page in `place`, which begins with one, of a file that holds one stream.
pub fn pages(file: &OpenFile, place: Range<u64>) -> Result<Vec<Page>> {
    let (mut pages, mut scratch) = (Vec::<Page>::new(), Vec::new());
    let (mut at, mut previous) = (place.start, None);
    loop {
        let end = place.end.min(at + HEADER_BYTES as u64 + 255);
        let bytes = file.bytes(at..end, &mut scratch)?;
        let Some((head, rest)) = bytes.split_first_chunk::<HEADER_BYTES>() else { break };
        if !head.starts_with(MAGIC) {
            // A tag may follow the stream.
            let ended = pages.last().is_some_and(|page| page.is_last);
            ensure!(ended, Format, "there is no Ogg page at byte {at}");
            break;
        }
        let Some(segments) = rest.get(..head[26].into()) else { break };
        let body: usize = segments.iter().map(|&len| usize::from(len)).sum();
        let len = (HEADER_BYTES + segments.len() + body) as u32;
        if at + u64::from(len) > place.end {
            break;
        }
        let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| head[at + byte]));
        let (serial, number) = (word(14), word(18));
        if let Some((stream, before)) = previous.replace((serial, number)) {
            let same = stream == serial && head[5] & 2 == 0;
            ensure!(same, Unsupported, "Ogg files of several streams are not supported");
            ensure!(number == before.wrapping_add(1), Format, "a page is missing at byte {at}");
        }
        let packets = segments.iter().filter(|&&len| len < FULL_SEGMENT).count() as u8;
        let granule = match packets {
            0 => pages.last().map_or(0, |page| page.granule),
            _ => i64::from(word(10)) << 32 | i64::from(word(6)),
        };
        let (continues, is_last) = (head[5] & 1 != 0, head[5] & 4 != 0);
        pages.push(Page { at, len, continues, is_last, packets, granule });
        at += u64::from(len);
    }
    Ok(pages)
}

/// Checks `pages` in turn, and calls `visit` with each packet that lies wholly in them, the number
/// of the page on which it ends, and whether it is the last to end there.
fn for_each_packet(
    file: &OpenFile,
    pages: &[Page],
    mut visit: impl FnMut(&[u8], usize, bool) -> Result<ControlFlow<()>>,
) -> Result {
    let (mut scratch, mut packet) = (Vec::new(), Vec::new());
    let mut whole = pages.first().is_some_and(|page| !page.continues);
    for (number, page) in pages.iter().enumerate() {
        let mut ended = 0;
        for segment in page.segments(file, &mut scratch)?.ok_or_else(|| page.damage())? {
            packet.extend_from_slice(segment);
            if segment.len() < usize::from(FULL_SEGMENT) {
                ended += 1;
                if whole && visit(&packet, number, ended == page.packets)?.is_break() {
                    return Ok(());
                }
                packet.clear();
                whole = true;
            }
        }
    }
    Ok(())
}

/// The first `N` packets, which describe the stream, and the number of the first page of sound.
pub fn headers<const N: usize>(file: &OpenFile, pages: &[Page]) -> Result<([Vec<u8>; N], usize)> {
    let (mut packets, mut first_audio) = (Vec::new(), 0);
    for_each_packet(file, pages, |packet, page, ends_page| {
        packets.push(packet.to_vec());
        for (signature, codec) in
            [(&b"\x7fFLAC"[..], "FLAC"), (b"Speex", "Speex"), (b"\x80theora", "Theora")]
        {
            ensure!(
                !packets[0].starts_with(signature),
                Unsupported,
                "{codec} in Ogg is not supported"
            );
        }
        if packets.len() < N {
            return Ok(ControlFlow::Continue(()));
        }
        ensure!(ends_page, Format, "the header of the Ogg stream does not end its page");
        first_audio = page + 1;
        Ok(ControlFlow::Break(()))
    })?;
    let Ok(packets) = packets.try_into() else {
        bail!(Format, "the header of the Ogg stream is cut short");
    };
    Ok((packets, first_audio))
}

/// Warns if the file has lost its end.
pub fn check_end(pages: &[Page], path: &Path, info: &mut ArrayInfo) {
    if !pages.last().is_some_and(|page| page.is_last) {
        info.warn(path, "the Ogg stream has no end, so it may be cut");
    }
}
