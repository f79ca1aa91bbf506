"""The committed summary of the observed case: `python -m lib.audit.summary OUT_DIR`.

OUT_DIR is the output folder of `python run_all.py observed --quick`.
"""

import argparse
import json
from pathlib import Path

import pandas as pd
from PIL import Image

from lib.audit.scorecard import UNTESTED
from lib.errors import InputError
from lib.notebook.records.phenology import POOLED
from lib.project import BOOK, DATA, PAPER_STUDIES, STUDIES
from lib.store.exports import write_csv
from lib.thresholds import VERDICTS

FIGURES = ["heat-fig-3", "heat-fig-6", "phenology-fig-7", "risk-fig-16"]
FIGURE_WIDTH = 1100  # pixels


def summary_tables(out: Path) -> dict[str, pd.DataFrame]:
    """The judged claims, and each study's thresholds counted by the calibrated verdict."""
    _refuse_other_runs(out)
    scorecard = pd.read_csv(out / "tables" / "scorecard.csv", dtype=str)
    counts = []
    for study in PAPER_STUDIES:
        table = pd.read_csv(out / "tables" / f"{study}-thresholds.csv")
        table = table[table["group"] != POOLED]
        verdicts = table["verdict"][table["paper_rule"].notna()]
        tally = verdicts.value_counts().reindex(VERDICTS, fill_value=0).to_dict()
        counts.append({"study": study, "plots": len(table), "reported": len(verdicts)} | tally)
    return {
        "observed-claims": scorecard[scorecard["verdict"] != UNTESTED].drop(columns="published"),
        "observed-thresholds": pd.DataFrame(counts),
    }


def refresh(out: Path, tables: Path = DATA / "audit", figures: Path = BOOK / "observed") -> None:
    """Write the tables, and the figures at a size that suits a repository."""
    for name, table in summary_tables(out).items():
        write_csv(table, tables / f"{name}.csv")
    figures.mkdir(exist_ok=True)
    for name in FIGURES:
        with Image.open(out / "figures" / f"{name}.png") as full:
            image = full.convert("RGB")
        image.thumbnail((FIGURE_WIDTH, image.height), Image.Resampling.LANCZOS)
        image.quantize(256, Image.Quantize.FASTOCTREE).save(figures / f"{name}.png", optimize=True)


def _refuse_other_runs(out: Path) -> None:
    path = out / "run.json"
    run = json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
    whole = run.get("studies") == dict.fromkeys(STUDIES, "observed")
    if not (whole and run["case"] == "observed.yml" and run["quick"]):
        raise InputError(f"{out} does not hold all the results of `run_all.py observed --quick`.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Refresh the book's page of observed results.")
    parser.add_argument("out", type=Path, help="the output of `run_all.py observed --quick`")
    try:
        refresh(parser.parse_args().out)
    except InputError as error:
        parser.error(str(error))
    print(f"Wrote {DATA / 'audit'}/observed-*.csv and {BOOK / 'observed'}.")


if __name__ == "__main__":
    main()
