//! Builds the two small shared libraries of `library/`, which the crate embeds.
//!
//! Cargo cannot yet give one crate another's `cdylib`, so this calls the compiler itself. They have
//! no dependencies, and take under a second.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=library");
    println!("cargo::rerun-if-changed=src/kind.rs");
    let target = env::var("TARGET").unwrap();
    let follows = target.contains("-linux-gnu");
    build("library", !target.contains("windows"), &target);
    build("jq", follows, &target);
}

/// A library that the target has no use for is left empty.
fn build(name: &str, is_used: bool, target: &str) {
    let output = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join(name);
    if !is_used {
        return std::fs::write(output, "").unwrap();
    }
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap());
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    // A static program still needs these as shared libraries.
    let flags = flags.replace("+crt-static", "-crt-static");
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "--target", target]);
    rustc.args(["-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols", "-Clto"]);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if target.contains("musl") {
        // It then takes its few functions from whichever C library Node uses.
        rustc.args(["-Ctarget-feature=-crt-static", "-Clink-arg=-nostdlib"]);
    }
    if name == "jq" {
        rustc.arg("--cfg=jq");
    }
    let status = rustc.arg("library/lib.rs").arg("-o").arg(output).status().unwrap();
    assert!(status.success(), "the {name} library did not build");
}
