"""Each converter on a small made-up download, read back from the folders that it writes."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import motionwire
from benchmarks.sets.catalogue import SETS
from benchmarks.sets.folders import convert


class Download:
    def __init__(self, folder):
        self.folder, self.out = folder / "published", folder / "set"
        self.rng = np.random.default_rng(0)

    def path(self, name):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def text(self, name, text):
        self.path(name).write_text(text, encoding="utf-8")

    def numbers(self, *shape):
        return self.rng.normal(size=shape).astype(np.float32).astype(float)

    def table(self, name, rows, delimiter=" ", **options):
        np.savetxt(self.path(name), rows, "%.15g", delimiter, comments="", **options)
        return rows

    def convert(self, name):
        convert(name, self.folder, self.out)
        halves = self.out / "train", self.out / "test"
        return [motionwire.read(half) if half.exists() else [] for half in halves]


@pytest.fixture
def download(tmp_path):
    return Download(tmp_path)


def assert_frames(recording, frames, rate):
    np.testing.assert_allclose(recording.frames, frames, atol=1e-6)
    assert recording.rate == pytest.approx(rate, rel=1e-3)


def test_hapt_joins_its_sensors_and_counts_frames_from_one(download):
    download.text("activity_labels.txt", "1 WALKING  \n2 SIT_TO_LIE \n")
    download.text("RawData/labels.txt", "1 1 2 3 10\n1 1 1 11 20\n3 2 1 5 30\n")
    frames = {}
    for name in ("exp01_user01", "exp03_user02"):
        files = (f"RawData/{sensor}_{name}.txt" for sensor in ("acc", "gyro"))
        frames[name] = np.hstack([download.table(file, download.numbers(40, 3)) for file in files])
    (train,), (test,) = download.convert("hapt")
    assert train.intervals == (("sit_to_lie", 2, 10), ("walking", 10, 20))
    assert (train.subject, test.subject, test.intervals) == (
        "user01",
        "user02",
        (("walking", 4, 30),),
    )
    assert_frames(test, frames["exp03_user02"], 50)


def test_precog_names_its_actions_and_leaves_out_files_that_track_nobody(download):
    frames, actions = download.numbers(20, 60), [0] * 4 + [1] * 6 + [8] * 5 + [0] * 5
    for name, own in {"Seq1_1": frames, "Seq6_12": frames, "Seq2_10": 0 * frames}.items():
        joints = [[" ".join(map(str, joint)) for joint in row.reshape(20, 3)] for row in own]
        rows = [";".join([*row, str(action)]) for row, action in zip(joints, actions, strict=True)]
        download.text(f"Dataset/CSV/{name}.csv", "\n".join(["HipCenter; Spine", *rows]))
    (train,), (test,) = download.convert("precog")
    assert (train.subject, test.subject) == ("s01", "s12")
    assert train.intervals == (("right_punch", 4, 10), ("elbow_strike", 10, 15))
    assert train.channels[9] == "head_x"
    assert_frames(train, frames, 30)


def test_actrectut_tests_on_its_second_person(download):
    frames, labels = download.numbers(30, 15), np.repeat([1, 2, 12], 10)[:, None]
    for folder in ("subject1_gesture", "subject2_gesture", "subject1_walk"):
        savemat(download.path(f"Data/{folder}/data.mat"), {"data": frames, "labels": labels})
    (train,), (test,) = download.convert("actrectut")
    assert (train.subject, test.subject) == ("subject1", "subject2")
    assert test.intervals == (("open_window", 10, 20), ("smash", 20, 30))
    assert_frames(test, frames, 32)


def test_openpack_puts_dates_on_its_sensors_clock_and_is_cut_at_a_box(download):
    times, sensors = 1648531521000 + 30 * np.arange(100), download.numbers(4, 100, 10)
    for number, own in enumerate(sensors, 1):
        rows = np.column_stack([times, own])
        download.table(f"U0209/atr/atr0{number}/S0500.csv", rows, ",", header="unixtime,acc_x")
    spans = [(10, "Close Box", "21.310", "22"), (11, "Picking", "22.500", "23.400")]
    date = "2022-03-29 14:25:{}+09:00".format
    rows = [f"{box},{name},{date(start)},{date(end)}" for box, name, start, end in spans]
    download.text(
        "U0209/annotation/openpack-operations/S0500.csv",
        "\n".join(["box,operation,start,end", *rows]),
    )
    (train,), (test,) = download.convert("openpack")
    assert (train.intervals, test.intervals) == ((("close_box", 11, 34),), (("picking", 0, 30),))
    assert_frames(test, np.hstack(sensors[:, 50:, :6]), 100 / 3)


def test_cmu86_keeps_every_fourth_frame_and_five_actions(download):
    download.text(
        "aca/cmu.txt", "86 01\nwalk 1 22\nkick 23 40\njump 41 80\n\n86 03\nrun 1 40\nwalk 41 80\n"
    )
    frames = download.numbers(80, 4)
    for trial in ("01", "03"):
        download.table(f"MoCap/4d/amc_86_{trial}.4d", frames)
    (train,), (test,) = download.convert("cmu86")
    assert train.intervals == (("walk", 0, 6), ("jump", 10, 20))
    assert test.intervals == (("run", 0, 10), ("walk", 10, 20))
    assert_frames(train, frames[::4], 30)


def test_sfinge3d_trains_on_takes_and_drops_the_quaternions(download):
    hand = download.numbers(30, 20, 7)
    download.table("Dictionary/13/1.txt", hand.reshape(30, -1), ";", newline=";\n")
    download.table("Sequences/1.txt", hand.reshape(30, -1), ",")
    download.text("Sequences/sequencesGT.csv", "1,2,8,3,10,5,15,25\n")
    (train,), (test,) = download.convert("sfinge3d")
    assert train.intervals == (("swipe_o", 0, 30),)
    assert test.intervals == (("expand", 2, 10), ("ok", 14, 25))
    assert_frames(test, hand[..., :3].reshape(30, -1), 20)


def test_shrec21_halves_the_rate_and_repairs_a_span_that_ends_before_it_starts(download):
    hand = download.numbers(1020, 20, 7)
    for number, length in ((1, 40), (3, 1020)):
        rows = hand[:length].reshape(length, -1)
        download.table(f"training_set/sequences/{number}.txt", rows, ";", newline=";\n")
    download.text(
        "training_set/annotations_revised_training.txt", "1;DENY;6;15;V;21;30; \n3;TAP;1001;12;"
    )
    (train,), (test,) = download.convert("shrec21")
    assert train.intervals == (("deny", 3, 8), ("v", 10, 15))
    assert test.intervals == (("tap", 500, 506),)
    assert_frames(train, hand[:40:2, :, :3].reshape(20, -1), 25)


def in_bursts(seconds):
    """Times in ms of 100 samples a second, which arrive five at a time, and a ramp in seconds."""
    even = 10 * np.arange(100 * seconds + 1)
    return 1547181427000 + even // 50 * 50, even / 1000


def test_ulift_takes_a_full_session_and_cuts_it_into_sets_with_their_counts(download):
    times, ramp = in_bursts(20)
    rows = np.column_stack([np.ones(len(times)), times, ramp, -ramp, ramp**2])
    sets = {"00_00": ("0,SQUAT,10", 200, 600), "01_01": ("1,PUSH_UP,8", 1400, 1800)}
    for person in ("Subject105", "Subject132"):
        download.table(f"{person}/{person}_2019_0101_whole.csv", rows[:100], ",")
        stem = f"{person}/{person}_2019_0102"
        download.table(f"{stem}_whole.csv", np.insert(rows, 200, [-1, 0, -1, -1, 0], axis=0), ",")
        download.text(f"{stem}_segment00_rest.info", f"{person},0,Male")
        for name, (info, start, end) in sets.items():
            download.text(f"{stem}_segment{name}.info", f"{person},0,Male\n{info}")
            download.table(f"{stem}_segment{name}.csv", rows[start : end + 1], ",")
    train, test = download.convert("ulift")
    assert {r.subject for r in train} == {"Subject105"}
    assert [(r.count, r.intervals, len(r)) for r in test] == [
        (10, (("squat", 50, 150),), 250),
        (8, (("push_up", 100, 200),), 251),
    ]
    assert test[1].frames[100, 0] == pytest.approx(14, abs=1e-3)


def test_cara_trains_on_the_first_session_of_its_chosen_people_and_actions(download):
    times, ramp = in_bursts(4)
    rows = np.column_stack([times, np.outer(ramp, [1, -1, 2, -2, 3, -3])])
    for action, person, session, count in [
        ("Waving", "P1", 1, 5),
        ("Waving", "P1", 2, 30),
        ("Waving", "P11", 2, 7),
        ("Boxing", "P1", 2, 9),
    ]:
        name = f"train/{action}/{person}/Session {session}/163_{person}_{action}_{count}.csv"
        download.table(name, rows, ",")
    (train,), (test,) = download.convert("cara")
    assert (train.count, test.count, test.label, test.subject) == (5, 30, "waving", "P1")
    assert (len(test), test.frames[50, 2]) == (101, pytest.approx(4, abs=1e-3))


def test_countix_has_only_a_test_half_and_frames_with_no_pose_are_missing(download):
    poses = download.numbers(30, 33, 3)
    poses[4] = 0
    np.save(download.path("test_poses/squat017.npy"), poses.reshape(30, 99))
    download.text(
        "annotation/test.csv",
        ",type,name,count,L1\n0,squat,squat017.mp4,4,,,\n1,lunge,lunge1.mp4,6,\n\n",
    )
    train, (test,) = download.convert("countix")
    assert (train, test.label, test.count) == ([], "squat", 4)
    assert test.channels[::3][:3] == ("nose_x", "shoulder_left_x", "shoulder_right_x")
    poses[4] = np.nan
    assert_frames(test, poses[:, [0, *range(11, 33)]].reshape(30, -1), 30)


def test_watch_is_both_clips_and_sets_of_twenty(download):
    sets = [download.numbers(length, 6) for length in (30, 40)]
    stored = {"X": sets, "y": [1, 0], "subject": [7, 10], "y_labels": ["PEN", "ABD"]}
    np.save(download.path("seglearn/data/watch_dataset.npy"), stored)
    (train,), (test,) = download.convert("watch")
    assert (train.label, test.label, test.subject, test.count) == ("ABD", "PEN", "s10", 20)
    assert_frames(test, sets[1], 50)


def test_auslan_is_split_by_week_and_a_sign_may_have_hyphens(download):
    frames = download.numbers(20, 22)
    download.table("tctodd/tctodd4/not-my-problem-3.tsd", frames, "\t")
    download.table("tctodd/tctodd2/God-1.tsd", frames, "\t")
    (train,), (test,) = download.convert("auslan")
    assert (train.label, train.subject, test.label) == ("not-my-problem", "4", "God")
    assert_frames(train, frames, 100)


@pytest.mark.parametrize("name", ["utd_skeleton", "utd_inertial", "utd_both"])
def test_utd_gives_either_sensor_or_the_imu_on_the_skeletons_frames(download, name):
    joints, imu = download.numbers(11, 20, 3), download.numbers(21, 6)
    for take in ("a1_s1_t1", "a27_s8_t3"):
        savemat(
            download.path(f"Skeleton/{take}_skeleton.mat"), {"d_skel": joints.transpose(1, 2, 0)}
        )
        savemat(download.path(f"Inertial/{take}_inertial.mat"), {"d_iner": imu})
    (train,), (test,) = download.convert(name)
    assert (train.label, test.label, test.subject) == ("swipe_left", "squat", "s08")
    expected = {
        "utd_skeleton": (joints.reshape(11, -1), 30),
        "utd_inertial": (imu, 50),
        "utd_both": (np.hstack([joints.reshape(11, -1), imu[::2]]), 30),
    }
    assert_frames(test, *expected[name])


def test_florence3d_is_one_file_of_videos_in_millimetres(download):
    frames = download.numbers(24, 45)
    videos = np.repeat([[1, 1, 9], [2, 2, 3]], [10, 14], axis=0)
    download.table("Florence_dataset_WorldCoordinates.txt", np.hstack([videos, 1000 * frames]))
    (train,), (test,) = download.convert("florence3d")
    assert (train.label, test.label, test.subject) == ("bow", "answer_phone", "s02")
    assert_frames(test, frames[10:], 15)


@pytest.mark.parametrize(
    ("name", "chains"), [("weizmann_activities", 120), ("weizmann_orders", 40)]
)
def test_weizmann_chains_one_persons_silhouettes(download, name, chains):
    masks = np.zeros((30, 40, 3), np.uint8)
    for frame in range(3):
        masks[5:25, 10 + frame : 14 + frame, frame] = 1
    actions = ["bend", "jack", "jump", "pjump", "run1", "side", "skip", "walk1", "wave1", "wave2"]
    videos = {f"{person}_{action}": masks for person in ("lena", "moshe") for action in actions}
    savemat(download.path("classification_masks.mat"), {"original_masks": videos})
    takes = list(SETS[name].convert(download.folder))
    assert [(t.recording.subject, t.is_test) for t in takes[::chains]] == [
        ("lena", False),
        ("moshe", True),
    ]
    assert len({take.recording.label for take in takes}) == chains
    chain = takes[0].recording
    assert "-".join(interval.label for interval in chain.intervals) == chain.label
    np.testing.assert_allclose(chain.frames[1, :5], [25 / 20, 0, 4 / 20, 1, 80 / 400], atol=1e-6)
    grid = np.zeros((12, 10))
    grid[1:11, 4:6] = 1
    np.testing.assert_array_equal(chain.frames[1, 5:].reshape(12, 10), grid)


def test_a_set_is_written_with_its_credit_terms_and_split(download):
    download.table("tctodd1/God-1.tsd", download.numbers(20, 22))
    download.convert("auslan")
    assert all(
        fact in (download.out / "README.md").read_text("utf-8") for fact in SETS["auslan"][1:]
    )
    with pytest.raises(motionwire.DataError, match="exists"):
        download.convert("auslan")


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "holds no"), ("1 2 3", "has 3 numbers"), ("a b", "not laid out")]
)
def test_a_wrong_download_is_refused_and_nothing_is_written(download, text, cause):
    download.text("tctodd1/God-1.tsd" if text else "other.txt", text or "")
    with pytest.raises(motionwire.DataError, match=cause):
        download.convert("auslan")
    assert not download.out.exists()


def test_the_docs_give_each_sets_credit_terms_and_split():
    page = (Path(__file__).parents[2] / "docs" / "figures" / "data.md").read_text("utf-8")
    for name, public in SETS.items():
        rows = [line for line in page.splitlines() if f"`{name}`" in line]
        assert any(all(fact in row for fact in public[1:]) for row in rows), name
