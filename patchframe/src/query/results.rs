//! The results of recent queries, found by their plans and the versions of their files.

use crate::column::Data;
use crate::dataset::{Frame, Program};
use crate::deferred::stored::session::Session;
use crate::schema::Kind;
use crate::tables::scan::Scan;
use parking_lot::Mutex;
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

/// What the results that nothing else holds may take.
const BYTES: usize = 64 << 20;
const ENTRIES: usize = 256;

/// The verbs whose results depend only on their inputs and their arguments.
const PURE: [&str; 11] = [
    "aggregate",
    "choose_rows",
    "concat_rows",
    "joined",
    "on_collision",
    "pivot_longer",
    "pivot_wider",
    "project",
    "semi_join",
    "set_fields",
    "set_index",
];

/// All that the result of a query depends on.
pub struct Plan {
    digest: [u8; 32],
    /// The datasets in memory, which the digest knows by addresses that these keep from reuse.
    _inputs: Vec<Weak<Frame>>,
}

impl Plan {
    /// `None` if it reads no table file, or if another run could give other rows: through the
    /// user's code, arrays in files, or references to the rows of this very run.
    pub fn of(program: &Program) -> Option<Self> {
        program.calls.iter().find(|call| call.op.get::<Scan>().is_some())?;
        let frames = program.inputs.iter().map(|input| &input.frame);
        let mut fields = frames
            .clone()
            .chain(program.calls.iter().map(|call| &call.rehearsed))
            .flat_map(|it| &it.fields);
        if fields.any(|it| matches!(it.kind, Kind::Array(_) | Kind::Dataset(_) | Kind::Ref(_))) {
            return None;
        }
        let mut digest = Sha256::new();
        digest.update(format!("{:?}", Vec::from_iter(frames.clone().map(Arc::as_ptr))));
        for call in &program.calls {
            let text = match call.op.get::<Scan>() {
                Some(Scan { outline, blocks, .. }) => {
                    let Frame { fields, index, couplings, provenance, metadata, .. } = &**outline;
                    let version = blocks.version().filter(|_| couplings.0.is_empty())?;
                    format!("{version} {:?}", (fields, index, provenance, metadata))
                }
                None if PURE.contains(&call.op.name()) => {
                    let arguments = Session::default().enter(|| call.op.arguments()).ok()?;
                    Some(&arguments).filter(|it| !runs_code_or_opens(it))?.to_string()
                }
                None => return None,
            };
            digest.update(format!("{:?}", (call.op.name(), &call.inputs, text)));
        }
        Some(Self {
            digest: digest.finalize().into(),
            _inputs: frames.map(Arc::downgrade).collect(),
        })
    }
}

fn runs_code_or_opens(arguments: &Value) -> bool {
    match arguments {
        Value::Array(all) => all.iter().any(runs_code_or_opens),
        Value::Object(all) => all
            .iter()
            .any(|(key, it)| ["computed", "open"].contains(&&**key) || runs_code_or_opens(it)),
        _ => false,
    }
}

struct Entry {
    plan: Plan,
    frame: Weak<Frame>,
    /// While there is room, the frame and its size.
    kept: Option<(Arc<Frame>, usize)>,
}

/// The most recently used come first. Nothing waits for it, since a fork may leave it locked.
#[derive(Default)]
pub struct Results(Mutex<VecDeque<Entry>>);

impl Results {
    pub fn find(&self, plan: &Plan) -> Option<Arc<Frame>> {
        let entries = self.0.try_lock()?;
        entries.iter().find(|entry| entry.plan.digest == plan.digest)?.frame.upgrade()
    }

    pub fn keep(&self, plan: Plan, frame: &Arc<Frame>) {
        let Some(mut entries) = self.0.try_lock() else { return };
        let columns = frame.columns.iter().map(|column| match &column.data {
            Data::Plain(array) => array.get_array_memory_size(),
            _ => column.row_bytes() * column.len(),
        });
        let bytes = columns.sum::<usize>() + frame.len() * size_of::<u64>();
        entries.retain(|entry| entry.plan.digest != plan.digest && entry.frame.strong_count() > 0);
        entries.push_front(Entry {
            plan,
            frame: Arc::downgrade(frame),
            kept: Some((frame.clone(), bytes)),
        });
        entries.truncate(ENTRIES);
        let mut room = BYTES;
        for Entry { kept, .. } in &mut *entries {
            kept.take_if(|kept| kept.1 > room);
            room -= kept.as_ref().map_or(0, |kept| kept.1);
        }
    }
}

impl std::fmt::Debug for Results {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Results").finish_non_exhaustive()
    }
}
