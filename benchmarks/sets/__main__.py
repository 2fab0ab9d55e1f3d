import argparse
import sys
from pathlib import Path

import benchmarks.sets
from benchmarks.sets.catalogue import SETS
from benchmarks.sets.folders import convert
from motionwire import DataError

parser = argparse.ArgumentParser(
    "python -m benchmarks.sets",
    description=benchmarks.sets.__doc__,
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("name", metavar="NAME", choices=SETS, help=", ".join(SETS))
parser.add_argument("published", metavar="PUBLISHED", type=Path)
parser.add_argument("sets", metavar="SETS", type=Path)
options = parser.parse_args()
try:
    convert(options.name, options.published, options.sets / options.name)
except DataError as error:
    sys.exit(str(error))
print((options.sets / options.name / "README.md").read_text(encoding="utf-8"))
