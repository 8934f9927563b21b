//! The command line loses nothing: it writes over no input, ignores nothing in silence, and holds a buffer once.
#![cfg(feature = "cli")]

mod assembly;
mod desk;

use desk::Desk;
use spv2rp::Picture;

/// Also has `paint.spvasm`, a PNG and a buffer, and a job that names those.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("paint.spvasm", assembly::paint());
    desk.out("run root.spvasm --size 2x1 --set scale=1 -o in.png");
    desk.write("in.bin", [7, 0, 0, 0, 7, 0, 0, 0]);
    let bindings = r#"{"0:0": {"buffer": {"file": "in.bin"}}, "0:7": {"image": {"file": "in.png"}}}"#;
    desk.write("a.json", format!(r#"{{"shader": "root.spvasm", "bindings": {bindings}}}"#));
    desk
}

fn files(desk: &Desk) -> std::collections::BTreeMap<std::path::PathBuf, Option<Vec<u8>>> {
    let paths = std::fs::read_dir(&desk.0).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), std::fs::read(path).ok())).collect()
}

fn assert_refused(desk: &Desk, line: &str, message: &str) {
    let before = files(desk);
    desk.fails(line, 1, message);
    assert_eq!(files(desk), before, "{line}");
}

#[test]
fn no_output_replaces_an_input() {
    let desk = desk();
    std::fs::create_dir(desk.0.path().join("sub")).unwrap();
    std::fs::hard_link(desk.0.path().join("in.png"), desk.0.path().join("twin.png")).unwrap();
    let cases = [
        ("translate root.spvasm -o ./root.spvasm", "the shader"),
        ("run root.spvasm -o sub/../root.spvasm", "the shader"),
        ("run --job a.json -o root.spvasm", "the shader"),
        ("run --job a.json -o a.json", "the job"),
        ("run --job a.json -o twin.png", "a file that the job names, in.png"),
        ("bench --job a.json -o in.bin", "a file that the job names, in.bin"),
        ("run root.spvasm --buffer 0:0=in.bin -o in.bin", "the input of `--buffer 0:0=in.bin`"),
        ("run paint.spvasm --texture canvas=in.png --save canvas=in.png", "the input of `--texture canvas=in.png`"),
        ("run step.spvasm --buffer 0:5=in.bin --save data=in.bin", "the input of `--buffer 0:5=in.bin`"),
        ("run step.spvasm --job a.json --save data=in.bin", "a file that the job names"),
        ("run step.spvasm --buffer data=step.spvasm --save data=step.spvasm", "the shader"),
        ("run step.spvasm --save data=new.bin --save data=step.spvasm", "the shader"),
    ];
    for (line, input) in cases {
        assert_refused(&desk, line, &format!("would replace {input}"));
    }
    assert_refused(&desk, "inspect root.spvasm --write-job root.spvasm", "exists already");
    assert_refused(&desk, "run root.spvasm -o new.png --save 0:0=sub/../new.png", "name the same file");
    assert_refused(&desk, "run step.spvasm --save data=in.png --save 0:1=twin.png", "name the same file");
}

