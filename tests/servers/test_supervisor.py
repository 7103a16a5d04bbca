"""The supervisor, with small programs in place of servers."""

import pytest

from skyloft import Settings, SkyloftError
from skyloft.operations.stack import Stack
from skyloft.servers import supervisor
from skyloft.servers.process import Process, marked
from skyloft.servers.supervisor import Program, Supervisor
from skyloft.state import State
from tests.support import eventually


def keep(home, script, state=None, **environ):
    program = Program(["sh", "-c", script], environ)
    Supervisor(home).keep(state or State(), ["job"], lambda _: program)


def test_logs_are_bounded_and_any_value_reaches_the_program(home, monkeypatch):
    monkeypatch.setattr(supervisor, "LOG_BYTES", 100_000)
    value = "50% ; 'of' \"it\" #$HOME"
    keep(home, 'seq 300000; echo "$VALUE"; sleep 60', VALUE=value)
    eventually(lambda: Process(home, "job").last_words() == value)
    sizes = [log.stat().st_size for log in (home / "logs").glob("job.*")]
    assert (len(sizes), sum(sizes) < 500_000) == (2, True)


def test_a_program_that_cannot_start_is_reported_with_its_last_words(home):
    with pytest.raises(SkyloftError, match=r"job did not start.*no licence"):
        keep(home, "sleep 0.1; echo no licence", State(ports={"job": 0}))


def test_down_needs_neither_the_supervisor_nor_any_file(home):
    keep(home, "sleep 60 & sleep 60")
    eventually(lambda: len(marked(home)["job"]) > 1)
    Process(home, "supervisor").find().kill()
    home.rename(home.with_name("gone"))
    assert (Stack(Settings(home)).down(), marked(home)) == (["job"], {})


def test_down_ends_a_supervisor_that_is_waiting_to_shut_down(home):
    keep(home, "trap '' TERM; echo deaf; sleep 60")
    eventually(Process(home, "job").last_words)
    Process(home, "supervisor").find().terminate()
    eventually(lambda: not Supervisor(home).reports())
    assert (Stack(Settings(home)).down(kill=True), marked(home)) == (["job"], {})
