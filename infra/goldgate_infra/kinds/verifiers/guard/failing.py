# goldgate's guard adds this to a copy of each test file. Every test then fails after it has run.
# ruff: noqa
# mypy: ignore-errors


def _then_failing(test):
    @__import__("functools").wraps(test)
    def failing(*arguments, **keywords):
        test(*arguments, **keywords)
        assert 1 == 2

    return failing


for _name, _value in list(globals().items()):
    if isinstance(_value, type) and _value.__module__ == __name__:
        for _method, _test in list(vars(_value).items()):
            if _method.startswith("test") and isinstance(_test, type(_then_failing)):
                setattr(_value, _method, _then_failing(_test))
    elif _name.startswith("test") and isinstance(_value, type(_then_failing)):
        globals()[_name] = _then_failing(_value)
