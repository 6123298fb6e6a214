//! An expression as text, for messages and plans.

use super::{Func, Node};
use crate::schema::FieldInfo;
use std::fmt;

impl Node {
    /// The expression in about the words that made it.
    pub fn describe(&self, fields: &[FieldInfo]) -> String {
        let mut inputs = Vec::with_capacity(self.inputs().len());
        for input in self.inputs() {
            inputs.push(input.describe(fields));
        }
        describe(self.func(), &inputs, fields)
    }
}

fn describe(func: &Func, inputs: &[String], fields: &[FieldInfo]) -> String {
    let infix = |symbol: &str| format!("({})", inputs.join(&format!(" {symbol} ")));
    let call = |name: &str| format!("{name}({})", inputs.join(", "));
    let with_settings = |variant: &dyn fmt::Debug| {
        let variant = format!("{variant:?}");
        let settings = variant.strip_suffix(')').and_then(|call| Some(call.split_once('(')?.1));
        let operands: Vec<_> = inputs.iter().map(String::as_str).chain(settings).collect();
        format!("{}({})", snake_case(&variant), operands.join(", "))
    };
    match func {
        Func::Field(at) | Func::Stored(at) => {
            fields.get(*at).map_or_else(|| format!("#{at}"), |field| field.name.to_string())
        }
        Func::Literal(values) | Func::Values(values) => {
            let cell = (values.len() == 1).then(|| values.cell(0)).flatten();
            let number = cell.filter(|cell| cell.item.is_constant()).and_then(|it| it.padding.fill);
            number.map_or_else(|| format!("{values:?}"), |number| number.to_string())
        }
        Func::Step(step, _) if step.habits().measures_view => {
            format!("{}({})", step.label(), inputs[0])
        }
        Func::Step(step, _) => call(step.label()),
        Func::Declare(_) | Func::Unaugmented | Func::Padded(_) | Func::Unread => inputs.concat(),
        Func::Compare(how) => infix(["==", "!=", "<", "<=", ">", ">="][*how as usize]),
        Func::Arithmetic(how) => infix(how.symbol()),
        Func::Composite => call(""),
        Func::Member(name) => format!("{}.{name}", inputs.concat()),
        Func::And => infix("&"),
        Func::Or => infix("|"),
        Func::Slice { .. } => format!("{}[{}]", inputs[0], inputs[1]),
        Func::Between(axis) => format!("{axis}={}", inputs.join("..")),
        Func::Computed(function) => call(&function.to_string()),
        Func::Aggregate(which) => with_settings(which),
        Func::Maths(which) => with_settings(which),
        Func::Text(which) => with_settings(which),
        Func::Time(which) => with_settings(which),
        Func::List(which) => with_settings(which),
        Func::Window(which) => with_settings(which),
        other => call(&snake_case(&format!("{other:?}"))),
    }
}

/// The name that a variant's `Debug` form begins with, as a method would have it.
fn snake_case(variant: &str) -> String {
    let words = variant.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let spaced = words.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    spaced.skip(1).collect::<String>().to_lowercase()
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&[]))
    }
}
