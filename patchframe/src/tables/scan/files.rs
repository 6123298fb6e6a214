//! Table files of any format as one scan.

use super::{Blocks, Piece, Pieces, Scan, spans};
use crate::column::Wire;
use crate::dataset::{Frame, Provenance, State};
use crate::error::{Error, Result, ensure};
use crate::expr::Restriction;
use crate::formats::TableFormat;
use crate::io::file::{DataFile, FileAccess};
use crate::schema::internal::Layout;
use crate::schema::{Column, FieldInfo, Identity, Kind};
use crate::tables::arrow::ArrowCells;
use crate::tables::fetch::again_if_changed;
use crate::tables::ipc::IpcFile;
use crate::tables::names::{self, Want};
use crate::tables::origin::{LONGEST_TICK, Version};
#[cfg(feature = "parquet")]
use crate::tables::parquet::RowGroups;
use crate::tables::parts::{self, Key, Keyed, PartFile};
use crate::tables::table::{self, Cells};
use crate::tables::text::Parser;
use crate::tables::{TableFile, csv};
use crate::util::parallel;
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

/// The files that `pattern` names, as the struct of `layout` or else erased.
pub fn scan(pattern: &TableFile, layout: Option<Layout>) -> Result<State> {
    let parser = Parser::new(&pattern.text.spelling)?;
    let open = |PartFile { path, keys }| {
        again_if_changed(|| File::open(pattern.at(&path), Vec::clone(&keys)))
            .map_err(|error| error.in_file(&path))
    };
    let column = pattern.text.options.file_column.as_deref();
    let files =
        parallel::try_map(parts::list_named(pattern.path(), pattern.format, column)?, open)?;

    let is_erased = layout.is_none();
    let mut layout = layout.unwrap_or_default();
    if is_erased || layout.fields.iter().any(|field| field.kind == Kind::Any) {
        learn_kinds(&mut layout, &files, parser).map_err(|error| error.in_file(files[0].path()))?;
    }
    let wants = (!is_erased).then(|| names::wants(&layout.fields)).transpose()?;
    let table = Table { layout, wants, parser };
    let check = |file: &File| table.check(file).map_err(|error| error.in_file(file.path()));
    parallel::try_map(&files, check)?;

    let empty = table.layout.fields.iter().map(|field| Column::nulls(&field.kind, 0));
    let mut outline = Frame::declared(&table.layout, empty.collect(), 0)?;
    let name = pattern.path().display().to_string();
    outline.provenance.push(Provenance::new(files[0].format.to_string(), &name));
    let wires = outline.columns.iter().filter_map(Wire::like).collect();
    let blocks =
        (0..files.len()).flat_map(|at| (0..files[at].sizes().len()).map(move |part| (at, part)));
    let blocks = Arc::new(Files { blocks: blocks.collect(), files, table: table.into() });
    Scan { name, outline: outline.into(), wires, blocks }.record(Identity::mint()?)
}

/// Takes from the first file the types that no struct gives, or with no fields all its columns.
fn learn_kinds(layout: &mut Layout, files: &[File], parser: Parser) -> Result {
    fn loosened(kind: Kind) -> Kind {
        match kind {
            Kind::List { item, .. } => Kind::List { item: loosened(*item).into(), nullable: true },
            other => other,
        }
    }
    let is_erased = layout.fields.is_empty();
    let wants = (!is_erased).then(|| names::wants(&layout.fields)).transpose()?;
    let wants = files[0].stored(wants.as_deref());
    let mut learn = |cells: &dyn Cells| {
        let cells = &Keyed::new(cells, &files[0].keys, parser);
        let columns = match is_erased {
            true => {
                let frame = table::frame(cells, None, None)?;
                let field = |field: &FieldInfo| FieldInfo {
                    nullable: files.iter().any(|file| file.may_have_nulls(&field.name)),
                    ..field.clone()
                };
                layout.fields = frame.fields.iter().map(field).collect();
                layout.validators = vec![|_| Ok(()); layout.fields.len()];
                frame.columns
            }
            false => table::typed(cells, layout)?,
        };
        let learnt = layout.fields.iter_mut().zip(columns);
        for (field, column) in learnt.filter(|(field, _)| is_erased || field.kind == Kind::Any) {
            field.kind = loosened(column.kind);
        }
        Ok(())
    };
    match files[0].schema() {
        Some(schema) => learn(&ArrowCells::new(schema.clone(), parser)),
        None => files[0].table.open(wants.as_deref(), |table| learn(table.cells())),
    }
}

struct File {
    table: TableFile,
    format: TableFormat,
    data: Arc<DataFile>,
    keys: Vec<Key>,
    parts: Parts,
}

