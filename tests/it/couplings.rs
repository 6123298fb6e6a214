//! Fields that follow other fields.

use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::collision::{Keep, Left};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;

#[derive(Schema)]
struct Clip {
    seg: Option<Slice<Time>>,
    #[patchframe(slice_by = seg)]
    audio: Option<Lazy<i32, Time>>,
}

fn clips(segs: &[Option<(i64, i64)>]) -> Result<Dataset<Clip>> {
    let audio = Some(Lazy::from_array(Array1::from_iter(0..10)));
    let clip = |seg: &Option<(i64, i64)>| {
        let seg = seg.map(|(start, stop)| Slice::new(Time(start)..Time(stop))).transpose()?;
        Ok(Clip { seg, audio: audio.clone() })
    };
    Dataset::from_rows(segs.iter().map(clip).collect::<Result<Vec<_>>>()?)
}

#[test]
fn a_null_slice_or_bound_gives_a_null_array() -> Result {
    let clips = clips(&[Some((2, 5)), None])?;
    assert_eq!(clips.column(|c| c.audio)?, [Some(array![2, 3, 4]), None]);
    assert_eq!(
        clips.column(|c| c.audio.slice(Time::between(2, patchframe::expr::null())))?,
        [None, None]
    );
    fails(
        clips.column(|c| c.audio.slice(Time::between(5, 2))),
        ErrorKind::InvalidArgument,
        &["time=5..2"],
    );
    Ok(())
}

#[test]
fn what_happens_past_the_end_is_set_for_each_field() -> Result {
    let clips = clips(&[Some((-2, 2))])?;
    fails(
        clips.column(|c| c.audio),
        ErrorKind::OutOfBounds,
        &["row 0", "`audio`", "-2..2", "0..10"],
    );
    let padded = clips.couple(|c| c.audio.set(c.audio.out_of_bounds(OutOfBounds::Pad).fill(7)))?;
    assert_eq!(padded.column(|c| c.audio)?, [Some(array![7, 7, 0, 1])]);
    assert_eq!(clips.column(|c| c.audio.out_of_bounds(OutOfBounds::Clip).length(Time))?, [Some(2)]);
    Ok(())
}

#[test]
fn renaming_rewrites_every_reference_at_once() -> Result {
    let clips = clips(&[Some((2, 4))])?.erase()?;
    let swapped = clips.rename([("seg", "audio"), ("audio", "seg")])?;
    assert_eq!(swapped.column(|c| c.col::<Lazy<i32, Time>>("seg"))?, array![[2, 3]]);
    assert_eq!(swapped.couplings()[0].to_string(), "seg = seg[audio]");
    fails(clips.rename([("seg", "audio")]), ErrorKind::Conflict, &["`audio`"]);

    #[derive(Schema)]
    struct Renamed {
        clip: Option<Slice<Time>>,
        sound: Option<Lazy<i32, Time>>,
    }
    let typed = clips.narrow::<Clip>()?;
    let renamed = typed.project(|c| Cols::<Renamed> { clip: c.seg, sound: c.audio })?;
    assert_eq!(renamed.column(|c| c.sound)?, [Some(array![2, 3])]);
    assert_eq!(renamed.couplings()[0].to_string(), "sound = sound[clip]");
    Ok(())
}

#[test]
fn an_input_of_a_coupling_cannot_be_dropped() -> Result {
    #[derive(Schema)]
    struct Sound {
        audio: Option<Lazy<i32, Time>>,
    }
    let clips = clips(&[Some((2, 4))])?;
    fails(clips.select::<Sound>(), ErrorKind::Coupling, &["`audio`", "`seg`", "consume"]);
    fails(clips.erase()?.drop(["seg"]), ErrorKind::Coupling, &["`seg`"]);
    assert!(clips.erase()?.drop(["audio"])?.couplings().is_empty());
    assert_eq!(clips.erase()?.drop(["seg", "audio"])?.len(), 1);
    assert_eq!(
        clips.consume(|c| c.audio)?.select::<Sound>()?.column(|c| c.audio)?,
        [Some(array![2, 3])]
    );
    assert_eq!(clips.select::<Clip>()?.couplings().len(), 1);
    Ok(())
}

#[derive(Schema, Debug, PartialEq)]
struct Abc {
    a: i32,
    b: i32,
    c: i32,
}

