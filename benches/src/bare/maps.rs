//! Windows of tiled maps, with a mask from polygons or with bands of two resolutions.

use crate::eviction::{self, Visit};
use crate::pipeline::{Batch, measure, note};
use crate::rasters::{TILE_OFFSETS, offset, split, undo_predictor};
use crate::{Item, Mappings, WORKERS, listed, vectorized};
use patchframe::Result;
use serde::Deserialize;
use sirocco::inflate::Decoder;
use std::ops::Range;
use std::path::Path;

/// The side of a window, and of a tile.
const SIDE: usize = 256;
const PLANE: usize = SIDE * SIDE;
/// More tiles than lie across any file.
const ACROSS: usize = 16;
const TOWNS: usize = 16;
const TOWN_TILES: usize = 10;
const GRANULE_TILES: usize = 12;
/// Each with whether its pixels are twice as large.
const BANDS: [(&str, bool); 10] = [
    ("B02", false),
    ("B03", false),
    ("B04", false),
    ("B05", true),
    ("B06", true),
    ("B07", true),
    ("B08", false),
    ("B8A", true),
    ("B11", true),
    ("B12", true),
];

type Window = [Range<usize>; 2];
type Rings = Vec<Vec<[f64; 2]>>;

fn windows(table: &Path) -> Result<Vec<Item>> {
    listed(table, |[scene, y, x]| (scene, [y, x]))
}

/// The row and the column of each tile that a window touches.
fn tiles([rows, columns]: Window) -> impl Iterator<Item = [usize; 2]> {
    let touched = |span: Range<usize>| span.start / SIDE..span.end.div_ceil(SIDE);
    touched(rows).flat_map(move |down| touched(columns.clone()).map(move |across| [down, across]))
}

/// Each line that a tile and a window share: where it begins in either, and its length.
fn shared_lines(window: &Window, tile: [usize; 2]) -> impl Iterator<Item = [usize; 3]> {
    let [rows, columns] = [0, 1]
        .map(|it| window[it].start.max(tile[it] * SIDE)..window[it].end.min((tile[it] + 1) * SIDE));
    let (top, left, width) = (window[0].start, window[1].start, window[1].len());
    rows.map(move |y| {
        [
            y % SIDE * SIDE + columns.start % SIDE,
            (y - top) * width + columns.start - left,
            columns.len(),
        ]
    })
}

fn inflate(state: &mut Decoder, file: &[u8], tile: usize, out: &mut [u8]) {
    let stream = &file[offset(file, TILE_OFFSETS, tile)..];
    assert!(state.decompress(stream, out, true).is_ok_and(|it| it.done));
}

pub fn segment(data: &Path) -> Result {
    let items = windows(&data.join("geo_segment.parquet"))?;
    let window = |item: Item| item.at.map(|at| at..at + SIDE);
    let chunks = |item| tiles(window(item)).map(|[down, across]| down * ACROSS + across);
    let plans = &eviction::plan(&items, 3 * PLANE, chunks);
    measure(&items, 2, |worker| {
        let own = |town| if town % WORKERS == worker { buildings(data, town) } else { Vec::new() };
        let towns = Vec::from_iter((0..TOWNS).map(own));
        let mut files = Mappings::new(|town| data.join(format!("towns/{town}.tif")));
        let (mut state, mut pixels) = (Decoder::new(sirocco::Format::Zlib), vec![0; 3 * PLANE]);
        let (mut slots, mut visits) = (eviction::slots::<u8>(), plans[worker].iter());
        let (mut images, mut masks) = (Batch::new(3 * PLANE), Batch::new(PLANE));
        move |item: Item, sketches: &mut [_]| {
            let (image, mask) = (images.next_row(), masks.next_row());
            for (tile, Visit { slot, must_decode }) in tiles(window(item)).zip(&mut visits) {
                let planes = &mut slots[slot * 3 * PLANE..][..3 * PLANE];
                if *must_decode {
                    inflate(
                        &mut state,
                        files.get(item.file),
                        tile[0] * TOWN_TILES + tile[1],
                        &mut pixels,
                    );
                    split(&pixels, 3 * SIDE, planes);
                    undo_predictor(planes);
                }
                for (plane, out) in planes.chunks(PLANE).zip(image.chunks_mut(PLANE)) {
                    for [from, to, len] in shared_lines(&window(item), tile) {
                        out[to..][..len].copy_from_slice(&plane[from..][..len]);
                    }
                }
            }
            draw(&towns[item.file], item.at, mask);
            note(sketches, 0, image);
            note(sketches, 1, mask);
        }
    })
}

