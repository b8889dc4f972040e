"""A server and workers, each with a data folder of its own, that share only what a team's would."""

import json
import os
import re
import subprocess
from datetime import UTC, datetime

import httpx2
import psycopg

from tests.support import COMMAND, finish, start, wait_until

PASSWORD = "correct horse 电池"


class Visitor(httpx2.Client):
    """Someone with a browser, less the scripts."""

    def __init__(self, site):
        super().__init__(base_url=site, follow_redirects=True, trust_env=False, timeout=60)

    def read(self, url):
        page = self.get(url)
        self.token = next(iter(re.findall(r'csrfmiddlewaretoken" value="(\w+)', page.text)), "")
        return page

    def submit(self, url, **form):
        return self.post(url, data=form | {"csrfmiddlewaretoken": self.token})

    def join(self, link, name):
        self.read(link)
        self.root = str(
            self.submit(link, name=name, new_password1=PASSWORD, new_password2=PASSWORD).url
        )
        self.read(self.root)
        return self

    def decide(self, round, verdict, seen_at=None):
        return self.submit(
            f"{self.root}decide/",
            round=round,
            verdict=verdict,
            reason="Checked",
            seen_at=seen_at or datetime.now(UTC).isoformat(),
        )


class Cluster:
    def __init__(self, folder, database, broker, **more):
        self.folder, self.database, self.processes, self.visitors = folder, database, [], []
        self.shared = {"DATABASE_URL": database, "CELERY_BROKER_URL": broker} | more

    def environment(self, machine):
        return self.shared | {"SKILLREVIEW_HOME": str(self.folder / machine)}

    def run(self, *arguments):
        return finish(start(*arguments, **self.environment("web")))

    def launch(self, machine, *arguments, **more):
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [*COMMAND, *arguments, "--json"],
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | self.environment(machine) | more,
            )
        self.processes.append(process)
        process.said = json.loads(process.stdout.readline())
        return process

    def serve(self):
        link = self.launch("web", "serve", "--port", "0", "--no-browser").said["link"]
        self.site = link.partition("/sign-in")[0]
        self.owner = self.visitor()
        self.owner.read(link)

    def worker(self, machine, *options, **more):
        return self.launch(machine, "worker", *options, **more)

    def visitor(self):
        self.visitors.append(Visitor(self.site))
        return self.visitors[-1]

    def reviewer(self, name, slug="skills"):
        page = self.owner.submit(
            f"/r/{slug}/settings/people/", email=f"{name}@example.invalid", role=2
        )
        return self.visitor().join(re.search(r'class="secret">(.*?)<', page.text)[1], name)

    def column(self, query):
        with psycopg.connect(self.database) as connection:
            return [row[0] for row in connection.execute(query)]

    def key(self, commit):
        query = f"SELECT key FROM skillreview_round WHERE commit = '{commit}'"
        wait_until(lambda: self.column(query), 40)
        return self.column(query)[0]

    def settle(self, seconds=40):
        wait_until(
            lambda: not self.column("SELECT 1 FROM skillreview_landing WHERE status = 'pending'"),
            seconds,
        )

    def close(self):
        for visitor in self.visitors:
            visitor.close()
        for process in self.processes:
            process.kill()
            process.communicate()
