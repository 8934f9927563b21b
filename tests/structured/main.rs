//! Random structured programs must give each pixel what a plain one-lane evaluator gives it.

mod assembly;
mod evaluate;
mod generate;
mod program;
#[path = "../seeded/mod.rs"]
mod seeded;

use evaluate::Pixel;
use program::Program;
use seeded::Evidence;
use spv2rp::{Backend, Job, Listing, Module, Settings, Shader};

fn translate(text: &str) -> Listing {
    Module::from_bytes(text.as_bytes()).unwrap().translate(&Settings::default()).unwrap()
}

fn run(program: &Program, listing: Listing, backend: Backend) -> Vec<Pixel> {
    let [width, height] = program.size;
    let mut log = vec![0; (4 * width * height) as usize];
    let uniforms = program.uniforms.map(u32::to_le_bytes).concat();
    let job = Job::new().size(width, height).push_constants(uniforms).max_iterations(1 << 20);
    let output = Shader::new(listing).backend(backend).threads(1).run(&mut job.buffer_mut("0:0", &mut log)).unwrap();
    let pixel = |(values, log): (Option<Vec<spv2rp::Number>>, &[u8; 4])| Pixel {
        output: values.map(|values| values.iter().map(|value| value.as_f64() as u32).collect()),
        log: u32::from_le_bytes(*log),
    };
    output.values("location:0").unwrap().zip(log.as_chunks().0).map(pixel).collect()
}

#[test]
fn every_pixel_matches_the_evaluator() {
    seeded::for_each_case(250, |random| {
        let program = generate::program(random);
        let text = assembly::write(&program);
        let _evidence = Evidence { name: "structured.spvasm", bytes: text.as_bytes() };
        let listing = translate(&text);
        let mut listings = [translate(&listing.to_string()), listing];
        random.shuffle(&mut listings);
        let [width, height] = program.size;
        for (listing, backend) in listings.into_iter().zip([Backend::Portable, Backend::Native]) {
            let pixels = run(&program, listing, backend);
            assert_eq!(pixels.len() as u32, width * height);
            for (pixel, at) in pixels.iter().zip(0..) {
                let (place, uniforms) = ([at % width, at / width], program.uniforms);
                let expected = evaluate::pixel(&program, place);
                assert_eq!(*pixel, expected, "{backend:?} at {place:?} of {width}x{height}, uniforms {uniforms:?}");
            }
        }
    });
}
