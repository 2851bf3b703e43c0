//! `tenter task`, with a script in the client's place. The real client is in `e2e/tasks`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Child;

use serde_json::{Value, json};
use tenter_system::process::Process;

use crate::support::{Project, eventually};

/// Answers the opening requests, and then does what the project's `behaviour` says.
const CLIENT: &str = r#"#!/bin/sh
while read -r line; do
  case $line in
  *'"request_id":"'*) id=${line#*'"request_id":"'}
    echo '{"type":"control_response","response":{"subtype":"success","request_id":"'"${id%%'"'*}"'"}}' ;;
  *) printf '%s\n' "$line" "$*" >heard; . ./behaviour ;;
  esac
done
"#;
const SUCCEED: &str =
    r#"echo '{"type":"result","is_error":false,"result":"Fine.","total_cost_usd":0.25}'"#;

struct Board(Child);

impl Drop for Board {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn executable(project: &Project, name: &str, text: &str) -> PathBuf {
    project.write(name, text);
    let path = project.root.join(name);
    crate::support::set_mode(&path, 0o755);
    path
}

fn board(project: &Project) -> Board {
    let client = project.root.join(if cfg!(windows) { "client.cmd" } else { "client" });
    let flags = ["board", "--port", "0", "--client", client.to_str().unwrap()];
    let mut board = Board(project.tenter(&flags).spawn().unwrap());
    let mut lines = BufReader::new(board.0.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("The board is at")));
    board
}

fn add(project: &Project, name: &str, schedule: &str) -> String {
    let flags = ["--schedule", schedule, "--folder", ".", "--prompt", "--help me"];
    project.screen(&[&["task", "add", name], &flags[..]].concat(), "")
}

fn with_task(behaviour: &str) -> Project {
    let project = Project::new(&json!({}));
    executable(&project, "client", CLIENT);
    project.write("client.cmd", "@bash ./client %*");
    project.write("behaviour", behaviour);
    add(&project, "a", "manual");
    project
}

fn task(project: &Project, words: &str) -> String {
    project.screen(&format!("task {words}").split(' ').collect::<Vec<_>>(), "")
}

fn latest(project: &Project, name: &str) -> Value {
    project.json(&["task", "show", name])["last_run"].take()
}

fn skill(project: &Project, name: &str) -> PathBuf {
    project.root.with_file_name("home").join(format!(".claude/scheduled-tasks/{name}/SKILL.md"))
}

#[test]
fn tasks_are_managed_with_the_board_down() {
    let project = Project::new(&json!({}));
    assert!(add(&project, "Daily Review", "weekdays 9:30").starts_with("Added daily-review."));
    let expected = "---\nname: daily-review\ndescription: \"--help me\"\n---\n\n--help me\n";
    assert_eq!(fs::read_to_string(skill(&project, "daily-review")).unwrap(), expected);

    let listed = || {
        let mut list = project.tenter(&["task", "list", "--json"]);
        let output = list.env("TZ", "IST-5:30").output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["tasks"][0].take()
    };
    let first = listed();
    assert_eq!((&first["schedule"], &first["paused"]), (&json!("weekdays 9:30"), &json!(false)));
    let next = first["next_run"].as_str().unwrap();
    assert!(next.contains("T09:30:") && next.ends_with("+05:30"), "{next}");
    assert_eq!(task(&project, "pause daily-review"), "Paused daily-review.\n[exit 0]");
    assert_eq!((&listed()["next_run"], &listed()["paused"]), (&Value::Null, &json!(true)));
    task(&project, "resume daily-review");
    task(&project, "edit daily-review --model haiku --time-limit 90m");
    assert_eq!((&listed()["model"], &listed()["time_limit"]), (&json!("haiku"), &json!("1h 30m")));

    for (words, problem) in [
        ("run daily-review", "the board is not running"),
        ("show daily-reviw", "did you mean `daily-review`?"),
        ("show ../x", "cannot be a task's name"),
        ("revoke daily-review 7", "has no approval `7`"),
        ("edit daily-review --schedule 2020-01-01T09:00", "that time has passed"),
        ("add daily-review --schedule manual --folder . --prompt x", "already a task"),
        ("add b --schedule manual --folder .", "needs a prompt"),
    ] {
        let screen = task(&project, words);
        assert!(screen.contains(problem) && screen.ends_with("[exit 2]"), "{screen}");
    }
    task(&project, "remove daily-review --delete-prompt");
    assert_eq!(project.json(&["task", "list"]), json!({"tasks": []}));
    assert!(!skill(&project, "daily-review").parent().unwrap().exists());
}

