//! Reading the tests' file.

use std::char::REPLACEMENT_CHARACTER;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use serde_saphyr::Spanned;
use tenter_engine::tools::load::read_text;

use super::{Error, Result, Test, unknown};

/// YAML nodes in one file: room for some 200,000 tests.
const NODES: usize = 4_000_000;

/// The tests of one file.
#[derive(Debug)]
pub struct Suite {
    /// The file.
    pub file: PathBuf,
    /// In the order in which they are written.
    pub tests: Vec<Test>,
}

impl Suite {
    /// Reads and checks a file. `None` if there is none.
    pub fn read(file: &Path) -> Result<Option<Self>> {
        let text = read_text(file).map_err(Error::io(file))?;
        text.map(|text| Self::parse(file, &text)).transpose()
    }

    pub(super) fn parse(file: &Path, text: &str) -> Result<Self> {
        let invalid = |line, problem| Error::Invalid { file: file.to_owned(), line, problem };
        let options = serde_saphyr::options! {
            strict_booleans: true,
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_nodes: NODES,
                max_events: 2 * NODES,
                max_aliases: NODES,
                max_merge_keys: NODES,
                // Sharing one set-up among many tests is what anchors are for.
                enforce_alias_anchor_ratio: false,
            },
        };
        let written: Option<Vec<Spanned<Test>>> =
            serde_saphyr::from_str_with_options(text, options).map_err(|error| {
                invalid(error.location().map_or(1, |place| place.line()), explain(&error, text))
            })?;

        // In a name or a comment, a byte of another encoding does no harm.
        let has_lost_bytes = text.contains(REPLACEMENT_CHARACTER)
            && std::fs::read(file).is_ok_and(|bytes| str::from_utf8(&bytes).is_err());
        let (mut tests, mut lines) = (Vec::new(), HashMap::new());
        for Spanned { value, referenced, .. } in written.unwrap_or_default() {
            let test = Test { line: referenced.line(), ..value };
            if test.name.trim().is_empty() {
                return Err(invalid(test.line, "this test has no `name`".to_owned()));
            }
            let fault = |problem| invalid(test.line, format!("test `{}`: {problem}", test.name));
            if let Some(first) = lines.insert(test.name.clone(), test.line) {
                return Err(fault(format!("the test at line {first} has the same name")));
            }
            let nameless = || Test { name: String::new(), ..test.clone() };
            if has_lost_bytes
                && serde_json::json!(nameless()).to_string().contains(REPLACEMENT_CHARACTER)
            {
                return Err(fault(
                    "it has text that is not UTF-8; save the file as UTF-8".to_owned(),
                ));
            }
            test.validate().map_err(|error| fault(error.to_string()))?;
            tests.push(test);
        }
        Ok(Self { file: file.to_owned(), tests })
    }
}

fn explain(error: &serde_saphyr::Error, text: &str) -> String {
    let is_list = |root: Value| root.is_array();
    match error.original_error() {
        serde_saphyr::Error::SerdeUnknownField { field, expected, .. } => {
            unknown(field, "a key here", expected.iter().copied().filter(|key| !key.contains('-')))
        }
        _ if serde_saphyr::from_str(text).is_ok_and(|root| !is_list(root)) => {
            "the file must be a list of tests, each beginning with `- name:`".to_owned()
        }
        _ => {
            let line = error
                .location()
                .and_then(|place| text.lines().nth((place.line() as usize).checked_sub(1)?));
            let hint = line
                .filter(|line| line.contains('\u{a0}'))
                .map(|_| "; the line has a no-break space");
            format!("{error}{}", hint.unwrap_or_default())
        }
    }
}

/// A test as an item of the file's list.
pub(super) fn to_yaml(test: &Test) -> Result<String> {
    let mut written = serde_json::json!(test);
    drop_unset(&mut written);
    for stand_in in written.get_mut("stand_ins").and_then(Value::as_array_mut).into_iter().flatten()
    {
        stand_in.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, key| !key.is_null()));
    }
    serde_saphyr::to_string(&[written]).map_err(|error| Error::Other(error.to_string()))
}

