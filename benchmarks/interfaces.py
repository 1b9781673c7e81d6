"""Commands through the library, the command line and the web API, at three sizes.

Each interface starts with an empty workspace and cache, but with its kernels compiled. The library
is timed after its imports; the web app's worker pays for them in its first jobs.
"""

import json
import os
import shutil
import subprocess
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import polars as pl

from benchmarks.fit_speed import listings
from benchmarks.harness import SHARED_DATA, STATLOOM, best_seconds, print_table, run_measured
from benchmarks.portal_scale import write_portal
from benchmarks.portal_server import serving
from statloom.jobs.registry import JOBS

SCALES = (1, 10, 100)
ENTRIES = {entry.command: entry for entry in JOBS}
SLICE = {"cube": "cube-000", "where": ["group=Group 0"]}
RESPONSE = SLICE | {"period": "2020"}
PORTAL = "URL"
STEPS = [
    ("demo", {}),
    ("add", {"sources": ["in/cubes"]}),
    ("list", {}),
    ("show", {"cube": "cube-000"}),
    ("correct", {"cube": "cube-002", "title": "Renamed"}),
    ("export", {"cube": "cube-000"}),
    ("match", RESPONSE),
    ("features", RESPONSE),
    ("study", RESPONSE),
    ("sweep", {"period": "2020", "only": ["cube-000"]}),
    ("forecast", {"source": "cube-000", "where": SLICE["where"], "horizon": 3}),
    ("remove", {"cube": "cube-001"}),
    ("areas add", {"paths": ["in/lookup.csv"]}),
    ("areas list", {}),
    ("areas remove", {"id": "lookup"}),
    ("portal search", {"portal": PORTAL}),
    ("add", {"sources": [PORTAL]}),
    ("refresh", {}),
    ("clean", {"table": "in/homes.csv"}),
    ("fit", {"table": "in/homes.csv", "target": "price"}),
    ("predict", {"model_dir": "in/model", "table": "in/homes.csv"}),
    ("cluster", {"table": "in/homes.csv"}),
    ("advise", {"table": "in/homes.csv", "target": "kind", "model": "j48", "ignore": ["price"]}),
    ("train-adviser", {"tables": "in/tables", "model": ["naive-bayes"]}),
    ("catalog add", {"source": "in/catalogue.csv", "name": "portal"}),
    ("catalog list", {}),
    ("catalog tags", {"name": "portal"}),
    ("catalog lattice", {"source": "portal"}),
    ("catalog concept", {"name": "portal"}),
    ("catalog categorise", {"name": "portal"}),
    ("catalog review", {"name": "portal", "accept_above": 0.9}),
    ("catalog evaluate", {"name": "portal", "min_datasets": 2}),
    ("catalog search", {"query": "air pollution"}),
    ("catalog remove", {"name": "portal"}),
]
assert {command for command, _ in STEPS} == set(ENTRIES), "Give each job a step."


def write_inputs(folder, scale):
    """Ten cubes of 70 areas, 500 listings and 50 datasets, times the scale."""
    (folder / "tables").mkdir(parents=True)
    years = list(range(2009, 2021))
    write_portal(folder / "cubes", 10, 70 * scale, 4, years)
    write_portal(folder / "portal", 10, 70 * scale, 4, years[1:])
    zones = [(f"A{n:06}", f"D{n // 10:05}") for n in range(70 * scale)]
    pl.DataFrame(zones, ["zone_code", "district_code"], orient="row").write_csv(
        folder / "lookup.csv"
    )
    homes = listings(500 * scale)
    homes.write_csv(folder / "homes.csv")
    for seed in range(3):
        sample = homes.sample(fraction=0.5, seed=seed).select(pl.exclude("kind"), "kind")
        sample.write_csv(folder / f"tables/{seed}.csv")
    records = pl.read_csv(SHARED_DATA / "catalogs/us-socrata-2017.csv.gz", infer_schema=False)
    records.drop("host").sample(50 * scale, seed=0).write_csv(folder / "catalogue.csv")
    ENTRIES["fit"].load()(folder / "homes.csv", target="price", out=folder)


def with_output(command, options):
    """The options, with an output wherever the web app would write one too."""
    roles = {spec.role for spec in ENTRIES[command].load().specs if spec.name == "out"}
    out = f"out/{command}" if "folder" in roles else "out.csv" if "file" in roles else None
    return options | ({"out": out} if out else {})


def in_library(command, options):
    job = ENTRIES[command].load()
    return best_seconds(lambda: job(**with_output(command, options)), 1)


def on_command_line(command, options):
    arguments, options = command.split(), with_output(command, options)
    for spec in ENTRIES[command].load().specs:
        given = options.get(spec.name, [])
        for value in given if isinstance(given, list) else [given]:
            arguments += [value] if spec.positional else [spec.flag, value]
    return run_measured(*STATLOOM, *arguments, "--json")


@contextmanager
def web_api():
    command = [*STATLOOM, "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        address = json.loads(server.stdout.readline())["url"]
        client = httpx2.Client(base_url=address, timeout=600, trust_env=False)

        def run(command, options):
            body = dict(options)
            if "where" in body:
                body["where"] = dict(pair.split("=") for pair in body["where"])
            reply = client.post(f"/api/jobs/{command.replace(' ', '-')}?wait=600", json=body)
            assert reply.json().get("state") == "done", reply.text

        try:
            yield lambda *step: best_seconds(lambda: run(*step), 1)
        finally:
            server.terminate()


@contextmanager
def own_workspace(inputs):
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(inputs, "in")
        os.environ.update(STATLOOM_WORKSPACE=folder, STATLOOM_CACHE=str(Path(folder, "cache")))
        yield


def measure(scale):
    with TemporaryDirectory() as folder:
        inputs = Path(folder, "in")
        os.environ["STATLOOM_CACHE"] = str(Path(folder, "cache"))
        write_inputs(inputs, scale)
        with serving(inputs / "portal") as address:
            steps = json.loads(json.dumps(STEPS).replace(PORTAL, address))
            with own_workspace(inputs):
                library = [in_library(*step) for step in steps]
            with own_workspace(inputs):
                terminal = [on_command_line(*step) for step in steps]
            with own_workspace(inputs), web_api() as on_web:
                web = [on_web(*step) for step in steps]
    return [
        f"{first:.2f} / {second:.2f} / {third:.2f} ({peak:,.0f} MB)"
        for first, (second, peak), third in zip(library, terminal, web, strict=True)
    ]


if __name__ == "__main__":
    # The first pass only warms the library's imports and the caches of compiled code.
    columns = [measure(scale) for scale in (SCALES[0], *SCALES)][1:]
    names = [f"`{command}`" + ", from a portal" * ([PORTAL] in o.values()) for command, o in STEPS]
    print_table(["Command", "Small", "Usual", "Ten times"], zip(names, *columns, strict=True))
