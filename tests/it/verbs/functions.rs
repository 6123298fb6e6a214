use super::*;
use patchframe::expr::{if_else, null};
use patchframe::schema::Bytes;

#[derive(Schema, Clone, Debug)]
struct Two<T: Value> {
    a: T,
    b: T,
}

fn two<T: Value>(pairs: impl IntoIterator<Item = (T, T)>) -> Dataset<Two<T>> {
    Dataset::from_rows(pairs.into_iter().map(|(a, b)| Two { a, b })).unwrap()
}

fn texts<const N: usize>(values: [&str; N]) -> Dataset<One<String>> {
    one(values.map(String::from))
}

fn pairs<T: Debug>(
    value: impl Strategy<Value = T> + Clone,
) -> impl Strategy<Value = Vec<(Option<T>, Option<T>)>> {
    let maybe = || prop::option::weighted(0.8, value.clone());
    prop::collection::vec((maybe(), maybe()), 0..12)
}

/// Checks an expression of `$input` against plain Rust on each of `$pairs`.
macro_rules! agree {
    ($input:ident, $pairs:ident, $expression:expr, |$a:pat_param, $b:pat_param| $plain:expr) => {
        let expected: Vec<_> = $pairs.iter().cloned().map(|($a, $b)| $plain).collect();
        prop_assert_eq!(shown(&values(&$input, $expression)?), shown(&expected));
    };
}

fn float() -> impl Strategy<Value = f64> + Clone {
    let special = vec![0.0, 0.5, -2.5, 1.0, f64::NAN, f64::INFINITY, f64::MIN, 0.49999999999999994];
    prop_oneof![-3.0..3.0, prop::sample::select(special)]
}

fn text() -> impl Strategy<Value = String> + Clone {
    let parts = vec!["a", "b", " ", "é", "ß", ",", "日本", "Long enough to leave a view"];
    prop::collection::vec(prop::sample::select(parts), 0..4).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn maths_agrees_with_plain_rust(pairs in pairs(float())) {
        let input = two(pairs.clone());
        macro_rules! same {
            ($($name:ident)*) => { $(agree!(input, pairs, |c| c.a.$name(), |a, _| a.map(f64::$name));)* };
        }
        same!(exp ln log2 log10 sin cos tan asin acos atan floor ceil round is_nan is_finite);
        agree!(input, pairs, |c| c.a.pow(c.b), |a, b| a.zip(b).map(|(a, b)| a.powf(b)));
        agree!(input, pairs, |c| c.a.atan2(c.b), |a, b| a.zip(b).map(|(a, b)| a.atan2(b)));
        agree!(input, pairs, |c| c.a.clamp(-1.0, 0.5), |a, _| a.map(|a| a.clamp(-1.0, 0.5)));
        let unless_nan = |a: Option<f64>, b: Option<f64>, pick: fn(f64, f64) -> f64| {
            a.zip(b).map(|(a, b)| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) })
        };
        agree!(input, pairs, |c| c.a.least(c.b), |a, b| unless_nan(a, b, f64::min));
        agree!(input, pairs, |c| c.a.greatest(c.b), |a, b| unless_nan(a, b, f64::max));
        agree!(input, pairs, |c| c.a.between(0.0, 1.0), |a, _| a.map(|a| (0.0..=1.0).contains(&a)));
        agree!(input, pairs, |c| if_else(c.a.gt(0.0), 9.0, c.b), |a, b| if a > Some(0.0) { Some(9.0) } else { b });
        agree!(input, pairs, |c| c.a.to_text().parse::<f64>(), |a, _| a);
    }

    #[test]
    fn text_agrees_with_plain_rust(pairs in pairs(text()), start in -5..5_i64, len in 0..5_usize) {
        let input = two(pairs.clone());
        macro_rules! same {
            ($($name:ident($($argument:expr),*))*) => {$(
                agree!(input, pairs, |c| c.a.$name($($argument),*), |a, _| a.map(|a| a.$name($($argument),*).to_owned()));
            )*};
        }
        same!(trim() trim_start() trim_end() to_lowercase() to_uppercase() ends_with("é") contains("b") replace("a", "$0"));
        agree!(input, pairs, |c| c.a.len(), |a, _| a.map(|a| a.chars().count()));
        agree!(input, pairs, |c| c.a.contains(c.b), |a, b| a.zip(b).map(|(a, b)| a.contains(&b)));
        agree!(input, pairs, |c| c.a.concat(c.b), |a, b| a.zip(b).map(|(a, b)| a + &b));
        agree!(input, pairs, |c| c.a.split(","), |a, _| a.map(|a| a.split(',').map(String::from).collect::<Vec<_>>()));
        agree!(input, pairs, |c| c.a.split(" ").join(" "), |a, _| a);
        agree!(input, pairs, |c| c.a.substring(start, len), |a, _| a.map(|a| {
            let first = if start < 0 { start + a.chars().count() as i64 } else { start };
            let inside = a.chars().zip(0..).filter(|(_, at)| (first..first + len as i64).contains(at));
            inside.map(|(c, _)| c).collect::<String>()
        }));
    }

    #[test]
    fn lists_agree_with_plain_rust(
        pairs in pairs(prop::collection::vec(prop::option::of(-2..3_i8), 0..4)),
        at in -4..4_i64,
    ) {
        let input = two(pairs.clone());
        let items = |list: Option<Vec<Option<i8>>>| list.into_iter().flatten().flatten();
        agree!(input, pairs, |c| c.a.len(), |a, _| a.map(|a| a.len()));
        agree!(input, pairs, |c| c.a.get(at), |a, _| a.and_then(|a| {
            *a.get(usize::try_from(if at < 0 { at + a.len() as i64 } else { at }).ok()?)?
        }));
        agree!(input, pairs, |c| c.a.contains(c.b.get(0)), |a, b| {
            a.zip(b.and_then(|b| *b.first()?)).map(|(a, b)| a.contains(&Some(b)))
        });
        agree!(input, pairs, |c| c.a.list_sum(), |a, _| items(a).reduce(|a, b| a + b));
        agree!(input, pairs, |c| c.a.list_min(), |a, _| items(a).min());
        agree!(input, pairs, |c| c.a.list_max(), |a, _| items(a).max());
        agree!(input, pairs, |c| c.a.list_mean(), |a, _| {
            items(a.clone()).map(f64::from).reduce(|a, b| a + b).map(|sum| sum / items(a).count() as f64)
        });
    }
}

