//! Expressions, loads and stores.

use super::{Id, Writer};
use crate::program::*;

impl Writer {
    pub(super) fn log(&mut self, value: &Expr) {
        let [x, y] = [0, 1].map(|axis| self.value(&Expr::Coordinate(axis)));
        let [zero, width, factor] = [0, self.width, 31].map(|value| self.constant(value));
        let (value, pointer) = (self.value(value), self.pointer("StorageBuffer", Type::Scalar));
        let row = self.define(format!("OpIMul %t1 {y} {width}"));
        let pixel = self.define(format!("OpIAdd %t1 {row} {x}"));
        let word = self.define(format!("OpAccessChain {pointer} %log {zero} {pixel}"));
        let old = self.define(format!("OpLoad %t1 {word}"));
        let scaled = self.define(format!("OpIMul %t1 {old} {factor}"));
        let new = self.define(format!("OpIAdd %t1 {scaled} {value}"));
        self.code.push(format!("OpStore {word} {new}"));
    }

    pub(super) fn load(&mut self, variable: usize) -> Id {
        let (id, _, ty) = &self.variables[variable];
        self.define(format!("OpLoad %t{} {id}", ty.len()))
    }

    fn element(&mut self, variable: usize, index: &Expr) -> Id {
        let (index, (id, class, _)) = (self.value(index), self.variables[variable].clone());
        let pointer = self.pointer(class, Type::Scalar);
        self.define(format!("OpAccessChain {pointer} {id} {index}"))
    }

    pub(super) fn store(&mut self, place: &Place, value: Id, is_new: bool) {
        let pointer = match place {
            Place::Register(register) if is_new => return self.set_new(*register, value),
            Place::Register(register) => return self.registers[*register] = value,
            Place::Scalar(variable) => self.variables[*variable].0.clone(),
            Place::Element(variable, index) => self.element(*variable, index),
        };
        self.code.push(format!("OpStore {pointer} {value}"));
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Id {
        let instruction = match expr {
            Expr::Constant(value) => return self.constant(*value),
            Expr::Uniform(at) => {
                let [zero, at] = [0, *at as u32].map(|value| self.constant(value));
                let pointer = self.pointer("PushConstant", Type::Scalar);
                format!("OpLoad %t1 {}", self.define(format!("OpAccessChain {pointer} %uniforms {zero} {at}")))
            }
            Expr::Coordinate(axis) => {
                let position = self.define("OpLoad %vec4 %position".into());
                format!("OpConvertFToU %t1 {}", self.define(format!("OpCompositeExtract %float {position} {axis}")))
            }
            Expr::Read(Place::Register(register)) => return self.registers[*register].clone(),
            Expr::Read(Place::Scalar(variable)) => return self.load(*variable),
            Expr::Read(Place::Element(variable, index)) => format!("OpLoad %t1 {}", self.element(*variable, index)),
            Expr::Binary(operator, it) => format!("Op{operator:?} %t1 {} {}", self.value(&it[0]), self.value(&it[1])),
            Expr::Slope(op, operand) => {
                let (value, low_bits) = (self.value(operand), self.constant(255));
                let byte = self.define(format!("OpBitwiseAnd %t1 {value} {low_bits}"));
                let number = self.define(format!("OpConvertUToF %float {byte}"));
                format!("OpConvertFToS %t1 {}", self.define(format!("{op} %float {number}")))
            }
            Expr::Select(condition, it) => {
                format!("OpSelect %t1 {} {} {}", self.condition(condition), self.value(&it[0]), self.value(&it[1]))
            }
        };
        self.define(instruction)
    }

    pub(super) fn condition(&mut self, condition: &Condition) -> Id {
        let instruction = match condition {
            Condition::Less(left, right) => format!("OpULessThan %bool {} {}", self.value(left), self.value(right)),
            Condition::Equal(left, right) => format!("OpIEqual %bool {} {}", self.value(left), self.value(right)),
            Condition::Not(inner) => format!("OpLogicalNot %bool {}", self.condition(inner)),
            Condition::Both(it) => format!("OpLogicalAnd %bool {} {}", self.condition(&it[0]), self.condition(&it[1])),
        };
        self.define(instruction)
    }
}
