"""What limits `flood` and `provider`: where the CPU time goes, and what a client with no other work would reach."""

import os
import socket
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from tests import services
from tests.e2e.faults import connect
from tests.peers.smtp import EXTENSIONS, SmtpPeer
from tools.benchmark.load import BUSY, Figures, Workload, scaled
from tools.benchmark.systems import Postroom, cpu_seconds

_CONNECTIONS = 3
_CONTENT = b"Subject: Order\r\n\r\n" + (b"x" * 76 + b"\r\n") * 50
_TRANSACTION = b"MAIL FROM:<a@example.com>\r\nRCPT TO:<b@example.net>\r\nBDAT %d LAST\r\n%s" % (len(_CONTENT), _CONTENT)
_REPLIES = 3
_ROLES = {"worker submit": "send", "worker notify": "notify", "scheduler": "scheduler"}


def flood_cpu(system: type[Postroom], scale: float) -> Figures:
    """The flood's CPU time by process, and how busy the machine is meanwhile."""
    count = scaled(6000, scale)
    with system(**BUSY) as stack:
        workload = Workload(stack, warm_up=scaled(1000, scale))
        before = _seconds_by_part(stack)
        rate = workload.deliver(count)["messages/s"]
        used = {part: seconds - before[part] for part, seconds in _seconds_by_part(stack).items()}
    whole = used.pop("machine")
    used["PostgreSQL and the rest"] = whole - sum(used.values())
    most = (os.cpu_count() or 1) * count / whole
    costs = {f"ms: {part}": seconds * 1000 / count for part, seconds in used.items()}
    return costs | {"messages/s": rate, "messages/s if no core idled": most}


def _seconds_by_part(stack: Postroom) -> dict[str, float]:
    redis, *others = stack.pids()
    parts = {line["pid"]: _ROLES.get(line["role"]) for line in stack.logged("role_started")} | {redis: "Redis"}
    user, nice, kernel, _, _, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    seconds: dict[str, float] = defaultdict(float)
    for pid in (*others, redis):
        seconds[parts.get(pid) or "web"] += cpu_seconds(pid)
    seconds["client and peers"] = time.process_time()
    seconds["machine"] = (user + nice + kernel + sum(interrupts)) / os.sysconf("SC_CLK_TCK")
    return seconds


def provider_floor(system: type[Postroom], scale: float) -> Figures:
    """`provider` without Postroom: each connection writes a mail and reads the reply, with or without a commit."""
    each = scaled(100, scale)
    with system() as stack, SmtpPeer(rtt=0.03, extensions=(*EXTENSIONS, "CHUNKING")) as relay:
        stack.stop()
        with closing(connect(stack)) as database:
            database.execute("CREATE TABLE sent (number INTEGER)")

        def rate(*, commits: bool) -> float:
            with ThreadPoolExecutor(_CONNECTIONS) as threads:
                send = partial(_send, stack, relay, commits=commits)
                return _CONNECTIONS * each / max(threads.map(send, [each] * _CONNECTIONS))

        return {"messages/s": rate(commits=False), "messages/s with a commit": rate(commits=True)}


def _send(stack: Postroom, relay: SmtpPeer, mails: int, *, commits: bool) -> float:
    """Gives the seconds that it took."""
    with (
        closing(connect(stack)) as database,
        socket.create_connection(("127.0.0.1", relay.port)) as connection,
        connection.makefile("rb") as replies,
    ):
        if not services.POSTGRES:
            database.execute("PRAGMA synchronous = FULL")
        replies.readline()
        began = time.monotonic()
        for number in range(mails):
            connection.sendall(_TRANSACTION)
            assert [replies.readline()[:3] for _ in range(_REPLIES)] == [b"250"] * _REPLIES
            if commits:
                database.execute(f"INSERT INTO sent VALUES ({number})")
        return time.monotonic() - began
