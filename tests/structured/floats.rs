//! Random compute shaders on floats, vectors, an indexed array and a buffer, written straight as assembly.
//!
//! Each invocation has cells of its own in the buffer. It starts from their values, and ends by storing its variables.

use crate::seeded::Random;

const INVOCATIONS: usize = 11;
/// Vectors of four floats, for each invocation.
const CELLS: usize = 12;
const VARIABLES: usize = 3;
/// Zeros, whole exponents, numbers whose products round, a denormal, infinities, and NaNs with payloads.
const FLOATS: [u32; 16] = [
    0,
    0x8000_0000,
    0x3f80_0000,
    0x4000_0000,
    0x4040_0000,
    0xbf80_0800,
    0x3f80_0800,
    0x3dcc_cccd,
    0xc049_0fdb,
    0x3eaa_aaab,
    0x3fb5_04f3,
    0x0000_0123,
    0x7f80_0000,
    0xff80_0000,
    0x7fc0_1234,
    0xffa0_0001,
];
/// How many of those are finite.
const FINITE: usize = 12;

const HEAD: &str = r#"OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index
"#;

const TYPES: &str = "OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %Cells ArrayStride 16
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%Cells = OpTypeRuntimeArray %vec4
%Data = OpTypeStruct %Cells
%in_uint = OpTypePointer Input %uint
%to_Data = OpTypePointer StorageBuffer %Data
%to_cell = OpTypePointer StorageBuffer %vec4
%to_uint = OpTypePointer Function %uint
%to_float = OpTypePointer Function %float
%to_vec4 = OpTypePointer Function %vec4
%index = OpVariable %in_uint Input
%data = OpVariable %to_Data StorageBuffer
";

fn float_index(random: &mut Random) -> usize {
    let end = if random.percent(90) { FINITE } else { FLOATS.len() };
    random.below(end)
}

/// The words that the buffer starts with.
pub fn memory(random: &mut Random) -> Vec<u32> {
    let mut word = || match random.percent(30) {
        true => FLOATS[float_index(random)],
        false => (random.word() as i32 as f32 / 5e8).to_bits(),
    };
    (0..INVOCATIONS * CELLS * 4).map(|_| word()).collect()
}

pub fn program(random: &mut Random) -> String {
    let mut writer = Writer { random, annotations: String::new(), code: String::new(), ids: 0, reusable: Vec::new() };
    writer.body();
    let mut text = format!("{HEAD}OpExecutionMode %main LocalSize {INVOCATIONS} 1 1\n{}{TYPES}", writer.annotations);
    for number in 0..=CELLS {
        text += &format!("%u{number} = OpConstant %uint {number}\n");
    }
    for (number, bits) in FLOATS.iter().enumerate() {
        text += &format!("%f{number} = OpConstant %float !{bits}\n");
    }
    text += "%Array = OpTypeArray %float %u4\n%to_Array = OpTypePointer Function %Array\n";
    text + "%main = OpFunction %void None %fn\n%entry = OpLabel\n" + &writer.code + "OpReturn\nOpFunctionEnd\n"
}

