//! Puts [probes](crate::listing::probe) among the statements of a translation for debugging. Otherwise it does nothing.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, StorageClass};

use super::counters::{Counters, NOWHERE};
use super::debug_info::{self, DebugInfo};
use super::interface::initializer_of;
use super::pointer::{Pointer, Root};
use super::{Data, Meaning, Translator};
use crate::listing::probe::{Countable, Counted, Fences, Path, Probe, Probes, SHOWN_SLOTS, Step};
use crate::listing::{self, Arg, Count, DataShape, Form, Key, Math, Type, WRAPPER, identifier};
use crate::translate::ir::{Apply, Case, Expr, Kind, VariableId};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::{Function, ModuleIndex};

pub(super) struct Prober {
    pub probes: Probes,
    /// The names that debug information gives to variables and parameters.
    names: FxHashMap<Id, String>,
    /// glslang's variables for passing arguments, which the source doesn't have.
    carriers: FxHashSet<Id>,
    stored: FxHashSet<VariableId>,
    counters: Counters,
}

/// What the source calls the place that a pointer points at.
#[derive(Clone)]
pub(super) struct Trail {
    path: Path,
    /// For the steps that lack theirs.
    indices: Vec<Expr>,
    is_hidden: bool,
}

impl Prober {
    pub fn new(module: &ModuleIndex) -> Self {
        let (mut names, mut carriers) = (FxHashMap::default(), FxHashSet::default());
        for inst in module.range(0..module.stream.instructions.len()) {
            let named = match DebugInfo::of(module, inst) {
                Some(info) if info.number == debug_info::DECLARE => info.operands.id(1).ok().zip(info.info(0)),
                Some(info) if info.number == debug_info::GLOBAL_VARIABLE => info.operands.id(7).ok().zip(Some(info)),
                _ => None,
            };
            names.extend(named.and_then(|(id, variable)| Some((id, identifier(variable.string(0)?)?))));
            if inst.op == Op::FunctionCall {
                carriers.extend(inst.skip(1).ids().filter(|&id| is_carrier(module, id)));
            }
        }
        Self { probes: Probes::default(), names, carriers, stored: FxHashSet::default(), counters: Counters::default() }
    }

    fn new_counters(&mut self, count: u32) -> u32 {
        self.probes.counters += count;
        self.probes.counters - count
    }
}

pub(super) fn is_carrier(module: &ModuleIndex, id: Id) -> bool {
    module.definition(id).is_some_and(|it| it.op == Op::Variable) && module.name((id, None)).as_deref() == Some("param")
}

/// naga counts the rounds of each loop in a variable of its own, and leaves when they run out.
fn is_loop_bound(module: &ModuleIndex, id: Id) -> bool {
    module.name((id, None)).as_deref() == Some("loop_bound")
}

fn tests_loop_bound(module: &ModuleIndex, branch: Inst) -> bool {
    let operand = |inst: Inst, at: usize, op: Op| module.definition(inst.id(at).ok()?).filter(|it| it.op == op);
    let load = operand(branch, 0, Op::All).and_then(|all| operand(operand(all, 0, Op::IEqual)?, 1, Op::Load));
    load.and_then(|it| it.id(0).ok()).is_some_and(|id| is_loop_bound(module, id))
}

fn shown(value: Expr) -> Expr {
    let len = value.len().min(SHOWN_SLOTS);
    value.part(0, len)
}

