"""What the command line imports before it needs to, and which settings each command reads."""

import subprocess
import sys

from support import Goldgate


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_parsing_arguments_imports_no_pydantic():
    assert "pydantic" not in modules_after("from goldgate import cli; cli.parser().parse_args(['demo'])")


def test_the_audit_command_and_the_client_import_no_sql():
    assert "sqlalchemy" not in modules_after(
        "import goldgate.commands.running, goldgate.commands.audit, goldgate.client"
    )


def test_a_bad_port_breaks_only_the_web_console(tmp_path):
    goldgate = Goldgate(tmp_path)
    assert goldgate("demo", "--dry-run", GOLDGATE_PORT="tcp://x").returncode == 0
    refused = goldgate("up", GOLDGATE_PORT="tcp://x")
    assert refused.returncode == 1
    assert "GOLDGATE_PORT is 'tcp://x'" in refused.stderr


def test_the_model_comes_from_the_settings_unless_an_option_replaces_it(tmp_path):
    def dry_run(*options):
        return Goldgate(tmp_path)("demo", "--dry-run", *options, GOLDGATE_MODEL="from-settings").stdout

    assert "and from-settings." in dry_run()
    assert "and other." in dry_run("--model", "other")
    assert "and no model." in dry_run("--model", "")
