"""What a model adds to an audit, and what it costs. It needs ANTHROPIC_API_KEY, and spends real tokens.

python scripts/benchmark_model.py MODEL TASKS [MORE OPTIONS OF AUDIT...]
"""

import sys
import tempfile
from pathlib import Path

from measuring import measure

if __name__ == "__main__":
    model, *arguments = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        for options in [], ["--model", model]:
            measured = measure(Path(scratch, "log"), "audit", *arguments, *options, GOLDGATE_MODEL="")
            print(measured, measured.report["summary"])