#[test]
fn a_folder_that_exists_is_adopted_on_request_and_never_overwritten() {
    let project = Project::new(&json!({}));
    let (file, text) =
        (skill(&project, "a"), "\u{feff}---\r\ndescription: Théirs\r\n---\r\nDo it\r\n");
    project.write(file.to_str().unwrap(), text);
    assert!(add(&project, "a", "manual").contains("adopt it, or choose another name"));
    assert!(task(&project, "add a --adopt --schedule manual --folder .").ends_with("[exit 0]"));
    let shown = project.json(&["task", "show", "a"]);
    assert_eq!((&shown["description"], &shown["prompt"]), (&json!("Théirs"), &json!("Do it")));
    assert!(task(&project, "remove a").contains("Kept "));
    assert_eq!(fs::read_to_string(file).unwrap(), text);
}

#[test]
fn a_run_leaves_its_result_or_the_reason_that_it_failed() {
    let project = with_task(SUCCEED);
    let _board = board(&project);
    let screen = task(&project, "run a --wait");
    assert!(screen.contains("$0.2500") && screen.ends_with("  Fine.\n[exit 0]"), "{screen}");
    let heard = project.read("heard");
    let (prompt, flags) = heard.split_once('\n').unwrap();
    assert!(prompt.contains("--help me") && !flags.contains("--help"), "{heard}");
    assert!(flags.contains("--permission-mode=default"), "{heard}");

    let fails = |reason: &str| {
        let screen = task(&project, "run a --wait");
        assert!(screen.contains(reason) && screen.ends_with("[exit 1]"), "{screen}");
    };
    project.write("behaviour", "echo 'Not logged in' >&2; exit 3");
    fails(": 3). Not logged in");
    fs::remove_file(project.root.join("client")).unwrap();
    fs::remove_file(project.root.join("client.cmd")).unwrap();
    fails("cannot start /project/client");
    fs::remove_file(skill(&project, "a")).unwrap();
    fails("there is no such file");
    assert_eq!(project.json(&["task", "history", "a"])["runs"].as_array().unwrap().len(), 4);
}

#[test]
fn runs_past_the_limit_queue_and_a_removed_task_is_stopped() {
    let project = with_task("");
    let _board = board(&project);
    for name in ["a", "b", "c", "d", "e"] {
        add(&project, name, "manual");
        task(&project, &format!("run {name}"));
    }
    eventually(|| ["a", "d"].iter().all(|name| latest(&project, name)["pid"].is_number()));
    assert_eq!(latest(&project, "e")["status"], "queued");
    assert!(task(&project, "run a").contains("a run of `a` is still running"));
    let client = Process::find(latest(&project, "a")["pid"].as_u64().unwrap() as u32).unwrap();
    task(&project, "remove a");
    eventually(|| !client.is_alive() && latest(&project, "e")["status"] == "running");
}

#[test]
fn the_client_of_a_killed_board_is_gone_before_the_next_run_starts() {
    let project = with_task("trap '' TERM; echo $$ >new; mv new first; exec sleep 600");
    let killed = board(&project);
    task(&project, "run a");
    eventually(|| !project.read("first").is_empty());
    drop(killed);
    eventually(|| latest(&project, "a")["status"] == "interrupted");

    let state = if cfg!(windows) { "kill -0 $first && echo R" } else { "ps -o stat= -p $first" };
    project.write("behaviour", &format!("first=$(cat first); {state} >overlap; {SUCCEED}"));
    let _board = board(&project);
    assert!(task(&project, "run a --wait").ends_with("[exit 0]"));
    assert!(matches!(project.read("overlap").trim().chars().next(), None | Some('Z')));
}