/// In a town's pixels, each as y and x.
struct Building {
    least: [f64; 2],
    most: [f64; 2],
    rings: Rings,
}

fn buildings(data: &Path, town: usize) -> Vec<Building> {
    #[derive(Deserialize)]
    struct Collection {
        features: Vec<Feature>,
    }
    #[derive(Deserialize)]
    struct Feature {
        geometry: Polygon,
    }
    #[derive(Deserialize)]
    struct Polygon {
        coordinates: Rings,
    }
    let text =
        std::fs::read(data.join(format!("towns/{town}.geojson"))).expect("the file is there");
    let Collection { features } = serde_json::from_slice(&text).expect("the file is sound");
    let (west, north) =
        ((620_000 + 40_000 * (town % 4)) as f64, (3_350_000 - 40_000 * (town / 4)) as f64);
    let building = |Feature { geometry: Polygon { coordinates: mut rings } }| {
        let (mut least, mut most) = ([f64::MAX; 2], [f64::MIN; 2]);
        for point in rings.iter_mut().flatten() {
            let [easting, northing] = in_zone_14(*point);
            *point = [2.0 * (north - northing), 2.0 * (easting - west)];
            (least, most) = (
                [0, 1].map(|it| least[it].min(point[it])),
                [0, 1].map(|it| most[it].max(point[it])),
            );
        }
        Building { least, most, rings }
    };
    features.into_iter().map(building).collect()
}

/// UTM on WGS 84, by three terms of Krüger's series.
fn in_zone_14([longitude, latitude]: [f64; 2]) -> [f64; 2] {
    let n: f64 = 1.0 / (2.0 * 298.257_223_563 - 1.0);
    let (sine, turn) = (latitude.to_radians().sin(), (longitude + 99.0).to_radians());
    let eccentricity = 2.0 * n.sqrt() / (1.0 + n);
    let t = (sine.atanh() - eccentricity * (eccentricity * sine).atanh()).sinh();
    let (xi, eta) = (t.atan2(turn.cos()), (turn.sin() / (1.0 + t * t).sqrt()).atanh());
    let terms = [
        n / 2.0 - 2.0 * n * n / 3.0 + 5.0 * n.powi(3) / 16.0,
        13.0 * n * n / 48.0 - 0.6 * n.powi(3),
        61.0 * n.powi(3) / 240.0,
    ];
    let (mut east, mut north) = (eta, xi);
    for (term, times) in terms.into_iter().zip([2.0, 4.0, 6.0]) {
        east += term * (times * xi).cos() * (times * eta).sinh();
        north += term * (times * xi).sin() * (times * eta).cosh();
    }
    let radius = 0.9996 * 6_378_137.0 / (1.0 + n) * (1.0 + n * n / 4.0);
    [500_000.0 + radius * east, radius * north]
}

fn draw(buildings: &[Building], corner: [usize; 2], mask: &mut [u8]) {
    // The first pixel whose centre lies at or past a place.
    let pixel = |axis: usize, at: f64| ((at - corner[axis] as f64 - 0.5).ceil() as usize).min(SIDE);
    let meets = |it: &&Building| {
        (0..2).all(|axis| {
            it.most[axis] > corner[axis] as f64 && it.least[axis] < (corner[axis] + SIDE) as f64
        })
    };
    let mut crossings = Vec::new();
    mask.fill(0);
    for Building { least, most, rings } in buildings.iter().filter(meets) {
        for row in pixel(0, least[0])..pixel(0, most[0]) {
            let y = (corner[0] + row) as f64 + 0.5;
            crossings.clear();
            for [a, b] in rings.iter().flat_map(|ring| ring.array_windows()) {
                if (a[0] <= y) != (b[0] <= y) {
                    crossings.push(pixel(1, a[1] + (y - a[0]) / (b[0] - a[0]) * (b[1] - a[1])));
                }
            }
            crossings.sort_unstable();
            crossings
                .as_chunks()
                .0
                .iter()
                .for_each(|&[from, to]| mask[row * SIDE..][from..to].fill(1));
        }
    }
}

