"""Java programs. Each is compiled to a jar that names its main class, which may have any name and any package."""

import io
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path

from goldgate_sandbox_gate.toolchains.compilers.protocol import (
    NOT_INSTALLED,
    Build,
    Builder,
    Launch,
    Source,
    missing,
    stopped_compiler,
)

_DRIVER = Path(__file__).with_name("Compile.java")
_TUPLES = Path("/usr/share/java/javatuples.jar")
_JAR = "program.jar"
_QUICK_START = ("-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xshare:auto", "-Xlog:disable", "-Dfile.encoding=UTF-8")
_RUNNING = ("-ea", "-Xss256m", "-Xms64m", "-Xmx1g", "-XX:MaxJavaStackTraceDepth=3", "-DONLINE_JUDGE=true")
_START_UP_SECONDS = 0.4
_SCRIPT = f'command -v javac >/dev/null || exit {NOT_INSTALLED}; exec java -XX:TieredStopAtLevel=1 -Xss64m -Xmx1g "$@"'


class JavaCompiler:
    def compile(self, sources: Sequence[Source], builder: Builder) -> list[Build]:
        return builder.once(sources, lambda new: _compile_new(new, builder))

    def launch(self, source: Source, build: Build) -> Launch:
        argv = "java", *_QUICK_START, *_RUNNING, "-jar", _JAR
        files = source.files_with(_JAR) | {_JAR: build.content}
        return Launch(argv, files, start_up_seconds=_START_UP_SECONDS, manages_memory=True)

    def installed(self, path: str) -> bytes:
        programs = filter(None, (shutil.which(name, path=path) for name in ("javac", "java")))
        files = [*(Path(program).resolve().parents[1] / "release" for program in programs), _TUPLES]
        return b"".join(file.read_bytes() for file in files if file.is_file())


def _compile_new(sources: Sequence[Source], builder: Builder) -> list[Build]:
    """The driver starts from its source only the first time, and then compiles itself too, for the next."""
    # The loader can also read it from the exported grader, which is a zip file.
    driver = Source("java driver", __loader__.get_data(str(_DRIVER)).decode())  # type: ignore[name-defined]
    from_source = Launch((_DRIVER.name,), driver.files_with(_DRIVER.name))
    builds: list[Build] = []

    def compile_with_the_sources(drivers: Sequence[Source]) -> list[Build]:
        builds.extend(_compile_together([*sources, *drivers], from_source, builder))
        return [builds.pop()]

    (compiled,) = builder.once([driver], compile_with_the_sources)
    return builds or _compile_together(sources, Launch(("-jar", _JAR), {_JAR: compiled.content}), builder)


def _compile_together(sources: Sequence[Source], driver: Launch, builder: Builder) -> list[Build]:
    folders = {str(number): source for number, source in enumerate(sources)}
    files = dict(driver.files)
    for folder, source in folders.items():
        files |= {f"{folder}/{path}": content for path, content in source.files_with("Program.java").items()}
    argv = "sh", "-c", _SCRIPT, "sh", *_QUICK_START, *driver.argv, str(_TUPLES), *folders
    (ending,) = builder.run([Launch(argv, files, manages_memory=True)])
    if ending.code == NOT_INSTALLED:
        return [missing("Java's compiler", "default-jdk-headless")] * len(sources)
    if ending.code and len(sources) > 1:  # One source that the compiler cannot finish must not spoil the others.
        return [build for source in sources for build in _compile_together([source], driver, builder)]
    if ending.code:
        return [stopped_compiler(ending)]
    with zipfile.ZipFile(io.BytesIO(ending.output)) as results:
        return [_build(results, folder) for folder in folders]


def _build(results: zipfile.ZipFile, folder: str) -> Build:
    if f"{folder}.jar" in results.namelist():
        return Build(results.read(f"{folder}.jar"))
    errors = results.read(f"{folder}.errors").decode().strip()[:1000]
    if "package org.javatuples does not exist" in errors:
        return missing("javatuples", "libjavatuples-java")
    return Build(error=errors or "no message")
