import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments)], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_outside_the_checkout(source, tmp_path, read_results):
    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
        (package,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env")
    pip("--python", tmp_path / "env/bin/python", "install", "--no-deps", package)
    # The dependencies are borrowed. A plain path does not bring the editable install with it.
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    def bench(arguments):
        command = [tmp_path / "env/bin/bench", *arguments.split()]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    assert str(packages / "bench" / "suites") in bench("list")
    bench("run --suite day2night --profile smoke --methods munit")
    out = tmp_path / "runs" / "day2night-smoke"
    assert {line["status"] for line in read_results(out) if line["method"] == "munit"} == {"ok"}
    assert "MUNIT" in (out / "report" / "index.html").read_text(encoding="utf-8")
