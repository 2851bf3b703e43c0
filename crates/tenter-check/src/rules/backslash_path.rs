//! The lint rule `backslash-path`: a Windows path stands outside quotes.

use tenter_engine::tools::{RuleId, Severity};

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::BackslashPath,
    severity: Severity::Error,
    summary: "A Windows path stands outside quotes",
    explanation: "Commands go to a POSIX shell, on Windows too, and it takes each backslash as an escape. Forward
slashes work everywhere.

`--unsafe-fixes` writes forward slashes.",
    wrong: r#""command": "C:\\tools\\gate.exe""#,
    right: r#""command": "C:/tools/gate.exe""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    for (spot, seen) in &hook.trace.backslashed {
        let text = spot.text();
        let has_drive = text.get(1..3) == Some(":\\");
        let has_extension = text.rsplit_once('.').is_some_and(|(stem, end)| {
            !stem.ends_with('\\')
                && (1..=4).contains(&end.len())
                && end.chars().all(char::is_alphanumeric)
        });
        if has_drive
            || has_extension
            || text.starts_with(['.', '~', '%']) && !text.contains("\\.")
            || text.contains("CLAUDE_")
        {
            let right = text.replace('\\', "/");
            let message = format!(
                "the shell removes these backslashes and sees `{seen}`, so the file is not found"
            );
            reporter
                .add(spot, message, format!("write `{right}`, or use exec form"))
                .repair(Safety::Unsafe, [spot.replace(&right)]);
        }
    }
}
