//! Picks the first error, with its place, out of what a compiler printed.
//!
//! | compiler | form |
//! |---|---|
//! | glslang | `ERROR: FILE:LINE: MESSAGE` |
//! | glslc, tint | `FILE:LINE: error: MESSAGE`, `FILE:LINE:COLUMN error: MESSAGE` |
//! | slangc until 2025 | `FILE(LINE): error 30015: MESSAGE` |
//! | slangc, naga | `error[E30015]: MESSAGE`, then `--> FILE:LINE:COLUMN` and an excerpt with a label |

#[derive(Debug, PartialEq)]
pub(super) struct Diagnostic<'a> {
    pub message: String,
    pub place: Option<Place<'a>>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Place<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: Option<u32>,
}

pub(super) fn first_error(log: &str) -> Option<Diagnostic<'_>> {
    let lines: Vec<&str> = log.lines().map(str::trim).collect();
    let mut errors = (0..lines.len()).filter_map(|at| error_at(lines[at], &lines[at + 1..]));
    let first = errors.next()?;
    // glslc may begin with a remark on the whole file that the next line explains.
    Some(if first.place.is_some() { first } else { errors.find(|error| error.place.is_some()).unwrap_or(first) })
}

fn error_at<'a>(line: &'a str, following: &[&'a str]) -> Option<Diagnostic<'a>> {
    if let Some(rest) = line.strip_prefix("ERROR: ") {
        return Some(glslang_message(rest));
    }
    let (before, after) = match line.strip_prefix("error") {
        Some(after) => ("", after),
        None => line.split_once(" error")?,
    };
    let (code, message) = after.split_once(": ")?;
    if !code.chars().all(|c| c.is_ascii_digit() || " [E]".contains(c)) {
        return None;
    }
    if !before.is_empty() {
        return Some(Diagnostic { message: message.to_owned(), place: place(before.trim_end_matches(':')) });
    }
    let excerpt: Vec<&str> = following.iter().copied().take_while(|line| !line.starts_with("error")).take(12).collect();
    let arrow = excerpt.first().and_then(|line| line.strip_prefix("-->").or(line.strip_prefix("┌─")));
    let underline = excerpt.iter().map(|line| line.trim_start_matches(['|', '│', ' '])).find(|it| it.starts_with('^'));
    let message = match underline.map(|line| line.trim_start_matches('^').trim()) {
        None | Some("") => message.to_owned(),
        Some(label) if label.starts_with(message) => label.to_owned(),
        Some(label) => format!("{message}: {label}"),
    };
    Some(Diagnostic { message, place: arrow.and_then(|text| place(text.trim())) })
}

/// What follows glslang's `ERROR: ` or `WARNING: `.
pub(super) fn glslang_message(text: &str) -> Diagnostic<'_> {
    let located = text.match_indices(": ").find_map(|(at, _)| Some((place(&text[..at])?, &text[at + 2..])));
    let (place, message) = located.map_or((None, text), |(place, message)| (Some(place), message));
    Diagnostic { message: message.trim_start_matches("'' :").trim().to_owned(), place }
}

fn place(text: &str) -> Option<Place<'_>> {
    fn split_number(text: &str, separator: char) -> Option<(&str, u32)> {
        let (before, number) = text.rsplit_once(separator)?;
        Some((before, number.parse().ok()?))
    }
    if let Some((file, line)) = text.strip_suffix(')').and_then(|open| split_number(open, '(')) {
        return Some(Place { file, line, column: None });
    }
    let (before, last) = split_number(text, ':')?;
    Some(match split_number(before, ':') {
        Some((file, line)) => Place { file, line, column: Some(last) },
        None => Place { file: before, line: last, column: None },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_gives_message_and_place() {
        let cases = [
            (
                "a\nWARNING: a:1: no\nERROR: C:\\a b:7: 'x' : unknown \nERROR: 1 errors",
                "'x' : unknown",
                "C:\\a b",
                None,
            ),
            ("a: error: #version: old\nb.h:7: error: 'x' : unknown\n", "'x' : unknown", "b.h", None),
            (
                "a:1:1 warning: an error handler: x\na.wgsl:7:3 error: unresolved 'x'\n",
                "unresolved 'x'",
                "a.wgsl",
                Some(3),
            ),
            ("a(1).slang(7): error 30015: undefined 'x'.\n", "undefined 'x'.", "a(1).slang", None),
            ("error[E1]: bad\n --> a.slang:7:9\n  |\n7 | a ^ b\n  |   ^^^ bad 'x'.\n", "bad 'x'.", "a.slang", Some(9)),
            (
                "Could not parse:\nerror: no `x`\n  ┌─ a:7:2\n  │\n7 │ x\n  │ ^ unknown\n",
                "no `x`: unknown",
                "a",
                Some(2),
            ),
        ];
        for (log, message, file, column) in cases {
            let expected = Diagnostic { message: message.into(), place: Some(Place { file, line: 7, column }) };
            assert_eq!(first_error(log), Some(expected));
        }
    }

    #[test]
    fn an_error_may_have_no_place() {
        let message = "Linking fragment stage: Missing entry point".to_owned();
        assert_eq!(first_error(&format!("ERROR: {message}")), Some(Diagnostic { message, place: None }));
        assert_eq!(first_error("Segmentation fault"), None);
    }
}
