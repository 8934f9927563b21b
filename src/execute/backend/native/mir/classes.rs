//! Masks and vectors: which of them an instruction takes, and the conversions between them.

use super::{Access, Action, Checked, Control, MOST_OPERANDS, MachineInst, MachineOp, Program, Temp};
use crate::execute::kernel::Prim;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::execute::backend::native) enum Class {
    Vector,
    Mask,
}

/// How a target's instructions take a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::execute::backend::native) enum MaskForm {
    /// As the signs of any vector, so that no temporary is of the class [`Class::Mask`].
    Signs,
    /// As a vector whose lanes are all ones or zero. It serves as any other vector does.
    WholeLanes,
    /// As a bit for each lane, in a register of its own kind.
    Bits,
}

/// The classes that an instruction takes and gives.
pub(super) struct Signature {
    pub operands: [Class; MOST_OPERANDS],
    pub result: Class,
}

impl<S: Copy> Program<S> {
    pub fn mask_class(&self) -> Class {
        if self.mask_form == MaskForm::Signs { Class::Vector } else { Class::Mask }
    }

    pub fn is_mask(&self, temp: Temp) -> bool {
        self.class(temp) == Class::Mask
    }

    pub(super) fn serves_as(&self, temp: Temp, class: Class) -> bool {
        self.class(temp) == class || class == Class::Vector && self.mask_form == MaskForm::WholeLanes
    }

    pub fn converted(&mut self, temp: Temp, class: Class) -> Temp {
        if self.serves_as(temp, class) {
            return temp;
        }
        if let Some(&converted) = self.conversions.get(&temp) {
            return converted;
        }
        let conversion = if class == Class::Mask { MachineOp::ToMask } else { MachineOp::FromMask };
        let converted = self.compute(conversion, &[temp]);
        self.conversions.insert(temp, converted);
        converted
    }

    /// Also gives the class of the result.
    pub(super) fn with_converted_operands(&mut self, action: Action<S>, operands: &[Temp]) -> (MachineInst<S>, Class) {
        let mut inst = MachineInst::new(action, None, operands);
        if self.mask_form == MaskForm::Signs {
            return (inst, Class::Vector);
        }
        let signature = self.signature(action);
        for (arg, class) in inst.args[..operands.len()].iter_mut().zip(signature.operands) {
            *arg = self.converted(*arg, class);
        }
        (inst, signature.result)
    }

    pub(super) fn signature(&self, action: Action<S>) -> Signature {
        let (vector, mask) = (Class::Vector, self.mask_class());
        let mask_first = [mask, vector, vector, vector];
        let (operands, result) = match action {
            Action::Op(op) => match op {
                MachineOp::Prim(prim) if prim.is_comparison() => ([vector; 4], mask),
                MachineOp::ToMask => ([vector; 4], mask),
                MachineOp::OnMasks(_) => ([mask; 4], mask),
                MachineOp::Ballot => ([mask; 4], vector),
                MachineOp::Prim(Prim::Select) | MachineOp::Masked(_) | MachineOp::FromMask => (mask_first, vector),
                MachineOp::MaskedComparison(_) => (mask_first, mask),
                MachineOp::Indexed(Access::Scatter, _) | MachineOp::Checked(Checked::MaskedStore(_), _) => {
                    ([vector, vector, mask, vector], vector)
                }
                _ => ([vector; 4], vector),
            },
            Action::Control(Control::BranchIfNone(_)) => (mask_first, vector),
            Action::Control(_) => ([vector; 4], vector),
        };
        Signature { operands, result }
    }
}
