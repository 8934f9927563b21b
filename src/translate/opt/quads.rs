//! Gives a derivative one value where a lane of its quad is off.
//!
//! Such a lane still computes what needs no mask, so it has the right value of whatever comes from before the branch
//! by unmasked steps. It has missed any masked store, and holds what other lanes' branches happened to leave there.
//! An operand that depends on one is filled in from the lanes that are on.

use super::{Divergence, decide_masks};
use crate::listing::{ImageOp, Key, LaneOp, Op, Type};
use crate::translate::ir::{Apply, Dependence, Expr, Kind, Program, Statement, Variable, VariableId, walk, walk_mut};

/// This must run before any pass that heeds names, so that what it fills doesn't depend on them.
pub(super) fn run(program: &mut Program) {
    let first_discard = |body: &[Statement]| body.iter().position(discards).unwrap_or(body.len());
    let (before, after) = program.body.split_at(first_discard(&program.body));
    if !before.iter().filter(|statement| statement.is_construct()).chain(after).any(has_derivative) {
        return;
    }
    let divergence = decide_masks(program);
    let discard = first_discard(&program.body);
    let (before, after) = program.body.split_at_mut(discard);
    while_all_are_on(before, &divergence, &mut program.variables);
    while_some_are_off(after, &mut program.variables);
}

fn while_all_are_on(body: &mut [Statement], divergence: &Divergence, variables: &mut [Variable]) {
    for statement in body {
        if statement.label().is_some_and(|label| divergence.is_divergent(label)) {
            while_some_are_off(std::slice::from_mut(statement), variables);
        } else {
            statement.bodies_mut().for_each(|inner| while_all_are_on(inner, divergence, variables));
        }
    }
}

fn while_some_are_off(body: &mut [Statement], variables: &mut [Variable]) {
    let mut stored_with_mask = Vec::new();
    walk(body, &mut |statement| {
        if let Kind::Assign { target, masked: true, .. } = statement.kind {
            stored_with_mask.push(target.variable);
        }
    });
    let dependence = Dependence::within(body);
    let incomplete = dependence.downstream(stored_with_mask);
    let mut read_when_off: Vec<VariableId> = Vec::new();
    walk_mut(body, &mut |statement| {
        statement.for_each_op_mut(&mut |apply| {
            if !takes_derivative(apply) {
                return;
            }
            let at = differentiated(apply);
            let mut reads = Vec::new();
            let operand = &mut apply.values[at].1;
            operand.for_each_read(&mut |run, _| reads.push(run.variable));
            if reads.iter().any(|variable| incomplete.contains(variable)) {
                *operand = filled(operand.clone());
            } else {
                read_when_off.extend(reads);
            }
        });
    });
    for variable in dependence.upstream(read_when_off) {
        variables[variable.index()].is_read_when_off = true;
    }
}

fn filled(value: Expr) -> Expr {
    Apply::new(Op::Lanes(LaneOp::QuadFill), value.len()).typed(Type::Int, value.len()).value(value).done()
}

fn takes_derivative(apply: &Apply) -> bool {
    match apply.op {
        Op::Lanes(op) => op.is_derivative(),
        Op::Image(ImageOp::Sample) => !apply.values.iter().any(|(key, _)| matches!(key, Some(Key::Lod | Key::Dx))),
        op => op == Op::Image(ImageOp::QueryLod),
    }
}

/// Which of its values a derivative is of: the one that is no option.
fn differentiated(apply: &Apply) -> usize {
    apply.values.iter().position(|(key, _)| key.is_none()).expect("a derivative has an operand")
}

fn has_derivative(statement: &Statement) -> bool {
    statement.expressions().any(|it| it.any_op(&takes_derivative)) || statement.bodies().flatten().any(has_derivative)
}

fn discards(statement: &Statement) -> bool {
    matches!(statement.kind, Kind::Discard) || statement.bodies().flatten().any(discards)
}
