//! TIFFs of several pages.

use super::tiff_writer::Values::{Bytes, Doubles, Integers};
use super::tiff_writer::{DEFLATE, NONE, Page, Values, Writer, gdal_metadata};
use super::{Dice, as_released, assert_damage_is_caught, assert_windows, gradient, put, values};
use crate::support::fails;
use patchframe::ErrorKind::{Format, InvalidArgument, SchemaMismatch};
use patchframe::dims::Z;
use patchframe::formats::{Formats, GeoTiff, OpenOptions, Tiff};
use patchframe::ndarray::{ArrayD, Axis, array, s};
use patchframe::prelude::*;
use patchframe::source::AnyLazy;
use patchframe::testing::assert_source_contract;
use serde_json::json;

/// A page for each index of all but the last three dimensions. The first has `description`.
fn stack(planes: &ArrayD<u64>, page: &Page, description: &str) -> Vec<u8> {
    let shape = &planes.shape()[planes.ndim() - 3..];
    let all: Vec<_> = planes.iter().copied().collect();
    let plane = |values: &[u64]| ArrayD::from_shape_vec(shape, values.to_vec()).unwrap();
    let planes: Vec<_> = all.chunks(shape.iter().product()).map(plane).collect();
    let mut first = page.clone();
    first.tags.push((270, Bytes(format!("{description}\0").into())));
    let pages = [&first].into_iter().chain(std::iter::repeat(page));
    Writer::default().write(&Vec::from_iter(pages.zip(&planes)))
}

fn shaped(array: &ArrayD<u64>, shape: &[usize]) -> ArrayD<u64> {
    array.to_shape(shape).unwrap().to_owned()
}

fn dims(cell: &AnyLazy) -> String {
    Vec::from_iter(cell.info().unwrap().dims()).join(" ")
}

fn warnings(cell: &AnyLazy) -> String {
    cell.info().unwrap().warnings().iter().map(ToString::to_string).collect()
}

/// An image of 5 rows and 7 columns.
fn pixels(order: &str, [t, c, z]: [usize; 3], inside: &str) -> String {
    format!(
        r#"<Image Name="a > b"><Pixels DimensionOrder="{order}" SizeX="7" SizeY = '5' SizeZ="{z}"
        SizeC="{c}" SizeT="{t}" PhysicalSizeX="250" PhysicalSizeXUnit="nm" PhysicalSizeY="0.5"
        PhysicalSizeZ="2" PhysicalSizeZUnit="&#181;m" TimeIncrement="500" TimeIncrementUnit="ms">{inside}</Pixels></Image>"#
    )
}

