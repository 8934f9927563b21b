//! Each kind of `EXPECT`, where it holds and where it doesn't.

use spv2rp::ErrorKind;

use crate::{check, counter, remarks, run};

#[test]
fn integers_compare_by_their_type() {
    check(
        "BUFFER b DATA_TYPE int32 DATA -1 5 END
         BUFFER long DATA_TYPE uint64 DATA 9007199254740993 END
         EXPECT b IDX 0 EQ -1 5
         EXPECT b IDX 0 EQ 0xffffffff
         EXPECT b IDX 0 EQ -1 6 # fails
         EXPECT b IDX 0 NE 0 0
         EXPECT b IDX 0 NE 0 5 # fails
         EXPECT b IDX 0 LT 0
         EXPECT b IDX 4 LT 5 # fails
         EXPECT b IDX 4 LE 5
         EXPECT b IDX 4 LE 4 # fails
         EXPECT b IDX 4 GT 4
         EXPECT b IDX 4 GT 5 # fails
         EXPECT b IDX 4 GE 5
         EXPECT b IDX 4 GE 6 # fails
         EXPECT long IDX 0 EQ 9007199254740993
         EXPECT long IDX 0 EQ 9007199254740992 # fails",
    );
}

#[test]
fn floats_are_exact_unless_they_have_a_tolerance() {
    check(
        "BUFFER b DATA_TYPE vec3<float> DATA 0.1 -0.0 200 nan inf 1 END
         BUFFER half DATA_TYPE float16 DATA 2.4 END
         EXPECT b IDX 0 EQ 0.1 0 200 nan inf
         EXPECT b IDX 0 EQ 0.10000001 # fails
         EXPECT b IDX 8 TOLERANCE 1 EQ 201
         EXPECT b IDX 8 TOLERANCE 1 EQ 202 # fails
         EXPECT b IDX 8 TOLERANCE 1% EQ 202
         EXPECT b IDX 8 TOLERANCE 1 % EQ 203 # fails
         EXPECT b IDX 16 TOLERANCE 1000 EQ 0 # fails
         EXPECT b IDX 16 LT 0 # fails
         EXPECT b IDX 24 TOLERANCE 1% EQ inf # fails
         EXPECT half IDX 0 EQ 2.4
         EXPECT half IDX 0 TOLERANCE 0.001 EQ 2.4 # fails",
    );
}

#[test]
fn pixels_are_read_through_their_format() {
    check(
        "IMAGE b FORMAT B8G8R8A8_UNORM WIDTH 2 HEIGHT 2 DATA 1 2 3 4  1 2 3 4  1 2 3 4  1 2 100 4 END
         IMAGE red FORMAT R32_SFLOAT WIDTH 1 FILL 0.2
         IMAGE srgb FORMAT R8G8B8A8_SRGB WIDTH 1 FILL 188
         EXPECT b IDX 0 0 SIZE 2 1 EQ_RGBA 3 2 1 4 TOLERANCE 0
         EXPECT b IDX 0 0 SIZE 1 2 EQ_RGB 3 2 1
         EXPECT b IDX 0 0 SIZE 1 1 EQ_RGBA 3 2 1 5 # fails
         EXPECT b IDX 0 0 SIZE 2 2 EQ_RGB 3 2 1 # fails
         EXPECT b IDX 1 1 SIZE 1 1 EQ_RGBA 104 2 1 4 TOLERANCE 5% 0 0 0
         EXPECT b IDX 1 1 SIZE 1 1 EQ_RGBA 104 2 1 4 TOLERANCE 0 5% 5% 5% # fails
         EXPECT b IDX 1 1 SIZE 1 1 EQ_RGB 102 2 1 TOLERANCE 0.01
         EXPECT red IDX 0 0 SIZE 1 1 EQ_RGBA 51 9 9 9
         EXPECT red IDX 0 0 SIZE 1 1 EQ_RGBA 52 0 0 255 # fails
         EXPECT srgb IDX 0 0 SIZE 1 1 EQ_RGBA 128 128 128 188",
    );
}

