"""How the exported grader grades a sample of each kind. An objection is the reason for a failure, or "" for a pass."""

from goldgate_sandbox_gate.standalone.kinds import function, program, repository

OBJECTIONS = {"function": function.objection, "program": program.objection, "repository": repository.objection}
