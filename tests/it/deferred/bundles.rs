use super::*;
use patchframe::bundle;

#[derive(Schema)]
struct Split {
    train: Dataset<Call>,
    test: Dataset<Call>,
}

#[derive(Schema)]
struct Best {
    best: Dataset<Call>,
}

fn best(calls: Deferred<Call>) -> Result<Deferred<Call>> {
    calls.sort_by(|c| c.score.desc())?.head(1)
}

#[test]
fn a_cell_keeps_its_dataset_whole() -> Result {
    let calls = calls().couple(|c| c.score.set(c.score + 1))?;
    let split = bundle(Split { train: calls.head(3)?, test: calls.tail(2)? })?;
    let test = split.extract(|c| c.test)?;
    assert_eq!((test.identity(), test.couplings()), (calls.identity(), calls.couplings()));
    assert_eq!(rows(&test), rows(&calls.tail(2)?));
    assert!(split.to_string().contains("[3 rows]"));

    let whole = split.defer().extract(|c| c.test.each_with(c.train, |a, b| a.concat_rows([&b])))?;
    assert_eq!(replayed(&whole, &split)?.labels()?, [4, 5, 1, 2, 3]);
    Ok(())
}

#[test]
fn an_extracted_dataset_fits_a_plan_and_rows_from_outside_the_chain() -> Result {
    let calls = calls().couple(|c| c.score.set(c.score + 1))?;
    let plan = calls.head(2)?.windows(|c| Seconds::between(0.0, c.end), Grid::new(Seconds(1.0)))?;
    let best = bundle(Best { best: calls.head(2)? })?.defer().extract(|c| c.best)?;
    assert_eq!(best.explode(&plan)?.collect()?.len(), 4);
    assert_eq!(best.concat_rows([&calls.tail(1)?])?.collect()?.labels()?, [1, 2, 5]);

    let other = bundle(Best { best: super::calls() })?.defer().extract(|c| c.best)?;
    assert_refused(other.explode(&plan)?.collect(), ErrorKind::ForeignPlan, "step 2");
    Ok(())
}

#[test]
fn groups_come_in_order_of_first_appearance_and_flatten_back() -> Result {
    let calls = calls();
    let sites = calls.partition(|c| c.site)?;
    let groups: Vec<_> =
        rows(&sites).into_iter().map(|it| (it.key, it.rows.labels().unwrap())).collect();
    assert_eq!(
        groups,
        [("fen".into(), vec![1, 3]), ("oak".into(), vec![2, 4]), ("tor".into(), vec![5])]
    );
    let flat = sites.flatten(|c| c.rows)?;
    assert_eq!((flat.identity(), flat.labels()?), (calls.identity(), vec![1, 3, 2, 4, 5]));
    assert_refused(sites.extract(|c| c.rows), ErrorKind::Shape, "there are 3");

    let none = calls.head(0)?.partition(|c| c.site)?.flatten(|c| c.rows.each(best))?;
    assert_eq!((none.len(), none.fields()), (0, calls.fields()));
    Ok(())
}

#[test]
fn several_keys_partition_into_a_struct() -> Result {
    #[derive(Schema)]
    struct Cell {
        site: String,
        loud: bool,
        calls: Dataset<Call>,
    }
    let cells = calls()
        .group_by(|c| (c.site, c.score.gt(4)))?
        .partition(|(site, loud), calls| Aggs::<Cell> { site, loud, calls })?;
    let sizes: Vec<_> = rows(&cells).iter().map(|it| (it.loud, it.calls.len())).collect();
    assert_eq!(sizes, [(true, 2), (true, 1), (false, 1), (false, 1)]);
    Ok(())
}

#[test]
fn work_on_each_cell_is_a_coupling_until_it_is_consumed() -> Result {
    let sites =
        calls().partition(|c| c.site)?.extend(|c| Cols::<Best> { best: c.rows.each(best) })?;
    assert_eq!(
        sites.couplings()[0].to_string(),
        "best = each[sort_by(score descending) → head(1)](rows)"
    );
    assert_eq!(sites.flatten(|c| c.best)?.labels()?, [3, 2, 5]);
    let quiet = sites.flatten(|c| c.best.each(|best| best.filter(|c| c.score.lt(9))))?;
    assert_eq!(quiet.labels()?, [3, 5]);

    let consumed = sites.consume(|c| c.best)?;
    assert!(consumed.couplings().is_empty());
    assert_eq!(consumed.flatten(|c| c.best)?.labels()?, [3, 2, 5]);
    Ok(())
}

#[test]
fn each_may_use_a_dataset_from_outside_and_change_the_schema() -> Result {
    #[derive(Schema)]
    struct Total {
        score: i64,
    }
    let (calls, wanted) = (calls(), calls().head(3)?);
    let total = |rows: Deferred<Call>| {
        let known = rows.semi_join(&wanted, |a, b| a.id.eq(b.id))?;
        known.summarize(|c| Aggs::<Total> { score: c.score.sum() })
    };
    let sites = calls.defer().filter(|c| c.site.ne("tor"))?.partition(|c| c.site)?;
    let totals = sites.flatten_renumbered(|c| c.rows.each(total))?;
    let scores: Vec<_> = rows(&replayed(&totals, &calls)?).iter().map(|it| it.score).collect();
    assert_eq!(scores, [12, 9]);
    let repeating = sites.flatten(|c| c.rows.each(total))?.collect();
    assert_refused(repeating, ErrorKind::DuplicateIndex, "`flatten_renumbered`");
    Ok(())
}

#[test]
fn a_fault_in_a_cell_names_the_cell_and_the_row_in_it() -> Result {
    let sites = calls().partition(|c| c.site)?;
    let error =
        sites.flatten(|c| c.rows.each(|rows| rows.filter(|c| (lit(1_i64) / c.score).gt(0.0))));
    let error = error.unwrap_err();
    assert!(error.row() == Some("1") && error.message().contains("row 4"), "{error}");

    let collecting = sites.flatten(|c| c.rows.each(|rows| Ok(rows.collect()?.defer())));
    assert_refused(collecting, ErrorKind::InvalidArgument, "inside `each`");
    let mistyped = sites.erase()?.flatten(|c| c.col::<Dataset<Best>>("rows"));
    assert_refused(mistyped, ErrorKind::SchemaMismatch, "no field `best`");
    Ok(())
}
