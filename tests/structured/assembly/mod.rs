//! Writes a program as SPIR-V assembly.

mod values;

use std::collections::{BTreeSet, HashMap};

use crate::program::*;

const HEAD: &str = r#"OpCapability Shader
OpCapability DemoteToHelperInvocation
OpExtension "SPV_EXT_demote_to_helper_invocation"
OpExtension "SPV_KHR_storage_buffer_storage_class"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %position %g0
OpExecutionMode %main OriginUpperLeft"#;

const DECLARATIONS: &str = "OpDecorate %position BuiltIn FragCoord
OpDecorate %g0 Location 0
OpDecorate %Uniforms Block
OpMemberDecorate %Uniforms 0 Offset 0
OpDecorate %words ArrayStride 4
OpDecorate %Log Block
OpMemberDecorate %Log 0 Offset 0
OpDecorate %log DescriptorSet 0
OpDecorate %log Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%t1 = OpTypeInt 32 0
%t4 = OpTypeVector %t1 4
%three = OpConstant %t1 3
%seventy = OpConstant %t1 70
%t3 = OpTypeArray %t1 %three
%t70 = OpTypeArray %t1 %seventy
%words = OpTypeRuntimeArray %t1
%Log = OpTypeStruct %words
%Uniforms = OpTypeStruct %t4
%LogPointer = OpTypePointer StorageBuffer %Log
%UniformsPointer = OpTypePointer PushConstant %Uniforms
%PositionPointer = OpTypePointer Input %vec4
%log = OpVariable %LogPointer StorageBuffer
%uniforms = OpVariable %UniformsPointer PushConstant
%position = OpVariable %PositionPointer Input
%Main = OpTypeFunction %void";

type Id = String;
type Registers = [Id; REGISTERS];

pub fn write(program: &Program) -> String {
    let mut writer = Writer { width: program.size[0], ..Writer::default() };
    for (at, global) in program.globals.iter().enumerate() {
        let declaration = writer.declare(format!("%g{at}"), if at == OUTPUT { "Output" } else { "Private" }, global);
        writer.declarations.push(declaration);
    }
    for (at, function) in program.functions.iter().enumerate() {
        writer.variables.truncate(program.globals.len());
        writer.function(at, function, at + 1 == program.functions.len());
    }
    let Writer { names, declarations, code, .. } = writer;
    [HEAD, &names.join("\n"), DECLARATIONS, &declarations.join("\n"), &code.join("\n"), ""].join("\n")
}

