"""Raw text cut into sentences, tokens and words."""
