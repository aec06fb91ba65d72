"""A real Ray cluster on loopback, and a watch on the processes and sockets that Ray makes."""

import ipaddress
import json
import random
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import ray
from ray._private.node import Node
from ray._private.utils import get_dashboard_dependency_error
from ray.cluster_utils import Cluster

from ciaogiro.adapters._ray import NO_ACCELERATORS, on_loopback

# isort: split
import psutil  # Ray brings its own.

PATIENCE = 300  # Seconds. Only a fault uses them up.
_UNUSED = -1


def start_nodes_patiently(monkeypatch):
    """A node that must ask its agents for their ports dies if they take 15 seconds to start."""
    start_raylet = Node.start_raylet

    def with_known_ports(node, *arguments, **options):
        ports, params = _free_ports(), node._ray_params
        params.runtime_env_agent_port = next(ports)
        for name in "metrics_agent_port", "metrics_export_port", "dashboard_agent_listen_port":
            setattr(params, name, _UNUSED if get_dashboard_dependency_error() else next(ports))
        start_raylet(node, *arguments, **options)

    monkeypatch.setattr(Node, "start_raylet", with_known_ports)


def _free_ports():
    """Below those that the system hands out, so that they stay free."""
    for port in random.SystemRandom().sample(range(20_000, 30_000), 100):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


class LoopbackCluster(Cluster):
    """Each node has one CPU, so two workers are on two nodes."""

    def add_a_node(self):
        head = {"include_dashboard": False, "no_monitor": True} if self.head_node is None else {}
        self.add_node(num_cpus=1, **head, **NO_ACCELERATORS)

    def lose_a_node(self):
        """Kill the second node with no warning."""
        (node,) = self.worker_nodes
        self.remove_node(node, allow_graceful=False)


@contextmanager
def two_nodes():
    with on_loopback():
        cluster = LoopbackCluster()
        try:
            cluster.add_a_node()
            cluster.add_a_node()
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


# No flag turns off the server for Ray Client, which would take the fixed port 10001.
_RAY_COMMAND = """
from pytest import MonkeyPatch
from tests.libraries.cluster import on_loopback, start_nodes_patiently
with on_loopback(), MonkeyPatch.context() as patch:
    from ray.scripts import scripts
    patch.setattr(scripts, "get_ray_client_dependency_error", ImportError)
    start_nodes_patiently(patch)
    scripts.main()
"""


@contextmanager
def ray_start():
    """The address of a head that Ray's own command started, in another process."""
    port = next(_free_ports())
    flags = ["--head", "--block", "--disable-usage-stats", "--no-monitor", f"--port={port}"]
    flags += ["--include-dashboard=false", "--num-cpus=1"]
    flags += ["--num-gpus=0", f"--resources={json.dumps(NO_ACCELERATORS['resources'])}"]
    flags += [f"--object-store-memory={2**27}"]
    command, root = [sys.executable, "-u", "-c", _RAY_COMMAND, "start"], Path(__file__).parents[2]
    with subprocess.Popen(command + flags, cwd=root, stdout=subprocess.PIPE, text=True) as head:
        try:
            assert any("Ray runtime started" in line for line in head.stdout)
            yield f"127.0.0.1:{port}"
        finally:
            head.terminate()  # `ray stop` would end every Ray on the machine.
            head.communicate()


class Watch:
    def __init__(self):
        self.earlier = set(psutil.Process().children(recursive=True))
        self.processes, self.hosts = set(), set()

    def look(self):
        """Note what has been started since, and both ends of each of its sockets."""
        for process in set(psutil.Process().children(recursive=True)) - self.earlier:
            self.processes.add(process)
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                for link in process.net_connections():
                    self.hosts |= {end.ip for end in (link.laddr, link.raddr) if end}

    def beyond_loopback(self):
        plain = (ipaddress.ip_address(host.removeprefix("::ffff:")) for host in self.hosts)
        return [host for host in plain if not host.is_loopback]

    def end_survivors(self):
        """The processes that outlive Ray, which are killed so that a failure leaves none either."""
        self.look()
        waiting = self.processes
        for _ in range(30):
            waiting = [p for p in psutil.wait_procs(waiting, timeout=1)[1] if _is_alive(p)]
        survivors = [str(process) for process in waiting]
        for process in waiting:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return survivors


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
