"""Threads, cancellation, closing, exit and fork."""

import asyncio
import gc
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import tenter
from conftest import bash, finish, is_alive, until
from tenter import HookMatcher


def are_gone(pids):
    return not any(map(is_alive, pids))


def test_threads_wait_side_by_side(world):
    # No hook ends before all eight have started, so a thread that kept the GIL would stop them.
    world.hook(
        'cat >&2; touch "in.$$"; until [ $(ls in.* | wc -l) = 8 ]; do sleep .01; done', timeout=20
    )
    with world.session() as session, ThreadPoolExecutor(8) as pool:
        outcomes = pool.map(session.dispatch, [bash(f"echo {n}") for n in range(8)])
        for n, outcome in enumerate(outcomes):
            assert outcome.hooks[0].status == "success"
            assert f"echo {n}" in outcome.hooks[0].stderr


def test_ctrl_c_ends_the_hooks_and_not_the_session(world):
    world.sleeping_hook()
    host = world.python("""
        import os, signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        session = tenter.Session(".", trusted=True)
        try:
            session.dispatch(EVENT)
        except KeyboardInterrupt:
            while os.path.exists("pids"):
                time.sleep(0.01)
            print(session.dispatch({"hook_event_name": "Stop"}).event)
    """)
    pids = world.sleepers()
    host.send_signal(signal.SIGINT)
    until(lambda: are_gone(pids))
    (world.project / "pids").unlink()
    assert finish(host) == "Stop\n"


@pytest.mark.parametrize("size", [1, 2**20])
def test_cancelling_a_task_ends_the_hooks(world, size):
    world.sleeping_hook()

    async def main():
        async with world.session(tenter.AsyncSession) as session:
            task = asyncio.create_task(session.dispatch(bash(description="x" * size)))
            pids = await asyncio.to_thread(world.sleepers)
            task.cancel()
            await asyncio.to_thread(until, lambda: are_gone(pids))
            assert task.cancelled()

    asyncio.run(main())


def test_closing_ends_a_dispatch_under_way(world):
    world.sleeping_hook()
    with ThreadPoolExecutor() as pool:
        with world.session() as session:
            waiting = pool.submit(session.dispatch, bash())
            pids = world.sleepers()
        assert are_gone(pids)
        assert isinstance(waiting.exception(), tenter.ClosedError)
    session.close()
    with pytest.raises(tenter.ClosedError):
        session.dispatch(bash())


def test_closing_ends_a_task_under_way(world):
    world.sleeping_hook()

    async def main():
        async with world.session(tenter.AsyncSession) as session:
            waiting = asyncio.create_task(session.dispatch(bash()))
            pids = await asyncio.to_thread(world.sleepers)
        assert are_gone(pids)
        await session.aclose()
        for dispatch in (waiting, session.dispatch(bash())):
            with pytest.raises(tenter.ClosedError):
                await dispatch

    asyncio.run(main())


def test_a_dropped_session_leaves_nothing_behind(world):
    world.sleeping_hook(**{"async": True})
    gc.collect()
    threads, descriptors = set(threading.enumerate()), len(os.listdir("/dev/fd"))
    session = world.session(observer=lambda notice: None)
    session.dispatch(bash())
    pids = world.sleepers()
    del session
    assert are_gone(pids)
    until(lambda: set(threading.enumerate()) <= threads)
    until(lambda: len(os.listdir("/dev/fd")) <= descriptors)


@pytest.mark.parametrize(
    "ending",
    [
        "threading.Thread(target=dispatch, daemon=True).start()",
        "loop = asyncio.new_event_loop(); loop.run_until_complete(start()); loop.close()",
    ],
)
def test_exit_with_work_under_way(world, ending):
    world.sleeping_hook(**{"async": True})
    world.run_python(f"""
        import asyncio, contextlib, os, threading, time, warnings
        warnings.simplefilter("ignore", ResourceWarning)
        stuck = {{"PreToolUse": [tenter.HookMatcher(hooks=[lambda event: time.sleep(300)])]}}

        def dispatch():
            with contextlib.suppress(tenter.ClosedError):
                tenter.Session(".", trusted=True, hooks=stuck).dispatch(EVENT)

        async def start():
            global session
            session = tenter.AsyncSession(".", trusted=True)
            await session.dispatch(EVENT)

        {ending}
        while not os.path.exists("pids"):
            time.sleep(0.01)
    """)
    assert are_gone(world.sleepers())


def test_a_forked_child_leaves_the_parents_session_alone(world):
    world.hook("until [ -e go ]; do sleep .01; done", **{"async": True})
    printed = world.run_python("""
        import os, sys, warnings
        warnings.simplefilter("ignore")
        with tenter.Session(".", trusted=True, observer=lambda notice: None) as session:
            session.dispatch(EVENT)
            if os.fork() == 0:
                try:
                    session.dispatch(EVENT)
                except tenter.ClosedError as error:
                    print(error)
                own = tenter.Session(".", trusted=True)
                print(own.dispatch(EVENT).permission)
                sys.exit()
            print(os.wait()[1])
            open("go", "w").close()
            session.wait_background()
            print(session.take_background()[0].hook.status)
    """)
    assert printed.splitlines()[1:] == ["allow", "0", "success"]
    assert "fork" in printed


def test_a_fork_does_not_keep_a_hooks_input_open(world):
    world.hook(
        "touch reading; until [ -e forked ]; do sleep .01; done; cat > /dev/null", timeout=10
    )
    printed = world.run_python("""
        import concurrent.futures, os, time, warnings
        warnings.simplefilter("ignore")
        session = tenter.Session(".", trusted=True)
        waiting = concurrent.futures.ThreadPoolExecutor().submit(
            session.dispatch, {**EVENT, "padding": "x" * 2**22}
        )
        while not os.path.exists("reading"):
            time.sleep(0.01)
        parent_ended, parent_lives = os.pipe()
        if os.fork() == 0:
            os.close(parent_lives)
            open("forked", "w").close()
            os.read(parent_ended, 1)
            os._exit(0)
        print(waiting.result().hooks[0].status)
    """)
    assert printed == "success\n"


class LoopWithoutReaders(asyncio.SelectorEventLoop):
    """As the default loop on Windows."""

    def add_reader(self, *_):
        raise NotImplementedError


def test_a_session_moves_to_the_next_loop(world):
    hooks = {"PreToolUse": [HookMatcher(hooks=[lambda event: {"decision": "block"}])]}
    session = world.session(tenter.AsyncSession, hooks=hooks)
    assert asyncio.run(session.dispatch(bash())).blocked
    loop = LoopWithoutReaders()
    assert loop.run_until_complete(session.dispatch(bash())).blocked
    loop.run_until_complete(session.aclose())
    loop.close()
