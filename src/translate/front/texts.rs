//! The source code that a module holds, by the files and lines that its debug instructions give.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::comments::Comments;

pub(super) const LONGEST_LINE: usize = 200;

/// The lines from one `#line` to the next.
struct Stretch {
    first_number: u32,
    /// Each with the characters of white space that came before it.
    lines: Vec<(Arc<str>, u32)>,
}

impl Stretch {
    fn line(&self, number: u32) -> Option<&(Arc<str>, u32)> {
        self.lines.get(number.checked_sub(self.first_number)? as usize)
    }
}

/// By the name of the file.
#[derive(Default)]
pub(super) struct Texts(FxHashMap<String, Vec<Stretch>>);

/// The line that a function starts at, and its name.
pub(super) type Header<'h> = (u32, &'h str);

impl Texts {
    pub fn add(&mut self, mut file: String, text: &str) {
        // For SPIR-V 1.0, glslang puts its options before the source.
        let preamble = text.split_once("#line 1\n").filter(|_| text.starts_with("// OpModuleProcessed"));
        let (mut stretch, mut names_own_line) = (Stretch { first_number: 1, lines: Vec::new() }, false);
        let mut preprocessor = Preprocessor::default();
        for line in preamble.map_or(text, |(_, source)| source).lines() {
            let indent = line.chars().take_while(|c| c.is_whitespace()).count() as u32;
            stretch.lines.push((line.trim().chars().take(LONGEST_LINE).collect::<String>().into(), indent));
            let directive = preprocessor.directive(line);
            if let Some(("version", version, profile)) = directive {
                names_own_line = version < 330 && version != 100 && !profile.starts_with("es");
            } else if let Some(("line", number, rest)) = directive {
                let next = Stretch { first_number: number.saturating_add(names_own_line.into()), lines: Vec::new() };
                self.0.entry(file.clone()).or_default().push(std::mem::replace(&mut stretch, next));
                if let Some(name) = rest.strip_prefix('"').and_then(|name| name.split('"').next()) {
                    name.clone_into(&mut file);
                }
            }
        }
        self.0.entry(file).or_default().push(stretch);
    }

    /// After `#line`, several may have the number. Then the function that it is in tells which, or else none is given.
    pub fn line(&self, file: &str, number: u32, function: Option<Header>) -> Option<&(Arc<str>, u32)> {
        let stretches = self.0.get(file)?;
        let mut candidates = stretches.iter().filter_map(|stretch| stretch.line(number));
        let first = candidates.next()?;
        if candidates.all(|other| other == first) {
            return Some(first);
        }
        let (start, name) = function?;
        // The line of a header is that of its closing parenthesis.
        let has_header = |stretch: &Stretch| {
            (start.saturating_sub(2)..=start).filter_map(|at| stretch.line(at)).any(|(text, _)| declares(text, name))
        };
        let home = stretches.iter().position(has_header)?;
        let is_before_header = number < start;
        stretches[home + usize::from(is_before_header)..].iter().find_map(|stretch| stretch.line(number))
    }
}

/// Whether the text has a word, the name, and a parenthesis, as the header of a function does.
fn declares(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let word = before.split_whitespace().next_back().filter(|_| before.ends_with(char::is_whitespace));
        word.is_some_and(|word| {
            word != "return" && word.ends_with(|c: char| c.is_alphanumeric() || c == ']' || c == '>')
        }) && after.trim_start().starts_with('(')
    })
}

/// Enough of one to read `#line`: it knows comments, `#if 0`, and macros that are numbers.
#[derive(Default)]
struct Preprocessor<'t> {
    comments: Comments,
    /// How many `#if`s are open since an `#if 0`, with that one.
    skipping: u32,
    numbers: FxHashMap<&'t str, u32>,
}

impl<'t> Preprocessor<'t> {
    /// The name of a directive, the number after it, and what follows that.
    fn directive(&mut self, line: &'t str) -> Option<(&'t str, u32, &'t str)> {
        let code = self.comments.code_of(line).into_iter().find(|piece| !piece.trim().is_empty())?;
        let (name, rest) = first_word(code.trim_start().strip_prefix('#')?);
        let (operand, rest) = first_word(rest);
        match (name, self.skipping) {
            ("if", 0) if (operand, rest) == ("0", "") => self.skipping = 1,
            ("define", 0) => self.numbers.extend(first_word(rest).0.parse().map(|number| (operand, number))),
            (_, 0) => return Some((name, operand.parse().ok().or(self.numbers.get(operand).copied())?, rest)),
            ("if" | "ifdef" | "ifndef", _) => self.skipping += 1,
            ("endif", _) | ("else" | "elif", 1) => self.skipping -= 1,
            _ => {}
        }
        None
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
    (word, rest.trim_start())
}
