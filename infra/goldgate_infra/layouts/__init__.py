"""Infers what a program task's input must look like, from its known inputs, its statement and its solutions."""

from goldgate_infra.layouts.inferring import infer_input_spec
from goldgate_infra.layouts.spec import InputSpec

__all__ = ["InputSpec", "infer_input_spec"]