#[test]
fn no_output_replaces_the_file_on_standard_input() {
    let desk = desk();
    let input = std::fs::File::open(desk.0.path().join("root.spvasm")).unwrap();
    let done = desk.command("translate - -o root.spvasm").stdin(input).output().unwrap();
    assert_eq!((done.status.code(), desk.read("root.spvasm")), (Some(1), assembly::root().into_bytes()));
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_devices_may_be_shared() {
    let desk = desk();
    for (target, link) in [("root.spvasm", "link"), ("new.bin", "dangling"), (".", "here")] {
        std::os::unix::fs::symlink(target, desk.0.path().join(link)).unwrap();
    }
    assert_refused(&desk, "run root.spvasm -o link", "would replace the shader");
    assert_refused(&desk, "run link -o here/root.spvasm", "would replace the shader");
    assert_refused(&desk, "run step.spvasm --save data=dangling --save 0:1=here/new.bin", "name the same file");
    desk.out("run step.spvasm --buffer data=/dev/null --save data=/dev/null --save 0:1=/dev/null");
}

#[test]
fn a_buffer_may_be_saved_onto_its_own_file() {
    let desk = desk();
    desk.out("run step.spvasm --buffer data=in.bin --save data=in.bin");
    desk.out("run step.spvasm --buffer data=in.bin --save 0:1=./in.bin");
    assert_eq!(desk.read("in.bin"), [7, 0, 0, 0, 9, 0, 0, 0]);
}

/// Without the warnings of uniforms that are not given.
fn ran(desk: &Desk, line: &str) -> desk::Ran {
    let mut ran = desk.fed(line, b"");
    ran.err = ran.err.split_inclusive('\n').filter(|line| !line.starts_with("warning: the shader reads")).collect();
    ran
}

#[test]
fn an_option_without_effect_gets_one_warning_and_changes_nothing() {
    let desk = desk();
    desk.copy("vertex/skinning.spvasm");
    let cases = [
        ("run skinning.spvasm", "--region 0,0,1x1", "`--region` is ignored: this is a vertex shader"),
        ("run skinning.spvasm", "--size 2x2", "`--size` is ignored"),
        ("run step.spvasm", "--size 1x1", "`--size` is ignored: this is a compute shader"),
        ("run step.spvasm", "--vertices 2", "`--vertices` is ignored"),
        ("run root.spvasm", "--workgroups 2", "`--workgroups` is ignored: this is a fragment shader"),
        ("run root.spvasm", "--spec 9=1", "`--spec 9` is ignored"),
        ("translate root.spvasm", "--spec 9=1", "`--spec 9` is ignored"),
        ("inspect root.spvasm", "--spec 9=1", "`--spec 9` is ignored"),
        ("inspect root.spvasm --write-job -", "--format text", "`--format` is ignored"),
        ("run --job a.json", "--texture 0:7=in.png", "`--texture 0:7` is ignored"),
        ("run root.spvasm", "--buffer 2:0=in.bin", "`--buffer 2:0` is ignored"),
        ("run --job a.json", "--mipmaps", "`--mipmaps` is ignored"),
        ("run root.spvasm", "--set location:7=1", "`--set location:7` is ignored"),
        ("run root.spvasm --set scale=1", "--set scale=1", "`--set scale` is given more than once"),
        ("trace root.spvasm --pixel 0,0", "--region 0,0,1x1", "`--region` is ignored"),
        ("trace step.spvasm --invocation 0", "--region 0,0,1x1", "`--region` is ignored"),
        ("translate step.spvasm", "--annotate", "`--annotate` adds nothing"),
    ];
    for (line, option, warning) in cases {
        let (plain, warned) = (ran(&desk, line), ran(&desk, &format!("{line} {option}")));
        assert_eq!((plain.status, &*plain.err), (0, ""), "{line}");
        assert_eq!((warned.status, warned.out, warned.err.lines().count()), (0, plain.out, 1), "{line} {option}");
        assert!(warned.err.starts_with(&format!("warning: {warning}")), "{line} {option}: {}", warned.err);
    }
    desk.write("b.json", r#"{"shader": "step.spvasm", "size": [2, 2]}"#);
    desk.fails("bench --job b.json", 0, "warning: b.json: `size` is ignored: this is a compute shader");
    desk.fails("run step.spvasm --buffer data=- --buffer 0:2=-", 0, "standard input is named more than once");
}

#[test]
fn an_extension_that_would_mislead_gets_a_warning() {
    let desk = desk();
    let misleading = [
        ("run root.spvasm --size 1x1 -o a.jpg", "a.jpg gets a PNG"),
        ("bench root.spvasm --size 1x1 -o a.TGA", "a.TGA gets a PNG"),
        ("run step.spvasm --save data=a.png", "a.png gets raw bytes"),
        ("run step.spvasm --save data=a.npz", "a.npz gets raw bytes"),
        ("run paint.spvasm --save canvas=a.dds", "a.dds gets raw bytes"),
        ("translate root.spvasm -o a.spv", "a.spv gets a listing"),
    ];
    for (line, warning) in misleading {
        desk.fails(line, 0, warning);
    }
    for line in
        ["run root.spvasm --size 1x1 -o a.PNG", "run step.spvasm --save data=a.f32", "translate root.spvasm -o a.skrp"]
    {
        assert_eq!(ran(&desk, line).err, "", "{line}");
    }
}

#[test]
fn images_and_timed_frames_are_saved_in_the_format_that_their_name_says() {
    let desk = desk();
    let floats = |name: &str| {
        let add = |all: &mut Vec<[f32; 4]>, _, pixel: (f32, f32, f32, f32)| all.push(pixel.into());
        let image = exr::prelude::read_first_rgba_layer_from_file(desk.0.path().join(name), |_, _| Vec::new(), add);
        image.unwrap().layer_data.channel_data.pixels
    };
    let pixels = |name: &str| Picture::decode_png(&desk.read(name)).unwrap().rgba().to_vec();
    desk.out("run paint.spvasm --save canvas=a.png --save canvas=a.exr");
    assert_eq!((pixels("a.png"), floats("a.exr")), (vec![128, 255, 0, 255], vec![[0.5, 2.0, 0.0, 1.0]]));
    desk.out("run paint.spvasm --texture canvas=in.png --save canvas=b.png --save canvas=b.exr --save canvas=b.bin");
    assert_eq!(pixels("b.png"), [128, 255, 0, 255, 0, 0, 0, 255]);
    assert_eq!(pixels("b.png"), desk.read("b.bin"));
    assert_eq!(floats("b.exr"), [[128.0 / 255.0, 1.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]]);
    desk.out("bench root.spvasm --size 1x1 --set scale=9 --frames 1 -o c.exr");
    assert_eq!(floats("c.exr"), [[3.0, 0.0, 0.0, 1.0]]);
}

/// The limit is on data, which leaves out the address space that the allocator and the program only reserve.
#[cfg(target_os = "linux")]
#[test]
fn a_large_buffer_or_image_is_held_once() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    const SIDE: u32 = 4096;
    const BYTES: usize = 4 * (SIDE * SIDE) as usize;
    let desk = desk();
    desk.write("big.bin", vec![0; BYTES]);
    desk.write("big.json", r#"{"shader": "step.spvasm", "bindings": {"data": {"buffer": {"file": "big.bin"}}}}"#);
    // An RGBA8 image with one level, which starts right after the index.
    let header = [37, 1, SIDE, SIDE, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 104, 0, BYTES as u32, 0, BYTES as u32, 0];
    let header: Vec<u8> = header.into_iter().flat_map(u32::to_le_bytes).collect();
    desk.write("big.ktx2", [b"\xabKTX 20\xbb\r\n\x1a\n", &header[..], &vec![0; BYTES]].concat());
    let cases = [
        (
            "run step.spvasm --buffer data=big.bin --format json",
            r#"{"outputs":{},"bindings":{"0:1":{"hex":"00000000 01"#,
        ),
        ("run --job big.json --set cells[1]=5 --format text", "data\n  data.cells[0] = 0\n  data.cells[1] = 6\n"),
        ("run --job big.json --save data=out.bin", ""),
        ("run --job big.json --save data=out.npy", ""),
        ("run step.spvasm --buffer data=out.npy --save data=again.npy", ""),
        ("run step.spvasm --buffer data:=67108864,fill=1 --save data=/dev/null", ""),
        ("run paint.spvasm --texture canvas=big.ktx2 --save canvas=out.ktx2 --save canvas=image.npy", ""),
        ("run root.spvasm --buffer 0:0=big.bin --set scale=4", "location:0\n  pixel (0, 0): 2.0\n"),
        ("run paint.spvasm --texture canvas=big.ktx2", "canvas\n  80 ff 00 ff 00"),
        ("bench --job big.json --set cells[1]=5 --format json", "{"),
    ];
    for (arguments, start) in cases {
        let script = format!("ulimit -d {} && exec \"$0\" {arguments} --threads 1", BYTES * 3 / 2 / 1024);
        let mut shell = Command::new("sh");
        shell.args(["-fc", &script, env!("CARGO_BIN_EXE_spv2rp")]).current_dir(&desk.0).stdout(Stdio::piped());
        let (mut child, mut printed) = (shell.spawn().unwrap(), String::new());
        child.stdout.take().unwrap().take(start.len() as u64).read_to_string(&mut printed).unwrap();
        assert_eq!((child.wait().unwrap().code(), &*printed), (Some(0), start), "{arguments}");
    }
    assert_eq!(desk.read("out.bin")[..8], [0, 0, 0, 0, 1, 0, 0, 0]);
    assert_eq!(desk.read("again.npy")[128..136], [0, 0, 0, 0, 2, 0, 0, 0]);
}
