//! Follows one invocation, op by op.

use std::fmt;

use indexmap::IndexSet;
use serde::Serialize;

use super::slot_types::SlotTypes;
use crate::error::{Error, Result};
use crate::execute::abi::{StepValues, Watch};
use crate::execute::stages::Event;
use crate::float_mode;
use crate::job::builder::Job;
use crate::job::extent::Invocation;
use crate::job::output::site::Site;
use crate::job::run::launch::Reported;
use crate::job::run::shader::Shader;
use crate::job::sequence::Sequence;
use crate::listing::{Arg, Instruction, Listing, Number, Op, Printer, Slots, without_subscript};

impl Shader {
    /// Follows one pixel, vertex or compute invocation, op by op.
    pub fn trace(&self, job: &mut Job, invocation: Invocation) -> Result<Trace> {
        let (listing, reported) = self.follow(job, invocation, Watch::Steps)?;
        Ok(float_mode::standard(|| Trace::new(&listing, reported)))
    }
}

impl Sequence<'_> {
    /// Follows one invocation of a pass, after those before it have run. Also gives the listing that it ran.
    ///
    /// `pass` is a name, or a number from 1; without it, it is the last that has such an invocation. In a draw, a pixel
    /// runs once for each primitive that covers it, and a vertex is that of the first instance.
    pub fn trace(&mut self, pass: Option<&str>, invocation: Invocation) -> Result<(Trace, &Listing)> {
        let (_, reported) = self.follow(pass, invocation, Watch::Steps)?;
        let listing = self.shader_with(pass, invocation)?.1.listing();
        Ok((float_mode::standard(|| Trace::new(listing, reported)), listing))
    }
}

/// The ops that one invocation ran. `Display` gives a line for each.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// Each op that the lane was on for, before or after.
    pub steps: Vec<Step>,
    /// False if it was cut off after 100,000 steps.
    pub complete: bool,
}

/// One op of a [`Trace`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The op.
    #[serde(flatten)]
    pub site: Site,
    /// The lane's condition, loop and return masks after it.
    pub masks: [bool; 3],
    /// The name of the slots that it wrote; empty if there are none.
    pub target: String,
    /// The first 64 of those slots.
    pub values: Vec<Number>,
}

impl Step {
    /// Whether it wrote this variable, or a member or element of it.
    fn writes(&self, name: &str) -> bool {
        let is_part = |rest: &str| {
            let after_subscript = rest.trim_start_matches(|c| without_subscript(&String::from(c)).is_empty());
            after_subscript.is_empty() || after_subscript.starts_with(['.', '[', '('])
        };
        self.target.split(", ").any(|target| target.strip_prefix(name).is_some_and(is_part))
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut last_place = None;
        for Step { site, masks, values, .. } in &self.steps {
            let place = site.source.clone().or_else(|| site.function.as_ref().map(|name| format!("in {name}")));
            if let Some(text) = place.as_ref().filter(|_| place != last_place) {
                writeln!(f, "; {text}")?;
                last_place = place;
            }
            let masks: String =
                masks.iter().zip(['C', 'L', 'R']).map(|(&on, letter)| if on { letter } else { '-' }).collect();
            let values: Vec<String> = values.iter().map(Number::to_string).collect();
            let line = format!(
                "#{:<4} {masks}  {:<72} {}{}",
                site.number,
                site.op,
                if values.is_empty() { "" } else { "-> " },
                values.join(", ")
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        if self.complete { Ok(()) } else { writeln!(f, "; the trace is cut off here, at its limit") }
    }
}

impl Trace {
    /// Keeps the steps that write one of these variables of the listing, or a part of one.
    pub fn only(mut self, listing: &Listing, names: &[impl AsRef<str>]) -> Result<Self> {
        let variables = listing.variables.iter().map(|variable| variable.name.as_str());
        let known: Vec<&str> = variables
            .chain(listing.resources.iter().flat_map(|it| it.root_names()))
            .flat_map(|it| [without_subscript(it), it])
            .collect();
        let is_known = |name: &str| {
            known.iter().any(|known| {
                name.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            })
        };
        if let Some(name) = names.iter().map(AsRef::as_ref).find(|name| !is_known(name)) {
            let message = format!("the listing has no variable `{name}`; one that is constant or never read has none");
            return Err(Error::invalid(message).suggesting(name, known.iter().collect::<IndexSet<_>>()));
        }
        self.steps.retain(|step| names.iter().any(|name| step.writes(name.as_ref())));
        Ok(self)
    }

    fn new(listing: &Listing, reported: Reported) -> Self {
        let printer = Printer::new(listing);
        let mut types = SlotTypes::new(listing);
        let step = |event: Event| {
            let instruction = &listing.instructions[event.instruction];
            let StepValues { masks, slots } = StepValues::new(&event.values);
            Step {
                site: Site::new(listing, &printer, event.instruction),
                masks,
                target: target(instruction).map(|slots| listing.slots_text(slots)).unwrap_or_default(),
                values: types.read(instruction, slots),
            }
        };
        Self { steps: reported.events.steps.into_iter().map(step).collect(), complete: reported.is_complete }
    }
}

/// Where the values that a step shows went.
fn target(instruction: &Instruction) -> Option<Slots> {
    if instruction.shown().is_none() || instruction.op() == Op::Printf {
        return None;
    }
    // A store to a buffer writes no slots of its own, and names the place first.
    let first = instruction.args.iter().find_map(|arg| match arg {
        Arg::Slots(slots) => Some(*slots),
        _ => None,
    });
    instruction.written().next().or(first)
}
