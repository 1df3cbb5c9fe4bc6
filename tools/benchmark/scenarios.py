"""Every scenario, with the systems that it can measure.

A scenario is a function of a system's class and the scale, which returns figures by name. Its docstring is its title.
"""

from collections.abc import Callable
from typing import Any

from tools.benchmark import (
    api_accounts,
    bounds,
    comparison,
    exports,
    fairness,
    long_running,
    mailboxes,
    merges,
    scaling,
    vector_search,
    volume,
)
from tools.benchmark.load import Figures
from tools.benchmark.systems import Baseline, Postroom, System

Scenario = Callable[[Any, float], Figures]

BOTH, POSTROOM_ONLY = (Postroom, Baseline), (Postroom,)

SCENARIOS: dict[Scenario, tuple[type[System], ...]] = {
    comparison.flood: BOTH,
    comparison.defaults: BOTH,
    comparison.provider: BOTH,
    comparison.quiet: BOTH,
    comparison.neighbour: BOTH,
    bounds.flood_cpu: POSTROOM_ONLY,
    bounds.provider_floor: POSTROOM_ONLY,
    fairness.turns: POSTROOM_ONLY,
    fairness.claims: POSTROOM_ONLY,
    fairness.hanging: POSTROOM_ONLY,
    fairness.hanging_relays: POSTROOM_ONLY,
    fairness.hanging_receivers: POSTROOM_ONLY,
    scaling.accounts: POSTROOM_ONLY,
    scaling.workers: POSTROOM_ONLY,
    volume.backlog: POSTROOM_ONLY,
    volume.board: POSTROOM_ONLY,
    merges.merge: POSTROOM_ONLY,
    merges.merge_flood: POSTROOM_ONLY,
    merges.merge_disk: POSTROOM_ONLY,
    exports.export: POSTROOM_ONLY,
    long_running.idle: POSTROOM_ONLY,
    long_running.growth: POSTROOM_ONLY,
    long_running.disk: POSTROOM_ONLY,
    mailboxes.arrival: POSTROOM_ONLY,
    mailboxes.listening: POSTROOM_ONLY,
    mailboxes.folder: POSTROOM_ONLY,
    mailboxes.resync: POSTROOM_ONLY,
    api_accounts.gmail_idle: POSTROOM_ONLY,
    api_accounts.graph_idle: POSTROOM_ONLY,
    vector_search.vectors: POSTROOM_ONLY,
}
