//! A derived array as a line of JSON: the items that it is made of, each after its inputs.

use super::arrays::{self, Naming};
use super::session::{self, stored_as};
use crate::dims::AnySlice;
use crate::error::{Error, ErrorKind, Result, error};
use crate::source::derived::{AnyStep, Derived};
use crate::source::{AnyLazy, Descriptor, Item, Padding};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// `source` and `step` are positions among the description's sources.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Link {
    Item {
        source: usize,
        item: Naming,
        name: String,
    },
    Step {
        step: usize,
        /// The position of an earlier link, and how it is viewed.
        of: Vec<(usize, AnySlice, Padding)>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        shared_cuts: Vec<Cow<'static, str>>,
    },
}

pub fn write(item: &Item) -> Result<String> {
    let mut links = Vec::new();
    add(item, &mut links, &mut HashMap::new())?;
    serde_json::to_string(&links).map_err(|cause| Error::caused(ErrorKind::Unsaveable, cause))
}

fn add(item: &Item, links: &mut Vec<Link>, known: &mut HashMap<usize, usize>) -> Result<usize> {
    if let Some(&number) = known.get(&item.address()) {
        return Ok(number);
    }
    let source = arrays::source_number(item)?;
    let link = match item.derived() {
        Some(Derived { inputs, shared_cuts, .. }) => {
            let mut of = Vec::new();
            for input in inputs {
                of.push((add(&input.item, links, known)?, input.view.clone(), input.padding));
            }
            Link::Step { step: source, of, shared_cuts: shared_cuts.clone() }
        }
        None => {
            let (item, name) = arrays::name(item)?;
            Link::Item { source, item, name: name.into_owned() }
        }
    };
    links.push(link);
    known.insert(item.address(), links.len() - 1);
    Ok(links.len() - 1)
}

pub fn read(text: &str) -> Result<Item> {
    let damaged = || error!(Format, "the description of a derived array is damaged");
    let links: Vec<Link> = serde_json::from_str(text).map_err(|_| damaged())?;
    let mut items: Vec<Item> = Vec::new();
    for link in links {
        items.push(match link {
            Link::Item { item: Naming::Derived, .. } => return Err(damaged()),
            Link::Item { source, item, name } => arrays::item(source, item, &name)?,
            Link::Step { step: number, of, shared_cuts } => {
                let input = |(at, view, padding): (usize, _, _)| {
                    Some(AnyLazy { item: items.get(at)?.clone(), view, padding })
                };
                let inputs =
                    of.into_iter().map(input).collect::<Option<_>>().ok_or_else(damaged)?;
                Derived::item(step(number)?, inputs, shared_cuts)?
            }
        });
    }
    items.pop().ok_or_else(damaged)
}

fn step(number: usize) -> Result<AnyStep> {
    if let Some(known) = session::with(|session| session.steps.get(&number).cloned()) {
        return Ok(known);
    }
    let descriptor = session::with(|session| session.sources.get(number).cloned());
    let step = StoredStep(descriptor.ok_or_else(|| error!(Format, "there is no step {number}"))?)
        .read()?;
    session::with(|session| session.steps.insert(number, step.clone()));
    Ok(step)
}

/// A step in an expression.
#[derive(Serialize, Deserialize)]
struct StoredStep(Descriptor);

impl StoredStep {
    fn write(step: &AnyStep) -> Result<Self> {
        let descriptor = step.descriptor();
        descriptor.recipe()?;
        Ok(Self(descriptor.clone()))
    }

    fn read(self) -> Result<AnyStep> {
        session::with(|session| session.registry.clone()).step(&self.0)
    }
}

stored_as!(AnyStep, StoredStep);
