//! What a tool that is built on the library can see: ops, interface, typed results and the parts of an error.

#[path = "../assembly/mod.rs"]
mod assembly;
mod errors;
mod examples;
mod reflect;
mod results;

use spv2rp::{Listing, Module, Settings};

fn fixture(name: &str) -> Listing {
    Module::load(format!("spirv-fixtures/{name}.spvasm")).unwrap().translate(&Settings::default()).unwrap()
}

#[test]
fn public_types_keep_their_auto_traits() {
    use std::fmt::Debug;
    use std::panic::{RefUnwindSafe, UnwindSafe};

    fn is_shareable<T: Debug + Send + Sync + Unpin>() {}
    fn is_unwind_safe<T: UnwindSafe + RefUnwindSafe>() {}

    is_shareable::<(spv2rp::Job, spv2rp::Shader, spv2rp::Output, Module, spv2rp::Error, spv2rp::reflect::Instruction)>(
    );
    is_shareable::<spv2rp::Pass>();
    is_unwind_safe::<(spv2rp::Shader, spv2rp::Output, Module, spv2rp::Error, spv2rp::golden::Check)>();
    let shown = format!("{:?}", spv2rp::Job::new().buffer("data", vec![7; 4096]));
    assert!(shown.contains("\"data\"") && shown.len() < 1024, "{shown}");
}
