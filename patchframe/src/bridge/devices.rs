//! The slices of an epoch's rows that Burn asks for, and how its devices keep in step.
//!
//! Burn gives each of `n` devices a slice of `rows / n` rows, and the last also the remainder. It
//! never says what `n` is, so a slice works that out from its bounds and from the others'.

use crate::loader::order::{Order, Steps, Uneven};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// All the rows of a loader, or a slice of them.
pub struct Share {
    origin: Origin,
    slices: Mutex<Slices>,
}

enum Origin {
    Whole(Order),
    Slice(Arc<Share>, Range<usize>),
}

/// What the slices that were taken of a share have shown.
#[derive(Default)]
struct Slices {
    latest: Range<usize>,
    /// Known once a split among devices has come to its last slice.
    devices: Option<usize>,
}

impl Steps {
    /// The rows that are in a batch.
    pub fn rows_used(self) -> usize {
        self.rows_before(self.count)
    }
}

impl Share {
    pub fn whole(order: Order) -> Arc<Self> {
        Arc::new(Self { origin: Origin::Whole(order), slices: Mutex::default() })
    }

    pub fn slice(self: &Arc<Self>, start: usize, end: usize) -> Arc<Self> {
        let rows = self.order().steps().rows_used();
        let part = start.min(end).min(rows)..end.min(rows);
        let mut slices = self.slices.lock();
        let before = std::mem::replace(&mut slices.latest, part.clone());
        if let Some(devices) = part.start.checked_div(before.len()).map(|others| others + 1)
            && part.end == rows
            && before.end == part.start
            && device(&part, rows, devices).is_some()
        {
            slices.devices = Some(devices);
        }
        Arc::new(Self { origin: Origin::Slice(Arc::clone(self), part), slices: Mutex::default() })
    }

    /// The order whose batches are this share's.
    pub fn order(&self) -> Order {
        let (whole, part) = match &self.origin {
            Origin::Whole(order) => return order.clone(),
            Origin::Slice(whole, part) => (whole, part),
        };
        let (order, known) = (whole.order(), whole.slices.lock().devices);
        let (rows, batch_size) = (order.steps().rows_used(), order.batch_size);
        let among = |devices: usize| Some((device(part, rows, devices)?, devices));
        let known = known.and_then(among);
        if order.budget.is_some() {
            return budgeted(order, part, known);
        }
        let split = known.or_else(|| among(rows.checked_div(part.len())?));
        let (fewest, most) = split.map_or((part.len(), part.len()), |(_, devices)| {
            (rows / devices, rows / devices + rows % devices)
        });
        let count = if order.drop_last { fewest / batch_size } else { most.div_ceil(batch_size) };
        // Runs of rows would cut across buckets, or leave a device too few rows for its steps.
        if let Some((rank, ranks)) = known.filter(|_| order.lengths.is_some() || count > fewest)
            && order.ranks == 1
            && order.part.is_none()
        {
            let sharded = Order { rank, ranks, ..order };
            // Burn cannot train on an empty batch.
            let is_short = sharded.steps().count > fewest && sharded.uneven == Uneven::Keep;
            return if is_short { Order { uneven: Uneven::Repeat, ..sharded } } else { sharded };
        }
        let first = order.part.map_or(0, |(first, _)| first) + part.start;
        let steps = Steps { rows: part.len(), count: count.min(part.len()), batch_size };
        Order { part: Some((first, steps)), ..order }
    }
}

/// Under a budget, a device is a rank of its own, and any other part is that share of the steps.
fn budgeted(order: Order, part: &Range<usize>, device: Option<(usize, usize)>) -> Order {
    if let Some((device, devices)) = device.filter(|_| order.part.is_none()) {
        let (rank, ranks) = (order.rank * devices + device, order.ranks * devices);
        // Burn cannot train on an empty batch.
        let uneven = if order.uneven == Uneven::Keep { Uneven::Repeat } else { order.uneven };
        return Order { rank, ranks, uneven, ..order };
    }
    let whole = order.steps();
    let step = |row: usize| row * whole.count / whole.rows_used().max(1);
    let first = order.part.map_or(0, |(first, _)| first) + step(part.start);
    let steps = Steps::spread(part.len(), step(part.end) - step(part.start));
    Order { part: Some((first, steps)), ..order }
}

/// Which of several devices Burn gives this part of `rows`, if any.
fn device(part: &Range<usize>, rows: usize, devices: usize) -> Option<usize> {
    let each = rows.checked_div(devices).filter(|_| devices > 1)?;
    let device = part.start.checked_div(each).filter(|&device| device < devices)?;
    let end = if device + 1 == devices { rows } else { part.start + each };
    (*part == (device * each..end)).then_some(device)
}
