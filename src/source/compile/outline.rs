//! Finds what must be known of a source before a compiler can be asked: its entry points, and WGSL's overrides.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::source::language::{Language, ShaderStage};

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub name: String,
    pub stage: Stated,
}

/// What the code says of a function's stage.
#[derive(Clone, Copy, Debug)]
pub(super) enum Stated {
    /// By an attribute that is there for this purpose.
    Declared(ShaderStage),
    /// By what the function is called, returns or uses. The file's name and the caller know better.
    Implied(ShaderStage),
    Nothing,
}

impl Stated {
    pub fn stage(self) -> Option<ShaderStage> {
        match self {
            Stated::Declared(stage) | Stated::Implied(stage) => Some(stage),
            Stated::Nothing => None,
        }
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct Override {
    pub name: String,
    pub id: Option<u32>,
}

#[derive(Default)]
pub(super) struct Outline {
    pub entries: Vec<Entry>,
    pub overrides: Vec<Override>,
}

impl Outline {
    pub fn of(text: &str, language: Language) -> Self {
        let code = without_comments(text, language);
        let tokens = code_tokens(&code);
        match language {
            Language::Wgsl => wgsl(&tokens),
            Language::Glsl => Self { entries: Vec::from_iter(glsl_main(&tokens)), ..Self::default() },
            Language::Hlsl | Language::Slang => Self { entries: hlsl_entries(&tokens), ..Self::default() },
        }
    }
}

/// Every line keeps its number. Only WGSL's comments nest.
pub(super) fn without_comments(text: &str, language: Language) -> String {
    let mut code = String::with_capacity(text.len());
    let mut open_comments = 0;
    for line in text.lines() {
        let mut is_in_string = false;
        let mut characters = line.chars().peekable();
        while let Some(character) = characters.next() {
            let may_open = !is_in_string && (open_comments == 0 || language == Language::Wgsl);
            match (character, characters.peek()) {
                ('/', Some('/')) if !is_in_string && open_comments == 0 => break,
                ('/', Some('*')) if may_open => open_comments += 1,
                ('*', Some('/')) if open_comments > 0 => open_comments -= 1,
                _ if open_comments > 0 => continue,
                _ => {
                    is_in_string ^= character == '"';
                    code.push(character);
                    continue;
                }
            }
            characters.next();
            code.push(' ');
        }
        code.push('\n');
    }
    code
}

/// Those outside the preprocessor's lines.
pub(super) fn code_tokens(code: &str) -> Vec<&str> {
    code.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(tokens).collect()
}

/// Words, and each other character by itself.
pub(super) fn tokens(mut line: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| c.is_whitespace() || c.is_ascii_punctuation() && c != '_';
    std::iter::from_fn(move || {
        line = line.trim_start();
        let first = line.chars().next()?;
        let len = if ends_word(first) { 1 } else { line.find(ends_word).unwrap_or(line.len()) };
        let (token, rest) = line.split_at(len);
        line = rest;
        Some(token)
    })
}

fn wgsl(tokens: &[&str]) -> Outline {
    let mut outline = Outline::default();
    let (mut stage, mut id) = (None, None);
    let constants = simple_constants(tokens);
    for at in 0..tokens.len() {
        match tokens[at..] {
            ["@", "id", "(", word, ")" | ",", ..] => id = integer(constants.get(word).unwrap_or(&word)),
            ["@", attribute, ..] => stage = ShaderStage::of_word(attribute).or(stage),
            ["fn", name, ..] => {
                let entry = stage.take().map(|stage| Entry { name: name.to_owned(), stage: Stated::Declared(stage) });
                outline.entries.extend(entry);
            }
            ["override", name, ..] => outline.overrides.push(Override { name: name.to_owned(), id: id.take() }),
            _ => {}
        }
    }
    outline
}

/// The module's constants whose value is a single word.
fn simple_constants<'a>(tokens: &[&'a str]) -> FxHashMap<&'a str, &'a str> {
    let (mut constants, mut depth) = (FxHashMap::default(), 0);
    for at in 0..tokens.len() {
        match tokens[at..] {
            ["{", ..] => depth += 1,
            ["}", ..] => depth -= 1,
            ["const", name, "=", value, ";", ..] | ["const", name, ":", _, "=", value, ";", ..] if depth == 0 => {
                constants.insert(name, value);
            }
            _ => {}
        }
    }
    constants
}

fn integer(literal: &str) -> Option<u32> {
    let digits = literal.trim_end_matches(['i', 'u']).to_lowercase();
    match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => digits.parse().ok(),
    }
}

fn glsl_main(tokens: &[&str]) -> Option<Entry> {
    let stage = if tokens.iter().any(|token| token.starts_with("local_size_")) {
        ShaderStage::Compute
    } else if tokens.contains(&"EmitVertex") {
        ShaderStage::Geometry
    } else if tokens.contains(&"gl_Position") {
        ShaderStage::Vertex
    } else {
        ShaderStage::Fragment
    };
    let has_main = tokens.windows(2).any(|pair| pair == ["main", "("]);
    has_main.then(|| Entry { name: "main".into(), stage: Stated::Implied(stage) })
}

