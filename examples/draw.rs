//! Translates a shader once and draws it at three times: `cargo run --release --example draw [FOLDER]`.

use std::path::PathBuf;

use spv2rp::{Job, Module, Settings, Shader};

fn main() -> spv2rp::Result<()> {
    let folder = std::env::args_os().nth(1).map_or_else(std::env::temp_dir, PathBuf::from);
    let module = Module::from_bytes(include_bytes!("../spirv-fixtures/sunset.spvasm"))?;
    let listing = module.translate(&Settings::default())?;
    println!("{}", listing.describe());

    let shader = Shader::new(listing);
    for time in 0..3 {
        let mut job = Job::new().size(640, 360).set("resolution", [640, 360]).set("time", time);
        let path = folder.join(format!("sunset-{time}.png"));
        shader.draw(&mut job)?.save(&path)?;
        println!("wrote {}", path.display());
    }
    Ok(())
}
