import re

import pytest


@pytest.mark.slow
def test_a_dry_run_estimates_from_a_few_steps_and_writes_nothing(project, reference):
    printed = project.run("--dry-run", "--set", "translator.steps=1800000")
    assert not project.out.exists()
    assert "guessed" not in printed
    assert 2 <= len(project.steps()) <= 12
    hours = re.search(r"Time: about ([\d,.]+) hours", printed)[1]
    assert float(hours.replace(",", "")) >= 10  # each step sleeps for 0.02 s

    number, unit = re.search(r"Disk: about ([\d.]+) (kB|MB) kept", printed).groups()
    stored = sum(file.stat().st_size for file in reference.out.glob("store/*/*/*"))
    assert float(number) * {"kB": 1e3, "MB": 1e6}[unit] == pytest.approx(stored, rel=0.3)
