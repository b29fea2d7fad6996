"""A stand-in for a filter that notes each process that unpickles it. Workers import this file."""

import os


class Traced:
    def __init__(self, members, log):
        self.members, self.log = members, log

    def contains_many(self, keys):
        return self.members.contains_many(keys)

    def __setstate__(self, state):
        vars(self).update(state)
        with self.log.open("a") as file:
            print(os.getpid(), file=file)

    def loads_in_other_processes(self):
        return [pid for pid in self.log.read_text().split() if pid != str(os.getpid())]