#[test]
fn a_pixel_that_passes_only_by_a_tolerance_of_the_whole_range_gets_a_remark() {
    let outcome = check(
        "IMAGE b FORMAT R8_UNORM WIDTH 1 FILL 10
         EXPECT b IDX 0 0 SIZE 1 1 EQ_RGB 11 0 0 TOLERANCE 1
         EXPECT b IDX 0 0 SIZE 1 1 EQ_RGB 12 0 0 TOLERANCE 1",
    );
    assert_eq!(remarks(&outcome), "4: pixel (0, 0) is 10, and passes only because a tolerance of 1 is all 255 steps\n");
}

#[test]
fn buffers_compare_exactly_by_their_error_or_by_their_histograms() {
    check(
        "BUFFER a DATA_TYPE R8G8B8A8_UNORM DATA 0 0 0 0  128 0 0 0 END
         BUFFER same DATA_TYPE R8G8B8A8_UNORM DATA 0 0 0 0  128 0 0 0 END
         BUFFER swapped DATA_TYPE R8G8B8A8_UNORM DATA 128 0 0 0  0 0 0 0 END
         BUFFER black DATA_TYPE R8G8B8A8_UNORM SIZE 2 FILL 0
         EXPECT a EQ_BUFFER same
         EXPECT a EQ_BUFFER swapped # fails
         EXPECT a RMSE_BUFFER swapped TOLERANCE 64
         EXPECT a RMSE_BUFFER swapped TOLERANCE 63.9 # fails
         EXPECT a EQ_HISTOGRAM_EMD_BUFFER swapped TOLERANCE 0
         EXPECT a EQ_HISTOGRAM_EMD_BUFFER black TOLERANCE 0.25
         EXPECT a EQ_HISTOGRAM_EMD_BUFFER black TOLERANCE 0.24 # fails",
    );
}

#[test]
fn the_error_has_each_line_with_what_was_expected_and_got() {
    let outcome = run("BUFFER a DATA_TYPE float DATA 1 2.5 END
        IMAGE b FORMAT R8G8_UNORM WIDTH 2 HEIGHT 1 DATA 1 2 3 4 END
        IMAGE c FORMAT R8G8_UNORM WIDTH 2 HEIGHT 1 DATA 1 2 3 5 END
        EXPECT a IDX 0 TOLERANCE 1% EQ 1 3
        EXPECT a IDX 0 EQ 1
        EXPECT b IDX 0 0 SIZE 2 1 EQ_RGB 1 2 0
        EXPECT b EQ_BUFFER c");
    let error = outcome.unwrap().verify().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unexpected);
    assert_eq!(
        error.to_string(),
        "3 of 4 expectations failed
  --> test.amber:5
  test.amber:5: `a` at byte 4: expected 3.0 within 1%, got 2.5 (in 1 of 2 numbers)
  test.amber:7: `b` at pixel (1, 0): expected 1 2, got 3 4 (in 1 of 2 pixels)
  test.amber:8: `b` at byte 3, in pixel (1, 0): expected 5 as in `c`, got 4 (in 1 of 4 numbers)"
    );
}

#[test]
fn only_so_many_failures_are_shown() {
    let outcome = run(&format!("BUFFER b DATA_TYPE int8 DATA 0 END\n{}", "EXPECT b IDX 0 EQ 1\n".repeat(25))).unwrap();
    assert_eq!(outcome.failures().len(), 25);
    assert!(outcome.verify().unwrap_err().to_string().ends_with("got 0\n  and 5 more"));
}

#[test]
fn an_expectation_in_a_repeat_fails_once_with_its_first_round() {
    let outcome = check(&format!("{}\nREPEAT 5\nRUN step 1 1 1\nEXPECT count IDX 0 LT 3 # fails\nEND", counter()));
    assert_eq!(outcome.failures().next().unwrap().got, "3");
    assert_eq!(outcome.bytes("count").unwrap(), 5u32.to_le_bytes());
}
