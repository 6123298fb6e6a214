use super::*;
use patchframe::Selector;
use patchframe::ndarray::{Array1, array};

#[derive(Schema, Clone, Debug, PartialEq)]
struct Wide {
    #[patchframe(index)]
    site: u8,
    jan: Option<i32>,
    feb: Option<i32>,
}

#[derive(Schema, Clone, Debug, PartialEq)]
struct Long {
    site: u8,
    month: String,
    rain: Option<i32>,
}

fn long(rows: &[(u8, &str, i32)]) -> Result<Dataset<Long>> {
    let row = |&(site, month, rain): &(u8, &str, i32)| Long {
        site,
        month: month.into(),
        rain: Some(rain),
    };
    Dataset::from_rows(rows.iter().map(row))
}

fn widened<M: patchframe::dataset::Mode>(long: Dataset<Long, M>) -> Result<Dataset<Wide, M>> {
    long.group_by(|c| c.site)?.pivot_wider(
        |c| (c.month, c.rain),
        |site, rain| Aggs::<Wide> { site, feb: rain.of("feb"), jan: rain.of("jan") },
    )
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn pivots_agree_with_plain_rust_and_undo_each_other(
        cells in prop::collection::vec(any::<(Option<i32>, Option<i32>)>(), 0..10),
    ) {
        let wide: Vec<_> = cells.into_iter().zip((0..20).rev()).map(|((jan, feb), site)| Wide { site, jan, feb }).collect();
        let expected: Vec<_> = wide.iter().flat_map(|row| {
            [("jan", row.jan), ("feb", row.feb)].map(|(month, rain)| Long { site: row.site, month: month.into(), rain })
        }).collect();
        let input = Dataset::from_rows(wide.clone())?;

        let typed = replayed(&input, |it| {
            it.pivot_longer(|c| [c.jan, c.feb], |month, rain, c| Cols::<Long> { site: c.site, month, rain })
        })?;
        prop_assert_eq!(&rows(&typed)?, &expected);
        let erased = input.erase()?.pivot_longer_columns(Selector::all(), "month", "rain")?;
        prop_assert_eq!(&rows(&erased.narrow::<Long>()?)?, &expected);

        prop_assert_eq!(&rows(&widened(typed.clone())?)?, &wide);
        prop_assert_eq!(&rows(&replayed(&typed, widened)?)?, &wide);
        let by_name = replayed(&typed, |it| {
            it.group_by(|c| c.site)?.pivot_wider_columns(|c| (c.month, c.rain), ["jan", "feb"])
        })?;
        prop_assert_eq!(&rows(&by_name.narrow::<Wide>()?)?, &wide);
    }
}

#[test]
fn an_eager_pivot_finds_its_names_and_leaves_absent_cells_null() -> Result {
    let input = long(&[(7, "feb", 5), (8, "jan", 1), (7, "jan", 3)])?;
    let wide = input.group_by(|c| c.site)?.pivot_wider_all(|c| (c.month, c.rain))?;
    assert_eq!(names(&wide), ["site", "feb", "jan"]);
    assert_eq!(wide.narrow::<Wide>()?.get(8)?, Wide { site: 8, jan: Some(1), feb: None });
    let turned = input.group_by(|c| c.month)?.pivot_wider_all(|c| (c.site, c.rain))?;
    assert_eq!(names(&turned), ["month", "7", "8"]);
    Ok(())
}

#[test]
fn a_pivot_loses_no_row() -> Result {
    fails(
        widened(long(&[(7, "jan", 1), (7, "jan", 2)])?),
        Conflict,
        &["row 1", "row 0", "\"jan\""],
    );
    fails(widened(long(&[(7, "jan", 1), (7, "mar", 2)])?), SchemaMismatch, &["row 1", "\"mar\""]);
    let grouped = long(&[(7, "site", 1)])?.group_by(|c| c.site)?;
    fails(grouped.pivot_wider_all(|c| (c.month.lag(1), c.rain)), Null, &["row 0"]);
    fails(grouped.pivot_wider_all(|c| (c.month, c.rain)), Conflict, &["`site`"]);
    fails(grouped.pivot_wider_columns(|c| (c.month, c.rain), ["a", "a"]), Conflict, &["`a`"]);
    Ok(())
}

#[test]
fn pivoted_numbers_widen_without_changing() -> Result {
    #[derive(Schema)]
    struct Mixed {
        small: u8,
        large: i64,
        share: f32,
        note: String,
    }
    let large = (1 << 53) + 1;
    let input =
        Dataset::from_rows([Mixed { small: 1, large, share: 0.5, note: "a".into() }])?.erase()?;
    let whole = input.pivot_longer_columns(["large", "small"], "name", "value")?;
    assert_eq!(names(&whole), ["share", "note", "name", "value"]);
    assert_eq!(whole.column(|c| c.col::<i64>("value"))?, array![large, 1]);
    fails(
        input.pivot_longer_columns(Selector::numbers(), "k", "v"),
        Overflow,
        &["`large`", "row 0"],
    );
    let deferred = input.defer();
    fails(deferred.pivot_longer_columns(["small", "note"], "k", "v"), SchemaMismatch, &["`note`"]);
    fails(deferred.pivot_longer_columns(["small"], "note", "v"), Conflict, &["`note`"]);
    fails(
        deferred.pivot_longer_columns(Selector::prefix("x"), "k", "v"),
        InvalidArgument,
        &["no field"],
    );
    let computed = one([1]).pivot_longer(|c| [c.v + 1], |_, v, _| Cols::<One<i32>> { v });
    fails(computed, InvalidArgument, &["only fields"]);
    Ok(())
}

#[test]
fn arrays_keep_their_slices_through_a_pivot() -> Result {
    #[derive(Schema)]
    struct Take {
        window: Slice<Time>,
        #[patchframe(slice_by = window)]
        left: Lazy<i32, Time>,
        #[patchframe(slice_by = window)]
        right: Lazy<i32, Time>,
    }
    #[derive(Schema)]
    struct Track {
        side: String,
        samples: Lazy<i32, Time>,
    }
    let ramp = |from: i32| Lazy::from_array(Array1::from_iter(from..from + 4));
    let window = Slice::new(Time(1)..Time(3))?;
    let tracks = Dataset::from_rows([Take { window, left: ramp(0), right: ramp(10) }])?
        .pivot_longer(|c| [c.left, c.right], |side, samples, _| Cols::<Track> { side, samples })?;
    assert_eq!(tracks.column(|c| c.samples)?, array![[1, 2], [11, 12]]);
    let wide = tracks.group_by(|_| lit(true))?.pivot_wider(
        |c| (c.side, c.samples),
        |_, side| Aggs::<Track> {
            side: lit("both"),
            samples: side.of("right").or(side.of("left")).required(),
        },
    )?;
    assert_eq!(wide.column(|c| c.samples)?, array![[11, 12]]);
    Ok(())
}
