//! An index of a module: what defines each id, its names and decorations, and the blocks of its functions.

use std::ops::Range;

use indexmap::IndexMap;
use rspirv::dr::Operand;
use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, ExecutionModel, Op};

use super::instruction::{Id, Inst};
use super::read::Stream;
use crate::error::{Error, Result, bail, ensure};
use crate::listing::identifier;

pub(crate) struct EntryPoint {
    pub name: String,
    /// `fragment`, `vertex`, `compute`, or SPIR-V's name for another stage.
    pub stage: String,
    pub(crate) instruction: usize,
}

pub(crate) fn entry_points(stream: &Stream) -> Vec<EntryPoint> {
    let instructions = stream.instructions.iter().enumerate().map(|(index, raw)| Inst::new(raw, index));
    let entry = |inst: Inst| {
        let stage = match inst.operands.first() {
            Some(Operand::ExecutionModel(ExecutionModel::GLCompute)) => "compute".to_owned(),
            Some(Operand::ExecutionModel(ExecutionModel::Fragment)) => "fragment".to_owned(),
            Some(Operand::ExecutionModel(ExecutionModel::Vertex)) => "vertex".to_owned(),
            other => other.map(Operand::to_string).unwrap_or_default(),
        };
        EntryPoint { name: inst.string(2).to_owned(), stage, instruction: inst.index }
    };
    instructions.filter(|inst| inst.op == Op::EntryPoint).map(entry).collect()
}

/// An id, or one member of a struct.
pub(crate) type Target = (Id, Option<u32>);

pub(crate) struct ModuleIndex<'m> {
    pub stream: &'m Stream,
    /// The instruction that defines each id.
    definitions: Vec<Option<u32>>,
    names: FxHashMap<Target, &'m str>,
    /// Each decoration with its operands.
    decorations: FxHashMap<Target, Vec<Inst<'m>>>,
    /// The instructions outside functions.
    pub globals: Vec<Inst<'m>>,
    pub functions: IndexMap<Id, Function<'m>>,
}

pub(crate) struct Function<'m> {
    pub header: Inst<'m>,
    pub parameters: Vec<Inst<'m>>,
    /// The instructions of each block, from its label to its terminator.
    pub blocks: IndexMap<Id, Range<usize>, rustc_hash::FxBuildHasher>,
    pub instructions: Range<usize>,
}

impl<'m> ModuleIndex<'m> {
    pub fn new(stream: &'m Stream) -> Result<Self> {
        let mut module = Self {
            stream,
            definitions: vec![None; stream.bound as usize],
            names: FxHashMap::default(),
            decorations: FxHashMap::default(),
            globals: Vec::new(),
            functions: IndexMap::new(),
        };
        let mut function = None;
        let mut label = None;
        for index in 0..stream.instructions.len() {
            module.add(module.inst(index), &mut function, &mut label).map_err(|error| stream.locate(error, index))?;
        }
        if function.is_some() {
            let error = Error::invalid("the module is cut off: its last function has no OpFunctionEnd");
            return Err(stream.locate(error, stream.instructions.len() - 1));
        }
        for inst in module.range(0..stream.instructions.len()) {
            if let Some(id) = inst.ids().find(|&id| module.definition(id).is_none()) {
                return Err(
                    module.error_at(inst, format!("{} is never defined; is the module cut off?", stream.id_name(id)))
                );
            }
        }
        Ok(module)
    }

    fn add(&mut self, inst: Inst<'m>, open: &mut Option<Function<'m>>, label: &mut Option<Inst<'m>>) -> Result<()> {
        self.definitions[inst.result() as usize] = (inst.result() != 0).then_some(inst.index as u32);
        let Some(function) = open else {
            if inst.op == Op::Function {
                let blocks = IndexMap::default();
                let instructions = inst.index..inst.index;
                *open = Some(Function { header: inst, parameters: Vec::new(), blocks, instructions });
                return Ok(());
            }
            return self.add_global(inst);
        };
        match (inst.op, *label) {
            (Op::Label | Op::FunctionEnd | Op::Function, Some(_)) => bail!("the block before this has no terminator"),
            (Op::Label, None) => *label = Some(inst),
            (Op::FunctionParameter, None) if function.blocks.is_empty() => function.parameters.push(inst),
            (Op::FunctionEnd, None) => {
                function.instructions.end = inst.index;
                self.functions.extend(open.take().map(|function| (function.header.result(), function)));
            }
            (Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::Nop, None) => {}
            (_, None) => bail!("this instruction is outside every block"),
            (op, Some(start)) if rspirv::grammar::reflect::is_block_terminator(op) => {
                function.blocks.insert(start.result(), start.index..inst.index + 1);
                *label = None;
            }
            _ => {}
        }
        Ok(())
    }

