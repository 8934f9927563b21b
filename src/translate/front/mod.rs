//! Turns an entry point into a [`Program`], with a file for each family of instructions.

mod addresses;
mod arithmetic;
mod atomics;
mod barriers;
mod bits;
pub(crate) mod call;
mod chains;
mod comments;
mod composite;
mod control;
mod convert;
mod counters;
mod debug_info;
mod float_controls;
mod fusion;
mod globals;
mod glsl;
mod image;
mod interface;
mod lines;
mod matrix;
mod memory;
mod modes;
mod naga_lines;
mod operands;
mod packing;
mod pointer;
mod ports;
mod printf;
mod probes;
mod resources;
mod subgroup;
mod texts;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::error::{Error, Result, ensure};
use crate::limits;
use crate::listing::probe::Probe;
use crate::listing::{BufferKind, DataShape, Modes, Scalar, SourcePlace, SpecConstant, Stage, UniqueNames};
use crate::translate::Request;
use crate::translate::cfg::{graph, structure};
use crate::translate::ir::{Apply, Expr, Kind, Label, Program, Role, Run, Statement, Variable, VariableId};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::ModuleIndex;
use crate::translate::spirv::reach::Reach;
use crate::translate::spirv::support;
use crate::translate::spirv::types::Types;

pub(crate) fn translate(request: &Request) -> Result<Program> {
    let Request { stream, entry, constants, .. } = *request;
    let stage = match entry.stage.as_str() {
        _ if request.function.is_some() => Stage::Compute { workgroup: call::WORKGROUP },
        "fragment" => Stage::Fragment,
        "vertex" => Stage::Vertex,
        "compute" => Stage::Compute { workgroup: [0; 3] },
        other => return Err(stream.locate(Error::refused_stage(other), entry.instruction)),
    };
    let module = &ModuleIndex::new(stream)?;
    let entry_point = module.inst(entry.instruction);
    let call = request.function.map(|name| call::Call::new(module, entry_point, name)).transpose()?;
    let called = call
        .as_ref()
        .map_or_else(|| graph::call_tree(module, entry_point, entry_point.id(1)?), |call| Ok(call.called.clone()))?;
    let reach = Reach::new(module, entry_point, &called);
    support::check(module, &reach)?;
    let mut structures = FxHashMap::default();
    for id in &called {
        structures.insert(*id, structure::find(module, &module.functions[id])?);
        graph::check_dominance(module, &module.functions[id])?;
    }
    let mut translator = Translator {
        module,
        structures: &structures,
        types: Types::new(module),
        lines: lines::Lines::new(module),
        program: Program {
            stage,
            modes: Modes { subgroup_size: None, ..Modes::default() },
            entry: entry.name.clone(),
            constants: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            interpolations: FxHashMap::default(),
            resources: Vec::new(),
            variables: Vec::new(),
            labels: 0,
            body: Vec::new(),
            probes: None,
        },
        prober: None,
        is_call: call.is_some(),
        users: fusion::Users::new(module, &called),
        contracting_types: None,
        float_controls: float_controls::FloatControls::of(module, entry_point)?,
        invariant_outputs: Vec::new(),
        has_workgroup_blocks: false,
        clamps_indices: request.clamps_indices,
        views: FxHashMap::default(),
        names: UniqueNames::default(),
        globals: FxHashMap::default(),
        frame: control::Frame::default(),
        initializers: Vec::new(),
        out: Vec::new(),
        place: Arc::default(),
        depth: 0,
        weight: 0,
    };
    translator.declare_globals(constants, &reach)?;
    if !request.shares_constants {
        SpecConstant::check_keys(&translator.program.constants, constants)?;
    }
    translator.prober = request.debugs.then(|| probes::Prober::new(module));
    let done = if let Some(call) = &call {
        translator.call_for_each_row(call)
    } else {
        translator.execution_modes(entry_point)?;
        translator.declare_interface(Some(entry_point), translator.ids_in(&called))?;
        translator.inline(called[0], Vec::new(), false).map(drop)
    };
    done.map_err(|error| stream.locate(error, entry.instruction))?;
    translator.program.probes = translator.prober.take().map(|prober| prober.probes);
    translator.program.body = translator.initializers.drain(..).chain(translator.out.drain(..)).collect();
    translator.keep_outputs_invariant();
    Ok(translator.program)
}

struct Translator<'a, 'm> {
    module: &'a ModuleIndex<'m>,
    structures: &'a FxHashMap<Id, structure::Structure<'m>>,
    types: Types<'a, 'm>,
    lines: lines::Lines,
    /// If it is translated for debugging.
    prober: Option<probes::Prober>,
    /// It runs one function for each row of a table.
    is_call: bool,
    program: Program,
    users: fusion::Users,
    /// If the entry point has defaults for fast math: the types whose defaults allow fusing.
    contracting_types: Option<Vec<Scalar>>,
    float_controls: float_controls::FloatControls,
    invariant_outputs: Vec<VariableId>,
    /// Whether workgroup memory is laid out by decorations.
    has_workgroup_blocks: bool,
    clamps_indices: bool,
    /// The resource that stands for each type that a pointer is followed to.
    views: FxHashMap<(BufferKind, Id, DataShape), u32>,
    /// Those that the resources have taken.
    names: UniqueNames,
    globals: FxHashMap<Id, Meaning>,
    /// The call that is being inlined.
    frame: control::Frame,
    /// Of global variables, in order of first use, so that the order of declarations doesn't show.
    initializers: Vec<Statement>,
    out: Vec<Statement>,
    place: Arc<SourcePlace>,
    depth: usize,
    /// Roughly the size of the program so far, in ops.
    weight: usize,
}

