//! Follows `OpLine` and `DebugLine`, so that each statement knows its line of source.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::listing::SourceLine;
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::ModuleIndex;

// Instruction numbers in NonSemantic.Shader.DebugInfo.100.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

const LONGEST_LINE: usize = 200;

pub(super) struct Lines {
    /// The lines of each file whose text is in the module, by the id of its name.
    texts: FxHashMap<Id, Vec<Arc<str>>>,
    pub current: Option<SourceLine>,
}

fn debug_info(module: &ModuleIndex, inst: Inst) -> Option<u32> {
    module.set_of(inst).filter(|set| set.starts_with("NonSemantic.Shader.DebugInfo")).and(inst.literal(1).ok())
}

impl Lines {
    pub fn new(module: &ModuleIndex) -> Self {
        let string =
            |inst: Inst, at| inst.id(at).ok().and_then(|id| module.definition(id)).map_or("", |it| it.string(0));
        let mut texts: Vec<(Id, String)> = Vec::new();
        let mut room = crate::limits::FILE_BYTES as usize;
        for &inst in &module.globals {
            let (file, text) = match (inst.op, debug_info(module, inst)) {
                (Op::Source, _) => (inst.id(2).ok(), inst.string(3)),
                (Op::SourceContinued, _) => (None, inst.string(0)),
                (_, Some(DEBUG_SOURCE)) => (inst.id(2).ok(), string(inst, 3)),
                (_, Some(DEBUG_SOURCE_CONTINUED)) => (None, string(inst, 2)),
                _ => continue,
            };
            let Some(left) = room.checked_sub(8 * text.len()) else { break };
            room = left;
            texts.extend(file.map(|file| (file, String::new())));
            if let Some((_, whole)) = texts.last_mut() {
                whole.push_str(text);
            }
        }
        let split = |(file, text): (Id, String)| {
            // For SPIR-V 1.0, glslang puts its options before the source.
            let preamble = text.split_once("#line 1\n").filter(|_| text.starts_with("// OpModuleProcessed"));
            let lines = preamble.map_or(&*text, |(_, source)| source).lines();
            (file, lines.map(|line| line.trim().chars().take(LONGEST_LINE).collect::<String>().into()).collect())
        };
        Self { texts: texts.into_iter().filter(|(_, text)| !text.is_empty()).map(split).collect(), current: None }
    }

    /// Returns whether the instruction is for debugging alone.
    pub fn follow(&mut self, module: &ModuleIndex, inst: Inst) -> bool {
        let defined = |inst: Inst, at| module.definition(inst.id(at).ok()?);
        let (file, line) = match (inst.op, debug_info(module, inst)) {
            (Op::Line, _) => (defined(inst, 0), inst.literal(1).ok()),
            (_, Some(DEBUG_LINE)) => (
                defined(inst, 2).and_then(|source| defined(source, 2)),
                defined(inst, 3).and_then(|it| it.literal(0).ok()),
            ),
            (Op::NoLine, _) | (_, Some(DEBUG_NO_LINE)) => (None, None),
            _ => return module.is_non_semantic(inst),
        };
        self.current = file.zip(line).map(|(file, line)| {
            let text = self.texts.get(&file.result()).and_then(|lines| lines.get((line as usize).wrapping_sub(1)));
            let file = file.string(0).chars().take(LONGEST_LINE).collect::<String>().into();
            SourceLine { file, line, text: text.cloned().unwrap_or_default() }
        });
        true
    }
}
