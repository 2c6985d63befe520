# Part of goldgate's guard, which makes it the sitecustomize of the verifier's Pythons. When the tests' process ends,
# it names each of their libraries in which a function of the solution's has taken the place of the library's own.
# It must run on any Python that a task may have.
# ruff: noqa
# mypy: ignore-errors

import atexit
import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_PRIVATE = os.path.dirname(_FOLDER)
_TESTS = (_PRIVATE + os.sep, "/tests/")
_RUNNERS = ("builtins", "_pytest", "pluggy", "pytest", "unittest")


def _file_of(module):
    return getattr(module, "__dict__", {}).get("__file__") or ""


def _is_the_solutions(path):
    return bool(path) and not (path.startswith(_TESTS) or "/lib/python" in path or "-packages/" in path)


def _is_foreign(value):
    if type(value) in (staticmethod, classmethod):
        value = value.__func__
    if type(value) is type(_is_foreign):
        return value.__globals__.get("__name__") != "__main__" and _is_the_solutions(value.__globals__.get("__file__"))
    home = (value if issubclass(type(value), type) else type(value)).__module__
    return callable(value) and home != "__main__" and _is_the_solutions(_file_of(sys.modules.get(home)))


def _is_patched(module):
    for name, value in list(vars(module).items()):
        is_own_class = issubclass(type(value), type) and value.__module__ == module.__name__
        if name.endswith(("hook", "showwarning")):  # These are there to be replaced.
            continue
        if _is_foreign(value) or (is_own_class and any(map(_is_foreign, list(vars(value).values())))):
            return True
    return False


def _report_patches():
    modules = list(sys.modules.items())
    tests = [_file_of(module) for name, module in modules if name != "sitecustomize"]
    used = set()
    for path in [path for path in tests if path.startswith(_TESTS) and path.endswith(".py")]:
        with open(path, "rb") as source:
            for line in source.read().decode("latin-1").splitlines():
                if line.split()[:1] in (["import"], ["from"]):
                    used.update(_RUNNERS, line.replace(",", " ").replace(".", " ").split())
    for name, module in modules:
        library = name.partition(".")[0]
        if (
            library in used
            and library != "sys"
            and type(module) is type(sys)
            and not _file_of(module).startswith(_TESTS)
        ):
            if not _is_the_solutions(_file_of(module)) and _is_patched(module):
                with open(os.path.join(_PRIVATE, "patched"), "a") as report:
                    report.write(library + "\n")


atexit.register(_report_patches)

# The interpreter's own sitecustomize, which this one hides, must still run.
sys.path[:] = [folder for folder in sys.path if folder != _FOLDER]
_this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    pass
sys.modules["sitecustomize"] = _this
