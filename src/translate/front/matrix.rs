//! Products of vectors and matrices, and determinants.

use spirv::Op;

use super::Translator;
use super::operands::{Class, Typed, narrowed};
use crate::error::{Result, ensure};
use crate::listing::{self, Math, Numbers, Scalar, Type};
use crate::translate::ir::{Apply, Expr};
use crate::translate::spirv::instruction::Inst;

/// The components of a value in another order.
pub(super) fn components(value: Expr, ty: Type, order: impl IntoIterator<Item = u32>) -> Expr {
    value.pick(order.into_iter().flat_map(|component| component * ty.slots()..(component + 1) * ty.slots()).collect())
}

/// The dot product of one vector with itself, or of two. Scalars count as vectors.
pub(super) fn dot(ty: Type, a: Expr, b: Option<Expr>) -> Expr {
    if a.len() == ty.slots() {
        return a.clone().binary(Math::Mul, ty, b.unwrap_or(a));
    }
    Expr::math(Math::Dot, ty, [a].into_iter().chain(b))
}

/// The determinant of the square part of a matrix that these columns and rows make, by its first column.
pub(super) fn determinant(matrix: &Expr, ty: Type, size: u32, column: u32, rows: &[u32]) -> Expr {
    let entry = |row: u32| components(matrix.clone(), ty, [column * size + row]);
    let term = |at: usize| {
        let others = [&rows[..at], &rows[at + 1..]].concat();
        entry(rows[at]).binary(Math::Mul, ty, determinant(matrix, ty, size, column + 1, &others))
    };
    if let [only] = rows {
        return entry(*only);
    }
    let mut sum = term(0);
    for index in 1..rows.len() {
        let sign = if index % 2 == 0 { Math::Add } else { Math::Sub };
        sum = sum.binary(sign, ty, term(index));
    }
    sum
}

impl Translator<'_, '_> {
    pub(super) fn matrix(&mut self, inst: Inst) -> Result<Option<Expr>> {
        use Op::*;
        let is_product = matches!(inst.op, MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix);
        if !is_product && !matches!(inst.op, VectorTimesScalar | MatrixTimesScalar | Dot | OuterProduct | Transpose) {
            return Ok(None);
        }
        let result = self.result_numbers(inst, Class::Float)?;
        let Typed { expr: a, numbers: left, ty } = self.typed(inst.id(0)?, Class::Float)?;
        let widens = inst.op == Dot && (left.scalar, result.scalar) == (Scalar::BFloat, Scalar::Float(32));
        ensure!(result.scalar == left.scalar || widens, "the result and the operands must have the same kind of float");
        let mut second = |rows, columns| self.like(inst.id(1)?, Class::Float, Numbers { rows, columns, ..left });
        let value = match inst.op {
            Transpose => {
                ensure!(
                    (result.rows, result.columns) == (left.columns, left.rows),
                    "the result doesn't have the transposed size"
                );
                return Ok(Some(components(
                    a,
                    ty,
                    (0..left.count()).map(|at| at % result.rows * left.rows + at / result.rows),
                )));
            }
            VectorTimesScalar | MatrixTimesScalar => a.binary(Math::Mul, ty, second(1, 1)?.repeated(left.count())),
            Dot => {
                let b = second(left.rows, 1)?;
                ensure!(left.columns == 1, "the operands must be vectors");
                dot(ty, a.clone(), Some(b).filter(|b| *b != a))
            }
            OuterProduct => {
                ensure!(left.count() == result.rows, "the first vector must be a column of the result");
                let columns =
                    components(second(result.columns, 1)?, ty, (0..result.count()).map(|at| at / result.rows));
                a.repeated(result.columns).binary(Math::Mul, ty, columns)
            }
            MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix => {
                // A vector on the left is a matrix of one row.
                let (rows, inner) =
                    if inst.op == VectorTimesMatrix { (1, left.count()) } else { (left.rows, left.columns) };
                let columns = if inst.op == VectorTimesMatrix { result.count() } else { result.columns };
                ensure!(
                    (2..=4).contains(&inner) && rows * columns == result.count(),
                    "the sizes don't fit a matrix product"
                );
                let product = Apply::new(listing::Op::Math(Math::MatrixMultiply), result.count() * ty.slots());
                product.typed(ty, inner).value(a).value(second(inner, columns)?).done()
            }
            _ => return Ok(None),
        };
        Ok(Some(narrowed(value, result.scalar)))
    }
}
