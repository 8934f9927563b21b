//! Follows debug instructions, so that each statement knows its line, its function and the calls that led to it.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv::Op;

use super::debug_info::{self, DebugInfo, columns};
use super::naga_lines;
use super::texts::{LONGEST_LINE, Texts};
use crate::limits;
use crate::listing::{SourceLine, SourcePlace, identifier};
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::module::{Function, ModuleIndex};

/// A function's name and parameters are within so many lines of the one that it is given.
pub(super) const HEADER_LINES: u32 = 24;

pub(super) struct Lines {
    texts: Texts,
    pub now: Position,
}

/// Where the translator is in the source.
#[derive(Clone, Default)]
pub(super) struct Position {
    /// Without the line of the assembly.
    pub place: SourcePlace,
    /// Whether a line has been given since this was last cleared.
    pub has_new_line: bool,
    /// Whether one has been given in this function.
    pub is_past_header: bool,
    /// The lines of its returns, by instruction, if the module doesn't give them.
    returns: FxHashMap<usize, u32>,
    /// The line that the function starts at.
    start: Option<u32>,
    /// Of the SPIR-V function. An optimiser may have inlined others into it, which scopes tell.
    own: SourcePlace,
}

impl Lines {
    pub fn new(module: &ModuleIndex) -> Self {
        let mut sources: Vec<(&str, String)> = Vec::new();
        let mut room = limits::FILE_BYTES as usize;
        for &inst in &module.globals {
            let (file, text) = match (inst.op, DebugInfo::of(module, inst)) {
                (Op::Source, _) => {
                    (inst.id(2).ok().and_then(|id| module.definition(id)).map(|it| it.string(0)), inst.string(3))
                }
                (Op::SourceContinued, _) => (None, inst.string(0)),
                (_, Some(info)) if info.number == debug_info::SOURCE => (info.string(0), info.string(1).unwrap_or("")),
                (_, Some(info)) if info.number == debug_info::SOURCE_CONTINUED => (None, info.string(0).unwrap_or("")),
                _ => continue,
            };
            let Some(left) = room.checked_sub(8 * text.len()) else { break };
            room = left;
            sources.extend(file.map(|file| (file, String::new())));
            if let Some((_, whole)) = sources.last_mut() {
                whole.push_str(text);
            }
        }
        let mut texts = Texts::default();
        for (file, text) in sources.into_iter().filter(|(_, text)| !text.is_empty()) {
            texts.add(file.to_owned(), &text);
        }
        Self { texts, now: Position::default() }
    }

    /// Goes to the header of a function that is called from `caller`, and gives the position to come back to.
    pub fn enter(&mut self, module: &ModuleIndex, function: &Function, caller: Option<Arc<SourcePlace>>) -> Position {
        let described = module.range(function.instructions.clone()).take(64).find_map(|inst| {
            DebugInfo::of(module, inst).filter(|info| info.number == debug_info::SCOPE)?.info(0)?.function()
        });
        let name = module.name((function.header.result(), None)).or_else(|| identifier(described?.string(0)?));
        let before = function.header.index.checked_sub(1).map(|at| module.inst(at)).filter(|it| it.op == Op::Line);
        let start = before.and_then(|inst| op_line(module, inst)).map(|(file, line, _)| (file, line));
        let given = start.or_else(|| described?.start());
        let start = given.or_else(|| naga_lines::header(&self.texts, module, function, name.as_deref()?));
        let returns =
            start.filter(|_| given.is_none()).map(|it| naga_lines::returns(&self.texts, module, function, it));
        let own = SourcePlace { function: name.map(Arc::from), caller, ..SourcePlace::default() };
        let entered = Position {
            place: own.clone(),
            start: start.map(|(_, line)| line),
            own,
            returns: returns.unwrap_or_default(),
            ..Position::default()
        };
        let outer = std::mem::replace(&mut self.now, entered);
        self.now.place.source = start.map(|(file, line)| self.source_line(file, line, 0..0));
        outer
    }

