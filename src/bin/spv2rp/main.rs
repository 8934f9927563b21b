//! The command line, with a file for each subcommand.

mod bench;
mod call;
mod check;
mod compiling;
mod dump;
mod extension;
mod heap;
mod ignored;
mod inspect;
mod options;
mod overwrite;
mod prepare;
mod remedies;
mod run;
mod save;
mod script;
mod summary;
mod terminal;
mod trace;
mod translate;
mod values;
mod watching;
mod work;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use spv2rp::ErrorKind;
use terminal::Level;

const EXAMPLES: &str = "\
Examples:
  spv2rp translate shader.spv --annotate               print the listing, with source lines
  spv2rp run shader.spv --size 640x360 --set time=1.5 -o frame.png
  spv2rp run lit.vert lit.frag --mesh teapot.obj -o teapot.png
  spv2rp run --job case.job.json --format json         print exact values
  spv2rp run --job case.job.json --diagnose            find where a NaN comes from
  spv2rp run test.amber                                run an AmberScript test
  spv2rp trace shader.frag --pixel 3,0 --statements    follow one pixel through the source
  spv2rp call brdf.glsl ggx --args '[[0.5, 0.25]]'     run one function
  spv2rp check shaders --sources --bless               write the golden files

Exit status: 0 done; 1 bad input, a golden file differs, an expectation fails or --strict has a finding;
2 bad usage; 3 a loop never ends.";

/// Translates SPIR-V shaders to Skia Raster Pipeline listings, and runs those on the CPU.
#[derive(Parser)]
#[command(version, defer = true, after_help = EXAMPLES)]
enum Command {
    /// Prints a shader's listing
    Translate(translate::Args),
    /// Runs a shader, a draw, several passes or a script, and makes a picture or prints its values
    Run(run::Args),
    /// Compares a folder's listings, results and pictures with golden files
    Check(check::Args),
    /// Shows a shader's entry points, inputs, outputs, uniforms, resources and size
    Inspect(inspect::Args),
    /// Runs one function of a shader on each row of a table
    Call(call::Args),
    /// Shows each statement or op that one pixel, vertex or compute invocation ran
    Trace(trace::Args),
    /// Times frames of a job on buffers that stay in place, after a first one that binds them and compiles the shader
    Bench(bench::Args),
    /// Prints a completion script for a shell
    #[command(after_help = "Example:\n  spv2rp completions bash > ~/.local/share/bash-completion/completions/spv2rp")]
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    heap::prepare();
    let outcome = match Command::parse() {
        Command::Translate(args) => translate::run(args),
        Command::Run(args) => run::run(args),
        Command::Check(args) => check::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Call(args) => call::run(args),
        Command::Trace(args) => trace::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "spv2rp", &mut script);
            terminal::print(|out| out.write_all(&script))
        }
    };
    outcome.unwrap_or_else(|error| {
        let status = if error.kind() == ErrorKind::LoopBudget { 3 } else { 1 };
        terminal::complain(Level::Error, &error.worded(remedies::as_options));
        ExitCode::from(status)
    })
}
