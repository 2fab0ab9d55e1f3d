"""The proxy example, with only its ports and paths changed, in front of two real servers."""

import shutil
import ssl
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import trustme

from benchmarks import servers
from motionwire import simulate
from motionwire_client import blocking
from tests.service.harness import KEY, bearer, spans, undisturbed

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "deploy/nginx.conf"
NAME = "motion.example"
TEMPORARY = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


@pytest.fixture(scope="module")
def site(needs, artifacts, tmp_path_factory):
    nginx = shutil.which("nginx", path="/usr/sbin") or needs("nginx")
    folder, port, authority = tmp_path_factory.mktemp("nginx"), servers.free_port(), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
    issued.private_key_pem.write_to_path(folder / "privkey.pem")
    authority.cert_pem.write_to_path(folder / "authority.pem")
    env = {"MOTIONWIRE_API_KEYS": KEY, "MOTIONWIRE_ALLOW_HOST": NAME}
    with (
        servers.serving(artifacts / "imu", folder, env=env) as first,
        servers.serving(artifacts / "imu", folder, env=env) as second,
    ):
        text = EXAMPLE.read_text()
        for old, new in {
            ":8000 ": f":{first.port} ",
            ":8001 ": f":{second.port} ",
            "listen 443": f"listen 127.0.0.1:{port}",
            "/etc/motionwire": str(folder),
            "/var/log/nginx": str(folder),
        }.items():
            assert old in text
            text = text.replace(old, new)
        paths = "".join(f"{name}_temp_path {folder / name};" for name in TEMPORARY)
        config = folder / "nginx.conf"
        config.write_text(f"daemon off; pid nginx.pid; events {{}} http {{ {paths}\n{text} }}")
        url, trust = f"https://127.0.0.1:{port}", ssl.create_default_context()
        authority.configure_trust(trust)
        with (
            servers.Process([nginx, "-e", "stderr", "-p", folder, "-c", config], port, folder),
            httpx.Client(base_url=url, verify=trust, trust_env=False, timeout=60) as http,
        ):
            yield SimpleNamespace(url=url, http=http, folder=folder, servers=(first, second))


def test_pages_of_the_sites_own_name_may_call_and_others_may_not(site):
    def status(host, origin):
        headers = bearer(KEY) | {"Host": host, "Origin": f"https://{origin}"}
        return site.http.get("/v1/models", headers=headers).status_code

    assert status(f"{NAME}:8443", f"{NAME}:8443") == 200
    assert status(NAME, "other.example") == 403
    assert status("other.example", "other.example") == 403


def test_an_upload_past_the_default_limit_of_nginx_reaches_the_server(site):
    answer = site.http.post("/v1/tokens", json={"x" * 3_000_000: 1}, headers=bearer(KEY))
    assert answer.json()["code"] == "bad_message"


def test_a_session_is_watched_and_outlives_its_server_and_no_secret_is_logged(
    site, imu_model, monkeypatch
):
    def holds_it(server):
        metrics = httpx.get(f"{server.url}/metrics", headers=bearer(KEY), trust_env=False)
        return "motionwire_sessions 1.0" in metrics.text

    monkeypatch.setenv("SSL_CERT_FILE", str(site.folder / "authority.pem"))
    motion = simulate.recordings("imu", people=1, seconds=30.0, seed=11)[0]
    token = site.http.post("/v1/tokens", headers=bearer(KEY)).json()["token"]
    with blocking.connect(site.url, "imu", motion.channels, motion.rate, token=token) as stream:
        stream.push(motion.frames[:700])
        path = f"/v1/sessions/{stream.session}"
        with site.http.stream("GET", f"{path}/events?token={token}") as events:
            assert "event: session" in events.iter_lines()
        next(filter(holds_it, site.servers)).kill()
        for _ in site.servers:
            assert site.http.get(f"{path}?token={token}").json()["next"] == 700
        stream.push(motion.frames[700:])
    assert (spans(stream.segments), stream.reconnects) == (undisturbed(imu_model, motion.frames), 1)
    logged = "".join(file.read_text() for file in site.folder.glob("*.log"))
    assert "GET 200" in logged
    assert token not in logged and stream.session not in logged
