"""The Postroom under test: `serve` with two workers, and a Redis and a database of its own."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from random import Random
from typing import Any, Self

from tests import services
from tests.client import Client
from tests.peers.base import until
from tests.postgres import PostgresServer
from tests.stack import MANAGE

#: Whatever makes no progress for this many seconds is a finding.
TIMEOUT = 60
WEBHOOK_TIMEOUT = 8
_INTERNAL_ERRORS = "role_crashed|request_failed|worker_turn_failed|job_outcome_not_recorded|housekeeping_failed"
_NOTABLE = re.compile(rf'"msg":"(role_started|role_died|{_INTERNAL_ERRORS})"'.encode())


class Installation(Client):
    """Use it with `with`. Only processes in the sessions that it started are ever signalled."""

    def __init__(self, folder: Path, *, on_postgres: bool) -> None:
        self.folder = folder
        self.port, self.smtp_port = services.free_port(), services.free_port()
        self.redis = services.RedisServer()
        self.postgres = PostgresServer() if on_postgres else None
        self._supervisor: subprocess.Popen[bytes] | None = None
        self.up = threading.Event()
        self.losses: list[tuple[int, float]] = []
        self.freezes: list[tuple[int, float]] = []
        self.switched_off: list[tuple[float, float]] = []
        #: Hold it to keep webhooks on.
        self.webhook_switch = threading.Lock()
        self.kills: Counter[str] = Counter()
        self._sessions: set[int] = set()
        self._notable: list[dict[str, Any]] = []
        self._exits = ExitStack()
        self.env = services.clean_environment() | {
            "POSTROOM_DATA": str(folder / "data"),
            "EENGINE_PORT": str(self.port),
            "EENGINE_REDIS": self.redis.url,
            "EENGINE_SMTP_ENABLED": "true",
            "EENGINE_SMTP_PORT": str(self.smtp_port),
            "EENGINE_WORKERS": "1",
            "EENGINE_WORKERS_SUBMIT": "2",
            "EENGINE_WORKERS_WEBHOOKS": "2",
            "EENGINE_SUBMIT_QC": "16",
            "EENGINE_NOTIFY_QC": "16",
            "EENGINE_WEBHOOK_TIMEOUT": f"{WEBHOOK_TIMEOUT}s",
            "POSTROOM_GMAIL_POLL_INTERVAL": "1s",
            "POSTROOM_GRAPH_POLL_INTERVAL": "1s",
            "POSTROOM_GMAIL_UNITS": "1000000",
        }

    @property
    def supervisor(self) -> subprocess.Popen[bytes]:
        """The latest `serve` process."""
        assert self._supervisor, "serve has not been started"
        return self._supervisor

    def __enter__(self) -> Self:
        with ExitStack() as exits:
            if self.postgres:
                self.env["DATABASE_URL"] = exits.enter_context(self.postgres).url
            exits.callback(self.redis.kill)
            self.redis.start()
            # The log is a pipe, so that a limit on the size of files costs none of its lines.
            reader, self._log = os.pipe()
            copier = threading.Thread(target=self._keep_log, args=[reader], daemon=True)
            copier.start()
            exits.callback(copier.join, 5)
            exits.callback(os.close, self._log)
            exits.callback(self.crash)
            self.start()
            issue = [*MANAGE, "tokens", "issue"]
            self.token = subprocess.check_output(issue, cwd=self.folder, env=self.env, text=True).strip()
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def try_call(self, method: str, path: str, body: object = None) -> Any:
        """None unless the API answers with 200."""
        with suppress(OSError, HTTPException):
            reply = self.call(method, path, body)
            return reply.body if reply.status == 200 else None

    def insist(self, method: str, path: str, body: object = None) -> Any:
        """Repeat a request until the faults let it succeed."""
        give_up = time.monotonic() + TIMEOUT
        while (answer := self.try_call(method, path, body)) is None:
            assert time.monotonic() < give_up, f"{method} {path} did not succeed for {TIMEOUT} s"
            time.sleep(0.2)
        return answer

    @contextmanager
    def webhooks_off(self) -> Iterator[None]:
        with self.webhook_switch:
            began = time.time()
            try:
                self.insist("POST", "/v1/settings", {"webhooksEnabled": False})
                yield
            finally:
                self.insist("POST", "/v1/settings", {"webhooksEnabled": True})
                self.switched_off.append((began, time.time()))

    def _keep_log(self, reader: int) -> None:
        with os.fdopen(reader, "rb") as lines, (self.folder / "log").open("wb") as log:
            for line in lines:
                log.write(line)
                if _NOTABLE.search(line):
                    with suppress(ValueError):  # long lines of two processes can interleave
                        self._notable.append(json.loads(line))

    def _listening(self) -> list[bool]:
        return [services.listening(port) for port in (self.port, self.smtp_port)]

    def start(self) -> None:
        """As a service manager would: again and again, since `serve` does not start while the database is away."""
        until(lambda: not any(self._listening()), TIMEOUT, "no orphan keeps a port")
        until(self._try_to_start, TIMEOUT, "serve starts")
        self.up.set()

    def _try_to_start(self) -> bool:
        self._supervisor = serve = subprocess.Popen(
            [*MANAGE, "serve"],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )
        self._sessions.add(serve.pid)
        until(lambda: serve.poll() is not None or all(self._listening()), TIMEOUT, "serve listens")
        return serve.poll() is None

    def processes(self) -> dict[int, tuple[int, int]]:
        """The parent and the session of each live process, orphans included, by its id."""
        found, known = {}, set(self._sessions)
        for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):  # noqa: PTH208 (this is polled)
            with suppress(OSError):
                if os.getsid(pid) in self._sessions:
                    state, parent, _, session, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                    if state != "Z":
                        found[pid] = int(parent), int(session)
        # The id of a session that has ended may be reused by an unrelated process.
        self._sessions.difference_update(known - {session for _, session in found.values()})
        return found

    def pick(self, role: str, random: Random) -> list[int]:
        """The id of a process in this role, then those of its children. Waits for one to be running."""

        def running() -> list[list[int]]:
            if not self.up.wait(TIMEOUT):
                return []
            live = self.processes()
            started = {line["pid"] for line in self._lines("role_started") if line["role"].startswith(role)}
            return [
                [pid, *(child for child, (parent, _) in live.items() if parent == pid)]
                for pid in sorted(started & live.keys())
                if live[pid][0] == self.supervisor.pid
            ]

        return random.choice(until(running, TIMEOUT, f"the role {role} is running"))

    def send_signal(self, pids: list[int], number: int) -> None:
        for pid in pids:
            with suppress(ProcessLookupError):
                if os.getsid(pid) in self._sessions:
                    os.kill(pid, number)

    def interrupt(self, pids: list[int], number: int = signal.SIGKILL) -> None:
        """Signal processes so that they lose their claims, and record when."""
        self.send_signal(pids, number)
        losses = [(pid, time.time()) for pid in pids]
        self.losses += losses
        self.freezes += losses if number == signal.SIGSTOP else []

    def kill_role(self, role: str, random: Random) -> None:
        pid = random.choice(self.pick(role, random))
        self.kills[role] += 1
        self.interrupt([pid])

    def crash(self) -> None:
        self.up.clear()
        if self._supervisor:
            self.interrupt([self.supervisor.pid])  # first, or it would see its roles die
            while pids := list(self.processes()):
                self.interrupt(pids)
                time.sleep(0.01)
            self.supervisor.wait()

    def _lines(self, event: str) -> list[dict[str, Any]]:
        return [line for line in self._notable if line["msg"] == event]

    def problems(self) -> list[str]:
        """What the soak did not cause: deaths, orphans, and errors that Postroom's log puts down to itself."""
        deaths = Counter(line["role"].split()[0] for line in self._lines("role_died"))
        found = [f"the role {role} died {count} times by itself" for role, count in (deaths - self.kills).items()]
        errors = Counter((line["msg"], line["err"]) for line in self._notable if "err" in line)
        found += [f"{event} was logged {count} times: {error}" for (event, error), count in errors.items()]
        if self.supervisor.poll() is not None:
            found.append(f"the supervisor ended with {self.supervisor.returncode}")
        orphans = [pid for pid, (_, session) in self.processes().items() if session != self.supervisor.pid]
        return found + [f"process {pid} outlived its supervisor" for pid in orphans]
