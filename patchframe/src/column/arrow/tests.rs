//! Arrow's own kernels are the oracle.

use super::*;
use arrow_array::cast::AsArray;
use arrow_array::*;
use arrow_cast::cast;
use arrow_schema::{DataType::*, Field, TimeUnit::*};
use std::sync::Arc;

const NUMBERS: [DataType; 11] =
    [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64];

fn numbers(of: &DataType) -> ArrayRef {
    let edges = (0..64).flat_map(|bit| [-1, 0, 1].map(|by| (1_i64 << bit).wrapping_add(by)));
    let integers = edges.flat_map(|edge| [Some(edge), Some(edge.wrapping_neg()), None]);
    let floats = [0.5, -0.0, -0.9, 2.75, 1e-7, 255.5, 1e16, 1.8e19, 1e300, f64::NAN, f64::INFINITY];
    let parts = [
        cast(&Int64Array::from_iter(integers), of).unwrap(),
        cast(&UInt64Array::from(vec![u64::MAX, 1 << 63]), of).unwrap(),
        cast(&Float64Array::from(floats.to_vec()), of).unwrap(),
    ];
    arrow_select::concat::concat(&[&parts[0], &parts[1], &parts[2]]).unwrap().slice(1, 580)
}

fn agrees(array: &ArrayRef, to: &DataType) {
    gives(array, &cast(array, to).unwrap());
}

fn gives(array: &ArrayRef, theirs: &ArrayRef) {
    let to = theirs.data_type();
    let ours = recast(array, to).unwrap();
    assert_eq!(ours.data_type(), to);
    let texts = |array: &ArrayRef| {
        let text = |row| arrow_cast::display::array_value_to_string(array, row).unwrap();
        Vec::from_iter((0..array.len()).map(|row| array.is_valid(row).then(|| text(row))))
    };
    assert_eq!(texts(&ours), texts(theirs), "{} as {to}", array.data_type());
}

#[test]
fn numbers_convert_and_are_spelled_as_arrow_does() {
    for from in &NUMBERS {
        NUMBERS.iter().chain([&Utf8View, &Utf8]).for_each(|to| agrees(&numbers(from), to));
    }
}

#[test]
fn decimals_convert_both_ways() {
    let floats = [Some(1.25), Some(-0.07), None, Some(12.0), Some(0.0), Some(9999.99), Some(1e30)];
    let floats: ArrayRef = Arc::new(Float64Array::from(floats.to_vec()));
    for decimal in [Decimal32(6, 2), Decimal64(15, 2), Decimal128(20, 3), Decimal256(20, 4)] {
        agrees(&floats, &decimal);
        agrees(&numbers(&Int32), &decimal);
        let decimals = cast(&floats, &decimal).unwrap();
        [Float64, Float32, Int64, UInt8, UInt64, Utf8].iter().for_each(|to| agrees(&decimals, to));
    }
    let long = recast(&floats.slice(0, 6), &Decimal128(38, 18)).unwrap();
    assert_eq!(spelled(&long).unwrap().value(1), "-0.070000000000000000");
    assert_eq!(&recast(&long, &Float64).unwrap(), &floats.slice(0, 6));
}

#[test]
fn text_bytes_and_dictionaries_convert() {
    let texts =
        [Some("ab"), None, Some("longer than a view holds"), Some(""), Some("é"), Some("ab")];
    let texts: ArrayRef = Arc::new(StringArray::from(texts.to_vec()));
    let coded = Dictionary(Int8.into(), Utf8.into());
    let types = [Utf8, LargeUtf8, Utf8View, Binary, LargeBinary, BinaryView];
    for from in types.iter().chain([&coded]) {
        let array = cast(&texts, from).unwrap().slice(1, 5);
        types.iter().chain([&coded]).for_each(|to| agrees(&array, to));
    }
    agrees(&cast(&texts, &Binary).unwrap(), &FixedSizeBinary(2));
    agrees(&(Arc::new(BinaryArray::from_vec(vec![b"\xff", b"a"])) as _), &LargeUtf8);
    let many: ArrayRef = Arc::new(Int64Array::from_iter_values(0..200));
    assert!(recast(&many, &coded).unwrap_err().to_string().contains("200 values"));
}

