//! Loads and stores.

use spirv::Op;

use super::pointer::{Pointer, Root};
use super::{Data, Meaning, Translator, check_size};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::probe::Probe;
use crate::listing::{self, Arg, Count, DataShape, Form, Key, MemoryOp, Scalar, Slots, Space, Type};
use crate::translate::ir::{Apply, Expr, Kind, Run, VariableId};
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::types::same_numbers;

impl Translator<'_, '_> {
    /// Returns whether the instruction is of this family.
    pub(super) fn memory(&mut self, inst: Inst) -> Result<bool> {
        match inst.op {
            Op::Variable | Op::UntypedVariableKHR => {
                self.frame.values.insert(inst.result(), Meaning::Unused);
            }
            Op::Load => self.load_through_pointer(inst)?,
            Op::AtomicLoad => self.in_order(inst, Self::load_through_pointer)?,
            Op::Store => match self.pointer_to(inst.id(0)?, self.type_of(inst.id(1)?))? {
                Pointer { root: Root::Unassigned(variable), .. } => {
                    let array = self.pointer(inst.id(1)?)?;
                    self.frame.values.insert(variable, Meaning::Pointer(array));
                }
                pointer => {
                    let value = self.data(inst.id(1)?)?;
                    self.store(&pointer, value)?;
                }
            },
            Op::CopyMemory => self.copy_memory(inst)?,
            Op::CopyMemorySized => self.copy_bytes(inst)?,
            Op::ArrayLength => {
                let block = self.pointer(inst.id(0)?)?;
                self.array_length_in(block, inst.literal(1)?, inst)?;
            }
            Op::UntypedArrayLengthKHR => {
                let block = self.pointer_to(inst.id(1)?, inst.id(0)?)?;
                self.array_length_in(block, inst.literal(2)?, inst)?;
            }
            Op::ControlBarrier => self.control_barrier(inst)?,
            Op::MemoryBarrier => self.memory_barrier(inst)?,
            Op::BeginInvocationInterlockEXT => self.interlock(MemoryOp::BeginInterlock)?,
            Op::EndInvocationInterlockEXT => self.interlock(MemoryOp::EndInterlock)?,
            Op::AtomicStore
            | Op::AtomicFAddEXT
            | Op::AtomicFMinEXT
            | Op::AtomicFMaxEXT
            | Op::AtomicExchange
            | Op::AtomicCompareExchange
            | Op::AtomicIIncrement
            | Op::AtomicIDecrement
            | Op::AtomicIAdd
            | Op::AtomicISub
            | Op::AtomicSMin
            | Op::AtomicUMin
            | Op::AtomicSMax
            | Op::AtomicUMax
            | Op::AtomicAnd
            | Op::AtomicOr
            | Op::AtomicXor => self.in_order(inst, Self::atomic)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// One of the two pointers may be untyped.
    fn copy_memory(&mut self, inst: Inst) -> Result<()> {
        let (target, source) = (inst.id(0)?, inst.id(1)?);
        let pointee = |id| self.types.pointer(self.type_of(id)).map(|(_, pointee)| pointee);
        let Some(ty) = pointee(target)?.or(pointee(source)?) else { bail!("one of the pointers must have a type") };
        let (to, from) = (self.pointer_to(target, ty)?, self.pointer_to(source, ty)?);
        let value = self.load(&from)?;
        self.store(&to, value)
    }

    fn copy_bytes(&mut self, inst: Inst) -> Result<()> {
        let bytes = self.constant_word(inst.id(2)?).map_err(|_| {
            Error::unsupported("a copy whose size is not a constant (SPV_KHR_untyped_pointers) is not supported")
        })?;
        // Vulkan holds both pointers to the alignment of the widest unit that divides the size.
        let unit = [4, 2].into_iter().find(|&unit| bytes.is_multiple_of(unit)).unwrap_or(1);
        ensure!((1..=limits::VARIABLE_SLOTS).contains(&(bytes / unit)), "{bytes} bytes cannot be copied at once");
        let element = DataShape::vector(Scalar::Uint(8 * unit as u8), 1);
        let units = DataShape::new(Form::Array { element, length: Some(bytes / unit), stride: unit })?;
        let (to, from) = (self.pointer_as(inst.id(0)?, &units)?, self.pointer_as(inst.id(1)?, &units)?);
        let value = self.load(&from)?;
        self.store(&to, value)
    }

    fn array_length_in(&mut self, mut block: Pointer, member: u32, inst: Inst) -> Result<()> {
        let member = block.shape()?.part(member).filter(|it| it.shape.slots() > 0);
        let Some(array) = member.filter(|it| matches!(it.shape.form(), Form::Array { length: None, .. })) else {
            bail!("that member is not an array without a length");
        };
        block.first_slot += array.first_slot;
        let length = self.access(MemoryOp::Length, 1, &Pointer { offset: None, ..block }, 1)?.done();
        let is_long = self.result_shape(inst)?.slots() == 2;
        self.define(inst, if is_long { Expr::concat([length, Expr::word(0)]) } else { length })
    }

    fn load_through_pointer(&mut self, inst: Inst) -> Result<()> {
        match self.pointer_to(inst.id(0)?, inst.result_type())? {
            Pointer { root: Root::Texel { .. }, .. } => self.atomic(inst)?,
            Pointer { shape: Some(shape), .. } if inst.op == Op::AtomicLoad && shape.slots() > 1 => {
                self.atomic(inst)?
            }
            Pointer { root: Root::Resource { index, element }, shape: None, .. } => {
                let handle = self.handle_of(index, element)?;
                self.frame.values.insert(inst.result(), Meaning::Handle(handle));
            }
            pointer => {
                if inst.op == Op::AtomicLoad {
                    self.probe(Probe::Atomically, []);
                }
                let Data { expr, shape } = self.load(&pointer)?;
                ensure!(
                    same_numbers(&shape, &self.result_shape(inst)?),
                    "the pointer points at {shape}, not at the result type"
                );
                self.define(inst, expr)?;
            }
        }
        Ok(())
    }

    pub(super) fn whole(&self, variable: VariableId) -> Run {
        Run { variable, start: 0, len: self.program.variables[variable.index()].shape.slots() }
    }

    /// An op with a result of `len` slots, on `touched` slots of a buffer.
    pub(super) fn access(&mut self, op: MemoryOp, len: u32, pointer: &Pointer, touched: u32) -> Result<Apply> {
        let (index, element, address) = match &pointer.root {
            Root::Resource { index, element } => (*index, element.clone(), None),
            Root::Address(pointee) => (self.view_of(pointee)?, None, Some(pointee.address.clone())),
            _ => bail!("the pointer must point into a buffer"),
        };
        let resource = &self.program.resources[index as usize];
        ensure!(element.is_some() == (resource.count != Count::Single), "an array of buffers needs an index");
        ensure!(
            !matches!(op, MemoryOp::Store | MemoryOp::Atomic) || resource.is_writable(),
            "this buffer is read-only"
        );
        let field = Arg::Slots(Slots { space: Space::Buffer(index), start: pointer.first_slot, len: touched });
        let apply = Apply::new(listing::Op::Memory(op), len).typed(Type::Int, touched).arg(field);
        Ok(apply.option(Key::Address, address).option(Key::Bytes, pointer.offset.clone()).option(Key::Element, element))
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Data> {
        let shape = pointer.shape()?.clone();
        check_size(&shape)?;
        let len = shape.slots();
        let is_uniform = |index: u32| {
            let resource = &self.program.resources[index as usize];
            resource.count == Count::Single && resource.buffer().is_some_and(|(kind, _)| kind.is_uniform())
        };
        let expr = match pointer.root {
            _ if len == 0 => Expr::splat(0, 0),
            Root::Variable(variable) => self.snapshot(pointer.read_from(self.whole(variable))?),
            Root::Resource { index, .. } if pointer.offset.is_none() && is_uniform(index) => {
                Expr::Uniform(Slots { space: Space::Buffer(index), start: pointer.first_slot, len })
            }
            _ => self.access(MemoryOp::Load, len, pointer, len)?.done(),
        };
        Ok(Data { expr, shape })
    }

    pub(super) fn store(&mut self, pointer: &Pointer, value: Data) -> Result<()> {
        let shape = pointer.shape()?;
        let len = value.shape.slots();
        ensure!(same_numbers(shape, &value.shape), "this stores {} through a pointer to {shape}", value.shape);
        self.probe_store(pointer, &value);
        let kind = match pointer.root {
            _ if len == 0 => return Ok(()),
            Root::Variable(variable) => {
                let target = Run { variable, start: pointer.first_slot, len };
                Kind::Assign { target, offset: pointer.offset.clone(), value: value.expr, masked: true }
            }
            _ => Kind::Effect(self.access(MemoryOp::Store, 0, pointer, len)?.value(value.expr).done()),
        };
        self.emit(kind);
        Ok(())
    }
}
