//! Reads a derived array: each piece from its inputs, through its step, into its place.

use super::pieces::Piece;
use super::{Along, AnyStep, Derived, InputBlock, OutputBlock, overview, validity};
use crate::array::{DType, Fill, Run, Runs, ScratchArray, Shape, Target};
use crate::dims::{Axis, Span};
use crate::error::{Result, ensure};
use crate::io::remote::Wanted;
use crate::source::validity::flags;
use crate::source::{
    AnyLazy, ArrayInfo, Block, ChunkUse, Chunked, Item, Mask, ReadContext, Reader, Resolved,
    VisitFile,
};
use smallvec::SmallVec;
use std::any::Any;
use std::sync::OnceLock;

/// A step that takes a longer dimension whole has its result cached, when a part of it is read.
const SHORT: usize = 64;
/// The elements in a cached block, where the step leaves a choice.
const CACHED_ELEMENTS: usize = 1 << 20;

pub struct DerivedReader {
    pub step: AnyStep,
    inputs: Vec<(AnyLazy, Resolved)>,
    /// Those of the inputs, as the step sees them.
    pub headers: Vec<ArrayInfo>,
    pub info: ArrayInfo,
    /// For each dimension of the result.
    pub along: SmallVec<[Along; 4]>,
    is_identity: bool,
    /// The first of two serials, under which blocks of its values and of its mask are cached.
    serial: u64,
    kept: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl DerivedReader {
    pub fn open(Derived { step, inputs, shared_cuts, .. }: &Derived) -> Result<Self> {
        let mut cells = inputs.clone();
        for dim in shared_cuts {
            let mut arrays: Vec<_> =
                cells.iter_mut().filter(|cell| !cell.item.is_constant()).collect();
            let lens = arrays
                .iter()
                .map(|cell| cell.view_info()?.length(dim))
                .collect::<Result<Vec<_>>>()?;
            let shared = Span::new(0, lens.into_iter().min().unwrap_or(0) as i64);
            for cell in &mut arrays {
                cell.view = cell.view.clone().along(Axis::samples(dim.clone()), shared)?;
            }
        }
        let (mut inputs, mut headers) = (Vec::new(), Vec::new());
        for mut cell in cells {
            if step.habits().reads_gaps {
                cell.padding.fill.get_or_insert(0.into());
            }
            let view = cell.resolve()?;
            headers.push(cell.info_of(&view)?.without_storage());
            inputs.push((cell, view));
        }
        if let Some((first, _)) = inputs.first()
            && let Some(smaller) = overview::suiting(first, step.coarsening(&headers)?)?
        {
            let view = smaller.resolve()?;
            headers[0] = smaller.info_of(&view)?.without_storage();
            inputs[0] = (smaller, view);
        }
        let mut info = step.info(&headers).map_err(|error| match error.takes_two() {
            Some([a, b]) if a.max(b) < inputs.len() => {
                let [a, b] = [a, b].map(|at| &inputs[at].0.item);
                error.without_inputs().about(format_args!("`{}` of {a} and {b}", step.label()))
            }
            _ => error,
        })?;
        info.check()?;
        let along: SmallVec<_> = info.dims().map(|dim| step.along(dim)).collect();
        for ((dim, &len), _) in
            info.dims().zip(&info.shape).zip(&along).filter(|it| matches!(it.1, Along::Near(_)))
        {
            let mut lens = headers.iter().filter_map(|input| input.length(dim).ok()).peekable();
            let stays = lens.peek().is_none() || lens.any(|own| own == len);
            ensure!(
                stays,
                Shape,
                "`{}` changes the length of `{dim}`, so it is not `Near` along it",
                step.label()
            );
        }
        for axis in (0..along.len()).filter(|&axis| along[axis] == Along::Stretched) {
            info.narrow_gaps(axis, &headers[0]);
        }
        let (is_identity, serial) = (step.is_identity(&headers, &info), Item::reserve_serials(2));
        Ok(Self {
            step: step.clone(),
            inputs,
            headers,
            info,
            along,
            is_identity,
            serial,
            kept: OnceLock::new(),
        })
    }

    /// How many inputs lie where the result does. The rest only guide the step.
    pub fn leaders(&self) -> usize {
        if self.step.habits().has_guides { 1 } else { self.inputs.len() }
    }

    /// Calls `visit` with each part of an input's item that reading `region` needs.
    fn for_each_need(
        &self,
        region: &[Run],
        visit: &mut dyn FnMut(&Item, &[Run]) -> Result,
    ) -> Result {
        let mut each = |needs: &[Runs]| {
            for ((cell, view), needs) in self.inputs.iter().zip(needs) {
                let part = view.part(needs).region;
                if part.iter().all(|run| run.len > 0) {
                    visit(&cell.item, &part)?;
                }
            }
            Ok(())
        };
        match self.is_identity {
            true => each(&[region.into()]),
            false => self.for_each_piece(region, &mut |piece| each(&piece.needs)),
        }
    }

    fn read_region(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        wants_mask: bool,
        context: &ReadContext<'_>,
    ) -> Result<Mask> {
        // A fill that is given to the result allows its gaps, and is written over them afterward.
        let zero = Fill::from(0);
        let inner = ReadContext { gap_fill: context.gap_fill.map(|_| &zero), ..*context };
        let mask = match self.cached_block(region) {
            _ if self.is_identity => {
                let (cell, view) = &self.inputs[0];
                cell.read_masked(&view.part(region), out, wants_mask, &inner)?
            }
            Some(unit) => {
                let read = |is_mask: bool, out: &mut Target<'_>| {
                    let dtype = if is_mask { DType::Bool } else { self.info.dtype };
                    let blocks = Blocks {
                        of: self,
                        info: ArrayInfo { dtype, ..self.info.clone() },
                        is_mask,
                    };
                    let item = self.serial + u64::from(is_mask);
                    Chunked { item, reader: &blocks, unit: &unit, reads_parts: false }
                        .read(region, out, &inner)
                };
                read(false, out)?;
                let mut mask = None;
                if wants_mask {
                    read(true, &mut flags(&mut mask, out.shape())?.target())?;
                }
                mask.filter(|flags| flags.bytes().contains(&0))
            }
            None => self.compute(region, out, wants_mask, &inner)?,
        };
        if let Some(fill) = context.gap_fill {
            for gap in self.info.gaps_in(region) {
                out.part(gap).fill(&fill.encode(self.info.dtype)?);
            }
        }
        Ok(mask)
    }

