"""Runs schemathesis against a seeded installation: `python -m tests.fuzz.api [--postgres] ST [its options]`.

ST is the path of schemathesis's `st`. Generated requests name hosts that Postroom then connects to,
so everything runs in a network namespace that has only loopback, with a resolver that knows no name. That needs root.
"""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests import services
from tests.fuzz.seeding import seed
from tests.peers.dns import DnsPeer
from tests.postgres import PostgresServer
from tests.stack import Stack

CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"
#: 502 to 504 say that a mail server failed, which generated settings and time limits bring about.
_CONFIGURATION = '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", 502, 503, 504]'
_REPOINTS = re.compile(
    r"POST /v1/(settings|account|gateway)$|PUT /v1/(account/\{account\}|gateway/.*|oauth2/.*|settings/.*)$"
)
_OF_A_MAILBOX = re.compile(r"/v1/account/\{account\}/(message|mailbox|attachment|text|search)")
#: In a body, these take any text, so real values would only make the input tamer.
_FREE_TEXT = ("html", "name", "text")
#: Ends the name of a schema's copy for requests. Replies are checked against the original.
_COPY = "WithValues"
STAGES = 4


def stage_of(method, path):
    """Requests that would cut the seeded things off from their peers come late, and those that delete them last."""
    if (method, path) == ("delete", "/v1/account/{account}"):
        return 3
    if method == "delete" or path.endswith(("/delete", "/move", "/flush", "/erase")):
        return 2
    return 1 if _REPOINTS.match(f"{method.upper()} {path}") else 0


def with_values(real, schema, is_pinned, name="", is_parameter=False):
    """A copy of a part of the OpenAPI document. A field named in `real` has one of those values: always, or often."""
    if isinstance(schema, list):
        return [with_values(real, item, is_pinned) for item in schema]
    if not isinstance(schema, dict):
        return f"{schema}{_COPY}" if str(schema).startswith("#/components/schemas/") else schema

    def field_under(key):
        if key == "schema" and "in" in schema:
            return schema["name"], True
        return (name, is_parameter) if key == "items" else (key, False)

    copy = {key: with_values(real, value, is_pinned, *field_under(key)) for key, value in schema.items()}
    if not real.get(name):
        return copy
    kind = "object" if isinstance(real[name][0], dict) else "string"
    if not any(choice.get("type", "object") == kind for choice in copy.get("anyOf", [copy])):
        return copy
    values = {"type": kind, "enum": real[name]}
    return values if is_pinned and (is_parameter or name not in _FREE_TEXT) else {"anyOf": [values, copy]}


def document_for(stage, document, real, is_pinned):
    paths = {}
    for path, operations in document["paths"].items():
        own = real | {"id": real.get(path.split("/")[2], ["none"])}
        for method, operation in operations.items():
            if stage_of(method, path) == stage:
                paths.setdefault(path, {})[method] = with_values(own, operation, is_pinned) | {
                    "responses": operation["responses"]
                }
    schemas = document["components"]["schemas"]
    copies = {f"{name}{_COPY}": with_values(real, schema, is_pinned) for name, schema in schemas.items()}
    return document | {"paths": paths, "components": document["components"] | {"schemas": schemas | copies}}


def passes(document, real, mailboxes):
    """The mode and the document of each run. A message's id fits only its own account, so each mailbox has a run."""
    paths = {path: operations for path, operations in document["paths"].items() if _OF_A_MAILBOX.match(path)}
    for stage in range(STAGES):
        for mailbox in mailboxes:
            yield "positive", document_for(stage, document | {"paths": paths}, real | mailbox, is_pinned=True)
        for mode in ("positive", "all"):
            yield mode, document_for(stage, document, real, is_pinned=mode == "positive")


def fuzz(stack, real, mailboxes, program, options):
    """Whether every check passed. Each stage runs with valid input about real things, and then with any input.

    No stage both lists tokens and deletes them, so ours survives.
    """
    (stack.folder / "schemathesis.toml").write_text(_CONFIGURATION)
    document, passed = stack.get("/openapi.json"), True
    for operation in (one for operations in document["paths"].values() for one in operations.values()):
        # It describes the whole stream, but schemathesis would check each event against it.
        operation["responses"].get("200", {}).get("content", {}).get("text/event-stream", {}).pop("schema", None)
    for number, (mode, part) in enumerate(passes(document, real, mailboxes)):
        if not part["paths"]:
            continue
        file = stack.folder / f"pass-{number}.json"
        file.write_text(json.dumps(part))
        command = [program, "run", file, "--url", f"http://127.0.0.1:{stack.port}", "--checks", CHECKS, "--mode", mode]
        command += ["--header", f"Authorization: Bearer {stack.token}", "--phases", "coverage,fuzzing"]
        command += ["--suppress-health-check", "all", "--warnings", "off", "--continue-on-failure", "--no-shrink"]
        run = subprocess.run([*command, *options], cwd=stack.folder, env=stack.env | {"no_proxy": "*"})
        passed &= run.returncode == 0
    return passed


def never_accepted(stack):
    """The routes that were tried and always refused. They need more sample data, or more examples."""
    families = text_string_to_metric_families(stack.get("/metrics").decode())
    calls = [sample.labels for family in families if family.name == "api_call" for sample in family.samples]
    tried = {(call["route"], call["method"]) for call in calls if call["statusCode"] != "405"}
    return sorted(tried - {(call["route"], call["method"]) for call in calls if call["statusCode"] < "300"})


def crashes(stack):
    """The ends of the tracebacks in the log, counted. A job can crash long after its request was answered."""
    entries = [json.loads(line) for line in stack.log.read_text().split("\n") if line.startswith("{")]
    return Counter(f"{entry['msg']}\n{entry['stack'][-1500:]}" for entry in entries if entry.get("stack"))


def system_resolver(folder):
    """A stand-in that also answers `getaddrinfo`. Only this mount namespace sees the new resolv.conf."""
    (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    subprocess.run(["mount", "--bind", folder / "resolv.conf", "/etc/resolv.conf"], check=True)
    return DnsPeer(port=53)


def main(arguments):
    with ExitStack() as exits:
        if arguments[0] == "--postgres":
            services.POSTGRES, arguments = exits.enter_context(PostgresServer()).url, arguments[1:]
        else:
            services.POSTGRES = None
        stack = Stack(Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="postroom-fuzz-"))))
        exits.callback(stack.close)
        stack.env["POSTROOM_DNS_SERVERS"] = f"127.0.0.1:{exits.enter_context(system_resolver(stack.folder)).port}"
        stack.env["POSTROOM_AUTOCONFIG_DATABASE"] = "off"
        stack.start()
        passed = fuzz(stack, *seed(stack, exits), Path(arguments[0]).absolute(), arguments[1:])
        for route, method in never_accepted(stack):
            print(f"Never accepted: {method.upper()} {route}")
        found = crashes(stack)
        for crash, count in found.items():
            print(f"{count} x {crash}")
        return 0 if passed and not found else 1


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if sys.argv[1] != "--inside":
        os.execvp(
            "unshare", ["unshare", "--net", "--mount", sys.executable, "-m", __spec__.name, "--inside", *sys.argv[1:]]
        )
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The network namespace has more than loopback.")
    if Path("/proc/self/ns/mnt").samefile(f"/proc/{os.getppid()}/ns/mnt"):
        sys.exit("The mount namespace is not a new one.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the servers would outlive the run
    sys.exit(main(sys.argv[2:]))
