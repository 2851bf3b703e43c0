//! Calls of the PowerShell tool. The client's whole list of harmless commands is not known, so what
//! neither a rule nor a listed cmdlet covers is in doubt.

use super::Rules;
use super::protected::is_protected;
use super::removals::{holds_a_working_folder, is_system_folder};
use super::standing::{Standing, quoted};
use crate::location::{Location, windows};
use crate::programs::cmdlets::{Effect, Use, cmdlet_use, is_read_only_git};
use crate::programs::name;
use crate::shell::{Command, Word};
use crate::{Behavior, PermissionMode, ToolCall};

impl Rules {
    pub(super) fn judge_powershell(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let script = call.script();
        let mut found: Vec<Standing> = self.restrict_command(call).into_iter().collect();
        for (position, command) in script.commands.iter().enumerate() {
            let cmdlet = cmdlet_use(&command.words);
            found.push(self.approve_powershell(command, cmdlet.as_ref(), call, mode));
            if let Some(cmdlet) = cmdlet {
                found.extend(self.judge_cmdlet_paths(name(&command.words), &cmdlet, call, mode));
                found.extend(piped_paths(position, &cmdlet, call));
            }
        }
        let targets = script.redirects.iter().map(|redirect| &redirect.target);
        found.extend(targets.map(|target| self.judge_powershell_path(target, "Edit", call, mode)));
        found.extend(whole_line(call));
        let nothing = || Standing::Doubtful("the line holds no command".to_owned());
        found.into_iter().reduce(Standing::and).unwrap_or_else(nothing)
    }

    /// Whether one command is approved, leaving its paths aside.
    fn approve_powershell(
        &self,
        command: &Command,
        cmdlet: Option<&Use>,
        call: &ToolCall,
        mode: PermissionMode,
    ) -> Standing {
        let (words, typed) = (&command.words, &command.spellings[0]);
        let shown = quoted(command.typed());
        if words.iter().any(|word| word.is_dynamic) {
            return Standing::Unapproved(format!("{shown} holds a value that is not known"));
        }
        if cmdlet.is_some_and(|cmdlet| !cmdlet.is_known) {
            return Standing::Doubtful(format!("the client's checks on {shown} are not known"));
        }
        let effect = cmdlet.and_then(|cmdlet| cmdlet.effect);
        if matches!(effect, Some(Effect::None | Effect::Reads)) || is_read_only_git(words) {
            return Standing::Approved(format!("{shown} only reads"));
        }
        // Auto mode sets some rules aside.
        let mut rules =
            self.patterns(Behavior::Allow, call).filter(|_| mode != PermissionMode::Auto);
        match rules.find(|(_, pattern)| pattern.fits(typed)) {
            Some((rule, _)) => Standing::allowed(rule, command.typed()),
            None => Standing::Doubtful(format!("no rule allows {shown}")),
        }
    }

    fn judge_cmdlet_paths(
        &self,
        name: &str,
        cmdlet: &Use,
        call: &ToolCall,
        mode: PermissionMode,
    ) -> Vec<Standing> {
        let tool = if cmdlet.effect == Some(Effect::Reads) { "Read" } else { "Edit" };
        let judge = |word| self.judge_powershell_path(word, tool, call, mode);
        let mut found: Vec<Standing> = cmdlet.paths.iter().map(judge).collect();
        for word in &cmdlet.unplaced {
            let path = locate(word, call);
            let denial = |tool| self.restricting_path(Behavior::Deny, tool, &path, call);
            if let Some(rule) = denial("Read").or_else(|| denial("Edit")) {
                found.push(Standing::Undecidable(format!("{rule} may fit {}", quoted(&path))));
            }
        }
        if name == "remove-item" {
            let targets = cmdlet.paths.iter().chain(&cmdlet.unplaced);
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
    ) -> Standing {
        let path = locate(word, call);
        let shown = quoted(&path);
        if let Some(rule) = self.restricting_path(Behavior::Deny, tool, &path, call) {
            return Standing::denied(rule, &path, call.refusal());
        }
        // `env:HOME` and the like are no files.
        let after_drive = windows::split_drive(&word.text).map_or(&*word.text, |(_, rest)| rest);
        let is_open = self.is_in_working_directory(&path, call);
        let is_allowed = self.allowing_path(tool, &path, call).is_some();
        if word.is_dynamic || after_drive.contains(['*', '?', '[', ',', ':']) {
            Standing::Unapproved(format!("the client does not follow {}", quoted(&word.raw)))
        } else if tool == "Read" && is_open {
            Standing::Approved(String::new())
        } else if tool == "Edit" && is_protected(&path) {
            Standing::Protected(format!("{shown} is a protected path"))
        } else if is_allowed || (is_open && mode.accepts_edits()) {
            Standing::Doubtful(format!("the client may let PowerShell use {shown}"))
        } else if is_open {
            Standing::Unapproved(format!("no rule allows editing {shown}"))
        } else {
            Standing::Unapproved(format!("{shown} is outside the working directories"))
        }
    }
}

/// PowerShell takes a backslash for a separator on every system.
fn locate(word: &Word, call: &ToolCall) -> Location {
    let roots = call.roots();
    roots.locate(&word.text.replace('\\', "/"), &roots.cwd)
}

/// What stops the line, whatever its commands are.
fn whole_line(call: &ToolCall) -> Option<Standing> {
    let script = call.script();
    let moves = script.commands.iter().any(|command| name(&command.words) == "set-location");
    if let Some(opacity) = script.opacity {
        Some(Standing::Doubtful(opacity.to_string()))
    } else if let Some(obstacle) = script.obstacle {
        Some(Standing::Unapproved(format!("no rule approves PowerShell that holds {obstacle}")))
    } else if moves && script.commands.len() > 1 {
        Some(Standing::Unapproved("the command changes directory, and does more".to_owned()))
    } else {
        None
    }
}

/// A cmdlet may take what is piped to it for paths. The client trusts those of a folder's listing.
fn piped_paths(position: usize, cmdlet: &Use, call: &ToolCall) -> Option<Standing> {
    let script = call.script();
    let source = script.commands.get(position.checked_sub(1)?)?;
    let may_be_paths = script.pipes.contains(&position)
        && cmdlet.effect != Some(Effect::None)
        && name(&source.words) != "get-childitem";
    may_be_paths.then(|| Standing::Doubtful("paths may come through the pipe".to_owned()))
}

/// Where Bash asks about such a removal, PowerShell refuses it in every mode.
fn critical_removal(target: &Word, call: &ToolCall) -> Option<Standing> {
    let (path, shown) = (locate(target, call), quoted(&target.raw));
    if target.is_dynamic {
        None
    } else if target.text == "*" || is_system_folder(&path, call) {
        Some(Standing::Denied {
            because: format!("the command removes {shown}, a critical path"),
            for_model: format!("Removing {shown} is blocked: it is a protected system path."),
        })
    } else if target.is_glob || holds_a_working_folder(&path, &call.roots().cwd, call) {
        Some(Standing::Undecidable(format!("the command removes {shown}, which may be critical")))
    } else {
        None
    }
}
