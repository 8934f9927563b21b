//! Finds the nested constructs of a function from its merge instructions.
//!
//! Every construct is a scope that ends just before some block: its merge block, a continue target, the next case or
//! the loop's header. A branch to such a block is an exit from that scope; any other branch goes straight on. Flow
//! that this cannot express reaches some block twice.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::graph::successors;
use crate::error::{Error, Result};
use crate::limits;
use crate::translate::ir::BlockKind;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::{Function, ModuleIndex};

/// Scopes are numbered from 0 in each function.
pub(crate) type ScopeId = u32;

pub(crate) enum Node<'m> {
    /// A block's instructions, without its merge instruction and terminator.
    Code(std::ops::Range<usize>),
    /// Sets the phis of one block as for coming from another.
    Edge {
        from: Id,
        to: Id,
    },
    If {
        branch: Inst<'m>,
        negated: bool,
        then: Vec<Node<'m>>,
        otherwise: Vec<Node<'m>>,
    },
    Switch {
        branch: Inst<'m>,
        scope: ScopeId,
        cases: Vec<Case<'m>>,
    },
    Scope {
        merge: Inst<'m>,
        scope: ScopeId,
        kind: BlockKind,
        body: Vec<Node<'m>>,
    },
    Exit(ScopeId),
    /// A terminator that leaves the function.
    End(Inst<'m>),
}

pub(crate) struct Case<'m> {
    pub values: Vec<u64>,
    pub is_default: bool,
    pub body: Vec<Node<'m>>,
}

pub(crate) struct Structure<'m> {
    pub body: Vec<Node<'m>>,
    pub scopes: u32,
}

pub(crate) fn too_deep() -> Error {
    Error::limit(format!("control flow and calls are nested deeper than the limit of {}", limits::NESTING))
}

pub(crate) fn find<'m>(module: &ModuleIndex<'m>, function: &Function<'m>) -> Result<Structure<'m>> {
    let mut finder = Finder {
        module,
        function,
        ends: FxHashMap::default(),
        scopes: Vec::new(),
        visited: FxHashSet::default(),
        depth: 0,
    };
    let mut body = Vec::new();
    finder.walk(function.blocks.keys().next().copied(), function.header, &mut body)?;
    Ok(Structure { body, scopes: finder.scopes.len() as u32 })
}

#[derive(Clone, Copy)]
enum End {
    Of(ScopeId),
    /// Of whichever case of that switch is being walked.
    OfCase(ScopeId),
}

#[derive(Default)]
struct Scope {
    /// The block that exits from it went to.
    next_block: Option<Id>,
    /// Of a switch: the scope of the case that is being walked.
    current_case: ScopeId,
}

struct Finder<'a, 'm> {
    module: &'a ModuleIndex<'m>,
    function: &'a Function<'m>,
    /// The blocks that open scopes end at.
    ends: FxHashMap<Id, End>,
    scopes: Vec<Scope>,
    visited: FxHashSet<Id>,
    depth: usize,
}