fn ome(images: &str) -> String {
    format!(r#"<?xml version="1.0"?><!-- <Pixels> --><OME UUID="urn:own">{images}</OME>"#)
}

#[test]
fn equal_pages_are_bands_or_run_along_a_declared_dimension() -> Result {
    let (folder, mut dice) = (tempfile::tempdir()?, Dice(1));
    for (samples, compression, planar) in [(1, NONE, false), (3, DEFLATE, false), (2, NONE, true)] {
        let planes = dice.array(&[4, samples, 5, 20], 8);
        let page = Page { compression, planar, ..Page::default() };
        let path = put(&folder, &format!("{samples}.tif"), stack(&planes, &page, ""));
        let (cell, bands) = (Formats::new().open(&path)?, shaped(&planes, &[4 * samples, 5, 20]));
        assert_eq!((dims(&cell), warnings(&cell)), ("band y x".into(), String::new()));
        assert_windows(&cell, &bands, &mut dice, &page);
        assert_windows(
            &Tiff::<u8, (Time, Band, Y, X)>::open(&path)?.erase(),
            &planes,
            &mut dice,
            &page,
        );
        let volume = planes.view().permuted_axes(&[1, 0, 2, 3][..]).to_owned();
        assert_windows(
            &Tiff::<u8, (Band, Z, Y, X)>::open(&path)?.erase(),
            &volume,
            &mut dice,
            &page,
        );
        assert_eq!(Tiff::<u8, (Z, Y, X)>::open(&path).is_ok(), samples == 1);
        fails(Tiff::<u8, (Time, Band, Z, Y, X)>::open(&path), SchemaMismatch, &["(band, y, x)"]);

        let released = as_released("tiff", json!({}), &path)?;
        assert_eq!(values(&released), planes.index_axis(Axis(0), 0));
        assert_eq!(values(&Formats::new().reopen(cell.source(), &path)?), bands);
    }
    let paths = ["1.tif", "2.tif", "3.tif"].map(|name| folder.path().join(name));
    assert_source_contract(GeoTiff::<u8>::default(), paths.clone());
    assert_source_contract(Tiff::<u8, (Band, Z, Y, X)>::default(), paths);
    Ok(())
}

#[test]
fn pages_that_differ_are_series() -> Result {
    let folder = tempfile::tempdir()?;
    let at = |x| {
        vec![(33550, Doubles(vec![1.0, 1.0])), (33922, Doubles(vec![0.0, 0.0, 0.0, x, 0.0, 0.0]))]
    };
    let [here, there] = [0.0, 9.0].map(|x| Page { tags: at(x), ..Page::default() });
    let (plain, large, small) = (Page::default(), gradient([1, 4, 4]), gradient([1, 2, 2]));
    let pages = [(&here, &large), (&plain, &small), (&plain, &large), (&there, &large)];
    let path = put(&folder, "a.tif", Writer::default().write(&pages));
    let series = |name| Formats::new().open_with(&path, &OpenOptions::new().variable(name));
    assert_eq!(Formats::new().variables(&path)?, ["0", "1", "2"]);
    assert!(warnings(&Formats::new().open(&path)?).contains("3 series"));
    assert_eq!((series("0")?.shape()?, warnings(&series("0")?)), (vec![2, 4, 4], String::new()));
    assert_eq!(values(&series("1")?), small);
    assert_eq!(series("2")?.info()?.geotransform().unwrap()[0], 9.0);
    fails(series("3"), InvalidArgument, &["a.tif", "\"2\""]);
    Ok(())
}

#[test]
fn each_page_keeps_its_meaning_and_its_mask() -> Result {
    let folder = tempfile::tempdir()?;
    let scales = gdal_metadata(&[(0, "scale", "2"), (1, "scale", "1")]);
    let tags = vec![
        (338, Integers(vec![2])),
        (42113, Bytes("9".into())),
        (274, Integers(vec![2])),
        scales,
    ];
    let planes = array![[[[1, 2]], [[0, 255]]], [[[9, 4]], [[255, 255]]]].into_dyn();
    let path = put(&folder, "a.tif", stack(&planes, &Page { tags, ..Page::default() }, ""));
    let cell = GeoTiff::<u8>::open(path)?;
    assert_eq!(cell.load()?, array![[[2, 1]], [[255, 0]], [[4, 9]], [[255, 255]]]);
    assert_eq!(cell.info()?.scale_and_offset(2), (2.0, 0.0));
    let valid = array![[[true, false]], [[true, false]], [[true, false]], [[true, true]]];
    assert_eq!(cell.valid()?.load()?, valid);
    Ok(())
}

#[test]
fn imagej_and_tifffile_name_the_dimensions() -> Result {
    let (folder, mut dice) = (tempfile::tempdir()?, Dice(2));
    let planes = dice.array(&[2, 4, 3, 1, 5, 7], 8);
    let expected = shaped(&planes, &[2, 4, 3, 5, 7]).permuted_axes(&[0, 2, 1, 3, 4][..]);
    let page = Page { tile_columns: None, block_rows: 2, ..Page::default() };
    let imagej =
        "ImageJ=1.54f\nimages=24\nchannels=3\nslices=4\nframes=2\nunit=\\u00B5m\nspacing=1.5\n";
    let shape = r#"{"axes": "TZCYX", "shape": [2, 4, 3, 5, 7]"#;
    for (paged, alone) in [
        (imagej.into(), imagej.into()),
        (format!("{shape}}}"), format!("{shape}, \"truncated\": true}}")),
    ] {
        // One directory, and then every plane.
        let mut long = stack(
            &planes.slice(s![..1, ..1, ..1, .., .., ..]).to_owned().into_dyn(),
            &page,
            &alone,
        );
        long.extend(planes.iter().skip(35).map(|&it| it as u8));
        for bytes in [stack(&planes, &page, &paged), long] {
            let path = put(&folder, "a.tif", bytes);
            let cell = Formats::new().open(&path)?;
            assert_eq!((dims(&cell), warnings(&cell)), ("time band z y x".into(), String::new()));
            assert_windows(&cell, &expected, &mut dice, &paged);
            assert_eq!(values(&GeoTiff::<u8>::open(&path)?.erase()), shaped(&planes, &[24, 5, 7]));
            let depth = cell.info()?.attributes().get("voxel_size").cloned();
            assert_eq!(depth, (paged == imagej).then(|| json!({ "z": 1.5 })));
        }
    }
    // Another program has kept the description, and only some of the pages.
    let some = planes.slice(s![0, 0, .., .., .., ..]).to_owned().into_dyn();
    let cell = Formats::new().open(put(&folder, "b.tif", stack(&some, &page, imagej)))?;
    assert!(cell.shape()? == [3, 5, 7] && warnings(&cell).contains("3 of the 24 pages"));
    Ok(())
}

#[test]
fn ome_pages_lie_in_any_order() -> Result {
    let (folder, mut dice) = (tempfile::tempdir()?, Dice(3));
    let image = dice.array(&[2, 3, 4, 5, 7], 8);
    let channels = r#"<Channel Name="DAPI"/><Channel Name="A&amp;B"/><Channel Name=""/>"#;
    for (order, axes) in
        [("XYZCT", [0, 1, 2]), ("XYCZT", [0, 2, 1]), ("XYTCZ", [2, 1, 0]), ("XYZTC", [1, 0, 2])]
    {
        let stored = image.view().permuted_axes([&axes[..], &[3, 4]].concat()).to_owned();
        let xml = ome(&pixels(order, [2, 3, 4], &format!("{channels}<TiffData/>")));
        let path = put(
            &folder,
            "a.ome.tif",
            stack(&shaped(&stored, &[24, 1, 5, 7]), &Page::default(), &xml),
        );
        let cell = Tiff::<u8, (Time, Channel, Z, Y, X)>::open(&path)?;
        assert_windows(&cell.erase(), &image, &mut dice, &order);
        let info = cell.info()?;
        assert_eq!(info.band_names(), ["DAPI", "A&B", ""]);
        assert_eq!(info.attributes()["voxel_size"], json!({ "x": 0.25, "y": 0.5, "z": 2.0 }));
        assert_eq!(info.attributes()["time_step"], 0.5);
        assert!(GeoTiff::<u8>::open(&path)?.info()?.band_names().is_empty());
        fails(Tiff::<u8, (Band, Z, Y, X)>::open(&path), SchemaMismatch, &["(time, band, z, y, x)"]);
    }
    Ok(())
}

#[test]
fn an_ome_file_gives_the_images_and_the_planes_that_it_holds() -> Result {
    let (folder, planes) = (tempfile::tempdir()?, Dice(4).array(&[3, 1, 5, 7], 8));
    let plane = |page: usize, c: usize, z: usize, file: &str| {
        format!(
            r#"<TiffData IFD="{page}" FirstC="{c}" FirstZ="{z}"><UUID FileName="x">urn:{file}</UUID></TiffData>"#
        )
    };
    let names = r#"<Channel Name="a"/><Channel Name="b"/>"#.to_owned();
    let runs = [names, plane(0, 0, 0, "other"), plane(2, 1, 0, "own"), plane(1, 1, 1, "own")];
    let images = [
        pixels("XYZCT", [1, 1, 1], &plane(0, 0, 0, "other")),
        pixels("XYZCT", [1, 2, 2], &runs.concat()),
        pixels("XYZCT", [1, 1, 1], r#"<TiffData IFD="0"/>"#),
    ];
    let path = put(&folder, "a.tif", stack(&planes, &Page::default(), &ome(&images.concat())));
    let series = |name| Formats::new().open_with(&path, &OpenOptions::new().variable(name));
    let (first, second) = (series("0")?, series("1")?);
    assert_eq!(values(&first), planes.select(Axis(0), &[2, 1]).permuted_axes(&[1, 0, 2, 3][..]));
    assert!(first.info()?.band_names() == ["b"] && warnings(&first).contains("2 of its image's 4"));
    assert_eq!(values(&second), planes.index_axis(Axis(0), 0));

    let ragged = ome(&pixels("XYZCT", [1, 2, 2], "<TiffData/>"));
    let cell =
        Formats::new().open(put(&folder, "b.tif", stack(&planes, &Page::default(), &ragged)))?;
    assert!(cell.shape()? == [3, 5, 7] && warnings(&cell).contains("do not fill"));
    Ok(())
}

#[test]
fn the_levels_of_a_stack_branch_from_its_pages() -> Result {
    let (folder, mut dice) = (tempfile::tempdir()?, Dice(5));
    let [a, b, c, d] = [[5, 7], [5, 7], [2, 3], [2, 3]].map(|[y, x]| dice.array(&[1, y, x], 8));
    let page = |tags: &[(u16, Values)]| Page { tags: tags.to_vec(), ..Page::default() };
    let xml = (270, Bytes(ome(&pixels("XYZCT", [1, 1, 2], "<TiffData/>")).into()));
    let reduced = page(&[(254, Integers(vec![1]))]);
    let write = |branches: [usize; 2], count: usize| {
        let [one, two] = branches.map(|at| (330, Integers(vec![at as u64])));
        let (one, two) = (page(&[one, xml.clone()]), page(&[two]));
        Writer::default()
            .write(&[(&one, &a), (&two, &b), (&reduced, &c), (&Page::default(), &d)][..count])
    };
    let branches = [2, 3].map(|count| write([0, 0], count).len());
    // The shorter file has the same pages, and its chain ends with them.
    let mut bytes = write(branches, 2);
    bytes.extend(&write(branches, 4)[branches[0]..]);
    let path = put(&folder, "a.tif", bytes);
    let level = |level| Formats::new().open_with(&path, &OpenOptions::new().overview(level));
    assert_eq!(level(0)?.info()?.attributes()["overviews"], 1);
    let small = patchframe::ndarray::stack![Axis(1), c, d];
    assert_windows(&level(1)?, &small, &mut dice, &"level 1");
    assert_eq!(level(1)?.info()?.attributes()["voxel_size"]["y"], 1.25);
    fails(level(2), InvalidArgument, &["no overview 2", "has 1"]);
    Ok(())
}

#[test]
fn patches_of_a_volume_are_cut_and_batched() -> Result {
    let (folder, volume) = (tempfile::tempdir()?, Dice(6).array(&[1, 4, 5, 7], 8));
    let (page, xml) = (
        Page { compression: DEFLATE, ..Page::default() },
        ome(&pixels("XYZCT", [1, 1, 4], "<TiffData/>")),
    );
    put(&folder, "a.ome.tif", stack(&shaped(&volume, &[4, 1, 5, 7]), &page, &xml));
    let patches = Tiff::<u8, (Band, Z, Y, X)>::discover(&folder)?
        .cut(|c| c.data, Grid::new((Z(2), Y(5), X(3))))?;
    let batch = patches.column(|c| c.data)?.mapv(u64::from);
    assert_eq!(batch.shape(), [4, 1, 2, 5, 3]);
    assert_eq!(batch.index_axis(Axis(0), 3), volume.slice(s![.., 2.., .., 3..6]));
    let loaded = patches.batches(4, |c| c.data).epoch(0).next().unwrap()?;
    assert_eq!(loaded.mapv(u64::from), batch);
    Ok(())
}

#[test]
fn a_cut_stack_is_never_a_shorter_one() -> Result {
    let (folder, planes) = (tempfile::tempdir()?, Dice(7).array(&[4, 1, 5, 7], 8));
    let page = Page { tile_columns: None, ..Page::default() };
    let descriptions = [
        ome(&pixels("XYZCT", [1, 2, 2], "<TiffData/>")),
        "ImageJ=1\nimages=4\nslices=4".into(),
        r#"{"shape": [2, 2, 5, 7]}"#.into(),
    ];
    for description in descriptions {
        let bytes = stack(&planes, &page, &description);
        let path = put(&folder, "a.tif", &bytes);
        assert_damage_is_caught(&path, &path);
        let cut = put(&folder, "cut.tif", &bytes[..bytes.len() - 100]);
        fails(Formats::new().open(cut), Format, &["cut.tif", "lacks planes"]);
    }
    // Nothing says how many plain pages there were.
    let bytes = stack(&planes, &page, "");
    let cell = Formats::new().open(put(&folder, "plain.tif", &bytes[..bytes.len() - 100]))?;
    assert!(cell.shape()? == [3, 5, 7] && warnings(&cell).contains("later directory"));
    Ok(())
}
