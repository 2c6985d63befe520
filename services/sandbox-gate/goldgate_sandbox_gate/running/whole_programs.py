"""Compiles and runs whole programs in a site's sandboxes, as steps of the fork server."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from goldgate_contracts.base import digest
from goldgate_infra.versions import code_version
from goldgate_sandbox_gate.running.batches import Batch, Step, StepResult
from goldgate_sandbox_gate.running.build_cache import BuildCache, cache_in
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import FILES, MEGABYTE, Limits, Site
from goldgate_sandbox_gate.settings import SandboxGateSettings
from goldgate_sandbox_gate.toolchains import compilers
from goldgate_sandbox_gate.toolchains.compilers.protocol import Build, Ending, Launch, Limit, Program, Source

_COMPILING = Limits(seconds=120, memory_mb=3072, processes=64, disk_mb=512, output_mb=200)
_RESERVED_MB = {False: 3072, True: 32_768}
"""The addresses beyond its memory that a program may reserve, as for a static array, by whether it manages memory."""
_OUT_OF_MEMORY = ("'std::bad_alloc'", "java.lang.OutOfMemoryError")
_LOG_BYTES = 1000
_MAX_BATCH_BYTES = 16 * MEGABYTE
_CHEAP_BATCH_SECONDS = 0.05
_COMMON_MODULES = (
    *("array", "bisect", "collections", "copy", "datetime", "decimal", "fractions", "functools", "heapq", "itertools"),
    *("json", "math", "operator", "random", "re", "statistics", "string", "typing"),
)
"""Most Python programs and trainers' preambles import only these, which would cost ten times as much as a run."""


@dataclass(frozen=True)
class SandboxedMachine:
    workspace: Workspace
    cold: bool = False
    """Whether each program gets sandboxes in which nothing else has run."""

    def compile(self, sources: Sequence[Source]) -> list[Program]:
        return compilers.compile_all(sources, _SandboxedBuilder(self.workspace.site))

    def run(
        self, launches: Sequence[Launch], seconds: float, seed: int = 0, by_author: bool = False
    ) -> Iterator[Ending]:
        """The launches are of one program. They run in growing batches, so a caller that stops early wastes little."""
        if not launches:
            return
        batch = self._batch(launches[0], seed, by_author)
        size = 1 if batch.site.local else 32  # A batch that needs a new sandbox costs as much as that many steps.
        done = 0
        while done < len(launches):
            steps = [_step(launch, seconds, seed) for launch in _first_that_fit(launches[done : done + size])]
            results = batch.warm(steps, halt_at_timeout=True)
            yield from map(_ending, results)
            done += len(results)
            if not batch.site.local or sum(result.seconds for result in results) < _CHEAP_BATCH_SECONDS:
                size *= 2

    def _batch(self, launch: Launch, seed: int, by_author: bool) -> Batch:
        site, limits = self.workspace.site, self.workspace.limits
        memory_mb = (4 if launch.manages_memory else 2) * limits.memory_mb
        is_python = launch.preamble is not None
        return Batch(
            site._replace(local=site.local and not self.cold),
            replace(limits, memory_mb=memory_mb, processes=64, disk_mb=256, output_mb=32),
            preload=launch.libraries,
            resident_modules=_COMMON_MODULES if is_python else (),
            log_bytes=_LOG_BYTES,
            overhead_seconds=launch.start_up_seconds,
            hash_seed=seed % 2 if is_python else 0,
            starts_programs=True,
            reserved_mb=_RESERVED_MB[launch.manages_memory],
            tenant="author" if by_author else "solution",
        )


class _SandboxedBuilder:
    shared_folder = FILES

    def __init__(self, site: Site) -> None:
        self._site = site

    def run(self, launches: Sequence[Launch], shared: Mapping[str, bytes] = {}) -> list[Ending]:
        reserved_mb = _RESERVED_MB[any(launch.manages_memory for launch in launches)]
        batch = Batch(
            self._site, _COMPILING, log_bytes=_LOG_BYTES, confined=False, files=shared, reserved_mb=reserved_mb
        )
        return list(map(_ending, batch.warm([_step(launch, _COMPILING.seconds) for launch in launches])))

    def once(self, sources: Sequence[Source], build: Callable[[Sequence[Source]], list[Build]]) -> list[Build]:
        by_key = {self._key(source): source for source in sources}
        return _cache().once(list(by_key), lambda keys: build([by_key[key] for key in keys]))

    def has(self, source: Source) -> bool:
        return _cache().has(self._key(source))

    def _key(self, source: Source) -> str:
        """The site covers the compilers' versions, and the code covers their flags."""
        return digest(self._site.description, self._site.fingerprint, code_version(compilers.__name__), source)


def _cache() -> BuildCache:
    return cache_in(SandboxGateSettings.load().cache_folder / "builds")


def _first_that_fit(launches: Sequence[Launch]) -> Iterator[Launch]:
    total = 0
    for launch in launches:
        yield launch
        total += len(launch.stdin) + sum(map(len, launch.files.values()))
        if total > _MAX_BATCH_BYTES:
            return


def _step(launch: Launch, seconds: float, seed: int = 0) -> Step:
    settings = {**launch._asdict(), "files": dict(launch.files), "action": "run_program", "seed": seed}
    return Step(settings, seconds, seconds_on_repeat=seconds)


def _ending(result: StepResult) -> Ending:
    stopped = cast(Limit | None, result.stopped)
    if result.code and any(sign in result.log for sign in _OUT_OF_MEMORY):
        stopped = "out_of_memory"
    return Ending(result.code, result.report, result.log, result.seconds, stopped)
