"""A source is compiled once, by whichever job asks first, and the folder stays within its size."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from goldgate_sandbox_gate.running.build_cache import BuildCache
from goldgate_sandbox_gate.toolchains.compilers import cpp_headers
from goldgate_sandbox_gate.toolchains.compilers.protocol import Build, Source


def test_builds_and_errors_outlive_the_process_and_gaps_do_not(tmp_path):
    builds = {"good": Build(b"\x7fELF"), "bad": Build(error="no"), "absent": Build(gap="install it")}
    asked = []

    def build(keys):
        asked.append(keys)
        return [builds[key] for key in keys]

    for _ in range(2):
        assert BuildCache(tmp_path).once(list(builds), build) == list(builds.values())
    assert asked == [["good", "bad", "absent"], ["absent"]]


def test_a_job_waits_for_the_one_that_is_compiling_its_source(tmp_path):
    cache, started, may_finish = BuildCache(tmp_path), threading.Event(), threading.Event()

    def slowly(keys):
        started.set()
        may_finish.wait()
        return [Build(b"first")]

    with ThreadPoolExecutor() as threads:
        threads.submit(cache.once, ["key"], slowly)
        started.wait()
        second = threads.submit(cache.once, ["key"], lambda keys: [Build(b"second")])
        may_finish.set()
    assert second.result() == [Build(b"first")]


def test_what_was_used_longest_ago_goes_first(tmp_path):
    cache = BuildCache(tmp_path, max_bytes=250_000)
    for age, key in enumerate(["used again", "old"]):
        cache.once([key], lambda keys: [Build(bytes(100_000))])
        os.utime(tmp_path / key, (age, age))
    cache.once(["used again", "new"], lambda keys: [Build(bytes(100_000))])
    assert sorted(file.name for file in tmp_path.iterdir()) == ["new", "used again"]


def test_only_includes_that_nothing_can_have_changed_are_precompiled():
    source = Source("cpp", "// A\n#include<set>\n/* B */ #include <map>\n#define NDEBUG\n#include <cassert>\n")
    assert cpp_headers.leading_includes(source) == "#include <set>\n#include <map>\n"


def test_a_source_that_names_a_rare_header_gets_the_whole_library():
    assert cpp_headers.lean_library(Source("cpp", "#include <bits/stdc++.h>\nstd::set<int> s;"))
    assert not cpp_headers.lean_library(Source("cpp", "#include <bits/stdc++.h>\nstd::regex r;"))
