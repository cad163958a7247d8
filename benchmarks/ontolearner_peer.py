"""The peer for placement: OntoLearner's retriever and yes/no learner. It runs in an environment of its own.

ontolearner_peer.py ENCODER LANGUAGE_MODEL < {"labels": [...], "terms": [...]} > {"seconds": ..., "firsts": [...]}
"""

import json
import sys
import time
from contextlib import redirect_stdout

from ontolearner import AutoLLMLearner, AutoRAGLearner, AutoRetrieverLearner, LabelMapper, StandardizedPrompting

TASK = "term-typing"


def main(encoder: str, language_model: str) -> None:
    given = json.load(sys.stdin)
    with redirect_stdout(sys.stderr):
        # Its default token is an empty string, which Hugging Face's client cannot send.
        judge = AutoLLMLearner(StandardizedPrompting, LabelMapper(), token=None)
        learner = AutoRAGLearner(AutoRetrieverLearner(top_k=5), judge)
        learner.load(encoder, language_model)
        learner.fit(given["labels"], task=TASK, ontologizer=False)
        started = time.perf_counter()
        answers = learner.predict(given["terms"], task=TASK, ontologizer=False)
        seconds = time.perf_counter() - started
    # Its answers keep the retriever's order, so the first that got a yes is its best.
    firsts = {answer["term"]: next(iter(answer["types"]), None) for answer in answers}
    json.dump({"seconds": seconds, "firsts": [firsts[term] for term in given["terms"]]}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
