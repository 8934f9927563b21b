//! Moves each replacement of a NaN from the arithmetic that makes it to where its bits are looked at, if anywhere.
//!
//! Most results only go into more arithmetic, to which all NaNs are alike. So does a sum that a loop carries, and it is
//! enough to replace its NaN once, where it is stored.

use super::reach::Graph;
use crate::execute::kernel::facts::{Facts, SIGN};
use crate::execute::kernel::{COMPUTED_NAN, Code, DoubleOp, Inst, Op, Prim, ValueId};

const REPLACE: Op = Op::Prim(Prim::ReplaceNan);

/// What an instruction does with a NaN in one of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// It treats all NaNs alike.
    Number,
    /// The result is that NaN, or doesn't depend on it.
    Copy,
    /// The result is a NaN, whose bits follow from that one's.
    SignChange,
    /// It may tell one NaN from another, which is safe to assume of any op.
    Bits,
}

fn use_of(inst: &Inst, operand: usize, code: &Code, facts: &[Facts]) -> Use {
    use Prim::*;
    let [first, second, ..] = inst.args;
    let other = if operand == 0 { second } else { first };
    match (inst.op, operand) {
        (Op::Prim(FAdd | FSub | FMul | FDiv | Sqrt | Floor | Ceil | Trunc | RoundEven | Fma | Fms | Fnma), _)
        | (Op::Prim(FEq | FNe | FLt | FLe | FloatToInt | Double(DoubleOp::FromFloat, _)), _)
        | (Op::Prim(FMin | FMax | ReplaceNan), 0) => Use::Number,
        (Op::Prim(FMin | FMax), 1) | (Op::Prim(Select), 1 | 2) | (Op::Quad(_) | Op::Shuffle, 0) => Use::Copy,
        (Op::Prim(And), _) | (Op::Prim(AndNot), 0) if facts[other.index()].is_mask => Use::Copy,
        (Op::Prim(Xor), 0) if code[other].op == Op::Const(SIGN) => Use::SignChange,
        (Op::Prim(And), 0) if code[other].op == Op::Const(!SIGN) => Use::SignChange,
        _ => Use::Bits,
    }
}

/// Every replacement in the code must be by [`COMPUTED_NAN`].
pub(in crate::execute::kernel) fn replace_where_seen(code: Code, facts: &[Facts]) -> Code {
    if !code.insts.iter().any(|inst| inst.op == REPLACE) {
        return code;
    }
    let uses: Vec<[Use; 4]> =
        code.insts.iter().map(|inst| std::array::from_fn(|operand| use_of(inst, operand, &code, facts))).collect();
    let analysis = Analysis::new(&code, &uses);
    rewritten(code, &uses, &analysis)
}

struct Analysis {
    /// It may be a computed NaN and no other, so its bits can be put right at any later time.
    is_loose: Vec<bool>,
    /// Its bits are looked at, at once or after copies.
    is_seen: Vec<bool>,
}

impl Analysis {
    fn new(code: &Code, uses: &[[Use; 4]]) -> Self {
        // Each `(from, to)`.
        let (mut copies, mut sign_changes, mut looked_at) = (Vec::new(), Vec::new(), Vec::new());
        for user in code.values() {
            for (&operand, how) in code[user].operands().iter().zip(uses[user.index()]) {
                match how {
                    Use::Number => {}
                    Use::Copy => copies.push((operand, user)),
                    Use::SignChange => sign_changes.push((operand, user)),
                    Use::Bits => looked_at.push(operand),
                }
            }
        }
        copies.extend(code.all_bindings());
        let copies = Graph::new(code.insts.len(), copies);
        let mut is_copy = vec![false; code.insts.len()];
        for (_, to) in copies.arcs() {
            is_copy[to.index()] = true;
        }
        let has_own_bits = |value: &ValueId| match code[*value].op {
            REPLACE => false,
            Op::Const(bits) => f32::from_bits(bits).is_nan() && bits != COMPUTED_NAN,
            _ => !is_copy[value.index()],
        };
        let may_keep_bits = copies.reached_from(code.values().filter(has_own_bits));
        let may_be_computed = copies.reached_from(code.values().filter(|&value| code[value].op == REPLACE));
        let is_loose: Vec<bool> =
            may_be_computed.into_iter().zip(may_keep_bits).map(|(computed, kept)| computed && !kept).collect();

        // A loose value gets its NaN replaced when it is seen, so what it was copied from is not seen through it.
        let passed_on = copies.arcs().chain(sign_changes).filter(|(_, to)| !is_loose[to.index()]);
        let backward = Graph::new(code.insts.len(), passed_on.map(|(from, to)| (to, from)).collect());
        Self { is_seen: backward.reached_from(looked_at), is_loose }
    }

    /// Whether a value needs its NaN replaced on the way into a copy.
    fn is_last_chance(&self, from: ValueId, to: ValueId) -> bool {
        self.is_loose[from.index()] && self.is_seen[to.index()] && !self.is_loose[to.index()]
    }
}

struct Rewriter {
    insts: Vec<Inst>,
    /// What each old value has become, with any NaN.
    new: Vec<ValueId>,
    /// Its last replacement, which will do again until the next label.
    replaced: Vec<Option<ValueId>>,
    last_label: ValueId,
}

impl Rewriter {
    const NAN: ValueId = ValueId(0);

    fn push(&mut self, inst: Inst) -> ValueId {
        self.insts.push(inst);
        ValueId(self.insts.len() as u32 - 1)
    }

    fn operand(&mut self, old: ValueId, needs_replacing: bool) -> ValueId {
        if !needs_replacing {
            return self.new[old.index()];
        }
        let known = self.replaced[old.index()].filter(|&known| known > self.last_label);
        let replaced = known.unwrap_or_else(|| self.push(Inst::new(REPLACE, &[self.new[old.index()], Self::NAN])));
        self.replaced[old.index()] = Some(replaced);
        replaced
    }
}

fn rewritten(mut code: Code, uses: &[[Use; 4]], analysis: &Analysis) -> Code {
    let mut out = Rewriter {
        insts: vec![Inst::new(Op::Const(COMPUTED_NAN), &[])],
        new: vec![ValueId::default(); code.insts.len()],
        replaced: vec![None; code.insts.len()],
        last_label: ValueId(0),
    };
    for value in code.values() {
        let mut inst = code[value];
        if inst.op == REPLACE {
            out.new[value.index()] = out.new[inst.args[0].index()];
            continue;
        }
        for (operand, how) in inst.args[..inst.op.arity()].iter_mut().zip(uses[value.index()]) {
            let needs_replacing = match how {
                Use::Number => false,
                Use::Copy | Use::SignChange => analysis.is_last_chance(*operand, value),
                Use::Bits => analysis.is_loose[operand.index()],
            };
            *operand = out.operand(*operand, needs_replacing);
        }
        if let Some(edge) = inst.op.edge() {
            let edge = &mut code.edges[edge.0 as usize];
            for (arg, &param) in edge.args.iter_mut().zip(&code.params[edge.target.0 as usize]) {
                *arg = out.operand(*arg, analysis.is_last_chance(*arg, param));
            }
        }
        out.new[value.index()] = out.push(inst);
        if matches!(inst.op, Op::Label(_) | Op::Loop(_)) {
            out.last_label = out.new[value.index()];
        }
    }
    for param in code.params.iter_mut().flatten() {
        *param = out.new[param.index()];
    }
    Code { insts: out.insts, ..code }
}
