import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("ray"), reason="it needs Ray")]

# Python runs this at the start of every process, Ray's too. It refuses before anything is sent.
LOOPBACK_WATCH = """
import os, sys
log = open(os.environ["NETWORK_LOG"], "a", buffering=1)
log.write("watching\\n")
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        log.write(f"{event} {host}\\n")
        raise OSError("only loopback in this test")
sys.addaudithook(watch)
"""


@pytest.fixture
def project(project):
    folder, log = project.folder / "watch", project.folder / "network.log"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(LOOPBACK_WATCH)
    paths = [str(folder), *filter(None, [os.environ.get("PYTHONPATH")])]
    project.environment |= {"PYTHONPATH": os.pathsep.join(paths), "NETWORK_LOG": str(log)}
    yield project
    lines = log.read_text().splitlines()
    assert len(lines) >= 5
    assert set(lines) == {"watching"}


@pytest.fixture
def two_nodes(project):
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("two_nodes.py")],
        env=project.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as keeper:
        cluster = json.loads(keeper.stdout.readline())
        project.environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": cluster["token"]}
        yield keeper, ("--executor", "ray", "--ray-address", cluster["address"])


def family(pid):
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def assert_on_loopback(processes):
    listening = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            for socket in process.net_connections():
                listening += [socket] * (socket.status == psutil.CONN_LISTEN)
                for end in filter(None, (socket.laddr, socket.raddr)):
                    assert ip_address(end.ip.removeprefix("::ffff:")).is_loopback, process
    assert len(listening) >= 4


def raylets(processes):
    return [process for process in processes if process.name() == "raylet"]


def test_a_private_ray_stays_on_loopback_and_gives_the_local_values(project, reference):
    process = project.start_until("step-40", "--executor", "ray")
    processes = family(process.pid)
    assert_on_loopback(processes)
    assert raylets(psutil.Process(project.log()[-1][0]).parents())
    project.release("step-40")
    project.finish(process)
    assert project.values() == reference.values()
    project.assert_gone(processes)


def test_killing_a_node_in_mid_stage_loses_nothing(project, two_nodes, reference):
    keeper, on_cluster = two_nodes
    process = project.start_until("step-40", *on_cluster, "--workers", 2)
    assert_on_loopback([*family(keeper.pid), *family(process.pid)])
    assert len(raylets(family(keeper.pid))) == 3
    project.plugin.unlink()  # nodes have their own copy

    def node_that_trains():
        (raylet,) = raylets(psutil.Process(project.log()[-1][0]).parents())
        return raylet

    lost, seen = node_that_trains(), len(project.log())
    for doomed in family(lost.pid):
        with suppress(psutil.NoSuchProcess):
            doomed.kill()
    assert project.wait_until(lambda: project.log()[seen:], process), project.printed.read_text()
    assert node_that_trains() != lost
    project.release("step-40")
    assert "train small will go on elsewhere: its node was lost" in project.finish(process)
    assert project.values() == reference.values()
    assert project.steps().count(30) == 1
    assert project.mlflow_runs() == reference.mlflow_runs()
