//! Writes a program as SPIR-V assembly.

use std::collections::BTreeSet;

use crate::program::*;

const HEAD: &str = r#"OpCapability Shader
OpCapability Int8
OpCapability Int16
OpCapability StorageBuffer8BitAccess
OpCapability StorageBuffer16BitAccess
OpCapability GroupNonUniform
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
"#;

const TYPES: &str = "%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%U8 = OpTypeInt 8 0
%I8 = OpTypeInt 8 1
%U16 = OpTypeInt 16 0
%I16 = OpTypeInt 16 1
%U32 = OpTypeInt 32 0
%F32 = OpTypeFloat 32
";

const DEVICE_SCOPE: u32 = 1;
const WORKGROUP_SCOPE: u32 = 2;
const RELAXED: u32 = 0;
/// Acquire and release, of buffers and workgroup memory.
const BARRIER_SEMANTICS: u32 = 0x148;

pub fn write(program: &Program) -> String {
    let mut writer = Writer {
        program,
        annotations: String::new(),
        declarations: String::new(),
        declared: BTreeSet::new(),
        code: String::new(),
        ids: 0,
        loops: Vec::new(),
    };
    let interface = writer.built_ins();
    writer.push_constants();
    for (number, memory) in program.memories.iter().enumerate() {
        (0..memory.views.len()).for_each(|view| writer.view(number, view));
    }
    let (pointer, zero) = (writer.pointer("Function", "%U32"), writer.constant(0));
    for variable in 0..program.variables {
        writer.line(format!("%v{variable} = OpVariable {pointer} Function {zero}"));
    }
    writer.block(&program.body, "OpReturn");
    let ([x, y, z], Writer { annotations, declarations, code, .. }) = (program.workgroup, writer);
    format!(
        "{HEAD}OpEntryPoint GLCompute %main \"main\"{interface}\nOpExecutionMode %main LocalSize {x} {y} {z}\n\
         {annotations}{TYPES}{declarations}%main = OpFunction %void None %fn\n%entry = OpLabel\n{code}OpFunctionEnd\n"
    )
}

struct Writer<'a> {
    program: &'a Program,
    annotations: String,
    declarations: String,
    declared: BTreeSet<String>,
    code: String,
    ids: usize,
    /// The numbers in the labels of the open loops.
    loops: Vec<usize>,
}

fn storage_class(space: Space) -> &'static str {
    match space {
        Space::ReadOnlyBuffer | Space::Buffer => "StorageBuffer",
        Space::Workgroup => "Workgroup",
        Space::Function => "Function",
    }
}

