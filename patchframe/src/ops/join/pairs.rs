//! Runs a search over all left rows on all cores, and lays out its pairs in order.

use crate::array::{check_room, prefault};
use crate::error::{Result, ensure};
use crate::limits;
use crate::schema::Column;
use crate::schema::key_table::{NO_ROW, positions};
use crate::util::parallel;
use arrow_array::{Array, UInt32Array};
use std::iter::repeat_n;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// About how many candidate pairs are tested at once.
pub const PIECE: usize = 1 << 16;
/// The most left rows in one thread's task.
const TASK: usize = 1 << 14;
/// A plan may always grow to this many pairs before the rest are counted.
const UNCOUNTED: usize = 1 << 22;

/// The matches of consecutive left rows.
#[derive(Default)]
pub struct Matches {
    pub first: usize,
    /// How many of `right` belong to each left row.
    pub counts: Vec<u32>,
    pub right: Vec<u32>,
    /// Columns with a value for each pair.
    pub measures: Vec<Column>,
}

impl Matches {
    /// Lets `find` append the matches of the first of `rows`, until a piece is full.
    #[inline]
    pub fn gather(
        rows: &mut Range<usize>,
        mut find: impl FnMut(usize, &mut Vec<u32>) -> Result,
    ) -> Result<Self> {
        let (first, mut counts, mut right) = (rows.start, Vec::new(), Vec::new());
        while right.len() < PIECE
            && let Some(left) = rows.next()
        {
            let before = right.len();
            find(left, &mut right)?;
            counts.push((right.len() - before) as u32);
        }
        Ok(Self { first, counts, right, measures: Vec::new() })
    }

    /// Each left row with the positions of its pairs.
    pub fn runs(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        (self.first as u32..).zip(&self.counts).scan(0, |end, (left, &count)| {
            *end += count as usize;
            Some((left, *end - count as usize..*end))
        })
    }

    /// The left row of each pair.
    pub fn left(&self) -> Vec<u32> {
        self.runs().flat_map(|(left, run)| repeat_n(left, run.len())).collect()
    }

    /// Keeps the pairs whose positions `choose` appends for each run, and returns all of those.
    pub fn select(&mut self, mut choose: impl FnMut(Range<usize>, &mut Vec<u32>)) -> Vec<u32> {
        let mut chosen = Vec::new();
        let count = |(_, run)| {
            let before = chosen.len();
            choose(run, &mut chosen);
            (chosen.len() - before) as u32
        };
        self.counts = self.runs().map(count).collect();
        self.right = chosen.iter().map(|&at| self.right[at as usize]).collect();
        chosen
    }

    fn unmatched(&self) -> usize {
        self.counts.iter().filter(|&&count| count == 0).count()
    }
}

/// A way to find each left row's matches.
pub trait Search: Sync {
    /// The matches of the first of `rows`, which it moves past. With no rows it still gives its
    /// measures, empty.
    fn next(&self, rows: &mut Range<usize>) -> Result<Matches>;

    /// How many pairs the first of `rows` make. It moves past them.
    fn count_next(&self, rows: &mut Range<usize>) -> Result<usize> {
        Ok(self.next(rows)?.right.len())
    }

    /// Whether each of `rows` has a match.
    fn matched(&self, mut rows: Range<usize>) -> Result<Vec<bool>> {
        let mut matched = Vec::new();
        while !rows.is_empty() {
            matched.extend(self.next(&mut rows)?.counts.iter().map(|&count| count > 0));
        }
        Ok(matched)
    }
}

/// The tasks depend on the rows alone, so that the first error does too.
fn tasks(len: usize) -> Vec<Range<usize>> {
    let size = (len / 64).clamp(16, TASK);
    (0..len.max(1)).step_by(size).map(|first| first..len.min(first + size)).collect()
}

/// Whether each of `len` left rows has a match.
pub fn matched(search: &dyn Search, len: usize) -> Result<Vec<bool>> {
    Ok(parallel::try_map(tasks(len), |rows| search.matched(rows))?.concat())
}

fn check_size(pairs: u64) -> Result {
    let most = limits::ROWS;
    ensure!(pairs <= most as u64, Limit, "the join has more than {most} pairs; narrow it");
    Ok(())
}

