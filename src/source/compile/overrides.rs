//! WGSL's `override` constants, which are set as specialization constants are, but before the SPIR-V is made.

use super::outline::Override;
use crate::error::{Error, Result};
use crate::listing::{Number, Scalar, SpecConstant};

/// A value for one override.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Given {
    /// What compilers call it: its `@id` if it has one, and else its name.
    pub key: String,
    /// With the widest type of the value's kind, since only a compiler knows the override's own.
    pub constant: SpecConstant,
}

impl Given {
    pub fn number(&self) -> Number {
        self.constant.scalar.decode(self.constant.bits)
    }
}

/// The id that a listing gives the override at this index.
pub(super) fn id(declared: &[Override], index: usize) -> u32 {
    declared[index].id.unwrap_or(SpecConstant::FIRST_MADE_UP_ID + index as u32)
}

/// As for specialization constants, an unknown id is ignored and an unknown name is not.
pub(super) fn is_known(declared: &[Override], key: &str) -> bool {
    key.parse::<u32>().is_ok() || declared.iter().any(|it| it.name == key)
}

/// The last value for each.
pub(super) fn given(declared: &[Override], values: &[(String, Number)]) -> Result<Vec<Given>> {
    if let Some((key, _)) = values.iter().find(|(key, _)| !is_known(declared, key)) {
        let error = Error::invalid(format!("the shader has no override `{key}`"));
        return Err(error.suggesting(key, declared.iter().map(|it| &it.name)));
    }
    let mut given = Vec::new();
    for (index, Override { name, id: own_id }) in declared.iter().enumerate() {
        let id = id(declared, index);
        let Some(&(_, number)) = values.iter().rfind(|(key, _)| key == name || key.parse() == Ok(id)) else { continue };
        let scalar = match number {
            Number::Bool(_) => Scalar::Bool,
            Number::Int(_) => Scalar::Int(64),
            Number::Float(_) | Number::Double(_) => Scalar::Float(64),
        };
        let constant = SpecConstant { id, name: name.clone(), scalar, bits: scalar.encode(number)? };
        given.push(Given { key: own_id.map_or_else(|| name.clone(), |id| id.to_string()), constant });
    }
    Ok(given)
}
