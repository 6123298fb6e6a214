//! The part of an item that a cell views, held in memory.

use super::{
    AnyLazy, ArrayInfo, Descriptor, Item, ItemKey, Mask, Opener, Reach, ReadContext, Reader,
};
use crate::array::{AnyArray, Run, Runs, ScratchArray, Shape, Target};
use crate::error::Result;
use std::sync::{Arc, LazyLock};

/// It keeps the item's header and coordinates, so later slices mean what they meant before.
#[derive(Clone)]
struct Materialized(Arc<Contents>);

struct Contents {
    whole: Item,
    info: ArrayInfo,
    region: Runs,
    elements: AnyArray,
    valid: Option<AnyArray>,
}

impl AnyLazy {
    pub(crate) fn materialized(&self) -> Result<Self> {
        self.check_cut()?;
        let (region, info) = (self.resolve()?.region, self.info()?.clone());
        let shape: Shape = region.iter().map(|run| run.len).collect();
        let mut elements =
            AnyArray::zeros(&shape, info.dtype).map_err(|e| self.item.with_context(e))?;
        let mut valid = None;
        if !shape.contains(&0) {
            let context =
                ReadContext { gap_fill: self.padding.fill.as_ref(), ..ReadContext::default() };
            let mask = self.item.read_masked(&region, &mut elements.target(), &context)?;
            valid = mask.map(|flags| flags.clone());
        }
        let part = Materialized(Arc::new(Contents {
            whole: self.item.clone(),
            info,
            region,
            elements,
            valid,
        }));
        Ok(Self { item: Item::new(Arc::new(part), self.item.key().clone()), ..self.clone() })
    }
}

impl Opener for Materialized {
    fn descriptor(&self) -> &Descriptor {
        static SHARED: LazyLock<Descriptor> =
            LazyLock::new(|| Descriptor::new("patchframe.materialized", Reach::Reopenable, None));
        &SHARED
    }

    fn open(&self, _: &ItemKey) -> Result<Box<dyn Reader>> {
        Ok(Box::new(self.clone()))
    }
}

/// Where `wanted` lies among the elements of `held`, if all of it is there.
fn inside(wanted: Run, held: Run) -> Option<Run> {
    let offset = wanted.start.checked_sub(held.start)?;
    let step = if wanted.len > 1 { wanted.step } else { held.step };
    let run = Run { start: offset / held.step, len: wanted.len, step: step / held.step };
    (offset % held.step == 0 && step % held.step == 0 && run.bounds().end <= held.len)
        .then_some(run)
}

impl Materialized {
    fn held(&self, region: &[Run]) -> Option<Runs> {
        region.iter().zip(&self.0.region).map(|(&wanted, &held)| inside(wanted, held)).collect()
    }
}

impl Reader for Materialized {
    fn info(&self) -> &ArrayInfo {
        &self.0.info
    }

    fn read_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Option<Result<Mask>> {
        let Some(held) = self.held(region) else {
            return Some(self.0.whole.read_masked(region, out, context));
        };
        out.copy_from(&self.0.elements.strided().select(&held));
        let part_of = |valid: &AnyArray| {
            let mut part = ScratchArray::new(out.shape(), valid.dtype())?;
            part.target().copy_from(&valid.strided().select(&held));
            Ok(part)
        };
        Some(self.0.valid.as_ref().map(part_of).transpose())
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        match self.held(region) {
            Some(held) => out.copy_from(&self.0.elements.strided().select(&held)),
            // A slice of a slice in seconds can round one sample further than its parent.
            None => self.0.whole.read(region, out, context)?,
        }
        Ok(())
    }
}