struct Writer<'a> {
    random: &'a mut Random,
    annotations: String,
    code: String,
    ids: u32,
    /// The type and id of each value that dominates the next instruction.
    reusable: Vec<(&'static str, String)>,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        self.code += line;
        self.code.push('\n');
    }

    fn new_id(&mut self) -> String {
        self.ids += 1;
        format!("%{}", self.ids)
    }

    fn maybe_name(&mut self, id: &str, percent: usize) {
        if self.random.percent(percent) {
            self.annotations += &format!("OpName {id} \"n{}\"\n", &id[1..]);
        }
    }

    fn op(&mut self, op: &str, ty: &'static str, operands: &str) -> String {
        let id = self.new_id();
        self.line(&format!("{id} = Op{op} %{ty} {operands}"));
        self.maybe_name(&id, 10);
        if matches!(op, "FAdd" | "FSub" | "FMul") && self.random.percent(5) {
            self.annotations += &format!("OpDecorate {id} NoContraction\n");
        }
        self.reusable.push((ty, id.clone()));
        id
    }

    fn body(&mut self) {
        self.line("%array = OpVariable %to_Array Function");
        for number in 0..VARIABLES {
            for ty in ["float", "vec4", "uint"] {
                self.line(&format!("%{ty}_{number} = OpVariable %to_{ty} Function"));
                self.maybe_name(&format!("%{ty}_{number}"), 60);
            }
        }
        self.line(&format!("%lane = OpLoad %uint %index\n%first = OpIMul %uint %lane %u{CELLS}"));
        for number in 0..VARIABLES {
            let cell = self.cell(&format!("%u{number}"));
            let vector = self.op("Load", "vec4", &cell);
            self.line(&format!("OpStore %vec4_{number} {vector}"));
        }
        self.statements(2);
        self.statements(2);
        let array: Vec<String> = (0..4).map(|element| self.load_element(&format!("%u{element}"))).collect();
        let mut results = vec![self.op("CompositeConstruct", "vec4", &array.join(" "))];
        for number in 0..VARIABLES {
            let scalar = self.op("Load", "float", &format!("%float_{number}"));
            results.push(self.op("CompositeConstruct", "vec4", &format!("{scalar} %f0 %f0 %f0")));
            results.push(self.op("Load", "vec4", &format!("%vec4_{number}")));
        }
        for (result, number) in results.iter().zip(4..) {
            let cell = self.cell(&format!("%u{number}"));
            self.line(&format!("OpStore {cell} {result}"));
        }
    }

    fn cell(&mut self, number: &str) -> String {
        let index = self.op("IAdd", "uint", &format!("%first {number}"));
        self.op("AccessChain", "to_cell", &format!("%data %u0 {index}"))
    }

    fn load_element(&mut self, index: &str) -> String {
        let element = self.op("AccessChain", "to_float", &format!("%array {index}"));
        self.op("Load", "float", &element)
    }

    /// From 0 to 3.
    fn index(&mut self) -> String {
        if self.random.percent(50) {
            return format!("%u{}", self.random.below(4));
        }
        let shift = self.random.below(4);
        let shifted = self.op("IAdd", "uint", &format!("%lane %u{shift}"));
        self.op("BitwiseAnd", "uint", &format!("{shifted} %u3"))
    }

    /// A pointer to a value of this type.
    fn place(&mut self, ty: &'static str) -> String {
        let number = self.random.below(VARIABLES);
        if self.random.percent(60) {
            return format!("%{ty}_{number}");
        }
        let index = self.index();
        match ty {
            "vec4" => self.cell(&index),
            _ if self.random.percent(50) => self.op("AccessChain", "to_float", &format!("%array {index}")),
            _ => self.op("AccessChain", "to_float", &format!("%vec4_{number} {index}")),
        }
    }

    fn condition(&mut self) -> String {
        let op = self.random.pick(&["FOrdLessThan", "FUnordLessThan", "FOrdEqual", "FOrdGreaterThanEqual"]);
        let operands = self.values("float", 2, 1);
        self.op(op, "bool", &operands)
    }

    fn values(&mut self, ty: &'static str, count: usize, depth: usize) -> String {
        (0..count).map(|_| self.value(ty, depth)).collect::<Vec<_>>().join(" ")
    }

    fn leaf(&mut self, ty: &'static str) -> String {
        let known: Vec<String> = self.reusable.iter().filter(|(it, _)| *it == ty).map(|(_, id)| id.clone()).collect();
        if !known.is_empty() && self.random.percent(15) {
            self.random.pick(&known)
        } else if ty == "float" && self.random.percent(35) {
            format!("%f{}", float_index(self.random))
        } else {
            let place = self.place(ty);
            self.op("Load", ty, &place)
        }
    }

    fn value(&mut self, ty: &'static str, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let (op, operands) = match (self.random.below(16), ty) {
            (0..=3, _) => (self.random.pick(&["FAdd", "FSub"]), self.values(ty, 2, depth)),
            (4..=6, _) => ("FMul", self.values(ty, 2, depth)),
            (7 | 8, _) => {
                let functions = [
                    ("FMin", 2),
                    ("FMax", 2),
                    ("NMin", 2),
                    ("NMax", 2),
                    ("Pow", 2),
                    ("Fma", 3),
                    ("FMix", 3),
                    ("FAbs", 1),
                    ("Floor", 1),
                ];
                let (name, count) = self.random.pick(&functions);
                ("ExtInst", format!("%glsl {name} {}", self.values(ty, count, depth)))
            }
            (9, _) => ("Select", format!("{} {}", self.condition(), self.values(ty, 2, depth))),
            (10, _) => ("FNegate", self.value(ty, depth)),
            (11 | 12, "vec4") => ("CompositeConstruct", self.values("float", 4, depth.min(1))),
            (13 | 14, "vec4") => {
                let components = [(); 4].map(|()| self.random.below(8).to_string()).join(" ");
                ("VectorShuffle", format!("{} {components}", self.values(ty, 2, depth)))
            }
            (11 | 12, _) => ("CompositeExtract", format!("{} {}", self.value("vec4", depth), self.random.below(4))),
            (13, _) => ("Dot", self.values("vec4", 2, depth)),
            (14, _) => ("FDiv", self.values(ty, 2, depth)),
            _ => return self.leaf(ty),
        };
        self.op(op, ty, &operands)
    }

    fn store(&mut self, ty: &'static str, place: &str, most_depth: usize) {
        let depth = self.random.below(most_depth + 1);
        let value = self.value(ty, depth);
        self.line(&format!("OpStore {place} {value}"));
    }

    /// Writes a block whose values are not used after it.
    fn block(&mut self, label: &str, next: &str, inside: impl FnOnce(&mut Self)) {
        let outer = self.reusable.len();
        self.line(&format!("{label} = OpLabel"));
        inside(self);
        self.line(&format!("OpBranch {next}"));
        self.reusable.truncate(outer);
    }

    fn selection(&mut self, arm: impl Fn(&mut Self)) {
        let condition = self.condition();
        let [then, otherwise, merge] = [(); 3].map(|()| self.new_id());
        self.line(&format!("OpSelectionMerge {merge} None\nOpBranchConditional {condition} {then} {otherwise}"));
        self.block(&then, &merge, &arm);
        self.block(&otherwise, &merge, &arm);
        self.line(&format!("{merge} = OpLabel"));
    }

    fn counted_loop(&mut self, depth: usize) {
        let (counter, rounds) = (format!("%uint_{depth}"), self.index());
        let [header, body, next, merge] = [(); 4].map(|()| self.new_id());
        self.line(&format!("OpStore {counter} %u0\nOpBranch {header}\n{header} = OpLabel"));
        let round = self.op("Load", "uint", &counter);
        let goes_on = self.op("ULessThan", "bool", &format!("{round} {rounds}"));
        self.line(&format!("OpLoopMerge {merge} {next} None\nOpBranchConditional {goes_on} {body} {merge}"));
        self.block(&body, &next, |writer| writer.statements(depth - 1));
        self.block(&next, &header, |writer| {
            let following = writer.op("IAdd", "uint", &format!("{round} %u1"));
            writer.line(&format!("OpStore {counter} {following}"));
        });
        self.line(&format!("{merge} = OpLabel"));
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..=self.random.below(3) {
            let ty = self.random.pick(&["float", "vec4"]);
            let place = self.place(ty);
            match self.random.below(8) {
                0 if depth > 0 => self.selection(|writer| writer.statements(depth - 1)),
                1 if depth > 0 => self.counted_loop(depth),
                2 => self.selection(|writer| writer.store(ty, &place, 1)),
                _ => self.store(ty, &place, 3),
            }
        }
    }
}
