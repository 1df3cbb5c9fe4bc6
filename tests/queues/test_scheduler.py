"""The scheduler, and Redis at its worst."""

from concurrent.futures import ThreadPoolExecutor

import django_rq
import pytest
from django.db import OperationalError

from core import clock, db
from queues import actions, destinations
from queues.db_outage import TIME_TO_RENEW
from queues.jobs import LEASE, Retry
from queues.rq import broker
from queues.scheduler import loop
from queues.scheduler.housekeeping import PeriodicTask
from tests.queues.lab import LAB, HandWorker, raising


def job_keys():
    """Whatever Redis holds about jobs."""
    keys = {key.decode() for key in broker.connection().keys("*")} - {
        "rq:queues",
        "postroom:filled",
        "postroom:due-soon",
    }
    return {key for key in keys if "_instance:" not in key}


def queued():
    return django_rq.get_queue(LAB).job_ids


def test_a_job_is_released_at_its_millisecond_and_not_before(lab, monkeypatch):
    due = clock.now() // 1000 * 1000 + 60_789
    lab.add("a", run_at=due)
    timer = django_rq.get_scheduler(LAB)
    for now, state, in_redis in ((due - 1, "delayed", []), (due, "waiting", ["a"])):
        monkeypatch.setattr(clock, "now", lambda now=now: now)
        timer.enqueue_jobs()
        assert (lab.job("a").state, queued()) == (state, in_redis)


@pytest.mark.parametrize(("due_in", "seconds"), [(None, 0.5), (60_000, 0.5), (320, 0.32), (1, 0.02)])
def test_it_rests_until_the_next_job_is_due(lab, monkeypatch, due_in, seconds):
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    if due_in:
        lab.add("a", run_at=now + due_in)
    timer = django_rq.get_scheduler(LAB)
    timer.enqueue_jobs()
    assert timer.seconds_to_sleep() == pytest.approx(seconds, abs=0.001)


def test_it_is_woken_only_for_a_job_that_is_due_before_it_would_wake(lab, monkeypatch):
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    monkeypatch.setattr(broker, "_BLOCK_SECONDS", 0.01)
    woken = []
    for due_in in (broker.LONGEST_SLEEP, 300, 400, 200):
        lab.add(str(due_in), run_at=now + due_in)
        woken.append(broker.wait_for_earlier_job())
    assert woken == [False, True, False, True]


def test_rq_s_queue_follows_a_busy_worker_that_takes_jobs_from_all_over_it(lab):
    for destination in "abc":
        lab.add(*(f"{destination}{number:03}" for number in range(600)), destination=destination)
    lab.redeclare(concurrency=90)
    worker = HandWorker()
    while worker.cycle():
        waiting = {job_id for job_id, state in lab.states().items() if state == "waiting"}
        assert waiting <= set(queued()) and len(queued()) <= len(waiting) + 600
        for job_id in [*worker.running]:
            worker.end(job_id)
    assert (lab.states(), job_keys()) == ({}, set())


def test_a_restart_of_redis_between_two_calls_is_no_outage(lab, redis_server):
    lab.add("a")
    redis_server.kill()
    redis_server.start()
    lab.add("b")
    assert (broker.is_away(), queued()) == (False, ["b"])


def test_a_wrong_time_in_redis_releases_nothing(lab):
    lab.add("a", run_at=clock.now() + clock.HOUR)
    broker.place([("a", LAB, broker.SCHEDULED, 1)])
    lab.app.schedule()
    assert [job.id for job in django_rq.get_scheduler(LAB).get_jobs()] == ["a"]
    assert lab.states() == {"a": "delayed"}


def test_several_schedulers_release_each_job_once(lab, logged):
    job_ids = [f"{n:04}" for n in range(1200)]
    lab.add(*job_ids, run_at=clock.now() + clock.HOUR)
    lab.app.advance(clock.HOUR)

    def schedule(_):
        lab.app.schedule()
        db.disconnect()

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(schedule, range(3)))
    assert sorted(line["jobId"] for line in logged if line["msg"] == "job_due") == job_ids
    assert lab.app.counts(LAB) == {"waiting": 1200}


