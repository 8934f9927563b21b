//! Reads a constant or the source of a copy in place of a variable, and takes the branches that this decides.

use std::mem::take;

use crate::translate::ir::{BlockKind, Expr, Kind, Program, Role, Run, Statement, Variable, VariableId, walk};

pub(super) fn run(program: &mut Program) {
    let count = program.variables.len();
    let mut pass = Propagate {
        variables: &program.variables,
        facts: vec![None; count],
        versions: vec![0; count],
        learnt: Vec::new(),
    };
    program.body = pass.list(take(&mut program.body));
}

#[derive(Clone)]
struct Fact {
    /// What the whole variable holds: a constant, a uniform or a read.
    value: Expr,
    /// Of the variable that is read.
    version: u32,
}

struct Propagate<'a> {
    variables: &'a [Variable],
    facts: Vec<Option<Fact>>,
    /// Counts the writes to each variable.
    versions: Vec<u32>,
    /// The variables that got a fact in each open list, which ends with that list.
    learnt: Vec<VariableId>,
}

impl Propagate<'_> {
    fn list(&mut self, body: Vec<Statement>) -> Vec<Statement> {
        let outer = self.learnt.len();
        let mut out = Vec::with_capacity(body.len());
        for statement in body {
            self.statement(statement, &mut out);
        }
        for variable in self.learnt.drain(outer..) {
            self.facts[variable.index()] = None;
        }
        out
    }

    fn statement(&mut self, mut statement: Statement, out: &mut Vec<Statement>) {
        statement.expressions_mut().for_each(|expression| expression.rewrite(&mut |read| self.resolve(read)));
        match &mut statement.kind {
            Kind::Assign { target, offset, value, .. } => {
                if let Some(Expr::Constant(words)) = offset.take_if(|offset| offset.words().is_some()) {
                    target.start += words[0];
                }
                if offset.is_none() && *value == Expr::Read(*target) {
                    return;
                }
                self.forget(target.variable);
                if offset.is_none() {
                    self.learn_from(*target, value);
                }
            }
            Kind::If { condition: Expr::Constant(words), then, otherwise, .. } => {
                let taken = take(if words[0] != 0 { then } else { otherwise });
                for statement in taken {
                    self.statement(statement, out);
                }
                return;
            }
            Kind::Switch { label, selector: Expr::Constant(words), cases } => {
                let matching = cases.iter().position(|case| case.values.contains(&words[0]));
                let first = matching.or_else(|| cases.iter().position(|case| case.is_default)).unwrap_or(0);
                let body = cases.drain(first..).flat_map(|case| case.body).collect();
                statement.kind = Kind::Block { label: *label, kind: BlockKind::Plain, body };
            }
            Kind::Block { kind: BlockKind::Loop, body, .. } => {
                walk(body, &mut |inner| {
                    if let Some(target) = inner.target() {
                        self.forget(target.variable);
                    }
                });
            }
            _ => {}
        }
        for body in statement.bodies_mut() {
            *body = self.list(take(body));
        }
        out.push(statement);
    }

    fn forget(&mut self, variable: VariableId) {
        self.facts[variable.index()] = None;
        self.versions[variable.index()] += 1;
    }

    fn learn_from(&mut self, target: Run, value: &Expr) {
        let role = |run: Run| self.variables[run.variable.index()].role;
        let is_whole = |run: Run| run.len == self.variables[run.variable.index()].shape.slots();
        let may_vanish = matches!(role(target), Role::Parameter | Role::Temporary);
        let may_give_way = |run: Run| {
            role(run) == Role::Temporary && is_whole(run) && !self.variables[run.variable.index()].is_read_when_off
        };
        match *value {
            Expr::Constant(_) if is_whole(target) => self.learn(target.variable, value.clone()),
            Expr::Uniform(_) if is_whole(target) && may_vanish => self.learn(target.variable, value.clone()),
            Expr::Read(source) if source.variable == target.variable => {}
            // Later reads of the temporary go to the variable, so that it is left with one use and dissolves.
            Expr::Read(source) if may_give_way(source) && role(target) != Role::Temporary => {
                self.learn(source.variable, Expr::Read(target));
            }
            Expr::Read(_) if is_whole(target) && may_vanish => self.learn(target.variable, value.clone()),
            _ => {}
        }
    }

    fn learn(&mut self, variable: VariableId, value: Expr) {
        let version = if let Expr::Read(source) = value { self.versions[source.variable.index()] } else { 0 };
        self.facts[variable.index()] = Some(Fact { value, version });
        self.learnt.push(variable);
    }

    fn resolve(&self, read: Expr) -> Expr {
        let (Expr::Read(run) | Expr::Indexed(run, _)) = read else { return read };
        let Some(Fact { value, version }) = &self.facts[run.variable.index()] else { return read };
        match (read, value) {
            (read, Expr::Read(source)) if self.versions[source.variable.index()] != *version => read,
            (Expr::Read(_), _) => value.clone().part(run.start, run.len),
            (Expr::Indexed(_, offset), Expr::Constant(values)) => {
                Expr::Table { values: values.clone(), start: run.start, len: run.len, offset }
            }
            (Expr::Indexed(_, offset), Expr::Read(source)) => Expr::Indexed(source.part(run.start, run.len), offset),
            (read, _) => read,
        }
    }
}
