//! The lint rule `placeholder-scope`: a placeholder is not available where it is used.

use tenter_engine::tools::{RuleId, Severity, Source};
use tenter_scripts::HOLE;

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::PlaceholderScope,
    severity: Severity::Error,
    summary: "A placeholder is not available where it is used",
    explanation: "`CLAUDE_PLUGIN_ROOT` is set for the hooks of plugins and skills, and `CLAUDE_PLUGIN_DATA` for
those of plugins. Elsewhere a command with `${CLAUDE_PLUGIN_ROOT}` is not started at all.
`${user_config.key}` works only in a plugin, in exec form. A plugin's shell form has the
variables in its environment, so single quotes keep them from being filled in; exec form fills
in only the spelling with braces.",
    wrong: r#""command": "./notify.sh ${user_config.url}""#,
    right: r#""command": "./notify.sh \"$CLAUDE_PLUGIN_OPTION_URL\"""#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(command) = hook.command() else { return };
    let is_plugin_hook = matches!(hook.source, Source::Plugin(_));
    for word in [hook.value_spot("command")].into_iter().chain(hook.argument_spots()) {
        let text = word.text();
        let variables = [
            ("CLAUDE_PLUGIN_ROOT", hook.plugin_root().is_some()),
            ("CLAUDE_PLUGIN_DATA", is_plugin_hook),
            ("CLAUDE_PROJECT_DIR", true),
        ];
        for (name, is_set) in variables {
            let (braced, bare) = (format!("${{{name}}}"), format!("${name}"));
            let is_provided = hook.config.has_variable(name)
                || hook.trace.assigned.contains(name)
                || hook.trace.probed.contains(&HOLE.to_string());
            if !is_set && (text.contains(&braced) || (text.contains(&bare) && !is_provided)) {
                let spot = word.narrowed_to(if text.contains(&braced) { &braced } else { &bare });
                let message = format!(
                    "`{name}` is set only for a plugin's hooks, so {}",
                    hook.effect_of_failure()
                );
                reporter.add(
                    &spot,
                    message,
                    "use `$CLAUDE_PROJECT_DIR`, or move the hook into the plugin",
                );
            } else if is_set
                && command.args.is_some()
                && text.starts_with(&bare)
                && !hook.trace.mentions(text)
            {
                let spot = word.narrowed_to(&bare);
                let message = "exec form fills in only the spelling with braces, so this is passed as it stands";
                reporter
                    .add(&spot, message, format!("write `{braced}`"))
                    .repair(Safety::Unsafe, [spot.replace(&braced)]);
            } else if let Some(script) = hook.trace.scripts.iter().find(|it| {
                command.args.is_none()
                    && (it.written.starts_with(&braced) || it.written.starts_with(&bare))
            }) {
                reporter.add(
                    &script.spot,
                    format!(
                        "single quotes keep `{name}` from being filled in, so the file is not found"
                    ),
                    "use double quotes",
                );
            }
        }
        if let Some(start) = text.find("${user_config.")
            && (command.args.is_none() || hook.source.plugin().is_none())
        {
            let end = text[start..].find('}').map_or(text.len(), |length| start + length + 1);
            let message =
                "`${user_config...}` is filled in only in a plugin's exec form, so this hook fails";
            reporter.add(
                &word.at(start..end),
                message,
                "read `$CLAUDE_PLUGIN_OPTION_KEY`, or give the handler `args`",
            );
        }
    }
}
