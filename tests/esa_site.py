"""The real product beside an esa stand-in, with its web server and its worker apart."""

import itertools

import httpx2

from tests import task_wire
from tests.esa_stand_in import TEAM, TOKEN, WEBHOOK_SECRET
from tests.servers import wait_for


def esa_env(esa):
    return {"ESA_API_URL": esa.url, "ESA_API_TOKEN": TOKEN, "ESA_WEBHOOK_SECRET": WEBHOOK_SECRET}


class Site:
    def __init__(self, product, esa, *, asgi=False):
        self.product, self.esa = product, esa
        self._numbers = itertools.count(1)
        self.http = httpx2.Client(timeout=60, trust_env=False)
        self.web = product.serve(only=["web"], asgi=asgi)
        self.token = product.token(product.user("manager", "Manager"))
        self.start_worker()

    def start_worker(self):
        self.worker = self.product.serve("--no-migrate", only=["worker"])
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
        answer = self.http.post((web or self.web).mcp_url, headers=headers, json=body).json()
        assert "result" in answer, answer
        return answer["result"]

    def call(self, name, arguments, **options):
        return self.ask("tools/call", {"name": name, "arguments": arguments}, **options)

    def apply(self, name, arguments, **options):
        code = self.call(name, arguments, **options)["structuredContent"]["confirmation"]
        return self.call(name, arguments | {"confirmation": code}, **options)["structuredContent"]

    def get_post(self, number, **options):
        return self.call("get_esa_post", {"team_name": TEAM, "post_number": number}, **options)

    def finished_task(self, task, **options):
        def finished():
            state = self.ask("tasks/get", {"taskId": task["taskId"]}, tasks=True, **options)
            return state["status"] != "working" and state

        return wait_for(finished, "the task to end")
