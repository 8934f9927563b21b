//! A fault that a diagnosed run found, in words.

use std::fmt;

use serde::Serialize;

use super::site::Site;
use crate::error::printable;
use crate::execute::abi::Fault;
use crate::execute::abi::watch::Sink;
use crate::execute::stages::diagnosis::{Case, Detail, Diagnosis, Invocations, Tally};
use crate::job::extent::{Extent, Invocation};
use crate::listing::{Arg, BufferKind, Instruction, Listing, Op, Printer, Slots, Space, without_subscript};

/// One kind of fault at one line of source, or at one op if there are no lines. `Display` shows the line, marked.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What happened.
    pub fault: Fault,
    /// The lowest invocation that it happened to.
    pub invocation: Invocation,
    /// Where. The ops are those of the translation for debugging, unless the shader was read as a listing.
    #[serde(flatten)]
    pub site: Site,
    /// In a job of several passes, which one: such as ``pass 2 (`blur`)``.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// How many invocations it hit.
    pub invocations: u64,
    /// What happened, in a few words.
    pub message: String,
    /// The input, uniform, buffer or image that brought a NaN or an infinity, or the memory that was misused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The output, buffer or image that the value reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reaches: Option<String>,
    /// The other access of a race, the infinity that a NaN was made of, or the use of an unwritten value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub related: Option<Related>,
    #[serde(skip)]
    pub(super) hit: Invocations,
    /// The size of the picture, if the invocations are its pixels.
    #[serde(skip)]
    pub(super) picture: Option<[u32; 2]>,
}

/// A second place that has a part in a [`Finding`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Related {
    /// What its part is.
    pub message: String,
    /// Who was there.
    pub invocation: Invocation,
    /// Where.
    #[serde(flatten)]
    pub site: Site,
}

impl Finding {
    pub(crate) fn in_pass(self, pass: Option<String>) -> Self {
        Self { pass, ..self }
    }
}

/// Makes the findings of one launch.
pub(super) struct Describer<'a> {
    pub listing: &'a Listing,
    pub printer: Printer<'a>,
    pub extent: Extent,
    pub diagnosis: &'a Diagnosis,
}

