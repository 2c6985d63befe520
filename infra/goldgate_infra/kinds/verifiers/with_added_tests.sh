#!/bin/bash
# Runs the task's verifier, and then the tests that a goldgate repair added. If one of those fails, every reward is 0.
/tests/test.original.sh

# Status 42 shows that the last test ended. A solution that the tests import could exit with 0 before that.
"$(command -v python3 || echo python)" - <<'END'
import runpy
import sys

for name, test in list(runpy.run_path("/tests/added_tests.py").items()):
    if name.startswith("test") and callable(test):
        print("added test:", name, flush=True)
        test()
sys.exit(42)
END
if [ $? != 42 ]; then
    echo 0 > /logs/verifier/reward.txt
    if [ -f /logs/verifier/reward.json ]; then
        sed -i -E 's/"\s*:\s*(-?[0-9][0-9.eE+-]*|true)/": 0/g' /logs/verifier/reward.json
    fi
fi
