"""Plugins stay off the network. The only address here is that of the test's own listener on loopback."""

import json
import select
import socket
import sys

import pytest
from typer.testing import CliRunner

import opconv
from opconv.cli import application

HEADER = "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes\n"
GOLDEN = """
import multiprocessing, socket
ADDRESS = "127.0.0.1", {port}
__golden__ = {{"kernel": {{"abs": "golden"}}}}

def connect(): socket.create_connection(ADDRESS).close()
def connect_ex(): socket.socket().connect_ex(ADDRESS)
def datagram(): socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ADDRESS)
def look_up(): socket.getaddrinfo(*ADDRESS)
def offline(): socket.gethostname()
def swallowed():
    try: connect()
    except BaseException: pass
def forked():
    child = multiprocessing.get_context("fork").Process(target=connect)
    child.start(); child.join()

def golden(x, testcase_name, **_):
    globals()[testcase_name]()
    return abs(x)
"""


class Listener:
    def __init__(self, folder):
        self.folder = folder
        self.tcp, self.udp = socket.create_server(("127.0.0.1", 0)), socket.socket(type=socket.SOCK_DGRAM)
        self.udp.bind(self.tcp.getsockname())
        self.port = self.tcp.getsockname()[1]

    def write(self, *names, at_import=""):
        rows = (f"""{name},abs,"((3,),)",'float32',"((3,),)",'float32'\n""" for name in names)
        (self.folder / "cases.csv").write_text(HEADER + "".join(rows))
        (self.folder / "golden.py").write_text(GOLDEN.format(port=self.port) + at_import)

    def was_reached(self):
        return bool(select.select([self.tcp, self.udp], [], [], 0)[0])


@pytest.fixture
def listener(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listener = Listener(tmp_path)
    with listener.tcp, listener.udp:
        yield listener


def command(line):
    words = [*line.split(), "--plugins", "--jobs", "1"]
    return CliRunner().invoke(application(words[:1]), words, catch_exceptions=False)


def test_each_attempt_skips_its_own_case_and_names_the_address(listener):
    attempts = ["connect", "connect_ex", "datagram", "look_up", "swallowed"]
    attempts += ["forked"] if sys.platform == "linux" else []
    listener.write(*attempts, "offline")
    *refused, last = opconv.run("cases.csv", plugins=True, jobs=1).results
    assert not listener.was_reached()
    assert [(result.case, result.verdict) for result in refused] == [(name, "skip") for name in attempts]
    assert all(f"127.0.0.1:{listener.port}" in result.reason for result in refused)
    assert last.verdict == "pass"


def test_an_attempt_that_an_import_swallows_skips_every_case_of_gen_data(listener):
    listener.write("offline", "connect", at_import="swallowed()")
    done = command("gen-data cases.csv --for ttk -o data")
    assert not listener.was_reached()
    assert done.exit_code == 1
    assert (
        f"skip offline, connect in cases.csv: its code tried to reach 127.0.0.1:{listener.port}"
        in done.stderr
    )
    assert not list((listener.folder / "data").iterdir())


def test_the_option_lets_a_plugin_connect(listener):
    listener.write("connect")
    done = command("run cases.csv --allow-network --output-format json")
    assert json.loads(done.stdout)["summary"]["pass"] == 1
    assert listener.was_reached()
