//! A chain as a flat list of calls, which runs, prints and saves without recursion.

use super::step::Memory;
use super::{Frame, Op, State};
use crate::error::{Error, Result, error};
use crate::schema::Identity;
use hashbrown::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

/// The most characters of a step that an error repeats.
const CHARACTERS_QUOTED: usize = 80;

/// Its values are numbered: the inputs first, then the result of each call.
#[derive(Clone)]
pub struct Program {
    pub inputs: Vec<Input>,
    /// Each uses only values before its own.
    pub calls: Vec<Call>,
    pub result: usize,
}

#[derive(Clone)]
pub struct Input {
    pub name: String,
    /// The rows or, if it is not bound, a frame of no rows with the fields that it needs.
    pub frame: Arc<Frame>,
    pub is_bound: bool,
}

impl Input {
    fn default_name(at: usize) -> String {
        format!("input{}", at + 1)
    }

    /// `state` as the input at `at`. A name that only says its place is not kept, since it may come
    /// to stand beside another chain's inputs.
    pub fn named(state: State, name: &str, at: usize) -> State {
        State { name: (name != Self::default_name(at)).then(|| name.into()), ..state }
    }
}

#[derive(Clone)]
pub struct Call {
    pub op: Arc<dyn Op>,
    pub inputs: Vec<usize>,
    /// Without one, each run mints its own identities.
    pub memory: Option<Arc<Memory>>,
    pub rehearsed: Arc<Frame>,
}

/// Clones of one state share their frame, and no two steps do.
fn key(state: &State) -> *const Frame {
    Arc::as_ptr(&state.frame)
}

impl Program {
    /// All that leads to `state`. The `parameters` become its first inputs, and are not bound.
    pub fn of(state: &State, parameters: &[State]) -> Self {
        let (mut leaves, mut steps) = (parameters.iter().collect::<Vec<_>>(), Vec::new());
        let mut seen: HashSet<_> = parameters.iter().map(key).collect();
        let (mut pending, mut names) = (vec![(state, false)], HashMap::new());
        while let Some((state, is_ready)) = pending.pop() {
            if let Some(name) = &state.name {
                names.entry(key(state)).or_insert(name);
            }
            match &state.step {
                Some(step) if is_ready => steps.push((state, step)),
                _ if !seen.insert(key(state)) => {}
                Some(step) => {
                    pending.push((state, true));
                    pending.extend(step.inputs.iter().rev().map(|input| (input, false)));
                }
                None => leaves.push(state),
            }
        }
        let values = leaves.iter().copied().chain(steps.iter().map(|(state, _)| *state));
        let numbers: HashMap<_, _> = values.map(key).zip(0..).collect();
        let input = |(at, leaf): (usize, &&State)| Input {
            name: names.get(&key(leaf)).map_or(Input::default_name(at), ToString::to_string),
            frame: leaf.frame.clone(),
            is_bound: at >= parameters.len(),
        };
        let calls = steps.iter().map(|(state, step)| Call {
            op: step.op.clone(),
            inputs: step.inputs.iter().map(|input| numbers[&key(input)]).collect(),
            memory: Some(step.memory.clone()),
            rehearsed: state.frame.clone(),
        });
        Self {
            inputs: leaves.iter().enumerate().map(input).collect(),
            calls: calls.collect(),
            result: numbers[&key(state)],
        }
    }

    /// The same calls, for rows other than those that they were recorded on.
    pub fn forgetful(mut self) -> Self {
        self.calls.iter_mut().for_each(|call| call.memory = None);
        self
    }

    /// What a value was taken to be when the calls that use it were recorded.
    fn expected(&self, value: usize) -> &Frame {
        match value.checked_sub(self.inputs.len()) {
            Some(call) => &self.calls[call].rehearsed,
            None => &self.inputs[value].frame,
        }
    }

    /// Runs it, with `arguments` in place of its first inputs.
    pub fn run(&self, arguments: &[Arc<Frame>]) -> Result<Arc<Frame>> {
        self.fold(arguments, |at, inputs: Vec<Arc<Frame>>| self.call(at, &inputs))
    }

