//! Digests of a table's values, however they are pooled in memory. No file is opened.

use super::Digest;
use crate::column::{Data, Nested, Pooled, Slices};
use crate::dataset::cell::Contents;
use crate::dims::Span;
use crate::schema::{Column, Kind, Labels};
use crate::source::{Item, ItemKey};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use std::sync::Arc;

const NULL: u64 = 0x6e75_6c6c_6e75_6c6c;

/// A word for the value at each row that is not null.
type Words<'a> = Box<dyn Fn(usize) -> u64 + 'a>;
/// The part of a text that counts.
type Trim = fn(&str) -> &str;

pub fn digest(column: &Column) -> u64 {
    Digest::default().words(all_words(column, file_name)).0
}

pub fn labels(labels: &Labels) -> u64 {
    match labels.is_counting() {
        true => Digest::default().words(0..labels.len() as u64).0,
        false => Digest::default().words(all_words(labels.column(), |text| text)).0,
    }
}

/// Any text may be a path, whose folders change when the data moves.
fn file_name(text: &str) -> &str {
    let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
    let end = text.bytes().rposition(|byte| !is_separator(&byte)).map_or(0, |last| last + 1);
    &text[text.as_bytes()[..end].iter().rposition(is_separator).map_or(0, |at| at + 1)..end]
}

fn all_words(column: &Column, trim: Trim) -> impl Iterator<Item = u64> {
    let (word, validity) = (words(column, trim), column.validity());
    let is_null = move |row| validity.as_ref().is_some_and(|validity| validity.is_null(row));
    (0..column.len()).map(move |row| if is_null(row) { NULL } else { word(row) })
}

fn words(column: &Column, trim: Trim) -> Words<'_> {
    match &column.data {
        Data::Plain(array) => plain(&column.kind, array, trim),
        Data::Refs(refs) if refs.pool.is_counting() => Box::new(|row| refs.at.value(row).into()),
        Data::Refs(refs) => pooled(refs, all_words(refs.pool.column(), trim).collect()),
        Data::Slices(slices) => spans(slices),
        Data::Arrays(arrays) => {
            let names = arrays.items.pool.iter().map(|entry| name(&entry.item)).collect();
            let (name, view) = (pooled(&arrays.items, names), spans(&arrays.view));
            Box::new(move |row| Digest(name(row)).word(view(row)).0)
        }
        Data::Datasets(cells) => pooled(cells, datasets(&cells.pool)),
    }
}

/// A word for each cell. A frame that neighbouring cells share is gone through once.
fn datasets(cells: &[Arc<dyn Nested>]) -> Vec<u64> {
    let (cells, mut digests) = (cells.iter().map(Contents::of).collect::<Vec<_>>(), Vec::new());
    for run in cells.chunk_by(|a, b| Arc::ptr_eq(&a.frame, &b.frame)) {
        let columns = run[0].frame.columns.iter();
        let columns: Vec<Vec<_>> = columns.map(|it| all_words(it, file_name).collect()).collect();
        digests.extend(run.iter().map(|cell| {
            let of_column = |words: &Vec<u64>| {
                Digest::default().words(cell.positions().map(|row| words[row as usize])).0
            };
            Digest::default().set(columns.iter().map(of_column)).0
        }));
    }
    digests
}

fn pooled<P>(rows: &Pooled<P>, pool: Vec<u64>) -> Words<'_> {
    Box::new(move |row| pool[rows.at.value(row) as usize])
}

fn plain<'a>(kind: &Kind, array: &'a ArrayRef, trim: Trim) -> Words<'a> {
    let of_bytes = |bytes: &[u8]| Digest::default().bytes(bytes).0;
    match (kind, array.data_type()) {
        (Kind::Bool, _) => Box::new(|row| array.as_boolean().value(row).into()),
        (Kind::Text, _) => {
            let texts = array.as_string_view();
            // The windows of one scene follow each other, and point at one text.
            let last = std::cell::Cell::new(None);
            Box::new(move |row| {
                let view = texts.views()[row];
                let known = last.get().filter(|&(known, _)| known == view).map(|(_, word)| word);
                let word = known.unwrap_or_else(|| of_bytes(trim(texts.value(row)).as_bytes()));
                last.set(Some((view, word)));
                word
            })
        }
        (Kind::Bytes, _) => Box::new(move |row| of_bytes(array.as_binary_view().value(row))),
        (Kind::List { item, .. }, DataType::LargeList(_)) => {
            let lists = array.as_list::<i64>();
            let items = Column::plain((**item).clone(), lists.values().clone());
            let items: Vec<_> = all_words(&items, trim).collect();
            Box::new(move |row| {
                let [start, end] = [row, row + 1].map(|at| lists.offsets()[at] as usize);
                Digest::default().words(items[start..end].iter().copied()).0
            })
        }
        (Kind::Struct(fields), DataType::Struct(_)) => {
            let members = fields.iter().zip(array.as_struct().columns());
            let members = members.map(|(it, array)| Column::plain(it.kind.clone(), array.clone()));
            let members: Vec<Vec<_>> = members.map(|it| all_words(&it, trim).collect()).collect();
            Box::new(move |row| Digest::default().words(members.iter().map(|it| it[row])).0)
        }
        (_, other) => {
            // A column that is only carried along may have any layout, and is passed over.
            let Some(width) = other.primitive_width() else { return Box::new(|_| 0) };
            let data = array.to_data();
            let bytes = data.buffers()[0].slice(data.offset() * width);
            Box::new(move |row| {
                let value = &bytes[row * width..][..width];
                value.try_into().map_or_else(|_| of_bytes(value), u64::from_le_bytes)
            })
        }
    }
}

fn spans(slices: &Slices) -> Words<'_> {
    let name = |axis: &crate::dims::Axis| {
        Digest::default().bytes(axis.dim.as_bytes()).bytes(axis.unit.name.as_bytes())
    };
    let axes: Vec<_> = slices.axes.iter().map(name).zip(&slices.spans).collect();
    Box::new(move |row| {
        let along = axes.iter().map(|(axis, spans)| match spans.get(row) {
            Span::WHOLE => 0,
            Span { start, stop, step, padding } => {
                axis.words([start, stop, step, padding].map(|bound| bound as u64)).0
            }
        });
        along.fold(0, u64::wrapping_add)
    })
}

/// What an item is called, wherever it lies.
fn name(item: &Item) -> u64 {
    let digest = Digest::default();
    match item.key() {
        ItemKey::Path(path) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            // Each offload puts a random token of its own in the names of the same arrays.
            let is_token =
                |part: &str| part.len() == 16 && part.bytes().all(|it| it.is_ascii_hexdigit());
            let parts = name.split('-').filter(|part| !is_token(part));
            parts.fold(digest, |digest, part| digest.bytes(part.as_bytes())).0
        }
        ItemKey::Text(text) => digest.bytes(text.as_bytes()).0,
        ItemKey::Number(number) => digest.bytes(&number.to_le_bytes()).0,
    }
}
