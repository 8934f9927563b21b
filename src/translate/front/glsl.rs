//! Extended instructions: GLSL.std.450, in Skia's ops where those can say it.

use spirv::GlslStd450Op as Glsl;

use super::arithmetic::{magnitude, negated};
use super::convert::resized;
use super::fusion::fma;
use super::matrix::{components, determinant, dot};
use super::operands::{Class, Typed, narrowed};
use super::{Data, Translator};
use crate::error::{Error, Result, bail, ensure};
use crate::listing::{Arg, DataShape, Key, LaneOp, Math, Numbers, Op, PortKey, Row, Type};
use crate::translate::ir::{Apply, Expr, Run, VariableId};
use crate::translate::spirv::instruction::Inst;

/// The instructions that are one op on operands of the result's type.
fn direct(op: Glsl) -> Option<(Math, Class)> {
    Some(match op {
        Glsl::Round => (Math::Round, Class::Float),
        Glsl::RoundEven => (Math::Round, Class::Float),
        Glsl::Trunc => (Math::Trunc, Class::Float),
        Glsl::Floor => (Math::Floor, Class::Float),
        Glsl::Ceil => (Math::Ceil, Class::Float),
        Glsl::Sin => (Math::Sin, Class::Float),
        Glsl::Cos => (Math::Cos, Class::Float),
        Glsl::Tan => (Math::Tan, Class::Float),
        Glsl::Asin => (Math::Asin, Class::Float),
        Glsl::Acos => (Math::Acos, Class::Float),
        Glsl::Atan => (Math::Atan, Class::Float),
        Glsl::Sinh => (Math::Sinh, Class::Float),
        Glsl::Cosh => (Math::Cosh, Class::Float),
        Glsl::Tanh => (Math::Tanh, Class::Float),
        Glsl::Asinh => (Math::Asinh, Class::Float),
        Glsl::Acosh => (Math::Acosh, Class::Float),
        Glsl::Atanh => (Math::Atanh, Class::Float),
        Glsl::Atan2 => (Math::Atan2, Class::Float),
        Glsl::Pow => (Math::Pow, Class::Float),
        Glsl::Exp => (Math::Exp, Class::Float),
        Glsl::Log => (Math::Log, Class::Float),
        Glsl::Exp2 => (Math::Exp2, Class::Float),
        Glsl::Log2 => (Math::Log2, Class::Float),
        Glsl::Sqrt => (Math::Sqrt, Class::Float),
        Glsl::InverseSqrt => (Math::InverseSqrt, Class::Float),
        Glsl::FMin => (Math::Min, Class::Float),
        Glsl::FMax => (Math::Max, Class::Float),
        Glsl::NMin => (Math::NMin, Class::Float),
        Glsl::NMax => (Math::NMax, Class::Float),
        Glsl::SmoothStep => (Math::Smoothstep, Class::Float),
        Glsl::SAbs => (Math::Abs, Class::Signed),
        Glsl::SMin => (Math::Min, Class::Signed),
        Glsl::SMax => (Math::Max, Class::Signed),
        Glsl::FindSMsb => (Math::FindMsb, Class::Signed),
        Glsl::UMin => (Math::Min, Class::Unsigned),
        Glsl::UMax => (Math::Max, Class::Unsigned),
        Glsl::FindILsb => (Math::FindLsb, Class::Unsigned),
        Glsl::FindUMsb => (Math::FindMsb, Class::Unsigned),
        _ => return None,
    })
}

fn clamped(ty: Type, [max, min]: [Math; 2], [value, least, most]: [Expr; 3]) -> Expr {
    value.binary(max, ty, least).binary(min, ty, most)
}

