"""Describes what programs can rely on in the goldgate that is imported: commands, routes and Python names."""

import argparse
import ast
import importlib
import inspect
import pkgutil
import typing

from pydantic import BaseModel

import goldgate
import goldgate_contracts
from goldgate import cli
from support import web_application

REEXPORTING_MODULES = ("goldgate_contracts.jobs", "goldgate_contracts.tasks")


def commands(parser=None, name="goldgate"):
    """Returns the arguments of every command. A positional argument is known by its place."""
    arguments, subcommands, positionals = {}, {}, 0
    for action in (parser or cli.parser())._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, subparser in action.choices.items():
                subcommands |= commands(subparser, f"{name} {word}")
        elif action.option_strings:
            arguments |= dict.fromkeys(action.option_strings, _argument(action))
        else:
            positionals += 1
            arguments[f"argument {positionals}"] = _argument(action)
    return {name: arguments} | subcommands


def _argument(action):
    has_default = action.default not in (None, argparse.SUPPRESS)
    return {
        "arity": 1 if action.nargs is None else action.nargs,
        "repeats": isinstance(action, argparse._AppendAction),
        "required": action.required,
        "default": str(action.default) if has_default else None,
        "choices": sorted(action.choices) if action.choices else None,
    }


def routes():
    """Returns each method and path that the console serves, pages included."""
    return sorted({f"{method} {path}" for method, path in _routes_in(web_application())})


def _routes_in(router):
    for route in router.routes:
        if included := getattr(route, "original_router", None):
            yield from _routes_in(included)
        else:
            yield from ((method, route.path) for method in route.methods)


def python_names():
    """Returns each public name as "module:name" or "module:Class.member", with its parameters if it is a function."""
    modules = [goldgate_contracts]
    for found in pkgutil.walk_packages(goldgate_contracts.__path__, "goldgate_contracts."):
        modules.append(importlib.import_module(found.name))
    defined = {module: _defined_in(module) for module in modules}
    exported = {goldgate: goldgate.__all__} | defined
    for module in map(importlib.import_module, REEXPORTING_MODULES):
        exported[module] = set(dir(module)) & set().union(*defined.values())

    paths = []
    for module, names in exported.items():
        for name in names:
            paths.append(f"{module.__name__}:{name}")
            if module is goldgate or name in defined[module]:
                paths += (f"{module.__name__}:{name}.{member}" for member in members(getattr(module, name)))
    return {path: parameters(resolve(path)) for path in sorted(paths)}


def _defined_in(module):
    names = set()
    for statement in ast.parse(inspect.getsource(module)).body:
        if isinstance(statement, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            names |= {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}
    return {name for name in names if not name.startswith("_")}


def members(value):
    """Returns the fields, methods and properties that goldgate's own code gives a class."""
    names = set()
    for base in value.__mro__ if inspect.isclass(value) else ():
        if base.__module__.startswith("goldgate"):
            names |= {*vars(base), *inspect.get_annotations(base)}
    protocols = {"__init__", "__enter__", "__exit__", "__aenter__", "__aexit__"}
    if inspect.isclass(value) and issubclass(value, BaseModel):
        names -= set(dir(BaseModel))
    return sorted(name for name in names if not name.startswith("_") or name in protocols)


def resolve(path):
    """Returns what a path of `python_names` names. A field has no value on its class, so it gives None."""
    module, _, qualified = path.partition(":")
    name, _, member = qualified.partition(".")
    value = getattr(importlib.import_module(module), name)
    if member and member in members(value):
        return getattr(value, member, None)
    return getattr(value, member) if member else value


def parameters(value):
    """Returns a function's parameters in order, or None for anything else. Typed `**options` are spelled out."""
    if not (inspect.isfunction(value) or inspect.ismethod(value)) or not value.__module__.startswith("goldgate"):
        return None
    described = []
    for parameter in inspect.signature(value).parameters.values():
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            [options] = typing.get_args(parameter.annotation)
            described += (f"keyword-only {name}=" for name in options.__annotations__)
        else:
            optional = parameter.default is not parameter.empty or parameter.kind.name.startswith("VAR_")
            described.append(f"{parameter.kind.description} {parameter.name}{'=' if optional else ''}")
    return described
