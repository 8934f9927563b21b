//! Makes an entry point call a function, since naga drops those that none does. That call never runs.

use naga::{AddressSpace, Expression, LocalVariable, Module, Span, Statement, TypeInner};

use crate::error::{Error, Result};

pub(super) fn add_to_entry(module: &mut Module, entry: &str, name: &str) -> Result<()> {
    let Some((function, called)) = module.functions.iter().find(|(_, it)| it.name.as_deref() == Some(name)) else {
        let names = module.functions.iter().filter_map(|(_, it)| it.name.as_deref());
        return Err(Error::invalid(format!("there is no function `{name}`")).suggesting(name, names));
    };
    let Some(caller) = module.entry_points.iter_mut().find(|it| it.name == entry).map(|it| &mut it.function) else {
        return Ok(());
    };
    let mut arguments = Vec::new();
    for parameter in &called.arguments {
        let argument = match module.types[parameter.ty].inner {
            TypeInner::Pointer { base, space: AddressSpace::Function } => {
                let variable = LocalVariable { name: None, ty: base, init: None };
                Expression::LocalVariable(caller.local_variables.append(variable, Span::UNDEFINED))
            }
            TypeInner::Pointer { .. } | TypeInner::Image { .. } | TypeInner::Sampler { .. } => {
                let name = parameter.name.as_deref().unwrap_or_default();
                return Err(Error::unsupported(format!(
                    "the parameter `{name}` is not of numbers, so no row can give it"
                )));
            }
            _ => Expression::ZeroValue(parameter.ty),
        };
        arguments.push(caller.expressions.append(argument, Span::UNDEFINED));
    }
    let result =
        called.result.as_ref().map(|_| caller.expressions.append(Expression::CallResult(function), Span::UNDEFINED));
    caller.body.splice(..0, naga::Block::from_vec(vec![Statement::Call { function, arguments, result }]));
    Ok(())
}
