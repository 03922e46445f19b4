"""pcclient.load(), on the released samples and on what a real daemon has just counted."""
import contextlib
import io
import json
import os
import subprocess
import unittest
from pathlib import Path

import pcclient


def stat(output, *arguments, **environment):
    subprocess.run(["pcctl", "stat", "-e", "page-faults", "-o", output, *arguments],
                   env={**os.environ, **environment}, check=True)


def faults(rows):
    return [row for row in rows if row["event"] == "page-faults" and not row["region"]]


class Load(unittest.TestCase):
    def test_every_released_report_has_the_values_of_its_json(self):
        for path in Path("samples/reports").glob("*.json"):
            document = json.loads(path.read_text())
            found = {(row["region"], row["event"], row["value"]) for row in pcclient.load(path)}
            for part in [document, *document["regions"]]:
                for count in part["counts"]:
                    region = "/".join(part["path"]) if "path" in part else None
                    self.assertIn((region, count["event"], count["value"]), found)

    def test_a_profile_has_a_row_for_each_function(self):
        rows = pcclient.load("samples/profiles/split-1.pb.gz")
        self.assertAlmostEqual(sum(row["self_share"] for row in rows), 1)
        self.assertIsInstance(rows[0]["self"], int)
        self.assertIsNone(rows[0]["tid"])

    def test_names_stay_text(self):
        names = ["007", "=1+1", "true", 'a,"b"', "größe"]
        steps = [word for name in names for word in ("begin", name, "end", name)]
        for output in "names.json", "names.csv":
            stat(output, "--label", "12", "marked", *steps, SLURM_JOB_ID="34")
            rows = pcclient.load(output)
            self.assertEqual([row["region"] for row in rows if row["calls"] and row["event"]
                              and not row["tid"]], names)
            self.assertEqual((rows[0]["label"], rows[0]["job"]), ("12", "34"))

    def test_a_folder_gives_each_rank_or_their_sum(self):
        for rank in range(3):
            stat("ranks/", "--json", "work", "faults", f"{rank + 1}000", PMI_RANK=str(rank))
        rows = faults(pcclient.load("ranks"))
        self.assertEqual({row["rank"]: row["value"] // 1000 for row in rows}, {0: 1, 1: 2, 2: 3})
        self.assertEqual(faults(pcclient.load(row["report"] for row in rows)), rows)
        merged = faults(pcclient.load("ranks", merge=True))[0]
        self.assertEqual(merged["value"], sum(row["value"] for row in rows))

    def test_intervals_keep_their_rows(self):
        stat("series.json", "-I", "10", "sleep", "0.1")
        documents = [json.loads(line) for line in Path("series.json").read_text().splitlines()]
        self.assertEqual([(row["time_ns"], row["value"])
                          for row in faults(pcclient.load("series.json"))],
                         [(each["time_ns"], each["counts"][0]["value"]) for each in documents])

    def test_csv_may_be_appended_to_or_saved_by_a_spreadsheet(self):
        stat("one.csv", "true")
        text, rows = Path("one.csv").read_text(), pcclient.load("one.csv")
        Path("twice").write_text(f"its own output\n{text}pcctl: a note\n\n{text}")
        self.assertEqual(pcclient.load("twice"), rows * 2)
        saved = text.replace(",", ";").replace("1.0", "1,0").replace("\n", "\r\n")
        Path("saved.csv").write_text(saved, "utf-8-sig")
        self.assertEqual(pcclient.load("saved.csv"), rows)

    def test_notes_go_to_stderr(self):
        with contextlib.redirect_stderr(io.StringIO()) as said:
            pcclient.load("samples/reports/stat-1.json")
        self.assertIn("the regions are those of the last run", said.getvalue())

    def test_bad_input_names_its_cause(self):
        for name, content, message in [("cut.json", '{"version": 1, "co', "cut.json is damaged"),
                                       ("cut.csv", "event,value,unit\ncs,1", "at line 2"),
                                       ("comma.csv", "event,value,unit\ncs,1 500,", "'1 500'"),
                                       ("other.csv", "a,b\n1,2\n", "is not a report")]:
            Path(name).write_text(content)
            self.assertRaisesRegex(pcclient.ReportError, message, pcclient.load, name)
        self.assertRaisesRegex(pcclient.ReportError, "cannot read none", pcclient.load, "none")
        self.assertRaisesRegex(pcclient.UsageError, "nothing to load", pcclient.load, [])
        self.assertRaisesRegex(pcclient.UsageError, "no path", pcclient.load, 3)


unittest.main()
