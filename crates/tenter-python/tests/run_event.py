"""`tenter run --json` over the Python package, for the conformance suite to call."""

import argparse
import json
import sys

import tenter

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["run"])
parser.add_argument("--json", action="store_true")
parser.add_argument("--managed-dir", required=True)
parser.add_argument("--settings")
parser.add_argument("--setting-sources")
parser.add_argument("--permission-mode")
parser.add_argument("--plugin-dir", action="append", dest="plugin_dirs")
parser.add_argument("--mcp-config", action="append", dest="mcp_configs")
options = {name: value for name, value in vars(parser.parse_args()).items() if value is not None}
del options["command"], options["json"]

with tenter.Session(".", trusted=True, dry=True, watch=False, **options) as session:
    outcome = session.dispatch(json.load(sys.stdin))
    session.wait_background(timeout=0.5)
    background = [result.to_dict() for result in session.take_background()]
    print(json.dumps({**outcome.to_dict(), "background": background}))
