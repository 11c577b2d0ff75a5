"""The person in an OAuth flow, for the SDK's `BrowserAuth(open_url=person.open_url)`."""

import asyncio
import re

import httpx2


class Person:
    """Signs in and approves, as a browser without scripts would."""

    def __init__(self, name, password, **client_options):
        self.approvals = 0
        self._credentials = {"username": name, "password": password}
        self._options = {"follow_redirects": True, "trust_env": False, **client_options}
        self._visits = []

    async def open_url(self, url):
        self._visits.append(asyncio.create_task(self._approve(url)))

    def attend(self, steps):
        """Run the coroutine function `steps` with this person at hand, and return its result."""

        async def main():
            async with asyncio.timeout(90):
                result = await steps()
                await asyncio.gather(*self._visits)
                return result

        return asyncio.run(main())

    async def _approve(self, url):
        async with httpx2.AsyncClient(timeout=60, **self._options) as web:
            page = await web.get(url)
            for form in self._credentials, {"allow": "1"}:
                csrf = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
                self.approvals += "allow" in form
                page = await web.post(
                    page.url,
                    data=form | {"csrfmiddlewaretoken": csrf},
                    headers={"Origin": f"{page.url.scheme}://{page.url.netloc.decode()}"},
                )
