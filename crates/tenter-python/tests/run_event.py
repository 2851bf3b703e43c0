"""What the conformance suite uses of `tenter run --json` and `tenter rpc`, over the package."""

import argparse
import json
import sys

import tenter

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["run", "rpc"])
parser.add_argument("--json", action="store_true")
parser.add_argument("--managed-dir", required=True)
parser.add_argument("--settings")
parser.add_argument("--setting-sources")
parser.add_argument("--permission-mode")
parser.add_argument("--plugin-dir", action="append", dest="plugin_dirs")
parser.add_argument("--mcp-config", action="append", dest="mcp_configs")
options = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
command, _ = options.pop("command"), options.pop("json")


def run(session):
    outcome = session.dispatch(json.load(sys.stdin))
    session.wait_background(timeout=0.5)
    background = [result.to_dict() for result in session.take_background()]
    print(json.dumps({**outcome.to_dict(), "background": background}))


def rpc(session):
    for request in map(json.loads, sys.stdin):
        if request["method"] == "dispatch":
            result = session.dispatch(request["params"]["event"]).to_dict()
        else:
            result = {"env_script": session.env_script()}
        for ended in session.take_background():
            print(json.dumps({"params": {"notice": "background", "result": ended.to_dict()}}))
        print(json.dumps({"id": request["id"], "result": result}), flush=True)


is_run = command == "run"
with tenter.Session(".", trusted=True, dry=is_run, watch=not is_run, **options) as session:
    (run if is_run else rpc)(session)
