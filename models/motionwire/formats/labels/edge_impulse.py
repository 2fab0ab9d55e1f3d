"""Parse Edge Impulse's `info.labels` and `structured_labels.labels`."""

from typing import Any, NamedTuple

from motionwire.errors import DataError
from motionwire.formats.labels.spans import LabelFile, LabelSpan
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.cells import name_in

SUFFIX = ".labels"
NAMES = ("info.labels", "structured_labels.labels")


class Sample(NamedTuple):
    path: str
    label: str
    """Empty if it has spans, or is said to have no label."""
    spans: LabelFile | None


def samples(source: InputFile) -> list[Sample]:
    """Those of whose labels the file says anything."""
    document = source.json()
    try:
        listed = [(each["path"], each.get("label")) for each in document.get("files", ())]
        structured = document.get("structuredLabels", {}).items()
        listed += [(path, {"labels": spans}) for path, spans in structured]
        return [_sample(source.name, str(path), label) for path, label in listed if label]
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise DataError(f"{source.name} is not a label file of Edge Impulse: {error!r}") from error


def read(source: InputFile) -> LabelFile:
    """The spans of all its samples."""
    spans = [span for sample in samples(source) if sample.spans for span in sample.spans.spans]
    if not spans:
        raise DataError(f"{source.name} holds no spans: for its classes, read its folder")
    return LabelFile(source.name, "edge_impulse", spans, in_frames=True)


def _sample(name: str, path: str, label: dict[str, Any]) -> Sample:
    # Indices count frames, and include the last, as the API's reference has it.
    spans = [
        LabelSpan(
            name_in(str(span["label"])),
            float(span["startIndex"]),
            float(span["endIndex"]) + 1,
            f"{name}, {path}, label {number}",
            path,
        )
        for number, span in enumerate(label.get("labels") or (), 1)
    ]
    if spans:
        return Sample(path, "", LabelFile(name, "edge_impulse", spans, in_frames=True))
    return Sample(path, name_in(str(label["label"])) if label.get("type") == "label" else "", None)
