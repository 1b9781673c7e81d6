"""The options that say how a table is to be read, shared by every job that reads one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statloom.jobs.options import Options, argument, option

if TYPE_CHECKING:
    from statloom.formats.tables import Table


def encoding_option() -> Any:
    return option(None, help="A text file's encoding, such as cp1250, if it is guessed wrongly.")


@dataclass(frozen=True)
class ReadingOptions(Options):
    sheet: str | None = option(None, help="The workbook's sheet, by name or number.")
    decimal: str | None = option(
        None, help="The decimal mark, where the file leaves it open.", choices=("point", "comma")
    )
    date_order: str | None = option(
        None,
        help="The order of day, month and year, where the file leaves it open.",
        choices=("dmy", "mdy", "ymd"),
    )
    encoding: str | None = encoding_option()

    def read_table(self, source: Any, *, keep_empty: bool = False) -> Table:
        from statloom.formats.tables import read_table

        self.progress("Reading the table", 0, None)
        return read_table(
            source,
            sheet=self.sheet,
            decimal=self.decimal,
            date_order=self.date_order,
            encoding=self.encoding,
            keep_empty=keep_empty,
        )


@dataclass(frozen=True)
class TableOptions(ReadingOptions):
    table: Any = argument("A CSV, xlsx, Parquet or ARFF file, or a data frame.", role="input")

    def read(self, *, keep_empty: bool = False) -> Table:
        """The user's table, without a closing row of totals."""
        from statloom.prepare.totals import without_total

        return without_total(self.read_table(self.table, keep_empty=keep_empty))
