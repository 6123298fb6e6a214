use super::{Keyed, keyed, pairs};
use crate::support::fails;
use patchframe::ErrorKind::{
    Conflict, Coupling, DuplicateIndex, ForeignPlan, MissingRow, Overflow, SchemaMismatch,
};
use patchframe::collision::{Keep, Left, Prefix, Right};
use patchframe::dataset::Provenance;
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory};

#[derive(Schema)]
struct U<T: Value> {
    u: T,
}

fn erased<T: Value>(u: T) -> Result<Dataset<Erased>> {
    Dataset::from_rows([U { u }])?.erase()
}

#[test]
fn fields_match_by_name_and_absent_ones_are_null() -> Result {
    let first = erased(1)?.with_provenance(Provenance::new("csv", "a.csv"))?;
    let second = erased(2)?.rename([("u", "v")])?.add_column("u", |_| lit(3_i32))?;
    let second = second.with_provenance(Provenance::new("csv", "b.csv"))?;
    let stacked = first.concat_rows_renumbered([&second, &first])?;
    let fields: Vec<_> = stacked.fields().iter().map(ToString::to_string).collect();
    assert_eq!(fields, ["u: i32", "v: Option<i32>"]);
    assert_eq!(stacked.column(|c| c.col::<i32>("u"))?, array![1, 3, 1]);
    assert_eq!(stacked.column(|c| c.col::<Option<i32>>("v"))?, [None, Some(2), None]);
    let origins: Vec<_> = stacked.provenance().iter().map(Provenance::location).collect();
    assert_eq!(origins, ["a.csv", "b.csv"]);
    Ok(())
}

#[test]
fn stacked_rows_have_each_source_of_their_inputs_once() -> Result {
    let of_own_source = |value: i16| -> Result<Dataset<Erased>> {
        erased(Handle::new(InMemory::<i16, Time>::new().with(array![value]))?.item(0_u64))
    };
    let (first, second) = (of_own_source(1)?, of_own_source(2)?);
    let stacked = first.concat_rows_renumbered([&second, &first])?;
    assert_eq!(stacked.sources(), [first.sources(), second.sources()].concat());
    assert_eq!(stacked.column(|c| c.col::<Lazy<i16, Time>>("u"))?, array![[1], [2], [1]]);
    Ok(())
}

