//! Barriers, and the order that they and atomics put on accesses to memory.
//!
//! A workgroup runs on one thread, and its accesses stay in program order. So only an order between workgroups, in
//! buffers or images, leaves a trace.

use spirv::{MemorySemantics, Op, Scope};

use super::Translator;
use crate::error::Result;
use crate::listing::probe::{Fences, Probe};
use crate::listing::{self, MemoryOp, Stage};
use crate::translate::ir::{Apply, Kind};
use crate::translate::spirv::instruction::{Id, Inst};

const BOTH_WAYS: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const ACQUIRING: MemorySemantics = MemorySemantics::ACQUIRE.union(BOTH_WAYS);
const RELEASING: MemorySemantics = MemorySemantics::RELEASE.union(BOTH_WAYS);
const SHARED_BY_THREADS: MemorySemantics = MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::IMAGE_MEMORY);

impl Translator<'_, '_> {
    pub(super) fn control_barrier(&mut self, inst: Inst) -> Result<()> {
        // Every invocation passes this before any goes on, so one serves to release and to acquire.
        self.order_if(ACQUIRING | RELEASING, inst.id(1)?, inst.id(2)?)?;
        // A subgroup runs in step, and only compute shaders have workgroups to wait for.
        let is_workgroup = self.constant_word(inst.id(0)?)? == Scope::Workgroup as u32;
        if is_workgroup && matches!(self.program.stage, Stage::Compute { .. }) {
            self.emit_barrier(MemoryOp::Barrier);
            let semantics = MemorySemantics::from_bits_retain(self.constant_word(inst.id(2)?)?);
            let is_of_storage =
                semantics.intersects(SHARED_BY_THREADS) && !semantics.contains(MemorySemantics::WORKGROUP_MEMORY);
            if is_of_storage && !self.is_beside(inst, Op::MemoryBarrier) {
                self.probe(Probe::StorageBarrier, []);
            }
        } else {
            self.probe(Probe::SubgroupBarrier, []);
        }
        Ok(())
    }

    pub(super) fn memory_barrier(&mut self, inst: Inst) -> Result<()> {
        self.note_fence(if self.is_beside(inst, Op::ControlBarrier) {
            Fences::BesideBarriers
        } else {
            Fences::Anywhere
        });
        self.order_if(ACQUIRING | RELEASING, inst.id(0)?, inst.id(1)?)
    }

    /// Whether there is such an op in the run of barriers that this one is in. It matters only to a diagnosis.
    fn is_beside(&self, barrier: Inst, op: Op) -> bool {
        /// Enough for each kind of barrier with its line.
        const REACH: usize = 16;
        let module = self.module;
        let is_in_run = |it: &Inst| {
            matches!(it.op, Op::ControlBarrier | Op::MemoryBarrier | Op::Line | Op::NoLine)
                || module.is_non_semantic(*it)
        };
        let before = (0..barrier.index).rev().take(REACH).map(|at| module.inst(at)).take_while(is_in_run);
        let after = module.range(barrier.index + 1..module.stream.instructions.len()).take(REACH).take_while(is_in_run);
        self.prober.is_some() && before.chain(after).any(|it| it.op == op)
    }

    pub(super) fn interlock(&mut self, op: MemoryOp) -> Result<()> {
        self.only_in_fragments().map(|()| self.emit_barrier(op))
    }

    /// Translates an atomic with `access`, between the barriers that its semantics ask for.
    pub(super) fn in_order(&mut self, atomic: Inst, access: fn(&mut Self, Inst) -> Result<()>) -> Result<()> {
        // The second semantics of a compare-exchange is never stronger than this one.
        let (scope, semantics) = (atomic.id(1)?, atomic.id(2)?);
        if MemorySemantics::from_bits_retain(self.constant_word(semantics)?).intersects(ACQUIRING | RELEASING) {
            self.note_fence(Fences::Anywhere);
        }
        if atomic.op != Op::AtomicLoad {
            self.order_if(RELEASING, scope, semantics)?;
        }
        access(self, atomic)?;
        if atomic.op != Op::AtomicStore {
            self.order_if(ACQUIRING, scope, semantics)?;
        }
        Ok(())
    }

    /// Emits a memory barrier if the semantics have one of these orders, and other threads can tell.
    fn order_if(&mut self, orders: MemorySemantics, scope: Id, semantics: Id) -> Result<()> {
        let semantics = MemorySemantics::from_bits_retain(self.constant_word(semantics)?);
        if !semantics.intersects(orders) || !semantics.intersects(SHARED_BY_THREADS) {
            return Ok(());
        }
        if let Some(Scope::CrossDevice | Scope::Device | Scope::QueueFamily) =
            Scope::from_u32(self.constant_word(scope)?)
        {
            self.emit_barrier(MemoryOp::MemoryBarrier);
        }
        Ok(())
    }

    fn emit_barrier(&mut self, op: MemoryOp) {
        self.emit(Kind::Effect(Apply::new(listing::Op::Memory(op), 0).done()));
    }
}
