//! A damaged script must give an outcome or an error with a line, never a panic or a hang.

use spv2rp::{Result, Script};

use crate::counter;
use crate::error_text::check_error;
use crate::seeded::{Evidence, Random, fixtures, for_each_case};

const ODD_WORDS: &str = "0 1 2 3 7 -1 64 255 256 0.5 1e39 nan 0x 0xffffffff 4294967295 4294967296 1% \\ # \" é END \
                         D24_UNORM_S8_UINT R8G8B8_SRGB R64_SINT mat3x3<double> vec3<int8>[] SAMPLES MIP_LEVELS";

/// It has most statements, and runs without a compiler.
const REST: &str = "
SHADER vertex corner PASSTHROUGH
STRUCT pair STRIDE 48
  float a OFFSET 4
  mat2x2<float> b MATRIX_STRIDE 8
END
BUFFER pairs DATA_TYPE pair STD140 SIZE 2 FILL 1
BUFFER corners DATA_TYPE vec2<float> DATA -1 -1 1 -1 -1 1 END
BUFFER indices DATA_TYPE uint16 SIZE 3 SERIES_FROM 0 INC_BY 1
BUFFER picture FORMAT R8G8B8A8_UNORM SAMPLES 4
BUFFER depths FORMAT D32_SFLOAT_S8_UINT SAMPLES 4
BUFFER resolved FORMAT R8G8B8A8_UNORM
IMAGE paper FORMAT R8G8B8A8_UNORM MIP_LEVELS 2 DIM_2D WIDTH 4 HEIGHT 4 FILL 3
SAMPLER smooth MAG_FILTER linear MAX_LOD 2.0
PIPELINE graphics draw
  ATTACH corner SPECIALIZE 1 AS float 2
  FRAMEBUFFER_SIZE 4 4
  VIEWPORT 0 0 SIZE 4 4 MAX_DEPTH 0.5
  VERTEX_DATA corners LOCATION 0 STRIDE 8
  INDEX_DATA indices
  BIND BUFFER picture AS color LOCATION 0
  BIND BUFFER depths AS depth_stencil
  BIND BUFFER resolved AS resolve
  BIND BUFFER paper AS combined_image_sampler SAMPLER smooth DESCRIPTOR_SET 0 BINDING 0 BASE_MIP_LEVEL 1
  BIND BUFFER_ARRAY pairs count AS uniform DESCRIPTOR_SET 0 BINDING 1 DESCRIPTOR_OFFSET 4 0
  STENCIL front
    TEST on
    PASS_OP invert
  END
END
CLEAR_DEPTH draw 0.5
REPEAT 2
  RUN step 1 1 1
  CLEAR draw
END
RUN draw DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 0 COUNT 3 INSTANCE_COUNT 2
COPY resolved TO paper
EXPECT count IDX 0 TOLERANCE 1% EQ 2
EXPECT depths IDX 0 EQ 0.5
EXPECT pairs IDX 4 GE 1 1
EXPECT picture IDX 1 1 SIZE 2 2 EQ_RGBA 0 0 0 0 TOLERANCE 0.1
EXPECT paper EQ_BUFFER resolved
EXPECT paper RMSE_BUFFER resolved TOLERANCE 1
EXPECT paper EQ_HISTOGRAM_EMD_BUFFER resolved TOLERANCE 1
";

fn damaged(random: &mut Random, text: &str) -> String {
    let mut lines: Vec<Vec<&str>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    let (own, odd): (Vec<&str>, Vec<&str>) = (text.split_whitespace().collect(), ODD_WORDS.split(' ').collect());
    for _ in 0..=random.below(3) {
        let [at, other] = [(); 2].map(|()| 1 + random.below(lines.len() - 1));
        let word = random.below(lines[at].len().max(1));
        match random.below(10) {
            0 => lines[at].clear(),
            1 => lines.swap(at, other),
            2 => lines[at].truncate(word),
            3 => lines[at].insert(word, random.pick(&own)),
            _ if lines[at].is_empty() => lines[at] = lines[other].clone(),
            4 | 5 => lines[at][word] = random.pick(&own),
            _ => *lines[at].iter_mut().rev().nth(word / 2).unwrap() = random.pick(&odd),
        }
    }
    lines.iter().map(|words| words.join(" ") + "\n").collect()
}

fn check_result<T>(text: &str, result: &Result<T>) {
    if let Err(error) = result {
        check_error(error);
        assert!(error.line().is_some_and(|line| line as usize <= text.lines().count() + 1), "{error}");
    }
}

fn sample() -> String {
    format!("#!amber\n{}{REST}", counter())
}

#[test]
fn damaged_scripts_are_read_or_refused() {
    let mut samples: Vec<String> =
        fixtures(&[".amber"]).iter().map(|it| std::fs::read_to_string(it).unwrap()).collect();
    samples.push(sample());
    for_each_case(3_000, |random| {
        let sample = random.pick(&samples);
        let text = damaged(random, &sample);
        let bytes = &text.as_bytes()[..if random.percent(5) { random.below(text.len()) } else { text.len() }];
        let _evidence = Evidence { name: "script", bytes };
        check_result(&text, &Script::parse("damaged.amber", bytes));
    });
}

#[test]
fn damaged_scripts_that_are_read_run_or_are_refused() {
    let sample = sample();
    Script::parse("sample.amber", sample.as_bytes()).unwrap().run().unwrap().verify().unwrap();
    for_each_case(1_000, |random| {
        // A large number may rightly ask for hours of work.
        let text = damaged(random, &sample).replace("4294967295", "9").replace("0xffffffff", "0x9");
        let _evidence = Evidence { name: "script", bytes: text.as_bytes() };
        if let Ok(script) = Script::parse("damaged.amber", text.as_bytes()) {
            check_result(&text, &script.threads(1).max_iterations(100).run());
        }
    });
}
