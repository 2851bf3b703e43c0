//! Sets the linker's options, mostly to make the programs quicker to load.
//!
//! This is here, and not in `.cargo/config.toml`, so that `cargo install` does it too.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").unwrap_or_default();
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE")
        .is_ok_and(|features| features.contains("crt-static"));
    let has_glibc = target.ends_with("-linux-gnu");
    let is_for_this_machine = std::env::var("HOST").is_ok_and(|host| host == target);
    if has_glibc && is_for_this_machine && reads_packed_relocations() {
        // The list of addresses to fill in then takes 12 kB, and not over a megabyte.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    if has_glibc && !is_static {
        // With the unwinder linked in, there is one library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
    if target.contains("-linux-") && is_static {
        // The standard library declares this function as weak, and optimising the whole program
        // makes our own use weak too. The linker would then leave it out, and no hook could start.
        println!("cargo::rustc-link-arg-bins=-Wl,--undefined=posix_spawn_file_actions_addchdir_np");
    }
    if target.contains("-apple-") {
        // The keypad's frameworks are slow to load, and `tenter-hot` calls none of them.
        println!("cargo::rustc-link-arg-bins=-Wl,-dead_strip_dylibs");
    }
}

/// Whether this machine's glibc is 2.36 or later.
fn reads_packed_relocations() -> bool {
    let answer = std::process::Command::new("getconf").arg("GNU_LIBC_VERSION").output();
    let text = answer.map(|answer| answer.stdout).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let minor = text.trim().split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    minor.is_some_and(|minor| minor >= 36)
}
