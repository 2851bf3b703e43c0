//! The rules' pages in `docs/rules` are generated. `TENTER_UPDATE_DOCS=1` writes them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tenter_check::Rule;

#[test]
fn the_docs_hold_each_rules_own_page() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/rules");
    let mut index = "# Rules\n\nThe rules of [`tenter check`](../check.md). These pages are generated from the rules' \
        source,\nand `tenter check --rule ID` prints the same text.\n\n| Rule | Severity | Catches |\n|---|---|---|\n"
        .to_owned();
    let mut pages = BTreeMap::new();
    for rule @ Rule { id, severity, summary, .. } in Rule::all() {
        index += &format!("| [{id}]({id}.md) | {severity} | {summary} |\n");
        pages.insert(format!("{id}.md"), rule.page());
    }
    pages.insert("README.md".to_owned(), index);
    if std::env::var_os("TENTER_UPDATE_DOCS").is_some() {
        fs::create_dir_all(&folder).unwrap();
        pages.iter().for_each(|(name, page)| fs::write(folder.join(name), page).unwrap());
    }
    for (name, page) in &pages {
        let written = fs::read_to_string(folder.join(name)).unwrap_or_default();
        assert!(written == *page, "{name} is stale: run this test with TENTER_UPDATE_DOCS=1");
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), pages.len(), "a page has no rule");
}
