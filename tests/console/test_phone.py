"""Keys, HTTPS, the QR code, and a phone's own sensors."""

import re
import ssl
import stat
from types import SimpleNamespace

import httpx
import ifaddr
import numpy as np
import pytest
import segno
import trustme
from cryptography import x509
from playwright.sync_api import expect

from benchmarks import servers
from motionwire_service import certificate
from tests.console.driving import PHONE, SENSE
from tests.service.harness import KEY, bearer, local

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148"


@pytest.fixture(scope="module")
def secure(artifacts, tmp_path_factory):
    options, keys = ["--https", "--allow-host", "desk.test"], {"MOTIONWIRE_API_KEYS": KEY}
    folder = tmp_path_factory.mktemp("secure")
    with servers.serving(artifacts / "imu", folder, *options, env=keys) as server:
        yield server


def unlock(console, key):
    console.page.get_by_label("API key").fill(key)
    console.page.keyboard.press("Enter")


@pytest.mark.slow
def test_a_wrong_key_is_refused_and_the_right_one_lasts_for_the_tab(visit, secure):
    console = visit(f"https://desk.test:{secure.port}", ignore_https_errors=True)
    unlock(console, "not-the-key")
    expect(console.page.get_by_role("alert")).to_have_text("the API key or token is not valid")
    unlock(console, f" {KEY} ")
    expect(console.button("Start")).to_be_visible()
    console.page.reload()
    console.button("Start").click()
    console.reaches("Live")
    assert KEY not in console.go("Models").page.content()


@pytest.mark.parametrize(("agent", "sign"), [(None, 1), (IPHONE, -1)])
@pytest.mark.slow
def test_a_phone_follows_the_qr_code_and_streams_its_sensors(
    visit, secure, take, take_segments, agent, sign
):
    desk = visit(f"https://desk.test:{secure.port}", ignore_https_errors=True)
    unlock(desk, KEY)
    with desk.page.expect_request("**/qr") as asked:
        desk.view.get_by_text("Phone").click()
    link = asked.value.post_data_json["url"]
    squares = re.findall(r"M(\d+) (\d+)", desk.view.locator(".qr path").get_attribute("d"))
    wanted = np.argwhere(np.array(list(segno.make_qr(link).matrix_iter())))
    assert [[int(y), int(x)] for x, y in squares] == wanted.tolist()
    assert KEY not in link

    phone = visit(link, ignore_https_errors=True, user_agent=agent, **PHONE)
    rows = (take.frames * np.repeat([sign, 180 / np.pi], 3)).tolist()
    expect(phone.view).to_contain_text("Press Start, and move")
    phone.button("Start").tap()
    phone.page.evaluate("DeviceMotionEvent.requestPermission?.()")  # answered after the page's own
    phone.page.evaluate(SENSE, [rows[:20], 0])
    phone.reaches("Live")
    assert "token" not in phone.page.url
    expect(phone.fact("Rate")).to_have_text("50 Hz")
    phone.page.evaluate(SENSE, [rows, 20])
    phone.button("Stop").tap()
    phone.reaches("Ended")

    desk.go("Watch").view.get_by_role("link").first.click()
    labels = [label for label, *_ in take_segments]
    expect(desk.view.locator(".latest .action")).to_have_text(labels[::-1][:5])
    expect(desk.fact("Segments")).to_have_text(str(len(labels)))


@pytest.mark.slow
def test_on_the_servers_own_machine_the_code_leads_to_its_network_address(visit, secure):
    desk = visit(f"https://127.0.0.1:{secure.port}", ignore_https_errors=True)
    # As a server on 0.0.0.0 would answer. The addresses are only shown, never called.
    reach = {"addresses": ["192.168.1.20", "10.8.0.2"], "own_certificate": True}
    desk.page.route(re.compile("/reach"), lambda route: route.fulfill(json=reach))
    unlock(desk, KEY)
    desk.view.get_by_text("Phone").click()
    expect(desk.field(f"QR code for https://192.168.1.20:{secure.port}/")).to_be_visible()
    desk.field("Address").select_option("10.8.0.2")
    expect(desk.field(f"QR code for https://10.8.0.2:{secure.port}/")).to_be_visible()


@pytest.mark.slow
def test_without_https_or_sensors_the_page_says_what_is_missing(visit, site):
    console = visit(f"{site.url}/#live?source=Phone")
    expect(console.view).to_contain_text("--host 0.0.0.0 --https")
    console.button("Start").click()
    expect(console.view.get_by_role("alert")).to_contain_text("gives no motion readings")


@pytest.mark.slow
def test_the_offered_certificate_makes_the_server_trusted_and_holds_no_key(secure):
    url = f"https://127.0.0.1:{secure.port}"
    offered = httpx.get(f"{url}/console/certificate.crt", verify=False, trust_env=False).content
    trusting = ssl.create_default_context(cadata=offered)
    trusting.verify_flags |= ssl.VERIFY_X509_STRICT
    assert httpx.get(url, verify=trusting, trust_env=False).status_code == 200
    kept = secure.folder / certificate.FILE
    assert kept.read_text().count("BEGIN") == 3  # one key, and two certificates
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600


@pytest.fixture
def network(monkeypatch):
    """The addresses that this machine claims to have."""
    own = ["127.0.0.1", "172.17.0.1", "10.8.0.2", "192.168.1.20", ("fe80::1", 0, 2)]
    adapters = [SimpleNamespace(ips=[SimpleNamespace(ip=ip)]) for ip in own]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    return adapters


def test_the_certificate_is_kept_until_the_machine_has_a_new_address(network, tmp_path):
    path = tmp_path / "https.pem"
    first = certificate.ensure("0.0.0.0", path).read_bytes()
    assert certificate.ensure("0.0.0.0", path).read_bytes() == first
    network[3].ips[0].ip = "192.168.7.7"
    assert certificate.ensure("0.0.0.0", path).read_bytes() != first


def test_the_authority_has_the_common_name_that_ios_needs_and_one_with_none_is_replaced(tmp_path):
    path, unnamed = tmp_path / "https.pem", trustme.CA()
    issued = unnamed.issue_cert("127.0.0.1", "localhost").private_key_and_cert_chain_pem
    path.write_bytes(issued.bytes() + unnamed.cert_pem.bytes())
    offered = certificate.authority(certificate.ensure("127.0.0.1", path))
    subject = x509.load_der_x509_certificate(offered).subject
    assert subject.rfc4514_string().startswith("CN=Motionwire")


def test_only_this_machine_is_told_its_addresses_and_wifi_comes_first(network, artifacts, tmp_path):
    # The setting alone says 0.0.0.0: the test's server listens on loopback.
    with local(artifacts / "imu", tmp_path, host="0.0.0.0", api_keys=(KEY,)) as server:
        near = server.http.get("/console/api/reach", headers=bearer(KEY))
        far = server.http.get("/console/api/reach", headers=bearer(KEY) | {"Host": "desk.test"})
    assert near.json()["addresses"] == ["192.168.1.20", "10.8.0.2", "172.17.0.1"]
    assert far.json()["addresses"] == []
