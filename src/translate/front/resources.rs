//! The buffers, images and samplers that variables stand for.

use spirv::{Decoration, Op, StorageClass};

use super::interface::initializer_of;
use super::pointer::{Pointer, Root};
use super::{Meaning, Translator, check_size};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::{
    Binding, BufferKind, Count, DataShape, Form, Member, Resource, ResourceKind, Stage, UniqueNames, WRAPPER,
    without_subscript,
};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types::{Type, packed_layout};

impl Translator<'_, '_> {
    pub(super) fn declare_resources(&mut self, mut resources: Vec<(Resource, Inst)>) -> Result<()> {
        resources.sort_by(|(a, _), (b, _)| {
            (a.binding.is_none(), a.binding, &a.name).cmp(&(b.binding.is_none(), b.binding, &b.name))
        });
        let blocks: Vec<_> = resources.extract_if(.., |(_, variable)| self.is_workgroup_block(*variable)).collect();
        for (resource, variable) in resources {
            self.declare_resource(resource, variable)?;
        }
        self.declare_workgroup_blocks(blocks)?;
        let resources = &self.program.resources;
        let shared = resources.iter().filter_map(Resource::buffer).filter(|(kind, _)| *kind == BufferKind::Workgroup);
        let shared: u64 = shared.map(|(_, shape)| u64::from(shape.fixed_bytes())).sum();
        if resources.len() > limits::RESOURCES as usize || shared > limits::WORKGROUP_BYTES.into() {
            let count = limits::RESOURCES;
            let bytes = limits::WORKGROUP_BYTES;
            return Err(Error::limit(format!(
                "the shader is past the limits of {count} resources and {bytes} bytes of workgroup memory"
            )));
        }
        Ok(())
    }

    fn declare_resource(&mut self, mut resource: Resource, variable: Inst) -> Result<()> {
        let type_name = self.module.name((self.pointee(variable)?.1, None));
        let members = resource.root_names();
        let is_plain = |name: &&str| self.names.is_free(name) && without_subscript(name) == *name;
        let is_block =
            matches!(resource.shape().map(DataShape::form), Some(Form::Struct(members)) if !members.is_empty());
        let is_single_block = is_block && resource.is_set_by_jobs() && resource.count == Count::Single;
        if resource.name.is_empty() && is_single_block && members.iter().all(is_plain) {
            for member in members {
                self.names.claim(member);
            }
            resource.type_name = type_name;
        } else {
            let name = Some(resource.name.clone()).filter(|name| !name.is_empty()).or(type_name);
            resource.name = self.names.claim(name.as_deref().unwrap_or(resource.kind_name()));
        }
        let index = self.program.resources.len() as u32;
        if let Some(prober) = self.prober.as_mut().filter(|_| initializer_of(variable).is_some()) {
            prober.probes.initialized.push(index);
        }
        let root = Root::Resource { index, element: None };
        let shape = match self.pointee(variable)?.0 {
            StorageClass::AtomicCounter => resource.shape().and_then(DataShape::wrapped).map(|counter| counter.shape),
            _ => resource.shape(),
        };
        self.globals.insert(variable.result(), Meaning::Pointer(Pointer::to(root, shape.cloned())));
        self.program.resources.push(resource);
        Ok(())
    }

    fn is_workgroup_block(&self, variable: Inst) -> bool {
        let is_block = |ty| self.module.has((ty, None), Decoration::Block);
        self.pointee(variable).is_ok_and(|(class, ty)| class == StorageClass::Workgroup && is_block(ty))
    }

    /// All of them start at the same place, so several become the members of one struct, each at offset 0.
    fn declare_workgroup_blocks(&mut self, mut blocks: Vec<(Resource, Inst)>) -> Result<()> {
        self.has_workgroup_blocks = !blocks.is_empty();
        if blocks.len() < 2 {
            return blocks.pop().map_or(Ok(()), |(only, variable)| self.declare_resource(only, variable));
        }
        let (mut names, mut members) = (UniqueNames::default(), Vec::new());
        for (block, variable) in &blocks {
            let type_name = self.module.name((self.pointee(*variable)?.1, None));
            let name = Some(block.name.clone()).filter(|name| !name.is_empty()).or(type_name);
            let name = names.claim(name.as_deref().unwrap_or("block"));
            members.extend(block.shape().map(|shape| Member { name, shape: shape.clone(), offset: 0 }));
        }
        let (whole, index) = (DataShape::new(Form::Struct(members))?, self.program.resources.len() as u32);
        for (part, (_, variable)) in (0..).map_while(|member| whole.part(member)).zip(blocks) {
            let start = Pointer::to(Root::Resource { index, element: None }, Some(part.shape.clone()));
            self.globals.insert(variable.result(), Meaning::Pointer(Pointer { first_slot: part.first_slot, ..start }));
        }
        let name = self.names.claim("aliased");
        self.program.resources.push(Resource::unbound(name, ResourceKind::Buffer(BufferKind::Workgroup, whole)));
        Ok(())
    }

