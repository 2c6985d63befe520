"""Tasks, whatever file format they came in. A task has no id: equal content is one task, wherever it is listed.

Each kind is defined in `kinds/`. This module gathers their names.
"""

from typing import Literal

from goldgate_contracts.base import Digest as Digest
from goldgate_contracts.base import Record as Record
from goldgate_contracts.kinds import Task as Task
from goldgate_contracts.kinds.function import SOLUTION_FILE as SOLUTION_FILE
from goldgate_contracts.kinds.function import Example as Example
from goldgate_contracts.kinds.function import FunctionTask as FunctionTask
from goldgate_contracts.kinds.function import Grader as Grader
from goldgate_contracts.kinds.function import Problem as Problem
from goldgate_contracts.kinds.program import ProgramTask as ProgramTask
from goldgate_contracts.kinds.program import ProgramTest as ProgramTest
from goldgate_contracts.kinds.repository import Environment as Environment
from goldgate_contracts.kinds.repository import LogFormat as LogFormat
from goldgate_contracts.kinds.repository import RepositoryTask as RepositoryTask
from goldgate_contracts.solutions import File as File
from goldgate_contracts.solutions import Rollout as Rollout
from goldgate_contracts.solutions import Solution as Solution

SandboxName = Literal["bwrap", "docker"]