enum Parts {
    #[cfg(feature = "parquet")]
    RowGroups(RowGroups),
    Batches(IpcFile),
    /// Text settles some questions of spelling by the whole of a column, so it is never split.
    Whole,
}

impl File {
    fn open(table: TableFile, keys: Vec<Key>) -> Result<Self> {
        let data = Arc::new(DataFile::open(table.path(), FileAccess::Positioned)?);
        let format = table.format_to_read()?;
        let parts = match format {
            #[cfg(feature = "parquet")]
            TableFormat::Parquet => Parts::RowGroups(RowGroups::open(data.clone())?),
            #[cfg(not(feature = "parquet"))]
            TableFormat::Parquet => return Err(crate::formats::needs_feature("parquet")),
            TableFormat::Ipc => IpcFile::open(&*data)?.map_or(Parts::Whole, Parts::Batches),
            _ => Parts::Whole,
        };
        Ok(Self { table, format, data, keys, parts })
    }

    /// `wants`, of which the file need not have those that its folders give.
    fn stored(&self, wants: Option<&[Want]>) -> Option<Vec<Want>> {
        let stored = |want: &Want| match parts::not_among(&self.keys, &want.names).len() {
            others if others < self.keys.len() => want.optional(),
            _ => want.clone(),
        };
        wants.map(|wants| wants.iter().map(stored).collect())
    }

    fn path(&self) -> &Path {
        self.table.path()
    }

    fn schema(&self) -> Option<&SchemaRef> {
        match &self.parts {
            #[cfg(feature = "parquet")]
            Parts::RowGroups(groups) => Some(groups.schema()),
            Parts::Batches(file) => Some(file.schema()),
            Parts::Whole => None,
        }
    }

    fn sizes(&self) -> Vec<Option<usize>> {
        match &self.parts {
            #[cfg(feature = "parquet")]
            Parts::RowGroups(groups) => groups.sizes().map(Some).collect(),
            Parts::Batches(file) => vec![None; file.batches()],
            Parts::Whole => vec![None],
        }
    }

    fn may_have_nulls(&self, name: &str) -> bool {
        let found = self.schema().and_then(|schema| schema.column_with_name(name));
        let is_given = |key: &Key| key.name == name && key.value.is_some();
        match (found, &self.parts) {
            (None, _) => self.schema().is_none() || !self.keys.iter().any(is_given),
            #[cfg(feature = "parquet")]
            (Some((at, _)), Parts::RowGroups(groups)) => groups.may_have_nulls(at),
            (Some((_, field)), _) => field.is_nullable(),
        }
    }
}

/// What every file is read as.
struct Table {
    layout: Layout,
    /// What the header of a text file is found by, unless the rows are erased.
    wants: Option<Vec<Want>>,
    parser: Parser,
}

impl Table {
    /// Checks the names and, where a file declares them, the types.
    fn check(&self, file: &File) -> Result {
        match (file.schema(), file.stored(self.wants.as_deref())) {
            (Some(schema), _) => {
                let cells = ArrowCells::new(schema.clone(), self.parser);
                let cells = Keyed::new(&cells, &file.keys, self.parser);
                self.refuse_more(&cells)?;
                table::typed(&cells, &self.layout).map(drop)
            }
            (None, Some(wants)) if file.format == TableFormat::Csv => {
                csv::check_header(&file.data, &file.table.text, &wants)
            }
            _ => Ok(()),
        }
    }

    /// Erased rows have every column, so one that the first file lacks would be lost.
    fn refuse_more(&self, cells: &dyn Cells) -> Result {
        if self.wants.is_some() {
            return Ok(());
        }
        let mut names = cells.names().to_vec();
        for at in
            names::find(cells.names(), &names::wants(&self.layout.fields)?).0.into_iter().flatten()
        {
            names[at].clear();
        }
        names.retain(|name| !name.is_empty());
        ensure!(
            names.is_empty(),
            SchemaMismatch,
            "the columns {names:?} are not in the first file"
        );
        Ok(())
    }

    fn only(&self, fields: &[usize]) -> Layout {
        Layout {
            fields: fields.iter().map(|&at| self.layout.fields[at].clone()).collect(),
            validators: fields.iter().map(|&at| self.layout.validators[at]).collect(),
            ..Layout::default()
        }
    }

    /// The columns of a file that hold these fields, in the file's order.
    fn columns(&self, schema: &SchemaRef, fields: &[FieldInfo]) -> Result<Vec<usize>> {
        let cells = ArrowCells::new(schema.clone(), self.parser);
        let mut columns = Vec::from_iter(
            names::find(cells.names(), &names::wants(fields)?).0.into_iter().flatten(),
        );
        columns.sort_unstable();
        Ok(columns)
    }
}