    fn workgroup_memory(&mut self, variable: Inst, ty: Id) -> Result<ResourceKind> {
        ensure!(matches!(self.program.stage, Stage::Compute { .. }), "only a compute shader has workgroup memory");
        let shape = match self.is_workgroup_block(variable) {
            true => self.block_layout(ty)?,
            false => packed_layout(&self.types.shape(ty)?)?,
        };
        ensure!(!shape.has_unsized_array(), "a workgroup array needs a length");
        Ok(ResourceKind::Buffer(BufferKind::Workgroup, shape))
    }

    pub(super) fn block_layout(&mut self, ty: Id) -> Result<DataShape> {
        let shape = self.types.explicit_layout(ty, (0, None))?;
        ensure!(shape.is_aligned(), "an offset or stride in this type is not a multiple of its numbers' size");
        Ok(shape)
    }

    pub(super) fn resource(&mut self, variable: Inst) -> Result<Resource> {
        let module = self.module;
        let target = (variable.result(), None);
        let (class, mut id) = self.pointee(variable)?;
        let mut name = module.name(target);
        if class == StorageClass::Workgroup {
            return Ok(Resource::unbound(name.unwrap_or_default(), self.workgroup_memory(variable, id)?));
        }
        if matches!(class, StorageClass::UniformConstant | StorageClass::AtomicCounter)
            && let Type::Data(plain) = self.types.get(id)?.clone()
        {
            return self.outside_blocks(variable, class, &plain);
        }
        let mut count = Count::Single;
        if let Some(array) = module.definition(id).filter(|it| matches!(it.op, Op::TypeArray | Op::TypeRuntimeArray)) {
            count = array.id(1).map_or(Ok(Count::Unbounded), |length| self.constant_word(length).map(Count::Array))?;
            id = array.id(0)?;
        }
        if matches!(count, Count::Array(length) if length > limits::RESOURCE_ELEMENTS) {
            let limit = limits::RESOURCE_ELEMENTS;
            return Err(Error::limit(format!("an array of resources is past the limit of {limit}")));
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
                let shape = self.block_layout(id)?;
                // Tint names only the struct that it wraps around a variable.
                let wrapper = module.name((id, None)).filter(|_| plain.member("inner").is_some());
                name = name.or_else(|| Some(wrapper?.rsplit_once("_block")?.0.to_owned()));
                ResourceKind::Buffer(kind, shape)
            }
            _ => return Err(module.refusal("a variable of this type in the storage class", &class.into())),
        };
        let binding = if class == StorageClass::PushConstant { None } else { Some(self.binding_of(variable)?) };
        Ok(Resource { binding, count, ..Resource::unbound(name.unwrap_or_default(), kind) })
    }

    fn binding_of(&self, variable: Inst) -> Result<Binding> {
        let number = |decoration| self.module.number((variable.result(), None), decoration);
        let Some(binding) = number(Decoration::Binding) else { bail!("this resource has no Binding") };
        Ok(Binding { set: number(Decoration::DescriptorSet).unwrap_or(0), binding })
    }

    /// OpenGL's loose uniforms and atomic counters.
    fn outside_blocks(&mut self, variable: Inst, class: StorageClass, plain: &DataShape) -> Result<Resource> {
        check_size(plain)?;
        let number = |decoration| self.module.number((variable.result(), None), decoration);
        let (shape, name) = (packed_layout(plain)?, self.module.name((variable.result(), None)));
        if class == StorageClass::AtomicCounter {
            let offset = number(Decoration::Offset).unwrap_or(0);
            ensure!(offset.is_multiple_of(4), "an atomic counter's Offset must be a multiple of 4");
            let block = DataShape::new(Form::Struct(vec![Member { name: WRAPPER.into(), shape, offset }]))?;
            let counter =
                Resource::unbound(name.unwrap_or("counter".into()), ResourceKind::Buffer(BufferKind::Storage, block));
            return Ok(Resource { binding: Some(self.binding_of(variable)?), ..counter });
        }
        let name = name.unwrap_or_else(|| format!("uniform_{}", number(Decoration::Location).unwrap_or(0)));
        let value = self.initial_value(initializer_of(variable), plain)?;
        let initial = value.words().filter(|words| words.iter().any(|&word| word != 0)).unwrap_or_default().to_vec();
        Ok(Resource { initial, ..Resource::unbound(name, ResourceKind::Buffer(BufferKind::Uniform, shape)) })
    }
}
