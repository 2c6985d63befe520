"""C and C++ programs, compiled by GCC as leniently as contest judges did."""

import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from goldgate_sandbox_gate.toolchains.compilers import cpp_headers
from goldgate_sandbox_gate.toolchains.compilers.protocol import (
    NOT_INSTALLED,
    Build,
    Builder,
    Ending,
    Launch,
    Source,
    missing,
    stopped_compiler,
)

_EXECUTABLE = "program"
_FLAGS = ("-O2", "-pipe", "-w", "-fpermissive", "-fmax-errors=3", "-DONLINE_JUDGE", "-D__int64=long long", "-I.")
_REJECTED = 3
# The gold linker takes a quarter of the usual one's time.
_SCRIPT = f"""
command -v "$1" >/dev/null || exit {NOT_INSTALLED}
linker=$(command -v ld.gold >/dev/null && echo -fuse-ld=gold)
LC_ALL=C "$@" $linker -o {_EXECUTABLE} 2>errors && exec cat {_EXECUTABLE}
grep -E 'signal terminated|No space left' errors >&2 && exit 1
{{ grep -m3 -E 'error|undefined reference' errors || head -n3 errors; }} | cut -c-300 >&2
exit {_REJECTED}
"""
_WINDOWS_LONG_LONG = re.compile(r"(%[-+0-9.*]*)I64(?=[diuxX])")

_HEADER = "leading_includes.h"
_SOURCES_WORTH_A_HEADER = 5
_STANDARD = "gnu++17"
_NAME_CLASH = r"ambigu|redeclared|redefinition|conflicting|ISO C\+\+17"
_OTHER_STANDARDS = {
    "gnu++14": _NAME_CLASH,
    "gnu++11": rf"{_NAME_CLASH}|'gets'",
    "gnu++98": rf"{_NAME_CLASH}|'gets'|make_pair|cannot bind rvalue",
    "gnu++20": r"c\+\+2|'(std::)?(ranges|views|span|numbers|ssize|popcount|bit_\w+|contains|\w+_with|concept)'|<=>",
}
"""Each is tried if the errors match its pattern. Trying them all would make a broken source cost five times as much."""


class CCompiler:
    command = "gcc"
    suffixes: tuple[str, ...] = (".c",)

    def compile(self, sources: Sequence[Source], builder: Builder) -> list[Build]:
        return builder.once(sources, lambda new: self._compile_new(new, builder))

    def launch(self, source: Source, build: Build) -> Launch:
        return Launch((f"./{_EXECUTABLE}",), source.files_with(_EXECUTABLE) | {_EXECUTABLE: build.content})

    def installed(self, path: str) -> bytes:
        program = shutil.which(self.command, path=path)
        return Path(program).read_bytes() if program else b""

    def _compile_new(self, sources: Sequence[Source], builder: Builder) -> list[Build]:
        flags = "-std=gnu11", "-fgnu89-inline", "-fcommon"
        return list(map(self._build, builder.run([self._compiling(source, *flags) for source in sources])))

    def _compiling(self, source: Source, *flags: str) -> Launch:
        """glibc reads Windows's `%I64d` as a padded `int`, so it becomes `%lld`."""
        portable = source._replace(text=_WINDOWS_LONG_LONG.sub(r"\1ll", source.text))
        files = portable.files_with(f"program{self.suffixes[0]}")
        units = [f"./{path}" for path in files if path.endswith(self.suffixes)]
        return Launch(("sh", "-c", _SCRIPT, "sh", self.command, *_FLAGS, *flags, *units, "-s", "-lm"), files)

    def _build(self, ending: Ending) -> Build:
        if ending.code == 0:
            return Build(ending.output)
        if ending.code == NOT_INSTALLED:
            return missing(self.command, self.command)
        return Build(error=ending.log or "no message") if ending.code == _REJECTED else stopped_compiler(ending)


class CppCompiler(CCompiler):
    command = "g++"
    suffixes = (".cpp", ".cc", ".cxx")

    def _compile_new(self, sources: Sequence[Source], builder: Builder) -> list[Build]:
        builds = self._compile_as(_STANDARD, sources, builder)
        for standard, sign in _OTHER_STANDARDS.items():
            hopeful = [source for source in sources if re.search(sign, builds[source].error)]
            builds |= {key: new for key, new in self._compile_as(standard, hopeful, builder).items() if not new.error}
        return [builds[source] for source in sources]

    def _compile_as(self, standard: str, sources: Sequence[Source], builder: Builder) -> dict[Source, Build]:
        """Sources that begin with the same headers, as the mutants of one program do, share them precompiled."""
        groups = defaultdict[Source, list[Source]](list)
        for source in sources:
            lean = cpp_headers.lean_library(source) if standard == _STANDARD else ()
            groups[Source(f"{standard} header", cpp_headers.leading_includes(source), lean)].append(source)
        builds: dict[Source, Build] = {}
        for header, group in groups.items():
            flags, shared = [f"-std={standard}"], {}
            is_worth_it = header.text and (len(group) >= _SOURCES_WORTH_A_HEADER or builder.has(header))
            if is_worth_it and (precompiled := self._precompiled(header, standard, builder)):
                flags += ["-include", f"{builder.shared_folder}/{_HEADER}"]
                shared = {_HEADER: header.text.encode(), f"{_HEADER}.gch": precompiled}
            launches = [self._compiling(source, *flags).given("", files=header.files_with(_HEADER)) for source in group]
            builds.update(zip(group, map(self._build, builder.run(launches, shared)), strict=True))
        return builds

    def _precompiled(self, header: Source, standard: str, builder: Builder) -> bytes:
        command = shlex.join([self.command, *_FLAGS, f"-std={standard}", _HEADER])
        launch = Launch(("sh", "-c", f"{command} && cat {_HEADER}.gch"), header.files_with(_HEADER))
        (build,) = builder.once([header], lambda _: list(map(self._build, builder.run([launch]))))
        return build.content
