//! Node, whose gate is in `gates/node/`.

use std::ffi::OsString;

use tenter_system::handover::Program;

use super::{GatedProgram, Invocation, refuse_variables};
use crate::assets::Assets;
use crate::cold::ColdReason;
use crate::inputs::Inputs;

const OPTIONS: [&str; 10] = [
    "--disable-warning",
    "--dns-result-order",
    "--enable-source-maps",
    "--experimental-strip-types",
    "--input-type",
    "--max-old-space-size",
    "--max_old_space_size",
    "--no-deprecation",
    "--no-warnings",
    "--unhandled-rejections",
];
/// These name code, which Node runs after the gate. Its value may be the next word.
const CODE_OPTIONS: [&str; 5] = ["-e", "--eval", "-r", "--require", "--import"];
const VARIABLES: [&str; 7] = [
    "NODE_ENV",
    "NODE_EXTRA_CA_CERTS",
    "NODE_NO_WARNINGS",
    "NODE_OPTIONS",
    "NODE_PATH",
    "NODE_TLS_REJECT_UNAUTHORIZED",
    "NODE_VERSION",
];

pub(super) fn check(program: &Program, words: &[&str]) -> Result<(), ColdReason> {
    refuse_variables(program, "NODE_", &VARIABLES)?;
    refuse_variables(program, "OPENSSL_", &["OPENSSL_DIR"])?;
    // Code that is named there would run before the gate.
    let inherited = program.variable("NODE_OPTIONS").unwrap_or_default().to_string_lossy();
    if !inherited.split_whitespace().all(is_known) {
        return Err(ColdReason::UnknownNodeOptions);
    }
    // Node looks for this option among the script's arguments too.
    if words.iter().any(|word| word.starts_with("--env-file")) {
        return Err(ColdReason::unknown_option("--env-file"));
    }
    let mut rest = words.iter().copied();
    let mut has_code = false;
    while let Some(word) = rest.next() {
        if !word.starts_with('-') && word != "inspect" {
            return Ok(());
        } else if CODE_OPTIONS.contains(&name(word)) {
            has_code |= matches!(name(word), "-e" | "--eval");
            if name(word) == word {
                rest.next();
            }
        } else if !is_known(word) {
            return Err(ColdReason::unknown_option(word));
        }
    }
    if has_code { Ok(()) } else { Err(ColdReason::ProgramOnInput) }
}

fn name(option: &str) -> &str {
    option.split('=').next().unwrap_or_default()
}

/// An option that takes a value is known only with `=`, or its value could pass for the script.
fn is_known(option: &str) -> bool {
    let is_switch =
        ["--enable-", "--experimental-", "--no-"].iter().any(|it| option.starts_with(it));
    OPTIONS.contains(&name(option)) && is_switch != option.contains('=')
}

pub(super) fn gated(
    invocation: &Invocation,
    assets: &Assets,
    inputs: &mut Inputs,
) -> Result<GatedProgram, ColdReason> {
    let mut program = invocation.program.clone();
    if let Some(certificates) = program.variable("NODE_EXTRA_CA_CERTS") {
        inputs.add(invocation.folder.join(certificates));
    }
    let mut require = OsString::from("--require=");
    require.push(assets.path("node/gate.cjs"));
    program.arguments.splice(1..1, ["--expose-internals".into(), require]);
    let interpreter = serde_json::to_string(&invocation.folder.join(&program.path));
    Ok(GatedProgram { program, greeting: interpreter? + "\n" })
}
