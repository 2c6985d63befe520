"""`grade`."""

import sys
from argparse import Namespace

from goldgate.formats import output
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import load_tasks
from goldgate.formats.rollouts import load_rollouts_in_order
from goldgate.log.connection import connect
from goldgate.operations.auditing import AuditInput
from goldgate.operations.rewards.grading import Grader, RewardPolicy, rewards_as_json
from goldgate.presentation.terminal.grades import print_grades
from goldgate.presentation.terminal.screen import Screen
from goldgate.presentation.wording import printable
from goldgate_contracts.rewards import MAX_SECONDS, RewardTerms


async def grade(options: Namespace, screen: Screen) -> int:
    context = LoadContext.from_file(
        options.environments, options.allow_network, options.requirements, dict(options.field), options.grader
    )
    tasks = load_tasks(options.paths, context)
    task_ids, rollouts, remarks = load_rollouts_in_order(options.rollouts, tasks)
    output.check_writable(options.json, [*options.paths, options.environments, options.requirements, options.rollouts])
    for sentence in *context.remarks, *remarks:
        print(printable(sentence), file=sys.stderr)
    terms = RewardTerms(
        partial=options.partial, seconds=options.seconds and min(options.seconds, MAX_SECONDS), sandbox=options.sandbox
    )
    async with connect(options.data_dir) as connection:
        grader = Grader(connection)
        graded = {task_id: tasks[task_id] for task_id in dict.fromkeys(task_ids)}
        task_set = await grader.submit(AuditInput(graded, context.archives))
        grades = await grader.grade(
            task_set, task_ids, rollouts, RewardPolicy(terms, keep_samples=options.keep_samples)
        )
    output.write_json(options.json, {"rewards": rewards_as_json(task_ids, grades)})
    print_grades(screen, task_ids, grades)
    return 0
