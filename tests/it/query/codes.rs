//! Filters and groupings that DataFusion's engine does on a Parquet file's dictionary codes.

use super::engines;
use crate::support::{fails, seeded};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use patchframe::dataset::Mode;
use patchframe::prelude::*;
use patchframe::query::Engine;
use proptest::prelude::*;
use std::path::Path;

const ROWS: i64 = 24_000;

#[derive(Value, Clone, Copy, Debug, PartialEq)]
enum Side {
    Buy,
    Sell,
}

#[derive(Schema, Clone, Debug, PartialEq)]
struct Trade {
    number: i64,
    venue: Option<String>,
    side: Side,
    /// Its values are few in some row groups, and all different in others.
    trader: String,
    size: Option<i64>,
}

#[derive(Schema, Debug, PartialEq)]
struct Total {
    rows: u64,
    size: Option<i64>,
    first: i64,
    shared: f64,
}

fn trade(number: i64) -> Trade {
    let mixed = number * 7919 % 1013;
    let is_busy = (11_000..14_000).contains(&number);
    Trade {
        number,
        venue: (mixed % 9 > 0 || number < 9000)
            .then(|| format!("a venue of a long name {}", mixed % 5 + number / 8000)),
        side: if mixed % 3 == 0 { Side::Buy } else { Side::Sell },
        trader: format!("t{}", if is_busy { number } else { mixed % 20 }),
        size: (mixed % 11 > 0).then_some(mixed % 400),
    }
}

/// A long row group, and then short ones. The file gives no Arrow types, as most writers' do not.
fn write<S: Schema>(rows: &Dataset<S>, path: &Path) -> Result {
    let batch = rows.to_record_batch()?;
    let properties = WriterProperties::builder().set_data_page_row_count_limit(500).build();
    let options = parquet::arrow::arrow_writer::ArrowWriterOptions::new();
    let options = options.with_properties(properties).with_skip_arrow_metadata(true);
    let file = std::fs::File::create(path)?;
    let mut writer = ArrowWriter::try_new_with_options(file, batch.schema(), options).unwrap();
    let ends = Vec::from_iter([0].into_iter().chain((10_000..=batch.num_rows()).step_by(1000)));
    for [start, end] in ends.array_windows() {
        writer.write(&batch.slice(*start, end - start)).and_then(|()| writer.flush()).unwrap();
    }
    writer.close().map(drop).map_err(Error::other)
}

fn filtered<M: Mode>(rows: Dataset<Trade, M>, (test, n): (u8, i64)) -> Result<Dataset<Trade, M>> {
    match test {
        0 => rows.filter(|c| c.size.gt(n)),
        1 => rows.filter(|c| c.size.eq(n)),
        2 => rows.filter(|c| c.venue.ne(format!("a venue of a long name {}", n % 7))),
        3 => rows.filter(|c| c.venue.is_null() | c.side.eq(Side::Buy)),
        4 => rows.filter(|c| c.trader.is_in(["t3", "t12000"]) & c.size.lt(n / 4)),
        5 => rows.filter(|c| c.venue.is_null()),
        // This one fails on any row that the first test drops.
        _ => rows.filter(|c| c.size.gt(0))?.filter(|c| (c.number % c.size).lt(n)),
    }
}

fn totals<M: Mode>(rows: &Dataset<Trade, M>, keys: u8) -> Result<Dataset<Total, M>> {
    let totals = |c: Cols<Trade>| Aggs::<Total> {
        rows: count(),
        size: c.size.max(),
        first: c.number.min(),
        shared: (c.number.cast::<f64>() * 0.5).sum(),
    };
    match keys {
        0 => rows.group_by(|c| c.venue)?.agg(|_, c| totals(c)),
        1 => rows.group_by(|c| (c.side, c.venue))?.agg(|_, c| totals(c)),
        _ => rows.group_by(|c| (c.trader, c.side))?.agg(|_, c| totals(c)),
    }
}

fn all<S: Schema>(rows: &Dataset<S>) -> Result<Vec<S>> {
    rows.rows()?.collect()
}

#[test]
fn codes_and_masks_change_no_answer() -> Result {
    let folder = tempfile::tempdir()?;
    let (path, trades) =
        (folder.path().join("a.parquet"), Dataset::from_rows((0..ROWS).map(trade))?);
    write(&trades, &path)?;
    let tests = prop::collection::vec((0..7_u8, 0..400_i64), 0..3);
    proptest!(seeded(24), |(tests in tests, keys in 0..3_u8)| {
        let scan = Trade::scan_parquet(&path)?.on(&Engine::datafusion());
        let scan = tests.iter().copied().try_fold(scan, filtered)?;
        let expected = tests.iter().copied().try_fold(trades.clone(), filtered)?;
        prop_assert_eq!(all(&totals(&scan, keys)?.collect()?)?, all(&totals(&expected, keys)?)?);
        let found = scan.collect()?;
        prop_assert_eq!(found.labels()?, expected.labels()?);
        prop_assert_eq!(found.to_record_batch()?.columns().to_vec(), expected.to_record_batch()?.columns().to_vec());
    });
    Ok(())
}

#[test]
fn a_value_that_its_field_refuses_is_named_by_its_row() -> Result {
    #[derive(Schema)]
    struct Written {
        number: i64,
        side: Option<String>,
    }
    #[derive(Schema, Debug)]
    struct Order {
        number: i64,
        side: Side,
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.parquet");
    for bad in [Some("Hold"), None] {
        let side = |number| if number == 21_003 { bad } else { Some("Buy") }.map(String::from);
        let rows = (0..ROWS).map(|number| Written { number: number % 1000, side: side(number) });
        write(&Dataset::from_rows(rows)?, &path)?;
        let whole = Order::read_parquet(&path).unwrap_err();
        assert!(whole.to_string().contains("21003"), "{whole}");
        for engine in engines() {
            let orders = Order::scan_parquet(&path)?.on(&engine);
            // The second is so rare that the other columns are read only where it holds.
            for rows in [orders.filter(|c| c.number.ge(3))?, orders.filter(|c| c.number.eq(3))?] {
                fails(rows.collect(), whole.kind(), &["a.parquet", "side", "21003"]);
            }
        }
    }
    Ok(())
}
