"""Reading and listing stored sessions."""

from tests.service.harness import Wire, local, whole_session


def test_a_session_can_be_read_while_it_streams(server, http, motion):
    with Wire(server) as wire:
        session = wire.start(motion, tags={"station": 4})["session"]
        update = wire.play(motion.frames[:1010], size=10)
        found = http.get(f"/v1/sessions/{session}?seen=1").json()
    assert (found["next"], found["label"], found["ended"]) == (1010, update["label"], False)
    assert (found["counts"], found["tags"]) == (update["counts"], {"station": "4"})
    assert found["segments"] == wire.segments[1:]


def test_sessions_are_listed_by_tags_newest_first_in_pages(artifacts, any_store, motion):
    def listed(*tags, **query):
        page = server.http.get("/v1/sessions", params={"tag": tags, **query}).json()
        return [ids.index(each["session"]) for each in page["sessions"]], page["cursor"]

    with local(artifacts / "imu", any_store) as server:
        tags = [{"line": "a", "shift": "1"}, {"line": "b"}, {"line": "a", "shift": "2"}, {}]
        ids = [whole_session(server, motion.cut(0, 5), tags=each)[0] for each in tags]
        assert listed("line:a") == ([2, 0], None)
        assert listed("line=a", "shift:1", limit=1) == ([0], None)
        assert listed("shift") == ([2, 0], None)
        first, cursor = listed(limit=3)
        assert (first, listed(after=cursor)) == ([3, 2, 1], ([0], None))
