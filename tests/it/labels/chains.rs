//! After any chain of geometric steps and augmentations, a box still bounds its object.

use super::*;
use crate::support::seeded;
use patchframe::loader::Augmentation;
use patchframe::ndarray::{Axis, s};
use patchframe::transform::{Affine, Border, Filter};
use proptest::prelude::*;

const SIDE: usize = 40;
/// Nearest neighbours shift an edge by less than this many of the file's pixels in all.
const MARGIN: i64 = 4;
/// The side of a resized crop.
const OUT: i64 = 48;

#[derive(Clone, Copy, Debug)]
enum Step {
    FlipX,
    FlipY,
    Turn(i32),
    Trim(i64, i64),
    Pad(i64, i64),
    Double,
    /// To these per cent.
    Resize(i64, i64),
    Letterbox(i64),
    Rotate(f64),
}

#[derive(Clone, Copy, Debug)]
enum Draw {
    Flip,
    CropAndTurn,
    ResizedCrop,
    Affine,
}

/// How far a painted edge may be from the true one, in pixels.
#[derive(Default)]
struct Blur {
    pixels: f64,
    is_rotated: bool,
}

impl Blur {
    fn resample(&mut self, factor: f64) {
        self.pixels = self.pixels * factor + 0.5;
    }
}

fn stepped(
    image: Lazy<u8, (Band, Y, X)>,
    step: Step,
    blur: &mut Blur,
) -> Result<Lazy<u8, (Band, Y, X)>> {
    let [height, width] = [1, 2].map(|axis| image.shape().unwrap()[axis] as i64);
    let mut resize = |to_height: i64, to_width: i64| {
        blur.resample((to_height as f64 / height as f64).max(to_width as f64 / width as f64));
        (Y(to_height), X(to_width))
    };
    match step {
        Step::FlipX => image.flip(X),
        Step::FlipY => image.flip(Y),
        Step::Turn(quarters) => image.turn(Y, X, quarters),
        Step::Trim(y, x) => image.slice_relative((Y(y)..Y(height), X(x)..X(width - 2))),
        Step::Pad(y, x) => image.pad((Y(y), X(x)), (Y(1), X(0)), Border::Fill),
        Step::Resize(y, x) => {
            image.resize(resize(height * y / 100, width * x / 100), Filter::Nearest)
        }
        Step::Letterbox(side) => image.letterbox(resize(side, side), Filter::Nearest),
        Step::Double => {
            blur.pixels *= 2.0;
            image.resize((Y(2 * height), X(2 * width)), Filter::Nearest)
        }
        Step::Rotate(degrees) => {
            blur.is_rotated = true;
            image.warp(Affine::new().rotate(degrees).shift(2.0, -3.0), Filter::Nearest)
        }
    }
}