fn piece(cells: &dyn Cells, layout: &Layout) -> Result<Piece> {
    let arrays = table::typed(cells, layout)?.iter().map(Wire::encode).collect::<Result<_>>()?;
    Ok(Piece { rows: cells.rows(), arrays })
}

/// Makes some fields of the columns of a file that hold them.
pub(super) struct Converter {
    /// In the file's order.
    pub columns: Vec<usize>,
    names: Vec<String>,
    keys: Vec<Key>,
    layout: Layout,
    parser: Parser,
}

impl Converter {
    pub fn piece(&self, batch: RecordBatch) -> Result<Piece> {
        let cells = ArrowCells::one(batch, self.parser)?.named(self.names.clone());
        piece(&Keyed::new(&cells, &self.keys, self.parser), &self.layout)
    }
}

pub(super) struct Files {
    files: Vec<File>,
    /// Each block's file, and its place there.
    blocks: Vec<(usize, usize)>,
    table: Arc<Table>,
}

impl Files {
    pub fn path(&self, block: usize) -> &Path {
        self.files[self.blocks[block].0].path()
    }

    /// The row groups of a block's file, and which of them it is.
    #[cfg(feature = "query")]
    pub fn row_group(&self, block: usize) -> Option<(&RowGroups, usize)> {
        let (file, part) = self.blocks[block];
        let Parts::RowGroups(groups) = &self.files[file].parts else { return None };
        Some((groups, part))
    }

    /// The columns that hold one field.
    #[cfg(feature = "query")]
    pub fn stored_columns(&self, schema: &SchemaRef, field: usize) -> Vec<usize> {
        self.table.columns(schema, &self.table.layout.fields[field..=field]).unwrap_or_default()
    }

    pub fn converter(
        &self,
        block: usize,
        schema: &SchemaRef,
        fields: &[usize],
    ) -> Result<Converter> {
        let (layout, parser) = (self.table.only(fields), self.table.parser);
        let columns = self.table.columns(schema, &layout.fields)?;
        // Numbered by their place in the file, the columns with no name could not be found again.
        let names = ArrowCells::new(schema.clone(), parser).names().to_vec();
        let keys = parts::not_among(&self.files[self.blocks[block].0].keys, &names);
        let names = columns.iter().map(|&at| names[at].clone()).collect();
        Ok(Converter { columns, names, keys, layout, parser })
    }

    fn pieces(&self, block: usize, fields: &[usize]) -> Result<Pieces> {
        let (file, part) = (&self.files[self.blocks[block].0], self.blocks[block].1);
        let Some(schema) = file.schema() else {
            let (layout, parser) = (self.table.only(fields), self.table.parser);
            let wants = file.stored(self.table.wants.as_deref());
            let whole = file.table.open(wants.as_deref(), |table| {
                let cells = Keyed::new(table.cells(), &file.keys, parser);
                self.table.refuse_more(&cells)?;
                piece(&cells, &layout)
            });
            file.data.check()?;
            return Ok(Box::new(std::iter::once(whole)));
        };
        let converter = self.converter(block, schema, fields)?;
        let columns = converter.columns.clone();
        let convert = move |batch| converter.piece(batch);
        match &file.parts {
            #[cfg(feature = "parquet")]
            Parts::RowGroups(groups) => {
                let mut first: usize = groups.sizes().take(part).sum();
                Ok(Box::new(groups.read(part, &columns, super::PIECE_ROWS)?.map(move |batch| {
                    let piece = convert(batch?).map_err(|error| error.after_rows(first))?;
                    first += piece.rows;
                    Ok(piece)
                })))
            }
            Parts::Batches(batches) => {
                let piece = batches.read(&*file.data, part, Some(&columns))?.map(convert);
                let about = move |error: Error| error.about(format_args!("batch {}", part + 1));
                Ok(Box::new(piece.into_iter().map(move |piece| piece.map_err(about))))
            }
            Parts::Whole => Ok(Box::new(std::iter::empty())),
        }
    }
}

impl Blocks for Files {
    fn sizes(&self) -> Vec<Option<usize>> {
        self.files.iter().flat_map(File::sizes).collect()
    }

    fn read(&self, block: usize, columns: &[usize]) -> Result<Pieces> {
        let path = self.path(block).to_owned();
        let pieces = self.pieces(block, columns).map_err(|error| error.in_file(&path))?;
        Ok(Box::new(pieces.map(move |piece| piece.map_err(|error| error.in_file(&path)))))
    }

    #[cfg(feature = "query")]
    fn coded(&self) -> Option<&dyn super::CodedBlocks> {
        self.files.iter().all(|file| matches!(file.parts, Parts::RowGroups(_))).then_some(self)
    }

