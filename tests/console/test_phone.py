"""Keys, HTTPS, the QR code, and a phone's own sensors."""

import re
import socket
import ssl
import stat
from types import SimpleNamespace
from urllib.parse import parse_qs

import httpx
import ifaddr
import numpy as np
import pytest
import segno
import trustme
from cryptography import x509
from playwright.sync_api import expect

from benchmarks.servers import wait_for
from motionwire import MotionwireError
from motionwire_service import certificate
from motionwire_service.access import key_hash
from tests.console.driving import IPHONE, PHONE, SENSE, phone_rows
from tests.service.harness import KEY, OTHER_KEY, bearer, local


@pytest.mark.slow
def test_a_wrong_key_is_refused_and_the_right_one_lasts_for_the_tab(visit, secure):
    console = visit(f"https://desk.test:{secure.port}", ignore_https_errors=True)
    console.unlock("not-the-key")
    expect(console.page.get_by_role("alert")).to_have_text("the API key or token is not valid")
    console.unlock(f" {KEY} ")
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
    desk.unlock(KEY)
    with desk.page.expect_request("**/qr") as asked:
        desk.view.get_by_text("Phone").click()
    link = asked.value.post_data_json["url"]
    squares = re.findall(r"M(\d+) (\d+)", desk.view.locator(".qr path").get_attribute("d"))
    wanted = np.argwhere(np.array(list(segno.make_qr(link).matrix_iter())))
    assert [[int(y), int(x)] for x, y in squares] == wanted.tolist()
    assert KEY not in link

    phone = visit(link, ignore_https_errors=True, user_agent=agent, **PHONE)
    expect(phone.view).to_contain_text("Press Start, and move")
    phone.sense(phone_rows(take, sign))
    assert "token" not in phone.page.url
    expect(phone.fact("Rate")).to_have_text("50 Hz")
    phone.button("Stop").tap()
    phone.reaches("Ended")

    desk.go("Watch").view.get_by_role("link").first.click()
    labels = [label for label, *_ in take_segments]
    expect(desk.view.locator(".latest .action")).to_have_text(labels[::-1])
    expect(desk.fact("Segments")).to_have_text(str(len(labels)))


def token_in(request):
    return parse_qs(request.post_data_json["url"].partition("?")[2])["token"][0]


def call(server, secret, method, path, **options):
    url = f"https://127.0.0.1:{server.port}{path}"
    trusting = ssl.create_default_context(cafile=server.folder / certificate.FILE)
    options |= {"headers": bearer(secret), "verify": trusting, "trust_env": False, "timeout": 120}
    return httpx.request(method, url, **options).json()


@pytest.mark.slow
def test_a_new_key_gets_its_own_code_and_ends_the_old_keys_stream(visit, secure):
    def change_to(key):
        desk.page.get_by_role("button", name="Change key").click()
        desk.unlock(key)

    desk = visit(f"https://desk.test:{secure.port}/#live?source=Phone", ignore_https_errors=True)
    desk.unlock(KEY)
    expect(desk.field("QR code")).to_be_visible()
    with desk.page.expect_request("**/qr") as asked:
        change_to(OTHER_KEY)
    assert key_hash(OTHER_KEY) in token_in(asked.value)

    desk.view.get_by_text("Simulator").click()
    desk.button("Start").click()
    expect(desk.fact("Latency")).to_be_visible()
    change_to(KEY)
    desk.reaches("Ready")
    wait_for(lambda: call(secure, OTHER_KEY, "GET", "/v1/sessions")["sessions"][0]["ended"])


