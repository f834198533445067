"""A browser tab on Waggle's page. It notes every script error, policy violation and request to another host."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from support.components import require
from support.install_browser import AXE


class Tab:
    def __init__(self, context, user):
        self._user = user
        self.faults = []
        self.page = page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith("http://127.0.0.1:") or self.faults.append(asked.url))
        page.on("response", lambda answer: answer.status == 500 and self.faults.append(answer.url))

    def address(self, screen, **query):
        return str(self._user.api.base_url.join(f"/w/{self._user.workspace_id}/{screen}?{urlencode(query)}"))

    def link(self, screen="home", **query):
        return f"{self.address(screen, **query)}#code={self._user.post('/api/auth/links', 201)['token']}"

    def open(self, screen, **query):
        """Log in if need be, and wait for the screen and its slow parts."""
        self.page.goto((self.link if self.page.url == "about:blank" else self.address)(screen, **query))
        self.page.wait_for_selector("#app main")
        expect(self.page.locator(".skeleton")).to_have_count(0)
        return self.page

    def press(self, name):
        button, link = (self.page.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
        button.or_(link).first.click()

    def sees(self, text):
        expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True)

    def misses(self, text):
        expect(self.page.locator("#app main")).not_to_contain_text(text)

    def serious_findings(self):
        require(AXE.exists(), "axe-core is not installed: run scripts/test on a machine with Node.js and npm")
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        found = self.page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        return [(each["id"], node["html"][:200]) for each in serious for node in each["nodes"][:3]]
