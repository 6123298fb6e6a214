//! The delimited files of a folder or a glob as one table.

use super::{Csv, CsvCells, decode};
use crate::dataset::Frame;
use crate::error::{Error, Result, WarningKind, ensure, error};
use crate::formats::TableFormat;
use crate::io::place;
use crate::schema::internal::Layout;
use crate::schema::{Column, Kind};
use crate::tables::gzip;
use crate::tables::names::{self, Want};
use crate::tables::parts::{self, Key, Keyed, PartFile};
use crate::tables::table::{self, Cells};
use crate::tables::text::{Commas, Parser};
use crate::util::parallel;
use crate::util::url::{is_url, is_web};
use arrow_array::builder::StringViewBuilder;
use arrow_array::{Array, StringViewArray};

impl Csv {
    /// Whether its rows are more than those of one file, as they stand.
    pub(crate) fn is_several(&self) -> bool {
        let path = &self.path;
        let is_glob = path.to_string_lossy().contains(['*', '?', '[']);
        let may_be_folder = TableFormat::by_suffix(path).is_none();
        self.options.file_column.is_some()
            || (!is_web(path)
                && ((is_glob && !place::exists(path))
                    || ((is_glob || may_be_folder) && place::is_dir(path))))
    }
}

/// All the files as the struct of `layout`, or else erased.
pub fn read(files: &Csv, layout: Option<Layout>) -> Result<Frame> {
    let column = files.options.file_column.as_deref();
    let parts = parts::list_named(&files.path, Some(TableFormat::Csv), column)?;
    let Some(layout) = layout else { return erased(files, &parts) };

    let wants = names::wants(&layout.fields)?;
    let is_key = |name: &str| {
        parts[0].keys.iter().any(|key| names::loosely(&key.name) == names::loosely(name))
    };
    let stored = Vec::from_iter(layout.fields.iter().filter(|it| !is_key(&it.name)).cloned());
    let stored = names::wants(&stored)?;
    let typed = |part: &PartFile| {
        with_cells(files, part, Some(&stored), |cells| {
            let cells = Keyed::new(&cells, &part.keys, cells.parser);
            let note = cells.note().map(|note| error!(Format, "{note}").in_file(&part.path));
            Ok((table::typed(&cells, &layout)?, cells.rows(), note))
        })
    };
    let each = || parallel::map(&parts, typed);
    let each = place::on_io_threads(is_url(&files.path), each);
    let each: Vec<_> = each.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    if each.is_empty() {
        let required = wants.iter().filter(|want| want.required);
        let names: Vec<_> = required.map(|want| want.names[0].clone()).collect();
        let columns = vec![(StringViewArray::new_null(0), None); names.len()];
        let none = Texts { names, columns, parser: Parser::new(&files.spelling)? };
        return table::frame(&none, Some(layout), None);
    }
    let joined = |at: usize| Column::concat(&Vec::from_iter(each.iter().map(|file| &file.0[at])));
    let columns = (0..layout.fields.len()).map(joined).collect::<Result<_>>()?;
    let mut frame = Frame::declared(&layout, columns, each.iter().map(|file| file.1).sum())?;
    for note in each.into_iter().filter_map(|file| file.2) {
        frame.warn(WarningKind::Header, note.to_string());
    }
    Ok(frame)
}

/// `None` for an empty file, which is how some programs write a table of no labels.
fn with_cells<T>(
    files: &Csv,
    part: &PartFile,
    wants: Option<&[Want]>,
    work: impl FnOnce(CsvCells<'_>) -> Result<T>,
) -> Result<Option<T>> {
    let attempt = || {
        let bytes = gzip::read(&part.path)?;
        let text = decode(&bytes, files.options.encoding.as_deref())?.0;
        if text.trim().is_empty() {
            return Ok(None);
        }
        let cells = CsvCells::new(&text, files, wants)?;
        if let Some(name) = &files.options.file_column {
            ensure!(
                cells.names().iter().all(|own| names::loosely(own) != names::loosely(name)),
                Conflict,
                "it has a column {name:?} already; give `file_column` another name"
            );
        }
        work(cells).map(Some)
    };
    attempt().map_err(|error: Error| error.in_file(&part.path))
}

/// The text of all the files is put together first, so that each column gets one type.
fn erased(files: &Csv, parts: &[PartFile]) -> Result<Frame> {
    let mut all =
        Texts { names: Vec::new(), columns: Vec::new(), parser: Parser::new(&files.spelling)? };
    let (mut columns, mut first, mut notes) =
        (Vec::<(StringViewBuilder, _)>::new(), None, Vec::new());
    for part in parts {
        with_cells(files, part, None, |cells| {
            let named = cells.names().iter().zip(&cells.columns).filter(|it| !it.0.is_empty());
            let mut own: Vec<_> =
                named.map(|(name, text)| (name.clone(), text.clone(), None)).collect();
            for Key { name, value, kind } in parts::not_among(&part.keys, cells.names()) {
                own.push((name, std::iter::repeat_n(value, cells.rows()).collect(), Some(kind)));
            }
            let (names, delimiter) =
                (Vec::from_iter(own.iter().map(|it| it.0.clone())), cells.header.dialect.delimiter);
            if first.is_none() {
                (all.names, all.parser) = (names.clone(), cells.parser);
                columns.extend(own.iter().map(|it| (StringViewBuilder::new(), it.2.clone())));
            }
            let (path, usual) = *first.get_or_insert((&part.path, delimiter));
            let wants = Vec::from_iter(all.names.iter().map(|name| Want::named(name)));
            let (found, faults) = names::find(&names, &wants);
            ensure!(
                faults.is_empty() && names.len() == wants.len() && delimiter == usual,
                SchemaMismatch,
                "it has the columns {names:?} between {:?}, but {} has {:?} between {:?}; to take \
                 the columns that they share, read them as a struct",
                char::from(delimiter),
                path.display(),
                all.names,
                char::from(usual)
            );
            if matches!(cells.parser.commas, Commas::Decimal) {
                all.parser.commas = Commas::Decimal;
            }
            for ((column, _), at) in columns.iter_mut().zip(found.into_iter().flatten()) {
                column.extend(&own[at].1);
            }
            notes.extend(cells.note().map(|note| error!(Format, "{note}").in_file(&part.path)));
            Ok(())
        })?;
    }
    ensure!(
        first.is_some(),
        Format,
        "every file is empty, so only a struct can say what the columns are"
    );
    all.columns = columns.into_iter().map(|(mut text, kind)| (text.finish(), kind)).collect();
    let mut frame = table::frame(&all, None, Some(&files.path))?;
    notes.into_iter().for_each(|note| frame.warn(WarningKind::Header, note.to_string()));
    Ok(frame)
}

struct Texts {
    names: Vec<String>,
    /// Each with its type, if that is known.
    columns: Vec<(StringViewArray, Option<Kind>)>,
    parser: Parser,
}

impl Cells for Texts {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.0.len())
    }

    fn read(&self, at: usize, kind: &Kind) -> Result<Column> {
        self.parser.parse(&self.columns[at].0, kind)
    }

    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)> {
        match &self.columns[at] {
            (_, Some(kind)) => Ok((self.read(at, kind)?, None)),
            (text, None) => self.parser.infer(text),
        }
    }
}
