//! A compute shader on 32-bit words, together with its dispatch and its data.

use std::ops::{Add, Mul, Range, Rem, Sub};

pub struct Program {
    pub workgroup: [u32; 3],
    pub grid: [u32; 3],
    pub push_constants: Vec<u32>,
    /// A buffer's binding is its index.
    pub memories: Vec<Memory>,
    /// How many there are. Each starts as zero.
    pub variables: usize,
    pub body: Vec<Statement>,
}

pub struct Memory {
    pub space: Space,
    /// What it starts as. Only a buffer's are not zero.
    pub bytes: Vec<u8>,
    /// Where the arrays of its views start.
    pub offset: u32,
    /// Only a buffer has several, which alias.
    pub views: Vec<View>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    ReadOnlyBuffer,
    Buffer,
    Workgroup,
    Function,
}

/// A memory as an array. An element has one or more fields, each of which is a scalar or a vector.
#[derive(Clone, Copy)]
pub struct View {
    pub scalar: Scalar,
    pub components: u32,
    pub element: Element,
    pub stride: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Plain,
    Struct(u32),
    Array(u32),
}

/// A load extends it to a word, and a store cuts the word short.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    U8,
    I8,
    U16,
    I16,
    U32,
    F32,
}

#[derive(Clone)]
pub struct Place {
    pub memory: usize,
    pub view: usize,
    pub index: Expression,
    pub part: Part,
}

/// Of an element. A field is a constant, unless the element is an array.
#[derive(Clone)]
pub enum Part {
    Whole,
    Field(Expression),
    Component(Expression, u32),
}

pub enum Statement {
    Assign(usize, Expression),
    /// Into a variable for each scalar.
    Load(Place, Range<usize>),
    Store(Place, Vec<Expression>),
    Atomic {
        place: Place,
        op: Atomic,
        operand: Expression,
        old: Option<usize>,
    },
    If(Condition, Vec<Statement>, Vec<Statement>),
    /// `for (; condition; counter = next) body`
    Loop {
        condition: Condition,
        counter: usize,
        next: Expression,
        body: Vec<Statement>,
    },
    Break,
    Continue,
    Return,
    Barrier,
}

/// Named as in SPIR-V, like the other operations and the built-ins.
#[derive(Clone, Debug)]
pub enum Atomic {
    IAdd,
    ISub,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    Exchange,
    CompareExchange(Expression),
}

#[derive(Clone, Debug)]
pub enum Expression {
    Constant(u32),
    PushConstant(usize),
    Variable(usize),
    Id(Id, usize),
    Index(Index),
    Binary(Binary, Box<[Expression; 2]>),
    Select(Box<Condition>, Box<[Expression; 2]>),
}

/// The built-ins that have three axes.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::enum_variant_names, reason = "the assembly takes these names")]
pub enum Id {
    GlobalInvocationId,
    LocalInvocationId,
    WorkgroupId,
    NumWorkgroups,
}

/// The built-ins that are one number.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::enum_variant_names, reason = "the assembly takes these names")]
pub enum Index {
    LocalInvocationIndex,
    SubgroupLocalInvocationId,
    SubgroupId,
    SubgroupSize,
    NumSubgroups,
}

/// A divisor is never zero, and a shift is below 32.
#[derive(Clone, Copy, Debug)]
pub enum Binary {
    IAdd,
    ISub,
    IMul,
    UDiv,
    UMod,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    ShiftLeftLogical,
    ShiftRightLogical,
    ShiftRightArithmetic,
    UMin,
    UMax,
    SMin,
    SMax,
}

#[derive(Clone, Debug)]
pub struct Condition(pub Comparison, pub Expression, pub Expression);

#[derive(Clone, Copy, Debug)]
pub enum Comparison {
    IEqual,
    INotEqual,
    ULessThan,
    UGreaterThanEqual,
    SLessThan,
    SGreaterThanEqual,
}

impl Id {
    pub const ALL: [Self; 4] =
        [Self::GlobalInvocationId, Self::LocalInvocationId, Self::WorkgroupId, Self::NumWorkgroups];
}

impl Index {
    pub const ALL: [Self; 5] = [
        Self::LocalInvocationIndex,
        Self::SubgroupLocalInvocationId,
        Self::SubgroupId,
        Self::SubgroupSize,
        Self::NumSubgroups,
    ];
}

impl Space {
    pub fn is_buffer(self) -> bool {
        matches!(self, Self::ReadOnlyBuffer | Self::Buffer)
    }
}

impl Memory {
    /// The whole elements that the view has room for.
    pub fn length(&self, view: usize) -> u32 {
        (self.bytes.len() as u32 - self.offset) / self.views[view].stride
    }
}

impl Scalar {
    pub fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }
}

impl View {
    pub const WORDS: Self = Self { scalar: Scalar::U32, components: 1, element: Element::Plain, stride: 4 };

    pub fn fields(self) -> u32 {
        match self.element {
            Element::Plain => 1,
            Element::Struct(fields) | Element::Array(fields) => fields,
        }
    }

    pub fn field_bytes(self) -> u32 {
        self.components * self.scalar.bytes()
    }

    pub fn scalars_in(self, part: &Part) -> u32 {
        match part {
            Part::Whole => self.fields() * self.components,
            Part::Field(_) => self.components,
            Part::Component(..) => 1,
        }
    }
}

impl Expression {
    pub fn with(self, op: Binary, other: impl Into<Self>) -> Self {
        Self::Binary(op, Box::new([self, other.into()]))
    }

    pub fn is(self, comparison: Comparison, other: impl Into<Self>) -> Condition {
        Condition(comparison, self, other.into())
    }
}

impl From<u32> for Expression {
    fn from(constant: u32) -> Self {
        Self::Constant(constant)
    }
}

impl<T: Into<Self>> Add<T> for Expression {
    type Output = Self;

    fn add(self, other: T) -> Self {
        match other.into() {
            Self::Constant(0) => self,
            other => self.with(Binary::IAdd, other),
        }
    }
}

impl<T: Into<Self>> Sub<T> for Expression {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.with(Binary::ISub, other)
    }
}

impl<T: Into<Self>> Mul<T> for Expression {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        match other.into() {
            Self::Constant(1) => self,
            other => self.with(Binary::IMul, other),
        }
    }
}

impl<T: Into<Self>> Rem<T> for Expression {
    type Output = Self;

    fn rem(self, other: T) -> Self {
        self.with(Binary::UMod, other)
    }
}