    /// Tint gives some ids several names. The one that is kept must not depend on their order.
    fn add_name(&mut self, target: Target, name: &'m str) {
        let kept = self.names.entry(target).or_insert(name);
        if (name.is_empty(), name) < (kept.is_empty(), *kept) {
            *kept = name;
        }
    }

    fn add_global(&mut self, inst: Inst<'m>) -> Result<()> {
        match (inst.op, inst.operands.first()) {
            (Op::Name, _) => self.add_name((inst.id(0)?, None), inst.string(1)),
            (Op::MemberName, _) => self.add_name((inst.id(0)?, Some(inst.literal(1)?)), inst.string(2)),
            (Op::Decorate | Op::DecorateId | Op::DecorateString, _) => {
                self.decorations.entry((inst.id(0)?, None)).or_default().push(inst.skip(1));
            }
            (Op::MemberDecorate | Op::MemberDecorateString, _) => {
                self.decorations.entry((inst.id(0)?, Some(inst.literal(1)?))).or_default().push(inst.skip(2));
            }
            (Op::GroupDecorate | Op::GroupMemberDecorate, _) => {
                const LARGEST_GROUP: usize = 64;
                let group = self.decorations.get(&(inst.id(0)?, None)).cloned().unwrap_or_default();
                ensure!(group.len() <= LARGEST_GROUP, "a group has more than {LARGEST_GROUP} decorations");
                let of_members = inst.op == Op::GroupMemberDecorate;
                for at in (1..inst.operands.len()).step_by(if of_members { 2 } else { 1 }) {
                    let member = of_members.then(|| inst.literal(at + 1)).transpose()?;
                    self.decorations.entry((inst.id(at)?, member)).or_default().extend(&group);
                }
            }
            _ => self.globals.push(inst),
        }
        Ok(())
    }

    pub fn inst(&self, index: usize) -> Inst<'m> {
        Inst::new(&self.stream.instructions[index], index)
    }

    pub fn range(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = Inst<'m>> + Clone + use<'m> {
        let instructions = &self.stream.instructions;
        range.map(move |index| Inst::new(&instructions[index], index))
    }

    pub fn definition(&self, id: Id) -> Option<Inst<'m>> {
        Some(self.inst((*self.definitions.get(id as usize)?)? as usize))
    }

    /// Those that a function's code mentions, apart from its debug information.
    pub fn ids_in(&self, function: Id) -> impl Iterator<Item = Id> {
        let code = self.range(self.functions[&function].instructions.clone());
        code.filter(|inst| !self.is_non_semantic(*inst)).flat_map(Inst::ids)
    }

    pub fn error_at(&self, inst: Inst, message: String) -> Error {
        self.stream.locate(Error::invalid(message), inst.index)
    }

    /// The name from `OpName` or `OpMemberName`, made fit for a listing.
    pub fn name(&self, target: Target) -> Option<String> {
        identifier(self.names.get(&target)?)
    }

    /// The operands of a decoration, if the target has it.
    pub fn decoration(&self, target: Target, wanted: Decoration) -> Option<Inst<'m>> {
        let mut decorations = self.decorations.get(&target)?.iter();
        decorations.find(|it| it.operands.first() == Some(&Operand::Decoration(wanted))).map(|it| it.skip(1))
    }

    /// Every decoration in the module, with what it decorates, in no order.
    pub fn all_decorations(&self) -> impl Iterator<Item = (Target, Inst<'m>)> {
        self.decorations.iter().flat_map(|(&target, all)| all.iter().map(move |&inst| (target, inst)))
    }

    pub fn declares(&self, capability: Capability) -> bool {
        self.globals.iter().any(|inst| inst.operands == [Operand::Capability(capability)])
    }

    pub fn has_several_entry_points(&self) -> bool {
        self.globals.iter().filter(|inst| inst.op == Op::EntryPoint).count() > 1
    }

    /// The name of the set that an `OpExtInst` is from.
    pub fn set_of(&self, inst: Inst) -> Option<&str> {
        let is_extended = matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
        Some(self.definition(inst.id(0).ok().filter(|_| is_extended)?)?.string(0))
    }

    /// Whether it may be passed over without a change in what the shader does or prints.
    pub fn is_non_semantic(&self, inst: Inst) -> bool {
        let is_debug = |set: &str| set.starts_with("NonSemantic.") || set.contains("DebugInfo");
        self.set_of(inst).is_some_and(|set| is_debug(set) && set != "NonSemantic.DebugPrintf")
    }

    pub fn has(&self, target: Target, wanted: Decoration) -> bool {
        self.decoration(target, wanted).is_some()
    }

    pub fn number(&self, target: Target, wanted: Decoration) -> Option<u32> {
        self.decoration(target, wanted)?.literal(0).ok()
    }

    pub fn built_in(&self, target: Target) -> Option<spirv::BuiltIn> {
        match self.decoration(target, Decoration::BuiltIn)?.operands {
            [Operand::BuiltIn(built_in)] => Some(*built_in),
            _ => None,
        }
    }
}
