//! Finds the slots that a lane may still read at the edges of each construct, and drops stores to the others.

use std::mem::take;

use crate::ir::{BlockKind, Expr, Kind, Label, Program, Role, Run, Statement, VariableId, walk};

/// Variables in order, each with a bit for each live slot. In a longer variable than 64 slots, all bits go together.
#[derive(Clone, Default)]
pub(super) struct LiveSet(pub Vec<(VariableId, u64)>);

/// What is live where the lanes that a construct turns off are waiting.
pub(super) struct Liveness {
    /// After each construct.
    pub after: Vec<LiveSet>,
    /// At the start of an if's else, or of any case of a switch.
    pub arms: Vec<LiveSet>,
}

pub(super) fn drop_dead_stores(program: &mut Program) -> Liveness {
    let empty = || vec![LiveSet::default(); program.labels as usize];
    let mut pass = Pass {
        sizes: program.variables.iter().map(|variable| variable.shape.slots()).collect(),
        born: program.variables.iter().map(|variable| if variable.role == Role::Port { 0 } else { u32::MAX }).collect(),
        starts: vec![0; program.labels as usize],
        heads: empty(),
        found: Liveness { after: empty(), arms: empty() },
        is_final: false,
    };
    let (mut time, mut has_loops) = (0, false);
    walk(&program.body, &mut |statement| {
        time += 1;
        statement.for_each_mention(&mut |variable| pass.born[variable.index()] = pass.born[variable.index()].min(time));
        if let Kind::Block { label, kind: BlockKind::Loop, .. } = statement.kind {
            (pass.starts[label.index()], has_loops) = (time, true);
        }
    });
    // A first walk that ignores back edges finds what each loop reads before it writes.
    for is_final in [false, true].into_iter().filter(|&is_final| is_final || has_loops) {
        let mut live = LiveSet::default();
        program
            .outputs
            .iter()
            .for_each(|(_, run)| live.add(run.variable, slot_bits(*run, pass.sizes[run.variable.index()])));
        pass.is_final = is_final;
        pass.list(&mut program.body, &mut live);
    }
    pass.found
}

/// The bits that stand for a run of a variable of this size.
pub(super) fn slot_bits(run: Run, size: u32) -> u64 {
    if size > 64 { u64::MAX } else { u64::MAX.unbounded_shr(64 - run.len).unbounded_shl(run.start) }
}

struct Pass {
    sizes: Vec<u32>,
    /// When each variable is first mentioned, and when each loop starts.
    born: Vec<u32>,
    starts: Vec<u32>,
    heads: Vec<LiveSet>,
    found: Liveness,
    is_final: bool,
}

impl Pass {
    /// Turns what is live after the list into what is live before it.
    fn list(&mut self, body: &mut Vec<Statement>, live: &mut LiveSet) {
        body.reverse();
        body.retain_mut(|statement| self.statement(statement, live) || !self.is_final);
        body.reverse();
    }

    /// Returns whether the statement is needed.
    fn statement(&mut self, statement: &mut Statement, live: &mut LiveSet) -> bool {
        match &mut statement.kind {
            Kind::Assign { target, offset, value, .. } => {
                let size = self.sizes[target.variable.index()];
                let bits = if offset.is_some() { u64::MAX } else { slot_bits(*target, size) };
                if live.get(target.variable) & bits == 0 && self.is_final {
                    if !value.has_effect() {
                        return false;
                    }
                    statement.kind = Kind::Effect(std::mem::replace(value, Expr::word(0)));
                } else if offset.is_none() && (size <= 64 || target.len == size) {
                    live.remove(target.variable, bits);
                }
            }
            Kind::Effect(_) => {}
            Kind::Exit(label) => *live = self.found.after[label.index()].clone(),
            Kind::Discard => live.0.clear(),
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
                let mut any_case = LiveSet::default();
                for case in cases.iter_mut().rev() {
                    self.list(&mut case.body, live);
                    any_case.merge(live);
                }
                live.clone_from(&any_case);
                self.found.arms[label.index()] = any_case;
            }
            Kind::Block { label, kind, body } => {
                self.found.after[label.index()] = live.clone();
                if *kind == BlockKind::Loop { self.repeat(*label, body, live) } else { self.list(body, live) }
            }
        }
        let mut read = |run: Run, moved: bool| {
            let size = self.sizes[run.variable.index()];
            live.add(run.variable, slot_bits(if moved { Run { start: 0, len: size, ..run } } else { run }, size));
        };
        statement.expressions().for_each(|expression| expression.for_each_read(&mut read));
        true
    }

    /// In place of a search for a fixed point, all that is live where the loop can be left counts as live at its head.
    fn repeat(&mut self, label: Label, body: &mut Vec<Statement>, live: &mut LiveSet) {
        let start = self.starts[label.index()];
        *live = take(&mut self.heads[label.index()]);
        if self.is_final {
            // Constructs inside the loop still have their sets from the first walk, and must not count.
            let mut inner = rustc_hash::FxHashSet::default();
            walk(body, &mut |statement| match statement.kind {
                Kind::Block { label, .. } | Kind::Switch { label, .. } => drop(inner.insert(label)),
                Kind::Exit(target) if inner.insert(target) => live.merge(&self.found.after[target.index()]),
                _ => {}
            });
        }
        // A variable is written before it is read, so one that is born in the loop is dead at its head.
        let is_older = |&(variable, _): &(VariableId, u64)| self.born[variable.index()] < start;
        live.0.retain(is_older);
        self.list(body, live);
        live.0.retain(|(variable, _)| self.born[variable.index()] < start);
        self.heads[label.index()] = live.clone();
    }
}

impl LiveSet {
    fn find(&self, variable: VariableId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&variable, |&(known, _)| known)
    }

    fn get(&self, variable: VariableId) -> u64 {
        self.find(variable).map_or(0, |at| self.0[at].1)
    }

    fn add(&mut self, variable: VariableId, bits: u64) {
        match self.find(variable) {
            Ok(at) => self.0[at].1 |= bits,
            Err(at) => self.0.insert(at, (variable, bits)),
        }
    }

    fn remove(&mut self, variable: VariableId, bits: u64) {
        if let Ok(at) = self.find(variable) {
            self.0[at].1 &= !bits;
            if self.0[at].1 == 0 {
                self.0.remove(at);
            }
        }
    }

    fn merge(&mut self, other: &LiveSet) {
        self.0.extend(&other.0);
        self.0.sort_by_key(|&(variable, _)| variable);
        self.0.dedup_by(|(next, more), (kept, bits)| {
            *bits |= if next == kept { *more } else { 0 };
            next == kept
        });
    }
}
