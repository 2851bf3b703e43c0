//! The tools that neither run commands nor touch files.

use super::Rules;
use super::assessment::{Assessment, quoted};
use super::rule::{Rule, Scope};
use crate::location::beneath;
use crate::pattern::{CommandPattern, Url, domain_match};
use crate::tools::Family;
use crate::{Behavior, PermissionMode, ToolCall};

/// Documentation that WebFetch reads without approval. Claude Code's own list is longer.
#[rustfmt::skip]
const APPROVED_HOSTS: &[&str] = &[
    "code.claude.com", "developer.mozilla.org", "doc.rust-lang.org", "docs.aws.amazon.com",
    "docs.djangoproject.com", "docs.python.org", "git-scm.com", "kubernetes.io",
    "learn.microsoft.com", "modelcontextprotocol.io", "nextjs.org", "nodejs.org",
    "platform.claude.com", "react.dev", "www.typescriptlang.org",
];

impl Rules {
    pub(super) fn judge_other(&self, call: &ToolCall, mode: PermissionMode) -> Assessment {
        let tool = call.tool;
        match call.family {
            Family::WebFetch => self.judge_fetch(call),
            Family::Agent => self.judge_agent(call, mode),
            Family::Skill => self.judge_skill(call),
            Family::NeedsNoPermission => {
                Assessment::Approved(format!("{tool} needs no permission"))
            }
            Family::Question => Assessment::Question(format!("{tool} needs a person's answer")),
            Family::NeedsApproval if mode == PermissionMode::Plan && tool.starts_with("mcp__") => {
                Assessment::ChangesInPlanMode(
                    "plan mode approves no MCP tool that may change something".to_owned(),
                )
            }
            Family::NeedsApproval => Assessment::Unapproved(format!("no rule allows {tool}")),
            _ => Assessment::MaybeApproved(format!(
                "no rule allows {tool}, and its own checks are not known"
            )),
        }
    }

    fn scoped(
        &self,
        behavior: Behavior,
        call: &ToolCall,
        fits: impl Fn(&Scope) -> bool,
    ) -> Option<&Rule> {
        self.listed(behavior).find(|rule| rule.tool == call.tool && fits(&rule.scope))
    }

    /// What the first of deny, ask and allow with a fitting rule says.
    fn by_scope(
        &self,
        call: &ToolCall,
        subject: &str,
        refusal: String,
        fits: impl Fn(&Scope) -> bool,
    ) -> Option<Assessment> {
        let find = |behavior| self.scoped(behavior, call, &fits);
        find(Behavior::Deny)
            .map(|rule| Assessment::denied(rule, subject, refusal))
            .or_else(|| find(Behavior::Ask).map(|rule| Assessment::asked(rule, subject)))
            .or_else(|| find(Behavior::Allow).map(|rule| Assessment::allowed(rule, subject)))
    }

    fn judge_fetch(&self, call: &ToolCall) -> Assessment {
        let given = call.subject.unwrap_or_default();
        let Some(Url { host, path }) = Url::parse(given) else {
            return Assessment::Undecidable(format!(
                "the host of {} is not plainly spelled",
                quoted(given)
            ));
        };
        let refusal = format!("WebFetch denied access to domain:{host}.");
        let fits =
            |scope: &Scope| matches!(scope, Scope::Domain(pattern) if domain_match(pattern, &host));
        self.by_scope(call, &host, refusal, fits).unwrap_or_else(|| {
            let is_own_code = host == "github.com"
                && beneath("/anthropics", path).is_some()
                && !path.contains(['.', '%']);
            if is_own_code || APPROVED_HOSTS.contains(&host.as_str()) {
                Assessment::Approved(format!("Claude Code approves {} in advance", quoted(&host)))
            } else if is_reserved(&host) {
                Assessment::Unapproved(format!("no rule allows {}", quoted(&host)))
            } else {
                Assessment::MaybeApproved(format!(
                    "no rule allows {}, though Claude Code approves some sites in advance",
                    quoted(&host)
                ))
            }
        })
    }

    /// Claude Code consults only deny rules for an agent's type.
    fn judge_agent(&self, call: &ToolCall, mode: PermissionMode) -> Assessment {
        let kind = call.text("subagent_type");
        let is_named =
            |kind| move |scope: &Scope| matches!(scope, Scope::Name(name) if name == kind);
        match (kind, self.scoped(Behavior::Deny, call, is_named(kind.unwrap_or("general-purpose"))))
        {
            (Some(kind), Some(rule)) => {
                let refusal = format!(
                    "Agent type '{kind}' has been denied by permission rule 'Agent({kind})'."
                );
                Assessment::denied(rule, kind, refusal)
            }
            (None, Some(rule)) => {
                Assessment::Undecidable(format!("{rule} may fit the default agent"))
            }
            _ if matches!(mode, PermissionMode::Auto | PermissionMode::Plan) => {
                Assessment::MaybeApproved("starting an agent may be reviewed".to_owned())
            }
            _ => Assessment::Approved("Agent needs no permission".to_owned()),
        }
    }

    /// Claude Code does not consult ask rules for a skill's name.
    fn judge_skill(&self, call: &ToolCall) -> Assessment {
        let name = call.text("skill").unwrap_or_default().trim().trim_start_matches('/');
        let fits = |scope: &Scope| match scope {
            Scope::Name(pattern) => {
                CommandPattern::for_rule(pattern.trim_start_matches('/')).fits(name)
            }
            _ => false,
        };
        if let Some(rule) = self.scoped(Behavior::Deny, call, fits) {
            Assessment::denied(rule, name, "Skill execution blocked by permission rules".to_owned())
        } else if let Some(rule) = self.scoped(Behavior::Allow, call, fits) {
            Assessment::allowed(rule, name)
        } else {
            Assessment::MaybeApproved(format!(
                "the skill {} needs approval if it grants tools",
                quoted(name)
            ))
        }
    }
}

/// Whether a host is an example name, a local name or an address. None of those can be among the
/// sites that Claude Code approves in advance.
fn is_reserved(host: &str) -> bool {
    let mut labels = host.rsplit('.');
    let (last, second) = (labels.next().unwrap_or_default(), labels.next());
    matches!(last, "example" | "invalid" | "local" | "localhost" | "test")
        || last.starts_with(|c: char| c.is_ascii_digit())
        || matches!(second, None | Some("example"))
}
