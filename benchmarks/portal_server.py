"""A folder of CSV cubes as a CKAN portal on loopback, for timing the commands that need one."""

from contextlib import contextmanager
from pathlib import Path

from tests.portals.fakes import Ckan
from tests.portals.servers import serve


@contextmanager
def serving(folder):
    """Yield the portal's address. Each NAME.csv is the dataset NAME, and never changes."""
    files = {path.stem: path.read_bytes() for path in Path(folder).glob("*.csv")}
    with serve(Ckan(files, clamp=1000)) as server:
        yield server.url
