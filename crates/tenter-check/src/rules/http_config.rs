use tenter_engine::tools::load::Node;
use tenter_engine::tools::{Handler, HttpHandler, Severity};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "http-config",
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

fn check(site: &Site, report: &mut Report) {
    let (Handler::Http(post), policy, source) =
        (&site.hook.handler, &site.unit.http_policy, &site.hook.source)
    else {
        return;
    };
    if !policy.admits_url(source, &post.url) {
        report.add(
            &site.value("url"),
            "`allowedHttpHookUrls` does not admit this URL, so nothing is sent",
            "add a pattern for it to that list",
        );
    } else if post.url.contains("${") {
        report.add(
            &site.value("url"),
            "variables are not filled in in `url`, so the request goes to this very text",
            "write the URL out, and put secrets in a header",
        );
    }
    for header in site.handler.get("headers").into_iter().flat_map(Node::members) {
        let value = site.text_of(&header.value);
        for name in HttpHandler::variables_in(value.text()) {
            let list = match post.allowed_env_vars.contains(&name) {
                false => "allowedEnvVars",
                true if !policy.admits_variable(source, &name) => "httpHookAllowedEnvVars",
                true => continue,
            };
            let message =
                format!("`{name}` is not in `{list}`, so the header is sent without its value");
            report.add(&value.narrowed_to(&name), message, format!("add \"{name}\" to `{list}`"));
        }
    }
}
