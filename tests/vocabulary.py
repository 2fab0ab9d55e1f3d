"""Write the client's copy of what titles and cells mean: `python -m tests.vocabulary`."""

import json
from pathlib import Path

from motionwire.formats.tables import vocabulary
from motionwire.signals import names, points, units

FILE = Path(__file__).parent.parent / "clients/motionwire_client/sources/vocabulary.json"


def text():
    time_units = [spelling for spelling in units._SPELLINGS if units.quantity(spelling) == "time"]
    content = {
        "note": "Made from the library by `python -m tests.vocabulary`. Do not edit.",
        "roles": vocabulary.ROLES,
        "brackets": vocabulary.BRACKETS.pattern,
        "hump": names._HUMP.pattern,
        "sensor_title": vocabulary.SENSOR_TITLE.pattern,
        "confidence": points.CONFIDENCE,
        "numbered_points": [pattern.pattern for pattern in points._NUMBERED],
        "keypoint_counts": list(points.KEYPOINTS),
        "maybe_counters": vocabulary.MAYBE_COUNTERS,
        "counted_rows": vocabulary.COUNTED_ROWS,
        "counting_steps": vocabulary.COUNTING_STEPS,
        "missing": vocabulary.MISSING,
        "ticks": vocabulary.TICKS,
        "epochs": vocabulary.EPOCHS,
        "longest_epoch_step_s": vocabulary.LONGEST_EPOCH_STEP_S,
        "unit_from_step": vocabulary.UNIT_FROM_STEP,
        "time_units": {spelling: units.factor(spelling, "s") for spelling in time_units},
    }
    lines = (
        f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in content.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    FILE.write_text(text(), encoding="utf-8")
