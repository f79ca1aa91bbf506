"""The `study` object of a notebook."""

import time
import warnings
from collections import ChainMap
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import DisplayHandle
from matplotlib.figure import Figure

from lib.draw.saving import save_figure
from lib.errors import InputError
from lib.inputs.case.load import Case
from lib.inputs.prepare import MANIFEST, fingerprint, prepare_inputs
from lib.notebook import show
from lib.notebook.brief import brief_html
from lib.notebook.records import Record
from lib.notebook.summaries import is_summary
from lib.project import DATA
from lib.prose import fill, listing
from lib.store.exports import write_csv, write_gis
from lib.store.output import Output, read_json
from lib.store.stage import Kind, Stage, kept_record


@dataclass
class Study:
    """Made by `open_study`. Exhibits are named as in the paper: "fig-3", "table-s2"."""

    name: str
    case: Case
    quick: bool
    label: str  # the kind of data, as printed on every page and figure
    stage: Stage
    earlier: list[Stage]
    outputs: list[Output]  # where other notebooks' results may lie
    by_hand: bool
    variables: dict[str, Any] = field(repr=False)  # the notebook's own
    opened_with: dict[str, Any]  # its parameters
    plain: bool = False  # figures for use elsewhere: no foot label and no published values
    _lead: DisplayHandle | None = None

    def __post_init__(self) -> None:
        self._stamps = self._stamps_now()

    @property
    def kind(self) -> str:
        """The kind of data: "simulated", "observed", or "papers" for the papers' own places."""
        return self.case.kind_of(self.name)

    @cached_property
    def inputs(self) -> Any:
        """This study's block of the case, with every file generated or fetched."""
        kept = [*self.earlier, self.stage][0].folder / "inputs.pkl"
        if not self.earlier:
            folder = self.stage.output.private / "inputs" / self.name
            cell_m = self.stage.record().get("parameters", {}).get("cell_size", 0)
            inputs = prepare_inputs(self.case, self.name, folder, self.quick, self._tell, cell_m)
            pd.to_pickle(inputs, kept)
        return pd.read_pickle(kept)

    @property
    def place(self) -> str:
        """What to call the study area."""
        return self.inputs.place or self.case.title

    def hand_on(self, record: Record) -> None:
        """Keep this notebook's record, from `lib.notebook.records`, for those that follow."""
        self._check()
        self.stage.keep(record)
        self._update(facts=record.facts(), stamp=time.time_ns())
        self._stamps = self._stamps_now()

    def take(self, kind: type[Kind]) -> Kind:
        """The record of a kind that an earlier notebook handed on."""
        record = kept_record(self.earlier, kind)
        if record is None:
            for other in self.earlier:
                if other.record().get("ends_study"):
                    self.skip(other.record()["left_out"], rest=True)
            raise InputError(
                f"No earlier notebook handed on {kind.__name__}. Run the {self.name} study again."
            )
        return record

    def parameter(self, name: str) -> Any:
        """The value in this run of an earlier notebook's parameter, even if that was left out."""
        return ChainMap(*(stage.record()["parameters"] for stage in self.earlier))[name]

    def reference(self, name: str) -> Path:
        """A file of the project's `data` folder."""
        return DATA / name

    def published(self, quantity: str) -> pd.Series:
        """The paper's values of one quantity in `data/published/numbers.csv`, by group and item."""
        numbers = pd.read_csv(DATA / "published" / "numbers.csv", keep_default_na=False)
        rows = numbers[(numbers.study == self.name) & (numbers.quantity == quantity)]
        return rows.set_index(["group", "item"] if (rows["item"] != "").any() else "group").value

    def announce(self, text: str) -> None:
        """Say something on the page and in the terminal, such as the work ahead."""
        self._check()
        with self.stage.announcements.open("a", encoding="utf-8") as file:
            print(text, file=file)
        show.paragraphs((text,))

    def _tell(self, progress: str) -> None:
        """Progress is for whoever waits, and stays off the book's pages."""
        with self.stage.announcements.open("a", encoding="utf-8") as file:
            print(progress, file=None if self.by_hand else file)

    def write(self, text: str) -> None:
        """Show a Jinja text whose slots read the notebook's variables. `lib.prose` has the filters.

        The text is a literal: a user's names go into its slots, where they stay text.
        """
        if paragraphs := fill(text, self.variables):
            show.paragraphs(tuple(paragraphs))

    def fill(self, text: str) -> str:
        """What `write` would show, as one string: for a caption, or a reason to skip."""
        return " ".join(fill(text, self.variables))

    def figure(self, figure: Figure, name: str, caption: str, alt: str, label: str = "") -> None:
        """Save a figure as PNG and PDF, and show it. `label` replaces the case's kind of data."""
        png, pdf = [self._public("figures", f"{name}.{suffix}") for suffix in ("png", "pdf")]
        label = label or self.label
        if self.plain:  # simulated data is called so wherever it goes
            label = "Simulated" if "simulat" in label.lower() else ""
        save_figure(figure, png, pdf, label, self.quick)
        plt.close(figure)
        self._publish(png, pdf)
        number = self._exhibit("Figure", png.stem)
        show.figure(png, show.caption(number, name, caption), alt)

    def export(
        self,
        table: pd.DataFrame,
        name: str,
        prefixed: bool = True,
        label: str = "",
        summary: bool = False,
    ) -> None:
        """Save a table as CSV without showing it, or as Parquet if the name ends so.

        A named index becomes columns. `label` replaces the case's kind of data, as for a figure.
        `summary` vouches that no row is one of the data's, where `is_summary` cannot tell.
        """
        if name.endswith(".parquet"):
            path = self._public("tables", name)
            _flat(table).to_parquet(path, index=False)
        else:
            path = self._public("tables", f"{name}.csv", prefixed)
            write_csv(_flat(table), path)
        if label:
            self._add("labels", {path.stem: label})
        self._add("summaries", {path.name: summary or is_summary(table)})
        self._publish(path)

    def table(
        self,
        table: pd.DataFrame,
        name: str,
        caption: str,
        *,
        columns: dict[str, str] | None = None,
        digits: dict[str, int] | None = None,
        words: dict[str, str] | None = None,
        **saving: Any,
    ) -> None:
        """`export` a table as CSV, with that method's further keywords, and show it.

        `columns` picks, orders and heads what the page shows, and `digits` fixes decimals there.
        Both go by the names in the CSV, which keeps every column and digit. `words` replaces
        codes in the cells that are shown.
        """
        self.export(table, name, **saving)
        stem = self._public("tables", name, saving.get("prefixed", True)).name
        number = self._exhibit("Table", stem)
        shown = _flat(table).replace(words or {})
        show.table(shown, stem, show.caption(number, name, caption), columns, digits)

    def preview(self, table: pd.DataFrame, name: str, caption: str, **looks: Any) -> None:
        """Show five rows of what is saved as `name`, with `columns` and `digits`, and link all."""
        stem = f"{self.name}-{name}"
        lead = show.caption(self._exhibit("Table", stem), name, caption)
        show.table(_flat(table.head()), stem, lead, whole=self._saved(name), **looks)

    def gis(self, layer: Any, name: str) -> None:
        """Save a mapped result: a GeoDataFrame or a `Raster`."""
        self._publish(write_gis(layer, self._public("gis", name)))

    def brief(self, **content: Any) -> None:
        """Fill the template in `book/brief`, save it as brief.html and link it."""
        path = self._public("", "brief.html", prefixed=False)
        manifest = read_json(self.earlier[0].output.private / "inputs" / self.name / MANIFEST)
        notes = manifest.get("stand_ins", []) if self.case.wanted(self.name) else []
        path.write_text(brief_html(study=self, stand_ins=notes, **content), encoding="utf-8")
        self._publish(path)
        show.links([path.name])

    def offer(self, *names: str) -> None:
        """Link the files saved under these names, in every format."""
        show.links([file for name in names for file in self._saved(name)])

    def only_if(self, **happened: object) -> None:
        """Keep the cells tagged `if-NAME` in the book only where that step happened in this run."""
        self._add("steps", {f"if-{name}": bool(value) for name, value in happened.items()})

    def lead_with_conclusion(self) -> None:
        """Have `conclude` show its findings here, at the top of the page."""
        self._lead = show.placeholder()

    def conclude(self, text: str = "", headline: str = "") -> None:
        """`write` the findings and mark the notebook as run. The front page quotes a `headline`."""
        headline = self.fill(headline)
        paragraphs = fill(text, self.variables)
        show.paragraphs((headline, *paragraphs), "finding conclusion", self._lead)
        self._finish(headline=headline)

    def skip(self, reason: str, rest: bool = False) -> NoReturn:
        """End this notebook, and with `rest` those that `take` its record, for a stated reason."""
        notice = f"The rest of this page is left out. {reason}"
        show.paragraphs((notice,), "finding left-out")
        if self._lead:
            show.paragraphs((reason,), "finding left-out", self._lead)
        self._finish(left_out=reason, ends_study=rest)
        warnings.filterwarnings("ignore", "To exit: use")
        raise SystemExit(0)  # papermill's way to stop without failing

    def _saved(self, name: str) -> list[str]:
        return [file for file, at in self.stage.files().items() if at.stem == f"{self.name}-{name}"]

    def _exhibit(self, kind: str, stem: str) -> str:
        """Number a figure or table in its chapter. Shown again, it keeps that."""
        key = f"{kind.lower()}s"
        numbers = self.stage.record().get(key, {})
        number = numbers.get(stem, f"{kind} {self.stage.notebook[:2]}.{len(numbers) + 1}")
        self._add(key, {stem: number})
        return number

    def _stamps_now(self) -> list[int]:
        return [stage.stamp() for stage in (*self.earlier, self.stage)]

    def _check(self) -> None:
        """Cells that are run out of order must not mix the results of two runs."""
        taken_over = self.by_hand and self.stage.output.holds_whole_run()
        if taken_over or self._stamps_now() != self._stamps:
            raise InputError(
                "This notebook or an earlier one has been run again since this one was opened. "
                "Run all its cells again."
            )
        for name, value in self.opened_with.items() if self.by_hand else ():
            if self.variables[name] != value:
                raise InputError(
                    f"{name} is now {self.variables[name]!r}, but this notebook was opened with "
                    f"{value!r}. Type new values in the parameters cell, and run all cells again."
                )

    def _finish(self, **entries: Any) -> None:
        """Mark the notebook as run, unless its results may mix two versions of a file."""
        self._check()
        now = fingerprint(self.case, self.name, self.stage.output)
        if changed := changed_inputs(self.stage.record()["inputs"], now):
            raise InputError(f"{changed} changed while the study ran. Run it again from its start.")
        self._update(**entries, finished=True)

    def _publish(self, *paths: Path) -> None:
        if self.by_hand:  # the runner publishes everything at once, at the end
            files = {path.relative_to(self.stage.public).as_posix(): path for path in paths}
            with self.stage.output.locked():
                self.stage.output.publish(files, complete=False)

    def _update(self, **entries: Any) -> None:
        self._check()
        self.stage.update(**entries)

    def _add(self, key: str, entries: dict[str, Any]) -> None:
        self._update(**{key: self.stage.record().get(key, {}) | entries})

    def _public(self, folder: str, name: str, prefixed: bool = True) -> Path:
        self._check()
        (self.stage.public / folder).mkdir(parents=True, exist_ok=True)
        return self.stage.public / folder / (f"{self.name}-{name}" if prefixed else name)


def changed_inputs(before: dict[str, str], now: dict[str, str]) -> str:
    """The names in which two of `fingerprint`'s results differ, in words."""
    return listing(sorted({Path(name).name for name, _ in before.items() ^ now.items()}), "")


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    return table.reset_index(drop=not any(table.index.names)).rename_axis(columns=None)
