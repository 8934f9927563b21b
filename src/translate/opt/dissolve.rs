//! Moves a temporary's value into the one expression that reads it, so that it lives on the stack.

use std::mem::take;

use rustc_hash::FxHashMap;

use crate::listing::Op;
use crate::translate::ir::{Expr, Kind, Program, Role, Statement, VariableId, walk};

/// Bounds the recursion of every pass over expressions, and the time to check one.
const MOST_NODES: u32 = 200;

pub(super) fn run(program: &mut Program) {
    let mut mentions = vec![0u32; program.variables.len()];
    walk(&program.body, &mut |statement| statement.for_each_mention(&mut |variable| mentions[variable.index()] += 1));
    let candidates = program.variables.iter().zip(mentions);
    let mut pass = Dissolve {
        candidate_sizes: candidates
            .map(|(it, count)| (it.role == Role::Temporary && count == 2).then(|| it.shape.slots()))
            .collect(),
        written: vec![0; program.variables.len()],
        last_effect: 0,
        time: 0,
    };
    pass.list(&mut program.body);
}

struct Dissolve {
    /// The size of each temporary that is written once and read once.
    candidate_sizes: Vec<Option<u32>>,
    /// When each variable was last written.
    written: Vec<u32>,
    /// When memory or the set of lanes may last have changed.
    last_effect: u32,
    time: u32,
}

/// Where in its list a temporary is assigned, and when.
struct Candidate {
    position: usize,
    time: u32,
}

impl Dissolve {
    fn list(&mut self, body: &mut Vec<Statement>) {
        let mut out: Vec<Option<Statement>> = Vec::with_capacity(body.len());
        let mut pending: FxHashMap<VariableId, Candidate> = FxHashMap::default();
        for mut statement in take(body) {
            for expression in statement.expressions_mut() {
                expression.rewrite(&mut |read| {
                    let Expr::Read(run) = read else { return read };
                    let Some(Candidate { position, time }) = pending.remove(&run.variable) else { return read };
                    let movable = |source: &mut Statement| source.expressions().all(|it| self.is_unchanged(it, time));
                    match out[position].take_if(movable) {
                        Some(Statement { kind: Kind::Assign { mut value, .. }, place }) => {
                            value.leave(&place);
                            value.part(run.start, run.len)
                        }
                        _ => read,
                    }
                });
            }
            self.time += 1;
            if let Kind::Assign { target, offset, value, .. } = &statement.kind {
                self.written[target.variable.index()] = self.time;
                if value.has_effect() {
                    self.last_effect = self.time;
                } else if self.candidate_sizes[target.variable.index()] == Some(target.len)
                    && offset.is_none()
                    && nodes(value) < MOST_NODES
                {
                    pending.insert(target.variable, Candidate { position: out.len(), time: self.time });
                }
            } else {
                self.last_effect = self.time;
                statement.bodies_mut().for_each(|inner| self.list(inner));
            }
            out.push(Some(statement));
        }
        body.extend(out.into_iter().flatten());
    }

    fn is_unchanged(&self, value: &Expr, since: u32) -> bool {
        let mut unchanged = self.last_effect < since || !value.any_op(&|apply| !matches!(apply.op, Op::Math(_)));
        value.for_each_read(&mut |run, _| unchanged &= self.written[run.variable.index()] < since);
        unchanged
    }
}

fn nodes(value: &Expr) -> u32 {
    1 + value.children().map(nodes).sum::<u32>()
}
