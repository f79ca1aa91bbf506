"""Run one study at several values of a parameter, and compare the results."""

from dataclasses import replace
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd

from lib.draw.saving import save_figure
from lib.draw.style import BLUE, panels, use_style
from lib.errors import InputError
from lib.parameters import checked_overrides
from lib.run.plan import Plan, studies_in, typed_value
from lib.run.whole import bring_up_to_date
from lib.store.exports import write_csv
from lib.store.output import Output, emptied, files_under

MOST_PANELS = 16


def sweep(plan: Plan, label: str, texts: list[str]) -> None:
    """Write the comparison into `sweeps/PARAMETER` under the output folder."""
    values = {text: checked_overrides({label: typed_value(label, text)}) for text in texts}
    study = label.partition(".")[0]
    if len(values) < 2:
        raise InputError("--sweep needs a parameter and at least two values.")
    if study not in studies_in(plan.case):
        raise InputError(f"{plan.case_file.name} has no '{study}' block.")
    output = Output(plan.output.root / "sweeps" / label)
    rows: dict[str, dict[str, Any]] = {}
    thresholds = {}
    with output.locked():
        for text, value in values.items():
            print(f"{label} = {text}")
            step = replace(plan, studies=[study], output=output, overrides=plan.overrides | value)
            bring_up_to_date(step)
            rows[text] = {}
            for stage in step.stages(study):
                rows[text] |= stage.record().get("facts", {})
                if path := stage.files().get(f"tables/{study}-thresholds.csv"):
                    thresholds[text] = pd.read_csv(path, dtype=str, keep_default_na=False)
        folder = emptied(output.private / "comparison")
        table = pd.json_normalize([*rows.values()], sep=" ").set_axis(pd.Index(rows, name=label))
        table = table.loc[:, (table.map(type) != list).all()]  # noqa: E721
        write_csv(table.reset_index(), folder / "comparison.csv")
        if thresholds:
            together = pd.concat(thresholds, names=[label]).reset_index(label)
            together.to_csv(folder / "thresholds.csv", index=False)
        numbers = table.select_dtypes("number")
        moved = numbers.loc[:, numbers.nunique() > 1]
        _draw(moved if moved.shape[1] else numbers, folder, plan.case.label_of(study))
        output.publish(files_under(folder), complete=True)
    print(moved.T.to_string() if moved.shape[1] else "No recorded result changed.")
    print(f"Comparison: {output.root}")


def _draw(results: pd.DataFrame, folder: Path, data_label: str) -> None:
    use_style()
    figure, axes = panels(min(results.shape[1], MOST_PANELS), 4, 1.5, sharex=True)
    for axis, name in zip(axes, results, strict=False):
        axis.plot(results.index, results[name], "o-", color=BLUE)
        axis.set_title(fill(name.replace("_", " "), 24))
    figure.supxlabel(str(results.index.name))
    save_figure(figure, folder / "comparison.png", folder / "comparison.pdf", data_label)