    /// The shape of the blocks to cache, if `region` is a part of what the step computes whole.
    fn cached_block(&self, region: &[Run]) -> Option<Shape> {
        let is_whole = |axis: &usize| self.along[*axis] == Along::Whole;
        let is_cut =
            |axis: usize| self.info.shape[axis] > SHORT && region[axis].len < self.info.shape[axis];
        (0..region.len()).filter(is_whole).any(is_cut).then(|| {
            let mut unit = self.info.shape.clone();
            while unit.iter().product::<usize>() > CACHED_ELEMENTS
                && let Some(axis) = (0..unit.len())
                    .filter(|it| !is_whole(it) && unit[*it] > 1)
                    .max_by_key(|&it| unit[it])
            {
                unit[axis] = unit[axis].div_ceil(2);
            }
            unit
        })
    }

    fn compute(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        wants_mask: bool,
        context: &ReadContext<'_>,
    ) -> Result<Mask> {
        self.check_breaks(region, context)?;
        let (shape, mut mask) = (Shape::from(out.shape()), None);
        self.for_each_piece(region, &mut |piece| {
            let mut out = out.part(piece.place.iter().cloned());
            let written: Shape = piece.area.iter().map(|run| run.len).collect();
            let is_exact = out.shape() == &written[..];
            let valid = match out.contiguous().filter(|_| is_exact) {
                Some(bytes) => self.run(&piece, bytes, wants_mask, context)?,
                None => {
                    let mut more = ScratchArray::new(&written, self.info.dtype)?;
                    let valid = self.run(&piece, more.bytes_mut(), wants_mask, context)?;
                    out.copy_from(&more.strided().select(&piece.inside));
                    valid
                }
            };
            match valid {
                Some(valid) if is_exact && written == shape => mask = Some(valid),
                Some(valid) => {
                    let part = valid.strided().select(&piece.inside);
                    flags(&mut mask, &shape)?.target().part(piece.place).copy_from(&part);
                }
                None => {}
            }
            Ok(())
        })?;
        Ok(mask)
    }

    /// Pieces end at a gap of no length, so the input is asked whether it may be read across.
    fn check_breaks(&self, region: &[Run], context: &ReadContext<'_>) -> Result {
        for ((cell, view), input) in self.inputs.iter().zip(&self.headers) {
            for gap in input.gaps.iter().filter(|gap| gap.samples.is_empty()) {
                let Some(axis) =
                    self.info.axis(&input.dims[gap.dim]).filter(|&axis| self.has_margin(axis))
                else {
                    continue;
                };
                let (at, len, wanted) =
                    (gap.samples.start, input.shape[gap.dim], region[axis].bounds());
                let here =
                    (at as u128 * self.info.shape[axis] as u128 / len.max(1) as u128) as usize;
                if wanted.start < here && here < wanted.end && (1..len).contains(&at) {
                    let mut across: Runs =
                        input.shape.iter().map(|&len| Run::whole(len.min(1))).collect();
                    across[gap.dim] = (at - 1..at + 1).into();
                    cell.read_block(&view.part(&across), false, context)?;
                }
            }
        }
        Ok(())
    }

