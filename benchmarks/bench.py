"""What the benchmarks share: a workspace, scratch files, and the table."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from taxo_platform import Workspace
from taxo_platform.domain.table import Table
from taxo_platform.formats import read_rows, write_table

_SHORT_NAMES = {"wu_palmer": "wu&p", "calibration_error": "calib", "precision_surest_fifth": "surest"}
_SCORED: tuple[str, ...] = ("hit@", "mrr", "wu_palmer", "calibration", "precision", "map@", "sibling_p@", "parent_p@")
_SCORED += ("macro_f1", "edge_f1", "term_f1")


@dataclass
class Bench:
    workspace: Workspace
    data: Path
    scratch: Path
    budget: float
    pretraining: float

    def folders(self, task: str) -> list[Path]:
        return sorted(path.parent for path in self.data.glob(f"{task}/*/gold.tsv"))

    def write(self, name: str, table: Table) -> Path:
        path = self.scratch / "results" / f"{name}.tsv"
        path.parent.mkdir(exist_ok=True)
        write_table(path, table.columns, table.rows)
        return path

    def labels_only(self, path: Path) -> Path:
        rows = read_rows(path, ["label"])
        columns = [column for column in ("id", "label", "parents") if column in rows[0]]
        return self.write(
            f"{path.parent.name}-{path.stem}", Table(columns, [[row[c] for c in columns] for row in rows])
        )

    def print_heading(self) -> None:
        print(f"{'method':<34}{'set':<22}figures (rates in percent)", flush=True)

    def print_row(self, method: str, name: str, figures: Mapping[str, float], note: str = "") -> None:
        cells = [f"{_SHORT_NAMES.get(key, key)} {value:5.{1 if value >= 2 else 3}f}" for key, value in figures.items()]
        print(f"{method:<34}{name:<22}{'  '.join([*cells, note]).rstrip()}", flush=True)

    def print_mean(self, method: str, rows: Sequence[Mapping[str, float]]) -> None:
        self.print_row(method, f"mean of {len(rows)}", {key: fmean(row[key] for row in rows) for key in rows[0]})

    def report(
        self, method: str, folder: Path, table: Table, metrics: Mapping[str, float], **timings: float
    ) -> dict[str, float]:
        """Print a run's own metrics, and how far the data's independent scorer is from them, if it has one."""
        figures = {key: 100 * value for key, value in metrics.items() if key.startswith(_SCORED)}
        result, scorer, note = (
            self.write(f"{method}-{folder.name}", table),
            self.data.resolve().parent / "score.py",
            "",
        )
        if scorer.exists():
            theirs = json.loads(subprocess.check_output([sys.executable, scorer, folder, result]))
            apart = [f"{key} {theirs[key]}" for key, value in figures.items() if abs(theirs[key] - value) > 0.11]
            # The product's own gold answers name no children, so these two are the scorer's alone.
            figures |= {key: value for key, value in theirs.items() if key.startswith("position")}
            note = f"(scorer: {', '.join(apart) or 'same'})"
        self.print_row(method, folder.name, figures | timings, note)
        return figures | timings
