"""The configurations that commands are judged under, modelled on what projects really check in."""
from dataclasses import dataclass, field

import sandbox


def bash(*patterns: str) -> list[str]:
    return [f"Bash({pattern})" for pattern in patterns]


def prefixes(*words: str) -> list[str]:
    return bash(*(f"{word}:*" for word in words))


@dataclass
class RuleSet:
    permissions: dict[str, list[str]] = field(default_factory=dict)
    conditions: list[str] = field(default_factory=list)  # the `if` of one hook each
    mode: str | None = None
    files: list[str] = field(default_factory=list)  # what the project holds, since some verdicts turn on that

    def case(self, hooks: list[dict]) -> dict:
        """A case in which the client judges each command and executes none."""
        guarded = [{**hook, "if": condition} for hook, condition in zip(hooks, self.conditions, strict=True)]
        settings: dict = {"permissions": self.permissions}
        if guarded:
            settings["hooks"] = {"PreToolUse": [{"matcher": "Bash", "hooks": guarded}]}
        return {
            "env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/true"},
            "flags": {"permission-mode": self.mode} if self.mode else {},
            "files": {"project/.claude/settings.json": settings, **{f"project/{name}": "a\n" for name in self.files}},
        }

    def job(self) -> dict:
        """For many calls at once. An HTTP hook costs no process, and can say which call it saw."""
        paths = [f"/{number}" for number in range(len(self.conditions))]
        hooks = [{"type": "http", "url": f"http://127.0.0.1:{sandbox.PORT}{path}"} for path in paths]
        return {**self.case(hooks), "http": {path: {"mark_fields": ["tool_use_id"]} for path in paths}}

    def table(self, name: str, commands: list[str]) -> dict:
        """A case for `record` and `check`."""
        mark = 'printf "%s\\n" "$0" >>$MARKS'
        hooks = [{"type": "command", "command": "sh", "args": ["-c", mark, text]} for text in self.conditions]
        steps = [{"tool": "Bash", "input": {"command": command}} for command in commands]
        return {"name": name, "table": True, "on": "PreToolUse", **self.case(hooks), "steps": steps}


RULE_SETS = {
    "none": RuleSet(),
    # A team's list of what has come up, with hooks on a few programs.
    "team": RuleSet(
        permissions={
            "allow": prefixes(
                "git add", "git commit", "git checkout", "git diff", "git log", "npm run", "npm test", "npx", "node",
                "python", "python3", "pytest", "uv", "source", "find", "grep", "rg", "jq", "sed", "awk", "cat", "ls",
                "echo", "mkdir", "chmod", "gh pr view", "gh issue", "gh run", "cd"),
            "ask": prefixes("git push", "npm publish"),
            "deny": [*prefixes("rm -rf", "curl", "sudo", "git reset --hard"), "Read(./.env)", "Read(~/.ssh/**)"],
        },
        conditions=bash("git commit*", "git push *", "git *", "rm *", "npm *", "python*", "grep *"),
    ),
    # One person's: edits are accepted, and whole programs are allowed.
    "solo": RuleSet(
        permissions={
            "allow": [
                *bash("git *", "gh *", "npm *", "pnpm test*", "yarn *", "cargo *", "go *", "make *", "docker *",
                      "python -m pytest *", "pip install *", "curl *", "cp *", "mv *", "touch *", "tee *", "xargs *",
                      "sort *", "test *", "export *", "kill *", "pwd", "* --version", "./scripts/*"),
                "Read(//tmp/**)", "Edit(//tmp/**)"],
            "ask": bash("git push --force*", "docker rm *"),
            "deny": [*bash("curl * | bash", "wget *", "eval *", "rm -rf /", "chmod 777 *"),
                     "Read(**/*.pem)", "Edit(package-lock.json)"],
        },
        conditions=bash("docker *", "* --force*", "cat:*"),
        mode="acceptEdits",
    ),
    # What "don't ask again" leaves behind after some weeks, in a project that has files.
    "grown": RuleSet(
        permissions={
            "allow": [
                *prefixes("cargo test", "cargo build", "go test", "npm install", "npm run build", "pnpm", "uv run",
                          "python3 -c", "python -m pytest", "git add", "git commit", "git stash", "git -C web", "gh api",
                          "gh pr", "docker compose", "curl", "mkdir", "rm", "mv", "cp", "touch", "tee", "sort", "head",
                          "tail", "wc", "ls", "cat", "echo", "printf", "grep", "find", "sed", "diff", "tree", "xargs",
                          "timeout", "env", "bash", "sleep", "true", "test", "[", "read", "for", "do", "done", "tar",
                          "lsof", "kill", "pkill", "set", "export", "PYTHONPATH=src python3"),
                *bash("npm test", "git push origin main", "make test"), "Read(//tmp/**)"],
            "deny": [*prefixes("git push --force", "sudo"), "Read(.env)", "Read(./secrets/**)", "Edit(/dist/**)"],
        },
        conditions=bash("git commit *", "cargo *", "sed -i*", "npm test"),
        files=[".env", "secrets/key.pem", "README.md", "package.json", "Cargo.toml", "src/app.ts", "src/main.py",
               "src/components/Button.tsx", "tests/test_api.py", "docs/index.md", "web/package.json", "dist/out.js"],
    ),
    # Everything is allowed but a list of dangers.
    "open": RuleSet(permissions={
        "allow": ["Bash"],
        "ask": bash("git commit *", "pip install *"),
        "deny": [*prefixes("sudo", "rm -rf", "git push", "kill", "curl"), "Read(.env*)", "Read(secrets/**)", "Edit(/dist/**)"],
    }),
    "bypass": RuleSet(
        permissions={"ask": bash("npm install *"), "deny": [*bash("rm *", "git push *", "ssh *"), "Read(./.env)"]},
        mode="bypassPermissions",
    ),
}
