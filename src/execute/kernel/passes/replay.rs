//! Feeds code through a builder again, which simplifies it and drops what is dead or no longer reached.

use rustc_hash::FxHashMap;

use super::dead;
use crate::execute::kernel::{Branch, Builder, Code, EdgeId, Inst, LabelId, Op, ValueId};

/// Parameters to drop, each with the value that stands for it.
#[derive(Default)]
pub(crate) struct Replacements(FxHashMap<ValueId, ValueId>);

impl Replacements {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, param: ValueId, value: ValueId) {
        self.0.insert(param, value);
    }

    pub fn replaces(&self, param: ValueId) -> bool {
        self.0.contains_key(&param)
    }

    pub fn resolve(&self, mut value: ValueId) -> ValueId {
        while let Some(&other) = self.0.get(&value) {
            value = other;
        }
        value
    }
}

/// Gives what an old value has become.
pub(super) type Copies<'a> = &'a dyn Fn(ValueId) -> ValueId;

/// May emit something else in place of an instruction that is no branch or label, and then gives what stands for it.
pub(super) type Rewrite<'a> = &'a mut dyn FnMut(ValueId, Copies) -> Option<ValueId>;

pub(crate) fn replay(code: &Code, replacements: &Replacements, builder: &Builder) {
    replay_with(code, replacements, builder, &mut |_, _| None);
}

pub(super) fn replay_with<'a>(
    code: &'a Code,
    replacements: &'a Replacements,
    builder: &'a Builder,
    rewrite: Rewrite<'a>,
) {
    let mut replay = Replay {
        code,
        rewrite,
        replacements,
        builder,
        needed: dead::needed(code),
        copies: vec![ValueId::default(); code.insts.len()],
        pending: FxHashMap::default(),
        heads: FxHashMap::default(),
        loops_entered: Vec::new(),
        is_reachable: true,
    };
    for value in code.values() {
        if replay.needed[value.index()] {
            replay.instruction(value);
        }
    }
}

struct Replay<'a> {
    code: &'a Code,
    rewrite: Rewrite<'a>,
    replacements: &'a Replacements,
    builder: &'a Builder,
    needed: Vec<bool>,
    /// What each old value has become.
    copies: Vec<ValueId>,
    /// The new edges that wait for each old label, with their arguments.
    pending: FxHashMap<LabelId, Vec<(EdgeId, Vec<ValueId>)>>,
    /// The new head of each old loop.
    heads: FxHashMap<LabelId, LabelId>,
    /// For each open loop, whether anything reached it.
    loops_entered: Vec<bool>,
    is_reachable: bool,
}

impl Replay<'_> {
    fn instruction(&mut self, value: ValueId) {
        let inst = self.code[value].map_operands(|operand| self.copy_of(operand));
        match inst.op {
            Op::Param => {}
            Op::Label(label) => self.label(label),
            Op::Loop(_) => self.loops_entered.push(self.is_reachable),
            Op::EndLoop => {
                if self.loops_entered.pop() == Some(true) {
                    self.builder.end_loop();
                }
            }
            // A value of the whole job is shared even with code that its first use doesn't dominate.
            _ if !self.is_reachable && !self.is_per_job(&inst) => {}
            Op::Jump(edge) => self.jump(value, edge),
            Op::BranchIfNone(edge) => {
                let branch = self.builder.branch_if_none(self.builder.wrap(inst.operands()[0]));
                if let Branch::Maybe(new_edge) | Branch::Always(new_edge) = branch {
                    self.wait(edge, new_edge);
                }
                self.is_reachable = !matches!(branch, Branch::Always(_));
            }
            Op::Pattern(index) => {
                self.copies[value.index()] = self.builder.pattern(self.code.patterns[index as usize]).value;
            }
            op => {
                let rewritten = (self.rewrite)(value, &|old| self.copies[self.replacements.resolve(old).index()]);
                self.copies[value.index()] = rewritten.unwrap_or_else(|| self.builder.emit(op, inst.operands()).value);
            }
        }
    }

    fn copy_of(&self, value: ValueId) -> ValueId {
        self.copies[self.replacements.resolve(value).index()]
    }

    fn is_per_job(&self, inst: &Inst) -> bool {
        let is_per_job = |&value: &ValueId| value.index() < self.builder.len() && self.builder.facts(value).per_job;
        inst.op.is_pure() && inst.operands().iter().all(is_per_job)
    }

    fn is_kept(&self, param: ValueId) -> bool {
        self.needed[param.index()] && !self.replacements.replaces(param)
    }

    fn args(&self, edge: EdgeId) -> Vec<ValueId> {
        self.code.bindings(edge).filter(|&(_, param)| self.is_kept(param)).map(|(arg, _)| self.copy_of(arg)).collect()
    }

    fn define_params(&mut self, label: LabelId, values: Vec<ValueId>) {
        let kept: Vec<ValueId> = self.code[label].iter().copied().filter(|&param| self.is_kept(param)).collect();
        for (param, value) in kept.into_iter().zip(values) {
            self.copies[param.index()] = value;
        }
    }

    fn wait(&mut self, old_edge: EdgeId, new_edge: EdgeId) {
        let args = self.args(old_edge);
        self.pending.entry(self.code[old_edge].target).or_default().push((new_edge, args));
    }

    fn label(&mut self, label: LabelId) {
        let edges = self.pending.remove(&label);
        self.is_reachable = edges.is_some();
        if let Some(edges) = edges {
            self.define_params(label, self.builder.join(&edges));
        }
    }

    fn jump(&mut self, value: ValueId, edge: EdgeId) {
        let target = self.code[edge].target;
        let enters_loop = self.code.insts.get(value.index() + 1).is_some_and(|next| next.op == Op::Loop(target));
        if enters_loop {
            let (head, params) = self.builder.begin_loop(self.args(edge));
            self.heads.insert(target, head);
            return self.define_params(target, params);
        }
        match self.heads.get(&target) {
            Some(&head) => self.builder.repeat(self.builder.jump(), head, self.args(edge)),
            None => self.wait(edge, self.builder.jump()),
        }
        self.is_reachable = false;
    }
}
