"""Lists of tests, in the form of older_kernel.txt."""

import pytest


def read(path):
    """Return the names of the tests by file; a name that is gone is an error."""
    files = {}
    for line in path.read_text().splitlines():
        if line.startswith(" "):
            next(reversed(files.values())).add(line.strip())
        elif line and not line.startswith("#"):
            files[path.parent / line] = set()
    for file, names in files.items():
        source = file.read_text()
        for name in names:
            if f"def {name.partition('[')[0]}(" not in source:
                raise pytest.UsageError(f"{path}: {file.name} has no {name}")
    return files


def has(files, item):
    names = files.get(item.path)
    return names is not None and (not names or names & {item.name, item.originalname})
