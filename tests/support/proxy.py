"""nginx in front of hubs, configured as the docs say."""

import contextlib
import re
import shutil
import subprocess
from pathlib import Path

from support.components import require
from support.postgres import free_port
from support.user import eventually
from waggle.client.transport import is_listening

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
DOCS = Path(__file__).parents[2] / "docs/hub.md"


@contextlib.contextmanager
def tls_proxy(hubs, folder):
    """Yields its URL and its certificate."""
    require(NGINX and shutil.which("openssl"), "nginx and openssl are not installed")
    key, certificate, port = folder / "hub.key", folder / "hub.pem", free_port()
    names = ["-subj", "/CN=hub", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", *names], check=True, capture_output=True)
    ours = {":8333": f":{hubs[0].port}", ":8334": f":{hubs[1].port}", "443": f"127.0.0.1:{port}", "/etc/ssl": folder}
    documented = re.search(r"(?s)```nginx\n(.*?)```", DOCS.read_text())[1]
    site = re.sub("|".join(ours), lambda found: str(ours[found[0]]), documented)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"
    (folder / "nginx.conf").write_text(config)
    with subprocess.Popen([NGINX, "-p", folder, "-e", "stderr", "-c", "nginx.conf"], env={}) as proxy:
        try:
            eventually(lambda: proxy.poll() is not None or is_listening(("127.0.0.1", port)))
            yield f"https://127.0.0.1:{port}", certificate
        finally:
            proxy.terminate()