/// Types, constants and variables.
impl Writer<'_> {
    fn declare(&mut self, id: String, definition: String) -> String {
        if self.declared.insert(id.clone()) {
            self.declarations += &format!("{id} = {definition}\n");
        }
        id
    }

    fn constant(&mut self, value: u32) -> String {
        self.declare(format!("%c{value}"), format!("OpConstant %U32 {value}"))
    }

    fn pointer(&mut self, class: &str, ty: &str) -> String {
        self.declare(format!("{ty}_in_{class}"), format!("OpTypePointer {class} {ty}"))
    }

    fn vector(&mut self, scalar: Scalar, components: u32) -> String {
        match components {
            1 => format!("%{scalar:?}"),
            _ => self.declare(format!("%{scalar:?}x{components}"), format!("OpTypeVector %{scalar:?} {components}")),
        }
    }

    /// Gives their ids, for the entry point.
    fn built_ins(&mut self) -> String {
        let (ids, indices) = (Id::ALL.map(|id| (format!("{id:?}"), 3)), Index::ALL.map(|it| (format!("{it:?}"), 1)));
        let mut interface = String::new();
        for (name, components) in ids.into_iter().chain(indices) {
            let ty = self.vector(Scalar::U32, components);
            let pointer = self.pointer("Input", &ty);
            self.declare(format!("%{name}"), format!("OpVariable {pointer} Input"));
            self.annotations += &format!("OpDecorate %{name} BuiltIn {name}\n");
            interface += &format!(" %{name}");
        }
        interface
    }

    fn push_constants(&mut self) {
        let count = self.constant(self.program.push_constants.len().max(1) as u32);
        self.annotations +=
            "OpDecorate %Pushed ArrayStride 4\nOpDecorate %Push Block\nOpMemberDecorate %Push 0 Offset 0\n";
        self.declarations += &format!("%Pushed = OpTypeArray %U32 {count}\n%Push = OpTypeStruct %Pushed\n");
        let pointer = self.pointer("PushConstant", "%Push");
        self.declare("%push".into(), format!("OpVariable {pointer} PushConstant"));
    }

    /// Declares the variable `%mM_V`.
    fn view(&mut self, number: usize, view: usize) {
        let (memory, name) = (&self.program.memories[number], format!("%m{number}_{view}"));
        let (element, class) = (self.element(number, view), storage_class(memory.space));
        self.annotations += &format!("OpName {name} \"{}\"\n", &name[1..]);
        let ty = if memory.space.is_buffer() {
            let (stride, offset) = (memory.views[view].stride, memory.offset);
            self.annotations += &format!(
                "OpDecorate {name} DescriptorSet 0\nOpDecorate {name} Binding {number}\nOpDecorate {name}_block Block\n\
                 OpMemberDecorate {name}_block 0 Offset {offset}\nOpDecorate {name}_array ArrayStride {stride}\n"
            );
            if memory.space == Space::ReadOnlyBuffer {
                self.annotations += &format!("OpMemberDecorate {name}_block 0 NonWritable\n");
            }
            self.declare(format!("{name}_array"), format!("OpTypeRuntimeArray {element}"));
            self.declare(format!("{name}_block"), format!("OpTypeStruct {name}_array"))
        } else {
            let length = self.constant(memory.length(view));
            self.declare(format!("{name}_array"), format!("OpTypeArray {element} {length}"))
        };
        let pointer = self.pointer(class, &ty);
        let variable = format!("{name} = OpVariable {pointer} {class}\n");
        *(if memory.space == Space::Function { &mut self.code } else { &mut self.declarations }) += &variable;
    }

    fn element(&mut self, number: usize, view: usize) -> String {
        let (memory, id) = (&self.program.memories[number], format!("%m{number}_{view}_element"));
        let view = memory.views[view];
        let (field, bytes) = (self.vector(view.scalar, view.components), view.field_bytes());
        let (definition, layout) = match view.element {
            Element::Plain => return field,
            Element::Struct(fields) => (
                format!("OpTypeStruct{}", format!(" {field}").repeat(fields as usize)),
                (0..fields).map(|at| format!("OpMemberDecorate {id} {at} Offset {}\n", at * bytes)).collect(),
            ),
            Element::Array(fields) => (
                format!("OpTypeArray {field} {}", self.constant(fields)),
                format!("OpDecorate {id} ArrayStride {bytes}\n"),
            ),
        };
        if memory.space.is_buffer() && !self.declared.contains(&id) {
            self.annotations += &layout;
        }
        self.declare(id, definition)
    }
}

