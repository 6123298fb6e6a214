//! The random numbers that a transform is given.

use patchframe::loader::{Listed, Rng};
use patchframe::prelude::*;
use patchframe::rand_core;

#[derive(Schema)]
struct Row {
    id: u8,
}

fn rng() -> Result<Rng> {
    let loader = Dataset::from_rows([Row { id: 0 }])?.batches(1, |c| c.id);
    Ok(loader.transform(|_, rng| Ok(Listed(rng.clone()))).epoch(0).next().unwrap()?.remove(0))
}

#[test]
fn other_crates_draw_the_same_bits() -> Result {
    fn draw(rng: &mut impl rand_core::Rng) -> [u64; 2] {
        let (first, mut bytes) = (rng.next_u64(), [0; 8]);
        rng.fill_bytes(&mut bytes);
        [first, u64::from_le_bytes(bytes)]
    }
    let mut own = rng()?;
    assert_eq!(draw(&mut rng()?), [own.bits(), own.bits()]);
    Ok(())
}

#[test]
fn normal_numbers_fall_below_each_bound_as_often_as_they_should() -> Result {
    let mut rng = rng()?;
    let draws: Vec<_> = (0..40_000).map(|_| rng.normal()).collect();
    for (bound, share) in
        [(-2.0, 0.02275), (-1.0, 0.15866), (0.0, 0.5), (0.5, 0.69146), (3.0, 0.99865)]
    {
        let found = draws.iter().filter(|&&it| it < bound).count() as f64 / 40_000.0;
        let deviation = f64::sqrt(share * (1.0 - share) / 40_000.0);
        assert!((found - share).abs() < 4.0 * deviation, "{found} are below {bound}");
    }
    Ok(())
}