#[test]
fn a_repeated_label_is_an_error_unless_rows_are_renumbered() -> Result {
    let rows = Dataset::from_rows([0, 1, 2].map(|u| U { u }))?;
    let (first, second) = (rows.head(2)?, rows.tail(2)?);
    fails(
        first.concat_rows([&second]),
        DuplicateIndex,
        &["index value 1 repeats; `concat_rows_renumbered`"],
    );
    let fresh = first.concat_rows_renumbered([&second])?;
    assert_eq!(fresh.labels()?, [0, 1, 2, 3]);
    assert_ne!(fresh.identity(), rows.identity());

    let named = keyed("a=1")?;
    fails(named.concat_rows([&named]), DuplicateIndex, &[r#""a""#]);
    let named = named.erase()?;
    assert!(named.concat_rows_renumbered([&named])?.index_field().is_none());
    fails(named.concat_rows([&erased(1)?]), SchemaMismatch, &["indexed by `name`"]);
    Ok(())
}

#[test]
fn numbers_widen_only_if_no_value_changes() -> Result {
    let stack = |a: Result<Dataset<Erased>>, b: Result<_>| a?.concat_rows_renumbered([&b?]);
    let kind = |a, b| stack(a, b).map(|rows| rows.fields()[0].type_name());
    assert_eq!(kind(erased(1_i32), erased(1_i64))?, "i64");
    assert_eq!(kind(erased(200_u8), erased(-1_i8))?, "i16");
    assert_eq!(kind(erased(f32::NAN), erased(1.0))?, "f64");
    assert_eq!(stack(erased(3_i64), erased(0.5))?.column(|c| c.col::<f64>("u"))?, array![3.0, 0.5]);
    fails(stack(erased((1_i64 << 53) + 1), erased(0.5)), Overflow, &["9007199254740993"]);
    fails(stack(erased(0.5), erased(i64::MAX)), Overflow, &["`u`"]);
    fails(stack(erased(u64::MAX), erased(-1)), Overflow, &["`u`"]);
    fails(stack(erased(1), erased("1".to_owned())), SchemaMismatch, &["`u`"]);
    Ok(())
}

#[test]
fn other_fields_need_the_same_type() -> Result {
    let (y, x) = (erased(Slice::new(Y(0)..Y(1))?)?, erased(Slice::new(X(0)..X(1))?)?);
    fails(y.concat_rows_renumbered([&x]), SchemaMismatch, &["Slice<x>"]);
    let short = erased(Lazy::<i16, Time>::from_array(array![1]))?;
    let long = erased(Lazy::<i32, Time>::from_array(array![1]))?;
    fails(short.concat_rows_renumbered([&long]), SchemaMismatch, &["Lazy<i32"]);
    let (narrow, wide) = (erased(1_i32)?.set_index("u")?, erased(2_i64)?.set_index("u")?);
    fails(narrow.concat_rows([&wide]), SchemaMismatch, &["`i64`"]);
    Ok(())
}

#[test]
fn a_shared_identity_stays_and_stacked_plans_need_one_target() -> Result {
    let (rows, other) = (keyed("a=1 b=2")?, keyed("c=1")?);
    let (first, second) = (rows.head(1)?, rows.tail(1)?);
    assert_eq!(second.concat_rows([&first])?.identity(), rows.identity());
    let mixed = rows.concat_rows([&other])?;
    assert!(![rows.identity(), other.identity()].contains(&mixed.identity()));

    let plan = |left: &Dataset<Keyed>| left.left_join(&other, |l, r| l.k.eq(r.k));
    let stacked = plan(&second)?.concat_rows_renumbered([&plan(&first)?])?;
    assert_eq!(pairs(&stacked)?, "b:null a:c");
    let merged = rows.merge(&other, &stacked)?;
    assert_eq!(
        merged.concat_rows_renumbered([&merged])?.column(|c| c.0.name)?,
        ["b", "a", "b", "a"]
    );
    fails(plan(&rows)?.concat_rows_renumbered([&plan(&other)?]), ForeignPlan, &["`left`"]);
    Ok(())
}

#[test]
fn stacked_rows_need_the_same_couplings() -> Result {
    #[derive(Schema)]
    struct Clip {
        seg: Slice<Time>,
        audio: Lazy<i32, Time>,
    }
    let clips = |first: i32| {
        let audio = Lazy::from_array(Array1::from_iter(first..first + 2));
        Dataset::from_rows([Clip { seg: Slice::new(Time(1)..Time(2))?, audio }])
    };
    let sliced = |first| clips(first)?.couple(|c| c.audio.slice_by(c.seg));
    fails(sliced(0)?.concat_rows_renumbered([&clips(5)?]), Coupling, &["audio = audio[seg]"]);
    fails(clips(5)?.concat_rows_renumbered([&sliced(0)?]), Coupling, &["`consume`"]);
    let consumed = sliced(0)?.consume(|c| c.audio)?.concat_rows_renumbered([&clips(5)?])?;
    let read = consumed.values(|c| c.audio)?.collect::<Result<Vec<_>>>()?;
    assert_eq!(read, [array![1], array![5, 6]]);

    let turned = sliced(5)?.erase()?.keep(["audio", "seg"])?;
    let both = sliced(0)?.erase()?.concat_rows_renumbered([&turned])?;
    assert_eq!(both.column(|c| c.col::<Lazy<i32, Time>>("audio"))?, array![[1], [6]]);
    Ok(())
}

#[test]
fn columns_align_by_label() -> Result {
    let (left, right) = (keyed("a=1 b=2")?, keyed("c=5 b=4")?);
    let both = left.outer_concat_columns(&right)?;
    assert_eq!(both.labels()?, ["a", "b", "c"]);
    assert_eq!(both.column(|c| c.0.k)?, [Some(1), Some(2), None]);
    assert_eq!(both.column(|c| c.1.k)?, [None, Some(4), Some(5)]);
    assert_eq!(both.get("a")?.1, None);
    fails(left.concat_columns(&right), MissingRow, &[r#"left side has the index value "a""#]);
    fails(
        left.tail(1)?.concat_columns(&right),
        MissingRow,
        &[r#"right side has the index value "c""#],
    );

    let turned = left.concat_columns(&keyed("b=4 a=3")?)?;
    assert_eq!(turned.get("a")?.1.k, Some(3));
    assert_ne!(turned.identity(), left.identity());
    assert_eq!(turned.on_collision(Keep(Left))?.select::<Keyed>()?.identity(), turned.identity());
    Ok(())
}

#[test]
fn an_index_of_another_identity_becomes_a_field_that_can_collide() -> Result {
    let left = keyed("a=1 b=2")?.erase()?;
    let other = keyed("c=5 b=4")?.erase()?.rename([("k", "j")])?;
    let both = left.outer_concat_columns(&other)?;
    fails(both.erase(), Conflict, &["`name`"]);
    let both = both.on_collision(Prefix::new(Right, "their_"))?.erase()?;
    assert_eq!(both.column(|c| c.col::<Option<String>>("their_name"))?[0], None);
    assert_eq!(both.index_field().map(ToString::to_string).as_deref(), Some("name: String"));

    let own = left.head(1)?.outer_concat_columns(&left.rename([("k", "j")])?)?.erase()?;
    assert_eq!((own.fields().len(), own.len(), own.identity()), (3, 2, left.identity()));
    Ok(())
}