    fn may_hold(&self, block: usize, restriction: &Restriction) -> bool {
        let (file, parser) = (&self.files[self.blocks[block].0], self.table.parser);
        let field = &self.table.layout.fields[restriction.field..=restriction.field];
        let (Some(schema), true) = (file.schema(), field[0].kind == restriction.values.kind) else {
            return true;
        };
        match (self.table.columns(schema, field).as_deref(), &file.parts) {
            #[cfg(feature = "parquet")]
            (Ok([column]), Parts::RowGroups(groups)) => {
                groups.may_hold(self.blocks[block].1, *column, restriction, &parser)
            }
            (Ok([]), _) => {
                let key = file.keys.iter().find(|key| key.name == *field[0].column);
                let value = key.and_then(|key| key.read(&field[0].kind, parser).ok());
                // Other kinds have values that a comparison does not put in order, such as NaN.
                let is_ordered = !field[0].kind.is_float()
                    && matches!(field[0].kind, Kind::Text | Kind::Number(_) | Kind::Date);
                let value = value.filter(|value| is_ordered && !value.is_null(0));
                value.is_none_or(|value| spans(&value, &value, restriction).unwrap_or(true))
            }
            _ => true,
        }
    }

    fn version(&self) -> Option<String> {
        let file = |File { table, format, data, keys, .. }: &File| {
            data.check().ok().filter(|()| *format != TableFormat::Registered)?;
            let (path, stamp) = (crate::io::place::absolute(table.path()).ok()?, data.stamp());
            // Within one tick of the clock a small file can be rewritten, and keep its stamp.
            let now = UNIX_EPOCH.elapsed().ok()?.as_nanos();
            let is_young = path.is_file() && stamp.version?.abs_diff(now) < LONGEST_TICK.as_nanos();
            let content = is_young.then(|| Version::of(&path)).transpose().ok()?;
            let keys: Vec<_> = keys.iter().map(|key| (&key.name, &key.value)).collect();
            Some(format!("{:?}", (path, stamp, content, format, keys)))
        };
        let files = self.files.iter().map(file).collect::<Option<Vec<_>>>()?;
        let Table { layout, wants, .. } = &*self.table;
        Some(format!(
            "{:?}",
            (files, &self.files[0].table.text, &layout.validators, wants.is_some())
        ))
    }

    #[cfg(feature = "cluster")]
    fn recipe(&self, blocks: &[usize]) -> Result<super::SentBlocks> {
        let blocks: Vec<_> = blocks.iter().map(|&block| self.blocks[block]).collect();
        let file = |blocks: &[(usize, usize)]| {
            let File { table, format, data, keys, .. } = &self.files[blocks[0].0];
            let parts = blocks.iter().map(|block| block.1).collect();
            Ok((
                crate::io::place::absolute(table.path())?,
                keys.clone(),
                *format,
                data.stamp(),
                parts,
            ))
        };
        Ok(super::SentBlocks::Files(SentFiles {
            options: self.files[0].table.text.clone(),
            fields: self.table.layout.fields.clone(),
            is_erased: self.table.wants.is_none(),
            files: blocks.chunk_by(|a, b| a.0 == b.0).map(file).collect::<Result<_>>()?,
        }))
    }
}

#[cfg(feature = "cluster")]
#[derive(serde::Serialize, serde::Deserialize)]
pub struct SentFiles {
    options: csv::Csv,
    fields: Vec<FieldInfo>,
    is_erased: bool,
    files: Vec<Listed>,
}

/// A file, with the parts of it to read.
#[cfg(feature = "cluster")]
type Listed = (std::path::PathBuf, Vec<Key>, TableFormat, crate::io::storage::Stamp, Vec<usize>);

#[cfg(feature = "cluster")]
impl SentFiles {
    pub fn open(self, registry: &crate::Registry) -> Result<Box<dyn Blocks>> {
        let Self { options, fields, is_erased, files: listed } = self;
        let parser = Parser::new(&options.spelling)?;
        let pattern = TableFile::with_options(options).formats(registry.known_formats().clone());
        let (mut files, mut blocks) = (Vec::new(), Vec::new());
        for (path, keys, format, stamp, parts) in listed {
            let file = File::open(pattern.at(&path).format(format), keys);
            let file = file.and_then(|file| stamp.expect(file.data.stamp()).map(|()| file));
            blocks.extend(parts.into_iter().map(|part| (files.len(), part)));
            files.push(file.map_err(|error| error.in_file(&path))?);
        }
        let wants = (!is_erased).then(|| names::wants(&fields)).transpose()?;
        // A newtype's own check is code, which does not travel. It is made when a row is read.
        let mut layout = Layout { fields, ..Layout::default() };
        layout.validators = vec![|_| Ok(()); layout.fields.len()];
        Ok(Box::new(Files { files, blocks, table: Table { layout, wants, parser }.into() }))
    }
}
