//! Sheets of Excel workbooks. Each is turned into CSV, so that both are read by the same rules.

use super::csv::{Csv, CsvCells};
use super::fetch;
use super::names::Want;
use crate::error::{Error, ErrorKind, Result, bail, catching, ensure, error};
use crate::limits;
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use std::collections::BTreeMap;
use std::io::Cursor;

/// How many empty cells there may be for each that is filled, in a sheet of more than `FEW_CELLS`.
const MOST_SPARSE: usize = 256;
const FEW_CELLS: usize = 1 << 24;
/// Excel's own limit.
const MOST_ROWS: u32 = 1 << 20;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

fn damaged(cause: XlsxError) -> Error {
    match cause {
        XlsxError::Password => error!(Unsupported, "the workbook is encrypted"),
        cause => Error::caused(ErrorKind::Format, cause).about("it is no sound .xlsx workbook"),
    }
}

/// Gives `with` the sheet that `file` names, or else the only one that has the columns in `wants`.
pub fn read<T>(
    file: &Csv,
    wants: Option<&[Want]>,
    with: impl FnOnce(CsvCells<'_>) -> Result<T>,
) -> Result<T> {
    let bytes = fetch::whole(&file.path)?;
    let mut sheets = catching("the workbook is damaged", || sheets(bytes, file))?;
    let text = file.clone().delimiter(b',').quotes(true).raw_text(true);
    let all = Vec::from_iter(sheets.iter().map(|(name, _)| name.clone()));
    if sheets.len() > 1 && wants.is_some() {
        let lacks_columns = |error: Error| error.kind() == ErrorKind::SchemaMismatch;
        sheets.retain(|(_, csv)| !CsvCells::new(csv, &text, wants).is_err_and(lacks_columns));
    }
    match &sheets[..] {
        [(name, csv)] => CsvCells::new(csv, &text, wants)
            .and_then(with)
            .map_err(|error| error.about(format_args!("in the sheet {name:?}"))),
        [] if all.is_empty() => bail!(Format, "the workbook has no sheet with a value"),
        [] => bail!(
            SchemaMismatch,
            "none of the sheets {all:?} has all the columns; pick one as the `sheet` to see which it lacks"
        ),
        several => {
            let names = Vec::from_iter(several.iter().map(|(name, _)| name));
            bail!(InvalidArgument, "pick one of {names:?} with the `sheet` option of a `TableFile`")
        }
    }
}

/// The name and the text of the sheet that `file` names, or else of each visible one with a value.
fn sheets(bytes: Vec<u8>, file: &Csv) -> Result<Vec<(String, String)>> {
    let (wanted, comma) =
        (file.options.sheet.as_deref(), file.spelling.decimal_comma == Some(true));
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut listed = workbook.sheets_metadata().to_vec();
    listed.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let all = Vec::from_iter(listed.iter().map(|sheet| sheet.name.clone()));
    listed.retain(|sheet| match wanted {
        Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    });
    if let Some(name) = wanted.filter(|_| listed.is_empty()) {
        bail!(InvalidArgument, "there is no sheet {name:?} among {all:?}");
    }
    let mut sheets = Vec::new();
    for sheet in listed {
        let name = sheet.name;
        let csv = as_csv(&mut workbook, &name, comma)
            .map_err(|it| it.about(format_args!("in the sheet {name:?}")))?;
        sheets.extend((!csv.is_empty()).then_some((name, csv)));
    }
    Ok(sheets)
}

fn as_csv(workbook: &mut Workbook, sheet: &str, comma: bool) -> Result<String> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut rows, mut width, mut filled, mut bytes) =
        (BTreeMap::<u32, BTreeMap<u32, String>>::new(), 0, 0, 0);
    while let Some(cell) = reader.next_cell_with_formula().map_err(damaged)? {
        let (row, column) = cell.pos;
        ensure!(
            row < MOST_ROWS && (column as usize) < limits::COLUMNS,
            Format,
            "a cell lies outside the sheet"
        );
        let Some(text) = text(&cell.value, comma) else {
            if cell.formula.is_some_and(|formula| !formula.is_empty()) {
                let cause = "a formula has never been calculated; open the workbook in a spreadsheet program, and save it";
                return Err(error!(Format, "{cause}").at_line(u64::from(row) + 1));
            }
            continue;
        };
        (width, filled, bytes) = (width.max(column + 1), filled + 1, bytes + text.len() as u64);
        let most = limits::UNPACKED_BYTES;
        ensure!(bytes <= most, Limit, "its text passes the limit of {most} bytes");
        rows.entry(row).or_default().insert(column, text);
    }
    let is_table = rows.len() * width as usize <= FEW_CELLS.max(filled * MOST_SPARSE);
    ensure!(is_table, Limit, "its cells are too scattered to be a table");
    let (mut csv, mut next) = (String::new(), 0);
    for (row, cells) in rows {
        csv.extend(std::iter::repeat_n('\n', (row - next) as usize));
        for column in 0..width {
            csv.extend([
                cells.get(&column).map_or("", String::as_str),
                if column + 1 < width { "," } else { "\n" },
            ]);
        }
        next = row + 1;
    }
    Ok(csv)
}

/// A value as it is stored, and not as the sheet rounds it. With `comma`, numbers are spelt as the
/// user says that those in cells of text are.
fn text(value: &DataRef<'_>, comma: bool) -> Option<String> {
    let quoted = |text: &str| {
        if text.is_empty() { String::new() } else { format!("\"{}\"", text.replace('"', "\"\"")) }
    };
    Some(match value {
        DataRef::Empty => return None,
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if comma => quoted(&number.to_string().replace('.', ",")),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::DateTime(time) => clock(time),
        DataRef::Error(error) => quoted(&error.to_string()),
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quoted(text)
        }
    })
}

/// A date, a date and a time, or a length of time, which is also what a time of day is stored as.
fn clock(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    if time.is_duration() || days < 1.0 {
        let (sign, milli) =
            (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400_000.0).round() as u64);
        let (hours, minutes, seconds) = (milli / 3_600_000, milli / 60_000 % 60, milli / 1000 % 60);
        return format!("{sign}{hours:02}:{minutes:02}:{seconds:02}.{:03}", milli % 1000);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milli) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
    }
}
