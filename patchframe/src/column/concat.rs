//! Stacks columns of one kind, and joins their pools.

use super::{Arrays, Column, Data, Pooled, Slices};
use crate::error::{Result, bail};
use crate::schema::{Kind, Labels};
use arrow_array::UInt32Array;
use hashbrown::HashMap;
use std::sync::Arc;

impl Column {
    /// The rows of each part in turn. There is at least one part.
    pub fn concat(parts: &[&Self]) -> Result<Self> {
        if let [only] = parts {
            return Ok((*only).clone());
        }
        check_rows(parts.iter().map(|part| part.len()).sum())?;
        let kind = parts.iter().try_fold(Kind::Any, |kind, part| common_kind(kind, &part.kind))?;
        let spare: Vec<_> = parts.iter().map(|part| untyped_nulls_as(part, &kind)).collect();
        let parts =
            || parts.iter().zip(&spare).map(|(&part, spare)| spare.as_ref().unwrap_or(part));
        let data = match kind {
            Kind::Ref(_) => {
                let refs = parts().map(Self::as_refs).collect::<Result<Vec<_>>>()?;
                Data::Refs(concat_pooled(&refs, Labels::len, Labels::concat)?)
            }
            Kind::Slice(_) => {
                let slices = parts().map(Self::as_slices).collect::<Result<Vec<_>>>()?;
                return Ok(Slices::concat(&slices).into());
            }
            Kind::Array(_) => {
                let arrays = parts().map(Self::as_arrays).collect::<Result<Vec<_>>>()?;
                let (items, views): (Vec<_>, Vec<_>) =
                    arrays.iter().map(|a| (&a.items, &a.view)).unzip();
                let items = concat_pooled(&items, Vec::len, chain)?;
                Data::Arrays(Arrays { items, view: Slices::concat(&views) })
            }
            Kind::Dataset(_) => {
                let cells = parts().map(|part| match &part.data {
                    Data::Datasets(cells) => Ok(cells),
                    _ => part.mismatch("datasets"),
                });
                Data::Datasets(concat_pooled(&cells.collect::<Result<Vec<_>>>()?, Vec::len, chain)?)
            }
            _ => {
                let arrays =
                    parts().map(|part| Ok(&**part.array()?)).collect::<Result<Vec<_>>>()?;
                Data::Plain(super::Plain::Gathered(arrow_select::concat::concat(&arrays)?))
            }
        };
        Ok(Self { kind, data })
    }
}

fn check_rows(rows: usize) -> Result {
    Labels::check_count(rows)?;
    Ok(())
}

fn common_kind(so_far: Kind, next: &Kind) -> Result<Kind> {
    match (&so_far, next) {
        (_, Kind::Any) => Ok(so_far),
        (Kind::Any, _) => Ok(next.clone()),
        (Kind::Array(Some(_)), Kind::Array(None)) => Ok(next.clone()),
        (Kind::Dataset(None), Kind::Dataset(_)) => Ok(next.clone()),
        (Kind::Ref(a), Kind::Ref(b)) => Ok(Kind::Ref(Box::new(common_kind((**a).clone(), b)?))),
        _ if so_far.accepts(next) => Ok(so_far),
        _ if next.accepts(&so_far) => Ok(next.clone()),
        _ => bail!(SchemaMismatch, "cannot stack `{next}` values under `{so_far}` values"),
    }
}

/// A column of no particular kind holds only nulls, so it can take any kind.
fn untyped_nulls_as(part: &Column, kind: &Kind) -> Option<Column> {
    (part.kind == Kind::Any).then(|| Column::nulls(kind, part.len()))
}

fn chain<T: Clone>(pools: &[&Vec<T>]) -> Result<Arc<Vec<T>>> {
    Ok(Arc::new(pools.iter().flat_map(|pool| pool.iter().cloned()).collect()))
}

fn concat_pooled<P>(
    parts: &[&Pooled<P>],
    len: impl Fn(&P) -> usize,
    join: impl Fn(&[&P]) -> Result<Arc<P>>,
) -> Result<Pooled<P>> {
    let (mut pools, mut offsets, mut total) = (Vec::new(), HashMap::new(), 0);
    for part in parts {
        offsets.entry(Arc::as_ptr(&part.pool)).or_insert_with(|| {
            pools.push(&*part.pool);
            total += len(&part.pool);
            total - len(&part.pool)
        });
    }
    check_rows(total)?;
    let at: UInt32Array = (parts.iter())
        .flat_map(|part| {
            let offset = offsets[&Arc::as_ptr(&part.pool)] as u32;
            part.at.iter().map(move |at| at.map(|at| at + offset))
        })
        .collect();
    let pool = if pools.len() == 1 { parts[0].pool.clone() } else { join(&pools)? };
    Ok(Pooled { at, pool })
}