fn hlsl_entries(tokens: &[&str]) -> Vec<Entry> {
    // The branches of an `#if` may each define the function.
    let mut entries = IndexMap::new();
    let (mut depth, mut head_start) = (0usize, 0);
    for (at, &token) in tokens.iter().enumerate() {
        match token {
            "{" if depth == 0 => {
                entries.extend(hlsl_entry(&tokens[head_start..at]).map(|entry| (entry.name.clone(), entry)));
                depth = 1;
            }
            "{" => depth += 1,
            "}" => (depth, head_start) = (depth.saturating_sub(1), at + 1),
            ";" => head_start = at + 1,
            _ => {}
        }
    }
    entries.into_values().collect()
}

/// `head` is all that stands before a body: `[numthreads(8, 8, 1)] void blur(uint3 id : SV_DispatchThreadID)`.
fn hlsl_entry(head: &[&str]) -> Option<Entry> {
    let mut open_brackets = 0;
    let parameters_start = head.iter().position(|&token| {
        open_brackets += i32::from(token == "[") - i32::from(token == "]");
        token == "(" && open_brackets == 0
    })?;
    let (&name, attributes) = head[..parameters_start].split_last()?;
    let result = head.rsplit(|&token| token == ")").next()?;
    let has = |tokens: &[&str], start: &str| tokens.iter().any(|token| token.to_lowercase().starts_with(start));

    let declared = attributes.windows(4).find_map(|tokens| match tokens {
        ["shader", "(", "\"", stage] => ShaderStage::of_word(stage),
        _ => None,
    });
    let signs = [
        (has(attributes, "outputtopology") && has(attributes, "numthreads"), ShaderStage::Mesh),
        (has(attributes, "numthreads"), ShaderStage::Compute),
        (has(attributes, "maxvertexcount"), ShaderStage::Geometry),
        (attributes.contains(&"domain"), ShaderStage::Tessellation),
        (has(head, "sv_target") || has(head, "sv_depth"), ShaderStage::Fragment),
        (has(result, "sv_position") || has(head, "sv_vertexid"), ShaderStage::Vertex),
    ];
    let implied = signs.into_iter().find_map(|(is_there, stage)| is_there.then_some(stage));
    let stage = match (declared, implied.or_else(|| stage_in_name(name))) {
        (Some(stage), _) => Stated::Declared(stage),
        (None, Some(stage)) => Stated::Implied(stage),
        (None, None) if name == "main" => Stated::Nothing,
        (None, None) => return None,
    };
    Some(Entry { name: name.to_owned(), stage })
}

/// `VSMain`, `main_ps`, `vertexMain`, and the few names that are entry points by custom.
fn stage_in_name(name: &str) -> Option<ShaderStage> {
    let lower_case = name.to_lowercase();
    match lower_case.strip_prefix("main").or(lower_case.strip_suffix("main")) {
        Some(rest) => ShaderStage::of_word(rest.trim_matches('_')),
        None => ShaderStage::of_word(name).filter(|_| ["VS", "PS", "CS", "vert", "frag"].contains(&name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(text: &str, language: Language) -> Vec<String> {
        Outline::of(text, language).entries.iter().map(|entry| format!("{} {:?}", entry.name, entry.stage)).collect()
    }

    #[test]
    fn wgsl_is_read_past_nested_comments() {
        let text = "/* /* */ @vertex fn old() {} */ @id(7u) override gain = 1.0; override größe: u32;
            fn helper() {} @compute // @fragment\n@workgroup_size(1) fn step() {}";
        assert_eq!(entries(text, Language::Wgsl), ["step Declared(Compute)"]);
        let overrides = [Override { name: "gain".into(), id: Some(7) }, Override { name: "größe".into(), id: None }];
        assert_eq!(Outline::of(text, Language::Wgsl).overrides, overrides);
    }

    #[test]
    fn comments_say_nothing_of_a_glsl_stage() {
        let text = "// gl_Position\n/* local_size_x /* */ void main() {}";
        assert_eq!(entries(text, Language::Glsl), ["main Implied(Fragment)"]);
        assert_eq!(entries("void main () { gl_Position = vec4(0); }", Language::Glsl), ["main Implied(Vertex)"]);
        assert!(entries("float domain(float x) { return x; } // void main() {}", Language::Glsl).is_empty());
    }

    #[test]
    fn hlsl_entry_points_are_told_from_other_functions() {
        let text = r#"
            struct Varying { float4 position : SV_Position; };
            cbuffer Frame : register(b0) { float time; }
            float compute(float x[2]) { if (x[0] > 0) { return 1; } return 0; }
            Varying VSMain(float3 at : POSITION) { }
            float4 shade(Varying v, float4 p : SV_Position) : SV_TARGET0 { }
            [RootSignature("CBV(b0)")] [numthreads(8, 1, 1)] void step() { }
            [shader("closesthit")] void hit() { }
            Varying main() { }"#;
        let expected = [
            "VSMain Implied(Vertex)",
            "shade Implied(Fragment)",
            "step Implied(Compute)",
            "hit Declared(Ray)",
            "main Nothing",
        ];
        assert_eq!(entries(text, Language::Hlsl), expected);
    }
}
