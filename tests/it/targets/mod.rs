//! Targets from labels and timed events, and crops that pad.

mod following;
mod frames;
mod vocabulary;

use patchframe::ndarray::Array1;
use patchframe::prelude::*;

/// Samples in a second.
const RATE: u32 = 10;

#[derive(Schema)]
struct Clip {
    id: u32,
    data: Lazy<f32, Time>,
}

#[derive(Schema)]
struct Event {
    clip: u32,
    span: Slice<Seconds>,
    class: i64,
}

#[derive(Schema)]
struct Labelled {
    data: Lazy<f32, Time>,
    attached: Dataset<Event>,
}

/// Each sample holds its own position, plus 1.
fn counting(len: usize) -> Result<Lazy<f32, Time>> {
    Lazy::from_array_with_rate(Array1::range(1.0, len as f32 + 1.0, 1.0), RATE, Seconds)
}

/// Clips of these lengths, which all have these events: their start and end in seconds, and class.
fn labelled(lens: &[usize], events: &[(f64, f64, i64)]) -> Result<Dataset<Labelled>> {
    let (mut clips, mut all) = (Vec::new(), Vec::new());
    for (id, &len) in (0..).zip(lens) {
        clips.push(Clip { id, data: counting(len)? });
        for &(start, end, class) in events {
            all.push(Event { clip: id, span: Slice::new(Seconds(start)..Seconds(end))?, class });
        }
    }
    let events = Dataset::from_rows(all)?;
    Dataset::from_rows(clips)?.attach(&events, |clip, event| clip.id.eq(event.clip))?.select()
}

fn timed(event: Cols<Event>) -> (Expr<Slice<Seconds>>, Expr<i64>) {
    (event.span, event.class)
}
