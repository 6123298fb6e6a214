//! One box of an array that is made of others, and the reading of it.

use crate::array::{
    DType, Run, Runs, ScratchArray, Shape, Strided, Target, Working, describe_shape, for_each_index,
};
use crate::error::{Result, ensure, error};
use crate::source::{Item, ReadContext};
use num_integer::Integer;
use smallvec::SmallVec;

/// How a part moves along one dimension of its source.
#[derive(Clone, Copy)]
pub struct Walk {
    pub start: usize,
    pub step: isize,
    /// The dimension of the array that it moves with.
    pub dim: Option<usize>,
}

pub type Walks = SmallVec<[Walk; 2]>;

pub struct VirtualPart {
    pub source: usize,
    /// Where it lies in the array.
    pub target: Runs,
    pub walks: Walks,
    /// If it is all of its source: the lengths above 1 that this must have. Only they have walks.
    pub whole: Option<Box<Shape>>,
}

/// The elements of a region that lie in one part.
pub struct Crossing<'a> {
    pub part: &'a VirtualPart,
    /// Their indexes in the region, and in the part.
    runs: SmallVec<[[Run; 2]; 4]>,
}

/// The elements that two runs share, by their indexes in each.
fn meet(wanted: Run, held: Run) -> Option<[Run; 2]> {
    let (near, _) = wanted.within(held.bounds())?;
    let [ours, theirs] = [wanted, held].map(|run| if run.len > 1 { run.step } else { 1 });
    let (common, offset) = (ours.gcd(&theirs), |at| wanted.at(at) - held.start);
    let first = near.clone().take(theirs / common).find(|&at| offset(at) % theirs == 0)?;
    let len = (near.end - first).div_ceil(theirs / common);
    let run = |start, step| Run { start, len, step: if len > 1 { step } else { 1 } };
    Some([run(first, theirs / common), run(offset(first) / theirs, ours / common)])
}

impl VirtualPart {
    /// All of source 0, as it is.
    pub fn identity(shape: &[usize]) -> Self {
        let walks =
            (0..shape.len()).map(|dim| Walk { start: 0, step: 1, dim: Some(dim) }).collect();
        Self {
            source: 0,
            target: shape.iter().map(|&len| Run::whole(len)).collect(),
            walks,
            whole: None,
        }
    }

    pub fn cross(&self, region: &[Run]) -> Option<Crossing<'_>> {
        let runs = region.iter().zip(&self.target).map(|(wanted, held)| meet(*wanted, *held));
        Some(Crossing { part: self, runs: runs.collect::<Option<_>>()? })
    }

    /// One walk for each dimension of a source of this shape, if it has the right ones.
    fn walks_in(&self, shape: &[usize]) -> Option<Walks> {
        let Some(whole) = &self.whole else {
            return (self.walks.len() == shape.len()).then(|| self.walks.clone());
        };
        let (mut walks, still) =
            (self.walks.iter().copied(), Walk { start: 0, step: 1, dim: None });
        let fits = shape.iter().filter(|len| **len != 1).eq(whole.iter());
        shape
            .iter()
            .map(|&len| if len == 1 { Some(still) } else { walks.next() })
            .collect::<Option<_>>()
            .filter(|_| fits)
    }
}

impl Crossing<'_> {
    pub fn count(&self) -> usize {
        self.runs.iter().map(|[run, _]| run.len).product()
    }

    /// Where they lie in the part's source, and the walks that lead there.
    pub fn in_source(&self, item: &Item) -> Result<(Runs, Walks)> {
        let shape = item.info()?.shape();
        let run = |(walk, &len): (&Walk, &usize)| {
            let inside = walk.dim.map_or(Run::whole(1), |dim| self.runs[dim][1]);
            let at = |index| walk.start as i128 + inside.at(index) as i128 * walk.step as i128;
            let (first, last) = (at(0), at(inside.len - 1));
            let step = if inside.len > 1 { first.abs_diff(at(1)) as usize } else { 1 };
            let is_inside = first.min(last) >= 0 && first.max(last) < len as i128;
            is_inside.then_some(Run { start: first.min(last) as usize, len: inside.len, step })
        };
        let walks = self.part.walks_in(shape);
        let region = walks.as_ref().and_then(|it| it.iter().zip(shape).map(run).collect());
        region.zip(walks).ok_or_else(|| {
            let shape = describe_shape(shape);
            item.with_context(error!(
                Shape,
                "it is {shape}, which does not suit the array that takes values from it"
            ))
        })
    }

    /// Writes them into `out`, which is for the whole region, as elements of `dtype`.
    pub fn read(
        &self,
        item: &Item,
        dtype: DType,
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Result {
        let ((region, walks), stored) = (self.in_source(item)?, item.info()?.dtype);
        let mut out = out.part(self.runs.iter().map(|[run, _]| run.bounds()));
        let is_dense =
            self.runs.iter().all(|[run, _]| run.step == 1) && walks.iter().all(|it| it.step > 0);
        let shape: Shape = region.iter().map(|run| run.len).collect();
        let is_in_order =
            walks.iter().enumerate().all(|(axis, it)| it.dim == Some(axis) || shape[axis] == 1);
        if is_dense && is_in_order && out.shape() == &shape[..] && stored == out.dtype() {
            return item.read(&region, &mut out, context);
        }
        let mut values = ScratchArray::new(&shape, stored)?;
        item.read(&region, &mut values.target(), context)?;
        if stored != dtype {
            values = converted(&values, dtype).map_err(|error| item.with_context(error))?;
        }
        let (mut strides, mut is_reversed) =
            (Shape::from_elem(0, self.runs.len()), vec![false; self.runs.len()]);
        for (walk, stride) in walks.iter().zip(values.strided().strides) {
            walk.dim
                .into_iter()
                .for_each(|dim| (strides[dim], is_reversed[dim]) = (stride, walk.step < 0));
        }
        if is_dense {
            out.copy_from(&Strided { bytes: values.bytes(), strides, swapped: false });
            return Ok(());
        }
        let (lens, (bytes, out_strides)) =
            (self.runs.iter().map(|[run, _]| run.len).collect::<Shape>(), out.raw());
        for_each_index(&lens, |index| {
            let (mut from, mut to) = (0, 0);
            for (dim, &at) in index.iter().enumerate() {
                from += strides[dim] * if is_reversed[dim] { lens[dim] - 1 - at } else { at };
                to += out_strides[dim] * at * self.runs[dim][0].step;
            }
            bytes[to..][..dtype.size()].copy_from_slice(&values.bytes()[from..][..dtype.size()]);
            Ok(())
        })
    }
}

/// As HDF5 converts them: rounded, or cut to whole numbers within the type's range.
fn converted(values: &ScratchArray, dtype: DType) -> Result<ScratchArray> {
    let stored = values.dtype();
    let is_wide = |it: DType| it.is_exact() && it.size() == 8;
    let is_real = |it: DType| !it.is_complex() && it != DType::Bool;
    let is_known = is_real(stored) && is_real(dtype) && !(is_wide(stored) && is_wide(dtype));
    ensure!(is_known, Unsupported, "it holds {stored}, which cannot be read as {dtype}");
    let mut floats = vec![0.0; values.shape().iter().product()];
    f64::load(stored, values.bytes(), &mut floats);
    let mut result = ScratchArray::new(values.shape(), dtype)?;
    f64::store(&floats, dtype, result.bytes_mut());
    Ok(result)
}
