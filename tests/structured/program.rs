//! A small structured language over unsigned integers, which both becomes SPIR-V and is evaluated directly.

/// Registers of a function. In SPIR-V they are plain values, joined by phis. The first two are its arguments.
pub const REGISTERS: usize = 8;
pub const UNIFORMS: usize = 4;
/// The number of the global variable that is the shader's output.
pub const OUTPUT: usize = 0;

pub struct Program {
    pub globals: Vec<Variable>,
    /// Each calls only earlier ones. The last is the entry point.
    pub functions: Vec<Function>,
    pub uniforms: [u32; UNIFORMS],
    pub size: [u32; 2],
}

/// Its code numbers variables through the globals, its pointer parameters and its locals, in that order.
pub struct Function {
    pub pointers: Vec<Type>,
    pub locals: Vec<Variable>,
    /// What `OpName` calls each value of a register.
    pub register_names: [Option<&'static str>; REGISTERS],
    pub body: Vec<Statement>,
}

#[derive(Clone)]
pub struct Variable {
    pub ty: Type,
    pub name: Option<&'static str>,
    /// The first value of every element. Without one, spv2rp promises zero.
    pub initializer: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Scalar,
    Vector,
    Array(u32),
}

impl Type {
    pub fn len(self) -> u32 {
        match self {
            Type::Scalar => 1,
            Type::Vector => 4,
            Type::Array(len) => len,
        }
    }
}

#[derive(Clone)]
pub enum Place {
    Register(usize),
    Scalar(usize),
    /// The generator keeps the index in range.
    Element(usize, Box<Expr>),
}

#[derive(Clone)]
pub enum Expr {
    Constant(u32),
    Uniform(usize),
    /// The pixel's column or row.
    Coordinate(usize),
    Read(Place),
    Binary(Operator, Box<[Expr; 2]>),
    Select(Box<Condition>, Box<[Expr; 2]>),
    /// The derivative of the low byte, by the instruction of this name. One lane cannot evaluate it.
    Slope(&'static str, Box<Expr>),
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    IAdd,
    ISub,
    IMul,
    BitwiseXor,
    BitwiseAnd,
    UMod,
}

#[derive(Clone)]
pub enum Condition {
    Less(Expr, Expr),
    Equal(Expr, Expr),
    Not(Box<Condition>),
    Both(Box<[Condition; 2]>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break,
    Continue,
    OutOfSwitch,
    OutOfIf,
}

pub enum Statement {
    Assign(Place, Expr),
    /// Loads a whole variable, runs the statements, and stores what it loaded.
    Copy {
        from: usize,
        between: Vec<Statement>,
        to: usize,
    },
    /// Components 0 to 3 are those of `to`, and 4 to 7 those of `from`.
    Shuffle {
        from: usize,
        to: usize,
        components: [usize; 4],
    },
    /// Mixes the value into the pixel's own word of a storage buffer.
    Log(Expr),
    If(Condition, Vec<Statement>, Vec<Statement>),
    Switch(Expr, Vec<Case>),
    Loop(Loop),
    Jump(Jump),
    /// A conditional branch without a merge instruction.
    JumpIf(Condition, Jump),
    Call {
        function: usize,
        arguments: [Expr; 2],
        pointers: Vec<usize>,
        result: Place,
    },
    Return(Expr),
    Kill,
    Demote,
}

/// It falls into the next unless it jumps.
pub struct Case {
    /// The default has none.
    pub values: Vec<u32>,
    pub body: Vec<Statement>,
}

pub struct Loop {
    pub first_test: Option<Condition>,
    pub body: Vec<Statement>,
    pub continuing: Vec<Statement>,
    pub last_test: Option<Condition>,
}
