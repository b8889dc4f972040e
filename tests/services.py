"""PostgreSQL and Redis servers of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg
import redis

from tests.support import wait_until

SEARCHED = os.pathsep.join(
    [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1]), os.environ["PATH"]]
)


def missing():
    return [name for name in ("initdb", "redis-server") if not shutil.which(name, path=SEARCHED)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, *, is_durable=False):
        self.folder, self.port, self.numbers = (
            tempfile.mkdtemp(prefix="skillreview-pg-"),
            free_port(),
            count(),
        )
        self.user = "postgres" if os.geteuid() == 0 else None  # it will not run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self.options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={'on' if is_durable else 'off'}"
        self._run(
            "initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"
        )
        self.start()

    def _run(self, program, *arguments):
        command = [shutil.which(program, path=SEARCHED), "-D", self.folder, *arguments]
        subprocess.run(
            command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", self.options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def create(self, like=None):
        """Returns the URL of a new database: an empty one, or a copy."""
        name = f"db{next(self.numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(
                f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2] if like else 'template0'}"
            )
        return self.url(name)


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def stop(self):
        self.process.kill()
        self.process.wait()
