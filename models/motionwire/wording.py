"""What terminals, pages and notebooks all say about scores."""

SHARED_SUBJECTS = (
    "one person may be on both sides of this split, so expect lower scores on new people"
)
_PERCENT = (
    "accuracy",
    "f1",
    "precision",
    "recall",
    "mean_confidence",
    "calibration_error",
    "within_1",
    "percent",
)


def heading(name: str) -> str:
    """A column's or a score's name, in words."""
    return name.removesuffix("_s").removesuffix("_percent").replace("_", " ").replace("f1", "F1")


def score(name: str, value: object) -> str:
    """A value with the unit that its name implies."""
    if not isinstance(value, float):
        return cell(value)
    if name.endswith("_s"):
        return f"{value:.2f} s"
    return f"{value:.1f}%" if name.endswith(_PERCENT) else f"{value:.2f}"


def cell(value: object, digits: int = 1) -> str:
    """A value as a table shows it."""
    if value is None:
        return "-"
    return f"{value:.{digits}f}" if isinstance(value, float) else str(value)