fn abc() -> Result<Dataset<Abc>> {
    Dataset::from_rows([Abc { a: 3, b: 0, c: 0 }])
}

#[test]
fn couplings_run_in_dependency_order_and_a_cycle_is_refused() -> Result {
    let coupled = abc()?.couple(|r| (r.c.set(2 * r.b), r.b.set(r.a + 1)))?;
    assert_eq!(coupled.row(0)?, Abc { a: 3, b: 4, c: 8 });
    assert_eq!(coupled.couple(|r| (r.a.set(r.a + 1), r.a.set(r.a * 10)))?.row(0)?.c, 82);
    fails(coupled.couple(|r| r.a.set(r.b)), ErrorKind::Coupling, &["cycle", "`a`", "`b`"]);
    fails(abc()?.couple(|r| r.a.set(column([1]))), ErrorKind::Coupling, &["assign"]);
    Ok(())
}

#[test]
fn a_coupling_to_a_missing_field_is_refused_when_declared() -> Result {
    let none = abc()?.head(0)?.erase()?;
    for (output, input) in [("a", "d"), ("d", "a")] {
        let coupled = none.couple(|r| r.col::<i32>(output).set(r.col::<i32>(input)));
        fails(coupled, ErrorKind::SchemaMismatch, &["`d`"]);
    }
    Ok(())
}

#[test]
fn datasets_side_by_side_keep_the_couplings_of_both() -> Result {
    let (left, right) = (abc()?.couple(|r| r.a.set(r.a + 1))?, clips(&[Some((2, 4))])?);
    let plan = left.join(&right, |_, _| patchframe::join::same_label())?;
    for both in [left.concat_columns(&right)?.erase()?, left.merge(&right, &plan)?.erase()?] {
        assert_eq!(both.couplings(), [left.couplings(), right.couplings()].concat());
        let read = both.column(|c| (c.col::<i32>("a"), c.col::<Lazy<i32, Time>>("audio")))?;
        assert_eq!(read, (array![4], array![[2, 3]]));
    }
    // A coupling that both sides have must not run twice.
    let doubled = left.concat_columns(&left)?.on_collision(Keep(Left))?.select::<Abc>()?;
    assert_eq!((doubled.couplings(), doubled.row(0)?.a), (left.couplings(), 4));
    Ok(())
}

#[test]
fn consuming_settles_what_is_upstream_and_changes_no_value() -> Result {
    let coupled = abc()?.couple(|r| (r.a.set(r.a + 1), r.b.set(r.a), r.c.set(r.b)))?;
    let once = coupled.consume(|r| r.b)?;
    for rows in [&coupled, &coupled, &once, &once.consume(|r| r)?] {
        assert_eq!(rows.row(0)?, Abc { a: 4, b: 4, c: 4 });
    }
    assert_eq!(once.couplings().iter().map(|c| c.field()).collect::<Vec<_>>(), ["c"]);
    Ok(())
}

#[test]
fn a_computed_field_gives_the_same_values_and_error_on_any_number_of_threads() -> Result {
    #[derive(Schema)]
    struct Root {
        root: i32,
    }
    let rows = Dataset::from_rows((0..3000).map(|a| Abc { a, b: 0, c: 0 }))?;
    let doubled = rows.extend(|r| Cols::<Root> { root: (r.a, r.b).apply(|(a, b)| 2 * a + b) })?;
    let one_by_one = doubled.values(|r| r.root)?.collect::<Result<Array1<_>>>()?;
    assert_eq!(doubled.consume(|r| r.root)?.column(|r| r.root)?, one_by_one);
    let fussy = |a| if a % 700 == 699 { Err(patchframe::Error::other("no")) } else { Ok(a) };
    let failing = rows.extend(|r| Cols::<Root> { root: r.a.try_apply(fussy) })?;
    fails(failing.consume(|r| r.root), ErrorKind::Other, &["row 699", "`root`", "no"]);
    Ok(())
}

#[test]
fn a_materialised_array_keeps_its_coordinates() -> Result {
    let held = clips(&[Some((1, 9)), None])?.materialize(|c| c.audio)?;
    assert!(held.couplings().is_empty());
    assert_eq!(held.column(|c| c.audio.slice(Time(2)..Time(4)))?, [Some(array![2, 3]), None]);
    assert_eq!(held.column(|c| c.audio.slice_relative(Time(2)..Time(4)))?[0], Some(array![3, 4]));
    Ok(())
}
