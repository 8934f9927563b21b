//! Makes a compute shader of one function: each invocation calls it on a row of one buffer, and fills a row of another.

mod directions;
mod prologue;

use indexmap::IndexSet;
use spirv::Op;

use super::chains::scaled_index;
use super::pointer::{Pointer, Root};
use super::{Data, Meaning, Translator};
use crate::error::{Error, Result, bail};
use crate::listing::{
    Binding, BufferKind, BuiltIn, DataShape, Form, Math, Member, MemoryOp, OUTSIDE, PortKey, Resource, ResourceKind,
    Scalar, Type, WRAPPER,
};
use crate::translate::cfg::graph;
use crate::translate::ir::{Expr, Kind, Role};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::{Function, ModuleIndex};
use crate::translate::spirv::types::packed_layout;
use directions::Direction;

pub(crate) const WORKGROUP: [u32; 3] = [64, 1, 1];
/// An array with a struct for each row, whose members are the parameters that take a value.
pub(crate) const ARGUMENTS: Binding = Binding { set: u32::MAX, binding: 0 };
/// An array of what it returns. If parameters give values, that is the first member of a struct, with them after it.
pub(crate) const RESULTS: Binding = Binding { set: u32::MAX, binding: 1 };

pub(super) struct Call<'m> {
    function: Id,
    /// The entry point's instructions that give global variables their first values.
    prologue: Vec<Inst<'m>>,
    /// The function comes first.
    pub called: IndexSet<Id>,
}

impl<'m> Call<'m> {
    pub fn new(module: &ModuleIndex<'m>, entry: Inst<'m>, name: &str) -> Result<Self> {
        let function = find(module, name)?;
        let mut called = graph::call_tree(module, module.functions[&function].header, function)?;
        let prologue = prologue::find(module, entry.id(1)?, &mut called)?;
        Ok(Self { function, prologue, called })
    }
}

/// Overloads are `name#1`, `name#2` and so on.
fn find(module: &ModuleIndex, wanted: &str) -> Result<Id> {
    let named = module.functions.keys().filter_map(|&id| Some((id, module.name((id, None))?)));
    let named: Vec<(Id, String)> = named.collect();
    let (name, number) = wanted.split_once('#').map_or((wanted, None), |(name, number)| (name, Some(number)));
    let overloads: Vec<Id> = named.iter().filter(|(_, own)| own == name).map(|(id, _)| *id).collect();
    let picked = number.and_then(|number| overloads.get(number.parse::<usize>().ok()?.checked_sub(1)?));
    match (&overloads[..], picked, number) {
        (_, Some(id), _) | ([id], _, None) => Ok(*id),
        ([], ..) if named.is_empty() => bail!("the module has no names, so it has no function `{name}`"),
        ([], ..) => Err(Error::invalid(format!("there is no function `{name}`"))
            .suggesting(name, named.iter().map(|(_, name)| name).collect::<IndexSet<_>>())),
        _ => {
            let describe =
                |(number, id): (u32, &Id)| format!("`{name}#{number}` takes ({})", parameters_of(module, *id));
            let choices: Vec<String> = (1..).zip(&overloads).map(describe).collect();
            Err(Error::invalid(format!("pick one of the {} functions `{name}`", choices.len()))
                .with_help(choices.join("; ")))
        }
    }
}

fn parameters_of(module: &ModuleIndex, function: Id) -> String {
    let describe = |parameter: &Inst| {
        let mut ty = module.definition(parameter.result_type())?;
        if ty.op == Op::TypePointer {
            ty = module.definition(ty.id(1).ok()?)?;
        }
        let count = if ty.op == Op::TypeVector { ty.literal(1).ok()?.to_string() } else { String::new() };
        let scalar = if count.is_empty() { ty } else { module.definition(ty.id(0).ok()?)? };
        let kind = module
            .name((ty.result(), None))
            .unwrap_or_else(|| format!("{:?}", scalar.op).replace("Type", "").to_lowercase());
        Some(format!("{kind}{count} {}", module.name((parameter.result(), None)).unwrap_or_default()))
    };
    module.functions[&function].parameters.iter().filter_map(describe).collect::<Vec<_>>().join(", ")
}

pub(super) fn lacks_input(module: &ModuleIndex, variable: Inst) -> Error {
    let name = module.name((variable.result(), None)).unwrap_or_else(|| module.stream.id_name(variable.result()));
    Error::unsupported(format!("the function reads the stage's input `{name}`, which a call has not"))
        .with_help("pass it as an argument")
}

struct Parameter {
    name: String,
    shape: DataShape,
    /// None unless it is passed by a pointer.
    direction: Option<Direction>,
}

fn record(members: impl IntoIterator<Item = (String, DataShape)>) -> Result<DataShape> {
    DataShape::new(Form::Struct(members.into_iter().map(|(name, shape)| Member { name, shape, offset: 0 }).collect()))
}

