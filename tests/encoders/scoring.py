def scores(reranker, question, passages):
    return [verdict.logit for verdict in reranker.judge(tuple(question.split()), [(passage,) for passage in passages])]
