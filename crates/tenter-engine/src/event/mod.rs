//! Events: what hooks are told, and how each kind of event treats its hooks.
//!
//! [`EventKind`] names the events, and [`EventKind::spec`] gives the row of the event table that
//! the engine's stages consult.
//!
//! Each event has a struct of its own fields, which converts into an [`Event`]:
//!
//! ```
//! use tenter_engine::{Event, event::UserPromptSubmit};
//!
//! let event = Event::from(UserPromptSubmit { prompt: "Hello".into(), ..Default::default() });
//! assert_eq!(event.text("prompt"), Some("Hello"));
//! ```

mod columns;
mod example;
mod input;
mod json_string;
mod line;
mod long_texts;
mod model_name;
mod recipe;
mod spec;
mod table;

use std::fmt;
use std::str::FromStr;

pub(crate) use self::columns::{AppliesTo, Framing, Halt, OpenOutput, Product, Progress, Voting};
pub use self::columns::{Audience, Block, Subject};
pub use self::input::{Common, Event};
pub(crate) use self::line::Line;
pub(crate) use self::long_texts::LONG_FIELDS;
#[doc(hidden)]
pub use self::long_texts::{LongTexts, Outline};
pub use self::recipe::{Recipe, Topic};
pub use self::spec::Spec;
pub use self::table::*;
use crate::{Error, nearest};

/// Declares the event table. From each row it makes a variant of `EventKind`, a struct of the
/// event's fields, and its `Spec`.
macro_rules! events {
    ($($(#[doc = $doc:literal])* $name:ident $fields:tt => $spec:expr,)*) => {
        /// Which event it is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        pub enum EventKind {
            $($(#[doc = $doc])* $name,)*
        }

        impl EventKind {
            /// Every event, in the order of a session.
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// Its `hook_event_name`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }

            /// When it happens, in a sentence.
            pub const fn summary(self) -> &'static str {
                match self {
                    $(Self::$name => concat!($($doc),*),)*
                }
                .trim_ascii()
            }

            /// How Claude Code treats its hooks.
            pub fn spec(self) -> &'static Spec {
                static SPECS: &[Spec] = &[$($spec),*];
                &SPECS[self as usize]
            }

            /// Its input, apart from the [`Common`](super::Common) fields.
            pub const fn fields(self) -> &'static [$crate::shape::Field] {
                match self {
                    $(Self::$name => $name::FIELDS,)*
                }
            }

            #[cfg(feature = "schema")]
            pub(crate) fn schema(self) -> schemars::Schema {
                match self {
                    $(Self::$name => schemars::schema_for!($name),)*
                }
            }
        }

        $(
            $crate::shape::record! {
                $(#[doc = $doc])*
                #[allow(missing_docs, reason = "the fields are Claude Code's, under its names")]
                $name $fields
            }

            impl From<$name> for super::Event {
                fn from(fields: $name) -> Self {
                    Self::typed(EventKind::$name, &fields)
                }
            }
        )*
    };
}
use events;

impl EventKind {
    /// The event with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// "`x` is not an event", with the nearest one if there is a likely one.
    pub(crate) fn unknown(name: &str) -> String {
        let shown = crate::js::head(name, 80);
        match nearest(shown, Self::ALL.iter().map(|kind| kind.name())) {
            Some(near) => format!("`{shown}` is not an event (did you mean `{near}`?)"),
            None => format!("`{shown}` is not an event"),
        }
    }

    /// Whether its hooks guard a tool call. One bad entry under such an event costs its whole file.
    pub fn is_guard(self) -> bool {
        self.spec().guards
    }

    /// Whether its outcome has a permission.
    pub fn decides_permission(self) -> bool {
        self.spec().voting != Voting::None
    }
}

impl FromStr for EventKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::named(name).ok_or_else(|| Error::Options(Self::unknown(name)))
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