#[test]
fn times_convert_and_are_spelled() {
    let counts =
        Int64Array::from(vec![Some(86_400_000), None, Some(-172_800_000), Some(1_234_567)]);
    let units = [Second, Millisecond, Microsecond, Nanosecond];
    for from in units {
        for zone in [None, Some(Arc::<str>::from("+00:00"))] {
            let instants = cast(&counts, &Timestamp(from, zone.clone())).unwrap();
            agrees(&instants, &Utf8);
            units.iter().for_each(|&to| agrees(&instants, &Timestamp(to, zone.clone())));
        }
        let spans = cast(&counts, &Duration(from)).unwrap();
        units.iter().for_each(|&to| agrees(&spans, &Duration(to)));
    }
    let days = recast(&cast(&counts, &Date64).unwrap(), &Date32).unwrap();
    [Date64, Utf8, Int64].iter().for_each(|to| agrees(&days, to));
    agrees(&cast(&counts.slice(0, 2), &Time64(Microsecond)).unwrap(), &Utf8);
    assert_eq!(
        spelled(&cast(&counts, &Duration(Millisecond)).unwrap()).unwrap().value(3),
        "PT1234.567S"
    );
}

#[test]
fn lists_and_structs_convert() {
    let pairs = [Some([Some(9), None]), Some([Some(1), None]), None, Some([Some(3), Some(4)])];
    let pairs = ListArray::from_iter_primitive::<types::Int32Type, _, _>(pairs);
    let layouts = |item: DataType| {
        let item = Arc::new(Field::new_list_field(item, true));
        let fixed = FixedSizeList(item.clone(), 2);
        [List, LargeList, ListView, LargeListView]
            .map(|it| it(item.clone()))
            .into_iter()
            .chain([fixed])
    };
    for from in layouts(Int32) {
        let lists = cast(&pairs, &from).unwrap().slice(1, 3);
        // Arrow misplaces the items of a slice that it gives a fixed size, so it converts the whole.
        layouts(Float32).for_each(|to| gives(&lists, &cast(&pairs, &to).unwrap().slice(1, 3)));
        assert_eq!(
            Vec::from_iter(&spelled(&lists).unwrap()),
            [Some("[1, ]"), None, Some("[3, 4]")]
        );
    }
    let [a, b] = [("a", Int8), ("b", Int64)].map(|(name, of)| Arc::new(Field::new(name, of, true)));
    let structs = StructArray::from(vec![(a, numbers(&Int8)), (b, numbers(&Int64))]);
    let swapped = Struct(vec![Field::new("b", Float64, true), Field::new("a", Int32, true)].into());
    agrees(&(Arc::new(structs.clone()) as _), &swapped);
    let names = Struct(vec![Field::new("x", Int8, true), Field::new("y", Int64, true)].into());
    let renamed = renamed(&structs.slice(2, 9), &names).unwrap();
    assert_eq!(renamed.as_struct().column_by_name("y").unwrap(), &structs.column(1).slice(2, 9));
}

#[test]
fn views_compare_as_their_bytes_do() {
    let long = "abcdefghijklmnop";
    let mut texts = Vec::from_iter((0..=long.len()).map(|len| long[..len].to_owned()));
    texts.extend(texts.clone().into_iter().flat_map(|it| [it.clone() + "\0", it + "é"]));
    let [a, b] = [0, 1].map(|_| BinaryViewArray::from_iter_values(&texts));
    for (at, own) in texts.iter().enumerate() {
        for (other_at, other) in texts.iter().enumerate() {
            assert_eq!(compare_views(&a, at, &b, other_at), own.cmp(other));
            assert_eq!(same_views(&a, at, &b, other_at), own == other);
        }
    }
}
