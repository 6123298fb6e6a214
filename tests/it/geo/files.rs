use super::*;
use crate::support::fails;
use patchframe::ErrorKind::{Format, Limit, Null, SchemaMismatch};
use patchframe::geo::ShapeFile;
use patchframe::geo::geometry::{GeometryCollection, LineString, MultiPoint, Point};
use std::path::Path;

const POINT: &str = r#"{"type": "Point", "coordinates": [9, 48, 500]}"#;

fn collection(features: &[(&str, &str)]) -> String {
    let feature = |(geometry, properties): &(&str, &str)| {
        format!(r#"{{"type": "Feature", "geometry": {geometry}, "properties": {properties}}}"#)
    };
    format!(
        r#"{{"type": "FeatureCollection", "features": [{}]}}"#,
        Vec::from_iter(features.iter().map(feature)).join(",\n")
    )
}

fn read<S: Load>(text: impl AsRef<[u8]>) -> Result<Dataset<S>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("plots.geojson"), text)?;
    S::read_shapes(folder.path().join("plots.geojson"))
}

#[test]
fn geojson_reads_alike_as_it_is_really_saved() -> Result {
    let clean = collection(&[(POINT, r#"{"class": 3}"#)]);
    let feature =
        format!(r#"{{"type": "Feature", "geometry": {POINT}, "properties": {{"class": 3}}}}"#);
    let wide = Vec::from_iter(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes));
    for text in [
        format!("\u{feff}{}", clean.replace(' ', "\r\n\t")).into_bytes(),
        clean.replace(r#""class": 3"#, r#""Class": "3", "other": {"a": [1]}"#).into_bytes(),
        format!("\u{1e}{feature}\n").into_bytes(),
        wide,
    ] {
        let row = read::<Field>(text)?.row(0)?;
        assert_eq!(
            (row.shape, row.class),
            (Shape::new(Point::new(9.0, 48.0), &Crs::epsg(4326))?, 3)
        );
    }
    assert!(read::<Field>(collection(&[]))?.is_empty());
    let erased = read::<Erased>(&clean)?;
    assert_eq!(Vec::from_iter(erased.fields().iter().map(|it| it.name())), ["class", "shape"]);
    Ok(())
}

#[test]
fn a_shape_that_cannot_be_used_gives_its_file_and_number() {
    let second = |geometry: &str, properties: &str| {
        read::<Field>(collection(&[(POINT, r#"{"class": 1}"#), (geometry, properties)]))
    };
    let nested = format!(
        "{}{POINT}{}",
        r#"{"type": "GeometryCollection", "geometries": ["#.repeat(40),
        "]}".repeat(40)
    );
    for (geometry, kind, cause) in [
        (
            r#"{"type": "Polygon", "coordinates": [[[0, 0], [1, 1]]]}"#,
            patchframe::ErrorKind::InvalidArgument,
            "three corners",
        ),
        (r#"{"type": "Point", "coordinates": [1]}"#, Format, "fewer than two"),
        (r#"{"type": "Point", "coordinates": ["1", 2]}"#, Format, "string"),
        (r#"{"type": "Circle", "coordinates": [1, 2]}"#, Format, "Circle"),
        (r#"{"type": "Point", "coordinates": [500000, 5300000]}"#, Format, "ShapeFile::crs"),
        (r#"{"type": "Polygon", "coordinates": []}"#, Null, "Option"),
        ("null", Null, "Option"),
        (&nested, Limit, "nested"),
    ] {
        fails(second(geometry, r#"{"class": 2}"#), kind, &["plots.geojson", "shape 2", cause]);
    }
    fails(second(POINT, "null"), Null, &["plots.geojson", "shape 2", "class"]);
    fails(read::<Field>("a,b\n"), Format, &["plots.geojson", "not GeoJSON"]);
}

#[derive(Schema)]
struct Filed {
    geometry: Option<Shape>,
    file: String,
}

#[test]
fn shapes_are_written_and_several_files_are_read_as_one() -> Result {
    let (folder, degrees) = (tempfile::tempdir()?, Crs::epsg(4326));
    let (line, points) =
        (LineString::from(vec![(0.1, 2.0), (3.0, 4.0)]), MultiPoint::from(vec![(1.0, 2.0)]));
    let both =
        Geometry::GeometryCollection(GeometryCollection(vec![line.clone().into(), points.into()]));
    let shapes =
        [Shape::new(line, &degrees)?, Shape::new(both, &degrees)?, plot([0.0; 2], [100.0; 2])];
    fields(shapes.clone())?.write_geojson(folder.path().join("a.geojson"))?;
    let back = Field::read_shapes(folder.path().join("a.geojson"))?;
    assert_eq!([back.row(0)?.shape, back.row(1)?.shape], shapes[..2]);
    assert!(
        (back.row(2)?.shape.area()? - shapes[2].area()?).abs() < 1e-6 && back.row(2)?.class == 3
    );

    std::fs::write(folder.path().join("b.GeoJSON"), collection(&[("null", "{}")]))?;
    let all = Filed::read_shapes(ShapeFile::new(&folder).file_column("file").crs(Crs::pixels()))?;
    assert_eq!(all.column(|c| c.file)?, ["a", "a", "a", "b"]);
    assert!(
        all.row(3)?.geometry.is_none() && all.row(0)?.geometry.unwrap().crs() == &Crs::pixels()
    );
    fails(
        all.write_geojson(folder.path().join("c.geojson")),
        SchemaMismatch,
        &["shape 1", "to_map"],
    );
    assert!(!folder.path().join("c.geojson").exists());
    Ok(())
}

/// Points along the diagonal, with records that each begin with their mark of deletion.
fn write_shapefile(path: &Path, records: &[&[u8; 23]]) -> Result {
    let mut shapes =
        [9994, 0, 0, 0, 0, 0, 50 + 14 * records.len() as i32].map(i32::to_be_bytes).concat();
    shapes.extend([&1000_i32.to_le_bytes()[..], &1_i32.to_le_bytes(), &[0; 64]].concat());
    for at in 1..=records.len() as i32 {
        shapes.extend([at.to_be_bytes(), 10_i32.to_be_bytes(), 1_i32.to_le_bytes()].concat());
        shapes.extend([f64::from(at).to_le_bytes(); 2].concat());
    }
    let mut table =
        [&[3, 0, 0, 0, records.len() as u8, 0, 0, 0, 97, 0, 23, 0][..], &[0; 20]].concat();
    for (name, kind, width) in [(b"ID\0\0", b'N', 18), (b"NAME", b'C', 4)] {
        table.extend([&name[..], &[0; 7], &[kind, 0, 0, 0, 0, width], &[0; 15]].concat());
    }
    table.push(0x0d);
    records.iter().for_each(|record| table.extend(*record));
    std::fs::write(path, shapes)?;
    Ok(std::fs::write(path.with_extension("DBF"), table)?)
}

#[derive(Schema)]
struct Named {
    shape: Shape,
    id: i64,
    name: String,
}

#[test]
fn a_shapefile_keeps_its_records_beside_their_shapes_and_assumes_no_system() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("wells.shp");
    write_shapefile(&path, &[b"*                 1gone", b"   9007199254740993\xe6ble"])?;
    fails(
        Named::read_shapes(&path),
        SchemaMismatch,
        &["wells.shp", "no reference system", "ShapeFile::crs"],
    );
    let wells = Named::read_shapes(ShapeFile::new(&path).crs(utm()))?;
    let Named { shape, id, name } = wells.row(0)?;
    assert_eq!(
        (wells.len(), shape, id, &*name),
        (1, Shape::new(Point::new(2.0, 2.0), &utm())?, (1 << 53) + 1, "æble")
    );

    std::fs::write(path.with_extension("prj"), "EPSG:3035")?;
    std::fs::write(path.with_extension("cpg"), "ANSI 1251\r\n")?;
    let well = Named::read_shapes(&path)?.row(0)?;
    assert_eq!((well.shape.crs(), &*well.name), (&Crs::epsg(3035), "жble"));

    for file in [path.with_extension("DBF"), path.clone()] {
        let whole = std::fs::read(&file)?;
        for len in (0..whole.len()).step_by(7) {
            std::fs::write(&file, &whole[..len])?;
            assert!(
                Named::read_shapes(&path).is_err_and(|error| error.to_string().contains("wells.")),
                "{file:?} of {len} bytes"
            );
        }
        std::fs::write(&file, whole)?;
    }
    Ok(())
}

/// The header of a shapefile or of its index, and `body`.
fn with_header(body: &[u8]) -> Vec<u8> {
    let head = [9994, 0, 0, 0, 0, 0, 50 + body.len() as u32 / 2].map(u32::to_be_bytes);
    [head.as_flattened(), &[0; 72], body].concat()
}

#[test]
fn a_shapefile_is_read_in_the_order_of_its_index() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("wells.shp");
    write_shapefile(&path, &[b"                  1last", b"                  2next"])?;
    let read = |offsets: &[u32]| {
        let entries = offsets.iter().flat_map(|&at| [at, 10]).flat_map(u32::to_be_bytes);
        std::fs::write(path.with_extension("shx"), with_header(&Vec::from_iter(entries)))?;
        Named::read_shapes(ShapeFile::new(&path).crs(utm()))
    };
    // An editor moves a record that has grown to the end of the file.
    let wells = read(&[64, 50])?;
    for (row, at) in [2.0, 1.0].into_iter().enumerate() {
        assert_eq!(wells.row(row)?.shape, Shape::new(Point::new(at, at), &utm())?);
    }
    fails(read(&[50, 78]), Format, &["wells.shp", "shape 2", "cut short"]);
    std::fs::remove_file(path.with_extension("DBF"))?;
    fails(read(&[50; 9]), Format, &["wells.shp", "overlaps"]);
    Ok(())
}

#[test]
fn a_file_of_shapes_that_states_more_than_it_holds_is_refused() -> Result {
    let folder = tempfile::tempdir()?;
    let refused = |name: &str, bytes: &[u8], cause: &str| {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        fails(Erased::read_shapes(ShapeFile::new(path).crs(utm())), Format, &[name, cause]);
    };
    const HUGE: u32 = i32::MAX as u32;
    // The counts of parts and of points, and where each part begins.
    for (kind, counts) in [(8, [HUGE, 0, 0, 0]), (3, [HUGE, 1, 0, 0]), (5, [2, 1, 0, HUGE])] {
        let head = [1, 26].map(u32::to_be_bytes).concat();
        let counts = counts.map(u32::to_le_bytes).concat();
        let record = [&head[..], &u32::to_le_bytes(kind), &[0; 32], &counts].concat();
        refused("a.shp", &with_header(&record), "more parts or points");
    }

    // A header of no fields, and the size of a feature.
    let words = [12, 8, 0x0004_0004, 4, HUGE].map(u32::to_le_bytes);
    refused("a.fgb", &[b"fgb\x03fgb\0", words.as_flattened()].concat(), "inside shape 1");

    let package = |tree: &[u8]| {
        let mut page = [&b"SQLite format 3\0\x02\0"[..], &[0; 82], tree].concat();
        page.resize(512, 0);
        page
    };
    let own_child = [5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1];
    refused("a.gpkg", &package(&own_child), "page 1 twice");
    let long_row = [13, 0, 0, 0, 1, 0, 0, 0, 0, 110, 255, 255, 255, 255, 255, 127, 1];
    refused("a.gpkg", &package(&long_row), "more than the file holds");
    let log = [0x377f_0682, 3_007_000, 512, 0, 7, 7, 0, 0, u32::MAX, 1, 7, 7, 0, 0];
    let log = [log.map(u32::to_be_bytes).as_flattened(), &[0; 512]].concat();
    std::fs::write(folder.path().join("a.gpkg-wal"), log)?;
    refused("a.gpkg", &package(&long_row), "no page 4294967295");
    Ok(())
}