    /// Reads each input straight into its place, and returns true, if they lie one after another in `bytes`.
    fn read_joined(
        &self,
        piece: &Piece,
        mut bytes: &mut [u8],
        context: &ReadContext<'_>,
    ) -> Result<bool> {
        let dtype = self.info.dtype;
        let size = |area: &Runs| area.iter().fold(dtype.size(), |size, run| size * run.len);
        // A file's `bool` may be any byte, which only a block mends.
        let suits = self.step.habits().joins
            && self.along[0] == Along::Mapped
            && dtype != DType::Bool
            && piece.needs.iter().map(size).sum::<usize>() == bytes.len();
        for ((cell, view), area) in self.inputs.iter().zip(&piece.needs).filter(|_| suits) {
            let (part, own);
            (part, (own, bytes)) = (view.part(area), bytes.split_at_mut(size(area)));
            cell.read_into(&part, &mut Target::new(own, &part.shape, dtype), context)?;
        }
        Ok(suits)
    }

    fn run(
        &self,
        piece: &Piece,
        bytes: &mut [u8],
        wants_mask: bool,
        context: &ReadContext<'_>,
    ) -> Result<Mask> {
        let reads_masks = wants_mask || self.step.habits().reads_validity;
        if !reads_masks && self.read_joined(piece, bytes, context)? {
            return Ok(None);
        }
        let mut inputs = SmallVec::<[_; 2]>::new();
        for (((cell, view), info), area) in self.inputs.iter().zip(&self.headers).zip(&piece.needs)
        {
            let Block { values, valid } =
                cell.read_block(&view.part(area), reads_masks, context)?;
            inputs.push(InputBlock { cell, info, area, values, valid });
        }
        if self.info.dtype == DType::Bool {
            // Any other byte is no `bool`.
            bytes.fill(0);
        }
        let (area, shape) = (&piece.area[..], piece.area.iter().map(|run| run.len).collect());
        let valid = &mut None;
        let mut output = OutputBlock {
            info: &self.info,
            area,
            shape,
            bytes,
            valid,
            wants_mask,
            kept: &self.kept,
        };
        self.step.run(&inputs, &mut output)?;
        match output.valid.take() {
            _ if !wants_mask => Ok(None),
            Some(own) => Ok(own),
            None => {
                inputs.truncate(self.leaders());
                validity::inherited(&mut inputs, &output, &self.along)
            }
        }
    }
}

impl Reader for DerivedReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, region: &[Run]) -> Result {
        self.for_each_need(region, &mut |item, part| item.reader()?.check(part))
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.for_each_need(region, &mut |item, part| item.chunks(part, visit))
    }

    fn inner_files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result<bool> {
        for (at, (cell, view)) in self.inputs.iter().enumerate() {
            // A step may look at all of a guide.
            let is_guide = at > 0 && self.step.habits().has_guides;
            cell.item.files(region.filter(|_| is_guide).map(|_| &view.region[..]), visit)?;
        }
        region.map_or(Ok(()), |region| {
            self.for_each_need(region, &mut |item, part| item.files(Some(part), visit))
        })?;
        Ok(true)
    }

    fn first_input(&self, region: &[Run]) -> Result<Option<(Item, Runs)>> {
        let mut first = None;
        self.for_each_need(region, &mut |item, part| {
            if first.is_none() && !item.is_constant() {
                first = Some((item.clone(), part.into()));
            }
            Ok(())
        })?;
        Ok(first)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.for_each_need(region, &mut |item, part| item.want(part, wanted))
    }

    fn read_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Option<Result<Mask>> {
        Some(self.read_region(region, out, true, context))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.read_region(region, out, false, context).map(drop)
    }
}

/// The values or the mask of a derived array, in whole blocks for the cache.
struct Blocks<'a> {
    of: &'a DerivedReader,
    info: ArrayInfo,
    is_mask: bool,
}

impl Reader for Blocks<'_> {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, region: &[Run]) -> Result {
        self.of.check(region)
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        if !self.is_mask {
            return self.of.compute(region, out, false, context).map(drop);
        }
        let mut values = ScratchArray::new(out.shape(), self.of.info.dtype)?;
        match self.of.compute(region, &mut values.target(), true, context)? {
            Some(valid) => out.copy_from(&valid.strided()),
            None => out.fill(&[1]),
        }
        Ok(())
    }
}
