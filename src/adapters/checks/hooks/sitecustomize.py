"""Loaded into every Python process of a test command. It makes unittest write the same lines as node-reporter.mjs."""
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def row_of(test, status):
    test = getattr(test, "test_case", test)  # a subtest counts for its test
    module, names = type(test).__module__, [type(test).__qualname__, getattr(test, "_testMethodName", test.id())]
    if names[0] == "_FailedTest":
        found = importlib.machinery.PathFinder.find_spec(names[1]) if "." not in names[1] else None
        return {"file": found.origin if found else names[1].replace(".", "/") + ".py", "names": [], "status": "broken"}
    file = None if module.startswith("unittest") else getattr(sys.modules.get(module), "__file__", None)
    return {"file": os.path.abspath(file) if file else module, "names": names, "status": status}


def patch(module):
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
        outcomes = [(test, "passed") for test in started]
        outcomes += [(test, "skipped") for test, _ in result.skipped + result.expectedFailures if not hasattr(test, "test_case")]
        outcomes += [(test, "failed") for test, _ in result.failures + result.errors]
        outcomes += [(test, "failed") for test in result.unexpectedSuccesses]
        rows = {json.dumps(row_of(test, "")): row_of(test, status) for test, status in outcomes}
        with open(path, "w") as report:
            report.writelines(json.dumps(row) + "\n" for row in [*rows.values(), "end"])
        return result

    module.TextTestRunner.run, module.TextTestRunner._makeResult = reporting_run, recording_result


class PatchOnImport:
    def find_spec(self, name, path=None, target=None):
        if name != "unittest.runner":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), patch(module))[0]
        return spec


sys.meta_path.insert(0, PatchOnImport())

# This file hides any sitecustomize of the user's or the system's, so it runs that one too.
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", [p for p in sys.path if os.path.abspath(p) != HERE])
if hidden:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
