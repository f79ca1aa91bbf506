"""Mistakes are caught before anything runs, with status 2 and one clear message."""

import pytest

from lib.inputs.case.load import load_case, parse_yaml
from lib.parameters import all_parameters
from lib.run.cli import main, parser
from lib.run.plan import make_plan, typed_value


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "panel.csv").touch()


def refusal(capsys, tmp_path, *arguments):
    assert main(list(arguments)) == 2
    assert not (tmp_path / "build").exists()
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-p phenology.lowes_fraction 0.3", ["lowes_fraction", "'phenology.lowess_fraction'"]),
        ("-p merge_distance 0.3", ["'phenology.merge_distance'"]),
        ("-p phenology.lowess_fraction wide", ["lowess_fraction must be a number"]),
        ("-p phenology.lowess_fraction 0", ["(0, 1]"]),
        ("-p phenology.lowess_fraction .nan", ["must be a number"]),
        ("-p phenology.repeats 2.5", ["whole number"]),
        ("-p phenology.repeats true", ["whole number"]),
        ("-p phenology.max_depth 3,0", ["max_depth must lie in"]),
        ("-p phenology.max_depth []", ["at least one value"]),
        ("-p phenology.grid nativ", ["'native'"]),
        ("-p phenology.basemap maybe", ["true or false"]),
        ("--study phenologie", ["'phenology'"]),
        ("--jobs 0", ["--jobs"]),
        ("--mirror nowhere", ["nowhere"]),
        ("--sweep phenology.repeats 3", ["two values"]),
        ("obseved", ["'observed'"]),
    ],
)
def test_bad_arguments(capsys, tmp_path, arguments, words):
    message = refusal(capsys, tmp_path, *arguments.split())
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("phenolgy: {}", ["unknown key 'phenolgy'", "'phenology'"]),
        ("phenology: {panel: {pth: panel.csv}}", ["phenology.panel", "'pth'", "'path'"]),
        ("phenology: {panel: pannel.csv}", ["pannel.csv", "'panel.csv'"]),
        ("phenology: {panel: panel.csv, simulate: {}}", ["remove 'panel'"]),
        ("phenology: {outlines: panel.csv}", ["'greenup' is needed"]),
        ("phenology: {panel: panel.csv}\nparameters: {phenology: {repeat: 3}}", ["repeats'"]),
        ("title: twice", ["'title' is repeated"]),
        ("phenology: [", ["not valid", "line 2"]),
        ("", ["needs a"]),
    ],
)
def test_bad_cases(capsys, tmp_path, text, words):
    (tmp_path / "case.yml").write_text(f"title: Mine\n{text}")
    message = refusal(capsys, tmp_path, "case.yml")
    assert all(word in message for word in words), message


def test_values_keep_their_type():
    assert [typed_value("phenology.basemap_tiles", x) for x in ("061", "2021_2022")] == [
        "061",
        "2021_2022",
    ]
    assert typed_value("phenology.basemap", "false") is False
    assert (
        typed_value("phenology.max_depth", "2,4")
        == typed_value("phenology.max_depth", "[2, 4]")
        == [2, 4]
    )
    assert parse_yaml("{061: NO, a: 1e3, b: 2020-01-01}", "") == {
        "061": "NO",
        "a": 1000,
        "b": "2020-01-01",
    }


@pytest.mark.parametrize("old", ["phenology.threshold_fdr", "effects.fdr"])
def test_a_renamed_parameter_is_still_taken_from_a_case_and_the_command_line(tmp_path, old):
    (tmp_path / "case.yml").write_text(
        f"title: Mine\nphenology: {{panel: panel.csv}}\nparameters: {{{old}: 0.02}}"
    )
    for more, value in [([], 0.02), (["-p", old, "0.03"], 0.03)]:
        [(name, given)] = make_plan(parser().parse_args(["case.yml", *more])).overrides.items()
        assert name in all_parameters() and given == value


def test_paths_are_relative_to_the_case_and_the_command_line_wins(tmp_path):
    (folder := tmp_path / "my [city]").mkdir()
    (folder / "panel.csv").touch()
    (case := folder / "case.yml").write_text(
        "title: Mine\nphenology: {panel: 'pan*.csv'}\n"
        "parameters: {phenology.repeats: 3, phenology.cv_folds: 4}"
    )
    assert load_case(str(case)).phenology.panel.path == folder / "panel.csv"
    plan = make_plan(parser().parse_args([str(case), "-p", "phenology.repeats", "7"]))
    assert plan.overrides == {"phenology.repeats": 7, "phenology.cv_folds": 4}
