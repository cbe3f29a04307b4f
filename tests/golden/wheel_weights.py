"""Runs in a tool's environment: prints the sha256 of the files that match each PACKAGE:PATTERN."""

import json
import sys
from hashlib import sha256
from importlib.metadata import files

hashes = {}
for package, _, pattern in (argument.partition(":") for argument in sys.argv[1:]):
    found = sorted(file for file in files(package) if file.match(pattern) and file.suffix != ".py")
    assert found, f"{package} has no {pattern}"
    hashes |= {str(file): sha256(file.read_binary()).hexdigest() for file in found}
print(json.dumps(hashes))
