//! The switches that turn hooks off or narrow what they may do.

use tenter_rules::wildcard_match;
use url::Url;

use super::settings::{Setting, Settings};
use crate::{Environment, Location, Off, Source, Trust, js};

/// The variables that stand for Claude Code's `--bare` and `--safe-mode`.
const MODES: [(&str, &str); 2] = [
    ("CLAUDE_CODE_SIMPLE", "`CLAUDE_CODE_SIMPLE` is set in the environment"),
    ("CLAUDE_CODE_SAFE_MODE", "`CLAUDE_CODE_SAFE_MODE` is set in the environment"),
];

/// The settings and variables that turn whole sources of hooks off.
#[derive(Debug)]
pub(crate) struct Switches {
    trust: Trust,
    /// Where `disableAllHooks` is set, and whether that is a managed file.
    disabled: Option<(Location, bool)>,
    managed_only: Option<Location>,
    plugin_only: Option<Location>,
    /// One of [`MODES`], in which only managed hooks run.
    mode: Option<Off>,
}

impl Switches {
    pub(super) fn new(settings: &Settings, inherited: &Environment, trust: Trust) -> Self {
        // A project cannot switch on again what its user has switched off.
        let counts = |setting: &Setting| {
            setting.node.as_bool().is_some_and(|on| on || setting.layer.source != Source::Project)
        };
        let disabled = settings
            .all(&["disableAllHooks"])
            .rfind(counts)
            .filter(|setting| setting.node.as_bool() == Some(true));
        Self {
            trust,
            disabled: disabled.map(|setting| (setting.location(), setting.is_managed())),
            managed_only: settings.lock("allowManagedHooksOnly").map(|lock| lock.location()),
            plugin_only: settings.plugin_only("hooks").map(|lock| lock.location()),
            mode: MODES.into_iter().find_map(|mode| mode_in_force(mode, settings, inherited)),
        }
    }

    /// What turns off the hooks of this source, if anything does.
    pub(crate) fn off(&self, source: &Source) -> Option<Off> {
        let is_exempt = source.is_managed();
        let is_plugin = source.plugin().is_some_and(|plugin| !plugin.id.ends_with("@skills-dir"));
        let (switch, location) = match (&self.disabled, &self.managed_only, &self.plugin_only) {
            (Some((location, by_policy)), ..) if *by_policy || !is_exempt => {
                ("disableAllHooks", location)
            }
            (_, Some(location), _) if !is_exempt => ("allowManagedHooksOnly", location),
            (.., Some(location)) if !is_exempt && !is_plugin => {
                ("strictPluginOnlyCustomization", location)
            }
            _ if !is_exempt && self.mode.is_some() => return self.mode.clone(),
            _ => return (self.trust == Trust::Untrusted).then_some(Off::Untrusted),
        };
        Some(Off::Policy(switch, location.clone()))
    }
}

fn mode_in_force(
    (name, reason): (&'static str, &'static str),
    settings: &Settings,
    inherited: &Environment,
) -> Option<Off> {
    let is_on = |value: &str| ["1", "true", "yes", "on"].contains(&&*value.trim().to_lowercase());
    match settings.all(&["env", name]).rfind(|setting| !setting.is_from_project()) {
        Some(setting) => is_on(&js::to_string(&setting.node.to_value()))
            .then(|| Off::Policy(name, setting.location())),
        None => inherited.get(name).is_some_and(is_on).then_some(Off::Ignored(reason)),
    }
}

/// `allowedHttpHookUrls` and `httpHookAllowedEnvVars`.
#[derive(Clone, Debug, Default)]
pub struct HttpPolicy {
    urls: Option<Allowlist>,
    variables: Option<Allowlist>,
}

#[derive(Clone, Debug)]
struct Allowlist {
    entries: Vec<String>,
    /// Whether managed hooks are limited too, which they are only if managed settings set the list.
    binds_managed: bool,
}

