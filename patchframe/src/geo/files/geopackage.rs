//! The layers of features in a GeoPackage: <https://www.geopackage.org/spec/>.

use super::{Features, damaged};
use crate::error::{Result, bail, ensure, error};
use crate::geo::shape::Builder;
use crate::geo::{Crs, plumbing};
use oxigeo_gpkg::btree::{decode_sqlite_varint, parse_interior_table_page};
use oxigeo_gpkg::{CellValue, GeoPackage};
use regex::Regex;
use serde_json::Value;
use std::collections::HashSet;
use std::path::Path;

const FILE_HEADER_BYTES: usize = 100;
/// The first byte of a page that holds rows.
const LEAF: u8 = 13;

struct Column {
    name: String,
    /// Its type and constraints, in capitals.
    declared: String,
}

struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<CellValue>>,
}

/// The columns of a `CREATE TABLE` statement.
fn columns(sql: &str) -> Vec<Column> {
    let token =
        Regex::new(r#"--.*|"(?:[^"]|"")*"|'(?:[^']|'')*'|`[^`]*`|\[[^\]]*\]|[(),]|[^\s(),]+"#)
            .expect("the pattern is valid");
    let (mut parts, mut depth) = (vec![Vec::new()], 0);
    for token in token.find_iter(sql).map(|it| it.as_str()).filter(|it| !it.starts_with("--")) {
        match (token, depth) {
            ("(", _) => depth += 1,
            (")", _) => depth -= 1,
            (",", 1) => parts.push(Vec::new()),
            (word, 1) => parts.last_mut().into_iter().for_each(|part| part.push(word)),
            _ => {}
        }
    }
    let column = |words: &Vec<&str>| {
        let (first, rest) = words.split_first()?;
        let is_constraint = ["CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"]
            .contains(&&*first.to_uppercase());
        let name = first.trim_matches(['"', '\'', '`', '[', ']']).replace("\"\"", "\"");
        (!is_constraint).then(|| Column { name, declared: rest.join(" ").to_uppercase() })
    };
    parts.iter().filter_map(column).collect()
}

/// Checks the pages of a table. The decoder would follow a ring of them for ever, and sets memory
/// aside for as many bytes as a row states.
fn check_pages(package: &GeoPackage, root: u32) -> Result {
    let (bytes, size) = (package.reader.raw_data(), package.page_size() as usize);
    ensure!(size >= 512, Format, "its pages cannot have {size} bytes");
    let (mut waiting, mut seen, mut stated) = (vec![root], HashSet::new(), 0_u64);
    while let Some(number) = waiting.pop() {
        let unsound = || error!(Format, "page {number} is damaged or cut short");
        ensure!(seen.insert(number), Format, "a table leads to page {number} twice");
        let page = (number as usize).checked_sub(1).and_then(|at| bytes.chunks_exact(size).nth(at));
        let (page, head) =
            (page.ok_or_else(unsound)?, if number == 1 { FILE_HEADER_BYTES } else { 0 });
        match page[head..] {
            [LEAF, _, _, high, low, _, _, _, ref cells @ ..] => {
                for cell in cells.as_chunks().0.iter().take(u16::from_be_bytes([high, low]).into())
                {
                    let cell = page.get(u16::from_be_bytes(*cell).into()..).unwrap_or_default();
                    stated = stated.saturating_add(decode_sqlite_varint(cell).map_err(damaged)?.0);
                }
            }
            _ => {
                let (children, last) =
                    parse_interior_table_page(page, size, head).map_err(damaged)?;
                waiting.extend(children.into_iter().map(|(child, _)| child).chain([last]));
            }
        }
        ensure!(
            stated <= bytes.len() as u64,
            Format,
            "page {number} states more than the file holds"
        );
    }
    Ok(())
}

impl Table {
    fn read(package: &GeoPackage, name: &str) -> Result<Self> {
        check_pages(package, 1)?;
        let all = package.scan_sqlite_master().map_err(damaged)?;
        let entry =
            all.iter().find(|it| it.entry_type == "table" && it.name.eq_ignore_ascii_case(name));
        let entry = entry.ok_or_else(|| error!(Format, "the file has no table {name:?}"))?;
        let columns = columns(&entry.sql);
        // SQLite keeps such a column as the row's own number.
        let key = columns.iter().position(|it| {
            it.declared.starts_with("INTEGER") && it.declared.contains("PRIMARY KEY")
        });
        let whole = |(number, mut cells): (i64, Vec<CellValue>)| {
            cells.resize(columns.len(), CellValue::Null);
            key.into_iter().for_each(|key| cells[key] = CellValue::Integer(number));
            cells
        };
        check_pages(package, entry.rootpage)?;
        let rows =
            package.scan_table(entry.rootpage).map_err(damaged)?.into_iter().map(whole).collect();
        Ok(Self { columns, rows })
    }

    fn get(&self, row: &[CellValue], name: &str) -> Value {
        self.columns
            .iter()
            .zip(row)
            .find(|(it, _)| it.name.eq_ignore_ascii_case(name))
            .map_or(Value::Null, value)
    }
}

fn value((column, cell): (&Column, &CellValue)) -> Value {
    let is = |kinds: &[&str]| kinds.iter().any(|kind| column.declared.starts_with(kind));
    match cell {
        CellValue::Null => Value::Null,
        CellValue::Integer(number) if is(&["BOOLEAN"]) => (*number != 0).into(),
        // SQLite stores a whole float as an integer.
        CellValue::Integer(number) if is(&["REAL", "DOUBLE", "FLOAT"]) => (*number as f64).into(),
        CellValue::Integer(number) => (*number).into(),
        CellValue::Float(number) => (*number).into(),
        CellValue::Text(text) => (**text).into(),
        CellValue::Blob(bytes) => bytes[..].into(),
    }
}

fn system(package: &GeoPackage, id: &Value) -> Result<Option<Crs>> {
    let systems = Table::read(package, "gpkg_spatial_ref_sys")?;
    let Some(row) = systems.rows.iter().find(|row| systems.get(row, "srs_id") == *id) else {
        return Ok(None);
    };
    let [owner, code, definition] =
        ["organization", "organization_coordsys_id", "definition"].map(|it| systems.get(row, it));
    match (owner.as_str().unwrap_or_default(), definition.as_str().unwrap_or("undefined")) {
        (owner, _) if owner.eq_ignore_ascii_case("EPSG") => {
            Crs::new(&format!("EPSG:{code}")).map(Some)
        }
        // GDAL saves a layer that has no system with a local one.
        (_, text) if text == "undefined" || text.starts_with("LOCAL_CS") => Ok(None),
        (_, text) => Crs::new(text).map(Some),
    }
}

pub fn read(path: &Path, bytes: Vec<u8>, features: &mut Features<'_>) -> Result {
    // While a program has the file open, its latest changes are here.
    let log = std::path::PathBuf::from(format!("{}-wal", path.display()));
    let log = plumbing::is_file(&log)
        .then(|| plumbing::read(&log))
        .transpose()?
        .filter(|it| !it.is_empty());
    log.iter().try_for_each(|log| check_log(log, bytes.len()))?;
    let package = GeoPackage::from_files(bytes, log).map_err(damaged)?;
    let layers = Table::read(&package, "gpkg_geometry_columns")?;
    let names = Vec::from_iter(
        layers
            .rows
            .iter()
            .map(|row| layers.get(row, "table_name").as_str().unwrap_or_default().to_owned()),
    );
    let chosen = match &features.options.layer {
        Some(wanted) => names.iter().position(|name| name == wanted),
        None => (names.len() == 1).then_some(0),
    };
    let Some(chosen) = chosen else {
        bail!(
            InvalidArgument,
            "its layers of shapes are {names:?}; name one with `ShapeFile::layer`"
        )
    };
    let [column, id] = ["column_name", "srs_id"].map(|it| layers.get(&layers.rows[chosen], it));
    features.set_crs(|| system(&package, &id))?;
    let table = Table::read(&package, &names[chosen])?;
    let is_drawn =
        |it: &Column| column.as_str().is_some_and(|name| it.name.eq_ignore_ascii_case(name));
    let drawn = table
        .columns
        .iter()
        .position(is_drawn)
        .ok_or_else(|| error!(Format, "the layer lacks its column {column}"))?;
    for row in &table.rows {
        let geometry = match &row[drawn] {
            CellValue::Blob(bytes) => {
                Builder::read(|builder| geozero::wkb::process_gpkg_geom(&mut &bytes[..], builder))
            }
            CellValue::Null => Ok(None),
            _ => Err(error!(Format, "its geometry is not binary")),
        };
        let cells = table.columns.iter().zip(row).filter(|(column, _)| !is_drawn(column));
        features.push(geometry, cells.map(|cell| (&cell.0.name, value(cell))))?;
    }
    Ok(())
}

/// Refuses a write-ahead log that puts a page past all that it and the package hold, since the
/// parser would set memory aside up to there. Frames with another salt are left from an older log.
fn check_log(log: &[u8], package_bytes: usize) -> Result {
    let Some((header, frames)) = log.split_first_chunk::<32>() else { return Ok(()) };
    let number = |bytes: &[u8]| u64::from(u32::from_be_bytes(std::array::from_fn(|at| bytes[at])));
    let (page_bytes, held) = (number(&header[8..]), (package_bytes + log.len()) as u64);
    for frame in
        frames.chunks_exact(24 + page_bytes as usize).take_while(|it| it[8..16] == header[16..24])
    {
        let page = number(frame);
        let fits = page > 0 && (page - 1) * page_bytes <= held;
        ensure!(fits, Format, "its `-wal` file is damaged: there is no page {page}");
    }
    Ok(())
}
