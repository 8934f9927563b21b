//! What a lane learns from others: derivatives, helper lanes and subgroup operations, for a subgroup of any size.

use rspirv::dr::Operand;
use spirv::{GroupOperation, Op};

use super::Translator;
use super::arithmetic::magnitude;
use super::operands::{Class, narrowed};
use crate::error::{Error, Result, bail, ensure};
use crate::listing::{
    self, Arg, BuiltIn, Combine, Key, LARGEST_SUBGROUP, LaneOp, MaskOp, Math, Numbers, QUAD_LANES, Scalar, Type,
};
use crate::translate::ir::{Apply, Expr, Kind};
use crate::translate::spirv::instruction::{Id, Inst};

fn lanes(op: LaneOp, len: u32) -> Apply {
    Apply::new(listing::Op::Lanes(op), len).typed(Type::Int, len)
}

fn derivative(op: LaneOp, value: Expr) -> Expr {
    lanes(op, value.len()).typed(Type::Float, value.len()).value(value).done()
}

fn own_lane() -> Expr {
    lanes(LaneOp::Index, 1).done()
}

fn size() -> Expr {
    lanes(LaneOp::Size, 1).done()
}

fn first_lane() -> Expr {
    lanes(LaneOp::First, 1).done()
}

/// The two words that a ballot can have bits in, as the four that SPIR-V has.
fn padded_ballot(bits: Apply) -> Expr {
    Expr::concat([Apply { len: 2, ..bits }.done(), Expr::splat(0, 2)])
}

fn shuffled(value: Expr, lane: Expr) -> Expr {
    lanes(LaneOp::Shuffle, value.len()).value(value).value(lane).done()
}

fn group_arithmetic(op: Op) -> Option<(Combine, Class)> {
    Some(match op {
        Op::GroupNonUniformFAdd => (Combine::Add, Class::Float),
        Op::GroupNonUniformFMul => (Combine::Mul, Class::Float),
        Op::GroupNonUniformFMin => (Combine::Min, Class::Float),
        Op::GroupNonUniformFMax => (Combine::Max, Class::Float),
        Op::GroupNonUniformSMin => (Combine::Min, Class::Signed),
        Op::GroupNonUniformSMax => (Combine::Max, Class::Signed),
        Op::GroupNonUniformIAdd => (Combine::Add, Class::Unsigned),
        Op::GroupNonUniformIMul => (Combine::Mul, Class::Unsigned),
        Op::GroupNonUniformUMin => (Combine::Min, Class::Unsigned),
        Op::GroupNonUniformUMax => (Combine::Max, Class::Unsigned),
        Op::GroupNonUniformBitwiseAnd => (Combine::And, Class::Unsigned),
        Op::GroupNonUniformBitwiseOr => (Combine::Or, Class::Unsigned),
        Op::GroupNonUniformBitwiseXor => (Combine::Xor, Class::Unsigned),
        Op::GroupNonUniformLogicalAnd => (Combine::And, Class::Bool),
        Op::GroupNonUniformLogicalOr => (Combine::Or, Class::Bool),
        Op::GroupNonUniformLogicalXor => (Combine::Xor, Class::Bool),
        _ => return None,
    })
}

impl Translator<'_, '_> {
    pub(super) fn demote(&mut self) -> Result<()> {
        self.only_in_fragments()?;
        self.emit(Kind::Effect(Apply::new(listing::Op::Mask(MaskOp::Demote), 0).done()));
        if let Some(is_helper) = self.built_in_input(BuiltIn::HelperInvocation) {
            self.emit(Kind::assign(is_helper, Expr::word(u32::MAX)));
        }
        Ok(())
    }

    pub(super) fn across_lanes(&mut self, inst: Inst) -> Result<Option<Expr>> {
        use LaneOp::*;
        let slopes: &[LaneOp] = match inst.op {
            Op::DPdx | Op::DPdxFine => &[DxFine],
            Op::DPdy | Op::DPdyFine => &[DyFine],
            Op::DPdxCoarse => &[DxCoarse],
            Op::DPdyCoarse => &[DyCoarse],
            Op::Fwidth | Op::FwidthFine => &[DxFine, DyFine],
            Op::FwidthCoarse => &[DxCoarse, DyCoarse],
            Op::IsHelperInvocationEXT => return self.only_in_fragments().map(|()| Some(lanes(IsHelper, 1).done())),
            _ => return self.subgroup(inst),
        };
        self.only_with_quads()?;
        let result = self.result_numbers(inst, Class::Float)?;
        let value = self.like(inst.id(0)?, Class::Float, result)?;
        ensure!(result.scalar.slots() == 1, "doubles have no derivatives");
        let size = |op| magnitude(derivative(op, value.clone()), Type::Float);
        let slope = if let [x, y] = *slopes {
            size(x).binary(Math::Add, Type::Float, size(y))
        } else {
            derivative(slopes[0], value)
        };
        Ok(Some(narrowed(slope, result.scalar)))
    }

