//! Decides which products are fused into sums, from the instructions and their decorations alone.
//!
//! A product is fused if its one use is a sum, or leads to one through a vector that is built of it or through a
//! function's only return. It then gets no variable, and is written inside that sum.

use indexmap::IndexSet;
use rspirv::dr::Operand;
use spirv::{Decoration, FPFastMathMode, Op};

use super::Translator;
use crate::listing::{self, Math, Scalar, Type};
use crate::translate::ir::{Apply, Dependence, Expr, Fusion, walk, walk_mut};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::ModuleIndex;

/// Scalars may go into a vector of two, that into one of three, and that into one of four.
const MOST_STEPS_TO_A_SUM: usize = 4;

#[derive(Clone, Copy)]
enum Uses {
    None,
    /// By the instruction at this index.
    One(u32),
    Several,
}

/// The uses of each id.
pub(super) struct Users(Vec<Uses>);

impl Users {
    pub fn new(module: &ModuleIndex, functions: &IndexSet<Id>) -> Self {
        let mut users = vec![Uses::None; module.stream.bound as usize];
        let code = functions.iter().flat_map(|id| module.range(module.functions[id].instructions.clone()));
        for inst in code.filter(|inst| !module.is_non_semantic(*inst)) {
            for id in inst.ids() {
                let uses = &mut users[id as usize];
                *uses = if let Uses::None = uses { Uses::One(inst.index as u32) } else { Uses::Several };
            }
        }
        Self(users)
    }
}

/// Whether a sum that took this value would find a product to fuse.
pub(super) fn holds_product(value: &Expr) -> bool {
    match value {
        Expr::Apply(apply) => apply.is_on_floats(Math::Mul) && apply.fusion == Fusion::Plain,
        Expr::Concat(parts) => parts.iter().any(holds_product),
        _ => false,
    }
}

/// `a * b + c`, rounded once if they are floats.
pub(super) fn fma(ty: Type, [a, b, c]: [Expr; 3]) -> Expr {
    let product = Apply::new(listing::Op::Math(Math::Mul), a.len()).typed(ty, a.len() / ty.slots());
    let fusion = if ty == Type::Float { Fusion::Fused } else { Fusion::Plain };
    Apply { fusion, ..product }.value(a).value(b).done().binary(Math::Add, ty, c)
}

pub(super) fn allows_contraction(flags: FPFastMathMode) -> bool {
    flags.intersects(FPFastMathMode::ALLOW_CONTRACT | FPFastMathMode::FAST)
}

impl Translator<'_, '_> {
    /// Whether the module forbids fusing in this instruction.
    pub(super) fn is_precise(&self, inst: Inst) -> bool {
        let target = (inst.result(), None);
        if self.module.has(target, Decoration::NoContraction) {
            return true;
        }
        match (self.module.decoration(target, Decoration::FPFastMathMode), &self.contracting_types) {
            (Some(mode), _) => !matches!(mode.operands, [Operand::FPFastMathMode(flags)] if allows_contraction(*flags)),
            (None, Some(types)) => self.result_scalar(inst).is_some_and(|scalar| !types.contains(&scalar)),
            (None, None) => false,
        }
    }

    fn result_scalar(&self, inst: Inst) -> Option<Scalar> {
        Some(self.types.shape(inst.result_type()).ok()?.numbers()?.scalar)
    }

    pub(super) fn goes_into_a_sum(&self, mut id: Id) -> bool {
        for _ in 0..MOST_STEPS_TO_A_SUM {
            let Uses::One(index) = self.users.0[id as usize] else { break };
            let user = self.module.inst(index as usize);
            match user.op {
                Op::FAdd | Op::FSub => return !self.is_precise(user),
                Op::ReturnValue => return self.frame.returns_into_a_sum,
                Op::CompositeConstruct => id = user.result(),
                _ => break,
            }
        }
        false
    }

    /// Makes precise all that an invariant output is computed from, and all that decides a branch or is stored.
    pub(super) fn keep_outputs_invariant(&mut self) {
        let mut roots = std::mem::take(&mut self.invariant_outputs);
        if roots.is_empty() {
            return;
        }
        walk(&self.program.body, &mut |statement| {
            if statement.target().is_none() {
                statement.for_each_mention(&mut |variable| roots.push(variable));
            }
        });
        let feeding = Dependence::within(&self.program.body).upstream(roots);
        walk_mut(&mut self.program.body, &mut |statement| {
            if statement.target().is_none_or(|target| feeding.contains(&target.variable)) {
                statement.for_each_op_mut(&mut Apply::make_precise);
            }
        });
    }
}