impl<'m> Translator<'_, 'm> {
    pub(super) fn call_for_each_row(&mut self, call: &Call<'m>) -> Result<()> {
        let function = &self.module.functions[&call.function];
        let name = self.module.name((call.function, None)).unwrap_or_default();
        let mut mentioned = self.ids_in(&call.called);
        mentioned.extend(call.prologue.iter().copied().flat_map(Inst::ids));
        self.declare_interface(None, mentioned)?;
        let parameters = self.parameters(function)?;
        self.program.entry = name;

        let id = self.new_variable(Some("row".into()), Role::Port, &DataShape::vector(Scalar::Uint(32), 3));
        self.program.inputs.push((PortKey::BuiltIn(BuiltIn::GlobalInvocationId), id));
        let row = Expr::Read(id.part(0, 1));
        let taken = parameters.iter().filter(|it| it.direction.is_none_or(|direction| direction.takes));
        let arguments =
            self.table(ARGUMENTS, "arguments", record(taken.map(|it| (it.name.clone(), it.shape.clone())))?)?;

        let mut results = None;
        let then = self.collect(|this| {
            call.prologue.iter().try_for_each(|&inst| this.at(inst, |this| this.instruction(inst)))?;
            // The prologue is no part of the function.
            (this.lines.now, this.place) = Default::default();
            let given = this.row_of(&arguments, &row)?;
            let given = this.load(&given)?.expr;
            let given = this.kept(given);
            let value = this.call_with(call.function, &parameters, given)?;
            let table = this.table(RESULTS, "results", value.shape.clone())?;
            let place = this.row_of(&table, &row)?;
            results = Some(table);
            this.store(&place, value)
        })?;
        let rows = results.map(|table| self.access(MemoryOp::Length, 1, &table, 1)).transpose()?;
        let condition = rows.map_or(Expr::word(0), |rows| row.binary(Math::Less, Type::Uint, rows.done()));
        let label = self.new_label();
        self.emit(Kind::If { label, condition, then, otherwise: Vec::new() });
        Ok(())
    }

    fn parameters(&mut self, function: &Function) -> Result<Vec<Parameter>> {
        let outer = self.lines.enter(self.module, function, None);
        let directions = directions::of(self.module, function, &self.lines.header_text());
        self.lines.now = outer;
        let parameter = |((number, inst), direction): ((u32, &Inst), Direction)| {
            let name = self.module.name((inst.result(), None)).unwrap_or(format!("_{number}"));
            let pointee = self.types.pointer(inst.result_type()).ok().and_then(|(_, pointee)| pointee);
            match self.types.shape(pointee.unwrap_or(inst.result_type())) {
                Ok(shape) if !shape.has_unsized_array() => {
                    Ok(Parameter { name, shape, direction: pointee.map(|_| direction) })
                }
                _ => {
                    Err(Error::unsupported(format!("the parameter `{name}` is not of numbers, so no row can give it")))
                }
            }
        };
        (1..).zip(&function.parameters).zip(directions).map(parameter).collect()
    }

    /// Declares a buffer of such rows, and gives a pointer to their array.
    fn table(&mut self, binding: Binding, name: &str, row: DataShape) -> Result<Pointer> {
        let element = packed_layout(&row)?;
        let stride = element.fixed_bytes().next_multiple_of(4).max(4);
        let rows = DataShape::new(Form::Array { element, length: None, stride })?;
        let kind = if binding == RESULTS { BufferKind::Storage } else { BufferKind::ReadOnly };
        let kind = ResourceKind::Buffer(kind, record([(WRAPPER.into(), rows.clone())])?);
        let index = self.program.resources.len() as u32;
        self.program
            .resources
            .push(Resource { binding: Some(binding), ..Resource::unbound(self.names.claim(name), kind) });
        Ok(Pointer::to(Root::Resource { index, element: None }, Some(rows)))
    }

    fn row_of(&mut self, table: &Pointer, row: &Expr) -> Result<Pointer> {
        let Form::Array { element, stride, .. } = table.shape()?.form() else { unreachable!("a table is an array") };
        let offset = self.kept(scaled_index(Math::CheckIndex, row.clone(), OUTSIDE / stride, *stride));
        Ok(Pointer { shape: Some(element.clone()), offset: Some(offset), ..table.clone() })
    }

    /// `given` has the slots of the parameters that take a value. Gives the row of results.
    fn call_with(&mut self, function: Id, parameters: &[Parameter], given: Expr) -> Result<Data> {
        let (mut arguments, mut outputs, mut next) = (Vec::new(), Vec::new(), 0);
        for Parameter { name, shape, direction } in parameters {
            let mut expr = Expr::splat(0, shape.slots());
            if direction.is_none_or(|it| it.takes) {
                expr = given.clone().part(next, shape.slots());
                next += shape.slots();
            }
            let Some(direction) = direction else {
                arguments.push(Meaning::Data(Data { expr, shape: shape.clone() }));
                continue;
            };
            let variable = self.new_variable(Some(name.clone()), Role::Parameter, shape);
            self.emit(Kind::assign(variable, expr));
            arguments.push(Meaning::Pointer(Pointer::to(Root::Variable(variable.variable), Some(shape.clone()))));
            outputs.extend(
                direction.gives.then(|| (name.clone(), Data { expr: Expr::Read(variable), shape: shape.clone() })),
            );
        }
        match self.inline(function, arguments, false)? {
            Some(returned) if outputs.is_empty() => Ok(returned),
            None if outputs.is_empty() => bail!("the function returns nothing, and has no `out` parameter"),
            returned => {
                let all: Vec<(String, Data)> =
                    returned.map(|it| ("return".into(), it)).into_iter().chain(outputs).collect();
                let shape = record(all.iter().map(|(name, value)| (name.clone(), value.shape.clone())))?;
                Ok(Data { expr: Expr::concat(all.into_iter().map(|(_, value)| value.expr)), shape })
            }
        }
    }
}
