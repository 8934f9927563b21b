//! `debugPrintfEXT`.

use super::Translator;
use super::convert::resized;
use super::operands::{Class, Typed};
use crate::error::{Error, Result, ensure};
use crate::listing::{Arg, Key, Math, Op, Scalar, Type, printf};
use crate::translate::ir::{Apply, Expr};
use crate::translate::spirv::instruction::Inst;

impl Translator<'_, '_> {
    pub(super) fn printf(&mut self, inst: Inst) -> Result<Expr> {
        let module = self.module;
        let string = |id| module.definition(id).filter(|it| it.op == spirv::Op::String).map(|it| it.string(0));
        let format = string(inst.id(0)?).ok_or_else(|| Error::invalid("the format must be an OpString"))?;
        let format = printf::with_strings(format, |field| {
            let text = inst.id(1 + field).ok().and_then(string);
            text.ok_or_else(|| Error::invalid(format!("value {} is for a `%s`, and must be an OpString", 1 + field)))
        })?;
        let pieces = printf::parse(&format)?;
        let mut others = inst.ids().zip(0..).filter(|&(id, _)| string(id).is_none());
        let mut values = Vec::new();
        for field in printf::fields(&pieces) {
            let (id, at) =
                others.next().ok_or_else(|| Error::invalid("the format has more fields than there are values"))?;
            let class = self.data(id)?.shape.numbers().map_or(Class::Float, |numbers| Class::of(numbers.scalar));
            let Typed { expr, numbers, ty } = self.typed(id, class)?;
            ensure!(numbers.count() == field.components, "value {at} doesn't have as many components as its field");
            let integer = Scalar::Uint(if field.long { 64 } else { 32 });
            values.push(match (ty, field.long) {
                (Type::Double, false) => expr.unary(Math::ToFloat, ty),
                (Type::Float, true) => expr.unary(Math::ToDouble, ty),
                _ if class == Class::Bool => resized(expr.with_word(Math::And, ty, 1), ty, integer),
                _ => resized(expr, ty, integer),
            });
        }
        let values = Some(Expr::concat(values)).filter(|values| values.len() > 0);
        Ok(Apply::new(Op::Printf, 0).arg(Arg::Text(format.into())).option(Key::Values, values).done())
    }
}