#[test]
fn rounding_keeps_the_type_and_other_maths_gives_floats() -> Result {
    assert_eq!(values(&one([i64::MAX]), |c| c.v.floor().round_to(2))?, [i64::MAX]);
    assert_eq!(values(&one([1.256, -0.125, 1e300]), |c| c.v.round_to(2))?, [1.26, -0.13, 1e300]);
    assert_eq!(values(&one([2_u8]), |c| c.v.pow(10.0))?, [1024.0]);
    assert_eq!(values(&one([100.0_f32]), |c| c.v.exp())?, [f32::INFINITY]);
    assert_eq!(values(&one([Some(true), None]), |c| c.v.cast::<f32>())?, [Some(1.0), None]);
    assert_eq!(values(&texts(["a", "c"]), |c| c.v.least("b"))?, ["a", "b"]);
    fails(one([1, 9]).column(|c| c.v.clamp(c.v, 5)), InvalidArgument, &["row 1", "9", "5"]);
    fails(one([vec![1], vec![i64::MAX, 1]]).column(|c| c.v.list_sum()), Overflow, &["row 1"]);
    assert_eq!(values(&one([vec![1]]), |c| c.v.get(i64::MIN).or(c.v.get(i64::MAX)))?, [None]);
    Ok(())
}

#[test]
fn if_else_does_not_fail_on_the_branch_it_does_not_take() -> Result {
    let input = texts(["7", "n/a"]);
    assert_eq!(
        values(&input, |c| if_else(c.v.eq("n/a"), null(), c.v.parse::<u8>()))?,
        [Some(7), None]
    );
    assert_eq!(values(&input, |c| if_else(c.v.len().gt(1), "long", "short"))?, ["short", "long"]);
    Ok(())
}

#[test]
fn patterns_match_extract_and_replace() -> Result {
    let input = texts(["take_07.wav", "notes", "a.c"]);
    assert_eq!(values(&input, |c| c.v.matches(r"^\w+\.(wav|flac)$"))?, [true, false, false]);
    assert_eq!(values(&input, |c| c.v.contains("."))?, [true, false, true]);
    assert_eq!(values(&input, |c| c.v.extract(r"(\d+)?\.", 1))?, [Some("07".into()), None, None]);
    assert_eq!(values(&input, |c| c.v.replace_matches(r"(.)\.(.)", "${2}_${1}"))?[2], "c_a");
    let deferred = input.defer();
    fails(deferred.filter(|c| c.v.matches("(")), InvalidArgument, &["unclosed group"]);
    fails(deferred.filter(|c| c.v.matches("(a{1000}){1000}")), Limit, &[]);
    fails(deferred.sort_by(|c| c.v.extract("(a)", 2)), InvalidArgument, &["no group 2"]);
    fails(deferred.sort_by(|c| c.v.split("").len()), InvalidArgument, &["empty separator"]);
    Ok(())
}

#[test]
fn text_converts_exactly_or_not_at_all() -> Result {
    #[derive(Value, Clone, Copy, Debug, PartialEq)]
    enum Bird {
        Owl,
        Wren,
    }
    let birds = one([Some(Bird::Wren), None, Some(Bird::Owl)]);
    assert_eq!(values(&birds, |c| c.v.to_text().parse::<Bird>())?, values(&birds, |c| c.v)?);
    assert_eq!(values(&one([u64::MAX]), |c| c.v.to_text().parse::<u64>())?, [u64::MAX]);
    assert_eq!(values(&one([Bytes::from([1; 9])]), |c| c.v.to_text())?, ["0x010101010101010101"]);
    let input = texts([" 1 ", "256", "1.5", "No", "1e999", "-inf"]);
    assert_eq!(values(&input, |c| c.v.try_parse::<u8>())?, [Some(1), None, None, None, None, None]);
    assert_eq!(
        values(&input, |c| c.v.try_parse::<bool>())?[..4],
        [Some(true), None, None, Some(false)]
    );
    assert_eq!(values(&input, |c| c.v.try_parse::<f64>())?[4..], [None, Some(f64::NEG_INFINITY)]);
    fails(input.column(|c| c.v.parse::<u8>()), Format, &["row 1", "`u8`", "\"256\""]);
    fails(input.defer().sort_by(|c| c.v.parse::<Bytes>()), Unsupported, &["Bytes"]);
    Ok(())
}
