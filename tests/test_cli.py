"""The commands, with Snakemake running the real workflow."""

import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import causalneuro as cn
from causalneuro.cli import app
from causalneuro.config import read_config
from causalneuro.pipeline.launch import workflow_root
from causalneuro.report.run import Run


def command(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def rules_run(out):
    return sorted(
        set(re.findall(r"^localrule (\w+):", (out / "logs/snakemake.log").read_text(), re.MULTILINE)) - {"all"}
    )


def test_the_demo_finds_what_it_simulated(tmp_path):
    output = command("demo", tmp_path)
    assert output.count(": as simulated") == 5, output


def test_only_what_a_change_affects_runs_again(tables, tmp_path):
    out, config = tmp_path / 'it\'s {my} "out" $HOME', tmp_path / "config.yaml"
    run = ("run", tables, out, "--target", "y", "--config", config)
    config.write_text("title: A")
    assert "Extracted 3 of 3" in command(*run, "participant", "--participant-label", "01", "sub-02", "03")
    assert not (out / "report.html").exists()
    output = command(*run)
    assert "direct causes of y: m" in output
    assert output.endswith(f"Report: {out / 'report.html'}\n")
    assert (out / "logs/snakemake.log").read_text().count("localrule extract:") == 1
    command(*run)
    assert rules_run(out) == []
    config.write_text("title: B")
    assert "Report:" not in command(*run, "--", "--dry-run")
    command(*run)
    assert rules_run(out) == ["group_report", "subject_reports"]
    config.write_text("title: B\nalpha: 0.01")
    command(*run)
    assert rules_run(out) == ["group_report", "icp", "network", "subject_reports", "validation"]
    tables.with_name("s04.tsv").unlink()
    command(*run)
    assert "extract" not in rules_run(out)
    assert cn.read_study(out).recordings["subject"].tolist() == ["01", "02", "03"]
    assert not (out / "sub-04.html").exists()


def test_plain_snakemake_does_the_same_work_from_the_config_that_init_writes(tables, tmp_path):
    command("init", tables, tmp_path / "config.yaml", "--target", "y")
    assert read_config(tmp_path / "config.yaml", {}).target == "y"
    assert "exists already" in command("init", tables, tmp_path / "config.yaml", status=2)
    snakemake = [sys.executable, "-m", "snakemake", "-c2", "-s", workflow_root() / "Snakefile"]
    subprocess.run([*snakemake, "--configfile", "config.yaml"], cwd=tmp_path, check=True, capture_output=True)
    assert Run.load(tmp_path / "results").outcomes["parents"].tolist() == [["m"]]
    assert (tmp_path / "results/sub-04.html").is_file()


def test_an_error_inside_a_job_reaches_the_user_plainly(tables, tmp_path):
    output = command("run", tables, tmp_path / "out", "--target", "mm", status=2)
    assert output.endswith("Error: Unknown target 'mm'. Did you mean 'm'? Choose from: x, m, y.\n")


def test_check_names_what_would_be_left_out_and_writes_nothing(eeg_study):
    next(eeg_study.glob("sub-02/ses-1/eeg/*.vhdr")).write_text("damaged")
    before = sorted(eeg_study.parent.rglob("*"))
    output = command("check", eeg_study, "--target", "response_time")
    assert re.search(r"sub-02_ses-1\S+ +LEFT OUT: MNE cannot read", output)
    assert output.count("6 channels, 128 Hz, 120 s, 60 trials") == 7
    assert sorted(eeg_study.parent.rglob("*")) == before


@pytest.mark.parametrize(
    ("arguments", "subjects", "environments", "skipped"),
    [
        ("eeg/muse_cueing/bids --target response_time", 12, 12, {"network"}),
        ("eeg/eegmmidb/S{subject}/S{subject}R{run}.edf", 5, 5, set()),
        (
            "fmri/haxby2001/run{run}/bold_25mm.nii.gz --atlas fmri/haxby2001/masks_25mm/hoc.nii.gz",
            1,
            6,
            {"coroica", "anchor"},
        ),
        ("fmri/rhyming/sub{subject}.cent-table.9.continuous.txt --tr 2 --target LIFG", 5, 5, {"coroica"}),
    ],
    ids=["muse", "eegmmidb", "haxby", "rhyming"],
)
def test_real_studies_run_without_a_config(data, tmp_path, monkeypatch, arguments, subjects, environments, skipped):
    monkeypatch.chdir(data)
    source, *options = arguments.split()
    command("run", source, tmp_path, *options)
    run = Run.load(tmp_path)
    assert len(list(tmp_path.glob("sub-*.html"))) == subjects
    assert run.facts["environments"] == environments
    assert {step for step in Run.__dataclass_fields__ if getattr(run, step).skipped} == skipped
    if "rhyming" in source:
        stimulus = run.edges[(run.edges["source"] == "I") | (run.edges["target"] == "I")]
        assert set(stimulus["source"]) == {"I"}
        assert stimulus["target"].str.endswith("OCC").any()
