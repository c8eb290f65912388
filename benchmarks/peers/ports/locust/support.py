"""The Locust suite's support/pages.ts and support/server.ts."""

import re
import time


class StartForm:
    def __init__(self, page):
        self.users = page.locator("#user_count")
        self.spawn_rate = page.locator("#spawn_rate")
        self.submit = page.get_by_role("button", name="Start swarming")

    def start(self, users, spawn_rate):
        self.users.fill(str(users))
        self.spawn_rate.fill(str(spawn_rate))
        self.submit.click()


class Dashboard:
    def __init__(self, page):
        self.page = page

    @property
    def stop_button(self):
        return self.page.locator("a.stop-button")

    def row_order(self):
        return self.page.get_by_role("cell", name=re.compile(r"^\/\w+$")).all_inner_texts()

    def open_tab(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()


def poll(holds):
    """Stands for `expect.poll`, which Playwright for Python lacks."""
    deadline = time.monotonic() + 3
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def expect_state(api, form=None, **fields):
    def holds():
        state = api.get("/testing/state").json()
        return fields.items() <= state.items() and (form or {}).items() <= state["form"].items()

    poll(holds)


def reset(api):
    api.post("/testing/reset")


def start_run(api):
    reset(api)
    api.post("/swarm", form={"user_count": 1, "spawn_rate": 1, "host": "http://127.0.0.1"})
    expect_state(api, state="running", requests=400)