    fn subgroup(&mut self, inst: Inst) -> Result<Option<Expr>> {
        if let Some((combine, class)) = group_arithmetic(inst.op) {
            return self.scan(inst, combine, class).map(Some);
        }
        let with = |value: Expr, op: Math, other: Expr| value.binary(op, Type::Int, other);
        let word = |value: Expr, op: Math, bits: u32| value.with_word(op, Type::Int, bits);
        // The instructions of the two older extensions have no scope.
        let lacks_scope =
            matches!(inst.op, Op::SubgroupBallotKHR | Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR)
                || matches!(inst.op, Op::SubgroupAllKHR | Op::SubgroupAnyKHR | Op::SubgroupAllEqualKHR)
                || matches!(inst.op, Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR)
                || inst.op == Op::GroupNonUniformPartitionEXT;
        let inst = if lacks_scope { inst } else { inst.skip(1) };
        let source = match inst.op {
            Op::GroupNonUniformBroadcastFirst | Op::SubgroupFirstInvocationKHR => first_lane(),
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle | Op::SubgroupReadInvocationKHR => {
                self.words(inst.id(1)?, 1)?
            }
            Op::GroupNonUniformShuffleXor => with(own_lane(), Math::Xor, self.words(inst.id(1)?, 1)?),
            Op::GroupNonUniformShuffleUp => with(own_lane(), Math::Sub, self.words(inst.id(1)?, 1)?),
            Op::GroupNonUniformShuffleDown => with(own_lane(), Math::Add, self.words(inst.id(1)?, 1)?),
            Op::GroupNonUniformQuadBroadcast => {
                with(word(own_lane(), Math::And, !3), Math::Or, word(self.words(inst.id(1)?, 1)?, Math::And, 3))
            }
            Op::GroupNonUniformQuadSwap => with(own_lane(), Math::Xor, word(self.words(inst.id(1)?, 1)?, Math::Add, 1)),
            Op::GroupNonUniformRotateKHR => {
                let cluster = inst.id(2).ok().map(|id| self.constant_word(id)).transpose()?;
                let cluster = cluster.map_or(size(), |lanes| size().with_word(Math::Min, Type::Uint, lanes.max(1)));
                let within = self.kept(word(cluster, Math::Sub, 1));
                let moved = with(with(own_lane(), Math::Add, self.words(inst.id(1)?, 1)?), Math::And, within.clone());
                with(with(own_lane(), Math::And, within.complement()), Math::Or, moved)
            }
            _ => return self.vote(inst),
        };
        let value = self.data(inst.id(0)?)?;
        ensure!(value.shape.numbers().is_some(), "the value must be a scalar or vector");
        Ok(Some(shuffled(value.expr, source)))
    }

    fn vote(&mut self, inst: Inst) -> Result<Option<Expr>> {
        let nobody = |truth: Expr| lanes(LaneOp::Any, 1).value(truth).done().complement();
        let in_quad = |combine: Combine, truth: Expr| {
            lanes(LaneOp::Reduce, 1).arg(Arg::Combine(combine)).value(truth).arg(Arg::Number(QUAD_LANES)).done()
        };
        Ok(Some(match inst.op {
            Op::GroupNonUniformElect => first_lane().binary(Math::Equal, Type::Int, own_lane()),
            Op::GroupNonUniformAll | Op::SubgroupAllKHR => nobody(self.condition(inst.id(0)?)?.complement()),
            Op::GroupNonUniformAny | Op::SubgroupAnyKHR => nobody(self.condition(inst.id(0)?)?).complement(),
            Op::GroupNonUniformQuadAllKHR => in_quad(Combine::And, self.condition(inst.id(0)?)?),
            Op::GroupNonUniformQuadAnyKHR => in_quad(Combine::Or, self.condition(inst.id(0)?)?),
            Op::GroupNonUniformAllEqual | Op::SubgroupAllEqualKHR => {
                let value = self.data(inst.id(0)?)?;
                let Some(Numbers { scalar, .. }) = value.shape.numbers() else {
                    bail!("the value must be a scalar or vector")
                };
                let of_first_lane = shuffled(value.expr.clone(), first_lane());
                let differs = of_first_lane.binary(Math::NotEqual, Class::of(scalar).ty(scalar), value.expr);
                nobody(Expr::reduce(Math::Or, differs))
            }
            Op::GroupNonUniformBallot | Op::SubgroupBallotKHR => {
                padded_ballot(lanes(LaneOp::Ballot, 1).value(self.condition(inst.id(0)?)?))
            }
            Op::GroupNonUniformPartitionEXT => {
                let value = self.data(inst.id(0)?)?;
                let Some(Numbers { scalar, rows, columns: 1, .. }) = value.shape.numbers() else {
                    bail!("the value must be a scalar or vector")
                };
                let class = if scalar.is_float() { Class::Float } else { Class::Signed };
                padded_ballot(lanes(LaneOp::Partition, 1).typed(class.ty(scalar), rows).value(value.expr))
            }
            _ => return self.ballot_query(inst),
        }))
    }

