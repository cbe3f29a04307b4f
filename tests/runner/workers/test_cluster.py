"""A real Ray cluster of two nodes, on this machine.

Ray probes cloud metadata addresses whatever its settings, so the cluster runs in a network
namespace that has only a loopback: the test runs this file there, as a script.
"""

import fcntl
import importlib.util
import os
import shutil
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from multiref_compass.runtimes.docker import LABEL
from tests.commands import COMMAND, records, tables, wait_until
from tests.conftest import unavailable
from tests.runner.service import services
from tests.runner.toys import Toy
from tests.workers import ROOT

pytestmark = pytest.mark.tools

ISOLATED = ["unshare", "--map-root-user", "--net"]
NODE = {"num_cpus": 1, "num_gpus": 1, "object_store_memory": 80 * 2**20, "include_dashboard": False}
SET_INTERFACE_FLAGS, UP = 0x8914, 1


def test_run_that_loses_a_node_equals_a_local_run(toy):
    toy.profile(memory_gb=0.1, gpu_memory_gb=1)
    spread = compared_with_a_local_run(toy)
    assert records(spread)[0]["details"]["variables"]["CUDA_VISIBLE_DEVICES"] == "GPU-aaa"


@pytest.mark.sweep
def test_lost_node_leaves_no_container(contained_toy, docker):
    def containers():
        return docker.client.api.containers(all=True, quiet=True, filters={"label": LABEL})

    before = containers()
    contained_toy.profile(memory_gb=0.1)
    compared_with_a_local_run(contained_toy)
    wait_until(lambda: all(container in before for container in containers()), seconds=60)


def test_service_uses_every_node_and_outlives_one(toy):
    """Its second model then needs the core that the first one's idle worker holds."""
    toy.profile(memory_gb=0.1)
    profile = yaml.safe_load((toy.folder / "toy.yaml").read_text())
    profile["backends"]["toy_two"]["command"] = [*toy.program["command"], "another"]
    (toy.folder / "toy.yaml").write_text(yaml.safe_dump(profile))
    on_a_cluster(serve_and_lose_a_node, toy)


def test_wrong_address_is_refused_at_once(toy):
    toy.clips(a=["score 2"])
    skip_without_ray()
    flags = toy.arguments("--executor", "ray", "--ray-address", "127.0.0.1:6379")
    variables = os.environ | {"RAY_AUTH_MODE": "disabled"}  # or Ray refuses for want of a token
    done = subprocess.run(
        [*ISOLATED, *COMMAND, *flags], env=variables, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 2 and "no Ray cluster answers at '127.0.0.1:6379'" in done.stderr


def skip_without_ray():
    if not importlib.util.find_spec("ray"):
        unavailable("ray is not installed")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        unavailable("a network namespace cannot be made")


def on_a_cluster(scene, toy):
    skip_without_ray()
    variables = os.environ | {
        **toy.nvidia_smi("echo '0, GPU-aaa, 16000'"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # makes Ray use the loopback address
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_raylet_start_wait_time_s": "120",
    }
    script = [sys.executable, "-m", "tests.runner.workers.test_cluster", toy.folder, toy.runtime]
    command = [*ISOLATED, *script, scene.__name__]
    subprocess.run(command, cwd=ROOT, env=variables, check=True, timeout=600)


def compared_with_a_local_run(toy):
    toy.clips(a=["inspect", *(f"wait {1 + n / 10}" for n in range(30))])
    on_a_cluster(run_and_lose_a_node, toy)
    spread = toy.folder / "spread"
    toy.run("--gpus", "none")
    assert toy.work["tasks_run"] == 31
    assert tables(spread) == tables(toy.output)
    return spread


def run_and_lose_a_node(toy, cluster):
    cluster.add_node(**NODE)
    doomed = cluster.add_node(**NODE)
    cluster.wait_for_nodes()
    spread = toy.folder / "spread"
    places = ("--output", spread, "--result-cache", spread / "cache")
    process = toy.start("--executor", "ray", "--ray-address", cluster.address, *places)

    def both_nodes_hold_rows():
        assert process.poll() is None, process.communicate()[0]
        return sum("waiting" in log.read_text() for log in spread.glob("logs/*")) == 2

    try:
        wait_until(both_nodes_hold_rows)
        cluster.remove_node(doomed, allow_graceful=False)
        wait_until(lambda: "was lost with its node" in (process.stdout.readline() or sys.exit(1)))
        toy.clip("p0", "a").with_name("gate").touch()
        output = process.communicate()[0]
        assert process.returncode == 0, output
    finally:
        process.kill()


def serve_and_lose_a_node(toy, cluster):
    cluster.add_node(**NODE)
    cluster.wait_for_nodes()
    ray = ("--executor", "ray", "--ray-address", cluster.address, "--metrics", "toy,toy_two")
    with (
        ThreadPoolExecutor() as threads,
        services.started(*services.flags(toy, *ray), variables=services.variables(toy)) as process,
    ):
        served = services.Caller(process.url, toy)
        doomed = cluster.add_node(**NODE)  # it joins a service that is running
        clips = [services.request(f"wait {1 + n / 4}", ["toy"]) for n in range(8)]
        calls = [threads.submit(served.score, *clips[rank::2]) for rank in range(2)]
        try:
            wait_until(lambda: served.logs().count("waiting") == 2)
            cluster.remove_node(doomed, allow_graceful=False)
        finally:
            served.open_gates()
        scores = [[result["toy"]["score"] for result in call.result().results] for call in calls]
        assert scores == [[1, 1.5, 2, 2.5], [1.25, 1.75, 2.25, 2.75]]
        [other] = served.score(services.request("score 4", ["toy_two"])).results
        assert other["toy_two"]["score"] == 4


if __name__ == "__main__":
    from ray.cluster_utils import Cluster

    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    nodes = Cluster()
    try:
        globals()[sys.argv[3]](Toy(Path(sys.argv[1]), runtime=sys.argv[2]), nodes)
    finally:
        nodes.shutdown()
