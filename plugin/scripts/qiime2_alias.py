"""Makes `qiime2` another name of `rachis`, as QIIME 2's own distributions do.

It is copied into the test environment of the current framework, and is never installed with the
plugin.
"""

import importlib
import importlib.util
import sys

import rachis


class _Alias:
    def find_spec(self, name, path=None, target=None):
        return importlib.util.spec_from_loader(name, self) if name.startswith("qiime2.") else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__name__
        sys.modules[name] = importlib.import_module("rachis" + name.removeprefix("qiime2"))


sys.meta_path.insert(0, _Alias())
sys.modules["qiime2"] = rachis