    /// The bits of a ballot for the lanes below `end`, which is at most 64.
    fn bits_below(&mut self, ballot: Id, end: Expr) -> Result<Expr> {
        let in_each_word = end.repeated(2).binary(Math::Sub, Type::Int, Expr::Constant([0, 32].into()));
        let counts = self.kept(in_each_word.with_word(Math::Max, Type::Int, 0));
        let some = Expr::splat(u32::MAX, 2).binary(Math::Shl, Type::Int, counts.clone()).complement();
        let below = counts.with_word(Math::Less, Type::Int, 32).select(some, Expr::splat(u32::MAX, 2));
        let bits = self.words(ballot, 2)?.binary(Math::And, Type::Int, below);
        Ok(self.kept(bits))
    }

    fn ballot_query(&mut self, inst: Inst) -> Result<Option<Expr>> {
        let bit = |bits: Expr, lane: Expr| {
            let bit = bits.binary(Math::Shr, Type::Ulong, lane.clone()).part(0, 1).with_word(Math::And, Type::Int, 1);
            let is_there = lane.binary(Math::Less, Type::Uint, size());
            bit.with_word(Math::NotEqual, Type::Int, 0).binary(Math::And, Type::Int, is_there)
        };
        // A word without a bit gives -1, which stays so when 32 is put into it.
        let mut find = |op: Math, ty: Type| {
            let found = self.bits_below(inst.id(0)?, size())?.unary(op, ty);
            Ok::<_, Error>(self.kept(found.binary(Math::Or, Type::Int, Expr::Constant([0, 32].into()))))
        };
        let of_both = |words: Expr, op: Math, ty: Type| words.clone().part(0, 1).binary(op, ty, words.part(1, 1));
        Ok(Some(match inst.op {
            Op::GroupNonUniformBallotFindLSB => of_both(find(Math::FindLsb, Type::Int)?, Math::Min, Type::Uint),
            Op::GroupNonUniformBallotFindMSB => of_both(find(Math::FindMsb, Type::Uint)?, Math::Max, Type::Int),
            Op::GroupNonUniformInverseBallot => bit(self.words(inst.id(0)?, 2)?, own_lane()),
            Op::GroupNonUniformBallotBitExtract => bit(self.words(inst.id(0)?, 2)?, self.words(inst.id(1)?, 1)?),
            Op::GroupNonUniformBallotBitCount => {
                let end = match inst.operands.first() {
                    Some(Operand::GroupOperation(GroupOperation::InclusiveScan)) => {
                        own_lane().with_word(Math::Add, Type::Int, 1)
                    }
                    Some(Operand::GroupOperation(GroupOperation::ExclusiveScan)) => own_lane(),
                    Some(Operand::GroupOperation(GroupOperation::Reduce)) => size(),
                    _ => bail!("the bits of a ballot are counted only by a reduction or a scan"),
                };
                let counts = self.bits_below(inst.id(1)?, end)?.unary(Math::BitCount, Type::Int);
                of_both(self.kept(counts), Math::Add, Type::Int)
            }
            _ => return Ok(None),
        }))
    }

    fn scan(&mut self, inst: Inst, combine: Combine, class: Class) -> Result<Expr> {
        use GroupOperation::*;
        let result = self.result_numbers(inst, class)?;
        let ty = class.ty(result.scalar);
        let value = self.like(inst.id(2)?, class, result)?;
        let Some(&Operand::GroupOperation(operation)) = inst.operands.get(1) else { bail!("the operation is missing") };
        let (op, cluster) = match operation {
            Reduce | PartitionedReduceEXT => (LaneOp::Reduce, Some(LARGEST_SUBGROUP)),
            ClusteredReduce => (LaneOp::Reduce, Some(self.constant_word(inst.id(3)?)?)),
            InclusiveScan | PartitionedInclusiveScanEXT => (LaneOp::InclusiveScan, None),
            ExclusiveScan | PartitionedExclusiveScanEXT => (LaneOp::ExclusiveScan, None),
        };
        let is_partitioned =
            matches!(operation, PartitionedReduceEXT | PartitionedInclusiveScanEXT | PartitionedExclusiveScanEXT);
        let partition = is_partitioned.then(|| self.words(inst.id(3)?, 2)).transpose()?;
        ensure!(cluster.is_none_or(u32::is_power_of_two), "the cluster size must be a power of two");
        let apply = lanes(op, value.len()).typed(ty, result.count()).arg(Arg::Combine(combine)).value(value);
        let mut apply = apply.option(Key::Partition, partition);
        apply.fixed.extend(cluster.map(|size| (None, Arg::Number(size.min(LARGEST_SUBGROUP)))));
        let value = match (result.scalar, class) {
            // The first lane of an exclusive scan gets the identity, which must be that of the narrow type.
            (Scalar::Int(bits @ ..32) | Scalar::Uint(bits @ ..32), Class::Signed) => {
                let most = (1u32 << (bits - 1)) - 1;
                apply.done().with_word(Math::Min, ty, most).with_word(Math::Max, ty, !most)
            }
            _ => apply.done(),
        };
        Ok(narrowed(value, result.scalar))
    }
}