#[test]
fn a_result_outlives_a_board_that_is_killed_while_the_client_winds_up() {
    let project =
        with_task(&format!("{SUCCEED}; cat >/dev/null; echo yes >parting; exec sleep 600"));
    let killed = board(&project);
    task(&project, "run a");
    eventually(|| !project.read("parting").is_empty());
    drop(killed);
    eventually(|| latest(&project, "a")["status"] != "running");
    let run = latest(&project, "a");
    assert_eq!((&run["result"], &run["cost_usd"]), (&json!("Fine."), &json!(0.25)));
}

#[test]
fn the_time_limit_counts_work_and_not_waiting() {
    let project = with_task(
        r#"case $* in *--name=a*)
        echo '{"type":"control_request","request_id":"1","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"ls"}}}'
        until [ -e withdraw ]; do sleep 0.1; done
        echo '{"type":"control_cancel_request","request_id":"1"}'
        esac"#,
    );
    add(&project, "b", "manual");
    task(&project, "edit a --time-limit 5s");
    task(&project, "edit b --time-limit 5s");
    let _board = board(&project);
    task(&project, "run a");
    eventually(|| latest(&project, "a")["status"] == "waiting");
    // This one has the same limit and starts later.
    assert!(task(&project, "run b --wait").contains("it reached its time limit of 5s"));
    assert_eq!(latest(&project, "a")["status"], "waiting");
    project.write("withdraw", "");
    eventually(|| latest(&project, "a")["status"] == "timed_out");
}

#[test]
fn with_no_board_an_agent_can_list_and_can_change_nothing() {
    let project = with_task("");
    let mut server = project.tenter(&["task", "mcp"]).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ask = |method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        writeln!(input, "{request}").unwrap();
        lines.next().unwrap().unwrap()
    };
    let client = json!({"name": "t", "version": "1"});
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    let new = json!({"name": "b", "schedule": "daily", "folder": project.root, "prompt": "x"});
    for (tool, arguments, reply) in [
        ("list_scheduled_tasks", json!({"name": "a"}), "--help me"),
        ("create_scheduled_task", new, "a person must approve it"),
        ("pause_scheduled_task", json!({"name": "a"}), "a person must approve it"),
        ("update_scheduled_task", json!({"name": "a", "schedule": "x"}), "is not a schedule"),
        ("update_scheduled_task", json!({"name": "a", "cron": "x"}), "unknown field `cron`"),
    ] {
        let answer = ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(answer.contains(reply), "{answer}");
    }
    drop(input);
    assert!(server.wait().unwrap().success());

    let mut in_a_run = project.tenter(&["task", "pause", "a"]);
    assert_eq!(in_a_run.env("TENTER_TASK_RUN", "1").output().unwrap().status.code(), Some(1));
    let tasks = project.json(&["task", "list"])["tasks"].take();
    assert!(tasks[0]["paused"] == false && tasks[1].is_null());
}

/// This is the service of systemd. On Windows, e2e/windows.py tests the start at login.
#[cfg(target_os = "linux")]
#[test]
fn the_service_is_installed_and_removed_and_another_s_file_is_left() {
    let project = Project::new(&json!({}));
    executable(&project, "bin/systemctl", "#!/bin/sh\necho \"$*\" >>calls\n");
    let service = |flags: &[&str]| {
        let mut command = project.tenter(&[&["task", "service"], flags].concat());
        command.env("PATH", project.root.join("bin")).output().unwrap().status.code()
    };
    let unit = "../home/.config/systemd/user/tenter-board.service";
    assert_eq!(service(&["--", "--no-such-flag"]), Some(2));
    assert_eq!(service(&["--", "--port", "8"]), Some(0));
    assert!(project.read(unit).contains("tenter\" \"board\" \"--port\" \"8\"\n"));
    assert_eq!((service(&["--remove"]), &*project.read(unit)), (Some(0), ""));
    let calls = project.read("calls").replace("--user ", "").replace(" tenter-board.service", "");
    assert_eq!(calls, "daemon-reload\nenable\nrestart\ndisable --now\n");

    project.write(unit, "[Unit]");
    assert_eq!([service(&[]), service(&["--remove"])], [Some(2); 2]);
    assert_eq!(project.read(unit), "[Unit]");
}
