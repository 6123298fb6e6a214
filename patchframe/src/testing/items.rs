//! Checks the items of one source against each other. Each has passed by itself.

use super::race::race;
use super::regions;
use super::source::{Checked, Subject, attempt, same};
use crate::source::{Handle, Source};

/// `unused` has for each item a copy of the source that has read nothing, if it can be copied.
pub fn broken_clauses<S: Source>(items: &[Subject<'_, S>], unused: &[Handle<S>]) -> Vec<String> {
    let mut outcomes = vec![("first read", first_reads(items, unused))];
    if items.len() > 1 {
        outcomes.extend([("items", differ(items)), ("orders", orders(items))]);
        // What fails on one thread says nothing about several.
        if outcomes.iter().all(|(_, outcome)| outcome.is_ok()) {
            outcomes.push(("threads", threads(items)));
        }
    }
    outcomes
        .into_iter()
        .filter_map(|(clause, it)| Some(format!("{clause}, {}", it.err()?)))
        .collect()
}

fn about<S: Source>(subject: &Subject<'_, S>, when: &str, outcome: Checked) -> Checked {
    outcome.map_err(|fault| format!("item {:?}: {when}, {fault}", subject.item))
}

fn first_reads<S: Source>(items: &[Subject<'_, S>], unused: &[Handle<S>]) -> Checked {
    items.iter().zip(unused).try_for_each(|(subject, handle)| {
        let full = attempt(|| handle.source().read_full(subject.item));
        let outcome = full.and_then(|full| same(full.view(), subject.full.view()));
        about(
            subject,
            "as the first thing that a source does",
            outcome.and_then(|()| subject.same_info(handle)),
        )
    })
}

fn differ<S: Source>(items: &[Subject<'_, S>]) -> Checked {
    for (at, later) in items.iter().enumerate().filter(|(_, it)| !it.full.is_empty()) {
        let is_twin = |earlier: &&Subject<'_, S>| {
            earlier.cell.0.item.key() != later.cell.0.item.key()
                && same(earlier.full.view(), later.full.view()).is_ok()
        };
        if let Some(earlier) = items[..at].iter().find(is_twin) {
            return Err(format!(
                "item {:?}: it has the values of item {:?}; if that is right, check items that differ",
                later.item, earlier.item
            ));
        }
    }
    Ok(())
}

/// The source's own methods: 0 is `info`, 1 is `read_full`, and any other is `read_partial`.
fn call<S: Source>(subject: &Subject<'_, S>, method: usize) -> Checked {
    match method {
        0 => subject.same_info(subject.handle),
        _ if method == 1 || !S::PARTIAL_READ || subject.full.is_empty() => subject.full_read(),
        // The same corner of every item, which a cache of regions could confuse.
        2 => {
            subject.partial_read(&subject.as_asked(&regions::whole(&vec![1; subject.full.ndim()])))
        }
        _ => subject.partial_read(&subject.as_asked(&regions::whole(subject.info.shape()))),
    }
}

const METHODS: [&str; 4] = ["info", "read_full", "read_partial", "read_partial"];

/// Each method on each item, straight after each method on its neighbours and on the first item.
fn orders<S: Source>(items: &[Subject<'_, S>]) -> Checked {
    let neighbours = (1..items.len()).flat_map(|at| [(at - 1, at), (at, at - 1), (at, 0), (0, at)]);
    for (before, after) in neighbours.map(|(before, after)| (&items[before], &items[after])) {
        for (first, second) in
            (0..METHODS.len()).flat_map(|first| (0..METHODS.len()).map(move |it| (first, it)))
        {
            about(before, &format!("in a later `{}`", METHODS[first]), call(before, first))?;
            let when = format!(
                "in `{}` after `{}` of item {:?}",
                METHODS[second], METHODS[first], before.item
            );
            about(after, &when, call(after, second))?;
        }
    }
    Ok(())
}

fn threads<S: Source>(items: &[Subject<'_, S>]) -> Checked {
    race(|thread, round| {
        let subject = &items[(thread + round / METHODS.len()) % items.len()];
        about(subject, "while other threads read other items", call(subject, round % METHODS.len()))
    })
}