def test_a_flushed_redis_is_rebuilt_and_then_left_alone(lab, monkeypatch):
    job_ids = [f"{n:04}" for n in range(1100)]
    lab.add(*job_ids)
    lab.add("later", run_at=clock.now() + clock.HOUR)
    broker.connection().flushall()
    timer = django_rq.get_scheduler(LAB)
    monkeypatch.setattr(loop, "REBUILD_SECONDS", 60)
    timer.tick()
    assert queued() == job_ids
    assert [job.id for job in timer.get_jobs()] == ["later"]
    lab.app.advance(clock.SECOND)
    timer.tick()
    assert queued() == job_ids


def test_jobs_that_have_ended_leave_nothing_in_redis(lab):
    lab.handler = raising(Retry("E", "no"))
    destinations.set_paused(LAB, "x", paused=True)
    lab.add("aside", destination="x")
    lab.add("parent", has_children=True)
    lab.add("child", parent="parent")
    lab.app.run_until_idle()
    actions.delete(lab.job("aside"))
    assert job_keys() == set()


def test_what_redis_missed_hearing_of_is_cleared_out(lab, monkeypatch):
    destinations.set_paused(LAB, "x", paused=True)
    lab.add("aside", destination="x")
    lab.add("parent", has_children=True)
    lab.work()
    with monkeypatch.context() as deaf:
        deaf.setattr(broker, "attempt", lambda call: None)
        actions.delete_ids(LAB, ["aside", "parent"], actions.NOT_ACTIVE)
    assert job_keys()
    lab.app.schedule()
    assert job_keys() == set()


def test_a_housekeeping_task_that_raises_does_not_stop_the_others(lab, monkeypatch, logged):
    done = []
    tasks = [PeriodicTask("Raise", 1, raising(ValueError())), PeriodicTask("Note", 1, lambda: done.append(1))]
    monkeypatch.setattr("queues.scheduler.housekeeping.HOUSEKEEPING", {task.id: task for task in tasks})
    lab.app.schedule()
    assert done == [1]
    assert [line["msg"] for line in logged] == ["housekeeping_failed"]


def run_one_now_and_one_later(lab):
    lab.add("now")
    lab.add("later", run_at=clock.now() + clock.HOUR)
    lab.app.schedule()
    lab.app.run_until_idle()
    return lab.ran


def test_jobs_run_while_redis_is_away(lab, redis_server, logged):
    redis_server.kill()
    assert run_one_now_and_one_later(lab) == ["now", "later"]
    assert [line["msg"] for line in logged].count("redis_away") == 1


def test_jobs_run_while_redis_is_full(lab, redis_server):
    broker.connection().config_set("maxmemory", 1)
    try:
        assert run_one_now_and_one_later(lab) == ["now", "later"]
        assert broker.is_away()
    finally:
        broker.connection().config_set("maxmemory", 0)


def test_after_a_long_outage_live_workers_get_time_to_renew_their_leases(lab, monkeypatch):
    lab.add("live", "dead")
    worker = HandWorker()
    [live] = worker.cycle()
    [dead] = lab.claim(worker="w2")
    timer = django_rq.get_scheduler(LAB)
    with monkeypatch.context() as away:
        away.setattr(db, "_cursor", raising(OperationalError("away")))
        timer.tick()
    lab.app.advance(2 * LEASE)
    timer.tick()
    assert lab.states() == {live: "active", dead.id: "active"}
    worker.dispatcher.renew_leases()
    lab.app.advance(TIME_TO_RENEW)
    timer.tick()
    assert lab.states() == {live: "active", dead.id: "waiting"}


def test_a_task_that_the_database_always_refuses_does_not_starve_the_others(lab, monkeypatch):
    def time_out():
        raise OperationalError("canceling statement due to statement timeout")

    ran = []
    tasks = [PeriodicTask("Slow", clock.SECOND, time_out), PeriodicTask("Quick", clock.SECOND, lambda: ran.append(1))]
    monkeypatch.setattr("queues.scheduler.housekeeping.HOUSEKEEPING", {task.id: task for task in tasks})
    scheduler = django_rq.get_scheduler(LAB)
    for _ in range(2):
        scheduler.tick()
    assert ran == [1]
