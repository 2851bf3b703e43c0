//! Links the command at a fixed address on Linux.
//!
//! A position-independent executable has the loader patch some 30,000 pointers at every start,
//! which takes longer than loading a project and planning its hooks. Libraries, heap and stack are
//! still placed at random. This is here, and not in `.cargo/config.toml`, so that `cargo install`
//! does it too.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").unwrap_or_default();
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE")
        .is_ok_and(|features| features.contains("crt-static"));
    if target.ends_with("-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, there is one library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
}
