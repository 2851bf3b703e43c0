//! Gives the programs fewer libraries to load: on Linux the unwinder is linked in, and on macOS
//! what they never call is left out.
//!
//! This is here, and not in `.cargo/config.toml`, so that `cargo install` does it too.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").unwrap_or_default();
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE")
        .is_ok_and(|features| features.contains("crt-static"));
    if target.ends_with("-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
    if target.contains("-apple-") {
        // The keypad's frameworks are slow to load, and `tenter-hot` calls none of them.
        println!("cargo::rustc-link-arg-bins=-Wl,-dead_strip_dylibs");
    }
}