pub fn bands(data: &Path) -> Result {
    let items = windows(&data.join("geo_bands.parquet"))?;
    let window = |item: Item, band: usize| match BANDS[band].1 {
        true => item.at.map(|at| (at - 1) / 2..(at + SIDE) / 2 + 1),
        false => item.at.map(|at| at..at + SIDE),
    };
    let chunks = move |item| {
        (0..BANDS.len()).flat_map(move |band| {
            tiles(window(item, band))
                .map(move |[down, across]| (band * ACROSS + down) * ACROSS + across)
        })
    };
    let plans = &eviction::plan(&items, 2 * PLANE, chunks);
    measure(&items, 1, |worker| {
        let name = |file: usize| {
            format!("granules/{}_{}.tif", file / BANDS.len(), BANDS[file % BANDS.len()].0)
        };
        let mut files = Mappings::new(move |file| data.join(name(file)));
        let (mut state, mut coarse) = (Decoder::new(sirocco::Format::Zlib), vec![0.0; PLANE]);
        let (mut slots, mut visits) = (eviction::slots::<u16>(), plans[worker].iter());
        let mut batch = Batch::<f32>::new(BANDS.len() * PLANE);
        move |item: Item, sketches: &mut [_]| {
            let image = batch.next_row();
            for (band, plane) in image.chunks_mut(PLANE).enumerate() {
                let (window, is_coarse) = (window(item, band), BANDS[band].1);
                let out = if is_coarse { &mut coarse[..] } else { &mut *plane };
                for (tile, Visit { slot, must_decode }) in tiles(window.clone()).zip(&mut visits) {
                    let values = &mut slots[slot * PLANE..][..PLANE];
                    if *must_decode {
                        let number = tile[0] * (GRANULE_TILES >> usize::from(is_coarse)) + tile[1];
                        let file = files.get(item.file * BANDS.len() + band);
                        inflate(&mut state, file, number, bytemuck::cast_slice_mut(values));
                        for row in values.chunks_mut(SIDE) {
                            row.iter_mut().fold(0, |sum, it| {
                                *it = it.wrapping_add(sum);
                                *it
                            });
                        }
                    }
                    vectorized(
                        #[inline(always)]
                        || {
                            for [from, to, len] in shared_lines(&window, tile) {
                                let line = out[to..][..len].iter_mut().zip(&values[from..]);
                                line.for_each(|(to, &from)| *to = from.into());
                            }
                        },
                    );
                }
                if is_coarse {
                    double(&coarse, window[1].len(), item.at, plane);
                }
            }
            note(sketches, 0, image);
        }
    })
}

/// Bilinear. `coarse` begins with the pixel before the window's `corner`, and is so many pixels `wide`.
fn double(coarse: &[f32], wide: usize, corner: [usize; 2], out: &mut [f32]) {
    let [skipped_rows, skipped_columns] = corner.map(|at| (at - 1) % 2);
    let (mut between, mut fine) = ([0.0; SIDE / 2 + 2], [[0.0; 2]; SIDE / 2 + 1]);
    vectorized(
        #[inline(always)]
        || {
            for (y, out) in (skipped_rows..).zip(out.chunks_mut(SIDE)) {
                let [near, far] =
                    [y % 2, 1 - y % 2].map(|it| &coarse[(y / 2 + it) * wide..][..wide]);
                for (to, (near, far)) in between.iter_mut().zip(near.iter().zip(far)) {
                    *to = 0.75 * near + 0.25 * far;
                }
                for (to, [a, b]) in fine.iter_mut().zip(between.array_windows()) {
                    *to = [0.75 * a + 0.25 * b, 0.25 * a + 0.75 * b];
                }
                out.copy_from_slice(&fine.as_flattened()[skipped_columns..][..SIDE]);
            }
        },
    );
}
