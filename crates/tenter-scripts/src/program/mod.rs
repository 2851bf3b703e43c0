//! Reads Python and JavaScript. Their grammars differ in names more than in shape, so one
//! [`Reader`] serves both, and its matches list the node kinds of the two side by side.
//!
//! `statements.rs` and `expressions.rs` go through the syntax. Calls lead to `calls.rs` for the
//! program's own functions, and to `library.rs` and `methods.rs` for those of the language.

mod branches;
mod calls;
mod children;
mod expressions;
mod hazards;
mod imports;
mod library;
mod members;
mod memo;
mod methods;
mod operators;
mod paths;
mod python_imports;
mod statements;

use std::path::{Path, PathBuf};

pub(super) use self::expressions::unescape;
use self::memo::Memo;
use crate::machine::{Boundary, Machine};
use crate::syntax::{Language, Node};
use crate::value::Value;
use crate::variables::Scope;
use crate::{Spot, Test};

/// The variable that holds the status with which a program ends when it runs off its end.
const EXIT_CODE: &str = "process.exitCode";

struct Reader<'r, 'w> {
    machine: &'r mut Machine<'w>,
    program: &'r mut Program,
}

/// What belongs to one Python or JavaScript process.
struct Program {
    language: Language,
    /// The script's own name, then its arguments.
    arguments: Vec<Value>,
    /// The scope of the file that was started.
    main: Scope,
    /// The functions that are being read, outermost first.
    call_stack: Vec<Node>,
    memo: Memo,
    /// Names that a Python function has declared `global`.
    globals: Vec<String>,
    /// What the promise that is being read resolves to.
    resolved: Vec<Value>,
    /// Python's `sys.path`, without the folders of installed packages.
    search_path: Vec<PathBuf>,
    /// Whether the code adds a folder to that path that is not known.
    has_unknown_folder: bool,
}

/// Reads a whole program. Gives its status at the end.
pub(super) fn read(
    machine: &mut Machine,
    source: &Spot,
    language: Language,
    arguments: Vec<Value>,
    python_path: &str,
) -> Value {
    let file = source.file();
    let is_script = machine.open_files.last().is_some_and(|path| *path == *file);
    let own_folder =
        if is_script { file.parent().map(Path::to_owned) } else { machine.resolve(".") };
    let other_folders = python_path.split(':').filter_map(|folder| machine.resolve(folder));
    let mut program = Program {
        language,
        arguments,
        main: source.scope(),
        call_stack: Vec::new(),
        memo: Memo::default(),
        globals: Vec::new(),
        resolved: Vec::new(),
        search_path: own_folder.into_iter().chain(other_folders).collect(),
        has_unknown_folder: machine.trace.assigned.contains("PYTHONPATH"),
    };
    machine.set_in(Scope::PROCESS, EXIT_CODE, Value::Number(0), machine.event_uses);
    let mut reader = Reader { machine, program: &mut program };
    if reader.read_module(source) { reader.exit_code() } else { Value::Unknown }
}

// The machine's methods for control flow call back with the machine alone. These wrap them, so that
// the callback gets a whole reader again.
impl<'w> Reader<'_, 'w> {
    fn fork(
        &mut self,
        test: Test,
        arms: usize,
        mut read: impl FnMut(&mut Reader<'_, 'w>, usize) -> Value,
    ) -> Value {
        let program = &mut *self.program;
        self.machine.fork(test, arms, |machine, arm| read(&mut Reader { machine, program }, arm))
    }

    fn maybe(&mut self, test: Test, mut read: impl FnMut(&mut Reader<'_, 'w>) -> Value) -> Value {
        self.fork(test, 2, |reader, arm| if arm == 0 { read(reader) } else { Value::Unknown })
    }

    fn within(
        &mut self,
        boundary: Boundary,
        read: impl FnOnce(&mut Reader<'_, 'w>) -> Value,
    ) -> Value {
        let program = &mut *self.program;
        self.machine.within(boundary, |machine| read(&mut Reader { machine, program }))
    }

    fn among_choices(&mut self, read: impl FnOnce(&mut Reader<'_, 'w>) -> Value) -> Value {
        let program = &mut *self.program;
        self.machine.among_choices(|machine| read(&mut Reader { machine, program }))
    }

    fn as_second_choice(&mut self, read: impl FnOnce(&mut Reader<'_, 'w>) -> Value) -> Value {
        let program = &mut *self.program;
        self.machine.as_second_choice(|machine| read(&mut Reader { machine, program }))
    }

    fn step(&mut self, read: impl FnOnce(&mut Reader<'_, 'w>) -> Value) -> Value {
        let program = &mut *self.program;
        self.machine.step(|machine| read(&mut Reader { machine, program }))
    }
}

impl Reader<'_, '_> {
    fn is_python(&self) -> bool {
        self.program.language == Language::Python
    }

    /// Reads a statement or an expression, and gives its value.
    fn read(&mut self, node: &Node) -> Value {
        self.step(|reader| reader.statement(node))
    }

    /// Reads a node that may be absent.
    fn read_any(&mut self, node: Option<&Node>) -> Value {
        node.map_or(Value::Unknown, |node| self.read(node))
    }

    #[inline]
    fn read_field(&mut self, node: &Node, name: &str) -> Value {
        self.read_any(node.field(name))
    }

    /// Reads the nodes in order, and gives the value of the last.
    fn read_all<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>) -> Value {
        nodes.fold(Value::Unknown, |_, node| self.read(node))
    }

    fn exit_code(&mut self) -> Value {
        self.machine.get_in(Scope::PROCESS, EXIT_CODE).unwrap_or_default()
    }
}
