//! The advice in messages that is about a setting, which each program has its own name for.

use std::fmt;

/// What the caller could set or call to get past an error. `Display` says it in the library's terms.
///
/// A program can act on it, or put it in the terms of its own options with [`Error::worded`](crate::Error::worded).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Pick one of several entry points.
    PickEntry,
    /// Say what stage source code is for.
    PickStage,
    /// Give the constant of this name a value.
    SetConstant(String),
    /// Let a golden check take source files as fixtures.
    CheckSources,
    /// Let a golden check skip the stages that don't run.
    SkipUnsupported,
    /// Read the file as a job, and not as a shader.
    LoadAsJob,
    /// Run the file as a script, and not as a shader.
    RunScript,
    /// Allow more loop rounds.
    RaiseLoopBudget,
    /// Run a part of the picture at a time.
    RunRegions,
    /// Run a golden check's job, to see its values.
    ShowValues,
    /// Give a golden check two folders that belong together.
    MatchFolders,
    /// Give a golden check the whole fixtures folder, and this filter.
    FilterFixtures(String),
}

/// A program's own words for the remedies that it offers. With None the library's stay.
pub type Wording = fn(&Remedy) -> Option<String>;

impl Remedy {
    pub(crate) fn worded(&self, wording: Wording) -> String {
        wording(self).unwrap_or_else(|| self.to_string())
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const IF_MEANT: &str =
            "if the change is meant, first delete the files that a check without blessing lists as orphaned";
        match self {
            Remedy::PickEntry => f.write_str("pick one with `Settings::entry`, or a job's `entry`"),
            Remedy::PickStage => f.write_str("or give the stage with `Settings::stage`, or a job's `stage`"),
            Remedy::SetConstant(_) => f.write_str("set it with `Settings::constant`, or in a job's `spec_constants`"),
            Remedy::CheckSources => f.write_str("`Check::sources` takes sources as fixtures"),
            Remedy::SkipUnsupported => f.write_str("`Check::skip_unsupported` counts the others as skipped"),
            Remedy::LoadAsJob => f.write_str("if it is a job, read it with `Job::load`"),
            Remedy::RunScript => f.write_str("read it with `Script::load`"),
            Remedy::RaiseLoopBudget => f.write_str("raise the job's `max_iterations` if that is meant"),
            Remedy::RunRegions => f.write_str("run a part at a time, with `Job::region`"),
            Remedy::ShowValues => f.write_str("`Shader::run` on the job gives the values"),
            Remedy::MatchFolders => {
                write!(f, "name the folder that it was blessed from, or another golden folder; {IF_MEANT}")
            }
            Remedy::FilterFixtures(filter) => {
                write!(f, "to bless that part, name the whole fixtures folder and the filter `{filter}`; {IF_MEANT}")
            }
        }
    }
}
