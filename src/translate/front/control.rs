//! Constructs, phis and calls.

use std::mem::{replace, take};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::counters::Counters;
use super::fusion::holds_product;
use super::operands::{Class, Typed};
use super::{Data, Meaning, Translator};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::probe::Probe;
use crate::listing::{DataShape, Math, SourcePlace, Type};
use crate::translate::cfg::structure::{self, Node};
use crate::translate::ir::{BlockKind, Case, Expr, Kind, Label, Role, Run, Statement};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types::same_numbers;

/// One inlined call.
#[derive(Default)]
pub(super) struct Frame {
    pub values: FxHashMap<Id, Meaning>,
    /// The first values of its variables.
    pub initializers: Vec<Statement>,
    /// Whether it has only one return, and the caller adds what that gives to something.
    pub returns_into_a_sum: bool,
    /// What it gives, if that is a product for the sum and so not in `result`.
    product: Option<Expr>,
    function: Id,
    /// The call's own label. Those of the function's scopes follow it.
    label: u32,
    result: Option<(Run, DataShape)>,
    phis: FxHashMap<Id, Run>,
    /// The value that each phi takes from each block.
    incoming: FxHashMap<(Id, Id), Id>,
}

impl<'m> Translator<'_, 'm> {
    pub(super) fn call(&mut self, inst: Inst) -> Result<()> {
        let mut arguments: Vec<Meaning> = inst.skip(1).ids().map(|id| self.value(id)).collect::<Result<_>>()?;
        for (id, argument) in inst.skip(1).ids().zip(&mut arguments) {
            if let Meaning::Pointer(pointer) = argument {
                self.name_pointer(id, pointer);
            }
        }
        let callee = inst.id(0)?;
        let code = self.module.range(self.module.functions[&callee].instructions.clone());
        let into_a_sum = self.goes_into_a_sum(inst.result()) && code.filter(|it| it.op == Op::ReturnValue).count() == 1;
        match self.inline(callee, arguments, into_a_sum)? {
            Some(Data { expr, shape }) => {
                ensure!(same_numbers(&shape, &self.result_shape(inst)?), "the function returns {shape}");
                self.define(inst, expr)
            }
            None => Ok(()),
        }
    }

    pub(super) fn inline(&mut self, id: Id, arguments: Vec<Meaning>, returns_into_a_sum: bool) -> Result<Option<Data>> {
        let function = &self.module.functions[&id];
        let structure = &self.structures[&id];
        let wanted = function.parameters.len();
        let given = arguments.len();
        ensure!(wanted == given, "the function takes {wanted} arguments, but gets {given}");
        let name = self.module.name((id, None));
        let label = self.new_label();
        self.program.labels += structure.scopes;
        let returned = self.module.definition(function.header.result_type()).filter(|ty| ty.op != Op::TypeVoid);
        let mut result = None;
        if returned.is_some() {
            let shape = self.result_shape(function.header)?;
            let result_name = name.as_ref().map(|name| format!("[{name}].result"));
            result = Some((self.new_variable(result_name, Role::Temporary, &shape), shape));
        }
        let mut frame = Frame { function: id, label: label.0, result, returns_into_a_sum, ..Frame::default() };
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            frame.values.insert(parameter.result(), self.pass_argument(*parameter, argument)?);
        }
        let caller = replace(&mut self.frame, frame);
        let (place, start) = (self.place.clone(), self.with_counters(|it| it.start()));
        let position = self.lines.enter(self.module, function, Some(place.clone()).filter(|_| self.depth > 0));
        let mut body = self.collect(|this| {
            this.at(function.header, |this| {
                this.probe_entry(function);
                Ok(())
            })
        })?;
        body.extend(self.nested(&structure.body)?);
        let callee = replace(&mut self.frame, caller);
        (self.lines.now, self.place) = (position, place);
        self.with_counters(|it| it.end(start, Some(label)));
        self.out.extend(callee.initializers);
        self.emit(Kind::Block { label, kind: BlockKind::Call, body });
        Ok(callee.result.map(|(run, shape)| Data { expr: callee.product.unwrap_or(Expr::Read(run)), shape }))
    }

    fn pass_argument(&mut self, parameter: Inst, argument: Meaning) -> Result<Meaning> {
        let name = self.module.name((parameter.result(), None));
        match argument {
            Meaning::Data(Data { expr, shape: given }) => {
                let shape = self.result_shape(parameter)?;
                ensure!(same_numbers(&given, &shape), "an argument is {given}, but must be {shape}");
                let expr = if name.is_some() { self.assigned(name, Role::Parameter, &shape, expr) } else { expr };
                return Ok(Meaning::Data(Data { expr, shape }));
            }
            // glslang passes each argument in a variable called `param`.
            Meaning::Pointer(ref pointer) => {
                let variable = pointer.variable().map(|id| &mut self.program.variables[id.index()]);
                if let Some(variable) = variable.filter(|it| it.name.as_deref() == Some("param")) {
                    variable.name = name.or(variable.name.take());
                    variable.role = Role::Parameter;
                }
            }
            Meaning::Handle(_) | Meaning::Unused => {}
        }
        Ok(argument)
    }

    fn nested(&mut self, nodes: &[Node<'m>]) -> Result<Vec<Statement>> {
        self.collect(|this| nodes.iter().try_for_each(|node| this.node(node)))
    }

    /// Gives the statements that `work` emits.
    pub(super) fn collect(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Statement>> {
        // A selection takes two levels here and a loop up to three.
        self.depth += 1;
        if self.depth > 3 * limits::NESTING {
            return Err(structure::too_deep());
        }
        let outer = take(&mut self.out);
        self.with_counters(Counters::enter_body);
        work(self)?;
        self.depth -= 1;
        Ok(replace(&mut self.out, outer))
    }

    /// Does the work for one instruction, which becomes the place of its statements and errors.
    pub(super) fn at<T>(&mut self, inst: Inst, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let place = SourcePlace { input_line: self.module.stream.line(inst.index), ..self.lines.now.place.clone() };
        if *self.place != place {
            self.place = Arc::new(place);
        }
        let limit = 2 * limits::INLINED_INSTRUCTIONS;
        let result = match self.weight > limit {
            true => Err(Error::limit(format!("the shader is past the limit of {limit} ops and copied slots"))),
            false => work(self),
        };
        result.map_err(|error| self.module.stream.locate(error, inst.index))
    }

    /// Emits a construct at the place where it starts.
    fn construct(&mut self, inst: Inst, build: impl FnOnce(&mut Self) -> Result<Kind>) -> Result<()> {
        self.at(inst, |this| {
            let place = this.place.clone();
            let kind = build(this)?;
            this.out.push(Statement { kind, place });
            Ok(())
        })
    }

    fn label_of(&self, scope: structure::ScopeId) -> Label {
        Label(self.frame.label + 1 + scope)
    }

    fn node(&mut self, node: &Node<'m>) -> Result<()> {
        let start = self.with_counters(|it| it.start());
        self.translate_node(node)?;
        let own = match node {
            Node::If { .. } => None,
            Node::Switch { scope, .. } | Node::Scope { scope, .. } => Some(self.label_of(*scope)),
            _ => return Ok(()),
        };
        self.with_counters(|it| it.end(start, own));
        Ok(())
    }

    /// `counter` counts the lanes that enter it.
    fn counted_body(&mut self, nodes: &[Node<'m>], counter: Option<u32>) -> Result<Vec<Statement>> {
        self.with_counters(|it| it.next = counter);
        self.nested(nodes)
    }

    fn exit(&mut self, label: Label) -> Kind {
        self.with_counters(|it| it.exit(label));
        Kind::Exit(label)
    }

    fn translate_node(&mut self, node: &Node<'m>) -> Result<()> {
        match node {
            Node::Code(range) => {
                for inst in self.module.range(range.clone()) {
                    self.lines.follow_return(inst);
                    self.at(inst, |this| this.instruction(inst))?;
                }
                // A line such as `break;` has nothing but the end of its block.
                let end = self.module.inst(range.end);
                self.lines.follow_return(end);
                self.at(end, |this| {
                    this.probe_line(end);
                    Ok(())
                })
            }
            Node::Edge { from, to } => self.edge(*from, *to),
            Node::If { branch, negated, then, otherwise } => self.construct(*branch, |this| {
                let condition = this.condition(branch.id(0)?)?;
                let counters = this.probe_if(*branch, &condition);
                let condition = if *negated { condition.complement() } else { condition };
                Ok(Kind::If {
                    label: this.new_label(),
                    condition,
                    then: this.counted_body(then, counters[usize::from(*negated)])?,
                    otherwise: this.counted_body(otherwise, counters[usize::from(!*negated)])?,
                })
            }),
            Node::Switch { branch, scope, cases } => {
                self.construct(*branch, |this| this.switch(*branch, *scope, cases))
            }
            Node::Scope { merge, scope, kind: BlockKind::Loop, body } => self.repeat(*merge, *scope, body),
            Node::Scope { merge, scope, kind, body } => self.construct(*merge, |this| {
                let counter = this.with_counters(|it| it.current);
                Ok(Kind::Block { label: this.label_of(*scope), kind: *kind, body: this.counted_body(body, counter)? })
            }),
            Node::Exit(scope) => {
                let exit = self.exit(self.label_of(*scope));
                self.emit(exit);
                Ok(())
            }
            Node::End(inst) => self.construct(*inst, |this| this.end(*inst)),
        }
    }

    fn repeat(&mut self, merge: Inst, scope: structure::ScopeId, nodes: &[Node<'m>]) -> Result<()> {
        // A loop is at the line that its header sets.
        if let Some(Node::Scope { body: first, .. }) = nodes.first()
            && let Some(Node::Code(header)) = first.first()
        {
            for inst in self.module.range(header.clone()) {
                self.lines.follow(self.module, inst);
            }
        }
        self.at(merge, |this| {
            let place = this.place.clone();
            let has_probes = place.source.is_some();
            this.probe_statement(Probe::LoopStart);
            let mut body = this.collect(|this| {
                this.probe_statement(Probe::Round);
                Ok(())
            })?;
            body.extend(this.nested(nodes)?);
            this.out.push(Statement {
                kind: Kind::Block { label: this.label_of(scope), kind: BlockKind::Loop, body },
                place,
            });
            if has_probes {
                this.probe(Probe::LoopEnd, []);
            }
            Ok(())
        })
    }

    fn end(&mut self, inst: Inst) -> Result<Kind> {
        match (inst.op, self.frame.result.clone()) {
            (Op::Return, None) => {}
            (Op::ReturnValue, Some((target, shape))) => {
                let value = self.data(inst.id(0)?)?;
                ensure!(
                    same_numbers(&value.shape, &shape),
                    "this returns {}, but the function returns {shape}",
                    value.shape
                );
                self.probe_return(&value);
                if holds_product(&value.expr) {
                    self.frame.product = Some(value.expr);
                } else {
                    self.emit(Kind::assign(target, value.expr));
                }
            }
            (Op::Return | Op::ReturnValue, _) => bail!("this doesn't fit the function's return type"),
            (Op::Kill | Op::TerminateInvocation, _) => {
                self.probe_statement(Probe::Discard);
                return self.only_in_fragments().map(|()| Kind::Discard);
            }
            (Op::Unreachable, _) => return Ok(Kind::Discard),
            _ => return Err(self.module.unsupported(inst)),
        }
        Ok(self.exit(Label(self.frame.label)))
    }

    fn switch(&mut self, branch: Inst, scope: structure::ScopeId, cases: &[structure::Case<'m>]) -> Result<Kind> {
        let Typed { expr: mut selector, numbers, ty } = self.typed(branch.id(0)?, Class::Unsigned)?;
        ensure!(numbers.count() == 1, "the selector must be a scalar");
        let bits = |value: &u64| value & u64::MAX >> (64 - numbers.scalar.bits());
        let mut seen = FxHashSet::default();
        if let Some(twice) = cases.iter().flat_map(|case| &case.values).find(|value| !seen.insert(bits(value))) {
            bail!("the case {twice} is there twice");
        }
        let is_long = ty == Type::Ulong;
        if is_long {
            // `case_op` compares one slot, so the switch is on the number of the case that matches.
            let mut number = Expr::word(0);
            for (case, ordinal) in cases.iter().zip(1..) {
                for &value in &case.values {
                    let matches = selector.clone().binary(Math::Equal, ty, Expr::integers(ty, value, 1));
                    number = self.kept(matches.select(Expr::word(ordinal), number));
                }
            }
            selector = number;
        }
        let label = |(case, ordinal): (&structure::Case, u32)| {
            let values = if is_long { vec![ordinal] } else { case.values.iter().map(|it| bits(it) as u32).collect() };
            Case { values, is_default: case.is_default, body: Vec::new() }
        };
        let mut translated: Vec<Case> = cases.iter().zip(1..).map(label).collect();
        let in_source =
            |value: u32| if is_long { cases[value as usize - 1].values.first().copied() } else { Some(value.into()) };
        let spell = |value| in_source(value).map_or(String::new(), |bits| numbers.scalar.decode(bits).to_string());
        self.probe_switch(branch, &selector, &translated, spell);
        for (case, nodes) in translated.iter_mut().zip(cases) {
            case.body = self.nested(&nodes.body)?;
        }
        Ok(Kind::Switch { label: self.label_of(scope), selector, cases: translated })
    }

    /// All phis of a block take their values at once, so each value is read before any is written.
    fn edge(&mut self, from: Id, to: Id) -> Result<()> {
        let module = self.module;
        let Some(block) = module.functions[&self.frame.function].blocks.get(&to) else { return Ok(()) };
        let is_debug = |inst: &Inst| matches!(inst.op, Op::Line | Op::NoLine) || module.is_non_semantic(*inst);
        let phis = module.range(block.start + 1..block.end).filter(|inst| !is_debug(inst));
        let mut writes = Vec::new();
        for phi in phis.take_while(|inst| inst.op == Op::Phi) {
            writes.push(self.at(phi, |this| this.incoming(phi, from))?);
        }
        let written: FxHashMap<_, usize> =
            writes.iter().enumerate().map(|(at, (target, _))| (target.variable, at)).collect();
        for (at, (_, value)) in writes.iter_mut().enumerate() {
            if matches!(value, Expr::Read(run) if written.get(&run.variable).is_some_and(|&other| other < at)) {
                *value = self.snapshot(value.clone());
            }
        }
        for (target, value) in writes {
            self.emit(Kind::assign(target, value));
        }
        Ok(())
    }

    /// The phi's variable, and the value that it takes for coming from that block.
    fn incoming(&mut self, phi: Inst, from: Id) -> Result<(Run, Expr)> {
        let module = self.module;
        let shape = self.result_shape(phi)?;
        if !self.frame.phis.contains_key(&phi.result()) {
            let name = module.name((phi.result(), None));
            let role = if name.is_some() { Role::Named } else { Role::Temporary };
            let variable = self.new_variable(name, role, &shape);
            self.frame.phis.insert(phi.result(), variable);
            let pairs = phi.ids().step_by(2).zip(phi.ids().skip(1).step_by(2));
            self.frame.incoming.extend(pairs.map(|(value, parent)| ((phi.result(), parent), value)));
        }
        let Some(&id) = self.frame.incoming.get(&(phi.result(), from)) else {
            bail!("the phi has no value for coming from {}", module.stream.id_name(from));
        };
        let value = self.data(id)?;
        ensure!(
            same_numbers(&value.shape, &shape),
            "{} is {}, but must be {shape}",
            module.stream.id_name(id),
            value.shape
        );
        Ok((self.frame.phis[&phi.result()], value.expr))
    }

    pub(super) fn phi(&mut self, inst: Inst) -> Result<()> {
        let Some(&variable) = self.frame.phis.get(&inst.result()) else {
            bail!("a phi must be at the start of a block that something branches to");
        };
        let shape = self.result_shape(inst)?;
        self.frame.values.insert(inst.result(), Meaning::Data(Data { expr: Expr::Read(variable), shape }));
        Ok(())
    }
}
