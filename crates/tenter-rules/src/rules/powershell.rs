//! Calls of the PowerShell tool. Claude Code's whole list of harmless commands is not known, so
//! what neither a rule nor a listed cmdlet covers is in doubt.

use super::Rules;
use super::assessment::{Assessment, quoted};
use super::protected::is_protected;
use super::removals::{holds_a_working_folder, is_system_folder};
use crate::location::{Location, windows};
use crate::programs::cmdlets::{CmdletCall, Effect, cmdlet_call, is_read_only_git};
use crate::programs::name;
use crate::shell::{Command, Word};
use crate::{Behavior, PermissionMode, ToolCall};

impl Rules {
    pub(super) fn judge_powershell(&self, call: &ToolCall, mode: PermissionMode) -> Assessment {
        let script = call.script();
        let mut found: Vec<Assessment> = self.restrict_command(call).into_iter().collect();
        for (position, command) in script.commands.iter().enumerate() {
            let cmdlet = cmdlet_call(&command.words);
            found.push(self.approve_powershell(command, cmdlet.as_ref(), call, mode));
            if let Some(cmdlet) = cmdlet {
                found.extend(self.judge_cmdlet_paths(name(&command.words), &cmdlet, call, mode));
                found.extend(piped_paths(position, &cmdlet, call));
            }
        }
        let targets = script.redirects.iter().map(|redirect| &redirect.target);
        found.extend(targets.map(|target| self.judge_powershell_path(target, "Edit", call, mode)));
        found.extend(whole_line(call));
        let nothing = || Assessment::MaybeApproved("the line holds no command".to_owned());
        found.into_iter().reduce(Assessment::and).unwrap_or_else(nothing)
    }

    /// Whether one command is approved, leaving its paths aside.
    fn approve_powershell(
        &self,
        command: &Command,
        cmdlet: Option<&CmdletCall>,
        call: &ToolCall,
        mode: PermissionMode,
    ) -> Assessment {
        let (words, typed) = (&command.words, &command.spellings[0]);
        let shown = quoted(command.typed());
        if words.iter().any(|word| word.is_dynamic) {
            return Assessment::Unapproved(format!("{shown} holds a value that is not known"));
        }
        if cmdlet.is_some_and(|cmdlet| !cmdlet.is_known) {
            return Assessment::MaybeApproved(format!(
                "Claude Code's checks on {shown} are not known"
            ));
        }
        let effect = cmdlet.and_then(|cmdlet| cmdlet.effect);
        if matches!(effect, Some(Effect::None | Effect::Reads)) || is_read_only_git(words) {
            return Assessment::Approved(format!("{shown} only reads"));
        }
        // Auto mode ignores some allow rules, and which ones is not known here.
        if mode != PermissionMode::Auto
            && let Some((rule, _)) =
                self.patterns(Behavior::Allow, call).find(|(_, pattern)| pattern.fits(typed))
        {
            return Assessment::allowed(rule, command.typed());
        }
        Assessment::MaybeApproved(format!("no rule allows {shown}"))
    }

    fn judge_cmdlet_paths(
        &self,
        name: &str,
        cmdlet: &CmdletCall,
        call: &ToolCall,
        mode: PermissionMode,
    ) -> Vec<Assessment> {
        let tool = if cmdlet.effect == Some(Effect::Reads) { "Read" } else { "Edit" };
        let judge = |word| self.judge_powershell_path(word, tool, call, mode);
        let mut found: Vec<Assessment> = cmdlet.paths.iter().map(judge).collect();
        for word in &cmdlet.possible_paths {
            let path = locate(word, call);
            let denial = |tool| self.restricting_path(Behavior::Deny, tool, &path, call);
            if let Some(rule) = denial("Read").or_else(|| denial("Edit")) {
                found.push(Assessment::Undecidable(format!("{rule} may fit {}", quoted(&path))));
            }
        }
        if name == "remove-item" {
            let targets = cmdlet.paths.iter().chain(&cmdlet.possible_paths);
            found.extend(targets.filter_map(|target| critical_removal(target, call)));
        }
        found
    }

