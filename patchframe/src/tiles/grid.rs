//! A rectilinear grid, each cell of which is a box of one file or a gap.

use super::body::Body;
use super::column::{Column, ColumnBuilder, Marks, merged};
use crate::array::Shape;
use crate::error::{Result, error};
use crate::limits;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How a cell moves through its file. A grid has few different ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Walk {
    /// A gap along a dimension, unless that dimension has been removed.
    Gap(Option<usize>),
    Tile {
        catalog: usize,
        /// For each dimension of the file, the one that moves along it and the signed step.
        steps: Vec<Option<(usize, isize)>>,
    },
}

pub struct Cell {
    pub walk: usize,
    pub file: usize,
    /// Where its first element lies in the file. Entries past the file's rank are zero.
    pub origin: Shape,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GridAxis {
    pub len: usize,
    /// Where each segment begins, and where the last ends. No segment is empty.
    edges: Column,
    /// The segments that have a gap cell.
    holes: Marks,
    /// Gaps that are not cells: those inside files, and jumps of the clock.
    breaks: Marks,
    overlaps: Marks,
}

/// The part of a grid that is saved as text. Cells are numbered in C order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layout {
    pub axes: Vec<GridAxis>,
    pub walks: Vec<Walk>,
    /// The cells that are not gaps.
    pub tiles: usize,
    walk: Column,
    file: Column,
    origins: Vec<Column>,
}

pub struct Grid {
    pub layout: Layout,
    pub body: Body,
}

/// One dimension of a grid, unpacked.
#[derive(Clone, Default)]
pub struct Division {
    pub edges: Vec<usize>,
    pub breaks: Vec<Range<usize>>,
    pub overlaps: Vec<Range<usize>>,
}

impl Division {
    pub fn whole(len: usize) -> Self {
        Self { edges: if len == 0 { vec![0] } else { vec![0, len] }, ..Self::default() }
    }
}

/// The cells in a grid with these numbers of segments, or an error if they pass the limit.
pub fn cell_count(counts: impl IntoIterator<Item = usize>) -> Result<usize> {
    let count = counts.into_iter().fold(1, usize::saturating_mul);
    let limit = limits::TILES;
    let within = (count <= limit).then_some(count);
    within.ok_or_else(|| error!(Limit, "the tile array would pass the limit of {limit} tiles"))
}

impl Grid {
    /// Checks what can be checked without reading a column. The rest is checked on use.
    pub fn saved(layout: Layout, body: Body) -> Result<Self> {
        let rank = layout.axes.len();
        let sound_axis = |axis: &GridAxis| {
            let marks = [axis.holes, axis.breaks, axis.overlaps];
            (1..=limits::TILES + 1).contains(&axis.edges.len())
                && (axis.len == 0) == (axis.edges.len() == 1)
                && marks.iter().all(|marks| marks.len() <= limits::TILES)
        };
        let sound_walk = |walk: &Walk| match walk {
            Walk::Gap(dim) => dim.is_none_or(|dim| dim < rank),
            Walk::Tile { catalog, steps } => {
                let moves = || steps.iter().flatten();
                let once = |dim: usize| dim < rank && moves().filter(|it| it.0 == dim).count() == 1;
                (*catalog == 0 && steps.len() <= layout.origins.len())
                    && moves().all(|&(dim, step)| once(dim) && step != 0)
            }
        };
        body.expect(rank.max(layout.origins.len()) <= limits::DIMENSIONS)?;
        body.expect(layout.axes.iter().all(sound_axis) && layout.walks.iter().all(sound_walk))?;
        let grid = Self { layout, body };
        grid.body.expect(cell_count(grid.counts())? == grid.layout.walk.len())?;
        Ok(grid)
    }

    pub fn shape(&self) -> Shape {
        self.layout.axes.iter().map(|axis| axis.len).collect()
    }

    /// The number of segments along each dimension.
    pub fn counts(&self) -> Shape {
        self.layout.axes.iter().map(|axis| axis.edges.len() - 1).collect()
    }

    pub fn segment(&self, dim: usize, segment: usize) -> Result<Range<usize>> {
        let GridAxis { len, edges, .. } = &self.layout.axes[dim];
        let (start, end) = (edges.get(&self.body, segment)?, edges.get(&self.body, segment + 1)?);
        self.body.expect(start < end && end <= *len).map(|()| start..end)
    }

    /// The segment that holds `position`, which is in bounds.
    pub fn locate(&self, dim: usize, position: usize) -> Result<(usize, Range<usize>)> {
        let GridAxis { len, edges, .. } = &self.layout.axes[dim];
        // Files of equal length need no search.
        let guess = position / (len / (edges.len() - 1)).max(1);
        let guessed = self.segment(dim, guess.min(edges.len() - 2))?;
        if guessed.contains(&position) {
            return Ok((guess.min(edges.len() - 2), guessed));
        }
        let segment = edges.count_below(&self.body, position + 1)?.saturating_sub(1);
        let range = self.segment(dim, segment)?;
        self.body.expect(range.contains(&position)).map(|()| (segment, range))
    }

