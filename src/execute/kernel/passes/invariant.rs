//! Drops the loop parameters that never change, such as a mask that is saved and restored, and simplifies again.

use super::replay::{Replacements, replay};
use crate::execute::kernel::{Builder, Code};

/// Each round can see through one more level of loops. What deeper nests keep is only slower.
const ROUNDS: usize = 4;

pub(crate) fn without_invariant_params(code: Code) -> Code {
    let replacements = invariant_params(&code);
    if replacements.is_empty() {
        return code;
    }
    let builder = Builder::default();
    replay(&code, &replacements, &builder);
    builder.finish()
}

/// A parameter is invariant if all its arguments, but for itself, are one value.
fn invariant_params(code: &Code) -> Replacements {
    let incoming = code.incoming();
    let mut replacements = Replacements::default();
    for _ in 0..ROUNDS {
        let mut has_changed = false;
        for &param in code.params.iter().flatten() {
            let args = incoming.get(&param).into_iter().flatten();
            let mut others = args.map(|&arg| replacements.resolve(arg)).filter(|&arg| arg != param);
            if !replacements.replaces(param)
                && let Some(first) = others.next()
                && others.all(|other| other == first)
            {
                replacements.insert(param, first);
                has_changed = true;
            }
        }
        if !has_changed {
            break;
        }
    }
    replacements
}
