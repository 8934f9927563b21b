//! Finds the slots that a lane may still read at the edges of each construct, and drops stores to the others.

use crate::translate::ir::slot_set::{SlotSet, is_tracked_exactly, slot_bits};
use crate::translate::ir::{
    BlockKind, Expr, Kind, Label, Program, Role, Run, Statement, VariableId, for_each_exit_from, walk,
};

/// What is live where the lanes that a construct turns off are waiting.
///
/// A set has a bit for each live slot of a variable. In a longer variable than 64 slots, all bits go together.
pub(super) struct Liveness {
    /// After each construct.
    pub after: Vec<SlotSet>,
    /// At the start of an if's else, or of any case of a switch.
    pub arms: Vec<SlotSet>,
    /// Each variable's key in the sets: ports first, and then in order of first mention.
    keys: Vec<u32>,
}

impl Liveness {
    pub fn key(&self, variable: VariableId) -> u32 {
        self.keys[variable.index()]
    }

    pub fn nothing(&self) -> SlotSet {
        SlotSet::new(self.keys.len() as u32)
    }
}

/// The variables in the order of [`Liveness::keys`].
struct Numbering {
    keys: Vec<u32>,
    /// For each loop, the first key of a variable that is not mentioned before it.
    first_born_in_loop: Vec<u32>,
}

fn number_variables(program: &Program) -> Numbering {
    let unmentioned = program.variables.len() as u32;
    let mut keys = vec![unmentioned; program.variables.len()];
    let mut first_born_in_loop = vec![0; program.labels as usize];
    let mut next = 0;
    for (key, variable) in keys.iter_mut().zip(&program.variables) {
        if variable.role == Role::Port {
            *key = next;
            next += 1;
        }
    }
    walk(&program.body, &mut |statement| {
        statement.for_each_mention(&mut |variable| {
            if keys[variable.index()] == unmentioned {
                keys[variable.index()] = next;
                next += 1;
            }
        });
        if let Kind::Block { label, kind: BlockKind::Loop, .. } = statement.kind {
            first_born_in_loop[label.index()] = next;
        }
    });
    Numbering { keys, first_born_in_loop }
}

pub(super) fn drop_dead_stores(program: &mut Program) -> Liveness {
    let Numbering { keys, first_born_in_loop } = number_variables(program);
    let labels = program.labels as usize;
    let mut live = SlotSet::new(keys.len() as u32);
    let empty = || vec![live.clone(); labels];
    let mut pass = Pass {
        sizes: program.variables.iter().map(|variable| variable.shape.slots()).collect(),
        first_born_in_loop,
        heads: empty(),
        found: Liveness { after: empty(), arms: empty(), keys },
        is_final: false,
    };
    pass.survey_loops(&mut program.body);
    for (_, run) in &program.outputs {
        live.add(pass.found.key(run.variable), slot_bits(*run, pass.sizes[run.variable.index()]));
    }
    pass.is_final = true;
    pass.list(&mut program.body, &mut live);
    pass.found
}

struct Pass {
    sizes: Vec<u32>,
    first_born_in_loop: Vec<u32>,
    /// What is live at the head of each loop.
    heads: Vec<SlotSet>,
    found: Liveness,
    /// False during the survey of loops, which drops nothing.
    is_final: bool,
}

impl Pass {
    /// A first walk that ignores back edges finds what each loop reads before it writes.
    fn survey_loops(&mut self, body: &mut [Statement]) {
        for statement in body {
            match statement.kind {
                Kind::Block { kind: BlockKind::Loop, .. } => {
                    self.statement(statement, &mut self.found.nothing());
                }
                _ => statement.bodies_mut().for_each(|inner| self.survey_loops(inner)),
            }
        }
    }

    /// Turns what is live after the list into what is live before it.
    fn list(&mut self, body: &mut Vec<Statement>, live: &mut SlotSet) {
        body.reverse();
        body.retain_mut(|statement| self.statement(statement, live) || !self.is_final);
        body.reverse();
    }

    /// Returns whether the statement is needed.
    fn statement(&mut self, statement: &mut Statement, live: &mut SlotSet) -> bool {
        match &mut statement.kind {
            Kind::Assign { target, offset, value, .. } => {
                let key = self.found.key(target.variable);
                let size = self.sizes[target.variable.index()];
                let bits = if offset.is_some() { u64::MAX } else { slot_bits(*target, size) };
                if live.get(key) & bits == 0 && self.is_final {
                    if !value.has_effect() {
                        return false;
                    }
                    statement.kind = Kind::Effect(std::mem::replace(value, Expr::word(0)));
                } else if offset.is_none() && is_tracked_exactly(*target, size) {
                    live.remove(key, bits);
                }
            }
            Kind::Effect(_) => {}
            Kind::Exit(label) => *live = self.found.after[label.index()].clone(),
            Kind::Discard => live.clear(),
            Kind::If { label, then, otherwise, .. } => {
                self.found.after[label.index()] = live.clone();
                let mut other = live.clone();
                self.list(otherwise, &mut other);
                self.list(then, live);
                live.merge(&other);
                self.found.arms[label.index()] = other;
            }
            Kind::Switch { label, cases, .. } => {
                self.found.after[label.index()] = live.clone();
                let mut any_case = self.found.nothing();
                for case in cases.iter_mut().rev() {
                    self.list(&mut case.body, live);
                    any_case.merge(live);
                }
                live.clone_from(&any_case);
                self.found.arms[label.index()] = any_case;
            }
            Kind::Block { label, kind, body } => {
                self.found.after[label.index()] = live.clone();
                if *kind == BlockKind::Loop { self.loop_body(*label, body, live) } else { self.list(body, live) }
            }
        }
        let mut read = |run: Run, is_indexed: bool| {
            let size = self.sizes[run.variable.index()];
            let reached = if is_indexed { Run { start: 0, len: size, ..run } } else { run };
            live.add(self.found.key(run.variable), slot_bits(reached, size));
        };
        statement.expressions().for_each(|expression| expression.for_each_read(&mut read));
        true
    }

    /// In place of a search for a fixed point, all that is live where the loop can be left counts as live at its head.
    fn loop_body(&mut self, label: Label, body: &mut Vec<Statement>, live: &mut SlotSet) {
        let start = self.first_born_in_loop[label.index()];
        live.clear();
        if self.is_final {
            for_each_exit_from(body, &mut |target| live.merge(&self.found.after[target.index()]));
            live.merge(&self.heads[label.index()]);
        }
        // A variable is written before it is read, so one that is born in the loop is dead at its head.
        live.truncate(start);
        self.list(body, live);
        live.truncate(start);
        self.heads[label.index()] = live.clone();
    }
}
