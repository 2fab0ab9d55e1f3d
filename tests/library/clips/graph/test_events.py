import numpy as np
import pytest

from motionwire import simulate
from motionwire.clips.graph import events, vocabulary
from motionwire.clips.preparing import normalising
from motionwire.signals import pose


def events_of(frames, channels, training=None):
    """The spans of each event, by its words."""
    clips = [np.asarray(own, np.float32) for own in training or [frames]]
    normaliser = normalising.learn(channels, pose.learn(channels, np.vstack(clips), 30), clips)
    signals = [normaliser.signals(clip) for clip in clips]
    source = vocabulary.learn(channels, normaliser, signals, np.zeros(len(clips), int))
    graph, found = source.graph(normaliser.signals(np.asarray(frames, np.float32))), {}
    for label, span in zip(graph.labels, graph.spans.tolist(), strict=True):
        found.setdefault(source.words[label], []).append(span)
    return found


def test_a_noisy_hump_rises_holds_and_falls():
    hump = np.interp(np.linspace(0, 1, 96), [0, 0.3, 0.7, 1], [0, 1, 1, 0])
    found = events_of((hump + np.random.default_rng(0).normal(0, 0.02, 96))[:, None], ["grip"])
    for words, span in {"rises": (0, 0.3), "steady": (0.3, 0.7), "falls": (0.7, 1)}.items():
        assert found[f"grip {words}"] == [pytest.approx(span, abs=0.05)]
    assert found["grip near its peak"] == [pytest.approx((0.23, 0.77), abs=0.05)]
    assert len(found["grip near its lowest"]) == 2
    assert "grip above its start" in found
    assert "grip below its start" not in found


def test_a_brief_small_dip_continues_the_trend():
    ramp = np.linspace(0, 1, 48)
    ramp[20:22] = ramp[19] - 0.02
    found = events_of(ramp[:, None], ["grip"], training=[ramp[:, None] / 3])
    assert found["grip rises"] == [[0, 1]]


def test_a_flag_is_an_event_however_brief():
    frames = np.zeros((1000, 2))
    frames[503:505, 0] = frames[:600, 1] = 1
    assert events_of(frames, ["click", "hold"]) == {"click": [[0.503, 0.505]], "hold": [[0, 0.6]]}


def test_a_graph_keeps_only_its_longest_events():
    frames = np.zeros((4000, 2))
    frames[::2, 0] = frames[:3000, 1] = 1
    found = events_of(frames, ["flicker", "hold"])
    assert (len(found["flicker"]), len(found["hold"])) == (events.MAX_EVENTS - 1, 1)


@pytest.mark.parametrize("axes", [(1, 1, 1), (-1000, -1000, 1000)], ids=["kinect", "azure"])
def test_a_raised_hand_is_described_alike_in_any_vendors_axes(axes):
    clips = simulate.clips("skeleton", people=1, each=1)
    channels, moved = clips[0].channels, np.repeat(clips[0].frames[:1], 48, axis=0)
    head = moved[0, channels.index("head_y")]
    hand = moved[:, channels.index("hand_right_y")]
    hand[:] = np.interp(np.arange(48), [10, 30], [hand[0], head + 0.3])
    scale = np.tile(axes, len(channels) // 3)

    found = events_of(moved * scale, channels, [clip.frames * scale for clip in clips])

    assert found["right hand rises"] == [pytest.approx((10 / 48, 31 / 48), abs=0.03)]
    assert found["left hand still"] == [[0, 1]]
    assert found["right hand above the left"][0][1] == 1
    assert found["right hand nearest the head"][-1][1] == 1
    assert any(words.startswith("right hand above the head") for words in found)
    assert not any(words.startswith("left hand above the head") for words in found)
