"""From a finding to its line, in every report. Usage: source_test.py CUDIFF"""

import contextlib
import csv
import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
CUDIFF = os.path.abspath(sys.argv.pop(1))
JOBS = "tests/gpu/causes/jobs.py"


def cudiff(*arguments):
    done = subprocess.run([CUDIFF, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def report(*arguments):
    return json.loads(cudiff(*arguments, "--format", "json"))


def recorded(job):
    return [SOURCE / f"tests/data/lines/{job}-{side}.sqlite.xz" for side in ("base", "changed")]


def blamed_line(job):
    lines = (SOURCE / JOBS).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# blame: {job}"))


def place(finding):
    return finding["location"]["file"], finding["location"]["line"]


def words(finding):
    return " ".join([finding["headline"], *finding["evidence"], finding["next"] or ""])


class MadeUpJob:
    """A synthetic Kineto trace with Python calls. The host waits for each kernel. Times are microseconds."""

    def __init__(self):
        self.events, self.now = [], 1000.0

    def add(self, category, name, start, duration, thread=1, arguments=None):
        event = {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": thread}
        self.events.append({**event, "ts": start, "dur": duration, "args": arguments or {}})

    @contextlib.contextmanager
    def inside(self, name, category="python_function", thread=1, arguments=None):
        start = self.now
        self.now += 1
        yield
        self.now += 1
        self.add(category, name, start, self.now - start, thread, arguments)

    def launch(self, kernel, duration, thread=1):
        link = {"correlation": len(self.events) + 1}
        self.add("cuda_runtime", "cudaLaunchKernel", self.now, 3, thread, link)
        self.add("kernel", kernel, self.now + 4, duration, 7, {**link, "device": 0, "stream": 7})
        self.now += duration + 6

    def call(self, function, operator, kernel, duration, arguments=None):
        with self.inside(function), self.inside(operator, "cpu_op", arguments=arguments):
            self.launch(kernel, duration)

    def wait(self, function, duration):
        with self.inside(function):
            self.now += duration

    def write(self, path, step, steps=12):
        for number in range(steps):
            with self.inside(f"ProfilerStep#{number}", "user_annotation"):
                step(self)
        Path(path).write_text(json.dumps({"schemaVersion": 1, "traceEvents": self.events}))
        return path


def write_model(path, file="model.py", shift=0, head=200, backward=100, stall=0):
    """`embed` and `head` launch the same kernel."""

    def step(job):
        job.call(f"{file}({10 + shift}): embed", "aten::mul", "scale", 900, {"Sequence number": int(job.now)})
        job.wait(f"{file}({30 + shift}): on_batch", stall)
        number = {"Sequence number": int(job.now)}
        job.call(f"{file}({20 + shift}): head", "aten::div", "scale", head, number)
        job.wait(f"{file}({30 + shift}): on_batch", stall)
        with job.inside("autograd::engine::evaluate_function: DivBackward0", "cpu_op", 2, number):
            job.launch("gradient", backward, thread=2)

    return MadeUpJob().write(path, step)


class InScratchFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)


class RecordedJobs(InScratchFolder):
    CASES = (
        ("item", "extra_sync", r"aten::item in log_norms"),
        ("callback", "host_gap", r"runs format_metrics .* in json\.dumps"),
        ("collect", "host_gap", r"collects garbage .* gc\.freeze"),
        ("dataset", "host_gap", r"for the DataLoader.* add workers"),
        ("gil", "host_gap", r"holds the GIL, in tokenize"),
        ("activation", "kernel_replaced", r"Gelu\.forward .* in the backward pass"),
        ("graph", "kernel_slower", r"aten::take in forward"),
        ("retrace", "recompilation", r"XLA"),
    )

    def test_the_first_finding_has_the_line_and_no_other_adds_time(self):
        for job, cause, pattern in self.CASES:
            with self.subTest(job):
                first, *others = report("compare", *recorded(job))["findings"]
                self.assertEqual((first["cause"], place(first)), (cause, (JOBS, blamed_line(job))))
                self.assertIn(first["location"], first["stack"])
                self.assertRegex(words(first), pattern)
                self.assertEqual(
                    [each["cause"] for each in others if (each["delta_ns_per_step"] or 0) > 0], []
                )

    def test_a_saving_has_the_line_of_the_base_and_no_annotation(self):
        sides = recorded("collect")[::-1]
        saving = report("compare", *sides)["findings"][-1]
        self.assertEqual(place(saving), (JOBS, blamed_line("collect")))
        self.assertNotIn("host_gap", cudiff("compare", *sides, "--format", "github"))

    def test_one_run_names_its_stall(self):
        first = report("summary", recorded("collect")[1])["findings"][0]
        self.assertEqual((first["cause"], place(first)), ("host_gap", (JOBS, blamed_line("collect"))))

    def test_profiles_give_the_same_findings(self):
        for name, path in zip(("base", "changed"), recorded("gil"), strict=True):
            cudiff("export", path, "-o", name)
        stored, whole = (
            report("compare", *sides)["findings"][0] for sides in (("base", "changed"), recorded("gil"))
        )
        self.assertEqual((words(stored), stored["stack"]), (words(whole), whole["stack"]))

    def test_lines_operators_and_folded_stacks_sum_to_the_gpu_time(self):
        path = recorded("activation")[1]
        summary = report("summary", path)
        gpu = sum(row["gpu_ns_per_step"] for row in summary["lines"])
        kernels = sum(row["ns_per_step"] for row in summary["operations"] if row["kind"] != "api")
        self.assertAlmostEqual(gpu / kernels, 1, 3)
        self.assertAlmostEqual(sum(row["gpu_ns_per_step"] for row in summary["operators"]) / gpu, 1, 6)
        folded = cudiff("summary", path, "--format", "folded").splitlines()
        self.assertAlmostEqual(
            sum(int(line.split()[-1]) for line in folded if line[:4] == "GPU;") / gpu, 1, 3
        )

    def test_grouping_leads_with_what_changed(self):
        sides = recorded("item")
        line = next(
            row
            for row in report("compare", *sides)["lines"]
            if row["operator"] == "aten::item" and not row["base_line"]
        )
        self.assertEqual(line["synchronizations_per_step"], {"base": 0, "candidate": 24})
        text = cudiff("compare", *recorded("callback"), "--by", "line")
        self.assertRegex(
            text, rf"Time by source line\n.*\n  {JOBS}:{blamed_line('callback')} +format_metrics"
        )
        self.assertRegex(
            cudiff("summary", sides[1], "--by", "operator"), r"(?s)Time by operator\n.*AddmmBackward0"
        )
        rows = list(csv.reader(io.StringIO(cudiff("compare", *sides, "--format", "csv"))))
        self.assertIn(["operator", "aten::item", "gpu"], [row[:3] for row in rows])

    def test_files_without_stacks_say_so(self):
        sides = [SOURCE / "data/lstm/good", SOURCE / "data/lstm/bad"]
        self.assertIsNone(report("compare", *sides)["lines"])
        self.assertIn("no time by line", cudiff("compare", *sides, "--by", "line"))
        self.assertRegex(cudiff("compare", *sides, "--format", "github"), "^::error title=")
        with self.assertRaisesRegex(AssertionError, "call stacks"):
            cudiff("compare", *sides, "--format", "folded")


class CommitsWithTwoChanges(unittest.TestCase):
    def compare(self, job):
        return report("compare", *sorted((SOURCE / "tests/data/commits").glob(f"{job}-*")))

    def test_the_first_two_findings_have_the_two_lines_and_none_has_another(self):
        changed = {
            "autoencoder": {27, 40},
            "classifier": {12, 31},
            "finetune": {13, 26},
            "generate": {32, 43},
            "poisson": {20, 32},
        }
        for job, lines in changed.items():
            with self.subTest(job):
                findings = self.compare(job)["findings"]
                named = [place(each) for each in findings if each["location"] and each["significant"]]
                self.assertEqual(set(named[:2]), {(f"{job}.py", line) for line in lines})
                self.assertEqual(set(named), set(named[:2]))

    def test_a_step_amid_autotuning_does_not_make_the_tuning_the_loop(self):
        path = SOURCE / "tests/data/commits/autoencoder-changed.sqlite.xz"
        self.assertEqual(report("summary", path)["steps"]["count"], 40)

    def test_host_work_behind_the_gpus_queue_is_named_as_such(self):
        self.assertRegex(words(self.compare("classifier")["findings"][1]), r"numpy\.histogram .* queued")

    def test_a_new_lines_kernels_are_one_finding_and_not_a_larger_input(self):
        result = self.compare("finetune")
        (finding,) = (each for each in result["findings"] if each["operator"] == "aten::logsumexp")
        # The two summaries' GPU times differ by 5.8 ms.
        self.assertAlmostEqual(finding["delta_ns_per_step"], 5.8e6, delta=1e6)
        self.assertEqual(result["warnings"], [])

    def test_copying_a_graphs_inputs_is_no_optimizer(self):
        self.assertIn("one token", self.compare("generate")["step"]["description"])


class KinetoFrames(InScratchFolder):
    def test_blames_the_call_site_that_grew_although_lines_moved_and_the_file_was_renamed(self):
        result = report("compare", write_model("old"), write_model("new", "net.py", shift=10, head=500))
        self.assertEqual(place(result["findings"][0]), ("net.py", 30))
        self.assertEqual(result["findings"][0]["operator"], "aten::div")
        moves = {(row["base_line"], row["location"]["line"]) for row in result["lines"] if row["location"]}
        self.assertLessEqual({(10, 20), (20, 30)}, moves)

    def test_a_backward_kernel_has_the_line_of_its_forward_call(self):
        first = report("compare", write_model("old"), write_model("new", backward=500))["findings"][0]
        self.assertEqual((place(first), first["backward_node"]), (("model.py", 20), "DivBackward0"))

    def test_a_stall_at_two_places_in_the_step_is_one_finding(self):
        findings = report("compare", write_model("old"), write_model("new", stall=3000))["findings"]
        self.assertEqual(
            [(each["cause"], place(each)) for each in findings], [("host_gap", ("model.py", 30))]
        )
        self.assertAlmostEqual(findings[0]["delta_ns_per_step"], 6e6, delta=1e5)

    def test_libraries_are_not_the_users_code(self):
        def step(job):
            with job.inside("/home/me/train.py(7): main"), job.inside("transformers/trainer.py(9): train"):
                lock = f"<built-in method acquire of _thread.lock object at {hex(int(job.now))}>"
                package = "/env/lib/python3.12/site-packages/rare/io.py(3): read"
                with job.inside(package), job.inside("queue.py(5): get"):
                    job.wait(lock, 5000)
                job.launch("scale", 100)

        first = report("summary", MadeUpJob().write("job", step))["findings"][0]
        self.assertEqual(
            [(frame["function"], frame["file"], frame["origin"]) for frame in first["stack"]],
            [
                ("_thread.lock.acquire", "", "system"),
                ("get", "queue.py", "system"),
                ("read", "rare/io.py", "package"),
                ("train", "transformers/trainer.py", "package"),
                ("main", "train.py", "user"),
            ],
        )


def write_nsys_export(path, stall_ns):
    """A synthetic export: each step launches from `sweep`, then computes in `checksum`."""
    thread = 1 << 24 | 5
    names = [
        "k",
        "cudaLaunchKernel_v7000",
        "main",
        "sweep(float*)",
        "checksum()",
        "/home/me/solver",
        "cudaLaunchKernel",
    ]
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE StringIds (id, value);
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
                demangledName, start, end, deviceId, streamId, correlationId,
                gridX, gridY, gridZ, blockX, blockY, blockZ);
            CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (
                start, end, globalTid, correlationId, nameId, callchainId);
            CREATE TABLE CUDA_CALLCHAINS (id, symbol, module, stackDepth);
            INSERT INTO CUDA_CALLCHAINS VALUES (0, 2, 5, 2), (0, 6, 5, 0), (0, 3, 5, 1);
            CREATE TABLE COMPOSITE_EVENTS (id, start, globalTid, cpuCycles);
            CREATE TABLE SAMPLING_CALLCHAINS (id, symbol, module, stackDepth);""")
        database.executemany("INSERT INTO StringIds VALUES (?, ?)", enumerate(names))
        for step in range(1, 41):
            start = step * (1_010_000 + stall_ns)
            database.execute(
                "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (?, ?, ?, ?, 1, 0)",
                (start, start + 4000, thread, step),
            )
            database.execute(
                "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (0, ?, ?, 0, 7, ?, 1, 1, 1, 32, 1, 1)",
                (start + 5000, start + 1_005_000, step),
            )
            for time in range(start + 1_010_000, start + 1_010_000 + stall_ns, 500_000):
                database.execute("INSERT INTO COMPOSITE_EVENTS VALUES (?, ?, ?, 1)", (time, time, thread))
                database.execute(
                    "INSERT INTO SAMPLING_CALLCHAINS VALUES (?1, 4, 5, 0), (?1, 2, 5, 1)", (time,)
                )
    return path


class NsightSystems(InScratchFolder):
    def test_backtraces_and_samples_name_functions(self):
        result = report("compare", write_nsys_export("old", 0), write_nsys_export("new", 8_000_000))
        first = result["findings"][0]
        self.assertEqual(first["cause"], "host_gap")
        self.assertEqual(
            first["location"], {"file": "solver", "line": None, "function": "checksum", "origin": "user"}
        )
        launching = [
            row["location"]["function"] for row in result["lines"] if row["launches_per_step"]["base"]
        ]
        self.assertEqual(launching, ["sweep"])


class Annotations(InScratchFolder):
    def test_github_gets_one_command_for_a_finding_whatever_its_names_hold(self):
        file = "a,b:c%0A::error x.py"
        lines = cudiff(
            "compare", write_model("old", file), write_model("new", file, head=500), "--format", "github"
        )
        command, properties, message = re.fullmatch(r"::(\w+) ([^:\n]*)::([^\n]*)\n", lines).groups()
        self.assertEqual(command, "error")
        self.assertEqual(properties.split(",")[:2], ["file=a%2Cb%3Ac%250A%3A%3Aerror x.py", "line=20"])
        self.assertIn("c%250A", message)

    def test_gitlab_follows_a_finding_when_its_line_moves(self):
        old = write_model("old")
        first, moved = (
            json.loads(
                cudiff(
                    "compare", old, write_model("new", shift=shift, head=500 + shift), "--format", "gitlab"
                )
            )[0]
            for shift in (0, 3)
        )
        self.assertEqual(moved["location"], {"path": "model.py", "lines": {"begin": 23}})
        self.assertEqual((moved["severity"], moved["fingerprint"]), ("major", first["fingerprint"]))

    def test_a_comment_shows_three_findings_and_folds_the_rest(self):
        def write(path, factor):
            def step(job):
                for line in range(1, 21):
                    duration = 100 * line * factor**line if line <= 5 else 500
                    job.call(f"net.py({line}): layer{line}", "aten::mm", chr(ord("a") + line), duration)

            return MadeUpJob().write(path, step)

        comment = cudiff("compare", write("old", 1), write("new", 1.3), "--format", "markdown")
        shown, folded = comment.split("<details>", 1)
        self.assertEqual(re.findall(r"net\.py:(\d)", shown), ["5", "4", "3"])
        self.assertRegex(folded, r"^<summary>\d more finding")


def chart_data(page):
    return json.loads(re.search(r'id="chart-data">(.*?)</script>', page, re.S)[1])


class Pages(InScratchFolder):
    def test_an_intermittent_stall_opens_a_step_that_has_it(self):
        data = chart_data(cudiff("compare", *recorded("collect"), "--format", "html"))
        base, candidate = data["findings"][0]["views"]
        self.assertIsNotNone(base)
        self.assertNotEqual(candidate["step"], data["typical"][1]["step"])
        self.assertGreater(candidate["end"] - candidate["start"], 10e6)
        self.assertIn(
            f"gc, free_memory ({JOBS}:{blamed_line('collect')})",
            data["steps"]["kept"][candidate["step"]]["names"],
        )

    def test_a_huge_report_is_cut_and_says_so(self):
        def step(job):
            for number in range(5000):
                name = "".join("abcdefghij"[int(digit)] for digit in str(number)) + "&" * 400
                job.call(f"net.py({number + 1}): {name}", f"my::{name}", name, 20)

        page = cudiff("summary", MadeUpJob().write("job", step, steps=2), "--format", "html")
        self.assertLess(len(page.encode()), 5_000_000)
        self.assertRegex(page, r"This page leaves out [\d,]+ rows")
        self.assertGreater(chart_data(page)["flames"]["gpu"]["leftOut"], 0)

    @unittest.skipUnless(shutil.which("chromium"), "Chromium is not installed")
    def test_a_finding_leads_to_its_step_its_box_and_its_source(self):
        actions = f"""<script>
            for (const each of document.querySelectorAll('li[data-finding="0"] button')) each.click();
            const file = {{name: '{JOBS}', text: async () => {json.dumps((SOURCE / JOBS).read_text())}}};
            const input = document.querySelector('input[type=file]');
            Object.defineProperty(input, 'files', {{value: [file]}}).onchange();
            </script></body>"""
        page = cudiff("compare", *recorded("collect"), "--format", "html")
        Path("page.html").write_text(page.replace("</body>", actions))
        flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--enable-logging=stderr"]
        flags += [
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={os.getcwd()}/profile",
            "--dump-dom",
        ]
        opened = subprocess.run(["chromium", *flags, "page.html"], capture_output=True, text=True, check=True)
        self.assertEqual([line for line in opened.stderr.splitlines() if "CONSOLE" in line], [])
        self.assertRegex(
            opened.stdout, r'id="timeline">.*<h2>The GPU waits longer while Python collects garbage'
        )
        self.assertRegex(opened.stdout, r'class="blamed chosen"[^>]*>free_memory')
        self.assertRegex(opened.stdout, r'<div class="chosen">[ \d]+gc\.collect\(\)')


if __name__ == "__main__":
    unittest.main()
