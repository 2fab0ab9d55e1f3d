"""What the studio makes of a folder, and does to it."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import motionwire
from motionwire import simulate
from motionwire.errors import DataError
from motionwire.formats.tables import writing
from motionwire.signals import checks
from motionwire.signals.recording import Interval
from motionwire_service.console.motion import LabelledFrames
from motionwire_service.errors import Refusal
from motionwire_service.studio import adding, naming, survey, trash
from motionwire_service.studio.project import Project
from motionwire_service.studio.shapes import Labels
from tests.service.studio.projects import as_csv, drop, files_below, look, take

BAD_TABLE = "time,acc_x\n0,1\nsoon,2\n0.2,3\n"
LABELS = "start,end,label\n1,2,wave\n"
NAMES = [
    "../../up",
    "/etc/x",
    "C:\\x",
    "..",
    "CON",
    "nul.txt",
    "=1+1",
    "NA",
    "é" * 200,
    "acc",
    "a,b",
]


def label(project, id, *spans):
    item = look(project).item(id)
    intervals = [LabelledFrames(**Interval(*span)._asdict()) for span in spans]
    labels = Labels(id=id, version=item.listed.version, intervals=intervals)
    return adding.labelled(project, look(project).norm, item, labels).ids[0]


def mark(project, recording, action, **fields):
    clip = {"channels": recording.channels, "rate": recording.rate, "units": recording.units}
    clip["frames"] = recording.frames.tolist()
    body = json.dumps({"person": "ana", "clip": clip, "action": action, **fields}).encode()
    return adding.marked(project, look(project).norm, body).ids[0]


def trained_on(project):
    return [(r.subject, r.intervals) for r in motionwire.read(project.root)]


def test_any_name_comes_back_as_it_was_from_one_plain_file_in_the_folder(project, tmp_path):
    for name in NAMES:
        bare = take(intervals=(), subject=None)
        assert not drop(project, {f"../{name}.csv": bare}, person=name, action=name).problems
    found = motionwire.read(project.root)
    assert sorted((r.subject, r.intervals[0].label) for r in found) == sorted(
        zip(NAMES, NAMES, strict=True)
    )
    written = [path for path in files_below(tmp_path) if ".studio" not in path.parts]
    assert {path.parent for path in written} == {project.root}
    for path in written:
        assert path.name.count(".") == 1 and len(path.name.encode()) < 160
        assert not set(path.name) & set('<>:"/\\|?*') and path.stem[-1].isdigit()


def test_people_share_a_model_only_if_they_differ_in_case_alone():
    people = [*NAMES, "a b", "a_b", "a/b", "é" * 199, "ana"]
    models = [naming.adapted(person) for person in people]
    assert len({name.casefold() for name in models}) == len(people)
    assert all(name.startswith("model-") and not set(name) & set("./\\:") for name in models)
    assert naming.adapted("ANA") == naming.adapted("ana") == "model-ana"
    assert naming.among("Wave", ["punch", "wave"]) == "wave"


@pytest.mark.parametrize("link", [".studio", ".studio/waiting", "artifacts"])
def test_a_folder_whose_own_parts_lead_elsewhere_is_refused(symlinks, tmp_path, link):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "project" / link).parent.mkdir(parents=True)
    (tmp_path / "project" / link).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(DataError, match="leads out of the project's folder"):
        Project(tmp_path / "project").create()
    assert not list((tmp_path / "elsewhere").iterdir())


def test_what_links_lead_to_is_read_but_never_changed(symlinks, project, tmp_path):
    outside = tmp_path / "outside"
    writing.write(outside / "many/a.csv", take())
    writing.write(outside / "b.csv", take(seed=1))
    (outside / "b.labels.csv").write_text("start,end,label\n1,2,wave\n")
    before = files_below(outside)
    for name in ("many", "b.csv", "b.labels.csv"):
        (project.root / name).symlink_to(outside / name)
    found = look(project)
    assert not found.item("many/a.csv").listed.can_delete
    with pytest.raises(DataError, match="leads out"):
        label(project, "b.csv", ("punch", 0, 10))
    trash.put(project, "b", found.item("b.csv").files.all)
    assert list(look(project).items) == ["many/a.csv"]
    with pytest.raises(DataError, match="leads out"):
        mark(project, take(), "punch", start=1, end=50)
    trash.restore(project, trash.listed(project)[0].id)
    assert look(project).item("b.csv").listed.intervals[0].label == "wave"
    assert files_below(outside) == before


def test_dropped_files_keep_their_labels_and_need_no_options_afterwards(project):
    no_clock = "\n".join(",".join(map(str, row)) for row in take().frames).encode()
    files = {"a.csv": no_clock, "a.labels.csv": b"start,end,label\n2,3.4,punch\n", "b.csv": b"\0\1"}
    added = drop(project, files, rate=50, columns=take().channels)
    assert len(added.ids) == len(added.problems) == 1 and added.problems[0].startswith("b.csv")
    assert trained_on(project) == [("ana", (Interval("punch", 100, 170),))]
    np.testing.assert_allclose(motionwire.read(project.root)[0].frames, take().frames)


def test_a_file_with_no_labels_is_not_trained_on_until_it_has_been_labelled(project):
    drop(project, {"first.csv": take()})
    [id] = drop(project, {"bare.csv": take(seed=1, intervals=())}).ids
    assert look(project).item(id).listed.waiting and len(trained_on(project)) == 1
    added = label(project, id, ("wave", 10, 60), ("wave", 60, 90))
    assert look(project).actions == ["punch", "wave"] and id not in look(project).items
    [recording] = motionwire.read(project.root / added)
    assert recording.intervals == (("wave", 10, 60), ("wave", 60, 90))


def test_motion_that_training_could_not_use_is_refused_and_more_channels_are_left_out(project):
    whole = take()
    narrow = replace(whole, frames=whole.frames[:, :3], channels=whole.channels[:3])
    drop(project, {"z.csv": narrow})
    files = {"a.csv": take(seed=1), "b.csv": take(sensor="skeleton")}
    files["c.csv"] = take(subject="simulated ana")
    skeleton, simulated = drop(project, files).problems
    assert skeleton.startswith("b.csv: this motion does not fit the project's recordings")
    assert "real and simulated motion are not mixed" in simulated
    assert [r.channels for r in motionwire.read(project.root)] == [narrow.channels] * 2


def test_a_wrong_segment_is_a_take_at_once_and_a_missed_one_is_placed_for_a_check(project):
    mark(project, take(), "punch", start=100, end=170)
    mark(project, take(seed=1), "", start=100, end=170)
    assert trained_on(project) == [("ana", ()), ("ana", (Interval("punch", 100, 170),))]
    id = mark(project, take(seed=2), "punch")
    missed = look(project).item(id).listed
    [found] = missed.intervals
    assert missed.waiting and found.start == 75 and abs(found.end - found.start - 70) < 15
    with pytest.raises(DataError, match="frames 5 to 999 are not among its 270"):
        mark(project, take(), "punch", start=5, end=999)


def test_a_cards_outline_moves_where_its_recording_does(project):
    frames = np.zeros((214, 1))
    frames[107:140, 0] = np.arange(33) % 2
    [id] = drop(project, {"a.csv": motionwire.Recording(frames, ["acc_x"], 30)}).ids
    assert np.flatnonzero(look(project).item(id).listed.outline)[[0, -1]].tolist() == [32, 41]


def test_labels_go_beside_a_recording_and_earlier_ones_can_be_had_back(project):
    writing.write(path := project.root / "own.csv", take())
    label(project, "own.csv", ("wave", 5, 50))
    label(project, "own.csv")
    assert trained_on(project) == [("ana", ())] and path.read_bytes() == as_csv(take())
    [earlier] = trash.listed(project)
    trash.put(project, "own", look(project).item("own.csv").files.all)
    with pytest.raises(DataError, match=r"restore own\.csv first"):
        trash.restore(project, earlier.id)
    trash.restore(project, trash.listed(project)[0].id)
    trash.restore(project, earlier.id)
    assert trained_on(project) == [("ana", (Interval("wave", 5, 50),))]
    trash.restore(project, trash.listed(project)[0].id)  # what that replaced
    assert trained_on(project) == [("ana", ())]
    for id in (earlier.id, "..", "../waiting"):
        with pytest.raises(Refusal, match="no longer in the trash"):
            trash.restore(project, id)


def test_a_label_file_of_another_format_stays_the_only_one(project):
    writing.write(project.root / "own.csv", take(intervals=()))
    (project.root / "own.txt").write_text("1.0\t2.0\twave\n")
    label(project, "own.csv", ("punch", 100, 170))
    assert trained_on(project) == [("ana", (Interval("punch", 100, 170),))]


def test_a_take_joins_the_one_folder_of_the_others_and_a_model_is_no_recording(project, imu_model):
    writing.write(project.root / "data/a.csv", take())
    imu_model.save(project.root / "artifacts/model")
    assert mark(project, take(seed=1), "punch", start=100, end=170).startswith("data/punch-ana-")
    assert [(r.label, r.notes) for r in motionwire.read(project.root)] == [(None, ())] * 2


def test_clips_are_listed_by_their_folders_and_a_bad_file_by_its_cause(project):
    for clip in simulate.clips("imu", people=1, each=1)[:2]:
        writing.write(project.root / clip.label / "one.csv", clip)
    (project.root / "bad.csv").write_text(BAD_TABLE)
    found = look(project)
    assert found.actions == ["punch", "squat"] and list(found.faults) == ["bad.csv"]
    assert found.faults["bad.csv"].listed.cause.startswith("bad.csv")
    item = found.item("squat/one.csv")
    assert item.listed.can_delete and not item.listed.can_label
    assert json.loads(survey.shown(project, item))["intervals"][0]["label"] == "squat"


@pytest.mark.parametrize(
    "files",
    [
        {"bad.csv": BAD_TABLE},
        {"bad.csv": BAD_TABLE, "bad.labels.csv": LABELS},
        {"bad.csv": None, "bad.labels.csv": "start,end,label\n1,soon,wave\n"},
        {"bad.csv": None, "bad.labels.csv": LABELS, "bad_labels.csv": LABELS},
        {"bad.zip": "no zip"},
    ],
    ids=["table", "labelled table", "labels", "two label files", "zip"],
)
def test_what_cannot_be_read_is_set_aside_with_its_labels_and_nothing_else(project, files):
    writing.write(project.root / "good.csv", take())
    project.write("good.labels.csv", LABELS)
    project.write("bad.mp4", "its video")
    for name, text in files.items():
        project.write(name, text or as_csv(take(seed=1)).decode())
    with pytest.raises(DataError, match=r"^bad.* delete it in Record$"):
        survey.for_training(project)
    found = look(project)
    [fault] = found.faults.values()
    paths = found.paths_of(fault.listed.id)
    assert fault.listed.can_delete and sorted(path.name for path in paths) == sorted(files)
    trash.put(project, "bad", paths)
    assert [each.name for each in survey.for_training(project)] == ["good.csv"]


def test_a_stray_table_does_not_take_the_only_take_with_it(project):
    writing.write(project.root / "good.csv", take())
    project.write("bad.csv", BAD_TABLE.replace("acc_x", "price"))
    assert look(project).paths_of("bad.csv") == [project.root / "bad.csv"]


def test_a_bad_file_in_a_zip_does_not_take_the_others_with_it(project):
    with zipfile.ZipFile(project.root / "many.zip", "w") as archive:
        archive.writestr("good.csv", as_csv(take()))
        archive.writestr("bad.csv", BAD_TABLE)
    found = look(project)
    assert not found.faults["many.zip/bad.csv"].listed.can_delete
    assert found.paths_of("many.zip/bad.csv") == []


def test_other_motion_is_not_warned_of_as_having_lost_its_labels(project):
    drop(project, {"a.csv": take()})
    drop(project, {"b.csv": take(seed=1, intervals=())}, action="")
    mark(project, take(seed=2), "", start=100, end=170)
    found = motionwire.read(project.root)
    assert [(len(r.intervals), r.channels) for r in found] == [
        (n, take().channels) for n in (1, 0, 0)
    ]
    assert not [warning for warning in checks.warnings(found) if "no labels" in warning]


def test_a_renamed_action_keeps_its_frames_in_takes_and_in_what_waits(project):
    spans = [("pnuch", 10, 60), ("pnuch", 60, 91), ("wave", 100, 170)]
    drop(project, {"a.csv": take(intervals=spans), "b.csv": take("wave", seed=1)})
    waiting, before = mark(project, take(seed=2), "pnuch"), files_below(project.root)
    adding.renamed(project, look(project), "pnuch", "punch")
    assert [intervals for _, intervals in trained_on(project)] == [
        (("punch", 10, 60), ("punch", 60, 91), ("wave", 100, 170)),
        (("wave", 100, 170),),
    ]
    assert before.items() < files_below(project.root).items()
    assert look(project).item(waiting).listed.intervals[0].label == "punch"
    label(project, waiting, ("punch", 75, 140))
    assert not files_below(project.root / ".studio/waiting")


def test_an_action_that_a_class_folder_names_is_renamed_nowhere(project):
    writing.write(project.root / "a.csv", take())
    writing.write(project.root / "punch/b.csv", take(seed=1, intervals=()))
    before = files_below(project.root)
    with pytest.raises(DataError, match=r"punch/b\.csv has punch from its folder"):
        adding.renamed(project, look(project), "punch", "jab")
    assert files_below(project.root) == before


def test_a_folder_is_open_in_one_studio_at_a_time(project):
    with (
        project.claimed(),
        pytest.raises(DataError, match="is open in another studio"),
        Project(project.root).claimed(),
    ):
        pass
    with project.claimed():
        pass
