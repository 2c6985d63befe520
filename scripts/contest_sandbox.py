"""Builds and runs a contest's programs in bubblewrap. It uses none of goldgate, and keeps every result on disk."""

import hashlib
import json
import math
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

TOOLS = ("bwrap", "prlimit", "gcc", "g++", "javac", "python2", "pyctd")
_BUILD_SECONDS = 60
_MEGABYTE = 2**20
_CPP = ("g++", "-std=gnu++17", "-w")


class Program(NamedTuple):
    name: str
    language: str
    source: str
    headers: tuple[tuple[str, str], ...] = ()
    optimised: bool = True


class Run(NamedTuple):
    exit_code: int
    cpu_seconds: float
    output: str
    errors: str


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Sandbox:
    def __init__(self, work: Path) -> None:
        self._builds = work.resolve() / "builds"
        self._builds.mkdir(parents=True, exist_ok=True)
        self._results = sqlite3.connect(work / "results.sqlite", timeout=60, isolation_level=None)
        self._results.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, result TEXT)"
        )

    def remembered(self, key: Sequence[Any], compute: Callable[[], Any]) -> Any:
        if stored := self._results.execute("SELECT result FROM results WHERE key = ?", [digest(key)]).fetchone():
            return json.loads(stored[0])
        result = compute()
        self._results.execute("REPLACE INTO results VALUES (?, ?)", [digest(key), json.dumps(result)])
        return result

    def builds(self, program: Program) -> bool:
        return bool(self.remembered(["builds", program], lambda: self._build(program)))

    def run(self, program: Program, given: str, seconds: float, arguments: Sequence[str] = ()) -> Run:
        """Run a program that builds."""
        folder = self._builds / digest(program)
        if program.language == "python2":
            return self._confined([self._python2, "main.py", *arguments], folder, given, seconds)
        command = {
            "python": ["python3", "-I", "main.py"],
            "ctd": ["python3", "-I", "-S", "main.py"],
            "java": ["java", "-Xmx1g", "-Xss64m", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", _main_class(program)],
        }.get(program.language, ["./main"])
        return self._confined([*command, *arguments], folder, given, seconds)

    def _build(self, program: Program) -> bool:
        folder = self._builds / digest(program)
        folder.mkdir(exist_ok=True)
        level = "-O2" if program.optimised else "-O0"
        java = f"{Path(program.name).stem}.java"
        file = {"c": "main.c", "cpp": "main.cpp", "java": java, "ctd": "main.ctd"}.get(program.language, "main.py")
        for name, text in (*program.headers, (file, program.source)):
            (folder / name).write_text(text)
        if program.language == "ctd":
            return not subprocess.run(["pyctd", file, "-c", "main.py"], cwd=folder, capture_output=True).returncode
        commands: list[list[str | Path]]
        match program.language:
            case "c":
                commands = [["gcc", "-w", level, file, "-o", "main", "-lm"]]
            case "cpp":
                plain: list[str | Path] = [*_CPP, level, "-I", self._precompiled(level), file, "-o", "main"]
                # The precompiled header saves most of the time, but its names may clash with the program's.
                commands = [[*plain, "-include", "bits/stdc++.h"], plain] if program.headers else [plain]
            case "java":
                commands = [["javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-d", ".", file]]
            case _:
                return True
        return any(not self._confined(each, folder, "", _BUILD_SECONDS, "--bind").exit_code for each in commands)

    def _precompiled(self, level: str) -> Path:
        header = self._builds / f"headers{level}" / "bits" / "stdc++.h"
        if not header.with_suffix(".h.gch").exists():
            header.parent.mkdir(parents=True, exist_ok=True)
            header.write_text("#include_next <bits/stdc++.h>\n")
            subprocess.run([*_CPP, level, "-x", "c++-header", header], check=True)
        return header.parents[1]

    @cached_property
    def _python2(self) -> Path:
        found = subprocess.check_output(["python2", "-c", "import sys; print(sys.executable)"], text=True)
        return Path(found.strip()).resolve()

    def _confined(
        self, command: Sequence[str | Path], folder: Path, given: str, seconds: float, bind: str = "--ro-bind"
    ) -> Run:
        installation = [command[0].parents[1]] if isinstance(command[0], Path) else []
        visible = ["/usr", "/bin", "/lib", "/lib64", "/etc", *installation, self._builds]
        limits = [f"--cpu={math.ceil(seconds + 0.1)}", f"--stack={512 * _MEGABYTE}", f"--fsize={64 * _MEGABYTE}"]
        if command[0] not in ("java", "javac"):  # The JVM reserves far more than it uses, and has a limit of its own.
            limits.append(f"--as={2048 * _MEGABYTE}")
        argv = [
            # Only with --as-pid-1 does bubblewrap wait for the program, and so pass its CPU time on.
            *("nice", "bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--as-pid-1"),
            *("--cap-drop", "ALL", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
            *(each for path in visible for each in ("--ro-bind-try", path, path)),
            *(bind, folder, folder, "--chdir", folder),
            # The wall-clock limit is only for a program that sleeps, so it leaves room for a busy machine.
            *("timeout", "--foreground", "--signal=KILL", str(120 + 60 * seconds)),
            *("prlimit", "--core=0", *limits, *command),
        ]
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            stdin.write(given.encode())
            stdin.seek(0)
            environment = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "PYTHONHASHSEED": "0"}
            process = subprocess.Popen(argv, stdin=stdin, stdout=stdout, stderr=stderr, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            stdout.seek(0)
            stderr.seek(0)
            output, errors = stdout.read().decode(errors="replace"), stderr.read(4096).decode(errors="replace")
        if errors.startswith("bwrap:"):
            sys.exit(errors)
        return Run(process.returncode, usage.ru_utime + usage.ru_stime, output, errors)


def _main_class(program: Program) -> str:
    package = re.search(r"^package\s+([\w.]+);", program.source, re.MULTILINE)
    classes, stem = (
        re.findall(r"^(?:public |final )*class (\w+)", program.source, re.MULTILINE),
        Path(program.name).stem,
    )
    name = stem if stem in classes or not classes else classes[0]
    return f"{package[1]}.{name}" if package else name