fn drop_unset(test: &mut Value) {
    let is_unset = |value: &Value| match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        other => other.is_null(),
    };
    if let Value::Object(keys) = test {
        keys.retain(|_, value| !is_unset(value));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> Result<Vec<Test>, String> {
        let suite = Suite::parse(Path::new("t.yaml"), text).map_err(|error| error.to_string())?;
        Ok(suite.tests)
    }

    const GOOD: &str = "- name: é\n  bash: true\n  env: {N: 1}\n  expect: {for_model: no}\n";

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = parse(GOOD).unwrap();
        assert_eq!((clean[0].bash.as_deref(), &*clean[0].env["N"]), (Some("true"), "1"));
        assert_eq!(clean[0].expect["for_model"], "no");
        assert_eq!(parse(&format!("\u{feff}{}", GOOD.replace('\n', "\r\n"))).unwrap(), clean);
        assert_eq!(parse("# none yet\n").unwrap(), []);
    }

    #[test]
    fn a_slip_is_an_error_that_names_it() {
        let slips = [
            (
                "- name: a\n  bsah: ls\n",
                "t.yaml:2: `bsah` is not a key here (did you mean `bash`?)",
            ),
            ("- name: a\n  bash: ls\n", "t.yaml:1: test `a`: it expects nothing"),
            ("- {name: a, bash: ls, expect: {}}", "it expects nothing"),
            ("- {name: a, bash: ls, expect: {permision: deny}}", "did you mean `permission`?"),
            ("- {name: a, bash: ls, expect: {permission: denied}}", "use allow, ask, deny, defer"),
            ("- {name: a, bash: ls, expect: {blocked: yes}}", "`blocked` must be true or false"),
            (
                "- {name: a, event: Stop, expect: {permission: {not: deny}}}",
                "Stop has no `permission`",
            ),
            (
                "- {name: a, bash: ls, expect: {hooks: {not: {staus: failed}}}}",
                "did you mean `status`?",
            ),
            (
                "- {name: a, bash: ls, expect: {hooks: {not: {status: crashed}}}}",
                "`crashed` is not",
            ),
            ("- {name: a, bash: ls, expect: {hooks: [{}]}}", "expects nothing"),
            ("- {name: a, event: Stpo, expect: {halt: true}}", "did you mean `Stop`?"),
            (
                "- {name: a, event: Stop, set: {stop_hook_activ: true}, expect: {halt: true}}",
                "`stop_hook_active`?",
            ),
            (
                "- {name: a, write: x, set: {tool_input.contents: y}, expect: {halt: true}}",
                "`tool_input.content`?",
            ),
            ("- {name: a, bash: ls, read: x, expect: {halt: true}}", "more than one of"),
            ("- {name: a, expect: {halt: true}}", "it has no event"),
            ("- {bash: ls, expect: {halt: true}}", "has no `name`"),
            (
                "- {name: a, bash: ls, files: {../x: y}, expect: {halt: true}}",
                "not inside the project",
            ),
            (
                "- {name: a, bash: ls, skip_faults: crsh, expect: {halt: true}}",
                "did you mean `crash`?",
            ),
            (
                "- {name: a, bash: ls, stand_ins: [{hook: x}], expect: {halt: true}}",
                "`reply` or `fails`",
            ),
            ("- {name: a, bash: ls, expect: {halt: true, halt: false}}", "halt"),
            ("- name:\u{a0}a", "no-break space"),
            ("tests: []", "must be a list of tests"),
        ];
        for (text, cause) in slips {
            let error = parse(text).unwrap_err();
            assert!(error.contains(cause), "{text}\n{error}");
        }
        assert!(parse(&GOOD.repeat(2)).unwrap_err().contains("line 1 has the same name"));
    }

    #[test]
    fn tests_can_share_a_set_up() {
        let many: String = (0..500).map(|n| format!("- {{<<: *first, name: t{n}}}\n")).collect();
        let first = "- &first {name: a, bash: ls, expect: {halt: false}}\n";
        assert_eq!(parse(&format!("{first}{many}")).unwrap()[500].bash.as_deref(), Some("ls"));
    }

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn what_is_written_reads_back(command in "(?s).{0,40}|[ \n\r#:'\"a-c-]{0,12}|true|null|~|1e3") {
            let mut test = Test { name: "a".into(), bash: Some(command.clone()), line: 1, ..Test::default() };
            test.expect.insert("for_model".into(), command.into());
            prop_assert_eq!(parse(&to_yaml(&test).unwrap()).unwrap(), [test]);
        }

        #[test]
        fn no_text_panics(text in "[-a-z:{}\\[\\]&*<,# \n]{0,60}") {
            _ = parse(&text);
        }
    }
}
