"""Install a wheel, and a git repository by its URL, and use each as a stranger would.

Each goes into a clean environment outside the checkout. The wheel's is made read-only first.
"""

import json
import os
import random
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, Request, build_opener

CHECKOUT = Path(__file__).resolve().parents[1]
PROGRAMS = "Scripts" if os.name == "nt" else "bin"
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
# Root may write anywhere unless it gives that right up.
AS_STRANGER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * IS_ROOT


def pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "--quiet", *arguments], check=True)


def install(requirement, folder):
    venv.create(folder, with_pip=True)
    pip(folder / PROGRAMS / "python", "install", requirement)


def committed(repository):
    """A repository of the checkout as it stands, without what git ignores."""
    subprocess.run(["git", "init", "--quiet", "--bare", repository], check=True)
    git = ["git", f"--git-dir={repository}", f"--work-tree={CHECKOUT}"]
    git += ["-c", "user.name=Release check", "-c", "user.email=check@example.invalid"]
    for step in (["add", "--all"], ["commit", "--quiet", "--message", "Check the release"]):
        subprocess.run([*git, *step], check=True, cwd=CHECKOUT)
    return repository


def make_read_only(folder):
    for path in folder.rglob("*"):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~0o222)
    write = "import statloom; open(statloom.__file__ + '.new', 'w')"
    tried = subprocess.run(
        [*AS_STRANGER, folder / PROGRAMS / "python", "-c", write], capture_output=True, text=True
    )
    assert os.name == "nt" or "PermissionError" in tried.stderr, "The install can be written to."


def use(environment, home):
    home.mkdir()
    program = [*AS_STRANGER, environment / PROGRAMS / "statloom"]
    settings = {name: text for name, text in os.environ.items() if "STATLOOM" not in name}
    settings |= {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    place = {"cwd": home, "env": settings, "text": True, "encoding": "utf-8"}

    def answer(*arguments):
        return json.loads(subprocess.check_output([*program, *arguments, "--json"], **place))

    error = answer("demo")["scores"]["rmse"]
    assert error["model"] < error["baseline"], error
    assert "life expectancy" in (home / "statloom-demo/report.html").read_text("utf-8").lower()

    draw = random.Random(0)
    points = [(draw.gauss(), draw.gauss()) for _ in range(200)]
    lines = [f"{x:.3f},{z:.3f},{'in' if abs(x) < 0.7 else 'out'}" for x, z in points]
    (home / "table.csv").write_text("\n".join(["x,z,side", *lines]), "utf-8")
    assert answer("advise", "table.csv", "--target", "side", "--model", "j48")["candidates"]

    workspace = ["--workspace", "statloom-demo/demo-workspace"]
    serve = [*program, "serve", "--port", "0", "--json", *workspace]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **place) as server:
        try:
            visit(json.loads(server.stdout.readline())["url"].rstrip("/"))
        finally:
            server.terminate()

    settings |= {"_STATLOOM_COMPLETE": "bash_complete", "COMP_CWORD": "1"}
    settings["COMP_WORDS"] = "statloom adv"
    assert subprocess.check_output(program, **place).split() == ["plain,advise"]


def visit(address):
    """The first page, and a study through the server's worker."""
    opener = build_opener(ProxyHandler({}))
    assert b"Statloom" in opener.open(address, timeout=60).read()
    study = {"cube": "life-expectancy", "period": "2015", "repeats": 1, "model": "lasso"}
    request = Request(
        f"{address}/api/jobs/study?wait=200",
        json.dumps(study).encode(),
        {"Content-Type": "application/json"},
    )
    run = json.load(opener.open(request, timeout=300))
    assert run["state"] == "done", run


def check_wheel(folder):
    pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    install(next(folder.glob("*.whl")), folder / "wheel")
    make_read_only(folder / "wheel")
    use(folder / "wheel", folder / "wheel-home")
    print("The wheel works, from a read-only install.")


def check_git(folder):
    install(f"git+{committed(folder / 'repository').as_uri()}", folder / "git")
    use(folder / "git", folder / "git-home")
    print("The git URL works.")


if __name__ == "__main__":
    # Installing and first compiling each keep to one core, so the two run side by side.
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        for check in [pool.submit(each, Path(scratch)) for each in (check_wheel, check_git)]:
            check.result()
