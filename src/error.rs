//! The one error type: a cause, a place and, where there is one, a way out.

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use crate::remedy::{Remedy, Wording};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs. People read the [`Error`] itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The module, listing, job or image is malformed, or they don't fit together.
    Invalid,
    /// The input is well formed, but uses something that spv2rp doesn't do.
    Unsupported,
    /// The input is past one of the documented limits.
    Limit,
    /// A file could not be read or written.
    Io,
    /// The shader ran out of loop budget.
    LoopBudget,
    /// The caller cancelled the run.
    Cancelled,
    /// The result is not what the job expects.
    Unexpected,
}

/// An error with its cause and place. `Display` gives up to three lines, and any differences from what a job
/// expects, free of control characters.
///
/// Its [`source`](std::error::Error::source) is the [`io::Error`] behind a failed read or write.
///
/// ```
/// use spv2rp::{Job, Module, Settings, Shader};
///
/// let shader = Shader::new(Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?);
/// let error = shader.run(&mut Job::new().set("tnit", 1)).unwrap_err();
/// assert_eq!(error.help(), Some("did you mean `tint`?"));
/// # Ok::<(), spv2rp::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    line: Option<u32>,
    column: Option<u32>,
    context: Option<String>,
    /// They are shown below the place.
    lines: Vec<String>,
    help: Option<String>,
    /// Its text is the end of the help, or else of the message.
    remedy: Option<Remedy>,
    /// It is only ever read, and must not keep an [`Error`] from crossing `catch_unwind`.
    source: Option<Arc<AssertUnwindSafe<io::Error>>>,
}

const RUNNING_STAGES: &str = "spv2rp runs fragment, vertex and compute shaders";

impl Error {
    /// An error of the caller's own, to be shown as the library's are.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            file: None,
            line: None,
            column: None,
            context: None,
            lines: Vec::new(),
            help: None,
            remedy: None,
            source: None,
        }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn refused_stage(stage: &str) -> Self {
        Self::unsupported(format!("the {stage} stage is not supported")).with_help(RUNNING_STAGES)
    }

    pub(crate) fn is_refused_stage(&self) -> bool {
        self.help() == Some(RUNNING_STAGES)
    }

    /// serde lists the right names in its message, from which this takes them for a suggestion.
    pub(crate) fn of_serde(message: &str) -> Self {
        let mut quoted = message.split('`').skip(1).step_by(2);
        match quoted.next().filter(|_| message.starts_with("unknown ")) {
            Some(wrong) => {
                let what = if message.starts_with("unknown field") { "key" } else { "value" };
                Self::invalid(format!("unknown {what} `{wrong}`")).suggesting(wrong, quoted)
            }
            None => Self::invalid(message),
        }
    }

    /// `verb` is what was tried on the file: "read", "write".
    pub(crate) fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display())).caused_by(cause)
    }

    pub(crate) fn caused_by(mut self, cause: io::Error) -> Self {
        self.0.source = Some(Arc::new(AssertUnwindSafe(cause)));
        self
    }

    pub(crate) fn with_lines(mut self, lines: Vec<String>) -> Self {
        self.0.lines = lines;
        self
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone, without place or help.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file that is at fault: a shader, job or image, or the source file that a module's debug lines name.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The line of the input that is at fault, counted from 1.
    pub fn line(&self) -> Option<u32> {
        self.0.line
    }

    /// The column in that line, counted in characters from 1.
    pub fn column(&self) -> Option<u32> {
        self.0.column
    }

    /// What stands at the place, such as a binding, a key or an op.
    pub fn context(&self) -> Option<&str> {
        self.0.context.as_deref()
    }

    /// Advice for people, such as a name that is close to the one given.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The advice for programs, where it is about something that the caller sets.
    pub fn remedy(&self) -> Option<&Remedy> {
        self.0.remedy.as_ref()
    }

    /// Puts its [`remedy`](Self::remedy) in the caller's words.
    ///
    /// ```
    /// use spv2rp::{Module, Remedy, Settings};
    ///
    /// let error = Module::load("spirv-fixtures/wgsl/quad.spv")?.translate(&Settings::default()).unwrap_err();
    /// let error = error.worded(|remedy| (*remedy == Remedy::PickEntry).then(|| "pick one in the menu".into()));
    /// assert!(error.message().ends_with("; pick one in the menu"));
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    #[must_use]
    pub fn worded(mut self, wording: Wording) -> Self {
        let Details { message, help, remedy, .. } = &mut *self.0;
        let text = help.as_mut().unwrap_or(message);
        if let Some(remedy) = remedy
            && let Some(start) = text.strip_suffix(&remedy.to_string())
            && let Some(words) = wording(remedy)
        {
            *text = format!("{start}{words}");
        }
        self
    }

    /// Names the file that the input came from, unless the error already names one.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    // Like `in_file`, the next three keep what is there: the code nearest to the fault knows best.

    pub(crate) fn at_line(mut self, line: u32) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    pub(crate) fn at_column(mut self, column: u32) -> Self {
        self.0.column.get_or_insert(column);
        self
    }

    /// Replaces its file and line, for an error in a text that lies within that file.
    pub(crate) fn moved_to(mut self, path: &Path, line: u32) -> Self {
        (self.0.file, self.0.line) = (Some(path.to_owned()), Some(line));
        self
    }

    /// Moves it to the line that refers to its file. Its own place becomes part of the context.
    pub(crate) fn cited_at(mut self, path: &Path, line: u32) -> Self {
        let own = self.0.file.is_some().then(|| self.0.position()).flatten();
        let parts: Vec<String> = own.into_iter().chain(self.0.context.take()).collect();
        (self.0.context, self.0.column) = (Some(parts.join(", ")).filter(|it| !it.is_empty()), None);
        self.moved_to(path, line)
    }

    /// Says what stands at the place, such as a binding or a key, unless the error already does.
    #[must_use]
    pub fn within(mut self, context: impl Into<String>) -> Self {
        self.0.context.get_or_insert_with(|| context.into());
        self
    }

    /// Replaces its [`help`](Self::help).
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Starts the message with the pass, if the job has several.
    pub(crate) fn in_pass(mut self, label: Option<&str>) -> Self {
        if let Some(label) = label {
            self.0.message.insert_str(0, &format!("{label}: "));
        }
        self
    }

    /// Adds a likely cause to the message, which makes it a refusal.
    pub(crate) fn unsupported_because(mut self, cause: &str) -> Self {
        self.0.kind = ErrorKind::Unsupported;
        self.0.message += &format!("; {cause}");
        self
    }

    /// Ends the help with the remedy, or the message if there is no help.
    pub(crate) fn then_try(mut self, remedy: Remedy) -> Self {
        let Details { message, help, .. } = &mut *self.0;
        *help.as_mut().unwrap_or(message) += &format!("; {remedy}");
        self.0.remedy = Some(remedy);
        self
    }

    /// Makes the remedy the whole of the help.
    pub(crate) fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.0.help = Some(remedy.to_string());
        self.0.remedy = Some(remedy);
        self
    }

    /// Adds "did you mean" if one of `known` is close to `wrong`, and otherwise lists a few of them.
    pub(crate) fn suggesting<S: AsRef<str>>(self, wrong: &str, known: impl IntoIterator<Item = S>) -> Self {
        const LISTED: usize = 12;
        let known: Vec<S> = known.into_iter().collect();
        let wrong: String = wrong.chars().take(100).collect::<String>().to_lowercase();
        let closest = known
            .iter()
            .map(|name| (strsim::osa_distance(&wrong, &name.as_ref().to_lowercase()), name.as_ref()))
            .min_by_key(|&(distance, _)| distance);
        match closest {
            Some((distance, name)) if distance <= wrong.len().div_ceil(3) => {
                self.with_help(format!("did you mean `{name}`?"))
            }
            Some(_) if known.len() <= LISTED => {
                let names: Vec<String> = known.iter().map(|name| format!("`{}`", name.as_ref())).collect();
                self.with_help(format!("the choices are {}", names.join(", ")))
            }
            _ => self,
        }
    }
}

