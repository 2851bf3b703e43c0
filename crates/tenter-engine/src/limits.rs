//! What Tenter refuses to work on. Each limit is far above real use.
//!
//! Claude Code's own caps, which shorten text and refuse nothing, are not here.

const MIB: usize = 1 << 20;

/// Bytes in one event.
pub const EVENT_BYTES: usize = 256 * MIB;

/// Levels of nesting in an event, an answer or a configuration file.
pub const NESTING: usize = 128;

/// Bytes kept of a hook's stdout, stderr or HTTP body, on top of the event's own size (a hook may
/// hand the whole event back).
pub const OUTPUT_BYTES: usize = 32 * MIB;

/// JSON values in one answer.
pub const ANSWER_VALUES: usize = 500_000;

/// Bytes that a hook may print past [`OUTPUT_BYTES`] before it is stopped. They are dropped; the
/// allowance lets a noisy guard reach its `exit 2`.
pub const FLOOD_BYTES: usize = 512 * MIB;

/// Command hooks that one session waits for at once. More wait their turn, with their clocks not
/// yet started. Each takes four descriptors, of the 1,024 that a process usually has.
pub const RUNNING_COMMANDS: usize = 200;

/// Bytes in one configuration file.
pub const FILE_BYTES: usize = 64 * MIB;

/// Bytes in the text that matchers are compared with, such as a tool's name.
pub const SUBJECT_BYTES: usize = 4096;

/// Backtracking steps of one matcher on one subject.
pub const REGEX_STEPS: usize = 1_000_000;
