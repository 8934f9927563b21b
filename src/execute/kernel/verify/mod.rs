//! Checks the rules that passes and back ends rely on, in one walk over the code.
//!
//! In all code:
//! - An instruction has as many operands as its op's arity, and each is a value whose definition dominates it.
//! - A label is placed once, is followed by its parameters, and has an edge with an argument for each.
//! - Nothing falls into a label or out of a loop: a jump or an `EndLoop` comes first.
//! - Loops nest. One is entered only by the jump just before its head, and only jumps from inside it go back there.
//!
//! Until code motion has put them first, the values of the whole job may stand anywhere before their uses. In a
//! [`Kernel`] they may not, and also:
//! - The instructions for the whole job are pure, and hold every constant and pattern.
//! - Every edge has a branch, and lanes have memory of their own if the code uses it.
//! - No value is marked the same in all lanes that might not be.

pub(crate) mod dominators;

use dominators::{Block, Dominators};

use super::Kernel;
use super::code::{Code, EdgeId, LabelId, Op, ValueId};

/// The error is the rule that is broken.
type Verdict = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn located(code: &Code, value: ValueId, verdict: Verdict) -> Result<(), String> {
    verdict.map_err(|rule| format!("{rule}, at instruction {}: {:?}", value.0, code[value]))
}

#[track_caller]
fn in_debug_builds(pass: &str, verify: impl FnOnce() -> Result<(), String>) {
    if cfg!(debug_assertions)
        && let Err(fault) = verify()
    {
        panic!("the kernel is malformed after {pass}: {fault}");
    }
}

impl Code {
    pub(super) fn verify(&self) -> Result<(), String> {
        Walk::new(self, JobValues::Anywhere).run()
    }

    pub(super) fn verified_after(self, pass: &str) -> Self {
        in_debug_builds(pass, || self.verify());
        self
    }
}

impl Kernel {
    pub(super) fn verify(&self) -> Result<(), String> {
        let code = &self.code;
        Walk::new(code, JobValues::First).run()?;
        require(self.job_len <= code.insts.len(), "the job's part is longer than the code")?;
        require(self.same_in_all_lanes.len() == code.insts.len(), "not every value has a uniformity")?;
        let branches = code.insts.iter().filter(|inst| inst.op.edge().is_some()).count();
        require(branches == code.edges.len(), "an edge has no branch")?;
        code.values().try_for_each(|value| located(code, value, self.verify_instruction(value)))
    }

    fn verify_instruction(&self, value: ValueId) -> Verdict {
        let (inst, is_uniform) = (self.code[value], |value: ValueId| self.same_in_all_lanes[value.index()]);
        if value.index() < self.job_len {
            require(inst.op.is_pure(), "an instruction for the whole job is not pure")?;
        } else {
            require(!inst.op.is_literal(), "a constant is not among the job's values")?;
        }
        let uses_locals = matches!(inst.op, Op::LoadLocal | Op::StoreLocal);
        require(!uses_locals || self.local_words > 0, "lanes have no memory of their own")?;
        let may_differ = inst.op.differs_by_lane() || !inst.operands().iter().all(|&operand| is_uniform(operand));
        require(!(may_differ && is_uniform(value)), "a value that may differ by lane is marked uniform")?;
        let mut bindings = inst.op.edge().into_iter().flat_map(|edge| self.code.bindings(edge));
        require(
            bindings.all(|(arg, param)| is_uniform(arg) || !is_uniform(param)),
            "a uniform parameter gets an argument that may differ by lane",
        )
    }

    pub(super) fn verified_after(self, pass: &str) -> Self {
        in_debug_builds(pass, || self.verify());
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum JobValues {
    Anywhere,
    First,
}

/// Where a value may be used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// The instruction has no result.
    Nowhere,
    /// It is for the whole job, and will be moved to the start.
    Everywhere,
    DominatedBy(Block),
    /// Nothing reaches its definition.
    UnreachableCode,
}

#[derive(Clone, Copy)]
enum LabelState {
    Unseen,
    /// Forward edges go to it. The dominator is None while they all come from unreachable code.
    Awaited {
        first_branch: ValueId,
        dominator: Option<Block>,
    },
    OpenLoop,
    Passed,
}

struct Walk<'c> {
    code: &'c Code,
    job_values: JobValues,
    dominators: Dominators,
    /// None in unreachable code.
    block: Option<Block>,
    /// Whether the last instruction was a jump or an `EndLoop`.
    is_after_jump: bool,
    /// Of each instruction so far.
    scopes: Vec<Scope>,
    labels: Vec<LabelState>,
    open_loops: Vec<(LabelId, ValueId)>,
    /// The parameters of the last label that are yet to come.
    params_due: &'c [ValueId],
    has_branch: Vec<bool>,
}

impl<'c> Walk<'c> {
    fn new(code: &'c Code, job_values: JobValues) -> Self {
        Self {
            code,
            job_values,
            dominators: Dominators::new(),
            block: Some(Dominators::ENTRY),
            is_after_jump: false,
            scopes: Vec::with_capacity(code.insts.len()),
            labels: vec![LabelState::Unseen; code.params.len()],
            open_loops: Vec::new(),
            params_due: &[],
            has_branch: vec![false; code.edges.len()],
        }
    }

