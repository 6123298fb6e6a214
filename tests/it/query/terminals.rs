//! What runs a query, and what it keeps of the dataset.

use super::engines;
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;

#[derive(Schema, Debug, PartialEq)]
struct Number {
    n: i64,
}

fn numbers(values: impl IntoIterator<Item = i64>) -> Result<Dataset<Number>> {
    Dataset::from_rows(values.into_iter().map(|n| Number { n }))
}

#[test]
fn a_stream_is_the_result_in_even_pieces() -> Result {
    for engine in engines() {
        let all = numbers(0..20_000)?.defer().on(&engine);
        let counts = all.group_by(|c| c.n % 9_000)?.agg(|n, _| Aggs::<Number> { n })?;
        for query in [all.filter(|c| (c.n % 3).ne(0))?.sort_by(|c| c.n % 7)?, counts, all.head(0)?]
        {
            let pieces = query.stream(4_000)?.collect::<Result<Vec<_>>>()?;
            let whole = query.collect()?;
            assert_eq!(pieces.len(), whole.len().div_ceil(4_000));
            for (at, piece) in pieces.iter().enumerate() {
                let own = whole.take(at * 4_000..whole.len().min((at + 1) * 4_000))?;
                assert_eq!((piece.identity(), piece.labels()?), (own.identity(), own.labels()?));
                assert_eq!(piece.column(|c| c.n)?, own.column(|c| c.n)?);
            }
        }
        fails(all.stream(0), ErrorKind::InvalidArgument, &["one row"]);
    }
    Ok(())
}

#[test]
fn totals_are_exact_and_faults_name_their_step_and_row() -> Result {
    for engine in engines() {
        let on = |values: &[i64]| numbers(values.to_vec()).map(|it| it.defer().on(&engine));
        assert_eq!(on(&[i64::MAX, 1, -1])?.scalar(|c| c.n.sum())?, i64::MAX);
        fails(
            on(&[i64::MAX, 1])?.scalar(|c| c.n.sum()),
            ErrorKind::Overflow,
            &["step 1", "does not fit"],
        );
        fails(on(&[])?.scalar(|c| c.n.max()), ErrorKind::Null, &["max(n)"]);
        assert_eq!(on(&[])?.scalar(|c| c.n.max().optional())?, None);
        assert_eq!(on(&[])?.count_rows()?, 0);

        let divided = on(&[4, 2, 0])?.tail(2)?.filter(|c| (lit(4_i64) / c.n).gt(1.0))?;
        fails(divided.collect(), ErrorKind::Overflow, &["step 2", "row 2", "divides by zero"]);
        assert!(divided.to_string().starts_with("error: row 2"));
    }
    Ok(())
}

#[test]
fn printing_fetches_a_capped_preview() -> Result {
    for engine in engines() {
        let query = numbers(100..200)?.defer().on(&engine).sort_by(|c| c.n.desc())?;
        let shown = format!("{query:.3}");
        assert!(
            shown.contains("197") && !shown.contains("196") && shown.contains("more than 3 rows"),
            "{shown}"
        );
        assert!(query.head(2)?.to_string().ends_with("2 rows"));
    }
    Ok(())
}

#[test]
fn a_failed_write_leaves_the_old_file() -> Result {
    for engine in engines() {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("numbers.csv");
        let all = numbers(0..70_000)?.defer().on(&engine);
        all.write_csv(&path)?;
        let error =
            all.assign(|c| c.n.set(c.n + (i64::MAX - 69_998)))?.write_csv(&path).unwrap_err();
        assert_eq!(
            (error.kind(), error.row(), error.file()),
            (ErrorKind::Overflow, Some("69999"), None)
        );
        assert_eq!(Number::read_csv(&path)?.column(|c| c.n)?, Array1::from_iter(0..70_000));
    }
    Ok(())
}

#[test]
fn arrays_slices_couplings_and_identity_survive() -> Result {
    #[derive(Schema)]
    struct Trace {
        #[patchframe(index)]
        name: String,
        class: u8,
        span: Slice<Time>,
        #[patchframe(slice_by = span)]
        samples: Lazy<i32, Time>,
    }
    #[derive(Schema)]
    struct Class {
        id: u8,
        weight: f32,
    }
    let trace = |at: u8| {
        let (span, samples) = (Time(at.into())..Time(i64::from(at) + 2), Array1::from_iter(0..9));
        Ok(Trace {
            name: format!("t{at}"),
            class: at % 2,
            span: Slice::new(span)?,
            samples: Lazy::from_array(samples),
        })
    };
    let traces = Dataset::from_rows((0..5).map(trace).collect::<Result<Vec<_>>>()?)?;
    let classes = Dataset::from_rows([Class { id: 1, weight: 0.5 }])?;
    let plan = traces.tail(1)?.windows(|c| c.span, Grid::new(Time(1)))?;
    for engine in engines() {
        let late = traces
            .defer()
            .on(&engine)
            .filter(|c| c.span.start(Time).ge(2))?
            .sort_by(|c| c.name.desc())?;
        assert_eq!(late.column(|c| c.samples)?, array![[4, 5], [3, 4], [2, 3]]);
        let pairs =
            late.left_joined(&classes, |trace, class| trace.class.eq(class.id))?.collect()?;
        assert_eq!(
            pairs.column(|(trace, class)| (trace.samples, class.weight))?,
            (array![[4, 5], [3, 4], [2, 3]], vec![None, Some(0.5), None])
        );

        let late = late.collect()?;
        assert_eq!((late.identity(), late.couplings()), (traces.identity(), traces.couplings()));
        assert_eq!(late.explode(&plan)?.len(), 2);
    }
    Ok(())
}

#[test]
fn a_long_chain_that_doubles_back_runs() -> Result {
    for engine in engines() {
        let mut rows = numbers(0..5)?.defer().on(&engine);
        for _ in 0..16 {
            rows = rows.semi_join(&rows, |a, b| a.n.eq(b.n))?.assign(|c| c.n.set(c.n + 1))?;
        }
        assert_eq!(rows.column(|c| c.n)?, Array1::from_iter(16..21));
    }
    Ok(())
}
