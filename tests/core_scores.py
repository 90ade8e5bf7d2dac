def flat_scores(tagger, tokens):
    """The emissions and transitions that the core gives one sentence."""
    return tagger._core.score_sentences([tokens], lambda width: None)[0][0]