@pytest.mark.slow
def test_the_code_is_renewed_and_is_taken_away_if_it_cannot_be(visit, secure):
    desk = visit(f"https://desk.test:{secure.port}/#live?source=Phone", ignore_https_errors=True)
    desk.page.clock.install()
    desk.unlock(KEY)
    expect(desk.field("QR code")).to_be_visible()
    with desk.page.expect_response("**/qr"), desk.page.expect_request("**/v1/tokens"):
        desk.page.clock.fast_forward("05:00")
    desk.page.route("**/v1/tokens", lambda route: route.abort())
    while desk.field("QR code").is_visible():
        desk.page.clock.fast_forward("05:00")
    expect(desk.view.get_by_role("alert")).to_contain_text("cannot be reached")


@pytest.mark.slow
def test_a_phone_whose_token_expires_says_so_and_can_still_stop(visit, secure, take, take_segments):
    token = call(secure, KEY, "POST", "/v1/tokens", json={})["token"]
    brief = call(secure, KEY, "POST", "/v1/tokens", json={"expires_in": 1})["token"]
    link = f"https://desk.test:{secure.port}/#live?source=Phone&model=imu&token={token}"
    phone = visit(link, ignore_https_errors=True, **PHONE)
    phone.sense(phone_rows(take))
    phone.page.route("**/v1/models?*", lambda route: route.continue_(headers=bearer(brief)))
    expect(phone.page.get_by_role("alert")).to_contain_text("expired. On a phone, scan the code")
    phone.button("Stop").tap()
    phone.reaches("Ended")
    expect(phone.fact("Segments")).to_have_text(str(len(take_segments)))
    phone.page.get_by_role("button", name="Give a key").tap()
    phone.page.get_by_role("button", name="Cancel").tap()
    expect(phone.page.get_by_role("dialog")).to_have_count(0)


@pytest.mark.slow
def test_a_phone_whose_sensors_stop_is_idle_until_they_go_on(visit, site, take, take_segments):
    label, start, end = take_segments[0]
    rows, middle = phone_rows(take), (start + end) // 2
    phone = visit(f"{site.url}/#live?source=Phone", **PHONE)
    phone.sense(rows[:middle])
    expect(phone.fact("Latency")).to_be_visible()
    phone.time_passes(60)
    phone.reaches("Idle")
    expect(phone.view.locator(".verdict")).to_have_text("No signal")
    phone.page.evaluate(SENSE, [rows[middle : middle + 1], 20 + middle])
    phone.time_passes(-60)  # so that a slow machine has a minute in which to show it
    phone.reaches("Live")
    expect(phone.view.locator(".verdict strong")).to_have_text(label)


@pytest.mark.slow
def test_a_phone_is_offered_only_the_models_that_it_can_drive(visit, site):
    console = visit(site.url)
    expect(console.field("Model")).to_have_value("skeleton")
    console.view.get_by_text("Phone").click()
    expect(console.field("Model").locator("option")).to_have_text(["imu", "repetitions"])
    expect(console.field("Model")).to_have_value("imu")
    expect(console.view).to_contain_text("Chose the model that fits a phone")


@pytest.mark.slow
def test_on_the_servers_own_machine_the_code_leads_to_its_network_address(visit, secure):
    desk = visit(f"https://127.0.0.1:{secure.port}", ignore_https_errors=True)
    # As a server on 0.0.0.0 would answer. The addresses are only shown, never called.
    reach = {"addresses": ["192.168.1.20", "10.8.0.2"], "authority": None}
    desk.page.route(re.compile("/reach"), lambda route: route.fulfill(json=reach))
    desk.unlock(KEY)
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
    with socket.create_connection(("127.0.0.1", secure.port)) as line:
        trusting.wrap_socket(line, server_hostname="desk.test").close()  # from --allow-host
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


def test_a_new_name_gets_a_new_certificate_and_what_is_no_name_is_refused(tmp_path):
    def made(*names):
        return certificate.ensure("127.0.0.1", tmp_path / "https.pem", names=names).read_bytes()

    assert made() == made("*") != made("desk.test") == made()
    with pytest.raises(MotionwireError, match=r"'desk\.\.test' is no host name"):
        made("desk..test")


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