fn check(boxes: &[Corners], steps: &[Step], draws: &[Draw], epoch: u64) -> Result {
    let mut blur = Blur::default();
    let image =
        steps.iter().try_fold(painted(SIDE, boxes), |it, &step| stepped(it, step, &mut blur))?;
    let mut side = image.shape()?[1].min(image.shape()?[2]) as i64;
    let augmentation =
        draws.iter().fold(Augmentation::new().random_flip(Y), |all, draw| match draw {
            Draw::Flip => all.random_flip(X),
            Draw::CropAndTurn => {
                side -= 5;
                all.random_crop((Y(side), X(side))).random_turn(Y, X)
            }
            Draw::ResizedCrop => {
                side = OUT;
                all.random_resized_crop((Y(OUT), X(OUT)), 0.4..1.0)
            }
            Draw::Affine => all.random_affine(-40.0..40.0, 0.9..1.2),
        });
    let rows = Dataset::from_rows([Scene { id: 0, image }])?
        .attach(&objects(&[boxes])?, |a, b| a.id.eq(b.scene))?;
    let loader = rows.batches(1, |c| {
        let (mask, labels) = (c.image.classes(), c.attached);
        let wider = labels.boxes(mask, |b| {
            let rows = b.bbox.start(Y) - MARGIN..b.bbox.end(Y) + MARGIN;
            ((rows, b.bbox.start(X) - MARGIN..b.bbox.end(X) + MARGIN), b.class)
        });
        let corner = labels.points(mask, |b| ((b.bbox.start(Y), b.bbox.start(X)), ()));
        (mask, labels.boxes(mask, |b| (b.bbox, b.class)), wider, corner, labels)
    });
    let loader = loader.then(augmentation).with_draws().workers(1);
    let ((masks, exact, wider, points, cells), rows) = first(&loader, epoch)?;
    for pair in loader.drawn(epoch, rows[0])?.windows(3) {
        if let [("crop height", height), _, ("crop width", width)] = *pair {
            blur.resample(OUT as f64 / height.min(width));
        }
    }
    blur.is_rotated |= draws.iter().any(|draw| matches!(draw, Draw::Affine));

    for (class, band) in masks.index_axis(Axis(0), 0).outer_iter().enumerate().take(boxes.len()) {
        let [exact, wider] = [&exact, &wider].map(|all| {
            let at = all.values.iter().position(|&it| it == class as i64)?;
            Some([0, 1, 2, 3].map(|side| f64::from(all.coordinates[[0, at, side]])))
        });
        let painted = bounds(band).map(|it| it.map(|side| side as f64));
        if let Some([x0, y0, x1, y1]) = painted {
            let [left, top, right, bottom] = wider.expect("an object in view has a box");
            assert!(left <= x0 + 0.5 && top <= y0 + 0.5 && x1 - 0.5 <= right && y1 - 0.5 <= bottom);
        }
        let slack = blur.pixels + 1e-4;
        match (painted, exact) {
            _ if blur.is_rotated => {}
            (Some(a), Some(b)) => {
                assert!((0..4).all(|at| (a[at] - b[at]).abs() <= slack), "{a:?} {b:?}")
            }
            (Some(it), None) | (None, Some(it)) => {
                assert!((it[2] - it[0]).min(it[3] - it[1]) <= 2.0 * slack)
            }
            (None, None) => {}
        }
        // Doubling puts a pixel's centre on a border, which a crop may then cut along.
        let is_doubled = steps.iter().any(|step| matches!(step, Step::Double));
        if blur.pixels == 0.0 && !blur.is_rotated && !is_doubled && points.visible[[0, class]] {
            let [x, y] = [0, 1].map(|axis| points.coordinates[[0, class, axis]] as usize);
            assert_eq!(band[[y, x]], 1);
        }
        let outward = exact.map(|[x0, y0, x1, y1]| {
            [(x0 + 1e-5).floor(), (y0 + 1e-5).floor(), (x1 - 1e-5).ceil(), (y1 - 1e-5).ceil()]
                .map(|it| it as i64)
        });
        let own = cells[0].filter(|c| c.class.eq(class as i64))?.column(|c| c.bbox)?;
        assert_eq!(own.first().copied().map(corners), outward);
    }
    Ok(())
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        Just(Step::FlipX),
        Just(Step::FlipY),
        (1..4).prop_map(Step::Turn),
        (0..5_i64, 0..5_i64).prop_map(|(y, x)| Step::Trim(y, x)),
        (0..6_i64, 0..6_i64).prop_map(|(y, x)| Step::Pad(y, x)),
        Just(Step::Double),
        (80..140_i64, 80..140_i64).prop_map(|(y, x)| Step::Resize(y, x)),
        (36..50_i64).prop_map(Step::Letterbox),
        (-180.0..180.0).prop_map(Step::Rotate),
    ]
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn a_box_bounds_its_object_and_tightly_without_rotation(
        boxes in prop::collection::vec((0..30_i64, 0..30_i64, 1..11_i64, 1..11_i64), 1..4),
        steps in prop::collection::vec(step(), 0..4),
        draws in prop::collection::vec(
            prop::sample::select(&[Draw::Flip, Draw::CropAndTurn, Draw::ResizedCrop, Draw::Affine][..]),
            0..3,
        ),
        epoch in 0..100_u64,
    ) {
        let boxes: Vec<_> = boxes.into_iter().map(|(x, y, width, height)| [x, y, x + width, y + height]).collect();
        check(&boxes, &steps, &draws, epoch).unwrap();
    }
}

#[test]
fn a_rotated_box_holds_what_is_left_of_its_outline() -> Result {
    // The frame cuts four corners off a square that is turned by an eighth, and leaves 82.8% of it.
    let rows = labelled(&[&[[0, 0, 12, 12], [5, 5, 7, 7]]])?;
    let boxes = |share| {
        rows.column(|c| {
            let image = c.image.warp(Affine::new().rotate(45.0), Filter::Nearest);
            c.attached.boxes(image, |b| (b.bbox, ())).at_least(share)
        })
    };
    assert_eq!(boxes(0.82)?.coordinates.slice(s![0, 0, ..]).to_vec(), [0.0, 0.0, 12.0, 12.0]);
    let (near, far) = ((6.0 - 2_f64.sqrt()) as f32, (6.0 + 2_f64.sqrt()) as f32);
    assert_eq!(boxes(0.83)?.coordinates.into_iter().collect::<Vec<_>>(), [near, near, far, far]);
    Ok(())
}
