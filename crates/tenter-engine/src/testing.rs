//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests that are quick and the same on every run.
pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(358), failure_persistence: None, ..Config::default() }
}