    /// Comes before each instruction of a block, and its end.
    pub fn follow_return(&mut self, inst: Inst) {
        let Some(&line) = self.now.returns.get(&inst.index) else { return };
        if let Some(file) = self.now.place.source.as_ref().filter(|it| it.line != line).map(|it| it.file.clone()) {
            self.now.place.source = Some(self.source_line(&file, line, 0..0));
            self.now.has_new_line = true;
        }
    }

    /// Returns whether the instruction is for debugging alone.
    pub fn follow<'m>(&mut self, module: &ModuleIndex<'m>, inst: Inst<'m>) -> bool {
        let line = match (inst.op, DebugInfo::of(module, inst).map(|info| (info.number, info))) {
            (Op::Line, _) if is_of_no_place(inst) => return true,
            (Op::Line, _) => op_line(module, inst),
            (_, Some((debug_info::LINE, info))) => info.line(),
            (Op::NoLine, _) | (_, Some((debug_info::NO_LINE, _))) => None,
            (_, Some((debug_info::SCOPE | debug_info::NO_SCOPE, info))) => {
                self.enter_scope(info);
                return true;
            }
            _ => return module.is_non_semantic(inst),
        };
        let line = line.filter(|(_, number, _)| *number > 0);
        self.now.place.source = line.map(|(file, line, columns)| self.source_line(file, line, columns));
        self.now.has_new_line = self.now.place.source.is_some();
        self.now.is_past_header = true;
        true
    }

    /// The text around the header of the function that has just been entered: up to the end of its line, and after.
    pub fn header_text(&self) -> [String; 2] {
        let Some(SourceLine { file, line, .. }) = &self.now.place.source else { return Default::default() };
        let spans =
            [line.saturating_sub(HEADER_LINES)..=*line, line.saturating_add(1)..=line.saturating_add(HEADER_LINES)];
        spans.map(|lines| lines.map(|line| self.source_line(file, line, 0..0).text.to_string() + "\n").collect())
    }

    fn enter_scope(&mut self, scope: DebugInfo) {
        let name_of = |scope: Option<DebugInfo>| Some(Arc::from(identifier(scope?.function()?.string(0)?)?));
        // Each `DebugInlinedAt` has a line, the scope of that, and perhaps where that was inlined in turn.
        let calls: Vec<_> = std::iter::successors(scope.info(1), |call| call.info(2)).take(limits::NESTING).collect();
        let mut caller = self.now.own.caller.clone();
        for call in calls.iter().rev() {
            let file = call.info(1).and_then(DebugInfo::function).and_then(DebugInfo::start);
            let source = file.zip(call.constant(0)).map(|((file, _), line)| self.source_line(file, line, 0..0));
            caller = Some(Arc::new(SourcePlace { function: name_of(call.info(1)), source, input_line: None, caller }));
        }
        let inlined = if calls.is_empty() { None } else { name_of(scope.info(0)) };
        self.now.place.function = inlined.or_else(|| self.now.own.function.clone());
        self.now.place.caller = caller;
    }

    fn source_line(&self, file: &str, line: u32, columns: Range<u32>) -> SourceLine {
        let header = self.now.start.zip(self.now.own.function.as_deref());
        let (text, indent) = self.texts.line(file, line, header).cloned().unwrap_or_default();
        let same_file = self.now.place.source.as_ref().map(|it| &it.file).filter(|known| ***known == *file);
        let file = same_file.cloned().unwrap_or_else(|| file.chars().take(LONGEST_LINE).collect::<String>().into());
        SourceLine { file, line, columns, text, indent }
    }
}

pub(super) fn op_line<'m>(module: &ModuleIndex<'m>, inst: Inst) -> Option<(&'m str, u32, Range<u32>)> {
    let file = module.definition(inst.id(0).ok()?)?.string(0);
    Some((file, inst.literal(1).ok()?, columns(inst.literal(2).unwrap_or(0), 0)))
}

/// naga puts what it adds itself at the first character, where no statement can be.
pub(super) fn is_of_no_place(line: Inst) -> bool {
    (line.literal(1).ok(), line.literal(2).ok()) == (Some(1), Some(1))
}
