//! Turns an if whose arms each assign one cheap value to the same slots into a select, as for `?:` and `&&`.

use crate::listing::{Math, Op};
use crate::translate::ir::{Expr, Kind, Program, Run, Statement};

/// What it may cost to compute both values, in vector instructions.
const MOST_COST: u32 = 16;

pub(super) fn run(program: &mut Program) {
    list(&mut program.body);
}

fn list(body: &mut [Statement]) {
    for statement in body {
        statement.bodies_mut().for_each(|inner| list(inner));
        if let Kind::If { condition, then, otherwise, .. } = &statement.kind
            && let Some((target, yes)) = cheap_assignment(then)
            && let Some((other_target, no)) = cheap_assignment(otherwise)
            && target == other_target
            && yes.cost() + no.cost() <= MOST_COST
        {
            statement.kind = Kind::assign(target, condition.clone().select(yes, no));
        }
    }
}

/// Ops such as division stay in their arm: a shader guards them, and a diagnosis must not see what it guards against.
fn cheap_assignment(body: &[Statement]) -> Option<(Run, Expr)> {
    use Math::*;
    let [Statement { kind: Kind::Assign { target, offset: None, value, .. }, place }] = body else { return None };
    let is_harmless = |op| {
        matches!(op, Op::Math(Less | LessEqual | Equal | NotEqual | And | Or | Xor | Shl | Shr | Mix))
            || matches!(op, Op::Math(Add | Sub | Mul | Min | Max | Abs | Floor | Dot | ToFloat | ToInt | ToUint))
    };
    (target.len <= 4 && !value.any_op(&|apply| !is_harmless(apply.op))).then(|| {
        let mut value = value.clone();
        value.leave(place);
        (*target, value)
    })
}
