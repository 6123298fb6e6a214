//! The regions that a source is tried on, and the search for the smallest that fails.

use crate::array::{Run, Runs};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const RANDOM_REGIONS: usize = 48;

pub fn whole(shape: &[usize]) -> Runs {
    shape.iter().map(|&len| Run::whole(len)).collect()
}

/// The same regions on every run: the whole, each dimension's edges, and some at random. None is
/// empty, so an empty item has none.
pub fn samples(shape: &[usize], chunks: Option<&[usize]>) -> Vec<Runs> {
    if shape.contains(&0) {
        return Vec::new();
    }
    let mut regions = vec![whole(shape)];
    for (axis, &len) in shape.iter().enumerate() {
        let border = chunks.map_or(len / 2, |chunks| chunks[axis]).min(len - 1);
        let edges = [0..1, len - 1..len, 1..len, 0..len - 1, border.max(1) - 1..border + 1];
        let stepped = [(0, 2), (1, 3)].map(|(start, step)| Run {
            start,
            len: (len - start).div_ceil(step),
            step,
        });
        for run in edges.map(Run::from).into_iter().chain(stepped).filter(|run| run.len > 0) {
            regions.push(replaced(&whole(shape), axis, run));
        }
    }
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut below = |limit: usize| (random.next_u64() % limit as u64) as usize;
    for _ in 0..RANDOM_REGIONS {
        let run = |&len: &usize| {
            let (start, step) = (below(len), [1, 1, 2, 5][below(4)]);
            Run { start, len: 1 + below((len - start).div_ceil(step)), step }
        };
        regions.push(shape.iter().map(run).collect());
    }
    regions
}

/// The whole chunk in which `region` starts.
pub fn chunk_at(region: &[Run], shape: &[usize], chunks: &[usize]) -> Runs {
    let block = |axis: usize| {
        let start = region[axis].start / chunks[axis] * chunks[axis];
        Run::from(start..shape[axis].min(start.saturating_add(chunks[axis])))
    };
    (0..shape.len()).map(block).collect()
}

pub fn replaced(region: &[Run], axis: usize, run: Run) -> Runs {
    let mut region = Runs::from(region);
    region[axis] = run;
    region
}

/// Makes a failing region shorter, denser and nearer the origin, for as long as it still fails.
pub fn shrink<F>(mut failing: (Runs, F), fails: impl Fn(&[Run]) -> Option<F>) -> (Runs, F) {
    loop {
        let region = &failing.0;
        let along = |axis| simpler(region[axis]).map(move |run| replaced(region, axis, run));
        let next = (0..region.len()).flat_map(along).find_map(|it| fails(&it).map(|why| (it, why)));
        match next {
            Some(next) => failing = next,
            None => return failing,
        }
    }
}

/// The boldest changes come first, so that a long run shrinks in few tries.
fn simpler(run: Run) -> impl Iterator<Item = Run> {
    let halvings = |most| {
        std::iter::successors(Some(most), |cut: &usize| Some(cut / 2)).take_while(|&cut| cut > 0)
    };
    let shorter = halvings(run.len - 1).flat_map(move |cut| {
        [run.start, run.at(cut)].map(|start| Run { start, len: run.len - cut, ..run })
    });
    let denser = halvings(run.step - 1).map(move |cut| Run { step: run.step - cut, ..run });
    let earlier = halvings(run.start).map(move |cut| Run { start: run.start - cut, ..run });
    shorter.chain(denser).chain(earlier)
}
