//! Finds the branches that lanes may take apart, and the stores that then need a mask.
//!
//! A store needs one only if a lane that is off waits at a place where the variable is live. A variable is the same in
//! every lane if all its stores are of such values and need no mask. Each answer feeds the other, so both start
//! optimistic and are weakened until nothing changes.

use super::liveness::Liveness;
use crate::listing::{Arg, MemoryOp, MoveOp, Op, Resource, Space};
use crate::translate::ir::slot_set::{SlotSet, slot_bits};
use crate::translate::ir::{Expr, Kind, Label, Program, Statement, Variable, VariableId, for_each_exit_from};

/// After this many rounds every variable is taken to vary, which keeps the time linear.
const OPTIMISTIC_ROUNDS: usize = 24;

pub(crate) struct Divergence {
    /// By label: an if or switch whose condition differs between lanes.
    pub varies: Vec<bool>,
    /// By label: a switch or block that some lanes may leave while others stay.
    pub left_apart: Vec<bool>,
    liveness: Liveness,
}

impl Divergence {
    /// Whether lanes may part in the construct.
    pub fn is_divergent(&self, label: Label) -> bool {
        self.varies[label.index()] || self.left_apart[label.index()]
    }

    /// Tells the variables that are live at some place that the list has an exit to.
    pub fn live_at_exits(&self, body: &[Statement]) -> impl Fn(VariableId) -> bool + use<'_> {
        let mut live = self.liveness.nothing();
        for_each_exit_from(body, &mut |label| live.merge(&self.liveness.after[label.index()]));
        move |variable| live.get(self.liveness.key(variable)) != 0
    }
}

pub(super) fn analyze(program: &mut Program, liveness: Liveness) -> Divergence {
    let labels = program.labels as usize;
    let count = program.variables.len();
    let mut pass = Pass {
        variables: &program.variables,
        resources: &program.resources,
        liveness: &liveness,
        varies: vec![false; labels],
        left_apart: vec![false; labels],
        varying: vec![false; count],
        needed_by_waiting: liveness.nothing(),
        splits_at_entry: vec![0; labels],
        splits: 0,
        changed: false,
    };
    for (_, run) in &program.inputs {
        pass.varying[run.variable.index()] = true;
    }
    for round in 1.. {
        if round == OPTIMISTIC_ROUNDS {
            pass.varying.fill(true);
        }
        pass.list(&mut program.body);
        if !std::mem::take(&mut pass.changed) {
            break;
        }
    }
    Divergence { varies: pass.varies, left_apart: pass.left_apart, liveness }
}

struct Pass<'a> {
    variables: &'a [Variable],
    resources: &'a [Resource],
    liveness: &'a Liveness,
    varies: Vec<bool>,
    left_apart: Vec<bool>,
    varying: Vec<bool>,
    /// The slots that waiting lanes still need.
    needed_by_waiting: SlotSet,
    /// How many open constructs have lanes waiting, now and just inside each construct.
    splits: u32,
    splits_at_entry: Vec<u32>,
    changed: bool,
}

fn raise(flag: &mut bool, condition: bool, changed: &mut bool) {
    *changed |= condition && !*flag;
    *flag |= condition;
}

impl Pass<'_> {
    fn varies(&self, value: &Expr) -> bool {
        let is_uniform_block = |arg: &Arg| match arg {
            Arg::Slots(slots) => matches!(slots.space, Space::Buffer(at) if !self.resources[at as usize].is_writable()),
            _ => false,
        };
        let own = match value {
            Expr::Read(run) | Expr::Indexed(run, _) => self.varying[run.variable.index()],
            Expr::Apply(apply) => match apply.op {
                Op::Math(_) | Op::Move(MoveOp::Zero) | Op::Memory(MemoryOp::Length | MemoryOp::AddressOf) => false,
                Op::Memory(MemoryOp::Load) => !is_uniform_block(&apply.fixed[0].1),
                Op::Memory(MemoryOp::Store | MemoryOp::Atomic | MemoryOp::Barrier | MemoryOp::MemoryBarrier) => true,
                Op::Memory(MemoryOp::BeginInterlock | MemoryOp::EndInterlock) => true,
                Op::Image(_) | Op::Lanes(_) | Op::Mask(_) | Op::Printf | Op::Probe => true,
                Op::Branch(_) | Op::Move(_) | Op::Label | Op::Nothing | Op::Invoke => true,
            },
            Expr::Constant(_) | Expr::Uniform(_) | Expr::Table { .. } => false,
            Expr::Concat(_) | Expr::Pick(..) | Expr::Reduce(..) => false,
        };
        own || value.children().any(|child| self.varies(child))
    }

    /// Visits code while lanes wait at places where these sets are live.
    fn while_waiting(&mut self, places: &[Option<&SlotSet>], work: impl FnOnce(&mut Self)) {
        let outer_needed = self.needed_by_waiting.clone();
        let outer_splits = self.splits;
        for live in places.iter().flatten() {
            self.needed_by_waiting.merge(live);
            self.splits = outer_splits + 1;
        }
        work(self);
        self.splits = outer_splits;
        self.needed_by_waiting = outer_needed;
    }

    fn list(&mut self, body: &mut [Statement]) {
        body.iter_mut().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &mut Statement) {
        let varies = statement.expressions().any(|expression| self.varies(expression));
        let Liveness { after, arms, .. } = self.liveness;
        match &mut statement.kind {
            Kind::Assign { target, offset, masked, .. } => {
                let at = target.variable.index();
                let written = slot_bits(*target, self.variables[at].shape.slots());
                let needed = self.needed_by_waiting.get(self.liveness.key(target.variable));
                *masked = offset.is_some() || written & needed != 0;
                raise(&mut self.varying[at], varies || *masked, &mut self.changed);
            }
            Kind::If { label, then, otherwise, .. } => {
                self.varies[label.index()] = varies;
                self.while_waiting(&[varies.then_some(&arms[label.index()])], |pass| pass.list(then));
                self.while_waiting(&[varies.then_some(&after[label.index()])], |pass| pass.list(otherwise));
            }
            Kind::Switch { label, cases, .. } => {
                let at = label.index();
                self.varies[at] = varies;
                self.left_apart[at] |= varies;
                let waiting = [self.left_apart[at].then_some(&after[at]), varies.then_some(&arms[at])];
                self.while_waiting(&waiting, |pass| {
                    pass.splits_at_entry[at] = pass.splits;
                    cases.iter_mut().for_each(|case| pass.list(&mut case.body));
                });
            }
            Kind::Block { label, body, .. } => {
                let at = label.index();
                self.while_waiting(&[self.left_apart[at].then_some(&after[at])], |pass| {
                    pass.splits_at_entry[at] = pass.splits;
                    pass.list(body);
                });
            }
            Kind::Exit(label) => {
                let is_apart = self.splits > self.splits_at_entry[label.index()];
                raise(&mut self.left_apart[label.index()], is_apart, &mut self.changed);
            }
            Kind::Effect(_) | Kind::Discard => {}
        }
    }
}
