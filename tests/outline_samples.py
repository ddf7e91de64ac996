"""Chains whose outlines are plain to see, and an analyzer that gives each trace the outline that it declares."""

import dotstore
from dotstore import Candidate, Metric, Node, Segment, Trace

PROBLEM = "A shop sells pens at 3 for $7. Nina buys 12 pens and a bag for $11. How much does she pay?"
SETUP = [
    "Okay, so I need to work out how much Nina pays.",
    "The problem says that 3 pens cost $7.",
    "She buys 12 pens, and a bag that costs $11.",
]
RIGHT = [
    "First, let me find how many groups of three she buys.",
    "12 / 3 = 4 groups.",
    "Each group costs $7, so the pens cost 4 * 7 = 28.",
    "Adding the bag, 28 + 11 = 39.",
    "So the answer is 39.",
]
CHECK = [
    "Wait, let me double-check that by another method.",
    "One pen costs 7/3 dollars.",
    "Twelve pens cost 12 * 7/3 = 28.",
    "With the bag that is 28 + 11 = 39.",
    "Yes, that matches what I got before.",
]
WRONG = [
    "Wait, maybe I misread the problem and each pen costs $7.",
    "Let me start over with that reading.",
    "Then the pens cost 12 * 7 = 84.",
    "Adding the bag, 84 + 11 = 95.",
    "So the answer is 95.",
]
CONCLUSION = ["Therefore, Nina pays $39 in total.", "**Final Answer**", "The final answer is \\boxed{39}."]


def chain(steps, **fields):
    return Trace(
        [Node(number, text) for number, text in enumerate(steps, 1)], **{"problem": PROBLEM} | fields
    )


def declared(trace):
    segments = [Segment(*row) for row in trace.meta.get("segments", ())]
    yield from segments
    yield from (Candidate(*row) for row in trace.meta.get("candidates", ()))
    yield from (Metric(name, value) for name, value in trace.meta.get("metrics", {}).items())


#: Takes the built-in's place, so that what shows an outline is tested apart from what was learned.
DECLARED = dotstore.Analyzer("outline", "declared", declared)