/// What an id stands for.
#[derive(Clone)]
enum Meaning {
    Data(Data),
    Pointer(pointer::Pointer),
    Handle(pointer::Handle),
    /// An `OpVariable` that gets its slots when it is first used.
    Unused,
}

/// As the value of an id, the expression is a constant or a read of slots that never change, so it may be repeated.
/// Only a product on its way into a sum is more than that, and it has just one use.
#[derive(Clone)]
struct Data {
    expr: Expr,
    shape: DataShape,
}

impl<'m> Translator<'_, 'm> {
    fn instruction(&mut self, inst: Inst<'m>) -> Result<()> {
        if self.lines.follow(self.module, inst) {
            self.probe_debug_value(inst);
            return Ok(());
        }
        self.probe_line(inst);
        if self.handle(inst)? || self.chain(inst)? || self.memory(inst)? {
            return Ok(());
        }
        if let Some(mut expr) = self.under_float_controls(inst, Self::value_of)? {
            if matches!(expr, Expr::Apply(_) | Expr::Pick(..)) && self.is_precise(inst) {
                expr.for_each_op_mut(&mut Apply::make_precise);
            }
            return self.define(inst, expr);
        }
        match inst.op {
            Op::FunctionCall => self.call(inst),
            Op::Phi => self.phi(inst),
            Op::DemoteToHelperInvocation => {
                self.probe_statement(Probe::Discard);
                self.demote()
            }
            Op::Nop | Op::AssumeTrueKHR => Ok(()),
            _ => Err(self.module.unsupported(inst)),
        }
    }

    /// None unless it is an instruction of one of the families that make an expression.
    fn value_of(&mut self, inst: Inst) -> Result<Option<Expr>> {
        type Family<'a, 'm> = fn(&mut Translator<'a, 'm>, Inst) -> Result<Option<Expr>>;
        let families: [Family; 9] = [
            Self::composite,
            Self::arithmetic,
            Self::extended,
            Self::conversion,
            Self::bit_operation,
            Self::matrix,
            Self::image,
            Self::across_lanes,
            Self::address_operation,
        ];
        families.into_iter().find_map(|family| family(self, inst).transpose()).transpose()
    }

    /// Makes `expr` the instruction's result, or just runs it if that has none.
    fn define(&mut self, inst: Inst, expr: Expr) -> Result<()> {
        if inst.result() == 0 || expr.len() == 0 && expr.has_effect() {
            if expr.has_effect() {
                self.emit(Kind::Effect(expr));
            }
            return Ok(());
        }
        let shape = self.result_shape(inst)?;
        ensure!(expr.len() == shape.slots(), "the result type {shape} doesn't fit the operands");
        let expr = match self.module.name((inst.result(), None)) {
            _ if fusion::holds_product(&expr) && self.goes_into_a_sum(inst.result()) => {
                let mut product = expr;
                product.leave(&self.place);
                product
            }
            // Outside functions, there can only be constants.
            _ if self.depth == 0 => self.kept(expr.forced()),
            Some(name) if expr.words().is_none() => self.assigned(Some(name), Role::Named, &shape, expr),
            _ => self.kept(expr),
        };
        let value = Data { expr, shape };
        self.probe_value(|this| this.module.name((inst.result(), None)), &value);
        self.frame.values.insert(inst.result(), Meaning::Data(value));
        Ok(())
    }

    fn result_shape(&self, inst: Inst) -> Result<DataShape> {
        let shape = self.types.shape(inst.result_type())?;
        check_size(&shape)?;
        Ok(shape)
    }

    fn emit(&mut self, kind: Kind) {
        let statement = Statement { kind, place: self.place.clone() };
        self.weight += 1 + statement.expressions().map(|it| it.len() as usize / 8).sum::<usize>();
        self.out.push(statement);
    }

    fn new_label(&mut self) -> Label {
        self.program.labels += 1;
        Label(self.program.labels - 1)
    }

    fn new_variable(&mut self, name: Option<String>, role: Role, shape: &DataShape) -> Run {
        self.program.variables.push(Variable { name, shape: shape.clone(), role, is_read_when_off: false });
        Run { variable: VariableId(self.program.variables.len() as u32 - 1), start: 0, len: shape.slots() }
    }

    fn assigned(&mut self, name: Option<String>, role: Role, shape: &DataShape, value: Expr) -> Expr {
        let target = self.new_variable(name, role, shape);
        self.emit(Kind::assign(target, value));
        Expr::Read(target)
    }

    /// Computes a value here into a temporary of its own.
    fn snapshot(&mut self, value: Expr) -> Expr {
        self.assigned(None, Role::Temporary, &DataShape::words(value.len()), value)
    }

    /// The same, unless it is made of ids' values alone and may be repeated as it is.
    fn kept(&mut self, value: Expr) -> Expr {
        if matches!(value, Expr::Constant(_) | Expr::Read(_) | Expr::Uniform(_)) { value } else { self.snapshot(value) }
    }
}

fn check_size(shape: &DataShape) -> Result<()> {
    ensure!(!shape.has_unsized_array(), "only a buffer can hold an array without a length");
    if shape.slots() > limits::VARIABLE_SLOTS {
        let slots = shape.slots();
        let limit = limits::VARIABLE_SLOTS;
        return Err(Error::limit(format!("a value of {slots} slots is past the limit of {limit}")));
    }
    Ok(())
}
