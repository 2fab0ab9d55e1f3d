"""Open an Excel workbook, phyphox's usual export, as a text table for each sheet."""

import io
from dataclasses import replace
from functools import partial

from motionwire.errors import DataError
from motionwire.formats.parsers.apps import sensor_in
from motionwire.formats.sources import InputFile

SUFFIXES = (".xls", ".xlsx", ".ods")


def sheets(source: InputFile, place: tuple[str, ...]) -> list[InputFile]:
    """One sheet stands in for the workbook. Several are the files of the folder `place`."""
    import fastexcel

    if source.budget.upload:
        # One cell in a far corner makes the parser fill in billions, which no limit sees coming.
        raise DataError(f"{source.name}: workbooks cannot be uploaded; save the sheet as CSV")
    try:
        book = fastexcel.read_excel(source.content())
        tables = {
            name: book.load_sheet(name, header_row=None, dtypes="string").to_polars()
            for name in book.sheet_names
            if not name.startswith("Metadata")
        }
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise DataError(f"{source.name} is not a workbook that can be read: {cause}") from error
    tables = {name: table for name, table in tables.items() if table.height}
    found = []
    for name, table in tables.items():
        opener = partial(io.BytesIO, table.write_csv(include_header=False).encode())
        sheet = InputFile(f"{source.name}/{name}", (*place, f"{name}.csv"), opener, source.budget)
        alone = replace(sheet, name=source.name, parts=(*source.parts[:-1], f"{source.stem}.csv"))
        found.append(alone if len(tables) == 1 and not sensor_in(name, b"") else sheet)
    return found
