import platform
import uuid

import numpy as np
import pytest

from motionwire_client import sources
from motionwire_client.extras import DeviceError
from tests.devices import gather, joined

# Discovery stays on this machine, and apart from any other run of these tests.
CONFINED = f"""
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
AddressesOverride = {{127.0.0.1}}
[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {uuid.uuid4().hex}
[log]
level = -2
"""
NAMES = ["acc_x", "acc_y", "acc_z"]
pytestmark = pytest.mark.skipif(
    platform.machine() == "aarch64", reason="pylsl's wheel for Linux on Arm has no liblsl"
)


@pytest.fixture(scope="module")
def outlet():
    import pylsl

    pylsl.set_config_content(CONFINED)

    def open_one(name, rate=50, labels=NAMES):
        info = pylsl.StreamInfo(name, "Motion", 3, rate, "float32", f"{name}-id")
        if labels:
            info.set_channel_labels(labels)
            info.set_channel_units(["g"] * 3)
        return pylsl.StreamOutlet(info)

    return open_one


def test_a_stream_gives_its_own_names_units_rate_and_times(outlet):
    wrist, _other = outlet("Wrist"), outlet("Ankle")
    sent = np.random.default_rng(0).normal(size=(100, 3)).astype(np.float32)
    with sources.connect("lsl:wrist") as source:
        wrist.push_chunk(sent[:50], 100.0)
        wrist.push_chunk(sent[50:], 100.95)  # stamped early, so that the chunks overlap
        frames, times = joined(gather(source, 100))
    assert (source.channels, source.rate, source.units["acc_z"]) == (NAMES, 50, "g")
    np.testing.assert_array_equal(frames, sent)
    np.testing.assert_allclose(times[[0, 49, 99]], [99.02, 100, 100.95])
    assert np.diff(times).min() > 0


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("motion", {}, r"more than one LSL stream fits 'motion'. Found: Bare \(Bare-id\), Other"),
        ("nothing", {}, "no LSL stream of numbers fits 'nothing'. Found: Bare"),
        ("Bare", {}, "3 channels: give a name for each"),
        ("Bare", {"columns": NAMES}, "irregular rate"),
    ],
)
def test_what_a_stream_leaves_open_is_asked_for(outlet, monkeypatch, name, options, cause):
    if name == "nothing":
        monkeypatch.setattr("motionwire_client.sources.lsl.SEARCH_S", 0.5)
    _outlets = outlet("Bare", rate=0, labels=None), outlet("Other")
    with pytest.raises(DeviceError, match=cause), sources.connect(f"lsl:{name}", **options):
        pass
