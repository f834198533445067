"""No test may reach a public address, so these let one loopback address pass for public."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from waggle.agents.pages import MAX_BYTES, download, is_listed, is_public
from waggle.errors import Forbidden, WaggleError

HTML = b"<title>Bees</title><script>hidden()</script><p>They <b>dance</b> &amp; sing."


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.headers["host"], self.path))
        port = self.server.server_port
        moves = {"/moved": "/page", "/loop": "/loop", "/named": f"http://localhost:{port}/page"}
        kinds = {"/page": "text/html", "/image": "image/png"}
        self.send_response(302 if self.path in moves else 200)
        self.send_header("location", moves.get(self.path, ""))
        self.send_header("content-type", kinds.get(self.path, "text/plain"))
        self.end_headers()
        self.wfile.write(b"x" * 2 * MAX_BYTES if self.path == "/huge" else HTML)

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.seen, server.permitted, server.handle_error = [], [], lambda *_: None
        server.get = lambda path, admits=lambda _: True: download(
            f"http://127.0.0.1:{server.server_port}{path}",
            lambda _, host: server.permitted.append(host),
            threading.Event(),
            admits,
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_which_addresses_are_public():
    private = """
        127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192 224.0.0.1 255.255.255.255
        :: ::1 fe80::1 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1
    """
    assert list(filter(is_public, private.split())) == []
    assert is_public("93.184.216.34") and is_public("2606:2800:220:1::1")


def test_an_allow_list_names_whole_hosts():
    hosts = ["python.org", "docs.python.org", "notpython.org", "python.org.example", "a.rs.example", "ars.example"]
    assert [host for host in hosts if is_listed(host, ["python.org", "*.rs.example"])] == ["python.org", "a.rs.example"]


def test_a_page_arrives_as_bounded_text(site):
    assert site.get("/moved") == "Bees\nThey dance & sing."
    assert len(site.get("/huge")) < 2 * MAX_BYTES
    for path, cause in {"/loop": "redirects more than", "/image": "no page"}.items():
        with pytest.raises(WaggleError, match=cause):
            site.get(path)


def test_each_redirect_is_permitted_and_checked_again(site):
    with pytest.raises(Forbidden, match="localhost is not a public address"):
        site.get("/named", admits=lambda _: not site.seen)

    assert site.permitted == ["127.0.0.1", "localhost"] and len(site.seen) == 1
