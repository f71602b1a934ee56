"""What a test cluster runs in place of Ray's `setup_worker.py`, so that its workers are forks whoever joins it."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

CONTEXT, LANGUAGE = "--serialized-runtime-env-context=", "--language="
REQUEST = Path(__file__).parents[2] / "orchestrator/execution/forking/request.py"

arguments = sys.argv[1:]
context = json.loads(next((each.removeprefix(CONTEXT) for each in arguments if each.startswith(CONTEXT)), "{}"))
variables = context.pop("env_vars", {})
is_plain = context.pop("py_executable", sys.executable) == sys.executable and not any(context.values())
if is_plain and "PYTHONPATH" not in variables:
    os.environ.update(variables)
    arguments = [each for each in arguments if not each.startswith((CONTEXT, LANGUAGE))]
    os.execv(sys.executable, [sys.executable, "-P", REQUEST, os.environ["FORK_SERVER"], *arguments])
rays_own = Path(find_spec("ray").origin).parent / "_private/workers/setup_worker.py"
os.execv(sys.executable, [sys.executable, rays_own, *arguments])
