import os
import sys

from conftest import bash, is_alive, until

GUARD = "import os; print(os.getpid(), os.getppid(), file=open('served', 'w')); exit(2)"

if sys.platform == "linux":

    def test_the_session_keeps_the_standbys_itself(world):
        world.write("hooks/guard.py", GUARD)
        world.hook("tenter", args=["warm", "--", "python3", "hooks/guard.py"])

        def standby():
            for process in filter(str.isdigit, os.listdir("/proc")):
                try:
                    is_here = os.path.samefile(f"/proc/{process}/cwd", world.project)
                    if is_here and os.path.exists(f"/proc/{process}/fd/250"):
                        return process
                except OSError:
                    continue
            return None

        def is_served_by_a_standby():
            waiting = until(standby)
            assert session.dispatch(bash()).blocked
            return (world.project / "served").read_text().split() == [waiting, str(os.getpid())]

        with world.session(warm=True) as session:
            assert session.dispatch(bash()).blocked
            until(is_served_by_a_standby)
            pid = until(standby)
        assert not is_alive(pid)
