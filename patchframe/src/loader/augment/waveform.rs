//! Changes the waveform behind the model's input, which may be a spectrogram of it.

use super::Row;
use crate::dims::{Axis, Dimension, Frequency, Seconds, Span, Time};
use crate::error::{Result, ensure, error};
use crate::source::AnyLazy;
use crate::source::derived::{Along, Derived};
use crate::transform::Steps;
use crate::transform::convert::Convert;

/// Makes a waveform anew from itself, and from the part of it that the row shows.
type Change<'a> = dyn FnMut(&AnyLazy, &AnyLazy) -> Result<AnyLazy> + 'a;

impl Row<'_> {
    pub(super) fn change_waveform(&mut self, change: &mut Change<'_>) -> Result {
        let mut columns = self.input_columns()?.into_iter();
        columns.try_for_each(|column| {
            self.change(column, |cell| {
                let to = cell.info()?.dtype;
                ensure!(
                    !to.is_exact(),
                    InvalidArgument,
                    "a changed waveform may not fit {to}; add `convert::<f32>()`"
                );
                let changed = remade(cell, None, change)?;
                if changed.info()?.dtype == to {
                    Ok(changed)
                } else {
                    changed.step(Convert { to, rounds: false })
                }
            })
        })
    }
}

/// `heard` counts nanoseconds from the start of the view, and is all of that if `None`.
fn remade(cell: &AnyLazy, heard: Option<Span>, change: &mut Change<'_>) -> Result<AnyLazy> {
    let (info, seconds) = (cell.info()?, Axis::of::<Seconds>());
    if info.axis(Frequency::NAME).is_none() {
        let cell = &if info.dtype.is_exact() { cell.convert::<f32>()? } else { cell.clone() };
        let Some(heard) = heard else { return change(cell, cell) };
        let (time, mut view) = (info.dim(Time::NAME)?, cell.resolve()?);
        let part = cell.view_info()?.scale(&seconds)?.to_samples(heard, 0)?;
        let inside = |at: i64| at.clamp(0, view.shape[time] as i64) as usize;
        view.narrow(time, inside(part.start)..inside(part.stop));
        return change(cell, &cell.with_view(&view)?);
    }
    let Some(Derived { step, inputs, shared_cuts, .. }) = cell.item.derived() else {
        return Err(error!(
            InvalidArgument,
            "this augmentation changes a waveform, and the spectrogram was stored without one; make the spectrogram in `batches`"
        ));
    };
    let view = cell.extent_along(&seconds)?;
    let is_cut = cell.view_info()?.length(Time::NAME)? != info.length(Time::NAME)?;
    let heard = heard
        .map(|it| Span::new(view.start + it.start, view.start + it.stop))
        .or(is_cut.then_some(view));
    // Only a step that moves time can have changed what a second means.
    let keeps_seconds = step.along(Time::NAME) != Along::Mapped
        || !info.placement.as_ref().is_some_and(|it| it.is_moved);
    let first = remade(&inputs[0], heard.filter(|_| keeps_seconds), change)?;
    // A step that measures its view has the same item once more.
    let is_again = |input: &AnyLazy| input.item.address() == inputs[0].item.address();
    let again = |input: &AnyLazy| {
        if is_again(input) {
            AnyLazy { item: first.item.clone(), ..input.clone() }
        } else {
            input.clone()
        }
    };
    let inputs = [first.clone()].into_iter().chain(inputs[1..].iter().map(again)).collect();
    Ok(AnyLazy { item: Derived::item(step.clone(), inputs, shared_cuts.clone())?, ..cell.clone() })
}
