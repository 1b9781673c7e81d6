import subprocess
import sys

import pytest
from click.shell_completion import BashComplete

import statloom
from statloom.cli.main import root
from statloom.jobs.registry import JOBS
from tests.small_world import noise, put, rows


def test_help_imports_nothing_heavy():
    code = "import sys; from statloom.cli.main import main; main(['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout

    assert "study" in printed
    assert not {"numpy", "polars", "rich"} & set(printed.split())


@pytest.mark.parametrize("entry", JOBS, ids=lambda entry: entry.command)
def test_every_job_is_a_command_and_a_function(entry, cli):
    assert "--json" in cli(*entry.command.split(), "--help").out
    assert getattr(statloom, entry.function) is entry.load()


def test_no_subpackage_hides_a_public_name():
    import pkgutil

    assert not {each.name for each in pkgutil.iter_modules(statloom.__path__)} & set(
        statloom.__all__
    )


@pytest.mark.parametrize(
    ("arguments", "status", "code", "words"),
    [
        (["match", "outcme"], 1, "not_found", "Did you mean 'outcome'"),
        (["match", "outcome", "--where", "sex"], 2, "bad_option", "NAME=VALUE"),
        (["study", "outcome", "--repeats", "many"], 2, "bad_option", "whole number"),
        (["study", "outcome", "--confidence", "nan"], 2, "bad_option", "at least"),
        (["study", "outcome", "--colour"], 2, "bad_option", "--colour"),
        (["study", "outcome"], 1, "unsuitable", "statloom match"),
    ],
)
def test_a_mistake_gives_its_cause_as_text_or_json(cli, arguments, status, code, words):
    put("outcome", rows(noise(0)))

    plain, as_json = cli(*arguments), cli(*arguments, "--json")

    assert (plain.status, plain.out, as_json.status) == (status, "", status)
    assert words in plain.err and words in as_json.json["error"]["message"]
    assert as_json.json["error"]["code"] == code


def test_publishers_text_cannot_drive_the_terminal(cli):
    put("outcome", rows(noise(0)), title="\x1b[2J[bold]Outcome")

    printed = cli("match", "outcome").out

    assert "\x1b" not in printed and "[bold]Outcome" in printed


def test_output_never_lands_on_an_input(cli, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("a,b\n1,2\n")

    assert cli("clean", table, "--out", table, "--json").json["error"]["code"] == "conflict"
    assert table.read_text() == "a,b\n1,2\n"


def test_a_fraction_is_not_cut_to_a_whole_number():
    with pytest.raises(statloom.StatloomError, match="whole number"):
        statloom.match("outcome", years_back=1.5)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("statloom stu", ["study"]),
        ("statloom areas ", ["add", "list", "remove"]),
        ("statloom study o", ["other", "outcome"]),
        ("statloom study outcome --exclude ot", ["other"]),
        ("statloom study outcome --mo", ["--model"]),
        ("statloom study outcome --model l", ["lasso"]),
    ],
)
def test_the_shell_completes_commands_options_and_cubes(line, offered):
    for id in ("outcome", "other", "rain"):
        put(id, rows(noise(0)))
    *before, typed = line.split(" ")[1:]

    completions = BashComplete(root, {}, "statloom", "").get_completions(before, typed)

    assert [each.value for each in completions] == offered


def test_an_option_has_one_type_in_every_command():
    types = {}
    for entry in JOBS:
        for spec in entry.load().specs:
            if not spec.positional:
                types.setdefault(spec.flag, set()).add((spec.scalar, spec.shape == "pairs"))

    assert {flag for flag in types if len(types[flag]) > 1} == set()


def test_ctrl_c_that_compiled_code_wraps_is_still_an_interruption(cli, monkeypatch):
    def kernel(options):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr(statloom.list_cubes, "steps", kernel)

    assert (cli("list").status, cli("list", "--json").json["error"]["code"]) == (130, "cancelled")