/// All matches, in order. Once they far outnumber the rows, the rest are counted before any more
/// are held, so a join past the limit is refused without the memory for it.
pub fn search_all(search: &dyn Search, [left, right]: [usize; 2]) -> Result<Vec<Matches>> {
    let mut tasks: Vec<_> = tasks(left).into_iter().map(|rows| (rows, Vec::new())).collect();
    let pairs = AtomicU64::new(0);
    let fill = |tasks: &mut Vec<(Range<usize>, Vec<Matches>)>, most: u64| {
        parallel::try_map(tasks, |(rows, found)| -> Result {
            while (rows.start < rows.end || found.is_empty()) && pairs.load(Relaxed) <= most {
                let matches = search.next(rows)?;
                pairs.fetch_add(matches.right.len() as u64, Relaxed);
                found.push(matches);
            }
            Ok(())
        })
    };
    fill(&mut tasks, UNCOUNTED.max(32 * (left + right)).min(limits::ROWS) as u64)?;
    if tasks.iter().any(|(rows, _)| !rows.is_empty()) {
        parallel::try_map(&tasks, |(rows, _)| -> Result {
            let mut rows = rows.clone();
            while !rows.is_empty() {
                let more = search.count_next(&mut rows)? as u64;
                check_size(pairs.fetch_add(more, Relaxed) + more)?;
            }
            Ok(())
        })?;
        // The matches, and then both sides of the plan.
        check_room(pairs.load(Relaxed) as usize, 3 * size_of::<u32>(), "pairs of rows")?;
        fill(&mut tasks, u64::MAX)?;
    }
    Ok(tasks.into_iter().flat_map(|(_, found)| found).collect())
}

/// The rows of a join plan, as positions.
pub struct Pairs {
    pub left: UInt32Array,
    pub right: UInt32Array,
    pub measures: Vec<Column>,
}

impl Pairs {
    /// `lens` has each side's number of rows, and `keeps` whether its unmatched rows are kept.
    pub fn find(search: &dyn Search, lens: [usize; 2], keeps: [bool; 2]) -> Result<Self> {
        let pieces = search_all(search, lens)?;
        let size =
            |piece: &Matches| piece.right.len() + if keeps[0] { piece.unmatched() } else { 0 };
        let lonely = if keeps[1] { unmatched_right(&pieces, lens[1]) } else { Vec::new() };
        let len = pieces.iter().map(size).sum::<usize>() + lonely.len();
        check_size(len as u64)?;

        let (mut left, mut right) = (vec![0_u32; len], vec![0_u32; len]);
        let (mut left_rest, mut right_rest) = (&mut left[..], &mut right[..]);
        let mut places = Vec::new();
        for piece in &pieces {
            let size = size(piece);
            let place = left_rest.split_off_mut(..size).zip(right_rest.split_off_mut(..size));
            places.extend(place.map(|place| (piece, place)));
        }
        left_rest.fill(NO_ROW);
        right_rest.copy_from_slice(&lonely);
        parallel::map(places, |(piece, (left, right))| lay_out(piece, left, right));

        let finish = |rows: Vec<_>, may_lack| if may_lack { positions(rows) } else { rows.into() };
        let (left, right): (UInt32Array, _) = (finish(left, keeps[1]), finish(right, keeps[0]));
        let pair_at = |next: &mut u32, row: usize| {
            let is_pair = left.is_valid(row) && right.is_valid(row);
            *next += u32::from(is_pair);
            Some(is_pair.then(|| *next - 1))
        };
        let measure = |at: usize| {
            let parts: Vec<_> = pieces.iter().map(|piece| &piece.measures[at]).collect();
            let of_pairs = Column::concat(&parts)?;
            match of_pairs.len() == len {
                true => Ok(of_pairs),
                false => of_pairs.take(&(0..len).scan(0, pair_at).collect()),
            }
        };
        let measures = (0..pieces[0].measures.len()).map(measure).collect::<Result<_>>()?;
        Ok(Self { left, right, measures })
    }
}

/// Writes a piece's pairs and, if there is room for them, its unmatched left rows in their places.
fn lay_out(piece: &Matches, left: &mut [u32], right: &mut [u32]) {
    prefault(left);
    prefault(right);
    if right.len() == piece.right.len() {
        right.copy_from_slice(&piece.right);
        return piece.runs().for_each(|(row, run)| left[run].fill(row));
    }
    let mut at = 0;
    for (row, run) in piece.runs() {
        let found = if run.is_empty() { &[NO_ROW] } else { &piece.right[run] };
        left[at..at + found.len()].fill(row);
        right[at..at + found.len()].copy_from_slice(found);
        at += found.len();
    }
}

fn unmatched_right(pieces: &[Matches], len: usize) -> Vec<u32> {
    let mut matched = vec![false; len];
    pieces.iter().flat_map(|piece| &piece.right).for_each(|&row| matched[row as usize] = true);
    (0..len as u32).filter(|&row| !matched[row as usize]).collect()
}
