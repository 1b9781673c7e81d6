"""Run the speed benchmarks one after another: all of them, or those named."""

import os
import subprocess
import sys
import venv
from pathlib import Path

# Each script, and the peers that it needs in an environment apart, as their pins clash with ours.
SCRIPTS = {
    "study_speed": [],
    "lasso_speed": [],
    "add_speed": [],
    "add_memory": [],
    "structured_formats": [],
    "tables_speed": [],
    "fit_speed": [],
    "fit_flaml": [],
    "forecast_speed": ["statsforecast"],
    "forecast_zones": [],
    "advice_speed": ["pymfe"],
    "lattice_speed": ["pyfim", "caspailleur", "scikit-learn<1.6"],
    "catalogue_speed": [],
    "web_speed": [],
    "interfaces": [],
    "portal_scale": [],
}


def peer_python(script):
    folder = Path(sys.prefix, "peers", script)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *SCRIPTS[script]], check=True)
    return python


for name in sys.argv[1:] or SCRIPTS:
    print(f"## {name}\n", flush=True)
    peers = [peer_python(name)] if SCRIPTS[name] else []
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *peers], check=True)
