//! A place in an epoch, small enough to save beside a model's weights.

use super::Uneven;
use super::fingerprint::{Fingerprint, OTHER_LABELS};
use super::order::{Order, Shuffle};
use super::setup::Setup;
use crate::error::{Result, bail, ensure};
use crate::schema::internal::Stacker;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Ends the digest of an order whose ranks go [apart](Order::ranks_apart).
const APART: &str = "-apart";

/// How far an epoch has come. Save it with serde, and give it to
/// [`Batches::resume`](super::Batches::resume) in any process.
///
/// It names no rank, so one rank's checkpoint resumes all that keep in step with it.
///
/// ```
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Row {
///     n: i32,
/// }
///
/// let loader = Dataset::from_rows((0..6).map(|n| Row { n }))?.batches(4, |c| c.n);
/// let mut epoch = loader.epoch(0);
/// assert_eq!(epoch.next().unwrap()?, array![0, 1, 2, 3]);
/// let saved = serde_json::to_string(&epoch.checkpoint())?;
///
/// let mut rest = loader.resume(&serde_json::from_str(&saved)?)?;
/// assert_eq!(rest.next().unwrap()?, array![4, 5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    epoch: u64,
    batches: usize,
    seed: u64,
    batch_size: usize,
    ranks: usize,
    digests: Digests,
}

/// Both are text, so that a checkpoint has one shape in every version, as binary formats need.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Digests {
    /// A [`Fingerprint`] or, in the first version, a digest of the labels alone.
    labels: String,
    order: String,
}

impl Checkpoint {
    pub(crate) fn new(setup: &Setup, epoch: u64, batches: usize) -> Self {
        let Order { seed, batch_size, ranks, ranks_apart, .. } = setup.order;
        let order = [order_digest(setup), if ranks_apart { APART } else { "" }].concat();
        let digests = Digests { labels: fingerprint(setup).to_string(), order };
        Self { epoch, batches, seed, batch_size, ranks, digests }
    }

    /// The number of the epoch.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many of its batches had been delivered, failed ones included.
    pub fn batches(&self) -> usize {
        self.batches
    }

    /// The order in which its epoch goes on, unless it is another loader's.
    pub(super) fn order(&self, setup: &Setup) -> Result<Order> {
        let order = &setup.order;
        for (what, saved, now) in [
            ("seed", self.seed, order.seed),
            ("batch size", self.batch_size as u64, order.batch_size as u64),
            ("number of ranks", self.ranks as u64, order.ranks as u64),
        ] {
            ensure!(
                saved == now,
                Conflict,
                "the checkpoint's {what} is {saved}, but the loader's is {now}"
            );
        }
        let saved = self.digests.labels.parse::<Fingerprint>().ok();
        let difference = match &saved {
            Some(saved) => saved.difference(fingerprint(setup)),
            None => (self.digests.labels != labels_digest(setup)).then_some(OTHER_LABELS),
        };
        if let Some(how) = difference {
            let epoch = self.epoch;
            bail!(
                Conflict,
                "the checkpoint is that of other rows: {how}; `epoch({epoch})` starts on these afresh"
            );
        }
        let marked = self.digests.order.strip_suffix(APART);
        ensure!(
            marked.unwrap_or(&self.digests.order) == order_digest(setup),
            Conflict,
            "the checkpoint is that of another order: the kind of shuffle, its budget or chunks, \
             the weights, the lengths, `budget`, `draws`, `uneven` or `drop_last` differ"
        );
        let batches = self.batches;
        // The first version's ranks went apart. Unless they bucketed, dropped rows or have come to
        // their last batch, the same rows are left when they keep in step.
        let can_rejoin = order.lengths.is_none()
            && !order.drop_last
            && batches.saturating_add(1) < order.steps().count;
        let ranks_apart = marked.is_some() || (saved.is_none() && !can_rejoin);
        let order = Order { ranks_apart, ..order.clone() };
        let most = Order { rank: 0, ..order.clone() }.steps().count;
        ensure!(batches <= most, Conflict, "the checkpoint is at batch {batches} of only {most}");
        Ok(order)
    }
}

fn fingerprint(setup: &Setup) -> &Fingerprint {
    setup.derived.fingerprint.get_or_init(|| setup.inputs.fingerprint())
}

/// All that a checkpoint of the first version knows of its rows.
fn labels_digest(setup: &Setup) -> String {
    let mut labels = Sha256::new();
    for row in 0..setup.inputs.len() as u32 {
        let label = setup.inputs.subject(row);
        labels.update((label.len() as u64).to_le_bytes());
        labels.update(label);
    }
    short(labels)
}

fn order_digest(setup: &Setup) -> &str {
    setup.derived.order_digest.get_or_init(|| {
        let (order, mut digest) = (&setup.order, Sha256::new());
        let shuffle = match order.shuffle {
            Shuffle::None => 0,
            Shuffle::Full => 1,
            Shuffle::ByChunk { budget } => budget,
        };
        let uneven = [Uneven::Drop, Uneven::Repeat].map(|policy| (order.uneven == policy).into());
        add(
            &mut digest,
            [shuffle, order.drop_last.into()].into_iter().chain(uneven).map(|n| n as u64),
        );
        add(&mut digest, order.draws.map(|draws| draws as u64));
        add(&mut digest, order.lengths.iter().flat_map(|all| all.iter().map(|len| len.to_bits())));
        if let Some(budget) = order.budget {
            add(&mut digest, [budget.to_bits()]);
        }
        if let Some(strata) = &order.strata {
            add(&mut digest, strata.members.iter().chain(&strata.ends).map(|&n| n.into()));
            add(&mut digest, strata.weights.iter().map(|weight| weight.to_bits()));
        }
        // Nothing can call this survey off, and it fails in no other way.
        if let Ok(Some(chunk_map)) = setup.chunk_map(&Stacker::default()) {
            add(&mut digest, chunk_map.numbers());
        }
        short(digest)
    })
}

fn add(digest: &mut Sha256, numbers: impl IntoIterator<Item = u64>) {
    let count = numbers.into_iter().inspect(|number| digest.update(number.to_le_bytes())).count();
    digest.update((count as u64).to_le_bytes());
}

fn short(digest: Sha256) -> String {
    digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