    fn run(mut self) -> Result<(), String> {
        for value in self.code.values() {
            located(self.code, value, self.instruction(value))?;
        }
        require(self.params_due.is_empty(), "a label's parameters do not follow it")?;
        require(self.open_loops.is_empty(), "a loop has no end")?;
        let is_awaited = |state: &LabelState| matches!(state, LabelState::Awaited { .. });
        Ok(require(!self.labels.iter().any(is_awaited), "an edge goes to no label")?)
    }

    fn instruction(&mut self, value: ValueId) -> Verdict {
        let inst = &self.code[value];
        let (operands, spare) = inst.args.split_at(inst.op.arity());
        require(spare.iter().all(|arg| arg.0 == 0), "there are more operands than the op takes")?;
        let mut is_job_value = self.job_values == JobValues::Anywhere && inst.op.is_pure();
        for &operand in operands {
            is_job_value &= self.scope_of_used(operand)? == Scope::Everywhere;
        }
        let due = (inst.op == Op::Param).then_some(&value);
        require(self.params_due.split_off_first() == due, "a label's parameters do not follow it")?;
        match inst.op {
            Op::Pattern(index) => require((index as usize) < self.code.patterns.len(), "there is no such pattern")?,
            Op::Read(_, place) | Op::Store(_, place) => require(place.is_well_formed(), "there is no such place")?,
            Op::PutAt { count, .. } => require(count > 0, "there is no row to put a value in")?,
            Op::Label(label) | Op::Loop(label) => self.label(value, label)?,
            Op::EndLoop => {
                require(self.is_after_jump, "code falls out of a loop")?;
                let (label, _) = self.open_loops.pop().ok_or("no loop is open")?;
                self.labels[label.0 as usize] = LabelState::Passed;
            }
            Op::Jump(edge) => {
                self.branch(value, edge)?;
                self.block = None;
            }
            Op::BranchIfNone(edge) => {
                self.branch(value, edge)?;
                self.block = self.block.map(|block| self.dominators.add_child(block));
            }
            _ => {}
        }
        if is_job_value {
            self.scopes.push(Scope::Everywhere);
            return Ok(());
        }
        self.is_after_jump = matches!(inst.op, Op::Jump(_) | Op::EndLoop);
        let scope = self.block.map_or(Scope::UnreachableCode, Scope::DominatedBy);
        self.scopes.push(if inst.op.has_result() { scope } else { Scope::Nowhere });
        Ok(())
    }

    /// Fails unless the value may be used here.
    fn scope_of_used(&self, value: ValueId) -> Result<Scope, &'static str> {
        let scope = *self.scopes.get(value.index()).ok_or("a value is used before it is defined")?;
        let is_in_scope = match (scope, self.block) {
            (Scope::Nowhere, _) => return Err("an operand is not a value"),
            (Scope::Everywhere, _) | (_, None) => true,
            (Scope::DominatedBy(definition), Some(here)) => self.dominators.dominates(definition, here),
            (Scope::UnreachableCode, Some(_)) => false,
        };
        require(is_in_scope, "a definition does not dominate its use").map(|()| scope)
    }

    fn label(&mut self, value: ValueId, label: LabelId) -> Verdict {
        require(self.is_after_jump, "code falls into a label")?;
        let state = self.labels.get_mut(label.0 as usize).ok_or("there is no such label")?;
        let LabelState::Awaited { first_branch, dominator } = std::mem::replace(state, LabelState::Passed) else {
            return Err("no edge goes forward to the label");
        };
        let stays_in_loop = self.open_loops.last().is_none_or(|&(_, head)| head < first_branch);
        require(stays_in_loop, "an edge enters a loop past its head")?;
        if let Op::Loop(_) = self.code[value].op {
            require(first_branch.0 + 1 == value.0, "a loop is entered from elsewhere than just before it")?;
            *state = LabelState::OpenLoop;
            self.open_loops.push((label, value));
        }
        self.block = dominator.map(|block| self.dominators.add_child(block));
        self.params_due = &self.code[label];
        Ok(())
    }

    fn branch(&mut self, value: ValueId, edge: EdgeId) -> Verdict {
        let has_branch = self.has_branch.get_mut(edge.0 as usize).ok_or("there is no such edge")?;
        require(!std::mem::replace(has_branch, true), "two branches share an edge")?;
        let (target, args) = (self.code[edge].target, &self.code[edge].args);
        let state = *self.labels.get(target.0 as usize).ok_or("an edge goes to no label")?;
        require(args.len() == self.code[target].len(), "an edge's arguments do not match the parameters")?;
        for &arg in args {
            self.scope_of_used(arg)?;
        }
        self.labels[target.0 as usize] = match state {
            LabelState::Unseen => LabelState::Awaited { first_branch: value, dominator: self.block },
            LabelState::Awaited { first_branch, dominator } => {
                let blocks = dominator.into_iter().chain(self.block);
                LabelState::Awaited { first_branch, dominator: blocks.reduce(|a, b| self.dominators.common(a, b)) }
            }
            // An edge back to a head that dominates it changes no dominator.
            LabelState::OpenLoop => return require(self.code[value].op == Op::Jump(edge), "only a jump may go back"),
            LabelState::Passed => return Err("an edge goes back, but not to the head of an open loop"),
        };
        Ok(())
    }
}
