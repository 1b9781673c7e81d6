import zipfile

import pytest

from statloom.errors import TooLarge, Unreadable
from tests.formats.structured_support import read_all, read_one, rows, values_at

TABLE = "area,year,value\nS12000005,2020,1\nS12000006,2020,2\n"


def pack(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_the_world_banks_zip_gives_one_cube_and_none_for_its_metadata(shared, tmp_path):
    name = "API_SP.DYN.TFRT.IN_DS2_en_csv_v2.csv"
    members = {
        name: (shared / "cubes" / "formats" / "worldbank" / name).read_bytes(),
        f"Metadata_Country_{name}": '"Country Code","Region",\n"ARG","Latin America",\n',
        f"Metadata_Indicator_{name}": '"INDICATOR_CODE","INDICATOR_NAME",\n"SP","Fertility",\n',
    }
    cube, *skipped = read_all(pack(tmp_path / "fertility.zip", members))

    assert (cube.id, values_at(cube, "ARG", "1979")) == ("fertility", [3.368])
    assert [each.path.partition("fertility.zip")[2][1:9] for each in skipped] == ["Metadata"] * 2


def test_several_cubes_take_the_archives_name_and_their_own(tmp_path):
    members = {"a/births.csv": TABLE, "a/deaths.csv": TABLE, "__MACOSX/._births.csv": "x"}
    found = read_all(pack(tmp_path / "vital.zip", members))

    assert [cube.id for cube in found] == ["vital-births", "vital-deaths"]
    assert rows(found[0], "value") == [(1,), (2,)]


@pytest.mark.parametrize("name", ["../../escaped.csv", "..\\..\\escaped.csv", "{}/escaped.csv"])
def test_a_member_cannot_leave_the_archive(tmp_path, name):
    archive = pack(tmp_path / "a.zip", {name.format(tmp_path): TABLE})

    with pytest.raises(Unreadable, match="outside its folder"):
        read_one(archive, scratch=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_a_bomb_is_refused_unopened(tmp_path):
    with pytest.raises(TooLarge):
        read_one(pack(tmp_path / "a.zip", {"a.csv": b"0" * 70 * 2**20}))


def test_an_archive_within_an_archive_is_reported(tmp_path):
    inner = pack(tmp_path / "inner.zip", {"a.csv": TABLE}).read_bytes()
    (skipped,) = read_all(pack(tmp_path / "outer.zip", {"inner.zip": inner}))

    assert "within an archive" in skipped.reason