impl Details {
    fn position(&self) -> Option<String> {
        match (self.file.as_deref().map(Path::display), self.line, self.column) {
            (Some(file), Some(line), Some(column)) => Some(format!("{file}:{line}:{column}")),
            (Some(file), Some(line), None) => Some(format!("{file}:{line}")),
            (Some(file), None, _) => Some(file.to_string()),
            (None, Some(line), Some(column)) => Some(format!("line {line}, column {column}")),
            (None, Some(line), None) => Some(format!("line {line}")),
            (None, None, _) => None,
        }
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.message))?;
        match (&self.position(), &self.context) {
            (Some(position), Some(context)) => write!(f, "\n  --> {} ({})", printable(position), printable(context))?,
            (Some(place), None) | (None, Some(place)) => write!(f, "\n  --> {}", printable(place))?,
            (None, None) => {}
        }
        for line in &self.lines {
            write!(f, "\n  {}", printable(line))?;
        }
        match &self.help {
            Some(help) => write!(f, "\n  help: {}", printable(help)),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let AssertUnwindSafe(cause) = self.0.source.as_deref()?;
        Some(cause)
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        Self::new(ErrorKind::Io, cause.to_string()).caused_by(cause)
    }
}

/// Shows the message, so that `unwrap` and `?` in `main` are readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0)
    }
}

/// Escapes whatever in text from a file could end a line, steer a terminal or reorder what it shows.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Returns an [`ErrorKind::Invalid`] error with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::error::Error::invalid(format!($($message)*))) };
}

/// Does as [`bail`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => { if !$condition { $crate::error::bail!($($message)*) } };
}

pub(crate) use {bail, ensure};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_cause_place_and_help() {
        let error = Error::invalid("no `tmie`").at_line(3).within("OpLoad").in_file("a.spvasm");
        let shown = error.suggesting("tmie", ["time", "tint"]).to_string();
        assert_eq!(shown, "no `tmie`\n  --> a.spvasm:3 (OpLoad)\n  help: did you mean `time`?");
    }

    #[test]
    fn control_characters_are_escaped() {
        assert_eq!(Error::invalid("a\nb\x1b[31m").to_string(), "a\\nb\\u{1b}[31m");
    }
}
