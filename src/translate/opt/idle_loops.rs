//! Drops loops that leave nothing behind and are sure to end.
//!
//! Tint guards a loop that may be endless with a 64-bit counter. Such a loop does end, but only in theory if it is run.
//! A loop that isn't known to end is kept, so that it runs out of budget as it should.

use rustc_hash::FxHashMap;

use super::liveness::Liveness;
use crate::listing::{Math, Op, Type};
use crate::translate::ir::{BlockKind, Expr, Kind, Label, Program, Run, Statement, VariableId};

const LONGEST_BODY: usize = 16;
const MOST_COST: u32 = 64;

/// Returns whether it dropped any.
pub(super) fn run(program: &mut Program, liveness: &Liveness) -> bool {
    list(&mut program.body, liveness)
}

fn list(body: &mut Vec<Statement>, liveness: &Liveness) -> bool {
    let before = body.len();
    body.retain(|statement| match &statement.kind {
        Kind::Block { label, kind: BlockKind::Loop, body } if body.len() <= LONGEST_BODY => {
            let is_live = |run: Run| liveness.after[label.index()].get(liveness.key(run.variable)) != 0;
            body.iter().filter_map(Statement::target).any(is_live)
                || Round::of(body, *label).is_none_or(|it| !it.ends())
        }
        _ => true,
    });
    let mut has_dropped = body.len() < before;
    for inner in body.iter_mut().flat_map(Statement::bodies_mut) {
        has_dropped |= list(inner, liveness);
    }
    has_dropped
}

/// One round of a loop that only assigns scalars and vectors and tests whether to leave, in terms of the values at its head.
#[derive(Default)]
struct Round {
    slots: FxHashMap<(VariableId, u32), Expr>,
    /// The last assignment, whose value a read of just those slots gets in one piece.
    last: Option<(Run, Expr)>,
    exits: Vec<Expr>,
}

impl Round {
    fn of(body: &[Statement], label: Label) -> Option<Self> {
        let mut round = Self::default();
        for statement in body {
            let mut value = statement.expressions().next().filter(|value| !value.has_effect())?.clone();
            value.rewrite(&mut |read| match read {
                Expr::Read(run) => round.read(run),
                other => other,
            });
            match &statement.kind {
                _ if value.cost() > MOST_COST => return None,
                Kind::Assign { target, offset: None, .. } if target.len <= 4 => {
                    for at in 0..target.len {
                        round.slots.insert((target.variable, target.start + at), value.clone().part(at, 1));
                    }
                    round.last = Some((*target, value));
                }
                Kind::If { then, otherwise, .. }
                    if otherwise.is_empty()
                        && matches!(then[..], [Statement { kind: Kind::Exit(left), .. }] if left == label) =>
                {
                    round.exits.push(value);
                }
                _ => return None,
            }
        }
        Some(round)
    }

    fn read(&self, run: Run) -> Expr {
        match &self.last {
            Some((target, value)) if *target == run => value.clone(),
            _ => Expr::concat((0..run.len).map(|at| self.slot(run.part(at, 1)))),
        }
    }

    fn slot(&self, slot: Run) -> Expr {
        self.slots.get(&(slot.variable, slot.start)).cloned().unwrap_or(Expr::Read(slot))
    }

    /// Whether it leaves when a counter of two words has some value. Such a counter takes every value in turn.
    fn ends(&self) -> bool {
        self.exits.iter().any(|exit| {
            let Expr::Reduce(Math::And, test) = exit else { return false };
            let Expr::Apply(equal) = &**test else { return false };
            let [(_, Expr::Read(counter)), (_, Expr::Constant(_))] = equal.values[..] else { return false };
            (equal.op, equal.ty) == (Op::Math(Math::Equal), Type::Int) && counter.len == 2 && self.counts(counter)
        })
    }

    fn counts(&self, counter: Run) -> bool {
        let low = counter.part(0, 1);
        let high = counter.part(1, 1);
        let steps_by = |step: u32, after_wrapping: u32, carry_op: Math| {
            let next = Expr::Read(low).with_word(Math::Add, Type::Int, step);
            let carry =
                next.clone().with_word(Math::Equal, Type::Int, after_wrapping).with_word(Math::And, Type::Int, 1);
            self.slot(low) == next && self.slot(high) == Expr::Read(high).binary(carry_op, Type::Int, carry)
        };
        steps_by(1, 0, Math::Add) || steps_by(u32::MAX, u32::MAX, Math::Sub)
    }
}
