//! The tools that neither run commands nor touch files.

use super::Rules;
use super::rule::{Rule, Scope};
use super::standing::{Standing, quoted};
use crate::location::beneath;
use crate::pattern::{CommandPattern, Url, domain_match};
use crate::tools::Family;
use crate::{Behavior, PermissionMode, ToolCall};

/// Documentation that WebFetch reads without approval. The client's own list is longer.
#[rustfmt::skip]
const APPROVED_HOSTS: &[&str] = &[
    "code.claude.com", "developer.mozilla.org", "doc.rust-lang.org", "docs.aws.amazon.com",
    "docs.djangoproject.com", "docs.python.org", "git-scm.com", "kubernetes.io",
    "learn.microsoft.com", "modelcontextprotocol.io", "nextjs.org", "nodejs.org",
    "platform.claude.com", "react.dev", "www.typescriptlang.org",
];

impl Rules {
    pub(super) fn judge_other(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let tool = call.tool;
        match call.family {
            Family::WebFetch => self.judge_fetch(call),
            Family::Agent => self.judge_agent(call, mode),
            Family::Skill => self.judge_skill(call),
            Family::Free => Standing::Approved(format!("{tool} needs no permission")),
            Family::Question => Standing::Question(format!("{tool} needs a person's answer")),
            Family::Gated if mode == PermissionMode::Plan && tool.starts_with("mcp__") => {
                Standing::Unplanned(
                    "plan mode approves no MCP tool that may change something".to_owned(),
                )
            }
            Family::Gated => Standing::Unapproved(format!("no rule allows {tool}")),
            _ => Standing::Doubtful(format!(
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
    ) -> Option<Standing> {
        let find = |behavior| self.scoped(behavior, call, &fits);
        find(Behavior::Deny)
            .map(|rule| Standing::denied(rule, subject, refusal))
            .or_else(|| find(Behavior::Ask).map(|rule| Standing::asked(rule, subject)))
            .or_else(|| find(Behavior::Allow).map(|rule| Standing::allowed(rule, subject)))
    }

    fn judge_fetch(&self, call: &ToolCall) -> Standing {
        let given = call.subject.unwrap_or_default();
        let Some(Url { host, path }) = Url::parse(given) else {
            return Standing::Undecidable(format!(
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
                Standing::Approved(format!("the client approves {} in advance", quoted(&host)))
            } else if is_reserved(&host) {
                Standing::Unapproved(format!("no rule allows {}", quoted(&host)))
            } else {
                Standing::Doubtful(format!(
                    "no rule allows {}, though the client approves some sites in advance",
                    quoted(&host)
                ))
            }
        })
    }

    /// The client consults only deny rules for an agent's type.
    fn judge_agent(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let kind = call.text("subagent_type");
        let is_named =
            |kind| move |scope: &Scope| matches!(scope, Scope::Name(name) if name == kind);
        match (kind, self.scoped(Behavior::Deny, call, is_named(kind.unwrap_or("general-purpose"))))
        {
            (Some(kind), Some(rule)) => {
                let refusal = format!(
                    "Agent type '{kind}' has been denied by permission rule 'Agent({kind})'."
                );
                Standing::denied(rule, kind, refusal)
            }
            (None, Some(rule)) => {
                Standing::Undecidable(format!("{rule} may fit the default agent"))
            }
            _ if matches!(mode, PermissionMode::Auto | PermissionMode::Plan) => {
                Standing::Doubtful("starting an agent may be reviewed".to_owned())
            }
            _ => Standing::Approved("Agent needs no permission".to_owned()),
        }
    }

    /// The client does not consult ask rules for a skill's name.
    fn judge_skill(&self, call: &ToolCall) -> Standing {
        let name = call.text("skill").unwrap_or_default().trim().trim_start_matches('/');
        let fits = |scope: &Scope| matches!(scope, Scope::Name(pattern) if CommandPattern::for_rule(pattern.trim_start_matches('/')).fits(name));
        if let Some(rule) = self.scoped(Behavior::Deny, call, fits) {
            Standing::denied(rule, name, "Skill execution blocked by permission rules".to_owned())
        } else if let Some(rule) = self.scoped(Behavior::Allow, call, fits) {
            Standing::allowed(rule, name)
        } else {
            Standing::Doubtful(format!(
                "the skill {} needs approval if it grants tools",
                quoted(name)
            ))
        }
    }
}

/// Example names, local names and addresses are on no list of documentation sites.
fn is_reserved(host: &str) -> bool {
    let mut labels = host.rsplit('.');
    let (last, second) = (labels.next().unwrap_or_default(), labels.next());
    matches!(last, "example" | "invalid" | "local" | "localhost" | "test")
        || last.starts_with(|c: char| c.is_ascii_digit())
        || matches!(second, None | Some("example"))
}
