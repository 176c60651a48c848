#!/usr/bin/env python3
"""Exports recordings to one folder of Parquet tables, and reads it in DuckDB or PySpark.

Every table, and every query of docs/export.md, must give what `dropstat report` does.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Engine = Callable[[str], list[Row]]

MANUAL = Path(__file__).resolve().parent.parent / "docs" / "export.md"
MAXIMA = {"stack", "memory", "depth", "calls", "retained"}
NOT_KEYS = {"package", "build", "compile", "identity", "variance"}


def open_duckdb(tables: Sequence[Path]) -> Engine:
    import duckdb

    connection = duckdb.connect()
    for table in tables:
        files = f"read_parquet('{table}/*.parquet', union_by_name = true)"
        connection.execute(f'CREATE VIEW "{table.name}" AS FROM {files}')

    def run(query: str) -> list[Row]:
        answer = connection.sql(query)
        return [dict(zip(answer.columns, row, strict=True)) for row in answer.fetchall()]

    return run


def open_spark(tables: Sequence[Path]) -> Engine:
    from pyspark.sql import SparkSession  # type: ignore[import-not-found, unused-ignore]

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.ansi.enabled": "true",
        "spark.sql.ansi.doubleQuotedIdentifiers": "true",
    }
    builder = SparkSession.builder.master("local[1]")
    for name, value in settings.items():
        builder = builder.config(name, value)
    spark = builder.getOrCreate()
    for table in tables:
        files = spark.read.option("mergeSchema", True).parquet(str(table))
        files.createOrReplaceTempView(table.name)
    return lambda query: [row.asDict() for row in spark.sql(query).collect()]


@dataclass
class Build:
    dropstat: str
    recording: str
    package: str

    def export(self, folder: str) -> None:
        options = ["--format", "parquet", "--package", self.package, "-o", folder]
        subprocess.run([self.dropstat, "export", self.recording, *options], check=True)

    def report(self, measure: str, keys: Sequence[str]) -> list[Row]:
        """No rows if the recording lacks the measure."""
        options = ["--measure", measure, "--by", ",".join(keys), "--format", "json"]
        done = subprocess.run(
            [self.dropstat, "report", self.recording, *options], capture_output=True, check=False
        )
        rows: list[Row] = json.loads(done.stdout or "[]")
        return [{"package": self.package, **row} for row in rows]


def totals(rows: Sequence[Row], keys: Sequence[str], value: str) -> Counter[tuple[str, ...]]:
    def spell(label: object) -> str:
        if isinstance(label, list):
            return " → ".join(label)
        return "" if label is None else str(label)

    found = Counter[tuple[str, ...]]()
    for row in rows:
        if row[value]:
            found[tuple(spell(row[key]) for key in keys)] += row[value]
    return found


def expect(what: str, found: object, reported: object) -> None:
    if found != reported:
        raise SystemExit(f"{what}: the tables give\n{found}\nbut the report gives\n{reported}")
    print(f"equal: {what}")


def check_table(run: Engine, builds: Sequence[Build], measure: str) -> None:
    for sample in run(f'SELECT * FROM "{measure}" LIMIT 1'):
        value = next(name for name in ["nanoseconds", "bytes", "count", "work"] if name in sample)
        every = [name for name in sample if name not in NOT_KEYS and name != value]
        for keys in [every, ["function" if "function" in every else "folder"]]:
            group = ", ".join(f'"{key}"' for key in ["package", *keys])
            combine = "max" if measure in MAXIMA else "sum"
            rows = f'"{measure}"'
            if "identity" in sample:
                void = f' WHEN min("{value}") = 0 THEN 0' if measure == "size" else ""
                once = (
                    f'CASE WHEN identity IS NULL THEN sum("{value}"){void} ELSE max("{value}") END'
                )
                rows = (
                    f'(SELECT {group}, {once} AS "{value}" FROM {rows} GROUP BY {group}, identity)'
                )
            query = (
                f'SELECT {group}, {combine}("{value}") AS "{value}" FROM {rows} GROUP BY {group}'
            )
            reported = [row for build in builds for row in build.report(measure, keys)]
            sides = [totals(side, ["package", *keys], value) for side in [run(query), reported]]
            expect(f"{measure} by {','.join(keys)}", *sides)


def check_manual(run: Engine, builds: Sequence[Build]) -> None:
    def reported(measure: str, key: str) -> list[Row]:
        return [row for build in builds for row in build.report(measure, [key])]

    headers, sizes, stacks = re.findall(r"```sql\n(SELECT.*?)```", MANUAL.read_text(), re.DOTALL)
    own = totals(
        [row for row in reported("cpu", "header") if row["header"]], ["header"], "nanoseconds"
    )
    costliest = sorted(own.items(), key=lambda item: (-item[1], item[0]))[:20]
    found = totals(run(headers), ["header"], "nanoseconds")
    expect("the manual's headers", dict(found), dict(costliest))

    whole = totals(reported("size", "section"), ["package"], "bytes")
    expect("the manual's sizes", totals(run(sizes), ["package"], "bytes"), whole)

    largest: dict[str, int] = {}
    for row in reported("stack", "function"):
        largest[row["package"]] = max(row["bytes"], largest.get(row["package"], 0))
    expect("the manual's stacks", {row["package"]: row["bytes"] for row in run(stacks)}, largest)


def main() -> None:
    engines = {"duckdb": open_duckdb, "spark": open_spark}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=engines)
    parser.add_argument("recordings", nargs="+", help="one at least must have cpu, size and stack")
    parser.add_argument("--dropstat", default="dropstat", help="the command to check")
    arguments = parser.parse_args()
    builds = [Build(arguments.dropstat, path, path) for path in arguments.recordings]
    with tempfile.TemporaryDirectory() as folder:
        for build in builds:
            build.export(folder)
        tables = sorted(Path(folder).iterdir())
        run = engines[arguments.engine](tables)
        for table in tables:
            if table.name != "compiles":
                check_table(run, builds, table.name)
        check_manual(run, builds)
        timed = "SELECT DISTINCT package FROM cpu JOIN compiles USING (package, build, compile)"
        expect(
            "the packages with timed compiles",
            {row["package"] for row in run(timed + " WHERE started < ended")},
            {build.package for build in builds if build.report("cpu", ["unit"])},
        )


if __name__ == "__main__":
    main()
