use spv2rp::reflect::*;
use spv2rp::{Listing, Number};

use crate::assembly::{add_ids, compute, fragment, root, translate};
use crate::fixture;

fn slots<'a>(op: &Instruction<'a>) -> Vec<Slots<'a>> {
    op.operands().filter_map(|it| if let Operand::Slots(slots) = it { Some(slots) } else { None }).collect()
}

fn first<'a>(listing: &'a Listing, name: &str) -> Instruction<'a> {
    listing.instructions().find(|op| op.name() == name).unwrap_or_else(|| panic!("no {name} in\n{listing}"))
}

#[test]
fn the_instructions_are_the_lines_of_the_text() {
    for name in ["sunset", "compute/scan", "compute/subgroups", "textures/sample", "fragment/printf"] {
        let listing = fixture(name);
        let ops: Vec<Instruction> = listing.instructions().collect();
        let lines: String = ops.iter().map(|op| format!("{op}\n")).collect();
        assert!(listing.to_string().ends_with(&format!("\n\n{lines}")), "{name}");
        assert_eq!(ops.iter().filter(|op| op.kind() != OpKind::Label).count(), listing.instruction_count());
        for op in &ops {
            for slots in slots(op) {
                assert!(op.to_string().contains(&slots.to_string()), "{op:?}");
            }
            if let Some(Operand::Label { id, index, .. }) = op.operands().next() {
                assert_eq!(ops[index].kind(), OpKind::Label);
                assert!(
                    matches!(ops[index].operands().next(), Some(Operand::Label { id: defined, .. }) if defined == id)
                );
            }
        }
    }
}

#[test]
fn an_op_has_its_type_operands_and_place() {
    let listing = translate(&root()).unwrap();
    let sqrt = first(&listing, "sqrt_float");
    assert_eq!((sqrt.kind(), sqrt.scalar(), sqrt.width()), (OpKind::Math, Some(Scalar::F32), 1));
    assert_eq!(slots(&sqrt).iter().map(|it| it.is_written()).collect::<Vec<_>>(), [true, false]);
    let place = sqrt.place();
    assert_eq!((place.file, place.line, place.function, place.text), (Some("root.frag"), Some(7), Some("main"), None));

    let load = first(&listing, "copy_uniform");
    let block = listing.interface().resources().next().unwrap();
    assert_eq!((load.scalar(), slots(&load)[1].space(), slots(&load)[1].range()), (None, Space::Buffer(block), 0..1));
}

#[test]
fn stores_and_atomics_write_their_buffer() {
    let listing = translate(&add_ids()).unwrap();
    let writes_buffer =
        |op: Instruction| slots(&op).iter().any(|it| matches!(it.space(), Space::Buffer(_)) && it.is_written());
    assert!(writes_buffer(first(&listing, "store_buffer_masked")) && !writes_buffer(first(&listing, "load_buffer")));
    assert_eq!(first(&listing, "load_buffer").options().map(|(name, _)| name).collect::<Vec<_>>(), [OptionName::Bytes]);

    let listing = translate(&compute(1, "%uint", 4, "", "%old = OpAtomicUMax %uint %cell %i1 %i0 %id")).unwrap();
    let atomic = first(&listing, "atomic_uint");
    assert!(atomic.operands().any(|it| matches!(it, Operand::Combine(Combine::Max))) && writes_buffer(atomic));
}

#[test]
fn a_compute_shader_has_a_workgroup_and_an_array_with_no_length() {
    let listing = translate(&add_ids()).unwrap();
    let interface = listing.interface();
    assert_eq!((interface.stage(), interface.workgroup_size()), (Stage::Compute, Some([4, 1, 1])));
    assert_eq!(
        interface.inputs().map(|it| it.kind).collect::<Vec<_>>(),
        [PortKind::BuiltIn(BuiltIn::GlobalInvocationId)]
    );

    let data = interface.resources().next().unwrap();
    assert_eq!((data.name(), data.binding()), (Some("data"), Some(Binding { set: 0, binding: 1 })));
    assert_eq!((data.count(), data.is_writable()), (Count::Single, true));
    let ResourceKind::Buffer { kind: BufferKind::Storage, ty: Type::Struct(block), .. } = data.kind() else {
        panic!("{data:?}")
    };
    let Type::Array(cells) = block.members().next().unwrap().ty else { panic!("{block:?}") };
    assert_eq!((cells.element(), cells.length(), cells.stride()), (Type::Scalar(Scalar::U32), None, 4));
}

#[test]
fn matrices_have_their_strides_and_ports_their_locations() {
    let listing = fixture("fragment/matrices");
    let resource = listing.interface().resources().next().unwrap();
    let ResourceKind::Buffer { ty: Type::Struct(block), .. } = resource.kind() else { panic!("{resource:?}") };
    let members: Vec<Member> = block.members().collect();
    let layout: Vec<_> = members.iter().map(|it| (it.name, it.offset, it.ty.size())).collect();
    assert_eq!(layout, [("basis", 0, 44), ("flatten", 48, 28)]);
    assert!(matches!(members[1].ty, Type::Matrix { columns: 3, rows: 2, stride: 16, row_major: true, .. }));

    let restored = listing.interface().outputs().find(|port| port.name == "restored").unwrap();
    assert!(matches!(restored.kind, PortKind::Location { location: 1, index: 0, component: 0, .. }));
    assert!(matches!(restored.ty, Type::Vector { scalar: Scalar::F32, len: 3, .. }));
    assert_eq!(restored.key, "location:1");
}

#[test]
fn constants_and_images_are_typed() {
    let text = fragment(
        "OpDecorate %k SpecId 4\nOpName %k \"gain\"",
        "%k = OpSpecConstant %float 1.5",
        "%value = OpFMul %float %k %fx",
    );
    let listing = translate(&text).unwrap();
    let gain = listing.interface().constants().next().unwrap();
    assert_eq!((gain.id, gain.name, gain.scalar, gain.value), (4, "gain", Scalar::F32, Number::Float(1.5)));

    let listing = fixture("textures/sample");
    let is_cube_map = |resource: Resource| {
        matches!(
            resource.kind(),
            ResourceKind::Image(ImageType { dimension: Dimension::Cube, texel: Scalar::F32, is_storage: false, .. })
        )
    };
    assert!(listing.interface().resources().any(is_cube_map), "{:#?}", listing.interface());
}
