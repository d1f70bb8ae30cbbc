"""Answers the JSON list of questions on standard input as a server would, and prints each one's milliseconds."""

import json
import sys
import time

from second_brain import Brain

mode, *notes = sys.argv[1:]
with Brain(notes=notes[0] if notes else None) as brain:
    brain.watch()
    brain.chat("load every model", mode="fast" if mode == "fast" else "accurate")
    times = []
    for question in json.load(sys.stdin):
        started = time.perf_counter()
        brain.chat(question, mode=mode)
        times.append(1000 * (time.perf_counter() - started))
print(json.dumps(times))
