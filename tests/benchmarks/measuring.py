"""Timing contenders side by side, and printing the outcome."""

import math
import time


def best_times(contenders, repeats, clock=time.perf_counter):
    """Each contender's least time and its last answer.

    They take turns, so that a busy spell of the machine falls on all of them alike.
    """
    seconds, answers = dict.fromkeys(contenders, math.inf), {}
    for _ in range(repeats):
        for name, work in contenders.items():
            started = clock()
            answers[name] = work()
            seconds[name] = min(seconds[name], clock() - started)
    return seconds, answers


def against(target, met):
    return f"{target}: {'met' if met else 'MISSED'}"


def print_table(header, rows):
    """Markdown. Short rows are filled out with empty cells."""
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join([*row, *[""] * (len(header) - len(row))]), "|")
    print(flush=True)