    /// The cell at a segment of each dimension.
    pub fn cell(&self, segments: &[usize]) -> Result<Cell> {
        let (Layout { axes, walks, walk, file, origins, .. }, body) = (&self.layout, &self.body);
        let along = axes.iter().zip(segments);
        let number = along.fold(0, |number, (axis, at)| number * (axis.edges.len() - 1) + at);
        let origin =
            origins.iter().map(|column| column.get(body, number)).collect::<Result<_>>()?;
        let cell = Cell { walk: walk.get(body, number)?, file: file.get(body, number)?, origin };
        body.expect(cell.walk < walks.len()).map(|()| cell)
    }

    pub fn division(&self, dim: usize) -> Result<Division> {
        let axis = &self.layout.axes[dim];
        let edges = axis.edges.values(&self.body)?;
        let spans = edges[0] == 0 && edges.last() == Some(&axis.len);
        self.body.expect(spans && edges.is_sorted_by(|a, b| a < b))?;
        Ok(Division { edges, ..self.marks(dim, 0..axis.len)? })
    }

    pub fn has_breaks(&self, dim: usize) -> bool {
        self.layout.axes[dim].breaks.len() > 0
    }

    /// The breaks and overlaps in a part of one dimension, with no edges.
    pub fn marks(&self, dim: usize, window: Range<usize>) -> Result<Division> {
        let axis = &self.layout.axes[dim];
        let breaks = axis.breaks.within(&self.body, window.clone())?;
        Ok(Division {
            edges: Vec::new(),
            breaks,
            overlaps: axis.overlaps.within(&self.body, window)?,
        })
    }

    pub fn gaps(&self, dim: usize) -> Result<Vec<Range<usize>>> {
        let GridAxis { len, holes, breaks, .. } = &self.layout.axes[dim];
        Ok(merged(
            [holes.within(&self.body, 0..*len)?, breaks.within(&self.body, 0..*len)?].concat(),
        ))
    }

    /// The same grid with more breaks along one dimension.
    pub fn with_breaks(&self, dim: usize, more: Vec<Range<usize>>) -> Result<Self> {
        let (mut layout, mut body) =
            (self.layout.clone(), self.body.get(0, self.body.len())?.to_vec());
        let breaks = self.marks(dim, 0..layout.axes[dim].len)?.breaks;
        layout.axes[dim].breaks = Marks::pack([breaks, more].concat(), &mut body);
        Ok(Self { layout, body: Body::new(body) })
    }
}

/// Takes the cells of a new grid in C order.
pub struct GridBuilder {
    divisions: Vec<Division>,
    holes: Vec<Vec<Range<usize>>>,
    walks: Vec<Walk>,
    walk_numbers: HashMap<Walk, usize>,
    tiles: usize,
    last_file: usize,
    walk: ColumnBuilder,
    file: ColumnBuilder,
    origins: Vec<ColumnBuilder>,
}

impl GridBuilder {
    /// No file has more than `file_rank` dimensions.
    pub fn new(divisions: Vec<Division>, file_rank: usize) -> Result<Self> {
        let builder = Self {
            holes: vec![Vec::new(); divisions.len()],
            divisions,
            walks: Vec::new(),
            walk_numbers: HashMap::default(),
            tiles: 0,
            last_file: 0,
            walk: ColumnBuilder::default(),
            file: ColumnBuilder::default(),
            origins: (0..file_rank).map(|_| ColumnBuilder::default()).collect(),
        };
        cell_count(builder.counts()).map(|_| builder)
    }

    pub fn counts(&self) -> Shape {
        self.divisions.iter().map(|division| division.edges.len() - 1).collect()
    }

    pub fn edge(&self, dim: usize, segment: usize) -> usize {
        self.divisions[dim].edges[segment]
    }

    pub fn number_of(&mut self, walk: Walk) -> usize {
        *self.walk_numbers.entry(walk).or_insert_with_key(|walk| {
            self.walks.push(walk.clone());
            self.walks.len() - 1
        })
    }

    pub fn push(&mut self, segments: &[usize], cell: &Cell) {
        match self.walks[cell.walk] {
            Walk::Gap(Some(dim)) => {
                let hole = self.edge(dim, segments[dim])..self.edge(dim, segments[dim] + 1);
                self.holes[dim].push(hole);
            }
            Walk::Gap(None) => {}
            Walk::Tile { .. } => (self.tiles, self.last_file) = (self.tiles + 1, cell.file),
        }
        self.walk.push(cell.walk);
        // A gap repeats the file before it, which keeps the column close to a line.
        self.file.push(self.last_file);
        for (dim, column) in self.origins.iter_mut().enumerate() {
            column.push(cell.origin.get(dim).copied().unwrap_or(0));
        }
    }

    pub fn finish(self) -> Grid {
        let mut body = Vec::new();
        let axes = self.divisions.into_iter().zip(self.holes).map(|(division, holes)| GridAxis {
            len: division.edges.last().copied().unwrap_or(0),
            edges: Column::pack(division.edges, &mut body),
            holes: Marks::pack(holes, &mut body),
            breaks: Marks::pack(division.breaks, &mut body),
            overlaps: Marks::pack(division.overlaps, &mut body),
        });
        let layout = Layout {
            axes: axes.collect(),
            walks: self.walks,
            tiles: self.tiles,
            walk: self.walk.finish(&mut body),
            file: self.file.finish(&mut body),
            origins: self.origins.into_iter().map(|column| column.finish(&mut body)).collect(),
        };
        Grid { layout, body: Body::new(body) }
    }
}

impl Layout {
    /// The most dimensions that any of its files has.
    pub fn file_rank(&self) -> usize {
        self.origins.len()
    }
}
