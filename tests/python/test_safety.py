"""Panics, lack of memory, Ctrl-C, threads and forks."""

import _thread
import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import village
from support import python

ENDLESS = 10**9


def test_a_panic_is_an_exception_with_its_place_and_prints_nothing(capfd, monkeypatch):
    monkeypatch.delenv("RUST_BACKTRACE", raising=False)
    sim = village.Simulation(fault="panics")
    with pytest.raises(village.ModelError, match=r"(?s)`misbehave`.*step 3.*a goat has tripped.*lib\.rs:\d+"):
        sim.step(5)
    with pytest.raises(village.ModelError, match="a goat has tripped"):
        sim.agents("goats")
    assert capfd.readouterr().err == ""
    assert sim._repr_png_() is None
    assert village.run().steps == 6


@pytest.mark.parametrize("keywords", [{"fault": "explodes", "steps": 30}, {"agents": 10**9}, {"dim": 30_000}])
def test_a_lack_of_memory_is_an_exception(keywords):
    with pytest.raises(MemoryError):
        village.run(**keywords)
    assert village.run().steps == 6


def test_a_file_that_cannot_be_written_is_an_os_error():
    Path("taken").touch()
    with pytest.raises(OSError, match="taken"):
        village.run(out="taken/study")


def interrupted(call):
    # The timer's thread runs only if the call has released the interpreter lock.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        call()


def test_ctrl_c_leaves_a_simulation_at_a_whole_step():
    sim = village.Simulation(delay=5)
    interrupted(lambda: sim.step(ENDLESS))
    sim.step()
    assert sim.state_hash == village.run(steps=sim.steps).state_hash


def test_ctrl_c_saves_a_run_and_ends_an_experiment():
    interrupted(lambda: village.run(steps=ENDLESS, delay=5, checkpoint="run.krab"))
    assert village.Simulation(resume="run.krab").steps < ENDLESS
    interrupted(lambda: village.sweep(vary={"wage": [1, 2, 3]}, steps=ENDLESS, delay=5))


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_saves_a_run_of_the_command_line():
    arguments = [f"--steps={ENDLESS}", "--set=delay=5", "--checkpoint=run.krab", "--checkpoint-every=2"]
    with subprocess.Popen([Path(sys.executable).with_name("village"), *arguments], stderr=subprocess.PIPE) as program:
        while not Path("run.krab").exists() and program.poll() is None:
            time.sleep(0.01)
        program.send_signal(signal.SIGINT)
        assert program.communicate()[1].startswith(b"interrupted: at step")
    assert program.returncode == 130


def test_threads_make_runs_side_by_side():
    with ThreadPoolExecutor(4) as threads:
        hashes = list(threads.map(lambda seed: village.run(seed=seed % 2, delay=1).state_hash, range(16)))
    assert hashes == [village.run(seed=0).state_hash, village.run(seed=1).state_hash] * 8


def test_a_simulation_refuses_a_second_thread():
    sim = village.Simulation(delay=500)
    with ThreadPoolExecutor(2) as threads:
        errors = [call.exception() for call in [threads.submit(sim.step), threads.submit(sim.step)]]
    assert sorted(str(error)[:22] for error in errors) == ["None", "the simulation is busy"]


def hash_after_a_step(sim):
    sim.step()
    return sim.state_hash, village.run().state_hash


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_simulations_travel_to_other_processes(method):
    sims = [village.Simulation(seed=seed, agents=5000) for seed in range(3)]
    with multiprocessing.get_context(method).Pool(2) as pool:
        hashes = pool.map_async(hash_after_a_step, sims).get(timeout=60)
    assert hashes == [hash_after_a_step(sim) for sim in sims]


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_a_child_can_use_what_it_inherits_while_its_parent_is_busy():
    code = """
import os, threading, warnings, village
warnings.simplefilter("ignore", DeprecationWarning)
sim, busy = village.Simulation(agents=5000), village.Simulation(agents=5000)
sim.step()
threading.Thread(target=busy.step, args=[10**9], daemon=True).start()
for _ in range(10):
    if os.fork() == 0:
        sim.set(wage=1.5, delay=1)
        sim.step()
        print(sim.state_hash, len(sim.agents("villagers")), len(village.sweep(replicates=2).runs), flush=True)
        del sim
        os._exit(0)
    os.wait()
"""
    assert python("-c", code).stdout == f"{village.run(agents=5000, steps=2).state_hash} 5000 2\n" * 10


def test_a_long_call_shows_progress_only_on_request_or_to_a_person(capsys):
    village.run(delay=120, steps=10)
    assert capsys.readouterr().err == ""
    village.run(delay=120, steps=15, progress=True)
    assert "/15" in capsys.readouterr().err
