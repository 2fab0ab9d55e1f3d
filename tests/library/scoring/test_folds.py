from types import SimpleNamespace

from motionwire.scoring import folds

SUBJECTS = ["Ann", None, "bo", "ann", "", "ANN"]


def test_a_person_is_listed_once_as_first_spelled():
    assert folds.spelled_alike(SUBJECTS) == ["Ann", None, "bo", "Ann", None, "Ann"]
    assert folds.people(SUBJECTS) == ["Ann", "bo"]


def test_a_persons_spellings_fall_in_one_group():
    groups = folds.by_person(SimpleNamespace(subject=subject) for subject in SUBJECTS)
    assert {name: len(group) for name, group in groups.items()} == {"ann": 3, None: 2, "bo": 1}


def test_groups_are_dealt_whole_and_each_is_held_out_once():
    assert folds.deal([[1, 2], [3], [4]], 2) == [([3], [1, 2, 4]), ([1, 2, 4], [3])]
    assert len(folds.deal([[1], [2]], 5)) == 2
