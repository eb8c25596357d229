import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

pytestmark = pytest.mark.slow

# MLflow's own tracking API, without the job runners that `mlflow server` starts beside it.
SERVER = """
import sys
from werkzeug.serving import make_server
from mlflow.server import app
server = make_server("127.0.0.1", 0, app, fd=int(sys.argv[1]))
server.socket.listen()
print("listening", flush=True)
server.serve_forever()
"""


@contextmanager
def serving(port, folder):
    environment = os.environ | {
        "_MLFLOW_SERVER_FILE_STORE": f"sqlite:///{folder / 'server.db'}",
        "_MLFLOW_SERVER_ARTIFACT_ROOT": (folder / "artifacts").as_uri(),
    }
    command = [sys.executable, "-c", SERVER, str(port.fileno())]
    with subprocess.Popen(
        command, env=environment, pass_fds=[port.fileno()], stdout=subprocess.PIPE, cwd=folder
    ) as server:
        try:
            assert server.stdout.readline()
            yield
        finally:
            server.kill()


def test_the_mirror_catches_up_with_a_server_that_was_down(project, reference):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))  # ours, and refusing connections until the server listens
        address = f"http://127.0.0.1:{port.getsockname()[1]}"
        project.environment |= {
            "MLFLOW_TRACKING_URI": address,
            "MLFLOW_HTTP_REQUEST_TIMEOUT": "300",
            "no_proxy": "127.0.0.1",
        }
        assert f"cannot write to MLflow at {address}" in project.run()
        assert project.values() == reference.values()
        with serving(port, project.folder):
            printed = project.run()
    assert "nothing to train" in printed
    assert "cannot write" not in printed
    assert project.mlflow_runs(project.folder / "server.db") == reference.mlflow_runs()
