//! Lets the exponent of a `pow` read the value of a masked store, and not the variable that it went into.
//!
//! The executor takes another formula for an exponent that it knows, and it follows constants through every store but a
//! masked one. Shortening sees through some of those, and which ones depends on names. This sees through the rest.

use std::mem::{replace, take};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::listing::{DataShape, Math};
use crate::translate::ir::{
    BlockKind, Dependence, Expr, Kind, Program, Role, Run, Statement, Variable, VariableId, walk, walk_mut,
};

/// The slots of the largest variable that is followed.
const MOST_SLOTS: u32 = 64;

/// The masks must have been decided. Returns whether it changed anything, and then they must be decided again.
pub(super) fn read_past_masks(program: &mut Program) -> bool {
    let mut read_by_exponents = Vec::new();
    walk_mut(&mut program.body, &mut |statement| {
        for_each_exponent(statement, &mut |exponent| {
            exponent.for_each_read(&mut |run, _| read_by_exponents.push(run.variable));
        });
    });
    if read_by_exponents.is_empty() {
        return false;
    }
    let sources = Dependence::within(&program.body).upstream(read_by_exponents);
    let count = program.variables.len();
    let mut pass =
        Pass { variables: &mut program.variables, sources, stores: Vec::new(), last_stores: FxHashMap::default() };
    pass.list(&mut program.body);
    program.variables.len() > count
}

fn for_each_exponent(statement: &mut Statement, visit: &mut impl FnMut(&mut Expr)) {
    statement.for_each_op_mut(&mut |apply| {
        if apply.is_on_floats(Math::Pow) {
            visit(&mut apply.values[1].1);
        }
    });
}

struct MaskedStore {
    target: Run,
    /// A temporary for its value, once that is wanted.
    copy: Option<Run>,
}

struct Pass<'a> {
    variables: &'a mut Vec<Variable>,
    /// All that exponents are computed from.
    sources: FxHashSet<VariableId>,
    stores: Vec<MaskedStore>,
    /// For each slot of a variable, the one of `stores` that gave every lane that is on its value.
    last_stores: FxHashMap<VariableId, Vec<Option<usize>>>,
}

impl Pass<'_> {
    fn list(&mut self, body: &mut Vec<Statement>) {
        let stores: Vec<Option<usize>> = body.iter_mut().map(|statement| self.statement(statement)).collect();
        for (mut statement, store) in take(body).into_iter().zip(stores) {
            if let Some(store) = store {
                let MaskedStore { target, copy } = self.stores[store];
                // Lanes that were off for the store may be on again after the list.
                self.last_stores.remove(&target.variable);
                if let Some(copy) = copy
                    && let Kind::Assign { value, .. } = &mut statement.kind
                {
                    let kind = Kind::assign(copy, replace(value, Expr::Read(copy)));
                    body.push(Statement { kind, place: statement.place.clone() });
                }
            }
            body.push(statement);
        }
    }

    /// Returns its place in `stores`, if it is one.
    fn statement(&mut self, statement: &mut Statement) -> Option<usize> {
        for_each_exponent(statement, &mut |exponent| self.redirect(exponent));
        if let Kind::Block { kind: BlockKind::Loop, body, .. } = &statement.kind {
            walk(body, &mut |inner| {
                if let Some(target) = inner.target() {
                    self.last_stores.remove(&target.variable);
                }
            });
        }
        statement.bodies_mut().for_each(|inner| self.list(inner));

        let Kind::Assign { target, offset, value, masked } = &mut statement.kind else { return None };
        if !self.sources.contains(&target.variable) {
            return None;
        }
        self.redirect(value);
        let size = self.variables[target.variable.index()].shape.slots();
        if offset.is_some() || size > MOST_SLOTS {
            self.last_stores.remove(&target.variable);
            return None;
        }
        let store = masked.then_some(self.stores.len());
        if *masked {
            self.stores.push(MaskedStore { target: *target, copy: None });
        }
        let slots = self.last_stores.entry(target.variable).or_insert_with(|| vec![None; size as usize]);
        slots[target.start as usize..target.end() as usize].fill(store);
        store
    }

    fn last_store(&self, slot: Run) -> Option<usize> {
        self.last_stores.get(&slot.variable)?[slot.start as usize]
    }

    fn is_from_a_masked_store(&self, run: Run) -> bool {
        self.last_stores.contains_key(&run.variable)
            && (0..run.len).any(|at| self.last_store(run.part(at, 1)).is_some())
    }

    fn redirect(&mut self, expression: &mut Expr) {
        match *expression {
            Expr::Read(run) if self.is_from_a_masked_store(run) => {
                *expression = Expr::concat((0..run.len).map(|at| Expr::Read(self.unmasked(run.part(at, 1)))));
            }
            _ => expression.children_mut().for_each(|child| self.redirect(child)),
        }
    }

    /// A slot that has the same value in the lanes that are on.
    fn unmasked(&mut self, slot: Run) -> Run {
        let Some(store) = self.last_store(slot) else { return slot };
        let MaskedStore { target, copy } = &mut self.stores[store];
        let copy = copy.get_or_insert_with(|| {
            let variable = VariableId(self.variables.len() as u32);
            let shape = DataShape::words(target.len);
            self.variables.push(Variable { name: None, shape, role: Role::Temporary, is_read_when_off: false });
            Run { variable, start: 0, len: target.len }
        });
        copy.part(slot.start - target.start, 1)
    }
}
