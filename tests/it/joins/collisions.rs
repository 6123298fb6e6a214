use crate::support::fails;
use patchframe::ErrorKind::{Conflict, SchemaMismatch};
use patchframe::collision::{Coalesce, Keep, Left, Prefix, Right};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;

#[derive(Schema)]
struct Fee<T: Value> {
    fee: T,
}

fn fees<T: Value>(fees: impl IntoIterator<Item = T>) -> Result<Dataset<Fee<T>>> {
    Dataset::from_rows(fees.into_iter().map(|fee| Fee { fee }))
}

fn fee_of<T: Value, S: Contains<Fee<T>>>(rows: &Dataset<S>) -> Result<Vec<T>> {
    let viewed = rows.project(|c| S::view(c))?.rows()?.map(|row| Ok(row?.fee)).collect();
    assert_eq!(rows.select::<Fee<T>>()?.len(), rows.len());
    viewed
}

#[test]
fn a_shared_name_is_an_error_even_with_equal_values() -> Result {
    let rows = fees([1])?.erase()?;
    let both = rows.concat_columns(&rows)?;
    fails(both.erase(), Conflict, &["`on_collision`"]);
    assert_eq!(both.column(|(l, r)| l.col::<i32>("fee") + r.col::<i32>("fee"))?, array![2]);
    Ok(())
}

#[test]
fn keep_takes_one_side_whole() -> Result {
    let both = fees([Some(1), None])?.concat_columns(&fees(["9", "2"].map(String::from))?)?;
    assert_eq!(fee_of::<Option<i32>, _>(&both.on_collision(Keep(Left))?)?, [Some(1), None]);
    assert_eq!(fee_of::<String, _>(&both.on_collision(Keep(Right))?)?, ["9", "2"]);
    assert_eq!(both.on_collision(Keep(Right))?.erase()?.row(0)?.get::<String>("fee")?, "9");
    fails(both.on_collision(Coalesce(Left)), SchemaMismatch, &["`fee`"]);
    Ok(())
}

#[test]
fn coalescing_fills_nulls_and_refuses_unequal_values_unless_told() -> Result {
    let both = fees([Some(1), None])?.concat_columns(&fees([9, 2])?)?;
    fails(
        both.on_collision(Coalesce(Left)),
        Conflict,
        &["row 0, field `fee`: the sides hold 1 and 9"],
    );
    fails(both.on_collision(Coalesce(Right)), Conflict, &["9 and 1"]);
    assert_eq!(fee_of::<i32, _>(&both.on_collision(Coalesce(Left).keep_chosen())?)?, [1, 2]);
    assert_eq!(fee_of::<i32, _>(&both.on_collision(Coalesce(Right).keep_chosen())?)?, [9, 2]);
    assert_eq!(fee_of::<i32, _>(&both.tail(1)?.on_collision(Coalesce(Left))?)?, [2]);

    let widths =
        fees([None, Some(3_i32)])?.erase()?.concat_columns(&fees([1_i64 << 40, 3])?.erase()?)?;
    let filled = widths.on_collision(Coalesce(Left))?.erase()?;
    assert_eq!(filled.column(|c| c.col::<i64>("fee"))?, array![1 << 40, 3]);
    Ok(())
}

#[derive(Schema)]
struct Clip {
    seg: Option<Slice<Time>>,
    #[patchframe(slice_by = seg)]
    audio: Option<Lazy<i32, Time>>,
}

fn clips(audio: &Lazy<i32, Time>, starts: [Option<i64>; 2]) -> Result<Dataset<Clip>> {
    let seg = |start: i64| Slice::new(Time(start)..Time(start + 2)).ok();
    Dataset::from_rows(
        starts.map(|start| Clip { seg: start.and_then(seg), audio: Some(audio.clone()) }),
    )
}

#[test]
fn arrays_and_slices_coalesce_by_what_their_couplings_give() -> Result {
    let audio = Lazy::from_array(Array1::from_iter(0..10));
    let (left, right) = (clips(&audio, [Some(1), None])?, clips(&audio, [Some(1), Some(5)])?);
    let filled = left.concat_columns(&right)?.on_collision(Coalesce(Left))?.select::<Clip>()?;
    assert_eq!(filled.column(|c| c.audio.required())?, array![[1, 2], [5, 6]]);

    let other = clips(&Lazy::from_array(Array1::zeros(10)), [Some(1), None])?;
    fails(left.concat_columns(&other)?.on_collision(Coalesce(Left)), Conflict, &["`audio`"]);
    Ok(())
}

#[test]
fn a_prefix_renames_one_side_and_its_couplings() -> Result {
    let audio = Lazy::from_array(Array1::from_iter(0..10));
    let both = clips(&audio, [Some(1); 2])?.concat_columns(&clips(&audio, [Some(5); 2])?)?;
    let printed =
        |rows: &Dataset<Erased>| rows.couplings().iter().map(|c| c.to_string()).collect::<Vec<_>>();
    let renamed = both.on_collision(Prefix::new(Left, "a_"))?.erase()?;
    assert_eq!(printed(&renamed), ["a_audio = a_audio[a_seg]", "audio = audio[seg]"]);
    assert_eq!(renamed.column(|c| c.col::<Lazy<i32, Time>>("a_audio"))?, array![[1, 2], [1, 2]]);
    assert_eq!(printed(&both.on_collision(Keep(Left))?.erase()?), ["audio = audio[seg]"]);

    let taken = renamed.concat_columns(&renamed.keep(["seg"])?)?;
    fails(taken.on_collision(Prefix::new(Right, "a_")), Conflict, &["`a_seg` already"]);

    let both = fees([1])?.concat_columns(&fees([2])?)?;
    assert_eq!(fee_of::<i32, _>(&both.on_collision(Prefix::new(Left, "a_"))?)?, [2]);
    Ok(())
}
