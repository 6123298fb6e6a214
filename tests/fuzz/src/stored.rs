//! The formats that patchframe writes itself. Their checksums are worked out here, since they would
//! stop every changed input.

use crate::harness::{Input, blaming};
use crate::parts::{self, Part};
use crate::{arrays, tables};
use crc::{CRC_32_ISO_HDLC, Crc};
use patchframe::prelude::*;
use patchframe::source::AnyLazy;
use patchframe::store::Saved;
use patchframe::tiles::TileArray;
use patchframe::{Registry, Utc};
use serde_json::Value;

static CHECKSUM: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// A manifest may describe this many tiles in a few bytes, and work on all of them takes long.
const FEW_TILES: usize = 1000;

/// Opens a tile archive, given as three [`parts`]: its text, its grid and its records.
pub fn manifest(bytes: &[u8]) {
    let [(_, text), (_, grid), (_, files)] = &parts::split(bytes)[..] else { return };
    let Ok(Value::Object(mut text)) = serde_json::from_slice(text) else { return };
    text.extend([
        ("grid_bytes".into(), grid.len().into()),
        ("file_bytes".into(), files.len().into()),
    ]);
    let text = serde_json::to_vec(&text).unwrap();
    let preamble = [1, text.len() as u32, CHECKSUM.checksum(&text)].map(u32::to_le_bytes);
    let mut whole = [b"\x89PFTILES", preamble.as_flattened(), &text].concat();
    for body in [grid, files] {
        whole.extend(body);
        whole.extend(body.chunks(64 << 10).flat_map(|page| CHECKSUM.checksum(page).to_le_bytes()));
    }
    let input = Input::new(bytes);
    let path = input.write("archive.tiles", &whole);
    let Some(archive) = blaming(&path, TileArray::open(&path)) else { return };
    if archive.tile_count() > FEW_TILES {
        return;
    }
    _ = (archive.to_string(), archive.root(), archive.verify(), archive.gaps(Time));
    _ = (archive.tie_points(Utc), archive.save(input.path("copy.tiles")));
    let flipped = archive.dims().next().and_then(|dim| archive.flip(dim).ok());
    for array in flipped.iter().chain([&archive]) {
        arrays::read(&array.erase(), Result::ok);
    }
}

/// Loads a saved dataset, given as [`parts`]: its description, and the files that this names.
pub fn saved(bytes: &[u8]) {
    let parts = parts::split(bytes);
    let Some(((_, description), files)) = parts.split_first() else { return };
    let Ok(mut description) = serde_json::from_slice::<Value>(description) else { return };
    let input = Input::new(bytes);
    for (at, (name, bytes)) in files.iter().enumerate().filter(|(_, file)| is_plain(file)) {
        input.write(name, bytes);
        let entry =
            if name.starts_with("files") { "/files".into() } else { format!("/tables/{at}") };
        if let Some(sum) = description.pointer_mut(&format!("{entry}/crc32")) {
            *sum = CHECKSUM.checksum(bytes).into();
        }
    }
    let path = input.write("patchframe.json", &serde_json::to_vec(&description).unwrap());
    let folder = path.parent().unwrap();
    let Some(saved) = blaming(folder, Saved::open(folder)) else { return };
    _ = (saved.verify(), saved.file_count());
    let Some(recorded) = blaming(folder, saved.load_deferred::<Erased>(&Registry::new())) else {
        return;
    };
    // A sound description may ask for billions of windows. Loading has run each verb on no rows.
    if ["windows", "refine"].iter().any(|verb| recorded.explain().contains(verb)) {
        return;
    }
    let Ok(dataset) = recorded.collect().and_then(|all| all.head(20)) else { return };
    tables::use_rows(&dataset);
    for field in dataset.fields() {
        let cells = dataset.keep([field.name()]).and_then(|it| it.rename([(field.name(), "cell")]));
        let Ok(cells) = cells.and_then(|it| it.narrow::<Cell>()?.rows()) else { continue };
        cells.flatten().flat_map(|row| row.cell).for_each(|it| arrays::read(&it, Result::ok));
    }
}

#[derive(Schema)]
struct Cell {
    cell: Option<AnyLazy>,
}

fn is_plain((name, _): &Part) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-.".contains(letter);
    (3..100).contains(&name.len()) && name.chars().all(is_allowed)
}
