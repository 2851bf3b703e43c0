//! The name in a DNS query, as RFC 1035 lays it out in section 4.1.

pub(super) const PORT: u16 = 53;
pub(super) const LONGEST_QUERY: usize = 512;
const HEADER_BYTES: usize = 12;

pub(super) fn name_in(query: &[u8]) -> Option<String> {
    let mut rest = query.get(HEADER_BYTES..)?;
    let mut labels = Vec::new();
    loop {
        let (&length, after) = rest.split_first()?;
        if length == 0 {
            break;
        }
        let (label, after) = after.split_at_checked(length.into())?;
        labels.push(str::from_utf8(label).ok()?);
        rest = after;
    }
    (!labels.is_empty()).then(|| labels.join("."))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tenter_testing::seeded())]

        #[test]
        fn a_name_reads_back_from_its_query(name in "[a-z0-9-]{1,63}(\\.[a-z0-9-]{1,20}){0,4}") {
            let mut query = vec![7; HEADER_BYTES];
            for label in name.split('.') {
                query.push(label.len() as u8);
                query.extend(label.bytes());
            }
            prop_assert_eq!(name_in(&query), None);
            query.extend([0, 0, 1, 0, 1]);
            prop_assert_eq!(name_in(&query), Some(name));
        }

        #[test]
        fn a_name_is_never_longer_than_its_query(query in prop::collection::vec(0..70_u8, 0..80)) {
            prop_assert!(name_in(&query).unwrap_or_default().len() <= query.len());
        }
    }
}
