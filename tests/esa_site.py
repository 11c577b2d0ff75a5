"""The real product beside an esa stand-in, with its web server and its worker apart."""

import itertools

import httpx2

from tests import task_wire
from tests.esa_stand_in import TEAM, TOKEN, WEBHOOK_SECRET
from tests.servers import free_port, wait_for


def esa_env(esa):
    return {
        "ESA_API_URL": esa.url,
        "ESA_API_TOKEN": TOKEN,
        "ESA_WEBHOOK_SECRET": WEBHOOK_SECRET,
        # A hang lasts until it is released, however slow the machine.
        "ESA_TIMEOUT": "300",
        "MCP_JOB_LEASE_SECONDS": "3",
        "MCP_RATE_LIMIT": "1000000/min",
    }


class Site:
    def __init__(self, product, esa, *, asgi=False):
        self.product, self.esa, self.asgi = product, esa, asgi
        self._numbers = itertools.count(1)
        self.http = httpx2.Client(
            timeout=60, trust_env=False, limits=httpx2.Limits(max_connections=None)
        )
        self.web = product.serve(only=["web"], asgi=asgi)
        self.public_url = self.web.url
        self.token = product.token(product.user("manager", "Manager"))
        self.start_worker()

    def another_web(self, **env):
        env["PUBLIC_URL"] = self.public_url
        return self.product.serve(
            "--no-migrate", only=["web"], asgi=self.asgi, port=free_port(), env=env
        )

    def another_worker(self, **env):
        return self.product.serve("--no-migrate", only=["worker"], env=env)

    def start_worker(self, **env):
        self.worker = self.another_worker(**env)
        number = self.new_post()
        wait_for(lambda: not self.get_post(number).get("isError"), "a worker")

    def new_post(self, **fields):
        number = next(self._numbers)
        self.esa.write(number, **fields)
        return number

    def requests_for(self, number):
        return self.esa.requests.count(f"/v1/teams/{TEAM}/posts/{number}")

    def ask(self, method, params, *, web=None, **options):
        headers, body = task_wire.request(self.token, method, params, **options)

        def post():
            # A burst on a slow machine fills the cap on calls in flight, and a host tries again.
            response = self.http.post((web or self.web).mcp_url, headers=headers, json=body)
            return "The server is busy" not in response.text and response

        answer = wait_for(post, "a place among the calls in flight").json()
        assert "result" in answer, answer
        return answer["result"]

    def call(self, name, arguments, **options):
        return self.ask("tools/call", {"name": name, "arguments": arguments}, **options)

    def apply(self, name, arguments, **options):
        preview = self.call(name, arguments, **options)
        assert not preview["isError"], preview
        code = preview["structuredContent"]["confirmation"]
        return self.call(name, arguments | {"confirmation": code}, **options)["structuredContent"]

    def get_post(self, number, **options):
        return self.call("get_esa_post", {"team_name": TEAM, "post_number": number}, **options)

    def finished_task(self, task, **options):
        def finished():
            state = self.ask("tasks/get", {"taskId": task["taskId"]}, tasks=True, **options)
            return state["status"] != "working" and state

        return wait_for(finished, "the task to end")