impl<'m> Finder<'_, 'm> {
    fn unstructured(&self, at: Inst, why: &str, block: Id) -> Error {
        self.module.error_at(at, format!("unstructured control flow: {} {why}", self.module.stream.id_name(block)))
    }

    fn new_scope(&mut self) -> ScopeId {
        self.scopes.push(Scope::default());
        self.scopes.len() as u32 - 1
    }

    /// Walks with a scope open that ends at `block`.
    fn until<T>(&mut self, block: Id, scope: ScopeId, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.ends.insert(block, End::Of(scope));
        let result = walk(self);
        match outer {
            Some(outer) => self.ends.insert(block, outer),
            None => self.ends.remove(&block),
        };
        result
    }

    /// The block that follows a scope, if anything gets there.
    fn after(&self, scope: ScopeId) -> Option<Id> {
        self.scopes[scope as usize].next_block
    }

    fn scope_ending_at(&self, block: Id) -> Option<ScopeId> {
        self.ends.get(&block).map(|end| match *end {
            End::Of(scope) => scope,
            End::OfCase(switch) => self.scopes[switch as usize].current_case,
        })
    }

    fn arm(&mut self, from: Id, to: Id, branch: Inst<'m>) -> Result<Vec<Node<'m>>> {
        let mut body = vec![Node::Edge { from, to }];
        self.walk(Some(to), branch, &mut body)?;
        Ok(body)
    }

    /// Walks from a block until every path has left a scope or the function.
    fn walk(&mut self, mut next: Option<Id>, mut source: Inst<'m>, out: &mut Vec<Node<'m>>) -> Result<()> {
        self.depth += 1;
        if self.depth > 2 * limits::NESTING {
            return Err(self.module.stream.locate(too_deep(), source.index));
        }
        while let Some(block) = next {
            if let Some(scope) = self.scope_ending_at(block) {
                if self.scopes[scope as usize].next_block.replace(block).is_some_and(|other| other != block) {
                    return Err(self.unstructured(source, "is a second case that this case falls into", block));
                }
                out.push(Node::Exit(scope));
                break;
            }
            let Some(range) = self.function.blocks.get(&block).cloned() else {
                let name = self.module.stream.id_name(block);
                return Err(self.module.error_at(source, format!("{name} is not a block of this function")));
            };
            if !self.visited.insert(block) {
                return Err(self.unstructured(
                    source,
                    "is reached in two ways, but no merge instruction names it",
                    block,
                ));
            }
            source = self.module.inst(range.end - 1);
            let mut before = self.module.range(range.start..range.end - 1).rev();
            let merge =
                before.find(|inst| !matches!(inst.op, Op::Line | Op::NoLine) && !self.module.is_non_semantic(*inst));
            let merge = merge.filter(|inst| matches!(inst.op, Op::SelectionMerge | Op::LoopMerge));
            let code = Node::Code(range.start + 1..merge.unwrap_or(source).index);
            next = match merge {
                Some(merge) if merge.op == Op::LoopMerge => self.loop_construct(block, code, merge, source, out)?,
                Some(merge) => {
                    out.push(code);
                    self.selection(block, merge, source, out)?
                }
                None => {
                    out.push(code);
                    self.terminator(block, source, out)?
                }
            };
        }
        self.depth -= 1;
        Ok(())
    }

    /// Handles a terminator that has no selection merge, and returns the block that it goes straight on to.
    fn terminator(&mut self, from: Id, branch: Inst<'m>, out: &mut Vec<Node<'m>>) -> Result<Option<Id>> {
        let to = match successors(branch).collect::<Vec<_>>()[..] {
            _ if branch.op == Op::Switch => {
                return Err(self.unstructured(branch, "switches with no OpSelectionMerge", from));
            }
            [only] => only,
            [yes, no] if yes == no => yes,
            [yes, no] => {
                // The branch that leaves furthest goes inside the if.
                let (negated, leaves, stays) = match (self.scope_ending_at(yes), self.scope_ending_at(no)) {
                    (None, None) => {
                        let then = self.arm(from, yes, branch)?;
                        let otherwise = self.arm(from, no, branch)?;
                        out.push(Node::If { branch, negated: false, then, otherwise });
                        return Ok(None);
                    }
                    (Some(first), second) if second.is_none_or(|second| first < second) => (false, yes, no),
                    _ => (true, no, yes),
                };
                out.push(Node::If { branch, negated, then: self.arm(from, leaves, branch)?, otherwise: Vec::new() });
                stays
            }
            _ => {
                out.push(Node::End(branch));
                return Ok(None);
            }
        };
        out.push(Node::Edge { from, to });
        Ok(Some(to))
    }

    fn selection(
        &mut self,
        header: Id,
        merge: Inst<'m>,
        branch: Inst<'m>,
        out: &mut Vec<Node<'m>>,
    ) -> Result<Option<Id>> {
        let scope = self.new_scope();
        self.until(merge.id(0)?, scope, |finder| {
            let mut body = Vec::new();
            match successors(branch).collect::<Vec<_>>()[..] {
                _ if branch.op == Op::Switch => return finder.switch(header, scope, branch, out),
                [yes, no] if yes != no => {
                    let then = finder.arm(header, yes, branch)?;
                    let otherwise = finder.arm(header, no, branch)?;
                    body.push(Node::If { branch, negated: false, then, otherwise });
                }
                _ => {
                    let next = finder.terminator(header, branch, &mut body)?;
                    finder.walk(next, branch, &mut body)?;
                }
            }
            out.push(Node::Scope { merge, scope, kind: BlockKind::Plain, body });
            Ok(())
        })?;
        Ok(self.after(scope))
    }

    fn loop_construct(
        &mut self,
        header: Id,
        code: Node<'m>,
        merge: Inst<'m>,
        branch: Inst<'m>,
        out: &mut Vec<Node<'m>>,
    ) -> Result<Option<Id>> {
        let scope = self.new_scope();
        let iteration = self.new_scope();
        let continuing = self.new_scope();
        let merge_block = merge.id(0)?;
        let continue_target = merge.id(1)?;
        let body = self.until(merge_block, scope, |finder| {
            let mut first = vec![code];
            let mut second = Vec::new();
            finder.until(continue_target, iteration, |finder| {
                let next = finder.terminator(header, branch, &mut first)?;
                finder.walk(next, branch, &mut first)
            })?;
            let next = finder.after(iteration).filter(|_| continue_target != header);
            finder.until(header, continuing, |finder| finder.walk(next, merge, &mut second))?;
            let parts = [(iteration, BlockKind::Iteration, first), (continuing, BlockKind::Plain, second)];
            Ok(parts.map(|(scope, kind, body)| Node::Scope { merge, scope, kind, body }))
        })?;
        out.push(Node::Scope { merge, scope, kind: BlockKind::Loop, body: body.into() });
        Ok(self.after(scope))
    }

    fn switch(&mut self, header: Id, scope: ScopeId, branch: Inst<'m>, out: &mut Vec<Node<'m>>) -> Result<()> {
        let mut cases: IndexMap<Id, Case> = IndexMap::new();
        let empty = || Case { values: Vec::new(), is_default: false, body: Vec::new() };
        for at in (2..branch.operands.len()).step_by(2) {
            cases.entry(branch.id(at + 1)?).or_insert_with(empty).values.push(branch.wide_literal(at)?);
        }
        cases.entry(branch.id(1)?).or_insert_with(empty).is_default = true;
        let real: FxHashSet<Id> = cases.keys().copied().filter(|block| !self.ends.contains_key(block)).collect();
        self.ends.extend(real.iter().map(|&block| (block, End::OfCase(scope))));
        let mut falls_into: FxHashMap<Id, Id> = FxHashMap::default();
        for (&block, case) in &mut cases {
            if !real.contains(&block) {
                case.body = self.arm(header, block, branch)?;
                continue;
            }
            // A case may also be entered from the one before, so its phis are set ahead of the switch.
            out.push(Node::Edge { from: header, to: block });
            let own = self.new_scope();
            let mut body = Vec::new();
            self.scopes[scope as usize].current_case = own;
            self.ends.remove(&block);
            self.walk(Some(block), branch, &mut body)?;
            self.ends.insert(block, End::OfCase(scope));
            falls_into.extend(self.after(own).map(|next| (block, next)));
            case.body.push(Node::Scope { merge: branch, scope: own, kind: BlockKind::Plain, body });
        }
        for block in &real {
            self.ends.remove(block);
        }
        let entered: FxHashSet<Id> = falls_into.values().copied().collect();
        let mut ordered = Vec::new();
        for first in cases.keys().copied().filter(|block| !entered.contains(block)).collect::<Vec<_>>() {
            for block in std::iter::successors(Some(first), |block| falls_into.get(block).copied()) {
                let twice = || self.unstructured(branch, "is a case that two others fall into", block);
                ordered.push(cases.swap_remove(&block).ok_or_else(twice)?);
            }
        }
        if let Some((&block, _)) = cases.first() {
            return Err(self.unstructured(branch, "is in a ring of cases that fall into each other", block));
        }
        out.push(Node::Switch { branch, scope, cases: ordered });
        Ok(())
    }
}
