use proptest::prelude::*;

use super::*;

fn edit(old: &str, new: &str) -> FileChange {
    FileChange::between("a", Action::Edit, old, new)
}

/// The lines before and after, as the runs give them.
fn sides(change: &FileChange) -> [Vec<String>; 2] {
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for run in change.runs.clone() {
        match run {
            Run::Kept { lines } => {
                old.extend(lines.clone());
                new.extend(lines);
            }
            Run::Spacing { lines } => {
                old.extend(lines.iter().map(|line| line.0.clone()));
                new.extend(lines.into_iter().map(|line| line.1));
            }
            Run::Changed { removed, added } => {
                old.extend(removed.iter().map(|line| line.concat()));
                new.extend(added.iter().map(|line| line.concat()));
            }
            Run::Skipped { .. } | Run::Heading { .. } => {}
        }
    }
    [old, new]
}

#[test]
fn an_operator_that_grows_is_marked_whole() {
    let [Run::Changed { removed, added }] = &edit("if a > b:\n", "if a >= b:\n").runs[..] else {
        panic!("it is one change");
    };
    assert_eq!(*removed, [["if a ", ">", " b:"]]);
    assert_eq!(*added, [["if a ", ">=", " b:"]]);
}

#[test]
fn indentation_is_spacing_and_a_space_inside_a_line_is_not() {
    let change = edit("one\nrm -r /tmp/x\n", "\tone\nrm -r / tmp/x\n");
    assert!(matches!(change.runs[..], [Run::Spacing { .. }, Run::Changed { .. }]), "{change:?}");
}

#[test]
fn line_endings_are_a_remark_and_no_change_of_a_line() {
    assert_eq!(edit("a", "a\nb").to_text(), "a\n a\n+b");
    assert_eq!(edit("\u{feff}a\r\n", "\u{feff}a\r\nb\r\n").to_text(), "a\n a\n+b");
    assert_eq!(edit("a\n", "a").to_text(), "a\n[The line break at the end is removed.]\n a");
    assert!(edit("a\r\n", "a\n").remarks[0].contains("CRLF"));
    assert_eq!(edit("a\nb\n", "a\r\nb\n").to_text(), "a\n-a\n+a\r\n b");
}

#[test]
fn a_unified_diff_gives_its_line_numbers() {
    let change = FileChange::from_signed("a", "--- a\n+++ b\n@@ -12,2 +14 @@ fn x\n-x\n y\n");
    assert!(matches!(change.runs[2], Run::Heading { starts: Some((12, 14)), .. }), "{change:?}");
    assert_eq!(sides(&change), [vec!["x", "y"], vec!["y"]]);
}

#[test]
fn a_patch_is_placed_as_codex_places_it_or_not_at_all() {
    let apply = |body: &str| {
        let patch = format!("*** Begin Patch\n*** Update File: a\n{body}\n*** End Patch");
        patch::sections(&patch)?[0].apply("x\nfn b\nx\n")
    };
    assert_eq!(apply("@@\n-x\n+y").unwrap(), "y\nfn b\nx\n");
    assert_eq!(apply("@@ fn b\n-x\n+y\n*** End of File").unwrap(), "x\nfn b\ny\n");
    for doubtful in ["@@\n-x\n+y\n*** End of File", "@@\n+y", "@@\n-z", " *** Add File: b\n+y"] {
        assert_eq!(apply(doubtful), None, "{doubtful}");
    }
}

proptest! {
    #![proptest_config(tenter_testing::seeded())]

    #[test]
    fn no_line_of_either_side_is_lost(old in "[ab=é\t\r\n ]{0,40}", new in "[ab=é\t\r\n ]{0,40}") {
        let change = edit(&old, &new);
        prop_assert_eq!(sides(&change), [lines::split(&old), lines::split(&new)]);
        let shows_nothing = change.runs.iter().all(|run| matches!(run, Run::Kept { .. }));
        prop_assert_eq!(shows_nothing && change.remarks.is_empty(), old == new);
    }

    #[test]
    fn a_signed_diff_reads_back(old in "[ab+\\-\n ]{0,30}", new in "[ab+\\-\n ]{0,30}") {
        let change = FileChange::from_signed("a", &signed_diff(&old, &new));
        prop_assert_eq!(sides(&change), [lines::split(&old), lines::split(&new)]);
    }
}
