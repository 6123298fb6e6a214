//! Tile arrays in datasets.

use super::*;
use patchframe::ndarray::array;

#[derive(Schema)]
struct Site {
    strain: Lazy<i32, Fibre>,
}

fn site(strain: Lazy<i32, Fibre>) -> Dataset<Site> {
    Dataset::from_rows([Site { strain }]).unwrap()
}

#[test]
fn windows_are_planned_run_by_run() {
    let archive = Folder::counting([0..4, 6..8, 8..10]);
    let cell = archive.scan().lazy::<i32, Fibre>().unwrap();
    let (sites, grid) = (site(cell.clone()), Grid::new(Time(3)));
    assert_eq!(starts(sites.windows(|c| c.strain, grid)), [0, 6]);
    assert_eq!(starts(sites.windows(|c| c.strain.extent(), grid.edge(Edge::Shift))), [0, 1, 6, 7]);
    assert_eq!(starts(sites.windows(|c| c.strain, grid.offset(Time(1)))), [1, 7]);
    let late = site(cell.slice(Time(5)..).unwrap());
    assert_eq!(starts(late.windows(|c| c.strain, grid)), [6]);

    let padded = sites.windows(|c| c.strain, Grid::new(Seconds(0.03)).edge(Edge::Pad)).unwrap();
    let read = |row: Result<WindowPlan<Site, Seconds>>| cell.slice(row?.window)?.load();
    let windows = padded.rows().unwrap().map(read).collect::<Result<Vec<_>>>().unwrap();
    let wanted = [[0, 1, 2], [3, 0, 0], [6, 7, 8], [9, 0, 0]];
    assert_eq!(windows, wanted.map(|[a, b, c]| array![[a], [b], [c]]));
}

#[test]
fn random_and_centred_windows_keep_out_of_gaps() {
    let archive = Folder::counting([0..4, 6..10]);
    let sites = site(archive.scan().lazy().unwrap());
    let mut drawn = starts(sites.random_windows(|c| c.strain, Time(3), 100, 1));
    drawn.sort_unstable();
    drawn.dedup();
    assert_eq!(drawn, [0, 1, 6, 7]);
    let around = |at: i64| {
        let on = move |c: Cols<Site>| (Time::between(at, at), c.strain);
        starts(sites.windows_around_within(on, Time(3), Edge::Shift))
    };
    assert_eq!([around(3), around(5), around(6)], [vec![1], vec![], vec![6]]);
}

#[test]
fn no_window_crosses_a_jump_of_the_clock() {
    let archive = Folder::counting([0..4, 4..10]);
    let joined = archive.scan().roll("time", 5).unwrap();
    let sites = site(joined.lazy().unwrap());
    assert_eq!(starts(sites.windows(|c| c.strain, Grid::new(Time(2)))), [0, 2, 5, 7]);
}

#[test]
fn gaps_and_overlaps_are_datasets() {
    let archive = Folder::counting([0..4, 6..9, 8..10]);
    let array = archive.scan_with(Scan::along("time").overlap(Overlap::First)).unwrap();
    let (gaps, overlaps) = (array.gaps(Time).unwrap(), array.overlaps(Time).unwrap());
    assert_eq!((gaps.len(), overlaps.len(), array.gaps(Distance).unwrap().len()), (1, 1, 0));
    let gap = gaps.row(0).unwrap();
    assert_eq!(gap.samples, Slice::new(Time(4)..Time(6)).unwrap());
    assert_eq!((gap.start_time, gap.end_time), (Some(at_millis(40).0), Some(at_millis(60).0)));
    assert_eq!(overlaps.row(0).unwrap().samples, Slice::new(Time(8)..Time(9)).unwrap());
}

#[test]
fn the_loader_reads_across_files_and_decodes_each_once() {
    #[derive(Schema)]
    struct Patch {
        window: Slice<Time>,
        #[patchframe(slice_by = window)]
        strain: Lazy<i32, Fibre>,
    }

    let archive = Folder::counting([0..4, 4..7, 9..12, 12..14]);
    let sites = site(archive.scan().lazy().unwrap());
    let plan = sites.windows(|c| c.strain, Grid::new(Time(3)).stride(Time(2))).unwrap();
    let patches = sites.explode(&plan).unwrap().select::<Patch>().unwrap();
    let loader = patches.batches(5, |c| c.strain).workers(1);
    let batch = loader.epoch(0).next().unwrap().unwrap();
    let wanted = array![[0, 1, 2], [2, 3, 4], [4, 5, 6], [9, 10, 11], [11, 12, 13]];
    assert_eq!((batch, loader.counters().chunks_decoded), (wanted.insert_axis(Axis(2)), 4));
}