#[derive(Default)]
struct Writer {
    width: u32,
    names: Vec<String>,
    declarations: Vec<String>,
    declared: HashMap<String, Id>,
    code: Vec<String>,
    ids: usize,
    variables: Vec<(Id, &'static str, Type)>,
    is_entry: bool,
    register_names: [Option<&'static str>; REGISTERS],
    registers: Registers,
    /// None where nothing can get.
    block: Option<Id>,
    /// The branches so far to each block that is yet to be written.
    edges: HashMap<Id, Vec<(Id, Registers)>>,
    targets: Vec<(Jump, Id)>,
}

impl Writer {
    fn fresh(&mut self) -> Id {
        self.ids += 1;
        format!("%v{}", self.ids)
    }

    fn define(&mut self, instruction: String) -> Id {
        let id = self.fresh();
        self.code.push(format!("{id} = {instruction}"));
        id
    }

    fn global(&mut self, instruction: String) -> Id {
        if !self.declared.contains_key(&instruction) {
            let id = self.fresh();
            self.declarations.push(format!("{id} = {instruction}"));
            self.declared.insert(instruction.clone(), id);
        }
        self.declared[&instruction].clone()
    }

    fn constant(&mut self, value: u32) -> Id {
        self.global(format!("OpConstant %t1 {value}"))
    }

    fn pointer(&mut self, class: &str, ty: Type) -> Id {
        self.global(format!("OpTypePointer {class} %t{}", ty.len()))
    }

    fn name(&mut self, id: &str, name: Option<&str>) {
        self.names.extend(name.map(|name| format!("OpName {id} \"{name}\"")));
    }

    fn declare(&mut self, id: Id, class: &'static str, variable: &Variable) -> String {
        let len = variable.ty.len();
        let initializer = variable.initializer.map_or(String::new(), |value| match (self.constant(value), len) {
            (scalar, 1) => scalar,
            (part, _) => self.global(format!("OpConstantComposite %t{len} {}", vec![part; len as usize].join(" "))),
        });
        self.name(&id, variable.name);
        self.variables.push((id.clone(), class, variable.ty));
        format!("{id} = OpVariable {} {class} {initializer}", self.pointer(class, variable.ty))
    }

    fn function(&mut self, at: usize, function: &Function, is_entry: bool) {
        let zero = self.constant(0);
        self.registers.fill(zero);
        (self.is_entry, self.register_names) = (is_entry, function.register_names);
        if is_entry {
            self.code.push("%main = OpFunction %void None %Main".into());
        } else {
            let pointers: Vec<Id> = function.pointers.iter().map(|&ty| self.pointer("Function", ty)).collect();
            let signature = self.global(format!("OpTypeFunction %t1 %t1 %t1 {}", pointers.join(" ")));
            self.code.push(format!("%f{at} = OpFunction %t1 None {signature}"));
            self.name(&format!("%f{at}"), function.register_names[2]);
            for register in 0..2 {
                let argument = self.define("OpFunctionParameter %t1".into());
                self.set_new(register, argument);
            }
            for (pointer, &ty) in pointers.iter().zip(&function.pointers) {
                let id = self.define(format!("OpFunctionParameter {pointer}"));
                self.variables.push((id, "Function", ty));
            }
        }
        self.block = Some(self.define("OpLabel".into()));
        for local in &function.locals {
            let id = self.fresh();
            let declaration = self.declare(id, "Function", local);
            self.code.push(declaration);
        }
        self.list(&function.body);
        self.code.push("OpFunctionEnd".into());
    }

    fn set_new(&mut self, register: usize, value: Id) {
        self.name(&value, self.register_names[register]);
        self.registers[register] = value;
    }

    /// Ends the block, if there is one.
    fn end(&mut self, terminator: String, successors: &[&Id]) {
        let Some(block) = self.block.take() else { return };
        self.code.push(terminator);
        for &successor in BTreeSet::from_iter(successors) {
            self.edges.entry(successor.clone()).or_default().push((block.clone(), self.registers.clone()));
        }
    }

    fn branch(&mut self, to: &Id) {
        self.end(format!("OpBranch {to}"), &[to]);
    }

    /// A `Not` becomes a branch the other way round.
    fn branch_if(&mut self, condition: &Condition, merge: Option<String>, yes: &Id, no: &Id) {
        if let Condition::Not(inner) = condition {
            return self.branch_if(inner, merge, no, yes);
        }
        let condition = self.condition(condition);
        self.code.extend(merge);
        self.end(format!("OpBranchConditional {condition} {yes} {no}"), &[yes, no]);
    }

    /// Starts a block, with phis for the registers that differ. If nothing leads there, it is just `otherwise`.
    fn begin_or(&mut self, label: &Id, otherwise: &str) {
        self.code.push(format!("{label} = OpLabel"));
        let Some(edges) = self.edges.remove(label) else { return self.code.push(otherwise.into()) };
        self.block = Some(label.clone());
        self.registers = edges[0].1.clone();
        for register in 0..REGISTERS {
            if edges.iter().any(|(_, values)| values[register] != self.registers[register]) {
                let sources = Vec::from_iter(edges.iter().map(|(from, values)| format!("{} {from}", values[register])));
                let phi = self.define(format!("OpPhi %t1 {}", sources.join(" ")));
                self.set_new(register, phi);
            }
        }
    }

    fn begin(&mut self, label: &Id) {
        self.begin_or(label, "OpUnreachable");
    }

    fn target(&self, jump: Jump) -> Id {
        self.targets.iter().rfind(|(kind, _)| *kind == jump).expect("the jump is inside its construct").1.clone()
    }

    fn list(&mut self, body: &[Statement]) {
        for statement in body {
            if self.block.is_some() {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let open = self.targets.len();
        match statement {
            Statement::Assign(place, expr) => {
                let value = self.value(expr);
                self.store(place, value, matches!(expr, Expr::Binary(..)));
            }
            Statement::Copy { from, between, to } => {
                let loaded = self.load(*from);
                self.list(between);
                self.code.extend(self.block.is_some().then(|| format!("OpStore {} {loaded}", self.variables[*to].0)));
            }
            Statement::Shuffle { from, to, components: [x, y, z, w] } => {
                let (old, new) = (self.load(*to), self.load(*from));
                let mixed = self.define(format!("OpVectorShuffle %t4 {old} {new} {x} {y} {z} {w}"));
                self.code.push(format!("OpStore {} {mixed}", self.variables[*to].0));
            }
            Statement::Log(value) => self.log(value),
            Statement::If(condition, then, otherwise) => {
                let merge = self.fresh();
                let [yes, no] = [then, otherwise].map(|arm| if arm.is_empty() { merge.clone() } else { self.fresh() });
                self.branch_if(condition, Some(format!("OpSelectionMerge {merge} None")), &yes, &no);
                self.targets.push((Jump::OutOfIf, merge.clone()));
                for (label, arm) in [(yes, then), (no, otherwise)].into_iter().filter(|(_, arm)| !arm.is_empty()) {
                    self.begin(&label);
                    self.list(arm);
                    self.branch(&merge);
                }
                self.begin(&merge);
            }
            Statement::Switch(selector, cases) => self.switch(selector, cases),
            Statement::Loop(it) => self.repeat(it),
            Statement::Jump(jump) => self.branch(&self.target(*jump)),
            Statement::JumpIf(condition, jump) => {
                let next = self.fresh();
                self.branch_if(condition, None, &self.target(*jump), &next);
                self.begin(&next);
            }
            Statement::Call { function, arguments, pointers, result } => {
                let mut operands = Vec::from_iter(arguments.iter().map(|argument| self.value(argument)));
                operands.extend(pointers.iter().map(|&variable| self.variables[variable].0.clone()));
                let value = self.define(format!("OpFunctionCall %t1 %f{function} {}", operands.join(" ")));
                self.store(result, value, true);
            }
            Statement::Return(_) if self.is_entry => self.end("OpReturn".into(), &[]),
            Statement::Return(value) => {
                let value = self.value(value);
                self.end(format!("OpReturnValue {value}"), &[]);
            }
            Statement::Kill => self.end("OpKill".into(), &[]),
            Statement::Demote => self.code.push("OpDemoteToHelperInvocation".into()),
        }
        self.targets.truncate(open);
    }

    fn switch(&mut self, selector: &Expr, cases: &[Case]) {
        let (selector, merge) = (self.value(selector), self.fresh());
        // A case that only leaves names the merge block itself.
        let only_leaves = |case: &Case| matches!(case.body[..], [Statement::Jump(Jump::OutOfSwitch)]);
        let mut labels =
            Vec::from_iter(cases.iter().map(|it| if only_leaves(it) { merge.clone() } else { self.fresh() }));
        labels.push(merge.clone());
        let default = &labels[cases.iter().position(|case| case.values.is_empty()).unwrap_or(cases.len())];
        let pairs =
            cases.iter().zip(&labels).flat_map(|(case, to)| case.values.iter().map(move |it| format!("{it} {to}")));
        self.code.push(format!("OpSelectionMerge {merge} None"));
        let successors = Vec::from_iter(labels[..cases.len()].iter().chain([default]));
        self.end(format!("OpSwitch {selector} {default} {}", Vec::from_iter(pairs).join(" ")), &successors);
        self.targets.push((Jump::OutOfSwitch, merge.clone()));
        for (at, case) in cases.iter().enumerate().filter(|(_, case)| !only_leaves(case)) {
            self.begin(&labels[at]);
            self.list(&case.body);
            self.branch(&labels[at + 1]);
        }
        self.begin(&merge);
    }

    fn repeat(&mut self, it: &Loop) {
        let [header, body, next, merge] = [(); 4].map(|()| self.fresh());
        let (entry, before) = (self.block.clone().expect("the loop is reached"), self.registers.clone());
        self.branch(&header);
        self.begin(&header);
        let carried = Vec::from_iter((0..REGISTERS).filter(|&at| writes(&it.body, at) || writes(&it.continuing, at)));
        let first_phi = self.code.len();
        for &register in &carried {
            let phi = self.define(format!("OpPhi %t1 {} {entry}", before[register]));
            self.set_new(register, phi);
        }
        let is_straight = it.continuing.iter().all(|statement| matches!(statement, Statement::Assign(..)));
        if let (None, [], true, Some(test)) = (&it.first_test, &it.body[..], is_straight, &it.last_test) {
            self.list(&it.continuing);
            self.branch_if(test, Some(format!("OpLoopMerge {merge} {header} None")), &header, &merge);
        } else {
            let declaration = format!("OpLoopMerge {merge} {next} None");
            match &it.first_test {
                Some(test) => self.branch_if(test, Some(declaration), &body, &merge),
                None => self.end(format!("{declaration}\nOpBranch {body}"), &[&body]),
            }
            self.targets.extend([(Jump::Break, merge.clone()), (Jump::Continue, next.clone())]);
            self.begin(&body);
            self.list(&it.body);
            self.branch(&next);
            self.begin_or(&next, &format!("OpBranch {header}"));
            self.list(&it.continuing);
            match it.last_test.as_ref().filter(|_| self.block.is_some()) {
                Some(test) => self.branch_if(test, None, &header, &merge),
                None => self.branch(&header),
            }
        }
        let (from, values) = self.edges.remove(&header).map_or((next, before), |mut edges| edges.remove(0));
        for (line, &register) in self.code[first_phi..].iter_mut().zip(&carried) {
            *line += &format!(" {} {from}", values[register]);
        }
        self.begin(&merge);
    }
}

fn writes(body: &[Statement], register: usize) -> bool {
    body.iter().any(|statement| match statement {
        Statement::Assign(Place::Register(it), _) | Statement::Call { result: Place::Register(it), .. } => {
            *it == register
        }
        Statement::Copy { between, .. } => writes(between, register),
        Statement::If(_, first, second) | Statement::Loop(Loop { body: first, continuing: second, .. }) => {
            writes(first, register) || writes(second, register)
        }
        Statement::Switch(_, cases) => cases.iter().any(|case| writes(&case.body, register)),
        _ => false,
    })
}
