"""Finds the headers that C++ sources can share precompiled. Reading them is most of the cost of compiling one."""

import re

from goldgate_sandbox_gate.toolchains.compilers.protocol import Source

_WHOLE_LIBRARY = "bits/stdc++.h"
_LEADING_INCLUDE = re.compile(r"(?:\s|//[^\n\\]*\n|/\*(?:[^*]|\*(?!/))*\*/)*#[ \t]*include[ \t]*<([\w./+]+)>")
_USUAL_HEADERS = """
cassert cctype cerrno cfenv cfloat cinttypes climits clocale cmath csetjmp csignal cstdarg cstddef cstdint cstdio
cstdlib cstring ctime cuchar cwchar cwctype algorithm any array atomic bitset charconv chrono complex deque exception
forward_list fstream functional initializer_list iomanip ios iosfwd iostream istream iterator limits list locale map
memory new numeric optional ostream queue random ratio set sstream stack stdexcept streambuf string string_view
system_error tuple type_traits typeindex typeinfo unordered_map unordered_set utility valarray variant vector
"""
_NAME_FROM_ANOTHER_HEADER = re.compile(
    r"regex|sub_match|match_results|filesystem|future|async|promise|packaged_task|pmr|execution|codecvt|thread|mutex"
    r"|_lock\b|lock_guard|call_once|condition_variable|scoped_allocator|sched_"
)
_LEAN_LIBRARY = "".join(f"#include <{name}>\n" for name in _USUAL_HEADERS.split())


def leading_includes(source: Source) -> str:
    """Return the includes that come before all else. Reading them once more, first, changes nothing in the program."""
    headers, position = [], 0
    while not source.files and (include := _LEADING_INCLUDE.match(source.text, position)):
        headers.append(include[1])
        position = include.end()
    return "".join(f"#include <{name}>\n" for name in ([_WHOLE_LIBRARY] if _WHOLE_LIBRARY in headers else headers))


def lean_library(source: Source) -> tuple[tuple[str, str], ...]:
    """Return a file to stand for `bits/stdc++.h` in C++17, if the source names nothing that it leaves out.

    The headers for regular expressions, paths and threads add a quarter to each compilation, even when precompiled.
    """
    if _WHOLE_LIBRARY not in source.text or source.files or _NAME_FROM_ANOTHER_HEADER.search(source.text):
        return ()
    return ((_WHOLE_LIBRARY, _LEAN_LIBRARY),)
