"""What earlier releases stored and printed still holds. Usage: formats_test.py CUDIFF"""

import contextlib
import gzip
import json
import lzma
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
V1 = HERE / "v1"
V2 = HERE / "v2"
CUDIFF = os.path.abspath(sys.argv.pop(1))
REPORTS = {
    "summary": [
        "summary",
        "tests/formats/v1/recording.sqlite.xz",
        "--policy",
        "tests/formats/v1/cudiff.toml",
    ],
    "compare": ["compare", "tests/formats/v1/baseline.profile", "data/lstm/bad"],
    "history": ["history", "tests/formats/v1/baseline.profile", "data/lstm/bad"],
}
TABLE = """Time (%),Total Time (ns),Instances,Avg (ns),Name
50.0,50000000,100,500000.0,multiply
25.0,25000000,100,250000.0,reduce
15.0,15000000,100,150000.0,scale
10.0,10000000,100,100000.0,fill
100,100000000,400,,Total
"""


def cudiff(*arguments):
    done = subprocess.run([CUDIFF, *arguments], cwd=SOURCE, capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def report(name):
    return json.loads(cudiff(*REPORTS[name], "--format", "json"))


def frozen(name):
    return json.loads(gzip.decompress((V1 / name).read_bytes()))


def fields(value, path=""):
    """Each path that holds a value, with the value's kind. A list's items share one path."""
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    return set() if value is None else {(path, "float" if type(value) is int else type(value).__name__)}


def view_columns(database):
    views = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'view'")]
    return {view: [row[1] for row in database.execute(f"PRAGMA table_info({view})")] for view in views}


class Version1(unittest.TestCase):
    def test_recording_opens_whole(self):
        then, now = frozen("summary.json.gz"), report("summary")
        self.assertEqual(now["totals"], then["totals"])
        self.assertEqual(now["kernels"], then["kernels"])

    def test_new_recordings_keep_each_view_and_its_columns_in_order(self):
        for version in (V1, V2):
            self.check_views_of(version / "recording.sqlite.xz")

    def check_views_of(self, recording):
        files = [SOURCE / "collector/format" / name for name in ("schema.cpp", "stack_schema.cpp")]
        schema = "".join(re.search(r'R"sql\((.*)\)sql"', file.read_text(), re.S)[1] for file in files)
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(lzma.decompress(recording.read_bytes()))
            with contextlib.closing(sqlite3.connect(file.name)) as database:
                then = view_columns(database)
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.executescript(schema)
            now = view_columns(database)
        self.assertIn("gemm_kernels", then)
        for view, columns in then.items():
            self.assertEqual(now[view][: len(columns)], columns)

    def test_profiles_open_whole(self):
        """A reader passes over fields that it does not know, so a lost one shows only on writing again."""
        for name in ("baseline.profile", "pytorch.profile"):
            again = json.loads(gzip.decompress(cudiff("export", V1 / name, "--format", "profile")))
            self.assertEqual(fields(frozen(name)) - fields(again), set())

    def test_profile_still_serves_as_a_baseline(self):
        self.assertEqual(report("compare")["verdict"], "regression")
        same = json.loads(
            cudiff("compare", V1 / "baseline.profile", V1 / "recording.sqlite.xz", "--format", "json")
        )
        self.assertEqual(same["verdict"], "unchanged")

    def test_profile_of_a_cut_or_totalled_table_serves_as_a_baseline(self):
        cut = "".join(TABLE.splitlines(keepends=True)[:3])
        slower = TABLE.replace("50000000,100,500000.0", "60000000,100,600000.0")
        for name in ("synthetic-cut.profile", "synthetic-total.profile"):
            for text, verdict in ((TABLE, "unchanged"), (cut, "unchanged"), (slower, "regression")):
                with self.subTest(name=name, text=text), tempfile.NamedTemporaryFile() as file:
                    Path(file.name).write_text(text)
                    result = json.loads(cudiff("compare", V1 / name, file.name, "--format", "json"))
                    self.assertEqual(result["verdict"], verdict)

    def test_profile_keeps_a_kernel_that_is_only_named_like_a_total(self):
        table = (
            TABLE.splitlines()[0] + "\n75.0,75000000,100,750000.0,multiply\n25.0,25000000,100,250000.0,sum\n"
        )
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_text(table)
            Path(file.name).write_bytes(cudiff("export", file.name, "--format", "profile"))
            totals = json.loads(cudiff("summary", file.name, "--format", "json"))["totals"]
        self.assertEqual((totals["kernel_count"], totals["kernel_total_ns"]), (200, 100_000_000))

    def test_policy_keeps_each_budget(self):
        then, now = frozen("summary.json.gz"), report("summary")
        self.assertEqual(len(then["budgets"]), 15)
        self.assertEqual(*([(each["name"], each["limit"]) for each in one["budgets"]] for one in (now, then)))

    def test_commands_keep_each_option_choice_and_variable(self):
        for command, *words in map(str.split, (V1 / "options.txt").read_text().splitlines()):
            program = [f"{CUDIFF}-gui"] if command == "gui" else [CUDIFF, command]
            if Path(program[0]).exists():
                offered = re.findall(r"[\w-]+", subprocess.check_output([*program, "--help"], text=True))
                self.assertEqual(set(words) - set(offered), set(), command)

    def test_reports_keep_each_field(self):
        for name in REPORTS:
            self.assertEqual(fields(frozen(f"{name}.json.gz")) - fields(report(name)), set(), name)


class Version2(unittest.TestCase):
    def test_recording_and_profile_keep_their_stacks_and_samples(self):
        for name in ("recording.sqlite.xz", "stacks.profile"):
            summary = json.loads(cudiff("summary", V2 / name, "--format", "json"))
            self.assertEqual(summary["lines"][0]["location"]["function"], "gil.<locals>.tokenize")
            self.assertIn("AddmmBackward0", [row["operator"] for row in summary["operators"]])

    def test_profile_opens_whole(self):
        then = json.loads(gzip.decompress((V2 / "stacks.profile").read_bytes()))
        again = json.loads(gzip.decompress(cudiff("export", V2 / "stacks.profile", "--format", "profile")))
        self.assertEqual(fields(then) - fields(again), set())

    def test_windows_and_their_profiles_are_watched_with_the_same_fields(self):
        now = list(map(json.loads, cudiff("watch", V2 / "windows", "--format", "json").splitlines()))
        then = list(map(json.loads, gzip.decompress((V2 / "watch.jsonl.gz").read_bytes()).splitlines()))
        self.assertEqual(fields(then) - fields(now), set())
        slowdowns = [
            (line["window"], alert["findings"][0]["cause"])
            for line in now[:-1]
            for alert in line["alerts"]
            if alert["kind"] == "slowdown"
        ]
        self.assertEqual(slowdowns, [(102, "host_gap"), (110, "gpu_contention")])


if __name__ == "__main__":
    unittest.main()