impl Describer<'_> {
    pub fn finding(&self, case: &Case, tally: &Tally) -> Finding {
        let (at, invocation) = (case.origin.instruction, self.extent.invocation(self.diagnosis.culprit(case, tally)));
        let has_name = case.origin.is_brought || matches!(case.fault, Fault::Race | Fault::Unwritten);
        let named = has_name.then(|| self.memory_of(&self.listing.instructions[at])).flatten();
        let site = Site::new(self.listing, &self.printer, at);
        let reaches = match tally.detail {
            Detail::Reaches(Sink::Output(index)) => Some(self.output_name(index)),
            Detail::Reaches(Sink::Op(at)) if case.fault != Fault::Unwritten => {
                self.memory_of(&self.listing.instructions[at]).map(|it| it.1)
            }
            _ => None,
        };
        Finding {
            fault: case.fault,
            invocation,
            pass: None,
            invocations: tally.hit.count(),
            message: self.message(case, tally.detail, named.as_ref()),
            name: named.map(|(_, name)| name),
            reaches,
            related: self
                .related(case, tally)
                .filter(|it| case.fault == Fault::Race || it.site.line_or_op() != site.line_or_op()),
            site,
            hit: tally.hit.clone(),
            picture: if let Extent::Pixels { picture, .. } = self.extent { Some(picture) } else { None },
        }
    }

    fn message(&self, case: &Case, detail: Detail, named: Option<&(&str, String)>) -> String {
        let name = named.map_or("a variable".into(), |(_, name)| format!("`{name}`"));
        let special = |what: &str| match named {
            Some((kind, _)) => format!("{what} comes from {kind} {name}"),
            None if case.origin.is_brought => format!("{what} comes from a constant"),
            None => format!("{what} is made"),
        };
        match (case.fault, detail) {
            (Fault::Nan, _) => special("a NaN"),
            (_, Detail::TooLargeForHalf) => "a number is too large for a 16-bit texel, and becomes an infinity".into(),
            (Fault::Infinity, _) => special("an infinity"),
            (Fault::IndexOutOfRange, _) => "an index is out of range".into(),
            (Fault::DivisionByZero, _) => "an integer is divided by zero".into(),
            (Fault::WildPointer, _) => "a wild pointer is null, misaligned or outside its buffer".into(),
            (Fault::Race, Detail::Against(_, [_, true])) => format!("a data race on {name}: it is written"),
            (Fault::Race, _) => format!("a data race on {name}: it is read"),
            (_, Detail::CountsOnZero) => format!("a GPU does not clear {name}, but an atomic counts on that"),
            (Fault::Unwritten, _) => format!("{name} is read before it is written"),
            (Fault::DivergentBarrier, Detail::Arrived(count)) => {
                format!("only {count} of the workgroup's invocations reach a barrier")
            }
            (Fault::DivergentBarrier, _) => "only some invocations reach a barrier".into(),
            (Fault::DivergentDerivative, _) => "a derivative is taken in divergent control flow".into(),
        }
    }

    fn related(&self, case: &Case, tally: &Tally) -> Option<Related> {
        let (message, at, invocation) = match (case.fault, tally.detail) {
            (_, Detail::Against(other, [wrote, _])) => {
                let verb = if wrote { "writes" } else { "reads" };
                (format!("with no barrier between, {} {verb} it", self.extent.invocation(other)), case.other?, other)
            }
            (Fault::Unwritten, Detail::Reaches(Sink::Op(at))) => ("the value is used here".into(), at, tally.first.0),
            (Fault::Nan, _) => {
                let causes = &self.diagnosis.made.get(&case.origin.instruction)?.causes;
                let (cause, &invocation) = causes.iter().min_by_key(|(cause, lowest)| (**lowest, cause.word()))?;
                let message =
                    match self.memory_of(&self.listing.instructions[cause.instruction]).filter(|_| cause.is_brought) {
                        Some((kind, name)) => format!("it is made of an infinity from {kind} `{name}`"),
                        None => "it is made of the infinity from here".into(),
                    };
                (message, cause.instruction, invocation)
            }
            _ => return None,
        };
        Some(Related {
            message,
            invocation: self.extent.invocation(invocation),
            site: Site::new(self.listing, &self.printer, at),
        })
    }

    /// The kind and the name of the resource that an op works on, or else of the variable that it copies.
    fn memory_of(&self, instruction: &Instruction) -> Option<(&'static str, String)> {
        let of_resource = instruction.args.iter().find_map(|arg| match *arg {
            Arg::Resource(index) => Some(("a texel of", self.listing.resources[index as usize].name.clone())),
            Arg::Slots(slots @ Slots { space: Space::Buffer(index), .. }) => {
                let kind = match self.listing.resources[index as usize].buffer() {
                    Some((BufferKind::Uniform | BufferKind::PushConstant, _)) => "the uniform",
                    _ => "the buffer",
                };
                Some((kind, self.name_of(slots)))
            }
            _ => None,
        });
        of_resource.or_else(|| match (instruction.op(), instruction.args.get(1)?) {
            (Op::Move(_), &Arg::Slots(slots @ Slots { space: Space::Variable, .. })) => {
                Some(("the input", self.name_of(slots)))
            }
            _ => None,
        })
    }

    /// An index may be a mere base, so none is shown.
    fn name_of(&self, slots: Slots) -> String {
        let text = self.listing.slots_text(slots.part(0, 1));
        let names = text.split('.').map(|part| without_subscript(part.split(['[', '(']).next().unwrap_or_default()));
        names.collect::<Vec<_>>().join(".")
    }

    fn output_name(&self, index: usize) -> String {
        let Some((key, _, slots)) = self.listing.results().nth(index) else { return String::new() };
        slots.map(|slots| self.name_of(slots)).filter(|name| name != "unnamed").unwrap_or_else(|| key.to_string())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", printable(&self.message), self.invocation)?;
        if let Some(pass) = &self.pass {
            write!(f, " of {}", printable(pass))?;
        }
        self.site.describe(f)?;
        let count = format!("{} invocation{}", self.invocations, if self.invocations == 1 { "" } else { "s" });
        match &self.reaches {
            Some(name) => write!(f, "\n  it reaches `{}` in {count}", printable(name))?,
            None => write!(f, "\n  it happens in {count}")?,
        }
        let Some(Related { message, site, .. }) = &self.related else { return Ok(()) };
        write!(f, "\n  note: {}", printable(message))?;
        site.describe(f)
    }
}
