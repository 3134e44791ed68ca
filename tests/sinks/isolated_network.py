"""Run by test_udp.py in an empty network namespace: outputs opened before there is a network reach `listen`."""

import socket
import subprocess
import sys

from pupiledge.sinks import Outputs
from support import wire

ROUTES = {  # destination: where a listener hears it
    "udp://10.9.0.255:5001": "5001",
    "udp://255.255.255.255:5002?interface=near": "5002",
    "osc://239.9.9.9:5003?interface=near&ttl=2": "osc://239.9.9.9:5003?interface=far",
    "udp://[fd09::1]:5004?format=binary": "udp://[::]:5004",
    "udp://[ff02::99]:5005?interface=near": "udp://[ff02::99]:5005?interface=far",
    "udp://[fe80::9%near]:5006": "udp://[::]:5006",
}
SET_UP = """
link set lo up
link add near type veth peer name far
address add 10.9.0.1/24 broadcast + dev near
address add fd09::1/64 dev near nodad
address add fe80::9/64 dev near nodad
link set near up
link set far up
"""

assert {name for _, name in socket.if_nameindex()}.isdisjoint({"near", "far"})
with open("/proc/net/route") as routes:
    assert len(routes.readlines()) <= 1, "this is not an empty namespace"

with Outputs(list(ROUTES), fps=30, live=True) as outputs:
    outputs.send(wire.record())
    subprocess.run([sys.argv[1], "-batch", "-"], input=SET_UP, text=True, check=True)
    with open("/proc/sys/net/ipv4/conf/far/accept_local", "w") as setting:  # both ends of the link are this host
        setting.write("1")
    for destination, place in ROUTES.items():
        command = [sys.executable, "-m", "pupiledge", "listen", place, "--frames", "2", "--seconds", "15"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as listener:
            wire.wait_for(lambda: outputs.send(wire.record()) or listener.poll() is not None, destination)
            assert len(wire.read_json(listener.stdout.read())) == 2, destination
        print("heard", destination)