impl Translator<'_, '_> {
    pub(super) fn extended(&mut self, inst: Inst) -> Result<Option<Expr>> {
        let Some(set) = self.module.set_of(inst) else { return Ok(None) };
        let (op, inst) = match (set, Glsl::from_u32(inst.literal(1)?)) {
            ("GLSL.std.450", Some(op)) => (op, inst.skip(2)),
            ("NonSemantic.DebugPrintf", _) => return self.printf(inst.skip(2)).map(Some),
            _ => return Err(Error::unsupported(format!("the instruction set {set:?} is not supported"))),
        };
        if let Some(value) = self.packing(op, inst)? {
            return Ok(Some(value));
        }
        if let Some((math, class)) = direct(op) {
            let result = self.result_numbers(inst, class)?;
            let ty = class.ty(result.scalar);
            if ty.slots() == 2 && Row::all(Op::Math(math), ty).next().is_none() {
                bail!("{op:?} doesn't take 64-bit numbers");
            }
            let operands = inst.ids().map(|id| self.like(id, class, result)).collect::<Result<Vec<_>>>()?;
            return Ok(Some(narrowed(Expr::math(math, ty, operands), result.scalar)));
        }
        Ok(Some(match op {
            Glsl::SClamp | Glsl::UClamp | Glsl::SSign => {
                let class = if op == Glsl::UClamp { Class::Unsigned } else { Class::Signed };
                let result = self.result_numbers(inst, class)?;
                let ty = class.ty(result.scalar);
                let count = result.count();
                let operands = if op == Glsl::SSign {
                    [
                        self.like(inst.id(0)?, class, result)?,
                        Expr::integers(ty, u64::MAX, count),
                        Expr::integers(ty, 1, count),
                    ]
                } else {
                    self.all_like(inst, class, result)?
                };
                narrowed(clamped(ty, [Math::Max, Math::Min], operands), result.scalar)
            }
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => self.two_parts(op, inst)?,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                self.interpolate(op, inst)?
            }
            _ => {
                let result = self.result_numbers(inst, Class::Float)?;
                let first = self.typed(inst.id(0)?, Class::Float)?;
                ensure!(
                    first.numbers.scalar == result.scalar,
                    "the result and the operands must have the same kind of float"
                );
                narrowed(self.float_formula(op, inst, first)?, result.scalar)
            }
        }))
    }

    fn float_formula(&mut self, op: Glsl, inst: Inst, Typed { expr: x, numbers, ty }: Typed) -> Result<Expr> {
        let is_square = matches!(op, Glsl::Determinant | Glsl::MatrixInverse);
        ensure!(
            if is_square { numbers.columns == numbers.rows && numbers.rows > 1 } else { numbers.columns == 1 },
            "{op:?} doesn't take that shape"
        );
        let count = numbers.count();
        let all = |number: f64| Expr::reals(ty, number, count);
        let (mul, sub) = (|a: Expr, b| a.binary(Math::Mul, ty, b), |a: Expr, b| a.binary(Math::Sub, ty, b));
        let less = |a: Expr, b| a.binary(Math::Less, ty, b);
        let truncates = self.float_controls.truncates(&self.result_shape(inst)?);
        let mut operand = |at: usize| self.like(inst.id(at)?, Class::Float, numbers);
        let length = |x: Expr| if count == 1 { magnitude(x, ty) } else { dot(ty, x, None).unary(Math::Sqrt, ty) };
        Ok(match op {
            Glsl::FAbs => magnitude(x, ty),
            Glsl::FSign => less(all(0.0), x.clone()).select(all(1.0), less(x, all(0.0)).select(all(-1.0), all(0.0))),
            Glsl::Fract => sub(x.clone(), x.unary(Math::Floor, ty)),
            Glsl::Radians => mul(x, all(1f64.to_radians())),
            Glsl::Degrees => mul(x, all(1f64.to_degrees())),
            Glsl::FClamp => clamped(ty, [Math::Max, Math::Min], [x, operand(1)?, operand(2)?]),
            Glsl::NClamp => clamped(ty, [Math::NMax, Math::NMin], [x, operand(1)?, operand(2)?]),
            Glsl::FMix => Expr::math(Math::Mix, ty, [operand(2)?, x, operand(1)?]),
            Glsl::Step => less(operand(1)?, x).select(all(0.0), all(1.0)),
            Glsl::Fma if truncates => Expr::math(Math::Fma, ty, [x, operand(1)?, operand(2)?]),
            Glsl::Fma => fma(ty, [x, operand(1)?, operand(2)?]),
            Glsl::Ldexp => x.binary(Math::Ldexp, ty, self.words(inst.id(1)?, count)?),
            Glsl::Length => length(x),
            Glsl::Distance => length(sub(x, operand(1)?)),
            Glsl::Normalize => mul(x.clone(), dot(ty, x, None).unary(Math::InverseSqrt, ty).repeated(count)),
            Glsl::Cross => {
                ensure!(count == 3, "Cross takes vectors of 3");
                let y = operand(1)?;
                let term =
                    |first: [u32; 3], second| mul(components(x.clone(), ty, first), components(y.clone(), ty, second));
                sub(term([1, 2, 0], [2, 0, 1]), term([2, 0, 1], [1, 2, 0]))
            }
            Glsl::FaceForward => {
                less(dot(ty, operand(2)?, Some(operand(1)?)), Expr::reals(ty, 0.0, 1)).select(x.clone(), negated(x, ty))
            }
            Glsl::Reflect => {
                let twice = mul(dot(ty, operand(1)?, Some(x.clone())), Expr::reals(ty, 2.0, 1));
                sub(x, mul(operand(1)?, twice.repeated(count)))
            }
            Glsl::Refract => {
                let normal = operand(1)?;
                let eta = self.typed(inst.id(2)?, Class::Float)?;
                ensure!(eta.numbers.count() == 1, "the ratio must be a scalar");
                let ratio = if eta.ty == ty {
                    eta.expr
                } else {
                    eta.expr.unary(if ty == Type::Float { Math::ToFloat } else { Math::ToDouble }, eta.ty)
                };
                self.refract(ty, x, normal, ratio)
            }
            Glsl::Determinant => determinant(&x, ty, numbers.rows, 0, &[0, 1, 2, 3][..numbers.rows as usize]),
            Glsl::MatrixInverse => Apply::new(Op::Math(Math::Inverse), x.len()).typed(ty, numbers.rows).value(x).done(),
            _ => return Err(Error::unsupported(format!("{op:?} is not supported"))),
        })
    }

    fn refract(&mut self, ty: Type, incident: Expr, normal: Expr, ratio: Expr) -> Expr {
        let len = incident.len();
        let count = incident.len() / ty.slots();
        if ty == Type::Float {
            let padded = |vector| Expr::concat([vector, Expr::splat(0, 4 - len)]);
            let apply = Apply::new(Op::Math(Math::Refract), 4).typed(ty, 1);
            return apply.value(padded(incident)).value(padded(normal)).value(ratio).done().part(0, len);
        }
        let mul = |a: &Expr, b: &Expr| a.clone().binary(Math::Mul, ty, b.clone());
        let from_one = |value| Expr::reals(ty, 1.0, 1).binary(Math::Sub, ty, value);
        let cosine = self.kept(dot(ty, normal.clone(), Some(incident.clone())));
        let k = self.kept(from_one(mul(&mul(&ratio, &ratio), &from_one(mul(&cosine, &cosine)))));
        let along = mul(&ratio, &cosine).binary(Math::Add, ty, k.clone().unary(Math::Sqrt, ty));
        let bent = mul(&incident, &ratio.repeated(count)).binary(Math::Sub, ty, mul(&normal, &along.repeated(count)));
        k.binary(Math::Less, ty, Expr::reals(ty, 0.0, 1)).select(Expr::splat(0, len), bent)
    }

    /// `modf` and `frexp`, whose second result goes through a pointer or into a struct.
    fn two_parts(&mut self, op: Glsl, inst: Inst) -> Result<Expr> {
        let Typed { expr: x, numbers, ty } = self.typed(inst.id(0)?, Class::Float)?;
        let pointer = inst.id(1).ok().map(|id| self.pointer(id)).transpose()?;
        let holder = match &pointer {
            Some(pointer) => Some(pointer.shape()?.clone()),
            None => self.result_shape(inst)?.part(1).map(|part| part.shape.clone()),
        };
        let is_modf = matches!(op, Glsl::Modf | Glsl::ModfStruct);
        let fits = |it: &Numbers| {
            it.count() == numbers.count() && if is_modf { it.scalar == numbers.scalar } else { it.scalar.is_integer() }
        };
        let Some(Numbers { scalar, rows, .. }) = holder.and_then(|shape| shape.numbers()).filter(fits) else {
            bail!("the second result of {op:?} has the wrong type");
        };
        let (first, second) = if is_modf {
            let whole = self.kept(x.clone().unary(Math::Trunc, ty));
            // The difference would lose the sign of a zero, and make a NaN of an infinity.
            let signed_zero = x.clone().binary(Math::And, Type::Int, Expr::reals(ty, -0.0, numbers.count()));
            let is_whole = x.clone().binary(Math::Equal, ty, whole.clone());
            (is_whole.select(signed_zero, x.binary(Math::Sub, ty, whole.clone())), whole)
        } else {
            (x.clone().unary(Math::Mantissa, ty), resized(x.unary(Math::Exponent, ty), Type::Int, scalar))
        };
        match pointer {
            Some(pointer) => {
                self.store(&pointer, Data { expr: second, shape: DataShape::vector(scalar, rows) }).map(|()| first)
            }
            None => Ok(Expr::concat([first, second])),
        }
    }

    fn interpolate(&mut self, op: Glsl, inst: Inst) -> Result<Expr> {
        self.only_in_fragments()?;
        let pointer = self.pointer(inst.id(0)?)?;
        let result = self.result_numbers(inst, Class::Float)?;
        let is_input = |&variable: &VariableId| self.program.inputs.iter().any(|(_, run)| run.variable == variable);
        let Some(variable) = pointer.variable().filter(is_input).filter(|_| result.scalar.slots() == 1) else {
            bail!("{op:?} takes an input of 16 or 32-bit floats");
        };
        let offset = (op == Glsl::InterpolateAtOffset).then(|| self.floats(inst.id(1)?, 2)).transpose()?;
        let sample = (op == Glsl::InterpolateAtSample).then(|| self.words(inst.id(1)?, 1)).transpose()?;
        let (offset, sample) = (offset.map(|it| self.kept(it)), sample.map(|it| self.kept(it)));
        // Lanes may index the input differently, so all of it is interpolated.
        let mut ports: Vec<_> = self.program.inputs.iter().filter(|(_, run)| run.variable == variable).collect();
        ports.sort_by_key(|(_, run)| run.start);
        let shape = &self.program.variables[variable.index()].shape;
        let moved = |&(key, run): &(PortKey, Run)| match key {
            PortKey::Location { location, component, .. }
                if shape.cell(run.start).is_some_and(|it| it.scalar.is_interpolated()) =>
            {
                let apply = Apply::new(Op::Lanes(LaneOp::Interpolate), run.len).typed(Type::Float, run.len);
                let apply = apply.arg(Arg::Number(location)).arg(Arg::Number(component));
                apply.option(Key::Offset, offset.clone()).option(Key::Sample, sample.clone()).done()
            }
            _ => Expr::Read(run),
        };
        let all = Expr::concat(ports.into_iter().map(moved).collect::<Vec<_>>());
        let Expr::Read(all) = self.snapshot(all) else { bail!("the input has no slots") };
        pointer.read_from(all)
    }
}
