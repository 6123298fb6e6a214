//! Changes the rate of audio, with no delay and with frequencies above the new limit removed.

use crate::dims::Rate;
use crate::error::{Error, Result, ensure};
use crate::limits;
use rubato::audioadapter_buffers::direct::SequentialSlice;
use rubato::{Fft, FixedSync, Resampler as _};

/// The fewest frames, at the lower of the two rates, that are filtered at once.
const BLOCK: u64 = 512;
const FILTERS_KEPT: usize = 16;

/// Filters are dear to make, so those of the latest ratios are kept.
#[derive(Default)]
pub struct Resampler {
    filters: Vec<(Rate, Fft<f32>)>,
    line: Vec<f32>,
}

impl Resampler {
    /// Both buffers hold `channels` channels, one after another. Silence is taken to surround them.
    pub fn resample(
        &mut self,
        from: &[f32],
        to: &mut [f32],
        channels: usize,
        rates: (Rate, u32),
    ) -> Result {
        if from.is_empty() || to.is_empty() {
            to.fill(0.0);
            return Ok(());
        }
        let at = self.filter(rates)?;
        let (filter, frames) = (&mut self.filters[at].1, from.len() / channels);
        let len = filter.process_all_needed_output_len(frames);
        self.line.resize(len, 0.0);
        for (from, to) in from.chunks(frames).zip(to.chunks_mut(to.len() / channels)) {
            filter.reset();
            let input = SequentialSlice::new(from, 1, frames).map_err(Error::other)?;
            let mut output =
                SequentialSlice::new_mut(&mut self.line, 1, len).map_err(Error::other)?;
            let done = filter.process_all_into_buffer(&input, &mut output, frames, None);
            let (real, rest) = to.split_at_mut(done.map_err(Error::other)?.1.min(to.len()));
            real.copy_from_slice(&self.line[..real.len()]);
            rest.fill(0.0);
        }
        Ok(())
    }

    fn filter(&mut self, (from, to): (Rate, u32)) -> Result<usize> {
        let ratio = Rate::new(from.samples(), from.units().saturating_mul(to.into()))?;
        if let Some(at) = self.filters.iter().position(|(known, _)| *known == ratio) {
            return Ok(at);
        }
        let (input, output) = (ratio.samples(), ratio.units());
        // The filter delays by half a block, which is a whole number of frames if the block is even.
        let periods = BLOCK.div_ceil(input.min(output)).next_multiple_of(2);
        ensure!(
            input.max(output).saturating_mul(periods) <= limits::RESAMPLING_BLOCK,
            Limit,
            "the rates {from} and {to} are in too awkward a ratio to resample"
        );
        let block = (input * periods) as usize;
        let filter = Fft::new(input as usize, output as usize, block, 1, FixedSync::Both);
        self.filters.truncate(FILTERS_KEPT - 1);
        self.filters.insert(0, (ratio, filter.map_err(Error::other)?));
        Ok(0)
    }
}
