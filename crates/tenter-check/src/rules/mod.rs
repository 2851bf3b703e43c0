//! The lint rules, one in each file.
//!
//! A file's `RULE` constant has the rule's id, the text of its page in `docs/rules/`, and its `check`
//! function. A new rule needs a line in each of the two lists below; `CONTRIBUTING.md` has the steps.

mod allow_by_default;
mod background_holds_pipe;
mod backslash_path;
mod bashism;
mod cannot_block;
mod config_shape;
mod coverage_gap;
mod duplicate_hook;
mod echoes_input;
mod empty_override;
mod event_already_read;
mod exec_form_spaces;
mod exit_1_as_block;
mod field_no_effect;
mod guard_dormant;
mod guard_fails_open;
mod guard_matches_mention;
mod guard_misses_respelling;
mod guard_needs_skill;
mod guard_not_registered;
mod hook_rewrites_edit;
mod hooks_disabled;
mod http_config;
mod if_multiple_rules;
mod if_never_runs;
mod if_trusted_as_guard;
mod if_unsupported;
mod invented_env_var;
mod matcher_dead;
mod matcher_ignored;
mod matcher_is_rule;
mod matcher_mcp_prefix;
mod matcher_overreach;
mod matcher_plugin_scope;
mod message_misses_model;
mod monitor_not_covered;
mod needs_version;
mod not_portable;
mod once_never_removed;
mod output_not_one_object;
mod output_over_cap;
mod output_shape;
mod output_unseen;
mod partial_updated_input;
mod permission_race;
mod pipefail_grep_q;
mod placeholder_scope;
mod plugin_wrapper;
mod program_not_found;
mod reason_on_stdout;
mod relative_path;
mod rewrite_race;
mod script_missing;
mod script_not_runnable;
mod session_end_budget;
mod slow_launcher;
mod stalls_start;
mod starts_itself;
mod stop_loop;
mod swallowed_failure;
mod timeout_units;
mod type_unsupported;
mod unescaped_text;
mod unknown_event;
mod unknown_field;
mod unknown_input_field;
mod unmeant_status;
mod unquoted_placeholder;
mod worktree_observer;

pub use self::slow_launcher::launcher_of;
use crate::Rule;

/// Every rule, in the order of their ids.
pub(crate) static ALL: &[Rule] = &[
    allow_by_default::RULE,
    background_holds_pipe::RULE,
    backslash_path::RULE,
    bashism::RULE,
    cannot_block::RULE,
    config_shape::RULE,
    coverage_gap::RULE,
    duplicate_hook::RULE,
    echoes_input::RULE,
    empty_override::RULE,
    event_already_read::RULE,
    exec_form_spaces::RULE,
    exit_1_as_block::RULE,
    field_no_effect::RULE,
    guard_dormant::RULE,
    guard_fails_open::RULE,
    guard_matches_mention::RULE,
    guard_misses_respelling::RULE,
    guard_needs_skill::RULE,
    guard_not_registered::RULE,
    hook_rewrites_edit::RULE,
    hooks_disabled::RULE,
    http_config::RULE,
    if_multiple_rules::RULE,
    if_never_runs::RULE,
    if_trusted_as_guard::RULE,
    if_unsupported::RULE,
    invented_env_var::RULE,
    matcher_dead::RULE,
    matcher_ignored::RULE,
    matcher_is_rule::RULE,
    matcher_mcp_prefix::RULE,
    matcher_overreach::RULE,
    matcher_plugin_scope::RULE,
    message_misses_model::RULE,
    monitor_not_covered::RULE,
    needs_version::RULE,
    not_portable::RULE,
    once_never_removed::RULE,
    output_not_one_object::RULE,
    output_over_cap::RULE,
    output_shape::RULE,
    output_unseen::RULE,
    partial_updated_input::RULE,
    permission_race::RULE,
    pipefail_grep_q::RULE,
    placeholder_scope::RULE,
    plugin_wrapper::RULE,
    program_not_found::RULE,
    reason_on_stdout::RULE,
    relative_path::RULE,
    rewrite_race::RULE,
    script_missing::RULE,
    script_not_runnable::RULE,
    session_end_budget::RULE,
    slow_launcher::RULE,
    stalls_start::RULE,
    starts_itself::RULE,
    stop_loop::RULE,
    swallowed_failure::RULE,
    timeout_units::RULE,
    type_unsupported::RULE,
    unescaped_text::RULE,
    unknown_event::RULE,
    unknown_field::RULE,
    unknown_input_field::RULE,
    unmeant_status::RULE,
    unquoted_placeholder::RULE,
    worktree_observer::RULE,
];
