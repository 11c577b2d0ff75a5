import subprocess
import sys


def test_a_command_that_serves_no_mcp_does_not_import_the_sdk():
    program = """
import sys, django
django.setup()
from django.core.management import call_command
call_command("check", verbosity=0)
print([name for name in ("mcp", "mcp_types") if name in sys.modules])
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)

    assert ran.stdout.splitlines()[-1:] == ["[]"], ran.stdout + ran.stderr
