//! Drops the loop parameters that never change, such as a mask that is saved and restored, and simplifies again.

use rustc_hash::FxHashMap;

use crate::execute::kernel::{Branch, Builder, Code, EdgeId, LabelId, Op, ValueId};

pub(super) fn without_invariant_params(code: Code) -> Code {
    let replaced = invariant_params(&code);
    if replaced.is_empty() { code } else { rebuild(&code, &replaced) }
}

fn resolve(replaced: &FxHashMap<ValueId, ValueId>, mut value: ValueId) -> ValueId {
    while let Some(&other) = replaced.get(&value) {
        value = other;
    }
    value
}

/// Each round can see through one more level of loops. What deeper nests keep is only slower.
fn invariant_params(code: &Code) -> FxHashMap<ValueId, ValueId> {
    const ROUNDS: usize = 4;
    let incoming = code.incoming();
    let mut replaced = FxHashMap::default();
    for _ in 0..ROUNDS {
        let before = replaced.len();
        for param in code.params.iter().flatten() {
            let args = incoming.get(param).into_iter().flatten();
            let mut others = args.map(|&arg| resolve(&replaced, arg)).filter(|arg| arg != param);
            if !replaced.contains_key(param)
                && let Some(first) = others.next()
                && others.all(|other| other == first)
            {
                replaced.insert(*param, first);
            }
        }
        if replaced.len() == before {
            break;
        }
    }
    replaced
}

fn rebuild(code: &Code, replaced: &FxHashMap<ValueId, ValueId>) -> Code {
    let needed = super::dead::needed(code);
    let is_kept = |param: &ValueId| needed[param.index()] && !replaced.contains_key(param);
    let builder = Builder::default();
    let mut new = vec![ValueId::default(); code.insts.len()];
    let mut pending: FxHashMap<LabelId, Vec<(EdgeId, Vec<ValueId>)>> = FxHashMap::default();
    let mut heads: FxHashMap<LabelId, LabelId> = FxHashMap::default();
    let mut entered = Vec::new();
    let mut reachable = true;
    for value in code.values().filter(|value| needed[value.index()]) {
        let inst = code[value];
        let operands = inst.args.map(|operand| new[resolve(replaced, operand).index()]);
        let args = |edge: EdgeId| {
            let pairs = code[code[edge].target].iter().zip(&code[edge].args).filter(|(param, _)| is_kept(param));
            pairs.map(|(_, &arg)| new[resolve(replaced, arg).index()]).collect::<Vec<_>>()
        };
        let mut placed = None;
        match inst.op {
            Op::Label(label) => {
                placed = pending.remove(&label).map(|edges| (label, builder.join(&edges)));
                reachable = placed.is_some();
            }
            Op::Loop(_) => entered.push(reachable),
            Op::EndLoop if entered.pop() == Some(true) => builder.end_loop(),
            Op::Const(bits) => new[value.index()] = builder.word(bits).value,
            Op::Param | Op::EndLoop => {}
            // A value of the whole job is shared even with code that its first use doesn't dominate.
            op if !reachable
                && op.is_pure()
                && inst.operands().iter().zip(operands).all(|(_, it)| builder.is_per_job(it)) =>
            {
                new[value.index()] = builder.emit_copy(code, op, &operands[..op.arity()]);
            }
            _ if !reachable => {}
            Op::Jump(edge)
                if code.insts.get(value.index() + 1).is_some_and(|it| it.op == Op::Loop(code[edge].target)) =>
            {
                let (head, params) = builder.begin_loop(args(edge));
                heads.insert(code[edge].target, head);
                placed = Some((code[edge].target, params));
            }
            Op::Jump(edge) => {
                match heads.get(&code[edge].target) {
                    Some(&head) => builder.repeat(builder.jump(), head, args(edge)),
                    None => pending.entry(code[edge].target).or_default().push((builder.jump(), args(edge))),
                }
                reachable = false;
            }
            Op::BranchIfNone(edge) => {
                let branch = builder.branch_if_none(builder.wrap(operands[0]));
                if let Branch::Maybe(taken) | Branch::Always(taken) = branch {
                    pending.entry(code[edge].target).or_default().push((taken, args(edge)));
                }
                reachable = !matches!(branch, Branch::Always(_));
            }
            op => new[value.index()] = builder.emit_copy(code, op, &operands[..op.arity()]),
        }
        if let Some((label, values)) = placed {
            code[label]
                .iter()
                .filter(|param| is_kept(param))
                .zip(values)
                .for_each(|(param, it)| new[param.index()] = it);
        }
    }
    builder.finish()
}

impl Builder {
    fn is_per_job(&self, value: ValueId) -> bool {
        value.index() < self.len() && self.facts(value).per_job
    }

    fn emit_copy(&self, from: &Code, op: Op, operands: &[ValueId]) -> ValueId {
        if let Op::Pattern(index) = op { self.pattern(from.patterns[index as usize]) } else { self.emit(op, operands) }
            .value
    }
}
