//! The verbs that a saved chain can name.

use super::stored::session;
use super::{applied, bundle};
use crate::dataset::{Frame, Op, Recordable};
use crate::error::{Result, bail, ensure};
use crate::ops;
use serde_json::Value;
use std::sync::Arc;

/// Each line gives a verb's name in files, which never changes, how many datasets it takes, and
/// its [`Op`], which derives `Serialize` and `Deserialize`. An argument that cannot be saved, such
/// as a closure, fails to serialise with the reason.
macro_rules! recordable {
    ($($name:literal ($inputs:pat) => $op:ty,)*) => {
        $(impl Recordable for $op {
            fn name(&self) -> &'static str {
                $name
            }

            fn arguments(&self) -> Result<Value> {
                session::to_value(self)
            }

            fn check_saveable(&self) -> Result {
                session::trial(self)
            }
        })*

        pub fn read(name: &str, arguments: &Value, inputs: &[&Frame]) -> Result<Arc<dyn Op>> {
            let count = inputs.len();
            let (op, fits): (Arc<dyn Op>, _) = match name {
                $($name => {
                    (Arc::new(session::from_value::<$op>(arguments)?), matches!(count, $inputs))
                })*
                applied::VERB => return applied::read(arguments, inputs),
                _ => bail!(Unsupported, "this release has no verb `{name}`"),
            };
            ensure!(fits, Format, "`{name}` cannot take {count} datasets");
            Ok(op)
        }
    };
}

recordable! {
    "aggregate" (1) => ops::aggregate::Aggregation,
    "annotate" (1) => ops::annotate::Annotate,
    "attach" (2) => ops::join::attach::Attach,
    "choose_rows" (1) => ops::rows::ChooseRows,
    "concat_columns" (2) => ops::concat_columns::ConcatColumns,
    "concat_rows" (1..) => ops::concat_rows::ConcatRows,
    "cut" (1) => ops::windows::cut::CutWindows,
    "explode" (2) => ops::explode::Explode,
    "join" (2) => ops::join::op::Join,
    "joined" (2) => ops::join::op::Joined,
    "merge" (3) => ops::merge::Merge,
    "on_collision" (1) => ops::settle::SettleNames,
    "partition" (1) => bundle::Partition,
    "pivot_longer" (1) => ops::pivot_longer::PivotLonger,
    "pivot_wider" (1) => ops::pivot_wider::PivotWider,
    "project" (1) => ops::project::Project,
    "random_windows" (1) => ops::windows::random::RandomWindows,
    "rebind" (2) => ops::references::Rebind,
    "referenced_by" (2) => ops::references::ReferencedBy,
    "refine" (1) => ops::windows::refine::Refine,
    "semi_join" (2) => ops::join::op::SemiJoin,
    "set_fields" (1) => ops::couple::SetFields,
    "set_index" (1) => ops::erased::SetIndex,
    "split" (1) => ops::split::SplitPart,
    "unbundle" (1) => bundle::Unbundle,
    "windows" (1) => ops::windows::PlanWindows,
    "windows_around" (1) => ops::windows::around::WindowsAround,
}
