//! Variables: which the entry point uses, and those that are private to it.

use indexmap::IndexSet;
use spirv::{Op, StorageClass};

use super::pointer::{Pointer, Root};
use super::{Meaning, Translator, call, check_size};
use crate::error::{Error, Result, bail};
use crate::listing::{DataShape, Scalar};
use crate::translate::ir::{Expr, Kind, Role, Statement};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types::{Type, same_numbers};

/// The constant that a variable starts with.
pub(super) fn initializer_of(variable: Inst) -> Option<Id> {
    variable.id(if variable.op == Op::UntypedVariableKHR { 2 } else { 1 }).ok()
}

impl Translator<'_, '_> {
    pub(super) fn pointee(&self, variable: Inst) -> Result<(StorageClass, Id)> {
        match self.types.pointer(variable.result_type())? {
            (class, Some(pointee)) => Ok((class, pointee)),
            (class, None) => Ok((class, variable.id(1).or_else(|_| bail!("an untyped variable needs a data type"))?)),
        }
    }

    /// Those that the code of these functions mentions.
    pub(super) fn ids_in(&self, functions: &IndexSet<Id>) -> Vec<Id> {
        functions.iter().flat_map(|&id| self.module.ids_in(id)).collect()
    }

    /// Without an entry point there are no ports.
    pub(super) fn declare_interface(&mut self, entry: Option<Inst>, in_code: Vec<Id>) -> Result<()> {
        let module = self.module;
        let mentioned = in_code.into_iter().chain(entry.into_iter().flat_map(|entry| entry.skip(3).ids()));
        let mut used: IndexSet<Id> =
            mentioned.filter(|id| matches!(self.globals.get(id), Some(Meaning::Unused))).collect();
        // A job may set a uniform that the shader declares but doesn't read.
        let needed = used.len();
        if !module.has_several_entry_points() {
            let is_variable = |inst: &&Inst| matches!(inst.op, Op::Variable | Op::UntypedVariableKHR);
            used.extend(module.globals.iter().filter(is_variable).map(|inst| inst.result()));
        }
        let mut resources = Vec::new();
        let mut ports = Vec::new();
        for (at, variable) in used.iter().filter_map(|&id| module.definition(id)).enumerate() {
            let located = |error| module.stream.locate(error, variable.index);
            match self.pointee(variable).map_err(located)?.0 {
                StorageClass::Input if entry.is_none() && at < needed => {
                    return Err(call::lacks_input(module, variable));
                }
                StorageClass::Input | StorageClass::Output if entry.is_none() => {}
                StorageClass::Input | StorageClass::Output => ports.extend((at < needed).then_some(variable)),
                StorageClass::Private => {}
                _ if at < needed => resources.push((self.resource(variable).map_err(located)?, variable)),
                _ => {
                    let uniforms = self
                        .resource(variable)
                        .ok()
                        .filter(|it| it.buffer().is_some_and(|(kind, _)| kind.is_uniform()));
                    resources.extend(uniforms.map(|resource| (resource, variable)));
                }
            }
        }
        self.declare_ports(ports)?;
        self.declare_resources(resources)
    }

    pub(super) fn initial_value(&mut self, initializer: Option<Id>, shape: &DataShape) -> Result<Expr> {
        let Some(id) = initializer else { return Ok(Expr::splat(0, shape.slots())) };
        match self.globals.get(&id) {
            Some(Meaning::Data(data)) if same_numbers(&data.shape, shape) => Ok(data.expr.clone()),
            // A variable that holds a pointer may start with the address of a global one.
            Some(Meaning::Pointer(pointer)) if shape.numbers().is_some_and(|it| it.scalar == Scalar::Address) => {
                let (pointer, before) = (pointer.clone(), self.out.len());
                let address = self.pointer_as_value(&pointer, self.type_of(id))?.expr;
                self.initializers.extend(self.out.drain(before..));
                Ok(address)
            }
            _ => bail!("the initializer must be a constant of type {shape}"),
        }
    }

    /// Gives a private or function variable its slots and its first value.
    pub(super) fn first_use(&mut self, id: Id) -> Result<Meaning> {
        let Some(variable) = self.module.definition(id) else { bail!("no such variable") };
        self.local(variable).map_err(|error| self.module.stream.locate(error, variable.index))
    }

    fn local(&mut self, variable: Inst) -> Result<Meaning> {
        let (_, pointee) = self.pointee(variable)?;
        let id = variable.result();
        let is_global = self.globals.contains_key(&id);
        if !is_global && matches!(self.types.get(pointee)?, Type::Handles) {
            return Ok(Meaning::Pointer(Pointer::to(Root::Unassigned(id), None)));
        }
        if let Type::Image { .. } | Type::Sampler | Type::Handles = self.types.get(pointee)? {
            return Err(Error::unsupported("an image or sampler in a variable is not supported")
                .with_help("run `spirv-opt --legalize-hlsl` first"));
        }
        let shape = self.types.shape(pointee)?;
        let name = self.module.name((id, None));
        check_size(&shape)?;
        let role = if name.is_some() { Role::Named } else { Role::Temporary };
        let run = self.new_variable(name, role, &shape);
        let value = match initializer_of(variable) {
            None if self.prober.is_some() && run.len > 0 => Expr::unwritten(run.len),
            initializer => self.initial_value(initializer, &shape)?,
        };
        self.weight += run.len as usize / 8;
        let statement = Statement { kind: Kind::assign(run, value), place: self.place.clone() };
        let pointer = Meaning::Pointer(Pointer::to(Root::Variable(run.variable), Some(shape)));
        if is_global {
            self.initializers.push(statement);
            self.globals.insert(id, pointer.clone());
        } else {
            self.frame.initializers.push(statement);
            self.frame.values.insert(id, pointer.clone());
        }
        Ok(pointer)
    }
}
