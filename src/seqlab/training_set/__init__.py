"""Prepares annotated documents for any learner: `preparing.prepare` makes a `data.TrainingSet` of them."""
