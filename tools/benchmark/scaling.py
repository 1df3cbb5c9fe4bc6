"""Work that is spread over many accounts or workers."""

from concurrent.futures import ThreadPoolExecutor

from tests.peers.base import until
from tests.peers.smtp import SmtpPeer
from tools.benchmark.load import BUSY, TIMEOUT, Figures, Workload, pick, scaled, wait_for_events
from tools.benchmark.systems import Postroom


def accounts(system: type[Postroom], scale: float) -> Figures:
    """The flood, with one message from each of 10,000 accounts, each with a login of its own."""
    names = [f"shop{number}" for number in range(scaled(10_000, scale))]
    with system(**BUSY) as stack:
        workload = Workload(stack, warm_up=scaled(300, scale))
        usual = workload.deliver(scaled(2000, scale))["messages/s"]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda name: stack.add_account(name, workload.relay), names))
        wait_for_events(stack)
        figures = workload.deliver(len(names), accounts=names)
        again = workload.deliver(scaled(2000, scale), accounts=names)["messages/s"]
        usual = (usual + workload.deliver(scaled(2000, scale))["messages/s"]) / 2
    return pick(figures, "messages/s", "MB") | {
        "share of one account's rate": figures["messages/s"] / usual,
        "the share once they are cached": again / usual,
        "SMTP connections": workload.relay.most_open,
    }


def workers(system: type[Postroom], scale: float) -> Figures:
    """1, 2 and 4 workers with 4 connections each, to a relay 50 ms away: the limit is 40 messages/s a worker."""
    return {f"messages/s with {count}": _rate_with(system, count, scale) for count in (1, 2, 4)}


def _rate_with(system: type[Postroom], count: int, scale: float) -> float:
    with system(EENGINE_WORKERS_SUBMIT=count, EENGINE_SUBMIT_QC=4, EENGINE_NOTIFY_QC=16) as stack:
        until(lambda: len(stack.logged("worker_ready", name="submit")) == count, TIMEOUT, "the workers are ready")
        workload = Workload(stack, 8 * count, SmtpPeer(rtt=0.05))
        return workload.deliver(scaled(200 * count, scale), clients=8)["messages/s"]
