//! What Claude Code demands of `plugin.json`. One wrong value makes it drop the whole plugin.

use crate::load::handler::Fields;
use crate::load::node::{Flaw, Node};

pub(super) fn check(manifest: &Node) -> Result<(), Flaw> {
    let fields = Fields(manifest);
    let expect = |name, expected, fits: &dyn Fn(&Node) -> bool| {
        fields.optional(name, expected, |value| fits(value).then_some(()))
    };
    let is_name = |name: &str| !name.is_empty() && !name.contains([' ', '/', '@', ':']);
    fields.required(
        "name",
        expect("name", "a name without spaces, `/`, `@` or `:`", &|name| {
            name.as_str().is_some_and(is_name)
        })?,
    )?;
    fields.text("version")?;
    fields.flag("defaultEnabled")?;

    let path = |node: &Node, end: &str| {
        node.as_str().is_some_and(|path| path.starts_with("./") && path.ends_with(end))
    };
    let hooks = |node: &Node| node.is_object() || path(node, ".json");
    let servers = |node: &Node| {
        path(node, "")
            || (node.is_object()
                && node.members().all(|server| server.value.members().next().is_some()))
    };
    expect("hooks", "an object of events, or a path such as \"./hooks.json\"", &|value| {
        one_or_many(value).all(hooks)
    })?;
    expect("commands", "a path that starts with \"./\"", &|value| {
        value.is_object() || one_or_many(value).all(|item| path(item, ""))
    })?;
    expect("agents", "a path such as \"./agents/name.md\"", &|value| {
        one_or_many(value).all(|item| path(item, ".md"))
    })?;
    expect("skills", "a path that starts with \"./\"", &|value| {
        one_or_many(value).all(|item| path(item, "") || item.as_str() == Some("."))
    })?;
    expect("outputStyles", "a path that starts with \"./\"", &|value| {
        one_or_many(value).all(|item| path(item, ""))
    })?;
    for name in ["mcpServers", "lspServers"] {
        expect(name, "an object of servers, or a path that starts with \"./\"", &|value| {
            one_or_many(value).all(servers)
        })?;
    }
    for name in ["channels", "monitors"] {
        expect(name, "a list of objects", &|value| {
            path(value, ".json") || (value.is_list() && one_or_many(value).all(Node::is_object))
        })?;
    }
    expect("dependencies", "a list", &Node::is_list)?;
    expect("settings", "an object", &Node::is_object)?;
    expect("userConfig", "an object", &Node::is_object)?;
    manifest
        .get("userConfig")
        .into_iter()
        .flat_map(Node::members)
        .try_for_each(|option| check_option(&option.key, &option.value))
}

fn check_option(key: &str, option: &Node) -> Result<(), Flaw> {
    const KNOWN: &[&str] = &[
        "type",
        "title",
        "description",
        "required",
        "default",
        "multiple",
        "sensitive",
        "min",
        "max",
        "options",
    ];
    if !key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(Flaw::at(
            option,
            format!("the option `{key}` has more than letters, digits and `_` in its name"),
        ));
    }
    if let Some(unknown) = option.members().find(|member| !KNOWN.contains(&&*member.key)) {
        return Err(Flaw::at(&unknown.value, format!("an option has no field `{}`", unknown.key)));
    }
    let fields = Fields(option);
    for name in ["type", "title", "description"] {
        fields.required(name, fields.text(name)?)?;
    }
    Ok(())
}

/// The items of a list, or the one value that stands in place of a list.
pub(in crate::load) fn one_or_many(value: &Node) -> impl Iterator<Item = &Node> {
    if value.is_list() { value.items() } else { std::slice::from_ref(value) }.iter()
}
