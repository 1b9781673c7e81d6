"""The default forecast against the naive one on published panels, by its own backtests."""

import tempfile

import statloom
from benchmarks.harness import SHARED_DATA, print_table

PANELS = {
    "Fertility, countries": ("formats/worldbank/API_SP.DYN.TFRT.IN_DS2_en_csv_v2.csv", []),
    "GDP a head, countries": ("formats/owid/gdp-per-capita-worldbank.csv", []),
    "Military spending, countries": (
        "formats/worldbank/API_MS.MIL.XPND.GD.ZS_DS2_en_csv_v2.csv",
        [],
    ),
    "Deaths, data zones": (
        "edinburgh-dz2001/deaths.csv.gz",
        ["yearType=Calendar Year", "gender=All"],
    ),
    "Population, councils": ("scotland-councils/population.csv", []),
    "Poverty, NUTS 2": ("eurostat-nuts2/ilc_li41.tsv.gz", ["unit=PC_POP"]),
    "Rooms a person, NUTS 2": ("eurostat-nuts2/ilc_lvho04n.tsv.gz", []),
    "Employment, NUTS 2": ("eurostat-nuts2/lfst_r_lfe2emp.tsv.gz", ["sex=T", "age=Y15-64"]),
    "GDP, NUTS 2": ("eurostat-nuts2/nama_10r_2gdp.tsv.gz", ["unit=MIO_EUR"]),
    "Unemployment, NUTS 2 (tuned on)": ("eurostat-nuts2/tgs00010.tsv", ["sex=T"]),
}


def row(name, file, where):
    with tempfile.TemporaryDirectory() as workspace:
        statloom.add_cubes(SHARED_DATA / "cubes" / file, id="panel", workspace=workspace)
        result = statloom.forecast("panel", where=where, horizon=4, workspace=workspace)
    accuracy = result.accuracy
    return [name, result.n_series, f"{1 - accuracy.gain():.2f}", f"{accuracy.overall.coverage:.0%}"]


if __name__ == "__main__":
    rows = (row(name, *source) for name, source in PANELS.items())
    print_table(["Panel", "Areas", "MASE over the naive forecast's", "95% intervals held"], rows)
