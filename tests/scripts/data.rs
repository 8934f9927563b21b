//! What fills a buffer, and where its numbers lie.

use spv2rp::Script;

use crate::{check, remarks, run};

fn bytes(declaration: &str) -> Vec<u8> {
    run(declaration).unwrap().bytes("b").unwrap().to_vec()
}

fn words(declaration: &str) -> Vec<u32> {
    bytes(declaration).as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn vectors_matrices_and_arrays_are_padded_by_their_packing() {
    let cases: [(&str, &[u32]); 8] = [
        ("uint32 STD140 DATA 1 2", &[1, 2]),
        ("uint32[] STD430 DATA 1 2", &[1, 2]),
        ("uint32[] STD140 DATA 1 2", &[1, 0, 0, 0, 2, 0, 0, 0]),
        ("vec3<uint32> DATA 1 2 3 4 5 6", &[1, 2, 3, 0, 4, 5, 6, 0]),
        ("vec2<uint32>[] STD140 DATA 1 2", &[1, 2, 0, 0]),
        ("mat2x2<uint32> DATA 1 2 3 4", &[1, 2, 3, 4]),
        ("mat2x2<uint32> STD140 DATA 1 2 3 4", &[1, 2, 0, 0, 3, 4, 0, 0]),
        ("mat2x3<uint32> DATA 1 2 3 4 5 6", &[1, 2, 3, 0, 4, 5, 6, 0]),
    ];
    for (rest, expected) in cases {
        assert_eq!(words(&format!("BUFFER b DATA_TYPE {rest} END")), expected, "{rest}");
    }
}

#[test]
fn members_are_aligned_unless_they_have_offsets() {
    let of = |structs: &str, rest: &str| words(&format!("{structs}\nBUFFER b DATA_TYPE s {rest} END"));
    assert_eq!(of("STRUCT s\nuint32 a\nvec3<uint32> b\nuint32 c\nEND", "DATA 1 2 3 4 5"), [1, 0, 0, 0, 2, 3, 4, 5]);
    assert_eq!(of("STRUCT s STRIDE 16\nuint32 a OFFSET 4\nEND", "DATA 1 2"), [0, 1, 0, 0, 0, 2, 0, 0]);
    assert_eq!(of("STRUCT s\nmat2x2<uint32> a MATRIX_STRIDE 12\nEND", "DATA 1 2 3 4"), [1, 2, 0, 3, 4, 0]);
    assert_eq!(of("STRUCT s\nuint32[] a ARRAY_STRIDE 8\nEND", "DATA 1 2"), [1, 0, 2, 0]);
    let nested = "STRUCT inner\nuint32 a\nEND\nSTRUCT s\nuint32 a\ninner b\nuint32 c\nEND";
    assert_eq!(of(nested, "STD430 DATA 1 2 3"), [1, 2, 3]);
    assert_eq!(of(nested, "STD140 DATA 1 2 3"), [1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]);
}

#[test]
fn formats_take_the_integers_that_they_store() {
    assert_eq!(bytes("BUFFER b DATA_TYPE B8G8R8A8_UNORM DATA 1 2 3 255 END"), [1, 2, 3, 255]);
    assert_eq!(bytes("BUFFER b DATA_TYPE R8G8B8_SNORM DATA -128 0 127 END"), [128, 0, 127, 0]);
    assert_eq!(words("BUFFER b DATA_TYPE A2B10G10R10_UINT_PACK32 DATA 0xC0000001 END"), [0xC000_0001]);
    assert_eq!(bytes("IMAGE b FORMAT D16_UNORM_S8_UINT WIDTH 2 FILL 0x0102"), [2, 1, 2, 1, 0, 0]);
}

#[test]
fn fills_and_series_reach_every_element() {
    assert_eq!(words("BUFFER b DATA_TYPE vec3<int32> SIZE 2 FILL -1"), [!0, !0, !0, 0, !0, !0, !0, 0]);
    assert_eq!(words("BUFFER b DATA_TYPE float SIZE 2 FILL 1"), [1f32.to_bits(); 2]);
    assert_eq!(bytes("BUFFER b DATA_TYPE uint8 WIDTH 2 HEIGHT 2 SERIES_FROM 254 INC_BY 1"), [254, 255, 0, 1]);
    assert_eq!(words("BUFFER b DATA_TYPE float SIZE 2 SERIES_FROM 1 INC_BY -.5"), [1.0, 0.5].map(f32::to_bits));
}

#[test]
fn numbers_become_bits_as_in_amber() {
    assert_eq!(words("BUFFER b DATA_TYPE float DATA 0x10 nan -0.0 END"), [0x4180_0000, 0x7fc0_0000, 1 << 31]);
    assert_eq!(words("BUFFER b DATA_TYPE uint64 DATA 18446744073709551615 END"), [!0, !0]);
    // The nearest half would be 0x40cd.
    assert_eq!(bytes("BUFFER b DATA_TYPE float16 DATA 2.4 END"), 0x40cc_u16.to_le_bytes());
    let outcome = check("BUFFER b DATA_TYPE uint8 DATA -1 257 END\nEXPECT b IDX 0 EQ 255 1");
    assert_eq!(remarks(&outcome), "2: 257 doesn't fit in 8 bits, and wraps around\n");
}

#[test]
fn comments_continuations_and_blanks_are_skipped() {
    let outcome = check(
        "# BUFFER b
         BUFFER\tb \\
           DATA_TYPE int32 DATA 1 # 2
         3#4

         END
         EXPECT b IDX 0 \\
           EQ 1 3
         EXPECT b IDX 4 EQ 4 # fails",
    );
    assert_eq!(outcome.bytes("b").unwrap().len(), 8);
}

#[test]
fn files_are_found_beside_the_script() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let pixels = run("IMAGE b FORMAT R8G8B8A8_UNORM WIDTH 1 HEIGHT 2 DATA 1 2 3 4 5 6 7 8 END").unwrap();
    pixels.save("b", path("two pixels.png")).unwrap();
    std::fs::write(path("a.txt"), "1 2 # three\r\n0x10").unwrap();
    std::fs::write(path("a.bin"), [1, 0, 2, 0]).unwrap();
    let text = "#!amber
        BUFFER text DATA_TYPE uint8 SIZE 3 FILE TEXT a.txt
        BUFFER binary DATA_TYPE uint16 SIZE 9 FILE BINARY a.bin
        BUFFER picture FORMAT R8G8B8A8_UNORM FILE PNG \"two pixels.png\"
        EXPECT text IDX 0 EQ 1 2 16
        EXPECT binary IDX 0 EQ 1 2
        EXPECT picture IDX 0 1 SIZE 1 1 EQ_RGBA 5 6 7 8";
    let script = Script::parse(path("test.amber"), text.as_bytes()).unwrap();
    assert_eq!(script.files(), ["a.txt", "a.bin", "two pixels.png"].map(path));
    let outcome = script.run().unwrap();
    outcome.verify().unwrap();
    assert_eq!(remarks(&outcome), "3: `SIZE 9` is ignored, since 2 elements are given\n");

    std::fs::write(path("a.txt"), "1\ntwo").unwrap();
    let error = Script::parse(path("test.amber"), text.as_bytes()).unwrap_err();
    assert!(error.line() == Some(2) && error.context().unwrap().ends_with("a.txt:2"), "{error}");
}

#[test]
fn a_copy_gives_its_destination_the_size_and_the_bytes() {
    check(
        "IMAGE from FORMAT R8G8B8A8_UNORM WIDTH 1 HEIGHT 2 FILL 7
         BUFFER to FORMAT R8G8B8A8_UNORM
         EXPECT to EQ_BUFFER from # fails
         COPY from TO to
         EXPECT to EQ_BUFFER from
         EXPECT to IDX 0 1 SIZE 1 1 EQ_RGB 7 7 7",
    );
}