impl<'m> Translator<'_, 'm> {
    pub(super) fn probe(&mut self, probe: Probe, values: impl IntoIterator<Item = Expr>) {
        let Some(prober) = &mut self.prober else { return };
        let number = Arg::Number(prober.probes.all.len() as u32);
        prober.probes.all.push(probe);
        let values = Some(Expr::concat(values)).filter(|values| values.len() > 0);
        self.emit(Kind::Effect(Apply::new(listing::Op::Probe, 0).arg(number).option(Key::Values, values).done()));
    }

    pub(super) fn note_fence(&mut self, fence: Fences) {
        self.prober.iter_mut().for_each(|prober| prober.probes.fences = fence.max(prober.probes.fences));
    }

    /// What is no statement of a source needs no probe. Without lines that is all, and dead code then stays dead.
    fn probes_statements(&self) -> bool {
        self.prober.is_some() && self.place.source.is_some()
    }

    pub(super) fn probe_statement(&mut self, probe: Probe) {
        if matches!(probe, Probe::Discard) {
            self.with_counters(|it| it.exit(NOWHERE));
        }
        if self.probes_statements() {
            self.probe(probe, []);
        }
    }

    /// Does nothing, and gives the default, unless there are probes.
    pub(super) fn with_counters<T: Default>(&mut self, work: impl FnOnce(&mut Counters) -> T) -> T {
        self.prober.as_mut().map(|prober| work(&mut prober.counters)).unwrap_or_default()
    }

    /// Gives its counter, which is the same wherever the function is inlined. A new one is `shared`, if there is that.
    fn count(&mut self, key: (usize, usize), what: Countable, shared: Option<u32>) -> u32 {
        let (Some(prober), Some(source)) = (&mut self.prober, self.place.source.clone()) else { return 0 };
        if !prober.probes.counted.contains_key(&key) {
            let counter = shared.unwrap_or_else(|| prober.new_counters(1));
            prober.probes.counted.insert(key, Counted { what, source, counter });
        }
        prober.probes.counted[&key].counter
    }

    /// If a line has been given since the last time. `next` is what comes first in it.
    pub(super) fn probe_line(&mut self, next: Inst) {
        let Some(prober) = &self.prober else { return };
        if next.op == Op::Variable || !std::mem::take(&mut self.lines.now.has_new_line) {
            return;
        }
        let is_closing_brace =
            next.op == Op::Return && self.place.source.as_ref().is_some_and(|it| it.text.starts_with('}'));
        if !is_closing_brace {
            let shared = prober.counters.current;
            let counter = self.count((next.index, 0), Countable::Line, shared);
            self.with_counters(|it| it.current = Some(counter));
            self.probe(Probe::Line(shared.is_none().then_some(counter)), []);
        }
    }

    fn source_name(&self, id: Id) -> Option<String> {
        self.prober.as_ref()?.names.get(&id).cloned().or_else(|| self.module.name((id, None)))
    }

    /// The parameters have their values.
    pub(super) fn probe_entry(&mut self, function: &Function) {
        if !self.probes_statements() {
            return;
        }
        let (mut parameters, mut values) = (Vec::new(), Vec::new());
        for (number, parameter) in (1..).zip(&function.parameters) {
            if let Some(Data { expr, shape }) = self.argument(parameter.result()) {
                parameters.push((self.source_name(parameter.result()).unwrap_or(format!("_{number}")), shape));
                values.push(shown(expr));
            }
        }
        let name = self.place.function.as_deref().unwrap_or("unnamed").to_owned();
        let counter = self.count((function.header.index, 0), Countable::Function(name), None);
        self.probe(Probe::Enter { parameters, counter }, values);
        self.with_counters(|it| it.next = Some(counter));
        self.probe_initializers(function);
    }

    /// naga makes an initializer of `var sum = 0.0`, which has no line. It gives the other variables a null one.
    fn probe_initializers(&mut self, function: &Function) {
        let module = self.module;
        for variable in module.range(function.instructions.clone()).filter(|it| it.op == Op::Variable) {
            let constant = initializer_of(variable)
                .filter(|&id| module.definition(id).is_some_and(|it| it.op != Op::ConstantNull));
            if let Some(value) =
                constant.and_then(|id| self.data(id).ok()).filter(|_| !is_loop_bound(module, variable.result()))
            {
                self.probe_value(|this| this.source_name(variable.result()), &value);
            }
        }
    }

    /// None for one that has no value yet, and for what is no variable.
    fn argument(&self, parameter: Id) -> Option<Data> {
        match self.frame.values.get(&parameter)? {
            Meaning::Data(data) => Some(data.clone()),
            Meaning::Pointer(pointer) => {
                let is_set = |id: &VariableId| {
                    pointer.trail.as_ref().is_none_or(|it| !it.is_hidden)
                        || self.prober.iter().any(|it| it.stored.contains(id))
                };
                let expr = pointer.read_from(self.whole(pointer.variable().filter(is_set)?)).ok()?;
                Some(Data { expr, shape: pointer.shape.clone()? })
            }
            Meaning::Handle(_) | Meaning::Unused => None,
        }
    }

    /// Starts the trail of a pointer at a variable or a parameter. Any other keeps the one that it has.
    pub(super) fn name_pointer(&self, id: Id, pointer: &mut Pointer) {
        let Some(prober) = &self.prober else { return };
        let op = self.module.definition(id).map(|it| it.op);
        if matches!(op, Some(Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter)) {
            // What an entry point of WGSL returns has no name.
            let is_output =
                self.module.definition(id).is_some_and(|it| it.operands.first() == Some(&StorageClass::Output.into()));
            let is_result = is_output && pointer.shape.as_ref().and_then(DataShape::numbers).is_some();
            let name = self.source_name(id).or_else(|| is_result.then(|| "output".into()));
            let path = Path(name.map(Step::Name).into_iter().collect());
            let is_hidden = prober.carriers.contains(&id) || is_loop_bound(self.module, id);
            pointer.trail = Some(Box::new(Trail { path, indices: Vec::new(), is_hidden }));
        }
    }

    /// Before the pointer takes a step to a part of what it points at.
    pub(super) fn extend_trail(&self, pointer: &mut Pointer, index: &Expr) {
        let Some(Trail { path: Path(steps), indices, .. }) = pointer.trail.as_deref_mut() else { return };
        let picks_resource = matches!(pointer.root, Root::Resource { index, element: None }
            if self.program.resources[index as usize].count != Count::Single);
        let known = index.as_splat();
        match (pointer.shape.as_ref().filter(|_| !picks_resource).map(DataShape::form), known) {
            (Some(Form::Struct(members)), Some(at)) => {
                let name = members.get(at as usize).map(|member| member.name.clone());
                steps.extend(name.filter(|name| name != WRAPPER).map(Step::Name));
            }
            // A variable without a name stays one.
            _ if steps.is_empty() => {}
            (Some(Form::Numbers(vector)), Some(at @ 0..4)) if vector.columns == 1 => {
                steps.push(Step::Name(["x", "y", "z", "w"][at as usize].into()));
            }
            _ => {
                steps.push(Step::Index(known));
                indices.extend(known.is_none().then(|| index.clone()));
            }
        }
    }

    pub(super) fn probe_store(&mut self, pointer: &Pointer, value: &Data) {
        let Some(prober) = &mut self.prober else { return };
        prober.stored.extend(pointer.variable());
        let Some(Trail { path, indices, is_hidden }) = pointer.trail.as_deref() else { return };
        if !is_hidden && !path.0.is_empty() && self.probes_statements() {
            let values = indices.iter().cloned().chain([shown(value.expr.clone())]);
            self.probe(Probe::Set(path.clone(), value.shape.clone()), values);
        }
    }

    /// For a value that has a name without being a variable, such as WGSL's `let`.
    pub(super) fn probe_value(&mut self, name: impl FnOnce(&Self) -> Option<String>, value: &Data) {
        if self.probes_statements()
            && let Some(name) = name(self)
        {
            self.probe(Probe::Set(Path(vec![Step::Name(name)]), value.shape.clone()), [shown(value.expr.clone())]);
        }
    }

    /// An optimiser leaves a `DebugValue` where a variable was set.
    pub(super) fn probe_debug_value(&mut self, inst: Inst<'m>) {
        let is_of_a_whole = |info: &DebugInfo| info.number == debug_info::VALUE && info.operands.id(3).is_err();
        let Some(info) = self.prober.as_ref().and(DebugInfo::of(self.module, inst)).filter(is_of_a_whole) else {
            return;
        };
        let id = info.operands.id(1).unwrap_or(0);
        if let Some(Meaning::Data(value)) = self.frame.values.get(&id).or(self.globals.get(&id)).cloned() {
            self.probe_value(|_| identifier(info.info(0)?.string(0)?), &value);
        }
    }

    pub(super) fn probe_return(&mut self, value: &Data) {
        if self.probes_statements() {
            self.probe(Probe::Return(value.shape.clone()), [shown(value.expr.clone())]);
        }
    }

    /// Gives the counters of the ways for true and for false.
    pub(super) fn probe_if(&mut self, branch: Inst, condition: &Expr) -> [Option<u32>; 2] {
        // naga clears workgroup memory before the first line.
        if !self.probes_statements() || !self.lines.now.is_past_header || tests_loop_bound(self.module, branch) {
            return [None; 2];
        }
        let ways = [("true".into(), condition.clone()), ("false".into(), condition.clone().complement())];
        let first = self.probe_branch(branch, ways.into(), !self.is_short_circuit(branch));
        [Some(first), Some(first + 1)]
    }

    /// Whether the branch is that of a `&&` or a `||`: its condition goes into a phi where the ways join.
    fn is_short_circuit(&self, branch: Inst) -> bool {
        let merge = Some(self.module.inst(branch.index - 1)).filter(|it| it.op == Op::SelectionMerge);
        let Some(label) = merge.and_then(|it| self.module.definition(it.id(0).ok()?)) else { return false };
        let condition = branch.id(0).ok().and_then(|id| self.module.definition(id));
        let tested = condition.map(|it| if it.op == Op::LogicalNot { it.id(0).unwrap_or(0) } else { it.result() });
        let first = self.module.inst(label.index + 1);
        first.op == Op::Phi && first.ids().any(|id| Some(id) == tested)
    }

    /// `spell` gives the text of a case's value.
    pub(super) fn probe_switch(
        &mut self,
        branch: Inst,
        selector: &Expr,
        cases: &[Case],
        spell: impl Fn(u32) -> String,
    ) {
        // Compilers wrap code in a switch with one way, to have something to break out of.
        if !self.probes_statements() || cases.len() < 2 {
            return;
        }
        let matching = |values: &[u32]| {
            let each = values.iter().map(|&value| selector.clone().with_word(Math::Equal, Type::Int, value));
            if values.is_empty() { Expr::word(0) } else { Expr::reduce(Math::Or, Expr::concat(each)) }
        };
        let listed = cases.iter().filter(|case| !case.is_default);
        let others: Vec<u32> = listed.flat_map(|case| case.values.iter().copied()).collect();
        let way = |case: &Case| match case.is_default {
            true => ("default".into(), matching(&others).complement()),
            false => {
                let values: Vec<String> = case.values.iter().map(|&value| spell(value)).collect();
                (format!("case {}", values.join(", ")), matching(&case.values))
            }
        };
        self.probe_branch(branch, cases.iter().map(way).collect(), true);
    }

    /// Gives the first counter.
    fn probe_branch(&mut self, branch: Inst, ways: Vec<(String, Expr)>, is_statement: bool) -> u32 {
        // Key 0 is for a line that starts with the branch.
        let counters = (0..ways.len()).map(|way| self.count((branch.index, 1 + way), Countable::Way(way as u32), None));
        let first_counter = counters.min().unwrap_or(0);
        let (ways, masks): (Vec<String>, Vec<Expr>) = ways.into_iter().unzip();
        self.probe(Probe::Branch { ways, first_counter, is_statement }, masks);
        first_counter
    }
}
