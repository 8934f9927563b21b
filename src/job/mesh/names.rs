//! Tells from the name of a shader's input which attribute it means.

use super::attribute::Attribute;

/// Words that say only that this is an input of a vertex shader, or that it is not yet transformed.
const FILLERS: &[&str] = &[
    "a",
    "at",
    "att",
    "attr",
    "attrib",
    "attribute",
    "i",
    "in",
    "input",
    "v",
    "va",
    "vin",
    "vs",
    "vsin",
    "vert",
    "vertex",
    "vtx",
    "var",
    "param",
    "m",
    "mesh",
    "model",
    "local",
    "obj",
    "object",
    "os",
    "space",
    "modelspace",
];

pub(super) fn meaning(input_name: &str) -> Option<Attribute> {
    let mut path = input_name.rsplit('.').map(words);
    let mut words = path.next()?;
    // A struct may have any name, but the members of `instance` are not the mesh's.
    if path.flatten().any(|word| matches!(word.as_str(), "inst" | "instance")) {
        return None;
    }
    let set = words.pop_if(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    words.retain(|word| !FILLERS.contains(&word.as_str()));
    match (of_words(&words.concat())?, set.as_deref()) {
        (attribute, None | Some("0")) => Some(attribute),
        (Attribute::Uv, Some("1")) => Some(Attribute::Uv1),
        // In three.js, Godot and Babylon.js, the set after `uv` has been `uv2`. Nobody counts TEXCOORD from 1.
        (Attribute::Uv, Some("2")) if words == ["uv"] => Some(Attribute::Uv1),
        _ => None,
    }
}

/// The words come joined, so that `TexCoord` is the same as `TEXCOORD`.
fn of_words(joined: &str) -> Option<Attribute> {
    Some(match joined {
        "position" | "positions" | "pos" => Attribute::Position,
        "normal" | "normals" | "norm" | "nrm" | "nrml" | "nor" => Attribute::Normal,
        "uv" | "uvs" | "uvcoord" | "uvcoords" | "st" | "tc" | "tex" | "texuv" | "texcoord" | "texcoords"
        | "texturecoord" | "texturecoords" | "texturecoordinate" | "texturecoordinates" => Attribute::Uv,
        "color" | "colors" | "colour" | "colours" | "col" | "clr" => Attribute::Color,
        "tangent" | "tangents" | "tang" | "tan" => Attribute::Tangent,
        "joint" | "joints" | "jointindex" | "jointindices" | "jointid" | "jointids" | "bones" | "boneindex"
        | "boneindices" | "boneid" | "boneids" | "blendindices" | "skinindex" | "skinindices" => Attribute::Joints,
        "weight" | "weights" | "jointweight" | "jointweights" | "boneweight" | "boneweights" | "blendweight"
        | "blendweights" | "skinweight" | "skinweights" => Attribute::Weights,
        _ => return None,
    })
}

/// Splits at punctuation, around numbers and where the case changes: `inUVCoord_0` is `in`, `uv`, `coord`, `0`.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_alphanumeric()) {
        let letters: Vec<char> = part.chars().collect();
        let starts_word = |at: usize| {
            let (before, letter) = (letters[at - 1], letters[at]);
            // The plural in `UVs` starts no word.
            let goes_on = letters.get(at + 1).is_some_and(|next| next.is_lowercase()) && letters[at + 1..] != ['s'];
            before.is_numeric() != letter.is_numeric() || letter.is_uppercase() && (before.is_lowercase() || goes_on)
        };
        let mut start = 0;
        for end in (1..=letters.len()).filter(|&end| end == letters.len() || starts_word(end)) {
            words.push(String::from_iter(&letters[start..end]).to_lowercase());
            start = end;
        }
    }
    words
}
