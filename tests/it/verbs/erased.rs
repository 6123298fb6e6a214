use super::*;
use patchframe::Selector;
use patchframe::schema::AnyValue;

#[derive(Schema)]
struct Day {
    #[patchframe(index)]
    id: u32,
    site: u8,
    rain_am: Option<f64>,
    rain_pm: f64,
    note: String,
}

fn days() -> Result<Dataset<Erased>> {
    let rows = [(1, 7, Some(1.0), 2.0), (2, 8, None, 4.0), (3, 7, None, 6.0)];
    let day = |(id, site, rain_am, rain_pm)| Day { id, site, rain_am, rain_pm, note: "".into() };
    Dataset::from_rows(rows.map(day))?.erase()
}

#[test]
fn selectors_pick_fields_in_their_order_and_spare_the_index() -> Result {
    let days = days()?;
    let kept = |selector| days.keep(selector).map(|kept| names(&kept).join(" "));
    assert_eq!(kept(Selector::prefix("rain"))?, "id rain_am rain_pm");
    assert_eq!(kept(Selector::names(["note"]) | Selector::suffix("_am"))?, "id rain_am note");
    assert_eq!(kept(Selector::of_type::<f64>() & !Selector::pattern("a.$"))?, "id rain_pm");
    assert_eq!(kept(!Selector::all())?, "id");
    assert_eq!(names(&days.drop(Selector::numbers())?), ["id", "note"]);
    fails(kept(Selector::pattern("[")), InvalidArgument, &["unclosed"]);
    fails(kept(!Selector::names(["snow"])), SchemaMismatch, &["`snow`"]);
    Ok(())
}

#[test]
fn across_sets_fields_in_place_or_under_new_names() -> Result {
    let days = days()?;
    let changed = replayed(&days, |it| {
        it.group_by(|c| c.col::<u8>("site"))?.with_columns(|c| {
            [
                c.across(Selector::prefix("rain"), |x: Expr<Option<f64>>| x.fill_forward()),
                c.across(Selector::numbers(), |x: Expr<Option<AnyValue>>| {
                    x.cast::<i64>().cum_sum()
                })
                .suffixed("_sum"),
                c.col::<String>("note").len().named("note"),
            ]
        })
    })?;
    assert_eq!(names(&changed)[4..], ["note", "rain_am_sum", "rain_pm_sum"]);
    assert_eq!(changed.identity(), days.identity());
    assert_eq!(changed.column(|c| c.col::<Option<f64>>("rain_am"))?, [Some(1.0), None, Some(1.0)]);
    assert_eq!(changed.column(|c| c.col::<i64>("rain_pm_sum"))?.to_vec(), [2, 4, 8]);
    assert_eq!(changed.row(0)?.get::<u64>("note")?, 0);

    let doubled = |selector| days.with_columns(|c| [c.across(selector, |x: Expr<f64>| x * 2.0)]);
    fails(doubled(Selector::numbers()), SchemaMismatch, &["`site`", "`u8`"]);
    fails(doubled(Selector::suffix("_am")), Null, &["row 2", "`rain_am`"]);
    fails(
        days.with_columns(|c| [c.across(["id"], |x: Expr<u32>| x + 1)]),
        InvalidArgument,
        &["index"],
    );
    fails(days.with_columns(|_| [lit(1).named("a"), lit(2).named("a")]), Conflict, &["`a`"]);
    Ok(())
}

#[test]
fn across_aggregates_all_but_the_keys_and_the_index() -> Result {
    let means = |c: Cols<Erased>| {
        let mean = |x: Expr<Option<AnyValue>>| x.cast::<f64>().mean();
        [c.across(Selector::numbers(), mean), count().named("days")]
    };
    let days = days()?;
    let sites = replayed(&days, |it| it.group_by(|c| c.col::<u8>("site"))?.agg_columns(means))?;
    assert_eq!(names(&sites), ["site", "rain_am", "rain_pm", "days"]);
    assert_eq!(sites.column(|c| c.col::<Option<f64>>("rain_am"))?, [Some(1.0), None]);
    assert_eq!(sites.column(|c| c.col::<u64>("days"))?.to_vec(), [2, 1]);
    let all = days.summarize_columns(means)?;
    assert_eq!((names(&all).len(), all.row(0)?.get::<f64>("rain_pm")?), (4, 4.0));

    let parity = days.group_by(|c| c.col::<u8>("site") % 2)?;
    fails(parity.agg_columns(means), Conflict, &["`site`"]);
    fails(days.summarize_columns(|_| []), InvalidArgument, &["nothing"]);
    Ok(())
}

#[test]
fn nulls_are_dropped_by_name_and_from_wide_tables() -> Result {
    let days = days()?;
    assert_eq!(days.drop_nulls_in(|c| c.col::<f64>("rain_am"))?.len(), 1);
    let copies = |c: Cols<Erased>| {
        (0..1000).map(move |at| c.col::<Option<f64>>("rain_am").named(&format!("copy{at}")))
    };
    assert_eq!(days.with_columns(copies)?.drop_nulls()?.len(), 1);
    Ok(())
}