    /// `tool` is "Read" or "Edit", whichever's rules govern what is done to the path.
    fn judge_powershell_path(
        &self,
        word: &Word,
        tool: &str,
        call: &ToolCall,
        mode: PermissionMode,
    ) -> Assessment {
        let path = locate(word, call);
        let shown = quoted(&path);
        if let Some(rule) = self.restricting_path(Behavior::Deny, tool, &path, call) {
            return Assessment::denied(rule, &path, call.refusal());
        }
        // A colon after the drive marks a provider such as `env:HOME`, which is not a file.
        let after_drive = windows::split_drive(&word.text).map_or(&*word.text, |(_, rest)| rest);
        let is_open = self.is_in_working_directory(&path, call);
        let is_allowed = self.allowing_path(tool, &path, call).is_some();
        if word.is_dynamic || after_drive.contains(['*', '?', '[', ',', ':']) {
            Assessment::Unapproved(format!("Claude Code does not follow {}", quoted(&word.raw)))
        } else if tool == "Read" && is_open {
            Assessment::Approved(String::new())
        } else if tool == "Edit" && is_protected(&path) {
            Assessment::Protected(format!("{shown} is a protected path"))
        } else if is_allowed || (is_open && mode.accepts_edits()) {
            Assessment::MaybeApproved(format!("Claude Code may let PowerShell use {shown}"))
        } else if is_open {
            Assessment::Unapproved(format!("no rule allows editing {shown}"))
        } else {
            Assessment::Unapproved(format!("{shown} is outside the working directories"))
        }
    }
}

/// PowerShell takes a backslash for a separator on every system.
fn locate(word: &Word, call: &ToolCall) -> Location {
    let roots = call.roots();
    roots.locate(&word.text.replace('\\', "/"), &roots.cwd)
}

/// What stops the line, whatever its commands are.
fn whole_line(call: &ToolCall) -> Option<Assessment> {
    let script = call.script();
    let moves = script.commands.iter().any(|command| name(&command.words) == "set-location");
    if let Some(opacity) = script.opacity {
        Some(Assessment::MaybeApproved(opacity.to_string()))
    } else if let Some(obstacle) = script.obstacle {
        Some(Assessment::Unapproved(format!("no rule approves PowerShell that holds {obstacle}")))
    } else if moves && script.commands.len() > 1 {
        Some(Assessment::Unapproved("the command changes directory, and does more".to_owned()))
    } else {
        None
    }
}

/// A cmdlet may take what is piped to it for paths. Claude Code trusts those of a folder's listing.
fn piped_paths(position: usize, cmdlet: &CmdletCall, call: &ToolCall) -> Option<Assessment> {
    let script = call.script();
    let source = script.commands.get(position.checked_sub(1)?)?;
    let may_be_paths = script.pipes.contains(&position)
        && cmdlet.effect != Some(Effect::None)
        && name(&source.words) != "get-childitem";
    may_be_paths.then(|| Assessment::MaybeApproved("paths may come through the pipe".to_owned()))
}

/// Where Bash asks about such a removal, PowerShell refuses it in every mode.
fn critical_removal(target: &Word, call: &ToolCall) -> Option<Assessment> {
    let (path, shown) = (locate(target, call), quoted(&target.raw));
    if target.is_dynamic {
        None
    } else if target.text == "*" || is_system_folder(&path, call) {
        Some(Assessment::Denied {
            because: format!("the command removes {shown}, a critical path"),
            for_model: format!("Removing {shown} is blocked: it is a protected system path."),
        })
    } else if target.is_glob || holds_a_working_folder(&path, &call.roots().cwd, call) {
        Some(Assessment::Undecidable(format!("the command removes {shown}, which may be critical")))
    } else {
        None
    }
}