    /// Works out the result with `call`, which is given the number and the inputs of each call that
    /// is needed and not remembered. A value is kept only until its last use.
    pub fn fold<V: Clone + From<Arc<Frame>>>(
        &self,
        arguments: &[Arc<Frame>],
        mut call: impl FnMut(usize, Vec<V>) -> Result<V>,
    ) -> Result<V> {
        let first = self.inputs.len();
        let own = self.inputs.iter().skip(arguments.len()).map(|input| &input.frame);
        let mut values: Vec<_> =
            arguments.iter().chain(own).map(|it| Some(V::from(it.clone()))).collect();
        values.resize(first + self.calls.len(), None);
        let mut uses = vec![0_usize; values.len()];
        uses[self.result] = 1;
        for (at, call) in self.calls.iter().enumerate().rev() {
            if uses[first + at] > 0 {
                values[first + at] = call.memory.as_ref().and_then(|it| it.result()).map(V::from);
                if values[first + at].is_none() {
                    call.inputs.iter().for_each(|&input| uses[input] += 1);
                }
            }
        }
        const IN_ORDER: &str = "a value is made before its first use, and kept until its last";
        for (at, Call { inputs, .. }) in self.calls.iter().enumerate() {
            if uses[first + at] == 0 || values[first + at].is_some() {
                continue;
            }
            let given = inputs.iter().map(|&input| values[input].clone().expect(IN_ORDER));
            values[first + at] = Some(call(at, given.collect())?);
            for &input in inputs {
                uses[input] -= 1;
                values[input].take_if(|_| uses[input] == 0);
            }
        }
        Ok(values.swap_remove(self.result).expect(IN_ORDER))
    }

    /// Runs one call natively.
    pub fn call(&self, at: usize, inputs: &[Arc<Frame>]) -> Result<Arc<Frame>> {
        let (call, inputs) = (&self.calls[at], Vec::from_iter(inputs.iter().map(|it| &**it)));
        let attempt = || {
            self.check_inputs(call, &inputs)?;
            let frame = call.op.run(&inputs)?;
            match &call.memory {
                Some(memory) => memory.keep(memory.stamp(frame, &inputs)),
                None => Ok(frame.into()),
            }
        };
        attempt().map_err(|error| self.with_context(at, error))
    }

    /// Calls name fields by position, so other fields than those rehearsed would be misread.
    pub fn check_inputs(&self, call: &Call, inputs: &[&Frame]) -> Result {
        let mut inputs = call.inputs.iter().zip(inputs);
        inputs
            .try_for_each(|(&at, input)| self.expected(at).signature().require(&input.signature()))
    }

    /// Records `calls` on `values`. Each call gives its inputs and the identity that it mints, and
    /// `op` makes its verb from the rest.
    pub fn replay<T>(
        mut values: Vec<State>,
        calls: impl IntoIterator<Item = (T, Vec<usize>, Option<Identity>)>,
        op: impl Fn(T, &[&Frame]) -> Result<Arc<dyn Op>>,
        result: usize,
    ) -> Result<State> {
        let missing = || error!(Format, "the chain uses a step before it is made");
        for (at, (verb, inputs, identity)) in calls.into_iter().enumerate() {
            let record = || {
                let inputs = inputs.iter().map(|&input| values.get(input).ok_or_else(missing));
                let inputs = inputs.collect::<Result<Vec<_>>>()?;
                let op = op(verb, &inputs.iter().map(|input| &*input.frame).collect::<Vec<_>>())?;
                State::record(op, &inputs, identity.map_or_else(Identity::mint, Ok)?)
            };
            let state = record().map_err(|error| error.about(format_args!("step {}", at + 1)))?;
            values.push(state);
        }
        values.get(result).cloned().ok_or_else(missing)
    }

    pub fn describe(&self, call: &Call) -> String {
        call.op.describe(&call.inputs.iter().map(|&at| self.expected(at)).collect::<Vec<_>>())
    }

    pub fn name(&self, value: usize) -> String {
        match value.checked_sub(self.inputs.len()) {
            Some(call) => format!("#{}", call + 1),
            None => self.inputs[value].name.clone(),
        }
    }

    /// What errors call a step.
    pub fn place(&self, call: usize) -> String {
        let mut text = self.describe(&self.calls[call]);
        if let Some((cut, _)) = text.char_indices().nth(CHARACTERS_QUOTED) {
            text.replace_range(cut.., "…");
        }
        format!("step {}, `{text}`", call + 1)
    }

    /// Names a call in its error.
    pub fn with_context(&self, call: usize, error: Error) -> Error {
        error.about(self.place(call))
    }
}

/// One line for each input and each step.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |&value: &usize| self.name(value);
        for Input { name, frame, is_bound } in &self.inputs {
            let rows = if *is_bound { format!("{} rows", frame.len()) } else { "rows".into() };
            writeln!(f, "{name}: {rows} of {}", frame.signature())?;
        }
        for (at, call) in self.calls.iter().enumerate() {
            let inputs = call.inputs.iter().map(name).collect::<Vec<_>>().join(", ");
            let arrow = if inputs.is_empty() { "" } else { " → " };
            writeln!(f, "#{} = {inputs}{arrow}{}", at + 1, self.describe(call))?;
        }
        write!(f, "gives {}", self.expected(self.result).signature())
    }
}
