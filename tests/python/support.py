import json
import subprocess
import sys

# Texts that a careless writer or reader of CSV would change.
AWKWARD_TEXTS = ["=1+1", "NA", "", " padded ", 'a "quote", and a comma', "007", "NaN", "Zoë 🐐", "two\nlines", "#1"]


def command_line(*arguments):
    return python("-m", "village", *map(str, arguments))


def report(*arguments):
    done = command_line(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=60, check=False, **options
    )
