import json
import subprocess
import sys

# Texts that a careless writer or reader of CSV would change.
AWKWARD_TEXTS = ["=1+1", "NA", "", " padded ", 'a "quote", and a comma', "007", "NaN", "Zoë 🐐", "two\nlines", "#1"]


def command_line(*arguments):
    return subprocess.run([sys.executable, "-m", "village", *map(str, arguments)], capture_output=True, text=True)


def report(*arguments):
    done = command_line(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def python(code, timeout=60):
    """What `code` prints in an interpreter of its own."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr
