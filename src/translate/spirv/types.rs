//! A module's types, and their shapes in variables and in buffers.

use rspirv::dr::Operand;
use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, FPEncoding, Op, StorageClass};

use super::instruction::{Id, Inst};
use super::module::{ModuleIndex, Target};
use crate::error::{Error, Result, bail, ensure};
use crate::listing::{DataShape, Form, Member, Numbers, Scalar, UniqueNames};
use crate::resource::{Dim, Format, ImageType, Texel};

#[derive(Clone)]
pub(crate) enum Type {
    /// Numbers, and arrays and structs of them, with their shape in a variable.
    Data(DataShape),
    /// With the type that it points at, unless it is untyped.
    Pointer(StorageClass, Option<Id>),
    Image {
        ty: ImageType,
        combined: bool,
    },
    Sampler,
    /// An array of images or samplers.
    Handles,
    /// Void, a function, or a struct that holds more than numbers.
    Other,
}

pub(crate) struct Types<'a, 'm> {
    module: &'a ModuleIndex<'m>,
    types: FxHashMap<Id, Type>,
    laid_out: FxHashMap<(Id, u32, bool), DataShape>,
}

impl<'a, 'm> Types<'a, 'm> {
    pub fn new(module: &'a ModuleIndex<'m>) -> Self {
        Self { module, types: FxHashMap::default(), laid_out: FxHashMap::default() }
    }

    pub fn get(&self, id: Id) -> Result<&Type> {
        self.types.get(&id).ok_or_else(|| Error::invalid(format!("{} is not a type", self.module.stream.id_name(id))))
    }

    /// None for what a variable cannot hold.
    fn shape_if_any(&self, id: Id) -> Result<Option<DataShape>> {
        Ok(match self.get(id)? {
            Type::Data(shape) => Some(shape.clone()),
            Type::Pointer(class, _) if has_addresses(*class) => Some(DataShape::vector(Scalar::Address, 1)),
            _ => None,
        })
    }

    pub fn shape(&self, id: Id) -> Result<DataShape> {
        let name = || self.module.stream.id_name(id);
        match (self.shape_if_any(id)?, self.get(id)?) {
            (Some(shape), _) => Ok(shape),
            (None, Type::Pointer(class, _)) => {
                let message = format!("{} points into {class:?} storage, so it cannot be kept or chosen", name());
                Err(Error::unsupported(message).with_help("run `spirv-opt --legalize-hlsl` first"))
            }
            (None, _) => bail!("{} is not a type of numbers", name()),
        }
    }

    /// The storage class of a pointer type, and what it points at.
    pub fn pointer(&self, id: Id) -> Result<(StorageClass, Option<Id>)> {
        match self.get(id)? {
            Type::Pointer(class, pointee) => Ok((*class, *pointee)),
            _ => bail!("{} is not a pointer type", self.module.stream.id_name(id)),
        }
    }

    /// A pointer that a struct holds to itself is announced before it is defined.
    pub fn declare_forward(&mut self, id: Id) -> Result<()> {
        match self.module.definition(id) {
            Some(pointer) if matches!(pointer.op, Op::TypePointer | Op::TypeUntypedPointerKHR) => {
                self.declare(pointer, None)
            }
            _ => bail!("{} is not a pointer type", self.module.stream.id_name(id)),
        }
    }

    fn numbers(&self, id: Id) -> Result<Numbers> {
        self.shape(id)?.numbers().ok_or_else(|| Error::invalid("the component type is an array or struct"))
    }

    /// `length` is the value of an array's length.
    pub fn declare(&mut self, inst: Inst, length: Option<u32>) -> Result<()> {
        let scalar = |scalar| Type::Data(DataShape::vector(scalar, 1));
        let data = |form| DataShape::new(form).map(Type::Data);
        let ty = match (inst.op, inst.operands) {
            (Op::TypeVoid | Op::TypeFunction, _) => Type::Other,
            (Op::TypeBool, _) => scalar(Scalar::Bool),
            (Op::TypeInt, [Operand::LiteralBit32(bits @ (8 | 16 | 32 | 64)), _]) => {
                let is_signed = inst.literal(1)? != 0;
                scalar(if is_signed { Scalar::Int(*bits as u8) } else { Scalar::Uint(*bits as u8) })
            }
            (Op::TypeFloat, [Operand::LiteralBit32(bits @ (16 | 32 | 64))]) => scalar(Scalar::Float(*bits as u8)),
            (Op::TypeFloat, [Operand::LiteralBit32(16), Operand::FPEncoding(FPEncoding::BFloat16KHR)]) => {
                scalar(Scalar::BFloat)
            }
            (Op::TypeFloat, [_, encoding]) => return Err(self.module.refusal("the kind of float", encoding)),
            (Op::TypeInt | Op::TypeFloat, _) => return Err(Error::unsupported("this kind of number is not supported")),
            (Op::TypeVector, _) => {
                let component = self.numbers(inst.id(0)?)?;
                let rows = inst.literal(1)?;
                if !(2..=4).contains(&rows) && self.module.declares(Capability::LongVectorEXT) {
                    let note = self.module.capability_note(&[Capability::LongVectorEXT]);
                    return Err(Error::unsupported(format!("a vector of {rows} scalars{note} is not supported")));
                }
                ensure!(component.count() == 1 && (2..=4).contains(&rows), "a vector has 2 to 4 scalars");
                Type::Data(DataShape::vector(component.scalar, rows))
            }
            (Op::TypeMatrix, _) => {
                let column = self.numbers(inst.id(0)?)?;
                let columns = inst.literal(1)?;
                let fits = column.scalar.is_float() && column.rows > 1 && column.columns == 1;
                ensure!(fits && (2..=4).contains(&columns), "a matrix has 2 to 4 vectors of floats");
                data(Form::Numbers(Numbers { columns, ..column }))?
            }
            (Op::TypeArray | Op::TypeRuntimeArray, _) => match self.shape_if_any(inst.id(0)?)? {
                // Only an array of buffers can hold run-time arrays, and it has no shape as a whole.
                Some(element) if !element.has_unsized_array() => data(Form::Array { element, length, stride: 0 })?,
                None if matches!(self.get(inst.id(0)?)?, Type::Image { .. } | Type::Sampler) => Type::Handles,
                _ => Type::Other,
            },
            (Op::TypeStruct, _) => {
                let mut names = UniqueNames::default();
                let member = |(id, index): (Id, u32)| {
                    let name = self.module.name((inst.result(), Some(index))).unwrap_or_else(|| format!("_{index}"));
                    let Some(shape) = self.shape_if_any(id)? else { return Ok(None) };
                    Ok(Some(Member { name: names.claim(&name), shape, offset: 0 }))
                };
                let members: Option<Vec<Member>> = inst.ids().zip(0..).map(member).collect::<Result<_>>()?;
                members.map_or(Ok(Type::Other), |members| data(Form::Struct(members)))?
            }
            (Op::TypePointer, [Operand::StorageClass(class), Operand::IdRef(pointee)]) => {
                Type::Pointer(*class, Some(*pointee))
            }
            (Op::TypeUntypedPointerKHR, [Operand::StorageClass(class)]) => Type::Pointer(*class, None),
            (Op::TypeSampler, _) => Type::Sampler,
            (Op::TypeImage, _) => Type::Image { ty: self.image(inst)?, combined: false },
            (Op::TypeSampledImage, _) => match self.get(inst.id(0)?)? {
                Type::Image { ty, .. } => Type::Image { ty: *ty, combined: true },
                _ => bail!("the operand is not an image type"),
            },
            _ => return Err(self.module.unsupported(inst)),
        };
        self.types.insert(inst.result(), ty);
        Ok(())
    }

    fn image(&self, inst: Inst) -> Result<ImageType> {
        let [_, Operand::Dim(dim), _, _, _, _, Operand::ImageFormat(format), ..] = *inst.operands else {
            bail!("an operand is missing");
        };
        let dim = match dim {
            spirv::Dim::Dim1D => Dim::D1,
            spirv::Dim::Dim2D => Dim::D2,
            spirv::Dim::Dim3D => Dim::D3,
            spirv::Dim::DimCube => Dim::Cube,
            spirv::Dim::DimBuffer => Dim::Buffer,
            spirv::Dim::DimSubpassData => Dim::Subpass,
            other => return Err(self.module.refusal("the kind of image", &other.into())),
        };
        let scalar = self.numbers(inst.id(0)?)?.scalar;
        let texel = match scalar {
            Scalar::Float(16 | 32) => Texel::Float,
            Scalar::Int(32 | 64) => Texel::Int,
            Scalar::Uint(32 | 64) => Texel::Uint,
            other => return Err(Error::unsupported(format!("images of {} are not supported", other.name()))),
        };
        let arrayed = inst.literal(3)? != 0;
        let multisampled = inst.literal(4)? != 0;
        let is_flat = matches!(dim, Dim::D2 | Dim::Subpass);
        ensure!(
            (is_flat || !multisampled) && (!arrayed || matches!(dim, Dim::D1 | Dim::D2 | Dim::Cube)),
            "Vulkan has no such image"
        );
        // Only the format tells a listing that texels have 64 bits.
        let format = match (Format::from_spirv(format), scalar) {
            (declared, _) if declared.is_some_and(Format::is_64_bit) => declared,
            (_, Scalar::Int(64)) => Some(Format::R64Sint),
            (_, Scalar::Uint(64)) => Some(Format::R64Uint),
            (declared, _) => declared,
        };
        Ok(ImageType {
            dim,
            arrayed,
            multisampled,
            storage: inst.literal(5)? == 2 && dim != Dim::Subpass,
            texel,
            format,
        })
    }

    /// The shape of a type in a buffer, by its decorations. `member` is the struct member that it is, or is inside.
    pub fn explicit_layout(&mut self, id: Id, member: Target) -> Result<DataShape> {
        let module = self.module;
        let stride = module.number(member, Decoration::MatrixStride);
        let row_major = module.has(member, Decoration::RowMajor);
        let key = (id, stride.unwrap_or(0), row_major);
        if let Some(known) = self.laid_out.get(&key) {
            return Ok(known.clone());
        }
        let plain = self.shape(id)?;
        let inst = module.definition(id).ok_or_else(|| Error::invalid("no such type"))?;
        let missing = |what: &str| module.error_at(inst, format!("this type is in a buffer, but lacks {what}"));
        let shape = DataShape::new(match plain.form() {
            Form::Numbers(numbers) if numbers.columns == 1 => return Ok(plain),
            Form::Numbers(numbers) => Form::Numbers(Numbers {
                stride: stride.ok_or_else(|| missing("a MatrixStride"))?,
                row_major,
                ..*numbers
            }),
            Form::Array { length, .. } => {
                let stride = module.number((id, None), Decoration::ArrayStride).filter(|&stride| stride > 0);
                let stride = stride.ok_or_else(|| missing("an ArrayStride"))?;
                Form::Array { element: self.explicit_layout(inst.id(0)?, member)?, length: *length, stride }
            }
            Form::Struct(members) => {
                let lay_out = |((member, ty), index): ((&Member, Id), u32)| {
                    let offset = module.number((id, Some(index)), Decoration::Offset);
                    let offset = offset.ok_or_else(|| missing("an Offset on each member"))?;
                    Ok(Member {
                        name: member.name.clone(),
                        shape: self.explicit_layout(ty, (id, Some(index)))?,
                        offset,
                    })
                };
                Form::Struct(members.iter().zip(inst.ids()).zip(0..).map(lay_out).collect::<Result<_>>()?)
            }
        })?;
        self.laid_out.insert(key, shape.clone());
        Ok(shape)
    }
}

/// Whether a pointer into this storage can be a value that is known only at run time.
pub(crate) fn has_addresses(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, PhysicalStorageBuffer | StorageBuffer | Workgroup | Uniform | PushConstant)
}

/// Lays a shape out with whole words for each vector and no gaps, as workgroup memory is.
pub(crate) fn packed_layout(shape: &DataShape) -> Result<DataShape> {
    let size = |shape: &DataShape| shape.fixed_bytes().next_multiple_of(4);
    DataShape::new(match shape.form() {
        Form::Numbers(numbers) if numbers.columns == 1 => return Ok(shape.clone()),
        Form::Numbers(numbers) => Form::Numbers(Numbers { stride: numbers.rows * numbers.scalar.bytes(), ..*numbers }),
        Form::Array { element, length, .. } => {
            ensure!(length.is_some(), "a workgroup array needs a length");
            let element = packed_layout(element)?;
            Form::Array { stride: size(&element).max(4), element, length: *length }
        }
        Form::Struct(members) => {
            let mut end = 0u32;
            let place = |member: &Member| {
                let shape = packed_layout(&member.shape)?;
                let offset = end;
                end = end.saturating_add(size(&shape));
                Ok(Member { name: member.name.clone(), shape, offset })
            };
            Form::Struct(members.iter().map(place).collect::<Result<_>>()?)
        }
    })
}

/// Whether two shapes have their numbers in the same places, whatever their names and signs.
pub(crate) fn same_layout(a: &DataShape, b: &DataShape) -> bool {
    match (a.form(), b.form()) {
        (a, b) if std::ptr::eq(a, b) => true,
        (Form::Numbers(a), Form::Numbers(b)) => {
            same_scalar(a.scalar, b.scalar) && *a == Numbers { scalar: a.scalar, ..*b }
        }
        (Form::Array { element, length, stride }, Form::Array { element: other, length: its, stride: step }) => {
            (length, stride) == (its, step) && same_layout(element, other)
        }
        (Form::Struct(a), Form::Struct(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.offset == b.offset && same_layout(&a.shape, &b.shape))
        }
        _ => false,
    }
}

/// Whether two shapes hold the same numbers in the same order, whatever their names, layouts and signs.
pub(crate) fn same_numbers(a: &DataShape, b: &DataShape) -> bool {
    match (a.form(), b.form()) {
        (a, b) if std::ptr::eq(a, b) => true,
        (Form::Numbers(a), Form::Numbers(b)) => {
            (a.rows, a.columns) == (b.rows, b.columns) && same_scalar(a.scalar, b.scalar)
        }
        (Form::Array { element, length, .. }, Form::Array { element: other, length: other_length, .. }) => {
            length == other_length && same_numbers(element, other)
        }
        (Form::Struct(a), Form::Struct(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_numbers(&a.shape, &b.shape))
        }
        _ => false,
    }
}

pub(crate) fn same_scalar(a: Scalar, b: Scalar) -> bool {
    a == b || a.is_integer() && b.is_integer() && a.bits() == b.bits()
}
