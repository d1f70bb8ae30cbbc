import subprocess
import sys


def test_the_command_reference_is_current(pytestconfig):
    script = pytestconfig.rootpath / "scripts" / "command_reference.py"
    result = subprocess.run([sys.executable, script, "--check"], capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stderr) == (0, "")
