//! Links the command line so that it starts sooner. The library, and programs that use it, are linked as usual.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| std::env::var(name).unwrap_or_default();
    let is_static = setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if setting("TARGET") == "x86_64-unknown-linux-gnu" && !is_static {
        // At a fixed address the loader need not patch 13,000 pointers, which copies 70 pages at each start.
        // Libraries, the heap, stacks and generated code still get random addresses.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
