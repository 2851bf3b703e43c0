"""What the conformance suite uses of `tenter rpc`, over the package."""

import argparse
import json
import sys

import tenter

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["rpc"])
parser.add_argument("--managed-dir", required=True)
parser.add_argument("--settings")
parser.add_argument("--setting-sources")
parser.add_argument("--permission-mode")
parser.add_argument("--plugin-dir", action="append", dest="plugin_dirs")
parser.add_argument("--mcp-config", action="append", dest="mcp_configs")
options = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
del options["command"]

with tenter.Session(".", trusted=True, **options) as session:
    for request in map(json.loads, sys.stdin):
        if request["method"] == "dispatch":
            result = session.dispatch(request["params"]["event"]).to_dict()
        else:
            result = {"env_script": session.env_script()}
        for ended in session.take_background():
            print(json.dumps({"params": {"notice": "background", "result": ended.to_dict()}}))
        print(json.dumps({"id": request["id"], "result": result}), flush=True)
