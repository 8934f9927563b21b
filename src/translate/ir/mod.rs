//! The translator's own form of a shader: nested statements over variables, with every call inlined.
//!
//! It describes one lane. Masks come in only once [`crate::translate::opt::Divergence`] has found where lanes part. SPIR-V's
//! values and phis are variables without names, so one analysis serves them all. Every variable is written before it
//! is read, on every path, unless it is an input or output. [`verify`] checks that and more, and [`print`](mod@print)
//! shows a program as text.

mod dependence;
mod expr;
mod fold;
#[cfg(test)]
pub(super) mod parse;
pub(super) mod print;
pub(super) mod slot_set;
pub(super) mod verify;

use std::sync::Arc;

pub(crate) use dependence::Dependence;
pub(crate) use expr::{Apply, Expr, Fusion};

use rustc_hash::FxHashMap;

use crate::listing::probe::Probes;
use crate::listing::{DataShape, Interpolation, Modes, PortKey, Resource, SourcePlace, SpecConstant, Stage};

pub(crate) struct Program {
    pub stage: Stage,
    pub modes: Modes,
    pub entry: String,
    pub constants: Vec<SpecConstant>,
    pub inputs: Vec<(PortKey, Run)>,
    pub outputs: Vec<(PortKey, Run)>,
    /// Of the inputs that have another than the default.
    pub interpolations: FxHashMap<PortKey, Interpolation>,
    pub resources: Vec<Resource>,
    pub variables: Vec<Variable>,
    /// Every [`Label`] is below this.
    pub labels: u32,
    pub body: Vec<Statement>,
    /// If it is translated for debugging.
    pub probes: Option<Probes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VariableId(pub u32);

pub(crate) struct Variable {
    pub name: Option<String>,
    pub shape: DataShape,
    pub role: Role,
    /// A derivative needs its value in lanes that are off, which a masked copy of it lacks.
    pub is_read_when_off: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The author named it, so the listing shows it.
    Named,
    /// It may give way to the variable or uniform that it is a copy of.
    Parameter,
    /// It may also dissolve into the one expression that reads it.
    Temporary,
    /// An input or output, which has its slots to itself from start to end.
    Port,
}

/// Some slots of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub variable: VariableId,
    pub start: u32,
    pub len: u32,
}

/// Names a construct, for exits from it and for what analyses find of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

#[derive(Debug)]
pub(crate) struct Statement {
    pub kind: Kind,
    pub place: Arc<SourcePlace>,
}

#[derive(Debug)]
pub(crate) enum Kind {
    /// `offset` moves the target by that many slots. `masked` is set last, by [`crate::translate::opt::Divergence`].
    Assign {
        target: Run,
        offset: Option<Expr>,
        value: Expr,
        masked: bool,
    },
    /// An op that is run for what it does, not for what it gives.
    Effect(Expr),
    If {
        label: Label,
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// A case that reaches its end falls into the next. Exactly one is the default.
    Switch {
        label: Label,
        selector: Expr,
        cases: Vec<Case>,
    },
    Block {
        label: Label,
        kind: BlockKind,
        body: Vec<Statement>,
    },
    /// Goes on after that switch or block.
    Exit(Label),
    /// Ends the lane.
    Discard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    /// Starts again when it reaches its end. An exit is a `break`.
    Loop,
    /// The part of a loop before its continue target. An exit is a `continue`.
    Iteration,
    /// An exit is a `return`.
    Call,
    Plain,
}

#[derive(Debug)]
pub(crate) struct Case {
    pub values: Vec<u32>,
    pub is_default: bool,
    pub body: Vec<Statement>,
}

impl VariableId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Label {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Run {
    pub fn part(self, offset: u32, len: u32) -> Self {
        Self { start: self.start + offset, len, ..self }
    }

