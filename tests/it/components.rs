//! The connected parts of masks.

use crate::support::noise;
use patchframe::ndarray::{Array2, Axis};
use patchframe::prelude::*;

#[derive(Schema)]
struct Scene {
    #[patchframe(index)]
    name: String,
    image: Lazy<u8, (Band, Y, X)>,
}

#[test]
fn components_are_what_a_flood_finds() -> Result {
    let mask = Array2::from_shape_fn((23, 31), |(y, x)| {
        [0_u8, 1, 1, 1, 2][(noise(31 * y + x) * 5.0) as usize]
    });
    let (mut left, mut due) = (mask.clone(), Vec::new());
    for seed in patchframe::ndarray::indices(mask.dim()) {
        let (class, mut found, mut pending) = (left[seed], Vec::new(), vec![seed]);
        while let Some(at @ (y, x)) = pending.pop() {
            if class > 0 && left.get(at) == Some(&class) {
                left[at] = 0;
                found.push([y as i64, x as i64 + 3]);
                pending.extend([
                    (y.wrapping_sub(1), x),
                    (y + 1, x),
                    (y, x.wrapping_sub(1)),
                    (y, x + 1),
                ]);
            }
        }
        if class > 0 {
            let [(top, bottom), (left, right)] = [0, 1].map(|axis| {
                found.iter().fold((99, 0), |(a, b), it| (it[axis].min(a), it[axis].max(b)))
            });
            due.push((
                i64::from(class),
                Slice::new((Y(top)..Y(bottom + 1), X(left)..X(right + 1)))?,
                found.len() as u64,
            ));
        }
    }
    let wider = patchframe::ndarray::concatenate![Axis(1), Array2::ones((23, 3)), mask];
    let image = Lazy::from_array(wider.insert_axis(Axis(0))).slice(X(3)..)?;
    let parts =
        Dataset::from_rows([Scene { name: "s0".into(), image }])?.components(|c| c.image)?;
    assert_eq!(parts.values(|c| (c.class, c.bbox, c.pixels))?.collect::<Result<Vec<_>>>()?, due);
    assert_eq!(parts.row(0)?.source.label(), "s0");
    Ok(())
}
