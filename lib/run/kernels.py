"""A fresh Jupyter kernel for each notebook, copied from a process that has done the imports.

Importing the libraries takes longer than many a notebook does. The copy shares nothing with
earlier notebooks, and runs this very Python, whatever kernels the user has installed.
"""

import asyncio
import multiprocessing
import os
import sys
import threading
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import psutil
from jupyter_client import AsyncKernelClient, AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.provisioning import LocalProvisioner

from lib.project import LIB

# On other systems, libraries do not survive a fork. And the server's socket lies in the temporary
# folder, under a name of limited length. Without a server, each kernel imports for itself.
_CAN_COPY = sys.platform == "linux" and len(os.fsencode(gettempdir())) <= 75
_PROCESSES: Any = multiprocessing.get_context("forkserver" if _CAN_COPY else "spawn")

# Work is spread by task. Threads inside a task would oversubscribe, and change rounding.
_ONE_THREAD = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"]

_OPTIONS = [
    "--HistoryManager.enabled=False",
    "--IPKernelApp.log_level=CRITICAL",
    "--IPKernelApp.ignore_cwd=True",  # the user's folder may hold a `lib` too
]


def begin_imports() -> None:
    """Start the process that kernels are copied from. It imports while the caller goes on."""
    paths = [str(LIB.parent), *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    os.environ.update(
        dict.fromkeys(_ONE_THREAD, "1"),
        PYTHONPATH=os.pathsep.join(dict.fromkeys(paths)),
        PYTHONSAFEPATH="1",
        # Linux's allocator keeps freed arrays for the next, since fresh memory is slow to touch.
        MALLOC_MMAP_THRESHOLD_=str(2**25),
        MALLOC_TRIM_THRESHOLD_=str(2**28),
        PYDEVD_DISABLE_FILE_VALIDATION="1",  # or importing the debugger prints advice
    )
    if _CAN_COPY:
        forkserver.set_forkserver_preload(["lib.run.preloaded"])
        forkserver.ensure_running()


def _stop(kernel: int) -> None:
    """End a kernel with its workers. They get a signal that lets joblib's trackers tidy up."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(kernel)
        for worker in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                worker.terminate()
        process.kill()


def _stop_with_the_runner() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    _stop(os.getpid())


def _be_kernel(arguments: list[str], environment: dict[str, str], runner: Connection) -> None:
    from ipykernel.kernelapp import IPKernelApp

    os.environ.update(environment)
    threading.Thread(target=_stop_with_the_runner, daemon=True).start()
    kernel = IPKernelApp.instance()
    kernel.initialize(arguments)
    runner.send(kernel.get_connection_info())
    kernel.start()


class _Provisioner(LocalProvisioner):
    """Jupyter's way to start a kernel, with a `multiprocessing` process in place of a command."""

    process: Any = None

    async def pre_launch(self, **kwargs: Any) -> dict[str, Any]:
        """Jupyter would pick free ports now, which another program can take before the kernel."""
        return {"cmd": _OPTIONS}

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        """The kernel opens ports of its own choice, and says which."""
        answer, sender = _PROCESSES.Pipe(duplex=False)
        with TemporaryDirectory() as folder, answer:
            told = [*cmd, "-f", f"{folder}/kernel.json"], os.environ | self.kernel_spec.env, sender
            self.process = _PROCESSES.Process(target=_be_kernel, args=told)
            with sender:  # closed here, so that a kernel that dies ends the wait
                self.process.start()
            return answer.recv()

    async def poll(self) -> int | None:
        return self.process.exitcode if self.process else 0

    async def wait(self) -> int | None:
        process, self.process = self.process, None
        process.join()
        return process.exitcode

    async def send_signal(self, signum: int) -> None:
        """Jupyter interrupts a kernel before it ends it, which an idle one does not need."""

    async def kill(self, restart: bool = False) -> None:
        _stop(self.process.pid)
        self.process.join()


class _Client(AsyncKernelClient):
    """Jupyter's own client pauses for 0.2 s after each start, as long as some notebooks take."""

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Ask until an answer shows that the kernel's output reaches us, or it has died."""
        output: Any = self.iopub_channel.socket
        async with asyncio.timeout(timeout):
            while await self.is_alive() and not await output.poll(50):
                self.kernel_info()


def kernel_settings(environment: dict[str, str]) -> dict[str, Any]:
    """papermill's options for such a kernel, with these variables set in it."""
    spec = KernelSpec(env=environment)

    class Manager(AsyncKernelManager):
        kernel_spec = spec

        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            self.client_factory = _Client
            self.provisioner = _Provisioner(kernel_spec=spec, parent=self)

    return {
        "kernel_name": "python3",
        "kernel_manager_class": Manager,
        "shutdown_kernel": "immediate",
    }
