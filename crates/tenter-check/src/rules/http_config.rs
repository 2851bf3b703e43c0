//! The lint rule `http-config`: an HTTP hook is refused, or loses a header.

use tenter_engine::tools::load::Node;
use tenter_engine::tools::{Handler, HttpHandler, RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::HttpConfig,
    severity: Severity::Error,
    summary: "An HTTP hook is refused, or loses a header",
    explanation:
        "A variable in a header is filled in only if the handler's `allowedEnvVars` lists it, and
`httpHookAllowedEnvVars` too where that is set. Otherwise it becomes nothing. The URL takes no
variables, and must fit `allowedHttpHookUrls` where that is set.",
    wrong: r#""headers": {"Authorization": "Bearer $TOKEN"}"#,
    right: r#""headers": {"Authorization": "Bearer $TOKEN"}, "allowedEnvVars": ["TOKEN"]"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Handler::Http(post) = &hook.handler else { return };
    let policy = &hook.config.http_policy;
    let source = &hook.source;
    if !policy.admits_url(source, &post.url) {
        reporter.add(
            &hook.value_spot("url"),
            "`allowedHttpHookUrls` does not admit this URL, so nothing is sent",
            "add a pattern for it to that list",
        );
    } else if post.url.contains("${") {
        reporter.add(
            &hook.value_spot("url"),
            "variables are not filled in in `url`, so the request goes to this very text",
            "write the URL out, and put secrets in a header",
        );
    }
    for header in hook.handler_node.get("headers").into_iter().flat_map(Node::members) {
        let value = hook.string_spot(&header.value);
        for name in HttpHandler::variables_in(value.text()) {
            let list = if !post.allowed_env_vars.contains(&name) {
                "allowedEnvVars"
            } else if !policy.admits_variable(source, &name) {
                "httpHookAllowedEnvVars"
            } else {
                continue;
            };
            let message =
                format!("`{name}` is not in `{list}`, so the header is sent without its value");
            reporter.add(&value.narrowed_to(&name), message, format!("add \"{name}\" to `{list}`"));
        }
    }
}
