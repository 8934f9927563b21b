//! Builds composites and takes them apart.

use spirv::Op;

use super::chains::scaled_index;
use super::operands::Class;
use super::{Data, Translator};
use crate::error::{Error, Result, bail, ensure};
use crate::listing::{DataShape, Math, Numbers, Scalar, Type};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types::{same_numbers, same_scalar};

/// A member, element, column or component, and its first slot.
fn child(shape: &DataShape, index: u32) -> Option<(DataShape, u32)> {
    let Some(Numbers { scalar, rows, columns, .. }) = shape.numbers() else {
        return shape.part(index).map(|part| (part.shape.clone(), part.first_slot));
    };
    let (count, inner) = if columns > 1 { (columns, rows) } else { (rows, 1) };
    (count > 1 && index < count).then(|| (DataShape::vector(scalar, inner), index * inner * scalar.slots()))
}

fn descend(shape: &DataShape, indices: Inst) -> Result<(DataShape, u32)> {
    indices.literals()?.into_iter().try_fold((shape.clone(), 0), |(shape, first), index| match child(&shape, index) {
        Some((inner, offset)) => Ok((inner, first + offset)),
        None => bail!("{shape} has no part {index}"),
    })
}

impl Translator<'_, '_> {
    pub(super) fn composite(&mut self, inst: Inst) -> Result<Option<Expr>> {
        Ok(Some(match inst.op {
            Op::Undef => Expr::splat(0, self.result_shape(inst)?.slots()),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                self.of_shape(inst.id(0)?, &self.result_shape(inst)?)?
            }
            Op::CompositeConstruct => self.construct_composite(inst)?,
            Op::CompositeConstructReplicateEXT => {
                let shape = self.result_shape(inst)?;
                let mut parts = (0..).map_while(|index| child(&shape, index));
                let Some((first, _)) = parts.next() else { bail!("{shape} has no parts") };
                ensure!(parts.all(|(part, _)| same_numbers(&part, &first)), "the parts of {shape} are not all alike");
                self.of_shape(inst.id(0)?, &first)?.repeated(shape.slots() / first.slots().max(1))
            }
            Op::CompositeExtract => {
                let whole = self.data(inst.id(0)?)?;
                let (shape, first) = descend(&whole.shape, inst.skip(1))?;
                ensure!(
                    same_numbers(&shape, &self.result_shape(inst)?),
                    "that part is {shape}, not of the result type"
                );
                whole.expr.part(first, shape.slots())
            }
            Op::CompositeInsert => {
                let shape = self.result_shape(inst)?;
                let whole = self.of_shape(inst.id(1)?, &shape)?;
                let (inner, first) = descend(&shape, inst.skip(2))?;
                let part = self.of_shape(inst.id(0)?, &inner)?;
                let end = first + inner.slots();
                Expr::concat([whole.clone().part(0, first), part, whole.part(end, shape.slots() - end)])
            }
            Op::VectorShuffle => self.shuffle(inst)?,
            Op::VectorExtractDynamic => {
                let (vector, numbers) = self.vector(inst.id(0)?)?;
                let index = self.words(inst.id(1)?, 1)?;
                let len = numbers.scalar.slots();
                match (scaled_index(Math::ClampIndex, index, numbers.rows, len), vector) {
                    (Expr::Constant(offset), vector) => vector.part(offset[0], len),
                    (offset, vector) => match self.snapshot(vector) {
                        Expr::Read(run) => Expr::Indexed(run.part(0, len), Box::new(offset)),
                        _ => bail!("the vector has no slots"),
                    },
                }
            }
            Op::VectorInsertDynamic => {
                let (vector, Numbers { scalar, rows, .. }) = self.vector(inst.id(0)?)?;
                let component = self.of_shape(inst.id(1)?, &DataShape::vector(scalar, 1))?;
                let index = scaled_index(Math::ClampIndex, self.words(inst.id(2)?, 1)?, rows, 1);
                let is_chosen =
                    index.repeated(rows).binary(Math::Equal, Type::Int, Expr::Constant((0..rows).collect()));
                is_chosen.select(component.repeated(rows), vector)
            }
            Op::Select => {
                let shape = self.result_shape(inst)?;
                let condition = self.typed(inst.id(0)?, Class::Bool)?;
                let count = condition.numbers.count();
                ensure!(
                    count == 1 || shape.numbers().is_some_and(|it| it.count() == count),
                    "the condition doesn't fit {shape}"
                );
                let yes = self.of_shape(inst.id(1)?, &shape)?;
                let no = self.of_shape(inst.id(2)?, &shape)?;
                if shape.slots() == 0 { yes } else { condition.expr.select(yes, no) }
            }
            Op::Any | Op::All => {
                let truths = self.typed(inst.id(0)?, Class::Bool)?.expr;
                let op = if inst.op == Op::Any { Math::Or } else { Math::And };
                ensure!(
                    self.result_numbers(inst, Class::Bool)? == Numbers::vector(Scalar::Bool, 1),
                    "the result must be a boolean"
                );
                Expr::reduce(op, truths)
            }
            _ => return Ok(None),
        }))
    }

    fn of_shape(&mut self, id: Id, wanted: &DataShape) -> Result<Expr> {
        let Data { expr, shape } = self.data(id)?;
        ensure!(same_numbers(&shape, wanted), "{} is {shape}, but must be {wanted}", self.module.stream.id_name(id));
        Ok(expr)
    }

    fn vector(&mut self, id: Id) -> Result<(Expr, Numbers)> {
        let Data { expr, shape } = self.data(id)?;
        match shape.numbers().filter(|numbers| numbers.columns == 1) {
            Some(numbers) => Ok((expr, numbers)),
            None => bail!("{} is {shape}, but must be a scalar or vector", self.module.stream.id_name(id)),
        }
    }

    /// The operand as components for a vector of this scalar.
    fn components(&mut self, id: Id, scalar: Scalar) -> Result<Expr> {
        let (expr, numbers) = self.vector(id)?;
        ensure!(same_scalar(numbers.scalar, scalar), "{} must be of {}", self.module.stream.id_name(id), scalar.name());
        Ok(expr)
    }

    fn construct_composite(&mut self, inst: Inst) -> Result<Expr> {
        let shape = self.result_shape(inst)?;
        let part = |(id, index)| match (shape.numbers(), child(&shape, index)) {
            (Some(vector), _) if vector.columns == 1 => self.components(id, vector.scalar),
            (_, Some((inner, _))) => self.of_shape(id, &inner),
            _ => bail!("{shape} has fewer parts than this gives"),
        };
        Ok(Expr::concat(inst.ids().zip(0..).map(part).collect::<Result<Vec<_>>>()?))
    }

    fn shuffle(&mut self, inst: Inst) -> Result<Expr> {
        let result = self.result_shape(inst)?.numbers().ok_or_else(|| Error::invalid("the result must be a vector"))?;
        let first = self.components(inst.id(0)?, result.scalar)?;
        let second = self.components(inst.id(1)?, result.scalar)?;
        let len = result.scalar.slots();
        let split = first.len() / len;
        let end = (first.len() + second.len()) / len;
        let indices = inst.skip(2).literals()?;
        ensure!(indices.len() <= 4, "a vector has at most 4 components");
        if let Some(index) = indices.iter().find(|&&index| index >= end && index != u32::MAX) {
            bail!("the two vectors have no component {index}");
        }
        // Components from one vector go together, so that a temporary is read once.
        let source = |index: &u32| (*index >= split, *index == u32::MAX);
        Ok(Expr::concat(indices.chunk_by(|a, b| source(a) == source(b)).map(|run| {
            let slots =
                |base: u32| run.iter().flat_map(|index| (index - base) * len..(index - base + 1) * len).collect();
            match source(&run[0]) {
                (_, true) => Expr::splat(0, run.len() as u32 * len),
                (true, _) => second.clone().pick(slots(split)),
                (false, _) => first.clone().pick(slots(0)),
            }
        })))
    }
}
