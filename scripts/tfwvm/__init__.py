# SPDX-License-Identifier: GPL-2.0
"""The guest machinery behind scripts/vm.

Under `scripts/vm run`, execute() is `scripts/vm exec` without a new interpreter.
"""

from .client import execute
from .wire import VmError

__all__ = ["VmError", "execute"]
