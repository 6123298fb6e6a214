//! Replaces values by others.

use super::validity::unmarked;
use super::{Along, Input, Output, Transform};
use crate::array::Fill;
use crate::error::{Result, ensure};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo};
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Remap(pub Vec<(Fill, Fill)>);

impl Transform for Remap {
    built_in!("remap", AnyLazy);
    const HABITS: Habits = Habits::MOVING;

    fn check(&self) -> Result {
        let mut seen = HashSet::new();
        for (from, _) in &self.0 {
            ensure!(seen.insert(from), InvalidArgument, "the value {from} is remapped twice");
        }
        Ok(())
    }

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let mut info = unmarked(&inputs[0]);
        let meaning = info.meaning_mut();
        (meaning.coding.palette, meaning.is_picture, meaning.is_altered) = (None, false, true);
        Ok(info)
    }

    fn run(&self, input: Input<'_, AnyLazy>, output: Output<'_, AnyLazy>) -> Result {
        let (dtype, values) = (output.0.dtype(), input.0[0].values.bytes());
        let encoded = |(from, to): &(Fill, Fill)| Ok((from.encode(dtype)?, to.encode(dtype)?));
        let pairs: &HashMap<_, _> = output.once(|| self.0.iter().map(encoded).collect())?;
        if dtype.size() == 1 {
            let mut table: [u8; 256] = std::array::from_fn(|value| value as u8);
            pairs.iter().for_each(|(from, to)| table[usize::from(from[0])] = to[0]);
            output
                .0
                .bytes
                .iter_mut()
                .zip(values)
                .for_each(|(to, &from)| *to = table[usize::from(from)]);
            return Ok(());
        }
        // Classes come in runs, so the last answer usually holds.
        let mut last = (&[][..], &[][..]);
        for (to, from) in
            output.0.bytes.chunks_exact_mut(dtype.size()).zip(values.chunks_exact(dtype.size()))
        {
            if last.0 != from {
                last = (from, pairs.get(from).map_or(from, Vec::as_slice));
            }
            to.copy_from_slice(last.1);
        }
        Ok(())
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
            .map(|fill| self.0.iter().find(|(from, _)| *from == fill).map_or(fill, |pair| pair.1))
    }
}