    pub fn end(self) -> u32 {
        self.start + self.len
    }
}

impl Kind {
    pub fn assign(target: Run, value: Expr) -> Self {
        Kind::Assign { target, offset: None, value, masked: true }
    }
}

impl Statement {
    /// The expressions of this statement itself.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let (first, second) = match &self.kind {
            Kind::Assign { value, offset, .. } => (Some(value), offset.as_ref()),
            Kind::Effect(only) | Kind::If { condition: only, .. } | Kind::Switch { selector: only, .. } => {
                (Some(only), None)
            }
            Kind::Block { .. } | Kind::Exit(_) | Kind::Discard => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let (first, second) = match &mut self.kind {
            Kind::Assign { value, offset, .. } => (Some(value), offset.as_mut()),
            Kind::Effect(only) | Kind::If { condition: only, .. } | Kind::Switch { selector: only, .. } => {
                (Some(only), None)
            }
            Kind::Block { .. } | Kind::Exit(_) | Kind::Discard => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// The lists of statements inside this one.
    pub fn bodies(&self) -> impl Iterator<Item = &Vec<Statement>> {
        let (first, second, cases): (_, _, &[Case]) = match &self.kind {
            Kind::If { then, otherwise, .. } => (Some(then), Some(otherwise), &[]),
            Kind::Block { body, .. } => (Some(body), None, &[]),
            Kind::Switch { cases, .. } => (None, None, cases),
            Kind::Assign { .. } | Kind::Effect(_) | Kind::Exit(_) | Kind::Discard => (None, None, &[]),
        };
        first.into_iter().chain(second).chain(cases.iter().map(|case| &case.body))
    }

    pub fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Vec<Statement>> {
        let (first, second, cases): (_, _, &mut [Case]) = match &mut self.kind {
            Kind::If { then, otherwise, .. } => (Some(then), Some(otherwise), &mut []),
            Kind::Block { body, .. } => (Some(body), None, &mut []),
            Kind::Switch { cases, .. } => (None, None, cases),
            Kind::Assign { .. } | Kind::Effect(_) | Kind::Exit(_) | Kind::Discard => (None, None, &mut []),
        };
        first.into_iter().chain(second).chain(cases.iter_mut().map(|case| &mut case.body))
    }

    /// Of a construct.
    pub fn label(&self) -> Option<Label> {
        match self.kind {
            Kind::If { label, .. } | Kind::Switch { label, .. } | Kind::Block { label, .. } => Some(label),
            Kind::Assign { .. } | Kind::Effect(_) | Kind::Exit(_) | Kind::Discard => None,
        }
    }

    pub fn is_construct(&self) -> bool {
        self.label().is_some()
    }

    /// Visits each op of this statement itself, inner ones first.
    pub fn for_each_op_mut(&mut self, visit: &mut impl FnMut(&mut Apply)) {
        for expression in self.expressions_mut() {
            expression.for_each_op_mut(visit);
        }
    }

    pub fn target(&self) -> Option<Run> {
        if let Kind::Assign { target, .. } = self.kind { Some(target) } else { None }
    }

    /// Calls `visit` with each variable that this statement itself reads or writes.
    pub fn for_each_mention(&self, visit: &mut impl FnMut(VariableId)) {
        self.expressions().for_each(|expression| expression.for_each_read(&mut |run, _| visit(run.variable)));
        if let Some(target) = self.target() {
            visit(target.variable);
        }
    }
}

/// Visits every statement, outer ones first.
pub(crate) fn walk<'a>(body: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in body {
        visit(statement);
        statement.bodies().for_each(|inner| walk(inner, visit));
    }
}

pub(crate) fn walk_mut(body: &mut [Statement], visit: &mut impl FnMut(&mut Statement)) {
    for statement in body {
        visit(statement);
        statement.bodies_mut().for_each(|inner| walk_mut(inner, visit));
    }
}

/// Visits, once each, the constructs around the list that it has exits from.
pub(crate) fn for_each_exit_from(body: &[Statement], visit: &mut impl FnMut(Label)) {
    let mut seen = rustc_hash::FxHashSet::default();
    walk(body, &mut |statement| match statement.kind {
        Kind::Block { label, .. } | Kind::Switch { label, .. } => {
            seen.insert(label);
        }
        Kind::Exit(label) if seen.insert(label) => visit(label),
        _ => {}
    });
}

/// Whether no lane can reach the end of the list, as far as its last statement shows.
pub(crate) fn always_leaves(body: &[Statement]) -> bool {
    body.last().is_some_and(|last| match &last.kind {
        Kind::Exit(_) | Kind::Discard => true,
        Kind::If { then, otherwise, .. } => always_leaves(then) && always_leaves(otherwise),
        _ => false,
    })
}

#[cfg(test)]
mod tests;
