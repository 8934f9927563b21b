//! Prints a listing and the exact values that it gives, as a test would assert them: `cargo run --example values`.

use spv2rp::{Job, Module, Settings, Shader};

fn main() -> spv2rp::Result<()> {
    let module = Module::from_bytes(include_bytes!("../spirv-fixtures/tint.spvasm"))?;
    let listing = module.translate(&Settings::default())?;
    println!("{listing}");

    let mut job =
        Job::new().size(2, 1).set("tint", [1.0, 0.25, 0.0, 1.0]).gradient("color", [0.25; 4], [0.0, 0.0, 0.0, 0.75], 0);
    let output = Shader::new(listing).run(&mut job)?;
    for (index, colour) in output.values("result")?.enumerate() {
        println!("{}: {colour:?}", output.invocation(index));
    }
    Ok(())
}