/// Statements.
impl Writer<'_> {
    fn line(&mut self, line: String) {
        self.code += &line;
        self.code.push('\n');
    }

    fn number(&mut self) -> usize {
        self.ids += 1;
        self.ids
    }

    /// Writes an instruction that has a result, and gives its id.
    fn op(&mut self, instruction: String) -> String {
        let id = format!("%t{}", self.number());
        self.line(format!("{id} = {instruction}"));
        id
    }

    /// `end` is the terminator, unless the block has its own.
    fn block(&mut self, block: &[Statement], end: &str) {
        block.iter().for_each(|statement| self.statement(statement));
        if !matches!(block.last(), Some(Statement::Break | Statement::Continue | Statement::Return)) {
            self.line(end.into());
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(variable, value) => self.assign(*variable, value),
            Statement::Load(place, variables) => self.load(place, variables.start),
            Statement::Store(place, values) => self.store(place, values),
            Statement::Atomic { place, op, operand, old } => self.atomic(place, op, operand, *old),
            Statement::If(condition, then, otherwise) => {
                let (holds, n) = (self.condition(condition), self.number());
                self.line(format!("OpSelectionMerge %merge{n} None\nOpBranchConditional {holds} %then{n} %else{n}"));
                for (label, block) in [("then", then), ("else", otherwise)] {
                    self.line(format!("%{label}{n} = OpLabel"));
                    self.block(block, &format!("OpBranch %merge{n}"));
                }
                self.line(format!("%merge{n} = OpLabel"));
            }
            Statement::Loop { condition, counter, next, body } => {
                let n = self.number();
                self.line(format!("OpBranch %head{n}\n%head{n} = OpLabel"));
                self.line(format!("OpLoopMerge %merge{n} %next{n} None\nOpBranch %test{n}\n%test{n} = OpLabel"));
                let holds = self.condition(condition);
                self.line(format!("OpBranchConditional {holds} %body{n} %merge{n}\n%body{n} = OpLabel"));
                self.loops.push(n);
                self.block(body, &format!("OpBranch %next{n}"));
                self.loops.pop();
                self.line(format!("%next{n} = OpLabel"));
                self.assign(*counter, next);
                self.line(format!("OpBranch %head{n}\n%merge{n} = OpLabel"));
            }
            Statement::Break => self.line(format!("OpBranch %merge{}", self.loops.last().unwrap())),
            Statement::Continue => self.line(format!("OpBranch %next{}", self.loops.last().unwrap())),
            Statement::Return => self.line("OpReturn".into()),
            Statement::Barrier => {
                let (scope, semantics) = (self.constant(WORKGROUP_SCOPE), self.constant(BARRIER_SEMANTICS));
                self.line(format!("OpControlBarrier {scope} {scope} {semantics}"));
            }
        }
    }

    fn assign(&mut self, variable: usize, value: &Expression) {
        let value = self.value(value);
        self.line(format!("OpStore %v{variable} {value}"));
    }

    fn view_of(&self, place: &Place) -> View {
        self.program.memories[place.memory].views[place.view]
    }

    /// Gives a pointer, and the type that it points at.
    fn chain(&mut self, place: &Place) -> (String, String) {
        let (space, view) = (self.program.memories[place.memory].space, self.view_of(place));
        let (ty, field, component) = match &place.part {
            Part::Whole => (self.element(place.memory, place.view), None, None),
            Part::Field(field) => (self.vector(view.scalar, view.components), Some(field), None),
            Part::Component(field, component) => (self.vector(view.scalar, 1), Some(field), Some(*component)),
        };
        let mut indices = Vec::from_iter(space.is_buffer().then(|| self.constant(0)));
        indices.push(self.value(&place.index));
        indices.extend(field.filter(|_| view.element != Element::Plain).map(|field| self.value(field)));
        indices.extend(component.filter(|_| view.components > 1).map(|component| self.constant(component)));
        let (pointer, Place { memory, view, .. }) = (self.pointer(storage_class(space), &ty), place);
        (self.op(format!("OpAccessChain {pointer} %m{memory}_{view} {}", indices.join(" "))), ty)
    }

    fn load(&mut self, place: &Place, first_variable: usize) {
        let (view, (pointer, ty)) = (self.view_of(place), self.chain(place));
        let loaded = self.op(format!("OpLoad {ty} {pointer}"));
        for at in 0..view.scalars_in(&place.part) {
            let mut path = String::new();
            if matches!(place.part, Part::Whole) && view.element != Element::Plain {
                path += &format!(" {}", at / view.components);
            }
            if !matches!(place.part, Part::Component(..)) && view.components > 1 {
                path += &format!(" {}", at % view.components);
            }
            let scalar = match path.is_empty() {
                true => loaded.clone(),
                false => self.op(format!("OpCompositeExtract %{:?} {loaded}{path}", view.scalar)),
            };
            let word = self.convert(view.scalar, scalar, Scalar::U32);
            self.line(format!("OpStore %v{} {word}", first_variable + at as usize));
        }
    }

    fn store(&mut self, place: &Place, values: &[Expression]) {
        let (view, (pointer, ty)) = (self.view_of(place), self.chain(place));
        let mut parts = Vec::new();
        for value in values {
            let word = self.value(value);
            parts.push(self.convert(view.scalar, word, view.scalar));
        }
        if !matches!(place.part, Part::Component(..)) && view.components > 1 {
            let vector = self.vector(view.scalar, view.components);
            let construct =
                |scalars: &[String]| self.op(format!("OpCompositeConstruct {vector} {}", scalars.join(" ")));
            parts = parts.chunks(view.components as usize).map(construct).collect();
        }
        if matches!(place.part, Part::Whole) && view.element != Element::Plain {
            parts = vec![self.op(format!("OpCompositeConstruct {ty} {}", parts.join(" ")))];
        }
        self.line(format!("OpStore {pointer} {}", parts[0]));
    }

    /// Between a word and what a memory stores, in either direction.
    fn convert(&mut self, stored: Scalar, value: String, to: Scalar) -> String {
        match stored {
            Scalar::U32 => value,
            Scalar::F32 => self.op(format!("OpBitcast %{to:?} {value}")),
            Scalar::U8 | Scalar::U16 => self.op(format!("OpUConvert %{to:?} {value}")),
            Scalar::I8 | Scalar::I16 => self.op(format!("OpSConvert %{to:?} {value}")),
        }
    }

    fn atomic(&mut self, place: &Place, op: &Atomic, operand: &Expression, old: Option<usize>) {
        let ((pointer, _), operand) = (self.chain(place), self.value(operand));
        let (scope, relaxed) = (self.constant(DEVICE_SCOPE), self.constant(RELAXED));
        let instruction = match op {
            Atomic::CompareExchange(expected) => {
                let expected = self.value(expected);
                format!("OpAtomicCompareExchange %U32 {pointer} {scope} {relaxed} {relaxed} {operand} {expected}")
            }
            _ => format!("OpAtomic{op:?} %U32 {pointer} {scope} {relaxed} {operand}"),
        };
        let result = self.op(instruction);
        if let Some(old) = old {
            self.line(format!("OpStore %v{old} {result}"));
        }
    }

    fn condition(&mut self, Condition(comparison, left, right): &Condition) -> String {
        let (left, right) = (self.value(left), self.value(right));
        self.op(format!("Op{comparison:?} %bool {left} {right}"))
    }

    fn value(&mut self, expression: &Expression) -> String {
        let instruction = match expression {
            Expression::Constant(constant) => return self.constant(*constant),
            Expression::PushConstant(at) => {
                let (ty, zero, at) =
                    (self.pointer("PushConstant", "%U32"), self.constant(0), self.constant(*at as u32));
                format!("OpLoad %U32 {}", self.op(format!("OpAccessChain {ty} %push {zero} {at}")))
            }
            Expression::Variable(variable) => format!("OpLoad %U32 %v{variable}"),
            Expression::Id(id, axis) => {
                format!("OpCompositeExtract %U32 {} {axis}", self.op(format!("OpLoad %U32x3 %{id:?}")))
            }
            Expression::Index(index) => format!("OpLoad %U32 %{index:?}"),
            Expression::Binary(op, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.value(operand));
                match op {
                    Binary::UMin | Binary::UMax | Binary::SMin | Binary::SMax => {
                        format!("OpExtInst %U32 %glsl {op:?} {left} {right}")
                    }
                    _ => format!("Op{op:?} %U32 {left} {right}"),
                }
            }
            Expression::Select(condition, values) => {
                let (holds, [yes, no]) = (self.condition(condition), values.each_ref().map(|value| self.value(value)));
                format!("OpSelect %U32 {holds} {yes} {no}")
            }
        };
        self.op(instruction)
    }
}
