"""Stands in for the process that launches kernels. A job's first argument says how it is to behave."""

import os
import pickle
import sys
import time


def answer(*message):
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


while sys.stdin.buffer.read(1):
    behaviour = pickle.load(sys.stdin.buffer).arguments[0]
    if behaviour == "no driver":
        answer("broken", "the driver is too old")
    elif behaviour == "too large":
        answer("does not fit", "the card has too little free memory")
    elif behaviour == "silence":
        time.sleep(60)
    answer("compiled", None)
    if behaviour == "hang":
        time.sleep(60)
    elif behaviour == "fault":
        answer("fault", "it touched memory that is not its own")
    elif behaviour == "death":
        os._exit(1)
    answer("done", os.getpid(), "printed")
