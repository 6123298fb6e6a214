//! The chunk-aware shuffle.
//!
//! Districts are shuffled, and each is swept from a random side. Several sweeps advance together.
//! That sequence is cut into stretches whose chunks fit in the budget, and each is shuffled fully.
//! A chunk is needed in one stretch or in two that follow each other, so it is decoded once.

use super::chunk_map::ChunkMap;
use super::place::AXES;
use crate::loader::Rng;

/// How many lines of cells a sweep should cover in one stretch. The last stays for the next.
const LINES_IN_A_STRETCH: usize = 6;
const MOST_SWEEPS: usize = 64;

impl ChunkMap {
    /// Puts neighbours next to each other.
    pub fn sort(&self, rows: &mut Vec<u32>, rng: &mut Rng) {
        let turns = rng.permutation(self.districts.len());
        let mut sweep = |_| {
            let mut axes: [_; AXES] = std::array::from_fn(|axis| (axis, rng.chance(0.5)));
            rng.shuffle(&mut axes);
            axes.map(|(axis, backward)| (axis as u8, backward))
        };
        let sweeps: Vec<_> = self.districts.iter().map(&mut sweep).collect();
        let mut cells: Vec<_> = (0..self.cells.len()).collect();
        cells.sort_by_cached_key(|&cell| {
            let (district, at) = (self.cells[cell].district as usize, self.cells[cell].at);
            let along = |(axis, backward): (u8, bool)| match backward {
                true => !at[usize::from(axis)],
                false => at[usize::from(axis)],
            };
            (turns[district], sweeps[district].map(along))
        });
        // A counting sort: first each cell's number of rows, then where its next row goes.
        let mut places = vec![0; self.cells.len()];
        rows.iter().for_each(|&row| places[self.cell(row)] += 1);
        cells.iter().fold(0, |start, &cell| start + std::mem::replace(&mut places[cell], start));
        let mut sorted = vec![0_u32; rows.len()];
        for &row in &*rows {
            let place = &mut places[self.cell(row)];
            sorted[*place] = row;
            *place += 1;
        }
        // A cell that two ranks or two stretches share is divided at random.
        cells.iter().fold(0, |start, &cell| {
            rng.shuffle(&mut sorted[start..places[cell]]);
            places[cell]
        });
        *rows = sorted;
    }

    /// Mixes a run of sorted rows as far as the budget allows.
    pub fn mix(&self, sorted: &[u32], rng: &mut Rng) -> Vec<u32> {
        let length = sorted.len().div_ceil(self.sweeps(sorted));
        let across = |step| sorted[step..].iter().step_by(length).copied();
        let mut rows = Vec::with_capacity(sorted.len());
        (0..length).flat_map(across).for_each(|row| rows.push(row));
        let mut cuts = self.stretches(&rows);
        // A short last stretch would mix poorly, so it shares the rows of the one before.
        if let [.., before, last, end] = &mut cuts[..] {
            *last = (*last).min(before.midpoint(*end));
        }
        cuts.windows(2).for_each(|cut| rng.shuffle(&mut rows[cut[0]..cut[1]]));
        rows
    }

    fn cell(&self, row: u32) -> usize {
        self.cell_of_row[row as usize] as usize
    }

    /// How many sweeps can advance together.
    fn sweeps(&self, sorted: &[u32]) -> usize {
        let district = |row: &u32| self.cells[self.cell(*row)].district as usize;
        let (mut districts, mut lines) = (0, 0);
        for rows in sorted.chunk_by(|a, b| district(a) == district(b)) {
            let spans = self.districts[district(&rows[0])].map(|span| span as usize);
            // The longest line of cells that a sweep may have for its front.
            let shortest = spans.into_iter().filter(|&span| span > 1).min().unwrap_or(1);
            (districts, lines) =
                (districts + 1, lines + spans.iter().product::<usize>() / shortest);
        }
        let line = lines.div_ceil(districts.max(1)).max(1);
        (self.cells_in_budget() / (line * LINES_IN_A_STRETCH)).min(districts).clamp(1, MOST_SWEEPS)
    }

    /// Where each stretch begins, and where the last ends.
    fn stretches(&self, rows: &[u32]) -> Vec<usize> {
        let (mut cuts, mut held) = (vec![0], 0_usize);
        // For each chunk, the stretch that needed it last, counted from 1.
        let mut needed_in = vec![0; self.chunk_bytes.len()];
        let mut cell_needed_in = vec![0_u32; self.cells.len()];
        for (at, cell) in rows.iter().map(|&row| self.cell(row)).enumerate() {
            if cell_needed_in[cell] as usize == cuts.len() {
                continue;
            }
            let chunks = || self.cells[cell].chunks.iter().map(|&chunk| chunk as usize);
            let new_in = |stretch: usize| {
                let new = chunks().filter(|&chunk| needed_in[chunk] != stretch);
                new.fold(0_usize, |sum, chunk| sum.saturating_add(self.chunk_bytes[chunk]))
            };
            let new = new_in(cuts.len());
            held = held.saturating_add(new);
            if held > self.budget && new > 0 && held > new {
                cuts.push(at);
                held = new_in(cuts.len());
            }
            chunks().for_each(|chunk| needed_in[chunk] = cuts.len());
            cell_needed_in[cell] = cuts.len() as u32;
        }
        cuts.push(rows.len());
        cuts
    }
}
