"""Loaded into every Python process of a test command. It does for unittest and pytest what preload.cjs does for Node."""
import atexit
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
PID = os.getpid()
LOADS = os.environ.get("AGY_RUNNER_LOADS")
IS_CACHED = any(mark in os.environ for mark in os.environ.get("AGY_RUNNER_CACHE_MARKS", "").split())
failed_in = []

# A stale .pyc is taken for fresh when an edit keeps the size and falls within the same second.
sys.dont_write_bytecode = True


@atexit.register
def finish():
    """It is registered first, so it runs last."""
    if os.getpid() != PID:
        return
    if LOADS and os.access(LOADS, os.W_OK):
        # Asked in the usual way, a lazy module would load itself.
        modules = [each for each in list(sys.modules.values()) if issubclass(type(each), type(sys))]
        files = [object.__getattribute__(each, "__dict__").get("__file__") for each in modules]
        with open(os.path.join(LOADS, "%d.loads" % PID), "wb") as listing:
            listing.write(b"\n".join(os.fsencode(file) for file in files if isinstance(file, str)))
    # The exit code is noted and not given, so that a red test does not keep the commands after this one from running.
    if failed_in and not IS_CACHED:
        with open(os.path.join(failed_in[0], "%d.exit" % PID), "w") as note:
            note.write("1")
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def row_of(test, status):
    test = getattr(test, "test_case", test)  # a subtest counts for its test
    module, names = type(test).__module__, [type(test).__qualname__, getattr(test, "_testMethodName", test.id())]
    if names[0] == "_FailedTest":
        found = importlib.machinery.PathFinder.find_spec(names[1]) if "." not in names[1] else None
        return {"file": found.origin if found else names[1].replace(".", "/") + ".py", "names": [], "status": "broken"}
    file = None if module.startswith("unittest") else getattr(sys.modules.get(module), "__file__", None)
    return {"file": os.path.abspath(file) if file else module, "names": names, "status": status}


def patch_unittest(module):
    run, make_result = module.TextTestRunner.run, module.TextTestRunner._makeResult
    started = []

    def recording_result(self):
        result = make_result(self)
        start = result.startTest
        result.startTest = lambda test: (started.append(test), start(test))[1]
        return result

    def reporting_run(self, suite):
        folder = os.environ.get("AGY_RUNNER_REPORTS")
        if not folder or "PYTEST_CURRENT_TEST" in os.environ:
            return run(self, suite)
        import json
        import time

        path = os.path.join(folder, "%d-%d.lines" % (time.time_ns(), os.getpid()))
        open(path + ".due", "w").close()
        del os.environ["AGY_RUNNER_REPORTS"]  # runs that the tests start are not the project's
        del started[:]
        result = run(self, suite)
        os.environ["AGY_RUNNER_REPORTS"] = folder
        if not result.wasSuccessful():
            failed_in.append(folder)
        outcomes = [(test, "passed") for test in started]
        outcomes += [(test, "skipped") for test, _ in result.skipped + result.expectedFailures if not hasattr(test, "test_case")]
        outcomes += [(test, "failed") for test, _ in result.failures + result.errors]
        outcomes += [(test, "failed") for test in result.unexpectedSuccesses]
        rows = {json.dumps(row_of(test, "")): row_of(test, status) for test, status in outcomes}
        with open(path, "w") as report:
            report.writelines(json.dumps(row) + "\n" for row in [*rows.values(), "end"])
        return result

    module.TextTestRunner.run, module.TextTestRunner._makeResult = reporting_run, recording_result


def patch_pytest(module):
    wrap_session = module.wrap_session

    def noting_session(*arguments):
        folder = os.environ.pop("AGY_RUNNER_REPORTS", None)
        status = wrap_session(*arguments)
        if folder:
            os.environ["AGY_RUNNER_REPORTS"] = folder
        if folder and status == 1:
            failed_in.append(folder)
        return status

    module.wrap_session = noting_session


class PatchOnImport:
    def __init__(self, name, patch):
        self.name, self.patch = name, patch

    def find_spec(self, name, path=None, target=None):
        if name != self.name:
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), self.patch(module))[0]
        return spec


sys.meta_path[:0] = [PatchOnImport("unittest.runner", patch_unittest), PatchOnImport("_pytest.main", patch_pytest)]

# This file hides any sitecustomize of the user's or the system's, so it runs that one too.
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", [p for p in sys.path if os.path.abspath(p) != HERE])
if hidden:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
