"""The committed summary of the observed case: `python -m lib.audit.summary OUT_DIR`.

OUT_DIR is the output folder of a full run: `python run_all.py observed`.
"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from lib.errors import InputError
from lib.inputs.case.load import load_case
from lib.project import BOOK, DATA, STUDIES
from lib.prose import ALL_CITIES, estimate
from lib.store.exports import write_csv
from lib.store.output import Output, read_json
from lib.store.stage import stages_in
from lib.thresholds.effects import ALONE, AREA

FIGURES = [
    "audit-idea",  # for the front page of every book, also one without the audit
    "heat-effects",
    "heat-what-if-1",
    "effects-forest-1",
    "change-back-test",
    "heat-fig-6",
    "phenology-fig-7",
]
FIGURE_WIDTH = 1300  # pixels
# The studies whose page shows the slopes of one group only.
SHOWN_GROUP = {"phenology": ALL_CITIES, "risk": "hazard"}
# A study is summed up by the chapter that writes its effects, or else this table.
LEADING = {"phenology": "phenology-sensitivity"}


def summary_tables(out: Path) -> dict[str, pd.DataFrame]:
    """The slopes, their chapters' own headlines, and the scorecard's counts and claims."""
    _observed_run(out)
    tables = out / "tables"
    case = load_case("observed")
    headlines = [
        {
            "study": stage.study,
            "data": case.label_of(stage.study),
            "headline": stage.record()["headline"],
        }
        for stage in stages_in(Output(out))
        if f"tables/{LEADING.get(stage.study, stage.study + '-effects')}.csv" in stage.files()
    ]
    return {
        "observed-effects": pd.concat(
            _slopes(tables, name) for name in STUDIES if name not in ("change", "audit")
        ),
        "observed-change": pd.read_csv(tables / "change-effects.csv"),
        "observed-back-test": pd.read_csv(tables / "change-scores.csv").assign(
            area=case.change and case.change.place
        ),
        "observed-headlines": pd.DataFrame(headlines),
        "observed-thresholds": pd.read_csv(tables / "audit-plots.csv"),
        "observed-claims": pd.read_csv(tables / "audit-claims.csv", dtype=str),
    }


def _slopes(tables: Path, study: str) -> pd.DataFrame:
    table = pd.read_csv(tables / f"{study}-effects.csv")
    if study in SHOWN_GROUP:
        table = table[table["group"] == SHOWN_GROUP[study]]
    kept = ["group", "feature", "unit", *ALONE, *AREA, "reach", "held_fixed", "verdict"]
    # Without the plus, which would make a spreadsheet take the words for a formula.
    words = {
        name: [estimate(row).removeprefix("+") for row in table[columns].to_numpy()]
        for name, columns in {"alone": ALONE, "area": AREA}.items()
    }
    return table[kept].assign(study=study, **words)


def refresh(out: Path, tables: Path = DATA / "audit", figures: Path = BOOK / "observed") -> None:
    """Write the tables, and the figures at a size that suits a repository."""
    if _observed_run(out)["quick"]:
        raise InputError(f"{out} holds a quick run. Run `run_all.py observed` without --quick.")
    for name, table in summary_tables(out).items():
        write_csv(table, tables / f"{name}.csv")
    figures.mkdir(exist_ok=True)
    for name in FIGURES:
        with Image.open(out / "figures" / f"{name}.png") as full:
            image = full.convert("RGB")
        image.thumbnail((FIGURE_WIDTH, image.height), Image.Resampling.LANCZOS)
        image.quantize(256, Image.Quantize.FASTOCTREE).save(figures / f"{name}.png", optimize=True)


def _observed_run(out: Path) -> dict[str, Any]:
    run = read_json(out / "run.json")
    if run.get("studies") != dict.fromkeys(STUDIES, "observed") or run["case"] != "observed.yml":
        raise InputError(f"{out} does not hold all the results of `run_all.py observed`.")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description="Refresh the book's page of observed results.")
    parser.add_argument("out", type=Path, help="the output of `run_all.py observed`")
    try:
        refresh(parser.parse_args().out)
    except InputError as error:
        parser.error(str(error))
    print(f"Wrote {DATA / 'audit'}/observed-*.csv and {BOOK / 'observed'}.")


if __name__ == "__main__":
    main()
