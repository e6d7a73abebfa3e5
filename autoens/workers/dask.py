"""Runs jobs on a Dask cluster, whose workers can come and go. They need no disk in common.

All talk with the cluster is on the client's event loop, so a slow or dead one never holds the search up.
"""

import asyncio
import concurrent.futures
import importlib.metadata
import queue
import time
import uuid
import warnings
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import distributed

from autoens import pickling
from autoens.errors import InputError
from autoens.fitting import Job, Result, Workload
from autoens.plugin import Learner
from autoens.workers import memory
from autoens.workers.dask_host import Host, inspect

CONNECT_SECONDS = 5.0
ROLL_CALL_SECONDS = 0.5
PATIENCE_SECONDS = 30.0
"""How long to wait for a cluster that has no workers, or does not answer."""
TRIES = 3


@dataclass(eq=False)
class Station:
    """A Dask worker that has the data."""

    address: str
    threads: int
    host: distributed.Future


class DaskPool:
    def __init__(self, scheduler: Any) -> None:
        self._owns_client = not isinstance(scheduler, distributed.Client)
        self._client = _connect(scheduler) if self._owns_client else scheduler
        if self._client.asynchronous or self._client.status != "running":
            raise InputError("The Dask client must be open, and not asynchronous.")
        self._stations: dict[str, Station] = {}
        self._free: asyncio.Queue[Station] = asyncio.Queue()
        self._staffed_at = time.monotonic()
        self._data: distributed.Future | None = None
        self._sending = asyncio.Lock()
        self._roll_call: concurrent.futures.Future[Any] | None = None
        self._jobs: dict[int, concurrent.futures.Future[Result]] = {}
        self._done: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._threads = 1

    @property
    def size(self) -> int:
        return max(1, self._threads)

    def load(self, workload: Workload, learners: Sequence[Learner] = ()) -> None:
        self._workload = workload
        pickled = {learner.name: pickling.dumps(learner) for learner in learners}
        self._needs = importlib.metadata.version("autoens"), pickled
        try:
            self._client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {self._client.scheduler.address} has no workers."
            ) from None
        reports = self._client.run(inspect, *self._needs, on_error="return")
        faults = [
            f"\n  {address}: {report}" for address, report in reports.items() if isinstance(report, Exception)
        ]
        if faults:
            raise InputError(f"Install the same packages on these Dask workers:{''.join(faults)}")
        self._memory, self._threads = min(reports.values()), sum(self._client.nthreads().values())
        self._staffed_at = time.monotonic()
        self._roll_call = self._start(self._keep_roll())

    def affordable(self, job: Job) -> float:
        return memory.affordable(self._workload, job, self._memory)

    def submit(self, ticket: int, job: Job) -> None:
        self._jobs[ticket] = self._start(self._run(job))
        self._jobs[ticket].add_done_callback(lambda _: self._done.put(ticket))

    def collect(self, timeout: float) -> list[tuple[int, Result]]:
        results: list[tuple[int, Result]] = []
        with suppress(queue.Empty):
            while True:
                ticket = self._done.get(timeout=0 if results else timeout)
                if ticket in self._jobs:
                    results.append((ticket, self._jobs.pop(ticket).result()))
        return results

    def cancel(self, ticket: int) -> None:
        self._jobs.pop(ticket).cancel()

    def close(self) -> None:
        for ticket in list(self._jobs):
            self.cancel(ticket)
        if self._roll_call:
            self._roll_call.cancel()
        if self._owns_client:
            with suppress(TimeoutError):
                self._client.close(timeout=1)

    def _start(self, work: Coroutine[Any, Any, Any]) -> concurrent.futures.Future[Any]:
        loop: Any = self._client.loop
        return asyncio.run_coroutine_threadsafe(work, loop.asyncio_loop)

    async def _run(self, job: Job) -> Result:
        """A job whose Dask worker dies is given to another."""
        started, fault = time.monotonic(), "the Dask cluster has no workers, or does not answer"
        for _ in range(TRIES):
            if not (station := await self._free_station()):
                break
            try:
                return await self._run_at(station, job)
            except Exception as error:
                fault = f"Dask lost the job: {type(error).__name__}: {error}"
                await asyncio.sleep(2 * ROLL_CALL_SECONDS)  # Time to strike a dead worker off the roll.
        return Result(time.monotonic() - started, error=fault)

    async def _free_station(self) -> Station | None:
        while time.monotonic() - self._staffed_at < PATIENCE_SECONDS:
            with suppress(TimeoutError):
                async with asyncio.timeout(ROLL_CALL_SECONDS):
                    station = await self._free.get()
                if self._stations.get(station.address) is station:
                    return station
        return None

    async def _run_at(self, station: Station, job: Job) -> Result:
        try:
            with self._submit(station.address, Host.run, station.host, pickling.dumps(job)) as future:
                return await future.result()
        finally:
            self._free.put_nowait(station)

    @contextmanager
    def _submit(
        self, address: str, function: Callable[..., Any], *arguments: Any
    ) -> Iterator[distributed.Future]:
        """A task on one worker, which Dask forgets, or cancels, when the block ends."""
        future = self._client.submit(
            function, *arguments, key=f"autoens-{uuid.uuid4().hex}", workers=[address]
        )
        try:
            yield future
        finally:
            future.release()

    async def _keep_roll(self) -> None:
        """Keeps one `_employ` going for each worker that the scheduler knows."""
        employed: dict[str, asyncio.Task[None]] = {}
        try:
            while True:
                present = await self._present()
                for address in employed.keys() - present.keys():
                    employed.pop(address).cancel()
                for address in present.keys() - employed.keys():
                    employed[address] = asyncio.create_task(self._employ(address, present[address]))
                working = [address for address, task in employed.items() if not task.done()]
                self._threads = sum(present[address] for address in working)
                if working:
                    self._staffed_at = time.monotonic()
                await asyncio.sleep(ROLL_CALL_SECONDS)
        finally:
            for task in employed.values():
                task.cancel()
            if self._data:
                self._data.release()

    async def _present(self) -> dict[str, int]:
        """Each worker's threads, by its address."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await self._client.nthreads()
        except Exception:  # A lost scheduler shows as one of many errors, by how far the client has closed.
            return {}

    async def _employ(self, address: str, threads: int) -> None:
        """Offers a worker's threads to jobs for as long as it lasts."""
        fault = None
        for _ in range(TRIES):
            try:
                reports = await self._client.run(inspect, *self._needs, workers=[address])
                with self._submit(address, Host, await self._sent_data(), reports[address]) as host:
                    await self._staff(Station(address, threads, host))
            except Exception as error:
                fault = error
                await asyncio.sleep(2 * ROLL_CALL_SECONDS)
        warnings.warn(f"The Dask worker {address} is left out: {fault}", stacklevel=1)

    async def _staff(self, station: Station) -> None:
        try:
            if error := await station.host.exception():
                raise error
            self._stations[station.address] = station
            for _ in range(station.threads):
                self._free.put_nowait(station)
            while station.host.status == "finished":
                await asyncio.sleep(ROLL_CALL_SECONDS)
        finally:
            self._stations.pop(station.address, None)
            # This cancels its jobs too, which would otherwise wait for ever for the worker to come back.
            with suppress(Exception):
                await station.host.cancel()

    async def _sent_data(self) -> distributed.Future:
        """The data goes to the cluster once, and again only if its holders die. Workers pass it on."""
        async with self._sending:
            if not self._data or self._data.status != "finished":
                (self._data,) = await self._client.scatter([self._workload], hash=False)
            return self._data


def _connect(address: Any) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
