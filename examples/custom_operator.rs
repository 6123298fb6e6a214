//! An operator of your own: a plan that repeats the rows of rare classes. It is written once, and
//! runs eagerly, deferred and from a saved chain.

use patchframe::deferred::Transitions;
use patchframe::ops::RowPlan;
use patchframe::prelude::*;
use patchframe::source::Portable;
use patchframe::testing::assert_operator_contract;
use patchframe::{Chain, Operator, Registry};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Schema)]
struct Call {
    #[patchframe(index)]
    id: u32,
    species: String,
}

/// Picks this many rows of each species, going round a rare one's rows as often as it takes.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Balance {
    per_species: usize,
}

impl Operator<Call> for Balance {
    const NAME: &str = "example.balance";
    type Capability = Portable;
    type Output = RowPlan<Call>;

    fn transitions(&self) -> Transitions {
        Transitions::plan()
    }

    fn run(&self, calls: &Dataset<Call>) -> Result<Dataset<RowPlan<Call>>> {
        let mut by_species = BTreeMap::<_, Vec<_>>::new();
        for item in calls.items(|c| c.species)? {
            let (id, species) = item?;
            by_species.entry(species).or_default().push(id);
        }
        let ids = by_species.values().flat_map(|ids| ids.iter().cycle().take(self.per_species));
        Dataset::from_rows(ids.map(|&id| RowPlan { source: Ref::new(id) }))
    }
}

fn main() -> Result {
    let species = ["wren", "wren", "owl", "wren", "wren"];
    let calls =
        Dataset::from_rows((1..).zip(species).map(|(id, it)| Call { id, species: it.into() }))?;
    let balance = Balance { per_species: 3 };
    assert_operator_contract(balance, &calls);

    let balanced = calls.explode(&calls.apply(balance)?)?;
    println!("{balanced}\n");

    let pending = calls.defer_as("calls");
    let pending = pending.explode(&pending.apply(balance)?)?;
    println!("{pending}");

    let registry = Registry::new().operator::<Balance, _>();
    let chain =
        Chain::<Exploded<Call, RowPlan<Call>>>::from_json(&pending.chain()?.to_json()?, &registry)?;
    let replayed = chain.bind("calls", &calls)?.replay()?.collect()?;
    assert_eq!(replayed.column(|(call, _)| call.id)?.to_vec(), [3, 3, 3, 1, 2, 4]);
    Ok(())
}
