"""Keeps a private Ray of two nodes, under a head that takes no work, until its input ends."""

import json
import os
import sys
from functools import partial

from bench.cluster.connection import OBJECT_STORE_BYTES, private_ray

with private_ray(num_cpus=0) as address:
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    parameters = partial(
        RayParams,
        gcs_address=address,
        num_cpus=1,
        num_gpus=0,
        resources={"TPU": 0},
        object_store_memory=OBJECT_STORE_BYTES,
        include_log_monitor=False,
        node_manager_port=0,
        min_worker_port=0,
        max_worker_port=0,
    )
    nodes = [Node(parameters(), head=False) for _ in range(2)]
    print(json.dumps({"address": address, "token": os.environ["RAY_AUTH_TOKEN"]}), flush=True)
    sys.stdin.read()
    for node in nodes:
        node.kill_all_processes(check_alive=False)
