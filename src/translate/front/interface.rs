//! Variables: which the entry point uses, its resources, and those that are private to it.

use indexmap::IndexSet;
use spirv::{Decoration, Op, StorageClass};

use super::pointer::{Pointer, Root};
use super::{Meaning, Translator, check_size};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::{Binding, BufferKind, Count, DataShape, Form, Resource, ResourceKind, Stage, UniqueNames};
use crate::translate::ir::{Expr, Kind, Role, Statement};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types::{Type, packed_layout, same_numbers};

impl Translator<'_, '_> {
    pub(super) fn pointee(&self, variable: Inst) -> Result<(StorageClass, Id)> {
        match self.types.get(variable.result_type())? {
            Type::Pointer(class, pointee) => Ok((*class, *pointee)),
            _ => bail!("a variable's type must be a pointer"),
        }
    }

    pub(super) fn declare_interface(&mut self, entry: Inst, called: &IndexSet<Id>) -> Result<()> {
        let module = self.module;
        let code = called.iter().flat_map(|id| module.range(module.functions[id].instructions.clone()));
        let mentioned =
            code.filter(|inst| !module.is_non_semantic(*inst)).flat_map(Inst::ids).chain(entry.skip(3).ids());
        let mut used: IndexSet<Id> =
            mentioned.filter(|id| matches!(self.globals.get(id), Some(Meaning::Unused))).collect();
        // A job may set a uniform that the shader declares but doesn't read.
        let needed = used.len();
        if !module.has_several_entry_points() {
            used.extend(module.globals.iter().filter(|inst| inst.op == Op::Variable).map(|inst| inst.result()));
        }
        let mut resources = Vec::new();
        let mut ports = Vec::new();
        for (at, variable) in used.iter().filter_map(|&id| module.definition(id)).enumerate() {
            let located = |error| module.stream.locate(error, variable.index);
            match self.pointee(variable).map_err(located)?.0 {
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
        resources.sort_by(|(a, _), (b, _)| {
            (a.binding.is_none(), a.binding, &a.name).cmp(&(b.binding.is_none(), b.binding, &b.name))
        });
        self.declare_resources(resources)
    }

    fn declare_resources(&mut self, resources: Vec<(Resource, Inst)>) -> Result<()> {
        let shared =
            resources.iter().filter_map(|(it, _)| it.buffer()).filter(|(kind, _)| *kind == BufferKind::Workgroup);
        let shared: u64 = shared.map(|(_, shape)| u64::from(shape.fixed_bytes())).sum();
        if resources.len() > limits::RESOURCES as usize || shared > limits::WORKGROUP_BYTES.into() {
            let count = limits::RESOURCES;
            let bytes = limits::WORKGROUP_BYTES;
            return Err(Error::limit(format!(
                "the shader is past the limits of {count} resources and {bytes} bytes of workgroup memory"
            )));
        }
        let mut names = UniqueNames::default();
        for (mut resource, variable) in resources {
            let type_name = self.module.name((self.pointee(variable)?.1, None));
            let members = resource.root_names();
            let is_plain = |name: &&str| names.is_free(name) && crate::listing::without_subscript(name) == *name;
            let is_block =
                matches!(resource.shape().map(DataShape::form), Some(Form::Struct(members)) if !members.is_empty());
            let is_bound = resource.buffer().is_some_and(|(kind, _)| kind != BufferKind::Workgroup);
            if resource.name.is_empty()
                && is_block
                && is_bound
                && resource.count == Count::Single
                && members.iter().all(is_plain)
            {
                for member in members {
                    names.claim(member);
                }
                resource.type_name = type_name;
            } else {
                let name = Some(resource.name.clone()).filter(|name| !name.is_empty()).or(type_name);
                resource.name = names.claim(name.as_deref().unwrap_or(resource.kind_name()));
            }
            let index = self.program.resources.len() as u32;
            let shape = resource.shape().cloned();
            let root = Root::Resource { index, element: None };
            self.globals.insert(variable.result(), Meaning::Pointer(Pointer::to(root, shape)));
            self.program.resources.push(resource);
        }
        Ok(())
    }

    fn resource(&mut self, variable: Inst) -> Result<Resource> {
        let module = self.module;
        let target = (variable.result(), None);
        let (class, mut id) = self.pointee(variable)?;
        let mut name = module.name(target);
        if class == StorageClass::Workgroup {
            ensure!(matches!(self.program.stage, Stage::Compute { .. }), "only a compute shader has workgroup memory");
            let kind = ResourceKind::Buffer(BufferKind::Workgroup, packed_layout(&self.types.shape(id)?)?);
            return Ok(Resource {
                name: name.unwrap_or_default(),
                type_name: None,
                binding: None,
                count: Count::Single,
                kind,
            });
        }
        let mut count = Count::Single;
        if let Some(array) = module.definition(id).filter(|it| matches!(it.op, Op::TypeArray | Op::TypeRuntimeArray)) {
            count = array.id(1).map_or(Ok(Count::Unbounded), |length| self.constant_word(length).map(Count::Array))?;
            id = array.id(0)?;
        }
        if matches!(count, Count::Array(length) if length > limits::RESOURCES) {
            return Err(Error::limit(format!("an array of resources is past the limit of {}", limits::RESOURCES)));
        }
        let is_read_only = module.has(target, Decoration::NonWritable);
        let kind = match (class, self.types.get(id)?.clone()) {
            (StorageClass::UniformConstant, Type::Sampler) => ResourceKind::Sampler,
            (StorageClass::UniformConstant, Type::Image { ty, combined }) => {
                ResourceKind::Image { ty, combined: combined && !ty.storage, writable: ty.storage && !is_read_only }
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant, Type::Data(plain)) => {
                ensure!(
                    matches!(plain.form(), Form::Struct(_)),
                    "a buffer's type must be a struct, or one array of structs"
                );
                let is_read_only = is_read_only
                    || (0..plain.part_count()).all(|it| module.has((id, Some(it)), Decoration::NonWritable));
                let kind = match class {
                    StorageClass::PushConstant => BufferKind::PushConstant,
                    StorageClass::Uniform if !module.has((id, None), Decoration::BufferBlock) => BufferKind::Uniform,
                    _ if is_read_only => BufferKind::ReadOnly,
                    _ => BufferKind::Storage,
                };
                ensure!(
                    kind != BufferKind::PushConstant || count == Count::Single,
                    "push constants cannot be an array"
                );
                let shape = self.types.explicit_layout(id, (0, None))?;
                ensure!(shape.is_aligned(), "an offset or stride in this block is not a multiple of its numbers' size");
                // Tint names only the struct that it wraps around a variable.
                let wrapper = module.name((id, None)).filter(|_| plain.member("inner").is_some());
                name = name.or_else(|| Some(wrapper?.rsplit_once("_block")?.0.to_owned()));
                ResourceKind::Buffer(kind, shape)
            }
            _ => return Err(Error::unsupported(format!("this type of {class:?} variable is not supported"))),
        };
        let binding =
            match (module.number(target, Decoration::DescriptorSet), module.number(target, Decoration::Binding)) {
                _ if class == StorageClass::PushConstant => None,
                (set, Some(binding)) => Some(Binding { set: set.unwrap_or(0), binding }),
                (_, None) => bail!("this resource has no Binding"),
            };
        Ok(Resource { name: name.unwrap_or_default(), type_name: None, binding, count, kind })
    }

    pub(super) fn initial_value(&mut self, initializer: Option<Id>, shape: &DataShape) -> Result<Expr> {
        let Some(id) = initializer else { return Ok(Expr::splat(0, shape.slots())) };
        match self.globals.get(&id) {
            Some(Meaning::Data(data)) if same_numbers(&data.shape, shape) => Ok(data.expr.clone()),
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
        let value = self.initial_value(variable.id(1).ok(), &shape)?;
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
