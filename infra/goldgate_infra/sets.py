"""Tells from its source whether a program's results may depend on the order of a set, or on the hash seed."""

import ast

from goldgate_contracts.syntax import parse_module


def may_make_a_set(source: str) -> bool:
    """The keys of a dictionary count, because an operator such as `&` turns them into a set."""
    for node in ast.walk(parse_module(source) or ast.Module([], [])):
        match node:
            case ast.Set() | ast.SetComp() | ast.Name(id="set" | "frozenset" | "hash", ctx=ast.Load()):
                return True
            case ast.BinOp(left=ast.Call(func=ast.Attribute(attr="keys" | "items"))):
                return True
    return False