impl HttpPolicy {
    pub(super) fn new(settings: &Settings) -> Self {
        let joined = |key| {
            Some(Allowlist {
                binds_managed: settings.all(&[key]).next_back()?.is_managed(),
                entries: settings
                    .all(&[key])
                    .flat_map(|list| list.node.texts())
                    .map(str::to_owned)
                    .collect(),
            })
        };
        Self { urls: joined("allowedHttpHookUrls"), variables: joined("httpHookAllowedEnvVars") }
    }

    /// Whether a hook of this source may post to `url`.
    pub fn admits_url(&self, source: &Source, url: &str) -> bool {
        admits(self.urls.as_ref(), source, |pattern| {
            pattern == "*" || url_fits(pattern, url) == Some(true)
        })
    }

    /// Whether policy lets a hook of this source put this variable in a header.
    pub fn admits_variable(&self, source: &Source, name: &str) -> bool {
        admits(self.variables.as_ref(), source, |entry| entry == name)
    }
}

fn admits(list: Option<&Allowlist>, source: &Source, fits: impl Fn(&str) -> bool) -> bool {
    list.is_none_or(|list| {
        (source.is_managed() && !list.binds_managed) || list.entries.iter().any(|entry| fits(entry))
    })
}

/// Compares `SCHEME://HOST[:PORT][PATH]` part by part, so that a `*` in the host cannot reach into
/// the path.
fn url_fits(pattern: &str, url: &str) -> Option<bool> {
    let url = Url::parse(url.trim()).ok()?;
    let (scheme, rest) = pattern.split_once("://")?;
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, Some(port)),
        _ => (authority, None),
    };
    let port_fits = match port {
        Some(port) => port == "*" || port.parse().ok() == url.port_or_known_default(),
        None => host.ends_with('*') || url.port().is_none(),
    };
    let host_fits = wildcard_match(
        host.to_lowercase().trim_end_matches('.'),
        url.host_str()?.trim_end_matches('.'),
    );
    let path_fits = path.is_empty()
        || wildcard_match(path, &url[url::Position::BeforePath..url::Position::AfterQuery]);
    Some(
        (scheme == "*" || scheme.eq_ignore_ascii_case(url.scheme()))
            && host_fits
            && port_fits
            && path_fits,
    )
}

/// `switchModelsOnFlag` and `availableModels`.
#[cfg(feature = "model")]
#[derive(Debug)]
pub(crate) struct ModelPolicy {
    switches: bool,
    available: Option<Vec<String>>,
}

#[cfg(feature = "model")]
impl ModelPolicy {
    pub(super) fn new(settings: &Settings) -> Self {
        let lists: Vec<_> = match settings.managed("availableModels") {
            Some(managed) => vec![managed],
            None => settings.all(&["availableModels"]).collect(),
        };
        Self {
            switches: settings
                .all(&["switchModelsOnFlag"])
                .next_back()
                .is_none_or(|flag| flag.node.as_bool() != Some(false)),
            available: (!lists.is_empty()).then(|| {
                lists.iter().flat_map(|list| list.node.texts()).map(str::to_owned).collect()
            }),
        }
    }

    /// An entry is a family (`opus`), a version (`claude-opus-5`, `opus-5`) or a whole id.
    pub(crate) fn may_switch_to(&self, id: &str) -> bool {
        let names = |entry: &String| {
            format!("-{}-", id.replace('.', "-"))
                .contains(&format!("-{}-", entry.replace('.', "-")))
        };
        self.switches && self.available.as_ref().is_none_or(|entries| entries.iter().any(names))
    }
}

#[cfg(test)]
mod tests {
    use super::url_fits;

    #[test]
    fn a_pattern_is_compared_part_by_part() {
        for (pattern, url, fits) in [
            ("https://*.example.com/*", "https://A.b.Example.com./x?y", true),
            ("https://*.example.com/*", "https://evil.test/.example.com/", false),
            ("https://example.com/*", "https://example.com@evil.test/", false),
            ("https://example.com", "https://example.com:8443/", false),
            ("*://localhost:*", "http://localhost:3000/a", true),
            ("http://[::1]", "http://[::1]/a", true),
            ("http://h/a", "http://h/a?x=1", false),
        ] {
            assert_eq!(url_fits(pattern, url), Some(fits), "{pattern} on {url}");
        }
    }
}
