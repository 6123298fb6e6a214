//! Generic structs, and functions of any schema that has some fields.

use patchframe::expr::Lacks;
use patchframe::ndarray::array;
use patchframe::prelude::*;

#[derive(Schema)]
struct A {
    a: f64,
}

#[derive(Schema)]
struct Ab {
    b: f64,
    #[patchframe(flatten)]
    first: A,
}

#[derive(Schema)]
struct Sum {
    sum: f64,
}

#[derive(Schema)]
struct Out {
    a: f64,
    sum: f64,
}

#[derive(Schema)]
struct Wide {
    #[patchframe(index)]
    id: u8,
    a: f64,
    b: f64,
}

fn positive<S: Contains<A>>(rows: &Dataset<S>) -> Result<Dataset<S>> {
    rows.filter(|c| S::view(c).a.gt(0.0))
}

fn only_a<S: Contains<Ab>>(rows: &Dataset<S>) -> Result<Dataset<A>> {
    positive(rows)?.sort_by(|c| S::view(c).b)?.select::<A>()
}

fn summed<S: Contains<Ab> + Lacks<Sum>>(rows: &Dataset<S>) -> Result<Dataset<Out>> {
    let rows = rows.extend(|c| Cols::<Sum> { sum: S::view(c).first.a + S::view(c).b })?;
    positive(&rows)?.filter(|c| c.sum.gt(0.0))?.select()
}

#[test]
fn a_bound_implies_those_of_fewer_fields_also_after_extend() -> Result {
    let rows = [(0, 1.0, 9.0), (1, -1.0, 5.0), (2, 2.0, 3.0)].map(|(id, a, b)| Wide { id, a, b });
    let rows = Dataset::from_rows(rows)?;
    assert_eq!(only_a(&rows)?.column(|c| c.a)?, array![2.0, 1.0]);
    assert_eq!(summed(&rows)?.column(|c| c.sum)?, array![10.0, 5.0]);
    Ok(())
}

#[test]
fn a_generic_struct_needs_no_bounds() -> Result {
    #[derive(Value)]
    struct Wrapped<T>(T);
    #[derive(Value)]
    struct Range<T> {
        low: T,
    }
    #[derive(Schema)]
    struct Reading<K, T, Inner, Cache, const N: usize> {
        #[patchframe(index)]
        key: K,
        #[patchframe(default)]
        value: Option<T>,
        history: [T; N],
        wrapped: Wrapped<T>,
        range: Range<T>,
        #[patchframe(flatten)]
        inner: Inner,
        #[patchframe(skip)]
        cache: Cache,
    }
    let (wrapped, range, inner) = (Wrapped(4.0), Range { low: 0.0 }, A { a: 1.0 });
    let row = Reading {
        key: 7_u8,
        value: Some(1.0),
        history: [2.0, 3.0],
        wrapped,
        range,
        inner,
        cache: 5_usize,
    };
    let rows = positive(&Dataset::from_rows([row])?)?;
    assert_eq!(rows.column(|c| (c.history, c.wrapped * 2.0))?, (array![[2.0, 3.0]], array![8.0]));
    assert_eq!((rows.get(7)?.value, rows.get(7)?.cache), (Some(1.0), 0));
    Ok(())
}
