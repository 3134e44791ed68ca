"""Runs in the guest, and answers the tests' requests: a line of JSON each way on a virtual serial port."""

import json
import socket
import subprocess
import time


def shell(command):
    done = subprocess.run(["bash", "-ec", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return [done.returncode, done.stdout]


def receive(port, count):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", port))
        receiver.settimeout(60)
        try:
            return [json.loads(receiver.recv(9999)) for _ in range(count)]
        except TimeoutError:
            return []


def wait_for(command, seconds):
    """The time is the guest's, which a busy host does not shorten."""
    deadline = time.monotonic() + seconds
    while (result := shell(command))[0] != 0 and time.monotonic() < deadline:
        time.sleep(1)
    return result


with open("/dev/virtio-ports/agent", "r+b", buffering=0) as port:
    for request in port:
        name, *arguments = json.loads(request)
        answer = {"shell": shell, "receive": receive, "wait_for": wait_for}[name]
        reply = json.dumps(answer(*arguments)).encode() + b"\n"
        while reply:
            reply = reply[port.write(reply) :]
