"""Client threads that run for the length of a `with` block."""

import itertools
import threading

from harness.waiting import until


class Crowd:
    """The block's end raises whatever _visit() has raised."""

    def __init__(self, clients):
        self._numbers = itertools.count()
        self._answered = [0] * clients
        self._errors = []
        self._stop = threading.Event()
        self._threads = [
            threading.Thread(target=self._run, args=[i]) for i in range(clients)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._check()

    @property
    def answers(self):
        return sum(self._answered)

    def advance(self, requests=4):
        """Wait until every client has had this many more answers."""
        for i, start in enumerate(list(self._answered)):
            until(
                lambda i=i, goal=start + requests: (
                    self._check() or self._answered[i] >= goal
                ),
                f"client {i} gets its answers",
            )

    def _check(self):
        if self._errors:
            raise self._errors[0]

    def _run(self, index):
        try:
            while not self._stop.is_set():
                self._visit(index)
        except Exception as error:
            self._errors.append(error)

    def _visit(self, index):
        """Use one connection."""
        raise NotImplementedError
