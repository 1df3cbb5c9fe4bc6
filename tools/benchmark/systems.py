"""What is measured: Postroom, or the baseline. Keyword arguments become its environment, and `with` runs it."""

import os
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Self

from tests import services
from tests.client import Client
from tests.peers.base import until
from tests.stack import Stack, family


class System(Client, ABC):
    folder: Path

    @abstractmethod
    def __init__(self, **env: object) -> None: ...

    @abstractmethod
    def start(self) -> object: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def pids(self) -> list[int]:
        """The processes whose CPU time and memory count."""

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException as error:
            self.__exit__(type(error))
            raise
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close()
        if failure and issubclass(failure, Exception) and (self.folder / "log").exists():
            print(*(self.folder / "log").read_text(errors="replace").splitlines()[-15:], sep="\n", file=sys.stderr)
        shutil.rmtree(self.folder, ignore_errors=True)

    def usage(self) -> tuple[float, float]:
        """CPU seconds so far and proportional memory in MB, Redis included, PostgreSQL not."""
        seconds, kilobytes = 0.0, 0
        for pid in self.pids():
            with suppress(OSError, IndexError):
                seconds += cpu_seconds(pid)
                kilobytes += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        return seconds, kilobytes / 1024


def cpu_seconds(pid: int) -> float:
    """With those of its children that have ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


class Postroom(Stack, System):
    """`serve`, on SQLite, or in a database of its own on DATABASE_URL's server."""

    def __init__(self, **env: object) -> None:
        super().__init__(Path(tempfile.mkdtemp(prefix="postroom-benchmark-")), **env)

    def pids(self) -> list[int]:
        assert self.redis.process
        return [self.redis.process.pid, *(pid for process in self.processes for pid in family(process))]

    def stop(self) -> None:
        """Until the next `start`. Redis goes on."""
        while self.processes:
            self.processes[-1].terminate()
            until(lambda: not family(self.processes[-1]), 60, "every role has stopped")
            self.processes.pop().wait()


class Baseline(System):
    """Three Node processes, and a Redis that syncs its log every second."""

    token = "baseline"

    def __init__(self, **env: object) -> None:
        self.home = install_baseline()
        self.folder = Path(tempfile.mkdtemp(prefix="postroom-benchmark-"))
        self.port, self.redis_port = services.free_port(), services.free_port()
        self.processes: list[subprocess.Popen[bytes]] = []
        self._exits = ExitStack()
        env |= {"EENGINE_PORT": self.port, "EENGINE_REDIS": f"redis://127.0.0.1:{self.redis_port}/0"}
        self.env = services.clean_environment() | {"BASELINE_TOKEN": self.token}
        self.env |= {name: str(value) for name, value in env.items()}

    def start(self) -> None:
        where = ("--bind", "127.0.0.1", "--port", str(self.redis_port), "--dir", self.folder)
        self._spawn("redis-server", *where, "--save", "", "--appendonly", "yes", "--appendfsync", "everysec")
        until(lambda: services.listening(self.redis_port), 10, "Redis listens")
        for role in ("api", "submit", "notify"):
            self._spawn("node", "server.mjs", role)
        until(self._healthy, 60, "GET /health answers 200")

    def close(self) -> None:
        self._exits.close()

    def pids(self) -> list[int]:
        return [process.pid for process in self.processes]

    def _spawn(self, *command: str | Path) -> None:
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                command, cwd=self.home, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._exits.enter_context(process)
        self._exits.callback(process.kill)
        self.processes.append(process)

    def _healthy(self) -> bool:
        assert all(process.poll() is None for process in self.processes), "the baseline exited while starting"
        with suppress(OSError, HTTPException):
            return bool(self.call("GET", "/health").status == 200)
        return False


def install_baseline() -> Path:
    """Into the virtual environment, so that the checkout gets no node_modules. Returns the folder."""
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit("The baseline needs Node 20.18 or newer, with npm. Install them, or add --only postroom.")
    source, home = Path(__file__).with_name("baseline"), Path(sys.prefix, "baseline")
    shutil.copytree(source, home, dirs_exist_ok=True)
    pins, installed = (source / "package.json").read_text(), home / "installed.json"
    if not installed.exists() or installed.read_text() != pins:
        if subprocess.run(["npm", "install", "--loglevel", "error"], cwd=home, stdout=sys.stderr).returncode:
            sys.exit("npm could not install the baseline. Fix what it reports above, or add --only postroom.")
        installed.write_text(pins)
    return home
