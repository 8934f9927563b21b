//! Every spelling of every row is printed and read back.

use super::spelling::{self, Spelling};
use crate::listing::*;

const DECLARATIONS: &str = "
    [shader]
    stage = fragment
    [inputs]
    location 1 = one  location 2 noperspective = two  location 3 centroid = three  location 4 flat sample = four
    [resources]
    uniform 0:0 params: array<float, 8, stride 4> storage 0:1 words: array<int, stride 4> storage 0:2 longs: long
    storage 0:3 floats: float storage 0:4 doubles: double
    sampled_image 0:5 picture: 2d float
    storage_image 0:6 counts: 2d uint r32_uint storage_image 0:7 totals: 2d uint r64_uint
    storage_image 0:8 sums: 2d float r32_float
    [variables]
    x: array<float, 64> one: float two: float2 three: float3 four: float4
    [immutable slots]
    i0 = 1.0  i1 = 0  i2 = 0  i3 = 0  i4 = 0  i5 = 0xFFFFFFFF
    label label 7
";

fn free_size(row: &Row, index: usize, ty: Type, width: u32) -> u32 {
    match (row.op, index) {
        (Op::Math(_), _) => width * width * ty.slots(),
        (Op::Move(_), _) => width,
        (Op::Image(ImageOp::Sample | ImageOp::Gather | ImageOp::Fetch), 0) => 4,
        _ => 2,
    }
}

/// The buffer that holds numbers of the type.
fn buffer_of(ty: Type) -> u32 {
    ty.slots() + if ty.is_float() { 2 } else { 0 }
}

fn image_for(op: Op, ty: Type) -> u32 {
    match op {
        Op::Image(ImageOp::Atomic) if ty.is_float() => 8,
        Op::Image(ImageOp::Atomic) => 5 + ty.slots(),
        Op::Image(ImageOp::Write) => 6,
        _ => 5,
    }
}

fn example(&Spelling { row, ty, width }: &Spelling) -> Instruction {
    let width = width.unwrap_or(if row.operands.contains(&Operand::Swizzle) { 3 } else { 6 });
    let arg = |(index, &operand): (usize, &Operand)| {
        let len = operand.size().map(|size| size.slots(ty, width).unwrap_or_else(|| free_size(row, index, ty, width)));
        let slots = |space, start| Arg::Slots(Slots { space, start, len: len.unwrap() });
        match operand {
            Operand::In(_) if row.shows(index) => slots(Space::Stack, 40 * index as u32),
            Operand::Out(_) | Operand::In(_) | Operand::Table(_) => slots(Space::Variable, 1),
            Operand::Uniform(_) => slots(Space::Buffer(0), 1),
            Operand::Immutable(_) => slots(Space::Immutable, 0),
            Operand::Field(_) if row.op == Op::Memory(MemoryOp::Atomic) => slots(Space::Buffer(buffer_of(ty)), 0),
            Operand::Field(_) => slots(Space::Buffer(ty.slots()), 0),
            Operand::Immediate => Arg::Immediate(0x4049_0FDB),
            Operand::Number if row.op == Op::Lanes(LaneOp::Interpolate) => {
                Arg::Number(if index == 1 { width } else { 0 })
            }
            Operand::Number => Arg::Number(4),
            Operand::Label => Arg::Label(if row.op == Op::Label { 8 } else { 7 }),
            Operand::Swizzle | Operand::Shuffle => Arg::Components((0..width).rev().collect()),
            Operand::Image => Arg::Resource(image_for(row.op, ty)),
            Operand::Combine => Arg::Combine(Combine::Max),
            Operand::Text if row.op == Op::Printf => Arg::Text("a; \"b\"\n".into()),
            Operand::Text => Arg::Text("Trace(x) when $0 is true".into()),
        }
    };
    let args = row.operands.iter().enumerate().map(arg).collect();
    Instruction { row, ty, width, args, options: Vec::new(), place: None }
}

#[test]
fn every_op_reads_back_as_it_was_printed() {
    let declarations: Listing = DECLARATIONS.parse().unwrap();
    for spelling in spelling::names().flat_map(spelling::of).filter(|spelling| spelling.row.op != Op::Invoke) {
        let (mut listing, written) = (declarations.clone(), example(spelling));
        listing.instructions.push(written.clone());
        listing.verify().unwrap();
        let text = listing.to_string();
        let read = text.parse::<Listing>().unwrap_or_else(|error| panic!("{error}\n{text}")).instructions.remove(1);
        assert!(std::ptr::eq(read.row, written.row), "{text}");
        assert_eq!((read.ty, read.width, read.args), (written.ty, written.width, written.args), "{text}");
    }
}

#[test]
fn each_op_knows_its_line_and_its_source() {
    let text = "; a.frag:1\n[shader]\nstage = vertex\nbarrier\n; in f\nbarrier ; b.frag:2

        ; C:/a.frag:14: x = y ? 1:2;\nbarrier";
    let places: Vec<_> =
        text.parse::<Listing>().unwrap().instructions.into_iter().map(|it| it.place.unwrap()).collect();
    let source = SourceLine { file: "C:/a.frag".into(), line: 14, text: "x = y ? 1:2;".into(), ..Default::default() };
    assert_eq!(*places[0], SourcePlace { function: None, source: None, input_line: Some(4), caller: None });
    assert_eq!(*places[1], SourcePlace { function: Some("f".into()), source: None, input_line: Some(6), caller: None });
    assert_eq!(*places[2], SourcePlace { function: None, source: Some(source), input_line: Some(9), caller: None });
}

#[test]
fn the_verifier_refuses_what_no_text_can_say() {
    let valid: Listing = format!("{DECLARATIONS} add_2_floats $0..1 += $2..3").parse().unwrap();
    let damages: [fn(&mut Instruction); 7] = [
        |op| op.width = 0,
        |op| op.ty = Type::Uint,
        |op| drop(op.args.pop()),
        |op| op.args[1] = Arg::Slots(Slots::stack(4, 2)),
        |op| op.args[2] = Arg::Slots(Slots::stack(u32::MAX, 2)),
        |op| op.args[2] = Arg::Slots(Slots { space: Space::Variable, start: 73, len: 2 }),
        |op| op.options.push((Key::Lod, Arg::Slots(Slots::stack(0, 1)))),
    ];
    for damage in damages {
        let mut listing = valid.clone();
        damage(&mut listing.instructions[1]);
        assert!(listing.verify().is_err(), "{:?}", listing.instructions[1]);
    }
}
