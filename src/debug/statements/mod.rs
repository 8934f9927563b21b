//! Follows one invocation through its source. [`gather`] makes statements of what its probes reported.

mod fragment;
mod gather;
mod text;
mod typed;

use indexmap::IndexSet;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::execute::abi::Watch;
use crate::execute::stages::draw::Witnessed;
use crate::float_mode;
use crate::job::builder::Job;
use crate::job::extent::Invocation;
use crate::job::output::coverage::lacks_lines;
use crate::job::output::site::Location;
use crate::job::run::launch::Reported;
use crate::job::run::shader::Shader;
use crate::job::sequence::Sequence;
use crate::listing::Listing;
use crate::listing::probe::Probe;
pub use fragment::{Fragment, TargetChange};
pub use typed::Variable;

impl Shader {
    /// Follows one pixel, vertex or compute invocation, statement by statement.
    ///
    /// # Errors
    ///
    /// Also if the shader has no source lines.
    pub fn trace_statements(&self, job: &mut Job, invocation: Invocation) -> Result<Statements> {
        let (listing, reported) = self.follow(job, invocation, Watch::Statements)?;
        Statements::new(&listing, reported)
    }
}

impl Sequence<'_> {
    /// Is to [`Sequence::trace`] what [`Shader::trace_statements`] is to [`Shader::trace`].
    pub fn trace_statements(&mut self, pass: Option<&str>, invocation: Invocation) -> Result<Statements> {
        let (listing, reported) = self.follow(pass, invocation, Watch::Statements)?;
        Statements::new(&listing, reported)
    }
}

/// The statements that one invocation ran. `Display` gives a line for each.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Statements {
    /// In the order in which they ran.
    pub statements: Vec<Statement>,
    /// For a pixel of a draw, each primitive that touched it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fragments: Vec<Fragment>,
    /// False if it was cut off after 100,000 steps.
    pub complete: bool,
    /// Those that the shader's variables and parameters have.
    #[serde(skip)]
    names: IndexSet<String>,
}

/// One line of [`Statements`]. A line that calls a function comes before that function's, and again if it then does more.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Statement {
    /// Where it is.
    #[serde(flatten)]
    pub location: Location,
    /// The line, if the module holds its source.
    pub text: String,
    /// The function that it is in.
    pub function: Option<String>,
    /// How many calls led to that.
    pub depth: usize,
    /// If this is where the function starts, its parameters that have a value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<Variable>>,
    /// What it stored, in order.
    pub set: Vec<Variable>,
    /// Which way it went: `true`, `false`, `case 2`, `default` or `discard`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// What it returned, under the function's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<Variable>,
    /// For each loop that it is in, from the outermost, the round from 1.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<u64>,
    /// An index into [`Statements::fragments`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fragment: Option<usize>,
    /// Whether its round is shown.
    #[serde(skip)]
    starts_round: bool,
    /// How many of `set` came before its branch.
    #[serde(skip)]
    set_before_branch: usize,
}

impl Statements {
    fn new(listing: &Listing, Reported { events, is_complete, .. }: Reported) -> Result<Self> {
        let probes = listing.probes.as_deref().filter(|probes| !probes.counted.is_empty());
        if probes.is_none() && events.fragments.is_empty() {
            return Err(listing.path.iter().fold(lacks_lines("follow"), Error::in_file));
        }
        let names = probes.iter().flat_map(|probes| &probes.all).flat_map(|probe| match probe {
            Probe::Set(path, _) => vec![root_of(&path.text(&mut &[][..])).to_owned()],
            Probe::Enter { parameters, .. } => parameters.iter().map(|(name, _)| name.clone()).collect(),
            _ => Vec::new(),
        });
        float_mode::standard(|| {
            let of_fragment = |(index, it): (usize, &Witnessed)| {
                gather::statements(listing, &events.steps[it.steps.clone()], Some(index))
            };
            let statements = match events.fragments.is_empty() {
                true => gather::statements(listing, &events.steps, None),
                false => events.fragments.iter().enumerate().flat_map(of_fragment).collect(),
            };
            let fragments = events.fragments.iter().map(Fragment::new).collect();
            Ok(Self { statements, fragments, complete: is_complete, names: names.collect() })
        })
    }

    /// Keeps only these variables and parameters, or parts of them, and the statements that give them values.
    pub fn only(mut self, names: &[impl AsRef<str>]) -> Result<Self> {
        if let Some(name) = names.iter().map(|it| root_of(it.as_ref())).find(|name| !self.names.contains(*name)) {
            let error = Error::invalid(format!("the shader sets no variable or parameter `{name}`"));
            return Err(error.suggesting(name, &self.names));
        }
        let is_part = |part: &str, whole: &str| part.strip_prefix(whole).is_some_and(|rest| root_of(rest).is_empty());
        let is_wanted = |it: &Variable| {
            names.iter().any(|name| is_part(&it.name, name.as_ref()) || is_part(name.as_ref(), &it.name))
        };
        self.statements.retain_mut(|statement| {
            statement.set.retain(is_wanted);
            statement.arguments.iter_mut().for_each(|arguments| arguments.retain(is_wanted));
            statement.starts_round = true;
            statement.arguments.iter().flatten().chain(&statement.set).next().is_some()
        });
        Ok(self)
    }
}

/// `lights` for `lights[1].range`.
fn root_of(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or_default()
}
