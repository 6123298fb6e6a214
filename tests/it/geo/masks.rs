use super::*;
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, SchemaMismatch};
use patchframe::expr::row_number;
use patchframe::geo::Layer;
use patchframe::geo::geometry::{LineString, Point, Polygon};
use patchframe::ndarray::{Axis, array};
use patchframe::testing::assert_transform_contract;
use patchframe::{Classes, Registry};

fn layer(shapes: impl IntoIterator<Item = Shape>) -> Result<Layer<u8>> {
    Layer::new(&fields(shapes)?, |c| (c.shape, c.class), 0)
}

fn ground(rows: usize, columns: usize) -> Result<Map<u8>> {
    placed(Array3::zeros((3, rows, columns)), [0.0; 2], 10.0)
}

#[test]
fn a_pixel_has_the_last_polygon_that_holds_its_centre() -> Result {
    let ring = |seed: usize| {
        Vec::from_iter(
            (0..6).map(|at| [0, 1].map(|axis| noise(seed * 12 + at * 2 + axis) * 50.0 - 5.0)),
        )
    };
    let polygons = Vec::from_iter((0..5).map(|at| [ring(2 * at), ring(2 * at + 1)]));
    let holds = |rings: &[Vec<[f64; 2]>; 2], [x, y]: [f64; 2]| {
        let edges = rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
        edges
            .filter(|(a, b)| {
                (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
            })
            .count()
            % 2
            == 1
    };
    let due = Array2::from_shape_fn((37, 41), |(y, x)| {
        polygons
            .iter()
            .rposition(|it| holds(it, [x as f64 + 0.5, y as f64 + 0.5]))
            .map_or(0, |at| at as u8 + 1)
    });
    let on_map = |ring: &Vec<[f64; 2]>| {
        LineString::from_iter(ring.iter().map(|[x, y]| [WEST + 10.0 * x, NORTH - 10.0 * y]))
    };
    for crs in [utm(), Crs::epsg(4326), Crs::epsg(3035)] {
        let shape = |[outer, hole]: &[Vec<_>; 2]| {
            Shape::new(Polygon::new(on_map(outer), vec![on_map(hole)]), &utm())?.to_crs(&crs)
        };
        let mask = layer(polygons.iter().map(shape).collect::<Result<Vec<_>>>()?)?
            .rasterize_like(ground(37, 41)?)?;
        assert_eq!(mask.load()?, due, "{crs}");
        assert_transform_contract(&mask, &Registry::new());
    }
    Ok(())
}

#[test]
fn lines_and_points_mark_their_pixels() -> Result {
    let shapes = [
        Geometry::from(LineString::from(vec![(-3.5, -0.5), (5.5, 2.5)])),
        Point::new(0.9, 2.1).into(),
    ];
    let mask = layer(shapes.map(|it| Shape::new(it, &Crs::pixels()).unwrap()))?
        .rasterize_like(ground(3, 6)?)?;
    assert_eq!(mask.load()?, array![[1, 0, 0, 0, 0, 0], [0, 1, 1, 1, 0, 0], [2, 0, 0, 0, 1, 1]]);
    assert_transform_contract(&mask, &Registry::new());
    Ok(())
}

#[test]
fn a_continent_and_a_shape_past_180_degrees_are_drawn() -> Result {
    let degrees = |low, high| Shape::new(Rect::new(low, high), &Crs::epsg(4326));
    assert_eq!(
        layer([degrees((-170.0, -60.0), (170.0, 80.0))?])?.rasterize_like(ground(2, 2)?)?.load()?,
        Array2::<u8>::ones((2, 2))
    );
    let pacific = ground(2, 2)?.with_crs(&Crs::epsg(32601))?;
    assert_eq!(
        layer([degrees((182.0, 47.0), (184.0, 49.0))?])?.rasterize_like(pacific)?.load()?,
        Array2::<u8>::ones((2, 2))
    );
    Ok(())
}

#[derive(Schema)]
struct Masked {
    mask: Classes<u8, (Y, X)>,
}

#[test]
fn a_mask_follows_its_image_through_windows_padding_and_augmentation() -> Result {
    let mut pixels = Array3::<u8>::zeros((1, 9, 11));
    pixels.slice_mut(patchframe::ndarray::s![.., 2..7, 3..11]).fill(1);
    let images = scenes([placed(pixels, [0.0; 2], 10.0)?])?;
    let in_pixels = Shape::new(Rect::new((3.0, 2.0), (11.0, 7.0)), &Crs::pixels())?;
    for shape in [plot([30.0, 20.0], [110.0, 70.0]), in_pixels] {
        let (labels, grid) = (fields([shape.clone()])?, Grid::new((Y(4), X(4))).edge(Edge::Pad));
        let layer = layer([shape])?;
        let drawn = images
            .extend(|c| Cols::<Masked> { mask: layer.rasterize_like(c.image) })?
            .cut(|c| c.image, grid)?;
        let attached =
            images.attach(&labels, |_, label| patchframe::join::all_pairs(label.class.gt(0)))?;
        let own = attached.extend(|c| Cols::<Masked> {
            mask: c.attached.rasterize_like(c.image, |it| (it.shape, it.class), 0),
        })?;
        let loaders = [
            drawn.batches(9, |c| (c.image, c.mask)),
            own.cut(|c| c.image, grid)?.batches(9, |c| (c.image, c.mask)),
            images.cut(|c| c.image, grid)?.batches(9, |c| (c.image, layer.rasterize_like(c.image))),
            images.batches(1, |c| (c.image.flip(X), layer.rasterize_like(c.image.flip(X)))),
        ];
        for loader in loaders {
            let (images, masks) =
                loader.random_flip(Y).random_crop((Y(4), X(4))).epoch(0).next().unwrap()?;
            assert!(images.sum() > 0);
            assert_eq!(images.remove_axis(Axis(1)), masks);
        }
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn shapes_and_masks_are_saved_with_their_dataset() -> Result {
    use patchframe::geo::write_geotiff;
    type Row = With<With<Scene<Map<u8>>, Masked>, Field>;
    let folder = tempfile::tempdir()?;
    write_geotiff(folder.path().join("a.tif"), &ground(2, 3)?)?;
    let layer = layer([plot([10.0, 0.0], [30.0, 10.0]).to_crs(&Crs::epsg(4326))?])?;
    let rows: Dataset<Row> =
        scenes([patchframe::formats::GeoTiff::<u8>::open(folder.path().join("a.tif"))?])?
            .extend(|c| Cols::<Masked> { mask: layer.rasterize_like(c.image) })?
            .extend(|c| Cols::<Field> {
                shape: c.image.footprint().to_crs(&Crs::epsg(3035)),
                class: lit(3),
            })?;
    rows.save(folder.path().join("saved"))?;
    let loaded = Dataset::<Row>::load(folder.path().join("saved"))?;
    assert_eq!(loaded.column(|c| c.mask)?, array![[[0, 1, 1], [0, 0, 0]]]);
    assert_eq!(loaded.row(0)?.1.shape, rows.row(0)?.1.shape);
    Ok(())
}

#[test]
fn instances_are_numbered_and_a_class_is_never_lost_in_the_background() -> Result {
    let plots = fields([plot([0.0, 0.0], [20.0, 10.0]), plot([10.0, 0.0], [30.0, 10.0])])?;
    assert_eq!(
        Layer::new(&plots, |c| (c.shape, row_number()), 0)?
            .rasterize_like(ground(1, 4)?)?
            .load()?,
        array![[1, 2, 2, 0]]
    );
    fails(
        Layer::new(&plots, |c| (c.shape, c.class - 1), 0),
        InvalidArgument,
        &["shape 1", "background"],
    );
    let mask = Layer::new(&plots, |c| (c.shape, c.class - 1), 255)?
        .rasterize_like(ground(1, 4)?.out_of_bounds(OutOfBounds::Pad))?;
    assert_eq!(mask.slice(X(0)..X(5))?.load()?, array![[0, 1, 1, 255, 255]]);
    Ok(())
}

#[test]
fn a_layer_that_does_not_meet_the_raster_is_an_error() -> Result {
    let far = layer([plot([9000.0, 0.0], [9100.0, 100.0]).to_crs(&Crs::epsg(4326))?])?;
    fails(
        far.rasterize_like(ground(2, 2)?)?.load(),
        patchframe::ErrorKind::OutOfBounds,
        &["does not meet", "EPSG:4326", "everywhere()"],
    );
    assert_eq!(
        far.clone().everywhere().rasterize_like(ground(2, 2)?)?.load()?,
        Array2::<u8>::zeros((2, 2))
    );
    fails(
        layer([])?.rasterize_like(ground(2, 2)?)?.load(),
        patchframe::ErrorKind::OutOfBounds,
        &["no shapes"],
    );
    let unstated = Map::<u8>::from_array(Array3::zeros((1, 2, 2)))
        .with_geotransform([9.0, 1.0, 0.0, 48.0, 0.0, -1.0])?;
    fails(far.rasterize_like(unstated)?.load(), SchemaMismatch, &["no reference system"]);
    Ok(())
}
