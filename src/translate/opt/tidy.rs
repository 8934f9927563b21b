//! Drops exits that lead where control would go anyway, and then the constructs that nothing needs.

use std::mem::take;

use crate::translate::ir::{BlockKind, Case, Kind, Label, Program, Statement, always_leaves};

pub(super) fn run(program: &mut Program) {
    let labels = program.labels as usize;
    let mut tidy =
        Tidy { open: vec![Open { depth: 0, kind: BlockKind::Plain }; labels], exits: vec![0; labels], depth: 0 };
    program.body = tidy.list(take(&mut program.body), 0);
}

#[derive(Clone, Copy)]
struct Open {
    depth: usize,
    kind: BlockKind,
}

struct Tidy {
    /// By label.
    open: Vec<Open>,
    /// How many exits from each construct are kept.
    exits: Vec<u32>,
    depth: usize,
}

impl Tidy {
    /// The end of the list is also the end of every construct at depth `tail` or deeper.
    fn list(&mut self, mut body: Vec<Statement>, tail: usize) -> Vec<Statement> {
        let ends_here = |label: &Label| self.open[label.index()].depth >= tail;
        if let Some(at) = body.iter().position(|statement| always_leaves(std::slice::from_ref(statement))) {
            body.truncate(at + 1);
        }
        body.pop_if(|last| matches!(&last.kind, Kind::Exit(label) if ends_here(label)));
        // An early return with only straight code after it is cheaper as an else.
        if let Some(at) = body.iter().rposition(Statement::is_construct)
            && let Kind::If { then, otherwise, .. } = &body[at].kind
            && let Some(Kind::Exit(label)) = then.last().map(|last| &last.kind)
            && otherwise.is_empty()
            && ends_here(label)
            && self.open[label.index()].kind != BlockKind::Iteration
        {
            let rest = body.split_off(at + 1);
            body[at].bodies_mut().last().expect("an if has an else").extend(rest);
        }
        let mut tidied = Vec::with_capacity(body.len());
        let last = body.len().saturating_sub(1);
        for (at, statement) in body.into_iter().enumerate() {
            if !always_leaves(&tidied) {
                self.statement(statement, if at == last { tail } else { self.depth }, &mut tidied);
            }
        }
        tidied
    }

    fn inside<T>(&mut self, label: Label, kind: BlockKind, work: impl FnOnce(&mut Self) -> T) -> T {
        self.open[label.index()] = Open { depth: self.depth, kind };
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn statement(&mut self, Statement { kind, place }: Statement, tail: usize, out: &mut Vec<Statement>) {
        let kind = match kind {
            Kind::Exit(label) => {
                self.exits[label.index()] += 1;
                kind
            }
            Kind::If { label, mut condition, then, otherwise } => {
                let mut then = self.list(then, tail);
                let mut otherwise = self.list(otherwise, tail);
                if then.is_empty() || always_leaves(&otherwise) && !always_leaves(&then) {
                    condition = condition.complement();
                    std::mem::swap(&mut then, &mut otherwise);
                }
                let after = if always_leaves(&then) { take(&mut otherwise) } else { Vec::new() };
                if !then.is_empty() {
                    out.push(Statement { kind: Kind::If { label, condition, then, otherwise }, place });
                }
                return out.extend(after);
            }
            Kind::Block { label, mut kind, body } => {
                let tail = if kind == BlockKind::Loop { self.depth + 1 } else { tail };
                let mut body = self.inside(label, kind, |tidy| tidy.list(body, tail));
                if kind == BlockKind::Loop && always_leaves(&body) {
                    kind = BlockKind::Plain;
                }
                if kind != BlockKind::Loop && self.exits[label.index()] == 0 {
                    return out.extend(body);
                }
                if kind != BlockKind::Loop {
                    // No lane has left before the first exit, so what comes before it needs none of the block's masks.
                    let first = body.iter().position(|statement| exits_from(statement, label)).unwrap_or(0);
                    out.extend(body.drain(..first));
                }
                Kind::Block { label, kind, body }
            }
            Kind::Switch { label, selector, cases } => {
                let mut cases = self.inside(label, BlockKind::Plain, |tidy| tidy.cases(label, cases, tail));
                match &mut cases[..] {
                    [only] if self.exits[label.index()] == 0 => return out.append(&mut only.body),
                    [only] => Kind::Block { label, kind: BlockKind::Plain, body: take(&mut only.body) },
                    _ => Kind::Switch { label, selector, cases },
                }
            }
            other => other,
        };
        out.push(Statement { kind, place });
    }

    /// Cases that only leave become one empty case at the end, or none if the default does the same.
    fn cases(&mut self, label: Label, cases: Vec<Case>, tail: usize) -> Vec<Case> {
        let mut kept: Vec<Case> = Vec::new();
        let mut idle = Case { values: Vec::new(), is_default: false, body: Vec::new() };
        for case in cases {
            let only_leaves = matches!(case.body[..], [Statement { kind: Kind::Exit(target), .. }] if target == label);
            if only_leaves && kept.last().is_none_or(|last| always_leaves(&last.body)) {
                idle.is_default |= case.is_default;
                idle.values.extend(case.values);
            } else {
                kept.push(case);
            }
        }
        let last = kept.len().saturating_sub(1);
        for (at, case) in kept.iter_mut().enumerate() {
            case.body = self.list(take(&mut case.body), if at == last { tail } else { self.depth });
        }
        if idle.is_default {
            idle.values.clear();
        }
        if idle.is_default || !idle.values.is_empty() {
            kept.push(idle);
        }
        if kept.iter().all(|case| case.body.is_empty()) {
            kept.retain(|case| case.is_default);
        }
        kept
    }
}

fn exits_from(statement: &Statement, label: Label) -> bool {
    matches!(statement.kind, Kind::Exit(target) if target == label)
        || statement.bodies().flatten().any(|inner| exits_from(inner, label))
}
